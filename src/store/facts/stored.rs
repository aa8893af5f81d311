//! A record as it is stored: an outline with slots, and the keys of the bodies that fill them.
//!
//! The first four slots are the run's ids. Because large values lie apart from the outline, an archived result can be
//! served without reading its body.

use super::{Run, bodies};
use crate::error::Result;
use crate::fold;
use crate::json::{Arena, Value};
use crate::store::file::{Checksum, Database};
use crate::wire::{Packed, Reply, pack, varint};

/// The keys of [`Run::shared_ids`].
const ID_KEYS: [&str; 4] = ["sessionId", "runId", "invocationId", "turnId"];
/// A smaller value costs less in place than its hash and its look-up would.
const BODY_BYTES_MIN: usize = 512;
/// Past these, a container is one body rather than a wrapper around several.
const WRAPPER_CHILDREN_MAX: usize = 64;
const WRAPPER_DEPTH_MAX: usize = 4;

#[derive(Clone, Copy)]
pub struct Stored<'r> {
    /// For each body, two varints: its key, and 1 + the index of its twin or 0.
    pub bodies: &'r [u8],
    pub value: &'r [u8],
}

/// Whether `result` may be handed out as the very value that `modelProjection` holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    Allowed,
    Never,
}

impl<'r> Stored<'r> {
    pub fn checksum(self, columns: Checksum) -> i64 {
        columns.and(self.bodies).and(self.value).finish()
    }

    /// Each body's key, and the earlier one that holds the same part of the projection.
    fn body_refs(self) -> impl Iterator<Item = (i64, Option<usize>)> + Clone + use<'r> {
        let mut rest = self.bodies;
        std::iter::from_fn(move || Some((varint::take(&mut rest)? as i64, varint::take(&mut rest)?.checked_sub(1))))
    }

    pub fn body_keys(self) -> impl Iterator<Item = i64> + use<'r> {
        self.body_refs().map(|(key, _)| key)
    }

    /// The record with a [`Value::Slot`] for each body. An event's envelope, its `refs` and its content's `kind`, `id`
    /// and `name` are always in it.
    pub fn outline<'a>(self, arena: &'a Arena, run: &Run) -> Result<Value<'a>> {
        Packed::split(self.value)?.unpack(arena, &id_slots(arena, run))
    }

    pub fn load<'a>(self, database: &Database, arena: &'a Arena, run: &Run) -> Result<Value<'a>> {
        let mut slots = id_slots(arena, run).to_vec();
        for (key, twin) in self.body_refs() {
            slots.push(match twin.and_then(|twin| slots.get(ID_KEYS.len() + twin)) {
                Some(value) => *value,
                None => bodies::get(database, key, |body| Packed::split(body)?.unpack(arena, &[]))?,
            });
        }
        Packed::split(self.value)?.unpack(arena, &slots)
    }

    /// Fills the id slots for the records of `run` that are sent next.
    pub fn introduce(reply: &mut Reply<'_>, run: &Run) -> Result<()> {
        run.shared_ids().into_iter().enumerate().try_for_each(|(slot, id)| reply.fill(slot, id.into()))
    }

    /// Adds the record to a reply without decoding it.
    pub fn send(self, database: &Database, reply: &mut Reply<'_>, sharing: Sharing) -> Result<()> {
        let mut strings = Vec::new();
        for (index, (key, twin)) in self.body_refs().enumerate() {
            let slot = ID_KEYS.len() + index;
            match twin.filter(|twin| sharing == Sharing::Allowed || strings.contains(twin)) {
                Some(twin) => reply.alias(slot, ID_KEYS.len() + twin),
                None => bodies::get(database, key, |body| {
                    let packed = Packed::split(body)?;
                    if sharing == Sharing::Never && packed.is_string() {
                        strings.push(index);
                    }
                    reply.fill_packed(slot, packed)
                })?,
            }
        }
        reply.push_packed(Packed::split(self.value)?)
    }

    /// Adds the event to a reply, showing `shown` in place of its result. Of its bodies, only those that are still in
    /// it are read.
    pub fn send_rewritten<'a>(
        self,
        database: &Database,
        reply: &mut Reply<'_>,
        arena: &'a Arena,
        outline: Value<'a>,
        mut shown: Value<'a>,
    ) -> Result<()> {
        let keys: Vec<i64> = self.body_keys().collect();
        if shown.has("value") {
            // It is the `result` too, and a slot lets it cross once.
            let spare = ID_KEYS.len() + keys.len();
            reply.fill(spare, shown.get("value"))?;
            shown = arena.with(shown, "value", Value::Slot(spare as u32));
        }
        let outline = fold::rewrite(arena, outline, shown);
        let mut pending = vec![outline];
        while let Some(value) = pending.pop() {
            pending.extend(value.children());
            if let Value::Slot(slot) = value
                && let Some(key) = keys.get((slot as usize).wrapping_sub(ID_KEYS.len()))
            {
                bodies::get(database, *key, |body| reply.fill_packed(slot as usize, Packed::split(body)?))?;
            }
        }
        reply.push(outline)
    }
}

