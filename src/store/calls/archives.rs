//! Archiving results, and reading them back.

use super::Call;
use super::call::integer;
use crate::archive::active::ActivePolicy;
use crate::archive::stale::StalePolicy;
use crate::archive::{address, pages, placeholder};
use crate::digest::Digest;
use crate::error::{Code, Result};
use crate::json::{Text, Value};
use crate::schema::Rule::{self, Any, Bool, Closed, ListOf, NonEmpty, Num, Open, Str, Tagged};
use crate::schema::{Field, optional, required};
use crate::store::facts::{Traits, events};
use crate::store::history::archive::{self, Request, Tip};
use crate::store::history::archived_body::{Body, Reading};
use crate::store::history::{Source, prune};
use crate::store::writer::Writer;
use crate::{bail, object, projection, transition};

const PAGE_UNITS_DEFAULT: usize = 4000;
const MATCHES_DEFAULT: usize = 20;

const RUN: Field = required("runId", NonEmpty);
const MODE: Field = required("mode", Any);
const PREVIEW: Field = optional("previewChars", Any);
/// So that Maka's policy objects can be passed as they are. Calling `prune` is what enables it.
const ENABLED: Field = optional("enabled", Bool);
const CHARS: Field = optional("charsPerToken", Rule::Equals(projection::CHARS_PER_TOKEN));
const EXCEPT: Field = optional("exceptTools", ListOf(&Str));

const ARCHIVE: Rule =
    Closed(&[RUN, PREVIEW, required("runtimeEventId", NonEmpty), optional("reason", placeholder::REASON)]);
const STALE: Rule = Closed(&[
    RUN,
    MODE,
    PREVIEW,
    EXCEPT,
    ENABLED,
    CHARS,
    optional("maxResultEstimatedTokens", Num),
    optional("minRecentTurnsFull", Num),
]);
const OVERSIZED: Rule =
    Closed(&[RUN, MODE, PREVIEW, EXCEPT, ENABLED, CHARS, optional("maxResultEstimatedTokens", Num)]);
const ACTIVE: Rule = Closed(&[
    RUN,
    MODE,
    PREVIEW,
    EXCEPT,
    ENABLED,
    CHARS,
    optional("maxCurrentResultEstimatedTokens", Num),
    optional("minSupersededResultEstimatedTokens", Num),
    optional("minStepNumber", Num),
    optional("includeNewestStep", Bool),
]);

fn text<'a>(object: Value<'a>, key: &str) -> Text<'a> {
    object.get(key).as_text().unwrap_or_default()
}

fn request<'a>(source: Source<'_>, options: Value<'a>, reason: Value<'a>, now: f64) -> Result<Request<'a>> {
    let preview_chars = integer(options.get("previewChars"), "options.previewChars", 0, u32::MAX)?;
    source.catalog.records.require_scoped()?;
    let text_only = options.get("mode").is("oversized").then(|| StalePolicy::read(options));
    Ok(Request {
        run: source.require_invocation(text(options, "runId"))?.clone(),
        reason,
        preview_chars,
        text_only,
        now,
    })
}

pub fn archive<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, options, now) = (call.arena, call.checked(1, "options", ARCHIVE)?, call.now(2)?);
    let reason = options.get("reason").as_text().map_or(placeholder::STALE_REASON.into(), Value::from);
    call.with_source(|source, _| {
        let Some(place) = source.locate(text(options, "runtimeEventId"))? else { return Ok(Value::Undefined) };
        let request = request(source, options, reason, now)?;
        let archived = Writer::run_on(source.database, source.session.id.as_text(), |writer| {
            archive::archive(source, writer, arena, place, &request, |_| Value::Undefined)
        })?;
        Ok(archived.map(|done| object!(arena, {"placeholder": done.placeholder, "transition": done.transition})).into())
    })
}

pub fn prune<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let options =
        call.checked(1, "options", Tagged("mode", &[("stale", STALE), ("active", ACTIVE), ("oversized", OVERSIZED)]))?;
    let (arena, now, mode) = (call.arena, call.now(2)?, options.get("mode"));
    let reason = if mode.is("stale") { placeholder::STALE_REASON } else { placeholder::ACTIVE_REASON };
    let (archived, tokens_before) = call.with_history(|source, replica, _| {
        let request = request(source, options, reason.into(), now)?;
        let candidates = match mode.as_str() {
            Some("stale") => prune::stale(source, replica, &StalePolicy::read(options)),
            Some("oversized") => prune::oversized(source, replica, &StalePolicy::read(options)),
            _ => prune::active(source, arena, &request.run, &ActivePolicy::read(options))?,
        };
        let archived = Writer::run_on(source.database, source.session.id.as_text(), |writer| {
            prune::archive_all(source, writer, arena, candidates, options.get("exceptTools").items(), &request)
        })?;
        Ok((archived, replica.tokens()))
    })?;
    Ok(object!(arena, {
        "archived": arena.array(archived.iter().copied()),
        "tokensBefore": tokens_before,
        "tokensAfter": call.with_history(|_, replica, _| Ok(replica.tokens()))?,
        "firstChangedEventId": archived.first().copied(),
    }))
}

