//! SystemZ's modifiers, and the relocations that they choose.

use seaway_object::elf::*;
use seaway_object::{Datum, Object, SymbolId, Target};

use crate::Takes::{self, Address, Distance, LinkedDistance, Slot, ThreadLocal};
use crate::syntax::{fit_range, fit_signed, fit_unsigned, scaled};
use crate::table::Encoded;
use crate::{Fixup, Patch, relocation_name};

use modifier::*;

/// What may follow a symbol after `@`.
#[allow(missing_docs, reason = "each is named as it is written")]
pub mod modifier {
    pub const NONE: u8 = 0;
    pub const PLT: u8 = 1;
    pub const GOT: u8 = 2;
    pub const GOTENT: u8 = 3;
    pub const GOTOFF: u8 = 4;
    pub const PLTOFF: u8 = 5;
    pub const INDNTPOFF: u8 = 6;
    pub const GOTNTPOFF: u8 = 7;
    pub const NTPOFF: u8 = 8;
    pub const DTPOFF: u8 = 9;
    pub const TLSGD: u8 = 10;
    pub const TLSLDM: u8 = 11;
    pub const GOTPLT: u8 = 12;
}

pub const SUFFIXES: &[(&str, u8)] = &[
    ("PLT", PLT),
    ("GOT", GOT),
    ("GOTENT", GOTENT),
    ("GOTOFF", GOTOFF),
    ("PLTOFF", PLTOFF),
    ("INDNTPOFF", INDNTPOFF),
    ("GOTNTPOFF", GOTNTPOFF),
    ("NTPOFF", NTPOFF),
    ("DTPOFF", DTPOFF),
    ("TLSGD", TLSGD),
    ("TLSLDM", TLSLDM),
    ("GOTPLT", GOTPLT),
    ("GOT12", GOT),
];

/// What may follow an operand between colons, to tell the linker an instruction's part in
/// reaching a thread-local symbol.
pub static MARKS: [(&str, Fixup); 3] = [
    ("tls_gdcall", Fixup::linked(R_390_TLS_GDCALL, ThreadLocal)),
    ("tls_ldcall", Fixup::linked(R_390_TLS_LDCALL, ThreadLocal)),
    ("tls_load", Fixup::linked(R_390_TLS_LOAD, ThreadLocal)),
];

/// The length in a storage operand, which is stored less one.
pub static LENGTH: Fixup = Fixup::new(0, Address, |mut patch, length| {
    patch.set(0, 1, fit_range(length, 1, 256)? as u64 - 1)
});

/// The low four bits of a byte, and the high four.
pub static NIBBLES: [Fixup; 2] = [
    Fixup::new(0, Address, unsigned::<4>),
    Fixup::new(0, Address, |mut patch, value| patch.set(0, 1, fit_unsigned(value, 4)? << 4)),
];

fn halfwords<const BITS: u32>(mut patch: Patch, distance: i64) -> Encoded<()> {
    // The distance counts from the start of the instruction, and the addend has allowed for that.
    patch.set(0, BITS.div_ceil(8) as usize, scaled(distance, 1, BITS)?)
}

fn signed<const BITS: u32>(mut patch: Patch, value: i64) -> Encoded<()> {
    patch.set(0, BITS as usize / 8, fit_signed(value, BITS)?)
}

fn unsigned<const BITS: u32>(mut patch: Patch, value: i64) -> Encoded<()> {
    patch.set(0, BITS.div_ceil(8) as usize, fit_unsigned(value, BITS)?)
}

fn long_displacement(mut patch: Patch, value: i64) -> Encoded<()> {
    let bits = fit_signed(value, 20)?;
    patch.set(0, 3, (bits & 0xfff) << 8 | bits >> 12)
}

