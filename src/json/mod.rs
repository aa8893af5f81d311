//! JavaScript values as Rust sees them, and their JSON text, byte for byte as V8 writes it.

mod arena;
mod extent;
mod parse;
pub mod spell;
mod text;
mod value;
mod write;

pub use arena::Arena;
pub use extent::{Extent, Oddities};
pub use parse::parse;
pub use text::{Text, TextBuf};
pub use value::{Array, Object, Shape, Value, compare_keys};
pub use write::{KeyOrder, Sink, canonical, describe_refused, fits_in, plain, plain_bytes, write, write_number};

/// No value in memory is nested deeper, so every recursion over one is bounded.
pub const DEPTH_MAX: usize = 512;

#[cfg(test)]
mod tests;
