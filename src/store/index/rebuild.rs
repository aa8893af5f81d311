//! Derives a Session's indexes again, from its facts and without reading a body.

use super::{RecordRow, derive};
use crate::error::Result;
use crate::json::Arena;
use crate::store::facts::{Position, Run, RunIndex, Session, events, legacy_openings, run_events, snapshots};
use crate::store::file::{Database, Tally};

/// What the indexes of a Session should hold.
pub struct Derived {
    pub runs: Vec<Run>,
    pub records: Vec<RecordRow>,
    record_index: Tally,
}

impl Derived {
    /// Fails if a fact is damaged or gone: an index made without it would hide the loss.
    pub fn from_facts(database: &Database, session: &Session) -> Result<Self> {
        let mut seen = Session { key: session.key, id: session.id.clone(), ..Session::default() };
        let (mut runs, mut records) = (Run::all_unindexed(database, session)?, Vec::new());
        let mut arena = Arena::default();
        for run in &mut runs {
            let mut index = RunIndex::default();
            events::scan_unindexed(database, run, Tally::default(), |event| {
                derive::event(&mut seen, &mut index, event);
                Ok(())
            })?;
            run_events::scan_unindexed(database, run, |event| {
                arena.reset();
                records.extend(derive::run_event(&arena, &mut seen, run, &mut index, event)?);
                Ok(())
            })?;
            if let Some(legacy) = legacy_openings::find(database, &arena, run)? {
                derive::legacy_opening(&mut seen, &mut index, &legacy);
            }
            index.snapshots = snapshots::tally(database, run)?.unwrap_or_default();
            run.index = index;
        }
        let facts = |session: &Session| [session.events, session.run_events, session.legacy_openings];
        if facts(&seen) != facts(session) {
            return Err(session.damage("some of its records are gone"));
        }
        Ok(Self { runs, records, record_index: seen.record_index })
    }
}

/// Replaces the Session's indexes, and gives how many invocations it has.
pub fn rebuild(database: &Database, mut session: Session) -> Result<usize> {
    let mut derived = Derived::from_facts(database, &session)?;
    for run in derived.runs.iter_mut().filter(|run| !run.index.snapshots.is_empty()) {
        // Only the old index, if it can be read, knows that a stream has lost its last chunks.
        if matches!(Run::by_key(database, &session, run.key), Ok(Some(old)) if old.index.snapshots != run.index.snapshots)
        {
            run.index.snapshots = Tally::default();
        }
    }
    clear(database, session.key)?;
    session.epoch += 1;
    session.revision += 1;
    (session.run_index, session.record_index) = (Tally::default(), derived.record_index);
    for run in &mut derived.runs {
        if run.index.snapshots.is_empty() {
            // Any that it has are damaged, and would spoil the next stream's.
            snapshots::clear(database, run.key)?;
        }
        run.save_index(database, &mut session)?;
    }
    for (record, number) in derived.records.iter().zip(1..) {
        record.insert(database, session.key, number)?;
    }
    session.save(database)?;
    Ok(derived.runs.iter().filter(|run| run.index.is_listed()).count())
}

/// Deletes a Session's rows from every derived table.
pub fn clear(database: &Database, session_key: i64) -> Result<()> {
    database.execute("DELETE FROM run_index WHERE session = ?", [session_key])?;
    database.execute("DELETE FROM open_runs WHERE session = ?", [session_key])?;
    database.execute("DELETE FROM record_index WHERE position BETWEEN ? AND ?", Position::range(session_key, 0))?;
    Ok(())
}
