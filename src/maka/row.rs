//! The record in a row of Maka's database.

use foldhash::HashMap;

use crate::bail;
use crate::error::Result;
use crate::json::{self, Arena, Value};

/// A `Row` of `lib/maka/rows.ts`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub fields: Value<'a>,
    binary: &'a [u8],
}

impl<'a> Row<'a> {
    pub fn unpack(arena: &'a Arena, text: Value<'a>, binary: Value<'a>) -> Result<impl Iterator<Item = Self>> {
        let (Value::Bytes(text), Value::Bytes(binary)) = (text, binary) else { bail!(Internal, "rows must be packed") };
        Ok(parse(arena, text)?.items().iter().map(move |fields| Self { fields: *fields, binary }))
    }

    pub fn bytes(&self, field: &str) -> Option<&'a [u8]> {
        let [start, end] = self.fields.get(field).items() else { return None };
        self.binary.get(start.as_finite()? as usize..end.as_finite()? as usize)
    }

    /// Reads `json` as Maka would. It must agree with each of the `columns`.
    pub fn record(&self, arena: &'a Arena) -> Result<Value<'a>> {
        if let Some(flaw) = self.fields.get("flaw").as_text() {
            bail!(Type, "{}", flaw.to_string_lossy());
        }
        let record = settled(arena, parse(arena, self.bytes("json").unwrap_or_default())?);
        for (key, column) in self.fields.get("columns").as_object().iter().flat_map(|columns| columns.entries()) {
            // A column cannot hold a lone surrogate.
            let [own, column] =
                [record.get(key.spelled()), column].map(|id| id.as_text().map(|id| id.to_string_lossy()));
            if own != column {
                bail!(Type, "its {key} differs from the row's column");
            }
        }
        Ok(record)
    }
}

fn parse<'a>(arena: &'a Arena, bytes: &'a [u8]) -> Result<Value<'a>> {
    json::parse(arena, str::from_utf8(bytes).unwrap_or_else(|_| arena.str(&String::from_utf8_lossy(bytes))))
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
