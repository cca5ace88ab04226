//! Branches and calls, with their delay slots.
//!
//! The slot gets the instruction that came before, if the transfer does not need its result.

use regalloc2::PReg;
use seaway_ir::Kind;
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::sparc::{ICC, XCC, call_fixup, rows};
use seaway_isa::table::Row;

use super::{Emitter, SCRATCH, Sparc, write};
use crate::backend::Jumps;
use crate::buffer::{Buffer, Label, Text};
use crate::code::CallTarget;
use crate::plain::table::operand;
use crate::plain::{Comparison, Reg, Relation, Source, fits, number};

const PROGRAM_COUNTER: Operand = Register(5);

#[derive(Clone, Copy)]
pub(crate) enum Jump {
    /// It has no delay slot to fill.
    Always,
    /// If the codes say that the comparison holds, and whether that is likely. A slot follows.
    If(Comparison, bool),
    /// Puts the label's address in a register.
    Address(Reg),
}

/// The instructions that act if a relation holds, and the codes that they read.
pub(super) struct Condition {
    pub branch: &'static Row,
    pub choose: &'static Row,
    pub choose_float: &'static Row,
    pub codes: Operand,
}

pub(super) fn condition(Comparison { relation, kind, .. }: Comparison) -> Condition {
    use Relation::*;
    use rows::*;
    let (branch, choose, choose_float) = match relation {
        Equal => (BE_LABEL19, MOVE_I_OR_X_CC, FMOVDE_I_OR_X_CC),
        NotEqual => (BNE_LABEL19, MOVNE_I_OR_X_CC, FMOVDNE_I_OR_X_CC),
        Less => (BL_LABEL19, MOVL_I_OR_X_CC, FMOVDL_I_OR_X_CC),
        GreaterEqual => (BGE_LABEL19, MOVGE_I_OR_X_CC, FMOVDGE_I_OR_X_CC),
        LessEqual => (BLE_LABEL19, MOVLE_I_OR_X_CC, FMOVDLE_I_OR_X_CC),
        Greater => (BG_LABEL19, MOVG_I_OR_X_CC, FMOVDG_I_OR_X_CC),
        Below => (BCS_LABEL19, MOVCS, FMOVDCS),
        AboveEqual => (BCC_LABEL19, MOVCC, FMOVDCC),
        BelowEqual => (BLEU_LABEL19, MOVLEU, FMOVDLEU),
        Above => (BGU_LABEL19, MOVGU, FMOVDGU),
        FloatEqual => (FBE_LABEL19, MOVE_FCC, FMOVDE_FCC),
        FloatNotEqual => (FBNE_LABEL19, MOVNE_FCC, FMOVDNE_FCC),
        FloatLess => (FBL_LABEL19, MOVL_FCC, FMOVDL_FCC),
        FloatNotLess => (FBUGE_LABEL19, MOVUGE, FMOVDUGE),
        FloatLessEqual => (FBLE_LABEL19, MOVLE_FCC, FMOVDLE_FCC),
        FloatNotLessEqual => (FBUG_LABEL19, MOVUG, FMOVDUG),
    };
    let codes = match kind {
        Kind::F32 | Kind::F64 => Register(0),
        Kind::I32 => ICC,
        _ => XCC,
    };
    Condition { branch, choose, choose_float, codes }
}

pub(super) fn read_program_counter(text: &mut Text, to: Reg) {
    write(text, rows::RD_STATE_RS1, &[PROGRAM_COUNTER, Register(to)], None);
}

impl Jumps for Sparc {
    fn jump(emitter: &mut Emitter<'_>, to: Label) {
        emitter.buffer.jump(Jump::Always, to);
    }

    fn jump_through(emitter: &mut Emitter<'_>, table: Label, registers: &[PReg]) {
        let [index, base, target] = [0, 1, 2].map(|at| number(registers[at]));
        let code = &mut emitter.buffer;
        code.jump(Jump::Address(base), table);
        code.put_operation(rows::SLLX, index, Number(2), target);
        code.put(rows::LDSW, &[Operand::indexed(base, target, 0), Register(target)]);
        code.put(rows::JMP, &[Operand::indexed(base, target, 0)]);
        code.put(rows::NOP, &[]);
    }

