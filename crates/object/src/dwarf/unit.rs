//! A compilation unit that names its functions and leads a debugger to its line table.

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

/// The shapes of the entries: a number, a tag, whether there are children, and then pairs of an
/// attribute and its form.
const ABBREVIATIONS: &[&[u8]] = &[
    // The unit: producer, language, name, comp_dir, stmt_list, low_pc, ranges.
    &[1, 0x11, 1, 0x25, 8, 0x13, 5, 0x03, 8, 0x1b, 8, 0x10, 0x17, 0x11, 1, 0x55, 0x17, 0, 0],
    // A subprogram: name, external, low_pc, high_pc.
    &[2, 0x2e, 0, 0x03, 8, 0x3f, 0x19, 0x11, 1, 0x12, 0x0f, 0, 0],
    &[0],
];

impl Object {
    /// Adds a unit in DWARF 4, with its line table.
    pub fn add_debug_unit(&mut self, unit: &Unit) -> Result<(), Error> {
        let lines = self.add_line_table(&unit.lines)?;
        let lines = (self.section_named(".debug_line"), lines);
        let ranges = self.add_ranges(&unit.lines)?;
        let mut out = Out::new(self, ".debug_abbrev");
        let abbreviations = (out.section, out.offset() as u64);
        out.bytes(&ABBREVIATIONS.concat());

        let LineFile { directory, name, .. } =
            unit.lines.files.first().cloned().unwrap_or_default();
        Out::new(self, ".debug_info").counted(|out| {
            let address_size = out.address_size();
            out.fixed(4, 2).reference(abbreviations.0, abbreviations.1, 4)?;
            out.bytes(&[address_size, 1]).string(&unit.producer).fixed(unit.language.into(), 2);
            out.string(&name).string(&directory).reference(lines.0, lines.1, 4)?;
            out.fixed(0, address_size).reference(ranges.0, ranges.1, 4)?;
            for function in &unit.subprograms {
                out.bytes(&[2]).string(&function.name).address(function.section, function.start)?;
                out.unsigned(function.size);
            }
            out.bytes(&[0]);
            Ok(())
        })
    }

    /// Lists the code that has lines in `.debug_ranges`, and gives the list's place.
    fn add_ranges(&mut self, lines: &LineTable) -> Result<(SectionId, u64), Error> {
        let mut out = Out::new(self, ".debug_ranges");
        let (start, size) = (out.offset() as u64, out.address_size());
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
