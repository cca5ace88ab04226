//! Branches and calls, with their delay slots.
//!
//! The slot gets the instruction that came before, if the transfer does not need its result.

use seaway_ir::Symbol;
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::sparc::{XCC, rows};
use seaway_isa::table::Row;
use seaway_object::elf;

use super::{SCRATCH, Sparc, write};
use crate::buffer::{Buffer, Label, Reference, Text};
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
    pub codes: Operand,
}

pub(super) fn condition(relation: Relation) -> Condition {
    let (branch, choose) = match relation {
        Relation::Equal => (rows::BE_LABEL19, rows::MOVE_I_OR_X_CC),
        Relation::NotEqual => (rows::BNE_LABEL19, rows::MOVNE_I_OR_X_CC),
        Relation::Less => (rows::BL_LABEL19, rows::MOVL_I_OR_X_CC),
        Relation::GreaterEqual => (rows::BGE_LABEL19, rows::MOVGE_I_OR_X_CC),
        Relation::LessEqual => (rows::BLE_LABEL19, rows::MOVLE_I_OR_X_CC),
        Relation::Greater => (rows::BG_LABEL19, rows::MOVG_I_OR_X_CC),
        Relation::Below => (rows::BCS_LABEL19, rows::MOVCS),
        Relation::AboveEqual => (rows::BCC_LABEL19, rows::MOVCC),
        Relation::BelowEqual => (rows::BLEU_LABEL19, rows::MOVLEU),
        Relation::Above => (rows::BGU_LABEL19, rows::MOVGU),
        Relation::FloatEqual => (rows::FBE_LABEL19, rows::MOVE_FCC),
        Relation::FloatNotEqual => (rows::FBNE_LABEL19, rows::MOVNE_FCC),
        Relation::FloatLess => (rows::FBL_LABEL19, rows::MOVL_FCC),
        Relation::FloatNotLess => (rows::FBUGE_LABEL19, rows::MOVUGE),
        Relation::FloatLessEqual => (rows::FBLE_LABEL19, rows::MOVLE_FCC),
        Relation::FloatNotLessEqual => (rows::FBUG_LABEL19, rows::MOVUG),
    };
    Condition { branch, choose, codes: if relation.is_float() { Register(0) } else { XCC } }
}

pub(super) fn read_program_counter(text: &mut Text, to: Reg) {
    write(text, rows::RD_STATE_RS1, &[PROGRAM_COUNTER, Register(to)], None);
}

impl Jump {
    pub(super) fn size(self, distance: i64) -> u8 {
        match self {
            Self::Address(_) => 16,
            _ if fits(distance, 21) => 4,
            Self::Always => 8,
            Self::If(..) => 12,
        }
    }

    /// Only `call` reaches everywhere, and nothing needs the register that it sets.
    pub(super) fn write(self, text: &mut Text, size: u8, distance: i64, label: &str) {
        let branch = |text: &mut Text,
                      relation: Relation,
                      is_likely: bool,
                      distance: i64,
                      label: Option<&str>| {
            let Condition { branch, codes, .. } = condition(relation);
            write(
                text,
                branch,
                &[Number(0), Number(is_likely.into()), codes, Target(distance)],
                label.map(|label| (3, label)),
            );
        };
        match (self, size) {
            (Self::Always, 4) => write(
                text,
                rows::BA_LABEL19,
                &[Number(1), Number(1), XCC, Target(distance)],
                Some((3, label)),
            ),
            (Self::If(comparison, is_likely), 4) => {
                branch(text, comparison.relation, is_likely, distance, Some(label))
            }
            (Self::Always, _) => {
                write(text, rows::CALL_LABEL30, &[Target(distance)], Some((0, label)));
                write(text, rows::NOP, &[], None);
            }
            (Self::If(comparison, is_likely), _) => {
                branch(text, comparison.negated().relation, !is_likely, 12, None);
                write(text, rows::NOP, &[], None);
                write(text, rows::CALL_LABEL30, &[Target(distance - 8)], Some((0, label)));
            }
            // Tables come after the code, so the distance is positive.
            (Self::Address(to), _) => {
                read_program_counter(text, SCRATCH);
                write(text, rows::SETHI, &[Number(distance >> 10), Register(to)], None);
                write(
                    text,
                    rows::OR,
                    &[Register(to), Number(distance & 0x3ff), Register(to)],
                    None,
                );
                write(text, rows::ADD, &[Register(to), Register(SCRATCH), Register(to)], None);
            }
        }
    }
}

impl Buffer<'_, Sparc> {
    pub(super) fn put_comparison(&mut self, Comparison { relation, a, b }: Comparison) {
        self.put(
            if relation.is_float() { rows::FCMPD } else { rows::CMP },
            &[Register(a), operand(b)],
        );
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
        let moved = self.take_offered(|written| !matches!(target, CallTarget::Register(register) if number(register) == written));
        match target {
            CallTarget::Register(register) => {
                self.put(rows::CALL_ADDRESS, &[Operand::offset(number(register), 0)])
            }
            CallTarget::Named(routine) => {
                let is_import = matches!(routine, Reference::Symbol(Symbol::Import(_)));
                write(
                    &mut self.text,
                    rows::CALL_LABEL30,
                    &[Target(0)],
                    Some((0, self.names.of(routine))),
                );
                self.relocate(
                    4,
                    if is_import { elf::R_SPARC_WPLT30 } else { elf::R_SPARC_WDISP30 },
                    routine,
                    0,
                );
            }
        }
        self.fill_slot(moved);
    }

    fn fill_slot(&mut self, moved: Option<Text>) {
        match moved {
            Some(instruction) => self.text.append(&instruction),
            None => self.put(rows::NOP, &[]),
        }
    }
}
