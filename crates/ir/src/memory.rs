//! What a load or store touches: its width, its address, and the class of memory it is in.

use crate::{Kind, Range, Type};

/// A part of memory that no access of another class touches, such as one field of one struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AliasClass(pub u32);

impl AliasClass {
    /// The length that an allocator wrote in front of an array. It never changes.
    pub const LENGTH: Self = Self(0);
    /// Memory that does not change while the code runs.
    pub const READ_ONLY: Self = Self(1);
    /// The fixed fields of the [context](crate::context).
    pub const CONTEXT: Self = Self(2);
    /// The first class that a front end may give a meaning.
    pub const FIRST_FREE: Self = Self(3);

    /// Whether no store or call changes what a load of this class reads.
    pub fn is_immutable(self) -> bool {
        self == Self::LENGTH || self == Self::READ_ONLY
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

    /// The kind of value that a load gives and a store takes.
    pub fn kind(self) -> Kind {
        match self {
            Self::F32 => Kind::Single,
            Self::F64 => Kind::Float,
            Self::V128 | Self::V256 => Kind::Vector,
            _ => Kind::Int,
        }
    }

    /// The values that a load can give.
    pub fn ty(self) -> Type {
        let bits = 8 * self.bytes();
        match self {
            Self::I8 | Self::I16 | Self::I32 => {
                Type::Int(Range::new(-1 << (bits - 1), (1 << (bits - 1)) - 1))
            }
            Self::U8 | Self::U16 | Self::U32 => Type::Int(Range::new(0, (1 << bits) - 1)),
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

/// The fixed part of a load or store, whose address is `base + (index << shift) + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The class of memory.
    pub class: AliasClass,
    /// The width and kind.
    pub scalar: Scalar,
    /// How far the index is shifted, from 0 to 3.
    pub shift: u8,
    /// A constant number of bytes.
    pub offset: i32,
    /// Whether the address is valid whenever the base is not null, so that a load may run early.
    pub is_field: bool,
}

impl Access {
    /// An array's length, which stands just before the first element.
    pub const LENGTH: Self = Self::field(AliasClass::LENGTH, Scalar::I64, -8);

    /// A field of an object.
    pub const fn field(class: AliasClass, scalar: Scalar, offset: i32) -> Self {
        Self { class, scalar, shift: 0, offset, is_field: true }
    }

    /// An element of an array: the index counts elements.
    pub const fn element(class: AliasClass, scalar: Scalar) -> Self {
        Self { class, scalar, shift: scalar.shift(), offset: 0, is_field: false }
    }

    /// Any address, aligned for the scalar: the index counts bytes.
    pub const fn raw(class: AliasClass, scalar: Scalar, offset: i32) -> Self {
        Self { class, scalar, shift: 0, offset, is_field: false }
    }

    /// Whether the two share a byte, given the same base and index.
    pub fn overlaps(self, other: Self) -> bool {
        let end = |access: Self| i64::from(access.offset) + i64::from(access.scalar.bytes());
        self.shift != other.shift
            || (i64::from(self.offset) < end(other) && i64::from(other.offset) < end(self))
    }
}
