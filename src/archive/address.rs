//! The `maka://` addresses by which a model asks for an archived body.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::error::Result;
use crate::json::{self, Arena, Text, Value};
use crate::schema::Rule::{self, Absent, Hex, Int, OneOf, Open, Test};
use crate::schema::{SAFE_INTEGER_MAX, optional, required};
use crate::{bail, object, transition};

const LEDGER_HOST: &str = "maka://archive-ledger/";
const LEDGER_PREFIX: &str = "maka://archive-ledger/v1/";

/// What `encodeURIComponent` escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'!')
    .remove(b'~')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

const NAME: Rule =
    Test(|value| value.as_text().is_some_and(|text| (1..=512).contains(&text.length())), "1 to 512 characters");

pub const LEDGER_IDENTITY: Rule = Open(&[
    required("storage", OneOf(&["ledger"])),
    optional("artifactId", Absent),
    required("runtimeEventId", NAME),
    required("toolCallId", NAME),
    required("toolName", NAME),
    required("sourceProjectionDigest", Rule::DIGEST),
    optional("previousTransitionId", Hex(transition::ID_PREFIX, 32)),
    required("bodySha256", Hex("", 64)),
    required("originalBytes", Int(1.0, SAFE_INTEGER_MAX)),
]);

/// In the order that an address spells them.
const LEDGER_FIELDS: [&str; 7] = [
    "runtimeEventId",
    "toolCallId",
    "toolName",
    "sourceProjectionDigest",
    "previousTransitionId",
    "bodySha256",
    "originalBytes",
];

/// The fields of `input` that make its ledger identity.
pub fn ledger_identity<'a>(arena: &'a Arena, input: Value<'a>) -> Value<'a> {
    arena.merge(object!(arena, {"storage": "ledger"}), arena.pick(input, &LEDGER_FIELDS))
}

/// An address holds nothing that JSON would escape, so it is its own spelling.
pub fn of<'a>(arena: &'a Arena, identity: Value<'a>) -> Result<String> {
    if identity.get("storage").is("ledger") { of_ledger(arena, identity) } else { of_artifact(identity) }
}

pub fn of_ledger<'a>(arena: &'a Arena, identity: Value<'a>) -> Result<String> {
    LEDGER_IDENTITY.check(identity, "identity")?;
    let fields = json::plain(arena.array(LEDGER_FIELDS.map(|key| identity.get(key))))?;
    let mut address = String::with_capacity(LEDGER_PREFIX.len() + 2 * fields.len()) + LEDGER_PREFIX;
    address.extend(utf8_percent_encode(&fields, ESCAPED));
    Ok(address)
}

pub fn of_artifact(identity: Value<'_>) -> Result<String> {
    let segment = |key: &str| match identity.get(key).as_text() {
        Some(text) if !text.has_lone_surrogate() => {
            Ok(utf8_percent_encode(&text.to_string_lossy(), ESCAPED).to_string())
        }
        _ => bail!(Type, "{key} must be a string with no lone surrogate"),
    };
    let Value::Number(bytes) = identity.get("originalBytes") else { bail!(Type, "originalBytes must be a number") };
    let (id, hash) = (segment("artifactId")?, segment("bodySha256")?);
    Ok(format!("maka://archive/{id}/{hash}/{}", ryu_js::Buffer::new().format(bytes)))
}

/// What would be the ledger address that `text` starts with. It reads no further than the next address.
pub fn leading_ledger_address(text: &str) -> Option<&str> {
    let fields = text.strip_prefix(LEDGER_PREFIX)?.split('/').next()?;
    // It ends `<hex>",<number>]`. A name may hold the like, but only after a backslash or its own opening quote.
    let is_last = |end: &usize| {
        let hash = fields[..*end].trim_end_matches(|digit: char| digit.is_ascii_digit()).strip_suffix("%22%2C");
        hash.is_some_and(|hash| hash.bytes().rev().take(3).all(|byte| byte.is_ascii_hexdigit()))
    };
    let end = fields.match_indices("%5D").map(|(end, _)| end).find(is_last)?;
    Some(&text[..LEDGER_PREFIX.len() + end + "%5D".len()])
}

/// The identity that an address names.
pub fn parse<'a>(arena: &'a Arena, address: Text<'_>) -> Option<Value<'a>> {
    if address.spelled().starts_with(LEDGER_HOST) {
        parse_ledger(arena, address.spelled())
    } else {
        parse_artifact(arena, &address.to_string_lossy())
    }
}

fn parse_ledger<'a>(arena: &'a Arena, address: &str) -> Option<Value<'a>> {
    let decoded = percent_decode_str(address.strip_prefix(LEDGER_PREFIX)?).decode_utf8().ok()?;
    let fields = json::parse(arena, arena.str(&decoded)).ok()?.as_array()?;
    let members = LEDGER_FIELDS.into_iter().map(Text::from_spelled).zip(fields.iter().copied());
    let identity = ledger_identity(arena, arena.object(members.filter(|(_, value)| !matches!(value, Value::Null))));
    (of_ledger(arena, identity).ok()? == address).then_some(identity)
}

fn parse_artifact<'a>(arena: &'a Arena, address: &str) -> Option<Value<'a>> {
    // The host of another scheme would go through IDNA, which is much code to run on a model's text for nothing.
    let scheme: String = address.split_once(':')?.0.chars().filter(|character| *character > ' ').collect();
    let url = scheme.eq_ignore_ascii_case("maka").then(|| Url::parse(address))?.ok()?;
    let extras = [Some(url.username()), url.password(), url.query(), url.fragment()];
    if url.host_str() != Some("archive")
        || url.port().is_some()
        || extras.into_iter().flatten().any(|extra| !extra.is_empty())
    {
        return None;
    }
    let segments = url.path_segments()?.filter(|segment| !segment.is_empty());
    let [id, hash, bytes] =
        &segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy()).collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let original_bytes = bytes.parse::<u64>().ok().filter(|count| *count as f64 <= SAFE_INTEGER_MAX)?;
    let is_valid = (1..=160).contains(&id.len())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        && hash.len() == 64
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && !bytes.starts_with(['0', '+']);
    is_valid.then(|| {
        object!(arena, {"artifactId": arena.text(id), "bodySha256": arena.text(hash), "originalBytes": original_bytes})
    })
}
