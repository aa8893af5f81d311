//! Emptying the write-ahead log.

use std::time::Duration;

use crate::error::Result;
use crate::store::file::Database;

/// Writes the WAL back and cuts it to nothing, unless others still need it after `patience`. Says whether it did.
pub fn empty(database: &Database, patience: Duration) -> Result<bool> {
    // SQLite's own handler waits for readers with the write lock held, so that no new one can take their place.
    database.connection.busy_timeout(patience)?;
    let is_blocked = database.integer("PRAGMA wal_checkpoint(TRUNCATE)", []);
    database.connection.busy_timeout(Duration::ZERO)?;
    Ok(is_blocked? == Some(0))
}
