//! Spelling one character at a time: for any CPU, for the escapes that the kernel leaves, and to test it against.

pub fn push_utf16(spelled: &mut String, units: &[u16]) {
    spelled.reserve(units.len());
    for decoded in char::decode_utf16(units.iter().copied()) {
        match decoded {
            Ok(character) => push_char(spelled, character),
            Err(lone) => push_unit_escape(spelled, lone.unpaired_surrogate()),
        }
    }
}

pub fn push_str(spelled: &mut String, text: &str) {
    spelled.reserve(text.len());
    text.chars().for_each(|character| push_char(spelled, character));
}

#[inline(always)]
fn push_char(spelled: &mut String, character: char) {
    match character {
        '"' => spelled.push_str("\\\""),
        '\\' => spelled.push_str("\\\\"),
        ' '.. => spelled.push(character),
        '\u{8}' => spelled.push_str("\\b"),
        '\t' => spelled.push_str("\\t"),
        '\n' => spelled.push_str("\\n"),
        '\u{C}' => spelled.push_str("\\f"),
        '\r' => spelled.push_str("\\r"),
        _ => push_unit_escape(spelled, character as u16),
    }
}

fn push_unit_escape(spelled: &mut String, unit: u16) {
    spelled.push_str("\\u");
    for shift in [12, 8, 4, 0] {
        spelled.push(char::from(b"0123456789abcdef"[usize::from(unit >> shift & 0xF)]));
    }
}
