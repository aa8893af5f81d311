//! Making a checkpoint: a new one, or an old one's twin over a copy of its events.

use super::Prefix;
use super::block::block_text;
use super::shape::{CHECKPOINT, KIND, SUMMARY_FORMAT, TEXT_VERSION};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::{CHARS_PER_TOKEN, text_tokens};
use crate::{bail, object};

const ID_PREFIX: &str = "hcheckpoint-";
const HIGH_WATER_NAME: &str = "history-compact-high-water";
const LIMITATION: &str = "This summary stands in for earlier events and may leave out their details.";

pub struct Draft<'a, 'p> {
    pub session_id: Text<'a>,
    /// The covered events as they were stored.
    pub raw: &'p Prefix,
    /// The digest of the same events after the fold, which is what was summarized.
    pub effective_digest: Digest,
    pub summary: Text<'a>,
    pub previous_id: Option<Text<'a>>,
    pub created_at: f64,
}

/// A text checkpoint. Its id is derived from everything but the time, so two writers of one summary agree on it.
pub fn build<'a>(arena: &'a Arena, draft: Draft<'a, '_>) -> Result<Value<'a>> {
    // The members that hold null keep their place in the key order until they are filled in.
    let outline = object!(arena, {
        "kind": KIND,
        "checkpointId": Value::Null,
        "sessionId": Value::Null,
        "createdAt": draft.created_at,
        "highWaterName": HIGH_WATER_NAME,
        "highWaterSeq": draft.raw.len(),
        "source": Value::Null,
        "coverage": Value::Null,
        "limitations": arena.array([LIMITATION]),
        "estimatedTokens": 0,
        "version": TEXT_VERSION,
        "summary": draft.summary,
        "summaryFormat": SUMMARY_FORMAT,
    });
    let checkpoint = rebuild(arena, outline, draft.session_id, draft.raw, draft.effective_digest, draft.previous_id)?;
    let length = block_text(arena, checkpoint).map_or(0, Text::length);
    Ok(arena.with(checkpoint, "estimatedTokens", text_tokens(length, CHARS_PER_TOKEN)))
}

/// `old` over other events, with an id of its own. Any other event id that it names must be remapped already.
pub fn rebuild<'a>(
    arena: &'a Arena,
    old: Value<'a>,
    session_id: Text<'a>,
    raw: &Prefix,
    effective_digest: Digest,
    previous_id: Option<Text<'a>>,
) -> Result<Value<'a>> {
    if raw.is_empty() {
        bail!(Range, "a checkpoint must cover at least one event");
    }
    let members = [
        ("sessionId", session_id.into()),
        ("source", raw.source(arena, session_id)),
        ("coverage", raw.coverage(arena, effective_digest)),
        ("previousCheckpointId", previous_id.into()),
    ];
    let moved = members.into_iter().fold(old, |checkpoint, (key, value)| arena.with(checkpoint, key, value));
    let moved = arena.without_undefined(moved);
    let id = Digest::of_value(arena.without(moved, &["checkpointId", "createdAt", "estimatedTokens"]))?.id(ID_PREFIX);
    let checkpoint = arena.with(moved, "checkpointId", arena.spelled(&id));

    CHECKPOINT.check(checkpoint, "checkpoint")?;
    if raw.mismatch(checkpoint).is_some() {
        bail!(Type, "a checkpoint's events must be of its Session, and its headAnchor the prompt of their last turn");
    }
    Ok(checkpoint)
}
