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

/// How many UTF-16 code units UTF-8 text has.
pub fn utf16_length(text: &str) -> usize {
    if text.is_ascii() {
        return text.len();
    }
    // Summing in bytes, 64 at a time, is a form that the compiler vectorises.
    let units = |byte: &u8| u8::from(byte & 0xC0 != 0x80) + u8::from(*byte >= 0xF0);
    text.as_bytes().chunks(64).map(|chunk| usize::from(chunk.iter().map(units).sum::<u8>())).sum()
}
