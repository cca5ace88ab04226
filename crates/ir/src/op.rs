//! The operations, each in one row: its name, its inputs, its result and its properties.

use crate::{
    Access, Atomic, ByteSetId, CasesId, FunctionId, ImportId, Kind, Lanes, Node, Scalar,
    SignatureId, SlotId, Symbol, TrapCode,
};

/// What a row allows as one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A control node.
    Control,
    /// An integer of either width.
    Int,
    /// An integer or a reference.
    General,
    /// A 64-bit integer or a reference.
    Address,
    /// A float of either width.
    Float,
    /// Any value but a vector.
    Value,
    /// A value of the same kind as the input before it.
    Same,
    /// A value of this kind.
    Is(Kind),
    /// Whatever the operation's fields call for. It ends the list.
    Rest,
}

impl Input {
    /// Whether a value of a kind suits, as far as that does not depend on other inputs.
    pub fn allows(self, kind: Kind) -> bool {
        match self {
            Self::Control => false,
            Self::Int => kind.is_int(),
            Self::General => kind.is_general(),
            Self::Address => matches!(kind, Kind::I64 | Kind::Ref),
            Self::Float => kind.is_float(),
            Self::Value => kind != Kind::Vector,
            Self::Is(wanted) => kind == wanted,
            Self::Same | Self::Rest => true,
        }
    }
}

// A node is exactly one of the first five.
const CONTROL: u16 = 1;
const PINNED: u16 = 1 << 1;
const PURE: u16 = 1 << 2;
const CONSTANT: u16 = 1 << 3;
const DEAD: u16 = 1 << 4;
const BRANCH: u16 = 1 << 5;
const EXIT: u16 = 1 << 6;
const WRITES: u16 = 1 << 7;
const COMMUTES: u16 = 1 << 8;
const ASSOCIATES: u16 = 1 << 9;
const COMPARES_INTS: u16 = 1 << 10;
const COMPARES_FLOATS: u16 = 1 << 11;
const DIVIDES: u16 = 1 << 12;
const SHIFTS: u16 = 1 << 13;
const SLOW: u16 = 1 << 14;

