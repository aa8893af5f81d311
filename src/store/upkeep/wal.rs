//! Emptying the write-ahead log.

use std::time::Duration;

use crate::error::Result;
use crate::store::file::{Columns, Database};

const WRITE_BACK_FRAMES: i64 = 800;
/// A little under `wal_autocheckpoint`, at which SQLite does it by itself, inside a commit that a caller is waiting for.
const BUSY_WRITE_BACK_FRAMES: i64 = 1800;

/// Writes the WAL back if it has grown long, as far as readers allow. A failure leaves that to a later commit.
///
/// It costs three syncs that every waiting caller pays for, so while the ledger `is_busy` the WAL may grow longer.
pub fn write_back_if_long(database: &Database, is_busy: bool) {
    let frames = database.first("PRAGMA wal_checkpoint(NOOP)", [], |row| row.int(1));
    if frames.is_ok_and(|frames| frames >= Some(if is_busy { BUSY_WRITE_BACK_FRAMES } else { WRITE_BACK_FRAMES })) {
        _ = database.integer("PRAGMA wal_checkpoint(PASSIVE)", []);
    }
}

/// Writes the WAL back and cuts it to nothing, unless others still need it after `patience`. Says whether it did.
pub fn empty(database: &Database, patience: Duration) -> Result<bool> {
    // SQLite's own handler waits for readers with the write lock held, so that no new one can take their place.
    database.connection.busy_timeout(patience)?;
    let is_blocked = database.integer("PRAGMA wal_checkpoint(TRUNCATE)", []);
    database.connection.busy_timeout(Duration::ZERO)?;
    Ok(is_blocked? == Some(0))
}
