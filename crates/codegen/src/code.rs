//! A function as machine instructions over virtual registers, which is what the allocator reads.

use std::ops::Range;

use regalloc2::{Block, Inst, InstRange, Operand, PReg, PRegSet, RegClass, VReg};
use seaway_ir::{CasesId, Kind, Node, TrapKind};
use smallvec::SmallVec;

use crate::backend::Backend;
use crate::buffer::Reference;

/// What an instruction does. All but the first two mean the same on every machine.
pub(crate) enum Action<B: Backend> {
    Machine(B::Op),
    /// Goes to the block's first successor if the test holds, else to its second.
    Branch(B::Test),
    Jump,
    /// Its operands are an index that the cases cover, and two spare registers.
    Table(CasesId),
    /// Defines the parameters that arrive in registers.
    Params,
    /// Reads a parameter from the stack.
    LoadParam(u32, Kind),
    /// Puts an argument on the stack.
    StoreArgument(u32, Kind),
    Call {
        target: CallTarget,
        floats: FloatArguments,
        clobbers: Box<PRegSet>,
    },
    Return,
    Trap(TrapKind),
}

#[derive(Clone, Copy)]
pub(crate) enum CallTarget {
    Named(Reference),
    /// In the convention's register for that. It may be a C function.
    Register(PReg),
}

/// Which arguments of a call are in float registers, with a bit for each of the first sixteen.
#[derive(Clone, Copy, Default)]
pub(crate) struct FloatArguments {
    pub count: u8,
    pub doubles: u16,
    pub singles: u16,
}

impl FloatArguments {
    pub fn add(&mut self, index: u32, kind: Kind) {
        let bit = 1_u16.unbounded_shl(index);
        match kind {
            Kind::Int => return,
            Kind::Single => self.singles |= bit,
            Kind::Float | Kind::Vector => self.doubles |= bit,
        }
        self.count += 1;
    }
}

pub(crate) struct Instruction<B: Backend> {
    pub action: Action<B>,
    pub operands: Range<u32>,
    /// What it was selected for.
    pub node: Node,
}

#[derive(Clone, Default)]
pub(crate) struct CodeBlock {
    pub instructions: Range<u32>,
    pub predecessors: SmallVec<[Block; 2]>,
    pub successors: SmallVec<[Block; 2]>,
    /// The phis.
    pub params: SmallVec<[VReg; 4]>,
    /// The values for the phis of the block that this one jumps to.
    pub arguments: SmallVec<[VReg; 4]>,
    pub is_cold: bool,
}

/// Blocks have the numbers that they had in the schedule.
pub(crate) struct Code<B: Backend> {
    pub blocks: Vec<CodeBlock>,
    pub instructions: Vec<Instruction<B>>,
    pub operands: Vec<Operand>,
    pub register_count: usize,
    /// The size of the widest value in a float register.
    pub float_bytes: u32,
    /// The room that the arguments of calls need on the stack, if there are calls.
    pub argument_bytes: Option<u32>,
}

impl<B: Backend> Code<B> {
    pub fn operands_of(&self, instruction: &Instruction<B>) -> &[Operand] {
        &self.operands[instruction.operands.start as usize..instruction.operands.end as usize]
    }

    /// Proves that each operand gets the value that it names, unless the function is very large.
    #[cfg(feature = "checker")]
    pub fn check(
        &self,
        allocation: &regalloc2::Output,
        registers: &crate::backend::Registers,
    ) -> Result<(), String> {
        // The checker's time grows with blocks times values.
        if self.blocks.len().max(100) * self.register_count > 400_000 {
            return Ok(());
        }
        let of_class = |class| {
            registers
                .allocatable
                .into_iter()
                .filter(|register| register.class() as u8 == class)
                .collect()
        };
        let machine = regalloc2::MachineEnv {
            preferred_regs_by_class: [0, 1, 2].map(of_class),
            non_preferred_regs_by_class: [PRegSet::empty(); 3],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let mut checker = regalloc2::checker::Checker::new(self, &machine);
        checker.prepare(allocation);
        checker.run().map_err(|faults| format!("{faults:?}"))
    }
}

impl<B: Backend> regalloc2::Function for Code<B> {
    fn num_insts(&self) -> usize {
        self.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = &self.blocks[block.index()].instructions;
        InstRange::new(Inst(range.start), Inst(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.instructions[inst.index()].action, Action::Return | Action::Trap(_))
    }

    fn is_branch(&self, inst: Inst) -> bool {
        let action = &self.instructions[inst.index()].action;
        matches!(action, Action::Branch(_) | Action::Jump | Action::Table(_))
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.operands_of(&self.instructions[inst.index()])
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        match &self.instructions[inst.index()].action {
            Action::Call { clobbers, .. } => **clobbers,
            _ => PRegSet::empty(),
        }
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Int { 1 } else { self.float_bytes as usize / 8 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
