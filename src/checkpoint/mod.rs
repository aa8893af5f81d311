//! A checkpoint stands in for a contiguous prefix of a Session's compactable events.

mod block;
mod build;
mod prefix;
mod select;
mod shape;
mod source_digest;
#[cfg(test)]
mod tests;

pub use block::block;
pub use build::{Draft, build, rebuild};
pub use prefix::Prefix;
pub use select::{can_replace, select};
pub use shape::{event_count, is_mid_turn, is_text, is_valid};
pub use source_digest::source_digest;

use crate::json::Value;

/// The type of the run event that holds a checkpoint, as `data.checkpoint`.
pub const EVENT_TYPE: &str = "history_compact_checkpoint_recorded";

/// Whether the event counts toward a checkpoint's prefix: it is whole, visible and carries something.
pub fn is_compactable(event: Value<'_>) -> bool {
    if event.get("partial").is_true() || event.get("modelVisibility").is("hidden") {
        return false;
    }
    let content = event.get("content");
    let has_text = |key| content.get(key).as_non_empty_text().is_some();
    let has_items = |key| !content.get(key).items().is_empty();
    match content.get("kind").as_str() {
        Some("function_call" | "function_response") => true,
        Some("text") => has_text("text") || ["quotes", "attachments", "directoryReferences"].into_iter().any(has_items),
        Some("thinking") => has_text("text"),
        Some("error") => has_text("message"),
        _ => false,
    }
}

/// The value at a path of keys.
fn at<'a>(value: Value<'a>, path: &[&str]) -> Value<'a> {
    path.iter().fold(value, |value, key| value.get(key))
}

/// JavaScript's `===`, for the strings and numbers that checkpoints are compared by.
fn same(left: Value<'_>, right: Value<'_>) -> bool {
    match (left, right) {
        (Value::String(left), Value::String(right)) => left == right,
        (Value::Number(left), Value::Number(right)) => left == right,
        _ => left.is_undefined() && right.is_undefined(),
    }
}
