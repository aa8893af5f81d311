//! Beginning, listing and recovering invocations.

use std::collections::BTreeSet;

use rusqlite::params_from_iter;

use super::Call;
use super::call::integer;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::{TOKEN, encode};
use crate::schema::Rule::{self, Any, Closed, NonEmpty, Num, Open};
use crate::schema::{optional, required};
use crate::store::facts::{Run, Session, events, invocation_record};
use crate::store::file::{Columns, Database, Tally};
use crate::store::history::tool_calls::OpenCalls;
use crate::store::index::Directory;
use crate::store::writer::{Seal, admit};
use crate::wire::Reply;
use crate::{bail, error, invocation, object};

const LIMIT_MAX: u32 = 256;
const PAGE: Rule = Closed(&[
    optional("limit", Any),
    optional("before", Open(&[required("openedAt", Num), required("invocationId", NonEmpty)])),
]);
const OUTCOME_UNKNOWN: &str = "Tool outcome unknown: the run was interrupted before a result was recorded. The call may \
    or may not have taken effect, so check before repeating it.";

/// Takes an opening event, and gives the time that it was stored with.
pub fn begin<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, given) = (call.arena, call.at(1));
    call.token(0, "sessionId")?;
    const { Open(&[required("invocationId", TOKEN), required("turnId", NonEmpty)]) }.check(given, "options")?;
    invocation::check_opening(given.get("content"))?;
    let invocation_id = given.get("invocationId").as_text().unwrap_or_default();
    if Run::key_of_invocation(call.database, invocation_id)?.is_some() {
        bail!(Conflict, "identity conflict: invocation {invocation_id} already exists");
    }
    let last =
        call.with_directory(|directory, _| Ok(directory.invocations().next_back().map(|run| run.index.opened_at)))?;
    let now = given.get("ts").as_finite();
    // Strictly after the last opening, so that no clock can reorder Turns.
    let opened_at = if now > last { now } else { last.map(|last| (last.floor() + 1.0).max(last.next_up())) };
    let opening = arena.map_children(given.get("content"), |part| arena.without_undefined(part));
    let event = arena.with(arena.with(given, "ts", opened_at), "content", opening);
    call.write(|writer| writer.append_event(arena, admit::event(arena, event)?, Seal::Enforced))?;
    Ok(opened_at.into())
}

fn send_records<'d>(database: &Database, reply: &mut Reply<'_>, runs: impl IntoIterator<Item = &'d Run>) -> Result<()> {
    let mut arena = Arena::default();
    runs.into_iter().try_for_each(|run| {
        arena.reset();
        reply.push(invocation_record(database, &arena, run)?)
    })
}

/// Sends the records of the first `limit` runs that `choose` gives, and says whether there were more.
fn list_some<'a>(
    call: &mut Call<'_, 'a, '_>,
    limit: usize,
    choose: impl Fn(&Directory) -> Vec<&Run>,
) -> Result<Value<'a>> {
    let database = call.database;
    call.with_directory(|directory, reply| {
        let runs = choose(directory);
        send_records(database, reply, runs.iter().copied().take(limit))?;
        Ok((runs.len() > limit).into())
    })
}

fn limit(value: Value<'_>) -> Result<usize> {
    integer(value, "limit", 1, LIMIT_MAX)?
        .ok_or_else(|| error!(Range, "limit must be an integer from 1 to {LIMIT_MAX}"))
}

pub fn list<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.token(0, "sessionId")?;
    list_any(call)
}

/// Takes a Session id outside Maka's alphabet too.
pub fn list_any<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    list_some(call, usize::MAX, |directory| directory.invocations().collect())
}

pub fn list_bounded<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let limit = limit(call.at(1))?;
    call.token(0, "sessionId")?;
    list_some(call, limit, |directory| directory.invocations().take(limit + 1).collect())
}

pub fn list_page<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let page = call.checked(1, "options", PAGE)?;
    let (limit, before) = (limit(page.get("limit"))?, page.get("before"));
    call.token(0, "sessionId")?;
    let cursor = before.get("openedAt").as_finite().zip(before.get("invocationId").as_str());
    let is_older =
        |run: &&Run| cursor.is_none_or(|cursor| (run.index.opened_at, run.invocation_id.as_text().spelled()) < cursor);
    // Maka refuses a cursor outside its safe alphabet even when it gave that cursor out. We take the ones we give.
    let is_known = call.with_directory(|directory, _| {
        Ok(cursor.is_none_or(|(_, id)| {
            TOKEN.fits(before.get("invocationId")) || by_invocation(directory, Text::from_spelled(id)).is_some()
        }))
    })?;
    if !is_known {
        TOKEN.check(before.get("invocationId"), "options.before.invocationId")?;
    }
    list_some(call, limit, |directory| directory.invocations().rev().filter(is_older).take(limit + 1).collect())
}

fn by_invocation<'d>(directory: &'d Directory, id: Text<'_>) -> Option<&'d Run> {
    let is_it = |run: &&Run| run.index.is_listed() && run.invocation_id.as_text() == id;
    directory.find(id).filter(is_it).or_else(|| directory.invocations().find(is_it))
}

