//! The projection that a tool result starts from, derived where the event is older than stored projections.
//!
//! Stored transitions name the digests of these, so any change here brings archived bodies back.

mod diff;
mod explore;
mod shell;

use crate::archive::placeholder;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::{PROJECTION, encode, failure};

#[derive(Clone, Copy)]
pub enum Base<'a> {
    /// The provider ran the tool and replays its own output.
    ProviderOwned,
    /// The event's own `modelProjection`.
    Stored(Value<'a>),
    Derived(Value<'a>),
    Failure,
}

impl<'a> Base<'a> {
    pub fn projection(self, arena: &'a Arena) -> Option<Value<'a>> {
        match self {
            Self::ProviderOwned => None,
            Self::Stored(projection) | Self::Derived(projection) => Some(projection),
            Self::Failure => Some(failure(arena)),
        }
    }

    /// The projection as the store takes it, where a base that cannot be computed must not cost the whole Session.
    pub fn or_failure(base: Result<Self>, arena: &'a Arena) -> Option<Value<'a>> {
        base.unwrap_or(Self::Failure).projection(arena)
    }
}

/// Fails only for a legacy placeholder whose address cannot be spelled.
pub fn of<'a>(arena: &'a Arena, content: Value<'a>, session_id: Text<'_>) -> Result<Base<'a>> {
    if content.get("providerExecuted").is_true() && !content.get("providerOutput").is_undefined() {
        return Ok(Base::ProviderOwned);
    }
    let stored = content.get("modelProjection");
    if !stored.is_undefined() {
        return Ok(if PROJECTION.fits(stored) { Base::Stored(stored) } else { Base::Failure });
    }
    let result = placeholder::with_address(arena, content.get("result"))?;
    let derived = model_facing(arena, result, content.get("name").as_str().unwrap_or_default()).and_then(|result| {
        if content.get("isError").is_true() {
            error_projection(arena, result)
        } else {
            encode::default_output(arena, result, session_id)
        }
    });
    Ok(derived.map_or(Base::Failure, Base::Derived))
}

/// The part of a known kind of result that the model was shown. `None` if it is malformed.
fn model_facing<'a>(arena: &'a Arena, result: Value<'a>, tool: &str) -> Option<Value<'a>> {
    match result.get("kind").as_str() {
        Some("explore_agent") => explore::report(arena, result),
        Some("terminal") if tool == "Bash" => shell::is_valid(result).then(|| arena.without(result, &["cmd"])),
        Some("terminal" | "shell_run") => shell::is_valid(result).then_some(result),
        _ => Some(diff::summary(arena, result, tool).map_or(result, Value::String)),
    }
}

fn error_projection<'a>(arena: &'a Arena, result: Value<'a>) -> Option<Value<'a>> {
    match (result, result.get("text").as_text().filter(|_| result.get("kind").is("text"))) {
        (_, Some(text)) if text.is_empty() => encode::text(arena, "Error".into(), true),
        (_, Some(text)) => encode::text(arena, arena.spelled(&format!("Error: {text}")).into(), true),
        (Value::String(_), _) => encode::text(arena, result, true),
        (Value::Undefined, _) => encode::json(arena, "undefined".into(), true),
        _ => encode::json(arena, result, true),
    }
}

#[cfg(test)]
mod tests;
