//! The facts, one module a table. Every row is checked as it is read.

pub mod artifacts;
pub mod bodies;
mod cut;
pub mod events;
mod invocation_record;
pub mod legacy_openings;
mod position;
mod run;
pub mod run_events;
mod session;
pub mod snapshots;
mod stored;
mod traits;

pub use cut::Cut;
pub use invocation_record::invocation_record;
pub use position::Position;
pub use run::{Opening, Run, RunIndex};
pub use session::Session;
pub use stored::{Sharing, Stored};
pub use traits::{Summary, Traits};
