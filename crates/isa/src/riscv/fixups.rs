//! The fields that are filled in later, and the modifiers such as `%pcrel_hi` that choose them.
#![allow(missing_docs, reason = "each is named for its relocation")]

use seaway_object::elf::*;
use seaway_object::{Datum, Object, Place, SectionId, Symbol, Target};

use super::immediate::{high_part, low_part};
use super::{RiscVOperand, TABLE, rows};
use crate::Pair::{Follows, Leads};
use crate::Takes::{Address, Distance, Slot, ThreadLocal};
use crate::syntax::{fit_range, scaled};
use crate::table::{Encoded, Kind, Row};
use crate::{Fixup, Operand, Patch, relocation_name};

/// Fills the last operand of a row, in an instruction that starts `offset` bytes on.
fn fill(patch: &mut Patch, offset: usize, row: &Row, operand: Operand) -> Encoded<()> {
    let Some(slot) = TABLE.slots(row).last() else { return Ok(()) };
    patch.set(offset, row.size.into(), RiscVOperand::encode(slot, operand)? as u64)
}

fn label(mut patch: Patch, row: &Row, reach: u32, distance: i64) -> Encoded<()> {
    // This words a miss in terms of distances.
    scaled(distance, 1, reach - 1)?;
    fill(&mut patch, 0, row, Operand::Target(distance))
}

fn upper(mut patch: Patch, value: i64) -> Encoded<()> {
    fill(&mut patch, 0, rows::LUI, Operand::Number(value))
}

fn immediate(mut patch: Patch, value: i64) -> Encoded<()> {
    fill(&mut patch, 0, rows::ADDI, Operand::Number(value))
}

fn stored(mut patch: Patch, value: i64) -> Encoded<()> {
    let offset = fit_range(value, -2048, 2047)? as i32;
    fill(&mut patch, 0, rows::SD, Operand::offset(0, offset))
}

/// The high part of a value that the two parts can make.
fn high_within_reach(value: i64) -> Encoded<i64> {
    fit_range(value, -(1 << 31) - 0x800, (1 << 31) - 0x801).map(high_part)
}

fn high(patch: Patch, value: i64) -> Encoded<()> {
    upper(patch, high_within_reach(value)?)
}

/// Fills an `auipc`, and the immediate of the instruction after it.
fn both(mut patch: Patch, distance: i64) -> Encoded<()> {
    fill(&mut patch, 0, rows::AUIPC, Operand::Number(high_within_reach(distance)?))?;
    fill(&mut patch, 4, rows::ADDI, Operand::Number(low_part(distance)))
}

pub static RVC_BRANCH: Fixup =
    Fixup::new(R_RISCV_RVC_BRANCH, Distance, |patch, to| label(patch, rows::C_BEQZ, 9, to));
pub static RVC_JUMP: Fixup =
    Fixup::new(R_RISCV_RVC_JUMP, Distance, |patch, to| label(patch, rows::C_J, 12, to));
pub static BRANCH: Fixup =
    Fixup::new(R_RISCV_BRANCH, Distance, |patch, to| label(patch, rows::BEQ, 13, to));
pub static JAL: Fixup =
    Fixup::new(R_RISCV_JAL, Distance, |patch, to| label(patch, rows::J, 21, to));
pub static CALL: Fixup = Fixup::new(R_RISCV_CALL_PLT, Distance, both);
/// An `auipc` and the instruction after it. A linker needs a relocation of its own for that one.
pub static PCREL_BOTH: Fixup = Fixup::new(R_RISCV_PCREL_HI20, Distance, both);
pub static PCREL_HI: Fixup = Fixup::new(R_RISCV_PCREL_HI20, Distance, high).paired(Leads);
pub static GOT_HI: Fixup = Fixup::linked(R_RISCV_GOT_HI20, Slot).paired(Leads);
pub static TLS_GOT_HI: Fixup = Fixup::linked(R_RISCV_TLS_GOT_HI20, ThreadLocal).paired(Leads);
pub static TLS_GD_HI: Fixup = Fixup::linked(R_RISCV_TLS_GD_HI20, ThreadLocal).paired(Leads);
pub static PCREL_LO_I: Fixup = Fixup::linked(R_RISCV_PCREL_LO12_I, Slot)
    .paired(Follows(&Fixup::new(0, Distance, |patch, to| immediate(patch, low_part(to)))));
