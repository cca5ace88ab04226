//! The flavour of ELF, and the fields that the code generator leaves open.
#![allow(missing_docs, reason = "each is named for its relocation")]

use seaway_object::elf::*;
use seaway_object::{Datum, Endian, Format};

use crate::Takes::{Address, Distance, PageDistance, ThreadLocal};
use crate::fault::{Problem, fit_signed, scaled};
use crate::{Fixup, Patch};

pub const FORMAT: Format = Format::new(EM_AARCH64, 8, Endian::Little, |datum| match datum {
    Datum { size: 4, relative: false, .. } => Some(R_AARCH64_ABS32),
    Datum { size: 4, relative: true, .. } => Some(R_AARCH64_PREL32),
    Datum { size: 8, relative: false, .. } => Some(R_AARCH64_ABS64),
    _ => None,
});

pub static ABS64: Fixup = Fixup::datum::<8>(R_AARCH64_ABS64, Address);
pub static CALL26: Fixup = Fixup::new(R_AARCH64_CALL26, Distance, words);
pub static JUMP26: Fixup = Fixup::new(R_AARCH64_JUMP26, Distance, words);
pub static PAGE: Fixup = Fixup::new(R_AARCH64_ADR_PREL_PG_HI21, PageDistance, pages);
pub static LO12: Fixup = Fixup::new(R_AARCH64_ADD_ABS_LO12_NC, Address, in_page::<0>);
pub static GOT_PAGE: Fixup = Fixup::new(R_AARCH64_ADR_GOT_PAGE, PageDistance, pages).of_entry();
pub static GOT_LO12: Fixup =
    Fixup::new(R_AARCH64_LD64_GOT_LO12_NC, Address, in_page::<3>).of_entry();
pub static GOTTPREL_PAGE: Fixup = Fixup::linked(R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, ThreadLocal);
pub static GOTTPREL_LO12: Fixup = Fixup::linked(R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, ThreadLocal);

/// Those that a loader can fill.
pub static LOADABLE: &[&Fixup] = &[&CALL26, &JUMP26, &PAGE, &LO12, &GOT_PAGE, &GOT_LO12, &ABS64];

fn words(mut patch: Patch<'_>, distance: i64) -> Result<(), Problem> {
    patch.set(0, 4, scaled(distance, 2, 26)?)
}

fn pages(mut patch: Patch<'_>, distance: i64) -> Result<(), Problem> {
    let pages = fit_signed(distance >> 12, 21)?;
    patch.set(0, 4, (pages & 3) << 29 | pages >> 2 << 5)
}

fn in_page<const SCALE: u32>(mut patch: Patch<'_>, address: i64) -> Result<(), Problem> {
    patch.set(0, 4, (address as u64 & 0xfff) >> SCALE << 10)
}
