//! The one way that facts enter a Session. It keeps the indexes and tallies in step with them.

pub mod admit;
mod artifacts;
mod events;
mod new_event;
mod purge;
mod recent;
mod run_events;
mod streams;
mod twins;

use foldhash::HashMap;

pub use artifacts::{PROJECTION_SOURCE, Published};
pub use events::Seal;
pub use new_event::NewEvent;
pub use purge::{purge, start_over};
pub use recent::RecentWriters;
pub use streams::Anchor;

use super::facts::{Run, Session};
use super::file::Database;
use crate::bail;
use crate::error::Result;
use crate::json::{Text, TextBuf, Value};

/// Writes to one Session inside the caller's transaction, which must roll back if a write fails.
pub struct Writer<'d> {
    database: &'d Database,
    session: Session,
    /// The Session as it was, or `None` if this writer made it.
    before: Option<Session>,
    runs: HashMap<TextBuf, Run>,
    wrote: bool,
}

impl<'d> Writer<'d> {
    /// Lends `write` a writer. A new Session exists afterwards only if something was written or it was [kept](Self::keep).
    pub fn run_on<T>(
        database: &'d Database,
        session_id: Text<'_>,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let mut writer = Self::new(database, session_id, Session::find(database, session_id)?)?;
        let written = write(&mut writer)?;
        writer.finish().map(|()| written)
    }

    fn new(database: &'d Database, session_id: Text<'_>, before: Option<Session>) -> Result<Self> {
        let mut session = before.clone().map_or_else(|| Session::create(database, session_id), Ok)?;
        session.revision += 1;
        Ok(Self { database, session, before, runs: HashMap::default(), wrote: false })
    }

    /// Keeps a new Session even if it stays empty.
    pub fn keep(&mut self) {
        self.wrote |= self.before.is_none();
    }

    /// Notes that every run event so far came from the store that this Session follows.
    pub fn mark_followed(&mut self) {
        self.wrote |= self.session.followed_print != self.session.run_events.print;
        self.session.followed_print = self.session.run_events.print;
    }

    fn finish(&mut self) -> Result<()> {
        for run in self.runs.values_mut().filter(|run| run.has_unsaved_changes()) {
            run.save_index(self.database, &mut self.session)?;
            self.wrote = true;
        }
        match self.before {
            _ if self.wrote => self.session.save(self.database),
            None => self.database.execute("DELETE FROM sessions WHERE key = ?", [self.session.key]).map(drop),
            Some(_) => Ok(()),
        }
    }

    /// The run as it stands after this writer's changes so far.
    pub fn run(&mut self, run_id: Text<'_>) -> Result<Option<&Run>> {
        if !self.runs.contains_key(run_id.spelled())
            && let Some(run) = Run::find(self.database, &self.session, run_id)?
        {
            self.runs.insert(run.id.clone(), run);
        }
        Ok(self.runs.get(run_id.spelled()))
    }

    /// Lends `write` the Session and the run with these ids, creating the run if it is new.
    fn in_run<T>(
        &mut self,
        [session_id, run_id]: [Text<'_>; 2],
        write: impl FnOnce(&mut Session, &mut Run) -> Result<T>,
    ) -> Result<T> {
        if session_id != self.session.id.as_text() {
            bail!(Conflict, "identity conflict: a record of Session {session_id} was given to {}", self.session.id);
        }
        self.run(run_id)?;
        let (id, mut run) = match self.runs.remove_entry(run_id.spelled()) {
            Some(known) => known,
            None => (run_id.to_buf(), Run::create(self.database, &self.session, run_id)?),
        };
        let outcome = write(&mut self.session, &mut run);
        self.runs.insert(id, run);
        outcome
    }
}

fn run_of(record: Value<'_>) -> [Text<'_>; 2] {
    ["sessionId", "runId"].map(|key| record.get(key).as_text().unwrap_or_default())
}

fn invocation_of(record: Value<'_>) -> [Text<'_>; 2] {
    ["invocationId", "turnId"].map(|key| record.get(key).as_text().unwrap_or_default())
}
