//! Reads the tape that `lib/bridge/tape.ts` writes.
//!
//! Walking objects through Node-API costs more than the work we came for, so JavaScript flattens them into 32-bit
//! words. Each value starts with a head: a tag in the low four bits and a number in the rest.
//!
//! The words come in pages: three counts, then that many words of values, code units of their tiny strings, and code
//! units of their other short strings. The first word says where the arguments' pages end. Those that follow hold the
//! shapes, each an array of keys.

use crate::error;
use crate::error::Result;
use crate::json::{Arena, Array, DEPTH_MAX, Extent, Object, Shape, Text, Value, spell};

const TINY_UNITS_MAX: usize = 12;

mod tag {
    pub const CONSTANT: u32 = 0;
    pub const INTEGER: u32 = 1;
    pub const FLOAT: u32 = 2;
    pub const STRING: u32 = 3;
    pub const ATTACHMENT: u32 = 4;
    pub const ARRAY: u32 = 5;
    pub const EXOTIC_ARRAY: u32 = 6;
    pub const OBJECT: u32 = 7;
    pub const INSTANCE: u32 = 8;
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
    pub words: &'a [u32],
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
        let read = || {
            let (values, shapes) = self.words.split_at_checked(*self.words.first()? as usize)?;
            let reader = |pages, shapes| Reader {
                arena,
                pages,
                words: &[],
                strings: Default::default(),
                attachments: self.attachments,
                shapes,
                containers: 0,
            };
            let shape = |keys: Value<'a>| {
                let mut keys = keys.as_array()?.iter();
                let keys = arena.try_slice(keys.len(), || keys.next().and_then(|key| key.as_text()).ok_or(()));
                Some(arena.shape(keys.ok()?))
            };
            let shapes = reader(shapes, Vec::new()).all()?.into_iter().map(shape).collect::<Option<_>>()?;
            reader(values.get(1..)?, shapes).all()
        };
        read().ok_or_else(|| error!(Type, "malformed tape"))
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
    pages: &'a [u32],
    /// What is left of this page's values, and of its tiny and its other short strings.
    words: &'a [u32],
    strings: [Strings<'a>; 2],
    attachments: &'a [Attachment],
    shapes: Vec<&'a Shape<'a>>,
    containers: u32,
}

impl<'a> Reader<'a> {
    #[cold]
    fn turn_page(&mut self) -> Option<()> {
        let [words, tiny, joined] = <[u32; 3]>::try_from(self.pages.split_off(..3)?).ok()?.map(|count| count as usize);
        self.words = self.pages.split_off(..words)?;
        let mut text: &[u16] = bytemuck::cast_slice(self.pages.split_off(..(tiny + joined).div_ceil(2))?);
        for (strings, count) in self.strings.iter_mut().zip([tiny, joined]) {
            let units = text.split_off(..count)?;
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

    fn all(mut self) -> Option<Vec<Value<'a>>> {
        let mut values = Vec::new();
        while self.remaining() > 0 {
            if self.words.is_empty() {
                self.turn_page()?;
            } else {
                values.push(Value::Undefined);
                self.fill(values.last_mut().map(std::slice::from_mut)?, 0, &mut Extent::default())?;
            }
        }
        Some(values)
    }

    /// Reads a value into each place, and their extent into `whole`. Returning either would stall on copying it.
    fn fill(&mut self, places: &mut [Value<'a>], depth: usize, whole: &mut Extent) -> Option<()> {
        let mut extent = Extent::default();
        for place in places {
            if self.words.is_empty() {
                self.turn_page()?;
            }
            let head = *self.words.split_off_first()?;
            let (tag, number) = (head & 0xF, head as usize >> 4);
            // Measured in each arm, where its kind is already known.
            macro_rules! put {
                ($value:expr) => {{
                    let value: Value<'a> = $value;
                    extent.add(&value);
                    *place = value;
                }};
            }
            match tag {
                tag::CONSTANT => put!(*CONSTANTS.get(number)?),
                tag::INTEGER => put!((head >> 4).into()),
                tag::FLOAT => {
                    put!(Value::Number(bytemuck::cast::<[u32; 2], f64>(self.words.split_off(..2)?.try_into().ok()?)))
                }
                tag::STRING => put!(self.short_string(number)?.into()),
                tag::ATTACHMENT => put!(match self.attachments.get(number)? {
                    Attachment::Text(spelled) => Text::from_spelled(spelled).into(),
                    Attachment::Bytes(bytes) => Value::Bytes(bytes),
                }),
                tag::ARRAY | tag::EXOTIC_ARRAY => {
                    let (plain, origin) = (tag == tag::ARRAY, Some(self.next_origin()));
                    let array = self.arena.alloc(Array { items: &[], plain, origin, inside: Extent::default() });
                    array.items = self.children(number, depth, &mut array.inside)?;
                    put!(Value::Array(array));
                }
                tag::OBJECT | tag::INSTANCE => {
                    let (shape, plain, origin) =
                        (*self.shapes.get(number)?, tag == tag::OBJECT, Some(self.next_origin()));
                    let object =
                        self.arena.alloc(Object { shape, values: &[], plain, origin, inside: Extent::default() });
                    object.values = self.children(shape.keys.len(), depth, &mut object.inside)?;
                    put!(Value::Object(object));
                }
                _ => return None,
            }
        }
        *whole = extent;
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
    fn children(&mut self, count: usize, depth: usize, extent: &mut Extent) -> Option<&'a [Value<'a>]> {
        if depth == DEPTH_MAX || count > self.remaining() {
            return None;
        }
        let children = self.arena.places(count);
        self.fill(children, depth + 1, extent)?;
        Some(children)
    }

    fn next_origin(&mut self) -> u32 {
        self.containers += 1;
        self.containers - 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `{"k": ["é", 7]}`: a page with the value, and one with its shape.
    const WORDS: [u32; 15] = [9, 4, 1, 0, 0x07, 0x25, 0x13, 0x71, 0xE9, 2, 1, 0, 0x15, 0x13, 0x6B];

    fn read(words: &[u32]) -> Result<Vec<String>> {
        let arena = Arena::default();
        Tape { words, attachments: &[] }.read(&arena)?.into_iter().map(crate::json::plain).collect()
    }

    #[test]
    fn a_tape_is_read_whole_or_refused() {
        assert_eq!(read(&WORDS).unwrap(), [r#"{"k":["é",7]}"#]);
        assert!((0..WORDS.len()).all(|length| read(&WORDS[..length]).is_err()));
        // An array of 268 million items, on a tape that ends there.
        assert!(read(&[5, 1, 0, 0, 0xFFFF_FFF5]).is_err());
    }
}
