//! A compilation unit that names its functions and leads a debugger to its line table.

use gimli::constants::*;

use super::{LineFile, LineTable, Out};
use crate::{Error, Object, SectionId};

/// What `.debug_info` says about an object.
#[derive(Clone, Debug)]
pub struct Unit {
    /// The name and version of the tool.
    pub producer: String,
    /// One of `DW_LANG_*`.
    pub language: u16,
    /// The source positions. Its sequences are also the unit's extent.
    pub lines: LineTable,
    /// The functions.
    pub subprograms: Vec<Subprogram>,
}

/// A function, as a debugger names it.
#[derive(Clone, Debug)]
pub struct Subprogram {
    /// Its name in the source.
    pub name: String,
    /// The section that holds its code.
    pub section: SectionId,
    /// Its offset there.
    pub start: u64,
    /// Its size.
    pub size: u64,
}

/// The shape of an entry: its number, its tag, whether it has children, and its attributes.
struct Abbreviation(u8, DwTag, DwChildren, &'static [(DwAt, DwForm)]);

const UNIT: Abbreviation = Abbreviation(
    1,
    DW_TAG_compile_unit,
    DW_CHILDREN_yes,
    &[
        (DW_AT_producer, DW_FORM_string),
        (DW_AT_language, DW_FORM_data2),
        (DW_AT_name, DW_FORM_string),
        (DW_AT_comp_dir, DW_FORM_string),
        (DW_AT_stmt_list, DW_FORM_sec_offset),
        (DW_AT_low_pc, DW_FORM_addr),
        (DW_AT_ranges, DW_FORM_sec_offset),
    ],
);

const SUBPROGRAM: Abbreviation = Abbreviation(
    2,
    DW_TAG_subprogram,
    DW_CHILDREN_no,
    &[
        (DW_AT_name, DW_FORM_string),
        (DW_AT_external, DW_FORM_flag_present),
        (DW_AT_low_pc, DW_FORM_addr),
        (DW_AT_high_pc, DW_FORM_udata),
    ],
);

impl Object {
    /// Adds a unit in DWARF 4, with its line table.
    pub fn add_debug_unit(&mut self, unit: &Unit) -> Result<(), Error> {
        let lines = self.add_line_table(&unit.lines)?;
        let lines = (self.section_named(".debug_line"), lines);
        let ranges = self.add_ranges(&unit.lines)?;
        let mut out = Out::new(self, ".debug_abbrev");
        let abbreviations = (out.section, out.offset() as u64);
        for Abbreviation(number, tag, children, attributes) in [UNIT, SUBPROGRAM] {
            out.unsigned(number).unsigned(tag.0).bytes(&[children.0]);
            for (attribute, form) in attributes {
                out.unsigned(attribute.0).unsigned(form.0);
            }
            out.bytes(&[0, 0]);
        }
        out.bytes(&[0]);

        let LineFile { directory, name, .. } =
            unit.lines.files.first().cloned().unwrap_or_default();
        Out::new(self, ".debug_info").counted(|out| {
            let address_size = out.address_size();
            out.fixed(4, 2).reference(abbreviations.0, abbreviations.1, 4)?;
            out.bytes(&[address_size, UNIT.0])
                .string(&unit.producer)
                .fixed(unit.language.into(), 2);
            out.string(&name).string(&directory).reference(lines.0, lines.1, 4)?;
            out.fixed(0, address_size).reference(ranges.0, ranges.1, 4)?;
            for function in &unit.subprograms {
                out.bytes(&[SUBPROGRAM.0])
                    .string(&function.name)
                    .address(function.section, function.start)?;
                out.unsigned(function.size);
            }
            out.bytes(&[0]);
            Ok(())
        })
    }

    /// Lists the code that has lines in `.debug_ranges`, and gives the list's place.
    fn add_ranges(&mut self, lines: &LineTable) -> Result<(SectionId, u64), Error> {
        let mut out = Out::new(self, ".debug_ranges");
        let start = out.offset() as u64;
        let size = out.address_size();
        for sequence in &lines.sequences {
            if let Some(first) = sequence.rows.first().filter(|row| row.offset < sequence.end) {
                out.address(sequence.section, first.offset)?;
                out.address(sequence.section, sequence.end)?;
            }
        }
        out.fixed(0, size).fixed(0, size);
        Ok((out.section, start))
    }
}
