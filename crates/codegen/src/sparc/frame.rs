//! Frames, calls, and the routine that starts and ends a run.
//!
//! A frame begins with room for the register window, where the system puts it when it runs short.
//! It ends with the word through which values pass between the two sorts of register.

use regalloc2::PReg;
use seaway_ir::{Scalar, context};
use seaway_isa::Operand::{Number, Register};
use seaway_isa::sparc::{self as isa, rows};
use seaway_object::dwarf::{Cfi, FrameConventions};

use super::{
    CONTEXT, ENVIRONMENT, Emitter, FRAME, IN, Jump, LINK, OUT, SCRATCH, STACK, Sparc, ZERO,
};
use crate::backend::Frames;
use crate::buffer::{Buffer, Label, Reference};
use crate::code::{CallDetails, CallTarget};
use crate::plain::{
    Address, Comparison, MAX_UNPROBED_BYTES, Plain, Reg, Relation, Source, StackPlace, fits, ints,
    number, probe,
};

/// The stack pointer is this much below the stack.
const BIAS: i32 = 2047;
const WINDOW_BYTES: i32 = 128;
/// The distance from the stack pointer to the first argument's word.
const ARGUMENTS: i32 = BIAS + WINDOW_BYTES;
/// A window and the words of six arguments.
const LEAST_FRAME: i32 = WINDOW_BYTES + 48;
const CROSSING_BYTES: i32 = 16;
pub(super) const CROSSING: Address = Address { base: FRAME, index: None, offset: BIAS - 8 };
const KEPT_CONTEXT: Reg = 23;

impl Frames for Sparc {
    const FRAMES: FrameConventions = isa::FRAMES;
    const MAY_DELAY_FRAME: bool = false;

    fn prologue(emitter: &mut Emitter<'_>, overflow: Option<Label>) {
        let bytes = WINDOW_BYTES + emitter.frame.bytes as i32 + CROSSING_BYTES;
        if bytes > MAX_UNPROBED_BYTES as i32 && !emitter.has_context() {
            emitter.buffer.open_window(LEAST_FRAME);
            Self::point_at(emitter, OUT, FRAME, -bytes);
            emitter.descend_to(OUT);
        } else {
            emitter.buffer.open_window(bytes);
        }
        let code = &mut emitter.buffer;
        if let Some(overflow) = overflow {
            code.put_load(Scalar::I64, SCRATCH, Address::at(CONTEXT, context::STACK_LIMIT));
            let is_exhausted = Comparison::new(STACK, Relation::Below, Source::Register(SCRATCH));
            code.put_branch(is_exhausted, false, overflow);
        }
    }

    /// The return address that a call leaves goes away with the window.
    fn epilogue(emitter: &mut Emitter<'_>, successor: Option<CallTarget>) {
        match successor {
            Some(target) => emitter.buffer.put_call_without_slot(target),
            None => emitter.buffer.put(rows::RET, &[]),
        }
        emitter.buffer.put(rows::RESTORE, &[]);
    }

    fn alloca(emitter: &mut Emitter<'_>, register: PReg) {
        let register = number(register);
        emitter.buffer.put_operation(rows::SUB, STACK, Register(register), register);
        emitter.descend_to(register);
        Self::point_at(emitter, register, STACK, ARGUMENTS + emitter.frame.argument_bytes as i32);
    }

    fn call(emitter: &mut Emitter<'_>, mut target: CallTarget, details: CallDetails) {
        // The loader would not keep an environment while it looks for the function.
        if let CallTarget::Named(routine @ Reference::Symbol(symbol)) = target
            && details.general >> ENVIRONMENT & 1 == 1
            && emitter.buffer.names.is_outside(routine)
        {
            Self::address(emitter, LINK, symbol);
            target = CallTarget::Register(ints([LINK])[0]);
        }
        let may_lose_context = details.is_c && emitter.has_context();
        let code = &mut emitter.buffer;
        if may_lose_context {
            code.put_move(CONTEXT, KEPT_CONTEXT);
        }
        code.put_call(target);
        if may_lose_context {
            code.put_move(KEPT_CONTEXT, CONTEXT);
        }
    }

