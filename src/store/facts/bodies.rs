//! Large values, stored once across events and Sessions. A key comes only from a row of the reader's own Session.

use rusqlite::{Row, params};

use crate::error;
use crate::error::{Error, Result};
use crate::store::file::{Checksum, Columns, Database, compression};

struct BodyRow<'r> {
    key: i64,
    hash: &'r [u8],
    size: i64,
    data: &'r [u8],
}

impl<'r> BodyRow<'r> {
    fn checksum(&self) -> i64 {
        Checksum::of(&[self.key, self.size]).and(self.hash).and(self.data).finish()
    }

    /// `None` if it is damaged.
    fn read(row: &'r Row<'_>) -> Option<Self> {
        let body =
            Self { key: row.int(0).ok()?, hash: row.blob(1).ok()?, size: row.int(2).ok()?, data: row.blob(4).ok()? };
        (body.checksum() == row.int(3).ok()?).then_some(body)
    }
}

fn damaged(key: i64) -> Error {
    error!(Corrupt, "stored body {key} is damaged or missing")
}

/// The key of the body with this content, which is stored if it is new.
pub fn put(database: &Database, content: &[u8]) -> Result<i64> {
    let hash = blake3::hash(content);
    let hash = hash.as_bytes().as_slice();
    let found = database.first("SELECT * FROM bodies WHERE hash = ?", [hash], |row| {
        Ok((row.int(0)?, BodyRow::read(row).is_some_and(|body| body.hash == hash)))
    })?;
    if let Some((key, true)) = found {
        return Ok(key);
    }
    // A new write must not rest on a damaged copy. That row stays, nameless, for `verify` to report.
    if let Some((key, _)) = found {
        database.execute("UPDATE bodies SET hash = randomblob(32) WHERE key = ?", [key])?;
    }
    let compressed = compression::compress(content);
    let data = compressed.as_deref().unwrap_or(content);
    let key = database.integer("SELECT max(key) FROM bodies", [])?.unwrap_or(0).wrapping_add(1);
    let body = BodyRow { key, hash, size: content.len() as i64, data };
    database
        .execute("INSERT INTO bodies VALUES (?, ?, ?, ?, ?)", params![key, hash, body.size, body.checksum(), data])?;
    Ok(key)
}

/// Lends `read` the checked content of a body.
pub fn get<T>(database: &Database, key: i64, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let found = database.first("SELECT * FROM bodies WHERE key = ?", [key], |row| {
        let body = BodyRow::read(row).filter(|body| body.key == key).ok_or_else(|| damaged(key))?;
        read(&compression::decompress(body.data, body.size as usize).ok_or_else(|| damaged(key))?)
    })?;
    found.ok_or_else(|| damaged(key))
}
