//! Frames, calls, and the routine that starts and ends a run.
//!
//! From the top, a frame is the room for a variadic function's registers, the saved registers, and
//! then the room that `sp` points at. If its size varies, `s0` points at its top.

use regalloc2::{PReg, RegClass};
use seaway_ir::{Arity, Scalar, context};
use seaway_isa::Operand::{self, Register};
use seaway_isa::riscv::{self as isa, rows};
use seaway_isa::table::Row;
use seaway_object::dwarf::{Cfi, FrameConventions};

use super::abi::SAVE_AREA_BYTES;
use super::{
    CONTEXT, ENVIRONMENT, Emitter, FIRST_ARGUMENT, FRAME_POINTER, Jump, LINK, PRESERVED, RiscV,
    SCRATCH, SECOND_SCRATCH, STACK, ZERO,
};
use crate::backend::Frames;
use crate::buffer::{Buffer, Label, Reference};
use crate::code::{CallDetails, CallTarget};
use crate::plain::{
    Address, Comparison, MAX_UNPROBED_BYTES, Plain, Reg, Relation, Source, StackPlace, fits,
    floats, ints, number, probe,
};

/// The top of a frame, which one addition makes.
struct Head {
    /// The registers that are saved, from the top.
    saved: Vec<PReg>,
    /// How far below the top those start.
    gap: i32,
    bytes: i32,
}

impl Frames for RiscV {
    const FRAMES: FrameConventions = isa::FRAMES;

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        let head = emitter.head();
        let rest = emitter.frame_size() - head.bytes;
        emitter.buffer.open(&head);
        if emitter.frame.has_alloca {
            emitter.buffer.put_immediate(rows::ADDI, FRAME_POINTER, STACK, head.bytes.into());
            emitter.buffer.unwind(Cfi::DefCfa(FRAME_POINTER.into(), 0));
        }
        if rest > 0 {
            Self::point_at(emitter, SECOND_SCRATCH, STACK, -rest);
            if emitter.is_probed() {
                emitter.descend_to(SECOND_SCRATCH);
            } else {
                emitter.buffer.put_move(STACK, SECOND_SCRATCH);
            }
            if !emitter.frame.has_alloca {
                emitter.buffer.unwind(Cfi::DefCfaOffset(emitter.frame_size().into()));
            }
        }
        if let Some(overflow) = overflow {
            emitter.buffer.in_context(rows::LD, SCRATCH, context::STACK_LIMIT);
            let is_exhausted = Comparison::new(STACK, Relation::Below, Source::Register(SCRATCH));
            Self::branch_if(emitter, is_exhausted, overflow);
        }
    }

    fn epilogue(emitter: &mut Emitter<'_>, successor: Option<CallTarget>) {
        let head = emitter.head();
        emitter.buffer.unwind(Cfi::RememberState);
        if emitter.frame.has_alloca || emitter.frame_size() > head.bytes {
            let Address { base, offset, .. } = emitter.locate(StackPlace::Incoming(-head.bytes));
            Self::point_at(emitter, SECOND_SCRATCH, base, offset);
            emitter.buffer.put_move(STACK, SECOND_SCRATCH);
            emitter.buffer.unwind(Cfi::DefCfa(STACK.into(), head.bytes.into()));
        }
        emitter.buffer.close(&head);
        match successor {
            Some(target) => emitter.transfer(ZERO, target, false),
            None => emitter.buffer.put(rows::RET, &[]),
        }
        emitter.buffer.unwind(Cfi::RestoreState);
    }

    fn alloca(emitter: &mut Emitter<'_>, register: PReg) {
        let register = number(register);
        emitter.buffer.put_registers(rows::SUB, [register, STACK, register]);
        emitter.descend_to(register);
        Self::point_at(emitter, register, STACK, emitter.frame.argument_bytes as i32);
    }

    fn call(emitter: &mut Emitter<'_>, target: CallTarget, details: CallDetails) {
        emitter.transfer(LINK, target, details.general >> ENVIRONMENT & 1 == 1);
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        Self::constant(emitter, FIRST_ARGUMENT, code.into());
        emitter.buffer.put_transfer(ZERO, Reference::Trap);
    }

    fn halt(emitter: &mut Emitter<'_>) {
        emitter.buffer.put(rows::UNIMP, &[]);
    }

    /// Saves all that C expects to be kept, since a trap skips the epilogues that would restore it.
    /// A trap comes with its code in `a0`.
    fn entry_routine(&self, code: &mut Buffer<'_, Self>, trap: Label) {
        let saved = [ints([LINK]), ints(PRESERVED), floats(PRESERVED)].concat();
        let head = Head { gap: 0, bytes: (8 * saved.len()).next_multiple_of(16) as i32, saved };
        code.open(&head);
        code.put_move(FRAME_POINTER, STACK);
        code.unwind(Cfi::DefCfaRegister(FRAME_POINTER.into()));
        let destinations = [CONTEXT, SCRATCH].into_iter().chain(FIRST_ARGUMENT..FIRST_ARGUMENT + 4);
        destinations.zip(FIRST_ARGUMENT..).for_each(|(to, from)| code.put_move(to, from));
        code.in_context(rows::SD, STACK, context::SAVED_STACK);
        code.in_context(rows::LD, STACK, context::STACK_TOP);
        code.put_registers(rows::JALR_RS1, [SCRATCH]);

        let leave = code.label();
        code.bind(leave);
        code.in_context(rows::LD, STACK, context::SAVED_STACK);
        code.unwind(Cfi::DefCfaRegister(STACK.into()));
        code.close(&head);
        code.put(rows::RET, &[]);

        code.bind_trap(trap);
        code.put_immediate(rows::ANDI, SCRATCH, FIRST_ARGUMENT, 15);
        code.in_context(rows::SD, SCRATCH, context::TRAP_KIND);
        code.put_immediate(rows::SRLI, FIRST_ARGUMENT, FIRST_ARGUMENT, 4);
        code.branch(Relation::Equal, FIRST_ARGUMENT, ZERO, leave);
        code.in_context(rows::SD, FIRST_ARGUMENT, context::TRAP_LINE);
        code.jump(Jump::Always(ZERO), leave);
    }
}

