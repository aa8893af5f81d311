//! The effective history in outline: a few bytes for each event, from which a refresh works out what changed.

use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};

use super::{Delta, Folded, Source};
use crate::error::Result;
use crate::json::{Arena, Text, TextBuf, Value};
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Run, Sharing, Summary, Traits, snapshots};
use crate::store::file::Tally;

pub struct Entry {
    /// In its run. A snapshot has none.
    pub sequence: Option<i64>,
    /// As the model sees it.
    pub summary: Summary,
    /// A collision only costs a needless fold.
    id_hash: u64,
    verdict: Option<Box<Verdict>>,
}

impl Entry {
    pub fn is_withheld(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.withheld.is_some())
    }
}

/// The ids that the fold lists for one event.
struct Verdict {
    applied: Vec<TextBuf>,
    rejected: Vec<TextBuf>,
    withheld: Option<TextBuf>,
}

impl Verdict {
    fn of(folded: &Folded<'_>) -> Box<Self> {
        let text = |value: Value<'_>, key| value.get(key).as_text().unwrap_or_default().to_buf();
        Box::new(Self {
            applied: folded.applied().map(|transition| text(transition, "transitionId")).collect(),
            rejected: folded.rejected().map(|transition| text(transition, "transitionId")).collect(),
            withheld: folded.outcome.withheld.then(|| text(folded.outline, "id")),
        })
    }
}

/// One run's part of the history.
#[derive(Default)]
struct Segment {
    /// The run's checksum when it was last read.
    version: i64,
    events: Tally,
    entries: Vec<Entry>,
    has_snapshots: bool,
}

#[derive(Default)]
pub struct Replica {
    /// Leaves out the runs of other Turns.
    turn_id: Option<TextBuf>,
    /// The directory's generation, the Session's revision and its number of records at the last refresh.
    seen: Option<(u64, i64, usize)>,
    segments: HashMap<i64, Segment>,
    /// No entry before this one has changed since [`Replica::take_stable_length`].
    stable_length: usize,
    verdicts_changed: bool,
}

fn hash_id(id: Text<'_>) -> u64 {
    foldhash::fast::FixedState::default().hash_one(id)
}

impl Replica {
    pub fn of_turn(turn_id: Option<Text<'_>>) -> Self {
        Self { turn_id: turn_id.map(Text::to_buf), ..Self::default() }
    }

    /// Catches up, and tells `delta` how to. After an error the next refresh starts from nothing.
    pub fn refresh(&mut self, source: Source<'_>, delta: Option<&mut Delta<'_, '_>>) -> Result<()> {
        let (directory, records) = (&source.catalog.directory, &source.catalog.records);
        records.require_scoped()?;
        let now = (directory.generation(), source.session.revision, records.rows().len());
        if self.seen == Some(now) {
            return Ok(());
        }
        let mut pass =
            Pass { source, delta, arena: Arena::default(), start: 0, first_change: usize::MAX, judged: false };
        let retargeted: HashSet<u64> = match self.seen.take() {
            Some((generation, _, known)) if generation == now.0 => records.targets_since(known).map(hash_id).collect(),
            _ => {
                pass.remove(0, usize::MAX);
                pass.judged = true;
                self.segments.clear();
                HashSet::default()
            }
        };
        for run in source.inline_runs().filter(|run| self.turn_id.as_ref().is_none_or(|turn| *turn == run.turn_id)) {
            let segment = self.segments.entry(run.key).or_default();
            pass.update(run, segment, &retargeted)?;
            pass.start += segment.entries.len();
        }
        self.stable_length = self.stable_length.min(pass.first_change);
        self.verdicts_changed |= pass.judged;
        self.seen = Some(now);
        Ok(())
    }

    /// Each run of the history with its entries, in order.
    pub fn runs<'r>(&'r self, source: Source<'r>) -> impl Iterator<Item = (&'r Run, &'r [Entry])> {
        source.inline_runs().filter_map(|run| Some((run, self.segments.get(&run.key)?.entries.as_slice())))
    }

    pub fn entries<'r>(&'r self, source: Source<'r>) -> impl Iterator<Item = (&'r Run, &'r Entry)> {
        self.runs(source).flat_map(|(run, entries)| entries.iter().map(move |entry| (run, entry)))
    }

    /// What all the events that belong in a prompt cost.
    pub fn tokens(&self) -> u64 {
        let summaries = self.segments.values().flat_map(|segment| &segment.entries).map(|entry| entry.summary);
        summaries.filter(|summary| summary.is_visible()).map(|summary| u64::from(summary.tokens)).sum()
    }

    /// How many leading entries are as they were when this was last asked.
    pub fn take_stable_length(&mut self) -> usize {
        std::mem::replace(&mut self.stable_length, usize::MAX)
    }

    /// `{applied, rejected, withheld}`, if they may have changed since this was last asked.
    pub fn take_lists<'a>(&mut self, source: Source<'_>, arena: &'a Arena) -> Option<Value<'a>> {
        if !std::mem::take(&mut self.verdicts_changed) {
            return None;
        }
        let verdicts: Vec<_> = self.entries(source).filter_map(|(_, entry)| entry.verdict.as_deref()).collect();
        let list = |ids: fn(&Verdict) -> &[TextBuf]| {
            arena.array(verdicts.iter().flat_map(|verdict| ids(verdict)).map(|id| arena.keep(id.as_text())))
        };
        Some(crate::object!(arena, {
            "applied": list(|verdict| &verdict.applied),
            "rejected": list(|verdict| &verdict.rejected),
            "withheld": list(|verdict| verdict.withheld.as_slice()),
        }))
    }
}

