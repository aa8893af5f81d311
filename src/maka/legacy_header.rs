//! The shape of a run header, which Maka kept for each run before it had opening facts.

use crate::error::Result;
use crate::invocation::opening;
use crate::json::Value;
use crate::schema::Rule::{self, All, Closed, Int, NonEmpty, Num, OneOf, Str, Test};
use crate::schema::{SAFE_INTEGER_MAX, optional, required};

const HEADER: Rule = All(&[
    opening::closed_with_lineage![
        required("runId", Str),
        required("sessionId", Str),
        required("turnId", Str),
        optional("invocationId", Str),
        required("status", OneOf(&["created", "running", "waiting_for_user", "completed", "failed", "cancelled"])),
        required("createdAt", Num),
        required("updatedAt", Num),
        optional("completedAt", Num),
        optional("failureClass", Str),
        optional("failureMessage", Str),
        optional("abortSource", Str),
        optional("traceWriteError", Str),
        optional("runComposition", Rule::RECORD),
        // Route.
        required("backendKind", opening::BACKEND_KIND),
        required("llmConnectionSlug", Str),
        required("modelId", Str),
        optional("llmConnectionId", NonEmpty),
        optional("providerStateIdentity", Rule::DIGEST),
        // Configuration.
        required("cwd", Str),
        required("permissionMode", opening::PERMISSION_MODE),
        optional("collaborationMode", opening::COLLABORATION_MODE),
        optional("orchestrationMode", opening::ORCHESTRATION_MODE),
        optional("orchestrationSource", opening::ORCHESTRATION_SOURCE),
        optional("toolMode", opening::TOOL_MODE),
        optional("agentSwarmAuthorization", opening::SWARM_AUTHORIZATION),
        optional("workspaceIdentity", Str),
        // Root.
        optional("scheduledTaskId", Str),
        optional("goalId", Str),
        optional("legacyAutomationId", Str),
        optional("agentGraphWakeId", Str),
        optional("agentGraphWakeAttemptId", Str),
        optional("rootExecutionKind", OneOf(&["context_compact"])),
        // Source, which `check` looks into.
        optional("continuationSource", Rule::RECORD),
    ],
    Test(
        has_one_root_at_most,
        "rooted in at most one of scheduledTaskId, goalId, legacyAutomationId and agentGraphWakeId",
    ),
]);

const CONTINUATION_V1: Rule = Closed(&[
    required("sourceInvocationId", Str),
    required("sourceRunId", Str),
    required("sourceTurnId", Str),
    required("sourceRuntimeEventHighWater", Int(0.0, SAFE_INTEGER_MAX)),
]);

const CONTINUATION_V2: Rule = All(&[
    Closed(&[
        required("protocol", OneOf(&["continuation_source_v2"])),
        required("claimId", NonEmpty),
        required("boundaryDigest", Rule::DIGEST),
        required("sourcePrefixDigest", Rule::DIGEST),
        required("replayManifestDigest", Rule::DIGEST),
        required("sourceRuntimeEventHighWater", Int(1.0, SAFE_INTEGER_MAX)),
        required("sourceInvocationId", NonEmpty),
        required("sourceRunId", NonEmpty),
        required("sourceTurnId", NonEmpty),
    ]),
    Test(
        |source| source.get("boundaryDigest").as_text() == source.get("replayManifestDigest").as_text(),
        "a source whose replayManifestDigest is its boundaryDigest",
    ),
]);

/// Checks a header whose old spellings have been translated.
pub fn check(header: Value<'_>) -> Result<()> {
    HEADER.check(header, "header")?;
    let source = header.get("continuationSource");
    if source.is_undefined() {
        return Ok(());
    }
    let rule = if source.has("protocol") { CONTINUATION_V2 } else { CONTINUATION_V1 };
    rule.check(source, "header.continuationSource")
}

fn has_one_root_at_most(header: Value<'_>) -> bool {
    let roots = ["scheduledTaskId", "goalId", "legacyAutomationId", "agentGraphWakeId"];
    roots.iter().filter(|key| !header.get(key).is_undefined()).count() <= 1
}
