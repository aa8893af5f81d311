//! Checks what the fold makes of each result: that its archives can be read, and that its transitions took.

use foldhash::HashSet;

use super::report::{Kind, Report};
use crate::archive::placeholder;
use crate::error::Result;
use crate::json::{Arena, TextBuf, Value};
use crate::projection;
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::events::EventRow;
use crate::store::facts::{Run, Traits};
use crate::store::history::archived_body::BodyReader;
use crate::store::history::{Folded, Source};

pub struct HistoryCheck<'s> {
    source: Source<'s>,
    /// The events that are withheld by a record which has been reported.
    pub explained: HashSet<TextBuf>,
    arena: Arena,
}

impl<'s> HistoryCheck<'s> {
    pub fn new(source: Source<'s>) -> Self {
        Self { source, explained: HashSet::default(), arena: Arena::default() }
    }

    pub fn check(&mut self, report: &mut Report, run: &Run, row: &EventRow<'_>) -> Result<()> {
        self.arena.reset();
        let (source, arena, id) = (self.source, &self.arena, row.id);
        if row.summary.traits.intersects(Traits::PLACEHOLDER | Traits::IMAGE) {
            self.check_given(report, row, Folded::base(source, arena, run, row)?.unwrap_or_default());
        }
        if !source.catalog.records.names(id) {
            return Ok(());
        }
        let folded = Folded::of_row(source, arena, run, row)?;
        if folded.is_unreadable {
            if !self.explained.contains(id.spelled()) {
                let message =
                    format!("event {id} is withheld: its transitions contradict each other or cannot be applied");
                report.add(Kind::TransitionUnreadable, Some(id), message);
            }
        } else if folded.applied().len() == 0 && folded.base_digest.is_some() {
            report.add(
                Kind::DigestMiss,
                Some(id),
                format!("no transition of event {id} matches it, so it is shown whole"),
            );
        }
        for held in folded.applied().filter_map(|transition| placeholder::in_projection(transition.get("replacement")))
        {
            if let Some(reason) = self.refusal(held) {
                report.add(
                    Kind::ArchiveUnreadable,
                    Some(id),
                    format!("the archive of event {id} cannot be read ({reason})"),
                );
            }
        }
        Ok(())
    }

    /// A placeholder or an image that came inside the event may point at a store of the host's, so it is only a warning.
    fn check_given(&self, report: &mut Report, row: &EventRow<'_>, base: Value<'_>) {
        let images = projection::artifact_parts(base).map(|part| part.get("ref").get("relativePath"));
        let archive = placeholder::in_projection(base).map(|held| held.get("artifactId"));
        for name in images.chain(archive).filter_map(Value::as_text) {
            // A damaged artifact is reported as that.
            if matches!(Artifact::find_in(self.source.database, &self.arena, self.source.session, name), Ok(None)) {
                let message = format!("event {} shows artifact {name}, which the Session does not have", row.id);
                report.add(Kind::PayloadMissing, Some(row.id), message);
            }
        }
    }

    /// Why a placeholder's body cannot be read, unless another finding says so.
    fn refusal<'a>(&'a self, held: Value<'a>) -> Option<String> {
        let (source, arena) = (self.source, &self.arena);
        let is_explained = match held.get("artifactId").as_text() {
            Some(id) => Artifact::find_in(source.database, arena, source.session, id)
                .is_ok_and(|found| found.is_some_and(|artifact| artifact.body.is_none())),
            None => source.catalog.records.has_unscoped(),
        };
        match BodyReader::default().read(source, arena, held, f64::INFINITY) {
            Ok(Err(reason)) if !is_explained => Some(reason.into()),
            Err(error) => Some(error.message),
            Ok(_) => None,
        }
    }
}
