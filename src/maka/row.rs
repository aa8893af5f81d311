//! The record in a row of Maka's database.

use foldhash::HashMap;

use crate::bail;
use crate::error::Result;
use crate::json::{self, Arena, Value};

/// Reads a row's `json`, which is UTF-8, as Maka would. It must agree with each of the row's `columns`.
pub fn record<'a>(arena: &'a Arena, row: Value<'a>) -> Result<Value<'a>> {
    let Value::Bytes(bytes) = row.get("json") else { bail!(Type, "the row holds no text") };
    let text = str::from_utf8(bytes).unwrap_or_else(|_| arena.str(&String::from_utf8_lossy(bytes)));
    let record = settled(arena, json::parse(arena, text)?);
    for (key, column) in row.get("columns").as_object().iter().flat_map(|columns| columns.entries()) {
        // A column cannot hold a lone surrogate.
        let [own, column] = [record.get(key.spelled()), column].map(|id| id.as_text().map(|id| id.to_string_lossy()));
        if own != column {
            bail!(Type, "its {key} differs from the row's column");
        }
    }
    Ok(record)
}

/// As `JSON.parse` has it, a repeated key keeps its first place and its last value.
fn settled<'a>(arena: &'a Arena, value: Value<'a>) -> Value<'a> {
    let value = arena.map_children(value, |child| settled(arena, child));
    let Some(object) = value.as_object() else { return value };
    let (keys, order) = (object.shape.keys, object.shape.canonical_order);
    if order.windows(2).all(|pair| keys[pair[0] as usize] != keys[pair[1] as usize]) {
        return value;
    }
    let mut last: HashMap<_, _> = object.entries().collect();
    let entries: Vec<_> = keys.iter().filter_map(|key| last.remove_entry(key)).collect();
    arena.object(entries.into_iter())
}
