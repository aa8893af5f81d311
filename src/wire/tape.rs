//! Reads the tape that `lib/bridge/tape.ts` writes.
//!
//! Walking objects through Node-API costs more than the work we came for, so JavaScript flattens them into 16-bit
//! words. Each value starts with a head: a tag in the low four bits and a number in the rest.
//!
//! The words come in pages: three 32-bit counts, then that many words of values, code units of their tiny strings, and
//! code units of their other short strings.

use crate::error;
use crate::error::Result;
use crate::json::{Arena, Array, DEPTH_MAX, Object, Shape, Text, Value, spell};

/// A head with this number is followed by the real one, in two words.
const WIDE: u16 = 0xFFF;
const TINY_UNITS_MAX: usize = 12;

mod tag {
    pub const CONSTANT: u16 = 0;
    pub const INTEGER: u16 = 1;
    pub const FLOAT: u16 = 2;
    pub const STRING: u16 = 3;
    pub const ATTACHMENT: u16 = 4;
    pub const ARRAY: u16 = 5;
    pub const EXOTIC_ARRAY: u16 = 6;
    pub const OBJECT: u16 = 7;
    pub const INSTANCE: u16 = 8;
    /// Defines the next shape, ahead of the argument that first uses it.
    pub const SHAPE: u16 = 9;
}

const CONSTANTS: [Value<'static>; 11] = [
    Value::Undefined,
    Value::Null,
    Value::Bool(false),
    Value::Bool(true),
    Value::Foreign("a function"),
    Value::Foreign("a symbol"),
    Value::Foreign("a bigint"),
    Value::Foreign("binary data"),
    Value::Foreign("a cycle"),
    Value::Foreign(Tape::TOO_DEEP),
    Value::Foreign("a getter, a symbol key or a key that is not enumerable"),
];

/// What is too long to be worth copying word by word.
pub enum Attachment {
    /// A string, spelled.
    Text(String),
    Bytes(Vec<u8>),
}

impl Attachment {
    pub fn spell(units: &[u16]) -> Self {
        let mut spelled = String::new();
        spell::push_utf16(&mut spelled, units);
        Self::Text(spelled)
    }
}

/// A call's arguments. One that was not passed is `Undefined`, as in JavaScript.
#[derive(Clone, Copy)]
pub struct Arguments<'v, 'a>(pub &'v [Value<'a>]);

impl<'a> Arguments<'_, 'a> {
    pub fn at(self, index: usize) -> Value<'a> {
        self.0.get(index).copied().unwrap_or_default()
    }
}

/// The arguments of one call, still to be read.
pub struct Tape<'a> {
    pub words: &'a [u16],
    pub attachments: &'a [Attachment],
}

impl<'a> Tape<'a> {
    /// The [`Value::Foreign`] that stands for whatever lies below [`DEPTH_MAX`].
    pub const TOO_DEEP: &'static str = "nesting deeper than 512 levels";

    /// In bytes.
    pub fn size(&self) -> usize {
        let size = |attachment: &Attachment| match attachment {
            Attachment::Text(spelled) => spelled.len(),
            Attachment::Bytes(bytes) => bytes.len(),
        };
        size_of_val(self.words) + self.attachments.iter().map(size).sum::<usize>()
    }

    /// The values on the tape. Arrays and objects get their origins in the order that they start.
    pub fn read(&self, arena: &'a Arena) -> Result<Vec<Value<'a>>> {
        let mut reader = Reader {
            arena,
            pages: self.words,
            words: &[],
            strings: Default::default(),
            attachments: self.attachments,
            shapes: Vec::new(),
            containers: 0,
        };
        reader.arguments().ok_or_else(|| error!(Type, "malformed tape"))
    }
}

/// Strings end to end.
#[derive(Default)]
struct Strings<'a> {
    units: &'a [u16],
    /// `units` as bytes, if each one spells itself; else empty.
    literal: &'a str,
}

struct Reader<'a> {
    arena: &'a Arena,
    pages: &'a [u16],
    /// What is left of this page's values, and of its tiny and its other short strings.
    words: &'a [u16],
    strings: [Strings<'a>; 2],
    attachments: &'a [Attachment],
    shapes: Vec<&'a Shape<'a>>,
    containers: u32,
}

impl<'a> Reader<'a> {
    #[cold]
    fn turn_page(&mut self) -> Option<()> {
        let [words, units @ ..] = bytemuck::cast::<[u16; 6], [u32; 3]>(self.pages.split_off(..6)?.try_into().ok()?);
        self.words = self.pages.split_off(..words as usize)?;
        for (strings, count) in self.strings.iter_mut().zip(units) {
            let units = self.pages.split_off(..count as usize)?;
            let is_literal = units.iter().fold(true, |all, &unit| all & spell::is_literal_ascii(unit));
            *strings =
                Strings { units, literal: if is_literal { self.arena.text_from_units(units).spelled() } else { "" } };
        }
        Some(())
    }

