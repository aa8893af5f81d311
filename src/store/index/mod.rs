//! The indexes: how they are derived from the facts, and a checked copy of one Session's in memory.

pub mod derive;
mod directory;
pub mod rebuild;
mod records;

pub use directory::Directory;
pub use records::{RecordRow, Records};

use super::facts::Session;
use super::file::Database;
use crate::error::Result;

/// One Session's indexes, as of the last refresh.
#[derive(Default)]
pub struct Catalog {
    pub directory: Directory,
    pub records: Records,
}

impl Catalog {
    pub fn refresh(&mut self, database: &Database, session: &Session) -> Result<()> {
        self.directory.refresh(database, session)?;
        self.records.refresh(database, session)
    }
}
