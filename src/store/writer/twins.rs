//! Appending a copy's events without reading their bodies.

use super::events::claim_identity;
use super::{Writer, invocation_of, run_of};
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::facts::events::EventRow;
use crate::store::facts::{Cut, Position, Stored};
use crate::store::index::derive;

impl Writer<'_> {
    /// Appends `outline` over the bodies of `original`. Its id must be new, and it may differ from the original's only
    /// in ids that lie outside `content`, so that the summary and the digest still hold.
    pub fn append_twin<'a>(&mut self, arena: &'a Arena, outline: Value<'a>, original: &EventRow<'_>) -> Result<()> {
        let database = self.database;
        self.in_run(run_of(outline), |session, run| {
            claim_identity(database, run, invocation_of(outline))?;
            Cut::of_record(arena, run, outline, &[]).store(database, |stored| {
                let row = EventRow {
                    position: Position::new(run.key, run.index.events.count + 1),
                    id: outline.get("id").as_text().unwrap_or_default(),
                    ordinal: session.events.count + 1,
                    stored: Stored { bodies: original.stored.bodies, ..stored },
                    ..*original
                };
                derive::event(session, &mut run.index, &row);
                row.insert(database)
            })
        })
    }
}
