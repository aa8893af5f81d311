//! Spelling a block of text at a time, with vector instructions.
//!
//! Code has an escape every twenty characters or so, too often to branch on. So each character is widened to its
//! longest spelling, and a shuffle from a table drops the bytes that it does not need. Only a block that needs a `\u`
//! escape goes to the portable code.

#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
mod vector;

use super::portable;
use vector::Vector;

/// The most bytes that spelling one block writes, the spare end of its last store included.
const BLOCK_ROOM: usize = 64;

/// The letter that escapes each of the first sixteen control characters; 0 where it takes `\u`.
const LETTERS: [u8; 16] = *b"\0\0\0\0\0\0\0\0btn\0fr\0\0";

/// For each set of eight flags, which of sixteen bytes to keep.
#[repr(align(16))]
struct Shuffles([[u8; 16]; 256]);

/// Eight characters, each behind a backslash that is kept if its flag is set.
static ESCAPING: Shuffles = shuffles(&[(0, Some(0)), (1, None)]);
/// Four code units. Each keeps its last byte, the one before if its first flag is set, and a third if its second is.
static ENCODING: Shuffles = shuffles(&[(0, Some(1)), (3, Some(0)), (1, None)]);

/// `bytes` lists where each byte of a character lies in its lane, and which of its flags keeps that byte.
const fn shuffles(bytes: &[(usize, Option<usize>)]) -> Shuffles {
    let flags_each = bytes.len() - 1;
    let mut table = [[0; 16]; 256];
    let mut flags = 0;
    while flags < 256 {
        let (mut kept, mut step) = (0, 0);
        while step < 8 / flags_each * bytes.len() {
            let (first_flag, (offset, flag)) = (step / bytes.len() * flags_each, bytes[step % bytes.len()]);
            table[flags][kept] = (first_flag * 2 + offset) as u8;
            kept += if let Some(flag) = flag { flags >> (first_flag + flag) & 1 } else { 1 };
            step += 1;
        }
        flags += 1;
    }
    Shuffles(table)
}

/// Appends the spelling of UTF-16 text.
pub fn push_utf16(spelled: &mut String, units: &[u16]) {
    // SAFETY: the CPU has the instructions.
    if vector::is_available() {
        unsafe { push_unit_blocks(spelled, units) }
    } else {
        portable::push_utf16(spelled, units)
    }
}

