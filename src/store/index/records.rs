//! A Session's transitions by target, and its checkpoints.

use foldhash::{HashMap, HashSet};
use rusqlite::params;

use super::Directory;
use crate::bail;
use crate::error::Result;
use crate::json::{Arena, Text, TextBuf, Value};
use crate::store::facts::run_events::{self, Kind};
use crate::store::facts::{Position, Session};
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::transition::loader::{self, Loaded, Record};
use crate::transition::{PART, target_event_id};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordRow {
    pub run_event: Position,
    pub kind: Kind,
    /// Empty for a checkpoint, and for a transition record that names no event.
    pub target: TextBuf,
    /// Empty unless it is a readable transition.
    pub transition_id: TextBuf,
}

impl RecordRow {
    pub(super) fn checksum(&self, session_key: i64, number: i64) -> i64 {
        let [target, id] = [&self.target, &self.transition_id].map(|text| text.as_text().spelled().as_bytes());
        Checksum::of(&[session_key, number, self.run_event.0, self.kind as i64]).and(target).and(id).finish()
    }

    pub fn insert(&self, database: &Database, session_key: i64, number: i64) -> Result<()> {
        let columns = params![
            Position::new(session_key, number).0,
            self.run_event.0,
            self.kind as i64,
            self.target.as_text().spelled(),
            self.transition_id.as_text().spelled(),
        ];
        database.execute("INSERT INTO record_index VALUES (?, ?, ?, ?, ?)", columns).map(drop)
    }

    /// The run event. `None` if it is damaged or gone.
    pub fn load<'a>(&self, database: &Database, arena: &'a Arena, directory: &Directory) -> Result<Option<Value<'a>>> {
        let Some(run) = directory.get(self.run_event.owner()) else { return Ok(None) };
        run_events::at(database, self.run_event, |event| event.stored.outline(arena, run))
    }
}

#[derive(Default)]
pub struct Records {
    /// The Session's key and epoch.
    source: (i64, i64),
    session_id: TextBuf,
    tally: Tally,
    rows: Vec<RecordRow>,
    by_target: HashMap<TextBuf, Vec<usize>>,
    by_transition_id: HashMap<TextBuf, Vec<usize>>,
    checkpoints: Vec<usize>,
    unscoped: usize,
}

impl Records {
    pub fn refresh(&mut self, database: &Database, session: &Session) -> Result<()> {
        if self.source != (session.key, session.epoch) {
            *self = Self { source: (session.key, session.epoch), session_id: session.id.clone(), ..Self::default() };
        }
        if self.tally == session.record_index {
            return Ok(());
        }
        let sql = "SELECT * FROM record_index WHERE position BETWEEN ? AND ?";
        database.for_each(sql, Position::range(session.key, self.tally.count), |row| {
            self.push(RecordRow {
                run_event: Position(row.int(1)?),
                kind: Kind::from_number(row.int(2)?),
                target: row.text(3)?.to_buf(),
                transition_id: row.text(4)?.to_buf(),
            });
            Ok(())
        })?;
        if self.tally != session.record_index {
            *self = Self::default();
            return Err(session.damage("its index of transitions (a rebuild mends it)"));
        }
        Ok(())
    }

    fn push(&mut self, row: RecordRow) {
        let index = self.rows.len();
        self.tally.add(row.checksum(self.source.0, self.tally.count + 1));
        match row.kind {
            Kind::Checkpoint => self.checkpoints.push(index),
            _ if row.target.as_text().is_empty() => self.unscoped += 1,
            _ => self.by_target.entry(row.target.clone()).or_default().push(index),
        }
        if !row.transition_id.as_text().is_empty() {
            self.by_transition_id.entry(row.transition_id.clone()).or_default().push(index);
        }
        self.rows.push(row);
    }

    /// In the order that they were indexed, which holds for as long as the directory's generation.
    pub fn rows(&self) -> &[RecordRow] {
        &self.rows
    }

    pub fn checkpoints(&self) -> impl ExactSizeIterator<Item = &RecordRow> {
        self.checkpoints.iter().map(|index| &self.rows[*index])
    }

    pub fn names(&self, event_id: Text<'_>) -> bool {
        self.by_target.contains_key(event_id.spelled())
    }

    pub fn has_unscoped(&self) -> bool {
        self.unscoped > 0
    }

    /// A record that names no event may have archived any of them.
    pub fn require_scoped(&self) -> Result<()> {
        if self.has_unscoped() {
            let session_id = &self.session_id;
            bail!(UnreadableRecord, "Session {session_id} has an unreadable transition that names no event");
        }
        Ok(())
    }

    /// The events whose fold may have changed since there were `known` rows.
    pub fn targets_since(&self, known: usize) -> impl Iterator<Item = Text<'_>> {
        self.with_namesakes(known..self.rows.len()).into_iter().map(|index| self.rows[index].target.as_text())
    }

    /// These rows and all that share a transition id with one, since two that differ withhold both targets.
    fn with_namesakes(&self, indexes: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        for index in indexes {
            match self.by_transition_id.get_key_value(&self.rows[index].transition_id) {
                Some((id, namesakes)) if seen.insert(id) => all.extend(namesakes),
                Some(_) => {}
                None => all.push(index),
            }
        }
        all
    }

    /// What the loader gives over all the Session's runs.
    pub fn load_all<'a>(&self, database: &Database, arena: &'a Arena, directory: &Directory) -> Result<Loaded<'a>> {
        let transitions = (0..self.rows.len()).filter(|index| self.rows[*index].kind == Kind::Transition);
        self.load(database, arena, directory, transitions.collect())
    }

    /// One event's part of [`load_all`](Self::load_all): its transitions, and whether it is withheld.
    pub fn load_group<'a>(
        &self,
        database: &Database,
        arena: &'a Arena,
        directory: &Directory,
        event_id: Text<'_>,
    ) -> Result<(Vec<Value<'a>>, bool)> {
        let own = self.by_target.get(event_id.spelled()).into_iter().flatten().copied();
        let mut loaded = self.load(database, arena, directory, self.with_namesakes(own))?;
        loaded.transitions.retain(|transition| target_event_id(*transition) == event_id);
        let is_unreadable = loaded.unreadable_targets.iter().any(|key| loader::event_id_of(*key) == Some(event_id));
        Ok((loaded.transitions, is_unreadable))
    }

    fn load<'a>(
        &self,
        database: &Database,
        arena: &'a Arena,
        directory: &Directory,
        mut indexes: Vec<usize>,
    ) -> Result<Loaded<'a>> {
        indexes.sort_by(|left, right| {
            let [left, right] = [left, right].map(|index| self.rows[*index].run_event);
            directory.compare(left.owner(), right.owner()).then(left.cmp(&right))
        });
        let read = |index: usize| {
            let row = &self.rows[index];
            Ok(match row.load(database, arena, directory)? {
                Some(event) => Record::read(event.get("data"), self.session_id.as_text()),
                None if row.target.as_text().is_empty() => Record::Unscoped,
                // The index outlives the damaged row, and still knows which event to withhold.
                None => {
                    Record::Unreadable { event_id: arena.keep(row.target.as_text()), part: Text::from_spelled(PART) }
                }
            })
        };
        Ok(loader::load(arena, indexes.into_iter().map(read).collect::<Result<Vec<_>>>()?))
    }
}
