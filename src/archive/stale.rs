//! The stale policy: which results of earlier Turns are worth archiving.

use foldhash::HashSet;

use crate::json::{Text, Value};

pub const RESULT_TOKENS_DEFAULT: f64 = 2048.0;

pub struct StalePolicy {
    tokens_max: f64,
    recent_turns: usize,
}

/// A policy's token threshold: whole, and `default` unless it is a number above 0.
pub fn threshold(setting: Value<'_>, default: f64) -> f64 {
    setting.as_finite().filter(|tokens| *tokens > 0.0).map_or(default, f64::floor)
}

impl StalePolicy {
    pub fn read(policy: Value<'_>) -> Self {
        Self {
            tokens_max: threshold(policy.get("maxResultEstimatedTokens"), RESULT_TOKENS_DEFAULT),
            recent_turns: match policy.get("minRecentTurnsFull") {
                Value::Number(turns) => turns as usize,
                _ => 1,
            },
        }
    }

    /// Says whether a Turn is among the latest, given the Turn of every event in order.
    pub fn protected_turns<'a, Turns: IntoIterator<Item = Text<'a>>>(
        &self,
        turn_ids: Turns,
    ) -> impl Fn(Text<'a>) -> bool + use<'a, Turns> {
        let name = |id: Text<'a>| if id.is_empty() { Text::from_spelled("<unknown-turn>") } else { id };
        let mut seen = HashSet::default();
        let turns: Vec<_> = turn_ids.into_iter().map(name).filter(|id| seen.insert(*id)).collect();
        let protected: HashSet<_> = turns.into_iter().rev().take(self.recent_turns).collect();
        move |id| protected.contains(&name(id))
    }

    /// An image always goes, however small its description.
    pub fn wants(&self, has_image: bool, tokens: f64) -> bool {
        has_image || tokens > self.tokens_max
    }
}
