/// A row's key: its owner, then its sequence number, so that one owner's rows lie together and in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub i64);

impl Position {
    pub fn new(owner: i64, sequence: i64) -> Self {
        Self(owner << 32 | sequence)
    }

    /// Bounds for `BETWEEN` that take the owner's rows after the first `skipped`.
    pub fn range(owner: i64, skipped: i64) -> [i64; 2] {
        [Self::new(owner, skipped + 1).0, Self::new(owner, u32::MAX.into()).0]
    }

    pub fn owner(self) -> i64 {
        self.0 >> 32
    }

    pub fn sequence(self) -> i64 {
        self.0 & i64::from(u32::MAX)
    }
}
