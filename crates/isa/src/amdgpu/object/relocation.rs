//! Relocations, and the marks such as `@rel32@lo` that choose them.

use seaway_object::Datum;

use crate::syntax::{Expr, Problem, fit_either, scaled};
use crate::{DataReference, Fixup, Patch, Takes, relocation_name};

const R_AMDGPU_ABS32_LO: u32 = 1;
const R_AMDGPU_ABS32_HI: u32 = 2;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_REL32: u32 = 4;
const R_AMDGPU_REL64: u32 = 5;
const R_AMDGPU_ABS32: u32 = 6;
const R_AMDGPU_GOTPCREL: u32 = 7;
const R_AMDGPU_GOTPCREL32_LO: u32 = 8;
const R_AMDGPU_GOTPCREL32_HI: u32 = 9;
const R_AMDGPU_REL32_LO: u32 = 10;
const R_AMDGPU_REL32_HI: u32 = 11;
const R_AMDGPU_RELATIVE64: u32 = 13;
const R_AMDGPU_REL16: u32 = 14;

/// A mark's number is that of its relocation.
pub const SUFFIXES: &[(&str, u8)] = &[
    ("abs32@lo", R_AMDGPU_ABS32_LO as u8),
    ("abs32@hi", R_AMDGPU_ABS32_HI as u8),
    ("abs64", R_AMDGPU_ABS64 as u8),
    ("rel32@lo", R_AMDGPU_REL32_LO as u8),
    ("rel32@hi", R_AMDGPU_REL32_HI as u8),
    ("rel64", R_AMDGPU_REL64 as u8),
    ("gotpcrel", R_AMDGPU_GOTPCREL as u8),
    ("gotpcrel32@lo", R_AMDGPU_GOTPCREL32_LO as u8),
    ("gotpcrel32@hi", R_AMDGPU_GOTPCREL32_HI as u8),
];

type Filled = Result<(), Problem>;

fn whole(mut patch: Patch, value: i64) -> Filled {
    patch.set(0, 4, fit_either(value, 32)?)
}

fn low(mut patch: Patch, value: i64) -> Filled {
    patch.set(0, 4, u64::from(value as u32))
}

fn high(mut patch: Patch, value: i64) -> Filled {
    patch.set(0, 4, value as u64 >> 32)
}

/// A branch counts words from the next instruction.
pub static BRANCH: Fixup = Fixup::new(R_AMDGPU_REL16, Takes::OwnDistance, |patch, distance| {
    patch.endian.write(&mut patch.bytes[..2], scaled(distance.wrapping_sub(4), 2, 16)?);
    Ok(())
});

/// The distance from a kernel's descriptor to its code.
pub static ENTRY: Fixup = Fixup::datum::<8>(R_AMDGPU_REL64, Takes::LinkedDistance);

static LITERALS: [Fixup; 9] = [
    Fixup::new(R_AMDGPU_ABS32, Takes::Address, whole),
    Fixup::new(R_AMDGPU_REL32, Takes::Distance, whole),
    Fixup::new(R_AMDGPU_ABS32_LO, Takes::Address, low),
    Fixup::new(R_AMDGPU_ABS32_HI, Takes::Address, high),
    Fixup::new(R_AMDGPU_REL32_LO, Takes::LinkedDistance, low),
    Fixup::new(R_AMDGPU_REL32_HI, Takes::LinkedDistance, high),
    Fixup::linked(R_AMDGPU_GOTPCREL, Takes::Slot),
    Fixup::linked(R_AMDGPU_GOTPCREL32_LO, Takes::Slot),
    Fixup::linked(R_AMDGPU_GOTPCREL32_HI, Takes::Slot),
];

/// What fills a literal. As in LLVM, a symbol without a mark stands for the distance to it,
/// unless something is subtracted or a function is called.
pub fn literal(value: Expr, written: &str) -> &'static Fixup {
    let kind = match value.modifier {
        0 if written.contains(['-', ',']) => R_AMDGPU_ABS32,
        0 => R_AMDGPU_REL32,
        mark => mark.into(),
    };
    LITERALS.iter().find(|fixup| fixup.relocation == kind).unwrap_or(&LITERALS[0])
}

pub fn plain_datum(datum: Datum) -> Option<u32> {
    match (datum.size, datum.relative) {
        (4, false) => Some(R_AMDGPU_ABS32),
        (8, false) => Some(R_AMDGPU_ABS64),
        (4, true) => Some(R_AMDGPU_REL32),
        (8, true) => Some(R_AMDGPU_REL64),
        _ => None,
    }
}

/// A mark names the relocation outright, whatever is subtracted.
pub fn marked_datum(reference: DataReference) -> Option<(u32, Takes)> {
    match (u32::from(reference.modifier), reference.datum.size) {
        (kind @ R_AMDGPU_ABS64, 8) => Some((kind, Takes::Address)),
        (kind @ R_AMDGPU_REL64, 8) => Some((kind, Takes::LinkedDistance)),
        (kind, 4) => {
            LITERALS.iter().find(|fixup| fixup.relocation == kind).map(|fixup| (kind, fixup.takes))
        }
        _ => None,
    }
}

pub fn name(kind: u32) -> Option<&'static str> {
    relocation_name!(kind;
        R_AMDGPU_ABS32_LO R_AMDGPU_ABS32_HI R_AMDGPU_ABS64 R_AMDGPU_REL32 R_AMDGPU_REL64
        R_AMDGPU_ABS32 R_AMDGPU_GOTPCREL R_AMDGPU_GOTPCREL32_LO R_AMDGPU_GOTPCREL32_HI
        R_AMDGPU_REL32_LO R_AMDGPU_REL32_HI R_AMDGPU_RELATIVE64 R_AMDGPU_REL16
    )
}
