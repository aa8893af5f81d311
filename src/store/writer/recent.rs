//! Saves an append from reading the rows that the last append to its Session wrote.

use foldhash::HashMap;

use super::Writer;
use crate::error::Result;
use crate::json::{Text, TextBuf};
use crate::store::facts::{Run, Session};
use crate::store::file::Database;

const SESSIONS_MAX: usize = 1024;
const RUNS_MAX: usize = 8;

/// It must be [forgotten](Self::forget) after a rollback.
#[derive(Default)]
pub struct RecentWriters {
    /// These move on when another connection commits, and when this one writes.
    data_version: Option<i64>,
    total_changes: u64,
    sessions: HashMap<TextBuf, (Session, HashMap<TextBuf, Run>)>,
}

impl RecentWriters {
    pub fn forget(&mut self) {
        self.sessions.clear();
    }

    /// For the start of each transaction.
    pub fn check(&mut self, database: &Database) {
        let version = database.integer("PRAGMA data_version", []).ok().flatten();
        if version.is_none() || version != self.data_version || self.sessions.len() > SESSIONS_MAX {
            self.forget();
        }
        self.data_version = version;
    }

    /// As [`Writer::run_on`].
    pub fn write<T>(
        &mut self,
        database: &Database,
        session_id: Text<'_>,
        write: impl FnOnce(&mut Writer<'_>) -> Result<T>,
    ) -> Result<T> {
        if database.connection.total_changes() != self.total_changes {
            self.forget();
        }
        let (id, mut writer) = match self.sessions.remove_entry(session_id.spelled()) {
            Some((id, (session, runs))) => (id, Writer { runs, ..Writer::new(database, session_id, Some(session))? }),
            None => (session_id.to_buf(), Writer::new(database, session_id, Session::find(database, session_id)?)?),
        };
        let written = write(&mut writer)?;
        writer.finish()?;
        self.total_changes = database.connection.total_changes();
        if writer.wrote && writer.runs.len() <= RUNS_MAX {
            self.sessions.insert(id, (writer.session, writer.runs));
        }
        Ok(written)
    }
}
