//! Finds an archived body from its placeholder, inside one Session, and checks it against the placeholder's hash.

use std::rc::Rc;

use super::{Folded, Source};
use crate::archive::pages::Pages;
use crate::archive::{address, placeholder};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::projection;
use crate::store::facts::artifacts::Artifact;
use crate::store::facts::events;

pub const ARCHIVE_SOURCE: &str = "tool_result_archive";

pub type Body = Rc<Pages>;

/// The body, or the reason that Maka's readers give for not having it.
pub type Reading = std::result::Result<Body, &'static str>;

/// Keeps the last body, so that paging through one does not derive and hash it again for each page.
#[derive(Default)]
pub struct BodyReader {
    last: Option<(String, Body)>,
}

impl BodyReader {
    /// `identity` is a placeholder, or what an address parses to.
    pub fn read<'a>(
        &mut self,
        source: Source<'_>,
        arena: &'a Arena,
        identity: Value<'a>,
        bytes_max: f64,
    ) -> Result<Reading> {
        if identity.get("storage").is("ledger") {
            self.read_from_chain(source, arena, identity, bytes_max)
        } else {
            self.read_artifact(source, arena, identity, bytes_max)
        }
    }

    fn read_artifact(
        &mut self,
        source: Source<'_>,
        arena: &Arena,
        identity: Value<'_>,
        bytes_max: f64,
    ) -> Result<Reading> {
        let id = identity.get("artifactId").as_text().unwrap_or_default();
        let Some(artifact) = Artifact::find_in(source.database, arena, source.session, id)? else {
            return Ok(Err("not_found"));
        };
        let size = artifact.record.get("sizeBytes").as_finite();
        let refusals = [
            (artifact.record.get("status").is("deleted"), "deleted"),
            (!artifact.record.get("source").is(ARCHIVE_SOURCE), "source_mismatch"),
            (size != identity.get("originalBytes").as_finite(), "size_mismatch"),
            (artifact.body.is_none(), "not_found"),
            (size > Some(bytes_max), "too_large"),
        ];
        if let Some((_, reason)) = refusals.into_iter().find(|(applies, _)| *applies) {
            return Ok(Err(reason));
        }
        let key = format!("{}:{}", artifact.key, identity.get("bodySha256").as_text().unwrap_or_default());
        self.checked(key, identity, || {
            let body = artifact.payload(source.database, |bytes| Ok(String::from_utf8_lossy(bytes).into_owned()))?;
            Ok(body.unwrap_or_default())
        })
    }

    fn read_from_chain<'a>(
        &mut self,
        source: Source<'_>,
        arena: &'a Arena,
        identity: Value<'a>,
        bytes_max: f64,
    ) -> Result<Reading> {
        let Ok(wanted) = address::of_ledger(arena, identity) else { return Ok(Err("not_found")) };
        let event_id = identity.get("runtimeEventId").as_text().unwrap_or_default();
        let Some((run, sequence)) = source.locate(event_id)? else { return Ok(Err("not_found")) };
        events::at(source.database, run, sequence, |row| {
            let folded = Folded::of_row(source, arena, run, row)?;
            if folded.is_unreadable || source.catalog.records.has_unscoped() {
                return Ok(Err("corrupt"));
            }
            let chain: Vec<_> = folded.applied().collect();
            let holds_it = |transition: &Value<'a>| {
                let held = placeholder::in_projection(transition.get("replacement"));
                held.is_some_and(|held| address::of_ledger(arena, held).is_ok_and(|address| address == wanted))
            };
            let Some(link) = chain.iter().position(holds_it) else { return Ok(Err("not_found")) };
            if identity.get("originalBytes").as_finite() > Some(bytes_max) {
                return Ok(Err("too_large"));
            }
            let replaced_digest = chain[link].get("sourceProjectionDigest").as_text().unwrap_or_default();
            self.checked(format!("{}:{replaced_digest}:{wanted}", row.checksum()), identity, || {
                let replaced = match link.checked_sub(1) {
                    Some(previous) => chain[previous].get("replacement"),
                    None => Folded::base(source, arena, run, row)?.unwrap_or_default(),
                };
                projection::body(arena, replaced)
            })
        })
    }

    /// The body that `derive` gives, if it is the one that `identity` promises. `key` names both.
    fn checked(
        &mut self,
        key: String,
        identity: Value<'_>,
        derive: impl FnOnce() -> Result<String>,
    ) -> Result<Reading> {
        if let Some((_, body)) = self.last.as_ref().filter(|(last, _)| *last == key) {
            return Ok(Ok(body.clone()));
        }
        let body = derive()?;
        if Some(body.len() as f64) != identity.get("originalBytes").as_finite() {
            return Ok(Err("size_mismatch"));
        }
        if !identity
            .get("bodySha256")
            .as_str()
            .is_some_and(|hash| hash.eq_ignore_ascii_case(&Digest::of_bytes(&body).hex()))
        {
            return Ok(Err("corrupt"));
        }
        Ok(Ok(self.last.insert((key, Pages::new(body).into())).1.clone()))
    }
}
