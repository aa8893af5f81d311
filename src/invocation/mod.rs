//! An invocation is one attempt: an opening fact, the events after it, and at most one terminal event.

pub mod opening;

use crate::error::Result;
use crate::json::{TextBuf, Value};
use crate::schema::Rule::{self, Closed, NonBlank, Num, Str};
use crate::schema::{optional, required};

/// Any `type` is accepted, so that the records of older and newer writers stay readable.
const RUN_EVENT: Rule = Closed(&[
    required("type", NonBlank),
    required("id", Str),
    required("runId", Str),
    required("sessionId", Str),
    required("turnId", Str),
    required("ts", Num),
    optional("message", Str),
    optional("data", Rule::RECORD),
]);

pub fn check_run_event(value: Value<'_>) -> Result<()> {
    RUN_EVENT.check(value, "runEvent")
}

pub fn check_opening(opening: Value<'_>) -> Result<()> {
    opening::OPENING.check(opening, "opening")
}

/// Whether the event ends its invocation. A partial one can.
pub fn is_terminal(event: Value<'_>) -> bool {
    matches!(event.get("status").as_str(), Some("completed" | "failed" | "aborted" | "cancelled"))
        || event.get("actions").get("endInvocation").is_true()
}

pub fn is_opening(event: Value<'_>) -> bool {
    event.get("content").get("kind").is(opening::KIND)
}

/// Whether the attempt belongs in its Session's transcript, as a child agent's does not.
pub fn is_inline(opening: Value<'_>) -> bool {
    let lineage = opening.get("lineage");
    lineage.get("parentRunId").is_undefined()
        || (!opening.get("source").get("kind").is("fresh") && lineage.get("agentId").is_undefined())
}

/// Who can read an attempt's reasoning: it is replayed only to an equal route.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    pub identity: TextBuf,
    pub model_id: TextBuf,
}

impl Route {
    /// `None` where the opening does not prove its route, so that its reasoning is replayed to nobody.
    pub fn of_opening(opening: Value<'_>) -> Option<Self> {
        let route = opening.get("route");
        if !route.get("provenance").is("runtime") {
            return None;
        }
        Some(Self {
            identity: route.get("providerStateIdentity").as_non_empty_text()?.to_buf(),
            model_id: route.get("modelId").as_text()?.to_buf(),
        })
    }
}
