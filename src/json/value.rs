//! The value tree. It is immutable, lives in an [`Arena`](super::Arena), and copies for free.

use std::cmp::Ordering;

use super::{Extent, Text};

/// A JavaScript value. Rules get whatever a caller passed, so this holds more than JSON can.
// A tag as wide as the fields keeps every copy to whole words.
#[derive(Clone, Copy, Debug, Default)]
#[repr(usize)]
pub enum Value<'a> {
    #[default]
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    String(Text<'a>),
    Array(&'a Array<'a>),
    Object(&'a Object<'a>),
    /// What JSON cannot hold, by what it was: "a function", "a cycle".
    Foreign(&'static str),
    /// An artifact's content, on its way in or out.
    Bytes(&'a [u8]),
    /// A string that is only on its way out to JavaScript, so spelling it would be wasted.
    Utf8(&'a str),
    /// Stands for a value that is stored apart from this one.
    Slot(u32),
}

#[derive(Debug)]
pub struct Array<'a> {
    pub items: &'a [Value<'a>],
    /// False for a subclass, or an array with an extra property.
    pub plain: bool,
    /// Which of the caller's objects this is, so that a reply can hand back the very same one.
    pub origin: Option<u32>,
    /// Of `items`.
    pub inside: Extent,
}

#[derive(Debug)]
pub struct Object<'a> {
    pub shape: &'a Shape<'a>,
    pub values: &'a [Value<'a>],
    /// False unless the prototype is `Object.prototype` or null.
    pub plain: bool,
    /// As [`Array::origin`].
    pub origin: Option<u32>,
    /// Of `values`.
    pub inside: Extent,
}

/// The keys of an object. Like objects share one, so their keys are sorted once.
#[derive(Debug)]
pub struct Shape<'a> {
    pub keys: &'a [Text<'a>],
    /// Indexes into `keys`, in canonical order.
    pub canonical_order: &'a [u32],
    /// The length of all the keys' spellings.
    pub key_bytes: usize,
    /// Whether `keys` are in canonical order already.
    pub is_sorted: bool,
}

/// Canonical key order: array indexes first, by value, then the rest by UTF-16 code unit.
pub fn compare_keys(left: Text<'_>, right: Text<'_>) -> Ordering {
    // Most keys are words, which compare as their bytes do.
    for (ours, theirs) in left.spelled().bytes().zip(right.spelled().bytes()) {
        if !ours.is_ascii_alphabetic() || !theirs.is_ascii_alphabetic() {
            break;
        }
        if ours != theirs {
            return ours.cmp(&theirs);
        }
    }
    match (array_index(left), array_index(right)) {
        (Some(left), Some(right)) => left.cmp(&right),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
        (None, None) => left.cmp(&right),
    }
}

fn array_index(key: Text<'_>) -> Option<u32> {
    match key.spelled().as_bytes() {
        [b'0'] => Some(0),
        [b'1'..=b'9', ..] => key.spelled().parse().ok().filter(|index| *index != u32::MAX),
        _ => None,
    }
}

impl<'a> Object<'a> {
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (Text<'a>, Value<'a>)> + Clone + use<'a> {
        self.shape.keys.iter().copied().zip(self.values.iter().copied())
    }

    pub fn canonical_entries(&self) -> impl ExactSizeIterator<Item = (Text<'a>, Value<'a>)> + Clone + use<'a> {
        let (keys, values) = (self.shape.keys, self.values);
        self.shape.canonical_order.iter().map(move |&index| (keys[index as usize], values[index as usize]))
    }

    fn find(&self, key: &str) -> Option<Value<'a>> {
        self.shape.keys.iter().position(|own| *own == key).map(|index| self.values[index])
    }
}

impl<'a> Value<'a> {
    /// `value?.[key]`: `Undefined` unless this is an object with that key.
    pub fn get(self, key: &str) -> Self {
        self.as_object().and_then(|object| object.find(key)).unwrap_or_default()
    }

    /// Whether the key is there, even holding `undefined`.
    pub fn has(self, key: &str) -> bool {
        self.as_object().and_then(|object| object.find(key)).is_some()
    }

    pub fn is_undefined(self) -> bool {
        matches!(self, Self::Undefined)
    }

    pub fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// Whether this is the string with that spelling.
    pub fn is(self, spelled: &str) -> bool {
        self.as_str() == Some(spelled)
    }

    pub fn as_text(self) -> Option<Text<'a>> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_non_empty_text(self) -> Option<Text<'a>> {
        self.as_text().filter(|text| !text.is_empty())
    }

    /// A string's spelling, to match against literals.
    pub fn as_str(self) -> Option<&'a str> {
        self.as_text().map(Text::spelled)
    }

    pub fn as_finite(self) -> Option<f64> {
        if let Self::Number(number) = self { number.is_finite().then_some(number) } else { None }
    }

    pub fn as_object(self) -> Option<&'a Object<'a>> {
        if let Self::Object(object) = self { Some(object) } else { None }
    }

    pub fn as_array(self) -> Option<&'a [Value<'a>]> {
        if let Self::Array(array) = self { Some(array.items) } else { None }
    }

    /// An array's items; none for anything else.
    pub fn items(self) -> &'a [Value<'a>] {
        self.as_array().unwrap_or_default()
    }

    pub fn extent(self) -> Extent {
        Extent::of(&[self])
    }

    /// An array's items or an object's values; none for anything else.
    pub fn children(self) -> &'a [Value<'a>] {
        self.as_object().map_or(self.items(), |object| object.values)
    }
}

impl<'a> From<Text<'a>> for Value<'a> {
    fn from(text: Text<'a>) -> Self {
        Self::String(text)
    }
}

/// For literals that need no escape. Other text goes through [`Arena::text`](super::Arena::text).
impl From<&'static str> for Value<'_> {
    fn from(literal: &'static str) -> Self {
        debug_assert!(!literal.contains(|character| matches!(character, '"' | '\\' | ..' ')));
        Self::String(Text::from_spelled(literal))
    }
}

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Bool(flag)
    }
}

macro_rules! from_number {
    ($($number:ty),+) => {$(
        impl From<$number> for Value<'_> {
            fn from(number: $number) -> Self {
                Self::Number(number as f64)
            }
        }
    )+};
}
from_number!(f64, i32, u32, i64, u64, usize);

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(optional: Option<T>) -> Self {
        optional.map_or(Self::Undefined, Into::into)
    }
}
