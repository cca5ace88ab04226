//! Instructions that name a label, in their near and far forms.

use regalloc2::PReg;
use seaway_ir::Kind;
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::s390x::rows;
use seaway_isa::table::Row;

use super::{ALWAYS, Emitter, SystemZ, write};
use crate::backend::Jumps;
use crate::buffer::{Label, Text};
use crate::plain::table::operand;
use crate::plain::{Comparison, Reg, Source, fits, number};

#[derive(Clone, Copy)]
pub(crate) enum Jump {
    /// If the condition code is in this mask.
    If(u8),
    /// Compares integers and branches in one instruction, as far as that reaches.
    Compare(Comparison),
    /// Puts the label's address in a register.
    Address(Reg),
}

/// The condition codes in which a comparison holds, of equal, low, high and unordered.
pub(super) fn mask(comparison: Comparison) -> u8 {
    [8, 7, 4, 11, 12, 3, 4, 11, 12, 3, 8, 7, 4, 11, 12, 3][comparison.relation as usize]
}

/// The rows that compare integers: alone, and with a branch.
fn integer_rows(Comparison { relation, kind, b, .. }: Comparison) -> [&'static Row; 2] {
    match (kind == Kind::I32, relation.is_unsigned(), matches!(b, Source::Immediate(_))) {
        (true, false, false) => [rows::CR, rows::CRJ],
        (true, true, false) => [rows::CLR, rows::CLRJ],
        (true, false, true) => [rows::CFI, rows::CIJ],
        (true, true, true) => [rows::CLFI, rows::CLIJ],
        (false, false, false) => [rows::CGR, rows::CGRJ],
        (false, true, false) => [rows::CLGR, rows::CLGRJ],
        (false, false, true) => [rows::CGFI, rows::CGIJ],
        (false, true, true) => [rows::CLGFI, rows::CLGIJ],
    }
}

/// Sets the condition code, and gives the mask to test.
pub(super) fn compare(text: &mut Text, comparison: Comparison) -> u8 {
    let row = match comparison.kind {
        Kind::F32 => rows::CEBR,
        Kind::F64 => rows::CDBR,
        _ => integer_rows(comparison)[0],
    };
    write(text, row, &[Register(comparison.a), operand(comparison.b)], None);
    mask(comparison)
}

impl Jumps for SystemZ {
    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::If(ALWAYS), to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let [index, base] = [0, 1].map(|at| number(registers[at]));
        let code = &mut emitter.buffer;
        code.jump(Jump::Address(base), table);
        code.put(rows::SLLG, &[Register(1), Register(index), Operand::offset(0, 2)]);
        code.put(rows::AGF, &[Register(base), Operand::indexed(base, 1, 0)]);
        code.put(rows::BR, &[Register(base)]);
    }

    fn jump_size(jump: Jump, distance: i64) -> u8 {
        match (jump, fits(distance, 17)) {
            (Jump::If(_), true) => 4,
            (Jump::Compare(comparison), false) => integer_rows(comparison)[0].size + 6,
            _ => 6,
        }
    }

    fn write_jump(&self, text: &mut Text, jump: Jump, size: u8, distance: i64, label: &str) {
        match jump {
            Jump::If(mask) => {
                let row = if size == 4 { rows::BRC } else { rows::BRCL };
                write(text, row, &[Number(mask.into()), Target(distance)], Some((1, label)));
            }
            Jump::Address(to) => {
                write(text, rows::LARL, &[Register(to), Target(distance)], Some((1, label)));
            }
            Jump::Compare(comparison @ Comparison { a, b, .. }) if size == 6 => {
                let mask = Number((mask(comparison) & 14).into());
                let operands = [Register(a), operand(b), mask, Target(distance)];
                write(text, integer_rows(comparison)[1], &operands, Some((3, label)));
            }
            Jump::Compare(comparison) => {
                let jump = Jump::If(compare(text, comparison));
                self.write_jump(text, jump, 6, distance - i64::from(size - 6), label);
            }
        }
    }
}
