//! Reads the tape that `lib/bridge/tape.ts` writes.
//!
//! Walking objects through Node-API costs more than the work we came for, so JavaScript flattens them into 16-bit
//! words. Each value starts with a head: a tag in the low four bits and a number in the rest.

use crate::error;
use crate::error::Result;
use crate::json::{Arena, Array, DEPTH_MAX, Object, Shape, Text, Value};

/// A head with this number is followed by the real one, in two words.
const WIDE: u16 = 0xFFF;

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
    /// Defines the next shape; the object that first uses it follows.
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

/// The arguments of one call.
pub struct Tape<'a> {
    pub words: &'a [u16],
    pub attachments: &'a [Attachment],
}

impl<'a> Tape<'a> {
    /// The [`Value::Foreign`] that stands for whatever lies below [`DEPTH_MAX`].
    pub const TOO_DEEP: &'static str = "nesting deeper than 512 levels";

    /// The values on the tape. Arrays and objects get their origins in the order that they start.
    pub fn read(&self, arena: &'a Arena) -> Result<Vec<Value<'a>>> {
        let mut reader =
            Reader { arena, words: self.words, attachments: self.attachments, shapes: Vec::new(), containers: 0 };
        let mut values = Vec::new();
        while !reader.words.is_empty() {
            values.push(reader.value(0).ok_or_else(|| error!(Type, "malformed tape"))?);
        }
        Ok(values)
    }
}

struct Reader<'a> {
    arena: &'a Arena,
    words: &'a [u16],
    attachments: &'a [Attachment],
    shapes: Vec<&'a Shape<'a>>,
    containers: u32,
}

impl<'a> Reader<'a> {
    fn head(&mut self) -> Option<(u16, usize)> {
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

    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        let (mut tag, mut number) = self.head()?;
        if tag == tag::SHAPE {
            self.define_shape(number)?;
            (tag, number) = self.head()?;
        }
        Some(match tag {
            tag::CONSTANT => *CONSTANTS.get(number)?,
            tag::INTEGER => number.into(),
            tag::FLOAT => Value::Number(bytemuck::cast::<[u16; 4], f64>(self.fixed()?)),
            tag::ARRAY | tag::EXOTIC_ARRAY => {
                let (origin, items) = self.children(number, depth)?;
                Value::Array(self.arena.alloc(Array { items, plain: tag == tag::ARRAY, origin }))
            }
            tag::OBJECT | tag::INSTANCE => {
                let shape = *self.shapes.get(number)?;
                let (origin, values) = self.children(shape.keys.len(), depth)?;
                Value::Object(self.arena.alloc(Object { shape, values, plain: tag == tag::OBJECT, origin }))
            }
            _ => self.string_or_bytes(tag, number)?,
        })
    }

    fn string_or_bytes(&mut self, tag: u16, number: usize) -> Option<Value<'a>> {
        match tag {
            tag::STRING => Some(self.arena.text_from_units(self.words.split_off(..number)?).into()),
            tag::ATTACHMENT => Some(match self.attachments.get(number)? {
                Attachment::Text(spelled) => Text::from_spelled(spelled).into(),
                Attachment::Bytes(bytes) => Value::Bytes(bytes),
            }),
            _ => None,
        }
    }

    fn children(&mut self, count: usize, depth: usize) -> Option<(Option<u32>, &'a [Value<'a>])> {
        if depth == DEPTH_MAX || count > self.words.len() {
            return None;
        }
        let origin = self.containers;
        self.containers += 1;
        let children = self.arena.try_slice(count, || self.value(depth + 1).ok_or(())).ok()?;
        Some((Some(origin), children))
    }

    fn define_shape(&mut self, key_count: usize) -> Option<()> {
        if key_count > self.words.len() {
            return None;
        }
        let keys = self.arena.try_slice(key_count, || {
            let key = self.head().and_then(|(tag, number)| self.string_or_bytes(tag, number));
            key.and_then(Value::as_text).ok_or(())
        });
        self.shapes.push(self.arena.shape(keys.ok()?));
        Some(())
    }
}
