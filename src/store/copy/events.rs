//! Copies events. One that holds no reference keeps its bodies, its summary and its digest.

use foldhash::HashMap;

use super::chain::{self, Chain, Root};
use super::names::{Names, may_refer};
use crate::bail;
use crate::base::{self, Base};
use crate::error::Result;
use crate::json::{Arena, Text, TextBuf, Value};
use crate::projection;
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Run, Traits, bodies};
use crate::store::history::{Folded, Source};
use crate::store::writer::{Seal, Writer, admit};

/// What a provider made or signed must reach it again unchanged.
const PROVIDER_KEYS: [&str; 2] = ["providerOutput", "providerOptions"];

pub struct EventCopier<'s> {
    source: Source<'s>,
    /// For each body that has been looked at, whether it may hold a reference.
    referring: HashMap<i64, bool>,
    /// For each event with transitions that has been begun, whether its new addresses are known.
    addressed: HashMap<TextBuf, bool>,
    arena: Arena,
}

impl<'s> EventCopier<'s> {
    pub fn new(source: Source<'s>) -> Self {
        Self { source, referring: HashMap::default(), addressed: HashMap::default(), arena: Arena::default() }
    }

    /// Copies the event and its applied chain. Events that were stored run by run may tell the address of an archive
    /// whose turn has not come, so that is worked out first, and likewise any that its own body tells.
    pub fn copy(&mut self, writer: &mut Writer<'_>, names: &mut Names<'_>, run: &'s Run, sequence: i64) -> Result<()> {
        let (source, mut waiting) = (self.source, vec![(run, sequence)]);
        while let Some(&(run, sequence)) = waiting.last() {
            let writer = (waiting.len() == 1).then_some(&mut *writer);
            let needed = events::at(source.database, run, sequence, |row| self.attempt(writer, names, run, row))?;
            if needed.is_empty() {
                waiting.pop();
            }
            for id in needed {
                waiting.push(source.require_event(id.as_text())?);
            }
        }
        Ok(())
    }

    /// Notes the event's new addresses and, given a writer, stores its copy. If it needs the addresses of other events
    /// first, it does neither and gives their ids.
    fn attempt(
        &mut self,
        writer: Option<&mut Writer<'_>>,
        names: &mut Names<'_>,
        run: &Run,
        row: &EventRow<'_>,
    ) -> Result<Vec<TextBuf>> {
        let (source, records) = (self.source, &self.source.catalog.records);
        let has_chain = records.names(row.id);
        if has_chain && *self.addressed.entry(row.id.to_buf()).or_default() && writer.is_none() {
            return Ok(Vec::new());
        }
        self.arena.reset();
        let is_plain = !row.summary.traits.contains(Traits::OPENING) && !self.may_refer(row)?;
        let arena = &self.arena;
        let outline = row.stored.outline(arena, run)?;
        let is_twin = is_plain && !holds_slot(outline.get("actions"));
        let root = if is_twin {
            Root { event: with_new_envelope(arena, names, outline), new_base: None }
        } else {
            let original = row.stored.load(source.database, arena, run)?;
            let base = |event, session_id| base(arena, event, session_id);
            names.require_artifacts(base(original, names.source_id).unwrap_or_default(), row.id)?;
            let event = admit::event(arena, with_new_content(arena, names, with_new_envelope(arena, names, original)))?;
            Root { event, new_base: base(event, names.session_id) }
        };
        let folded = has_chain.then(|| Folded::of_row(source, arena, run, row)).transpose()?;
        let chain = folded.map_or(Ok(Chain::default()), |folded| chain::rebuild(arena, names, &folded, &root))?;

        let mut needed = names.unresolved.take();
        needed.retain(|id| {
            let id = id.as_text();
            names.events.contains_key(id.spelled()) && records.names(id) && !self.addressed.contains_key(id.spelled())
        });
        if !needed.is_empty() {
            return Ok(needed);
        }
        if let Some(writer) = writer {
            if is_twin {
                writer.append_twin(arena, root.event, row)?;
            } else {
                writer.append_event(arena, root.event, Seal::Lifted)?;
            }
            for record in chain.records {
                writer.put_run_event(arena, record, Writer::content_hash(record)?)?;
            }
        }
        for (old, new) in chain.addresses {
            if *names.addresses.entry(old).or_insert_with(|| new.clone()) != new {
                bail!(Conflict, "event {} and an archive that it tells of each hold the other's address", row.id);
            }
        }
        if let Some(is_addressed) = self.addressed.get_mut(row.id.spelled()) {
            *is_addressed = true;
        }
        Ok(needed)
    }

    fn may_refer(&mut self, row: &EventRow<'_>) -> Result<bool> {
        let mut found = row.stored.with_outline(|outline| Ok(may_refer(outline)))?;
        for key in row.stored.body_keys() {
            let known = self.referring.get(&key).copied();
            let refers =
                known.map_or_else(|| bodies::get(self.source.database, key, |body| Ok(may_refer(body))), Ok)?;
            self.referring.insert(key, refers);
            found |= refers;
        }
        Ok(found)
    }
}

fn holds_slot(value: Value<'_>) -> bool {
    matches!(value, Value::Slot(_)) || value.children().iter().copied().any(holds_slot)
}

fn base<'a>(arena: &'a Arena, event: Value<'a>, session_id: Text<'_>) -> Option<Value<'a>> {
    let content = Some(event.get("content")).filter(|content| projection::is_tool_result(*content))?;
    Base::or_failure(base::of(arena, content, session_id), arena)
}

fn with_new_envelope<'a>(arena: &'a Arena, names: &'a Names<'_>, event: Value<'a>) -> Value<'a> {
    let Some(object) = event.as_object() else { return event };
    let renamed = |id: Value<'a>, ids: &HashMap<&str, Text<'a>>| id.as_str().and_then(|id| ids.get(id).copied()).into();
    let members = object.entries().map(|(key, member)| match key.spelled() {
        "id" => renamed(member, &names.events),
        "sessionId" => names.session_id.into(),
        "runId" | "invocationId" => renamed(event.get("runId"), &names.runs),
        "refs" | "actions" => names.in_ids(arena, member),
        _ => member,
    });
    arena.object_of(object.shape, arena.slice(members))
}

fn with_new_content<'a>(arena: &'a Arena, names: &'a Names<'_>, event: Value<'a>) -> Value<'a> {
    let content = event.get("content");
    let renamed = match content.as_object() {
        Some(_) if crate::invocation::is_opening(event) => names.in_ids(arena, content),
        Some(object) if !content.get("kind").is("thinking") => {
            let is_kept = |key: &str| PROVIDER_KEYS.contains(&key) || matches!(key, "id" | "name");
            let members = object.entries();
            let renamed =
                members.map(|(key, old)| if is_kept(key.spelled()) { old } else { names.in_content(arena, old) });
            arena.object_of(object.shape, arena.slice(renamed))
        }
        _ => return event,
    };
    arena.with(event, "content", renamed)
}
