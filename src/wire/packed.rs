//! The packed form of a value: how it is stored, and nearly how JavaScript receives it.
//!
//! Four sections: the shapes (lists of keys), a tape of tags and numbers, every ASCII string end to end, and every
//! other string end to end as UTF-16LE. Serving a stored value is then three copies and no parsing, and JavaScript
//! takes each string as a slice. This is part of the file format.

use foldhash::{HashMap, HashMapExt};

use super::varint;
use crate::error;
use crate::error::Result;
use crate::json::{Arena, DEPTH_MAX, Shape, Text, Value};

/// Each tag from `INTEGER` on is followed by a varint. `lib/bridge/reply.ts` reads the same ones.
pub(super) mod tag {
    pub const UNDEFINED: u8 = 0;
    pub const NULL: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const TRUE: u8 = 3;
    pub const FLOAT: u8 = 4;
    pub const INTEGER: u8 = 5;
    pub const ASCII: u8 = 6;
    pub const UTF16: u8 = 7;
    pub const ARRAY: u8 = 8;
    pub const OBJECT: u8 = 9;
    pub const SLOT: u8 = 10;
    /// The rest occur only in replies.
    pub const BYTES: u8 = 11;
    pub const ORIGIN: u8 = 12;
    pub const ATTACHMENT: u8 = 13;
}

/// Integers below this are small integers in every build of V8.
const INTEGER_LIMIT: f64 = (1 << 30) as f64;

/// The sections that hold values, while they are being written.
#[derive(Default)]
pub struct Sections {
    pub tape: Vec<u8>,
    pub ascii: Vec<u8>,
    pub utf16: Vec<u16>,
}

/// What differs between a stored value and a reply.
pub(super) trait Names<'a> {
    fn shape_number(&mut self, shape: &'a Shape<'a>) -> usize;

    /// The tag and number by which the reader already knows this value.
    fn known(&self, _value: Value<'a>) -> Option<(u8, usize)> {
        None
    }
}

impl Sections {
    /// With room for a usual record, which would otherwise grow each list half a dozen times.
    pub(super) fn for_one_value() -> Self {
        Self { tape: Vec::with_capacity(128), ascii: Vec::with_capacity(1000), utf16: Vec::new() }
    }

    pub(super) fn push_tag(&mut self, tag: u8, number: usize) {
        self.tape.push(tag);
        varint::push(&mut self.tape, number);
    }

    fn push_text(&mut self, text: Text<'_>) {
        let (ascii_start, utf16_start) = (self.ascii.len(), self.utf16.len());
        if text.push_ascii(&mut self.ascii) {
            self.push_tag(tag::ASCII, self.ascii.len() - ascii_start);
        } else {
            text.push_units(&mut self.utf16);
            self.push_tag(tag::UTF16, self.utf16.len() - utf16_start);
        }
    }

    pub(super) fn push_utf8(&mut self, text: &str) {
        if text.is_ascii() {
            self.ascii.extend_from_slice(text.as_bytes());
            return self.push_tag(tag::ASCII, text.len());
        }
        let start = self.utf16.len();
        self.utf16.resize(start + text.len(), 0);
        let length = encoding_rs::mem::convert_str_to_utf16(text, &mut self.utf16[start..]);
        self.utf16.truncate(start + length);
        self.push_tag(tag::UTF16, length);
    }

    pub(super) fn push_value<'a>(&mut self, value: Value<'a>, names: &mut impl Names<'a>) {
        if let Some((tag, number)) = names.known(value) {
            return self.push_tag(tag, number);
        }
        match value {
            Value::Undefined | Value::Foreign(_) => self.tape.push(tag::UNDEFINED),
            Value::Null => self.tape.push(tag::NULL),
            Value::Bool(flag) => self.tape.push(if flag { tag::TRUE } else { tag::FALSE }),
            Value::Number(number)
                if number < INTEGER_LIMIT && f64::from(number as u32).to_bits() == number.to_bits() =>
            {
                self.push_tag(tag::INTEGER, number as usize);
            }
            Value::Number(number) => {
                self.tape.push(tag::FLOAT);
                self.tape.extend(number.to_le_bytes());
            }
            Value::String(text) => self.push_text(text),
            Value::Utf8(text) => self.push_utf8(text),
            Value::Array(array) => self.push_tag(tag::ARRAY, array.items.len()),
            Value::Object(object) => self.push_tag(tag::OBJECT, names.shape_number(object.shape)),
            Value::Slot(slot) => self.push_tag(tag::SLOT, slot as usize),
            Value::Bytes(bytes) => {
                self.tape.push(tag::BYTES);
                varint::push_bytes(&mut self.tape, bytes);
            }
        }
        for child in value.children() {
            self.push_value(*child, names);
        }
    }
}

/// Numbers shapes in order of first use, by their keys, so that equal values pack to equal bytes.
pub(super) struct ShapeList<'a> {
    numbers: HashMap<&'a [Text<'a>], usize>,
    /// The last one asked for. A list's items mostly share theirs, and this spares hashing its keys for each.
    last: Option<(&'a Shape<'a>, usize)>,
    pub section: Vec<u8>,
}

impl Default for ShapeList<'_> {
    fn default() -> Self {
        Self { numbers: HashMap::with_capacity(7), last: None, section: Vec::with_capacity(256) }
    }
}

