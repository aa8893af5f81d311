//! Streams in progress. A chunk is a row of its own until a merge, so adding one seldom rewrites the text so far.
//!
//! A segment holds the first chunk or a later text. One that was ingested is a list: that, and then the marks of its
//! chunks, by which a repeat is known.

use rusqlite::{Row, params};

use super::Run;
use crate::collation::sort_key;
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::wire::{Packed, pack};

/// A stream's segments are merged only at a multiple of this many.
const MERGE_PERIOD: i64 = 64;
/// A merge rewrites at most this much old text for each row that it saves, so a stream's cost stays linear.
const MERGE_BYTES_PER_SEGMENT: i64 = 512;

pub struct Snapshot<'a> {
    pub stream: i64,
    /// The sequence number of the event that it follows, or 0.
    pub anchor: i64,
    /// The first chunk, with the whole text so far.
    pub event: Value<'a>,
    /// The [`mark`] of each chunk that was ingested.
    pub marks: Vec<u64>,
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

/// Equal for a chunk and its repeat. It fits a JSON number.
pub fn mark(chunk: Value<'_>) -> u64 {
    let ts = chunk.get("ts").as_finite().unwrap_or_default();
    let texts = [chunk.get("id"), chunk.get("content").get("text")].map(|text| text.as_str().unwrap_or_default());
    let checksum = texts.iter().fold(Checksum::of_bytes(&ts.to_le_bytes()), |sum, text| sum.and(text.as_bytes()));
    checksum.finish().cast_unsigned() >> 11
}

/// Adds `chunk` as the segment with this number. `marks` are of the ingested chunks that it was joined from.
pub fn add(
    database: &Database,
    run: &mut Run,
    [stream, number, anchor]: [i64; 3],
    chunk: Value<'_>,
    marks: &[u64],
) -> Result<()> {
    let arena = Arena::default();
    let kept = match if number == 0 { chunk } else { chunk.get("content").get("text") } {
        Value::Undefined if marks.is_empty() => return Ok(()),
        kept if marks.is_empty() => kept,
        kept => {
            let head = if kept.is_undefined() { Value::Null } else { kept };
            arena.array([head].into_iter().chain(marks.iter().map(|mark| Value::from(*mark))))
        }
    };
    let value = &pack(kept);
    let checksum = Segment { stream, number, anchor, value }.checksum(run);
    let sql = "INSERT INTO snapshots VALUES (?, ?, ?, ?, ?, ?)";
    database.execute(sql, params![run.key, stream, number, anchor, checksum, value])?;
    run.index.snapshots.add(checksum);
    if number > 0 && number % MERGE_PERIOD == 0 { merge(database, run, stream, number) } else { Ok(()) }
}

/// Joins a stream's `count` later segments to its first, if that is cheap enough, since every read visits each row.
fn merge(database: &Database, run: &mut Run, stream: i64, count: i64) -> Result<()> {
    let sql = "SELECT length(value) FROM snapshots WHERE run = ? AND stream = ? AND segment = 0";
    if database.integer(sql, [run.key, stream])?.is_none_or(|bytes| bytes / MERGE_BYTES_PER_SEGMENT > count) {
        return Ok(());
    }
    find(database, &Arena::default(), run, stream)?.map_or(Ok(()), |whole| replace(database, run, &whole))
}

/// Makes `snapshot` the one segment of its stream.
pub fn replace(database: &Database, run: &mut Run, snapshot: &Snapshot<'_>) -> Result<()> {
    delete(database, run, Some(snapshot.stream))?;
    add(database, run, [snapshot.stream, 0, snapshot.anchor], snapshot.event, &snapshot.marks)
}

/// Deletes all of a run's segments, whatever its index says of them.
pub fn clear(database: &Database, run_key: i64) -> Result<()> {
    database.execute("DELETE FROM snapshots WHERE run = ?", [run_key]).map(drop)
}

/// The parameters that choose one stream of the run, or all.
fn bounds(run: &Run, stream: Option<i64>) -> [i64; 3] {
    [run.key, stream.unwrap_or(i64::MIN), stream.unwrap_or(i64::MAX)]
}

