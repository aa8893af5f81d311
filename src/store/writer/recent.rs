//! Saves an append from reading the rows that the last append to its Session wrote.

use foldhash::HashMap;

use super::Writer;
use crate::error::Result;
use crate::json::{Text, TextBuf};
use crate::store::facts::{Run, Session};
use crate::store::file::Database;

const SESSIONS_MAX: usize = 1024;
const RUNS_MAX: usize = 8;

/// It must be [forgotten](Self::forget) after a rollback and before any write that does not go through it.
#[derive(Default)]
pub struct RecentWriters {
    data_version: Option<i64>,
    sessions: HashMap<TextBuf, (Session, HashMap<TextBuf, Run>)>,
}

impl RecentWriters {
    pub fn forget(&mut self) {
        self.sessions.clear();
    }

    /// For the start of each transaction, since another connection may have committed.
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
        let (id, mut writer) = match self.sessions.remove_entry(session_id.spelled()) {
            Some((id, (session, runs))) => (id, Writer { runs, ..Writer::new(database, session_id, Some(session))? }),
            None => (session_id.to_buf(), Writer::new(database, session_id, Session::find(database, session_id)?)?),
        };
        let written = write(&mut writer)?;
        writer.finish()?;
        if writer.wrote && writer.runs.len() <= RUNS_MAX {
            self.sessions.insert(id, (writer.session, writer.runs));
        }
        Ok(written)
    }
}
