//! Appending and reading events as Maka's stores do.

use super::{Call, Store};
use crate::bail;
use crate::error::Result;
use crate::invocation::is_terminal;
use crate::json::{Arena, Text, Value};
use crate::schema::Rule;
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Run, Sharing, Stored, run_events, snapshots};
use crate::store::file::{Database, Tally};
use crate::store::writer::{NewEvent, Seal, Writer, admit};
use crate::wire::{Arguments, Reply, Tape};

/// The record's ids must be the call's own.
fn check_address(arguments: Arguments<'_, '_>, record: Value<'_>) -> Result<()> {
    for (index, key) in ["sessionId", "runId"].into_iter().enumerate() {
        Rule::NonEmpty.check(arguments.at(index), key)?;
        if record.get(key).as_text() != arguments.at(index).as_text() {
            bail!(Conflict, "identity conflict: the event's {key} is not the one that it is appended to");
        }
    }
    Ok(())
}

fn admitted<'a>(arena: &'a Arena, arguments: Arguments<'_, 'a>, event: Value<'a>) -> Result<Value<'a>> {
    let event = admit::event(arena, event)?;
    check_address(arguments, event).map(|()| event)
}

pub fn append<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let event = admitted(call.arena, call.arguments, call.at(2))?;
    let (arena, session_id) = (call.arena, call.session_id()?);
    call.memory.writers.write(call.database, session_id, |writer| match Writer::stream_of(event) {
        Some(stream) => writer.append_chunk(event, stream, Seal::Enforced),
        None => writer.append_event(arena, event, Seal::Enforced).map(drop),
    })?;
    Ok(Value::Undefined)
}

/// The half of [`append`] that needs no database. `None` for a chunk or a bad event, which `append` itself deals with.
pub fn prepare_append(tape: &Tape<'_>) -> Option<NewEvent> {
    Arena::lend(|arena| {
        let arguments = Arguments(&tape.read(arena).ok()?);
        let event =
            admitted(arena, arguments, arguments.at(2)).ok().filter(|event| Writer::stream_of(*event).is_none())?;
        NewEvent::new(arena, event).ok().inspect(|event| event.cut.compress())
    })
}

/// The other half.
pub fn finish_append(Store { database, memory }: &mut Store, event: &NewEvent) -> Result<()> {
    memory
        .writers
        .write(database, event.session_id.as_text(), |writer| writer.append_new_event(event, Seal::Enforced).map(drop))
}

pub fn append_chunks<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let chunks = call.checked(2, "events", Rule::ListOf(&Rule::RECORD))?.items();
    call.write(|writer| {
        let mut batch_stream = None;
        for chunk in chunks {
            let chunk = admitted(call.arena, call.arguments, *chunk)?;
            match Writer::stream_of(chunk) {
                Some(stream) if *batch_stream.get_or_insert(stream) == stream => {
                    writer.append_chunk(chunk, stream, Seal::Enforced)?;
                }
                _ => bail!(Type, "events must be the partial chunks of exactly one stream"),
            }
        }
        Ok(Value::Undefined)
    })
}

pub fn ensure_terminal<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (event, run_id) = (admitted(call.arena, call.arguments, call.at(2))?, call.text(1, "runId")?);
    if !is_terminal(event) || event.get("partial").is_true() {
        bail!(Type, "event must be terminal and not partial");
    }
    call.write(|writer| {
        let (sequence, _) = writer.append_event(call.arena, event, Seal::Enforced)?;
        let index = writer.run(run_id)?.map(|run| run.index).unwrap_or_default();
        if index.terminal != Some(sequence) || index.events.count != sequence {
            bail!(Conflict, "run {run_id} already has terminal event, or events after this one");
        }
        Ok(Value::Undefined)
    })
}

pub fn append_run_event<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.token(0, "sessionId").and(call.token(1, "runId"))?;
    let event = admit::run_event(call.arena, call.at(2))?;
    check_address(call.arguments, event)?;
    call.write(|writer| writer.append_run_event(call.arena, event))?;
    Ok(Value::Undefined)
}

/// Sends a run's events, with its snapshots in their places if wanted, and shows `note` each one's time and row.
fn send_run(
    database: &Database,
    reply: &mut Reply<'_>,
    run: &Run,
    with_snapshots: bool,
    mut note: impl FnMut(f64, Option<&EventRow<'_>>),
) -> Result<()> {
    let arena = Arena::default();
    let drafts = if with_snapshots { snapshots::load(database, &arena, run)? } else { Vec::new() };
    let mut drafts = drafts.into_iter().peekable();
    let mut send_through = |reply: &mut Reply<'_>, row: Option<&EventRow<'_>>| {
        while let Some(draft) = drafts.next_if(|draft| row.is_none_or(|row| draft.anchor < row.position.sequence())) {
            note(draft.event.get("ts").as_finite().unwrap_or_default(), None);
            reply.push(draft.event)?;
        }
        let Some(row) = row else { return Ok(()) };
        note(row.ts, Some(row));
        row.stored.send(database, reply, Sharing::Never)
    };
    Stored::introduce(reply, run)?;
    events::scan(database, run, Tally::default(), |row| send_through(reply, Some(row)))?;
    send_through(reply, None)
}

fn with_run<'a>(
    call: &mut Call<'_, 'a, '_>,
    run_id: Text<'_>,
    send: impl FnOnce(&Database, &mut Reply<'_>, &Run) -> Result<()>,
) -> Result<Value<'a>> {
    let database = call.database;
    call.with_directory(|directory, reply| directory.find(run_id).map_or(Ok(()), |run| send(database, reply, run)))?;
    Ok(Value::Undefined)
}

pub fn read_run<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (run_id, with_snapshots) = (call.text(1, "runId")?, call.at(2).is_true());
    with_run(call, run_id, |database, reply, run| send_run(database, reply, run, with_snapshots, |_, _| {}))
}

pub fn read_run_events<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.token(0, "sessionId").and(call.token(1, "runId"))?;
    read_any_run_events(call)
}

/// Takes ids outside Maka's alphabet too.
pub fn read_any_run_events<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let run_id = call.text(1, "runId")?;
    with_run(call, run_id, |database, reply, run| {
        Stored::introduce(reply, run)?;
        run_events::scan(database, run, |row| row.stored.send(database, reply, Sharing::Never))
    })
}

/// Sends every event, and gives their indexes in Maka's order: by time, then run id, then place in the run.
pub fn read_session<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, mut times) = (call.database, Vec::new());
    call.with_directory(|directory, reply| {
        let mut runs: Vec<_> = directory.runs().collect();
        runs.sort_by_cached_key(|run| crate::collation::sort_key(&run.id.as_text().to_string_lossy()));
        runs.into_iter().try_for_each(|run| send_run(database, reply, run, true, |ts, _| times.push(ts)))
    })?;
    let mut order: Vec<usize> = (0..times.len()).collect();
    order.sort_by(|left, right| times[*left].total_cmp(&times[*right]));
    Ok(call.arena.array(order))
}

/// Sends every durable event, and gives each one's ordinal.
pub fn read_entries<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.token(0, "sessionId")?;
    let (database, mut ordinals) = (call.database, Vec::new());
    call.with_directory(|directory, reply| {
        let mut note = |_, row: Option<&EventRow<'_>>| ordinals.extend(row.map(|row| row.ordinal));
        directory.runs().try_for_each(|run| send_run(database, reply, run, false, &mut note))
    })?;
    Ok(call.arena.array(ordinals))
}
