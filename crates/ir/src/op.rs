//! The operations, listed once, each with its inputs and its meaning.

use crate::{
    Access, ByteSetId, CasesId, FunctionId, ImportId, Kind, Lanes, Node, Scalar, Symbol, TrapKind,
};

/// Declares [`Op`]: first the operations with operands of their own, then one row for each plain
/// pure operation with its name in the text form, its input kinds and its result kind.
macro_rules! operations {
    (
        { $($special:tt)* }
        $($(#[$doc:meta])* $op:ident $name:literal ($($input:ident)*) $result:ident;)*
    ) => {
        /// What a node does. Brackets list its inputs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        // A plain tag, which the passes test all the time.
        #[repr(u8)]
        pub enum Op {
            $($special)*
            $($(#[$doc])* $op,)*
        }

        impl Op {
            /// The plain pure operations, with their names in the text form.
            pub const PLAIN: &[(Self, &str)] = &[$((Self::$op, $name)),*];

            /// The kinds of the inputs and of the result, for arithmetic.
            #[inline]
            pub fn signature(self) -> Option<(&'static [Kind], Kind)> {
                match self {
                    $(Self::$op => Some((&[$(Kind::$input),*], Kind::$result)),)*
                    Self::Extend(_) => Some((&[Kind::Int], Kind::Int)),
                    Self::Lanes(lanes) => Some(lanes.signature()),
                    _ => None,
                }
            }
        }
    };
}

operations! {
    {
        /// Where the function begins.
        Start,
        /// `[control...]` Where paths meet.
        Region,
        /// `[control, condition]` Goes to arm 0 if the condition is not zero, else to arm 1.
        If(Hint),
        /// `[control, value]` Goes to the arm of the value's case.
        Switch(CasesId),
        /// `[branch]` One way out of an `If` or a `Switch`.
        Arm(u32),
        /// `[control, value, limit]` Traps unless the value is below the limit, both unsigned.
        Check(TrapKind),
        /// `[control, base, index, value]` Writes the low bits of the value.
        Store(Access),
        /// `[control, argument...]`
        Call(Callee),
        /// `[control, from, to]` Its result is the first address of `from..to` whose byte is not
        /// in the set, or else `to`. The bytes are read-only memory, and `from` is at most `to`.
        Scan(ByteSetId),
        /// `[control, result...]` Leaves the function, with at most two results.
        Return,
        /// `[control]` Ends the run.
        Trap(TrapKind),

        /// `[start]` A parameter.
        Param(u32),
        /// `[call or scan]` One of its results.
        Result(u32),
        /// `[region, value...]` The value for the path by which the region was entered.
        Phi,
        /// `[control, base, index]` Reads memory as it is just after the control node.
        Load(Access),

        /// An integer constant.
        Int(i64),
        /// A double constant, by its bits.
        Float(u64),
        /// The address of the run's [context](crate::context).
        Context,
        /// The address of a function, an import or read-only data.
        Address(Symbol),
        /// `[value]` The integer as it would read back from memory of this width.
        Extend(Scalar),
        /// `[condition, then, otherwise]` One of two integers.
        Select,
        /// An operation on vectors.
        Lanes(Lanes),

        /// A node that gave way to another. Nothing in the graph uses it.
        Replaced(Node),
        /// A node that was deleted.
        Removed,
    }

    /// Wraps, as all integer arithmetic does.
    Add "add" (Int Int) Int;
    /// The difference.
    Sub "sub" (Int Int) Int;
    /// The low half of the product.
    Mul "mul" (Int Int) Int;
    /// The high half of the signed product.
    MulHigh "mulhigh" (Int Int) Int;
    /// Rounds toward zero; `x / 0` is 0.
    Div "div" (Int Int) Int;
    /// `a - a / b * b`, so `x % 0` is `x`.
    Rem "rem" (Int Int) Int;
    /// Bitwise and.
    And "and" (Int Int) Int;
    /// Bitwise or.
    Or "or" (Int Int) Int;
    /// Bitwise exclusive or.
    Xor "xor" (Int Int) Int;
    /// Shifts left. Counts are taken modulo 64.
    Shl "shl" (Int Int) Int;
    /// Shifts right, bringing in zeros.
    Shr "shr" (Int Int) Int;
    /// Shifts right, copying the sign.
    Sar "sar" (Int Int) Int;
    /// The number of the lowest bit that is set, or 64.
    TrailingZeros "ctz" (Int) Int;

    /// Gives 0 or 1, as all comparisons do.
    Eq "eq" (Int Int) Int;
    /// Not equal.
    Ne "ne" (Int Int) Int;
    /// Signed less than.
    Lt "lt" (Int Int) Int;
    /// Signed less than or equal.
    Le "le" (Int Int) Int;
    /// Unsigned less than.
    Below "below" (Int Int) Int;
    /// Unsigned less than or equal.
    BelowEq "beloweq" (Int Int) Int;

    /// One IEEE 754 operation, rounded to nearest, as all float arithmetic is.
    FAdd "fadd" (Float Float) Float;
    /// The difference.
    FSub "fsub" (Float Float) Float;
    /// The product.
    FMul "fmul" (Float Float) Float;
    /// The quotient.
    FDiv "fdiv" (Float Float) Float;
    /// Flips the sign.
    FNeg "fneg" (Float) Float;
    /// The square root.
    FSqrt "fsqrt" (Float) Float;
    /// False if either is NaN.
    FEq "feq" (Float Float) Int;
    /// True if either is NaN.
    FNe "fne" (Float Float) Int;
    /// False if either is NaN.
    FLt "flt" (Float Float) Int;
    /// False if either is NaN.
    FLe "fle" (Float Float) Int;

    /// The nearest double.
    ToFloat "tofloat" (Int) Float;
    /// Rounds toward zero. The result is unspecified for NaN and outside the integers' range.
    ToInt "toint" (Float) Int;
    /// The nearest single.
    Narrow "narrow" (Float) Single;
    /// The double of the same value.
    Widen "widen" (Single) Float;
}

/// Which way a branch usually goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Hint {
    /// Nothing is known.
    #[default]
    Even,
    /// The condition nearly always holds.
    Likely,
    /// The condition hardly ever holds.
    Unlikely,
}

/// What a call calls. All use the platform's C calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function of the module.
    Function(FunctionId),
    /// A function of the module that returns fresh, zeroed memory and changes nothing else that
    /// the caller reads. If the memory has a [length](Access::LENGTH), that is the first argument.
    /// The call is dropped when the memory is not needed.
    Allocator(FunctionId),
    /// A C function, by name.
    Import(ImportId),
    /// The function of the module whose address is the first argument.
    Indirect,
    /// The C function whose address is the first argument.
    Foreign,
    /// Starts a run. The arguments are a context, a function's address and up to four integers
    /// for it. The call returns when the function does, or traps.
    Enter,
}

impl Op {
    /// Whether the node is part of the flow of control.
    #[inline]
    pub fn is_control(self) -> bool {
        use Op::*;
        self.is_branch()
            || matches!(self, Start | Region | Arm(_) | Return | Trap(_))
            || matches!(self, Check(_) | Store(_) | Call(_) | Scan(_))
    }

    /// Whether the node has arms.
    #[inline]
    pub fn is_branch(self) -> bool {
        matches!(self, Self::If(_) | Self::Switch(_))
    }

    /// Whether the node is a value whose first input is the control node that it follows.
    #[inline]
    pub fn is_pinned(self) -> bool {
        matches!(self, Self::Param(_) | Self::Result(_) | Self::Phi | Self::Load(_))
    }

    /// Whether the node is a pure value that may be computed anywhere its inputs are known.
    #[inline]
    pub fn is_floating(self) -> bool {
        !(self.is_control() || self.is_pinned() || self.is_dead())
    }

    /// Whether the node is a value without inputs.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self, Self::Int(_) | Self::Float(_) | Self::Context | Self::Address(_))
    }

    /// Whether the node is no longer part of the graph.
    #[inline]
    pub fn is_dead(self) -> bool {
        matches!(self, Self::Replaced(_) | Self::Removed)
    }

    /// Whether the node is of one of the rare sorts that passes search a graph for.
    #[inline]
    pub fn is_landmark(self) -> bool {
        use Op::*;
        matches!(self, Call(_) | Scan(_) | Switch(_) | Address(_) | Div | Rem)
    }

    /// The function, import or data that the node names.
    #[inline]
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Self::Address(symbol) => Some(symbol),
            Self::Call(Callee::Function(id) | Callee::Allocator(id)) => Some(Symbol::Function(id)),
            Self::Call(Callee::Import(id)) => Some(Symbol::Import(id)),
            _ => None,
        }
    }

    /// Whether the two inputs may change places.
    #[inline]
    pub fn commutes(self) -> bool {
        use Op::*;
        matches!(self, Add | Mul | MulHigh | And | Or | Xor | Eq | Ne | FAdd | FMul | FEq | FNe)
    }

    /// Whether the node makes an integer of two others.
    #[inline]
    pub fn combines_ints(self) -> bool {
        use Op::*;
        self.compares_ints()
            || matches!(self, Add | Sub | Mul | MulHigh | Div | Rem)
            || matches!(self, And | Or | Xor | Shl | Shr | Sar)
    }

    /// Whether the node compares two integers.
    #[inline]
    pub fn compares_ints(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Below | Self::BelowEq)
    }

    /// Whether the node compares two doubles.
    #[inline]
    pub fn compares_floats(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe)
    }

    /// The comparison that holds of `(b, a)` exactly when this one does not hold of `(a, b)`.
    pub fn opposite(self) -> Option<Self> {
        use Op::*;
        Some(match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Le,
            Le => Lt,
            Below => BelowEq,
            BelowEq => Below,
            FEq => FNe,
            FNe => FEq,
            _ => return None,
        })
    }
}
