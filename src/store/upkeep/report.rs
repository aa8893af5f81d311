//! What a verification found.

use crate::json::{Arena, Text, TextBuf, Value};
use crate::object;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    FileDamaged,
    SessionDamaged,
    EventDamaged,
    RunEventDamaged,
    ArtifactDamaged,
    BodyDamaged,
    IndexMismatch,
    TransitionUnreadable,
    ArchiveUnreadable,
    DigestMiss,
    PayloadMissing,
}

impl Kind {
    fn code(self) -> &'static str {
        match self {
            Self::FileDamaged => "file_damaged",
            Self::SessionDamaged => "session_damaged",
            Self::EventDamaged => "event_damaged",
            Self::RunEventDamaged => "run_event_damaged",
            Self::ArtifactDamaged => "artifact_damaged",
            Self::BodyDamaged => "body_damaged",
            Self::IndexMismatch => "index_mismatch",
            Self::TransitionUnreadable => "transition_unreadable",
            Self::ArchiveUnreadable => "archive_unreadable",
            Self::DigestMiss => "digest_miss",
            Self::PayloadMissing => "payload_missing",
        }
    }

    /// The ledger holds what it was given, and reads as it should.
    fn is_warning(self) -> bool {
        matches!(self, Self::DigestMiss | Self::PayloadMissing)
    }
}

struct Finding {
    kind: Kind,
    session_id: Option<TextBuf>,
    id: Option<TextBuf>,
    message: String,
}

#[derive(Default)]
pub struct Report {
    findings: Vec<Finding>,
    /// The Session that findings are now about.
    pub session_id: Option<TextBuf>,
    problems: usize,
}

impl Report {
    pub fn add(&mut self, kind: Kind, id: Option<Text<'_>>, message: impl ToString) {
        let (session_id, id) = (self.session_id.clone(), id.filter(|id| !id.is_empty()).map(Text::to_buf));
        self.problems += usize::from(!kind.is_warning());
        self.findings.push(Finding { kind, session_id, id, message: message.to_string() });
    }

    /// The value, unless getting it failed, which becomes a finding.
    pub fn check<T>(&mut self, kind: Kind, id: Option<Text<'_>>, outcome: crate::error::Result<T>) -> Option<T> {
        outcome.map_err(|error| self.add(kind, id, error)).ok()
    }

    pub fn problem_count(&self) -> usize {
        self.problems
    }

    pub fn to_value<'a>(&self, arena: &'a Arena) -> Value<'a> {
        let text = |text: &Option<TextBuf>| text.as_ref().map(|text| arena.keep(text.as_text()));
        let list = |warnings: bool| {
            arena.array(self.findings.iter().filter(|found| found.kind.is_warning() == warnings).map(|found| {
                object!(arena, {
                    "code": found.kind.code(),
                    "sessionId": text(&found.session_id),
                    "id": text(&found.id),
                    "message": arena.text(&found.message),
                })
            }))
        };
        object!(arena, {"ok": self.problems == 0, "problems": list(false), "warnings": list(true)})
    }
}

/// An id from a row that failed its check. It may be no valid spelling, so it is spelled anew.
pub fn doubtful_id(id: Text<'_>) -> TextBuf {
    Arena::default().text(id.spelled()).to_buf()
}