fn require_invocation(call: &mut Call<'_, '_, '_>) -> Result<Run> {
    let (session_id, id) = (call.session_id()?, call.text(1, "invocationId")?);
    let run = call.with_directory(|directory, _| Ok(by_invocation(directory, id).cloned()))?;
    run.ok_or_else(|| error!(NotFound, "invocation {id} not found in Session {session_id}"))
}

pub fn read<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.token(0, "sessionId").and(call.token(1, "invocationId"))?;
    invocation_record(call.database, call.arena, &require_invocation(call)?)
}

pub fn read_by_run<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena, run_id) =
        (call.database, call.arena, call.token(0, "sessionId").and(call.token(1, "runId"))?);
    call.with_directory(|directory, _| {
        let run = directory.find(run_id).filter(|run| run.index.is_listed());
        run.map_or(Ok(Value::Undefined), |run| invocation_record(database, arena, run))
    })
}

/// Takes a Session, or `undefined` for all.
pub fn list_open<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let database = call.database;
    let damaged = || error!(Corrupt, "the index of open runs is damaged (a rebuild mends it)");
    // Each list is read from two copies, so that damage to one cannot hide an open run.
    let (copies, only) = if call.at(0).is_undefined() {
        let table = "SELECT session, run FROM open_runs NOT INDEXED";
        ([table, "SELECT session, run FROM open_runs INDEXED BY open_runs_by_session"], None)
    } else {
        let index = "SELECT session, run FROM open_runs INDEXED BY open_runs_by_session WHERE session = ?";
        let runs = "SELECT session, run FROM run_index WHERE session = ? AND opening != 0 AND terminal = 0";
        ([index, runs], Some(call.session()?.key))
    };
    let [open, twin] = copies.map(|sql| {
        let keys = database.all(sql, params_from_iter(only), |row| Ok((row.int(0)?, row.int(1)?)));
        keys.map(BTreeSet::from_iter)
    });
    let open = open?;
    if open != twin? {
        return Err(damaged());
    }
    let mut runs = Vec::new();
    for (session_key, run_key) in open {
        let session = Session::by_key(database, session_key)?.ok_or_else(damaged)?;
        runs.push(Run::by_key(database, &session, run_key)?.filter(|run| run.index.is_open()).ok_or_else(damaged)?);
    }
    runs.sort_by(Directory::LISTING_ORDER);
    send_records(database, call.reply, &runs).map(|()| Value::Undefined)
}

/// Takes the Session, the invocation, the options, and a terminal event that lacks only its run and Turn.
/// The ids may be any that an append takes, or such a run could never be ended.
pub fn recover<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let options = call.checked(2, "options", const { Closed(&[optional("ifLastEventId", NonEmpty)]) })?;
    let (database, arena, run) = (call.database, call.arena, require_invocation(call)?);
    if !run.index.is_open() {
        return Ok(arena.with(invocation_record(database, arena, &run)?, "recovered", false));
    }
    let (mut calls, mut last_id) = (OpenCalls::default(), None);
    let mut ts = call.at(3).get("ts").as_finite().ok_or_else(|| error!(Type, "now() must be a finite number"))?;
    events::scan(database, &run, Tally::default(), |row| {
        (last_id, ts) = (Some(arena.keep(row.id)), ts.max(row.ts));
        calls.note(arena, &run, row, |outline| (row.position, outline)).map(drop)
    })?;
    if let Some(expected) = options.get("ifLastEventId").as_text().filter(|expected| Some(*expected) != last_id) {
        bail!(Conflict, "invocation {} has moved past event {expected}", run.invocation_id);
    }
    let mut unanswered: Vec<_> = calls.iter().copied().collect();
    unanswered.sort_by_key(|(position, _)| *position);
    let [run_id, turn_id] = [&run.id, &run.turn_id].map(|id| arena.keep(id.as_text()));
    let terminal = arena.with(arena.with(arena.with(call.at(3), "runId", run_id), "turnId", turn_id), "ts", ts);
    call.write(|writer| {
        let mut endings =
            unanswered.into_iter().map(|(_, tool_call)| unknown_outcome(arena, tool_call, ts)).chain([terminal]);
        endings.try_for_each(|event| writer.append_event(arena, admit::event(arena, event)?, Seal::Enforced).map(drop))
    })?;
    Ok(arena.with(invocation_record(database, arena, &require_invocation(call)?)?, "recovered", true))
}

fn unknown_outcome<'a>(arena: &'a Arena, tool_call: Value<'a>, ts: f64) -> Value<'a> {
    let (content, text) = (tool_call.get("content"), Value::from(OUTCOME_UNKNOWN));
    let answer = object!(arena, {
        "id": arena.text(&uuid::Uuid::new_v4().to_string()),
        "ts": ts,
        "partial": false,
        "role": "tool",
        "author": "system",
        "content": object!(arena, {
            "kind": "function_response",
            "id": content.get("id"),
            "name": content.get("name"),
            "result": object!(arena, {"kind": "text", "text": text}),
            "isError": true,
            "providerExecuted": content.get("providerExecuted"),
            "modelProjection": encode::text(arena, text, true),
        }),
        "refs": object!(arena, {"toolCallId": content.get("id"), "stepId": tool_call.get("refs").get("stepId")}),
    });
    let inherited = ["sessionId", "invocationId", "runId", "turnId", "branch", "origin", "modelVisibility"];
    arena.merge(answer, arena.pick(tool_call, &inherited))
}
