//! Rebuilds the checkpoints that cover only copied events, wherever they were recorded.

use foldhash::HashMap;

use super::names::Names;
use crate::checkpoint;
use crate::error::Result;
use crate::json::Arena;
use crate::store::facts::{Session, Traits, events};
use crate::store::file::Tally;
use crate::store::history::Source;
use crate::store::history::checkpoints::{self, Prefixes};
use crate::store::index::Catalog;
use crate::store::writer::{Writer, admit};

/// One that no longer matches the source stays behind: it may tell of a body that has since been archived.
pub fn rebuild(source: Source<'_>, names: &Names<'_>) -> Result<()> {
    let (database, arena) = (source.database, &Arena::default());
    let mut waiting = Vec::new();
    for row in source.catalog.records.checkpoints() {
        waiting.extend(checkpoints::load(source, arena, row)?.filter(|(checkpoint, _)| {
            let through = checkpoint.get("coverage").get("through").get("runtimeEventId");
            through.as_str().is_some_and(|id| names.events.contains_key(id))
        }));
    }
    if waiting.is_empty() {
        return Ok(());
    }
    waiting.sort_by_key(|(checkpoint, _)| checkpoints::event_count(*checkpoint));
    let mut waiting = waiting.into_iter().peekable();

    let (session, mut catalog) = (Session::require(database, names.session_id)?, Catalog::default());
    catalog.refresh(database, &session)?;
    let copy = Source { database, session: &session, catalog: &catalog };
    let (mut old_prefixes, mut prefixes) = (Prefixes::default(), Prefixes::default());
    let (mut new_ids, mut records) = (HashMap::default(), Vec::new());
    for run in source.inline_runs() {
        let twin = names.run(run).and_then(|id| catalog.directory.find(id));
        events::scan(database, run, Tally::default(), |row| {
            if !row.summary.traits.contains(Traits::COMPACTABLE) || waiting.peek().is_none() {
                return Ok(());
            }
            let Some(twin) = twin else {
                // Any longer prefix holds this event, which the copy lacks.
                waiting.by_ref().for_each(drop);
                return Ok(());
            };
            old_prefixes.push(source, run, row)?;
            events::at(database, twin, row.position.sequence(), |row| prefixes.push(copy, twin, row))?;
            while let Some((old, event)) =
                waiting.next_if(|(old, _)| checkpoints::event_count(*old) == prefixes.raw.len())
            {
                if !old_prefixes.matches(old) {
                    continue;
                }
                let renamed = names.in_content(arena, names.in_ids(arena, old));
                let previous_id = old.get("previousCheckpointId").as_text().and_then(|id| new_ids.get(&id).copied());
                let digest = prefixes.effective_digest();
                let new = checkpoint::rebuild(arena, renamed, names.session_id, &prefixes.raw, digest, previous_id)?;
                new_ids.extend(old.get("checkpointId").as_text().zip(new.get("checkpointId").as_text()));
                let recorder = event.get("runId").as_str().and_then(|id| catalog.directory.find(*names.runs.get(id)?));
                let record = checkpoints::run_event(arena, recorder.unwrap_or(twin), new);
                records.push(admit::run_event(arena, arena.with(record, "ts", event.get("ts")))?);
            }
            Ok(())
        })?;
    }
    Writer::run_on(database, names.session_id, |writer| {
        records.into_iter().try_for_each(|record| writer.put_run_event(arena, record, Writer::content_hash(record)?))
    })
}