pub static PCREL_LO_S: Fixup = Fixup::linked(R_RISCV_PCREL_LO12_S, Slot)
    .paired(Follows(&Fixup::new(0, Distance, |patch, to| stored(patch, low_part(to)))));
pub static DTPREL32: Fixup = Fixup::linked(R_RISCV_TLS_DTPREL32, ThreadLocal);
pub static DTPREL64: Fixup = Fixup::linked(R_RISCV_TLS_DTPREL64, ThreadLocal);

/// The fixup of a label whose distance has so many bits.
pub fn of_label(reach: u8) -> &'static Fixup {
    match reach {
        9 => &RVC_BRANCH,
        12 => &RVC_JUMP,
        13 => &BRANCH,
        _ => &JAL,
    }
}

/// How a pseudo-instruction reaches its symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Near,
    Called,
    InTable,
    InitialExec,
    GeneralDynamic,
}

impl Reach {
    /// The fixup of the `auipc`.
    pub fn fixup(self) -> &'static Fixup {
        match self {
            Self::Near => &PCREL_HI,
            Self::Called => &CALL,
            Self::InTable => &GOT_HI,
            Self::InitialExec => &TLS_GOT_HI,
            Self::GeneralDynamic => &TLS_GD_HI,
        }
    }
}

/// Where a value that waits can stand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Upper,
    Immediate,
    Stored,
    Mark,
}

/// Each modifier with each place that takes it. A plain value has no name.
#[rustfmt::skip]
pub(super) static MODIFIERS: &[(&str, Use, &Fixup)] = &[
    ("",                 Use::Upper,     &Fixup::new(0, Address, upper)),
    ("",                 Use::Immediate, &Fixup::new(0, Address, immediate)),
    ("",                 Use::Stored,    &Fixup::new(0, Address, stored)),
    ("%hi",              Use::Upper,     &Fixup::new(R_RISCV_HI20, Address, high)),
    ("%lo",              Use::Immediate, &Fixup::new(R_RISCV_LO12_I, Address, |patch, it| immediate(patch, low_part(it)))),
    ("%lo",              Use::Stored,    &Fixup::new(R_RISCV_LO12_S, Address, |patch, it| stored(patch, low_part(it)))),
    ("%pcrel_hi",        Use::Upper,     &PCREL_HI),
    ("%pcrel_lo",        Use::Immediate, &PCREL_LO_I),
    ("%pcrel_lo",        Use::Stored,    &PCREL_LO_S),
    ("%got_pcrel_hi",    Use::Upper,     &GOT_HI),
    ("%tprel_hi",        Use::Upper,     &Fixup::linked(R_RISCV_TPREL_HI20, ThreadLocal)),
    ("%tprel_lo",        Use::Immediate, &Fixup::linked(R_RISCV_TPREL_LO12_I, ThreadLocal)),
    ("%tprel_lo",        Use::Stored,    &Fixup::linked(R_RISCV_TPREL_LO12_S, ThreadLocal)),
    ("%tprel_add",       Use::Mark,      &Fixup::linked(R_RISCV_TPREL_ADD, ThreadLocal)),
    ("%tls_ie_pcrel_hi", Use::Upper,     &TLS_GOT_HI),
    ("%tls_gd_pcrel_hi", Use::Upper,     &TLS_GD_HI),
    ("%tlsdesc_hi",      Use::Upper,     &Fixup::linked(R_RISCV_TLSDESC_HI20, ThreadLocal)),
    ("%tlsdesc_load_lo", Use::Immediate, &Fixup::linked(R_RISCV_TLSDESC_LOAD_LO12, Slot)),
    ("%tlsdesc_add_lo",  Use::Immediate, &Fixup::linked(R_RISCV_TLSDESC_ADD_LO12, Slot)),
    ("%tlsdesc_call",    Use::Mark,      &Fixup::linked(R_RISCV_TLSDESC_CALL, Slot)),
];

