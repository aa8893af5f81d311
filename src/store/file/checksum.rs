//! Noticing damage. These guard against accidents, not against someone who can write the file.

use twox_hash::XxHash3_64;

/// XXH3 over a row's columns, each seeded with the ones before.
#[derive(Clone, Copy)]
pub struct Checksum(u64);

impl Checksum {
    pub fn of(integers: &[i64]) -> Self {
        Self::of_bytes(bytemuck::cast_slice(integers))
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self(0).and(bytes)
    }

    pub fn and(self, bytes: &[u8]) -> Self {
        Self(XxHash3_64::oneshot_with_seed(self.0, bytes))
    }

    pub fn finish(self) -> i64 {
        self.0.cast_signed()
    }
}

/// The count and fingerprint of a set of rows. A row's own checksum cannot show that the row has gone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: i64,
    pub print: i64,
}

impl Tally {
    pub fn add(&mut self, checksum: i64) {
        self.count += 1;
        self.print = self.print.wrapping_add(checksum);
    }

    pub fn remove(&mut self, checksum: i64) {
        self.count -= 1;
        self.print = self.print.wrapping_sub(checksum);
    }

    pub fn is_empty(self) -> bool {
        self.count == 0
    }
}
