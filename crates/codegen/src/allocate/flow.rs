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
    /// One more stands for the end.
    pub instructions: Vec<Instruction>,
    /// The inputs of all instructions, in order, and likewise their results.
    inputs: Vec<Operand>,
    results: Vec<Operand>,
    /// How many operands the code has, with those that name no value.
    pub operand_count: usize,
    pub value_count: usize,
    /// How many words of the frame a value from a float register needs.
    pub float_words: usize,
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
        let [mut inputs, mut results] = [count, code.register_count].map(Vec::with_capacity);
        let next_instruction = |inputs: &[Operand], results: &[Operand], is_call| Instruction {
            first_input: inputs.len() as u32,
            first_result: results.len() as u32,
            is_call,
            names_registers: is_call,
        };
        let mut instructions = Vec::with_capacity(code.instructions.len() + 1);
        for (at, selected) in (0..).zip(&code.instructions) {
            let mut instruction =
                next_instruction(&inputs, &results, matches!(selected.action, Action::Call(..)));
            let start = selected.operands.start;
            for (number, &operand) in (start..).zip(selected.share(&code.operands)) {
                let Some(need) = Need::of(operand, number - start) else { continue };
                instruction.names_registers |= matches!(need, Need::Named(_));
                let list =
                    if operand.kind() == OperandKind::Def { &mut results } else { &mut inputs };
                list.push(Operand { value: operand.vreg(), number, at, need });
            }
            instructions.push(instruction);
        }
        instructions.push(next_instruction(&inputs, &results, false));
        Self {
            cfg,
            blocks: &code.blocks,
            instructions,
            inputs,
            results,
            operand_count: count,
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
        self.operands_among(at..at + 1)
    }

    /// The same for several instructions.
    #[inline]
    pub fn operands_among(&self, span: Range<u32>) -> (&[Operand], &[Operand]) {
        let [first, end] = [span.start, span.end].map(|at| &self.instructions[at as usize]);
        let inputs = &self.inputs[first.first_input as usize..end.first_input as usize];
        (inputs, &self.results[first.first_result as usize..end.first_result as usize])
    }
}

impl Need {
    /// That of an instruction's operand with this index, unless it names no value.
    #[inline]
    fn of(operand: regalloc2::Operand, index_in_instruction: u32) -> Option<Self> {
        let is_early_result =
            (operand.kind() == OperandKind::Def) & (operand.pos() == OperandPos::Early);
        Some(match operand.constraint() {
            OperandConstraint::FixedReg(_) if operand.as_fixed_nonallocatable().is_some() => {
                return None;
            }
            OperandConstraint::FixedReg(register) => Self::Named(index(register)),
            OperandConstraint::Reuse(input) => Self::Tied(input as i8 - index_in_instruction as i8),
            _ if is_early_result => Self::Apart,
            _ => Self::Any,
        })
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
