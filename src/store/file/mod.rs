//! The SQLite file: opening it, statements, transactions and checksums.

mod checksum;
pub mod compression;
mod database;
mod dictionary;
mod open;

pub use checksum::{Checksum, Tally};
pub use database::{Columns, Database};
pub use open::{OpenOptions, inspect};
