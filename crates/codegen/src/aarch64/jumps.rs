//! Instructions that name a label, in their near and far forms.

use regalloc2::PReg;
use seaway_ir::{Kind, Scalar};
use seaway_isa::aarch64 as isa;

use super::{AArch64, Emitter, SCRATCH, put, sized, write};
use crate::backend::Jumps;
use crate::buffer::{Label, Text};
use crate::plain::{Reg, fits, number};

#[derive(Clone, Copy)]
pub(crate) enum Jump {
    Always,
    /// With the number of a condition.
    If(u8),
    /// If the register is zero, or if it is not.
    IfZero(Reg, Kind, bool),
    /// Puts the label's address in a register.
    Address(Reg),
}

impl Jumps for AArch64 {
    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::Always, to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let [index, base, target] = [0, 1, 2].map(|at| number(registers[at]));
        let code = &mut emitter.buffer;
        code.jump(Jump::Address(base), table);
        put!(code, isa::LOADS[Scalar::I32 as usize].shifted, target, base, index);
        put!(code, isa::ADD, target, target, base, 0, 0);
        put!(code, isa::BR, target);
    }

    fn jump_size(jump: Jump, distance: i64) -> u8 {
        match jump {
            Jump::Always => 4,
            _ if fits(distance, 21) => 4,
            Jump::Address(_) => 16,
            _ => 8,
        }
    }

    fn write_jump(&self, text: &mut Text, jump: Jump, size: u8, distance: i64, label: &str) {
        let is_far = size > 4;
        let (row, operand) = match jump {
            Jump::Always => return write(text, &isa::B, &[distance], label),
            Jump::Address(to) if is_far => {
                // Tables come after the code, so the distance is positive.
                let [to, scratch] = [to, SCRATCH].map(i64::from);
                write(text, &isa::ADR, &[to, 0], "");
                write(text, &isa::MOVZ, &[scratch, distance & 0xffff, 0], "");
                write(text, &isa::MOVK, &[scratch, distance >> 16, 16], "");
                return write(text, &isa::ADD, &[to, to, scratch, 0, 0], "");
            }
            Jump::Address(to) => (isa::ADR, to),
            Jump::If(condition) => (isa::B_IF, condition ^ u8::from(is_far)),
            Jump::IfZero(register, kind, is_zero) => {
                (sized(if is_zero != is_far { isa::CBZ } else { isa::CBNZ }, kind), register)
            }
        };
        if is_far {
            write(text, &row, &[operand.into(), 8], "");
            write(text, &isa::B, &[distance - 4], label);
        } else {
            write(text, &row, &[operand.into(), distance], label);
        }
    }
}