/// The relocation of plain data.
pub(super) fn datum(Datum { size, relative, .. }: Datum) -> Option<u32> {
    match (size, relative) {
        (4, true) => Some(R_RISCV_32_PCREL),
        (4, false) => Some(R_RISCV_32),
        (8, false) => Some(R_RISCV_64),
        _ => None,
    }
}

pub(super) fn difference(size: u8) -> [u32; 2] {
    match size {
        1 => [R_RISCV_ADD8, R_RISCV_SUB8],
        2 => [R_RISCV_ADD16, R_RISCV_SUB16],
        4 => [R_RISCV_ADD32, R_RISCV_SUB32],
        _ => [R_RISCV_ADD64, R_RISCV_SUB64],
    }
}

/// Adds a symbol for a place, under the name that tools know not to show.
pub fn unnamed_label(object: &mut Object, section: SectionId, offset: u64) -> Target {
    Target::Symbol(object.add_symbol(Symbol::new(".L0 ", Place::Section(section), offset)))
}

/// Leaves no addend on a relocation that subtracts, since GNU ld 2.40 would add that.
pub(super) fn name_subtracted_places(object: &mut Object) {
    for index in 0..object.sections.len() {
        let mut relocations = std::mem::take(&mut object.sections[index].relocations);
        for relocation in &mut relocations {
            if let (R_RISCV_SUB8..=R_RISCV_SUB64, Target::Section(section), offset @ 1..) =
                (relocation.kind, relocation.target, relocation.addend)
            {
                relocation.target = unnamed_label(object, section, offset as u64);
                relocation.addend = 0;
            }
        }
        object.sections[index].relocations = relocations;
    }
}

pub(super) fn relocation_name(kind: u32) -> Option<&'static str> {
    relocation_name!(kind;
        R_RISCV_NONE R_RISCV_32 R_RISCV_64 R_RISCV_32_PCREL R_RISCV_BRANCH R_RISCV_JAL R_RISCV_CALL
        R_RISCV_CALL_PLT R_RISCV_GOT_HI20 R_RISCV_TLS_GOT_HI20 R_RISCV_TLS_GD_HI20
        R_RISCV_PCREL_HI20 R_RISCV_PCREL_LO12_I R_RISCV_PCREL_LO12_S R_RISCV_HI20 R_RISCV_LO12_I
        R_RISCV_LO12_S R_RISCV_TPREL_HI20 R_RISCV_TPREL_LO12_I R_RISCV_TPREL_LO12_S
        R_RISCV_TPREL_ADD R_RISCV_ADD8 R_RISCV_ADD16 R_RISCV_ADD32 R_RISCV_ADD64 R_RISCV_SUB8
        R_RISCV_SUB16 R_RISCV_SUB32 R_RISCV_SUB64 R_RISCV_ALIGN R_RISCV_RVC_BRANCH R_RISCV_RVC_JUMP
        R_RISCV_RELAX R_RISCV_TLS_DTPREL32 R_RISCV_TLS_DTPREL64 R_RISCV_TLSDESC_HI20
        R_RISCV_TLSDESC_LOAD_LO12 R_RISCV_TLSDESC_ADD_LO12 R_RISCV_TLSDESC_CALL R_RISCV_RELATIVE
        R_RISCV_COPY R_RISCV_JUMP_SLOT R_RISCV_IRELATIVE R_RISCV_TLS_DTPMOD64 R_RISCV_TLS_TPREL64
        R_RISCV_SET6 R_RISCV_SUB6 R_RISCV_SET8 R_RISCV_SET16 R_RISCV_SET32 R_RISCV_PLT32
    )
}