pub fn record_transition<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (run_id, transition) = (call.text(1, "runId")?, call.at(2));
    transition::check(transition, call.session_id()?)?;
    let run = call.with_source(|source, _| source.require_invocation(run_id).cloned())?;
    call.write(|writer| archive::record(writer, call.arena, &run, transition))?;
    Ok(Value::Undefined)
}

/// Maka's `archiveToolResult`. Takes the Session, the request without its body, the body as UTF-8, and the time.
pub fn keep_body<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let input = call.checked(1, "input", const { Open(&[required("runtimeEventId", NonEmpty)]) })?;
    let (arena, now) = (call.arena, call.now(3)?);
    let Value::Bytes(body) = call.at(2) else { bail!(Type, "input.serializedResult must be a string") };
    let is_as_described = input.get("bodySha256").is(&Digest::of_bytes(body).hex())
        && input.get("originalBytes").as_finite() == Some(body.len() as f64);
    let tip = call.with_source(|source, _| {
        let Some((run, sequence)) = source.locate(text(input, "runtimeEventId"))? else { return Ok(None) };
        match events::at(source.database, run, sequence, |row| Tip::read(source, arena, run, row)) {
            Err(error) if error.code == Code::UnreadableRecord => Ok(None),
            tip => tip,
        }
    })?;
    let Some(tip) = tip.filter(|tip| is_as_described && !tip.traits.contains(Traits::PLACEHOLDER)) else {
        return Ok(Value::Undefined);
    };
    if tip.traits.contains(Traits::LEGACY) {
        let artifact_id = call.write(|writer| archive::keep_as_artifact(writer, arena, input, body, now))?;
        return Ok(object!(arena, {"artifactId": artifact_id}));
    }
    // Nothing is stored, so the request must be exactly what a reader will derive again.
    let content = tip.outline.get("content");
    let agrees = tip.previous_id().as_text() == input.get("previousTransitionId").as_non_empty_text()
        && input.get("sourceProjectionDigest").is(&tip.digest.to_string())
        && [text(input, "toolCallId"), text(input, "toolName")] == [text(content, "id"), text(content, "name")]
        && !content.get("providerExecuted").is_true()
        && projection::body(arena, tip.projection)?.as_bytes() == body;
    Ok(agrees.then(|| object!(arena, {"ledger": true})).into())
}

fn reading<'a>(call: &mut Call<'_, 'a, '_>, identity: Value<'a>, bytes_max: f64) -> Result<Reading> {
    let (arena, mut reader) = (call.arena, std::mem::take(&mut call.memory.bodies));
    let reading = call.with_source(|source, _| reader.read(source, arena, identity, bytes_max));
    call.memory.bodies = reader;
    reading
}

/// Maka's two archive readers. Takes the Session, and a placeholder or an identity with its `maxBytes`.
pub fn read_body<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, input) = (call.arena, call.checked(1, "input", Rule::RECORD)?);
    let reading = match reading(call, input, input.get("maxBytes").as_finite().unwrap_or(f64::INFINITY)) {
        Err(error) if error.code == Code::Corrupt => Err("corrupt"),
        Err(error) if error.code == Code::Io => Err("read_failed"),
        reading => reading?,
    };
    Ok(match reading {
        Ok(body) => object!(arena, {"ok": true, "serializedResult": Value::Utf8(arena.str(body.text()))}),
        Err(reason) => object!(arena, {"ok": false, "reason": reason}),
    })
}

fn body_at(call: &mut Call<'_, '_, '_>) -> Result<Body> {
    let (session_id, reference) = (call.session_id()?, call.text(1, "ref")?);
    let Some(identity) = address::parse(call.arena, reference) else {
        bail!(Type, "ref must be a placeholder's resourceRef, whole and unchanged");
    };
    match reading(call, identity, f64::INFINITY)? {
        Ok(body) => Ok(body),
        Err("corrupt") => bail!(Corrupt, "the archive does not match its hash, or its chain cannot be read"),
        Err(reason) => bail!(NotFound, "that archive was not found in Session {session_id} ({reason})"),
    }
}

pub fn read_page<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let options = call.checked(2, "options", const { Closed(&[optional("offset", Any), optional("limit", Any)]) })?;
    let offset = integer(options.get("offset"), "options.offset", 0, u32::MAX)?.unwrap_or(0);
    let limit = integer(options.get("limit"), "options.limit", 1, u32::MAX)?.unwrap_or(PAGE_UNITS_DEFAULT);
    let body = body_at(call)?;
    let (page, next_offset) = body.page(offset, limit);
    Ok(object!(call.arena, {
        "text": Value::Utf8(call.arena.str(page)),
        "nextOffset": next_offset.map_or(Value::Null, Value::from),
        "totalLength": body.length(),
    }))
}

pub fn search<'a>(call: &mut Call<'_, 'a, '_>) -> Result<Value<'a>> {
    let (arena, query) = (call.arena, call.text(2, "text")?);
    let options = call.checked(3, "options", const { Closed(&[optional("limit", Any)]) })?;
    let limit = integer(options.get("limit"), "options.limit", 1, u32::MAX)?.unwrap_or(MATCHES_DEFAULT);
    let body = body_at(call)?;
    let found = |pages::Match { offset, excerpt }| object!(arena, {"offset": offset, "excerpt": Value::Utf8(arena.str(excerpt))});
    Ok(arena.array(body.search(query, limit).into_iter().map(found)))
}
