//! Rebuilds the applied chain of one result against its copy. Losers and strays stay behind.

use super::names::{Names, readdress, with_identity};
use crate::archive::{address, pages, placeholder};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{Arena, TextBuf, Value};
use crate::store::history::Folded;
use crate::store::writer::admit;
use crate::transition::{self, Draft};
use crate::{bail, error, object, projection};

/// The copied event that a chain starts from.
pub struct Root<'a> {
    pub event: Value<'a>,
    /// Its base projection, unless that is the original's.
    pub new_base: Option<Value<'a>>,
}

#[derive(Default)]
pub struct Chain<'a> {
    /// The run events of its transitions.
    pub records: Vec<Value<'a>>,
    /// The old and the new address of each ledger archive in it.
    pub addresses: Vec<(String, TextBuf)>,
}

pub fn rebuild<'a>(arena: &'a Arena, names: &'a Names<'_>, folded: &Folded<'a>, root: &Root<'a>) -> Result<Chain<'a>> {
    let old_id = folded.outline.get("id").as_text().unwrap_or_default();
    if folded.is_unreadable {
        bail!(UnreadableRecord, "event {old_id} has a transition that cannot be read");
    }
    let [run_id, turn_id] = ["runId", "turnId"].map(|key| root.event.get(key).as_text().unwrap_or_default());
    let (mut records, mut addresses) = (Vec::new(), Vec::new());
    let (mut replaced, mut previous_id) = (root.new_base, None);
    for old in folded.applied() {
        let source_digest = replaced.map(Digest::of_value).transpose()?.or(folded.base_digest);
        let source_digest = source_digest.ok_or_else(|| error!(Internal, "a chain applied to no projection"))?;
        names.require_artifacts(old.get("replacement"), old_id)?;
        let mut replacement = names.in_content(arena, old.get("replacement"));
        let is_own =
            |held: &Value<'_>| placeholder::is_in_ledger(*held) && held.get("runtimeEventId").is(old_id.spelled());
        if let Some(held) = placeholder::in_projection(old.get("replacement")).filter(is_own) {
            let is_changed = !old.get("sourceProjectionDigest").is(&source_digest.to_string());
            let link = object!(arena, {
                "sourceProjectionDigest": source_digest.to_text(arena),
                "previousTransitionId": previous_id,
                "bodySha256": held.get("bodySha256"),
                "originalBytes": held.get("originalBytes"),
            });
            let mut moved = with_identity(arena, replacement.get("value"), link);
            if let Some(replaced) = replaced.filter(|_| is_changed) {
                moved = describing(arena, moved, &projection::body(arena, replaced)?);
            }
            addresses
                .push((address::of_ledger(arena, held)?, arena.spelled(&address::of_ledger(arena, moved)?).to_buf()));
            replacement = arena.with(replacement, "value", readdress(arena, moved));
        }
        let draft = Draft {
            session_id: names.session_id.into(),
            target: arena.with(old.get("target"), "runtimeEventId", root.event.get("id")),
            source_digest,
            replacement,
            previous_id,
            created_at: old.get("createdAt"),
        };
        let new = transition::build(arena, &draft)?;
        records.push(admit::run_event(arena, transition::run_event(arena, new, run_id, turn_id))?);
        (replaced, previous_id) = (Some(replacement), new.get("transitionId").as_text());
    }
    Ok(Chain { records, addresses })
}

/// The placeholder of a body in which a reference was renamed.
fn describing<'a>(arena: &'a Arena, held: Value<'a>, body: &str) -> Value<'a> {
    let held = arena.with(held, "bodySha256", arena.spelled(&Digest::of_bytes(body).hex()));
    let held = arena.with(held, "originalBytes", body.len());
    let preview = held.get("preview").as_text().map(|old| arena.text(pages::prefix(body, old.length())));
    preview.map_or(held, |preview| arena.with(held, "preview", preview))
}
