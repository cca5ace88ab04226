//! The type lattice: the kind of a node's value, and what is known of its bits.

use std::fmt;

use crate::Range;

/// The width of a value, and the sort of register that it needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A 32-bit integer. Constants and ranges hold it with its sign extended.
    I32,
    /// A 64-bit integer or an address.
    I64,
    /// The address of an object that a collector must see. It allows no arithmetic.
    Ref,
    /// An IEEE 754 single.
    F32,
    /// An IEEE 754 double.
    F64,
    /// Several integers or floats side by side.
    Vector,
}

impl Kind {
    /// Every kind, with its name in the text form.
    pub const NAMES: [(Self, &str); 6] = [
        (Self::I32, "i32"),
        (Self::I64, "i64"),
        (Self::Ref, "ref"),
        (Self::F32, "f32"),
        (Self::F64, "f64"),
        (Self::Vector, "vector"),
    ];

    /// The name in the text form.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// Whether it is an integer.
    pub fn is_int(self) -> bool {
        matches!(self, Self::I32 | Self::I64)
    }

    /// Whether it is a float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it lives in a general register.
    pub fn is_general(self) -> bool {
        matches!(self, Self::I32 | Self::I64 | Self::Ref)
    }

    /// The width of a scalar.
    pub fn bits(self) -> u32 {
        if matches!(self, Self::I32 | Self::F32) { 32 } else { 64 }
    }

    /// The integer of the same width.
    pub fn as_int(self) -> Self {
        if self.bits() == 32 { Self::I32 } else { Self::I64 }
    }

    /// The low bits of a word, in the form in which a value of this kind is held.
    #[inline]
    pub fn wrap(self, bits: i64) -> i64 {
        match self {
            Self::I32 => (bits as i32).into(),
            Self::F32 => (bits as u32).into(),
            _ => bits,
        }
    }

    /// A value's bits as an unsigned number.
    #[inline]
    pub fn unsigned(self, bits: i64) -> u64 {
        bits as u64 & u64::MAX >> (64 - self.bits())
    }

    /// All its values.
    #[inline]
    pub const fn range(self) -> Range {
        match self {
            Self::I32 => Range::new(i32::MIN as i64, i32::MAX as i64),
            _ => Range::ALL,
        }
    }
}

/// A kind, and a range that holds the bits of every value that a node can have.
///
/// The range's fields stand here one by one, so that the kind fills their padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    lo: i64,
    hi: i64,
    nonzero: bool,
    low_zeros: u8,
    kind: Option<Kind>,
}

impl Type {
    /// The type of control nodes, which have no value.
    pub const CONTROL: Self = Self { kind: None, ..Self::INT };
    /// Any 64-bit integer.
    pub const INT: Self = Self::any(Kind::I64);
    /// Any 64-bit integer but zero: an address that is not null.
    pub const NON_NULL: Self = Self::int(Range::NONZERO);
    /// Zero or one, in 64 bits.
    pub const BOOL: Self = Self::int(Range::BOOL);
    /// The size of an object. No memory is larger, so sums of sizes cannot wrap.
    pub const SIZE: Self = Self::int(Range::new(0, 1 << 48));
    /// Any double.
    pub const FLOAT: Self = Self::any(Kind::F64);

    /// The values of a kind in a range, which lies within the kind's own.
    #[inline]
    pub const fn new(kind: Kind, Range { lo, hi, nonzero, low_zeros }: Range) -> Self {
        Self { lo, hi, nonzero, low_zeros, kind: Some(kind) }
    }

    /// The 64-bit integers of a range.
    #[inline]
    pub const fn int(range: Range) -> Self {
        Self::new(Kind::I64, range)
    }

    /// The widest type of a kind.
    #[inline]
    pub const fn any(kind: Kind) -> Self {
        Self::new(kind, kind.range())
    }

    /// The type that holds only the value with these bits.
    #[inline]
    pub fn exactly(kind: Kind, bits: u64) -> Self {
        Self::new(kind, Range::exactly(kind.wrap(bits as i64)))
    }

    /// The kind of the values, or `None` for control.
    #[inline]
    pub fn kind(self) -> Option<Kind> {
        self.kind
    }

    /// The range of the values' bits.
    #[inline]
    pub fn range(self) -> Range {
        Range { lo: self.lo, hi: self.hi, nonzero: self.nonzero, low_zeros: self.low_zeros }
    }

    /// The same kind with another range.
    #[inline]
    pub fn with_range(self, range: Range) -> Self {
        Self { kind: self.kind, ..Self::int(range) }
    }

    /// The bits of the type's only value, if it has just one.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        (self.lo == self.hi).then_some(self.lo as u64)
    }

    /// The smallest type that holds the values of both. A float is a constant or unknown.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        match self.kind {
            Some(kind) if kind.is_float() && self != other => Self::any(kind),
            _ => self.with_range(self.range().union(other.range())),
        }
    }

    /// What is known of a value that has both types. If there is no such value, `self`.
    #[inline]
    pub fn refine(self, other: Self) -> Self {
        self.range().intersect(other.range()).map_or(self, |both| self.with_range(both))
    }

    /// Whether every value of `other` is one of `self`.
    #[inline]
    pub fn includes(self, other: Self) -> bool {
        self.range().includes(other.range())
    }
}

/// As in `i32`, `i64:0..255` or `i64:!..%8`, which is a multiple of eight other than zero.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(kind) = self.kind else { return f.write_str("control") };
        f.write_str(kind.name())?;
        if *self == Self::any(kind) || !kind.is_general() {
            return Ok(());
        }
        let has_gap = self.nonzero && self.lo < 0 && self.hi > 0;
        let open = kind.range().aligned(self.low_zeros.min(kind.bits() as u8 - 2));
        let bound = |value: i64, open: i64| (value != open).then(|| value.to_string());
        let lo = bound(self.lo, open.lo).unwrap_or_default();
        let hi = bound(self.hi, open.hi).unwrap_or_default();
        write!(f, ":{}{lo}..{hi}", if has_gap { "!" } else { "" })?;
        if self.low_zeros > 0 && self.lo < self.hi {
            write!(f, "%{}", 1_u64 << self.low_zeros)?;
        }
        Ok(())
    }
}
