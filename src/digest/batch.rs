//! The digests of many messages, taken two at a time.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::ops::Range;

use sha2::block_api::compress256;

use super::lanes::{Block, State, compress_both, root_fractions};
use super::{Digest, copy_short};
use crate::error::Result;
use crate::json::{self, KeyOrder, Sink, Value};

const INITIAL: State = root_fractions(2);
/// A message that does not fit is hashed alone.
const ROOM_BYTES: usize = 1024 * 1024;
const BLOCK_BYTES: usize = size_of::<Block>();
/// A string this long is hashed where it lies.
const LENT_BYTES_MIN: usize = 1024;

thread_local! {
    static ROOM: RefCell<Box<[u8]>> = RefCell::new(vec![0; ROOM_BYTES].into());
}

/// What a digest is taken over.
#[derive(Clone, Copy)]
pub enum Message<'a> {
    /// As [`Digest::of_value`].
    Value(Value<'a>),
    Bytes(&'a [u8]),
}

impl Message<'_> {
    fn digest_alone(self) -> Result<Digest> {
        match self {
            Self::Value(value) => Digest::of_value(value),
            Self::Bytes(bytes) => Ok(Digest::of_bytes(bytes)),
        }
    }
}

/// A padded message: a range of the room's blocks, with the middles of long strings to go in between.
struct Laid<'a> {
    blocks: Range<usize>,
    /// Each goes before that block of the room.
    lent: Vec<(usize, &'a [Block])>,
}

impl<'a> Laid<'a> {
    fn block_count(&self) -> usize {
        self.blocks.len() + self.lent.iter().map(|(_, blocks)| blocks.len()).sum::<usize>()
    }

    /// Its stretches of blocks, last first.
    fn stretches(self, room: &'a [Block]) -> Vec<&'a [Block]> {
        let (mut stretches, mut end) = (Vec::new(), self.blocks.end);
        for (before, lent) in self.lent.into_iter().rev() {
            stretches.extend([&room[before..end], lent]);
            end = before;
        }
        stretches.push(&room[self.blocks.start..end]);
        stretches
    }
}

/// Lays messages end to end. Once `length` is past the room, the last one is incomplete.
struct Layout<'r, 'a> {
    room: &'r mut [u8],
    length: usize,
    lent: Vec<(usize, &'a [Block])>,
}

impl<'a> Sink<'a> for Layout<'_, 'a> {
    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.copy(text.as_bytes());
    }

    #[inline(always)]
    fn push_lasting(&mut self, text: &'a str) {
        self.take(text.as_bytes());
    }
}

impl<'a> Layout<'_, 'a> {
    #[inline(always)]
    fn take(&mut self, bytes: &'a [u8]) {
        if bytes.len() < LENT_BYTES_MIN { self.copy(bytes) } else { self.borrow(bytes) }
    }

    #[inline(always)]
    fn copy(&mut self, bytes: &[u8]) {
        let start = self.length;
        self.length += bytes.len();
        if let Some(room) = self.room.get_mut(start..self.length) {
            copy_short(room, bytes);
        }
    }

    #[inline(never)]
    fn borrow(&mut self, bytes: &'a [u8]) {
        let (head, rest) = bytes.split_at(self.length.next_multiple_of(BLOCK_BYTES) - self.length);
        let (middle, tail) = rest.as_chunks();
        self.copy(head);
        self.lent.push((self.length / BLOCK_BYTES, middle));
        self.copy(tail);
    }

    /// `None` if it does not fit.
    fn add(&mut self, message: Message<'a>) -> Result<Option<Laid<'a>>> {
        let start = self.length;
        match message {
            Message::Value(value) => json::write(self, value, KeyOrder::Canonical)?,
            Message::Bytes(bytes) => self.take(bytes),
        }
        let end = (self.length + 9).next_multiple_of(BLOCK_BYTES);
        let laid = Laid { blocks: start / BLOCK_BYTES..end / BLOCK_BYTES, lent: std::mem::take(&mut self.lent) };
        let bits = (laid.block_count() * BLOCK_BYTES - (end - self.length)) as u64 * 8;
        let padding = self.room.get_mut(self.length..end).and_then(<[u8]>::split_last_chunk_mut);
        let Some((zeros, length)) = padding else {
            self.length = start;
            return Ok(None);
        };
        zeros.fill(0);
        (zeros[0], *length, self.length) = (0x80, bits.to_be_bytes(), end);
        Ok(Some(laid))
    }
}

/// A message on its way through a lane.
struct Job<'b> {
    index: usize,
    state: State,
    /// Last first.
    stretches: Vec<&'b [Block]>,
}

