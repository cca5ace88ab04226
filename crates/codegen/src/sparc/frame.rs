//! Frames, calls, and the routine that starts and ends a run.
//!
//! A frame begins with room for the register window, where the system puts it when it runs short.

use seaway_ir::{Kind, Scalar, context};
use seaway_isa::Operand::{Number, Register};
use seaway_isa::sparc::rows;
use seaway_object::dwarf::Cfi;

use super::{CONTEXT, Emitter, FRAME, IN, Jump, OUT, SCRATCH, STACK, Sparc};
use crate::buffer::{Buffer, Label};
use crate::code::{CallDetails, CallTarget};
use crate::plain::{Address, Comparison, Reg, Relation, Source, fits, ints};

/// The stack pointer is this much below the stack.
const BIAS: i32 = 2047;
const WINDOW_BYTES: i32 = 128;
/// The distance from the stack pointer to the first argument's word.
pub(super) const ARGUMENTS: i32 = BIAS + WINDOW_BYTES;
/// A window and the words of six arguments.
const LEAST_FRAME: i32 = WINDOW_BYTES + 48;
const KEPT_CONTEXT: Reg = 23;

impl Buffer<'_, Sparc> {
    fn open_window(&mut self, bytes: i32) {
        let change = -i64::from(bytes);
        if !fits(change, 13) {
            self.put_constant(SCRATCH, change);
        }
        self.put(
            rows::SAVE_RD,
            &[
                Register(STACK),
                if fits(change, 13) { Number(change) } else { Register(SCRATCH) },
                Register(STACK),
            ],
        );
        self.unwind(Cfi::WindowSave);
        self.unwind(Cfi::Register(15, 31));
        self.unwind(Cfi::DefCfaRegister(FRAME.into()));
    }

    pub(super) fn put_move(&mut self, from: Reg, to: Reg) {
        self.put_movable(rows::MOV, &[Register(from), Register(to)], to);
    }

    /// Points a register at the entry routine's frame on the run's own stack.
    fn point_at_first_frame(&mut self, register: Reg) {
        self.put_load(Scalar::I64, SCRATCH, Address::at(CONTEXT, context::STACK_TOP));
        self.put(
            rows::SUB,
            &[Register(SCRATCH), Number((BIAS + LEAST_FRAME).into()), Register(register)],
        );
    }
}

impl Emitter<'_> {
    pub(super) fn emit_prologue(&mut self, overflow: Option<Label>) {
        self.buffer.open_window(WINDOW_BYTES + self.frame.bytes as i32);
        // A single is passed in the odd half of its pair.
        for (pair, _) in (0..32)
            .step_by(2)
            .zip(&self.code.signature.params)
            .filter(|(_, ty)| ty.kind() == Kind::F32)
        {
            self.buffer.put(rows::FMOVS, &[Register(pair + 1), Register(pair)]);
        }
        if let Some(overflow) = overflow {
            self.buffer.put_load(Scalar::I64, SCRATCH, Address::at(CONTEXT, context::STACK_LIMIT));
            self.buffer.put_branch(
                Comparison { relation: Relation::Below, a: STACK, b: Source::Register(SCRATCH) },
                false,
                overflow,
            );
        }
    }

    pub(super) fn emit_call(&mut self, target: CallTarget, floats: CallDetails) {
        let code = &mut self.buffer;
        let may_be_c = floats.is_c;
        for index in 0..16 {
            if floats.singles >> index & 1 == 1 {
                code.put(rows::FMOVS, &[Register(2 * index), Register(2 * index + 1)]);
            }
            // A variadic function looks for a double where an integer would be.
            if may_be_c && floats.doubles >> index & 1 == 1 {
                let word = Address::at(STACK, ARGUMENTS + 8 * i32::from(index));
                code.put_store(Scalar::F64, 2 * index, word);
                if index < 6 {
                    code.put_load(Scalar::I64, OUT + index, word);
                }
            }
        }
        if may_be_c {
            code.put_move(CONTEXT, KEPT_CONTEXT);
        }
        code.put_call(target);
        if may_be_c {
            code.put_move(KEPT_CONTEXT, CONTEXT);
        }
    }
}

/// The routine's window keeps all that C needs. A trap comes with its code in `%o0`; it writes all
/// windows out to their frames, and then reads that one back.
pub(super) fn entry_routine(code: &mut Buffer<'_, Sparc>, trap: Label) {
    code.open_window(LEAST_FRAME);
    code.put_move(IN, CONTEXT);
    code.point_at_first_frame(STACK);
    (0..4).for_each(|index| code.put_move(IN + 2 + index, OUT + index));
    code.put_call(CallTarget::Register(ints([IN + 1])[0]));

    let (leave, unwind) = (code.label(), code.label());
    code.bind(leave);
    code.put(rows::RET, &[]);
    code.put(rows::RESTORE_RD, &[Register(OUT), Number(0), Register(OUT)]);

    code.bind_trap(trap);
    code.put_operation(rows::AND, OUT, Number(15), OUT + 1);
    code.put_store(Scalar::I64, OUT + 1, Address::at(CONTEXT, context::TRAP_KIND));
    code.put_operation(rows::SRLX, OUT, Number(4), OUT);
    code.put_branch(
        Comparison { relation: Relation::Equal, a: OUT, b: Source::Immediate(0) },
        false,
        unwind,
    );
    code.put_store(Scalar::I64, OUT, Address::at(CONTEXT, context::TRAP_LINE));
    code.bind(unwind);
    code.put(rows::FLUSHW, &[]);
    code.point_at_first_frame(FRAME);
    code.put(rows::RESTORE, &[]);
    code.jump(Jump::Always, leave);
}
