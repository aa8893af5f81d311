//! Maka's `explore_agent` result, of which the model saw only the report.

use crate::json::{self, Arena, Value};
use crate::object;
use crate::schema::Rule::{self, Any, Bool, Closed, ListOf, Num, OneOf, Str};
use crate::schema::{optional, required};

const STRINGS: Rule = ListOf(&Str);
const CANDIDATE_FILE: Rule = Closed(&[required("path", Str), required("score", Num), required("reasons", STRINGS)]);
const MATCH: Rule =
    Closed(&[required("path", Str), required("line", Num), required("query", Str), required("snippet", Str)]);
const RECENT_EVENT: Rule = Closed(&[required("type", Str), required("at", Num), required("message", Str)]);
const EVIDENCE: Rule = Closed(&[
    required("type", OneOf(&["match", "candidate"])),
    required("path", Str),
    required("label", Str),
    optional("line", Num),
    optional("score", Num),
]);

const RESULT: Rule = Closed(&[
    required("kind", Any),
    required("ok", Bool),
    required("mode", OneOf(&["read_only"])),
    required("objective", Str),
    required("roots", STRINGS),
    required("queries", STRINGS),
    required("progress", STRINGS),
    required("notes", STRINGS),
    required("filesInspected", Num),
    required("filesSkipped", Num),
    required("bytesRead", Num),
    required("candidateFiles", ListOf(&CANDIDATE_FILE)),
    required("matches", ListOf(&MATCH)),
    optional("partial", Bool),
    optional("stoppingCondition", Str),
    optional("summary", Str),
    optional("report", Str),
    optional("message", Str),
    optional("ignoredPaths", STRINGS),
    optional("filesDiscovered", Num),
    optional("sensitiveFilesSkipped", Num),
    optional("startedAt", Num),
    optional("completedAt", Num),
    optional("durationMs", Num),
    optional("recentEvents", ListOf(&RECENT_EVENT)),
    optional("evidence", ListOf(&EVIDENCE)),
    optional("terminalStatus", OneOf(&["completed", "completed_empty", "failed", "canceled", "canceled_partial"])),
    optional("reason", OneOf(&["invalid_objective", "invalid_root", "no_readable_roots", "aborted"])),
    optional("limitReasons", ListOf(&OneOf(&["candidate_budget", "file_budget", "match_budget", "byte_budget"]))),
]);

/// The result as a text result. `None` if it is malformed.
pub fn report<'a>(arena: &'a Arena, result: Value<'a>) -> Option<Value<'a>> {
    if !RESULT.fits(result) {
        return None;
    }
    let mut texts = ["report", "summary", "message"].into_iter().filter_map(|key| result.get(key).as_text());
    let text = match texts.find(|text| !text.is_blank()) {
        Some(text) => text,
        None => arena.spelled(&format!("Inspected {} files", json::plain(result.get("filesInspected")).ok()?)),
    };
    Some(object!(arena, {"kind": "text", "text": text}))
}
