//! Large values, stored once across events and Sessions. A key comes only from a row of the reader's own Session.

use std::borrow::Cow;
use std::cell::OnceCell;

use rusqlite::types::Value as SqlValue;
use rusqlite::{Row, params, params_from_iter};

use crate::error;
use crate::error::{Error, Result};
use crate::store::file::{Checksum, Columns, Database, compression};

/// A key is a serial number and then this much of the hash. If damage hides the last body its number is given out
/// again, and the records that name it must not be served the newcomer.
const KEY_HASH_BITS: u32 = 24;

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

/// A body on its way in.
pub struct NewBody<'c> {
    content: Cow<'c, [u8]>,
    hash: blake3::Hash,
    compressed: OnceCell<Option<Vec<u8>>>,
}

impl<'c> NewBody<'c> {
    pub fn new(content: Cow<'c, [u8]>) -> Self {
        Self { hash: blake3::hash(&content), content, compressed: OnceCell::new() }
    }

    pub fn content(&self) -> &[u8] {
        &self.content
    }

    /// What its row would hold.
    pub fn data(&self) -> &[u8] {
        self.compressed.get_or_init(|| compression::compress(&self.content)).as_deref().unwrap_or(&self.content)
    }

    /// The key of the body with this content, which is stored if it is new.
    pub fn put(&self, database: &Database) -> Result<i64> {
        let hash = self.hash.as_bytes().as_slice();
        // A new write must not rest on a damaged copy. That row stays, for `verify` to report.
        let whole = |row: &Row<'_>| Ok(BodyRow::read(row).filter(|body| body.hash == hash).map(|body| body.key));
        let alike = database.all("SELECT * FROM bodies WHERE substr(hash, 1, 4) = ?", [&hash[..4]], whole)?;
        if let Some(key) = alike.into_iter().flatten().next() {
            return Ok(key);
        }
        let last = database.integer("SELECT max(key) FROM bodies", [])?.unwrap_or(0);
        let number = (last >> KEY_HASH_BITS) + 1;
        let key = number << KEY_HASH_BITS | i64::from(u32::from_le_bytes([hash[0], hash[1], hash[2], 0]));
        let body = BodyRow { key, hash, size: self.content.len() as i64, data: self.data() };
        let columns = params![key, hash, body.size, body.checksum(), body.data];
        database.execute("INSERT INTO bodies VALUES (?, ?, ?, ?, ?)", columns).map(|_| key)
    }
}

pub fn put(database: &Database, content: &[u8]) -> Result<i64> {
    NewBody::new(content.into()).put(database)
}

/// Lends `read` the checked content of a body.
pub fn get<T>(database: &Database, key: i64, read: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let found = database.first("SELECT * FROM bodies WHERE key = ?", [key], |row| {
        let body = BodyRow::read(row).filter(|body| body.key == key).ok_or_else(|| damaged(key))?;
        compression::decompress(body.data, body.size as usize, read).ok_or_else(|| damaged(key))?
    })?;
    found.ok_or_else(|| damaged(key))
}

/// A body's length in bytes.
#[derive(Clone, Copy)]
pub struct Size {
    pub content: i64,
    pub stored: i64,
}

/// Reads neither the body nor its checksum.
pub fn size(database: &Database, key: i64) -> Result<Size> {
    let read = |row: &Row<'_>| Ok(Size { content: row.int(0)?, stored: row.int(1)? });
    database.first("SELECT size, length(data) FROM bodies WHERE key = ?", [key], read)?.ok_or_else(|| damaged(key))
}

pub fn count(database: &Database) -> Result<i64> {
    Ok(database.integer("SELECT count(*) FROM bodies", [])?.unwrap_or(0))
}

/// The greatest key that is less than `bound`.
pub fn last_below(database: &Database, bound: i64) -> Result<Option<i64>> {
    match database.integer("SELECT max(key) FROM bodies WHERE key < ?", [bound])? {
        // Keys that damage has put out of order would send a walk round in circles.
        Some(key) if key >= bound => Err(damaged(key)),
        key => Ok(key),
    }
}

pub fn delete(database: &Database, key: i64) -> Result<()> {
    database.execute("DELETE FROM bodies WHERE key = ?", [key]).map(drop)
}

/// Writes the bodies in this range of keys again, byte for byte, but for those stored in more than `bytes_max`. Gives
/// their stored bytes.
pub fn rewrite(database: &Database, [first, last]: [i64; 2], bytes_max: i64) -> Result<usize> {
    let columns = |row: &Row<'_>| (0..5).map(|column| Ok(row.get(column)?)).collect::<Result<Vec<SqlValue>>>();
    let sql = "SELECT * FROM bodies WHERE key BETWEEN ? AND ? AND length(data) <= ?";
    let rows = database.all(sql, [first, last, bytes_max], columns)?;
    for row in &rows {
        database.execute("DELETE FROM bodies WHERE key = ?", [&row[0]])?;
    }
    rows.iter().try_fold(0, |bytes, row| {
        database.execute("INSERT INTO bodies VALUES (?, ?, ?, ?, ?)", params_from_iter(row))?;
        Ok(bytes + if let SqlValue::Blob(data) = &row[4] { data.len() } else { 0 })
    })
}
