//! What the model sees in place of an archived body.
//!
//! Version 1 points at an artifact. Version 2 stores nothing: the body is derived again from the event and its chain.

use super::address::{self, LEDGER_IDENTITY};
use crate::error::Result;
use crate::json::{self, Arena, Text, Value};
use crate::object;
use crate::schema::Rule::{self, Absent, All, Hex, NonEmpty, OneOf, Open, Tagged, Test};
use crate::schema::{optional, required};

pub const KIND: &str = "maka.archived_tool_result";
pub const ARTIFACT_VERSION: f64 = 1.0;
const LEDGER_VERSION: f64 = 2.0;
pub const STALE_REASON: &str = "stale_tool_result_pruned_before_compact";
pub const ACTIVE_REASON: &str = "active_current_turn_tool_result_pruned_before_next_step";
pub const REASON: Rule = OneOf(&[STALE_REASON, ACTIVE_REASON, "tool_result_pruned"]);

/// Feeds legacy digests: changing it strands stored transitions.
pub const READ_INSTRUCTIONS: &str = "This result is archived but still readable. Call ArchiveRead with the provided \
    ref and operation \"inspect\"; use operation \"query\" with itemId for one structured item, or operation \"read\" \
    with offset/limit for a bounded page. Do not use Glob to find the archive.";

const ABOVE_ZERO: Rule = Test(|value| value.as_finite().is_some_and(|number| number > 0.0), "above 0");
const NO_FAILURE: Rule = Open(&[optional("failureBodySha256", Absent)]);

const SUPERSESSION: Rule = All(&[
    Open(&[required("supersededByToolCallId", NonEmpty)]),
    Tagged(
        "reason",
        &[
            ("exact_duplicate", NO_FAILURE),
            ("newer_read_covers_range", NO_FAILURE),
            ("newer_snapshot", NO_FAILURE),
            ("failure_resolved", Open(&[required("failureBodySha256", Hex("", 64))])),
        ],
    ),
]);

const EITHER_VERSION: Rule = Open(&[
    required("runtimeEventId", NonEmpty),
    required("toolCallId", NonEmpty),
    required("toolName", NonEmpty),
    required("bodySha256", NonEmpty),
    required("originalEstimatedTokens", ABOVE_ZERO),
    required("originalBytes", ABOVE_ZERO),
    required("reason", REASON),
    optional("supersession", SUPERSESSION),
]);

pub fn is_placeholder(value: Value<'_>) -> bool {
    value.get("kind").is(KIND)
        && EITHER_VERSION.fits(value)
        && match value.get("rewriteVersion").as_finite() {
            Some(ARTIFACT_VERSION) => NonEmpty.fits(value.get("artifactId")),
            Some(LEDGER_VERSION) => LEDGER_IDENTITY.fits(value),
            _ => false,
        }
}

pub fn is_in_ledger(placeholder: Value<'_>) -> bool {
    placeholder.get("rewriteVersion").as_finite() == Some(LEDGER_VERSION)
}

/// The placeholder that a projection holds.
pub fn in_projection(projection: Value<'_>) -> Option<Value<'_>> {
    Some(projection.get("value")).filter(|value| projection.get("kind").is("json") && is_placeholder(*value))
}

/// The placeholder that a text is the JSON of.
pub fn in_text<'a>(arena: &'a Arena, text: Text<'_>) -> Option<Value<'a>> {
    let text = Some(text).filter(|text| text.spelled().starts_with('{') && text.spelled().contains(KIND))?;
    json::parse(arena, arena.str(&text.to_string_lossy())).ok().filter(|value| is_placeholder(*value))
}

/// Version 1. Nothing is validated.
pub fn over_artifact<'a>(arena: &'a Arena, input: Value<'a>) -> Result<Value<'a>> {
    let header = object!(arena, {
        "kind": KIND,
        "rewriteVersion": ARTIFACT_VERSION,
        "artifactId": input.get("artifactId"),
        "resourceRef": arena.spelled(&address::of_artifact(input)?),
        "readInstructions": arena.text(READ_INSTRUCTIONS),
    });
    let keys = [
        "runtimeEventId",
        "toolCallId",
        "toolName",
        "bodySha256",
        "originalEstimatedTokens",
        "originalBytes",
        "reason",
        "supersession",
    ];
    Ok(arena.merge(header, arena.pick(input, &keys)))
}

/// Version 2. Fails unless `input` is a ledger identity.
pub fn in_ledger<'a>(arena: &'a Arena, input: Value<'a>) -> Result<Value<'a>> {
    let rest = object!(arena, {
        "originalEstimatedTokens": input.get("originalEstimatedTokens"),
        "reason": input.get("reason"),
        "supersession": input.get("supersession"),
        "kind": KIND,
        "rewriteVersion": LEDGER_VERSION,
        "resourceRef": arena.spelled(&address::of_ledger(arena, input)?),
        "readInstructions": arena.text(READ_INSTRUCTIONS),
    });
    Ok(arena.merge(address::ledger_identity(arena, input), rest))
}

/// A placeholder with today's address and instructions. Anything else is returned as it is.
pub fn with_address<'a>(arena: &'a Arena, value: Value<'a>) -> Result<Value<'a>> {
    if !is_placeholder(value) {
        return Ok(value);
    }
    if is_in_ledger(value) {
        return in_ledger(arena, value);
    }
    let addressed = arena.with(value, "resourceRef", arena.spelled(&address::of_artifact(value)?));
    Ok(arena.with(addressed, "readInstructions", arena.text(READ_INSTRUCTIONS)))
}
