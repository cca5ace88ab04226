//! What the optimizer needs to know about the machine that code is for.

use seaway_ir::{Access, Kind, Lanes, Op, Width};

/// The abilities of a target.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// Whether its code generator does an operation whose last operand, or for a shift its first,
    /// is of this kind. Lowering builds the others out of those that [all have](Self::is_basic).
    pub has: fn(Op, Kind) -> bool,
    /// Whether it can add to memory and swap with it atomically. Any machine can compare and swap.
    pub has_atomic_updates: bool,
    /// Whether a `Switch` can be a jump through a table.
    pub has_jump_tables: bool,
    /// Whether a `Select` of integers needs no branch.
    pub has_select: bool,
    /// Whether loops may be copied to make them quicker.
    pub copies_loops: bool,
    /// Whether a number's first byte is its highest.
    pub is_big_endian: bool,
    /// Whether loads and stores work at any alignment.
    pub has_unaligned_access: bool,
    /// Whether one instruction can make an access, with an index or without.
    pub can_address: fn(Access, bool) -> bool,
    /// The widest vectors, if there are any. They load and store at any alignment.
    pub vectors: Option<Width>,
    /// Whether a vector operation is available.
    pub has_lanes: fn(Lanes) -> bool,
}

impl Machine {
    /// A machine with this process's byte order, every scalar operation, and no vectors.
    pub const PLAIN: Self = Self {
        has: |_, _| true,
        has_atomic_updates: false,
        has_jump_tables: true,
        has_select: true,
        copies_loops: true,
        is_big_endian: cfg!(target_endian = "big"),
        has_unaligned_access: true,
        can_address: |_, _| true,
        vectors: None,
        has_lanes: |_| false,
    };

    /// Whether every machine must have an operation. One with 64-bit arithmetic alone has those
    /// on 32 bits whose results do not depend on the upper halves of their registers.
    pub fn is_basic(op: Op, kind: Kind) -> bool {
        use Op::*;
        match op {
            Add | Sub | Mul | And | Or | Xor | Extend(_) | SignExtend | ZeroExtend | Truncate => {
                true
            }
            FAdd | FSub | FMul | FDiv | FNeg | FSqrt | Narrow | Widen | Bitcast(_) | Lanes(_) => {
                true
            }
            Select => kind.is_general(),
            Shl | Shr | Sar | UDiv | URem | ToFloat(_) => kind == Kind::I64,
            ToInt(result) => result == Kind::I64,
            _ => op.compares() && kind != Kind::I32,
        }
    }

    pub(crate) fn does(&self, op: Op, kind: Kind) -> bool {
        Self::is_basic(op, kind) || (self.has)(op, kind)
    }
}
