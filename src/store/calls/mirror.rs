//! Making a Session's runs equal to those of another store.

use foldhash::HashSet;

use super::Call;
use crate::error::Result;
use crate::json::{self, Arena, Text, Value};
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::run_events::{self, Kind};
use crate::store::facts::{Session, Traits, events, snapshots};
use crate::store::file::Database;
use crate::store::history::{Folded, Source};
use crate::store::index::{Catalog, RecordRow};
use crate::store::writer::{self, Anchor, Seal, Writer, admit};
use crate::{bail, invocation, object};

/// A text that every write to the Session changes, and so does a purge.
pub fn version<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let session = call.session()?;
    Ok(call.arena.text(&format!("{}.{}", session.key, session.revision)).into())
}

/// Whether any run event has come by another way than [`mirror`].
fn has_own_run_events(session: &Session) -> bool {
    session.run_events.print != session.followed_print
}

/// Where the Session may hold records of its own that no listing shows: `{hasOwnRunEvents, overrun}`. The second has
/// the ids of the runs that go on past their terminal event.
pub fn doubts<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena, mut overrun) = (call.database, call.arena, Vec::new());
    call.with_directory(|directory, _| {
        for (run, terminal) in directory.invocations().filter_map(|run| Some((run, run.index.terminal?))) {
            if run.index.events.count > terminal
                || snapshots::load(database, arena, run)?.iter().any(|snapshot| snapshot.anchor >= terminal)
            {
                overrun.push(arena.keep(run.id.as_text()));
            }
        }
        Ok(())
    })?;
    Ok(object!(arena, {"hasOwnRunEvents": has_own_run_events(&call.session()?), "overrun": arena.array(overrun)}))
}

/// Takes the Session, the `RunCopy`s of `lib/ledger/catch-up.ts`, the version that they were chosen for, and whether
/// they replace all its runs. Gives the new version, or `undefined` if the Session had moved on and nothing was done.
///
/// It is a conflict if a stored run is not the start of its copy, or if replacing would undo an archive made here.
pub fn mirror<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena, copies) = (call.database, call.arena, call.at(1).items());
    if version(call)?.as_text() != call.at(2).as_text() {
        return Ok(Value::Undefined);
    }
    let mut at_stake = Vec::new();
    if call.at(3).is_true() {
        at_stake = call.with_source(|source, _| Ok(maybe_own_transitions(source)))?;
        // The other store cannot give these back.
        let artifacts = if copies.is_empty() { Vec::new() } else { Artifact::all(database, arena, &call.session()?)? };
        writer::start_over(database, call.session_id()?, artifacts)?;
    }
    call.write(|writer| {
        let mut arena = Arena::default();
        for copy in copies {
            arena.reset();
            let invocation = copy.get("invocation");
            let run = Target { database, arena: &arena, id: invocation.get("runId").as_text().unwrap_or_default() };
            if copy.has("events") {
                let events = copy.get("events").items();
                run.mirror_events(writer, events)?;
                if !events.iter().any(|event| invocation::is_opening(*event)) {
                    writer.add_legacy_opening(&arena, admit::legacy_opening(&arena, invocation)?)?;
                }
            }
            if copy.has("runEvents") {
                run.mirror_run_events(writer, copy.get("runEvents").items())?;
            }
        }
        writer.mark_followed();
        Ok(())
    })?;
    require_kept(database, &call.session()?, &at_stake)?;
    version(call)
}

/// The transition records that may not have come from the other store. It gives no run that never opened.
fn maybe_own_transitions(Source { session, catalog, .. }: Source<'_>) -> Vec<RecordRow> {
    let may_be_own = |row: &&RecordRow| {
        has_own_run_events(session)
            || catalog.directory.get(row.run_event.owner()).is_some_and(|run| !run.index.is_listed())
    };
    catalog.records.rows().iter().filter(|row| row.kind == Kind::Transition).filter(may_be_own).cloned().collect()
}

