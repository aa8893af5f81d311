//! Archiving a tool result: which to archive, what stands in its place, and the transition that says so.

pub mod active;
pub mod address;
pub mod pages;
pub mod placeholder;
pub mod stale;

use crate::digest::Digest;
use crate::error::Result;
use crate::json::{self, Arena, Value};
use crate::transition::{self, Draft};
use crate::{bail, object};

/// The largest payload of any artifact, an archive's or another's.
pub const ARTIFACT_BYTES_MAX: usize = 512 * 1024 * 1024;
/// Maka's readers take no larger transition as evidence for a ledger archive.
const LEDGER_TRANSITION_BYTES_MAX: usize = 32 * 1024;

/// The id under which a body is archived as an artifact, whoever archives it.
pub fn artifact_id<'a>(arena: &'a Arena, input: Value<'a>) -> Result<String> {
    let identity =
        arena.pick(input, &["sessionId", "runtimeEventId", "toolCallId", "toolName", "bodySha256", "rewriteVersion"]);
    Ok(Digest::of_bytes(json::plain(identity)?).id("tool-result-archive-"))
}

/// The transition that puts `placeholder` in the place of the projection with `source_digest`.
pub fn transition_to<'a>(
    arena: &'a Arena,
    placeholder: Value<'a>,
    session_id: Value<'a>,
    source_digest: Digest,
    previous_id: Value<'a>,
    created_at: Value<'a>,
) -> Result<Value<'a>> {
    let [event_id, call_id, tool_name] = ["runtimeEventId", "toolCallId", "toolName"].map(|key| placeholder.get(key));
    let draft = Draft {
        session_id,
        target: transition::target(arena, event_id, call_id, tool_name),
        source_digest,
        replacement: object!(arena, {"version": crate::projection::VERSION, "kind": "json", "value": placeholder}),
        previous_id: previous_id.as_text(),
        created_at,
    };
    let built = transition::build(arena, &draft)?;
    if placeholder::is_in_ledger(placeholder) && !json::fits_in(built, LEDGER_TRANSITION_BYTES_MAX)? {
        bail!(Range, "a ledger archive's transition is limited to {LEDGER_TRANSITION_BYTES_MAX} bytes");
    }
    Ok(built)
}

#[cfg(test)]
mod tests;
