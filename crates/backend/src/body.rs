//! A function as it was recorded: steps whose types are right, in blocks.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use seaway_ir::{Access, Atomic, Kind, Layout, Op, Position, Scalar, Signature};

use crate::Checked;
use crate::module::Named;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct StepId(u32);
entity_impl!(StepId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BlockId(u32);
entity_impl!(BlockId);

impl std::fmt::Debug for StepId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "step {}", self.0)
    }
}

impl std::fmt::Debug for BlockId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "block {}", self.0)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub steps: PrimaryMap<StepId, Step>,
    pub blocks: PrimaryMap<BlockId, BlockInfo>,
    pub variables: Vec<Kind>,
    /// The operands of all steps, and the successors of all blocks.
    pub operands: Vec<StepId>,
    pub successors: Vec<BlockId>,
    /// Once it is checked: the blocks that can run, in reverse postorder.
    pub order: Vec<BlockId>,
    /// The first position that was given.
    pub position: Position,
    pub has_second_returns: bool,
}

#[derive(Debug)]
pub(crate) struct Step {
    /// The builder's method.
    pub name: &'static str,
    pub action: Action,
    pub operands: Range<u32>,
    /// That of its value, if it has one.
    pub kind: Option<Kind>,
    /// Its block, unless its value can be used anywhere, and the next step there.
    pub block: PackedOption<BlockId>,
    pub next: PackedOption<StepId>,
    pub position: Position,
}

#[derive(Debug, Default)]
pub(crate) struct BlockInfo {
    pub first: PackedOption<StepId>,
    pub last: PackedOption<StepId>,
    pub has_ended: bool,
    pub successors: Range<u32>,
    pub is_cold: bool,
}

#[derive(Debug)]
pub(crate) enum Action {
    // These belong to no block.
    Param(usize),
    Constant(u64),
    /// With whether it is thread-local.
    Address(Named, bool),
    Slot(Layout),

    /// The operation on the operands, or for a negation or a complement with a constant too.
    Compute(Op),
    Overflows(Checked),
    /// To a scalar, with whether integers are signed.
    Convert(Scalar, bool),
    Get(usize),
    Set(usize),
    Load(Access),
    Store(Access),
    /// With the access that it stands for.
    Atomic(Atomic, Access),
    Copy(u32),
    Alloca,
    VaStart,
    VaArg,
    /// Without a function, the first operand is the address of one.
    Call(Option<usize>, Box<Signature>),

    // These end a block.
    TailCall(Option<usize>, Box<Signature>),
    Jump,
    Branch,
    /// The value of each successor after the first.
    Switch(Box<[i64]>),
    Return,
    Trap,
}

impl Action {
    pub fn needs_block(&self) -> bool {
        !matches!(self, Self::Param(_) | Self::Constant(_) | Self::Address(..) | Self::Slot(_))
    }

    pub fn ends_block(&self) -> bool {
        matches!(
            self,
            Self::TailCall(..)
                | Self::Jump
                | Self::Branch
                | Self::Switch(_)
                | Self::Return
                | Self::Trap
        )
    }
}

impl Body {
    pub fn operands_of(&self, step: &Step) -> &[StepId] {
        &self.operands[step.operands.start as usize..step.operands.end as usize]
    }

    pub fn successors_of(&self, block: BlockId) -> &[BlockId] {
        let Range { start, end } = self.blocks[block].successors;
        &self.successors[start as usize..end as usize]
    }

    pub fn steps_of(&self, block: BlockId) -> impl Iterator<Item = StepId> {
        std::iter::successors(self.blocks[block].first.expand(), |&step| {
            self.steps[step].next.expand()
        })
    }
}
