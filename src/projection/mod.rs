//! A projection is what the model sees of one tool result.

pub mod encode;
mod shape;

pub use shape::*;

use crate::error::Result;
use crate::json::{self, Arena, Value, spell};
use crate::object;

pub const CHARS_PER_TOKEN: f64 = 4.0;
/// What an image is taken to cost, whatever its size.
pub const TOKENS_PER_ARTIFACT: f64 = 2000.0;

pub fn is_tool_result(content: Value<'_>) -> bool {
    content.get("kind").is("function_response")
}

/// What stands in for a result that cannot be shown safely.
pub fn failure(arena: &Arena) -> Value<'_> {
    object!(arena, {"version": VERSION, "kind": "failure", "reason": "projection_failed", "message": FAILURE_MESSAGE})
}

/// A projection as the `result` of an event, for readers that know nothing of projections.
pub fn legacy_value<'a>(arena: &'a Arena, projection: Value<'a>) -> Value<'a> {
    let text_item = |part: &Value<'a>| object!(arena, {"type": "text", "text": part_text(arena, *part)});
    match projection.get("kind").as_str() {
        Some("text") => projection.get("text"),
        Some("json") => projection.get("value"),
        Some("content") => arena.array(projection.get("parts").items().iter().map(text_item)),
        Some("execution_denied") => {
            object!(arena, {"kind": "text", "text": projection.get("reason").as_text().unwrap_or_default()})
        }
        _ => projection.get("message"),
    }
}

fn part_text<'a>(arena: &'a Arena, part: Value<'a>) -> Value<'a> {
    if part.get("kind").is("text") {
        return part.get("text");
    }
    let label = ref_label(part.get("ref")).as_text().unwrap_or_default();
    let media_type = part.get("mediaType").as_text().unwrap_or_default();
    arena.text(&format!("[Artifact \"{label}\" ({media_type}) is stored in this Session.]")).into()
}

/// The artifact id or context id that a session ref names.
pub fn ref_label(reference: Value<'_>) -> Value<'_> {
    reference.get(if reference.get("kind").is("session_context") { "refId" } else { "relativePath" })
}

pub fn artifact_parts(projection: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    projection.get("parts").items().iter().copied().filter(|part| part.get("kind").is("artifact"))
}

/// The text that is archived in a projection's place.
pub fn body<'a>(arena: &'a Arena, projection: Value<'a>) -> Result<String> {
    json::plain(legacy_value(arena, projection))
}

pub fn text_tokens(length: usize, chars_per_token: f64) -> f64 {
    (length as f64 / chars_per_token.max(1.0)).ceil()
}

/// What a projection with this [`body`] costs the model, images included.
pub fn estimated_tokens(projection: Value<'_>, body: &str, chars_per_token: f64) -> f64 {
    text_tokens(spell::utf16_length(body), chars_per_token)
        + artifact_parts(projection).count() as f64 * TOKENS_PER_ARTIFACT
}

#[cfg(test)]
mod tests;
