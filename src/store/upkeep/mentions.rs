//! Finds which of some artifacts a record names, in a field or in the middle of a text.

use aho_corasick::AhoCorasick;

use crate::error;
use crate::error::Result;
use crate::json::{Text, Value};

/// An id this long is in no text by chance. A shorter one counts only as a whole word.
const DISTINCT_ID_BYTES: usize = 16;

pub struct Mentions(AhoCorasick);

impl Mentions {
    pub fn of<'i>(ids: impl Iterator<Item = Text<'i>>) -> Result<Self> {
        let searcher = AhoCorasick::new(ids.map(Text::spelled));
        searcher.map(Self).map_err(|cause| error!(TooLarge, "too many artifacts to look for: {cause}"))
    }

    /// Tells `found` the place, among the ids, of each one that `value` names.
    pub fn search(&self, value: Value<'_>, found: &mut impl FnMut(usize)) {
        let keys = value.as_object().map_or(&[][..], |object| object.shape.keys);
        for text in keys.iter().copied().chain(value.as_text()).map(Text::spelled) {
            for hit in self.0.find_overlapping_iter(text) {
                let (before, after) = (&text.as_bytes()[..hit.start()], &text.as_bytes()[hit.end()..]);
                if hit.len() >= DISTINCT_ID_BYTES
                    || (ends_word(before) && !after.first().is_some_and(u8::is_ascii_alphanumeric))
                {
                    found(hit.pattern().as_usize());
                }
            }
        }
        value.children().iter().for_each(|child| self.search(*child, found));
    }
}

/// The letters and digits of an escape, JSON's or a URL's, belong to no word.
fn ends_word(spelled: &[u8]) -> bool {
    matches!(spelled, [.., b'\\', _] | [.., b'%', _, _] | [.., b'\\', b'u', _, _, _, _])
        || !spelled.last().is_some_and(u8::is_ascii_alphanumeric)
}
