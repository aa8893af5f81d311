//! One read-only snapshot of Maka's database.
//!
//! Only a process that does nothing else may open it: two copies of SQLite in one process drop each other's locks.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, params_from_iter};
use url::Url;

use crate::error::Result;
use crate::{bail, error};

/// Without locks, SQLite keeps the WAL's index in memory and needs no `-shm` file.
const LOCKLESS: &str = if cfg!(windows) { "vfs=win32-none" } else { "vfs=unix-none" };

pub struct Source {
    connection: Connection,
    path: PathBuf,
    /// When the file was last written, if no lock holds the snapshot still.
    unlocked_at: Option<SystemTime>,
}

impl Source {
    pub fn open(path: &Path) -> Result<Self> {
        let path = path.canonicalize()?;
        let uri = Url::from_file_path(&path).map_err(|()| error!(Io, "{} cannot be opened", path.display()))?;
        let (connection, unlocked_at) = match snapshot(uri.as_str(), "NORMAL") {
            // The folder is read-only and lacks the side files, which a running Maka would have made.
            Err(cause) if matches!(cause.sqlite_error_code(), Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly)) => {
                let modified = path.metadata()?.modified()?;
                let query = if wal_of(&path).exists() { LOCKLESS } else { "immutable=1" };
                (snapshot(&format!("{uri}?{query}"), "EXCLUSIVE")?, Some(modified))
            }
            Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::NotADatabase) => {
                bail!(ForeignFile, "{} is not a SQLite database", path.display())
            }
            connection => (connection?, None),
        };
        Ok(Self { connection, path, unlocked_at })
    }

    /// Lends `visit` each row until it gives false. It may run other queries meanwhile.
    pub fn each(&self, sql: &str, parameters: &[String], mut visit: impl FnMut(&[ValueRef<'_>]) -> bool) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let width = statement.column_count();
        let mut rows = statement.query(params_from_iter(parameters))?;
        while let Some(row) = rows.next()? {
            if !visit(&(0..width).map(|index| row.get_ref(index)).collect::<rusqlite::Result<Vec<_>>>()?) {
                break;
            }
        }
        Ok(())
    }

    /// Fails if what was read so far may not be of one moment.
    pub fn check_unchanged(&self) -> Result<()> {
        match self.unlocked_at {
            Some(modified) if modified != self.path.metadata()?.modified()? => {
                bail!(Busy, "{} changed while it was read, and its folder allows no lock", self.path.display())
            }
            _ => Ok(()),
        }
    }
}

fn wal_of(path: &Path) -> PathBuf {
    let mut wal = path.as_os_str().to_owned();
    wal.push("-wal");
    wal.into()
}

fn snapshot(uri: &str, locking_mode: &str) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(uri, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)?;
    connection.set_prepared_statement_cache_capacity(32);
    connection.pragma_update(None, "locking_mode", locking_mode)?;
    connection.execute_batch("PRAGMA cell_size_check = ON; BEGIN")?;
    // A transaction takes its snapshot at its first read.
    connection.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
    Ok(connection)
}
