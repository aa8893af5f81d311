//! How bodies and outlines are compressed. This is part of the file format.

use std::cell::{Cell, RefCell};

use lz4_flex::block as lz4;
use zstd::bulk::{Compressor, Decompressor};

use super::dictionary::OUTLINE_DICTIONARY;
use crate::wire::{Packed, varint};

/// Shorter bodies are mostly still in the prompt and read on every resume, where LZ4 is several times faster. Longer
/// ones are past the size at which results are archived by default, and hold most of the bytes.
const ZSTD_UNITS_MIN: usize = 8 * 1024;
/// Starts every zstd frame. An LZ4 block that started so would refer to bytes before its first.
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
/// Enough for any body that LZ4 compressed.
const ROOM_BYTES: usize = 2 * ZSTD_UNITS_MIN;
const ZSTD_LEVEL: i32 = 1;
/// No LZ4 block grows by more.
const LZ4_RATIO_MAX: usize = 255;

thread_local! {
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(ZSTD_LEVEL).unwrap_or_default());
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
    /// Clearing a new buffer would cost a third of filling it.
    static ROOM: Cell<Vec<u8>> = Cell::default();
}

/// `None` if the gain would not pay for decompressing on every read.
pub fn compress(content: &[u8]) -> Option<Vec<u8>> {
    let units = content.len() - Packed::split(content).map_or(0, Packed::wide_units);
    let compressed = if units < ZSTD_UNITS_MIN {
        lz4::compress(content)
    } else {
        COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(content)).ok()?
    };
    (compressed.len() < content.len() / 8 * 7).then_some(compressed)
}

/// Lends `read` the content of `size` bytes that a body's `data` holds, compressed or not.
pub fn decompress<T>(data: &[u8], size: usize, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    if data.len() == size {
        return Some(read(data));
    }
    if !data.starts_with(&ZSTD_MAGIC) {
        let size = Some(size).filter(|size| *size <= ROOM_BYTES)?;
        return inflate(size, |room| lz4::decompress_into(data, room).ok(), read);
    }
    let mut content = Vec::new();
    content.try_reserve_exact(size).ok()?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(data, &mut content)).ok()?;
    Some(read(&content))
}

/// Its length, then an LZ4 block.
pub fn compress_outline(outline: &[u8]) -> Vec<u8> {
    let mut data = Vec::new();
    varint::push(&mut data, outline.len());
    data.extend(lz4::compress_with_dict(outline, OUTLINE_DICTIONARY));
    data
}

pub fn decompress_outline<T>(mut data: &[u8], read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let size = varint::take(&mut data).filter(|size| size / LZ4_RATIO_MAX <= data.len())?;
    inflate(size, |room| lz4::decompress_into_with_dict(data, room, OUTLINE_DICTIONARY).ok(), read)
}

/// `fill` says how much it wrote, which must be `size`: the rest of the room holds some other record.
fn inflate<T>(size: usize, fill: impl FnOnce(&mut [u8]) -> Option<usize>, read: impl FnOnce(&[u8]) -> T) -> Option<T> {
    let mut room = ROOM.take();
    room.resize(size.max(ROOM_BYTES), 0);
    let outcome = (fill(&mut room) == Some(size)).then(|| read(&room[..size]));
    if room.len() == ROOM_BYTES {
        ROOM.set(room);
    }
    outcome
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Arena;
    use crate::wire::pack;

    #[test]
    fn a_body_takes_zstd_by_its_characters_and_comes_back_from_either() {
        let arena = Arena::default();
        for (character, count, is_zstd) in
            [("a", 8100, false), ("a", 8200, true), ("会", 8100, false), ("会", 8200, true)]
        {
            let content = pack(arena.text(&character.repeat(count)).into());
            let data = compress(&content).unwrap();
            assert_eq!(data.starts_with(&ZSTD_MAGIC), is_zstd, "{count} of {character}");
            assert_eq!(decompress(&data, content.len(), <[u8]>::to_vec), Some(content));
        }
    }

    #[test]
    fn an_outline_comes_back_whole_or_not_at_all() {
        for outline in [&b""[..], b"kind\ntext\nversion\nsecret", &[7; 3 * ROOM_BYTES]] {
            let data = compress_outline(outline);
            assert_eq!(decompress_outline(&data, <[u8]>::to_vec).as_deref(), Some(outline));
            assert!((0..data.len()).all(|length| decompress_outline(&data[..length], |_| ()).is_none()));
        }
        // A length that the block does not fill must not expose the outline that was read before.
        let mut data = compress_outline(b"short");
        data[0] += 1;
        assert!(decompress_outline(&data, |_| ()).is_none());
    }
}
