//! The pure rules by the names that `lib/` calls them: arguments in, one value out.

mod fold;
mod invocation;
pub mod pipeline;
mod projection;

use crate::error::Result;
use crate::json::{self, Arena, Value};

/// A call's arguments. One that was not passed is `Undefined`, as in JavaScript.
#[derive(Clone, Copy)]
pub struct Arguments<'v, 'a>(pub &'v [Value<'a>]);

impl<'a> Arguments<'_, 'a> {
    pub fn at(self, index: usize) -> Value<'a> {
        self.0.get(index).copied().unwrap_or_default()
    }
}

pub fn call<'a>(arena: &'a Arena, name: &str, arguments: Arguments<'_, 'a>) -> Result<Value<'a>> {
    let first = arguments.at(0);
    Ok(match name {
        "canonical" => Value::Utf8(arena.str(&json::canonical(first)?)),
        "parse" => json::parse(arena, arena.str(&first.as_text().unwrap_or_default().to_string_lossy()))?,
        _ => projection::call(arena, name, arguments)?,
    })
}
