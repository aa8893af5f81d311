//! Writes the replies that `lib/bridge/reply.ts` reads.
//!
//! A reply is a list of values, cut into chunks so that no string nears V8's limit and JavaScript can build one
//! chunk's objects while the next is read. A chunk is the sections of packed values joined, with steps in the tape.

use foldhash::HashMap;

use super::packed::{Names, Sections, ShapeList, malformed, tag};
use super::{Attachment, Packed, varint};
use crate::error::Result;
use crate::json::{Shape, Value};

pub type Chunk = Sections;

/// Small enough that a string which JavaScript slices from a chunk pins little, large enough to amortise the hop.
const CHUNK_BYTES: usize = 96 * 1024;

mod step {
    /// Defines the next shape: one string, its entry in a shapes section.
    pub const SHAPE: u8 = 0;
    /// A value of the reply: a count of shapes, their numbers, then the value.
    pub const ITEM: u8 = 1;
    /// A slot, then a value for it as in `ITEM`.
    pub const FILL: u8 = 2;
    /// A slot, then the slot whose very value it takes.
    pub const ALIAS: u8 = 3;
}

#[derive(Default)]
pub struct Reply<'s> {
    chunk: Chunk,
    shapes: HashMap<Box<[u8]>, usize>,
    shape_numbers: Vec<usize>,
    send: Option<&'s dyn Fn(Chunk)>,
}

impl<'s> Reply<'s> {
    /// A reply that hands each full chunk to `send`.
    pub fn streaming(send: &'s dyn Fn(Chunk)) -> Self {
        Self { send: Some(send), ..Self::default() }
    }

    /// What has not been sent.
    pub fn finish(self) -> Chunk {
        self.chunk
    }

    /// Adds a value whose objects are all new to JavaScript.
    pub fn push(&mut self, value: Value<'_>) -> Result<()> {
        self.push_value(None, value, None)
    }

    /// Adds the last value. A reply of `undefined` alone stays empty, and costs JavaScript nothing.
    pub fn end_with(&mut self, value: Value<'_>) -> Result<()> {
        // A full chunk is sent only as the next value is added, so an empty one means that nothing came before.
        if value.is_undefined() && self.chunk.tape.is_empty() { Ok(()) } else { self.push(value) }
    }

    /// Adds a value in which the caller's own objects and long strings come back as themselves.
    pub fn push_sharing(&mut self, value: Value<'_>, attachments: &[Attachment]) -> Result<()> {
        let strings = attachments.iter().enumerate().filter_map(|(index, attachment)| match attachment {
            Attachment::Text(spelled) => Some((std::ptr::from_ref(spelled.as_str()), index)),
            Attachment::Bytes(_) => None,
        });
        self.push_value(None, value, Some(strings.collect()))
    }

    pub fn push_packed(&mut self, packed: Packed<'_>) -> Result<()> {
        self.append(None, packed)
    }

    /// Sets what [`Value::Slot`] means in the values that follow.
    pub fn fill(&mut self, slot: usize, value: Value<'_>) -> Result<()> {
        self.push_value(Some(slot), value, None)
    }

    pub fn fill_packed(&mut self, slot: usize, packed: Packed<'_>) -> Result<()> {
        self.append(Some(slot), packed)
    }

    pub fn alias(&mut self, slot: usize, source: usize) {
        self.chunk.push_tag(step::ALIAS, slot);
        varint::push(&mut self.chunk.tape, source);
    }

    fn push_value(&mut self, slot: Option<usize>, value: Value<'_>, strings: Option<CallerStrings>) -> Result<()> {
        let (mut sections, mut names) =
            (Sections::for_one_value(), ReplyNames { shapes: ShapeList::default(), strings });
        sections.push_value(value, &mut names);
        let utf16 = bytemuck::cast_slice(&sections.utf16);
        self.append(slot, Packed { shapes: &names.shapes.section, tape: &sections.tape, ascii: &sections.ascii, utf16 })
    }

    fn append(&mut self, slot: Option<usize>, mut packed: Packed<'_>) -> Result<()> {
        let Chunk { tape, ascii, utf16 } = &self.chunk;
        if let Some(send) = self.send.filter(|_| tape.len() + ascii.len() + utf16.len() * 2 >= CHUNK_BYTES) {
            // The next chunk will be much like this one.
            let next = Chunk {
                tape: Vec::with_capacity(tape.len().min(CHUNK_BYTES) * 3 / 2),
                ascii: Vec::with_capacity(ascii.len().min(CHUNK_BYTES) * 3 / 2),
                utf16: Vec::with_capacity(utf16.len().min(CHUNK_BYTES) * 3 / 2),
            };
            send(std::mem::replace(&mut self.chunk, next));
        }
        self.shape_numbers.clear();
        while !packed.shapes.is_empty() {
            let number = self.shape_number(varint::take_bytes(&mut packed.shapes).ok_or_else(malformed)?)?;
            self.shape_numbers.push(number);
        }
        match slot {
            Some(slot) => self.chunk.push_tag(step::FILL, slot),
            None => self.chunk.tape.push(step::ITEM),
        }
        let Chunk { tape, ascii, utf16 } = &mut self.chunk;
        varint::push(tape, self.shape_numbers.len());
        self.shape_numbers.iter().for_each(|number| varint::push(tape, *number));
        tape.extend_from_slice(packed.tape);
        ascii.extend_from_slice(packed.ascii);
        utf16.extend(packed.utf16.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)));
        Ok(())
    }

    fn shape_number(&mut self, shape: &[u8]) -> Result<usize> {
        if let Some(number) = self.shapes.get(shape) {
            return Ok(*number);
        }
        self.chunk.tape.push(step::SHAPE);
        self.chunk.push_utf8(str::from_utf8(shape).map_err(|_| malformed())?);
        let number = self.shapes.len();
        self.shapes.insert(shape.into(), number);
        Ok(number)
    }
}

/// The caller's long strings, by where their spellings lie.
type CallerStrings = HashMap<*const str, usize>;

struct ReplyNames<'a> {
    shapes: ShapeList<'a>,
    /// Present when the caller's own values may be handed back.
    strings: Option<CallerStrings>,
}

impl<'a> Names<'a> for ReplyNames<'a> {
    fn shape_number(&mut self, shape: &'a Shape<'a>) -> usize {
        self.shapes.shape_number(shape)
    }

    fn known(&self, value: Value<'a>) -> Option<(u8, usize)> {
        let strings = self.strings.as_ref()?;
        match value {
            Value::Array(array) => Some((tag::ORIGIN, array.origin? as usize)),
            Value::Object(object) => Some((tag::ORIGIN, object.origin? as usize)),
            Value::String(text) => Some((tag::ATTACHMENT, *strings.get(&std::ptr::from_ref(text.spelled()))?)),
            _ => None,
        }
    }
}
