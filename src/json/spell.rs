//! Spelling a string's content as `JSON.stringify` does, and reading one escape back.

use std::fmt::Write;

/// Appends the spelling of UTF-16 text.
pub fn push_utf16(spelled: &mut String, units: &[u16]) {
    spelled.reserve(units.len());
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(character) => push_char(spelled, character),
            Err(lone) => push_unit_escape(spelled, lone.unpaired_surrogate()),
        }
    }
}

/// Appends the spelling of UTF-8 text.
pub fn push_str(spelled: &mut String, text: &str) {
    spelled.reserve(text.len());
    text.chars().for_each(|character| push_char(spelled, character));
}

fn push_char(spelled: &mut String, character: char) {
    match character {
        '"' => spelled.push_str("\\\""),
        '\\' => spelled.push_str("\\\\"),
        '\u{8}' => spelled.push_str("\\b"),
        '\t' => spelled.push_str("\\t"),
        '\n' => spelled.push_str("\\n"),
        '\u{C}' => spelled.push_str("\\f"),
        '\r' => spelled.push_str("\\r"),
        ..' ' => push_unit_escape(spelled, character as u16),
        _ => spelled.push(character),
    }
}

fn push_unit_escape(spelled: &mut String, unit: u16) {
    let _ = write!(spelled, "\\u{unit:04x}");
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
