//! Making a Session's runs equal to those of another store.

use super::Call;
use crate::error::Result;
use crate::json::{self, Arena, Text, Value};
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::{Session, run_events, snapshots};
use crate::store::file::Database;
use crate::store::writer::{self, Seal, Writer, admit};
use crate::{bail, invocation};

/// A text that every write to the Session changes, and so does a purge.
pub fn version<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let session = call.session()?;
    Ok(call.arena.text(&format!("{}.{}", session.key, session.revision)).into())
}

/// Whether any run event has come by another way than [`mirror`].
pub fn has_own_run_events<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    call.session().map(|session| (session.run_events.print != session.followed_print).into())
}

/// Takes the Session, the `RunCopy`s of `lib/ledger/catch-up.ts`, the version that they were chosen for, and whether
/// they replace all its runs. Gives the new version, or `undefined` if the Session had moved on and nothing was done.
///
/// It is a conflict if a stored run is not the start of its copy.
pub fn mirror<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (database, arena, copies) = (call.database, call.arena, call.at(1).items());
    if version(call)?.as_text() != call.at(2).as_text() {
        return Ok(Value::Undefined);
    }
    if call.at(3).is_true() {
        let artifacts = if copies.is_empty() { Vec::new() } else { Artifact::all(database, arena, &call.session()?)? };
        start_over(database, call.session_id()?, artifacts)?;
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
    version(call)
}

/// Purges a Session but for these artifacts, which the other store cannot give back.
fn start_over(database: &Database, session_id: Text<'_>, artifacts: Vec<Artifact<'_>>) -> Result<()> {
    writer::purge(database, session_id)?;
    if artifacts.is_empty() {
        return Ok(());
    }
    let mut session = Session::create(database, session_id)?;
    for artifact in artifacts {
        Artifact { session_key: session.key, ..artifact }.insert(database, &mut session)?;
    }
    session.save(database)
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
            writer.put_snapshot(self.arena, *event, *stream, Some(*anchor)).map(drop)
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
