//! Cuts a record into an outline and its bodies. It needs no database, so any thread can do it.

use super::bodies::NewBody;
use super::stored::{ID_KEYS, id_slots};
use super::{Run, Stored};
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::store::file::{Database, compression};
use crate::wire::{Packed, pack, varint};

/// A smaller value costs less in place than its hash and its look-up would.
const BODY_BYTES_MIN: usize = 512;
/// Past these, a container is one body rather than a wrapper around several.
const WRAPPER_CHILDREN_MAX: usize = 64;
const WRAPPER_DEPTH_MAX: usize = 4;
/// How many of the projection's bodies a body of the result is compared with. The rest still share storage by hash.
const TWINS_TRIED_MAX: usize = 64;

enum Part {
    Body(NewBody<'static>),
    /// The same value as this earlier part.
    Twin(usize),
}

pub struct Cut {
    outline: Vec<u8>,
    parts: Vec<Part>,
}

impl Cut {
    /// Cuts the large parts out of an event's `content` and `actions`.
    pub fn of_event<'a>(arena: &'a Arena, event: Value<'a>) -> Self {
        let ids = ID_KEYS.map(|key| event.get(key).as_text().unwrap_or_default());
        Cutter::new(arena).finish(ids, event, |cutter, key, value| match key {
            "content" => cutter.members(value, |cutter, key, value| match key {
                "kind" | "id" | "name" => value,
                "modelProjection" => cutter.cut(value, Side::Projection, 0),
                "result" => cutter.cut(value, Side::Result, 0),
                _ => cutter.cut(value, Side::Other, 0),
            }),
            "actions" => cutter.cut(value, Side::Other, 0),
            _ => value,
        })
    }

    /// Cuts the large parts out of the members named in `large`.
    pub fn of_record<'a>(arena: &'a Arena, run: &Run, record: Value<'a>, large: &[&str]) -> Self {
        Cutter::new(arena).finish(run.shared_ids(), record, |cutter, key, value| {
            if large.contains(&key) { cutter.cut(value, Side::Other, 0) } else { value }
        })
    }

    /// Compresses the bodies now rather than when they turn out to be new.
    pub fn compress(&self) {
        for part in &self.parts {
            if let Part::Body(body) = part {
                body.data();
            }
        }
    }

    /// Stores the bodies, and lends `insert` what the record's own row holds.
    pub fn store<T>(&self, database: &Database, insert: impl FnOnce(Stored<'_>) -> Result<T>) -> Result<T> {
        let (mut keys, mut refs) = (Vec::new(), Vec::new());
        for part in &self.parts {
            let (key, twin) = match part {
                Part::Body(body) => (body.put(database)?, 0),
                Part::Twin(twin) => (keys[*twin], twin + 1),
            };
            keys.push(key);
            varint::push(&mut refs, key as usize);
            varint::push(&mut refs, twin);
        }
        insert(Stored { bodies: &refs, value: &self.outline })
    }

    /// The record again.
    pub fn join<'a>(&self, arena: &'a Arena, run: &Run) -> Result<Value<'a>> {
        let mut slots = id_slots(arena, run).to_vec();
        for part in &self.parts {
            slots.push(match part {
                Part::Body(body) => Packed::split(body.content())?.unpack(arena, &[])?,
                Part::Twin(twin) => slots[ID_KEYS.len() + twin],
            });
        }
        Stored { bodies: &[], value: &self.outline }.unpack(arena, &slots)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Projection,
    Result,
    Other,
}

struct Cutter<'a> {
    arena: &'a Arena,
    parts: Vec<Part>,
    /// The projection's parts that have no twin in the result yet. Canonical order puts the projection first.
    unpaired: Vec<(usize, Value<'a>)>,
}

impl<'a> Cutter<'a> {
    fn new(arena: &'a Arena) -> Self {
        Self { arena, parts: Vec::new(), unpaired: Vec::new() }
    }

    fn finish(
        mut self,
        ids: [Text<'_>; 4],
        record: Value<'a>,
        member: impl Fn(&mut Self, &str, Value<'a>) -> Value<'a>,
    ) -> Cut {
        let outline = self.members(record, |cutter, key, value| match ID_KEYS.iter().position(|id| *id == key) {
            Some(slot) if value.as_non_empty_text() == Some(ids[slot]) => Value::Slot(slot as u32),
            _ => member(cutter, key, value),
        });
        Cut { outline: compression::compress_outline(&pack(outline)), parts: self.parts }
    }

    fn members(&mut self, object: Value<'a>, member: impl Fn(&mut Self, &str, Value<'a>) -> Value<'a>) -> Value<'a> {
        let (arena, Some(old)) = (self.arena, object.as_object()) else { return object };
        arena.object_of(old.shape, arena.slice(old.entries().map(|(key, value)| member(self, key.spelled(), value))))
    }

    /// Cuts inside a thin wrapper rather than around it, so that one text in two wrappers is one body.
    fn cut(&mut self, value: Value<'a>, side: Side, depth: usize) -> Value<'a> {
        if small_weight(value).is_some() {
            return value;
        }
        let children = value.children();
        let is_wrapper = depth < WRAPPER_DEPTH_MAX
            && (1..=WRAPPER_CHILDREN_MAX).contains(&children.len())
            && children.iter().filter_map(|child| small_weight(*child)).sum::<usize>() < BODY_BYTES_MIN;
        if is_wrapper {
            return self.arena.map_children(value, |child| self.cut(child, side, depth + 1));
        }
        let index = self.parts.len();
        let twin = self.unpaired.iter().position(|(_, other)| side == Side::Result && is_same(value, *other));
        self.parts.push(match twin {
            Some(twin) => Part::Twin(self.unpaired.swap_remove(twin).0),
            None => Part::Body(NewBody::new(pack(value).into())),
        });
        if side == Side::Projection && self.unpaired.len() < TWINS_TRIED_MAX {
            self.unpaired.push((index, value));
        }
        Value::Slot((ID_KEYS.len() + index) as u32)
    }
}

/// Roughly the packed size of a value, unless it is large enough to be a body.
fn small_weight(value: Value<'_>) -> Option<usize> {
    let extent = value.extent();
    Some(2 * extent.values as usize + extent.string_bytes as usize).filter(|weight| *weight <= BODY_BYTES_MIN)
}

/// Whether two JSON values are equal, key order included.
fn is_same(left: Value<'_>, right: Value<'_>) -> bool {
    let is_alike = match (left, right) {
        (Value::Null, Value::Null) => true,
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Number(left), Value::Number(right)) => left == right,
        (Value::String(left), Value::String(right)) => left == right,
        (Value::Array(left), Value::Array(right)) => left.items.len() == right.items.len(),
        (Value::Object(left), Value::Object(right)) => {
            std::ptr::eq(left.shape, right.shape) || left.shape.keys == right.shape.keys
        }
        _ => false,
    };
    is_alike && left.children().iter().zip(right.children()).all(|(left, right)| is_same(*left, *right))
}
