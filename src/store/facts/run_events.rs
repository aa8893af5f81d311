//! Run-event rows.

use rusqlite::{Row, params};

use super::{Position, Run, Stored};
use crate::error::Result;
use crate::json::Value;
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::{checkpoint, transition};

/// The types that the store acts on. The numbers are part of the file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Other = 0,
    Transition = 1,
    Checkpoint = 2,
    Composition = 3,
}

impl Kind {
    pub fn of(run_event: Value<'_>) -> Self {
        match run_event.get("type").as_str() {
            Some(transition::EVENT_TYPE) => Self::Transition,
            Some(checkpoint::EVENT_TYPE) => Self::Checkpoint,
            Some("run_composition_recorded") => Self::Composition,
            _ => Self::Other,
        }
    }

    pub fn from_number(number: i64) -> Self {
        let known = [Self::Transition, Self::Checkpoint, Self::Composition];
        known.into_iter().find(|kind| *kind as i64 == number).unwrap_or(Self::Other)
    }
}

#[derive(Clone, Copy)]
pub struct RunEventRow<'r> {
    pub position: Position,
    pub kind: Kind,
    pub content_hash: i64,
    pub stored: Stored<'r>,
}

impl<'r> RunEventRow<'r> {
    pub fn checksum(&self) -> i64 {
        self.stored.checksum(Checksum::of(&[self.position.0, self.kind as i64, self.content_hash]))
    }

    pub fn insert(&self, database: &Database) -> Result<()> {
        let Stored { bodies, value } = self.stored;
        let columns = params![self.position.0, self.kind as i64, self.content_hash, self.checksum(), bodies, value];
        database.execute("INSERT INTO run_events VALUES (?, ?, ?, ?, ?, ?)", columns).map(drop)
    }

    /// A row of `SELECT *`, and its checksum. `None` if it is damaged.
    pub fn read(row: &'r Row<'_>) -> Option<(Self, i64)> {
        let event = Self {
            position: Position(row.int(0).ok()?),
            kind: Kind::from_number(row.int(1).ok()?),
            content_hash: row.int(2).ok()?,
            stored: Stored { bodies: row.blob(4).ok()?, value: row.blob(5).ok()? },
        };
        let checksum = event.checksum();
        (checksum == row.int(3).ok()?).then_some((event, checksum))
    }
}

/// Visits the run's run events, and gives their tally.
pub fn scan_unindexed(
    database: &Database,
    run: &Run,
    mut visit: impl FnMut(&RunEventRow<'_>) -> Result<()>,
) -> Result<Tally> {
    let mut seen = Tally::default();
    database.for_each(
        "SELECT * FROM run_events WHERE position BETWEEN ? AND ?",
        Position::range(run.key, 0),
        |row| {
            let number = seen.count + 1;
            let (event, checksum) = RunEventRow::read(row)
                .filter(|(event, _)| event.position == Position::new(run.key, number))
                .ok_or_else(|| run.damage(&format!("run event number {number}")))?;
            seen.add(checksum);
            visit(&event)
        },
    )?;
    Ok(seen)
}

/// As [`scan_unindexed`], and fails unless that was all of them.
pub fn scan(database: &Database, run: &Run, visit: impl FnMut(&RunEventRow<'_>) -> Result<()>) -> Result<()> {
    let is_whole = scan_unindexed(database, run, visit)? == run.index.run_events;
    if is_whole { Ok(()) } else { Err(run.damage("the last run events")) }
}

/// Lends `read` one run event. `None` if it is damaged or gone.
pub fn at<T>(
    database: &Database,
    position: Position,
    read: impl FnOnce(&RunEventRow<'_>) -> Result<T>,
) -> Result<Option<T>> {
    let found = database.first("SELECT * FROM run_events WHERE position = ?", [position.0], |row| {
        let event = RunEventRow::read(row).filter(|(event, _)| event.position == position);
        event.map(|(event, _)| read(&event)).transpose()
    })?;
    Ok(found.flatten())
}
