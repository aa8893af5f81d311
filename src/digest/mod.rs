//! SHA-256, for every digest and id that Maka can see. These are a wire format and never change.

mod batch;
mod lanes;

pub use batch::Message;

use std::fmt;

use sha2::{Digest as _, Sha256};

use crate::error::Result;
use crate::json::{self, Arena, KeyOrder, Sink, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub const PREFIX: &'static str = "sha256:";

    pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// Over the canonical JSON of `value`.
    pub fn of_value(value: Value<'_>) -> Result<Self> {
        let mut sink = Hasher { state: Sha256::new(), pending: [0; PENDING_BYTES], length: 0 };
        json::write(&mut sink, value, KeyOrder::Canonical)?;
        Ok(Self(sink.state.chain_update(&sink.pending[..sink.length]).finalize().into()))
    }

    /// The reverse of [`Digest::to_text`].
    pub fn parse(text: Text<'_>) -> Option<Self> {
        let digits = text.spelled().strip_prefix(Self::PREFIX).filter(|digits| is_hex(digits, 64))?;
        hex::FromHex::from_hex(digits).ok().map(Self)
    }

    pub fn to_text(self, arena: &Arena) -> Text<'_> {
        arena.spelled(self.spell(&mut [0; _]))
    }

    /// As it displays, without allocating.
    pub fn spell(self, room: &mut [u8; Self::PREFIX.len() + 64]) -> &str {
        let (prefix, digits) = room.split_at_mut(Self::PREFIX.len());
        prefix.copy_from_slice(Self::PREFIX.as_bytes());
        hex::encode_to_slice(self.0, digits).expect("32 bytes have 64 digits");
        str::from_utf8(room).expect("a digest is ASCII")
    }

    pub fn hex(self) -> String {
        self.spell(&mut [0; _])[Self::PREFIX.len()..].to_owned()
    }

    /// `prefix` and the first 32 hex digits: the form of Maka's content-derived ids.
    pub fn id(self, prefix: &str) -> String {
        [prefix, &self.spell(&mut [0; _])[Self::PREFIX.len()..][..32]].concat()
    }
}

const PENDING_BYTES: usize = 1024;

/// Gathers the small pieces of JSON text, and hashes a long string where it lies.
struct Hasher {
    state: Sha256,
    pending: [u8; PENDING_BYTES],
    length: usize,
}

impl Hasher {
    #[cold]
    fn flush_with(&mut self, text: &str) {
        self.state.update(&self.pending[..std::mem::take(&mut self.length)]);
        self.state.update(text);
    }
}

impl Sink<'_> for Hasher {
    #[inline(always)]
    fn push(&mut self, text: &str) {
        let end = self.length + text.len();
        let Some(room) = self.pending.get_mut(self.length..end) else { return self.flush_with(text) };
        copy_short(room, text.as_bytes());
        self.length = end;
    }
}

/// Most pieces are a few bytes long, and two overlapping moves cost less than a call to `memcpy`.
#[inline(always)]
fn copy_short(to: &mut [u8], from: &[u8]) {
    #[inline(always)]
    fn both_ends<const BYTES: usize>(to: &mut [u8], from: &[u8]) {
        let last = from.len() - BYTES;
        to[..BYTES].copy_from_slice(&from[..BYTES]);
        to[last..][..BYTES].copy_from_slice(&from[last..][..BYTES]);
    }
    match from.len() {
        4..=8 => both_ends::<4>(to, from),
        16..=32 => both_ends::<16>(to, from),
        9..16 => both_ends::<8>(to, from),
        2..4 => both_ends::<2>(to, from),
        1 => to[0] = from[0],
        _ => to.copy_from_slice(from),
    }
}

/// `sha256:` and the hex digits.
impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.spell(&mut [0; _]))
    }
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}
