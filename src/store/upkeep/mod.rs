//! Looking after a whole ledger: checking it, measuring it, backing it up and giving space back.

pub mod backup;
mod errand;
mod marks;
mod mentions;
pub mod reclaim;
pub mod report;
pub mod stats;
pub mod verify;
mod verify_history;
pub mod wal;

pub use errand::{Errand, Watch};
