//! What does the model see? The rules that answer it, and a ledger that keeps the answer durable.
//!
//! Imports point one way: `node` → `calls` and `store` → the rules → `wire` → `json`.

#![deny(unsafe_code)]

pub mod archive;
pub mod base;
pub mod calls;
pub mod checkpoint;
pub mod collation;
pub mod digest;
pub mod error;
pub mod fold;
pub mod invocation;
pub mod json;
pub mod maka;
#[cfg(all(feature = "node", not(test)))]
#[allow(unsafe_code)]
mod node;
#[cfg(test)]
mod parser_tests;
pub mod projection;
pub mod schema;
pub mod store;
pub mod transition;
pub mod wire;