/// Declares [`Op`] from rows of `Variant(fields) "name" (inputs) -> kind [properties];`. The
/// kind's expression sees the fields, and the kind of the first input under the name given first.
macro_rules! operations {
    (|$first:ident| $(
        $(#[$doc:meta])* $op:ident $(($($field:ident: $ty:ty),*))? $name:literal
        ($($input:expr),*) $(-> $result:expr)?, [$($property:ident)*];
    )*) => {
        /// What a node does. Brackets list its inputs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        // A plain tag, which the passes test all the time.
        #[repr(u8)]
        pub enum Op {
            $($(#[$doc])* $op $(($($ty),*))?,)*
        }

        #[allow(unused_variables, reason = "few rows read their fields")]
        impl Op {
            /// The name of each row.
            pub const NAMES: &[&str] = &[$($name),*];

            /// The operations that have no fields.
            pub fn plain() -> impl Iterator<Item = Self> {
                [$(operations!(@plain $op $($($field)*)?)),*].into_iter().flatten()
            }

            /// The name in the text form.
            pub fn name(self) -> &'static str {
                match self { $(Self::$op { .. } => $name,)* }
            }

            /// What its inputs must be.
            pub fn inputs(self) -> &'static [Input] {
                use {Input::*, Kind::*};
                match self { $(Self::$op { .. } => &[$($input),*],)* }
            }

            /// The kind of its value, given that of its first input. It has none if it is
            /// control, or if its kind comes from elsewhere, as a phi's does.
            #[inline]
            pub fn result(self, $first: Kind) -> Option<Kind> {
                use Kind::*;
                match self { $(Self::$op $(($($field),*))? => None$(.or(Some($result)))?,)* }
            }

            // It is a table, but looks large until it is inlined.
            #[inline(always)]
            fn has(self, wanted: u16) -> bool {
                wanted & match self { $(Self::$op { .. } => 0 $(| $property)*,)* } != 0
            }
        }
    };
    (@plain $op:ident) => { Some(Self::$op) };
    (@plain $op:ident $($field:ident)+) => { None };
}

operations! { |first|
    /// Where the function begins.
    Start "start" (), [CONTROL];
    /// `[control...]` Where paths meet.
    Region "region" (Rest), [CONTROL];
    /// `[control, condition]` Goes to arm 0 if the condition is not zero, else to arm 1.
    If(hint: Hint) "if" (Control, General), [CONTROL BRANCH];
    /// `[control, value]` Goes to the arm of the value's case.
    Switch(cases: CasesId) "switch" (Control, Int), [CONTROL BRANCH];
    /// `[branch]` One way out of an `If` or a `Switch`.
    Arm(number: u32) "arm" (Control), [CONTROL];
    /// `[control, value, limit]` Traps unless the value is below the limit, both unsigned.
    Check(code: TrapCode) "check" (Control, Is(I64), Same), [CONTROL];
    /// `[control, base, index, value]` Writes the low bits of the value.
    Store(access: Access) "store" (Control, Address, Is(I64), Rest), [CONTROL WRITES];
    /// `[control, to, from]` Copies bytes between places that are the same or do not overlap.
    Copy(layout: Layout) "copy" (Control, Is(I64), Same), [CONTROL WRITES];
    /// `[control, operand...]`
    Atomic(atomic: Atomic) "atomic" (Control, Rest), [CONTROL WRITES];
    /// `[control, argument...]`
    Call(callee: Callee, signature: SignatureId) "call" (Control, Rest), [CONTROL WRITES];
    /// `[control, size]` Its result is so many bytes of the stack, aligned to 16, until the return.
    Alloca "alloca" (Control, Is(I64)), [CONTROL];
    /// `[control, list]` Points a C `va_list` at the function's first variable argument.
    VaStart "vastart" (Control, Is(I64)), [CONTROL WRITES];
    /// `[control, list]` Its result is the next argument of a `va_list`.
    VaArg(kind: Kind) "vaarg" (Control, Is(I64)), [CONTROL WRITES];
    /// `[control, from, to]` Its result is the first address of `from..to` whose byte is not in
    /// the set, or else `to`. The bytes are read-only memory, and `from` is at most `to`.
    Scan(set: ByteSetId) "scan" (Control, Is(I64), Same), [CONTROL];
    /// `[control, operand...]` An instruction of one target, by a number that only its code
    /// generator knows. It may have a result.
    Own(number: u8) "own" (Control, Rest), [CONTROL WRITES];
    /// `[control, result...]` Leaves the function.
    Return "return" (Control, Rest), [CONTROL EXIT];
    /// `[control, argument...]` Gives up the frame, and goes on in a function with the same
    /// results. Neither is variadic or has a context, and no aggregate is passed.
    TailCall(callee: Callee, signature: SignatureId) "tailcall" (Control, Rest), [CONTROL EXIT WRITES];
    /// `[control]` Ends the run: with a context by returning to the host, else by a signal.
    Trap(code: TrapCode) "trap" (Control), [CONTROL EXIT];

    /// `[start]` A parameter.
    Param(number: u32) "param" (Control), [PINNED];
    /// `[control]` One of the results of a call or its like.
    Result(number: u32) "result" (Control), [PINNED];
    /// `[region, value...]` The value for the path by which the region was entered.
    Phi "phi" (Control, Rest), [PINNED];
    /// `[control, base, index]` Reads memory as it is just after the control node.
    Load(access: Access) "load" (Control, Address, Is(I64)) -> access.kind, [PINNED];
    /// `[control, divisor]` The divisor, which keeps its division below the control node.
    Pin "pin" (Control, Int), [PINNED];

    /// An integer, or the null reference.
    Int(kind: Kind, value: i64) "int" () -> kind, [CONSTANT];
    /// A float, by its bits.
    Float(kind: Kind, bits: u64) "float" () -> kind, [CONSTANT];
    /// The address of the run's [context](crate::context).
    Context "context" () -> I64, [CONSTANT];
    /// The address of a function, an import or data.
    Address(symbol: Symbol) "address" () -> I64, [CONSTANT];
    /// The address of this thread's copy of thread-local data.
    ThreadAddress(symbol: Symbol) "thread" () -> I64, [CONSTANT];
    /// The address of a stack slot.
    Slot(slot: SlotId) "slot" () -> I64, [CONSTANT];

    /// Wraps, as all integer arithmetic does.
    Add "add" (Int, Same) -> first, [PURE COMMUTES ASSOCIATES];
    /// The difference.
    Sub "sub" (Int, Same) -> first, [PURE];
    /// The low half of the product.
    Mul "mul" (Int, Same) -> first, [PURE COMMUTES ASSOCIATES];
    /// The high half of the signed product.
    MulHigh "mulhigh" (Is(I64), Same) -> first, [PURE COMMUTES];
    /// The high half of the unsigned product.
    UMulHigh "umulhigh" (Is(I64), Same) -> first, [PURE COMMUTES];
    /// Rounds toward zero. A division may fault if its divisor is zero, or its quotient too
    /// large. So a divisor that can be 0 or -1 is a [`Pin`](Self::Pin).
    Div "div" (Int, Same) -> first, [PURE DIVIDES SLOW];
    /// `a - a / b * b`
    Rem "rem" (Int, Same) -> first, [PURE DIVIDES SLOW];
    /// The unsigned quotient.
    UDiv "udiv" (Int, Same) -> first, [PURE DIVIDES SLOW];
    /// The unsigned remainder.
    URem "urem" (Int, Same) -> first, [PURE DIVIDES SLOW];
    /// Bitwise and.
    And "and" (Int, Same) -> first, [PURE COMMUTES ASSOCIATES];
    /// Bitwise or.
    Or "or" (Int, Same) -> first, [PURE COMMUTES ASSOCIATES];
    /// Bitwise exclusive or.
    Xor "xor" (Int, Same) -> first, [PURE COMMUTES ASSOCIATES];
    /// Shifts left. Counts are taken modulo the width.
    Shl "shl" (Int, Int) -> first, [PURE SHIFTS];
    /// Shifts right, bringing in zeros.
    Shr "shr" (Int, Int) -> first, [PURE SHIFTS];
    /// Shifts right, copying the sign.
    Sar "sar" (Int, Int) -> first, [PURE SHIFTS];
    /// Rotates left.
    Rotate "rotl" (Int, Int) -> first, [PURE SHIFTS];
    /// The number of the lowest bit that is set, or the width.
    TrailingZeros "ctz" (Int) -> first, [PURE];
    /// How many zeros stand above the highest bit that is set, or the width.
    LeadingZeros "clz" (Int) -> first, [PURE];
    /// How many bits are set.
    CountOnes "popcnt" (Int) -> first, [PURE];
    /// The bytes in the opposite order.
    ByteSwap "bswap" (Int) -> first, [PURE];
    /// `[value]` The integer as it would read back from narrower memory.
    Extend(scalar: Scalar) "extend" (Int) -> first, [PURE];
    /// The same signed number in 64 bits.
    SignExtend "sext" (Is(I32)) -> I64, [PURE];
    /// The same unsigned number in 64 bits.
    ZeroExtend "zext" (Is(I32)) -> I64, [PURE];
    /// The low 32 bits.
    Truncate "trunc" (Is(I64)) -> I32, [PURE];
    /// The same integer, in a way that a target's verifier cannot follow. Each comparison that
    /// uses it has a copy of its own.
    Opaque "opaque" (Int) -> first, [PURE];

    /// Gives 0 or 1, as wide as its operands, as all comparisons do.
    Eq "eq" (General, Same) -> first.as_int(), [PURE COMMUTES COMPARES_INTS];
    /// Not equal.
    Ne "ne" (General, Same) -> first.as_int(), [PURE COMMUTES COMPARES_INTS];
    /// Signed less than.
    Lt "lt" (Int, Same) -> first, [PURE COMPARES_INTS];
    /// Signed less than or equal.
    Le "le" (Int, Same) -> first, [PURE COMPARES_INTS];
    /// Unsigned less than.
    Below "below" (Int, Same) -> first, [PURE COMPARES_INTS];
    /// Unsigned less than or equal.
    BelowEq "beloweq" (Int, Same) -> first, [PURE COMPARES_INTS];
    /// `[condition, then, otherwise]` One of two values.
    Select "select" (General, Value, Same), [PURE];

    /// One IEEE 754 operation, rounded to nearest, as all float arithmetic is.
    FAdd "fadd" (Float, Same) -> first, [PURE COMMUTES];
    /// The difference.
    FSub "fsub" (Float, Same) -> first, [PURE];
    /// The product.
    FMul "fmul" (Float, Same) -> first, [PURE COMMUTES];
    /// The quotient.
    FDiv "fdiv" (Float, Same) -> first, [PURE SLOW];
    /// The second operand if it is less or the first is NaN, else the first.
    FMin "fmin" (Float, Same) -> first, [PURE];
    /// The second operand if it is greater or the first is NaN, else the first.
    FMax "fmax" (Float, Same) -> first, [PURE];
    /// Flips the sign.
    FNeg "fneg" (Float) -> first, [PURE];
    /// Clears the sign.
    FAbs "fabs" (Float) -> first, [PURE];
    /// The square root.
    FSqrt "fsqrt" (Float) -> first, [PURE SLOW];
    /// Rounds down to a whole number.
    Floor "floor" (Float) -> first, [PURE];
    /// Rounds up.
    Ceil "ceil" (Float) -> first, [PURE];
    /// Rounds toward zero.
    FTrunc "ftrunc" (Float) -> first, [PURE];
    /// Rounds to the nearest whole number, and a tie to the even one.
    Nearest "nearest" (Float) -> first, [PURE];
    /// False if either is NaN.
    FEq "feq" (Float, Same) -> first.as_int(), [PURE COMMUTES COMPARES_FLOATS];
    /// True if either is NaN.
    FNe "fne" (Float, Same) -> first.as_int(), [PURE COMMUTES COMPARES_FLOATS];
    /// False if either is NaN.
    FLt "flt" (Float, Same) -> first.as_int(), [PURE COMPARES_FLOATS];
    /// False if either is NaN.
    FLe "fle" (Float, Same) -> first.as_int(), [PURE COMPARES_FLOATS];

    /// The float nearest to a signed integer.
    ToFloat(kind: Kind) "tofloat" (Int) -> kind, [PURE];
    /// The float nearest to an unsigned integer.
    UnsignedToFloat(kind: Kind) "utofloat" (Int) -> kind, [PURE];
    /// Rounds toward zero. The result is unspecified for NaN and outside the integer's range.
    ToInt(kind: Kind) "toint" (Float) -> kind, [PURE];
    /// The same for an unsigned integer.
    ToUnsigned(kind: Kind) "tounsigned" (Float) -> kind, [PURE];
    /// The nearest single.
    Narrow "narrow" (Is(F64)) -> F32, [PURE];
    /// The double of the same value.
    Widen "widen" (Is(F32)) -> F64, [PURE];
    /// The same bits as another kind of the same width.
    Bitcast(kind: Kind) "bitcast" (Value) -> kind, [PURE];
    /// An operation on vectors.
    Lanes(lanes: Lanes) "lanes" (Rest) -> lanes.signature().1, [PURE];

    /// A node that gave way to another. Nothing in the graph uses it.
    Replaced(by: Node) "replaced" (), [DEAD];
    /// A node that was deleted.
    Removed "removed" (), [DEAD];
}

/// The size and the alignment of some memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The size.
    pub size: u32,
    /// A power of two.
    pub align: u32,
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

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function of the module.
    Function(FunctionId),
    /// A function of the module that returns fresh, zeroed memory and changes nothing else that
    /// the caller reads. Its first argument is the object's [size](crate::Facts::SIZE). The call
    /// is dropped when the memory is not needed.
    Allocator(FunctionId),
    /// A function of another module, by name.
    Import(ImportId),
    /// The function whose address is the first input after the control.
    Indirect,
    /// Starts a run. The arguments are a context, a function's address and up to four integers
    /// for it. The call returns when the function does, or traps.
    Enter,
}

