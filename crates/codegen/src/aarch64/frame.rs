//! Frames, calls, and the routine that starts and ends a run.
//!
//! A frame is the record that `x29` points at, pairs of saved registers, and then room that the
//! stack pointer points at. A leaf with a small frame of fixed size has no record.

use regalloc2::{PReg, RegClass};
use seaway_ir::{Kind, Scalar, Symbol, context};
use seaway_isa::Fixup;
use seaway_isa::aarch64::{self as isa, Row, fixups};
use seaway_object::dwarf::{Cfi, FrameConventions};

use super::steps::{put_constant, transfer};
use super::{AArch64, CONTEXT, Emitter, Jump, LINK, SCRATCH, SECOND_SCRATCH, STACK, ZERO, put};
use crate::backend::Frames;
use crate::buffer::{Buffer, Label, Reference};
use crate::code::{CallDetails, CallTarget};
use crate::plain::{
    Address, MAX_UNPROBED_BYTES, Plain, Reg, StackPlace, number, probe, saved_registers,
    store_number,
};

const FRAME_POINTER: Reg = 29;
const LOWER: u8 = 3;

impl Frames for AArch64 {
    const FRAMES: FrameConventions = FrameConventions {
        code_align: 4,
        data_align: -8,
        return_register: 30,
        initial: &[Cfi::DefCfa(31, 0)],
    };

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        let pushed = emitter.pushed();
        let bytes = emitter.frame.bytes;
        emitter.buffer.push_pairs(&pushed);
        if bytes > MAX_UNPROBED_BYTES && !emitter.has_context() {
            Self::point_at(emitter, SECOND_SCRATCH, STACK, -(bytes as i32));
            emitter.descend_to(SECOND_SCRATCH);
        } else if bytes > 0 {
            Self::point_at(emitter, STACK, STACK, -(bytes as i32));
            emitter.buffer.note_depth(&pushed, emitter.frame_size());
        }
        if let Some(overflow) = overflow {
            emitter.buffer.load_context(SCRATCH, context::STACK_LIMIT);
            put!(emitter.buffer, isa::CMP_POINTER, STACK, SCRATCH);
            emitter.buffer.jump(Jump::If(LOWER), overflow);
        }
    }

    fn epilogue(emitter: &mut Emitter<'_>, successor: Option<CallTarget>) {
        let pushed = emitter.pushed();
        emitter.buffer.unwind(Cfi::RememberState);
        if emitter.frame.bytes > 0 || emitter.frame.has_alloca {
            let top = emitter.locate(StackPlace::Frame(emitter.frame.bytes as i32));
            Self::point_at(emitter, STACK, top.base, top.offset);
            emitter.buffer.note_depth(&pushed, 16 * pushed.len() as i32);
        }
        emitter.buffer.pop_pairs(&pushed);
        match successor {
            Some(target) => emitter.buffer.put_transfer(target, [isa::B, isa::BR], &fixups::JUMP26),
            None => put!(emitter.buffer, isa::RET),
        }
        emitter.buffer.unwind(Cfi::RestoreState);
    }

    fn alloca(emitter: &mut Emitter<'_>, register: PReg) {
        let register = number(register);
        put!(emitter.buffer, isa::SUB_FROM_POINTER, register, STACK, register);
        emitter.descend_to(register);
        Self::point_at(emitter, register, STACK, emitter.frame.argument_bytes as i32);
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, _: CallDetails) {
        emitter.buffer.put_transfer(target, [isa::BL, isa::BLR], &fixups::CALL26);
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        put_constant(&mut emitter.buffer.text, 0, code.into());
        emitter.buffer.put_linked(&isa::B, &[0], &fixups::JUMP26, Reference::Trap);
    }

    fn halt(emitter: &mut Emitter<'_>) {
        put!(emitter.buffer, isa::UDF, 0);
    }

    /// Saves all that C expects to be kept, since a trap skips the epilogues that would restore it.
    /// A trap comes with its code in `x0`.
    fn entry_routine(&self, code: &mut Buffer<'_, Self>, trap: Label) {
        let pushed = pairs(true, &Vec::from_iter(19..=CONTEXT), &Vec::from_iter(8..16));
        code.push_pairs(&pushed);
        for (from, to) in (0_u8..).zip([CONTEXT, SECOND_SCRATCH, 0, 1, 2, 3]) {
            put!(code, isa::MOV, to, from);
        }
        code.store_context(FRAME_POINTER, context::SAVED_STACK);
        code.load_context(SCRATCH, context::STACK_TOP);
        put!(code, isa::ADD_IMMEDIATE, STACK, SCRATCH, 0);
        put!(code, isa::BLR, SECOND_SCRATCH);

        let leave = code.label();
        code.bind(leave);
        code.load_context(FRAME_POINTER, context::SAVED_STACK);
        put!(code, isa::SUB_IMMEDIATE, STACK, FRAME_POINTER, 16 * (pushed.len() as i64 - 1));
        code.pop_pairs(&pushed);
        put!(code, isa::RET);

        code.bind_trap(trap);
        put!(code, isa::AND_PATTERN, 1, 0, 15);
        code.store_context(1, context::TRAP_KIND);
        put!(code, isa::LSR_IMMEDIATE, 0, 0, 4);
        code.jump(Jump::IfZero(0, Kind::I64, true), leave);
        code.store_context(0, context::TRAP_LINE);
        code.jump(Jump::Always, leave);
    }
}

