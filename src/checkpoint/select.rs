//! Which of a Session's checkpoints is the latest.

use foldhash::{HashMap, HashSet};

use super::shape::{event_count, has_source};
use super::{at, same};
use crate::json::{Text, Value};

type Paths = &'static [&'static [&'static str]];

/// What makes two event counts comparable.
const STREAM: Paths = &[
    &["source", "policyVersion"],
    &["source", "coverage", "highWater", "ledger"],
    &["source", "coverage", "highWater", "streamId"],
];

const COVERAGE: Paths = &[
    &["coverage", "eventCount"],
    &["coverage", "turnCount"],
    &["coverage", "sourceDigest"],
    &["coverage", "through", "runId"],
    &["coverage", "through", "turnId"],
    &["coverage", "through", "runtimeEventId"],
];

const SOURCE_SPAN: Paths = &[
    &["source", "coverage", "eventCount"],
    &["source", "coverage", "lowWater", "sequence"],
    &["source", "coverage", "lowWater", "eventId"],
    &["source", "coverage", "highWater", "sequence"],
    &["source", "coverage", "highWater", "eventId"],
];

/// Whether `candidate` covers more of the same stream than `current`, or is a rewrite of it.
pub fn can_replace(current: Value<'_>, candidate: Value<'_>) -> bool {
    let agree = |paths: Paths| paths.iter().all(|path| same(at(current, path), at(candidate, path)));
    if has_source(current) && !(has_source(candidate) && agree(STREAM)) {
        return false;
    }
    event_count(candidate) > event_count(current)
        || (same(candidate.get("previousCheckpointId"), current.get("checkpointId"))
            && agree(COVERAGE)
            && (!has_source(current) || agree(SOURCE_SPAN)))
}

/// The index of the latest of these valid checkpoints, each paired with the run event that recorded it.
pub fn select(candidates: &[(Value<'_>, Value<'_>)]) -> Option<usize> {
    let reach = |checkpoint| (has_source(checkpoint), event_count(checkpoint));
    let reaches = candidates.iter().map(|(checkpoint, _)| reach(*checkpoint));
    let furthest = reaches.reduce(|best, next| if next > best { next } else { best })?;
    let rivals: Vec<usize> = (0..candidates.len()).filter(|index| reach(candidates[*index].0) == furthest).collect();

    let retired = retired_ids(rivals.iter().map(|index| candidates[*index].0));
    let rank = |index: usize| {
        let (checkpoint, event) = candidates[index];
        (!retired.contains(&id_of(checkpoint)), event.get("ts").as_finite(), event.get("id").as_text())
    };
    rivals.into_iter().reduce(|best, next| if rank(next) > rank(best) { next } else { best })
}

/// The ids that a rival names as its predecessor and can replace. The last holder of an id stands for it.
fn retired_ids<'a>(rivals: impl Iterator<Item = Value<'a>> + Clone) -> HashSet<Text<'a>> {
    let holders: HashMap<_, _> = rivals.clone().map(|rival| (id_of(rival), rival)).collect();
    rivals
        .filter_map(|rival| {
            let previous_id = rival.get("previousCheckpointId").as_non_empty_text()?;
            can_replace(*holders.get(&previous_id)?, rival).then_some(previous_id)
        })
        .collect()
}

fn id_of(checkpoint: Value<'_>) -> Text<'_> {
    checkpoint.get("checkpointId").as_text().unwrap_or_default()
}
