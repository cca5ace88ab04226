//! Instructions that name a label, in their near and far forms.

use seaway_isa::aarch64 as isa;

use super::{SCRATCH, write};
use crate::buffer::Text;
use crate::plain::{Reg, fits};

#[derive(Clone, Copy)]
pub(crate) enum Jump {
    Always,
    /// With the number of a condition.
    If(u8),
    /// If the register is zero, or if it is not.
    IfZero(Reg, bool),
    /// Puts the label's address in a register.
    Address(Reg),
}

impl Jump {
    pub(super) fn size(self, distance: i64) -> u8 {
        match self {
            Self::Always => 4,
            _ if fits(distance, 21) => 4,
            Self::Address(_) => 16,
            _ => 8,
        }
    }

    pub(super) fn write(self, text: &mut Text, size: u8, distance: i64, label: &str) {
        let is_far = size > 4;
        let (row, operand) = match self {
            Self::Always => return write(text, &isa::B, &[distance], label),
            Self::Address(to) if is_far => {
                // Tables come after the code, so the distance is positive.
                let [to, scratch] = [to, SCRATCH].map(i64::from);
                write(text, &isa::ADR, &[to, 0], "");
                write(text, &isa::MOVZ, &[scratch, distance & 0xffff, 0], "");
                write(text, &isa::MOVK, &[scratch, distance >> 16, 16], "");
                return write(text, &isa::ADD, &[to, to, scratch, 0, 0], "");
            }
            Self::Address(to) => (isa::ADR, to),
            Self::If(condition) => (isa::B_IF, condition ^ u8::from(is_far)),
            Self::IfZero(register, is_zero) => {
                (if is_zero != is_far { isa::CBZ } else { isa::CBNZ }, register)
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