/// Declares a method of [`Op`] for each set of properties.
macro_rules! predicates {
    ($($(#[$doc:meta])* $method:ident $properties:expr;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $method(self) -> bool {
            self.has($properties)
        }
    )*};
}

impl Op {
    predicates! {
        /// Whether the node is part of the flow of control.
        is_control CONTROL;
        /// Whether the node is a value whose first input is the control node that it follows.
        is_pinned PINNED;
        /// Whether the node is a value that may be computed anywhere its inputs are known.
        is_floating PURE | CONSTANT;
        /// Whether the node is a value without inputs.
        is_constant CONSTANT;
        /// Whether the node is no longer part of the graph.
        is_dead DEAD;
        /// Whether the node has arms.
        is_branch BRANCH;
        /// Whether nothing follows the node.
        is_exit EXIT;
        /// Whether the node may change memory.
        may_write WRITES;
        /// Whether the two inputs may change places.
        commutes COMMUTES;
        /// Whether a chain of it may be bracketed in any way.
        associates ASSOCIATES;
        /// Whether the node compares two integers or references.
        compares_ints COMPARES_INTS;
        /// Whether the node compares two floats.
        compares_floats COMPARES_FLOATS;
        /// Whether the node is a comparison.
        compares COMPARES_INTS | COMPARES_FLOATS;
        /// Whether the node is an integer division or remainder.
        divides DIVIDES;
        /// Whether the second input is a count of bits, which is taken modulo the width.
        shifts SHIFTS;
        /// Whether it takes a processor ten times as long as a sum, or more.
        is_slow SLOW;
    }

    /// The function, import or data that the node names.
    #[inline]
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Self::Address(symbol) | Self::ThreadAddress(symbol) => Some(symbol),
            Self::Call(callee, _) | Self::TailCall(callee, _) => match callee {
                Callee::Function(id) | Callee::Allocator(id) => Some(Symbol::Function(id)),
                Callee::Import(id) => Some(Symbol::Import(id)),
                Callee::Indirect | Callee::Enter => None,
            },
            _ => None,
        }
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
