//! Pairs tool calls with their results. Providers reuse call ids, so equal ids pair in order.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::error::Result;
use crate::json::{Arena, TextBuf, Value};
use crate::store::facts::events::EventRow;
use crate::store::facts::{Run, Traits};

/// The calls that await a result, each with a note of the caller's.
pub struct OpenCalls<Note> {
    /// For each call id, the run that used it last and that run's calls, oldest first.
    by_id: HashMap<TextBuf, (i64, VecDeque<Note>)>,
}

impl<Note> Default for OpenCalls<Note> {
    fn default() -> Self {
        Self { by_id: HashMap::default() }
    }
}

impl<Note> OpenCalls<Note> {
    /// Takes the next event. A call is noted from its outline; a result gives back its call's note.
    pub fn note<'a>(
        &mut self,
        arena: &'a Arena,
        run: &Run,
        row: &EventRow<'_>,
        note: impl FnOnce(Value<'a>) -> Note,
    ) -> Result<Option<Note>> {
        let traits = row.summary.traits;
        if traits.contains(Traits::PARTIAL) || !traits.intersects(Traits::TOOL_CALL | Traits::TOOL_RESULT) {
            return Ok(None);
        }
        let outline = row.stored.outline(arena, run)?;
        let id = outline.get("content").get("id").as_text().unwrap_or_default();
        if traits.contains(Traits::TOOL_CALL) {
            let (owner, calls) = self.by_id.entry(id.to_buf()).or_default();
            // A later run that uses the id again has given up on the earlier call.
            if std::mem::replace(owner, run.key) != run.key {
                calls.clear();
            }
            calls.push_back(note(outline));
            return Ok(None);
        }
        let answered = self.by_id.get_mut(id.spelled()).and_then(|(_, calls)| calls.pop_front());
        if self.by_id.get(id.spelled()).is_some_and(|(_, calls)| calls.is_empty()) {
            self.by_id.remove(id.spelled());
        }
        Ok(answered)
    }

    /// In no order.
    pub fn iter(&self) -> impl Iterator<Item = &Note> {
        self.by_id.values().flat_map(|(_, calls)| calls)
    }
}
