//! Removing a Session.

use crate::error::Result;
use crate::json::Text;
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::{Position, Session, snapshots};
use crate::store::file::Database;
use crate::store::index::rebuild;

/// Removes a Session's rows. Its bodies stay until a reclaim, since other Sessions may share them.
pub fn purge(database: &Database, session_id: Text<'_>) -> Result<()> {
    // By key alone and with no check, so that a damaged Session can be removed too.
    let Some(key) = database.integer("SELECT key FROM sessions WHERE id = ?", [session_id.spelled()])? else {
        return Ok(());
    };
    // The records of a run whose own row is lost would be in the way of the next run to get its key.
    let runs = "SELECT key FROM runs WHERE session = ?1
        UNION SELECT run FROM run_index WHERE session = ?1 AND run NOT IN (SELECT key FROM runs)";
    for run in database.all(runs, [key], |row| Ok(row.get(0)?))? {
        database.execute("DELETE FROM events WHERE position BETWEEN ? AND ?", Position::range(run, 0))?;
        database.execute("DELETE FROM run_events WHERE position BETWEEN ? AND ?", Position::range(run, 0))?;
        snapshots::clear(database, run)?;
        database.execute("DELETE FROM legacy_openings WHERE run = ?", [run])?;
    }
    rebuild::clear(database, key)?;
    database.execute("DELETE FROM runs WHERE session = ?", [key])?;
    database.execute("DELETE FROM artifacts WHERE session = ?", [key])?;
    database.execute("DELETE FROM sessions WHERE key = ?", [key]).map(drop)
}

/// Purges a Session but for these artifacts.
pub fn start_over(database: &Database, session_id: Text<'_>, artifacts: Vec<Artifact<'_>>) -> Result<()> {
    purge(database, session_id)?;
    if artifacts.is_empty() {
        return Ok(());
    }
    let mut session = Session::create(database, session_id)?;
    for artifact in artifacts {
        Artifact { session_key: session.key, ..artifact }.insert(database, &mut session)?;
    }
    session.save(database)
}
