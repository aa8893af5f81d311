//! Spelling a string's content as `JSON.stringify` does, and reading one escape back.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[allow(unsafe_code)]
mod kernel;
mod portable;

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub use kernel::{push_str, push_utf16};
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub use portable::{push_str, push_utf16};

/// Whether a code unit is spelled as the one byte of the same value.
pub fn is_literal_ascii(unit: u16) -> bool {
    (0x20..0x80).contains(&unit) & (unit != u16::from(b'"')) & (unit != u16::from(b'\\'))
}

/// The code unit of the escape that `bytes` starts with, and that escape's length.
pub fn unescape(bytes: &[u8]) -> Option<(u16, usize)> {
    let character = match *bytes.get(1)? {
        literal @ (b'"' | b'\\' | b'/') => literal,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'f' => 0x0C,
        b'r' => b'\r',
        b'u' => {
            let mut unit = [0; 2];
            hex::decode_to_slice(bytes.get(2..6)?, &mut unit).ok()?;
            return Some((u16::from_be_bytes(unit), 6));
        }
        _ => return None,
    };
    Some((character.into(), 2))
}

/// Appends the UTF-8 that `spelled` stands for. Says no, and appends nothing, if it has an escape beyond ASCII.
pub fn push_unescaped(utf8: &mut Vec<u8>, spelled: &str) -> bool {
    const ONES: u128 = u128::MAX / 0xFF;
    let (spelled, start) = (spelled.as_bytes(), utf8.len());
    utf8.extend_from_slice(spelled);
    let Some(mut from) = memchr::memchr(b'\\', spelled) else { return true };
    let mut to = start + from;
    while from < spelled.len() {
        // Source code has an escape every line or two, too often to search for each. Copying sixteen bytes and then
        // counting those before the first backslash is cheaper.
        let literal = match spelled[from..].first_chunk() {
            Some(block) => {
                utf8[to..to + 16].copy_from_slice(block);
                let zeroed = u128::from_le_bytes(*block) ^ (ONES * u128::from(b'\\'));
                (zeroed.wrapping_sub(ONES) & !zeroed & (ONES << 7)).trailing_zeros() as usize / 8
            }
            None => {
                utf8[to] = spelled[from];
                usize::from(spelled[from] != b'\\')
            }
        };
        (from, to) = (from + literal, to + literal);
        if spelled.get(from) == Some(&b'\\') {
            let Some((unit @ 0..0x80, length)) = unescape(&spelled[from..]) else {
                utf8.truncate(start);
                return false;
            };
            utf8[to] = unit as u8;
            (from, to) = (from + length, to + 1);
        }
    }
    utf8.truncate(to);
    true
}

/// How many UTF-16 code units UTF-8 text has.
pub fn utf16_length(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    // Summing in bytes, 64 at a time, is a form that the compiler vectorises.
    let units = |byte: &u8| u8::from(byte & 0xC0 != 0x80) + u8::from(*byte >= 0xF0);
    text.as_bytes().chunks(64).map(|chunk| usize::from(chunk.iter().map(units).sum::<u8>())).sum()
}
