//! Puts an allocation in the terms of `regalloc2`, whose checker follows values through it.

use regalloc2::checker::Checker;
use regalloc2::{
    self as theirs, Block, Edit, Inst, InstRange, MachineEnv, Operand, OperandConstraint,
    OperandKind, Output, PRegSet, ProgPoint, RegClass, SpillSlot, VReg,
};
use seaway_opt::Cfg;

use super::Allocation;
use crate::backend::{Backend, Location, Registers};
use crate::code::{Action, Code};

/// The checker's time grows with blocks times values, so it is spared more than this many.
const MAX_WORK: usize = 400_000;

/// Proves that each operand gets the value that it names. Says whether it did: it leaves out a
/// function that is very large.
pub(crate) fn check<B: Backend>(
    code: &Code<B>,
    cfg: &Cfg,
    allocation: &Allocation,
    registers: &Registers,
) -> Result<bool, String> {
    if code.blocks.len().max(100) * code.register_count > MAX_WORK {
        return Ok(false);
    }
    let of_class = |class| {
        let all = registers.allocatable.into_iter();
        all.filter(|register| register.class() as u8 == class).collect()
    };
    let machine = MachineEnv {
        preferred_regs_by_class: [0, 1, 2].map(of_class),
        non_preferred_regs_by_class: [PRegSet::empty(); 3],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    };
    let renumbered =
        |blocks: &[seaway_opt::Block]| blocks.iter().map(|block| Block(block.as_u32())).collect();
    let function = Function {
        code,
        caller_saved: registers.caller_saved,
        predecessors: cfg.blocks.values().map(|info| renumbered(&info.predecessors)).collect(),
        successors: cfg.blocks.values().map(|info| renumbered(&info.successors)).collect(),
    };
    let mut checker = Checker::new(&function, &machine);
    checker.prepare(&output(code, allocation));
    checker.run().map(|()| true).map_err(|faults| format!("{faults:?}"))
}

fn output<B: Backend>(code: &Code<B>, allocation: &Allocation) -> Output {
    let mut output = Output::default();
    for instruction in &code.instructions {
        output.inst_alloc_offsets.push(output.allocs.len() as u32);
        let registers = instruction.share(&allocation.registers);
        output.allocs.extend(registers.iter().copied().map(theirs::Allocation::reg));
    }
    let place = |location| match location {
        Location::Register(register) => theirs::Allocation::reg(register),
        Location::Frame(offset) | Location::Outgoing(offset) | Location::Incoming(offset) => {
            theirs::Allocation::stack(SpillSlot::new(offset as usize / 8))
        }
    };
    for copy in &allocation.copies {
        let edit = Edit::Move { from: place(copy.from), to: place(copy.to) };
        output.edits.push((ProgPoint::before(Inst(copy.before)), edit));
    }
    output
}

struct Function<'a, B: Backend> {
    code: &'a Code<B>,
    caller_saved: PRegSet,
    predecessors: Vec<Vec<Block>>,
    successors: Vec<Vec<Block>>,
}

impl<B: Backend> Function<'_, B> {
    fn action(&self, inst: Inst) -> &Action<B> {
        &self.code.instructions[inst.index()].action
    }
}

impl<B: Backend> theirs::Function for Function<'_, B> {
    fn num_insts(&self) -> usize {
        self.code.instructions.len()
    }

    fn num_blocks(&self) -> usize {
        self.code.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let range = &self.code.blocks[block.index()].instructions;
        InstRange::new(Inst(range.start), Inst(range.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.successors[block.index()]
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.predecessors[block.index()]
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.code.blocks[block.index()].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        matches!(self.action(inst), Action::Return | Action::TailCall(_) | Action::Trap(_))
    }

    fn is_branch(&self, inst: Inst) -> bool {
        matches!(self.action(inst), Action::Branch(_) | Action::Jump | Action::Table(_))
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        &self.code.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.code.instructions[inst.index()].share(&self.code.operands)
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        let Action::Call(..) = self.action(inst) else { return PRegSet::empty() };
        let mut clobbers = self.caller_saved;
        for operand in self.inst_operands(inst) {
            if let (OperandKind::Def, OperandConstraint::FixedReg(register)) =
                (operand.kind(), operand.constraint())
            {
                clobbers.remove(register);
            }
        }
        clobbers
    }

    fn num_vregs(&self) -> usize {
        self.code.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == RegClass::Int { 1 } else { self.code.float_bytes as usize / 8 }
    }
}
