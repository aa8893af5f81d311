//! Checks every row, body and index. Whatever fails becomes a finding, and the check goes on.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::Watch;
use super::report::{Kind, Report, doubtful_id};
use super::verify_history::HistoryCheck;
use crate::error::Result;
use crate::json::{Arena, Text, TextBuf};
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::{Position, Run, Session, bodies, events, legacy_openings, run_events};
use crate::store::file::{Columns, Database};
use crate::store::history::Source;
use crate::store::index::rebuild::Derived;
use crate::store::index::{Catalog, RecordRow};
use crate::transition::loader::Record;

struct Verifier<'d> {
    database: &'d Database,
    watch: &'d Watch,
    report: Report,
    /// For each body that has been read, whether it is whole.
    bodies: HashMap<i64, bool>,
}

/// Fails only if it is cancelled.
pub fn verify(database: &Database, watch: &Watch) -> Result<Report> {
    let mut verifier = Verifier { database, watch, report: Report::default(), bodies: HashMap::default() };
    let sessions = verifier.list_sessions();
    // SQLite's own check counts as one more.
    watch.expect(sessions.iter().map(Session::record_count).sum::<i64>() + 1);
    for session in &sessions {
        verifier.report.session_id = Some(session.id.clone());
        verifier.check_session(session)?;
    }
    verifier.report.session_id = None;
    verifier.check_file()?;
    Ok(verifier.report)
}

