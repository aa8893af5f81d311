use super::{Opening, Run, events, legacy_openings};
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::object;
use crate::store::file::Database;

/// A listed run's `{sessionId, invocationId, runId, turnId, openedAt, opening, terminalEvent?}`, read from its facts.
pub fn invocation_record<'a>(database: &Database, arena: &'a Arena, run: &Run) -> Result<Value<'a>> {
    let event = |sequence| events::at(database, run, sequence, |row| row.stored.load(database, arena, run));
    let (holder, opening_key) = match run.index.opening {
        Opening::Event(sequence) => (event(sequence)?, "content"),
        _ => {
            let legacy = legacy_openings::find(database, arena, run)?;
            (legacy.ok_or_else(|| run.damage("the opening"))?.record, "opening")
        }
    };
    Ok(object!(arena, {
        "sessionId": holder.get("sessionId"),
        "invocationId": holder.get("invocationId"),
        "runId": holder.get("runId"),
        "turnId": holder.get("turnId"),
        "openedAt": run.index.opened_at,
        "opening": holder.get(opening_key),
        "terminalEvent": run.index.terminal.map(event).transpose()?,
    }))
}
