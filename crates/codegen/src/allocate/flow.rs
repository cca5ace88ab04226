//! What allocation needs to know of a function, in a form that is quick to read many times.

use std::ops::Range;

use regalloc2::{OperandConstraint, OperandKind, OperandPos, VReg};
use seaway_opt::{Block, Cfg};

use super::places::{Reg, Set, index};
use crate::backend::Backend;
use crate::code::{Action, Code, CodeBlock};

pub(super) struct Flow<'a> {
    pub cfg: &'a Cfg,
    pub blocks: &'a [CodeBlock],
    pub instructions: Vec<Instruction>,
    /// As many as the code has, but each instruction's inputs come first and its results last.
    pub operands: Vec<Operand>,
    pub value_count: usize,
    /// How many words of the frame a value from a float register needs.
    pub float_words: usize,
}

pub(super) struct Instruction {
    pub inputs: Range<u32>,
    pub results: Range<u32>,
    pub is_call: bool,
    /// Whether it is a call, or an operand must be in one certain register.
    pub names_registers: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: VReg,
    /// Its place among the operands of the whole code.
    pub number: u32,
    pub need: Need,
}

/// Which register an operand can be in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    Any,
    Named(Reg),
    /// For a result, that of the input which is so many operands after it.
    Tied(i8),
    /// For a result, none that an input has.
    Apart,
}

impl<'a> Flow<'a> {
    pub fn new<B: Backend>(code: &'a Code<B>, cfg: &'a Cfg) -> Self {
        let blank = Operand { value: VReg::invalid(), number: 0, need: Need::Any };
        let mut operands = vec![blank; code.operands.len()];
        let instruction = |instruction: &crate::code::Instruction<B>| {
            let Range { start, end } = instruction.operands;
            let (mut inputs, mut results) = (start..start, end..end);
            let is_call = matches!(instruction.action, Action::Call(..));
            let mut names_registers = is_call;
            for (number, operand) in (start..).zip(instruction.share(&code.operands)) {
                let is_result = operand.kind() == OperandKind::Def;
                let need = match operand.constraint() {
                    OperandConstraint::FixedReg(_)
                        if operand.as_fixed_nonallocatable().is_some() =>
                    {
                        continue;
                    }
                    OperandConstraint::FixedReg(register) => Need::Named(index(register)),
                    OperandConstraint::Reuse(input) => {
                        Need::Tied(input as i8 - (number - start) as i8)
                    }
                    _ if is_result & (operand.pos() == OperandPos::Early) => Need::Apart,
                    _ => Need::Any,
                };
                names_registers |= matches!(need, Need::Named(_));
                let at = if is_result { results.start - 1 } else { inputs.end };
                operands[at as usize] = Operand { value: operand.vreg(), number, need };
                results.start -= u32::from(is_result);
                inputs.end += u32::from(!is_result);
            }
            if results.len() > 1 {
                operands[results.start as usize..end as usize].reverse();
            }
            Instruction { inputs, results, is_call, names_registers }
        };
        Self {
            cfg,
            blocks: &code.blocks,
            instructions: code.instructions.iter().map(instruction).collect(),
            operands,
            value_count: code.register_count,
            float_words: code.float_bytes as usize / 8,
        }
    }

    pub fn block(&self, block: Block) -> &'a CodeBlock {
        &self.blocks[block.as_u32() as usize]
    }

    /// The instructions from the first of one block to the last of another.
    pub fn span(&self, first: Block, last: Block) -> Range<u32> {
        self.block(first).instructions.start..self.block(last).instructions.end
    }

    /// An instruction's inputs and its results.
    #[inline]
    pub fn operands_of(&self, at: u32) -> (&[Operand], &[Operand]) {
        let Instruction { inputs, results, .. } = &self.instructions[at as usize];
        let part = |range: &Range<u32>| &self.operands[range.start as usize..range.end as usize];
        (part(inputs), part(results))
    }
}

impl Operand {
    /// The number of the input that a result overwrites.
    pub fn tied_input(self) -> Option<u32> {
        let Need::Tied(distance) = self.need else { return None };
        Some(self.number.wrapping_add_signed(distance.into()))
    }
}

/// The registers that some operands must be in.
pub(super) fn named(operands: &[Operand]) -> Set {
    let only = |operand: &Operand| {
        if let Need::Named(register) = operand.need { Set::only(register) } else { Set::EMPTY }
    };
    operands.iter().map(only).fold(Set::EMPTY, |all, one| all | one)
}
