//! The active policy: which results of the current Turn are too large, or made redundant by a later one.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::stale::{RESULT_TOKENS_DEFAULT, threshold};
use crate::digest::Digest;
use crate::json::{self, Arena, Text, Value};
use crate::object;

const SUPERSEDED_TOKENS_DEFAULT: f64 = 256.0;
const READS_TRIED_MAX: usize = 64;
const GIT_SNAPSHOTS: [&str; 6] = ["status", "diff", "log", "show", "branch", "rev-parse"];

/// A text or JSON result that the model still sees whole.
pub struct Observation<'a> {
    /// From 1.
    pub step: usize,
    pub call_id: Text<'a>,
    pub tool: Text<'a>,
    /// `Undefined` if the call is unknown.
    pub input: Value<'a>,
    pub is_error: bool,
    pub digest: Digest,
    pub tokens: f64,
}

#[derive(Clone, Copy)]
pub struct Supersession<'a> {
    reason: &'static str,
    by: Text<'a>,
}

impl<'a> Supersession<'a> {
    pub fn to_value(self, arena: &'a Arena, body_hash: Digest) -> Value<'a> {
        object!(arena, {
            "reason": self.reason,
            "supersededByToolCallId": self.by,
            "failureBodySha256": (self.reason == "failure_resolved").then(|| arena.spelled(&body_hash.hex())),
        })
    }
}

pub struct ActivePolicy {
    current_tokens_max: f64,
    superseded_tokens_min: f64,
    first_step: f64,
    includes_newest_step: bool,
}

impl ActivePolicy {
    pub fn read(policy: Value<'_>) -> Self {
        Self {
            current_tokens_max: threshold(policy.get("maxCurrentResultEstimatedTokens"), RESULT_TOKENS_DEFAULT),
            superseded_tokens_min: threshold(
                policy.get("minSupersededResultEstimatedTokens"),
                SUPERSEDED_TOKENS_DEFAULT,
            ),
            first_step: policy.get("minStepNumber").as_finite().map_or(1.0, f64::floor),
            includes_newest_step: policy.get("includeNewestStep").is_true(),
        }
    }

    /// The indexes of the results to archive, each with what superseded it.
    pub fn choose<'a>(
        &self,
        results: &[Observation<'a>],
        completed_steps: usize,
    ) -> Vec<(usize, Option<Supersession<'a>>)> {
        if (completed_steps as f64) < self.first_step {
            return Vec::new();
        }
        let mut newest = Newest::default();
        results.iter().for_each(|result| newest.note(result));
        let eligible =
            results.iter().enumerate().filter(|(_, result)| self.includes_newest_step || result.step < completed_steps);
        let judged = eligible.map(|(index, result)| {
            (index, newest.superseding(result).filter(|_| result.tokens >= self.superseded_tokens_min))
        });
        judged.filter(|(index, found)| found.is_some() || results[*index].tokens > self.current_tokens_max).collect()
    }
}

type DuplicateKey<'a> = (Text<'a>, String, bool, [u8; 32]);

/// The newest results for each thing that a result can be about.
#[derive(Default)]
struct Newest<'o, 'a> {
    duplicates: HashMap<DuplicateKey<'a>, &'o Observation<'a>>,
    reads: HashMap<&'a str, VecDeque<&'o Observation<'a>>>,
    snapshots: HashMap<[&'a str; 4], &'o Observation<'a>>,
}

impl<'o, 'a> Newest<'o, 'a> {
    fn note(&mut self, result: &'o Observation<'a>) {
        self.duplicates.extend(duplicate_key(result).map(|key| (key, result)));
        if result.is_error {
            return;
        }
        self.snapshots.extend(snapshot_key(result).map(|key| (key, result)));
        if let Some(path) = read_path(result) {
            let reads = self.reads.entry(path).or_default();
            reads.push_front(result);
            reads.truncate(READS_TRIED_MAX);
        }
    }

    fn superseding(&self, result: &Observation<'a>) -> Option<Supersession<'a>> {
        let is_later = |other: &&&Observation<'a>| other.step > result.step;
        if let Some(twin) = duplicate_key(result).and_then(|key| self.duplicates.get(&key)).filter(is_later) {
            return Some(Supersession { reason: "exact_duplicate", by: twin.call_id });
        }
        let reads = read_path(result).and_then(|path| self.reads.get(path)).into_iter().flatten();
        let read = reads.filter(is_later).find(|read| covers(read.input, result.input));
        let snapshot = snapshot_key(result).and_then(|key| self.snapshots.get(&key)).filter(is_later);
        let (reason, later) = read
            .map(|read| ("newer_read_covers_range", read))
            .or(snapshot.map(|snapshot| ("newer_snapshot", snapshot)))?;
        Some(Supersession { reason: if result.is_error { "failure_resolved" } else { reason }, by: later.call_id })
    }
}

fn duplicate_key<'a>(result: &Observation<'a>) -> Option<DuplicateKey<'a>> {
    Some((result.tool, json::canonical(result.input).ok()?, result.is_error, result.digest.0))
}

fn path_of<'a>(input: Value<'a>, key: &str) -> Option<&'a str> {
    input.get(key).as_str().map(|path| path.trim_start_matches("./"))
}

fn read_path<'a>(result: &Observation<'a>) -> Option<&'a str> {
    path_of(result.input, "path").filter(|_| result.tool == "Read")
}

fn covers(later: Value<'_>, earlier: Value<'_>) -> bool {
    let range = |input: Value<'_>| {
        let start = input.get("offset").as_finite().unwrap_or(0.0);
        (start, input.get("limit").as_finite().map_or(f64::INFINITY, |limit| start + limit))
    };
    let ((start, end), (earlier_start, earlier_end)) = (range(later), range(earlier));
    start <= earlier_start && end >= earlier_end
}

/// What a call looked at, for the tools whose newest answer replaces the older ones.
fn snapshot_key<'a>(result: &Observation<'a>) -> Option<[&'a str; 4]> {
    let input = result.input;
    let path = |key| path_of(input, key).filter(|path| *path != ".").unwrap_or_default();
    match result.tool.spelled() {
        "Glob" => Some(["Glob", input.get("pattern").as_str()?, path("cwd"), ""]),
        "Grep" => {
            Some(["Grep", input.get("pattern").as_str()?, path("path"), input.get("glob").as_str().unwrap_or_default()])
        }
        "Bash" if !input.get("run_in_background").is_true() && !input.get("pty").is_true() => {
            let command = input.get("command").as_text()?;
            is_git_snapshot(&command.to_string_lossy()).then(|| ["Bash", command.spelled().trim(), "", ""])
        }
        _ => None,
    }
}

fn is_git_snapshot(command: &str) -> bool {
    let mut words = command.split_whitespace();
    !command.trim().contains([';', '&', '|', '<', '>', '`', '$', '\n', '\r'])
        && words.next() == Some("git")
        && words.next().is_some_and(|verb| GIT_SNAPSHOTS.contains(&verb))
}
