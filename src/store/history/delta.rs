//! The changes that turn a reader's copy of the effective history into the current one.

use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::facts::{Run, Stored};
use crate::wire::Reply;

/// Writes the new events to a reply, and notes where they go as `Array.prototype.splice` would take them.
pub struct Delta<'d, 'r> {
    reply: &'d mut Reply<'r>,
    introduced_run: Option<i64>,
    /// Start, how many to remove, and how many of the reply's next events to insert.
    splices: Vec<[usize; 3]>,
}

impl<'d, 'r> Delta<'d, 'r> {
    pub fn new(reply: &'d mut Reply<'r>) -> Self {
        Self { reply, introduced_run: None, splices: Vec::new() }
    }

    /// The reply, ready for one event of `run` that takes the place of `removed` events at `index`.
    pub(super) fn place(&mut self, run: &Run, index: usize, removed: usize) -> Result<&mut Reply<'r>> {
        if self.introduced_run.replace(run.key) != Some(run.key) {
            Stored::introduce(self.reply, run)?;
        }
        self.splice(index, removed, 1);
        Ok(self.reply)
    }

    pub(super) fn splice(&mut self, index: usize, removed: usize, inserted: usize) {
        match self.splices.last_mut() {
            Some(last) if last[0] + last[2] == index => {
                *last = [last[0], last[1].saturating_add(removed), last[2] + inserted];
            }
            _ => self.splices.push([index, removed, inserted]),
        }
    }

    pub fn splices(self, arena: &Arena) -> Value<'_> {
        arena.array(self.splices.into_iter().map(|splice| arena.array(splice)))
    }
}
