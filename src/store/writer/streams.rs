//! Stream chunks, which are kept as one snapshot a stream until the whole event arrives.

use foldhash::HashMap;

use super::events::{check_seal, claim_identity};
use super::{Seal, Writer, invocation_of, run_of};
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::store::facts::snapshots::{self, Snapshot};
use crate::store::facts::{Run, events};
use crate::store::file::{Checksum, Database};

const TOOL_CHUNK_REFS: &[&str] = &["toolCallId", "parentToolCallId", "parentOperationId"];

/// A stream is told from the others of its run by its name and speaker.
fn stream_key(event: Value<'_>, kind: &str, name_ref: &str) -> Option<i64> {
    let name = event.get("refs").get(name_ref).as_non_empty_text()?;
    let speaker = ["branch", "role", "author"].map(|key| event.get(key).as_str().unwrap_or("\n"));
    let parts = [kind, name.spelled()].into_iter().chain(speaker);
    // Never 0, which stands for none.
    Some(parts.fold(Checksum::of(&[]), |key, part| key.and(part.as_bytes())).finish() | 1)
}

/// The stream that a durable event finishes.
pub(super) fn completed_by(event: Value<'_>) -> Option<i64> {
    match event.get("content").get("kind").as_str()? {
        _ if event.get("partial").is_true() => None,
        kind @ ("text" | "thinking") => stream_key(event, kind, "providerEventId"),
        "function_response" => stream_key(event, "tool", "toolCallId"),
        _ => None,
    }
}

/// The event of its run that a new snapshot follows.
#[derive(Clone, Copy)]
pub enum Anchor<'a> {
    /// By its sequence number. 0 is the run's start.
    Number(i64),
    /// By its id. If the run has no such event, its last.
    Id(Text<'a>),
}

impl Anchor<'_> {
    fn sequence(self, database: &Database, run: &Run) -> Result<i64> {
        match self {
            Self::Number(sequence) => Ok(sequence),
            Self::Id(id) => {
                let position = events::locate(database, id)?.filter(|at| at.owner() == run.key);
                Ok(position.map_or(run.index.events.count, |at| at.sequence()))
            }
        }
    }
}

fn joined_text(chunks: &[Value<'_>]) -> Vec<u16> {
    let mut units = Vec::new();
    chunks
        .iter()
        .filter_map(|chunk| chunk.get("content").get("text").as_text())
        .for_each(|text| text.push_units(&mut units));
    units
}

/// The first chunk, holding the text of them all.
fn joined<'a>(arena: &'a Arena, chunks: &[Value<'a>]) -> Value<'a> {
    snapshots::with_text(arena, chunks[0], &joined_text(chunks))
}

fn marks_of(chunks: &[Value<'_>]) -> Vec<u64> {
    chunks.iter().copied().map(snapshots::mark).collect()
}

/// Leaves out the nth equal chunk if n are marked.
fn unmarked<'a>(chunks: &[Value<'a>], marks: &[u64]) -> Vec<Value<'a>> {
    let mut balances = HashMap::<_, i64>::default();
    marks.iter().for_each(|mark| *balances.entry(*mark).or_default() += 1);
    let is_new = |chunk: &Value<'_>| {
        let balance = balances.entry(snapshots::mark(*chunk)).or_default();
        *balance -= 1;
        *balance < 0
    };
    chunks.iter().copied().filter(is_new).collect()
}

impl Writer<'_> {
    /// The stream that an admitted event is a chunk of. Any other partial event is stored as a durable one.
    pub fn stream_of(event: Value<'_>) -> Option<i64> {
        if !event.get("partial").is_true() || event.has("status") || event.has("actions") {
            return None;
        }
        let content = event.get("content");
        let is_text_without = |key| !content.has(key) && content.get("text").as_text().is_some();
        let (kind, refs) = match content.get("kind").as_str() {
            None => ("tool", TOOL_CHUNK_REFS),
            Some("text") if is_text_without("attachments") => ("text", &["providerEventId"][..]),
            Some("thinking") if is_text_without("signature") => ("thinking", &["providerEventId"][..]),
            Some(_) => return None,
        };
        let has_only_those = event.get("refs").as_object()?.shape.keys.iter().all(|key| refs.contains(&key.spelled()));
        stream_key(event, kind, refs[0]).filter(|_| has_only_those)
    }

    /// Adds a chunk's text to its stream. One that comes after the stream's end is dropped.
    pub fn append_chunk(&mut self, chunk: Value<'_>, stream: i64, seal: Seal) -> Result<()> {
        let database = self.database;
        self.in_run(run_of(chunk), |_, run| {
            claim_identity(database, run, invocation_of(chunk))?;
            check_seal(run, seal)?;
            let segment = snapshots::next_segment(database, run, stream)?;
            if segment == 0 && events::completes_stream(database, run, stream)? {
                return Ok(());
            }
            snapshots::add(database, run, [stream, segment, run.index.events.count], chunk, &[])
        })
    }

    /// Makes the admitted `chunks`, joined, the whole of their stream, unless the stream is further on. If they are no
    /// earlier or later state of the stored snapshot, those that it lacks are added to it. Gives how many were new.
    pub fn put_snapshot<'a>(
        &mut self,
        arena: &'a Arena,
        chunks: &[Value<'a>],
        stream: i64,
        anchor: Anchor<'_>,
    ) -> Result<usize> {
        let (database, Some(&first)) = (self.database, chunks.first()) else { return Ok(0) };
        self.in_run(run_of(first), |_, run| {
            chunks.iter().try_for_each(|chunk| claim_identity(database, run, invocation_of(*chunk)))?;
            let Some(stored) = snapshots::find(database, arena, run, stream)? else {
                if events::completes_stream(database, run, stream)? {
                    return Ok(0);
                }
                let (event, anchor) = (joined(arena, chunks), anchor.sequence(database, run)?);
                let snapshot = Snapshot { stream, anchor, event, marks: marks_of(chunks) };
                return snapshots::replace(database, run, &snapshot).map(|()| chunks.len());
            };
            let added = unmarked(chunks, &stored.marks);
            if added.is_empty() {
                return Ok(0);
            }
            // A batch that repeats the first chunk and lacks a later one is no state of the whole stream.
            let skips_chunks =
                stored.marks.contains(&snapshots::mark(first)) && chunks.len() - added.len() < stored.marks.len();
            let is_state = stored.event.get("id").as_text() == first.get("id").as_text() && !skips_chunks;
            let (old_text, text) = (joined_text(&[stored.event]), joined_text(chunks));
            let (event, count) = if is_state && old_text.starts_with(&text) {
                (stored.event, 0)
            } else if is_state && text.starts_with(&old_text) {
                (snapshots::with_text(arena, first, &text), added.len())
            } else {
                let place = [stream, snapshots::next_segment(database, run, stream)?, stored.anchor];
                return snapshots::add(database, run, place, joined(arena, &added), &marks_of(&added))
                    .map(|()| added.len());
            };
            let marks = [marks_of(&added), stored.marks].concat();
            snapshots::replace(database, run, &Snapshot { event, marks, ..stored }).map(|()| count)
        })
    }

    pub fn drop_snapshots(&mut self, run_id: Text<'_>) -> Result<()> {
        self.run(run_id)?;
        self.runs.get_mut(run_id.spelled()).map_or(Ok(()), |run| snapshots::delete(self.database, run, None))
    }
}
