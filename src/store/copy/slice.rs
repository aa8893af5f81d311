//! Which of a Session's runs a copy takes.

use foldhash::{HashMap, HashSet};

use crate::bail;
use crate::error::Result;
use crate::json::{Arena, Text};
use crate::store::facts::{Run, invocation_record};
use crate::store::history::Source;

pub struct Slice<'s> {
    /// In listing order.
    pub runs: Vec<&'s Run>,
    /// `None` for a whole Session.
    turns: Option<HashSet<Text<'s>>>,
}

impl<'s> Slice<'s> {
    /// Turns are in the order that they began, and each is taken whole.
    pub fn of(source: Source<'s>, through_turn: Option<Text<'_>>) -> Result<Self> {
        // A run with nothing but run events has nothing to give.
        let runs =
            || source.catalog.directory.runs().filter(|run| run.index.is_listed() || !run.index.events.is_empty());
        let Some(through_turn) = through_turn else { return Ok(Self { runs: runs().collect(), turns: None }) };
        let (mut is_taken, mut has_passed) = (HashMap::default(), false);
        for turn in source.inline_runs().map(|run| run.turn_id.as_text()) {
            is_taken.entry(turn).or_insert(!has_passed);
            has_passed |= turn == through_turn;
        }
        if !has_passed {
            bail!(NotFound, "Turn {through_turn} not found in the transcript of Session {}", source.session.id);
        }
        let (mut taken, mut children) = (Vec::new(), HashMap::<_, Vec<_>>::default());
        let arena = Arena::default();
        for run in runs() {
            match is_taken.get(&run.turn_id.as_text()) {
                Some(is_taken) => taken.extend(is_taken.then_some(run)),
                // A child agent with a Turn of its own goes where its parent goes.
                None if run.index.is_listed() => {
                    let lineage = invocation_record(source.database, &arena, run)?.get("opening").get("lineage");
                    let [parent, turn] = ["parentRunId", "parentTurnId"].map(|key| lineage.get(key).as_text());
                    match parent.and_then(|parent| source.catalog.directory.find(parent)) {
                        Some(parent) => children.entry(parent.key).or_default().push(run),
                        None if turn.is_some_and(|turn| is_taken.get(&turn) == Some(&true)) => taken.push(run),
                        None => {}
                    }
                }
                None => {}
            }
        }
        let (mut keys, mut turns) = (HashSet::default(), HashSet::default());
        while let Some(run) = taken.pop() {
            keys.insert(run.key);
            turns.insert(run.turn_id.as_text());
            taken.extend(children.remove(&run.key).unwrap_or_default());
        }
        Ok(Self { runs: runs().filter(|run| keys.contains(&run.key)).collect(), turns: Some(turns) })
    }

    pub fn has_turn(&self, turn: Text<'_>) -> bool {
        self.turns.as_ref().is_none_or(|turns| turns.contains(&turn))
    }
}
