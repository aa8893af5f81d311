//! A model's context: the effective history, under the latest checkpoint that still matches, and gated by route.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::checkpoints::{self, Prefixes};
use super::{Replica, Source};
use crate::error::Result;
use crate::invocation::Route;
use crate::json::{Arena, Text, Value};
use crate::projection::{self, CHARS_PER_TOKEN};
use crate::store::facts::{Run, Traits, events, invocation_record};
use crate::wire::{Packed, pack};
use crate::{checkpoint, object};

/// Who the context is for. Reasoning goes only to the route that wrote it, or to its own run.
pub struct Audience<'a> {
    pub route: Option<Route>,
    pub run_id: Option<Text<'a>>,
}

/// What was found of one checkpoint.
#[derive(Clone, Copy)]
struct Finding {
    matches: bool,
    /// It holds while this many leading entries of the history do. For a match, that is the covered prefix.
    depends_on: usize,
}

struct Chosen {
    /// The checkpoint, packed.
    checkpoint: Vec<u8>,
    /// The index of its head anchor, which is replayed after it.
    anchor: Option<usize>,
    covered: usize,
}

/// Remembers what it has checked, so that a step pays for a checkpoint only when its prefix has changed.
#[derive(Default)]
pub struct Context {
    generation: u64,
    /// For each of the Session's checkpoints, in index order.
    findings: Vec<Option<Finding>>,
    chosen: Option<Chosen>,
    routes: HashMap<i64, Option<Route>>,
}

impl Context {
    /// The checkpoint that a context would start with.
    pub fn checkpoint<'a>(
        &mut self,
        source: Source<'_>,
        replica: &mut Replica,
        arena: &'a Arena,
    ) -> Result<Option<Value<'a>>> {
        let generation = source.catalog.directory.generation();
        if self.generation != generation {
            *self = Self { generation, ..Self::default() };
        }
        let stable = replica.take_stable_length();
        for finding in &mut self.findings {
            finding.take_if(|finding| finding.depends_on > stable);
        }
        self.findings.resize(source.catalog.records.checkpoints().len(), None);
        if self.findings.iter().any(Option::is_none) {
            // A failure leaves no findings, so the next call starts over.
            let mut findings = std::mem::take(&mut self.findings);
            self.chosen = choose(source, replica, &mut findings)?;
            self.findings = findings;
        }
        self.chosen.as_ref().map(|chosen| Packed::split(&chosen.checkpoint)?.unpack(arena, &[])).transpose()
    }

    /// `{block?, ranges, estimatedTokens, checkpointId?}`, where `ranges` holds the start and end of each stretch of the
    /// history that follows the block.
    pub fn select<'a>(
        &mut self,
        source: Source<'_>,
        replica: &mut Replica,
        arena: &'a Arena,
        audience: &Audience<'_>,
    ) -> Result<Value<'a>> {
        let checkpoint = self.checkpoint(source, replica, arena)?;
        let block = checkpoint.and_then(|checkpoint| checkpoint::block(arena, checkpoint));
        let block_length = block.and_then(|block| block.get("content").get("text").as_text()).map_or(0, Text::length);
        let mut tokens = projection::text_tokens(block_length, CHARS_PER_TOKEN) as u64;
        let (anchor, covered) = self.chosen.as_ref().map_or((None, 0), |chosen| (chosen.anchor, chosen.covered));
        let (mut ranges, mut start) = (Vec::<usize>::new(), 0);
        for (run, entries) in replica.runs(source) {
            let first = start;
            start += entries.len();
            if start <= anchor.unwrap_or(covered) {
                continue;
            }
            let shows_reasoning = self.admits(source, run, audience)?;
            for (index, entry) in (first..).zip(entries) {
                let is_gated = !shows_reasoning && entry.summary.traits.contains(Traits::THINKING);
                if (index >= covered || anchor == Some(index)) && entry.summary.is_visible() && !is_gated {
                    tokens += u64::from(entry.summary.tokens);
                    match ranges.last_mut() {
                        Some(end) if *end == index => *end += 1,
                        _ => ranges.extend([index, index + 1]),
                    }
                }
            }
        }
        Ok(object!(arena, {
            "block": block,
            "ranges": arena.array(ranges),
            "estimatedTokens": tokens,
            "checkpointId": checkpoint.map(|checkpoint| checkpoint.get("checkpointId")),
        }))
    }

    fn admits(&mut self, source: Source<'_>, run: &Run, audience: &Audience<'_>) -> Result<bool> {
        let is_own = audience.run_id == Some(run.id.as_text());
        if is_own || audience.route.is_none() {
            return Ok(is_own);
        }
        let route = match self.routes.entry(run.key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let arena = Arena::default();
                unknown.insert(Route::of_opening(invocation_record(source.database, &arena, run)?.get("opening")))
            }
        };
        Ok(*route == audience.route)
    }
}

/// Fills in the missing findings in one pass over the history, and picks the latest checkpoint that matches.
fn choose(source: Source<'_>, replica: &Replica, findings: &mut [Option<Finding>]) -> Result<Option<Chosen>> {
    let arena = Arena::default();
    let rows = source.catalog.records.checkpoints();
    let mut loaded = rows.map(|row| checkpoints::load(source, &arena, row)).collect::<Result<Vec<_>>>()?;
    let places: Vec<_> = checkpoints::compactable(replica, source).collect();
    let mut unchecked = Vec::new();
    for (number, (finding, loaded)) in findings.iter_mut().zip(&mut loaded).enumerate() {
        // A provider's opaque checkpoint means nothing to another model.
        loaded.take_if(|(checkpoint, _)| !checkpoint::is_text(*checkpoint));
        match loaded.map(|(checkpoint, _)| (checkpoints::event_count(checkpoint), checkpoint)) {
            _ if finding.is_some() => {}
            None => *finding = Some(Finding { matches: false, depends_on: 0 }),
            Some((count, _)) if count > places.len() => {
                *finding = Some(Finding { matches: false, depends_on: usize::MAX })
            }
            Some((count, checkpoint)) => unchecked.push((count, number, checkpoint)),
        }
    }
    unchecked.sort_by_key(|(count, ..)| *count);
    let mut prefixes = Prefixes::default();
    for (count, number, checkpoint) in unchecked {
        for (_, run, sequence) in &places[prefixes.raw.len()..count] {
            events::at(source.database, run, *sequence, |row| prefixes.push(source, run, row))?;
        }
        findings[number] = Some(Finding { matches: prefixes.matches(checkpoint), depends_on: places[count - 1].0 + 1 });
    }
    let is_match = |finding: &Option<Finding>| finding.is_some_and(|finding| finding.matches);
    let matching: Vec<_> =
        findings.iter().zip(loaded).filter_map(|(finding, loaded)| loaded.filter(|_| is_match(finding))).collect();
    let Some((checkpoint, _)) = checkpoint::select(&matching).map(|index| matching[index]) else { return Ok(None) };
    let covered = &places[..checkpoints::event_count(checkpoint)];
    let anchor_id =
        checkpoint.get("headAnchor").get("runtimeEventId").as_text().filter(|_| checkpoint::is_mid_turn(checkpoint));
    let anchor = anchor_id.map(|id| source.locate(id)).transpose()?.flatten().and_then(|(run, sequence)| {
        covered.iter().find(|place| place.1.key == run.key && place.2 == sequence).map(|place| place.0)
    });
    Ok(Some(Chosen { checkpoint: pack(checkpoint), anchor, covered: covered.last().map_or(0, |place| place.0 + 1) }))
}
