//! Stabs, the debug information before DWARF: entries of twelve bytes, and a section of strings.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::{Section, elf};

use super::Reader;
use crate::unit::{Identity, StabHeader};

const ENTRY_SIZE: u64 = 12;

/// An entry, but for its value.
#[derive(Default)]
struct Entry {
    name: Vec<u8>,
    kind: i64,
    other: i64,
    description: i64,
}

impl Reader<'_> {
    /// `.stabs "NAME", TYPE, OTHER, DESCRIPTION, VALUE`. `.stabn` has no name, and `.stabd` has
    /// the current place for its value too. `.xstabs` first names its section.
    pub(super) fn stab(&mut self, directive: &str, at: usize, text: &mut Cursor) -> Result {
        let mut section = ".stab".to_owned();
        if directive == ".xstabs" {
            section = text.string()?;
            text.expect(b',')?;
        }
        let mut entry = Entry::default();
        if directive.ends_with('s') {
            text.string_into(&mut entry.name)?;
            text.expect(b',')?;
        }
        entry.kind = text.constant(&mut self.unit)?;
        text.expect(b',')?;
        entry.other = text.constant(&mut self.unit)?;
        text.expect(b',')?;
        let description_at = text.offset();
        entry.description = text.constant(&mut self.unit)?;
        self.unit.fit(entry.description, 2, description_at)?;
        if directive != ".stabd" {
            text.expect(b',')?;
        }
        let here = self.unit.here();

        let strings = Section { kind: elf::SHT_STRTAB, ..Section::named(&format!("{section}str")) };
        let entries = Section { align: 4, entry_size: ENTRY_SIZE, ..Section::named(&section) };
        self.in_section(entries, at, |reader| {
            let value = match directive {
                ".stabd" => here,
                _ => reader.machine.data_item(text, &mut reader.unit)?,
            };
            reader.add_stab(&entry, strings, at)?;
            reader.unit.push_datum(4, true, value, at)
        })
    }

    /// Appends all but the value of an entry to the current section, and counts it in the header.
    fn add_stab(&mut self, entry: &Entry, strings: Section, at: usize) -> Result {
        let entries = self.unit.sections.position().0;
        if self.unit.sections.in_zeros {
            return Err(Fault::new(at, "the section for stabs was declared without contents"));
        }
        let key = (entries, self.unit.sections.find_or_add(strings.clone(), Identity::default()));
        if !self.unit.stabs.contains_key(&key) {
            let place = self.unit.sections.here();
            let file = self.unit.sources.written_at(self.unit.sources.passing_site(at)).0;
            self.push_stab(&Entry { name: file.into(), ..Entry::default() }, strings.clone(), at)?;
            self.unit.datum(4, 0.into(), at)?;
            self.unit.stabs.insert(key, StabHeader { place, entries: 0 });
        }
        let size_of_strings = self.push_stab(entry, strings, at)?;
        let unit = &mut self.unit;
        if let Some(header) = unit.stabs.get_mut(&key) {
            header.entries += 1;
            let bytes = &mut unit.sections.fragments[header.place.fragment as usize].bytes;
            let bytes = &mut bytes[header.place.offset as usize..];
            unit.endian.write(&mut bytes[6..8], header.entries);
            unit.endian.write(&mut bytes[8..12], size_of_strings);
        }
        Ok(())
    }

    /// Appends an entry's first eight bytes and its name, and gives the size of all the names.
    fn push_stab(&mut self, entry: &Entry, strings: Section, at: usize) -> Result<u64> {
        let (name, size) = self.in_section(strings, at, |reader| {
            let name = if entry.name.is_empty() { 0 } else { reader.push_string(&entry.name) };
            Ok((name, reader.unit.bytes().len() as u64))
        })?;
        let fields = [(name as i64, 4), (entry.kind, 1), (entry.other, 1), (entry.description, 2)];
        for (number, size) in fields {
            self.unit.endian.push(self.unit.bytes(), number as u64, size);
        }
        Ok(size)
    }
}
