//! Stream chunks, which are kept as one snapshot a stream until the whole event arrives.

use super::events::{check_seal, claim_identity};
use super::{Seal, Writer, invocation_of, run_of};
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::store::facts::{events, snapshots};
use crate::store::file::Checksum;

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
            snapshots::add(database, run, stream, segment, run.index.events.count, chunk)
        })
    }

    /// Makes `snapshot` the whole of its stream, unless the stream is further on. A new one follows the event
    /// numbered `anchor`, or the run's last. One that is no earlier or later state of the stored snapshot is a further
    /// chunk. Says whether anything changed.
    pub fn put_snapshot<'a>(
        &mut self,
        arena: &'a Arena,
        snapshot: Value<'a>,
        stream: i64,
        anchor: Option<i64>,
    ) -> Result<bool> {
        let database = self.database;
        let units = |event: Value<'_>| event.get("content").get("text").as_text().unwrap_or_default().units();
        self.in_run(run_of(snapshot), |_, run| {
            claim_identity(database, run, invocation_of(snapshot))?;
            let stored = snapshots::load(database, arena, run)?.into_iter().find(|stored| stored.stream == stream);
            if let Some(stored) = &stored {
                let (old, new) = (units(stored.event), units(snapshot));
                let is_same_draft = stored.event.get("id").as_text() == snapshot.get("id").as_text();
                if is_same_draft && old.starts_with(&new) {
                    return Ok(false);
                }
                if !is_same_draft || !new.starts_with(&old) {
                    let segment = snapshots::next_segment(database, run, stream)?;
                    return snapshots::add(database, run, stream, segment, stored.anchor, snapshot).map(|()| true);
                }
            } else if events::completes_stream(database, run, stream)? {
                return Ok(false);
            }
            snapshots::delete(database, run, Some(stream))?;
            let anchor = stored.map(|stored| stored.anchor).or(anchor).unwrap_or(run.index.events.count);
            snapshots::add(database, run, stream, 0, anchor, snapshot).map(|()| true)
        })
    }

    pub fn drop_snapshots(&mut self, run_id: Text<'_>) -> Result<()> {
        self.run(run_id)?;
        self.runs.get_mut(run_id.spelled()).map_or(Ok(()), |run| snapshots::delete(self.database, run, None))
    }
}
