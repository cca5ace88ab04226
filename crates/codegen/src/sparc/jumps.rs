//! Branches and calls, with their delay slots.
//!
//! The slot gets the instruction that came before, if the transfer does not need its result.

use seaway_ir::Symbol;
use seaway_isa::Operand::{self, Number, Register, Target};
use seaway_isa::sparc::XCC;
use seaway_object::elf;

use super::{SCRATCH, Sparc, write};
use crate::buffer::{Buffer, Label, Reference, Text};
use crate::code::CallTarget;
use crate::plain::table::operand;
use crate::plain::{Comparison, Reg, Relation, Source, fits, number};

/// What follows `b` or `fb`, and `mov`, for each [`Relation`].
const CONDITIONS: [&str; 16] =
    ["e", "ne", "l", "ge", "le", "g", "cs", "cc", "leu", "gu", "e", "ne", "l", "uge", "le", "ug"];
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

/// The end of a conditional mnemonic, and the codes that it reads.
pub(super) fn condition(relation: Relation) -> (&'static str, Operand) {
    (CONDITIONS[relation as usize], if relation.is_float() { Register(0) } else { XCC })
}

pub(super) fn read_program_counter(text: &mut Text, to: Reg) {
    write(text, "rd state_rs1", &[PROGRAM_COUNTER, Register(to)], None);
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
            let (ending, codes) = condition(relation);
            let name = [if relation.is_float() { "fb" } else { "b" }, ending].concat();
            write(
                text,
                &name,
                &[Number(0), Number(is_likely.into()), codes, Target(distance)],
                label.map(|label| (3, label)),
            );
        };
        match (self, size) {
            (Self::Always, 4) => {
                write(text, "ba", &[Number(1), Number(1), XCC, Target(distance)], Some((3, label)))
            }
            (Self::If(comparison, is_likely), 4) => {
                branch(text, comparison.relation, is_likely, distance, Some(label))
            }
            (Self::Always, _) => {
                write(text, "call", &[Target(distance)], Some((0, label)));
                write(text, "nop", &[], None);
            }
            (Self::If(comparison, is_likely), _) => {
                branch(text, comparison.negated().relation, !is_likely, 12, None);
                write(text, "nop", &[], None);
                write(text, "call", &[Target(distance - 8)], Some((0, label)));
            }
            // Tables come after the code, so the distance is positive.
            (Self::Address(to), _) => {
                read_program_counter(text, SCRATCH);
                write(text, "sethi", &[Number(distance >> 10), Register(to)], None);
                write(text, "or", &[Register(to), Number(distance & 0x3ff), Register(to)], None);
                write(text, "add", &[Register(to), Register(SCRATCH), Register(to)], None);
            }
        }
    }
}

impl Buffer<'_, Sparc> {
    pub(super) fn put_comparison(&mut self, Comparison { relation, a, b }: Comparison) {
        self.put(if relation.is_float() { "fcmpd" } else { "cmp" }, &[Register(a), operand(b)]);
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
                self.put("call", &[Operand::offset(number(register), 0)])
            }
            CallTarget::Named(routine) => {
                let is_import = matches!(routine, Reference::Symbol(Symbol::Import(_)));
                write(&mut self.text, "call", &[Target(0)], Some((0, self.names.of(routine))));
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
            None => self.put("nop", &[]),
        }
    }
}
