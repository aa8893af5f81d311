//! The fold over the caller's values, as `lib/projection/fold.ts` lays them out.

use super::projection::base_of;
use crate::digest::{Digest, Message};
use crate::error::Result;
use crate::fold::{self, Call, Link, Target};
use crate::json::{self, Arena, Value};

/// A transition's id, predecessor and source digest, its target's call id and tool, and its replacement.
type LinkFields<'a> = [Value<'a>; 6];

/// A tool result whose digests are computed from the caller's values.
struct Hashed<'a> {
    base: Digest,
    call: Call<'a>,
    links: &'a [LinkFields<'a>],
}

impl<'a> Hashed<'a> {
    fn replacement(&self, link: usize) -> Value<'a> {
        let [.., replacement] = self.links[link];
        replacement
    }
}

impl Target for Hashed<'_> {
    fn is_tool_result(&self) -> bool {
        true
    }

    fn is_unreadable(&self) -> bool {
        false
    }

    fn call(&self) -> Call<'_> {
        self.call
    }

    fn base_digest(&mut self) -> Result<Option<Digest>> {
        Ok(Some(self.base))
    }

    fn replacement_digest(&mut self, link: usize) -> Result<Digest> {
        Digest::of_value(self.replacement(link))
    }
}

/// For each tool result, the indexes of the transitions that apply, root first; `null` if it has no base.
///
/// A result is one flat list: the source of its base, its call id and tool, then the fields of each link.
pub fn chains<'a>(arena: &'a Arena, results: &[Value<'a>]) -> Result<Value<'a>> {
    let base =
        |result: &Value<'a>| Ok(base_of(arena, result.items().first().copied().unwrap_or_default())?.projection(arena));
    let bases = results.iter().map(base).collect::<Result<Vec<_>>>()?;
    let mut digests =
        Digest::of_each(&bases.iter().flatten().copied().map(Message::Value).collect::<Vec<_>>())?.into_iter();
    let chain = |(result, base): (&Value<'a>, Option<_>)| match (result.items(), base.and_then(|_| digests.next())) {
        ([_, id, name, links @ ..], Some(base)) => {
            walk(arena, Hashed { base, call: call(*id, *name), links: links.as_chunks().0 })
        }
        _ => Ok(Value::Null),
    };
    Ok(arena.array(results.iter().zip(bases).map(chain).collect::<Result<Vec<_>>>()?))
}

fn call<'a>(id: Value<'a>, name: Value<'a>) -> Call<'a> {
    Call { id: id.as_text(), name: name.as_text() }
}

fn walk<'a>(arena: &'a Arena, mut result: Hashed<'a>) -> Result<Value<'a>> {
    let link = |&[id, previous_id, source_digest, call_id, tool, _]: &LinkFields<'a>| Link {
        id: id.as_text().unwrap_or_default(),
        previous_id: previous_id.as_text(),
        source_digest: source_digest.as_text().unwrap_or_default(),
        call: call(call_id, tool),
    };
    let links: Vec<_> = result.links.iter().map(link).collect();
    let applied = fold::fold_event(&mut result, &links)?.applied;
    // The last link's digest is never needed, but a replacement that has none must not be shown.
    if let Some(&last) = applied.last() {
        json::write(&mut 0, result.replacement(last), json::KeyOrder::Canonical)?;
    }
    Ok(arena.array(applied))
}
