//! JavaScript strings, held in their JSON spelling.
//!
//! A JavaScript string may hold a lone surrogate, which `str` cannot. Its JSON spelling is always valid UTF-8, and is
//! unique, so equality is byte equality, writing JSON is a copy, and an ASCII literal compares directly.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;

use super::spell;

/// A string as `JSON.stringify` spells it, less the quotes. It displays in that spelling too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Text<'a>(&'a str);

/// A stretch of a string's content.
enum Piece<'a> {
    Literal(&'a str),
    Escaped(u16),
}

impl<'a> Text<'a> {
    /// Wraps text that is already spelled, such as a literal with no quote, backslash or control character.
    pub const fn from_spelled(spelled: &'a str) -> Self {
        Self(spelled)
    }

    pub const fn spelled(self) -> &'a str {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn to_buf(self) -> TextBuf {
        TextBuf(self.0.into())
    }

    fn pieces(self) -> impl Iterator<Item = Piece<'a>> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            if *bytes.first()? != b'\\' {
                let (literal, after) = rest.split_at(memchr::memchr(b'\\', bytes).unwrap_or(bytes.len()));
                rest = after;
                return Some(Piece::Literal(literal));
            }
            let (unit, length) = spell::unescape(bytes)?;
            rest = &rest[length..];
            Some(Piece::Escaped(unit))
        })
    }

    /// The UTF-16 code units.
    pub fn units(self) -> Vec<u16> {
        let mut units = Vec::new();
        self.push_units(&mut units);
        units
    }

    pub fn push_units(self, units: &mut Vec<u16>) {
        let (mut end, mut utf8) = (units.len(), Vec::new());
        // No string has more units than its spelling has bytes, and the converter wants one to spare.
        units.resize(end + self.0.len() + 1, 0);
        if spell::push_unescaped(&mut utf8, self.0) {
            end += encoding_rs::mem::convert_utf8_to_utf16(&utf8, &mut units[end..]);
            return units.truncate(end);
        }
        for piece in self.pieces() {
            match piece {
                Piece::Literal(literal) => end += encoding_rs::mem::convert_str_to_utf16(literal, &mut units[end..]),
                Piece::Escaped(unit) => {
                    units[end] = unit;
                    end += 1;
                }
            }
        }
        units.truncate(end);
    }

    /// Appends the string's characters if they are all ASCII, and says whether they were.
    pub fn push_ascii(self, ascii: &mut Vec<u8>) -> bool {
        self.0.is_ascii() && spell::push_unescaped(ascii, self.0)
    }

    /// JavaScript's `length`.
    pub fn length(self) -> usize {
        self.pieces()
            .map(|piece| match piece {
                Piece::Literal(literal) => spell::utf16_length(literal),
                Piece::Escaped(_) => 1,
            })
            .sum()
    }

    /// The content as UTF-8, a lone surrogate becoming U+FFFD.
    pub fn to_string_lossy(self) -> String {
        let mut text = String::with_capacity(self.0.len());
        for piece in self.pieces() {
            match piece {
                Piece::Literal(literal) => text.push_str(literal),
                Piece::Escaped(unit) => text.push(char::from_u32(unit.into()).unwrap_or(char::REPLACEMENT_CHARACTER)),
            }
        }
        text
    }

    pub fn has_lone_surrogate(self) -> bool {
        self.pieces().any(|piece| matches!(piece, Piece::Escaped(0xD800..=0xDFFF)))
    }

    /// Whether JavaScript's `trim` would leave nothing.
    pub fn is_blank(self) -> bool {
        self.pieces().all(|piece| match piece {
            Piece::Literal(literal) => literal.chars().all(Self::is_white_space),
            Piece::Escaped(unit) => char::from_u32(unit.into()).is_some_and(Self::is_white_space),
        })
    }

    /// White space as ECMAScript has it: with U+FEFF and without U+0085, unlike Unicode.
    pub fn is_white_space(character: char) -> bool {
        character == '\u{FEFF}' || (character.is_whitespace() && character != '\u{85}')
    }
}

/// JavaScript's `<`: by UTF-16 code unit.
impl Ord for Text<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        /// The bytes of the longest escape before its last.
        const ESCAPE_REACH: usize = 5;
        let (ours, theirs) = (self.0.as_bytes(), other.0.as_bytes());
        // Ids share a long prefix.
        let words = ours.as_chunks::<8>().0.iter().zip(theirs.as_chunks().0);
        let same = words.take_while(|(ours, theirs)| ours == theirs).count() * 8;
        let Some(at) = (same..ours.len().min(theirs.len())).find(|at| ours[*at] != theirs[*at]) else {
            return ours.len().cmp(&theirs.len());
        };
        let spells_itself = |text: &[u8]| {
            text[at].is_ascii() && text[at.saturating_sub(ESCAPE_REACH)..=at].iter().all(|byte| *byte != b'\\')
        };
        if spells_itself(ours) && spells_itself(theirs) {
            ours[at].cmp(&theirs[at])
        } else {
            self.units().cmp(&other.units())
        }
    }
}

impl PartialOrd for Text<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, spelled: &&str) -> bool {
        self.0 == *spelled
    }
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0)
    }
}

/// An owned [`Text`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TextBuf(Box<str>);

impl TextBuf {
    pub fn as_text(&self) -> Text<'_> {
        Text(&self.0)
    }
}

/// Lets a map be searched by [`Text::spelled`].
impl Borrow<str> for TextBuf {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TextBuf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