fn id_slots<'a>(arena: &'a Arena, run: &Run) -> [Value<'a>; 4] {
    run.shared_ids().map(|id| arena.keep(id).into())
}

/// An owned [`Stored`].
pub struct StoredBuf {
    bodies: Vec<u8>,
    value: Vec<u8>,
}

impl StoredBuf {
    /// Stores the large parts of an event's `content` and `actions` as bodies.
    pub fn of_event<'a>(database: &Database, arena: &'a Arena, run: &Run, event: Value<'a>) -> Result<Self> {
        Cutter::new(database, arena).finish(run, event, |cutter, key, value| match key {
            "content" => cutter.members(value, |cutter, key, value| match key {
                "kind" | "id" | "name" => Ok(value),
                "modelProjection" => cutter.cut(value, Side::Projection, 0),
                "result" => cutter.cut(value, Side::Result, 0),
                _ => cutter.cut(value, Side::Other, 0),
            }),
            "actions" => cutter.cut(value, Side::Other, 0),
            _ => Ok(value),
        })
    }

    /// Stores the large parts of the members named in `large` as bodies.
    pub fn of_record<'a>(
        database: &Database,
        arena: &'a Arena,
        run: &Run,
        record: Value<'a>,
        large: &[&str],
    ) -> Result<Self> {
        Cutter::new(database, arena).finish(run, record, |cutter, key, value| {
            if large.contains(&key) { cutter.cut(value, Side::Other, 0) } else { Ok(value) }
        })
    }

    pub fn as_stored(&self) -> Stored<'_> {
        Stored { bodies: &self.bodies, value: &self.value }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Projection,
    Result,
    Other,
}

struct Cutter<'d, 'a> {
    database: &'d Database,
    arena: &'a Arena,
    refs: Vec<u8>,
    count: usize,
    /// The projection's bodies that have no twin in the result yet, by key. Canonical order puts the projection first.
    unpaired: foldhash::HashMap<i64, usize>,
}

impl<'d, 'a> Cutter<'d, 'a> {
    fn new(database: &'d Database, arena: &'a Arena) -> Self {
        Self { database, arena, refs: Vec::new(), count: 0, unpaired: foldhash::HashMap::default() }
    }

    fn finish(
        mut self,
        run: &Run,
        record: Value<'a>,
        member: impl Fn(&mut Self, &str, Value<'a>) -> Result<Value<'a>>,
    ) -> Result<StoredBuf> {
        let ids = run.shared_ids();
        let outline = self.members(record, |cutter, key, value| match ID_KEYS.iter().position(|id| *id == key) {
            Some(slot) if value.as_non_empty_text() == Some(ids[slot]) => Ok(Value::Slot(slot as u32)),
            _ => member(cutter, key, value),
        })?;
        Ok(StoredBuf { bodies: self.refs, value: pack(outline) })
    }

    fn members(
        &mut self,
        object: Value<'a>,
        member: impl Fn(&mut Self, &str, Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        let Some(old) = object.as_object() else { return Ok(object) };
        let values: Result<Vec<_>> = old.entries().map(|(key, value)| member(self, key.spelled(), value)).collect();
        Ok(self.arena.object_of(old.shape, self.arena.slice(values?)))
    }

    /// Cuts inside a thin wrapper rather than around it, so that one text in two wrappers is one body.
    fn cut(&mut self, value: Value<'a>, side: Side, depth: usize) -> Result<Value<'a>> {
        if small_weight(value).is_some() {
            return Ok(value);
        }
        let children = value.children();
        let is_wrapper = depth < WRAPPER_DEPTH_MAX
            && (1..=WRAPPER_CHILDREN_MAX).contains(&children.len())
            && children.iter().filter_map(|child| small_weight(*child)).sum::<usize>() < BODY_BYTES_MIN;
        if !is_wrapper {
            return self.store_body(value, side);
        }
        let cut: Result<Vec<_>> = children.iter().map(|child| self.cut(*child, side, depth + 1)).collect();
        let cut = self.arena.slice(cut?);
        Ok(value.as_object().map_or_else(|| self.arena.array_of(cut), |old| self.arena.object_of(old.shape, cut)))
    }

    fn store_body(&mut self, value: Value<'a>, side: Side) -> Result<Value<'a>> {
        let key = bodies::put(self.database, &pack(value))?;
        let twin = if side == Side::Result { self.unpaired.remove(&key) } else { None };
        if side == Side::Projection {
            self.unpaired.insert(key, self.count);
        }
        varint::push(&mut self.refs, key as usize);
        varint::push(&mut self.refs, twin.map_or(0, |twin| twin + 1));
        self.count += 1;
        Ok(Value::Slot((ID_KEYS.len() + self.count - 1) as u32))
    }
}

/// Roughly the packed size of a value, unless it is large enough to be a body.
fn small_weight(value: Value<'_>) -> Option<usize> {
    fn spend(value: Value<'_>, budget: usize) -> Option<usize> {
        let own = 2 + value.as_str().map_or(0, str::len);
        value.children().iter().try_fold(budget.checked_sub(own)?, |budget, child| spend(*child, budget))
    }
    spend(value, BODY_BYTES_MIN).map(|left| BODY_BYTES_MIN - left)
}
