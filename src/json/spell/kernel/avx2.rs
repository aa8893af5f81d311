//! The kernel's vector on x86-64.
//!
//! SAFETY, throughout: the kernel makes a `Vector` only after [`is_available`], and only `load` touches memory.

use std::arch::x86_64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::cast;

pub fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")
}

/// 32 bytes, or 16 code units.
#[derive(Clone, Copy)]
pub struct Vector(__m256i);

macro_rules! lanewise {
    ($($visibility:vis $name:ident = $instruction:ident),+) => {$(
        #[inline(always)]
        $visibility fn $name(self, other: Self) -> Self {
            Self(unsafe { $instruction(self.0, other.0) })
        }
    )+};
}

impl BitAnd for Vector {
    type Output = Self;
    lanewise!(bitand = _mm256_and_si256);
}

impl BitOr for Vector {
    type Output = Self;
    lanewise!(bitor = _mm256_or_si256);
}

impl BitXor for Vector {
    type Output = Self;
    lanewise!(bitxor = _mm256_xor_si256);
}

impl Vector {
    lanewise!(pub equal_bytes = _mm256_cmpeq_epi8, pub equal_units = _mm256_cmpeq_epi16, pub add_units = _mm256_add_epi16);

    #[inline(always)]
    pub fn load(bytes: &[u8; 32]) -> Self {
        Self(unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) })
    }

    #[inline(always)]
    pub fn bytes(byte: u8) -> Self {
        Self(cast([byte; 32]))
    }

    #[inline(always)]
    pub fn units(unit: u16) -> Self {
        Self(cast([unit; 16]))
    }

    #[inline(always)]
    pub fn shift_left<const BITS: i32>(self) -> Self {
        Self(unsafe { _mm256_slli_epi16::<BITS>(self.0) })
    }

    #[inline(always)]
    pub fn shift_right<const BITS: i32>(self) -> Self {
        Self(unsafe { _mm256_srli_epi16::<BITS>(self.0) })
    }

    /// Whether any bit is set.
    #[inline(always)]
    pub fn any(self) -> bool {
        unsafe { _mm256_testz_si256(self.0, self.0) == 0 }
    }

    /// A bit for each byte of a mask.
    #[inline(always)]
    pub fn flags(self) -> u32 {
        unsafe { _mm256_movemask_epi8(self.0) as u32 }
    }

    /// By this mask, each byte from `set` or from `clear`.
    #[inline(always)]
    pub fn select(self, set: Self, clear: Self) -> Self {
        Self(unsafe { _mm256_blendv_epi8(clear.0, set.0, self.0) })
    }

    /// Each byte, which must be below 16, as an index.
    #[inline(always)]
    pub fn look_up(self, table: [u8; 16]) -> Self {
        Self(unsafe { _mm256_shuffle_epi8(cast([table; 2]), self.0) })
    }

    /// The ASCII units of this vector and then of `next`, as bytes.
    #[inline(always)]
    pub fn narrow(self, next: Self) -> Self {
        Self(unsafe { _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(self.0, next.0)) })
    }

    /// In each unit's place the one before it, and 0 in the first.
    #[inline(always)]
    pub fn previous_units(self) -> Self {
        Self(unsafe { _mm256_alignr_epi8::<14>(self.0, _mm256_permute2x128_si256::<0x08>(self.0, self.0)) })
    }

    /// Interleaves the bytes of two vectors, and reorders each quarter of the result.
    #[inline(always)]
    pub fn interleave_and_shuffle(self, odd: Self, orders: [&[u8; 16]; 4]) -> [[u8; 16]; 4] {
        unsafe {
            let low = _mm256_shuffle_epi8(
                _mm256_unpacklo_epi8(self.0, odd.0),
                _mm256_set_m128i(cast(*orders[2]), cast(*orders[0])),
            );
            let high = _mm256_shuffle_epi8(
                _mm256_unpackhi_epi8(self.0, odd.0),
                _mm256_set_m128i(cast(*orders[3]), cast(*orders[1])),
            );
            cast([
                _mm256_castsi256_si128(low),
                _mm256_castsi256_si128(high),
                _mm256_extracti128_si256::<1>(low),
                _mm256_extracti128_si256::<1>(high),
            ])
        }
    }
}
