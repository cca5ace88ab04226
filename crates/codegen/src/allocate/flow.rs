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
    /// An instruction's inputs, and then its results.
    pub operands: Vec<Operand>,
    /// How many operands the code has, with those that name no value.
    pub operand_count: usize,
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
        let (mut operands, mut first) = (Vec::with_capacity(code.operands.len()), 0);
        let instruction = |instruction: &crate::code::Instruction<B>| {
            let given = code.operands_of(instruction);
            let is_call = matches!(instruction.action, Action::Call { .. });
            let mut names_registers = is_call;
            let [inputs, results] = [OperandKind::Use, OperandKind::Def].map(|kind| {
                let start = operands.len() as u32;
                for (at, operand) in (0..).zip(given).filter(|(_, operand)| operand.kind() == kind)
                {
                    let need = match (operand.constraint(), kind, operand.pos()) {
                        (OperandConstraint::FixedReg(_), ..)
                            if operand.as_fixed_nonallocatable().is_some() =>
                        {
                            continue;
                        }
                        (OperandConstraint::FixedReg(register), ..) => Need::Named(index(register)),
                        (OperandConstraint::Reuse(input), ..) => Need::Tied(input as i8 - at as i8),
                        (_, OperandKind::Def, OperandPos::Early) => Need::Apart,
                        _ => Need::Any,
                    };
                    names_registers |= matches!(need, Need::Named(_));
                    operands.push(Operand { value: operand.vreg(), number: first + at, need });
                }
                start..operands.len() as u32
            });
            first += given.len() as u32;
            Instruction { inputs, results, is_call, names_registers }
        };
        Self {
            cfg,
            blocks: &code.blocks,
            instructions: code.instructions.iter().map(instruction).collect(),
            operands,
            operand_count: code.operands.len(),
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
        self.operands[inputs.start as usize..results.end as usize].split_at(inputs.len())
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
