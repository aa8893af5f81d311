//! The SQLite file: opening it, statements, transactions and checksums.

mod checksum;
mod database;
mod open;

pub use checksum::{Checksum, Tally};
pub use database::{Columns, Database};
pub use open::OpenOptions;
