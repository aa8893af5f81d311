//! Emptying a Session that is to be filled again.

use crate::error::Result;
use crate::json::Text;
use crate::store::facts::Session;
use crate::store::facts::artifacts::Artifact;
use crate::store::file::Database;

/// Purges a Session but for these artifacts.
pub fn start_over(database: &Database, session_id: Text<'_>, artifacts: Vec<Artifact<'_>>) -> Result<()> {
    super::purge(database, session_id)?;
    if artifacts.is_empty() {
        return Ok(());
    }
    let mut session = Session::create(database, session_id)?;
    for artifact in artifacts {
        Artifact { session_key: session.key, ..artifact }.insert(database, &mut session)?;
    }
    session.save(database)
}
