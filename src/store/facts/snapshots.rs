//! Streams in progress. Each chunk is a row of its own, so adding one does not rewrite the text so far.

use rusqlite::{Row, params};

use super::Run;
use crate::collation::sort_key;
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::wire::{Packed, pack};

pub struct Snapshot<'a> {
    pub stream: i64,
    /// The sequence number of the event that it follows, or 0.
    pub anchor: i64,
    /// The first chunk, with the whole text so far.
    pub event: Value<'a>,
}

struct Segment<'r> {
    stream: i64,
    number: i64,
    anchor: i64,
    value: &'r [u8],
}

impl<'r> Segment<'r> {
    fn checksum(&self, run: &Run) -> i64 {
        Checksum::of(&[run.key, self.stream, self.number, self.anchor]).and(self.value).finish()
    }

    fn read(row: &'r Row<'_>) -> Result<Self> {
        Ok(Self { stream: row.int(1)?, number: row.int(2)?, anchor: row.int(3)?, value: row.blob(5)? })
    }
}

/// The number that the stream's next segment gets: 0 if it has no snapshot.
pub fn next_segment(database: &Database, run: &Run, stream: i64) -> Result<i64> {
    let last =
        database.integer("SELECT max(segment) FROM snapshots WHERE run = ? AND stream = ?", [run.key, stream])?;
    Ok(last.map_or(0, |last| last.wrapping_add(1)))
}

pub fn add(database: &Database, run: &mut Run, stream: i64, number: i64, anchor: i64, chunk: Value<'_>) -> Result<()> {
    let kept = if number == 0 { chunk } else { chunk.get("content").get("text") };
    if kept.is_undefined() {
        return Ok(());
    }
    let value = &pack(kept);
    let checksum = Segment { stream, number, anchor, value }.checksum(run);
    let sql = "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)";
    database.execute(sql, params![run.key, stream, number, anchor, checksum, value])?;
    run.index.snapshots.add(checksum);
    Ok(())
}

/// Deletes one stream's snapshot, or all of the run's.
pub fn delete(database: &Database, run: &mut Run, stream: Option<i64>) -> Result<()> {
    if run.index.snapshots.is_empty() {
        return Ok(());
    }
    let bounds = [run.key, stream.unwrap_or(i64::MIN), stream.unwrap_or(i64::MAX)];
    let sql = "DELETE FROM snapshots WHERE run = ? AND stream BETWEEN ? AND ? RETURNING checksum";
    database.for_each(sql, bounds, |row| row.int(0).map(|checksum| run.index.snapshots.remove(checksum)))
}

/// The tally of the run's segments as they now read, or `None` if one is damaged or a stream has a gap.
pub fn tally(database: &Database, run: &Run) -> Result<Option<Tally>> {
    let (mut tally, mut next) = (Some(Tally::default()), None);
    database.for_each("SELECT * FROM snapshots WHERE run = ? ORDER BY stream, segment", [run.key], |row| {
        let segment = Segment::read(row).ok().filter(|one| one.number == 0 || next == Some((one.stream, one.number)));
        next = segment.as_ref().map(|one| (one.stream, one.number + 1));
        match (segment.map(|segment| segment.checksum(run)), row.int(4), &mut tally) {
            (Some(checksum), Ok(stored), Some(tally)) if checksum == stored => tally.add(checksum),
            _ => tally = None,
        }
        Ok(())
    })?;
    Ok(tally)
}

/// The run's snapshots in reading order. If any is damaged there are none: they are drafts, and not worth a failure.
pub fn load<'a>(database: &Database, arena: &'a Arena, run: &Run) -> Result<Vec<Snapshot<'a>>> {
    if run.index.snapshots.is_empty() || tally(database, run)? != Some(run.index.snapshots) {
        return Ok(Vec::new());
    }
    let mut drafts: Vec<(Snapshot<'a>, Vec<u16>)> = Vec::new();
    database.for_each("SELECT * FROM snapshots WHERE run = ? ORDER BY stream, segment", [run.key], |row| {
        let Segment { stream, number, anchor, value } = Segment::read(row)?;
        let value = Packed::split(value)?.unpack(arena, &[])?;
        if number == 0 {
            drafts.push((Snapshot { stream, anchor, event: value }, Vec::new()));
        }
        // Joined as code units, so that a pair split between two chunks is one character again.
        let text = if number == 0 { value.get("content").get("text") } else { value };
        if let (Some(text), Some((_, units))) = (text.as_text(), drafts.last_mut()) {
            text.push_units(units);
        }
        Ok(())
    })?;
    let mut snapshots: Vec<_> = drafts
        .into_iter()
        .map(|(first, units)| Snapshot { event: with_text(arena, first.event, &units), ..first })
        .collect();
    snapshots.sort_by(|left, right| {
        let [left_id, right_id] = [left, right].map(|snapshot| snapshot.event.get("id").as_text().unwrap_or_default());
        let [left_ts, right_ts] = [left, right].map(|snapshot| snapshot.event.get("ts").as_finite().unwrap_or(0.0));
        left.anchor
            .cmp(&right.anchor)
            .then(left_ts.total_cmp(&right_ts))
            .then_with(|| sort_key(&left_id.to_string_lossy()).cmp(&sort_key(&right_id.to_string_lossy())))
    });
    Ok(snapshots)
}

/// A stream's first chunk, holding the text of them all.
pub fn with_text<'a>(arena: &'a Arena, chunk: Value<'a>, units: &[u16]) -> Value<'a> {
    if units.is_empty() {
        return chunk;
    }
    arena.with(chunk, "content", arena.with(chunk.get("content"), "text", arena.text_from_units(units)))
}
