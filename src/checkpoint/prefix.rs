//! What a checkpoint says of the events it covers, gathered one event at a time.

use foldhash::{HashMap, HashSet};

use super::at;
use super::shape::{self, LEDGER, POLICY_VERSION, SOURCE_VERSION};
use super::source_digest::SourceHasher;
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Text, TextBuf, Value};
use crate::object;

/// The first compactable events of a Session. It keeps their ids and none of their content.
#[derive(Clone, Default)]
pub struct Prefix {
    hasher: SourceHasher,
    length: usize,
    first_id: Id,
    last_id: Id,
    last_run_id: Id,
    last_turn_id: Id,
    session_ids: HashSet<TextBuf>,
    turn_ids: HashSet<TextBuf>,
    /// By the id of each event, its turn if it is a prompt. Only the first event with an id counts.
    prompt_turns: HashMap<TextBuf, Option<TextBuf>>,
}

/// An id that is overwritten often, in the memory that it already has.
#[derive(Clone, Default)]
struct Id(String);

impl Id {
    fn set(&mut self, id: Text<'_>) {
        id.spelled().clone_into(&mut self.0);
    }

    fn is(&self, value: Value<'_>) -> bool {
        value.is(&self.0)
    }
}

impl Prefix {
    /// Adds the next event. One that is refused leaves the prefix as it was.
    pub fn push(&mut self, event: Value<'_>) -> Result<()> {
        self.hasher.push(event)?;
        let [id, session_id, run_id, turn_id] =
            ["id", "sessionId", "runId", "turnId"].map(|key| event.get(key).as_text().unwrap_or_default());
        if self.is_empty() {
            self.first_id.set(id);
        }
        self.length += 1;
        self.last_id.set(id);
        self.last_run_id.set(run_id);
        self.last_turn_id.set(turn_id);
        for (seen, id) in [(&mut self.session_ids, session_id), (&mut self.turn_ids, turn_id)] {
            if !seen.contains(id.spelled()) {
                seen.insert(id.to_buf());
            }
        }
        let is_prompt = event.get("role").is("user") && matches!(event.get("author").as_str(), Some("user" | "host"));
        self.prompt_turns.entry(id.to_buf()).or_insert_with(|| is_prompt.then(|| turn_id.to_buf()));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The digest of the events so far.
    pub fn digest(&self) -> Digest {
        self.hasher.digest()
    }

    /// Why `checkpoint` does not stand for exactly the events so far, if it does not.
    pub fn mismatch(&self, checkpoint: Value<'_>) -> Option<&'static str> {
        if !shape::is_valid(checkpoint, None) {
            Some("invalid_checkpoint")
        } else if !self.is_covered_by(checkpoint) {
            Some("coverage_miss")
        } else if !at(checkpoint, &["coverage", "sourceDigest"]).is(&self.digest().to_string()) {
            Some("source_hash_mismatch")
        } else {
            None
        }
    }

    fn is_covered_by(&self, checkpoint: Value<'_>) -> bool {
        let through = at(checkpoint, &["coverage", "through"]);
        let first_id = at(checkpoint, &["source", "coverage", "lowWater", "eventId"]);
        shape::event_count(checkpoint) == self.length as f64
            && self.session_ids.iter().all(|id| checkpoint.get("sessionId").as_text() == Some(id.as_text()))
            && self.last_id.is(through.get("runtimeEventId"))
            && self.last_run_id.is(through.get("runId"))
            && self.last_turn_id.is(through.get("turnId"))
            && (!shape::has_source(checkpoint) || self.first_id.is(first_id))
            && (!shape::is_mid_turn(checkpoint) || self.is_prompt_of_last_turn(checkpoint.get("headAnchor")))
    }

    fn is_prompt_of_last_turn(&self, anchor: Value<'_>) -> bool {
        let turn_id = anchor.get("runtimeEventId").as_str().and_then(|id| self.prompt_turns.get(id)?.as_ref());
        self.last_turn_id.is(anchor.get("turnId"))
            && turn_id.is_some_and(|id| self.last_turn_id.is(id.as_text().into()))
    }

    /// A checkpoint's `coverage`.
    pub(super) fn coverage<'a>(&self, arena: &'a Arena, effective_digest: Digest) -> Value<'a> {
        object!(arena, {
            "eventCount": self.length,
            "turnCount": self.turn_ids.len(),
            "through": object!(arena, {
                "runId": arena.spelled(&self.last_run_id.0),
                "turnId": arena.spelled(&self.last_turn_id.0),
                "runtimeEventId": arena.spelled(&self.last_id.0),
            }),
            "sourceDigest": arena.spelled(&self.digest().to_string()),
            "effectiveSourceDigest": arena.spelled(&effective_digest.to_string()),
        })
    }

    /// A checkpoint's `source`.
    pub(super) fn source<'a>(&self, arena: &'a Arena, session_id: Text<'a>) -> Value<'a> {
        let water = |sequence: usize, id: &Id| {
            let id = arena.spelled(&id.0);
            object!(arena, {"ledger": LEDGER, "streamId": session_id, "sequence": sequence, "eventId": id})
        };
        object!(arena, {
            "schemaVersion": SOURCE_VERSION,
            "kind": LEDGER,
            "policyVersion": POLICY_VERSION,
            "coverage": object!(arena, {
                "lowWater": water(0, &self.first_id),
                "highWater": water(self.length.saturating_sub(1), &self.last_id),
                "eventCount": self.length,
            }),
        })
    }
}
