//! Maka's own database, and the records that only its older ones hold.

pub mod legacy_header;
pub mod row;
pub mod source;
