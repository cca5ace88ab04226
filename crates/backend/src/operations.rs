//! The operations on values, each with what it is on integers and on floats.

use seaway_ir::{AtomicOp, Kind, Op};

use crate::Checks;

/// Declares a public enum from rows of `Variant integers floats;`, where `None` allows none.
macro_rules! operations {
    ($(#[$doc:meta])* $name:ident { $($(#[$row:meta])* $variant:ident $int:expr, $float:expr;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$row])* $variant,)*
        }

        impl $name {
            pub(crate) fn on(self, kind: Kind) -> Checks<Op> {
                let [int, float]: [Option<Op>; 2] = match self {
                    $(Self::$variant => [$int.into(), $float.into()],)*
                };
                let op = if kind.is_int() { int } else { float };
                op.ok_or_else(|| format!("`{self:?}` does not take an {}", kind.name()))
            }
        }
    };
}

operations! {
    /// An operation on two values of one type. Integers wrap, and floats follow IEEE 754.
    Binary {
        /// The sum.
        Add Op::Add, Op::FAdd;
        /// The difference.
        Sub Op::Sub, Op::FSub;
        /// The product.
        Mul Op::Mul, Op::FMul;
        /// The quotient. For integers it is signed, rounds toward zero, and traps if the divisor
        /// is zero or the quotient does not fit.
        Div Op::Div, Op::FDiv;
        /// The signed remainder, which traps if the divisor is zero.
        Rem Op::Rem, None;
        /// The unsigned quotient, which does too.
        UnsignedDiv Op::UDiv, None;
        /// The unsigned remainder, which does too.
        UnsignedRem Op::URem, None;
        /// Bitwise and.
        And Op::And, None;
        /// Bitwise or.
        Or Op::Or, None;
        /// Bitwise exclusive or.
        Xor Op::Xor, None;
        /// Shifts left. A count is an integer of either type, and is taken modulo the width.
        Shl Op::Shl, None;
        /// Shifts right, copying the sign.
        Shr Op::Sar, None;
        /// Shifts right, bringing in zeros.
        UnsignedShr Op::Shr, None;
        /// Rotates left.
        Rotate Op::Rotate, None;
        /// The lesser float, or the one that is no NaN.
        Min None, Op::FMin;
        /// The greater float, or the one that is no NaN.
        Max None, Op::FMax;
    }
}

operations! {
    /// An operation on one value, whose result is of the same type.
    Unary {
        /// The negation.
        Neg Op::Sub, Op::FNeg;
        /// Flips each bit.
        Not Op::Xor, None;
        /// How many zeros stand above the highest one; for zero, the width.
        LeadingZeros Op::LeadingZeros, None;
        /// How many stand below the lowest.
        TrailingZeros Op::TrailingZeros, None;
        /// How many bits are set.
        CountOnes Op::CountOnes, None;
        /// The bytes in the opposite order.
        SwapBytes Op::ByteSwap, None;
        /// A float's magnitude.
        Abs None, Op::FAbs;
        /// The square root.
        Sqrt None, Op::FSqrt;
        /// Rounds down.
        Floor None, Op::Floor;
        /// Rounds up.
        Ceil None, Op::Ceil;
        /// Rounds toward zero.
        Trunc None, Op::FTrunc;
        /// Rounds to the nearest whole number, and a tie to the even one.
        Nearest None, Op::Nearest;
    }
}

operations! {
    /// A comparison of two values of one type. Only `Ne` holds of a NaN.
    Compare {
        /// Equal.
        Eq Op::Eq, Op::FEq;
        /// Not equal.
        Ne Op::Ne, Op::FNe;
        /// Less. For integers this and the next three are signed.
        Lt Op::Lt, Op::FLt;
        /// Less or equal.
        Le Op::Le, Op::FLe;
        /// Greater.
        Gt Op::Lt, Op::FLt;
        /// Greater or equal.
        Ge Op::Le, Op::FLe;
        /// Less, as unsigned integers.
        UnsignedLt Op::Below, None;
        /// Less or equal.
        UnsignedLe Op::BelowEq, None;
        /// Greater.
        UnsignedGt Op::Below, None;
        /// Greater or equal.
        UnsignedGe Op::BelowEq, None;
    }
}

impl Compare {
    /// Whether its operation takes the operands in the opposite order.
    pub(crate) fn is_mirrored(self) -> bool {
        matches!(self, Self::Gt | Self::Ge | Self::UnsignedGt | Self::UnsignedGe)
    }
}

operations! {
    /// Arithmetic on integers that tells whether it has overflowed.
    Checked {
        /// The signed sum.
        Add Op::Add, None;
        /// The signed difference.
        Sub Op::Sub, None;
        /// The signed product.
        Mul Op::Mul, None;
        /// The unsigned sum.
        UnsignedAdd Op::Add, None;
        /// The unsigned difference.
        UnsignedSub Op::Sub, None;
        /// The unsigned product.
        UnsignedMul Op::Mul, None;
    }
}

/// What an atomic update makes of an integer in memory and a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Update {
    /// The value.
    Swap,
    /// Their sum.
    Add,
    /// Their bitwise and.
    And,
    /// Their bitwise or.
    Or,
    /// Their bitwise exclusive or.
    Xor,
}

impl Update {
    pub(crate) fn op(self) -> AtomicOp {
        match self {
            Self::Swap => AtomicOp::Swap,
            Self::Add => AtomicOp::Add,
            Self::And => AtomicOp::And,
            Self::Or => AtomicOp::Or,
            Self::Xor => AtomicOp::Xor,
        }
    }
}
