//! The kinds of registers and constants, by which an operand says what may stand for it.

use super::constant::LITERAL;
use super::register::{self, A0, EXEC, LDS_DIRECT, V0};
use crate::amdgpu::gpu::Set;

/// A set of kinds of registers and constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Accepts(u16);

impl Accepts {
    pub const NOTHING: Self = Self(0);
    pub const VECTOR: Self = Self(1);
    pub const ACCUMULATOR: Self = Self(1 << 1);
    /// The scalar registers that are not singled out below.
    pub const PLAIN: Self = Self(1 << 2);
    pub const M0: Self = Self(1 << 3);
    pub const EXEC: Self = Self(1 << 4).or(Self::EXEC_HI);
    /// Its code stands for `off` in some fields.
    pub const EXEC_HI: Self = Self(1 << 10);
    pub const NULL: Self = Self(1 << 5);
    /// `src_scc` and the others that can only be read.
    pub const STATE: Self = Self(1 << 6);
    pub const LDS: Self = Self(1 << 7);
    pub const INLINE: Self = Self(1 << 8);
    pub const LITERAL: Self = Self(1 << 9);

    pub const SCALAR: Self = Self::PLAIN.or(Self::M0).or(Self::EXEC).or(Self::NULL).or(Self::STATE);
    pub const CONSTANT: Self = Self::INLINE.or(Self::LITERAL);
    pub const ANY: Self = Self::VECTOR.or(Self::SCALAR).or(Self::LDS).or(Self::CONSTANT);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn but(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NOTHING }
    }

    #[inline]
    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The kind of what a code names.
    #[inline]
    pub fn of(code: u16, set: Set) -> Self {
        match code {
            A0.. => Self::ACCUMULATOR,
            V0.. => Self::VECTOR,
            ..124 => Self::PLAIN,
            124 | 125 if code == register::m0(set) => Self::M0,
            124 | 125 => Self::NULL,
            EXEC => Self::EXEC.but(Self::EXEC_HI),
            127 => Self::EXEC_HI,
            128..=208 | 240..=248 => Self::INLINE,
            LDS_DIRECT => Self::LDS,
            LITERAL => Self::LITERAL,
            _ => Self::STATE,
        }
    }

    /// Words to follow "expected".
    pub fn describe(self) -> &'static str {
        match (self.has(Self::VECTOR), self.has(Self::PLAIN), self.has(Self::INLINE)) {
            (true, true, _) => "a register or a constant",
            (true, false, true) => "a vector register or a constant",
            (true, false, false) => "a vector register",
            (false, true, true) => "a scalar register or a constant",
            (false, true, false) => "a scalar register",
            (false, false, true) => "`m0` or a constant",
            _ if self.has(Self::ACCUMULATOR) => "an accumulation register",
            _ => "`null`",
        }
    }
}
