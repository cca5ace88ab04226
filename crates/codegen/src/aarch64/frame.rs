//! Frames, and the routine that starts and ends a run.
//!
//! A frame is pairs of saved registers, and then room that the stack pointer points at.

use regalloc2::RegClass;
use seaway_ir::{Scalar, context};
use seaway_isa::aarch64 as isa;
use seaway_object::dwarf::Cfi;

use super::steps::{put_constant, transfer};
use super::{AArch64, CONTEXT, Emitter, Jump, LINK, SCRATCH, STACK, put};
use crate::buffer::{Buffer, Label};
use crate::plain::{Address, Reg, saved_registers, store_number};

const FRAME_POINTER: Reg = 29;
const LOWER: u8 = 3;

/// Two registers to save, and whether they hold floats.
type Pair = ([Reg; 2], bool);

/// An odd one out goes with a register that nothing needs kept.
fn pairs(ints: &[Reg], floats: &[Reg]) -> Vec<Pair> {
    let paired = |all: &[Reg], spare: Reg, is_float| {
        all.chunks(2)
            .map(|two| ([two[0], *two.get(1).unwrap_or(&spare)], is_float))
            .collect::<Vec<_>>()
    };
    [paired(ints, SCRATCH, false), paired(floats, 31, true)].concat()
}

impl Buffer<'_, AArch64> {
    fn push_pairs(&mut self, pairs: &[Pair]) {
        for (depth, &([first, second], is_float)) in (16..).step_by(16).zip(pairs) {
            put!(
                self,
                if is_float { isa::PUSH_FLOATS } else { isa::PUSH_PAIR },
                first,
                second,
                STACK,
                -16
            );
            self.unwind(Cfi::DefCfaOffset(depth));
            let dwarf = |register: Reg| u16::from(register) + if is_float { 64 } else { 0 };
            self.unwind(Cfi::Offset(dwarf(first), -depth));
            self.unwind(Cfi::Offset(dwarf(second), 8 - depth));
        }
    }

    fn pop_pairs_and_return(&mut self, pairs: &[Pair]) {
        for (index, &([first, second], is_float)) in pairs.iter().enumerate().rev() {
            put!(
                self,
                if is_float { isa::POP_FLOATS } else { isa::POP_PAIR },
                first,
                second,
                STACK,
                16
            );
            self.unwind(Cfi::DefCfaOffset(16 * index as i64));
        }
        put!(self, isa::RET);
    }

    fn move_stack(&mut self, bytes: i64) {
        match bytes {
            0..4096 => put!(self, isa::ADD_IMMEDIATE, STACK, STACK, bytes),
            -4095..0 => put!(self, isa::SUB_IMMEDIATE, STACK, STACK, -bytes),
            _ => {
                put_constant(&mut self.text, SCRATCH, bytes);
                put!(self, isa::ADD_TO_POINTER, STACK, STACK, SCRATCH);
            }
        }
    }

    fn load_context(&mut self, to: Reg, offset: i32) {
        transfer(
            &mut self.text,
            &isa::LOADS[Scalar::I64 as usize],
            to,
            Address::at(CONTEXT, offset),
        );
    }

    fn store_context(&mut self, from: Reg, offset: i32) {
        transfer(
            &mut self.text,
            &isa::STORES[store_number(Scalar::I64)],
            from,
            Address::at(CONTEXT, offset),
        );
    }
}

impl Emitter<'_> {
    fn saved(&self) -> Vec<Pair> {
        let of_class = |class| saved_registers(&self.frame, class);
        let ints: Vec<Reg> =
            of_class(RegClass::Int).chain(self.frame.has_calls.then_some(LINK)).collect();
        pairs(&ints, &of_class(RegClass::Float).collect::<Vec<_>>())
    }

    pub(super) fn frame_size(&self) -> u32 {
        16 * self.saved().len() as u32 + self.frame.bytes
    }

    pub(super) fn emit_prologue(&mut self, overflow: Option<Label>) {
        self.buffer.push_pairs(&self.saved());
        if self.frame.bytes > 0 {
            self.buffer.move_stack(-i64::from(self.frame.bytes));
            self.buffer.unwind(Cfi::DefCfaOffset(self.frame_size().into()));
        }
        if let Some(overflow) = overflow {
            self.buffer.load_context(SCRATCH, context::STACK_LIMIT);
            put!(self.buffer, isa::CMP_POINTER, STACK, SCRATCH);
            self.buffer.jump(Jump::If(LOWER), overflow);
        }
    }

    pub(super) fn emit_epilogue(&mut self) {
        let saved = self.saved();
        self.buffer.unwind(Cfi::RememberState);
        if self.frame.bytes > 0 {
            self.buffer.move_stack(self.frame.bytes.into());
            self.buffer.unwind(Cfi::DefCfaOffset(16 * saved.len() as i64));
        }
        self.buffer.pop_pairs_and_return(&saved);
        self.buffer.unwind(Cfi::RestoreState);
    }
}

/// Saves all that C expects to be kept, since a trap skips the epilogues that would restore it.
/// A trap comes with its code in `x0`.
pub(super) fn entry_routine(code: &mut Buffer<'_, AArch64>, trap: Label) {
    let saved = pairs(&Vec::from_iter(19..=LINK), &Vec::from_iter(8..16));
    code.push_pairs(&saved);
    put!(code, isa::ADD_IMMEDIATE, FRAME_POINTER, STACK, 0);
    code.unwind(Cfi::DefCfaRegister(FRAME_POINTER.into()));
    for (from, to) in (0_u8..).zip([CONTEXT, 17, 0, 1, 2, 3]) {
        put!(code, isa::MOV, to, from);
    }
    code.load_context(SCRATCH, context::STACK_TOP);
    put!(code, isa::ADD_IMMEDIATE, STACK, SCRATCH, 0);
    put!(code, isa::BLR, 17);

    // No generated function changes the frame pointer, so a trap finds it as it is here.
    let leave = code.label();
    code.bind(leave);
    put!(code, isa::ADD_IMMEDIATE, STACK, FRAME_POINTER, 0);
    code.unwind(Cfi::DefCfaRegister(STACK.into()));
    code.pop_pairs_and_return(&saved);

    code.bind_trap(trap);
    put!(code, isa::AND_PATTERN, 1, 0, 15);
    code.store_context(1, context::TRAP_KIND);
    put!(code, isa::LSR_IMMEDIATE, 0, 0, 4);
    code.jump(Jump::IfZero(0, true), leave);
    code.store_context(0, context::TRAP_LINE);
    code.jump(Jump::Always, leave);
}
