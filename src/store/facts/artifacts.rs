//! Artifact rows: a record in Maka's shape, and a body.

use rusqlite::{Row, params};

use super::{Session, bodies};
use crate::error;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::store::file::{Checksum, Columns, Database, Tally};
use crate::wire::{Packed, pack};

#[derive(Clone, Copy)]
pub struct Artifact<'a> {
    pub key: i64,
    pub session_key: i64,
    /// `None` if the payload was already missing when the record was imported.
    pub body: Option<i64>,
    pub imported: bool,
    /// Someone other than its publisher has created it too, so the publisher may no longer take it back.
    pub reused: bool,
    /// When it was last created, in Unix milliseconds.
    pub wanted_at: f64,
    pub record: Value<'a>,
}

impl<'a> Artifact<'a> {
    pub fn id(&self) -> Text<'a> {
        self.record.get("id").as_text().unwrap_or_default()
    }

    /// The artifact with this id, in whatever Session.
    pub fn find(database: &Database, arena: &'a Arena, id: Text<'_>) -> Result<Option<Self>> {
        database.first("SELECT * FROM artifacts WHERE id = ?", [id.spelled()], |row| Self::read(arena, row))
    }

    pub fn find_in(database: &Database, arena: &'a Arena, session: &Session, id: Text<'_>) -> Result<Option<Self>> {
        Ok(Self::find(database, arena, id)?.filter(|artifact| artifact.session_key == session.key))
    }

    /// The Session's artifacts, in the order that they were stored.
    pub fn all(database: &Database, arena: &'a Arena, session: &Session) -> Result<Vec<Self>> {
        let sql = "SELECT * FROM artifacts WHERE session = ? ORDER BY key";
        let artifacts = database.all(sql, [session.key], |row| Self::read(arena, row))?;
        let mut tally = Tally::default();
        artifacts.iter().for_each(|artifact| tally.add(artifact.checksum(&pack(artifact.record))));
        if tally == session.artifacts { Ok(artifacts) } else { Err(session.damage("its list of artifacts")) }
    }

    /// Lends `read` the payload. `None` if there is none.
    pub fn payload<T>(&self, database: &Database, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<Option<T>> {
        self.body.map(|key| bodies::get(database, key, read)).transpose()
    }

    /// Stores it under its key, or under a new one if that is 0.
    pub fn insert(&mut self, database: &Database, session: &mut Session) -> Result<()> {
        if self.key == 0 {
            // No checksum covers SQLite's counter, so the rows have a say too.
            let counted = database.integer("SELECT seq FROM sqlite_sequence WHERE name = 'artifacts'", [])?;
            let last = counted.max(database.integer("SELECT max(key) FROM artifacts", [])?);
            self.key = last.unwrap_or(0).wrapping_add(1);
        }
        let record = pack(self.record);
        let checksum = self.checksum(&record);
        let (id, body) = (self.id().spelled(), self.body.unwrap_or(0));
        let columns =
            params![self.key, id, self.session_key, body, self.imported, self.reused, self.wanted_at, checksum, record];
        database.execute("INSERT INTO artifacts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", columns)?;
        session.artifacts.add(checksum);
        Ok(())
    }

    /// Its body stays until a reclaim.
    pub fn delete(&self, database: &Database, session: &mut Session) -> Result<()> {
        session.artifacts.remove(self.checksum(&pack(self.record)));
        database.execute("DELETE FROM artifacts WHERE key = ?", [self.key]).map(drop)
    }

    fn checksum(&self, record: &[u8]) -> i64 {
        let wanted_at = self.wanted_at.to_bits().cast_signed();
        let (body, imported, reused) = (self.body.unwrap_or(0), self.imported.into(), self.reused.into());
        Checksum::of(&[self.key, self.session_key, body, imported, reused, wanted_at]).and(record).finish()
    }

    /// A row of `SELECT *`.
    pub fn read(arena: &'a Arena, row: &Row<'_>) -> Result<Self> {
        let (id, record) = (row.text(1)?, row.blob(8)?);
        let mut artifact = Self {
            key: row.int(0)?,
            session_key: row.int(2)?,
            body: Some(row.int(3)?).filter(|key| *key != 0),
            imported: row.int(4)? != 0,
            reused: row.int(5)? != 0,
            wanted_at: row.real(6)?,
            record: Value::Undefined,
        };
        if artifact.checksum(record) == row.int(7)? {
            artifact.record = Packed::split(record)?.unpack(arena, &[])?;
        }
        if artifact.id() == id && !id.is_empty() {
            Ok(artifact)
        } else {
            Err(error!(Corrupt, "artifact {id} is damaged"))
        }
    }
}
