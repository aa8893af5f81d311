//! `checks` is also compiled into the main crate's tests, so it names these modules as its crate's own.

use ledgerfold::{archive, json, wire};

pub mod checks;
