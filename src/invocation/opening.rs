//! The shape of an opening fact. Every object in it is closed, and no part is checked against another.

use crate::json::Value;
use crate::schema::Rule::{self, All, Closed, Int, NonEmpty, OneOf, Str, Tagged, Test};
use crate::schema::{Field, SAFE_INTEGER_MAX, optional, required};

pub(super) const KIND: &str = "invocation_opened";

pub const BACKEND_KIND: Rule = OneOf(&["ai-sdk", "plugin-executor", "fake"]);
pub const PERMISSION_MODE: Rule = OneOf(&["explore", "ask", "bypass"]);
pub const COLLABORATION_MODE: Rule = OneOf(&["agent", "plan"]);
pub const ORCHESTRATION_MODE: Rule = OneOf(&["default", "swarm", "graph"]);
pub const ORCHESTRATION_SOURCE: Rule = OneOf(&["session", "turn_override"]);
pub const TOOL_MODE: Rule = OneOf(&["direct", "code_mode"]);
pub const SWARM_AUTHORIZATION: Rule = OneOf(&["none", "session_mode", "turn_override"]);

const EXECUTOR_ID_LENGTH_MAX: usize = 128;

/// A closed route with the fields that every route has, and these.
macro_rules! route {
    ($($field:expr),*) => {
        Closed(&[
            required("provenance", Str),
            required("backendKind", BACKEND_KIND),
            required("llmConnectionSlug", NonEmpty),
            required("modelId", NonEmpty),
            $($field),*
        ])
    };
}

const CONNECTION_ROUTE: Rule =
    route!(required("llmConnectionId", NonEmpty), optional("providerStateIdentity", Rule::DIGEST));

const EXECUTOR_ROUTE: Rule = route!(
    required("executorId", Test(is_executor_id, "a letter and then up to 127 of A-Z a-z 0-9 . _ : -")),
    required("providerStateIdentity", Rule::DIGEST)
);

const RUNTIME_ROUTE: Rule = Tagged(
    "backendKind",
    &[("ai-sdk", CONNECTION_ROUTE), ("plugin-executor", EXECUTOR_ROUTE), ("fake", CONNECTION_ROUTE)],
);

const ROUTE: Rule = Tagged("provenance", &[("runtime", RUNTIME_ROUTE), ("unknown", route!())]);

const CONFIGURATION: Rule = Closed(&[
    required("cwd", Str),
    required("permissionMode", PERMISSION_MODE),
    required("collaborationMode", COLLABORATION_MODE),
    required("orchestrationMode", ORCHESTRATION_MODE),
    required("orchestrationSource", ORCHESTRATION_SOURCE),
    required("toolMode", TOOL_MODE),
    optional("agentSwarmAuthorization", SWARM_AUTHORIZATION),
    optional("workspaceIdentity", NonEmpty),
]);

const TAG: Field = required("kind", Str);

const ROOT: Rule = Tagged(
    "kind",
    &[
        ("user", Closed(&[TAG])),
        ("context_compact", Closed(&[TAG])),
        ("scheduled_task", Closed(&[TAG, required("scheduledTaskId", NonEmpty)])),
        ("goal", Closed(&[TAG, required("goalId", NonEmpty)])),
        ("agent_graph_supervisor_wake", Closed(&[TAG, required("wakeId", NonEmpty), required("attemptId", NonEmpty)])),
        ("legacy_automation", Closed(&[TAG, required("legacyAutomationId", NonEmpty)])),
    ],
);

const CONTINUATION: Rule = Closed(&[
    TAG,
    required("sourceInvocationId", NonEmpty),
    required("sourceRunId", NonEmpty),
    required("sourceTurnId", NonEmpty),
    required("sourceRuntimeEventHighWater", Int(0.0, SAFE_INTEGER_MAX)),
    optional("claimId", NonEmpty),
    optional("boundaryDigest", Rule::DIGEST),
]);

const HANDOFF: Rule = Closed(&[
    TAG,
    required("rootRunId", NonEmpty),
    required("sourceInvocationId", NonEmpty),
    required("sourceRunId", NonEmpty),
    required("sourceTurnId", NonEmpty),
    required("sourceRuntimeEventHighWater", Int(1.0, SAFE_INTEGER_MAX)),
    required("claimId", NonEmpty),
    required("boundaryDigest", Rule::DIGEST),
]);

const SOURCE: Rule = Tagged("kind", &[("fresh", Closed(&[TAG])), ("continuation", CONTINUATION), ("handoff", HANDOFF)]);

/// A closed object with these fields and the lineage fields.
macro_rules! closed_with_lineage {
    ($($field:expr),* $(,)?) => {
        Closed(&[
            $($field,)*
            optional("parentRunId", Str),
            optional("resumedFromRunId", Str),
            optional("retriedFromRunId", Str),
            optional("parentTurnId", Str),
            optional("parentSessionId", Str),
            optional("retriedFromTurnId", Str),
            optional("regeneratedFromTurnId", Str),
            optional("branchOfTurnId", Str),
            optional("agentId", Str),
            optional("agentName", Str),
        ])
    };
}
pub(crate) use closed_with_lineage;

const LINEAGE: Rule =
    All(&[closed_with_lineage![], Test(|lineage| !lineage.children().is_empty(), "absent or hold at least one key")]);

pub(super) const OPENING: Rule = Closed(&[
    required("kind", OneOf(&[KIND])),
    required("protocol", OneOf(&["invocation_opened_v1"])),
    required("route", ROUTE),
    required("configuration", CONFIGURATION),
    required("root", ROOT),
    required("source", SOURCE),
    optional("lineage", LINEAGE),
]);

fn is_executor_id(value: Value<'_>) -> bool {
    value.as_str().is_some_and(|id| {
        id.len() <= EXECUTOR_ID_LENGTH_MAX
            && id.starts_with(|first: char| first.is_ascii_alphabetic())
            && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._:-".contains(&byte))
    })
}
