//! An archived body by UTF-16 offset, which is how JavaScript and the model count, without holding it as UTF-16.

use crate::json::{Text, spell};

/// How far a look-up may have to count.
const MARK_SPACING_BYTES: usize = 4096;
const EXCERPT_MARGIN_BYTES: usize = 80;

pub struct Pages {
    text: String,
    /// The UTF-16 offset and the byte offset of a character every so often, the first and the end included.
    marks: Vec<(usize, usize)>,
}

pub struct Match<'p> {
    pub offset: usize,
    pub excerpt: &'p str,
}

/// The longest start of `text` that has at most `units` UTF-16 code units.
pub fn prefix(text: &str, units: usize) -> &str {
    let mut counted = 0;
    let past = text.char_indices().find(|(_, character)| {
        counted += character.len_utf16();
        counted > units
    });
    &text[..past.map_or(text.len(), |(at, _)| at)]
}

impl Pages {
    pub fn new(text: String) -> Self {
        let (mut marks, mut units, mut start) = (vec![(0, 0)], 0, 0);
        while start < text.len() {
            let end = text.ceil_char_boundary(start + MARK_SPACING_BYTES);
            units += spell::utf16_length(&text[start..end]);
            marks.push((units, end));
            start = end;
        }
        Self { text, marks }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn length(&self) -> usize {
        self.marks.last().map_or(0, |(units, _)| *units)
    }

    /// Where the character that holds this code unit starts.
    fn byte_at(&self, offset: usize) -> usize {
        let (units, byte) = self.marks[self.marks.partition_point(|(units, _)| *units <= offset) - 1];
        byte + prefix(&self.text[byte..], offset - units).len()
    }

    fn offset_at(&self, at: usize) -> usize {
        let (units, byte) = self.marks[self.marks.partition_point(|(_, byte)| *byte <= at) - 1];
        units + spell::utf16_length(&self.text[byte..at])
    }

    /// A page and the offset of the next. It never cuts a surrogate pair, and holds one whole even if it is too narrow.
    pub fn page(&self, offset: usize, limit: usize) -> (&str, Option<usize>) {
        let start = self.byte_at(offset);
        let end = self.byte_at(self.offset_at(start) + limit).max(self.text.ceil_char_boundary(start + 1));
        (&self.text[start..end], (end < self.text.len()).then(|| self.offset_at(end)))
    }

    /// The first matches of `query`, as it is or as JSON spells it.
    pub fn search(&self, query: Text<'_>, limit: usize) -> Vec<Match<'_>> {
        let literal = (!query.has_lone_surrogate()).then(|| query.to_string_lossy());
        let mut spans = Vec::new();
        for needle in literal.as_deref().into_iter().chain([query.spelled()]) {
            let starts = memchr::memmem::find_iter(self.text.as_bytes(), needle).take(limit);
            spans.extend(starts.map(|start| (start, start + needle.len())));
        }
        spans.sort_unstable();
        // A quote is found both alone and with its backslash. That is one match.
        spans.dedup_by(|later, earlier| later.0 < earlier.1);
        let found = |(start, end): (usize, usize)| {
            let from = self.text.floor_char_boundary(start.saturating_sub(EXCERPT_MARGIN_BYTES));
            let to = self.text.ceil_char_boundary(end + EXCERPT_MARGIN_BYTES);
            Match { offset: self.offset_at(start), excerpt: &self.text[from..to] }
        };
        spans.into_iter().take(limit).map(found).collect()
    }
}
