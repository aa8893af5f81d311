//! Whole Sessions: listing, purging and rebuilding them.

use super::Call;
use crate::error::{Code, Result};
use crate::json::Value;
use crate::store::facts::{Session, legacy_openings};
use crate::store::file::Tally;
use crate::store::index::rebuild::rebuild;
use crate::store::writer;
use crate::{error, object};

/// About how many rows one step of a rebuild reads before it lets others write. A Session is never split.
const REBUILD_STEP_ROWS: i64 = 20_000;
const ROWS_PER_SESSION: i64 = 20;

pub fn list<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    for session in Session::all(call.database)? {
        call.reply.push(object!(call.arena, {
            "sessionId": call.arena.keep(session.id.as_text()),
            "runs": session.run_index.count,
            "events": session.events.count,
            "runEvents": session.run_events.count,
            "artifacts": session.artifacts.count,
        }))?;
    }
    Ok(Value::Undefined)
}

/// Every run, whether it opened or not, with what a follower needs to tell whether it is behind.
pub fn list_runs<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena) = (call.database, call.arena);
    let (session, mut seen) = (call.session()?, Tally::default());
    let has_legacy_openings = !session.legacy_openings.is_empty();
    call.with_directory(|directory, reply| {
        for run in directory.runs() {
            let legacy = if has_legacy_openings { legacy_openings::find(database, arena, run)? } else { None };
            legacy.iter().for_each(|legacy| seen.add(legacy.checksum));
            let [_, run_id, invocation_id, turn_id] =
                run.shared_ids().map(|id| Some(arena.keep(id)).filter(|id| !id.is_empty()));
            reply.push(object!(arena, {
                "runId": run_id,
                "invocationId": invocation_id,
                "turnId": turn_id,
                "opened": run.index.is_listed(),
                "ended": run.index.terminal.is_some(),
                "events": run.index.events.count,
                "runEvents": run.index.run_events.count,
                "legacyOpening": legacy.map(|legacy| legacy.record),
            }))?;
        }
        // Only the tally shows the loss of one that an opening event has superseded.
        if seen == session.legacy_openings { Ok(Value::Undefined) } else { Err(session.damage("a legacy opening")) }
    })
}

pub fn purge<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    writer::purge(call.database, call.session_id()?).map(|()| Value::Undefined)
}

/// Takes a Session or `undefined` for all, and the key after which to go on. Gives what it did, and the next key.
pub fn rebuild_step<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena) = (call.database, call.arena);
    if !call.at(0).is_undefined() {
        let invocations = database.writing(|| rebuild(database, Session::require(database, call.session_id()?)?))?;
        return Ok(
            object!(arena, {"sessions": 1, "invocations": invocations, "total": 1, "damaged": arena.array_of(&[])}),
        );
    }
    let mut cursor = Some(call.at(1).as_finite().unwrap_or(0.0) as i64);
    let (mut sessions, mut invocations, mut rows, mut damaged) = (0, 0, 0, Vec::new());
    database.writing(|| {
        if cursor == Some(0) {
            database.connection.execute_batch("REINDEX open_runs")?;
        }
        while rows < REBUILD_STEP_ROWS {
            cursor = Session::key_after(database, cursor.unwrap_or_default())?;
            let Some(key) = cursor else { break };
            database.execute("SAVEPOINT one_session", [])?;
            let rebuilt = Session::by_key(database, key).and_then(|session| {
                let session = session.ok_or_else(|| error!(Corrupt, "the list of Sessions is damaged"))?;
                rows += session.events.count + session.run_events.count;
                rebuild(database, session)
            });
            rows += ROWS_PER_SESSION;
            match rebuilt {
                Ok(count) => (sessions, invocations) = (sessions + 1, invocations + count),
                // It keeps the index that it had, and the other Sessions carry on.
                Err(error) if error.code == Code::Corrupt => {
                    database.execute("ROLLBACK TO one_session", [])?;
                    damaged.push(arena.text(&error.message));
                }
                Err(error) => return Err(error),
            }
            database.execute("RELEASE one_session", [])?;
        }
        Ok(object!(arena, {
            "sessions": sessions,
            "invocations": invocations,
            "total": database.integer("SELECT count(*) FROM sessions", [])?,
            "damaged": arena.array(damaged),
            "cursor": cursor,
        }))
    })
}
