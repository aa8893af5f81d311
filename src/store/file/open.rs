//! Opens or creates a ledger, and refuses any other file without changing it.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use url::Url;

use super::Database;
use crate::error::{Error, Result};
use crate::{bail, error};

/// "LdgF".
const APPLICATION_ID: i64 = 0x4C64_6746;
const FORMAT_VERSION: i64 = 1;
const IN_MEMORY: &str = ":memory:";
const MAKA_FILE_NAME: &str = "runtime.sqlite";

/// `fullfsync` is what makes a commit durable on macOS. `secure_delete` wipes what a purge frees. A read
/// visits most pages once, and a small cache spares it the cost of fresh memory.
const SETTINGS: &str = "
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA cell_size_check = ON;
    PRAGMA trusted_schema = OFF;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -512;
    PRAGMA wal_autocheckpoint = 2000;
    PRAGMA journal_size_limit = 8388608;";

#[derive(Clone, Copy)]
pub struct OpenOptions {
    pub create: bool,
    pub read_only: bool,
    pub busy_timeout: Duration,
}

/// What a SQLite file says that it is.
struct Identity {
    application_id: i64,
    format_version: i64,
    /// Nothing was ever stored in it. A rival that is creating the ledger leaves it so for a moment.
    is_blank: bool,
}

impl Identity {
    fn read(connection: &Connection) -> rusqlite::Result<Self> {
        let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        let (application_id, format_version) = (pragma("application_id")?, pragma("user_version")?);
        let is_blank = application_id == 0 && format_version == 0 && pragma("schema_version")? == 0;
        Ok(Self { application_id, format_version, is_blank })
    }

    fn check(&self, path: &Path) -> Result<()> {
        let (path, found) = (path.display(), self.format_version);
        match found {
            _ if self.application_id != APPLICATION_ID => {
                bail!(ForeignFile, "{path} is another application's SQLite database, not a ledger")
            }
            FORMAT_VERSION => Ok(()),
            ..FORMAT_VERSION => bail!(Corrupt, "{path} is damaged: no ledger has format {found}"),
            _ => bail!(NewerFormat, "{path} has ledger format {found}; this ledgerfold reads up to {FORMAT_VERSION}"),
        }
    }
}

impl Database {
    pub fn open(path: &str, options: OpenOptions) -> Result<Self> {
        let may_create = options.create && !options.read_only;
        // An absolute path cannot be taken for a `file:` URI.
        let file = if path == IN_MEMORY { path.into() } else { std::path::absolute(path)? };
        if path != IN_MEMORY {
            inspect(&file, may_create)?;
        }
        let mut flags = OpenFlags::SQLITE_OPEN_NO_MUTEX;
        flags.set(OpenFlags::SQLITE_OPEN_READ_ONLY, options.read_only);
        flags.set(OpenFlags::SQLITE_OPEN_READ_WRITE, !options.read_only);
        flags.set(OpenFlags::SQLITE_OPEN_CREATE, may_create);
        let connection = Connection::open_with_flags(&file, flags)?;
        connection.busy_timeout(Duration::ZERO)?;
        connection.set_prepared_statement_cache_capacity(96);
        // Otherwise SQLite plans some statements again each time that a parameter changes.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let database = Self { connection, busy_timeout: options.busy_timeout, has_written: Cell::new(false) };
        database.prepare(&file, may_create, options.read_only)?;
        Ok(database)
    }

    /// Another connection, inside a snapshot. `None` for a ledger in memory, or one whose path no longer opens.
    pub fn second_reader(&self) -> Option<Self> {
        let path = self.connection.path().filter(|path| !path.is_empty())?;
        let options = OpenOptions { create: false, read_only: true, busy_timeout: self.busy_timeout };
        let reader = Self::open(path, options).ok()?;
        reader.begin_read().ok().map(|()| reader)
    }

    fn prepare(&self, path: &Path, may_create: bool, read_only: bool) -> Result<()> {
        let connection = &self.connection;
        let run = |sql: &str| self.patiently(|| Ok(connection.execute_batch(sql)?));
        let identity = || self.reading(|| Ok(Identity::read(connection)?));
        // Closing would otherwise write a WAL back into a file that we may yet refuse.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if identity()?.is_blank {
            if !may_create {
                bail!(NotFound, "{} is empty, not a ledger", path.display());
            }
            run(SETTINGS)?;
            self.create_schema()?;
            self.has_written.set(false);
        }
        identity()?.check(path)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        run(SETTINGS)?;
        if read_only { Ok(()) } else { run("PRAGMA journal_mode = WAL") }
    }

    /// Runs before the switch to WAL, so that the main file alone says whose it is.
    fn create_schema(&self) -> Result<()> {
        self.patiently(|| Ok(self.connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL")?))?;
        self.writing(|| {
            if Identity::read(&self.connection)?.is_blank {
                self.connection.execute_batch(include_str!("schema.sql"))?;
                self.connection.pragma_update(None, "application_id", APPLICATION_ID)?;
                self.connection.pragma_update(None, "user_version", FORMAT_VERSION)?;
            }
            Ok(())
        })
    }
}

/// Refuses what is plainly no ledger, before a real connection could lock it, recover it or leave files beside it.
pub fn inspect(path: &Path, may_create: bool) -> Result<()> {
    let shown = path.display();
    let resolved = path.canonicalize().unwrap_or_else(|_| path.into());
    if [path, &resolved]
        .iter()
        .any(|path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(MAKA_FILE_NAME)))
    {
        bail!(ForeignFile, "{shown} has the name of Maka's database, and opening that could make Maka lose data");
    }
    let metadata = match path.metadata() {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
            return match path.parent().filter(|folder| !folder.is_dir()) {
                Some(folder) => Err(error!(NotFound, "the folder {} does not exist", folder.display())),
                None if may_create => Ok(()),
                None => Err(error!(NotFound, "there is no ledger at {shown}")),
            };
        }
        metadata => metadata.map_err(|cause| error!(Io, "{shown} cannot be opened: {cause}"))?,
    };
    match metadata.len() {
        _ if !metadata.is_file() => bail!(ForeignFile, "{shown} is a folder or a device, not a ledger"),
        0 => Ok(()),
        // SQLite would take a file of one byte for an empty database.
        1..512 => Err(not_sqlite(path)),
        _ => inspect_header(path),
    }
}

/// Reads through SQLite, because closing a plain handle would drop this process's locks on the file.
fn inspect_header(path: &Path) -> Result<()> {
    let Ok(uri) = Url::from_file_path(path) else { return Ok(()) };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let probe = Connection::open_with_flags(format!("{uri}?immutable=1"), flags);
    // One transaction, so that the answers all come from one reading of the first page.
    match probe.and_then(|probe| probe.execute_batch("BEGIN").and_then(|()| Identity::read(&probe))) {
        // Its tables may all be in its WAL, which only the real connection reads.
        Ok(identity) if identity.is_blank => Ok(()),
        Ok(identity) => identity.check(path),
        Err(cause) if cause.sqlite_error_code() == Some(ErrorCode::NotADatabase) => Err(not_sqlite(path)),
        // The probe takes no lock, so it may have met a rival's half-written checkpoint. The real connection decides.
        Err(_) => Ok(()),
    }
}

fn not_sqlite(path: &Path) -> Error {
    error!(ForeignFile, "{} is not a SQLite database, so it is not a ledger", path.display())
}
