//! ICU's `en` collation without its megabyte of tables, and the same on every machine.
//!
//! It is exact for printable ASCII. Beyond that it has ICU's structure (symbols, digits, then letters; accents and then
//! case only break ties) and takes code point order within each group. Where that differs from ICU, a digest differs
//! from Maka's, so a checkpoint that the one wrote is set aside by the other.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Printable ASCII in order, less the capitals.
const ASCII_ORDER: &[u8] = br##" _-,;:!?.'"()[]{}@*/\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"##;

/// Accents in order: acute, grave, breve, circumflex, caron, ring, diaeresis, double acute, tilde, dot, stroke, cedilla,
/// ogonek, macron, bar. Any other comes after these.
const ACCENT_ORDER: [char; 15] = [
    '\u{301}', '\u{300}', '\u{306}', '\u{302}', '\u{30C}', '\u{30A}', '\u{308}', '\u{30B}', '\u{303}', '\u{307}',
    '\u{338}', '\u{327}', '\u{328}', '\u{304}', '\u{335}',
];

/// A primary weight is an ASCII rank above room for any code point, so other characters can follow an ASCII one.
const RANK_SHIFT: u32 = 21;

/// Zero for the control characters.
const ASCII_RANKS: [u8; 128] = {
    let mut ranks = [0; 128];
    let mut index = 0;
    while index < ASCII_ORDER.len() {
        ranks[ASCII_ORDER[index] as usize] = index as u8 + 1;
        index += 1;
    }
    ranks
};

/// Ends a level, so that a proper prefix sorts first.
const LEVEL_END: u32 = 0;
const UNMARKED: u32 = 1;
const VARIANT: u32 = 2;
const CAPITAL: u32 = 3;

/// A key whose order is the text's: the letters, then the accents, then the case.
pub fn sort_key(text: &str) -> Vec<u32> {
    let mut levels = Levels::default();
    for character in text.chars().filter(|character| !is_ignored(*character)) {
        let mut push = |part: char| {
            let case = if part.is_uppercase() { CAPITAL } else { UNMARKED };
            part.to_lowercase().for_each(|lower| levels.push(lower, case));
        };
        match character {
            // A letter in its own right, although Unicode decomposes it.
            'й' | 'Й' => push(character),
            _ => decompose_compatible(character, push),
        }
    }
    [levels.letters, levels.accents, levels.cases].join(&LEVEL_END)
}

#[derive(Default)]
struct Levels {
    letters: Vec<u32>,
    accents: Vec<u32>,
    cases: Vec<u32>,
}

impl Levels {
    fn push(&mut self, character: char, case: u32) {
        if let Some(parts) = expansion(character) {
            return parts.chars().for_each(|part| self.push(part, case));
        }
        if let Some(letter) = variant_of(character) {
            return self.push(letter, VARIANT);
        }
        if !character.is_ascii() && is_combining_mark(character) && !character.is_alphabetic() {
            let rank = ACCENT_ORDER.iter().position(|accent| *accent == character);
            self.accents.push(rank.map_or(character.into(), |rank| UNMARKED + 1 + rank as u32));
        } else {
            self.letters.push(primary_weight(character));
            self.accents.push(UNMARKED);
            self.cases.push(case);
        }
    }
}

/// Letters that sort as others although Unicode does not decompose them.
fn expansion(letter: char) -> Option<&'static str> {
    Some(match letter {
        'ß' => "s\u{33F}s",
        'æ' => "a\u{33F}e",
        'œ' => "o\u{33F}e",
        'ø' => "o\u{338}",
        'đ' => "d\u{335}",
        'ł' => "l\u{335}",
        _ => return None,
    })
}

/// Final sigma sorts with sigma, and katakana with hiragana.
fn variant_of(letter: char) -> Option<char> {
    match letter {
        'ς' => Some('σ'),
        'ァ'..='ヶ' => char::from_u32(u32::from(letter) - u32::from('ァ') + u32::from('ぁ')),
        _ => None,
    }
}

fn primary_weight(character: char) -> u32 {
    let rank = |ascii: char| u32::from(ASCII_RANKS[ascii as usize]) << RANK_SHIFT;
    let follows = match character {
        ..='\x7F' => return rank(character),
        _ if character.is_alphabetic() => 'z',
        _ if character.is_numeric() => '9',
        '‐'..='―' => '-',
        '、' => ',',
        '。' => '.',
        '‘'..='‛' => '\'',
        '“'..='‟' => '"',
        '£' | '¥' | '₠'..='₿' => '$',
        '\u{2600}'.. => '~',
        _ => '^',
    };
    rank(follows) | u32::from(character)
}

/// Controls, the soft hyphen, zero-width and direction marks, and variation selectors.
fn is_ignored(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}')
}
