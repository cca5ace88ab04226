//! What allocation needs to know of a function, in a form that is quick to read many times.

use std::ops::Range;

use regalloc2::{OperandConstraint, OperandKind, OperandPos, PReg, VReg};
use seaway_opt::{Block, Cfg};

use super::places::{Reg, Set, index};
use crate::backend::Backend;
use crate::code::{Action, Code, CodeBlock};

pub(super) struct Flow<'a> {
    pub cfg: &'a Cfg,
    pub blocks: &'a [CodeBlock],
    /// One more stands for the end.
    pub instructions: Vec<Instruction>,
    /// The inputs of all instructions, in order, and further on their results.
    operands: Vec<Operand>,
    /// How many operands the code has, with those that name no value.
    pub operand_count: usize,
    /// The operands that must be in one certain register, by their numbers.
    pub fixed: Vec<(u32, PReg)>,
    pub value_count: usize,
    /// How many words of the frame a value from a float register needs.
    pub float_words: usize,
    /// Whether values that are needed at different times may have one place in the frame.
    pub shares_slots: bool,
}

pub(super) struct Instruction {
    first_input: u32,
    first_result: u32,
    pub is_call: bool,
    /// Whether it is a call, or an operand must be in one certain register.
    pub names_registers: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub value: VReg,
    /// Its place among the operands of the whole code.
    pub number: u32,
    /// Its instruction.
    pub at: u32,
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
        let count = code.operands.len();
        let blank = Operand { value: VReg::invalid(), number: 0, at: 0, need: Need::Any };
        let mut operands = vec![blank; count + code.register_count];
        let mut fixed = Vec::with_capacity(count / 8);
        // Each list fills its own part, so that no branch need tell an input from a result.
        let mut next_input = 0;
        let mut next_result = count as u32;
        let mut instructions = Vec::with_capacity(code.instructions.len() + 1);
        for (at, selected) in (0..).zip(&code.instructions) {
            let first_input = next_input;
            let first_result = next_result;
            let already_fixed = fixed.len();
            let start = selected.operands.start;
            for (number, &operand) in (start..).zip(selected.share(&code.operands)) {
                let is_result = operand.kind() == OperandKind::Def;
                let need = match operand.constraint() {
                    OperandConstraint::FixedReg(register) => {
                        fixed.push((number, register));
                        if operand.as_fixed_nonallocatable().is_some() {
                            continue;
                        }
                        Need::Named(index(register))
                    }
                    OperandConstraint::Reuse(input) => {
                        Need::Tied(input as i8 - (number - start) as i8)
                    }
                    _ if is_result & (operand.pos() == OperandPos::Early) => Need::Apart,
                    _ => Need::Any,
                };
                let next = if is_result { next_result } else { next_input };
                operands[next as usize] = Operand { value: operand.vreg(), number, at, need };
                next_result += u32::from(is_result);
                next_input += u32::from(!is_result);
            }
            let is_call = matches!(selected.action, Action::Call(..));
            let has_value = |&(number, _): &(u32, PReg)| {
                code.operands[number as usize].as_fixed_nonallocatable().is_none()
            };
            let names_registers = is_call || fixed[already_fixed..].iter().any(has_value);
            instructions.push(Instruction { first_input, first_result, is_call, names_registers });
        }
        instructions.push(Instruction {
            first_input: next_input,
            first_result: next_result,
            is_call: false,
            names_registers: false,
        });
        Self {
            cfg,
            blocks: &code.blocks,
            instructions,
            operands,
            operand_count: count,
            fixed,
            value_count: code.register_count,
            float_words: code.float_bytes as usize / 8,
            shares_slots: !code.has_second_returns,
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
        self.operands_among(at..at + 1)
    }

    /// The same for several instructions.
    #[inline]
    pub fn operands_among(&self, span: Range<u32>) -> (&[Operand], &[Operand]) {
        let [first, end] = [span.start, span.end].map(|at| &self.instructions[at as usize]);
        let inputs = &self.operands[first.first_input as usize..end.first_input as usize];
        (inputs, &self.operands[first.first_result as usize..end.first_result as usize])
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
