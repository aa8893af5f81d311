//! What the facts reach, worked out a little at a time while they grow.
//!
//! Events and run events are only ever appended, so a Session that has changed is read on from where it was left. A
//! mark is never taken back: at worst, something that has just become garbage waits for the next reclaim.

use foldhash::{HashMap, HashSet};

use super::mentions::Mentions;
use crate::error::{Code, Error, Result};
use crate::json::{Arena, TextBuf, Value};
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::{Position, Run, Session, Stored, bodies, events, run_events, snapshots};
use crate::store::file::Database;
use crate::store::history::archived_body::ARCHIVE_SOURCE;
use crate::store::index::Catalog;
use crate::store::writer::PROJECTION_SOURCE;
use crate::wire::Packed;

/// What deleting an artifact costs: about a page.
const ARTIFACT_BYTES: usize = 4096;

/// What is left of one step's work, in bytes read or deleted.
pub struct Budget(pub i64);

impl Budget {
    /// What handling a row costs beyond its bytes.
    const ROW_BYTES: i64 = 512;

    pub fn spend(&mut self, bytes: usize) {
        self.0 -= Self::ROW_BYTES + bytes as i64;
    }

    pub fn is_spent(&self) -> bool {
        self.0 <= 0
    }
}

/// An artifact that goes unless a record names it.
pub struct Suspect {
    pub id: TextBuf,
    key: i64,
    body: Option<i64>,
}

#[derive(Default)]
struct SessionMarks {
    /// The epoch and revision up to which everything is marked.
    marked: Option<(i64, i64)>,
    /// By run key, how many events and run events have been read. A Session's key is never reused, unlike a run's.
    read: HashMap<i64, [i64; 2]>,
    /// Chosen when the Session is first seen, since no record is read twice.
    suspects: Option<Vec<Option<Suspect>>>,
    /// Bodies that may name a suspect. Most artifacts are named in an outline, so these come last.
    unsearched: HashSet<i64>,
}

#[derive(Default)]
pub struct Marks {
    /// An artifact that was wanted after this time is spared.
    wanted_before: f64,
    bodies: HashSet<i64>,
    sessions: HashMap<i64, SessionMarks>,
    /// The keys of Sessions that are known to be behind.
    behind: Vec<i64>,
    /// Of the Session that was read last, so that a large one is not listed again for each step.
    catalog: Catalog,
    /// What kept a Session from being read. It may reach any body.
    pub damage: Option<Error>,
    pub rows_read: i64,
    pub rows_total: i64,
}

impl Marks {
    pub fn new(wanted_before: f64) -> Self {
        Self { wanted_before, ..Self::default() }
    }

    pub fn reaches(&self, body: i64) -> bool {
        self.damage.is_some() || self.bodies.contains(&body)
    }

    /// Says whether the marks now hold for the caller's transaction.
    pub fn catch_up(&mut self, database: &Database, budget: &mut Budget) -> Result<bool> {
        if !self.work_off(database, budget)? {
            return Ok(false);
        }
        let sessions = Session::all(database)?;
        self.rows_total = sessions.iter().map(|session| session.events.count + session.run_events.count).sum();
        // A purged Session took its suspects with it.
        let mut known = std::mem::take(&mut self.sessions);
        for session in sessions {
            let marks = known.remove(&session.key).unwrap_or_default();
            self.behind.extend((marks.marked != Some((session.epoch, session.revision))).then_some(session.key));
            self.sessions.insert(session.key, marks);
        }
        self.work_off(database, budget)
    }

    /// Takes some artifacts that nothing names, and the key of their Session. Only for marks that have caught up.
    pub fn take_unnamed(&mut self, budget: &mut Budget) -> Vec<(i64, Vec<Suspect>)> {
        let mut unnamed = Vec::new();
        for (key, marks) in &mut self.sessions {
            let suspects = marks.suspects.iter_mut().flatten();
            let taken: Vec<_> = suspects
                .filter_map(|suspect| suspect.take_if(|_| !budget.is_spent()).inspect(|_| budget.spend(ARTIFACT_BYTES)))
                .collect();
            unnamed.extend((!taken.is_empty()).then_some((*key, taken)));
        }
        unnamed
    }

    fn work_off(&mut self, database: &Database, budget: &mut Budget) -> Result<bool> {
        while let Some(&key) = self.behind.last() {
            if let Some(session) = Session::by_key(database, key)? {
                let (marks, reached) = (self.sessions.entry(key).or_default(), &mut self.bodies);
                let mut pass =
                    Pass { database, marks, reached, budget, rows_read: &mut self.rows_read, mentions: None };
                match pass.mark(&session, &mut self.catalog, self.wanted_before) {
                    Ok(false) => return Ok(false),
                    Ok(true) => {}
                    Err(error) if error.code == Code::Corrupt => {
                        pass.spare_all();
                        self.damage.get_or_insert(error);
                    }
                    Err(error) => return Err(error),
                }
                marks.marked = Some((session.epoch, session.revision));
            }
            self.behind.pop();
        }
        Ok(true)
    }
}

/// One step's work on one Session.
struct Pass<'p> {
    database: &'p Database,
    marks: &'p mut SessionMarks,
    reached: &'p mut HashSet<i64>,
    budget: &'p mut Budget,
    rows_read: &'p mut i64,
    /// `None` if there is no suspect to look for.
    mentions: Option<Mentions>,
}

