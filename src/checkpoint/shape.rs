//! The shape of a checkpoint. Its objects are open, so what a newer writer adds is carried along.

use super::{at, same};
use crate::json::{Text, Value};
use crate::schema::Rule::{self, All, Equals, Int, ListOf, NonBlank, NonEmpty, Num, OneOf, Open, Test};
use crate::schema::{optional, required};

pub const KIND: &str = "maka.history_compact_checkpoint";
pub const POLICY_VERSION: &str = "maka.compactable_runtime_event_projection.v3";
pub const LEDGER: &str = "runtime_event_projection";
pub const SUMMARY_FORMAT: &str = "sections_v1";
pub const SOURCE_VERSION: f64 = 1.0;
pub const TEXT_VERSION: f64 = 2.0;
const PROVIDER_VERSION: f64 = 3.0;

const COUNT: Rule = Int(1.0, f64::MAX);

const THROUGH: Rule =
    Open(&[required("runId", NonEmpty), required("turnId", NonEmpty), required("runtimeEventId", NonEmpty)]);

const COVERAGE: Rule = Open(&[
    required("eventCount", COUNT),
    required("turnCount", COUNT),
    required("through", THROUGH),
    required("sourceDigest", NonEmpty),
]);

const WATER: Rule = Open(&[required("ledger", OneOf(&[LEDGER])), required("eventId", NonEmpty)]);

const SOURCE: Rule = Open(&[
    required("schemaVersion", Equals(SOURCE_VERSION)),
    required("kind", OneOf(&[LEDGER])),
    required("policyVersion", OneOf(&[POLICY_VERSION])),
    required("coverage", Open(&[required("lowWater", WATER), required("highWater", WATER)])),
]);

const PROVIDER_STATE: Rule = Open(&[
    required("kind", OneOf(&["openai_codex_remote_v2"])),
    required("connectionId", NonEmpty),
    required("modelId", NonEmpty),
    required("itemId", NonEmpty),
    required("encryptedContent", NonEmpty),
]);

pub const CHECKPOINT: Rule = All(&[
    Open(&[
        required("kind", OneOf(&[KIND])),
        required("version", Int(TEXT_VERSION, PROVIDER_VERSION)),
        required("checkpointId", NonEmpty),
        optional("previousCheckpointId", NonEmpty),
        required("sessionId", NonEmpty),
        required("createdAt", Num),
        required("highWaterName", NonEmpty),
        required("highWaterSeq", Num),
        required("estimatedTokens", Test(|tokens| tokens.as_finite() >= Some(0.0), "a finite number of at least 0")),
        required("limitations", ListOf(&NonEmpty)),
        required("coverage", COVERAGE),
        optional("source", SOURCE),
        optional("phase", OneOf(&["pre_turn", "mid_turn"])),
        optional("headAnchor", Open(&[required("runtimeEventId", NonEmpty), required("turnId", NonEmpty)])),
        optional("summary", NonBlank),
        optional("providerState", PROVIDER_STATE),
    ]),
    Test(has_one_body, "version 2 with a sections_v1 summary or version 3 with a providerState"),
    Test(
        |checkpoint| !is_mid_turn(checkpoint) || is_present(checkpoint, "headAnchor"),
        "pre_turn or have a headAnchor",
    ),
    Test(source_agrees, "in agreement with its source"),
]);

/// Whether `value` is a checkpoint, and one of that Session if one is given.
pub fn is_valid(value: Value<'_>, session_id: Option<Text<'_>>) -> bool {
    CHECKPOINT.fits(value) && session_id.is_none_or(|id| value.get("sessionId").as_text() == Some(id))
}

pub fn is_text(checkpoint: Value<'_>) -> bool {
    checkpoint.get("version").as_finite() == Some(TEXT_VERSION)
}

pub fn is_mid_turn(checkpoint: Value<'_>) -> bool {
    checkpoint.get("phase").is("mid_turn")
}

pub fn has_source(checkpoint: Value<'_>) -> bool {
    checkpoint.get("source").as_object().is_some()
}

pub fn event_count(checkpoint: Value<'_>) -> f64 {
    at(checkpoint, &["coverage", "eventCount"]).as_finite().unwrap_or_default()
}

fn is_present(checkpoint: Value<'_>, key: &str) -> bool {
    !checkpoint.get(key).is_undefined()
}

fn has_one_body(checkpoint: Value<'_>) -> bool {
    if is_text(checkpoint) {
        is_present(checkpoint, "summary")
            && checkpoint.get("summaryFormat").is(SUMMARY_FORMAT)
            && !checkpoint.has("providerState")
    } else {
        is_present(checkpoint, "providerState") && !checkpoint.has("summary")
    }
}

fn source_agrees(checkpoint: Value<'_>) -> bool {
    if !has_source(checkpoint) {
        return true;
    }
    let (coverage, span) = (checkpoint.get("coverage"), at(checkpoint, &["source", "coverage"]));
    let is_at = |water: &str, sequence: f64| {
        same(at(span, &[water, "streamId"]), checkpoint.get("sessionId"))
            && same(at(span, &[water, "sequence"]), sequence.into())
    };
    NonEmpty.fits(coverage.get("effectiveSourceDigest"))
        && same(span.get("eventCount"), coverage.get("eventCount"))
        && is_at("lowWater", 0.0)
        && is_at("highWater", event_count(checkpoint) - 1.0)
        && same(at(span, &["highWater", "eventId"]), at(coverage, &["through", "runtimeEventId"]))
}
