//! The rules behind `lib/projection/`. A projection that is refused goes back as `null`.

use crate::archive::stale::StalePolicy;
use crate::archive::{self, address, placeholder};
use crate::base::{self, Base};
use crate::digest::{Digest, Message};
use crate::error::Result;
use crate::json::{Arena, Value};
use crate::projection::{self, PROJECTION, encode};
use crate::transition::{self, Draft, loader};
use crate::wire::Arguments;
use crate::{bail, error, object};

pub fn call<'a>(arena: &'a Arena, name: &str, arguments: Arguments<'_, 'a>) -> Result<Value<'a>> {
    let (first, second) = (arguments.at(0), arguments.at(1));
    let session_id = second.as_text().unwrap_or_default();
    Ok(match name {
        "projectionConstants" => constants(arena),
        "checkProjection" => projection::check(first).map(|()| true)?.into(),
        "checkSessionId" => projection::TOKEN.check(first, "sessionId").map(|()| true)?.into(),
        "digest" => Value::Utf8(Digest::of_value(first)?.to_text(arena).spelled()),
        "base" => match base_of(arena, first)? {
            Base::ProviderOwned => Value::Undefined,
            Base::Stored(_) => true.into(),
            Base::Derived(projection) => detached(arena, Some(projection)),
            Base::Failure => Value::Null,
        },
        "encodeOutput" => detached(arena, encode::output(arena, first, session_id)),
        "encodeDefaultOutput" => detached(arena, encode::default_output(arena, first, session_id)),
        "encodePart" => encode::part(arena, first, session_id).unwrap_or(Value::Null),
        "encodeParts" => detached(arena, encode::content(arena, first.items())),
        "safeMediaType" => encode::safe_media_type(first).map_or(Value::Null, Value::from),

        "buildTransition" => build_transition(arena, first)?,
        "isTransition" => transition::check(first, session_id).is_ok().into(),
        "checkTransition" => transition::check(first, session_id).map(|()| true)?.into(),
        "loadTransitions" => {
            let records = first.items().iter().map(|data| loader::Record::read(*data, session_id));
            loader::load(arena, records).to_value(arena)
        }
        "fold" => super::fold::chains(arena, arguments.0)?,

        "artifactPlaceholder" => placeholder::over_artifact(arena, first)?,
        "ledgerPlaceholder" => placeholder::in_ledger(arena, first)?,
        "isPlaceholder" => placeholder::is_placeholder(first).into(),
        "addressPlaceholder" => placeholder::with_address(arena, first)?,
        "artifactId" => Value::Utf8(arena.str(&archive::artifact_id(arena, first)?)),
        "address" => Value::Utf8(arena.str(&address::of(arena, first)?)),
        "parseAddress" => first.as_text().and_then(|text| address::parse(arena, text)).unwrap_or(Value::Null),
        "isLedgerIdentity" => address::LEDGER_IDENTITY.fits(first).into(),
        "archiveTransition" => archive_transition(arena, first, second)?,
        "protectedTurns" => {
            let turn_ids = second.items().iter().map(|id| id.as_text().unwrap_or_default());
            arena.array(turn_ids.clone().map(StalePolicy::read(first).protected_turns(turn_ids)))
        }
        "priceIfStale" => try_array(arena, arguments.0, |input| price_if_stale(arena, input))?,
        _ => super::invocation::call(arena, name, arguments)?,
    })
}

fn try_array<'a>(
    arena: &'a Arena,
    items: &[Value<'a>],
    answer: impl Fn(Value<'a>) -> Result<Value<'a>>,
) -> Result<Value<'a>> {
    Ok(arena.array(items.iter().copied().map(answer).collect::<Result<Vec<_>>>()?))
}

