//! Records that only Maka's older databases hold.

pub mod legacy_header;
