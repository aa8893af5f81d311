//! How values travel: a [`Tape`] in from JavaScript, [`Packed`] on disk, and a [`Reply`] back out.

mod packed;
mod reply;
mod tape;
pub mod varint;

pub use packed::{Packed, pack};
pub use reply::{Chunk, Reply};
pub use tape::{Arguments, Attachment, Tape};
