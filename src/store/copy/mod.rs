//! Copies a Session, or its first Turns, so that the copy shows what the source shows and needs nothing of it.

mod chain;
mod checkpoints;
mod events;
mod names;
mod slice;

use events::EventCopier;
use names::{Mint, Names};
use slice::Slice;

use super::facts::artifacts::Artifact;
use super::facts::{self, Run, Session, legacy_openings};
use super::file::Tally;
use super::history::Source;
use super::writer::{Seal, Writer, admit};
use crate::bail;
use crate::collation::sort_key;
use crate::error::Result;
use crate::json::{Arena, Text, Value};

pub struct Request<'a> {
    pub session_id: Text<'a>,
    pub through_turn: Option<Text<'a>>,
    /// Ends the copy of an open run. It lacks only its ids, and its `ts` is the time of the copy.
    pub terminal: Value<'a>,
    pub now: f64,
}

/// Where one of the source's events is.
struct Place<'s, 'a> {
    ordinal: i64,
    run: &'s Run,
    sequence: i64,
    id: Text<'a>,
}

/// Writes inside the caller's transaction. Gives each event's old id and its new one, in the order of their ordinals.
pub fn copy<'a>(source: Source<'_>, arena: &'a Arena, request: &Request<'a>) -> Result<Vec<[Text<'a>; 2]>> {
    let database = source.database;
    if Session::find(database, request.session_id)?.is_some() {
        bail!(Conflict, "Session {} already exists", request.session_id);
    }
    source.catalog.records.require_scoped()?;
    let slice = Slice::of(source, request.through_turn)?;
    let (mut names, mut mint) = (Names::new(arena.keep(source.session.id.as_text()), request.session_id), Mint::new());
    name_runs(arena, &mut names, &mut mint, &slice.runs);
    for artifact in Artifact::all(database, arena, source.session)? {
        names.add_artifact(artifact, mint.id(arena));
    }
    let (mut places, mut last_times) = (Vec::new(), Vec::new());
    for &run in &slice.runs {
        let mut last_time = request.now;
        facts::events::scan(database, run, Tally::default(), |row| {
            last_time = last_time.max(row.ts);
            places.push(Place { ordinal: row.ordinal, run, sequence: row.position.sequence(), id: arena.keep(row.id) });
            Ok(())
        })?;
        last_times.push(last_time);
    }
    places.sort_unstable_by_key(|place| place.ordinal);
    let ids: Vec<_> = places.iter().map(|place| [place.id, mint.id(arena)]).collect();
    names.events.extend(ids.iter().map(|[old, new]| (old.spelled(), *new)));

    Writer::run_on(database, request.session_id, |writer| {
        writer.keep();
        let mut copier = EventCopier::new(source);
        for Place { run, sequence, .. } in places {
            copier.copy(writer, &mut names, run, sequence)?;
        }
        for (run, last_time) in slice.runs.iter().zip(last_times) {
            let terminal = arena.with(arena.with(request.terminal, "id", mint.id(arena)), "ts", last_time);
            finish_run(source, writer, &names, run, terminal)?;
        }
        Ok(())
    })?;
    checkpoints::rebuild(source, &names)?;
    Writer::run_on(database, request.session_id, |writer| {
        for twin in &names.artifacts {
            if twin.is_named.get() || slice.has_turn(twin.original.record.get("turnId").as_text().unwrap_or_default()) {
                writer.share_artifact(arena, &twin.original, twin.id, request.now)?;
            }
        }
        Ok(ids)
    })
}

/// Ids break ties, between events by run id and in the listing by invocation id, so the new ones keep the old order.
/// Where the two disagree, the listing wins.
fn name_runs<'a>(arena: &'a Arena, names: &mut Names<'a>, mint: &mut Mint, runs: &[&Run]) {
    let mut by_run_id: Vec<_> = (0..runs.len()).collect();
    by_run_id.sort_by_cached_key(|index| sort_key(&runs[*index].id.as_text().to_string_lossy()));
    let mut named: Vec<_> = runs.iter().map(|run| (*run, Text::default())).collect();
    by_run_id.into_iter().for_each(|index| named[index].1 = mint.id(arena));
    for tied in named.chunk_by(|(left, _), (right, _)| left.index.opened_at == right.index.opened_at) {
        let mut ids: Vec<_> = tied.iter().map(|(_, id)| *id).collect();
        ids.sort_unstable();
        for ((run, _), id) in tied.iter().zip(ids) {
            names.runs.insert(arena.keep(run.id.as_text()).spelled(), id);
            names.invocations.insert(arena.keep(run.invocation_id.as_text()).spelled(), id);
        }
    }
}

/// Gives the run's copy its legacy opening, and an ending if it has none.
fn finish_run(
    source: Source<'_>,
    writer: &mut Writer<'_>,
    names: &Names<'_>,
    run: &Run,
    terminal: Value<'_>,
) -> Result<()> {
    let (arena, id) = (&Arena::default(), names.run(run));
    let placed = |record| arena.with(arena.with(record, "runId", id), "invocationId", id);
    if let Some(legacy) = legacy_openings::find(source.database, arena, run)? {
        // The header's text is the source's alone.
        writer.add_legacy_opening(arena, placed(names.in_ids(arena, arena.without(legacy.record, &["header"]))))?;
    }
    if run.index.is_open() {
        let terminal = arena.with(placed(terminal), "turnId", run.turn_id.as_text());
        writer.append_event(arena, admit::event(arena, terminal)?, Seal::Enforced)?;
    }
    Ok(())
}
