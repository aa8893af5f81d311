//! JSON text: `JSON.stringify`'s, and the canonical form that digests are taken over.

use super::{Text, Value};
use crate::bail;
use crate::error::Result;

/// Where JSON text goes.
pub trait Sink {
    fn push(&mut self, text: &str);
}

impl Sink for String {
    fn push(&mut self, text: &str) {
        self.push_str(text);
    }
}

/// Counts bytes.
impl Sink for usize {
    fn push(&mut self, text: &str) {
        *self += text.len();
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyOrder {
    /// As `JSON.stringify`: an `undefined` member is left out, and an `undefined` item or a NaN is `null`.
    Own,
    /// Sorted, and refusing anything that JSON would not carry back.
    Canonical,
}

pub fn canonical(value: Value<'_>) -> Result<String> {
    collect(value, KeyOrder::Canonical)
}

pub fn plain(value: Value<'_>) -> Result<String> {
    collect(value, KeyOrder::Own)
}

/// The UTF-8 length of [`plain`].
pub fn plain_bytes(value: Value<'_>) -> Result<usize> {
    collect(value, KeyOrder::Own)
}

fn collect<S: Sink + Default>(value: Value<'_>, order: KeyOrder) -> Result<S> {
    let mut sink = S::default();
    write(&mut sink, value, order)?;
    Ok(sink)
}

pub fn write(sink: &mut impl Sink, value: Value<'_>, order: KeyOrder) -> Result<()> {
    let lenient = order == KeyOrder::Own;
    match value {
        Value::Null => sink.push("null"),
        Value::Bool(flag) => sink.push(if flag { "true" } else { "false" }),
        Value::Number(number) if number.is_finite() => write_number(sink, number),
        Value::String(text) => write_string(sink, text),
        Value::Array(array) if array.plain || lenient => {
            sink.push("[");
            for (index, item) in array.items.iter().enumerate() {
                if index > 0 {
                    sink.push(",");
                }
                write(sink, *item, order)?;
            }
            sink.push("]");
        }
        Value::Object(object) if lenient => {
            write_members(sink, object.entries().filter(|(_, value)| !value.is_undefined()), order)?;
        }
        Value::Object(object) if object.plain => write_members(sink, object.canonical_entries(), order)?,
        Value::Undefined | Value::Number(_) if lenient => sink.push("null"),
        _ => bail!(Type, "JSON cannot hold {}", describe_refused(value)),
    }
    Ok(())
}

pub fn describe_refused(value: Value<'_>) -> &'static str {
    match value {
        Value::Undefined => "undefined",
        Value::Number(_) => "NaN or an infinity",
        Value::Array(_) => "an array subclass or an array with an extra property",
        Value::Object(_) => "an instance of a class",
        Value::Foreign(what) => what,
        _ => "binary data",
    }
}

fn write_members<'a>(
    sink: &mut impl Sink,
    members: impl Iterator<Item = (Text<'a>, Value<'a>)>,
    order: KeyOrder,
) -> Result<()> {
    sink.push("{");
    for (index, (key, value)) in members.enumerate() {
        if index > 0 {
            sink.push(",");
        }
        write_string(sink, key);
        sink.push(":");
        write(sink, value, order)?;
    }
    sink.push("}");
    Ok(())
}

fn write_string(sink: &mut impl Sink, text: Text<'_>) {
    sink.push("\"");
    sink.push(text.spelled());
    sink.push("\"");
}

/// ECMAScript's Number-to-String.
pub fn write_number(sink: &mut impl Sink, number: f64) {
    let integer = number as i32;
    if f64::from(integer) == number {
        sink.push(itoa::Buffer::new().format(integer));
    } else {
        sink.push(ryu_js::Buffer::new().format(number));
    }
}