impl<'a> Names<'a> for ShapeList<'a> {
    fn shape_number(&mut self, shape: &'a Shape<'a>) -> usize {
        if let Some((_, number)) = self.last.filter(|(last, _)| std::ptr::eq(*last, shape)) {
            return number;
        }
        let next = self.numbers.len();
        let number = *self.numbers.entry(shape.keys).or_insert_with(|| {
            // Every key ends in a newline, which no spelling holds.
            varint::push(&mut self.section, shape.keys.iter().map(|key| key.spelled().len() + 1).sum());
            for key in shape.keys {
                self.section.extend_from_slice(key.spelled().as_bytes());
                self.section.push(b'\n');
            }
            next
        });
        self.last = Some((shape, number));
        number
    }
}

/// The keys of one entry in a shapes section.
fn keys_of(shape: &[u8]) -> Option<impl Iterator<Item = Text<'_>>> {
    let (keys, mut start) = (str::from_utf8(shape).ok()?, 0);
    let ends = (0..shape.len()).filter(|at| shape[*at] == b'\n');
    Some(ends.map(move |end| Text::from_spelled(&keys[std::mem::replace(&mut start, end + 1)..end])))
}

pub fn pack(value: Value<'_>) -> Vec<u8> {
    let (mut sections, mut shapes) = (Sections::for_one_value(), ShapeList::default());
    sections.push_value(value, &mut shapes);
    let prefixed = [&shapes.section, &sections.tape, &sections.ascii];
    let utf16: &[u8] = bytemuck::cast_slice(&sections.utf16);
    let mut bytes = Vec::with_capacity(prefixed.iter().map(|section| section.len() + 4).sum::<usize>() + utf16.len());
    prefixed.iter().for_each(|section| varint::push_bytes(&mut bytes, section));
    bytes.extend_from_slice(utf16);
    bytes
}

/// Packed bytes, split into their sections.
#[derive(Clone, Copy)]
pub struct Packed<'p> {
    pub(super) shapes: &'p [u8],
    pub(super) tape: &'p [u8],
    pub(super) ascii: &'p [u8],
    pub(super) utf16: &'p [u8],
}

pub(super) fn malformed() -> crate::error::Error {
    error!(Corrupt, "a stored value does not decode")
}

impl<'p> Packed<'p> {
    pub fn split(mut bytes: &'p [u8]) -> Result<Self> {
        let mut section = || varint::take_bytes(&mut bytes).ok_or_else(malformed);
        let (shapes, tape, ascii) = (section()?, section()?, section()?);
        if bytes.len().is_multiple_of(2) { Ok(Self { shapes, tape, ascii, utf16: bytes }) } else { Err(malformed()) }
    }

    /// How many code units take two bytes.
    pub fn wide_units(self) -> usize {
        self.utf16.len() / 2
    }

    pub fn is_string(self) -> bool {
        matches!(self.tape.first(), Some(&(tag::ASCII | tag::UTF16)))
    }

    /// The value, with its slots filled from `slots` as far as they go.
    pub fn unpack<'a>(self, arena: &'a Arena, slots: &[Value<'a>]) -> Result<Value<'a>> {
        let (mut section, mut shapes) = (arena.bytes(self.shapes), Vec::with_capacity(8));
        while !section.is_empty() {
            let shape = varint::take_bytes(&mut section).ok_or_else(malformed)?;
            let keys = arena.slice(keys_of(shape).ok_or_else(malformed)?);
            // Keys are sorted by their code units, which only a true spelling has.
            if shape.contains(&b'\\') && keys.iter().any(|key| arena.text_from_units(&key.units()) != *key) {
                return Err(malformed());
            }
            shapes.push(arena.shape(keys));
        }
        Unpacker { arena, rest: self, shapes: &shapes, slots }.value(0).ok_or_else(malformed)
    }
}

struct Unpacker<'a, 'p, 's> {
    arena: &'a Arena,
    rest: Packed<'p>,
    shapes: &'s [&'a Shape<'a>],
    slots: &'s [Value<'a>],
}

impl<'a> Unpacker<'a, '_, '_> {
    fn value(&mut self, depth: usize) -> Option<Value<'a>> {
        let tag = *self.rest.tape.split_off_first()?;
        let number = if tag >= tag::INTEGER { varint::take(&mut self.rest.tape)? } else { 0 };
        Some(match tag {
            tag::NULL => Value::Null,
            tag::FALSE | tag::TRUE => Value::Bool(tag == tag::TRUE),
            tag::FLOAT => Value::Number(f64::from_le_bytes(self.rest.tape.split_off(..8)?.try_into().ok()?)),
            tag::INTEGER => number.into(),
            tag::ASCII => self.arena.text(str::from_utf8(self.rest.ascii.split_off(..number)?).ok()?).into(),
            tag::UTF16 => {
                let (pairs, _) = self.rest.utf16.split_off(..number.checked_mul(2)?)?.as_chunks();
                let units: Vec<u16> = pairs.iter().map(|pair| u16::from_le_bytes(*pair)).collect();
                self.arena.text_from_units(&units).into()
            }
            tag::ARRAY => self.arena.array_of(self.children(number, depth)?),
            tag::OBJECT => {
                let shape = *self.shapes.get(number)?;
                self.arena.object_of(shape, self.children(shape.keys.len(), depth)?)
            }
            tag::SLOT => self.slots.get(number).copied().unwrap_or(Value::Slot(number.try_into().ok()?)),
            _ => return None,
        })
    }

    fn children(&mut self, count: usize, depth: usize) -> Option<&'a [Value<'a>]> {
        if depth == DEPTH_MAX || count > self.rest.tape.len() {
            return None;
        }
        self.arena.try_slice(count, || self.value(depth + 1).ok_or(())).ok()
    }
}