/// The fixup of a relative field.
pub fn relative(bits: u32, modifier: u8) -> Option<&'static Fixup> {
    Some(match (bits, modifier) {
        (12, NONE) => &const { Fixup::new(R_390_PC12DBL, Distance, halfwords::<12>) },
        (16, NONE) => &const { Fixup::new(R_390_PC16DBL, Distance, halfwords::<16>) },
        (24, NONE) => &const { Fixup::new(R_390_PC24DBL, Distance, halfwords::<24>) },
        (32, NONE) => &const { Fixup::new(R_390_PC32DBL, Distance, halfwords::<32>) },
        (12, PLT) => &const { Fixup::new(R_390_PLT12DBL, LinkedDistance, halfwords::<12>) },
        (16, PLT) => &const { Fixup::new(R_390_PLT16DBL, LinkedDistance, halfwords::<16>) },
        (24, PLT) => &const { Fixup::new(R_390_PLT24DBL, LinkedDistance, halfwords::<24>) },
        (32, PLT) => &const { Fixup::new(R_390_PLT32DBL, LinkedDistance, halfwords::<32>) },
        (32, GOT | GOTENT) => &const { Fixup::linked(R_390_GOTENT, Slot) },
        (32, GOTPLT) => &const { Fixup::linked(R_390_GOTPLTENT, Slot) },
        (32, INDNTPOFF) => &const { Fixup::linked(R_390_TLS_IEENT, ThreadLocal) },
        _ => return None,
    })
}

/// The text after `@`, if any, and the fixup of a 32-bit distance with a [`modifier`].
pub fn relative_operand(modifier: u8) -> Option<(Option<&'static str>, &'static Fixup)> {
    let suffix = SUFFIXES.iter().find(|suffix| suffix.1 == modifier);
    Some((suffix.map(|suffix| suffix.0), relative(32, modifier)?))
}

/// The fixup of an immediate or of a displacement.
pub fn number(bits: u32, is_signed: bool, modifier: u8) -> Option<&'static Fixup> {
    Some(match (bits, is_signed, modifier) {
        (8, false, NONE) => &const { Fixup::new(R_390_8, Address, unsigned::<8>) },
        (8, true, NONE) => &const { Fixup::new(R_390_8, Address, signed::<8>) },
        (12, false, NONE) => &const { Fixup::new(R_390_12, Address, unsigned::<12>) },
        (16, false, NONE) => &const { Fixup::new(R_390_16, Address, unsigned::<16>) },
        (16, true, NONE) => &const { Fixup::new(R_390_16, Address, signed::<16>) },
        (20, true, NONE) => &const { Fixup::new(R_390_20, Address, long_displacement) },
        (32, false, NONE) => &const { Fixup::new(R_390_32, Address, unsigned::<32>) },
        (32, true, NONE) => &const { Fixup::new(R_390_32, Address, signed::<32>) },
        (12, _, GOT) => &const { Fixup::linked(R_390_GOT12, Slot) },
        (16, _, GOT) => &const { Fixup::linked(R_390_GOT16, Slot) },
        (20, _, GOT) => &const { Fixup::linked(R_390_GOT20, Slot) },
        (12, _, GOTPLT) => &const { Fixup::linked(R_390_GOTPLT12, Slot) },
        (16, _, GOTPLT) => &const { Fixup::linked(R_390_GOTPLT16, Slot) },
        (20, _, GOTPLT) => &const { Fixup::linked(R_390_GOTPLT20, Slot) },
        (16, _, GOTOFF) => &const { Fixup::linked(R_390_GOTOFF16, Slot) },
        (16, _, PLTOFF) => &const { Fixup::linked(R_390_PLTOFF16, Slot) },
        (12, _, GOTNTPOFF) => &const { Fixup::linked(R_390_TLS_GOTIE12, ThreadLocal) },
        (20, _, GOTNTPOFF) => &const { Fixup::linked(R_390_TLS_GOTIE20, ThreadLocal) },
        (32, _, NTPOFF) => &const { Fixup::linked(R_390_TLS_LE32, ThreadLocal) },
        _ => return None,
    })
}