    fn jump_size(jump: Jump, distance: i64) -> u8 {
        match jump {
            Jump::Address(_) => 16,
            _ if fits(distance, 21) => 4,
            Jump::Always => 8,
            Jump::If(..) => 12,
        }
    }

    /// Only `call` reaches everywhere, and nothing needs the register that it sets.
    fn write_jump(&self, text: &mut Text, jump: Jump, size: u8, distance: i64, label: &str) {
        match (jump, size) {
            (Jump::Always, 4) => {
                let operands = [Number(1), Number(1), XCC, Target(distance)];
                write(text, rows::BA_LABEL19, &operands, Some((3, label)));
            }
            (Jump::If(comparison, is_likely), 4) => {
                write_branch(text, comparison, is_likely, distance, Some(label));
            }
            (Jump::Always, _) => {
                write(text, rows::CALL_LABEL30, &[Target(distance)], Some((0, label)));
                write(text, rows::NOP, &[], None);
            }
            (Jump::If(comparison, is_likely), _) => {
                write_branch(text, comparison.negated(), !is_likely, 12, None);
                write(text, rows::NOP, &[], None);
                write(text, rows::CALL_LABEL30, &[Target(distance - 8)], Some((0, label)));
            }
            // Tables come after the code, so the distance is positive.
            (Jump::Address(to), _) => {
                let to = Register(to);
                read_program_counter(text, SCRATCH);
                write(text, rows::SETHI, &[Number(distance >> 10), to], None);
                write(text, rows::OR, &[to, Number(distance & 0x3ff), to], None);
                write(text, rows::ADD, &[to, Register(SCRATCH), to], None);
            }
        }
    }
}

fn write_branch(
    text: &mut Text,
    comparison: Comparison,
    is_likely: bool,
    distance: i64,
    label: Option<&str>,
) {
    let Condition { branch, codes, .. } = condition(comparison);
    let operands = [Number(0), Number(is_likely.into()), codes, Target(distance)];
    write(text, branch, &operands, label.map(|label| (3, label)));
}

impl Buffer<'_, Sparc> {
    pub(super) fn put_comparison(&mut self, Comparison { kind, a, b, .. }: Comparison) {
        let row = match kind {
            Kind::F32 => rows::FCMPS,
            Kind::F64 => rows::FCMPD,
            _ => rows::CMP,
        };
        self.put(row, &[Register(a), operand(b)]);
    }

    pub(super) fn put_branch(&mut self, comparison: Comparison, is_likely: bool, to: Label) {
        let is_compared = |register| {
            !comparison.relation.is_float()
                && (register == comparison.a || Source::Register(register) == comparison.b)
        };
        let moved = self.take_offered(|written| !is_compared(written));
        self.put_comparison(comparison);
        self.jump(Jump::If(comparison, is_likely), to);
        self.fill_slot(moved);
    }

    pub(super) fn put_call(&mut self, target: CallTarget) {
        let is_target =
            |written| matches!(target, CallTarget::Register(to) if number(to) == written);
        let moved = self.take_offered(|written| !is_target(written));
        self.put_call_without_slot(target);
        self.fill_slot(moved);
    }

    pub(super) fn put_call_without_slot(&mut self, target: CallTarget) {
        match target {
            CallTarget::Register(to) => {
                self.put(rows::CALL_ADDRESS, &[Operand::offset(number(to), 0)])
            }
            CallTarget::Named(routine) => {
                let name = self.names.of(routine);
                write(&mut self.text, rows::CALL_LABEL30, &[Target(0)], Some((0, name)));
                self.relocate(4, call_fixup(self.names.is_outside(routine)), routine, 0);
            }
        }
    }

    fn fill_slot(&mut self, moved: Option<Text>) {
        match moved {
            Some(instruction) => self.text.append(&instruction),
            None => self.put(rows::NOP, &[]),
        }
    }
}
