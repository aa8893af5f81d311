//! The event that a model is shown in place of a checkpoint's prefix.

use super::at;
use super::shape::{has_source, is_text};
use crate::json::{Arena, Text, Value, write_number};
use crate::object;

/// `None` for a provider's checkpoint, which has no text and travels as provider state.
pub fn block<'a>(arena: &'a Arena, checkpoint: Value<'a>) -> Option<Value<'a>> {
    let text = block_text(arena, checkpoint)?;
    let name = |key| arena.spelled(&format!("history-compact:{}", shown(checkpoint.get(key))));
    let id = name("checkpointId");
    Some(object!(arena, {
        "id": id,
        "sessionId": checkpoint.get("sessionId"),
        "runId": id,
        "turnId": name("highWaterSeq"),
        "invocationId": id,
        "ts": checkpoint.get("createdAt"),
        "partial": false,
        "role": "user",
        "author": "system",
        "content": object!(arena, {"kind": "text", "text": text}),
    }))
}

/// Written in JSON spelling throughout, so a quote is `\"` and a line ends with `\n`.
pub fn block_text<'a>(arena: &'a Arena, checkpoint: Value<'_>) -> Option<Text<'a>> {
    if !is_text(checkpoint) {
        return None;
    }
    let field = |path: &[&str]| shown(at(checkpoint, path));
    let mut lines = vec![
        format!(
            r#"<maka_history_compact_checkpoint id=\"{}\" high_water=\"{}\" seq=\"{}\" version=\"2\">"#,
            escape_attribute(&field(&["checkpointId"])),
            escape_attribute(&field(&["highWaterName"])),
            field(&["highWaterSeq"]),
        ),
        format!("summary: {}", field(&["summary"])),
        format!(
            "coverage: {} runtime events across {} turns",
            field(&["coverage", "eventCount"]),
            field(&["coverage", "turnCount"]),
        ),
    ];
    if has_source(checkpoint) {
        let [low, high] = ["lowWater", "highWater"].map(|water| field(&["source", "coverage", water, "sequence"]));
        lines.push(format!("source: {} {low}-{high}", field(&["source", "policyVersion"])));
    }
    let limitations: Vec<_> = checkpoint.get("limitations").items().iter().copied().map(shown).collect();
    lines.push(format!("limitations: {}", limitations.join("; ")));
    lines.push("</maka_history_compact_checkpoint>".into());
    Some(arena.spelled(&lines.join(r"\n")))
}

/// A number as JavaScript prints it, or a string's spelling.
fn shown(value: Value<'_>) -> String {
    let mut spelled = value.as_str().unwrap_or_default().to_owned();
    if let Value::Number(number) = value {
        write_number(&mut spelled, number);
    }
    spelled
}

fn escape_attribute(spelled: &str) -> String {
    spelled.replace('&', "&amp;").replace(r#"\""#, "&quot;").replace('<', "&lt;").replace('>', "&gt;")
}
