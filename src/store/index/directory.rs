//! A Session's runs in listing order, kept current at the cost of the ones that changed.

use std::cmp::Ordering;

use foldhash::HashMap;

use crate::error::Result;
use crate::json::{Text, TextBuf};
use crate::store::facts::{Run, Session};
use crate::store::file::{Database, Tally};

#[derive(Default)]
pub struct Directory {
    /// The Session's key and epoch. Nothing learnt under other ones still holds.
    source: (i64, i64),
    revision: i64,
    tally: Tally,
    runs: HashMap<i64, Run>,
    keys_by_id: HashMap<TextBuf, i64>,
    /// Invocations by `openedAt` and then id, and after them the runs that never opened.
    order: Vec<i64>,
    generation: u64,
}

/// Invocation ids are compared as bytes, as Maka's SQL does.
fn compare(left: &Run, right: &Run) -> Ordering {
    fn ids(run: &Run) -> [&str; 2] {
        [run.invocation_id.as_text().spelled(), run.id.as_text().spelled()]
    }
    (right.index.is_listed().cmp(&left.index.is_listed()))
        .then(left.index.opened_at.total_cmp(&right.index.opened_at))
        .then_with(|| ids(left).cmp(&ids(right)))
}

impl Directory {
    pub fn refresh(&mut self, database: &Database, session: &Session) -> Result<()> {
        if self.source != (session.key, session.epoch) {
            self.forget();
            self.source = (session.key, session.epoch);
        }
        if self.revision != session.revision {
            self.absorb(Run::changed_since(database, session, self.revision)?);
            self.revision = session.revision;
        }
        if self.tally != session.run_index {
            self.forget();
            return Err(session.damage("its index of runs (a rebuild mends it)"));
        }
        Ok(())
    }

    fn forget(&mut self) {
        *self = Self { generation: self.generation + 1, ..Self::default() };
    }

    fn absorb(&mut self, changed: Vec<Run>) {
        let mut is_sorted = true;
        for run in changed {
            self.tally.add(run.saved_checksum());
            if let Some(old) = self.runs.get(&run.key) {
                self.tally.remove(old.saved_checksum());
                if compare(old, &run).is_ne() || old.index.opening != run.index.opening {
                    self.generation += 1;
                    is_sorted = false;
                }
            } else {
                is_sorted &= self.order.last().is_none_or(|last| compare(&self.runs[last], &run).is_lt());
                self.order.push(run.key);
                self.keys_by_id.insert(run.id.clone(), run.key);
            }
            self.runs.insert(run.key, run);
        }
        if !is_sorted {
            self.order.sort_by(|left, right| compare(&self.runs[left], &self.runs[right]));
        }
    }

    /// Changes when a known run has moved or gone, after which nothing built on the old order holds.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn get(&self, key: i64) -> Option<&Run> {
        self.runs.get(&key)
    }

    pub fn find(&self, run_id: Text<'_>) -> Option<&Run> {
        self.get(*self.keys_by_id.get(run_id.spelled())?)
    }

    /// Every run: the invocations first, in listing order.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.order.iter().map(|key| &self.runs[key])
    }

    pub fn invocations(&self) -> impl DoubleEndedIterator<Item = &Run> {
        self.runs().filter(|run| run.index.is_listed())
    }

    pub const LISTING_ORDER: fn(&Run, &Run) -> Ordering = compare;

    /// Orders two runs as [`runs`](Self::runs) does.
    pub fn compare(&self, left: i64, right: i64) -> Ordering {
        self.get(left).zip(self.get(right)).map_or(Ordering::Equal, |(left, right)| compare(left, right))
    }
}