impl Emitter<'_> {
    fn pushed(&self) -> Vec<Pair> {
        let frame = &self.frame;
        let has_record = frame.has_calls || frame.has_alloca || frame.bytes > MAX_UNPROBED_BYTES;
        let of_class = |class| Vec::from_iter(saved_registers(frame, class));
        pairs(has_record, &of_class(RegClass::Int), &of_class(RegClass::Float))
    }

    fn frame_size(&self) -> i32 {
        16 * self.pushed().len() as i32 + self.frame.bytes as i32
    }

    pub(super) fn locate(&self, place: StackPlace) -> Address {
        let offset = match place {
            StackPlace::Outgoing(offset) => return Address::at(STACK, offset),
            StackPlace::Frame(offset) => offset,
            StackPlace::Incoming(offset) => self.frame_size() + offset,
        };
        match self.frame.has_alloca {
            true => Address::at(FRAME_POINTER, offset + 16 - self.frame_size()),
            false => Address::at(STACK, offset),
        }
    }

    /// Moves the stack pointer down to what a register holds.
    fn descend_to(&mut self, goal: Reg) {
        let touch = |emitter: &mut Emitter<'_>, base| {
            AArch64::load(emitter, Scalar::I64, ZERO, Address::at(base, 0));
        };
        probe(self, [STACK, goal, SCRATCH], touch);
        put!(self.buffer, isa::ADD_IMMEDIATE, STACK, goal, 0);
        touch(self, STACK);
    }
}

/// Two registers to save, and whether they hold floats.
type Pair = ([Reg; 2], bool);

const RECORD: Pair = ([FRAME_POINTER, LINK], false);

/// An odd one out goes with a register that nothing needs kept.
fn pairs(has_record: bool, ints: &[Reg], floats: &[Reg]) -> Vec<Pair> {
    let pair = |two: &[Reg], spare| [two[0], *two.get(1).unwrap_or(&spare)];
    let ints = ints.chunks(2).map(|two| (pair(two, SCRATCH), false));
    let floats = floats.chunks(2).map(|two| (pair(two, super::VECTOR_SCRATCH), true));
    has_record.then_some(RECORD).into_iter().chain(ints).chain(floats).collect()
}

impl Buffer<'_, AArch64> {
    /// Tells unwinders how far the stack pointer is from the caller's, unless they go by the record.
    fn note_depth(&mut self, pairs: &[Pair], depth: i32) {
        if pairs.first() != Some(&RECORD) {
            self.unwind(Cfi::DefCfaOffset(depth.into()));
        }
    }

    fn push_pairs(&mut self, pairs: &[Pair]) {
        for (depth, &pair @ ([first, second], is_float)) in (16..).step_by(16).zip(pairs) {
            let row = if is_float { isa::PUSH_FLOATS } else { isa::PUSH_PAIR };
            put!(self, row, first, second, STACK, -16);
            self.note_depth(if pair == RECORD { &[] } else { pairs }, depth);
            let dwarf = |register: Reg| u16::from(register) + if is_float { 64 } else { 0 };
            self.unwind(Cfi::Offset(dwarf(first), (-depth).into()));
            self.unwind(Cfi::Offset(dwarf(second), (8 - depth).into()));
            if pair == RECORD {
                put!(self, isa::ADD_IMMEDIATE, FRAME_POINTER, STACK, 0);
                self.unwind(Cfi::DefCfaRegister(FRAME_POINTER.into()));
            }
        }
    }

    /// Writes a call or a jump, given its rows for a distance and for a register.
    fn put_transfer(&mut self, target: CallTarget, [near, far]: [Row; 2], fixup: &'static Fixup) {
        match target {
            CallTarget::Register(register) => put!(self, far, number(register)),
            // Through the table of addresses, so that code in memory reaches any library.
            CallTarget::Named(Reference::Symbol(import @ Symbol::Import(_))) => {
                self.put_address(SCRATCH, import);
                put!(self, far, SCRATCH);
            }
            CallTarget::Named(routine) => self.put_linked(&near, &[0], fixup, routine),
        }
    }

    fn pop_pairs(&mut self, pairs: &[Pair]) {
        for (index, &pair @ ([first, second], is_float)) in pairs.iter().enumerate().rev() {
            let row = if is_float { isa::POP_FLOATS } else { isa::POP_PAIR };
            put!(self, row, first, second, STACK, 16);
            self.note_depth(pairs, 16 * index as i32);
            if pair == RECORD {
                self.unwind(Cfi::DefCfa(STACK.into(), 0));
            }
        }
    }

    fn load_context(&mut self, to: Reg, offset: i32) {
        let forms = &isa::LOADS[Scalar::I64 as usize];
        transfer(&mut self.text, forms, to, Address::at(CONTEXT, offset));
    }

    fn store_context(&mut self, from: Reg, offset: i32) {
        let forms = &isa::STORES[store_number(Scalar::I64)];
        transfer(&mut self.text, forms, from, Address::at(CONTEXT, offset));
    }
}
