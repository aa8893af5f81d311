//! A transition replaces one projection of a tool result with another, and names the one that it replaces.

pub mod loader;

use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::{self, PROJECTION};
use crate::schema::Rule::{self, Closed, Equals, NonEmpty, Num, OneOf, Str};
use crate::schema::{optional, required};
use crate::{bail, object};

pub const VERSION: f64 = 1.0;
pub const EVENT_TYPE: &str = "model_projection_transition_recorded";
pub const ID_PREFIX: &str = "mptransition-";
pub const PART: &str = "tool_result";
const KIND: &str = "maka.model_projection_transition";

const TARGET: Rule = Closed(&[
    required("runtimeEventId", NonEmpty),
    required("part", OneOf(&[PART])),
    required("toolCallId", NonEmpty),
    required("toolName", NonEmpty),
]);

const TRANSITION: Rule = Closed(&[
    required("kind", OneOf(&[KIND])),
    required("transitionId", NonEmpty),
    required("createdAt", Num),
    required("version", Equals(VERSION)),
    required("sessionId", Str),
    required("target", TARGET),
    required("sourceProjectionDigest", Rule::DIGEST),
    required("replacement", PROJECTION),
    optional("previousTransitionId", NonEmpty),
]);

pub fn check(transition: Value<'_>, session_id: Text<'_>) -> Result<()> {
    TRANSITION.check(transition, "transition")?;
    if transition.get("sessionId").as_text() != Some(session_id) {
        bail!(Type, "transition.sessionId must be \"{session_id}\"");
    }
    Ok(())
}

/// The id of the event that a transition is for.
pub fn target_event_id(transition: Value<'_>) -> Text<'_> {
    transition.get("target").get("runtimeEventId").as_text().unwrap_or_default()
}

pub struct Draft<'a> {
    pub session_id: Value<'a>,
    pub target: Value<'a>,
    pub source_digest: Digest,
    pub replacement: Value<'a>,
    pub previous_id: Option<Text<'a>>,
    pub created_at: Value<'a>,
}

/// The id is derived from everything but the time, so two writers of one decision write one transition.
pub fn build<'a>(arena: &'a Arena, draft: &Draft<'a>) -> Result<Value<'a>> {
    projection::PROJECTION.check(draft.replacement, "replacement")?;
    let decision = object!(arena, {
        "version": VERSION,
        "sessionId": draft.session_id,
        "target": draft.target,
        "sourceProjectionDigest": draft.source_digest.to_text(arena),
        "replacement": draft.replacement,
        "previousTransitionId": draft.previous_id.filter(|id| !id.is_empty()),
    });
    let id = arena.spelled(&Digest::of_value(decision)?.id(ID_PREFIX));
    let header = object!(arena, {"kind": KIND, "transitionId": id, "createdAt": draft.created_at});
    let transition = arena.merge(header, decision);
    TRANSITION.check(transition, "transition")?;
    Ok(transition)
}

pub fn target<'a>(arena: &'a Arena, event_id: Value<'a>, call_id: Value<'a>, tool_name: Value<'a>) -> Value<'a> {
    object!(arena, {"runtimeEventId": event_id, "part": PART, "toolCallId": call_id, "toolName": tool_name})
}

/// The run event that records a transition.
pub fn run_event<'a>(arena: &'a Arena, transition: Value<'a>, run_id: Text<'a>, turn_id: Text<'a>) -> Value<'a> {
    object!(arena, {
        "type": EVENT_TYPE,
        "id": transition.get("transitionId"),
        "runId": run_id,
        "sessionId": transition.get("sessionId"),
        "turnId": turn_id,
        "ts": transition.get("createdAt"),
        "data": object!(arena, {"runtimeEventId": target_event_id(transition), "part": PART, "transition": transition}),
    })
}
