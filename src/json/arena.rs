//! Where values live for the length of one call, and how new ones are built.

use std::cell::{Cell, RefCell};

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

use super::{Array, Extent, Object, Shape, Text, Value, compare_keys, spell};

#[derive(Default)]
pub struct Arena {
    memory: Bump,
    spelling: RefCell<String>,
}

/// An object literal. A member whose value is `Undefined` or `None` is left out.
///
/// `object!(arena, {"kind": "text", "text": text})`
#[macro_export]
macro_rules! object {
    ($arena:expr, {$($key:literal: $value:expr),* $(,)?}) => {
        $arena.object(
            [$(($crate::json::Text::from_spelled($key), $crate::json::Value::from($value))),*]
                .into_iter()
                .filter(|(_, value)| !value.is_undefined()),
        )
    };
}

impl Arena {
    /// Frees every value, keeping memory for the next ones.
    pub fn reset(&mut self) {
        self.memory.reset();
    }

    /// Lends `work` this thread's arena, since growing a new one costs a small call more than its work.
    pub fn lend<T>(work: impl FnOnce(&Self) -> T) -> T {
        const BYTES_KEPT_MAX: usize = 4 << 20;
        thread_local! {
            static IDLE: Cell<Arena> = Cell::default();
        }
        let mut arena = IDLE.take();
        let outcome = work(&arena);
        if arena.memory.allocated_bytes() + arena.spelling.get_mut().capacity() <= BYTES_KEPT_MAX {
            arena.reset();
            IDLE.set(arena);
        }
        outcome
    }

    pub fn slice<T: Copy>(&self, items: impl IntoIterator<Item = T>) -> &[T] {
        let items = items.into_iter();
        // A filtered list of members would otherwise grow several times.
        let (least, most) = items.size_hint();
        let mut slice = ArenaVec::with_capacity_in(most.unwrap_or(0).min(16).max(least), &self.memory);
        items.for_each(|item| slice.push(item));
        slice.into_bump_slice()
    }

    /// A slice of `length` items, unless making one fails.
    pub fn try_slice<T: Copy, E>(&self, length: usize, mut item: impl FnMut() -> Result<T, E>) -> Result<&[T], E> {
        self.memory.alloc_slice_try_fill_with(length, |_| item()).map(|items| &*items)
    }

    /// Room for `count` values, each `Undefined` until it is set.
    #[inline(always)]
    pub fn places(&self, count: usize) -> &mut [Value<'_>] {
        self.memory.alloc_slice_fill_with(count, |_| Value::Undefined)
    }

    #[inline(always)]
    pub fn alloc<T>(&self, value: T) -> &mut T {
        self.memory.alloc(value)
    }

    pub fn bytes(&self, bytes: &[u8]) -> &[u8] {
        self.memory.alloc_slice_copy(bytes)
    }

    pub fn str(&self, text: &str) -> &str {
        self.memory.alloc_str(text)
    }

