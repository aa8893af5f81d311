//! One connection, and SQLite's errors in our terms.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, Params, Row};

use super::Tally;
use crate::error::{Code, Error, Result};
use crate::json::Text;
use crate::{bail, error};

/// How long to leave a lock to its holder before asking again. SQLite's own handler backs off to 100 ms, which lets
/// a busy rival starve us.
const LOCK_POLL: Duration = Duration::from_millis(1);

pub struct Database {
    pub(in crate::store) connection: Connection,
    pub(in crate::store) busy_timeout: Duration,
    pub(super) has_written: Cell<bool>,
}

impl Database {
    pub fn execute(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    pub fn for_each(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(parameters)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    pub fn all<T>(&self, sql: &str, parameters: impl Params, read: impl Fn(&Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.for_each(sql, parameters, |row| read(row).map(|item| all.push(item)))?;
        Ok(all)
    }

    pub fn first<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql)?.query(parameters)?.next()?.map(read).transpose()
    }

    /// The first column of the first row, unless there is none or it is null.
    pub fn integer(&self, sql: &str, parameters: impl Params) -> Result<Option<i64>> {
        Ok(self.first(sql, parameters, |row| Ok(row.get(0)?))?.flatten())
    }

    /// Repeats `attempt` while another connection holds a lock that it needs, up to the busy timeout.
    pub fn patiently<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            match attempt() {
                Err(error) if error.code == Code::Busy && started.elapsed() < self.busy_timeout => {
                    std::thread::sleep(LOCK_POLL);
                }
                outcome => return outcome,
            }
        }
    }

    /// Takes the write lock at once: a read that upgrades later can fail however long it waits.
    pub fn begin_write(&self) -> Result<()> {
        if !self.has_written.get() {
            // Unlike reads, writes come back to the same pages of the indexes.
            self.patiently(|| Ok(self.connection.execute_batch("PRAGMA cache_size = -4096")?))?;
            self.has_written.set(true);
        }
        self.patiently(|| self.execute("BEGIN IMMEDIATE", []).map(drop))
    }

    /// Takes the snapshot at once, so that only this waits for a lock.
    pub fn begin_read(&self) -> Result<()> {
        self.execute("BEGIN", [])?;
        self.patiently(|| self.integer("PRAGMA schema_version", [])).map(drop)
    }

    /// Runs `read` on one snapshot, and ends it at once so that the WAL can be reset.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let outcome = self.begin_read().and_then(|()| read());
        self.roll_back();
        outcome
    }

    pub fn writing<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        self.begin_write()?;
        let outcome = write().and_then(|value| self.commit().map(|()| value));
        self.roll_back();
        outcome
    }

    pub fn commit(&self) -> Result<()> {
        self.patiently(|| self.execute("COMMIT", []).map(drop))
    }

    /// False also after an error, such as a full disk, on which SQLite rolled back by itself.
    pub fn in_transaction(&self) -> bool {
        !self.connection.is_autocommit()
    }

    pub fn roll_back(&self) {
        if self.in_transaction() {
            let _ = self.execute("ROLLBACK", []);
        }
    }
}

/// Reads columns without copying. One of the wrong type is damage.
pub trait Columns {
    fn int(&self, column: usize) -> Result<i64>;
    fn real(&self, column: usize) -> Result<f64>;
    fn blob(&self, column: usize) -> Result<&[u8]>;
    /// Empty for null.
    fn text(&self, column: usize) -> Result<Text<'_>>;

    /// A count and the fingerprint in the column after it.
    fn tally(&self, column: usize) -> Result<Tally> {
        Ok(Tally { count: self.int(column)?, print: self.int(column + 1)? })
    }
}

fn wrong_type<T>() -> Result<T> {
    bail!(Corrupt, "the ledger is damaged: a column holds the wrong type")
}

impl Columns for Row<'_> {
    fn int(&self, column: usize) -> Result<i64> {
        self.get_ref(column)?.as_i64().or_else(|_| wrong_type())
    }

    fn real(&self, column: usize) -> Result<f64> {
        self.get_ref(column)?.as_f64().or_else(|_| wrong_type())
    }

    fn blob(&self, column: usize) -> Result<&[u8]> {
        self.get_ref(column)?.as_blob().or_else(|_| wrong_type())
    }

    fn text(&self, column: usize) -> Result<Text<'_>> {
        match self.get_ref(column)? {
            ValueRef::Null => Ok(Text::default()),
            value => value.as_str().map(Text::from_spelled).or_else(|_| wrong_type()),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match cause.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed) => {
                error!(Busy, "another connection held the ledger's lock for longer than busyTimeoutMs")
            }
            Some(ReadOnly) => error!(Io, "the ledger is read-only: {cause}"),
            Some(SystemIoFailure | DiskFull | CannotOpen | PermissionDenied | OutOfMemory | NoLargeFileSupport) => {
                error!(Io, "the ledger's file cannot be used: {cause}")
            }
            Some(TooBig) => error!(TooLarge, "SQLite refused a value: {cause}"),
            // Our statements are fixed and every conflict is looked for first, so anything else is the file's doing.
            _ => error!(Corrupt, "the ledger is damaged: {cause}"),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        error!(Io, "{cause}")
    }
}
