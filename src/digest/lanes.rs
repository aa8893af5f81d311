//! Two SHA-256 messages at once. Each round waits for the one before, so one message leaves the unit half idle.

use sha2::block_api::compress256;

pub type State = [u32; 8];
pub type Block = [u8; 64];

/// Takes as many blocks into one state as into the other.
pub fn compress_both(states: [&mut State; 2], blocks: [&[Block]; 2]) {
    assert_eq!(blocks[0].len(), blocks[1].len());
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("sha") && is_x86_feature_detected!("sse4.1") {
        // SAFETY: the CPU has the instructions.
        #[allow(unsafe_code)]
        return unsafe { sha_ni::compress_both(states, blocks) };
    }
    states.into_iter().zip(blocks).for_each(|(state, blocks)| compress256(state, blocks));
}

/// The first 32 bits of the fraction of a root of each of the first primes, which is how SHA-256 chooses its constants.
pub const fn root_fractions<const COUNT: usize>(degree: u32) -> [u32; COUNT] {
    let (mut fractions, mut found, mut candidate) = ([0; COUNT], 0, 2u128);
    while found < COUNT {
        let mut divisor = 2;
        while candidate % divisor != 0 {
            divisor += 1;
        }
        if divisor == candidate {
            let (mut root, mut bit) = (0u128, 1 << 36);
            while bit > 0 {
                root |= if (root | bit).pow(degree) <= candidate << (32 * degree) { bit } else { 0 };
                bit >>= 1;
            }
            fractions[found] = root as u32;
            found += 1;
        }
        candidate += 1;
    }
    fractions
}

#[cfg(target_arch = "x86_64")]
mod sha_ni {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Block, State, root_fractions};

    static ROUND_CONSTANTS: [u32; 64] = root_fractions(3);
    const BIG_ENDIAN: [u8; 16] = [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12];

    /// One message's working variables, in the order that the instructions want them.
    #[derive(Clone, Copy)]
    struct Lane {
        abef: __m128i,
        cdgh: __m128i,
        /// The last sixteen words of the message schedule, as a ring.
        words: [__m128i; 4],
    }

    impl Lane {
        /// Rounds `4 * STEP` to `4 * STEP + 3`.
        #[inline]
        #[target_feature(enable = "sha,sse4.1")]
        fn four_rounds<const STEP: usize>(&mut self, block: &Block) {
            let [oldest, second, third, newest] = [0, 1, 2, 3].map(|age| self.words[(STEP + age) % 4]);
            let words = if STEP < 4 {
                _mm_shuffle_epi8(cast(block.as_chunks::<16>().0[STEP % 4]), cast(BIG_ENDIAN))
            } else {
                let partial = _mm_add_epi32(_mm_sha256msg1_epu32(oldest, second), _mm_alignr_epi8::<4>(newest, third));
                _mm_sha256msg2_epu32(partial, newest)
            };
            self.words[STEP % 4] = words;
            let input = _mm_add_epi32(words, cast(ROUND_CONSTANTS.as_chunks::<4>().0[STEP]));
            self.cdgh = _mm_sha256rnds2_epu32(self.cdgh, self.abef, input);
            self.abef = _mm_sha256rnds2_epu32(self.abef, self.cdgh, _mm_shuffle_epi32::<0x0E>(input));
        }
    }

    #[target_feature(enable = "sha,sse4.1")]
    pub fn compress_both(states: [&mut State; 2], [left, right]: [&[Block]; 2]) {
        let mut lanes = states.each_ref().map(|&&mut [a, b, c, d, e, f, g, h]| Lane {
            abef: cast([f, e, b, a]),
            cdgh: cast([h, g, d, c]),
            words: [cast([0u32; 4]); 4],
        });
        for (left, right) in left.iter().zip(right) {
            let before = lanes;
            macro_rules! steps {
                ($($step:literal)+) => {$(
                    lanes[0].four_rounds::<$step>(left);
                    lanes[1].four_rounds::<$step>(right);
                )+};
            }
            steps!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
            for (lane, before) in lanes.iter_mut().zip(before) {
                lane.abef = _mm_add_epi32(lane.abef, before.abef);
                lane.cdgh = _mm_add_epi32(lane.cdgh, before.cdgh);
            }
        }
        for (state, lane) in states.into_iter().zip(lanes) {
            let [[f, e, b, a], [h, g, d, c]]: [[u32; 4]; 2] = cast([lane.abef, lane.cdgh]);
            *state = [a, b, c, d, e, f, g, h];
        }
    }
}
