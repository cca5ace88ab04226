//! Operands that a code generator leaves open, to fill in later or to leave to a linker.

use seaway_object::{Endian, Object, Relocation, SectionId, Target};

use super::{Encoded, Field, Kind, Row, Table};
use crate::{Fixup, Patch};

/// Where and how an open operand is filled in. Encode the operand as 0, as an address with offset
/// 0, or as [`Kind::OPEN_TARGET`].
#[derive(Clone, Copy, Debug)]
pub struct Hole {
    /// How far into the instruction the fixup's place lies.
    pub offset: u8,
    /// Whether a relocation must allow for that, as a distance counts from the instruction's start.
    pub relative: bool,
    /// Its kind.
    pub fixup: &'static Fixup,
}

impl<K: Kind> Table<K> {
    /// The hole of a row's operand, counted from 0, if the operand can be left open with this
    /// modifier. The architecture's module `modifier` names those, and 0 is none.
    pub fn hole(&self, row: &Row, operand: usize, modifier: u8) -> Option<Hole> {
        K::hole(self.slots(row).nth(operand)?, row.size, modifier)
    }
}

impl Hole {
    /// A hole whose fixup lies at the start of the instruction.
    pub fn at_start(fixup: &'static Fixup) -> Self {
        Self { offset: 0, relative: false, fixup }
    }

    /// A hole whose fixup lies at a field's first byte, in a big-endian instruction of `size` bytes.
    pub fn at_field(field: Field, size: u8, relative: bool, fixup: &'static Fixup) -> Self {
        Self { offset: size - 1 - field.top_bit() / 8, relative, fixup }
    }

    /// Fills in the instruction that `bytes` starts with. For a target, `value` is the distance in
    /// bytes from that start. If it does not fit, the bytes stay as they were.
    pub fn fill(self, bytes: &mut [u8], endian: Endian, value: i64) -> Encoded<()> {
        (self.fixup.fill)(Patch { bytes: &mut bytes[self.offset.into()..], endian }, value)
    }

    /// Asks a linker to fill in `target + addend`, for the instruction at `start` in a section.
    pub fn relocate(
        self,
        object: &mut Object,
        (section, start): (SectionId, usize),
        (target, addend): (Target, i64),
    ) -> Encoded<()> {
        let (format, kind) = (object.format, self.fixup.relocation);
        if kind == 0 {
            return Err(crate::syntax::Problem::Rule("no relocation fills this operand"));
        }
        if !format.explicit_addends {
            self.fill(&mut object[section].bytes[start..], format.endian, addend)?;
        }
        let offset = (start + usize::from(self.offset)) as u64;
        let addend = addend + if self.relative { self.offset.into() } else { 0 };
        object[section].relocations.push(Relocation { offset, kind, target, addend });
        Ok(())
    }
}

#[cfg(all(test, feature = "bpf", feature = "s390x"))]
mod tests {
    use seaway_object::{Endian, Object, Section, Target, elf};

    use crate::{bpf, s390x};

    #[test]
    fn a_distance_counts_from_the_start_of_the_instruction() {
        let mut object = Object::new(s390x::FORMAT);
        let text = object.add_section(Section { bytes: vec![0; 10], ..Section::named(".text") });
        let call = s390x::rows::BRASL;
        let hole = s390x::TABLE.hole(call, 1, s390x::modifier::PLT).unwrap();
        hole.relocate(&mut object, (text, 4), (Target::Absolute, 0)).unwrap();
        let relocation = object[text].relocations[0];
        assert_eq!(
            (relocation.offset, relocation.kind, relocation.addend),
            (6, elf::R_390_PLT32DBL, 2)
        );
    }

    #[test]
    fn bpf_keeps_the_addend_in_the_code() {
        let mut object = Object::new(bpf::format(Endian::Little));
        let text = object.add_section(Section { bytes: vec![0; 8], ..Section::named(".text") });
        let call = bpf::rows::CALL_FUNCTION;
        let hole = bpf::TABLE.hole(call, 0, 0).unwrap();
        hole.relocate(&mut object, (text, 0), (Target::Section(text), 24)).unwrap();
        assert_eq!(object[text].bytes, [0, 0, 0, 0, 2, 0, 0, 0]);
    }
}