/// Appends the spelling of UTF-8 text.
pub fn push_str(spelled: &mut String, text: &str) {
    // SAFETY: the CPU has the instructions.
    if vector::is_available() { unsafe { push_byte_blocks(spelled, text) } } else { portable::push_str(spelled, text) }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,popcnt"))]
unsafe fn push_unit_blocks(spelled: &mut String, mut units: &[u16]) {
    let is_high = |unit: u16| unit & 0xFC00 == 0xD800;
    while !units.is_empty() {
        let mut output = Output::new(spelled, units.len());
        while let Some(block) = units.first_chunk::<32>().filter(|_| output.has_room()) {
            let [first, second] = bytemuck::cast_ref::<_, [[u8; 32]; 2]>(block).each_ref().map(Vector::load);
            if !((first | second) & Vector::units(0xFF80)).any() {
                if !output.push_bytes(first.narrow(second)) {
                    break;
                }
                units = &units[32..];
            } else if output.push_units(first) {
                // Half a pair is taken back, to be spelled with its other half.
                let split = usize::from(is_high(block[15]));
                output.length -= 2 * split;
                units = &units[16 - split..];
            } else {
                break;
            }
        }
        while output.has_room() && (1..32).contains(&units.len()) {
            let count = if units.len() > 16 { 16 - usize::from(is_high(units[15])) } else { units.len() };
            let mut padded = [u16::from(b' '); 16];
            padded[..count].copy_from_slice(&units[..count]);
            if is_high(padded[15]) || !output.push_units(Vector::load(bytemuck::cast_ref(&padded))) {
                break;
            }
            output.length -= 16 - count;
            units = &units[count..];
        }
        if output.finish() && !units.is_empty() {
            let count = if units.len() > 32 { 32 - usize::from(is_high(units[31])) } else { units.len() };
            portable::push_utf16(spelled, &units[..count]);
            units = &units[count..];
        }
    }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,popcnt"))]
unsafe fn push_byte_blocks(spelled: &mut String, mut text: &str) {
    while !text.is_empty() {
        let mut output = Output::new(spelled, text.len());
        let mut rest = text.as_bytes();
        while let Some((block, after)) = rest.split_first_chunk::<32>()
            && output.has_room()
            && output.push_bytes(Vector::load(block))
        {
            rest = after;
        }
        if output.has_room() && (1..32).contains(&rest.len()) {
            let mut padded = [b' '; 32];
            padded[..rest.len()].copy_from_slice(rest);
            if output.push_bytes(Vector::load(&padded)) {
                output.length -= 32 - rest.len();
                rest = &[];
            }
        }
        // A block may end inside a character, whose bytes spell themselves and so can be taken back.
        let mut read = text.len() - rest.len();
        while !text.is_char_boundary(read) {
            (read, output.length) = (read - 1, output.length - 1);
        }
        text = &text[read..];
        if output.finish() && !text.is_empty() {
            let count = (32..text.len()).find(|&end| text.is_char_boundary(end)).unwrap_or(text.len());
            portable::push_str(spelled, &text[..count]);
            text = &text[count..];
        }
    }
}

/// The escapes among 32 bytes.
struct Escapes {
    /// All ones in each byte that needs a backslash.
    needed: Vector,
    /// The bytes, with each control character as its letter.
    letters: Vector,
}

impl Escapes {
    /// `None` if a byte needs `\u`.
    #[inline(always)]
    fn find(bytes: Vector) -> Option<Self> {
        let zero = Vector::bytes(0);
        let is_control = (bytes & Vector::bytes(0xE0)).equal_bytes(zero);
        let letter = (bytes & Vector::bytes(0x0F)).look_up(LETTERS);
        let lacks_letter = letter.equal_bytes(zero) | (bytes & Vector::bytes(0x10));
        let needed = is_control | bytes.equal_bytes(Vector::bytes(b'"')) | bytes.equal_bytes(Vector::bytes(b'\\'));
        if (is_control & lacks_letter).any() {
            None
        } else {
            Some(Self { needed, letters: is_control.select(letter, bytes) })
        }
    }
}

/// The spare capacity of a string. What is pushed counts only from `finish`, and must by then be whole characters.
struct Output<'s> {
    spelled: &'s mut String,
    start: *mut u8,
    length: usize,
    capacity: usize,
}

impl<'s> Output<'s> {
    #[inline(always)]
    fn new(spelled: &'s mut String, characters: usize) -> Self {
        if spelled.capacity() - spelled.len() < characters + BLOCK_ROOM {
            spelled.reserve(characters + characters / 2 + BLOCK_ROOM);
        }
        // SAFETY: nothing is written through the vector here.
        let start = unsafe { spelled.as_mut_vec() }.as_mut_ptr();
        Self { start, length: spelled.len(), capacity: spelled.capacity(), spelled }
    }

    /// Must hold before each push.
    #[inline(always)]
    fn has_room(&self) -> bool {
        self.length + BLOCK_ROOM <= self.capacity
    }

    /// Says whether there was room left, in which case it was the text that stopped the kernel.
    #[inline(always)]
    fn finish(self) -> bool {
        // SAFETY: every byte up to `length` was written, and they are whole UTF-8 characters.
        unsafe { self.spelled.as_mut_vec().set_len(self.length) };
        self.has_room()
    }

    /// Spells 32 bytes of UTF-8, unless one needs `\u`.
    #[inline(always)]
    fn push_bytes(&mut self, bytes: Vector) -> bool {
        let Some(Escapes { needed, letters }) = Escapes::find(bytes) else { return false };
        self.push_shuffled(Vector::bytes(b'\\'), letters, needed.flags(), &ESCAPING, 8);
        true
    }

    /// Spells 16 code units, unless one needs `\u`. Each half of a surrogate pair gives two bytes of the four, and the
    /// last unit may be a first half.
    #[inline(always)]
    fn push_units(&mut self, units: Vector) -> bool {
        let splat = Vector::units;
        let previous = units.previous_units();
        let is_ascii = (units & splat(0xFF80)).equal_units(splat(0));
        let is_narrow = (units & splat(0xF800)).equal_units(splat(0));
        let is_high = (units & splat(0xFC00)).equal_units(splat(0xD800));
        let is_low = (units & splat(0xFC00)).equal_units(splat(0xDC00));
        if (is_low ^ (previous & splat(0xFC00)).equal_units(splat(0xD800))).any() {
            return false;
        }
        let Some(escapes) = Escapes::find(is_ascii.select(units | splat(0x2000), splat(0x2020))) else { return false };

        // The twelve bits that go into each unit's last two bytes.
        let high_bits = (units & splat(0x3FF)).add_units(splat(0x40)).shift_right::<2>();
        let low_bits = previous.shift_left::<10>() | (units & splat(0x3FF));
        let bits = is_high.select(high_bits, is_low.select(low_bits, units));
        let markers = splat(0x8080) | (is_narrow & splat(0x4000)) | (is_high & splat(0x7000));
        let encoded = markers | (bits.shift_left::<2>() & splat(0x3F00)) | (bits & splat(0x3F));
        let last_two = is_ascii.select((escapes.letters & splat(0xFF)) | splat(0x5C00), encoded);
        let lead = units.shift_right::<12>() | splat(0xE0);

        let lacks_second = (is_ascii ^ escapes.needed) & splat(0x00FF);
        let lacks_third = (is_narrow | is_high | is_low) & splat(0xFF00);
        self.push_shuffled(lead, last_two, !(lacks_second | lacks_third).flags(), &ENCODING, 4);
        true
    }

    /// Interleaves two vectors' bytes, and of each sixteen keeps `unflagged` and one more for each flag.
    #[inline(always)]
    fn push_shuffled(&mut self, even: Vector, odd: Vector, flags: u32, table: &Shuffles, unflagged: usize) {
        debug_assert!(self.has_room());
        let flags = flags.to_le_bytes();
        let quarters = even.interleave_and_shuffle(odd, flags.map(|flags| &table.0[usize::from(flags)]));
        for (quarter, flags) in quarters.into_iter().zip(flags) {
            // SAFETY: four stores of sixteen bytes, each at most sixteen past the one before, lie within `BLOCK_ROOM`.
            unsafe { self.start.add(self.length).cast::<[u8; 16]>().write(quarter) };
            self.length += unflagged + flags.count_ones() as usize;
        }
    }
}

#[cfg(test)]
mod tests;