/// One refresh, as it goes through the runs in order.
struct Pass<'s, 'p, 'd, 'r> {
    source: Source<'s>,
    delta: Option<&'p mut Delta<'d, 'r>>,
    arena: Arena,
    /// Where the current run starts in the whole history.
    start: usize,
    first_change: usize,
    /// An event gained, lost or changed its verdict.
    judged: bool,
}

impl Pass<'_, '_, '_, '_> {
    fn update(&mut self, run: &Run, segment: &mut Segment, retargeted: &HashSet<u64>) -> Result<()> {
        let is_stale = |entry: &Entry| retargeted.contains(&entry.id_hash);
        if segment.version == run.saved_checksum() && (retargeted.is_empty() || !segment.entries.iter().any(is_stale)) {
            return Ok(());
        }
        // With the snapshots out of the way, an event's place is its sequence number.
        if segment.has_snapshots {
            for (index, entry) in segment.entries.iter().enumerate().rev().filter(|(_, entry)| entry.sequence.is_none())
            {
                self.judged |= entry.verdict.is_some();
                self.remove(index, 1);
            }
            segment.entries.retain(|entry| entry.sequence.is_some());
        }
        let database = self.source.database;
        if !retargeted.is_empty() {
            for (sequence, entry) in (1..).zip(&mut segment.entries).filter(|(_, entry)| is_stale(entry)) {
                *entry = events::at(database, run, sequence, |row| self.show(run, row, 1))?;
            }
        }
        events::scan(database, run, segment.events, |row| {
            self.show(run, row, 0).map(|entry| segment.entries.push(entry))
        })?;
        (segment.version, segment.events) = (run.saved_checksum(), run.index.events);
        self.add_snapshots(run, segment)
    }

    fn remove(&mut self, index: usize, count: usize) {
        self.first_change = self.first_change.min(self.start + index);
        if let Some(delta) = &mut self.delta {
            delta.splice(self.start + index, count, 0);
        }
    }

    /// Folds one durable event, and sends it in place of `removed` others.
    fn show(&mut self, run: &Run, row: &EventRow<'_>, removed: usize) -> Result<Entry> {
        let (database, sequence) = (self.source.database, row.position.sequence());
        let index = self.start + sequence as usize - 1;
        self.first_change = self.first_change.min(index);
        let mut entry =
            Entry { sequence: Some(sequence), summary: row.summary, id_hash: hash_id(row.id), verdict: None };
        let mut rewritten = None;
        if self.source.catalog.records.names(row.id) {
            self.arena.reset();
            let folded = Folded::of_row(self.source, &self.arena, run, row)?;
            (entry.summary, entry.verdict) = (folded.summary(&self.arena, row.summary)?, Some(Verdict::of(&folded)));
            rewritten = folded.replacement(&self.arena).map(|shown| (folded.outline, shown));
            self.judged = true;
        }
        if let Some(delta) = &mut self.delta {
            let reply = delta.place(run, index, removed)?;
            match rewritten {
                Some((outline, shown)) => row.stored.send_rewritten(database, reply, &self.arena, outline, shown)?,
                None => row.stored.send(database, reply, Sharing::Allowed)?,
            }
        }
        Ok(entry)
    }

    fn add_snapshots(&mut self, run: &Run, segment: &mut Segment) -> Result<()> {
        let snapshots = snapshots::load(self.source.database, &self.arena, run)?;
        segment.has_snapshots = !snapshots.is_empty();
        for (earlier, snapshot) in snapshots.into_iter().enumerate() {
            let index = (snapshot.anchor as usize + earlier).min(segment.entries.len());
            let id = snapshot.event.get("id").as_text().unwrap_or_default();
            let summary = Summary { traits: Traits::PARTIAL, tokens: 0 };
            let mut entry = Entry { sequence: None, summary, id_hash: hash_id(id), verdict: None };
            if self.source.catalog.records.names(id) {
                let folded = Folded::new(self.source, &self.arena, snapshot.event, summary.traits, None)?;
                entry.verdict = Some(Verdict::of(&folded));
                self.judged = true;
            }
            self.first_change = self.first_change.min(self.start + index);
            if let Some(delta) = &mut self.delta {
                delta.place(run, self.start + index, 0)?.push(snapshot.event)?;
            }
            segment.entries.insert(index, entry);
        }
        Ok(())
    }
}