    /// Keeps text that is already spelled, such as a `format!` of literals and other [`Text`]s.
    pub fn spelled(&self, spelled: &str) -> Text<'_> {
        Text::from_spelled(self.str(spelled))
    }

    pub fn keep(&self, text: Text<'_>) -> Text<'_> {
        self.spelled(text.spelled())
    }

    /// Any UTF-8 text as a string.
    pub fn text(&self, text: &str) -> Text<'_> {
        self.spell(|spelled| spell::push_str(spelled, text))
    }

    pub fn text_from_units(&self, units: &[u16]) -> Text<'_> {
        self.spell(|spelled| spell::push_utf16(spelled, units))
    }

    fn spell(&self, push: impl FnOnce(&mut String)) -> Text<'_> {
        let mut spelled = self.spelling.borrow_mut();
        spelled.clear();
        push(&mut spelled);
        self.spelled(&spelled)
    }

    pub fn shape<'a>(&'a self, keys: &'a [Text<'a>]) -> &'a Shape<'a> {
        let canonical_order = self.memory.alloc_slice_fill_iter(0..keys.len() as u32);
        canonical_order.sort_unstable_by(|&left, &right| compare_keys(keys[left as usize], keys[right as usize]));
        let key_bytes = keys.iter().map(|key| key.spelled().len()).sum();
        self.alloc(Shape { keys, is_sorted: canonical_order.is_sorted(), canonical_order, key_bytes })
    }

    pub fn array<'a>(&'a self, items: impl IntoIterator<Item = impl Into<Value<'a>>>) -> Value<'a> {
        self.array_of(self.slice(items.into_iter().map(Into::into)))
    }

    pub fn array_of<'a>(&'a self, items: &'a [Value<'a>]) -> Value<'a> {
        Value::Array(self.alloc(Array { items, plain: true, origin: None, inside: Extent::of(items) }))
    }

    /// An object with exactly these members, `Undefined` ones too.
    pub fn object<'a>(&'a self, entries: impl Iterator<Item = (Text<'a>, Value<'a>)> + Clone) -> Value<'a> {
        let shape = self.shape(self.slice(entries.clone().map(|(key, _)| key)));
        self.object_of(shape, self.slice(entries.map(|(_, value)| value)))
    }

    pub fn object_of<'a>(&'a self, shape: &'a Shape<'a>, values: &'a [Value<'a>]) -> Value<'a> {
        Value::Object(self.alloc(Object { shape, values, plain: true, origin: None, inside: Extent::of(values) }))
    }

    /// `{...object, [key]: value}`: an existing key keeps its place and a new one goes last.
    pub fn with<'a>(&'a self, object: Value<'a>, key: &'static str, value: impl Into<Value<'a>>) -> Value<'a> {
        let (key, value) = (Text::from_spelled(key), value.into());
        let Some(old) = object.as_object() else { return self.object([(key, value)].into_iter()) };
        if !object.has(key.spelled()) {
            return self.object(old.entries().chain([(key, value)]));
        }
        self.object_of(old.shape, self.slice(old.entries().map(|(own, old)| if own == key { value } else { old })))
    }

    /// A shallow copy without these keys. Anything but an object is returned as it is.
    pub fn without<'a>(&'a self, object: Value<'a>, keys: &[&str]) -> Value<'a> {
        let Some(old) = object.as_object() else { return object };
        self.object(old.entries().filter(|(key, _)| !keys.contains(&key.spelled())))
    }

    /// A shallow copy without the members that hold `undefined`. Anything but an object is returned as it is.
    pub fn without_undefined<'a>(&'a self, object: Value<'a>) -> Value<'a> {
        let Some(old) = object.as_object() else { return object };
        self.object(old.entries().filter(|(_, value)| !value.is_undefined()))
    }

    /// An object of those of these members that are present, in this order.
    pub fn pick<'a>(&'a self, object: Value<'a>, keys: &[&'static str]) -> Value<'a> {
        let members = keys.iter().map(|key| (Text::from_spelled(key), object.get(key)));
        self.object(members.filter(|(_, value)| !value.is_undefined()))
    }

    /// The members of `first`, then those of `second`. They must share no key.
    pub fn merge<'a>(&'a self, first: Value<'a>, second: Value<'a>) -> Value<'a> {
        self.object([first, second].into_iter().filter_map(Value::as_object).flat_map(Object::entries))
    }

    /// A new array or object whose children went through `change`. Anything else is returned as it is.
    pub fn map_children<'a>(&'a self, value: Value<'a>, change: impl FnMut(Value<'a>) -> Value<'a>) -> Value<'a> {
        let changed = value.children().iter().copied().map(change);
        match value {
            Value::Array(_) => self.array_of(self.slice(changed)),
            Value::Object(object) => self.object_of(object.shape, self.slice(changed)),
            _ => value,
        }
    }

    /// A copy that shares no object with the caller's value.
    pub fn deep_copy<'a>(&'a self, value: Value<'a>) -> Value<'a> {
        self.map_children(value, |child| self.deep_copy(child))
    }
}
