//! Sets of integers: signed bounds, whether zero is left out, and known bits.
//!
//! The bounds settle a value's high bits and `low_zeros` its low ones. A mask for the bits between
//! would make every node's type a third larger, and shifts and masks of fields do not need it.

/// The multiples of `1 << low_zeros` from `lo` to `hi`, perhaps without zero. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least value.
    pub lo: i64,
    /// The greatest value.
    pub hi: i64,
    /// Whether zero is left out; always so if it lies outside the bounds.
    pub nonzero: bool,
    /// How many of the lowest bits are known to be zero.
    pub low_zeros: u8,
}

impl Range {
    /// Every 64-bit integer.
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);
    /// Every one but zero.
    pub const NONZERO: Self = Self { nonzero: true, ..Self::ALL };
    /// Zero and one.
    pub const BOOL: Self = Self::new(0, 1);

    /// All of `lo..=hi`.
    #[inline]
    pub const fn new(lo: i64, hi: i64) -> Self {
        let low_zeros = if lo == hi { lo.trailing_zeros() as u8 } else { 0 };
        Self { lo, hi, nonzero: lo > 0 || hi < 0, low_zeros }
    }

    /// One value.
    #[inline]
    pub const fn exactly(value: i64) -> Self {
        Self::new(value, value)
    }

    /// The results of wrapping arithmetic whose exact results are `lo..=hi`.
    #[inline]
    pub fn wrapping(lo: i128, hi: i128) -> Self {
        match (i64::try_from(lo), i64::try_from(hi)) {
            (Ok(lo), Ok(hi)) => Self::new(lo, hi),
            _ => Self::ALL,
        }
    }

    /// Those of the values whose lowest bits are zero. If there are none, all.
    #[inline]
    pub fn aligned(self, low_zeros: u8) -> Self {
        if low_zeros <= self.low_zeros {
            return self;
        }
        let mask = !u64::MAX.unbounded_shl(low_zeros.min(63).into()) as i64;
        let hi = self.hi & !mask;
        match self.lo.checked_add(mask).map(|raised| raised & !mask) {
            Some(lo) if lo == hi => Self::exactly(lo),
            Some(lo) if lo < hi => Self {
                lo,
                hi,
                nonzero: self.nonzero || lo > 0 || hi < 0,
                low_zeros: low_zeros.min(63),
            },
            _ => self,
        }
    }

    /// The only value, if there is just one.
    #[inline]
    pub fn constant(self) -> Option<i64> {
        (self.lo == self.hi).then_some(self.lo)
    }

    /// The bits that are zero in every value.
    #[inline]
    pub fn known_zeros(self) -> u64 {
        let shared = !u64::MAX.unbounded_shr((self.lo ^ self.hi).leading_zeros());
        shared & !self.lo as u64 | !u64::MAX.unbounded_shl(self.low_zeros.into())
    }

    /// Whether a test of the value always goes one way, and which.
    #[inline]
    pub fn truth(self) -> Option<bool> {
        (self.nonzero || self.lo == self.hi).then_some(self.nonzero)
    }

    /// Whether `value` is in the range.
    pub fn contains(self, value: i64) -> bool {
        self.includes(Self::exactly(value))
    }

    /// Whether every value of `other` is in the range.
    #[inline]
    pub fn includes(self, other: Self) -> bool {
        other.within(self) && other.nonzero >= self.nonzero && other.low_zeros >= self.low_zeros
    }

    /// Whether all values lie between the bounds of `outer`.
    #[inline]
    pub fn within(self, outer: Self) -> bool {
        outer.lo <= self.lo && self.hi <= outer.hi
    }

    /// The least and greatest values when the bits are read as unsigned.
    #[inline]
    pub fn unsigned(self) -> (u64, u64) {
        if self.lo >= 0 || self.hi < 0 {
            (self.lo as u64, self.hi as u64)
        } else {
            (u64::from(self.nonzero), u64::MAX)
        }
    }

    /// The smallest range that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            lo: self.lo.min(other.lo),
            hi: self.hi.max(other.hi),
            nonzero: self.nonzero && other.nonzero,
            low_zeros: self.low_zeros.min(other.low_zeros),
        }
    }

    /// The values in both, or `None` if there is surely none.
    #[inline]
    pub fn intersect(self, other: Self) -> Option<Self> {
        let lo = self.lo.max(other.lo);
        let hi = self.hi.min(other.hi);
        if lo > hi {
            return None;
        }
        let both = Self::new(lo, hi).aligned(self.low_zeros.max(other.low_zeros));
        if self.nonzero || other.nonzero { both.without(0) } else { Some(both) }
    }

    /// The range less one value, as nearly as a range can say, if anything is left.
    pub fn without(self, value: i64) -> Option<Self> {
        if self.lo == self.hi {
            return (self.lo != value).then_some(self);
        }
        let nonzero = self.nonzero || value == 0;
        let mut lo = self.lo + i64::from(self.lo == value);
        let mut hi = self.hi - i64::from(self.hi == value);
        if nonzero && lo < hi {
            lo += i64::from(lo == 0);
            hi -= i64::from(hi == 0);
        }
        let rest = Self::new(lo, hi);
        Some(Self { nonzero: rest.nonzero || nonzero && lo < hi, ..rest }.aligned(self.low_zeros))
    }
}
