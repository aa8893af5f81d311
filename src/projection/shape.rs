//! What makes a value a projection. These limits feed legacy digests: changing one strands stored transitions.

use crate::error::Result;
use crate::json::{self, Oddities, Value};
use crate::schema::Rule::{self, All, Any, Closed, Equals, ListOf, OneOf, Str, Tagged, Test, True};
use crate::schema::{Field, optional, required};

pub const VERSION: f64 = 1.0;
pub const MAX_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_PARTS: usize = 64;
pub const MAX_JSON_DEPTH: usize = 32;
pub const MAX_JSON_NODES: usize = 20_000;
pub const FAILURE_MESSAGE: &str = "The tool completed, but its model-visible result could not be projected safely.";
pub const MEDIA_TYPES: &[&str] = &["image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"];

/// The alphabet of Session, run and artifact ids.
pub const TOKEN: Rule = Test(is_token, "1 to 128 of A-Z, a-z, 0-9, _ and -");

const KIND: Field = required("kind", Any);
const VERSION_FIELD: Field = required("version", Equals(VERSION));
const IS_ERROR: Field = optional("isError", True);
const OWNER: Field = required("sessionId", TOKEN);

pub const SESSION_REF: Rule = Tagged(
    "kind",
    &[
        ("session_context", Closed(&[KIND, OWNER, required("refId", Test(is_ref_id, "1 to 512 characters"))])),
        ("session_file", Closed(&[KIND, OWNER, required("relativePath", Test(is_relative_path, "a relative path"))])),
    ],
);

const ARTIFACT_REF: Rule = All(&[SESSION_REF, Rule::Open(&[optional("relativePath", TOKEN)])]);

const PART: Rule = Tagged(
    "kind",
    &[
        ("text", Closed(&[KIND, required("text", Str)])),
        ("artifact", Closed(&[KIND, required("mediaType", OneOf(MEDIA_TYPES)), required("ref", ARTIFACT_REF)])),
    ],
);

const PARTS: Rule =
    All(&[ListOf(&PART), Test(|parts| (1..=MAX_PARTS).contains(&parts.items().len()), "1 to 64 parts")]);

const JSON: Rule = Test(is_bounded_json, "JSON of at most 20,000 values, nested at most 32 deep");

const FAILURE: Rule = Closed(&[
    KIND,
    VERSION_FIELD,
    required("reason", OneOf(&["projection_failed"])),
    required("message", OneOf(&[FAILURE_MESSAGE])),
]);

pub const PROJECTION: Rule = All(&[
    Tagged(
        "kind",
        &[
            ("text", Closed(&[KIND, VERSION_FIELD, required("text", Str), IS_ERROR])),
            ("json", Closed(&[KIND, VERSION_FIELD, required("value", JSON), IS_ERROR])),
            ("content", Closed(&[KIND, VERSION_FIELD, required("parts", PARTS)])),
            ("execution_denied", Closed(&[KIND, VERSION_FIELD, optional("reason", Str)])),
            ("failure", FAILURE),
        ],
    ),
    Test(is_within_max_bytes, "at most 16 MiB as JSON"),
]);

pub fn check(projection: Value<'_>) -> Result<()> {
    PROJECTION.check(projection, "projection")
}

fn is_within_max_bytes(projection: Value<'_>) -> bool {
    json::fits_in(projection, MAX_BYTES).unwrap_or(false)
}

fn is_token(value: Value<'_>) -> bool {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
    value.as_str().is_some_and(|text| (1..=128).contains(&text.len()) && text.bytes().all(allowed))
}

fn is_ref_id(value: Value<'_>) -> bool {
    value.as_text().is_some_and(|text| (1..=512).contains(&text.to_string_lossy().chars().count()))
}

fn is_relative_path(value: Value<'_>) -> bool {
    let Some(path) = value.as_text().map(|text| text.to_string_lossy()) else { return false };
    let has_drive = matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    !has_drive && !path.contains(['\0', '\\']) && path.split('/').all(|segment| !matches!(segment, "" | "." | ".."))
}

fn is_bounded_json(value: Value<'_>) -> bool {
    let extent = value.extent();
    usize::from(extent.depth) <= MAX_JSON_DEPTH
        && extent.values as usize <= MAX_JSON_NODES
        && !extent.oddities.contains(Oddities::NOT_JSON)
}
