//! Applies a pruning policy to a stored Session. Choosing reads outlines and summaries, not results.

use super::archive::{self, Request};
use super::tool_calls::OpenCalls;
use super::{Folded, Replica, Source};
use crate::archive::active::{ActivePolicy, Observation, Supersession};
use crate::archive::stale::StalePolicy;
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Text, Value};
use crate::projection::TOKENS_PER_ARTIFACT;
use crate::store::facts::{Run, Summary, Traits, events};
use crate::store::file::Tally;
use crate::store::writer::Writer;

pub struct Candidate<'s, 'a> {
    run: &'s Run,
    sequence: i64,
    supersession: Option<Supersession<'a>>,
}

/// The results that the model sees whole, and that `is_wanted` picks.
fn whole_results<'s, 'a>(
    source: Source<'s>,
    replica: &'s Replica,
    is_wanted: impl Fn(&'s Run, Summary) -> bool,
) -> Vec<Candidate<'s, 'a>> {
    let is_whole = |summary: Summary| {
        summary.is_visible() && summary.traits & (Traits::TOOL_RESULT | Traits::PLACEHOLDER) == Traits::TOOL_RESULT
    };
    let whole = replica.entries(source).filter(|(_, entry)| is_whole(entry.summary) && !entry.is_withheld());
    let wanted = whole.filter(|(run, entry)| is_wanted(run, entry.summary));
    wanted.filter_map(|(run, entry)| Some(Candidate { run, sequence: entry.sequence?, supersession: None })).collect()
}

pub fn stale<'s, 'a>(source: Source<'s>, replica: &'s Replica, policy: &StalePolicy) -> Vec<Candidate<'s, 'a>> {
    let runs = replica.runs(source).filter(|(_, entries)| !entries.is_empty());
    let is_protected = policy.protected_turns(runs.map(|(run, _)| run.turn_id.as_text()));
    whole_results(source, replica, |run, summary| {
        policy.wants(summary.traits.contains(Traits::IMAGE), summary.tokens.into())
            && !is_protected(run.turn_id.as_text())
    })
}

/// Of any Turn, the newest step included. Only text counts, since the model may not have seen an image yet.
pub fn oversized<'s, 'a>(source: Source<'s>, replica: &'s Replica, policy: &StalePolicy) -> Vec<Candidate<'s, 'a>> {
    whole_results(source, replica, |_, summary| {
        let image_tokens_at_least = if summary.traits.contains(Traits::IMAGE) { TOKENS_PER_ARTIFACT } else { 0.0 };
        policy.wants(false, f64::from(summary.tokens) - image_tokens_at_least)
    })
}

/// Counts a Turn's steps. A step is a batch of calls and their results.
#[derive(Default)]
struct Steps<'a> {
    count: usize,
    id: Option<Text<'a>>,
    has_result: bool,
}

impl<'a> Steps<'a> {
    fn of_call(&mut self, call: Value<'a>) -> usize {
        let id = call.get("refs").get("stepId").as_text();
        if self.count == 0 || id != self.id || (id.is_none() && self.has_result) {
            *self = Self { count: self.count + 1, id, has_result: false };
        }
        self.count
    }
}

/// Looks at the Turn of `deciding`, or at that run alone if it is a child agent's.
pub fn active<'s, 'a>(
    source: Source<'s>,
    arena: &'a Arena,
    deciding: &Run,
    policy: &ActivePolicy,
) -> Result<Vec<Candidate<'s, 'a>>> {
    let database = source.database;
    let in_turn = |run: &&Run| {
        if deciding.index.inline {
            run.index.inline && run.turn_id == deciding.turn_id
        } else {
            run.key == deciding.key
        }
    };
    let (mut calls, mut steps) = (OpenCalls::default(), Steps::default());
    let (mut places, mut observations, mut completed_steps) = (Vec::new(), Vec::new(), 0);
    for run in source.catalog.directory.invocations().filter(in_turn) {
        events::scan(database, run, Tally::default(), |row| {
            if !row.summary.is_visible() {
                return Ok(());
            }
            let is_call = row.summary.traits.contains(Traits::TOOL_CALL);
            let call = if is_call { row.stored.load(database, arena, run)? } else { Value::Undefined };
            let answered = calls.note(arena, run, row, |_| (steps.of_call(call), call.get("content").get("args")))?;
            if !row.summary.traits.contains(Traits::TOOL_RESULT) {
                return Ok(());
            }
            let folded = Folded::of_row(source, arena, run, row)?;
            let (step, input) = answered.unwrap_or_else(|| (steps.of_call(folded.outline), Value::Undefined));
            (steps.has_result, completed_steps) = (true, completed_steps.max(step));
            let (summary, content) = (folded.summary(arena, row.summary)?, folded.outline.get("content"));
            let digest = folded.replacement(arena).map(Digest::of_value).transpose()?.or(row.base_digest);
            if let Some(digest) =
                digest.filter(|_| summary.traits & (Traits::PLAIN | Traits::PLACEHOLDER) == Traits::PLAIN)
            {
                places.push((run, row.position.sequence()));
                observations.push(Observation {
                    step,
                    call_id: content.get("id").as_text().unwrap_or_default(),
                    tool: content.get("name").as_text().unwrap_or_default(),
                    input,
                    is_error: summary.traits.contains(Traits::ERROR) || content.get("isError").is_true(),
                    digest,
                    tokens: summary.tokens.into(),
                });
            }
            Ok(())
        })?;
    }
    let chosen = policy.choose(&observations, completed_steps).into_iter();
    Ok(chosen
        .map(|(index, supersession)| Candidate { run: places[index].0, sequence: places[index].1, supersession })
        .collect())
}

/// Archives the candidates but those of the `spared` tools, and gives the ids of the events that changed.
pub fn archive_all<'a>(
    source: Source<'_>,
    writer: &mut Writer<'_>,
    arena: &'a Arena,
    candidates: Vec<Candidate<'_, 'a>>,
    spared: &[Value<'_>],
    request: &Request<'a>,
) -> Result<Vec<Text<'a>>> {
    let (mut archived, mut scratch) = (Vec::new(), Arena::default());
    for Candidate { run, sequence, supersession } in candidates {
        scratch.reset();
        let outline = events::at(source.database, run, sequence, |row| row.stored.outline(&scratch, run))?;
        if spared.iter().any(|tool| tool.as_text() == outline.get("content").get("name").as_text()) {
            continue;
        }
        let described = |body_hash| supersession.map_or(Value::Undefined, |found| found.to_value(&scratch, body_hash));
        if archive::archive(source, writer, &scratch, (run, sequence), request, described)?.is_some() {
            archived.push(arena.keep(outline.get("id").as_text().unwrap_or_default()));
        }
    }
    Ok(archived)
}
