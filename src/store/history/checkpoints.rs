//! Checkpoints against the stored history: which still match it, and making a new one.

use foldhash::HashSet;

use super::tool_calls::OpenCalls;
use super::{Folded, Replica, Source};
use crate::checkpoint::{self, Prefix};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Run, Traits};
use crate::store::index::RecordRow;
use crate::{bail, fold};

/// The first compactable events of a Session, as stored and as the model sees them.
#[derive(Default)]
pub struct Prefixes {
    pub raw: Prefix,
    /// `None` for as long as the fold has changed nothing, which spares hashing everything twice.
    effective: Option<Prefix>,
    arena: Arena,
}

impl Prefixes {
    pub fn push(&mut self, source: Source<'_>, run: &Run, row: &EventRow<'_>) -> Result<()> {
        self.arena.reset();
        let (arena, mut shown) = (&self.arena, None);
        let event = row.stored.load(source.database, arena, run)?;
        if source.catalog.records.names(row.id) {
            shown = Folded::of_row(source, arena, run, row)?.replacement(arena);
        }
        if shown.is_some() || self.effective.is_some() {
            let effective = self.effective.get_or_insert_with(|| self.raw.clone());
            effective.push(shown.map_or(event, |shown| fold::rewrite(arena, event, shown)))?;
        }
        self.raw.push(event)
    }

    pub fn effective_digest(&self) -> Digest {
        self.effective.as_ref().unwrap_or(&self.raw).digest()
    }

    /// Whether the checkpoint stands for exactly these events, and for what the model now sees of them.
    pub fn matches(&self, checkpoint: Value<'_>) -> bool {
        let effective = checkpoint.get("coverage").get("effectiveSourceDigest");
        self.raw.mismatch(checkpoint).is_none() && effective.is(&self.effective_digest().to_string())
    }
}

/// The run event of a checkpoint that can be replayed to any model. A damaged one is only a lost shortcut.
pub fn load<'a>(source: Source<'_>, arena: &'a Arena, row: &RecordRow) -> Result<Option<(Value<'a>, Value<'a>)>> {
    let event = row.load(source.database, arena, &source.catalog.directory)?.unwrap_or_default();
    let checkpoint = event.get("data").get("checkpoint");
    Ok(checkpoint::is_valid(checkpoint, Some(source.session.id.as_text())).then_some((checkpoint, event)))
}

pub fn event_count(checkpoint: Value<'_>) -> usize {
    checkpoint::event_count(checkpoint) as usize
}

/// The history's compactable events: each one's index in it, run and sequence number.
pub fn compactable<'r>(replica: &'r Replica, source: Source<'r>) -> impl Iterator<Item = (usize, &'r Run, i64)> {
    let entries = replica.entries(source).enumerate();
    entries.filter_map(|(index, (run, entry))| {
        Some((index, run, entry.sequence.filter(|_| entry.summary.traits.contains(Traits::COMPACTABLE))?))
    })
}

/// The prefixes that end at, or just before, the event `through_id`. They must not part a call from its result.
/// With `seen`, the fold must have changed them in no way that it does not list.
pub fn prefixes_through(
    source: Source<'_>,
    replica: &Replica,
    through_id: Text<'_>,
    seen: Option<&HashSet<Text<'_>>>,
) -> Result<Prefixes> {
    let (through_run, through_sequence) = source.require_event(through_id)?;
    let mut entries = replica.entries(source);
    let Some(last) =
        entries.position(|(run, entry)| run.key == through_run.key && entry.sequence == Some(through_sequence))
    else {
        bail!(Range, "throughEventId {through_id} is not in the Session's transcript");
    };
    let (mut prefixes, mut calls, arena) = (Prefixes::default(), OpenCalls::default(), Arena::default());
    let mut splits = false;
    for (index, run, sequence) in compactable(replica, source) {
        if index > last && !calls.iter().any(|(covered, _)| *covered) {
            break;
        }
        events::at(source.database, run, sequence, |row| {
            let answered = calls.note(&arena, run, row, |_| (index <= last, run.index.is_open()))?;
            splits |= index > last && answered.is_some_and(|(covered, _)| covered);
            if index > last {
                return Ok(());
            }
            seen.map_or(Ok(()), |seen| require_seen(source, run, row, seen))?;
            prefixes.push(source, run, row)
        })?;
    }
    // In a run that is still open, the result may be on its way.
    if splits || calls.iter().any(|(covered, is_open)| *covered && *is_open) {
        bail!(Range, "throughEventId {through_id} would split a tool call from its result");
    }
    if prefixes.raw.is_empty() {
        bail!(Range, "throughEventId {through_id} leaves the checkpoint nothing to cover");
    }
    Ok(prefixes)
}

/// A summary that was written before an event was replaced or withheld may quote what the event held.
fn require_seen(source: Source<'_>, run: &Run, row: &EventRow<'_>, seen: &HashSet<Text<'_>>) -> Result<()> {
    if !source.catalog.records.names(row.id) {
        return Ok(());
    }
    let arena = Arena::default();
    let folded = Folded::of_row(source, &arena, run, row)?;
    if folded.outcome.withheld && !seen.contains(&row.id) {
        bail!(Conflict, "event {} is withheld, and ifApplied does not list it: summarise again", row.id);
    }
    let mut applied = folded.applied().filter_map(|transition| transition.get("transitionId").as_text());
    if let Some(id) = applied.find(|id| !seen.contains(id)) {
        bail!(
            Conflict,
            "transition {id} has replaced event {}, and ifApplied does not list it: summarise again",
            row.id
        );
    }
    Ok(())
}

/// The run event that records a checkpoint in `run`.
pub fn run_event<'a>(arena: &'a Arena, run: &Run, checkpoint: Value<'a>) -> Value<'a> {
    crate::object!(arena, {
        "type": checkpoint::EVENT_TYPE,
        "id": checkpoint.get("checkpointId"),
        "runId": arena.keep(run.id.as_text()),
        "sessionId": checkpoint.get("sessionId"),
        "turnId": arena.keep(run.turn_id.as_text()),
        "ts": checkpoint.get("createdAt"),
        "data": crate::object!(arena, {"checkpoint": checkpoint}),
    })
}