/// Deletes one stream's snapshot, or all of the run's.
pub fn delete(database: &Database, run: &mut Run, stream: Option<i64>) -> Result<()> {
    if run.index.snapshots.is_empty() {
        return Ok(());
    }
    let sql = "DELETE FROM snapshots WHERE run = ? AND stream BETWEEN ? AND ? RETURNING checksum";
    database.for_each(sql, bounds(run, stream), |row| row.int(0).map(|checksum| run.index.snapshots.remove(checksum)))
}

/// Visits the segments of one stream or all, and gives their tally, or `None` if one is damaged or a stream has a gap.
fn scan(
    database: &Database,
    run: &Run,
    stream: Option<i64>,
    mut visit: impl FnMut(Segment<'_>) -> Result<()>,
) -> Result<Option<Tally>> {
    let (mut tally, mut next) = (Some(Tally::default()), None);
    let sql = "SELECT * FROM snapshots WHERE run = ? AND stream BETWEEN ? AND ? ORDER BY stream, segment";
    database.for_each(sql, bounds(run, stream), |row| {
        let segment = Segment::read(row).ok().filter(|one| one.number == 0 || next == Some((one.stream, one.number)));
        next = segment.as_ref().map(|one| (one.stream, one.number + 1));
        match (segment, row.int(4), &mut tally) {
            (Some(segment), Ok(stored), Some(tally)) if segment.checksum(run) == stored => {
                tally.add(stored);
                visit(segment)?;
            }
            _ => tally = None,
        }
        Ok(())
    })?;
    Ok(tally)
}

/// The tally of the run's segments as they now read, or `None` if one is damaged or a stream has a gap.
pub fn tally(database: &Database, run: &Run) -> Result<Option<Tally>> {
    scan(database, run, None, |_| Ok(()))
}

/// The snapshots of one stream or all, which count only if their tally does.
fn join<'a>(
    database: &Database,
    arena: &'a Arena,
    run: &Run,
    stream: Option<i64>,
) -> Result<(Vec<Snapshot<'a>>, Option<Tally>)> {
    let mut drafts: Vec<(Snapshot<'a>, Vec<u16>)> = Vec::new();
    let tally = scan(database, run, stream, |Segment { stream, number, anchor, value }| {
        let value = Packed::split(value)?.unpack(arena, &[])?;
        let (&value, marks) = value.items().split_first().unwrap_or((&value, &[]));
        if number == 0 {
            drafts.push((Snapshot { stream, anchor, event: value, marks: Vec::new() }, Vec::new()));
        }
        if let Some((snapshot, units)) = drafts.last_mut() {
            // Joined as code units, so that a pair split between two chunks is one character again.
            let text = if number == 0 { value.get("content").get("text") } else { value };
            text.as_text().unwrap_or_default().push_units(units);
            snapshot.marks.extend(marks.iter().filter_map(|mark| Some(mark.as_finite()? as u64)));
        }
        Ok(())
    })?;
    let whole =
        drafts.into_iter().map(|(first, units)| Snapshot { event: with_text(arena, first.event, &units), ..first });
    Ok((whole.collect(), tally))
}

/// One stream's snapshot, unless it is damaged.
pub fn find<'a>(database: &Database, arena: &'a Arena, run: &Run, stream: i64) -> Result<Option<Snapshot<'a>>> {
    join(database, arena, run, Some(stream)).map(|(mut found, tally)| tally.and(found.pop()))
}

/// The run's snapshots in reading order. If any is damaged there are none: they are drafts, and not worth a failure.
pub fn load<'a>(database: &Database, arena: &'a Arena, run: &Run) -> Result<Vec<Snapshot<'a>>> {
    if run.index.snapshots.is_empty() {
        return Ok(Vec::new());
    }
    let (mut snapshots, tally) = join(database, arena, run, None)?;
    if tally != Some(run.index.snapshots) {
        return Ok(Vec::new());
    }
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
