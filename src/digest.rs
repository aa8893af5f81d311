//! SHA-256, for every digest and id that Maka can see. These are a wire format and never change.

use std::fmt;

use sha2::{Digest as _, Sha256};

use crate::error::Result;
use crate::json::{self, Arena, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub const PREFIX: &'static str = "sha256:";

    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Over the UTF-8 of UTF-16 text, a lone surrogate counting as U+FFFD.
    pub fn of_units(mut units: &[u16]) -> Self {
        let (mut hasher, mut bytes) = (Sha256::new(), [0; 8192]);
        while !units.is_empty() {
            let (read, written) = encoding_rs::mem::convert_utf16_to_utf8_partial(units, &mut bytes);
            hasher.update(&bytes[..written]);
            units = &units[read..];
        }
        Self(hasher.finalize().into())
    }

    /// Over the canonical JSON of `value`.
    pub fn of_value(value: Value<'_>) -> Result<Self> {
        json::canonical(value).map(Self::of_bytes)
    }

    /// The reverse of [`Digest::to_text`].
    pub fn parse(text: Text<'_>) -> Option<Self> {
        let digits = text.spelled().strip_prefix(Self::PREFIX).filter(|digits| is_hex(digits, 64))?;
        hex::FromHex::from_hex(digits).ok().map(Self)
    }

    pub fn to_text(self, arena: &Arena) -> Text<'_> {
        arena.spelled(&self.to_string())
    }

    pub fn hex(self) -> String {
        hex::encode(self.0)
    }

    /// `prefix` and the first 32 hex digits: the form of Maka's content-derived ids.
    pub fn id(self, prefix: &str) -> String {
        format!("{prefix}{}", hex::encode(&self.0[..16]))
    }
}

/// `sha256:` and the hex digits.
impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", Self::PREFIX, self.hex())
    }
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
