//! What can come next in the text, one byte ahead.

use std::ops::{BitAnd, BitOr};

use seaway_ir::ByteSet;

/// A set of bytes, with the end of the text as one more member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Next {
    pub bytes: ByteSet,
    pub end: bool,
}

impl Next {
    pub const NONE: Self = Self::of(ByteSet([0; 4]));
    pub const END: Self = Self { end: true, ..Self::NONE };
    pub const ALL: Self = Self { bytes: ByteSet([!0; 4]), end: true };
    pub const BEYOND_ASCII: Self = Self::of(ByteSet([0, 0, !0, !0]));
    /// The bytes that go on a character in UTF-8.
    pub const CONTINUATION: Self = Self::of(ByteSet([0, 0, !0, 0]));

    pub const fn of(bytes: ByteSet) -> Self {
        Self { bytes, end: false }
    }

    pub fn bytes(bytes: impl IntoIterator<Item = u8>) -> Self {
        Self::of(bytes.into_iter().collect())
    }

    /// The bytes, in order.
    pub fn members(self) -> impl Iterator<Item = u8> {
        (0..4).flat_map(move |word: u8| {
            let rests = std::iter::successors(Some(self.bytes.0[usize::from(word)]), |rest| {
                Some(rest & rest.wrapping_sub(1))
            });
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| 64 * word + rest.trailing_zeros() as u8)
        })
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn includes(self, other: Self) -> bool {
        self | other == self
    }

    pub fn minus(self, other: Self) -> Self {
        self & Self { bytes: other.bytes.complement(), end: !other.end }
    }
}

impl BitOr for Next {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let bytes = ByteSet(std::array::from_fn(|word| self.bytes.0[word] | other.bytes.0[word]));
        Self { bytes, end: self.end || other.end }
    }
}

impl BitAnd for Next {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        let bytes = ByteSet(std::array::from_fn(|word| self.bytes.0[word] & other.bytes.0[word]));
        Self { bytes, end: self.end && other.end }
    }
}

/// How an expression can begin. On anything outside both sets, it fails at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct First {
    /// Where it may go on into the text, or end the run.
    pub takes: Next,
    /// Where it may match without moving.
    pub passes: Next,
}

impl First {
    pub const EMPTY: Self = Self::passing(Next::ALL);
    pub const FAIL: Self = Self::passing(Next::NONE);
    pub const UNKNOWN: Self = Self { takes: Next::ALL, passes: Next::ALL };

    pub const fn taking(takes: Next) -> Self {
        Self { takes, passes: Next::NONE }
    }

    pub const fn passing(passes: Next) -> Self {
        Self { takes: Next::NONE, passes }
    }

    /// Where it is worth trying.
    pub fn viable(self) -> Next {
        self.takes | self.passes
    }

    pub fn is_nullable(self) -> bool {
        !self.passes.is_empty()
    }

    pub fn then(self, next: Self) -> Self {
        Self { takes: self.takes | self.passes & next.takes, passes: self.passes & next.passes }
    }

    pub fn or(self, other: Self) -> Self {
        Self { takes: self.takes | other.takes, passes: self.passes | other.passes }
    }
}
