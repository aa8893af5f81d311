//! The pure rules by the names that `lib/` calls them: arguments in, one value out.

mod fold;
mod invocation;
pub mod pipeline;
mod projection;

pub use projection::archive_digests;

use crate::error::Result;
use crate::json::{self, Arena, Value};
use crate::wire::Arguments;

pub fn call<'a>(arena: &'a Arena, name: &str, arguments: Arguments<'_, 'a>) -> Result<Value<'a>> {
    let first = arguments.at(0);
    Ok(match name {
        "canonical" => Value::Utf8(arena.str(&json::canonical(first)?)),
        "parse" => json::parse(arena, arena.str(&first.as_text().unwrap_or_default().to_string_lossy()))?,
        _ => projection::call(arena, name, arguments)?,
    })
}
