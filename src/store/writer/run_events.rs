//! Appending run events. They are neither sealed nor deduplicated.

use foldhash::HashMap;

use super::{Writer, run_of};
use crate::bail;
use crate::error::Result;
use crate::json::{self, Arena, Text, Value};
use crate::store::facts::run_events::{self, Kind, RunEventRow};
use crate::store::facts::{Cut, Position};
use crate::store::index::derive;

impl Writer<'_> {
    /// Equal for run events that are equal as JSON, whatever their key order.
    pub fn content_hash(event: Value<'_>) -> Result<i64> {
        let mut hash = [0; 8];
        blake3::Hasher::new().update(json::canonical(event)?.as_bytes()).finalize_xof().fill(&mut hash);
        Ok(i64::from_le_bytes(hash))
    }

    /// How many of the run's run events have each content hash.
    pub fn run_event_counts(&mut self, run_id: Text<'_>) -> Result<HashMap<i64, usize>> {
        let (database, mut counts) = (self.database, HashMap::default());
        if let Some(run) = self.run(run_id)? {
            run_events::scan(database, run, |event| {
                *counts.entry(event.content_hash).or_default() += 1;
                Ok(())
            })?;
        }
        Ok(counts)
    }

    /// Appends an [admitted](super::admit::run_event) run event to an invocation, as Maka's store does.
    pub fn append_run_event<'a>(&mut self, arena: &'a Arena, event: Value<'a>) -> Result<()> {
        let database = self.database;
        let [run_id, turn_id] = ["runId", "turnId"].map(|key| event.get(key).as_text().unwrap_or_default());
        let Some(run) = self.run(run_id)?.filter(|run| run.index.is_listed()) else {
            bail!(NoSuchRun, "run {run_id} not found: it has no opening");
        };
        if run.turn_id.as_text() != turn_id {
            bail!(Conflict, "identity conflict: run {run_id} belongs to Turn {}", run.turn_id);
        }
        if Kind::of(event) == Kind::Composition {
            let mut recorded = None;
            run_events::scan(database, run, |stored| {
                if stored.kind == Kind::Composition {
                    recorded = Some(json::canonical(stored.stored.load(database, arena, run)?.get("data")).ok());
                }
                Ok(())
            })?;
            match recorded {
                Some(data) if data == json::canonical(event.get("data")).ok() => return Ok(()),
                Some(_) => bail!(Conflict, "run {run_id} already has another composition"),
                None => {}
            }
        }
        self.put_run_event(arena, event, Self::content_hash(event)?)
    }

    /// Appends an admitted run event with no questions asked, even to a run that never opened.
    pub fn put_run_event<'a>(&mut self, arena: &'a Arena, event: Value<'a>, content_hash: i64) -> Result<()> {
        let (database, kind) = (self.database, Kind::of(event));
        // The index is derived from transitions and checkpoints, and deriving it reads no bodies.
        let large: &[&str] =
            if matches!(kind, Kind::Transition | Kind::Checkpoint) { &[] } else { &["data", "message"] };
        self.in_run(run_of(event), |session, run| {
            Cut::of_record(arena, run, event, large).store(database, |stored| {
                let position = Position::new(run.key, run.index.run_events.count + 1);
                let (row, mut index) = (RunEventRow { position, kind, content_hash, stored }, run.index);
                if let Some(record) = derive::run_event(arena, session, run, &mut index, &row)? {
                    record.insert(database, session.key, session.record_index.count)?;
                }
                run.index = index;
                row.insert(database)
            })
        })
    }
}
