//! What a load or store touches: its width, its address, and the class of memory it is in.

use crate::{Kind, Range, Type};

/// A part of memory that no access of another class touches, such as one field of one struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AliasClass(pub u32);

impl AliasClass {
    /// Memory that does not change once it can be read. A store to it gives its first value.
    pub const READ_ONLY: Self = Self(0);
    /// Memory as C has it. Copies, aggregates and variable arguments are in this class.
    pub const UNTYPED: Self = Self(1);
    /// The first class that a front end may give a meaning.
    pub const FIRST_FREE: Self = Self(2);
    /// The classes from here on are the optimizer's, for objects whose every use it knows.
    pub const FIRST_RESERVED: Self = Self(1 << 30);

    /// Whether no store or call changes what a load of this class reads.
    pub fn is_invariant(self) -> bool {
        self == Self::READ_ONLY
    }
}

/// How a value is laid out in memory, in the target's byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
    /// A vector of 16 bytes.
    V128,
    /// A vector of 32 bytes.
    V256,
}

impl Scalar {
    /// Every scalar, with its name in the text form.
    pub const NAMES: [(Self, &str); 11] = [
        (Self::I8, "i8"),
        (Self::U8, "u8"),
        (Self::I16, "i16"),
        (Self::U16, "u16"),
        (Self::I32, "i32"),
        (Self::U32, "u32"),
        (Self::I64, "i64"),
        (Self::F32, "f32"),
        (Self::F64, "f64"),
        (Self::V128, "v128"),
        (Self::V256, "v256"),
    ];

    /// The name in the text form.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    /// The base-2 logarithm of the size.
    pub const fn shift(self) -> u8 {
        match self {
            Self::I8 | Self::U8 => 0,
            Self::I16 | Self::U16 => 1,
            Self::I32 | Self::U32 | Self::F32 => 2,
            Self::I64 | Self::F64 => 3,
            Self::V128 => 4,
            Self::V256 => 5,
        }
    }

    /// The size in bytes.
    pub const fn bytes(self) -> u32 {
        1 << self.shift()
    }

    /// The widest kind of value that a load can give and a store take.
    pub const fn kind(self) -> Kind {
        match self {
            Self::F32 => Kind::F32,
            Self::F64 => Kind::F64,
            Self::V128 | Self::V256 => Kind::Vector,
            _ => Kind::I64,
        }
    }

    /// What holds all of a scalar value of a kind.
    pub fn of(kind: Kind) -> Self {
        match kind {
            Kind::I32 => Self::I32,
            Kind::I64 | Kind::Ref => Self::I64,
            Kind::F32 => Self::F32,
            Kind::F64 => Self::F64,
            Kind::Vector => Self::V128,
        }
    }

    /// The unsigned integer of `1 << shift` bytes, up to eight.
    pub fn unsigned(shift: u8) -> Self {
        [Self::U8, Self::U16, Self::U32, Self::I64][usize::from(shift)]
    }

    /// Whether a load extends its sign.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// The values that a load can give.
    pub fn ty(self) -> Type {
        let bits = 8 * self.bytes();
        match self {
            Self::I8 | Self::I16 | Self::I32 => {
                Type::int(Range::new(-1 << (bits - 1), (1 << (bits - 1)) - 1))
            }
            Self::U8 | Self::U16 | Self::U32 => Type::int(Range::new(0, (1 << bits) - 1)),
            _ => Type::any(self.kind()),
        }
    }

    /// What an integer reads back as, after it is stored at this width.
    pub fn wrap(self, value: i64) -> i64 {
        match self {
            Self::I8 => (value as i8).into(),
            Self::U8 => (value as u8).into(),
            Self::I16 => (value as i16).into(),
            Self::U16 => (value as u16).into(),
            Self::I32 => (value as i32).into(),
            Self::U32 => (value as u32).into(),
            _ => value,
        }
    }
}

/// What a front end promises of an access, as a set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts(u8);

impl Facts {
    /// Nothing.
    pub const NONE: Self = Self(0);
    /// The address is valid whenever the base is not null, so a load may run early.
    pub const SPECULATABLE: Self = Self(1);
    /// The type that is [assumed](crate::Builder::assume_loaded) of a load holds even then.
    pub const TYPED: Self = Self(2);
    /// It reads the size of the object at its base: a [`Type::SIZE`], and for a fresh object what
    /// its [allocator](crate::Callee::Allocator) was asked for.
    pub const SIZE: Self = Self(4);

    /// Each fact, with its name in the text form.
    pub const NAMES: [(Self, &str); 3] =
        [(Self::SPECULATABLE, "speculatable"), (Self::TYPED, "typed"), (Self::SIZE, "size")];

    /// The facts of both.
    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether all of `other` are among them.
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// The fixed part of a load or store, whose address is `base + (index << shift) + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The class of memory.
    pub class: AliasClass,
    /// What memory holds.
    pub scalar: Scalar,
    /// The kind of the value that is loaded or stored. An integer may be wider than its scalar.
    pub kind: Kind,
    /// How far the index is shifted, from 0 to 3.
    pub shift: u8,
    /// A constant number of bytes.
    pub offset: i32,
    /// What is promised of it.
    pub facts: Facts,
}

impl Access {
    /// Any address, aligned for the scalar: the index counts bytes.
    pub const fn raw(class: AliasClass, scalar: Scalar, offset: i32) -> Self {
        Self { class, scalar, kind: scalar.kind(), shift: 0, offset, facts: Facts::NONE }
    }

    /// A field of an object, which may be loaded early.
    pub const fn field(class: AliasClass, scalar: Scalar, offset: i32) -> Self {
        Self::raw(class, scalar, offset).with(Facts::SPECULATABLE)
    }

    /// An element of an array: the index counts elements.
    pub const fn element(class: AliasClass, scalar: Scalar) -> Self {
        Self { shift: scalar.shift(), ..Self::raw(class, scalar, 0) }
    }

    /// The same with more promises.
    pub const fn with(self, facts: Facts) -> Self {
        Self { facts: self.facts.and(facts), ..self }
    }

    /// Another scalar at the same address.
    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self { scalar, kind: scalar.kind(), ..self }
    }

    /// Whether a load may run wherever its base is not null.
    pub fn is_speculatable(self) -> bool {
        self.facts.has(Facts::SPECULATABLE)
    }

    /// The values that a load can give.
    pub fn ty(self) -> Type {
        match self.scalar.bytes() * 8 < self.kind.bits() {
            true => Type::new(self.kind, self.scalar.ty().range()),
            false if self.facts.has(Facts::SIZE) => Type::SIZE,
            false => Type::any(self.kind),
        }
    }

    /// Whether the two share a byte, given the same base and index.
    pub fn overlaps(self, other: Self) -> bool {
        let end = |access: Self| i64::from(access.offset) + i64::from(access.scalar.bytes());
        self.shift != other.shift
            || (i64::from(self.offset) < end(other) && i64::from(other.offset) < end(self))
    }
}
