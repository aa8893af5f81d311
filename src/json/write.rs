//! JSON text: `JSON.stringify`'s, and the canonical form that digests are taken over.

use super::{Object, Value};
use crate::error;
use crate::error::Result;

/// Where JSON text goes.
pub trait Sink<'a> {
    fn push(&mut self, text: &str);

    /// For a string of the value's own, which a sink may keep instead of copying it.
    #[inline(always)]
    fn push_lasting(&mut self, text: &'a str) {
        self.push(text);
    }
}

impl Sink<'_> for String {
    fn push(&mut self, text: &str) {
        self.push_str(text);
    }
}

/// Counts bytes.
impl Sink<'_> for usize {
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

/// Whether [`plain`] is at most this long. Most values are far shorter, and need not be written out to tell.
pub fn fits_in(value: Value<'_>, bytes: usize) -> Result<bool> {
    Ok(value.extent().bytes_at_most() <= bytes || plain_bytes(value)? <= bytes)
}

fn collect<'a, S: Sink<'a> + Default>(value: Value<'a>, order: KeyOrder) -> Result<S> {
    let mut sink = S::default();
    write(&mut sink, value, order)?;
    Ok(sink)
}

pub fn write<'a>(sink: &mut impl Sink<'a>, value: Value<'a>, order: KeyOrder) -> Result<()> {
    write_value(sink, &value, order).map_err(|refused| error!(Type, "JSON cannot hold {}", describe_refused(*refused)))
}

/// The value that JSON cannot hold, if there was one.
type Written<'v, 'a> = std::result::Result<(), &'v Value<'a>>;

/// Inlined into the loops over containers, so that a leaf costs no call.
#[inline(always)]
fn write_value<'v, 'a>(sink: &mut impl Sink<'a>, value: &'v Value<'a>, order: KeyOrder) -> Written<'v, 'a> {
    let lenient = order == KeyOrder::Own;
    match *value {
        Value::Null => sink.push("null"),
        Value::Bool(flag) => sink.push(if flag { "true" } else { "false" }),
        Value::Number(number) if number.is_finite() => write_number(sink, number),
        Value::String(text) => {
            sink.push("\"");
            sink.push_lasting(text.spelled());
            sink.push("\"");
        }
        Value::Array(array) if array.plain || lenient => write_items(sink, array.items, order)?,
        Value::Object(object) if object.plain || lenient => write_members(sink, object, order)?,
        Value::Undefined | Value::Number(_) if lenient => sink.push("null"),
        _ => return Err(value),
    }
    Ok(())
}

fn write_items<'a>(sink: &mut impl Sink<'a>, items: &'a [Value<'a>], order: KeyOrder) -> Written<'a, 'a> {
    sink.push("[");
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            sink.push(",");
        }
        write_value(sink, item, order)?;
    }
    sink.push("]");
    Ok(())
}

fn write_members<'a>(sink: &mut impl Sink<'a>, object: &Object<'a>, order: KeyOrder) -> Written<'a, 'a> {
    let mut is_first = true;
    for (own, &canonical) in object.shape.canonical_order.iter().enumerate() {
        let index = if order == KeyOrder::Own { own } else { canonical as usize };
        let value = &object.values[index];
        if order == KeyOrder::Own && value.is_undefined() {
            continue;
        }
        sink.push(if std::mem::take(&mut is_first) { "{\"" } else { ",\"" });
        sink.push(object.shape.keys[index].spelled());
        sink.push("\":");
        write_value(sink, value, order)?;
    }
    if is_first {
        sink.push("{");
    }
    sink.push("}");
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

/// ECMAScript's Number-to-String.
pub fn write_number<'a>(sink: &mut impl Sink<'a>, number: f64) {
    let integer = number as i64;
    if integer as f64 == number && integer.unsigned_abs() < 1 << 53 {
        return sink.push(itoa::Buffer::new().format(integer));
    }
    // No two decimals of fifteen digits are the same double, so one that gives this number back is its shortest.
    let millionths = (number.abs() * 1e6 + 0.5) as i64;
    if millionths >= 1_000_000_000_000_000 || millionths as f64 / 1e6 != number.abs() {
        return sink.push(ryu_js::Buffer::new().format(number));
    }
    if number < 0.0 {
        sink.push("-");
    }
    sink.push(itoa::Buffer::new().format(millionths / 1_000_000));
    sink.push(".");
    let mut padded = itoa::Buffer::new();
    let digits = padded.format(1_000_000 + millionths as u64 % 1_000_000);
    sink.push(&digits[1..digits.bytes().rposition(|digit| digit != b'0').map_or(1, |last| last + 1)]);
}
