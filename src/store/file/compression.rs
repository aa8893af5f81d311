//! How a body is compressed. The choice follows from its size alone, so it is part of the file format.

use std::borrow::Cow;
use std::cell::RefCell;

use zstd::bulk::{Compressor, Decompressor};

/// Smaller bodies are mostly still in the prompt and read on every resume, where LZ4 is several times faster. Larger
/// ones are mostly archived, and hold most of the bytes.
const ZSTD_BYTES_MIN: usize = 16 * 1024;
const ZSTD_LEVEL: i32 = 1;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(ZSTD_LEVEL).unwrap_or_default());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// `None` if the gain would not pay for decompressing on every read.
pub fn compress(content: &[u8]) -> Option<Vec<u8>> {
    let compressed = if content.len() < ZSTD_BYTES_MIN {
        lz4_flex::block::compress(content)
    } else {
        COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(content)).ok()?
    };
    (compressed.len() < content.len() / 8 * 7).then_some(compressed)
}

/// The content of `size` bytes that `data` holds, compressed or not.
pub fn decompress(data: &[u8], size: usize) -> Option<Cow<'_, [u8]>> {
    if data.len() == size {
        return Some(data.into());
    }
    if size < ZSTD_BYTES_MIN {
        return lz4_flex::block::decompress(data, size).ok().map(Cow::Owned);
    }
    let mut content = Vec::new();
    content.try_reserve_exact(size).ok()?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(data, &mut content)).ok()?;
    Some(content.into())
}
