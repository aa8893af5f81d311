//! How much a value holds and what is odd about it. A container learns this as it is built, so no rule walks it to ask.

use bitflags::bitflags;

use super::Value;

bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Oddities: u16 {
        /// `undefined`, NaN, an infinity, an instance of a class, or anything else that JSON has no word for.
        const NOT_JSON = 1;
        const EXOTIC_ARRAY = 1 << 1;
        const NEGATIVE_ZERO = 1 << 2;
        const UNSORTED_KEYS = 1 << 3;
    }
}

/// Of some values and all that is in them. The counts stop at their greatest, which is past every limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub values: u32,
    /// Both as spelled.
    pub string_bytes: u32,
    pub key_bytes: u32,
    /// How many containers lie around the deepest value, which may be an empty one.
    pub depth: u16,
    pub oddities: Oddities,
}

impl Extent {
    pub fn of(values: &[Value<'_>]) -> Self {
        let mut extent = Self::default();
        values.iter().for_each(|value| extent.add(value));
        extent
    }

    #[inline(always)]
    pub fn add(&mut self, value: &Value<'_>) {
        grow(&mut self.values, 1);
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                self.note(Oddities::NOT_JSON, !number.is_finite());
                self.note(Oddities::NEGATIVE_ZERO, number.to_bits() == (-0.0f64).to_bits());
            }
            Value::String(text) => grow(&mut self.string_bytes, text.spelled().len()),
            Value::Array(array) => {
                self.enclose(&array.inside);
                self.note(Oddities::EXOTIC_ARRAY, !array.plain);
            }
            Value::Object(object) => {
                self.enclose(&object.inside);
                grow(&mut self.key_bytes, object.shape.key_bytes);
                self.note(Oddities::NOT_JSON, !object.plain);
                self.note(Oddities::UNSORTED_KEYS, !object.shape.is_sorted);
            }
            _ => self.note(Oddities::NOT_JSON, true),
        }
    }

    #[inline(always)]
    fn enclose(&mut self, inside: &Self) {
        self.values = self.values.saturating_add(inside.values);
        self.string_bytes = self.string_bytes.saturating_add(inside.string_bytes);
        self.key_bytes = self.key_bytes.saturating_add(inside.key_bytes);
        self.depth = self.depth.max(inside.depth.saturating_add((inside.values > 0).into()));
        self.oddities |= inside.oddities;
    }

    #[inline(always)]
    fn note(&mut self, oddity: Oddities, holds: bool) {
        self.oddities |= if holds { oddity } else { Oddities::empty() };
    }

    /// An upper bound on the length of their JSON.
    pub fn bytes_at_most(self) -> usize {
        /// The longest number, or any value's quotes or brackets, with a comma and a key's punctuation.
        const VALUE_BYTES: usize = 32;
        self.values as usize * VALUE_BYTES + self.string_bytes as usize + self.key_bytes as usize
    }
}

#[inline(always)]
fn grow(count: &mut u32, more: usize) {
    *count = count.saturating_add(more.try_into().unwrap_or(u32::MAX));
}