fn constants(arena: &Arena) -> Value<'_> {
    object!(arena, {
        "projectionVersion": projection::VERSION,
        "maxBytes": projection::MAX_BYTES,
        "maxParts": projection::MAX_PARTS,
        "maxJsonDepth": projection::MAX_JSON_DEPTH,
        "maxJsonNodes": projection::MAX_JSON_NODES,
        "failure": projection::failure(arena),
        "transitionVersion": transition::VERSION,
        "transitionEventType": transition::EVENT_TYPE,
        "targetPart": transition::PART,
        "placeholderKind": placeholder::KIND,
        "rewriteVersion": placeholder::ARTIFACT_VERSION,
        "readInstructions": arena.text(placeholder::READ_INSTRUCTIONS),
        "staleReason": placeholder::STALE_REASON,
        "artifactBytesMax": archive::ARTIFACT_BYTES_MAX,
        "resultTokensDefault": archive::stale::RESULT_TOKENS_DEFAULT,
    })
}

/// A new projection whose JSON value the caller cannot change through what they passed.
fn detached<'a>(arena: &'a Arena, encoded: Option<Value<'a>>) -> Value<'a> {
    match encoded {
        Some(projection) if projection.get("kind").is("json") => arena.deep_copy(projection),
        other => other.unwrap_or(Value::Null),
    }
}

/// A `source` is the fields of a tool result that decide its base, and its Session's id.
pub(super) fn base_of<'a>(arena: &'a Arena, source: Value<'a>) -> Result<Base<'a>> {
    base::of(arena, source, source.get("sessionId").as_text().unwrap_or_default())
}

fn build_transition<'a>(arena: &'a Arena, input: Value<'a>) -> Result<Value<'a>> {
    let source = input.get("sourceProjection");
    PROJECTION.check(source, "sourceProjection")?;
    let draft = Draft {
        session_id: input.get("sessionId"),
        target: input.get("target"),
        source_digest: Digest::of_value(source)?,
        replacement: input.get("replacement"),
        previous_id: input.get("previousTransitionId").as_text(),
        created_at: input.get("now"),
    };
    transition::build(arena, &draft)
}

/// `[the body's SHA-256, the source's digest, whether the source is a projection]`
pub fn archive_digests<'a>(arena: &'a Arena, body: &[u8], source: Value<'a>) -> Result<Value<'a>> {
    let digests = Digest::of_each(&[Message::Bytes(body), Message::Value(source)])?;
    let texts = [arena.spelled(&digests[0].hex()), digests[1].to_text(arena)].map(Value::from);
    Ok(arena.array(texts.into_iter().chain([PROJECTION.fits(source).into()])))
}

fn archive_transition<'a>(arena: &'a Arena, placeholder: Value<'a>, input: Value<'a>) -> Result<Value<'a>> {
    let digest = input.get("sourceProjectionDigest").as_text().and_then(Digest::parse);
    let digest = digest.ok_or_else(|| error!(Type, "sourceProjectionDigest must be a digest"))?;
    let [session_id, previous_id, now] = ["sessionId", "previousTransitionId", "now"].map(|key| input.get(key));
    archive::transition_to(arena, placeholder, session_id, digest, previous_id, now)
}

/// `[isStored, body, tokens, bytes]`, if the policy wants this result archived.
fn price_if_stale<'a>(arena: &'a Arena, input: Value<'a>) -> Result<Value<'a>> {
    let Value::Number(chars_per_token) = input.get("charsPerToken") else {
        bail!(Type, "charsPerToken must be a number")
    };
    let policy = StalePolicy::read(input);
    let base = base_of(arena, input.get("source"))?;
    let Some(shown) = base.projection(arena) else { return Ok(Value::Undefined) };
    let has_image = projection::artifact_parts(shown).next().is_some();
    // Most results are too small to be worth writing out.
    let length_at_most = projection::legacy_value(arena, shown).extent().bytes_at_most();
    if !policy.wants(has_image, projection::text_tokens(length_at_most, chars_per_token)) {
        return Ok(Value::Undefined);
    }
    let body = projection::body(arena, shown)?;
    let tokens = projection::estimated_tokens(shown, &body, chars_per_token);
    if !policy.wants(has_image, tokens) {
        return Ok(Value::Undefined);
    }
    let is_stored = matches!(base, Base::Stored(_));
    Ok(arena.array([is_stored.into(), Value::Utf8(arena.str(&body)), tokens.into(), body.len().into()]))
}
