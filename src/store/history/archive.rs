//! The one writer of archive decisions. It reads the chain and extends it in one transaction, so it has no rivals.

use super::{Folded, Source};
use crate::archive::stale::StalePolicy;
use crate::archive::{self, placeholder};
use crate::digest::Digest;
use crate::error::Result;
use crate::json::{self, Arena, Text, Value, spell};
use crate::projection::{self, CHARS_PER_TOKEN};
use crate::store::facts::events::{self, EventRow};
use crate::store::facts::{Run, Traits};
use crate::store::writer::Writer;
use crate::{bail, object, transition};

/// Keeps a transition under the size that Maka's readers accept, whatever the characters.
const PREVIEW_CHARS_MAX: usize = 8000;

const PREVIEW_INSTRUCTIONS: &str = "This result is archived; preview is its start. To see more, call read_archive with \
    resourceRef as ref, and an offset to read from or a search text.";

pub struct Request<'a> {
    /// The run that decides, and gets the record.
    pub run: Run,
    pub reason: Value<'a>,
    pub preview_chars: Option<usize>,
    /// Archives only a result whose text alone is over this policy's threshold, and keeps its images in sight.
    pub text_only: Option<StalePolicy>,
    pub now: f64,
}

pub struct Archived<'a> {
    pub placeholder: Value<'a>,
    pub transition: Value<'a>,
}

/// A tool result as the model sees it now, and the point of its chain that the next transition would start from.
pub struct Tip<'a> {
    pub outline: Value<'a>,
    pub projection: Value<'a>,
    pub digest: Digest,
    pub last: Option<Value<'a>>,
    pub traits: Traits,
}

impl<'a> Tip<'a> {
    /// `None` unless the event has a projection. Fails if its chain cannot be read in full.
    pub fn read(source: Source<'_>, arena: &'a Arena, run: &Run, row: &EventRow<'_>) -> Result<Option<Self>> {
        source.catalog.records.require_scoped()?;
        let folded = Folded::of_row(source, arena, run, row)?;
        if folded.outcome.withheld {
            bail!(UnreadableRecord, "event {} has a transition that cannot be read", row.id);
        }
        let (Some(projection), Some(base_digest)) = (folded.projection(source, arena, run, row)?, row.base_digest)
        else {
            return Ok(None);
        };
        let last = folded.applied().next_back();
        let digest = if last.is_some() { Digest::of_value(projection)? } else { base_digest };
        let traits = folded.summary(arena, row.summary)?.traits;
        Ok(Some(Self { outline: folded.outline, projection, digest, last, traits }))
    }

    pub fn previous_id(&self) -> Value<'a> {
        self.last.unwrap_or_default().get("transitionId")
    }
}

