//! The digest that ties a checkpoint to the events it covers.
//!
//! Its text is not the canonical JSON of projections: it spells `undefined`, drops `__proto__` and sorts some arrays.

use sha2::{Digest as _, Sha256};

use crate::bail;
use crate::collation;
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{self, KeyOrder, Object, Value};

const BODIES: [&str; 3] = ["providerOutput", "modelProjection", "result"];

pub fn source_digest(events: &[Value<'_>]) -> Result<Digest> {
    let mut hasher = SourceHasher::default();
    events.iter().try_for_each(|event| hasher.push(*event))?;
    Ok(hasher.digest())
}

#[derive(Clone, Default)]
pub struct SourceHasher {
    state: Sha256,
    /// One event's text, which has to be whole before it is hashed because its length goes first.
    text: String,
}

impl SourceHasher {
    /// An event that is refused leaves the digest as it was.
    pub fn push(&mut self, event: Value<'_>) -> Result<()> {
        let Some(event) = event.as_object() else { bail!(Type, "an event must be an object") };
        self.text.clear();
        write_object(&mut self.text, event, |_| true, write_envelope_member)?;
        self.state.update(itoa::Buffer::new().format(self.text.len()));
        self.state.update(":");
        self.text.push(';');
        self.state.update(&self.text);
        Ok(())
    }

    pub fn digest(&self) -> Digest {
        Digest(self.state.clone().finalize().into())
    }
}

fn write_envelope_member(text: &mut String, key: &str, value: Value<'_>) -> Result<()> {
    match value {
        Value::Object(content) if key == "content" && value.get("kind").is("function_response") => {
            let body = body_shown(value);
            write_object(text, content, |key| key == body || !BODIES.contains(&key), write_member)
        }
        _ => write_member(text, key, value),
    }
}

/// Which of a tool result's bodies a model is shown.
fn body_shown(content: Value<'_>) -> &'static str {
    let [provider_output, projection, result] = BODIES;
    if content.get("providerExecuted").is_true() && !content.get(provider_output).is_undefined() {
        provider_output
    } else if content.get(projection).is_undefined() {
        result
    } else {
        projection
    }
}

fn write_member(text: &mut String, key: &str, value: Value<'_>) -> Result<()> {
    match value {
        Value::Array(array) if matches!(key, "required" | "enum") => write_collated(text, array.items),
        _ => write_value(text, value),
    }
}

fn write_value(text: &mut String, value: Value<'_>) -> Result<()> {
    match value {
        Value::Undefined => text.push_str("\"[undefined]\""),
        Value::Array(array) => {
            text.push('[');
            for item in array.items {
                write_value(text, *item)?;
                text.push(',');
            }
            close(text, ']');
        }
        // A Date or a Map keeps its content out of sight, where a change would go unnoticed.
        Value::Object(object) if !object.plain && object.values.is_empty() => {
            bail!(Type, "JSON cannot hold an instance of a class")
        }
        Value::Object(object) => write_object(text, object, |_| true, write_member)?,
        _ => json::write(text, value, KeyOrder::Own)?,
    }
    Ok(())
}

fn write_object(
    text: &mut String,
    object: &Object<'_>,
    keeps: impl Fn(&str) -> bool,
    write: impl Fn(&mut String, &str, Value<'_>) -> Result<()>,
) -> Result<()> {
    text.push('{');
    for (key, value) in object.canonical_entries() {
        let key = key.spelled();
        if key != "__proto__" && keeps(key) {
            text.extend(["\"", key, "\":"]);
            write(text, key, value)?;
            text.push(',');
        }
    }
    close(text, '}');
    Ok(())
}

fn write_collated(text: &mut String, items: &[Value<'_>]) -> Result<()> {
    let mut texts = vec![String::new(); items.len()];
    texts.iter_mut().zip(items).try_for_each(|(text, item)| write_value(text, *item))?;
    texts.sort_by_cached_key(|text| collation::sort_key(text));
    text.extend(["[", &texts.join(","), "]"]);
    Ok(())
}

/// Ends a list whose every element was followed by a comma.
fn close(text: &mut String, bracket: char) {
    if text.ends_with(',') {
        text.pop();
    }
    text.push(bracket);
}
