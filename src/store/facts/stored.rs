//! A record as it is stored: an outline with slots, and the keys of the bodies that fill them.
//!
//! The first four slots are the run's ids. Because large values lie apart from the outline, an archived result can be
//! served without reading its body.

use super::{Run, bodies};
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::file::{Checksum, Database, compression};
use crate::wire::{Packed, Reply, varint};
use crate::{error, fold};

/// The keys of [`Run::shared_ids`].
pub(super) const ID_KEYS: [&str; 4] = ["sessionId", "runId", "invocationId", "turnId"];

#[derive(Clone, Copy)]
pub struct Stored<'r> {
    /// For each body, two varints: its key, and 1 + the index of its twin or 0.
    pub bodies: &'r [u8],
    /// The outline, packed and compressed.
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

    /// Lends `read` the outline's packed bytes.
    pub fn with_outline<T>(self, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
        let outcome = compression::decompress_outline(self.value, read);
        outcome.ok_or_else(|| error!(Corrupt, "a stored record does not decompress"))?
    }

    pub(super) fn unpack<'a>(self, arena: &'a Arena, slots: &[Value<'a>]) -> Result<Value<'a>> {
        self.with_outline(|outline| Packed::split(outline)?.unpack(arena, slots))
    }

    /// The record with a [`Value::Slot`] for each body. An event's envelope, its `refs` and its content's `kind`, `id`
    /// and `name` are always in it.
    pub fn outline<'a>(self, arena: &'a Arena, run: &Run) -> Result<Value<'a>> {
        self.unpack(arena, &id_slots(arena, run))
    }

    pub fn load<'a>(self, database: &Database, arena: &'a Arena, run: &Run) -> Result<Value<'a>> {
        let mut slots = id_slots(arena, run).to_vec();
        for (key, twin) in self.body_refs() {
            slots.push(match twin.and_then(|twin| slots.get(ID_KEYS.len() + twin)) {
                Some(value) => *value,
                None => bodies::get(database, key, |body| Packed::split(body)?.unpack(arena, &[]))?,
            });
        }
        self.unpack(arena, &slots)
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
        self.with_outline(|outline| reply.push_packed(Packed::split(outline)?))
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

pub(super) fn id_slots<'a>(arena: &'a Arena, run: &Run) -> [Value<'a>; 4] {
    run.shared_ids().map(|id| arena.keep(id).into())
}