/// Archives one result, or gives the standing decision. `None` if there is nothing to gain or no way to address it.
pub fn archive<'a>(
    source: Source<'_>,
    writer: &mut Writer<'_>,
    arena: &'a Arena,
    (run, sequence): (&Run, i64),
    request: &Request<'a>,
    supersession: impl FnOnce(Digest) -> Value<'a>,
) -> Result<Option<Archived<'a>>> {
    let Some(tip) = events::at(source.database, run, sequence, |row| Tip::read(source, arena, run, row))? else {
        return Ok(None);
    };
    if tip.traits.contains(Traits::PLACEHOLDER) {
        let standing = tip.last.zip(placeholder::in_projection(tip.projection));
        return Ok(standing.map(|(transition, placeholder)| Archived { placeholder, transition }));
    }
    let body = projection::body(arena, tip.projection)?;
    let (body_hash, content) = (Digest::of_bytes(&body), tip.outline.get("content"));
    let tokens = projection::estimated_tokens(tip.projection, &body, CHARS_PER_TOKEN);
    let facts = object!(arena, {
        "storage": "ledger",
        "sessionId": arena.keep(source.session.id.as_text()),
        "turnId": tip.outline.get("turnId"),
        "runtimeEventId": tip.outline.get("id"),
        "toolCallId": content.get("id"),
        "toolName": content.get("name"),
        "sourceProjectionDigest": arena.spelled(&tip.digest.to_string()),
        "previousTransitionId": tip.previous_id(),
        "bodySha256": arena.spelled(&body_hash.hex()),
        "originalBytes": body.len(),
        "originalEstimatedTokens": tokens,
        "reason": request.reason,
        "supersession": supersession(body_hash),
        "rewriteVersion": placeholder::ARTIFACT_VERSION,
    });
    // A legacy result's projection is derived by rules that may change, so its body is kept as an artifact.
    let as_artifact = tip.traits.contains(Traits::LEGACY);
    let Ok(mut placeholder) = build_placeholder(arena, facts, as_artifact, &body, request.preview_chars) else {
        return Ok(None);
    };
    let text_tokens = |text: &str| projection::text_tokens(spell::utf16_length(text), CHARS_PER_TOKEN);
    let mut drops_images = tip.traits.contains(Traits::IMAGE);
    if let Some(policy) = request.text_only.as_ref().filter(|_| drops_images) {
        if !policy.wants(false, text_tokens(&body)) {
            return Ok(None);
        }
        placeholder = arena.with(placeholder, "images", arena.array(projection::artifact_parts(tip.projection)));
        drops_images = false;
    }
    let shown = json::plain(placeholder)?;
    let (saved_tokens, saves_bytes) =
        if drops_images { (tokens, true) } else { (text_tokens(&body), shown.len() < body.len()) };
    if !saves_bytes || text_tokens(&shown) >= saved_tokens {
        return Ok(None);
    }
    let (session_id, now) = (facts.get("sessionId"), request.now.into());
    let Ok(transition) = archive::transition_to(arena, placeholder, session_id, tip.digest, tip.previous_id(), now)
    else {
        return Ok(None);
    };
    if as_artifact {
        keep_as_artifact(writer, arena, facts, body.as_bytes(), request.now)?;
    }
    record(writer, arena, &request.run, transition)?;
    Ok(Some(Archived { placeholder, transition }))
}

fn build_placeholder<'a>(
    arena: &'a Arena,
    facts: Value<'a>,
    as_artifact: bool,
    body: &str,
    preview_chars: Option<usize>,
) -> Result<Value<'a>> {
    let placeholder = if as_artifact {
        projection::TOKEN.check(facts.get("sessionId"), "sessionId")?;
        let artifact_id = arena.spelled(&archive::artifact_id(arena, facts)?);
        placeholder::over_artifact(arena, arena.with(facts, "artifactId", artifact_id))?
    } else {
        placeholder::in_ledger(arena, facts)?
    };
    let Some(chars) = preview_chars else { return Ok(placeholder) };
    let preview = arena.text(archive::pages::prefix(body, chars.min(PREVIEW_CHARS_MAX)));
    Ok(arena.with(arena.with(placeholder, "readInstructions", PREVIEW_INSTRUCTIONS), "preview", preview))
}

/// Stores a body under the id that Maka would give it, and gives that id.
pub fn keep_as_artifact<'a>(
    writer: &mut Writer<'_>,
    arena: &'a Arena,
    facts: Value<'a>,
    body: &[u8],
    now: f64,
) -> Result<Text<'a>> {
    let [tool, event] = ["toolName", "runtimeEventId"].map(|key| facts.get(key).as_text().unwrap_or_default());
    let input = object!(arena, {
        "id": arena.spelled(&archive::artifact_id(arena, facts)?),
        "sessionId": facts.get("sessionId"),
        "turnId": facts.get("turnId"),
        "name": arena.spelled(&format!("archived-{tool}-{event}.json")),
        "kind": "file",
        "mimeType": "application/json",
        "source": super::archived_body::ARCHIVE_SOURCE,
    });
    // The id is derived from the body, so whoever stored it first may have named it otherwise.
    let input = match writer.find_artifact(arena, input.get("id").as_text().unwrap_or_default())? {
        Some(stored) => stored.record,
        None => input,
    };
    Ok(writer.create_artifact(arena, input, body, now)?.artifact.id())
}

pub fn record<'a>(writer: &mut Writer<'_>, arena: &'a Arena, run: &Run, transition: Value<'a>) -> Result<()> {
    let [run_id, turn_id] = [&run.id, &run.turn_id].map(|id| arena.keep(id.as_text()));
    let event =
        crate::store::writer::admit::run_event(arena, transition::run_event(arena, transition, run_id, turn_id))?;
    writer.append_run_event(arena, event)
}
