//! A run's ids, together with its row of the index.

use rusqlite::{Row, params};

use super::{Position, Session};
use crate::error::{Error, Result};
use crate::json::{Text, TextBuf};
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::{bail, error};

#[derive(Clone, Debug)]
pub struct Run {
    pub key: i64,
    pub session_key: i64,
    pub session_id: TextBuf,
    pub id: TextBuf,
    /// Both empty while the run has only run events.
    pub invocation_id: TextBuf,
    pub turn_id: TextBuf,
    pub index: RunIndex,
    /// The index row as it is stored, and its checksum.
    saved: Option<(i64, RunIndex)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RunIndex {
    pub events: Tally,
    pub run_events: Tally,
    pub snapshots: Tally,
    pub opening: Opening,
    /// The first terminal event's sequence number.
    pub terminal: Option<i64>,
    pub inline: bool,
    pub opened_at: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opening {
    #[default]
    None,
    Legacy,
    Event(i64),
}

impl RunIndex {
    /// Only a run that opened is an invocation, and listed.
    pub fn is_listed(&self) -> bool {
        self.opening != Opening::None
    }

    pub fn is_open(&self) -> bool {
        self.is_listed() && self.terminal.is_none()
    }
}

macro_rules! select_runs {
    ($rest:literal) => {
        concat!("SELECT runs.*, run_index.* FROM ", $rest)
    };
}

impl Run {
    pub fn find(database: &Database, session: &Session, id: Text<'_>) -> Result<Option<Self>> {
        let sql = select_runs!(
            "runs LEFT JOIN run_index ON (run_index.session, run) = (runs.session, key) WHERE runs.session = ? AND id = ?"
        );
        let found = database.first(sql, params![session.key, id.spelled()], |row| Self::read(row, session))?;
        match found {
            Some(run) if run.id.as_text() != id => Err(session.damage("its list of runs")),
            found => Ok(found),
        }
    }

    /// The Session's run with this key.
    pub fn by_key(database: &Database, session: &Session, key: i64) -> Result<Option<Self>> {
        let sql = select_runs!(
            "runs LEFT JOIN run_index ON (run_index.session, run) = (runs.session, key) WHERE key = ? AND runs.session = ?"
        );
        database.first(sql, [key, session.key], |row| Self::read(row, session))
    }

    /// The key of the run, in any Session, that has this invocation id.
    pub fn key_of_invocation(database: &Database, invocation_id: Text<'_>) -> Result<Option<i64>> {
        database.integer("SELECT key FROM runs WHERE invocation_id = ?", [invocation_id.spelled()])
    }

    pub fn changed_since(database: &Database, session: &Session, revision: i64) -> Result<Vec<Self>> {
        let sql = select_runs!("run_index CROSS JOIN runs ON key = run WHERE run_index.session = ? AND revision > ?");
        database.all(sql, [session.key, revision], |row| Self::read(row, session))
    }

    /// The Session's runs from the facts alone, each with an empty index.
    pub fn all_unindexed(database: &Database, session: &Session) -> Result<Vec<Self>> {
        database.all("SELECT * FROM runs WHERE session = ?", [session.key], |row| Self::read_ids(row, session))
    }

    pub fn create(database: &Database, session: &Session, id: Text<'_>) -> Result<Self> {
        let mut key = database.integer("SELECT max(key) FROM runs", [])?.unwrap_or(0).max(0).saturating_add(1);
        // Damage may have hidden the last runs and left their records.
        while key <= i32::MAX.into() && Self::has_records(database, key)? {
            key += 1;
        }
        if key > i32::MAX.into() {
            bail!(TooLarge, "a ledger holds at most {} runs", i32::MAX);
        }
        let run = Self::new(key, session, [id, Text::default(), Text::default()]);
        let sql = "INSERT INTO runs VALUES (?, ?, ?, NULL, NULL, ?)";
        database.execute(sql, params![key, session.key, id.spelled(), run.ids_checksum()])?;
        Ok(run)
    }

    fn has_records(database: &Database, key: i64) -> Result<bool> {
        let [first, last] = Position::range(key, 0);
        let sql = "SELECT 1 FROM events WHERE position BETWEEN ?2 AND ?3
            UNION ALL SELECT 1 FROM run_events WHERE position BETWEEN ?2 AND ?3
            UNION ALL SELECT 1 FROM legacy_openings WHERE run = ?1
            UNION ALL SELECT 1 FROM snapshots WHERE run = ?1";
        Ok(database.integer(sql, [key, first, last])?.is_some())
    }

    /// Gives the run its invocation and Turn, for good.
    pub fn bind(&mut self, database: &Database, invocation_id: Text<'_>, turn_id: Text<'_>) -> Result<()> {
        if Self::key_of_invocation(database, invocation_id)?.is_some() {
            bail!(Conflict, "identity conflict: invocation {invocation_id} belongs to another run");
        }
        (self.invocation_id, self.turn_id) = (invocation_id.to_buf(), turn_id.to_buf());
        let sql = "UPDATE runs SET invocation_id = ?, turn_id = ?, checksum = ? WHERE key = ?";
        let ids = params![invocation_id.spelled(), turn_id.spelled(), self.ids_checksum(), self.key];
        database.execute(sql, ids).map(drop)
    }

    /// Writes the index row at the Session's revision, and keeps the Session's tally of such rows.
    pub fn save_index(&mut self, database: &Database, session: &mut Session) -> Result<()> {
        let integers = self.index_integers(session.revision);
        let checksum = self.index_checksum(session.revision);
        let mut values: Vec<rusqlite::types::Value> = integers.map(Into::into).into();
        values.extend([self.index.opened_at.into(), checksum.into()]);
        let sql = "REPLACE INTO run_index VALUES (?, ?, ?, ?,?, ?,?, ?,?, ?, ?, ?, ?, ?)";
        database.execute(sql, rusqlite::params_from_iter(values))?;
        let is_open = self.index.is_open();
        let before = self.saved.replace((checksum, self.index));
        if let Some((old_checksum, _)) = before {
            session.run_index.remove(old_checksum);
        }
        session.run_index.add(checksum);
        match (before.is_some_and(|(_, old)| old.is_open()), is_open) {
            (false, true) => {
                database.execute("REPLACE INTO open_runs VALUES (?, ?)", [self.key, session.key]).map(drop)
            }
            (true, false) => database.execute("DELETE FROM open_runs WHERE run = ?", [self.key]).map(drop),
            _ => Ok(()),
        }
    }

    pub fn has_unsaved_changes(&self) -> bool {
        self.saved.is_none_or(|(_, saved)| saved != self.index)
    }

    /// Changes whenever the run does.
    pub fn saved_checksum(&self) -> i64 {
        self.saved.map_or(0, |(checksum, _)| checksum)
    }

    /// The ids that the run's records keep in slots: see [`Stored`](super::Stored).
    pub fn shared_ids(&self) -> [Text<'_>; 4] {
        [&self.session_id, &self.id, &self.invocation_id, &self.turn_id].map(TextBuf::as_text)
    }

    /// Says which `part` of this run is damaged.
    pub fn damage(&self, part: &str) -> Error {
        error!(Corrupt, "Session {} is damaged: {part} of run {}", self.session_id, self.id)
    }

    fn new(key: i64, session: &Session, ids: [Text<'_>; 3]) -> Self {
        let [id, invocation_id, turn_id] = ids.map(Text::to_buf);
        let (session_key, session_id) = (session.key, session.id.clone());
        Self { key, session_key, session_id, id, invocation_id, turn_id, index: RunIndex::default(), saved: None }
    }

    fn ids_checksum(&self) -> i64 {
        let keys = Checksum::of(&[self.key, self.session_key]);
        self.shared_ids().iter().fold(keys, |checksum, id| checksum.and(id.spelled().as_bytes())).finish()
    }

    fn index_integers(&self, revision: i64) -> [i64; 12] {
        let RunIndex { events, run_events, snapshots, opening, terminal, inline, .. } = self.index;
        let opening = match opening {
            Opening::None => 0,
            Opening::Legacy => -1,
            Opening::Event(sequence) => sequence,
        };
        [
            self.session_key,
            self.key,
            revision,
            events.count,
            events.print,
            run_events.count,
            run_events.print,
            snapshots.count,
            snapshots.print,
            opening,
            terminal.unwrap_or(0),
            inline.into(),
        ]
    }

    fn index_checksum(&self, revision: i64) -> i64 {
        Checksum::of(&self.index_integers(revision)).and(&self.index.opened_at.to_le_bytes()).finish()
    }

    fn read_ids(row: &Row<'_>, session: &Session) -> Result<Self> {
        let run = Self::new(row.int(0)?, session, [row.text(2)?, row.text(3)?, row.text(4)?]);
        if run.ids_checksum() == row.int(5)? { Ok(run) } else { Err(run.damage("the ids")) }
    }

    fn read(row: &Row<'_>, session: &Session) -> Result<Self> {
        let mut run = Self::read_ids(row, session)?;
        let indexed = run.read_index(row).unwrap_or(false);
        if indexed { Ok(run) } else { Err(run.damage("the index (a rebuild mends it)")) }
    }

    /// Says whether the row matches its checksum.
    fn read_index(&mut self, row: &Row<'_>) -> Result<bool> {
        self.index = RunIndex {
            events: row.tally(9)?,
            run_events: row.tally(11)?,
            snapshots: row.tally(13)?,
            opening: match row.int(15)? {
                0 => Opening::None,
                -1 => Opening::Legacy,
                sequence => Opening::Event(sequence),
            },
            terminal: Some(row.int(16)?).filter(|sequence| *sequence != 0),
            inline: row.int(17)? != 0,
            opened_at: row.real(18)?,
        };
        let checksum = self.index_checksum(row.int(8)?);
        self.saved = Some((checksum, self.index));
        Ok(checksum == row.int(19)?)
    }
}