/// The relocation of a datum with a modifier.
pub fn marked_datum(datum: Datum, modifier: u8) -> Option<(u32, Takes)> {
    let (word, doubleword, takes) = match (modifier, datum.relative) {
        (GOT, false) if datum.size == 2 => return Some((R_390_GOT16, Slot)),
        (GOTOFF, false) if datum.size == 2 => return Some((R_390_GOTOFF16, Slot)),
        (PLTOFF, false) if datum.size == 2 => return Some((R_390_PLTOFF16, Slot)),
        (PLT, true) => (R_390_PLT32, R_390_PLT64, LinkedDistance),
        (PLT, false) => (R_390_PLT32, R_390_PLT64, Slot),
        (GOTPLT, false) => (R_390_GOTPLT32, R_390_GOTPLT64, Slot),
        (GOT, false) => (R_390_GOT32, R_390_GOT64, Slot),
        (GOTOFF, false) => (R_390_GOTOFF32, R_390_GOTOFF64, Slot),
        (PLTOFF, false) => (R_390_PLTOFF32, R_390_PLTOFF64, Slot),
        (INDNTPOFF, false) => (R_390_TLS_IE32, R_390_TLS_IE64, ThreadLocal),
        (GOTNTPOFF, false) => (R_390_TLS_GOTIE32, R_390_TLS_GOTIE64, ThreadLocal),
        (NTPOFF, false) => (R_390_TLS_LE32, R_390_TLS_LE64, ThreadLocal),
        (DTPOFF, false) => (R_390_TLS_LDO32, R_390_TLS_LDO64, ThreadLocal),
        (TLSGD, false) => (R_390_TLS_GD32, R_390_TLS_GD64, ThreadLocal),
        (TLSLDM, false) => (R_390_TLS_LDM32, R_390_TLS_LDM64, ThreadLocal),
        _ => return None,
    };
    match datum.size {
        4 => Some((word, takes)),
        8 => Some((doubleword, takes)),
        _ => None,
    }
}

/// Gives each distance to the GOT itself the relocation of its own that GNU as writes.
pub fn mark_distances_to_the_got(object: &mut Object) {
    let got = object.symbols.iter().position(|symbol| symbol.name == "_GLOBAL_OFFSET_TABLE_");
    let Some(got) = got.map(|index| Target::Symbol(SymbolId(index as u32))) else { return };
    let whole = if object.format.address_size == 8 { R_390_PC64 } else { R_390_PC32 };
    for relocation in object.sections.iter_mut().flat_map(|section| &mut section.relocations) {
        relocation.kind = match relocation.kind {
            R_390_PC32DBL if relocation.target == got => R_390_GOTPCDBL,
            kind if kind == whole && relocation.target == got => R_390_GOTPC,
            kind => kind,
        };
    }
}

const R_390_PC12DBL: u32 = 62;
const R_390_PLT12DBL: u32 = 63;
const R_390_PC24DBL: u32 = 64;
const R_390_PLT24DBL: u32 = 65;

pub fn relocation_name(kind: u32) -> Option<&'static str> {
    relocation_name!(kind;
        R_390_NONE R_390_8 R_390_12 R_390_16 R_390_20 R_390_32 R_390_64 R_390_PC16 R_390_PC32
        R_390_PC64 R_390_PC12DBL R_390_PC16DBL R_390_PC24DBL R_390_PC32DBL R_390_PLT12DBL
        R_390_PLT16DBL R_390_PLT24DBL R_390_PLT32DBL R_390_PLT32 R_390_PLT64 R_390_GOT12 R_390_GOT16
        R_390_GOT20 R_390_GOT32 R_390_GOT64 R_390_GOTENT R_390_GOTPC R_390_GOTPCDBL R_390_GOTOFF16
        R_390_GOTOFF32 R_390_GOTOFF64 R_390_GOTPLTENT R_390_PLTOFF32 R_390_PLTOFF64 R_390_TLS_LOAD
        R_390_TLS_GDCALL R_390_TLS_LDCALL R_390_TLS_GD32 R_390_TLS_GD64 R_390_TLS_GOTIE12
        R_390_TLS_GOTIE20 R_390_TLS_GOTIE32 R_390_TLS_GOTIE64 R_390_TLS_LDM32 R_390_TLS_LDM64
        R_390_TLS_IE32 R_390_TLS_IE64 R_390_TLS_IEENT R_390_TLS_LE32 R_390_TLS_LE64 R_390_TLS_LDO32
        R_390_TLS_LDO64 R_390_GOTPLT12 R_390_GOTPLT16 R_390_GOTPLT20 R_390_GOTPLT32 R_390_GOTPLT64
        R_390_PLTOFF16 R_390_COPY R_390_GLOB_DAT R_390_JMP_SLOT R_390_RELATIVE R_390_IRELATIVE
        R_390_TLS_DTPMOD R_390_TLS_DTPOFF R_390_TLS_TPOFF
    )
}
