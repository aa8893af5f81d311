//! Copies one snapshot page by page into a draft, which takes the wanted name only once it is whole and durable.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};
use tempfile::TempPath;

use super::Watch;
use crate::error::{Error, Result};
use crate::store::file::{Database, inspect};
use crate::{bail, error};

const PAGES_PER_STEP: i32 = 256;

/// Dropping it removes the file.
pub struct Draft {
    file: TempPath,
    destination: PathBuf,
}

fn taken(path: &Path) -> Error {
    error!(Conflict, "{} already exists, and a backup overwrites nothing", path.display())
}

impl Draft {
    pub fn beside(destination: &str) -> Result<Self> {
        // SQLite would play another database's leftover log into the backup.
        for suffix in ["", "-wal", "-journal"] {
            let path = PathBuf::from(format!("{destination}{suffix}"));
            if path.symlink_metadata().is_ok() {
                return Err(taken(&path));
            }
        }
        let destination = std::path::absolute(destination)?;
        inspect(&destination, true)?;
        let folder = destination.parent().unwrap_or(&destination);
        let file = tempfile::Builder::new().prefix("ledgerfold-").suffix(".partial").tempfile_in(folder)?;
        Ok(Self { file: file.into_temp_path(), destination })
    }

    /// `database` stays in one snapshot, so no write can make the copy start over.
    pub fn fill(self, database: &Database, watch: &Watch) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut copy = Connection::open_with_flags(&self.file, flags)?;
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        let backup = Backup::new(&database.connection, &mut copy)?;
        loop {
            let step = backup.step(PAGES_PER_STEP)?;
            let pages = backup.progress();
            watch.expect(pages.pagecount.into());
            watch.advance(i64::from(pages.pagecount - pages.remaining) - watch.progress().0)?;
            match step {
                StepResult::Done => return Ok(self),
                StepResult::More => {}
                _ => bail!(Busy, "another connection has locked the backup's draft"),
            }
        }
    }

    /// Gives the backup's size in bytes.
    pub fn publish(self) -> Result<u64> {
        let (bytes, destination) = (self.file.metadata()?.len(), self.destination);
        self.file.persist_noclobber(&destination).map_err(|refusal| match refusal.error.kind() {
            ErrorKind::AlreadyExists => taken(&destination),
            _ => refusal.error.into(),
        })?;
        // Makes the name durable too. As in SQLite, a system that cannot sync a folder is no failure.
        let _ = destination.parent().map(|folder| std::fs::File::open(folder)?.sync_all());
        Ok(bytes)
    }
}
