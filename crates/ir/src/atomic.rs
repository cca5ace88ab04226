//! Accesses that the optimizer must leave as they are: atomic and volatile ones, and fences.

use crate::{Kind, Scalar};

/// One such access. Each is a barrier to the optimizer, and the atomic ones are sequentially
/// consistent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    /// What it does.
    pub op: AtomicOp,
    /// The unsigned integer that memory holds, at an address that is a multiple of its size.
    pub scalar: Scalar,
}

/// What an [`Atomic`] does. Brackets list its inputs. Those that change memory and read it give
/// what it held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// `[]` Orders all accesses before it with all after it.
    Fence,
    /// `[address]`
    Load,
    /// `[address]` One plain load, which orders nothing for the processor.
    VolatileLoad,
    /// `[address, value]`
    Store,
    /// `[address, value]` One plain store.
    VolatileStore,
    /// `[address, value]`
    Swap,
    /// `[address, value]`
    Add,
    /// `[address, value]`
    And,
    /// `[address, value]`
    Or,
    /// `[address, value]`
    Xor,
    /// `[address, expected, value]` Stores the value if memory holds the expected one's low bits.
    CompareSwap,
}

impl AtomicOp {
    /// Each, with its name in the text form.
    pub const NAMES: [(Self, &str); 11] = [
        (Self::Fence, "fence"),
        (Self::Load, "load"),
        (Self::VolatileLoad, "volatileload"),
        (Self::Store, "store"),
        (Self::VolatileStore, "volatilestore"),
        (Self::Swap, "swap"),
        (Self::Add, "add"),
        (Self::And, "and"),
        (Self::Or, "or"),
        (Self::Xor, "xor"),
        (Self::CompareSwap, "compareswap"),
    ];

    /// Whether it both reads and writes.
    pub fn updates(self) -> bool {
        matches!(
            self,
            Self::Swap | Self::Add | Self::And | Self::Or | Self::Xor | Self::CompareSwap
        )
    }

    /// Whether it has a result, which has zeros above the scalar.
    pub fn reads(self) -> bool {
        self.updates() || matches!(self, Self::Load | Self::VolatileLoad)
    }
}

impl Atomic {
    /// The kind of its values and of its result.
    pub fn kind(self) -> Kind {
        if self.scalar.bytes() == 8 { Kind::I64 } else { Kind::I32 }
    }

    /// The kinds of its inputs after the control.
    pub fn inputs(self) -> impl Iterator<Item = Kind> {
        let count = match self.op {
            AtomicOp::Fence => 0,
            AtomicOp::Load | AtomicOp::VolatileLoad => 1,
            AtomicOp::CompareSwap => 3,
            _ => 2,
        };
        [Kind::I64, self.kind(), self.kind()].into_iter().take(count)
    }
}