    fn trap(emitter: &mut Emitter<'_>, code: u32) {
        emitter.buffer.put_constant(OUT, code.into());
        emitter.buffer.put_call(CallTarget::Named(Reference::Trap));
    }

    fn halt(emitter: &mut Emitter<'_>) {
        emitter.buffer.put(rows::ILLTRAP, &[]);
    }

    /// The routine's window keeps all that C needs. A trap comes with its code in `%o0`; it writes
    /// all windows out to their frames, and then reads that one back.
    fn entry_routine(&self, code: &mut Buffer<'_, Self>, trap: Label) {
        let leave = code.label();
        let unwind = code.label();
        code.open_window(LEAST_FRAME);
        code.put_move(IN, CONTEXT);
        code.point_at_first_frame(STACK);
        (0..4).for_each(|index| code.put_move(IN + 2 + index, OUT + index));
        code.put_call(CallTarget::Register(ints([IN + 1])[0]));
        code.bind(leave);
        code.put(rows::RET, &[]);
        code.put(rows::RESTORE_RD, &[Register(OUT), Number(0), Register(OUT)]);

        code.bind_trap(trap);
        code.put_operation(rows::AND, OUT, Number(15), OUT + 1);
        code.put_store(Scalar::I64, OUT + 1, Address::at(CONTEXT, context::TRAP_KIND));
        code.put_operation(rows::SRLX, OUT, Number(4), OUT);
        code.put_branch(Comparison::new(OUT, Relation::Equal, Source::Immediate(0)), false, unwind);
        code.put_store(Scalar::I64, OUT, Address::at(CONTEXT, context::TRAP_LINE));
        code.bind(unwind);
        code.put(rows::FLUSHW, &[]);
        code.point_at_first_frame(FRAME);
        code.put(rows::RESTORE, &[]);
        code.jump(Jump::Always, leave);
    }
}

impl Emitter<'_> {
    pub(super) fn locate(&self, place: StackPlace) -> Address {
        let is_near =
            |offset: i32| !self.frame.has_alloca && fits((ARGUMENTS + offset + 8).into(), 13);
        match place {
            StackPlace::Incoming(offset) => Address::at(FRAME, ARGUMENTS + offset),
            StackPlace::Frame(offset) if !is_near(offset) => {
                Address::at(FRAME, BIAS - CROSSING_BYTES - self.frame.bytes as i32 + offset)
            }
            StackPlace::Frame(offset) | StackPlace::Outgoing(offset) => {
                Address::at(STACK, ARGUMENTS + offset)
            }
        }
    }

    /// Moves the stack pointer down to what a register holds.
    fn descend_to(&mut self, goal: Reg) {
        let touch = |emitter: &mut Emitter<'_>, base| {
            emitter.buffer.put_load(Scalar::I64, ZERO, Address::at(base, BIAS));
        };
        probe(self, [STACK, goal, SCRATCH], touch);
        touch(self, goal);
        self.buffer.put(rows::MOV, &[Register(goal), Register(STACK)]);
    }
}

impl Buffer<'_, Sparc> {
    fn open_window(&mut self, bytes: i32) {
        let change = self.second_operand(-bytes);
        self.put(rows::SAVE_RD, &[Register(STACK), change, Register(STACK)]);
        self.unwind(Cfi::WindowSave);
        self.unwind(Cfi::Register(15, 31));
        self.unwind(Cfi::DefCfaRegister(FRAME.into()));
    }

    /// Points a register at the entry routine's frame on the run's own stack.
    fn point_at_first_frame(&mut self, register: Reg) {
        self.put_load(Scalar::I64, SCRATCH, Address::at(CONTEXT, context::STACK_TOP));
        let below = Number((BIAS + LEAST_FRAME).into());
        self.put(rows::SUB, &[Register(SCRATCH), below, Register(register)]);
    }
}