/// Fails if the Session has lost one of these records and shows what it hid.
fn require_kept(database: &Database, session: &Session, earlier: &[RecordRow]) -> Result<()> {
    if earlier.is_empty() {
        return Ok(());
    }
    // Not the remembered one, which must not learn of writes that may be rolled back.
    let mut catalog = Catalog::default();
    catalog.refresh(database, session)?;
    let source = Source { database, session, catalog: &catalog };
    let kept: HashSet<_> = catalog.records.rows().iter().map(|row| (&row.target, &row.transition_id)).collect();
    for row in earlier.iter().filter(|row| !kept.contains(&(&row.target, &row.transition_id))) {
        if !is_hidden_without(source, row)? {
            let target =
                if row.target.as_text().is_empty() { "an unknown event" } else { row.target.as_text().spelled() };
            bail!(
                Conflict,
                "Session {} has a transition for {target} that its source lacks, and catching up would show what it \
                hides. Call purgeSession to give the transition up",
                session.id
            );
        }
    }
    Ok(())
}

/// Whether what a lost record may have hidden is gone, or hidden by the other store's own records.
fn is_hidden_without(source: Source<'_>, lost: &RecordRow) -> Result<bool> {
    if lost.target.as_text().is_empty() {
        return Ok(source.session.events.is_empty());
    }
    let Some((run, sequence)) = source.locate(lost.target.as_text())? else { return Ok(true) };
    events::at(source.database, run, sequence, |row| {
        let arena = Arena::default();
        let folded = Folded::of_row(source, &arena, run, row)?;
        Ok(folded.outcome.withheld || folded.summary(&arena, row.summary)?.traits.contains(Traits::PLACEHOLDER))
    })
}

/// The run that one copy is for.
struct Target<'a> {
    database: &'a Database,
    arena: &'a Arena,
    id: Text<'a>,
}

impl<'a> Target<'a> {
    fn require(&self, agrees: bool) -> Result<()> {
        if !agrees {
            bail!(Conflict, "identity conflict: run {} cannot be made equal to its source", self.id);
        }
        Ok(())
    }

    fn mirror_events(&self, writer: &mut Writer<'_>, events: &[Value<'a>]) -> Result<()> {
        let (arena, mut count, mut given) = (self.arena, 0, Vec::new());
        for event in events {
            let event = admit::event(arena, *event)?;
            self.require(event.get("runId").as_text() == Some(self.id))?;
            match Writer::stream_of(event) {
                Some(stream) => given.push((stream, count, event)),
                None => {
                    count += 1;
                    self.require(writer.append_event(arena, event, Seal::Lifted)?.0 == count)?;
                }
            }
        }
        let Some(run) = writer.run(self.id)? else { return self.mirror_snapshots(writer, &[], &given) };
        self.require(run.index.events.count == count)?;
        let stored = snapshots::load(self.database, arena, run)?;
        let stored: Vec<_> = stored.iter().map(|snapshot| (snapshot.stream, snapshot.anchor, snapshot.event)).collect();
        self.mirror_snapshots(writer, &stored, &given)
    }

    /// Each is a stream, an anchor and an event. Writing them again when they are equal would cost a sync.
    fn mirror_snapshots(
        &self,
        writer: &mut Writer<'_>,
        stored: &[(i64, i64, Value<'a>)],
        given: &[(i64, i64, Value<'a>)],
    ) -> Result<()> {
        let spelled = |list: &[(i64, i64, Value<'a>)]| {
            list.iter().map(|(_, anchor, event)| Ok((*anchor, json::canonical(*event)?))).collect::<Result<Vec<_>>>()
        };
        if spelled(stored)? == spelled(given)? {
            return Ok(());
        }
        writer.drop_snapshots(self.id)?;
        given.iter().try_for_each(|(stream, anchor, event)| {
            writer.put_snapshot(self.arena, &[*event], *stream, Anchor::Number(*anchor)).map(drop)
        })
    }

    fn mirror_run_events(&self, writer: &mut Writer<'_>, events: &[Value<'a>]) -> Result<()> {
        let mut stored = Vec::new();
        if let Some(run) = writer.run(self.id)? {
            run_events::scan(self.database, run, |event| {
                stored.push(event.content_hash);
                Ok(())
            })?;
        }
        self.require(stored.len() <= events.len())?;
        for (index, event) in events.iter().enumerate() {
            let event = admit::run_event(self.arena, *event)?;
            self.require(event.get("runId").as_text() == Some(self.id))?;
            let hash = Writer::content_hash(event)?;
            match stored.get(index) {
                Some(stored) => self.require(*stored == hash)?,
                None => writer.put_run_event(self.arena, event, hash)?,
            }
        }
        Ok(())
    }
}
