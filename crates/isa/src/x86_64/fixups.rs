//! The flavour of ELF, and the fields that the code generator leaves open.
#![allow(missing_docs, reason = "each is named for its relocation")]

use seaway_object::elf::*;
use seaway_object::{Datum, Endian, Format};

use crate::Fixup;
use crate::Takes::{Address, Distance, ThreadLocal};
use crate::fault::fit_signed;

pub const FORMAT: Format = Format::new(EM_X86_64, 8, Endian::Little, |datum| match datum {
    Datum { size: 4, relative: false, .. } => Some(R_X86_64_32),
    Datum { size: 4, relative: true, .. } => Some(R_X86_64_PC32),
    Datum { size: 8, relative: false, .. } => Some(R_X86_64_64),
    _ => None,
});

pub static ABS64: Fixup = Fixup::datum::<8>(R_X86_64_64, Address);
pub static PC32: Fixup = distance(R_X86_64_PC32);
pub static PLT32: Fixup = distance(R_X86_64_PLT32);
pub static GOTPCRELX: Fixup = distance(R_X86_64_GOTPCRELX).of_entry();
pub static REX_GOTPCRELX: Fixup = distance(R_X86_64_REX_GOTPCRELX).of_entry();
pub static GOTTPOFF: Fixup = Fixup::linked(R_X86_64_GOTTPOFF, ThreadLocal);

/// Those that a loader can fill.
pub static LOADABLE: &[&Fixup] = &[&PLT32, &PC32, &GOTPCRELX, &REX_GOTPCRELX, &ABS64];

const fn distance(relocation: u32) -> Fixup {
    Fixup::new(relocation, Distance, |mut patch, value| patch.set(0, 4, fit_signed(value, 32)?))
}
