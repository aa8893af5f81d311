//! RuntimeEvent rows.

use rusqlite::{Row, params};

use super::{Position, Run, Stored, Summary, Traits};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::Text;
use crate::store::file::{Checksum, Columns, Database, Tally};

#[derive(Clone, Copy)]
pub struct EventRow<'r> {
    pub position: Position,
    pub id: Text<'r>,
    pub ordinal: i64,
    pub ts: f64,
    pub summary: Summary,
    /// The stream that this event completes, or 0.
    pub stream: i64,
    pub base_digest: Option<Digest>,
    pub stored: Stored<'r>,
}

impl<'r> EventRow<'r> {
    fn digest_bytes(&self) -> &[u8] {
        self.base_digest.as_ref().map_or(&[], |digest| &digest.0)
    }

    pub fn checksum(&self) -> i64 {
        let Summary { traits, tokens } = self.summary;
        let ts = self.ts.to_bits().cast_signed();
        let integers = [self.position.0, self.ordinal, ts, traits.bits().into(), tokens.into(), self.stream];
        self.stored.checksum(Checksum::of(&integers).and(self.id.spelled().as_bytes()).and(self.digest_bytes()))
    }

    pub fn insert(&self, database: &Database) -> Result<()> {
        let columns = params![
            self.position.0,
            self.id.spelled(),
            self.ordinal,
            self.ts,
            self.summary.traits.bits(),
            self.summary.tokens,
            self.stream,
            self.checksum(),
            self.digest_bytes(),
            self.stored.bodies,
            self.stored.value,
            id_hash(self.id),
        ];
        database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", columns).map(drop)
    }

    /// A row of `SELECT *`, and its checksum.
    pub fn read(row: &'r Row<'_>, run: &Run) -> Result<(Self, i64)> {
        let event = Self {
            position: Position(row.int(0)?),
            id: row.text(1)?,
            ordinal: row.int(2)?,
            ts: row.real(3)?,
            summary: Summary { traits: Traits::from_bits_retain(row.int(4)? as u16), tokens: row.int(5)? as u32 },
            stream: row.int(6)?,
            base_digest: row.blob(8)?.try_into().ok().map(Digest),
            stored: Stored { bodies: row.blob(9)?, value: row.blob(10)? },
        };
        let checksum = event.checksum();
        if checksum == row.int(7)? { Ok((event, checksum)) } else { Err(run.damage(&format!("event {}", event.id))) }
    }
}

/// Visits the run's events after those that `known` tallies, and gives the new tally.
pub fn scan_unindexed(
    database: &Database,
    run: &Run,
    mut known: Tally,
    mut visit: impl FnMut(&EventRow<'_>) -> Result<()>,
) -> Result<Tally> {
    let sql = "SELECT * FROM events WHERE position BETWEEN ? AND ?";
    database.for_each(sql, Position::range(run.key, known.count), |row| {
        let (event, checksum) = EventRow::read(row, run)?;
        known.add(checksum);
        if event.position != Position::new(run.key, known.count) {
            return Err(run.damage(&format!("event number {}", known.count)));
        }
        visit(&event)
    })?;
    Ok(known)
}

/// As [`scan_unindexed`], and fails unless that was all of them.
pub fn scan(
    database: &Database,
    run: &Run,
    known: Tally,
    visit: impl FnMut(&EventRow<'_>) -> Result<()>,
) -> Result<()> {
    let is_whole = known == run.index.events || scan_unindexed(database, run, known, visit)? == run.index.events;
    if is_whole { Ok(()) } else { Err(run.damage("the last events")) }
}

/// Lends `read` an event that the run is known to have.
pub fn at<T>(
    database: &Database,
    run: &Run,
    sequence: i64,
    read: impl FnOnce(&EventRow<'_>) -> Result<T>,
) -> Result<T> {
    let position = Position::new(run.key, sequence);
    let found = database.first("SELECT * FROM events WHERE position = ?", [position.0], |row| {
        let (event, _) = EventRow::read(row, run)?;
        (event.position == position).then(|| read(&event)).transpose()
    })?;
    found.flatten().ok_or_else(|| run.damage(&format!("event number {sequence}")))
}

pub fn id_hash(id: Text<'_>) -> i32 {
    Checksum::of_bytes(id.spelled().as_bytes()).finish() as i32
}

/// Where the event with this id is, in whatever Session, or a damaged row that may have been it.
pub fn locate(database: &Database, id: Text<'_>) -> Result<Option<Position>> {
    let (hash, mut found) = (id_hash(id), None);
    database.for_each("SELECT position, id FROM events INDEXED BY events_by_id WHERE id_hash = ?", [hash], |row| {
        if !row.text(1).is_ok_and(|own| own != id && id_hash(own) == hash) {
            found = Some(Position(row.int(0)?));
        }
        Ok(())
    })?;
    Ok(found)
}

pub fn completes_stream(database: &Database, run: &Run, stream: i64) -> Result<bool> {
    let [first, last] = Position::range(run.key, 0);
    let sql = "SELECT 1 FROM events WHERE position BETWEEN ? AND ? AND stream = ?";
    Ok(database.integer(sql, [first, last, stream])?.is_some())
}
