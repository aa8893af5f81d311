//! The one bulk way in. It is free of the seal, and skips what is already stored.

use foldhash::HashMap;

use super::Call;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::maka::row::Row;
use crate::schema::Rule::{self, Any, Closed, ListOf};
use crate::schema::optional;
use crate::store::writer::{Anchor, Seal, Writer, admit};
use crate::{bail, error, object};

const LIST: Rule = ListOf(&Any);
const BATCH: Rule = Closed(&[
    optional("runtimeEvents", LIST),
    optional("runEvents", LIST),
    optional("legacyOpenings", LIST),
    optional("artifacts", LIST),
]);

#[derive(Default)]
struct Counts {
    added: usize,
    skipped: usize,
}

impl Counts {
    fn note(&mut self, is_new: bool) {
        *(if is_new { &mut self.added } else { &mut self.skipped }) += 1;
    }
}

/// Takes the Session, the batch, the time, and whether to create a Session to which nothing is added.
pub fn ingest<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (batch, now, keeps_empty) = (call.checked(1, "records", BATCH)?, call.now(2)?, call.at(3).is_true());
    let mut counts = Counts::default();
    call.write(|writer| {
        if keeps_empty {
            writer.keep();
        }
        // Events go first: where a legacy opening names another Turn than they do, theirs is the run's.
        add_events(writer, batch.get("runtimeEvents").items(), &mut counts)?;
        for record in batch.get("legacyOpenings").items() {
            writer.add_legacy_opening(call.arena, admit::legacy_opening(call.arena, *record)?)?;
        }
        add_run_events(writer, batch.get("runEvents").items(), &[], &mut counts)?;
        for artifact in batch.get("artifacts").items() {
            let bytes = if let Value::Bytes(bytes) = artifact.get("bytes") { Some(bytes) } else { None };
            writer.put_artifact(call.arena, artifact.get("record"), bytes, true, now)?;
        }
        Ok(object!(call.arena, {"added": counts.added, "skipped": counts.skipped}))
    })
}

/// Takes the Session, the two halves of `PackedRows` in `lib/maka/rows.ts`, the time, and the key that the Session had
/// at the last call. Gives its key, and how many durable events are new.
pub fn import_rows<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (now, before) = (call.now(3)?, call.session()?);
    // Its transitions went in before its events, and would be missing now.
    if call.at(4).as_finite().is_some_and(|key| key as i64 != before.key) {
        bail!(NotFound, "Session {} was purged while it was being imported", before.id);
    }
    call.write(|writer| {
        writer.keep();
        let (mut run_events, mut occurrences, mut arena) = (Vec::new(), Vec::new(), Arena::default());
        for row in Row::unpack(call.arena, call.at(1), call.at(2))? {
            arena.reset();
            if row.fields.get("kind").is("runEvent") {
                run_events.push(row.record(call.arena)?);
                occurrences.push(row.fields.get("occurrence"));
            } else {
                add_row(writer, &arena, row, now)?;
            }
        }
        add_run_events(writer, &run_events, &occurrences, &mut Counts::default())
    })?;
    let after = call.session()?;
    Ok(object!(call.arena, {"key": after.key, "events": after.events.count - before.events.count}))
}

fn add_row<'a>(writer: &mut Writer<'_>, arena: &'a Arena, row: Row<'a>, now: f64) -> Result<()> {
    let record = row.record(arena)?;
    match row.fields.get("kind").as_str().unwrap_or_default() {
        "event" => writer.append_event(arena, admit::event(arena, record)?, Seal::Lifted).map(drop),
        "opening" => writer.add_legacy_opening(arena, admit::legacy_opening(arena, record)?).map(drop),
        "artifact" => writer.put_artifact(arena, record, row.bytes("bytes"), true, now).map(drop),
        _ => {
            let snapshot = admit::event(arena, record)?;
            let stream = Writer::stream_of(snapshot).ok_or_else(|| error!(Type, "it is no stream's chunk"))?;
            let anchor = row.fields.get("after").as_text().map_or(Anchor::Number(0), Anchor::Id);
            writer.put_snapshot(arena, &[snapshot], stream, anchor).map(drop)
        }
    }
}

fn run_id(record: Value<'_>) -> Text<'_> {
    record.get("runId").as_text().unwrap_or_default()
}

/// A stream's chunks in the batch go in as one snapshot, as a read gives it.
fn add_events(writer: &mut Writer<'_>, events: &[Value<'_>], counts: &mut Counts) -> Result<()> {
    let (mut anchors, mut drafts) = (HashMap::default(), Vec::new());
    let (mut places, mut arena) = (HashMap::default(), Arena::default());
    for given in events {
        arena.reset();
        let event = admit::event(&arena, *given)?;
        if let Some(stream) = Writer::stream_of(event) {
            let place = *places.entry((run_id(*given), stream)).or_insert(drafts.len());
            if place == drafts.len() {
                let stored = writer.run(run_id(*given))?.map_or(0, |run| run.index.events.count);
                drafts.push((stream, anchors.get(&run_id(*given)).copied().unwrap_or(stored), Vec::new()));
            }
            drafts[place].2.push(*given);
        } else {
            let (sequence, is_new) = writer.append_event(&arena, event, Seal::Lifted)?;
            anchors.insert(run_id(*given), sequence);
            counts.note(is_new);
        }
    }
    for (stream, anchor, chunks) in drafts {
        arena.reset();
        let chunks = chunks.into_iter().map(|chunk| admit::event(&arena, chunk)).collect::<Result<Vec<_>>>()?;
        let added = writer.put_snapshot(&arena, &chunks, stream, Anchor::Number(anchor))?;
        counts.added += added;
        counts.skipped += chunks.len() - added;
    }
    Ok(())
}

/// Run-event ids repeat, so the nth equal one is skipped if n are stored. `occurrences` may give each one's n.
fn add_run_events(
    writer: &mut Writer<'_>,
    events: &[Value<'_>],
    occurrences: &[Value<'_>],
    counts: &mut Counts,
) -> Result<()> {
    let (mut stored, mut seen) = (HashMap::default(), HashMap::<_, usize>::default());
    let mut arena = Arena::default();
    for (index, given) in events.iter().enumerate() {
        arena.reset();
        let event = admit::run_event(&arena, *given)?;
        let (run_id, hash) = (run_id(event).to_buf(), Writer::content_hash(event)?);
        if !stored.contains_key(&run_id) {
            stored.insert(run_id.clone(), writer.run_event_counts(run_id.as_text())?);
        }
        let stored_count = stored[&run_id].get(&hash).copied().unwrap_or(0);
        let seen_count = seen.entry((run_id, hash)).or_default();
        *seen_count += 1;
        let occurrence =
            occurrences.get(index).and_then(|given| given.as_finite()).map_or(*seen_count, |given| given as usize);
        counts.note(occurrence > stored_count);
        if occurrence > stored_count {
            writer.put_run_event(&arena, event, hash)?;
        }
    }
    Ok(())
}