    /// An upper bound on the values still to come, so that a false count allocates nothing.
    fn remaining(&self) -> usize {
        self.words.len() + self.pages.len()
    }

    #[inline(always)]
    fn head(&mut self) -> Option<(u16, usize)> {
        if self.words.is_empty() {
            self.turn_page()?;
        }
        let head = *self.words.split_off_first()?;
        let number = match head >> 4 {
            WIDE => bytemuck::cast::<[u16; 2], u32>(self.fixed()?) as usize,
            narrow => narrow.into(),
        };
        Some((head & 0xF, number))
    }

    fn fixed<const WORDS: usize>(&mut self) -> Option<[u16; WORDS]> {
        self.words.split_off(..WORDS)?.try_into().ok()
    }

    fn arguments(&mut self) -> Option<Vec<Value<'a>>> {
        let mut arguments = Vec::new();
        while self.remaining() > 0 {
            if self.words.is_empty() {
                self.turn_page()?;
            }
            if self.words.first()? & 0xF == tag::SHAPE {
                self.define_shape()?;
            } else {
                arguments.push(Value::Undefined);
                self.fill(arguments.last_mut().map(std::slice::from_mut)?, 0)?;
            }
        }
        Some(arguments)
    }

    /// Reads a value into each place. Returning them one by one would copy each, at thrice the cost.
    fn fill(&mut self, places: &mut [Value<'a>], depth: usize) -> Option<()> {
        for place in places {
            let (tag, number) = self.head()?;
            match tag {
                tag::CONSTANT => *place = *CONSTANTS.get(number)?,
                tag::INTEGER => *place = (number as u32).into(),
                tag::FLOAT => *place = Value::Number(bytemuck::cast::<[u16; 4], f64>(self.fixed()?)),
                tag::STRING => *place = self.short_string(number)?.into(),
                tag::ATTACHMENT => match self.attachments.get(number)? {
                    Attachment::Text(spelled) => *place = Text::from_spelled(spelled).into(),
                    Attachment::Bytes(bytes) => *place = Value::Bytes(bytes),
                },
                tag::ARRAY | tag::EXOTIC_ARRAY => {
                    let (origin, items) = self.children(number, depth)?;
                    *place = Value::Array(self.arena.alloc(Array { items, plain: tag == tag::ARRAY, origin }));
                }
                tag::OBJECT | tag::INSTANCE => {
                    let shape = *self.shapes.get(number)?;
                    let (origin, values) = self.children(shape.keys.len(), depth)?;
                    *place =
                        Value::Object(self.arena.alloc(Object { shape, values, plain: tag == tag::OBJECT, origin }));
                }
                _ => return None,
            }
        }
        Some(())
    }

    #[inline(always)]
    fn short_string(&mut self, length: usize) -> Option<Text<'a>> {
        let strings = &mut self.strings[usize::from(length > TINY_UNITS_MAX)];
        let units = strings.units.split_off(..length)?;
        let Some((spelled, rest)) = strings.literal.split_at_checked(length) else {
            return Some(self.arena.text_from_units(units));
        };
        strings.literal = rest;
        Some(Text::from_spelled(spelled))
    }

    #[inline(always)]
    fn children(&mut self, count: usize, depth: usize) -> Option<(Option<u32>, &'a [Value<'a>])> {
        if depth == DEPTH_MAX || count > self.remaining() {
            return None;
        }
        let origin = self.containers;
        self.containers += 1;
        let children = self.arena.places(count);
        self.fill(children, depth + 1)?;
        Some((Some(origin), children))
    }

    fn define_shape(&mut self) -> Option<()> {
        let key_count = self.head().map(|(_, count)| count).filter(|count| *count <= self.remaining())?;
        let keys = self.arena.places(key_count);
        self.fill(keys, 0)?;
        let mut keys = keys.iter();
        let keys = self.arena.try_slice(key_count, || keys.next().and_then(|key| key.as_text()).ok_or(()));
        self.shapes.push(self.arena.shape(keys.ok()?));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `{"k": ["é", 7]}`: a page that defines the shape, and one with the value.
    const WORDS: [u16; 20] = [2, 0, 1, 0, 0, 0, 0x19, 0x13, 0x6B, 4, 0, 1, 0, 0, 0, 0x07, 0x25, 0x13, 0x71, 0xE9];

    fn read(words: &[u16]) -> Result<Vec<String>> {
        let arena = Arena::default();
        Tape { words, attachments: &[] }.read(&arena)?.into_iter().map(crate::json::plain).collect()
    }

    #[test]
    fn a_tape_is_read_whole_or_refused() {
        assert_eq!(read(&WORDS).unwrap(), [r#"{"k":["é",7]}"#]);
        assert!((10..WORDS.len()).all(|length| read(&WORDS[..length]).is_err()));
        // An array of four billion items, on a tape that ends there.
        assert!(read(&[3, 0, 0, 0, 0, 0, 0xFFF5, 0xFFFF, 0xFFFF]).is_err());
    }
}
