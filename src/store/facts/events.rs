//! RuntimeEvent rows.

use rusqlite::{Row, params};

use super::{Position, Run, Stored, Summary, Traits};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::Text;
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::wire::varint;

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
        let mut record = Vec::with_capacity(self.stored.value.len() + 100);
        record.extend(self.ts.to_le_bytes());
        for number in [self.ordinal as usize, self.summary.traits.bits().into(), self.summary.tokens as usize] {
            varint::push(&mut record, number);
        }
        varint::push_bytes(&mut record, self.digest_bytes());
        varint::push_bytes(&mut record, self.stored.bodies);
        record.extend_from_slice(self.stored.value);
        let columns =
            params![self.position.0, self.id.spelled(), self.stream, self.checksum(), record, id_hash(self.id)];
        database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", columns).map(drop)
    }

    /// A row of `SELECT *`, and its checksum.
    pub fn read(row: &'r Row<'_>, run: &Run) -> Result<(Self, i64)> {
        let (id, checksum) = (row.text(1)?, row.int(3)?);
        let event = Self::from_record(Position(row.int(0)?), id, row.int(2)?, row.blob(4)?);
        let whole = event.filter(|event| event.checksum() == checksum);
        Ok((whole.ok_or_else(|| run.damage(&format!("event {id}")))?, checksum))
    }

    fn from_record(position: Position, id: Text<'r>, stream: i64, record: &'r [u8]) -> Option<Self> {
        let (ts, mut rest) = record.split_first_chunk()?;
        let [ordinal, traits, tokens] = [varint::take(&mut rest)?, varint::take(&mut rest)?, varint::take(&mut rest)?];
        let (digest, bodies) = (varint::take_bytes(&mut rest)?, varint::take_bytes(&mut rest)?);
        Some(Self {
            position,
            id,
            ordinal: ordinal as i64,
            ts: f64::from_le_bytes(*ts),
            summary: Summary { traits: Traits::from_bits_retain(traits as u16), tokens: tokens as u32 },
            stream,
            base_digest: digest.try_into().ok().map(Digest),
            stored: Stored { bodies, value: rest },
        })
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
