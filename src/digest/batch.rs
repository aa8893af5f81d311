//! The digests of many messages, taken two at a time.

use std::cell::RefCell;
use std::cmp::Reverse;

use sha2::block_api::compress256;

use super::lanes::{Block, State, compress_both, root_fractions};
use super::{Digest, copy_short};
use crate::error::Result;
use crate::json::{self, KeyOrder, Sink, Value};

const INITIAL: State = root_fractions(2);
/// A message that does not fit is hashed alone, where it lies.
const ROOM_BYTES: usize = 1024 * 1024;

thread_local! {
    static ROOM: RefCell<Box<[u8]>> = RefCell::new(vec![0; ROOM_BYTES].into());
}

/// Padded messages, end to end. Once `length` is past the room, the last one is incomplete.
struct Messages<'r> {
    room: &'r mut [u8],
    length: usize,
}

impl Sink for Messages<'_> {
    #[inline(always)]
    fn push(&mut self, text: &str) {
        let start = self.length;
        self.length += text.len();
        if let Some(room) = self.room.get_mut(start..self.length) {
            copy_short(room, text.as_bytes());
        }
    }
}

/// What a digest is taken over.
#[derive(Clone, Copy)]
pub enum Message<'a> {
    /// As [`Digest::of_value`].
    Value(Value<'a>),
    /// As [`Digest::of_units`].
    Units(&'a [u16]),
}

impl Message<'_> {
    fn digest_alone(self) -> Result<Digest> {
        match self {
            Self::Value(value) => Digest::of_value(value),
            Self::Units(units) => Ok(Digest::of_units(units)),
        }
    }
}

impl Messages<'_> {
    /// Adds a message, and gives its range of blocks if it fits.
    fn add(&mut self, message: Message<'_>) -> Result<Option<std::ops::Range<usize>>> {
        let start = self.length;
        match message {
            Message::Value(value) => json::write(self, value, KeyOrder::Canonical)?,
            Message::Units(units) => {
                let (read, written) = encoding_rs::mem::convert_utf16_to_utf8_partial(units, &mut self.room[start..]);
                self.length = if read == units.len() { start + written } else { self.room.len() };
            }
        }
        let (bits, end) = ((self.length - start) as u64 * 8, (self.length + 9).next_multiple_of(size_of::<Block>()));
        let padding = self.room.get_mut(self.length..end).and_then(<[u8]>::split_last_chunk_mut);
        let Some((zeros, length)) = padding else {
            self.length = start;
            return Ok(None);
        };
        zeros.fill(0);
        (zeros[0], *length, self.length) = (0x80, bits.to_be_bytes(), end);
        Ok(Some(start / size_of::<Block>()..end / size_of::<Block>()))
    }
}

/// A message on its way through a lane.
struct Job<'b> {
    index: usize,
    state: State,
    rest: &'b [Block],
}

impl Digest {
    pub fn of_each(inputs: &[Message<'_>]) -> Result<Vec<Self>> {
        if let [only] = inputs {
            return Ok(vec![only.digest_alone()?]);
        }
        let mut digests = vec![Self([0; 32]); inputs.len()];
        ROOM.with_borrow_mut(|room| {
            let (mut messages, mut ranges) = (Messages { room, length: 0 }, Vec::new());
            for (index, input) in inputs.iter().enumerate() {
                match messages.add(*input)? {
                    Some(range) => ranges.push((index, range)),
                    None => digests[index] = input.digest_alone()?,
                }
            }
            // The longest go first, so that both lanes end at about the same time.
            ranges.sort_unstable_by_key(|(_, range)| Reverse(range.len()));
            let blocks = room.as_chunks().0;
            let jobs = ranges.into_iter().map(|(index, range)| Job { index, state: INITIAL, rest: &blocks[range] });
            run(jobs, |job| digests[job.index] = Self(bytemuck::cast(job.state.map(u32::to_be_bytes))));
            Ok(digests)
        })
    }
}

fn run<'b>(mut jobs: impl Iterator<Item = Job<'b>>, mut finish: impl FnMut(Job<'b>)) {
    let Some(mut long) = jobs.next() else { return };
    for mut short in jobs {
        if short.rest.len() > long.rest.len() {
            std::mem::swap(&mut long, &mut short);
        }
        let (beside, rest) = long.rest.split_at(short.rest.len());
        compress_both([&mut long.state, &mut short.state], [beside, short.rest]);
        long.rest = rest;
        finish(short);
    }
    compress256(&mut long.state, long.rest);
    finish(long);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Arena;

    fn assert_agrees(lengths: &[usize]) {
        let arena = Arena::default();
        let text = |length| (0..length).map(|at| char::from(b'#' + ((at * 7 + length) % 53) as u8)).collect::<String>();
        let values: Vec<Value<'_>> = lengths.iter().map(|length| arena.text(&text(*length)).into()).collect();
        let alone: Vec<_> = values.iter().map(|value| Digest::of_bytes(json::canonical(*value).unwrap())).collect();
        let units: Vec<Vec<u16>> =
            values.iter().map(|value| json::canonical(*value).unwrap().encode_utf16().collect()).collect();
        let as_values: Vec<_> = values.iter().copied().map(Message::Value).collect();
        let as_units: Vec<_> = units.iter().map(|units| Message::Units(units)).collect();
        assert_eq!(Digest::of_each(&as_values).unwrap(), alone, "{lengths:?}");
        assert_eq!(Digest::of_each(&as_units).unwrap(), alone, "{lengths:?}");
    }

    #[test]
    fn two_lanes_agree_with_sha2_at_every_padding() {
        assert_agrees(&[]);
        assert_agrees(&(0..200).collect::<Vec<_>>());
        (0..140).for_each(|length| assert_agrees(&[length, 5000 - 31 * length, 54, length]));
    }

    #[test]
    fn a_value_past_the_room_is_hashed_alone() {
        (8..14).for_each(|spare| assert_agrees(&[ROOM_BYTES - spare, 3]));
        assert_agrees(&[700_000, 10, 700_000, 2 * ROOM_BYTES, 70]);
    }
}
