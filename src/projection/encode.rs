//! A tool's output as a projection. `None` is a refusal, which callers show as the failure projection.

use super::{MAX_PARTS, MEDIA_TYPES, PROJECTION, SESSION_REF, VERSION};
use crate::json::{Arena, Text, Value};
use crate::object;

const NO_CONTENT: &str = "Tool completed with no content.";
const BINARY_OMITTED: &str =
    "[Binary tool output omitted from the durable model projection; repeat the tool call if it is still needed.]";

fn valid(projection: Value<'_>) -> Option<Value<'_>> {
    PROJECTION.fits(projection).then_some(projection)
}

pub fn text<'a>(arena: &'a Arena, text: Value<'a>, is_error: bool) -> Option<Value<'a>> {
    valid(object!(arena, {"version": VERSION, "kind": "text", "text": text, "isError": is_error.then_some(true)}))
}

/// The projection shares `value`. Whoever hands it to a caller that may change it makes the copy.
pub fn json<'a>(arena: &'a Arena, value: Value<'a>, is_error: bool) -> Option<Value<'a>> {
    valid(object!(arena, {"version": VERSION, "kind": "json", "value": value, "isError": is_error.then_some(true)}))
}

pub fn content<'a>(arena: &'a Arena, parts: &[Value<'a>]) -> Option<Value<'a>> {
    let parts = if parts.is_empty() { &[text_part(arena, NO_CONTENT.into())] } else { parts };
    valid(object!(arena, {"version": VERSION, "kind": "content", "parts": arena.array(parts.iter().copied())}))
}

/// An output in the AI SDK's form.
pub fn output<'a>(arena: &'a Arena, output: Value<'a>, session_id: Text<'_>) -> Option<Value<'a>> {
    let value = output.get("value");
    match output.get("type").as_str()? {
        kind @ ("text" | "error-text") => text(arena, value, kind != "text"),
        kind @ ("json" | "error-json") => json(arena, value, kind != "json"),
        "execution-denied" => {
            valid(object!(arena, {"version": VERSION, "kind": "execution_denied", "reason": output.get("reason")}))
        }
        "content" => {
            let items = value.as_array().filter(|items| items.len() <= MAX_PARTS)?;
            let parts: Option<Vec<_>> = items.iter().map(|item| part(arena, *item, session_id)).collect();
            content(arena, &parts?.into_iter().filter(|part| !part.is_undefined()).collect::<Vec<_>>())
        }
        _ => None,
    }
}

/// Whatever a tool returned.
pub fn default_output<'a>(arena: &'a Arena, result: Value<'a>, session_id: Text<'_>) -> Option<Value<'a>> {
    let (media_type, reference) = (result.get("mimeType"), result.get("ref"));
    if result.get("kind").is("image") && media_type.as_non_empty_text().is_some() && is_own_ref(reference, session_id) {
        return content(arena, &[artifact_part(arena, media_type, reference)?]);
    }
    if result.as_text().is_some() { text(arena, result, false) } else { json(arena, result, false) }
}

/// The part for one content item: `Undefined` for a type that has none.
pub fn part<'a>(arena: &'a Arena, item: Value<'a>, session_id: Text<'_>) -> Option<Value<'a>> {
    let reference = item.get("data").get("ref");
    match item.get("type").as_str() {
        Some("text") => Some(text_part(arena, item.get("text"))),
        Some("file") if is_own_ref(reference, session_id) => artifact_part(arena, item.get("mediaType"), reference),
        Some("file") => Some(text_part(arena, BINARY_OMITTED.into())),
        _ => Some(Value::Undefined),
    }
}

fn text_part<'a>(arena: &'a Arena, text: Value<'a>) -> Value<'a> {
    object!(arena, {"kind": "text", "text": text})
}

fn artifact_part<'a>(arena: &'a Arena, media_type: Value<'_>, reference: Value<'a>) -> Option<Value<'a>> {
    Some(object!(arena, {"kind": "artifact", "mediaType": safe_media_type(media_type)?, "ref": reference}))
}

pub fn safe_media_type(media_type: Value<'_>) -> Option<&'static str> {
    let given = media_type.as_text()?.to_string_lossy();
    MEDIA_TYPES.iter().copied().find(|safe| safe.eq_ignore_ascii_case(given.trim_matches(Text::is_white_space)))
}

fn is_own_ref(reference: Value<'_>, session_id: Text<'_>) -> bool {
    SESSION_REF.fits(reference) && reference.get("sessionId").as_text() == Some(session_id)
}