impl Verifier<'_> {
    /// The Sessions whose own rows are whole. The table and an index each find what damage hides from the other.
    fn list_sessions(&mut self) -> Vec<Session> {
        let (database, mut ids) = (self.database, BTreeMap::new());
        for sql in
            ["SELECT key, id FROM sessions INDEXED BY sessions_by_id", "SELECT key, id FROM sessions NOT INDEXED"]
        {
            let listed = database.for_each(sql, [], |row| {
                ids.entry(row.int(0)?).or_insert(row.text(1).ok().map(doubtful_id));
                Ok(())
            });
            self.report.check(Kind::FileDamaged, None, listed);
        }
        let mut sessions = Vec::new();
        for (key, id) in ids {
            self.report.session_id = id;
            let session = Session::by_key(database, key).and_then(|session| {
                let session = session.ok_or_else(|| crate::error!(Corrupt, "the Session's own row is gone"))?;
                self.report.session_id = Some(session.id.clone());
                self.report.check(Kind::SessionDamaged, None, Session::require(database, session.id.as_text()));
                Ok(session)
            });
            sessions.extend(self.report.check(Kind::SessionDamaged, None, session));
        }
        sessions
    }

    fn check_file(&mut self) -> Result<()> {
        let (database, mut below) = (self.database, i64::MAX);
        while let Some(Some(key)) = self.report.check(Kind::FileDamaged, None, bodies::last_below(database, below)) {
            self.watch.advance(0)?;
            if !self.bodies.contains_key(&key) {
                self.report.check(Kind::BodyDamaged, None, bodies::get(database, key, |_| Ok(())));
            }
            below = key;
        }
        let sql = "SELECT count(*) FROM (SELECT session FROM runs UNION SELECT session FROM artifacts
            EXCEPT SELECT key FROM sessions)";
        if let Some(Some(lost @ 1..)) = self.report.check(Kind::FileDamaged, None, database.integer(sql, [])) {
            self.report.add(Kind::FileDamaged, None, format!("{lost} Sessions have records but no row of their own"));
        }
        let checked = database.for_each("PRAGMA integrity_check", [], |row| {
            let line = String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default());
            if line != "ok" {
                self.report.add(Kind::FileDamaged, None, format!("SQLite's check: {line}"));
            }
            Ok(())
        });
        self.report.check(Kind::FileDamaged, None, checked);
        self.watch.advance(1)
    }

    fn check_session(&mut self, session: &Session) -> Result<()> {
        let (database, mut catalog) = (self.database, Catalog::default());
        let is_indexed = self.report.check(Kind::IndexMismatch, None, catalog.refresh(database, session)).is_some();
        let runs = if is_indexed { Ok(catalog.directory.runs().cloned().collect()) } else { self.guess_runs(session) };
        let mut history = is_indexed.then(|| HistoryCheck::new(Source { database, session, catalog: &catalog }));
        let (runs, known) = (self.report.check(Kind::SessionDamaged, None, runs), self.report.problem_count());
        for run in runs.iter().flatten() {
            self.check_run_events(run, &catalog, history.as_mut())?;
        }
        for run in runs.iter().flatten() {
            self.check_events(run, history.as_mut())?;
        }
        match Derived::from_facts(database, session) {
            Ok(derived) if is_indexed => self.compare_indexes(session, &catalog, derived),
            // Otherwise the row at which it stopped has been named already.
            Err(error) if runs.is_some() && known == self.report.problem_count() => {
                self.report.add(Kind::SessionDamaged, None, error);
            }
            _ => {}
        }
        self.check_artifacts(session)
    }

    /// The runs, each taken to be as long as the rows that it has, for when the index cannot say.
    fn guess_runs(&self, session: &Session) -> Result<Vec<Run>> {
        let mut runs = Run::all_unindexed(self.database, session)?;
        for run in &mut runs {
            let count = |table: &str| {
                let sql = format!("SELECT count(*) FROM {table} WHERE position BETWEEN ? AND ?");
                self.database.integer(&sql, Position::range(run.key, 0)).map(Option::unwrap_or_default)
            };
            (run.index.events.count, run.index.run_events.count) = (count("events")?, count("run_events")?);
        }
        Ok(runs)
    }

    fn check_events(&mut self, run: &Run, mut history: Option<&mut HistoryCheck<'_>>) -> Result<()> {
        let database = self.database;
        for sequence in 1..=run.index.events.count {
            let checked = events::at(database, run, sequence, |row| {
                let is_whole = self.check_bodies(row.stored.body_keys(), "event", row.id);
                history
                    .as_mut()
                    .filter(|_| is_whole)
                    .map_or(Ok(()), |history| history.check(&mut self.report, run, row))
            });
            if let Err(error) = checked {
                let (sql, position) = ("SELECT id FROM events WHERE position = ?", Position::new(run.key, sequence));
                let id = database.first(sql, [position.0], |row| row.text(0).map(doubtful_id)).ok().flatten();
                self.report.add(Kind::EventDamaged, id.as_ref().map(TextBuf::as_text), error);
            }
            self.watch.advance(1)?;
        }
        let opening = legacy_openings::find(database, &Arena::default(), run).map(drop);
        self.report.check(Kind::EventDamaged, Some(run.id.as_text()), opening);
        Ok(())
    }

    fn check_run_events(
        &mut self,
        run: &Run,
        catalog: &Catalog,
        mut history: Option<&mut HistoryCheck<'_>>,
    ) -> Result<()> {
        let (database, mut arena) = (self.database, Arena::default());
        for sequence in 1..=run.index.run_events.count {
            arena.reset();
            let (position, mut explained) = (Position::new(run.key, sequence), None);
            let checked = run_events::at(database, position, |row| {
                let outline = row.stored.outline(&arena, run)?;
                let id = outline.get("id").as_text().unwrap_or_default();
                self.check_bodies(row.stored.body_keys(), "run event", id);
                let record = (row.kind == run_events::Kind::Transition)
                    .then(|| Record::read(outline.get("data"), run.session_id.as_text()));
                let effect = match record {
                    Some(Record::Unreadable { event_id, .. }) => {
                        format!("event {} is withheld", explained.insert(event_id))
                    }
                    Some(Record::Unscoped) => "names no event, so the Session cannot be replayed".into(),
                    _ => return Ok(()),
                };
                self.report.add(
                    Kind::TransitionUnreadable,
                    Some(id),
                    format!("transition {id} does not decode, and {effect}"),
                );
                Ok(())
            });
            if !matches!(checked, Ok(Some(()))) {
                // The index still knows which transition it was.
                let indexed = catalog.records.rows().iter().find(|row| row.run_event == position);
                explained = indexed.map(|row| row.target.as_text());
                let error = checked.err().unwrap_or_else(|| run.damage(&format!("run event number {sequence}")));
                let id = indexed.map(|row| row.transition_id.as_text()).filter(|id| !id.is_empty());
                self.report.add(Kind::RunEventDamaged, id.or(Some(run.id.as_text())), error);
            }
            if let (Some(history), Some(event_id)) = (&mut history, explained) {
                history.explained.insert(event_id.to_buf());
            }
            self.watch.advance(1)?;
        }
        Ok(())
    }

    /// Says whether all are whole. Every record that holds a damaged body is named.
    fn check_bodies(&mut self, keys: impl IntoIterator<Item = i64>, holder: &str, id: Text<'_>) -> bool {
        let mut is_whole =
            |key| *self.bodies.entry(key).or_insert_with(|| bodies::get(self.database, key, |_| Ok(())).is_ok());
        let damaged = keys.into_iter().filter(|key| !is_whole(*key)).min();
        if let Some(key) = damaged {
            self.report.add(Kind::BodyDamaged, Some(id), format!("body {key} of {holder} {id} is damaged or missing"));
        }
        damaged.is_none()
    }

    fn compare_indexes(&mut self, session: &Session, catalog: &Catalog, mut derived: Derived) {
        let mut differs = |id, part: &str| {
            self.report.add(Kind::IndexMismatch, id, session.damage(&format!("{part} (a rebuild mends it)")));
        };
        for run in &derived.runs {
            if catalog.directory.get(run.key).is_none_or(|indexed| indexed.index != run.index) {
                differs(Some(run.id.as_text()), &format!("the index or a stream's snapshot of run {}", run.id));
            }
        }
        let mut indexed: Vec<RecordRow> = catalog.records.rows().to_vec();
        [&mut indexed, &mut derived.records].into_iter().for_each(|rows| rows.sort_by_key(|row| row.run_event));
        if indexed != derived.records {
            differs(None, "its index of transitions");
        }
        let mut open: Vec<_> = derived.runs.iter().filter(|run| run.index.is_open()).map(|run| run.key).collect();
        open.sort_unstable();
        let sql = "SELECT run FROM open_runs WHERE session = ? ORDER BY run";
        if self.database.all(sql, [session.key], |row| row.int(0)).ok() != Some(open) {
            differs(None, "its index of open runs");
        }
    }

    fn check_artifacts(&mut self, session: &Session) -> Result<()> {
        let (database, arena, known) = (self.database, Arena::default(), self.report.problem_count());
        let scanned = database.for_each("SELECT * FROM artifacts WHERE session = ?", [session.key], |row| {
            let id = row.text(1).map(doubtful_id).unwrap_or_default();
            if let Some(artifact) =
                self.report.check(Kind::ArtifactDamaged, Some(id.as_text()), Artifact::read(&arena, row))
            {
                self.check_bodies(artifact.body, "artifact", artifact.id());
                if artifact.body.is_none() && !artifact.record.get("status").is("deleted") {
                    let message = format!("the payload of artifact {id} was missing when it was imported");
                    self.report.add(Kind::PayloadMissing, Some(artifact.id()), message);
                }
            }
            self.watch.advance(1)
        });
        let is_explained = known != self.report.problem_count();
        let listed = scanned
            .and_then(|()| if is_explained { Ok(()) } else { Artifact::all(database, &arena, session).map(drop) });
        self.report.check(Kind::SessionDamaged, None, listed);
        self.watch.advance(0)
    }
}