impl Digest {
    pub fn of_each(inputs: &[Message<'_>]) -> Result<Vec<Self>> {
        if let [only] = inputs {
            return Ok(vec![only.digest_alone()?]);
        }
        let mut digests = vec![Self([0; 32]); inputs.len()];
        ROOM.with_borrow_mut(|room| {
            let (mut layout, mut messages) = (Layout { room, length: 0, lent: Vec::new() }, Vec::new());
            for (index, input) in inputs.iter().enumerate() {
                match layout.add(*input)? {
                    Some(laid) => messages.push((index, laid)),
                    None => digests[index] = input.digest_alone()?,
                }
            }
            // The longest go first, so that both lanes end at about the same time.
            messages.sort_by_cached_key(|(_, laid)| Reverse(laid.block_count()));
            let job =
                |(index, laid)| Job { index, state: INITIAL, stretches: Laid::stretches(laid, room.as_chunks().0) };
            run(messages.into_iter().map(job), |job| {
                digests[job.index] = Self(bytemuck::cast(job.state.map(u32::to_be_bytes)))
            });
            Ok(digests)
        })
    }
}

fn run<'b>(mut jobs: impl Iterator<Item = Job<'b>>, mut finish: impl FnMut(Job<'b>)) {
    let Some(mut long) = jobs.next() else { return };
    for mut short in jobs {
        while let (Some(ours), Some(theirs)) = (long.stretches.last_mut(), short.stretches.last_mut()) {
            let count = ours.len().min(theirs.len());
            compress_both([&mut long.state, &mut short.state], [&ours[..count], &theirs[..count]]);
            (*ours, *theirs) = (&ours[count..], &theirs[count..]);
            for job in [&mut long, &mut short] {
                job.stretches.pop_if(|stretch| stretch.is_empty());
            }
        }
        if long.stretches.is_empty() {
            std::mem::swap(&mut long, &mut short);
        }
        finish(short);
    }
    long.stretches.iter().rev().for_each(|stretch| compress256(&mut long.state, stretch));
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
        let texts: Vec<_> = values.iter().map(|value| json::canonical(*value).unwrap()).collect();
        let as_values: Vec<_> = values.iter().copied().map(Message::Value).collect();
        let as_bytes: Vec<_> = texts.iter().map(|text| Message::Bytes(text.as_bytes())).collect();
        assert_eq!(Digest::of_each(&as_values).unwrap(), alone, "{lengths:?}");
        assert_eq!(Digest::of_each(&as_bytes).unwrap(), alone, "{lengths:?}");
    }

    #[test]
    fn two_lanes_agree_with_sha2_at_every_padding() {
        assert_agrees(&[]);
        assert_agrees(&(0..200).collect::<Vec<_>>());
        (0..140).for_each(|length| assert_agrees(&[length, 5000 - 31 * length, 54, length]));
    }

    #[test]
    fn long_strings_may_meet_at_any_place_in_a_block() {
        let arena = Arena::default();
        let text = |length: usize| Value::from(arena.text(&format!("{length}é").repeat(length / 6)));
        let list = |shift| arena.array([text(shift), text(2000 + shift), text(1300), text(5), text(3000 - shift)]);
        let values: Vec<_> = (0..400).map(list).collect();
        let alone: Vec<_> = values.iter().map(|value| Digest::of_bytes(json::canonical(*value).unwrap())).collect();
        assert_eq!(Digest::of_each(&values.into_iter().map(Message::Value).collect::<Vec<_>>()).unwrap(), alone);
    }

    #[test]
    fn a_value_past_the_room_is_hashed_alone() {
        (8..14).for_each(|spare| assert_agrees(&[ROOM_BYTES - spare, 3]));
        assert_agrees(&[700_000, 10, 700_000, 2 * ROOM_BYTES, 70]);
        assert_agrees(&[LENT_BYTES_MIN - 1, LENT_BYTES_MIN].repeat(1100));
    }
}
