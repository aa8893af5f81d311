//! What a record must be to be stored, and the form that it is stored in.

use crate::bail;
use crate::error::{Code, Result};
use crate::invocation;
use crate::json::{self, Arena, Array, Extent, Object, Oddities, Value};
use crate::schema::Rule::{self, Bool, Closed, NonEmpty, Num, OneOf, Open, Str};
use crate::schema::{optional, required};
use crate::wire::Tape;

pub const RECORD_BYTES_MAX: usize = 64 * 1024 * 1024;
pub const NESTING_MAX: usize = 256;

/// Maka adds content kinds and actions often, so only the envelope is checked.
const EVENT: Rule = Closed(&[
    required("id", NonEmpty),
    required("sessionId", NonEmpty),
    required("invocationId", NonEmpty),
    required("runId", NonEmpty),
    required("turnId", NonEmpty),
    required("ts", Num),
    required("partial", Bool),
    required("role", OneOf(&["user", "model", "tool", "system"])),
    required("author", OneOf(&["user", "host", "agent", "tool", "system"])),
    optional("branch", Str),
    optional("origin", OneOf(&["provider", "code_mode"])),
    optional("modelVisibility", OneOf(&["visible", "hidden"])),
    optional("status", OneOf(&["streaming", "completed", "failed", "aborted", "cancelled"])),
    optional("content", Open(&[required("kind", NonEmpty)])),
    optional("actions", Rule::RECORD),
    optional("refs", Rule::RECORD),
]);

const LEGACY_OPENING: Rule = Open(&[
    required("sessionId", NonEmpty),
    required("invocationId", NonEmpty),
    required("runId", NonEmpty),
    required("turnId", NonEmpty),
    required("openedAt", Num),
    required("opening", Rule::RECORD),
    optional("header", Str),
]);

/// A RuntimeEvent with sorted keys and without the `undefined` members that Maka drops.
pub fn event<'a>(arena: &'a Arena, event: Value<'a>) -> Result<Value<'a>> {
    let tidy = |holder: Value<'a>, key, change: &dyn Fn(Value<'a>) -> Value<'a>| match holder.get(key).as_object() {
        Some(member) if member.plain => arena.with(holder, key, change(arena.without_undefined(holder.get(key)))),
        _ => holder,
    };
    let event = arena.without_undefined(event);
    EVENT.check(event, "event")?;
    let event = tidy(tidy(event, "content", &|content| content), "refs", &|refs| refs);
    let event = tidy(event, "actions", &|actions| tidy(actions, "tokenUsage", &|usage| usage));
    check_json(event, "event")?;
    Ok(text_first(arena, sorted(arena, event)))
}

/// Maka's reads give a text content's `kind` and `text` before its other keys.
fn text_first<'a>(arena: &'a Arena, event: Value<'a>) -> Value<'a> {
    let content = event.get("content");
    let Some(object) = content.as_object().filter(|object| object.values.len() > 2 && content.get("kind").is("text"))
    else {
        return event;
    };
    let mut entries: Vec<_> = object.entries().collect();
    entries.sort_by_key(|(key, _)| !matches!(key.spelled(), "kind" | "text"));
    arena.with(event, "content", arena.object(entries.into_iter()))
}

/// A run event keeps its key order. It may arrive as JSON text.
pub fn run_event<'a>(arena: &'a Arena, event: Value<'a>) -> Result<Value<'a>> {
    let event = match event.as_text().map(|text| json::parse(arena, arena.str(&text.to_string_lossy()))) {
        Some(Err(error)) if error.code == Code::Range => return too_deep("run event"),
        parsed => parsed.unwrap_or(Ok(event))?,
    };
    invocation::check_run_event(event)?;
    check_json(event, "run event")?;
    Ok(event)
}

pub fn legacy_opening<'a>(arena: &'a Arena, record: Value<'a>) -> Result<Value<'a>> {
    LEGACY_OPENING.check(record, "legacy opening")?;
    let record = arena.pick(record, &["sessionId", "invocationId", "runId", "turnId", "openedAt", "opening", "header"]);
    check_json(record, "legacy opening")?;
    Ok(record)
}

/// Refuses what JSON would not carry back unchanged, and what is past the limits.
pub fn check_json(value: Value<'_>, name: &str) -> Result<()> {
    let mut path = Vec::new();
    match first_flaw(&[value], 0, &mut path) {
        Some(Tape::TOO_DEEP) => too_deep(name),
        Some(flaw) => {
            bail!(Type, "{name}{} is {flaw}, which JSON cannot hold", spell_path(value, path.into_iter().rev().skip(1)))
        }
        None if json::fits_in(value, RECORD_BYTES_MAX)? => Ok(()),
        None => bail!(TooLarge, "the {name} is {} bytes as JSON, and the limit is 64 MiB", json::plain_bytes(value)?),
    }
}

fn too_deep<T>(name: &str) -> Result<T> {
    bail!(TooLarge, "the {name} is nested deeper than {NESTING_MAX} levels")
}

/// What is wrong with this value, its children aside.
#[inline(always)]
fn own_flaw(value: &Value<'_>, depth: usize) -> Option<&'static str> {
    match *value {
        Value::Null | Value::Bool(_) | Value::String(_) => None,
        Value::Number(number) if number == 0.0 && number.is_sign_negative() => Some("-0"),
        Value::Number(number) if number.is_finite() => None,
        // A cycle is cut where it closes, so this depth is real.
        Value::Array(_) | Value::Object(_) if depth == NESTING_MAX => Some(Tape::TOO_DEEP),
        Value::Array(Array { plain: true, .. }) | Value::Object(Object { plain: true, .. }) => None,
        _ => Some(json::describe_refused(*value)),
    }
}

/// The first thing that is wrong with any of `values`. The indexes that lead to it are added to `path`, last first.
fn first_flaw(values: &[Value<'_>], depth: usize, path: &mut Vec<usize>) -> Option<&'static str> {
    for (index, value) in values.iter().enumerate() {
        let Extent { oddities, depth: below, .. } = value.extent();
        if (oddities - Oddities::UNSORTED_KEYS).is_empty() && depth + usize::from(below) < NESTING_MAX {
            continue;
        }
        let flaw = own_flaw(value, depth).or_else(|| match value.children() {
            [] => None,
            children => first_flaw(children, depth + 1, path),
        });
        if flaw.is_some() {
            path.push(index);
            return flaw;
        }
    }
    None
}

fn spell_path(mut value: Value<'_>, indexes: impl Iterator<Item = usize>) -> String {
    let step = |index: usize| {
        let holder = value.as_object();
        value = value.children()[index];
        holder.map_or_else(|| format!("[{index}]"), |object| format!(".{}", object.shape.keys[index]))
    };
    indexes.map(step).collect()
}

/// Key order reaches archive hashes, so every reader must get the same one.
fn sorted<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    if !value.extent().oddities.contains(Oddities::UNSORTED_KEYS) {
        return value;
    }
    let value = arena.map_children(value, |child| sorted(arena, child));
    value
        .as_object()
        .filter(|object| !object.shape.is_sorted)
        .map_or(value, |object| arena.object(object.canonical_entries()))
}
