//! Removes what nothing reaches, and gives the space back. Each step is one bounded transaction.

use std::time::{Duration, Instant};

use super::marks::{Budget, Marks, Suspect};
use super::wal;
use crate::bail;
use crate::error::Result;
use crate::json::Arena;
use crate::store::facts::{Session, bodies};
use crate::store::file::Database;
use crate::store::writer::Writer;

const STEP_BYTES: i64 = 8 << 20;
const STRETCH_BODIES: usize = 256;
/// How long one step waits for the WAL's other users.
const WAL_PATIENCE: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Default)]
pub struct Reclaimed {
    pub artifacts: usize,
    pub bodies: usize,
    /// Of those bodies, as they were stored.
    pub bytes: i64,
}

#[derive(Clone, Copy)]
enum Phase {
    Marking,
    /// The bodies below this key are still to be looked at.
    Sweeping(i64),
    EmptyingWal(Instant),
    Done,
}

pub struct Reclaim {
    is_dry: bool,
    phase: Phase,
    marks: Marks,
    bodies_seen: i64,
    bodies_total: i64,
    pub reclaimed: Reclaimed,
}

impl Reclaim {
    pub fn new(database: &Database, is_dry: bool, wanted_before: f64) -> Result<Self> {
        let bodies_total = database.reading(|| bodies::count(database))?;
        let (phase, marks) = (Phase::Marking, Marks::new(wanted_before));
        Ok(Self { is_dry, phase, marks, bodies_seen: 0, bodies_total, reclaimed: Reclaimed::default() })
    }

    /// How many rows have been looked at, and of how many.
    pub fn progress(&self) -> (i64, i64) {
        let done = self.marks.rows_read + self.bodies_seen;
        (done, if self.is_done() { done } else { done.max(self.marks.rows_total + self.bodies_total) })
    }

    pub fn is_done(&self) -> bool {
        matches!(self.phase, Phase::Done)
    }

    /// After a failure it must not be stepped again, since it may have counted what was rolled back.
    pub fn step(&mut self, database: &Database) -> Result<()> {
        let budget = &mut Budget(STEP_BYTES);
        self.phase = match self.phase {
            Phase::Marking if database.reading(|| self.marks.catch_up(database, budget))? => Phase::Sweeping(i64::MAX),
            Phase::Sweeping(below) if self.is_dry => database.reading(|| self.sweep(database, below, budget))?,
            Phase::Sweeping(below) => database.writing(|| self.sweep(database, below, budget))?,
            Phase::EmptyingWal(_) if wal::empty(database, WAL_PATIENCE.min(database.busy_timeout))? => Phase::Done,
            Phase::EmptyingWal(since) if since.elapsed() >= database.busy_timeout => {
                bail!(
                    Busy,
                    "the reclaimed bytes are still in the WAL, which another connection used for longer than busyTimeoutMs"
                )
            }
            unchanged => unchanged,
        };
        match &self.marks.damage {
            Some(damage) if self.is_done() => {
                bail!(Corrupt, "no body is reclaimed until a damaged Session is rebuilt or purged. {damage}")
            }
            _ => Ok(()),
        }
    }

    fn sweep(&mut self, database: &Database, mut below: i64, budget: &mut Budget) -> Result<Phase> {
        // A writer may just have found a doomed body by its hash, or named a doomed artifact.
        if !self.marks.catch_up(database, budget)? {
            return Ok(Phase::Sweeping(below));
        }
        let budget = &mut Budget(STEP_BYTES);
        for (session_key, unnamed) in self.marks.take_unnamed(budget) {
            self.reclaimed.artifacts += unnamed.len();
            if !self.is_dry {
                delete_artifacts(database, session_key, &unnamed)?;
            }
        }
        // With any budget left, no doomed artifact is left to hold an unmarked body.
        let mut is_swept = false;
        while !is_swept && !budget.is_spent() {
            is_swept = self.sweep_stretch(database, &mut below, budget)?;
        }
        Ok(match is_swept {
            true if self.is_dry => Phase::Done,
            _ if !self.is_dry && shrink(database)? && is_swept => Phase::EmptyingWal(Instant::now()),
            _ => Phase::Sweeping(below),
        })
    }

    /// Sweeps some neighbouring bodies, and says whether they were the last. It works from the end of the file, where a
    /// freed page is cut off and none has to be moved.
    fn sweep_stretch(&mut self, database: &Database, below: &mut i64, budget: &mut Budget) -> Result<bool> {
        let (last, removed_before, mut seen) = (*below - 1, self.reclaimed.bodies, 0);
        while seen < STRETCH_BODIES && !budget.is_spent() {
            let Some(key) = bodies::last_below(database, *below)? else { break };
            (*below, seen) = (key, seen + 1);
            let bytes = if self.marks.reaches(key) { 0 } else { self.remove_body(database, key)? };
            budget.spend(if self.is_dry { 0 } else { bytes as usize });
        }
        self.bodies_seen += seen as i64;
        // SQLite merges pages only when they are two thirds empty, so small survivors are packed together again.
        if !self.is_dry && (self.reclaimed.bodies - removed_before) * 8 > seen {
            budget.spend(bodies::rewrite(database, [*below, last], 2 * page_bytes(database)?)?);
        }
        Ok(seen == 0)
    }

    fn remove_body(&mut self, database: &Database, key: i64) -> Result<i64> {
        let bytes = bodies::size(database, key)?.stored;
        if !self.is_dry {
            bodies::delete(database, key)?;
        }
        self.reclaimed.bodies += 1;
        self.reclaimed.bytes += bytes;
        Ok(bytes)
    }
}

fn delete_artifacts(database: &Database, session_key: i64, unnamed: &[Suspect]) -> Result<()> {
    let Some(session) = Session::by_key(database, session_key)? else { return Ok(()) };
    let arena = Arena::default();
    Writer::run_on(database, session.id.as_text(), |writer| {
        for suspect in unnamed {
            match writer.find_artifact(&arena, suspect.id.as_text())? {
                Some(artifact) => writer.delete_artifact(&artifact)?,
                None => return Err(session.damage("its index of artifact ids")),
            }
        }
        Ok(())
    })
}

/// Cuts free pages off the file, and says whether that was all of them. It follows every batch of deletions, because
/// SQLite searches the whole list of free pages for each one that it cuts.
fn shrink(database: &Database) -> Result<bool> {
    let pages_max = 2 * STEP_BYTES / page_bytes(database)?;
    let free_pages = database.integer("PRAGMA freelist_count", [])?.unwrap_or(0);
    database.for_each(&format!("PRAGMA incremental_vacuum({pages_max})"), [], |_| Ok(()))?;
    let left = database.integer("PRAGMA freelist_count", [])?.unwrap_or(0);
    // No progress means that someone has turned auto_vacuum off.
    Ok(left == 0 || left >= free_pages)
}

fn page_bytes(database: &Database) -> Result<i64> {
    Ok(database.integer("PRAGMA page_size", [])?.unwrap_or(1))
}
