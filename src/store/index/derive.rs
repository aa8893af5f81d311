//! What each fact adds to the indexes. The append and the rebuild both call this, and nothing else decides it.

use super::RecordRow;
use crate::error::Result;
use crate::invocation;
use crate::json::{Arena, Value};
use crate::store::facts::events::EventRow;
use crate::store::facts::legacy_openings::LegacyOpening;
use crate::store::facts::run_events::{Kind, RunEventRow};
use crate::store::facts::{Opening, Run, RunIndex, Session, Traits};
use crate::transition::loader::Record;

pub fn event(session: &mut Session, index: &mut RunIndex, event: &EventRow<'_>) {
    let (checksum, traits, sequence) = (event.checksum(), event.summary.traits, event.position.sequence());
    session.events.add(checksum);
    index.events.add(checksum);
    if traits.contains(Traits::OPENING) {
        index.opening = Opening::Event(sequence);
        index.opened_at = event.ts;
        index.inline = traits.contains(Traits::INLINE);
    }
    if traits.contains(Traits::TERMINAL) {
        index.terminal.get_or_insert(sequence);
    }
}

pub fn legacy_opening(session: &mut Session, index: &mut RunIndex, legacy: &LegacyOpening<'_>) {
    session.legacy_openings.add(legacy.checksum);
    // An opening event wins, whichever came first.
    if index.opening == Opening::None {
        index.opening = Opening::Legacy;
        index.opened_at = legacy.record.get("openedAt").as_finite().unwrap_or_default();
        index.inline = invocation::is_inline(legacy.record.get("opening"));
    }
}

/// Also gives the row of the record index, if the run event is a transition or a checkpoint.
pub fn run_event(
    arena: &Arena,
    session: &mut Session,
    run: &Run,
    index: &mut RunIndex,
    event: &RunEventRow<'_>,
) -> Result<Option<RecordRow>> {
    let checksum = event.checksum();
    session.run_events.add(checksum);
    index.run_events.add(checksum);
    let record = match event.kind {
        Kind::Transition => Record::read(event.stored.outline(arena, run)?.get("data"), session.id.as_text()),
        Kind::Checkpoint => Record::Unscoped,
        Kind::Composition | Kind::Other => return Ok(None),
    };
    let transition = if let Record::Readable(transition) = record { transition } else { Value::Undefined };
    let row = RecordRow {
        run_event: event.position,
        kind: event.kind,
        target: record.event_id().unwrap_or_default().to_buf(),
        transition_id: transition.get("transitionId").as_text().unwrap_or_default().to_buf(),
    };
    session.record_index.add(row.checksum(session.key, session.record_index.count + 1));
    Ok(Some(row))
}
