//! Appending RuntimeEvents and legacy openings.

use super::{NewEvent, Writer, invocation_of, run_of};
use crate::bail;
use crate::error::Result;
use crate::json::{self, Arena, Text, TextBuf, Value};
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Opening, Position, Run, Traits, legacy_openings, snapshots};
use crate::store::file::Database;
use crate::store::index::derive;

/// Whether a run that has ended refuses new events. Ledgers older than the seal hold some, so an ingest lifts it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    Enforced,
    Lifted,
}

/// Holds runs and invocations one to one.
pub(super) fn claim_identity(
    database: &Database,
    run: &mut Run,
    [invocation_id, turn_id]: [Text<'_>; 2],
) -> Result<()> {
    if run.invocation_id.as_text().is_empty() {
        return run.bind(database, invocation_id, turn_id);
    }
    if [run.invocation_id.as_text(), run.turn_id.as_text()] != [invocation_id, turn_id] {
        bail!(
            Conflict,
            "identity conflict: run {} is invocation {} of Turn {}",
            run.id,
            run.invocation_id,
            run.turn_id
        );
    }
    Ok(())
}

pub(super) fn check_seal(run: &Run, seal: Seal) -> Result<()> {
    if seal == Seal::Enforced && run.index.terminal.is_some() {
        bail!(RunSealed, "run {} is sealed: it already has terminal event", run.id);
    }
    Ok(())
}

impl Writer<'_> {
    /// Appends an [admitted](super::admit::event) durable event, unless an equal one is stored. Gives its sequence
    /// number and whether it is new.
    pub fn append_event<'a>(&mut self, arena: &'a Arena, event: Value<'a>, seal: Seal) -> Result<(i64, bool)> {
        self.append_new_event(&NewEvent::new(arena, event)?, seal)
    }

    pub fn append_new_event(&mut self, event: &NewEvent, seal: Seal) -> Result<(i64, bool)> {
        let (database, id) = (self.database, event.id.as_text());
        let invocation = [&event.invocation_id, &event.turn_id].map(TextBuf::as_text);
        self.in_run([&event.session_id, &event.run_id].map(TextBuf::as_text), |session, run| {
            claim_identity(database, run, invocation)?;
            if let Some(position) = events::locate(database, id)? {
                let arena = &Arena::default();
                let stored = |row: &EventRow<'_>| json::canonical(row.stored.load(database, arena, run)?);
                if position.owner() != run.key
                    || events::at(database, run, position.sequence(), stored)?
                        != json::canonical(event.cut.join(arena, run)?)?
                {
                    bail!(Conflict, "identity conflict: event {id} is already stored with other content");
                }
                return Ok((position.sequence(), false));
            }
            check_seal(run, seal)?;
            if event.summary.traits.contains(Traits::OPENING) && matches!(run.index.opening, Opening::Event(_)) {
                bail!(Conflict, "identity conflict: invocation {} already has an opening", run.invocation_id);
            }
            if event.stream.is_some() {
                snapshots::delete(database, run, event.stream)?;
            }
            event.cut.store(database, |stored| {
                let row = EventRow {
                    position: Position::new(run.key, run.index.events.count + 1),
                    id,
                    ordinal: session.events.count + 1,
                    ts: event.ts,
                    summary: event.summary,
                    stream: event.stream.unwrap_or(0),
                    base_digest: event.base_digest,
                    stored,
                };
                derive::event(session, &mut run.index, &row);
                row.insert(database).map(|()| (row.position.sequence(), true))
            })
        })
    }

    /// Stores an [admitted](super::admit::legacy_opening) opening, unless the run has it. Says whether it is new.
    pub fn add_legacy_opening<'a>(&mut self, arena: &'a Arena, record: Value<'a>) -> Result<bool> {
        let database = self.database;
        let [invocation_id, turn_id] = invocation_of(record);
        let added = self.in_run(run_of(record), |session, run| {
            if let Some(stored) = legacy_openings::find(database, arena, run)? {
                // A running Maka hands over the opening without the header that it came from.
                let fact = |record| json::canonical(arena.without(record, &["header"]));
                if fact(stored.record)? != fact(record)? {
                    bail!(Conflict, "identity conflict: run {} already has another legacy opening", run.id);
                }
                return Ok(false);
            }
            // Its Turn came from a header, which may disagree with the run's events.
            if run.invocation_id.as_text().is_empty() {
                run.bind(database, invocation_id, turn_id)?;
            } else if run.invocation_id.as_text() != invocation_id {
                bail!(Conflict, "identity conflict: run {} is invocation {}", run.id, run.invocation_id);
            }
            let legacy = legacy_openings::insert(database, run, record)?;
            derive::legacy_opening(session, &mut run.index, &legacy);
            Ok(true)
        })?;
        self.wrote |= added;
        Ok(added)
    }
}
