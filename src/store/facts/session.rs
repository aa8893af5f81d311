//! A Session's row: the tallies against which every read of it is checked.

use rusqlite::{Row, params_from_iter};

use crate::error::{Error, Result};
use crate::json::{Text, TextBuf};
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::{bail, error};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Session {
    pub key: i64,
    pub id: TextBuf,
    pub epoch: i64,
    pub revision: i64,
    pub events: Tally,
    pub run_events: Tally,
    pub legacy_openings: Tally,
    pub artifacts: Tally,
    pub run_index: Tally,
    pub record_index: Tally,
    /// The fingerprint of the run events when they were last made equal to another store's.
    pub followed_print: i64,
}

impl Session {
    pub fn find(database: &Database, id: Text<'_>) -> Result<Option<Self>> {
        let by_id = "SELECT * FROM sessions INDEXED BY sessions_by_id WHERE id = ?";
        let by_twin = "SELECT key FROM sessions INDEXED BY sessions_by_id_twin WHERE id = ?";
        match database.first(by_id, [id.spelled()], Self::read)? {
            Some(session) if session.id.as_text() == id => Ok(Some(session)),
            None if database.integer(by_twin, [id.spelled()])?.is_none() => Ok(None),
            _ => bail!(Corrupt, "the entry for Session {id} is damaged"),
        }
    }

    pub fn require(database: &Database, id: Text<'_>) -> Result<Self> {
        Self::find(database, id)?.ok_or_else(|| error!(NotFound, "Session {id} not found"))
    }

    pub fn by_key(database: &Database, key: i64) -> Result<Option<Self>> {
        database.first("SELECT * FROM sessions WHERE key = ?", [key], Self::read)
    }

    /// The least key that is greater than `bound`.
    pub fn key_after(database: &Database, bound: i64) -> Result<Option<i64>> {
        match database.integer("SELECT min(key) FROM sessions WHERE key > ?", [bound])? {
            // Keys that damage has put out of order would send a walk round in circles.
            Some(key) if key <= bound => bail!(Corrupt, "the list of Sessions is damaged"),
            key => Ok(key),
        }
    }

    /// Every Session, in the byte order of their ids.
    pub fn all(database: &Database) -> Result<Vec<Self>> {
        let mut sessions = database.all("SELECT * FROM sessions NOT INDEXED", [], Self::read)?;
        sessions.sort_by(|left, right| left.id.as_text().spelled().cmp(right.id.as_text().spelled()));
        let indexed =
            database.all("SELECT key FROM sessions INDEXED BY sessions_by_id ORDER BY id", [], |row| row.int(0))?;
        if !sessions.iter().map(|session| session.key).eq(indexed) {
            bail!(Corrupt, "the list of Sessions is damaged");
        }
        Ok(sessions)
    }

    /// The row is whole once it is saved.
    pub fn create(database: &Database, id: Text<'_>) -> Result<Self> {
        database.execute(
            "INSERT INTO sessions VALUES (NULL, ?, 0,0, 0,0, 0,0, 0,0, 0,0, 0,0, 0,0, 0, 0)",
            [id.spelled()],
        )?;
        Ok(Self { key: database.connection.last_insert_rowid(), id: id.to_buf(), ..Self::default() })
    }

    pub fn save(&self, database: &Database) -> Result<()> {
        let sql = "UPDATE sessions SET epoch = ?2, revision = ?3, event_count = ?4, event_print = ?5,
            run_event_count = ?6, run_event_print = ?7, legacy_opening_count = ?8, legacy_opening_print = ?9,
            artifact_count = ?10, artifact_print = ?11, run_index_count = ?12, run_index_print = ?13,
            record_index_count = ?14, record_index_print = ?15, followed_print = ?16, checksum = ?17
            WHERE key = ?1";
        database.execute(sql, params_from_iter(self.integers().into_iter().chain([self.checksum()]))).map(drop)
    }

    /// Its events, run events and artifacts.
    pub fn record_count(&self) -> i64 {
        self.events.count + self.run_events.count + self.artifacts.count
    }

    /// Says which `part` of this Session is damaged.
    pub fn damage(&self, part: &str) -> Error {
        error!(Corrupt, "Session {} is damaged: {part}", self.id)
    }

    fn integers(&self) -> Vec<i64> {
        let tallies =
            [self.events, self.run_events, self.legacy_openings, self.artifacts, self.run_index, self.record_index];
        let pairs = tallies.into_iter().flat_map(|tally| [tally.count, tally.print]);
        [self.key, self.epoch, self.revision].into_iter().chain(pairs).chain([self.followed_print]).collect()
    }

    fn checksum(&self) -> i64 {
        Checksum::of(&self.integers()).and(self.id.as_text().spelled().as_bytes()).finish()
    }

    fn read(row: &Row<'_>) -> Result<Self> {
        let session = Self {
            key: row.int(0)?,
            id: row.text(1)?.to_buf(),
            epoch: row.int(2)?,
            revision: row.int(3)?,
            events: row.tally(4)?,
            run_events: row.tally(6)?,
            legacy_openings: row.tally(8)?,
            artifacts: row.tally(10)?,
            run_index: row.tally(12)?,
            record_index: row.tally(14)?,
            followed_print: row.int(16)?,
        };
        if session.checksum() == row.int(17)? { Ok(session) } else { Err(session.damage("its own row")) }
    }
}
