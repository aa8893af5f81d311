//! Appending RuntimeEvents and legacy openings.

use super::{Writer, streams};
use crate::bail;
use crate::error::Result;
use crate::json::{self, Arena, Text, Value};
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Opening, Position, Run, StoredBuf, Summary, Traits, legacy_openings, snapshots};
use crate::store::file::Database;
use crate::store::index::derive;

/// Whether a run that has ended refuses new events. Ledgers older than the seal hold some, so an ingest lifts it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Seal {
    Enforced,
    Lifted,
}

fn ids(record: Value<'_>) -> [Text<'_>; 2] {
    ["invocationId", "turnId"].map(|key| record.get(key).as_text().unwrap_or_default())
}

/// Holds runs and invocations one to one.
pub(super) fn claim_identity(database: &Database, run: &mut Run, event: Value<'_>) -> Result<()> {
    let [invocation_id, turn_id] = ids(event);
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
        let database = self.database;
        let id = event.get("id").as_text().unwrap_or_default();
        self.in_run(event, |session, run| {
            if let Some(position) = events::locate(database, id)? {
                let stored = |row: &EventRow<'_>| json::canonical(row.stored.load(database, arena, run)?);
                if position.owner() != run.key
                    || events::at(database, run, position.sequence(), stored)? != json::canonical(event)?
                {
                    bail!(Conflict, "identity conflict: event {id} is already stored with other content");
                }
                return Ok((position.sequence(), false));
            }
            claim_identity(database, run, event)?;
            check_seal(run, seal)?;
            let (summary, base_digest) = Summary::of_event(arena, event)?;
            if summary.traits.contains(Traits::OPENING) && matches!(run.index.opening, Opening::Event(_)) {
                bail!(Conflict, "identity conflict: invocation {} already has an opening", run.invocation_id);
            }
            let stream = streams::completed_by(event);
            if stream.is_some() {
                snapshots::delete(database, run, stream)?;
            }
            let stored = StoredBuf::of_event(database, arena, run, event)?;
            let row = EventRow {
                position: Position::new(run.key, run.index.events.count + 1),
                id,
                ordinal: session.events.count + 1,
                ts: event.get("ts").as_finite().unwrap_or_default(),
                summary,
                stream: stream.unwrap_or(0),
                base_digest,
                stored: stored.as_stored(),
            };
            row.insert(database)?;
            derive::event(session, &mut run.index, &row);
            Ok((row.position.sequence(), true))
        })
    }

    /// Stores an [admitted](super::admit::legacy_opening) opening, unless the run has it. Says whether it is new.
    pub fn add_legacy_opening<'a>(&mut self, arena: &'a Arena, record: Value<'a>) -> Result<bool> {
        let database = self.database;
        let [invocation_id, turn_id] = ids(record);
        let added = self.in_run(record, |session, run| {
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
