//! Instructions that name a label, in their near and far forms.
//!
//! As far as a `jal` reaches, the forms are the assembler's, and the listing leaves the choice to it.

use regalloc2::PReg;
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::riscv::{self as isa, fixups, rows};
use seaway_isa::syntax::BranchForm;
use seaway_isa::table::Row;
use seaway_isa::{Fixup, Patch};
use seaway_object::Endian;

use super::symbols::write_pair;
use super::{COMPRESSION, Emitter, LINK, RiscV, SCRATCH, ZERO, write};
use crate::backend::Jumps;
use crate::buffer::{Label, Text};
use crate::plain::table::encode;
use crate::plain::{Reg, fits, number};

/// Each stands beside its negation.
const BRANCHES: [&Row; 6] = [rows::BEQ, rows::BNE, rows::BLT, rows::BGE, rows::BLTU, rows::BGEU];

#[derive(Clone, Copy)]
pub(crate) enum Jump {
    /// With the register that gets the return address.
    Always(Reg),
    /// With its place among the branches, and its registers.
    If(u8, [Reg; 2]),
    /// Puts the label's address in a register.
    Address(Reg),
}

impl Jump {
    /// The one instruction that it is when its label is near.
    fn with_near<T>(self, then: impl FnOnce(&Row, &[Operand]) -> T) -> T {
        match self {
            Self::Always(ZERO) => then(rows::J, &[Target(0)]),
            Self::Always(link) | Self::Address(link) => {
                then(rows::JAL_RD, &[Register(link), Target(0)])
            }
            Self::If(branch, [a, b]) => {
                then(BRANCHES[usize::from(branch)], &[Register(a), Register(b), Target(0)])
            }
        }
    }

    /// The assembler's forms for it, from the shortest.
    fn forms(self) -> impl Iterator<Item = BranchForm> {
        let word = self.with_near(|row, operands| isa::TABLE.encode(row, operands));
        let word = word.ok().filter(|_| !matches!(self, Self::Address(_)));
        word.into_iter().flat_map(|word| isa::branch_forms(word, COMPRESSION))
    }
}

impl Jumps for RiscV {
    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::Always(ZERO), to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let [index, base, target] = [0, 1, 2].map(|at| number(registers[at]));
        emitter.buffer.jump(Jump::Address(base), table);
        emitter.add_shifted(target, base, index, 2);
        let code = &mut emitter.buffer;
        code.put(rows::LW, &[Register(target), Operand::offset(target, 0)]);
        code.put_registers(rows::ADD, [target, target, base]);
        code.put_registers(rows::JR_RS1, [target]);
    }

    fn jump_size(jump: Jump, distance: i64) -> u8 {
        let reaches = |form: &BranchForm| fits(distance - i64::from(form.field), form.reach.into());
        let farthest = if let Jump::If(..) = jump { 12 } else { 8 };
        jump.forms().find(reaches).map_or(farthest, |form| form.size)
    }

    fn write_jump(&self, text: &mut Text, jump: Jump, size: u8, distance: i64, label: &str) {
        let start = text.bytes.len();
        let (fixup, field): (&Fixup, u8) = match (jump, jump.forms().find(|form| form.size == size))
        {
            (_, Some(form)) => {
                jump.with_near(|row, it| {
                    encode(&isa::TABLE, text, row, it, Some((it.len() - 1, label)))
                });
                Endian::Little.push(&mut text.bytes, form.bits, size.into());
                (form.fixup, form.field)
            }
            (Jump::Address(to), _) => {
                write_pair(text, rows::LLA, &[Register(to), Number(0)], label);
                (&fixups::PCREL_BOTH, 0)
            }
            (Jump::Always(LINK), _) => {
                write_pair(text, rows::CALL, &[Number(0)], label);
                (&fixups::CALL, 0)
            }
            _ => {
                if let Jump::If(branch, [a, b]) = jump {
                    let operands = [Register(a), Register(b), Target(12)];
                    text.list(|| ".option\tnorvc");
                    write(text, BRANCHES[usize::from(branch ^ 1)], &operands, Some((2, "1f")));
                }
                write_pair(text, rows::JUMP, &[Number(0), Register(SCRATCH)], label);
                if size > 8 {
                    text.list(|| "1:\n\t.option\trvc");
                }
                (&fixups::CALL, size - 8)
            }
        };
        let patch =
            Patch { bytes: &mut text.bytes[start + usize::from(field)..], endian: Endian::Little };
        (fixup.fill)(patch, distance - i64::from(field))
            .unwrap_or_else(|problem| unreachable!("the form was chosen to reach: {problem}"));
    }
}
