//! Sorts a Session's transition records into those to fold and the targets to withhold.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashSet};

use super::{PART, check, target_event_id};
use crate::json::{self, Arena, Text, Value};

/// What the `data` of a transition row amounts to.
#[derive(Clone, Copy)]
pub enum Record<'a> {
    Readable(Value<'a>),
    /// A newer or damaged record. It may have archived its event, so that event is withheld.
    Unreadable {
        event_id: Text<'a>,
        part: Text<'a>,
    },
    /// The same, but it could be about any event.
    Unscoped,
}

impl<'a> Record<'a> {
    pub fn read(data: Value<'a>, session_id: Text<'_>) -> Self {
        let transition = data.get("transition");
        if check(transition, session_id).is_ok() {
            return Self::Readable(transition);
        }
        match (data.get("runtimeEventId").as_non_empty_text(), data.get("part").as_non_empty_text()) {
            (Some(event_id), Some(part)) => Self::Unreadable { event_id, part },
            _ => Self::Unscoped,
        }
    }

    pub fn event_id(self) -> Option<Text<'a>> {
        match self {
            Self::Readable(transition) => Some(target_event_id(transition)),
            Self::Unreadable { event_id, .. } => Some(event_id),
            Self::Unscoped => None,
        }
    }
}

#[derive(Default)]
pub struct Loaded<'a> {
    pub transitions: Vec<Value<'a>>,
    /// Target keys, each once, in the order found.
    pub unreadable_targets: Vec<Text<'a>>,
    pub unscoped_unreadable: usize,
}

pub fn target_key<'a>(arena: &'a Arena, event_id: Text<'_>, part: &str) -> Text<'a> {
    arena.spelled(&format!("{event_id}::{part}"))
}

/// The event whose tool result a target key names.
pub fn event_id_of(key: Text<'_>) -> Option<Text<'_>> {
    key.spelled().strip_suffix(PART)?.strip_suffix("::").map(Text::from_spelled)
}

pub fn load<'a>(arena: &'a Arena, records: impl IntoIterator<Item = Record<'a>>) -> Loaded<'a> {
    let mut loaded = Loaded::default();
    let mut firsts = HashMap::default();
    let (mut contested, mut withheld) = (HashSet::default(), HashSet::default());
    let mut withhold = |event_id, part| {
        let key = target_key(arena, event_id, part);
        if withheld.insert(key) {
            loaded.unreadable_targets.push(key);
        }
    };
    for record in records {
        match record {
            Record::Unscoped => loaded.unscoped_unreadable += 1,
            Record::Unreadable { event_id, part } => {
                withhold(event_id, part.spelled());
                withhold(event_id, PART);
            }
            Record::Readable(transition) => match firsts.entry(transition.get("transitionId").as_text()) {
                Entry::Vacant(first) => loaded.transitions.push(*first.insert(transition)),
                Entry::Occupied(first) if decision(arena, *first.get()) == decision(arena, transition) => {}
                // Keeping either would make the outcome depend on row order.
                Entry::Occupied(first) => {
                    contested.insert(*first.key());
                    withhold(target_event_id(*first.get()), PART);
                    withhold(target_event_id(transition), PART);
                }
            },
        }
    }
    loaded.transitions.retain(|transition| !contested.contains(&transition.get("transitionId").as_text()));
    loaded
}

/// What two records of one id must agree on.
fn decision<'a>(arena: &'a Arena, transition: Value<'a>) -> Option<String> {
    let replacement = arena.without_undefined(transition.get("replacement"));
    let timeless = arena.without(arena.without_undefined(transition), &["createdAt"]);
    json::canonical(arena.with(timeless, "replacement", replacement)).ok()
}

impl<'a> Loaded<'a> {
    pub fn to_value(&self, arena: &'a Arena) -> Value<'a> {
        crate::object!(arena, {
            "transitions": arena.array(self.transitions.iter().copied()),
            "unreadableTargets": arena.array(self.unreadable_targets.iter().copied()),
            "unscopedUnreadable": self.unscoped_unreadable,
        })
    }
}
