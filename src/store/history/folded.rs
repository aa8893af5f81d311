//! One stored event under the fold.

use foldhash::HashMap;

use super::Source;
use crate::base::{self, Base};
use crate::digest::Digest;
use crate::error::Result;
use crate::fold::{self, Call, Link, Outcome, Target};
use crate::json::{Arena, Value};
use crate::projection;
use crate::store::facts::events::EventRow;
use crate::store::facts::{Run, Summary, Traits};

pub struct Folded<'a> {
    /// The event, with slots in place of its bodies.
    pub outline: Value<'a>,
    pub group: Vec<Value<'a>>,
    /// A record that names the event cannot be read.
    pub is_unreadable: bool,
    pub outcome: Outcome,
    /// Fixed when the event was stored, so the fold never needs its body.
    pub base_digest: Option<Digest>,
}

impl Target for &Folded<'_> {
    fn is_tool_result(&self) -> bool {
        projection::is_tool_result(self.outline.get("content"))
    }

    fn is_unreadable(&self) -> bool {
        self.is_unreadable
    }

    fn call(&self) -> Call<'_> {
        Call::of(self.outline.get("content"))
    }

    fn base_digest(&mut self) -> Result<Option<Digest>> {
        Ok(self.base_digest)
    }

    fn replacement_digest(&mut self, link: usize) -> Result<Digest> {
        Digest::of_value(self.group[link].get("replacement"))
    }
}

impl<'a> Folded<'a> {
    pub fn of_row(source: Source<'_>, arena: &'a Arena, run: &Run, row: &EventRow<'_>) -> Result<Self> {
        Self::new(source, arena, row.stored.outline(arena, run)?, row.summary.traits, row.base_digest)
    }

    pub fn new(
        source: Source<'_>,
        arena: &'a Arena,
        outline: Value<'a>,
        traits: Traits,
        base_digest: Option<Digest>,
    ) -> Result<Self> {
        let (id, catalog) = (outline.get("id").as_text().unwrap_or_default(), source.catalog);
        let (group, is_unreadable) = catalog.records.load_group(source.database, arena, &catalog.directory, id)?;
        // The pure fold throws on such an event. One of them must not cost the whole Session, so it is withheld.
        let is_unreadable = is_unreadable || (traits.contains(Traits::UNPROJECTABLE) && !group.is_empty());
        let mut folded = Self { outline, group, is_unreadable, outcome: Outcome::default(), base_digest };
        let links: Vec<_> = folded.group.iter().map(|transition| Link::of(*transition)).collect();
        folded.outcome = fold::fold_event(&mut &folded, &links)?;
        Ok(folded)
    }

    /// The applied chain, root first.
    pub fn applied(&self) -> impl DoubleEndedIterator<Item = Value<'a>> + ExactSizeIterator {
        self.outcome.applied.iter().map(|link| self.group[*link])
    }

    pub fn rejected(&self) -> impl Iterator<Item = Value<'a>> {
        self.outcome.rejected.iter().map(|link| self.group[*link])
    }

    /// What is shown in place of the event's own result.
    pub fn replacement(&self, arena: &'a Arena) -> Option<Value<'a>> {
        let last = self.applied().next_back().map(|transition| transition.get("replacement"));
        if self.outcome.withheld { Some(projection::failure(arena)) } else { last }
    }

    pub fn summary(&self, arena: &'a Arena, stored: Summary) -> Result<Summary> {
        self.replacement(arena).map_or(Ok(stored), |shown| stored.showing(arena, shown))
    }

    /// The projection that the model sees. Only an event that nothing replaces has its body read.
    pub fn projection(
        &self,
        source: Source<'_>,
        arena: &'a Arena,
        run: &Run,
        row: &EventRow<'_>,
    ) -> Result<Option<Value<'a>>> {
        self.replacement(arena).map_or_else(|| Self::base(source, arena, run, row), |shown| Ok(Some(shown)))
    }

    /// The projection that the event starts from, if it is a tool result that has one.
    pub fn base(source: Source<'_>, arena: &'a Arena, run: &Run, row: &EventRow<'_>) -> Result<Option<Value<'a>>> {
        if row.base_digest.is_none() {
            return Ok(None);
        }
        let content = row.stored.load(source.database, arena, run)?.get("content");
        Ok(Base::or_failure(base::of(arena, content, source.session.id.as_text()), arena))
    }

    /// Each rejected transition, and why the fold refused it.
    pub fn refusals(&self) -> impl Iterator<Item = (Value<'a>, &'static str)> {
        let call = Call::of(self.outline.get("content"));
        // For each point of the chain, the link that went on from it.
        let mut taken: HashMap<_, _> =
            self.applied().map(Link::of).map(|link| (link.previous_id, Some(link))).collect();
        taken.entry(self.applied().next_back().map(|last| Link::of(last).id)).or_insert(None);
        self.rejected().map(move |transition| {
            let link = Link::of(transition);
            let reason = match taken.get(&link.previous_id) {
                _ if self.is_unreadable => "target_withheld",
                _ if self.base_digest.is_none() => "no_base_projection",
                _ if link.call != call => "tool_call_mismatch",
                None => "predecessor_not_applied",
                Some(Some(winner)) if winner.source_digest == link.source_digest => "lost_to_rival",
                Some(_) => "source_digest_mismatch",
            };
            (transition, reason)
        })
    }
}
