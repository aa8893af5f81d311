//! The steps of the long calls that look after a whole ledger. Each takes a handle first, and gives
//! `{done, total, result?}`.

use std::time::Duration;

use super::Call;
use crate::error::{Code, Result};
use crate::json::{Arena, Value};
use crate::object;
use crate::store::file::Database;
use crate::store::upkeep::backup::Draft;
use crate::store::upkeep::reclaim::{Reclaim, Reclaimed};
use crate::store::upkeep::report::{Kind, Report};
use crate::store::upkeep::stats::{self, SessionStats};
use crate::store::upkeep::{Errand, verify, wal};

fn step<'a>(arena: &'a Arena, (done, total): (i64, i64), result: Option<Value<'a>>) -> Value<'a> {
    object!(arena, {"done": done, "total": total, "result": result})
}

/// Starts the errand, or looks whether it has ended.
fn errand_step<'a, T: Send + 'static>(
    call: &mut Call<'_, 'a, '_>,
    start: impl FnOnce(&Database) -> Result<Errand<T>>,
    finish: impl FnOnce(T) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    let handle = call.at(0);
    let (outcome, errand) = match *call.memory.take::<Option<Errand<T>>>(handle) {
        Some(errand) => (errand.poll()?, errand),
        None => (None, start(call.database)?),
    };
    let answer = step(call.arena, errand.watch.progress(), outcome.map(finish).transpose()?);
    call.memory.hold(handle, Box::new(Some(errand)));
    Ok(answer)
}

/// Also takes the path.
pub fn backup_step<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena, path) = (call.database, call.arena, call.text(1, "path")?.to_string_lossy());
    let start = |database: &Database| {
        let draft = Draft::beside(&path)?;
        Errand::start(database, |reader, watch| draft.fill(reader, watch))
    };
    errand_step(call, start, |draft| {
        let bytes = draft.publish()?;
        // The WAL grew under the snapshot. If it is in use or we may not write, a writer's next commits cut it back.
        let _ = wal::empty(database, Duration::ZERO);
        Ok(object!(arena, {"bytes": bytes}))
    })
}

pub fn verify_step<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let arena = call.arena;
    match errand_step(call, |database| Errand::start(database, verify::verify), |report| Ok(report.to_value(arena))) {
        // Not even a snapshot could be taken.
        Err(error) if error.code == Code::Corrupt => {
            let mut report = Report::default();
            report.add(Kind::FileDamaged, None, error);
            Ok(step(arena, (1, 1), Some(report.to_value(arena))))
        }
        answer => answer,
    }
}

pub fn stats_step<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let arena = call.arena;
    let describe = |session: &SessionStats| {
        object!(arena, {
            "sessionId": arena.keep(session.id.as_text()),
            "logicalBytes": session.logical_bytes,
            "storedBytes": session.stored_bytes,
            "exclusiveBytes": session.exclusive_bytes,
            "damaged": session.is_damaged.then_some(true),
        })
    };
    errand_step(
        call,
        |database| Errand::start(database, stats::measure),
        |stats| {
            Ok(
                object!(arena, {"sessions": arena.array(stats.sessions.iter().map(describe)), "fileBytes": stats.file_bytes}),
            )
        },
    )
}

/// Also takes whether it is a dry run, the time, and the grace.
pub fn reclaim_step<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena, handle) = (call.database, call.arena, call.at(0));
    let wanted_before = call.now(2)? - call.at(3).as_finite().unwrap_or(f64::INFINITY);
    let held = *call.memory.take::<Option<Reclaim>>(handle);
    let mut reclaim = held.map_or_else(|| Reclaim::new(database, call.at(1).is_true(), wanted_before), Ok)?;
    reclaim.step(database)?;
    let Reclaimed { artifacts, bodies, bytes } = reclaim.reclaimed;
    let result = reclaim.is_done().then(|| object!(arena, {"artifacts": artifacts, "bodies": bodies, "bytes": bytes}));
    let answer = step(arena, reclaim.progress(), result);
    call.memory.hold(handle, Box::new(Some(reclaim)));
    Ok(answer)
}
