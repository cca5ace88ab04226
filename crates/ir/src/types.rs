//! The type lattice: what is known of a node's value.
//!
//! Addresses are integers, so nullness is the `nonzero` flag of a [`Range`].

use std::fmt;

/// The sort of register that a value needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A 64-bit integer or an address.
    Int,
    /// An IEEE 754 double.
    Float,
    /// An IEEE 754 single, which only loads, stores, calls and conversions handle.
    Single,
    /// Several integers or floats side by side.
    Vector,
}

/// A set of values that holds every value a node can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// The type of control nodes, which have no value.
    Control,
    /// An integer in a range.
    Int(Range),
    /// A double, with its bits if they are known.
    Float(Option<u64>),
    /// Any single.
    Single,
    /// Any vector.
    Vector,
}

impl Type {
    /// Any integer.
    pub const INT: Self = Self::Int(Range::ALL);
    /// Any integer but zero: an address that is not null.
    pub const NON_NULL: Self = Self::Int(Range { nonzero: true, ..Range::ALL });
    /// Zero or one.
    pub const BOOL: Self = Self::Int(Range::new(0, 1));
    /// Any double.
    pub const FLOAT: Self = Self::Float(None);

    /// The widest type of a kind.
    pub fn any(kind: Kind) -> Self {
        match kind {
            Kind::Int => Self::INT,
            Kind::Float => Self::FLOAT,
            Kind::Single => Self::Single,
            Kind::Vector => Self::Vector,
        }
    }

    /// The type that holds only the value with these bits, as nearly as the lattice can say.
    pub fn exactly(kind: Kind, bits: u64) -> Self {
        match kind {
            Kind::Int => Self::Int(Range::exactly(bits as i64)),
            Kind::Float => Self::Float(Some(bits)),
            Kind::Single | Kind::Vector => Self::any(kind),
        }
    }

    /// The kind of the values, or `None` for control.
    pub fn kind(self) -> Option<Kind> {
        match self {
            Self::Control => None,
            Self::Int(_) => Some(Kind::Int),
            Self::Float(_) => Some(Kind::Float),
            Self::Single => Some(Kind::Single),
            Self::Vector => Some(Kind::Vector),
        }
    }

    /// The range of an integer type. Other types give the whole range.
    pub fn range(self) -> Range {
        if let Self::Int(range) = self { range } else { Range::ALL }
    }

    /// The bits of the type's only value, if it has just one.
    pub fn constant(self) -> Option<u64> {
        match self {
            Self::Int(range) => range.constant().map(|value| value as u64),
            Self::Float(bits) => bits,
            _ => None,
        }
    }

    /// The smallest type that holds the values of both.
    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.union(b)),
            (Self::Float(a), Self::Float(b)) if a != b => Self::FLOAT,
            _ => self,
        }
    }

    /// What is known of a value that has both types. If there is no such value, `self`.
    pub fn refine(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.intersect(b).unwrap_or(a)),
            (Self::Float(None), Self::Float(_)) => other,
            _ => self,
        }
    }

    /// Whether every value of `other` is one of `self`.
    pub fn includes(self, other: Self) -> bool {
        self.union(other) == self
    }
}

/// The signed integers from `lo` to `hi`, perhaps without zero. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least value.
    pub lo: i64,
    /// The greatest value.
    pub hi: i64,
    /// Whether zero is left out; always so if it lies outside the bounds.
    pub nonzero: bool,
}

impl Range {
    /// Every 64-bit integer.
    pub const ALL: Self = Self::new(i64::MIN, i64::MAX);

    /// All of `lo..=hi`.
    pub const fn new(lo: i64, hi: i64) -> Self {
        Self { lo, hi, nonzero: lo > 0 || hi < 0 }
    }

    /// One value.
    pub const fn exactly(value: i64) -> Self {
        Self::new(value, value)
    }

    /// The results of wrapping arithmetic whose exact results are `lo..=hi`.
    pub fn wrapping(lo: i128, hi: i128) -> Self {
        match (i64::try_from(lo), i64::try_from(hi)) {
            (Ok(lo), Ok(hi)) => Self::new(lo, hi),
            _ => Self::ALL,
        }
    }

    /// The only value, if there is just one.
    pub fn constant(self) -> Option<i64> {
        (self.lo == self.hi).then_some(self.lo)
    }

    /// Whether a test of the value always goes one way, and which.
    pub fn truth(self) -> Option<bool> {
        (self.nonzero || self.lo == self.hi).then_some(self.nonzero)
    }

    /// Whether `value` is in the range.
    pub fn contains(self, value: i64) -> bool {
        (self.lo..=self.hi).contains(&value) && !(self.nonzero && value == 0)
    }

    /// Whether all values lie between the bounds of `outer`.
    pub fn within(self, outer: Self) -> bool {
        outer.lo <= self.lo && self.hi <= outer.hi
    }

    /// The least and greatest values when the bits are read as unsigned.
    pub fn unsigned(self) -> (u64, u64) {
        if self.lo >= 0 || self.hi < 0 {
            (self.lo as u64, self.hi as u64)
        } else {
            (u64::from(self.nonzero), u64::MAX)
        }
    }

    /// The smallest range that holds both.
    pub fn union(self, other: Self) -> Self {
        let nonzero = self.nonzero && other.nonzero;
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi), nonzero }
    }

    /// The values in both, if there are any.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let (lo, hi) = (self.lo.max(other.lo), self.hi.min(other.hi));
        let both = (lo <= hi).then_some(Self::new(lo, hi))?;
        if self.nonzero || other.nonzero { both.without(0) } else { Some(both) }
    }

    /// The range less one value, as nearly as a range can say, if anything is left.
    pub fn without(self, value: i64) -> Option<Self> {
        if self.constant() == Some(value) {
            return None;
        }
        let nonzero = self.nonzero || value == 0;
        let mut lo = self.lo + i64::from(self.lo == value);
        let mut hi = self.hi - i64::from(self.hi == value);
        if nonzero {
            lo += i64::from(lo == 0);
            hi -= i64::from(hi == 0);
        }
        Some(Self { lo, hi, nonzero: nonzero || lo > 0 || hi < 0 })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Control => f.write_str("control"),
            Self::INT => f.write_str("int"),
            Self::NON_NULL => f.write_str("nonnull"),
            Self::Int(Range { lo, hi, nonzero }) => {
                let gap = if nonzero && lo < 0 && hi > 0 { "!" } else { "" };
                let bound = |value: i64, open: i64| (value != open).then(|| value.to_string());
                let (lo, hi) = (bound(lo, i64::MIN), bound(hi, i64::MAX));
                write!(f, "{gap}{}..{}", lo.unwrap_or_default(), hi.unwrap_or_default())
            }
            Self::Float(_) => f.write_str("float"),
            Self::Single => f.write_str("single"),
            Self::Vector => f.write_str("vector"),
        }
    }
}