impl Emitter<'_> {
    fn is_probed(&self) -> bool {
        self.frame.bytes > MAX_UNPROBED_BYTES && !self.has_context()
    }

    /// The registers that the frame holds. A probe counts with the link register.
    fn saved(&self) -> impl Iterator<Item = PReg> {
        let frame = &self.frame;
        let link = (frame.has_calls || frame.has_alloca || self.is_probed()).then_some(LINK);
        let own = link.into_iter().chain(frame.has_alloca.then_some(FRAME_POINTER));
        own.map(|it| PReg::new(it.into(), RegClass::Int)).chain(frame.saved.iter().copied())
    }

    fn gap(&self) -> i32 {
        if self.code.signature.arity == Arity::Fixed { 0 } else { SAVE_AREA_BYTES }
    }

    fn frame_size(&self) -> i32 {
        self.gap()
            + (8 * self.saved().count()).next_multiple_of(16) as i32
            + self.frame.bytes as i32
    }

    /// A small frame is all head.
    fn head(&self) -> Head {
        let whole = self.frame_size();
        let bytes = if fits(whole.into(), 12) { whole } else { whole - self.frame.bytes as i32 };
        Head { saved: self.saved().collect(), gap: self.gap(), bytes }
    }

    pub(super) fn locate(&self, place: StackPlace) -> Address {
        match (place, self.frame.has_alloca) {
            (StackPlace::Outgoing(at), _) | (StackPlace::Frame(at), false) => {
                Address::at(STACK, at)
            }
            (StackPlace::Frame(at), true) => Address::at(FRAME_POINTER, at - self.frame_size()),
            (StackPlace::Incoming(at), false) => Address::at(STACK, at + self.frame_size()),
            (StackPlace::Incoming(at), true) => Address::at(FRAME_POINTER, at),
        }
    }

    /// Moves the stack pointer down to what a register holds.
    fn descend_to(&mut self, goal: Reg) {
        let touch = |emitter: &mut Emitter<'_>, base| {
            RiscV::load(emitter, Scalar::I64, SCRATCH, Address::at(base, 0));
        };
        probe(self, [STACK, goal, LINK], touch);
        touch(self, goal);
        self.buffer.put_move(STACK, goal);
    }

    /// Calls a function if the link register is to be set, and else jumps to it.
    fn transfer(&mut self, link: Reg, target: CallTarget, has_environment: bool) {
        let code = &mut self.buffer;
        // Only the function itself is sure to be where a `jal` can be chosen by the distance.
        if let CallTarget::Named(routine) = target
            && let Some(start) = code.own_start(routine)
        {
            return code.jump(Jump::Always(link), start);
        }
        let register = match target {
            CallTarget::Register(register) => number(register),
            // The loader would not keep an environment while it looks for the function.
            CallTarget::Named(Reference::Symbol(symbol)) if has_environment => {
                code.put_address(SCRATCH, symbol);
                SCRATCH
            }
            CallTarget::Named(routine) => return code.put_transfer(link, routine),
        };
        code.put_registers(if link == LINK { rows::JALR_RS1 } else { rows::JR_RS1 }, [register]);
    }
}

impl Head {
    /// Each saved register with its DWARF number, and its offset from the top.
    fn places(&self) -> impl Iterator<Item = (PReg, u16, i32)> {
        self.saved.iter().zip(1..).map(|(&register, count)| {
            let first = if register.class() == RegClass::Int { 0 } else { 32 };
            (register, first + u16::from(number(register)), -self.gap - 8 * count)
        })
    }

    /// The operands of a register's load or store.
    fn operands(&self, register: PReg, offset: i32) -> [Operand; 2] {
        [Register(number(register)), Operand::offset(STACK, self.bytes + offset)]
    }
}

impl Buffer<'_, RiscV> {
    fn open(&mut self, head: &Head) {
        if head.bytes > 0 {
            self.put_immediate(rows::ADDI, STACK, STACK, (-head.bytes).into());
            self.unwind(Cfi::DefCfaOffset(head.bytes.into()));
        }
        for (register, dwarf, offset) in head.places() {
            let row = if register.class() == RegClass::Int { rows::SD } else { rows::FSD };
            self.put(row, &head.operands(register, offset));
            self.unwind(Cfi::Offset(dwarf, offset.into()));
        }
    }

    fn close(&mut self, head: &Head) {
        for (register, _, offset) in head.places() {
            let row = if register.class() == RegClass::Int { rows::LD } else { rows::FLD };
            self.put(row, &head.operands(register, offset));
        }
        if head.bytes > 0 {
            self.put_immediate(rows::ADDI, STACK, STACK, head.bytes.into());
            head.places().for_each(|(_, dwarf, _)| self.unwind(Cfi::Restore(dwarf)));
            self.unwind(Cfi::DefCfaOffset(0));
        }
    }

    /// Loads or stores a field of the context.
    fn in_context(&mut self, row: &Row, register: Reg, offset: i32) {
        self.put(row, &[Register(register), Operand::offset(CONTEXT, offset)]);
    }
}
