//! The ledger: facts in SQLite, indexes derived from them, and the history that the fold makes of both.
//!
//! Imports point one way: `thread` → `calls` → `copy`, `upkeep` → `history` → `writer` → `index` → `facts` → `file`.

mod calls;
mod copy;
mod facts;
mod file;
mod history;
mod index;
mod thread;
mod upkeep;
mod writer;

pub use calls::Job;
pub use file::{Database, OpenOptions};
pub use thread::{LedgerThread, Message};