impl Pass<'_> {
    /// Says whether it got to the end.
    fn mark(&mut self, session: &Session, catalog: &mut Catalog, wanted_before: f64) -> Result<bool> {
        if self.budget.is_spent() {
            return Ok(false);
        }
        let (database, mut arena) = (self.database, Arena::default());
        catalog.refresh(database, session)?;
        self.mark_artifacts(session, wanted_before)?;
        for run in catalog.directory.runs() {
            if !self.mark_run(catalog, run)? {
                return Ok(false);
            }
        }
        if self.has_suspects() {
            let loaded = catalog.records.load_all(database, &arena, &catalog.directory)?;
            // A record that we cannot read may name an artifact in a way that we cannot see.
            if loaded.unscoped_unreadable > 0 || !loaded.unreadable_targets.is_empty() {
                self.spare_all();
            }
        }
        let mut unsearched: Vec<_> = self.marks.unsearched.drain().collect();
        while let Some(key) = unsearched.pop_if(|_| self.has_suspects() && !self.budget.is_spent()) {
            arena.reset();
            let read = bodies::get(database, key, |body| Ok((body.len(), Packed::split(body)?.unpack(&arena, &[])?)));
            match read {
                Ok((bytes, body)) => {
                    self.budget.spend(bytes);
                    self.search(body);
                }
                Err(error) if error.code == Code::Corrupt => self.spare_all(),
                Err(error) => return Err(error),
            }
        }
        if self.has_suspects() {
            self.marks.unsearched.extend(unsearched);
        }
        self.budget.spend(0);
        Ok(self.marks.unsearched.is_empty())
    }

    fn mark_artifacts(&mut self, session: &Session, wanted_before: f64) -> Result<()> {
        let arena = Arena::default();
        let (expendable, kept): (Vec<_>, _) =
            Artifact::all(self.database, &arena, session)?.into_iter().partition(|artifact| {
                matches!(artifact.record.get("source").as_str(), Some(ARCHIVE_SOURCE | PROJECTION_SOURCE))
                    && !artifact.imported
                    && artifact.wanted_at <= wanted_before
            });
        self.reached.extend(kept.iter().filter_map(|artifact| artifact.body));
        let suspect =
            |artifact: &Artifact<'_>| Suspect { id: artifact.id().to_buf(), key: artifact.key, body: artifact.body };
        let suspects = self.marks.suspects.get_or_insert_with(|| expendable.iter().map(suspect).map(Some).collect());
        // One that has been deleted or wanted again is a suspect no longer, and one that is new never was.
        let mut bodies: HashMap<_, _> = expendable.iter().map(|artifact| (artifact.key, artifact.body)).collect();
        suspects.retain(|suspect| suspect.as_ref().is_some_and(|suspect| bodies.remove(&suspect.key).is_some()));
        self.reached.extend(bodies.into_values().flatten());
        if !suspects.is_empty() {
            self.mentions = Some(Mentions::of(suspects.iter().flatten().map(|suspect| suspect.id.as_text()))?);
        }
        Ok(())
    }

    /// Says whether it got to the end.
    fn mark_run(&mut self, catalog: &Catalog, run: &Run) -> Result<bool> {
        let (database, mut arena) = (self.database, Arena::default());
        let [mut events_read, mut run_events_read] = self.marks.read.get(&run.key).copied().unwrap_or_default();
        while events_read < run.index.events.count && !self.budget.is_spent() {
            events_read += 1;
            events::at(database, run, events_read, |row| self.mark_record(&mut arena, run, row.stored))?;
        }
        while run_events_read < run.index.run_events.count && !self.budget.is_spent() {
            run_events_read += 1;
            let position = Position::new(run.key, run_events_read);
            if run_events::at(database, position, |row| self.mark_record(&mut arena, run, row.stored))?.is_none() {
                // A transition or a checkpoint has no bodies, so only artifacts are in doubt.
                if !catalog.records.rows().iter().any(|row| row.run_event == position) {
                    return Err(run.damage(&format!("run event number {run_events_read}")));
                }
                self.spare_all();
            }
        }
        self.marks.read.insert(run.key, [events_read, run_events_read]);
        if self.mentions.is_some() {
            snapshots::load(database, &arena, run)?.iter().for_each(|snapshot| self.search(snapshot.event));
        }
        Ok([events_read, run_events_read] == [run.index.events.count, run.index.run_events.count])
    }

    fn mark_record(&mut self, arena: &mut Arena, run: &Run, stored: Stored<'_>) -> Result<()> {
        *self.rows_read += 1;
        self.budget.spend(stored.value.len());
        self.reached.extend(stored.body_keys());
        if self.mentions.is_some() {
            arena.reset();
            self.search(stored.outline(arena, run)?);
            self.marks.unsearched.extend(stored.body_keys());
        }
        Ok(())
    }

    fn search(&mut self, value: Value<'_>) {
        if let (Some(mentions), Some(suspects)) = (&self.mentions, &mut self.marks.suspects) {
            mentions
                .search(value, &mut |place| self.reached.extend(suspects[place].take().and_then(|named| named.body)));
        }
    }

    fn has_suspects(&self) -> bool {
        self.marks.suspects.iter().flatten().any(Option::is_some)
    }

    fn spare_all(&mut self) {
        let suspects = self.marks.suspects.replace(Vec::new()).into_iter().flatten().flatten();
        self.reached.extend(suspects.filter_map(|suspect| suspect.body));
        self.mentions = None;
    }
}
