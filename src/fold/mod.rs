//! The fold: which of an event's transitions apply. The answer does not depend on their order or repetition.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection;

/// The fields of a transition that choose a chain.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub id: Text<'a>,
    pub previous_id: Option<Text<'a>>,
    pub source_digest: Text<'a>,
    pub call: Call<'a>,
}

/// The tool call that a result answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Call<'a> {
    pub id: Option<Text<'a>>,
    pub name: Option<Text<'a>>,
}

impl<'a> Call<'a> {
    pub fn of(content: Value<'a>) -> Self {
        Self { id: content.get("id").as_text(), name: content.get("name").as_text() }
    }
}

impl<'a> Link<'a> {
    pub fn of(transition: Value<'a>) -> Self {
        let target = transition.get("target");
        Self {
            id: transition.get("transitionId").as_text().unwrap_or_default(),
            previous_id: transition.get("previousTransitionId").as_text(),
            source_digest: transition.get("sourceProjectionDigest").as_text().unwrap_or_default(),
            call: Call { id: target.get("toolCallId").as_text(), name: target.get("toolName").as_text() },
        }
    }

    /// The point of a chain that this link would continue from.
    fn origin(&self) -> (Option<&'a str>, &'a str) {
        (self.previous_id.map(Text::spelled), self.source_digest.spelled())
    }
}

/// A group of links, sorted so that each step of a walk is a binary search.
pub struct Chain<'g, 'a> {
    links: &'g [Link<'a>],
    /// The links for this call, by the hash of their predecessor's id: rivals together, the winner first.
    ranked: Vec<(u64, usize)>,
    /// For the first place of each set of rivals, how many of them are used.
    used: Vec<usize>,
}

/// Ids share a long prefix, so comparing their hashes is far cheaper. No outcome depends on it.
fn hash(id: Option<Text<'_>>) -> u64 {
    FixedState::default().hash_one(id)
}

impl<'g, 'a> Chain<'g, 'a> {
    pub fn new(links: &'g [Link<'a>], call: Call<'_>) -> Self {
        let for_call = links.iter().enumerate().filter(|(_, link)| link.call == call);
        let mut ranked: Vec<_> = for_call.map(|(index, link)| (hash(link.previous_id), index)).collect();
        // Rivals are ranked by id because two writers' clocks need not agree.
        let rank = |index: usize| (links[index].origin(), links[index].id, index);
        ranked.sort_unstable_by(|left, right| left.0.cmp(&right.0).then_with(|| rank(left.1).cmp(&rank(right.1))));
        Self { links, used: vec![0; ranked.len()], ranked }
    }

    /// Takes the unused link that wins at this point.
    pub fn next(&mut self, previous_id: Option<Text<'_>>, digest: &str) -> Option<usize> {
        let (key, origin) = (hash(previous_id), (previous_id.map(Text::spelled), digest));
        let is_before = |&(own, index): &(u64, usize)| own < key || (own == key && self.links[index].origin() < origin);
        let first = self.ranked.partition_point(is_before);
        let (_, winner) = *self.ranked.get(first + self.used.get(first)?)?;
        (self.links[winner].origin() == origin).then(|| {
            self.used[first] += 1;
            winner
        })
    }

    /// False if no link names `id` as its predecessor.
    fn may_continue(&self, id: Text<'_>) -> bool {
        self.ranked.binary_search_by_key(&hash(Some(id)), |(key, _)| *key).is_ok()
    }
}

/// An event that has transitions or an unreadable record, and where its digests come from.
pub trait Target {
    fn is_tool_result(&self) -> bool;
    /// Whether a record that names the event cannot be read.
    fn is_unreadable(&self) -> bool;
    fn call(&self) -> Call<'_>;
    /// `None` if the event has no base projection.
    fn base_digest(&mut self) -> Result<Option<Digest>>;
    /// Asked only of a link that another may follow, so most replacements are never hashed.
    fn replacement_digest(&mut self, link: usize) -> Result<Digest>;
}

/// What becomes of one event. The lists hold indexes into its group.
#[derive(Default)]
pub struct Outcome {
    /// The event is shown as the failure projection.
    pub withheld: bool,
    /// The chain, root first. The event is shown as the last one's replacement.
    pub applied: Vec<usize>,
    pub rejected: Vec<usize>,
}

pub fn fold_event(target: &mut impl Target, group: &[Link<'_>]) -> Result<Outcome> {
    let unreadable = target.is_unreadable();
    let walks = target.is_tool_result() && !unreadable && !group.is_empty();
    let mut applied = Vec::new();
    let mut unused = vec![true; group.len()];
    if let Some(base) = if walks { target.base_digest()? } else { None } {
        let mut chain = Chain::new(group, target.call());
        let (mut previous_id, mut digest) = (None, base);
        while let Some(winner) = chain.next(previous_id, digest.spell(&mut [0; _])) {
            applied.push(winner);
            unused[winner] = false;
            if !chain.may_continue(group[winner].id) {
                break;
            }
            (previous_id, digest) = (Some(group[winner].id), target.replacement_digest(winner)?);
        }
    }
    let rejected = (0..group.len()).filter(|&index| unused[index]).collect();
    Ok(Outcome { withheld: unreadable && target.is_tool_result(), applied, rejected })
}

/// The event, showing `shown` in place of its result.
pub fn rewrite<'a>(arena: &'a Arena, event: Value<'a>, shown: Value<'a>) -> Value<'a> {
    let content = arena.with(event.get("content"), "result", projection::legacy_value(arena, shown));
    arena.with(event, "content", arena.with(content, "modelProjection", shown))
}

#[cfg(test)]
mod tests;
