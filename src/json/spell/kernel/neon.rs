//! The kernel's vector on arm64. `avx2.rs` describes each operation.
//!
//! SAFETY, throughout: every arm64 CPU has NEON, and no instruction here touches memory.

use std::arch::aarch64::*;
use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::cast;

/// The kernel reads a code unit's low byte first.
pub fn is_available() -> bool {
    cfg!(target_endian = "little")
}

#[derive(Clone, Copy)]
pub struct Vector([uint8x16_t; 2]);

macro_rules! lanewise {
    ($($visibility:vis $name:ident = $instruction:ident),+) => {$(
        #[inline(always)]
        $visibility fn $name(self, other: Self) -> Self {
            Self([0, 1].map(|half| cast(unsafe { $instruction(cast(self.0[half]), cast(other.0[half])) })))
        }
    )+};
}

impl BitAnd for Vector {
    type Output = Self;
    lanewise!(bitand = vandq_u8);
}

impl BitOr for Vector {
    type Output = Self;
    lanewise!(bitor = vorrq_u8);
}

impl BitXor for Vector {
    type Output = Self;
    lanewise!(bitxor = veorq_u8);
}

impl Vector {
    lanewise!(pub equal_bytes = vceqq_u8, pub equal_units = vceqq_u16, pub add_units = vaddq_u16);

    #[inline(always)]
    pub fn load(bytes: &[u8; 32]) -> Self {
        Self(cast(*bytes))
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
        Self(self.0.map(|half| cast(unsafe { vshlq_n_u16::<BITS>(cast(half)) })))
    }

    #[inline(always)]
    pub fn shift_right<const BITS: i32>(self) -> Self {
        Self(self.0.map(|half| cast(unsafe { vshrq_n_u16::<BITS>(cast(half)) })))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        unsafe { vmaxvq_u32(cast(vorrq_u8(self.0[0], self.0[1]))) != 0 }
    }

    #[inline(always)]
    pub fn flags(self) -> u32 {
        let [first, second] = (self & Self(cast([[1u8, 2, 4, 8, 16, 32, 64, 128]; 4]))).0;
        unsafe {
            let pairs = vpaddq_u8(first, second);
            let fours = vpaddq_u8(pairs, pairs);
            vgetq_lane_u32::<0>(cast(vpaddq_u8(fours, fours)))
        }
    }

    #[inline(always)]
    pub fn select(self, set: Self, clear: Self) -> Self {
        Self([0, 1].map(|half| unsafe { vbslq_u8(self.0[half], set.0[half], clear.0[half]) }))
    }

    #[inline(always)]
    pub fn look_up(self, table: [u8; 16]) -> Self {
        Self(self.0.map(|half| unsafe { vqtbl1q_u8(cast(table), half) }))
    }

    #[inline(always)]
    pub fn narrow(self, next: Self) -> Self {
        Self([self.0, next.0].map(|[first, second]| unsafe { vuzp1q_u8(first, second) }))
    }

    #[inline(always)]
    pub fn previous_units(self) -> Self {
        let [first, second] = self.0;
        Self(unsafe { [vextq_u8::<14>(vdupq_n_u8(0), first), vextq_u8::<14>(first, second)] })
    }

    #[inline(always)]
    pub fn interleave_and_shuffle(self, odd: Self, orders: [&[u8; 16]; 4]) -> [[u8; 16]; 4] {
        [0, 1, 2, 3].map(|quarter| unsafe {
            let (even, odd) = (self.0[quarter / 2], odd.0[quarter / 2]);
            let mixed = if quarter % 2 == 0 { vzip1q_u8(even, odd) } else { vzip2q_u8(even, odd) };
            cast(vqtbl1q_u8(mixed, cast(*orders[quarter])))
        })
    }
}
