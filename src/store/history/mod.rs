//! What the model sees of a Session: the fold over stored rows, kept current at the cost of what changed.

pub mod archive;
pub mod archived_body;
pub mod checkpoints;
mod context;
mod delta;
mod folded;
pub mod prune;
mod replica;
pub mod tool_calls;

pub use context::{Audience, Context};
pub use delta::Delta;
pub use folded::Folded;
pub use replica::Replica;

use super::facts::{Run, Session, events};
use super::file::Database;
use super::index::Catalog;
use crate::error;
use crate::error::Result;
use crate::json::Text;

/// One Session, with its indexes current, inside a transaction.
#[derive(Clone, Copy)]
pub struct Source<'s> {
    pub database: &'s Database,
    pub session: &'s Session,
    pub catalog: &'s Catalog,
}

impl<'s> Source<'s> {
    /// The run and sequence number of this Session's event with that id.
    pub fn locate(self, event_id: Text<'_>) -> Result<Option<(&'s Run, i64)>> {
        let Some(position) = events::locate(self.database, event_id)? else { return Ok(None) };
        let Some(run) = self.catalog.directory.get(position.owner()) else { return Ok(None) };
        if !events::at(self.database, run, position.sequence(), |event| Ok(event.id == event_id))? {
            return Err(self.session.damage("its index of event ids"));
        }
        Ok(Some((run, position.sequence())))
    }

    pub fn require_event(self, event_id: Text<'_>) -> Result<(&'s Run, i64)> {
        self.locate(event_id)?
            .ok_or_else(|| error!(NotFound, "event {event_id} not found in Session {}", self.session.id))
    }

    pub fn require_invocation(self, run_id: Text<'_>) -> Result<&'s Run> {
        let run = self.catalog.directory.find(run_id).filter(|run| run.index.is_listed());
        run.ok_or_else(|| error!(NotFound, "run {run_id} not found in Session {}", self.session.id))
    }

    /// The runs that make the Session's transcript, in listing order.
    pub fn inline_runs(self) -> impl Iterator<Item = &'s Run> {
        self.catalog.directory.invocations().filter(|run| run.index.inline)
    }
}
