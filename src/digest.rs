//! SHA-256, for every digest and id that Maka can see. These are a wire format and never change.

use std::fmt;

use sha2::{Digest as _, Sha256};

use crate::error::Result;
use crate::json::{self, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub const PREFIX: &'static str = "sha256:";

    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Over the canonical JSON of `value`.
    pub fn of_value(value: Value<'_>) -> Result<Self> {
        json::canonical(value).map(Self::of_bytes)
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
