//! Reads DWARF's line tables, for the source lines of a listing.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use gimli::{DebugLineOffset, Dwarf, EndianSlice, Reader, Relocate, RelocateReader, RunTimeEndian};
use rustc_hash::FxHashMap;
use seaway_source::{MAX_SOURCE_BYTES, SourceFile};

use super::code::Note;
use super::printable;

/// What an object's relocations add to the numbers at some offsets of a section.
#[derive(Debug, Default)]
pub struct Additions(pub FxHashMap<u64, u64>);

impl Relocate for &Additions {
    fn relocate_address(&self, offset: usize, value: u64) -> gimli::Result<u64> {
        Ok(value.wrapping_add(self.0.get(&(offset as u64)).copied().unwrap_or(0)))
    }

    fn relocate_offset(&self, offset: usize, value: usize) -> gimli::Result<usize> {
        self.relocate_address(offset, value as u64).map(|value| value as usize)
    }
}

/// The sections of debug information, by name.
pub type DebugSections<'a> = FxHashMap<String, (&'a [u8], Additions)>;

/// The lines that each address came from.
#[derive(Default)]
pub struct Lines {
    files: Vec<PathBuf>,
    /// Each address with its file and its line, in order.
    rows: Vec<(u64, usize, u64)>,
    /// The text of each file that was looked for, if it is there.
    texts: FxHashMap<usize, Option<SourceFile<'static>>>,
}

impl Lines {
    pub fn read(
        sections: &DebugSections,
        endian: RunTimeEndian,
        address_size: u8,
    ) -> gimli::Result<Self> {
        let nothing = (&[][..], Additions::default());
        let dwarf = Dwarf::load(|id| {
            let (bytes, additions) = sections.get(id.name()).unwrap_or(&nothing);
            gimli::Result::Ok(RelocateReader::new(EndianSlice::new(bytes, endian), additions))
        })?;
        // Before DWARF 5 only its unit knows a table's folder, but an assembler writes no unit.
        let mut folders = FxHashMap::default();
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            if let Ok(unit) = dwarf.unit(header) {
                let offset = unit.line_program.map(|program| program.header().offset().0);
                folders.extend(offset.zip(unit.comp_dir));
            }
        }
        let mut lines = Self::default();
        let mut offset = 0;
        while offset < sections.get(".debug_line").map_or(0, |(bytes, _)| bytes.len()) {
            let folder = folders.remove(&offset);
            let program =
                dwarf.debug_line.program(DebugLineOffset(offset), address_size, folder, None)?;
            let header = program.header();
            offset += header.unit_length() + usize::from(header.format().initial_length_size());
            lines.add(program, &dwarf)?;
        }
        lines.rows.sort_by_key(|&(address, ..)| address);
        Ok(lines)
    }

    fn add<R: Reader>(
        &mut self,
        program: gimli::IncompleteLineProgram<R>,
        dwarf: &Dwarf<R>,
    ) -> gimli::Result<()> {
        let mut numbers = FxHashMap::default();
        let mut rows = program.rows();
        let mut last = None;
        while let Some((header, row)) = rows.next_row()? {
            let place = row.file(header).zip(row.line()).filter(|_| !row.end_sequence());
            let Some((file, line)) = place else {
                last = None;
                continue;
            };
            let number = *numbers.entry(row.file_index()).or_insert_with(|| {
                let own_folder = file.directory(header).filter(|_| file.directory_index() != 0);
                let parts = [header.directory(0), own_folder, Some(file.path_name())];
                let text = |part| {
                    Some(dwarf.attr_line_string(part).ok()?.to_string_lossy().ok()?.into_owned())
                };
                self.files.push(parts.into_iter().flatten().filter_map(text).collect());
                self.files.len() - 1
            });
            if last.replace((number, line)) != Some((number, line)) {
                self.rows.push((row.address(), number, line.get()));
            }
        }
        Ok(())
    }

    /// The comments for `size` bytes that the tables have at `start`, and the listing at `address`.
    pub fn notes(&mut self, start: u64, size: u64, address: u64, with_text: bool) -> Vec<Note> {
        let rows = &self.rows[self.rows.partition_point(|row| row.0 < start)..];
        let note = |&(at, file, line): &(u64, usize, u64)| {
            let path = &self.files[file];
            let mut note =
                format!("// {}:{line}\n", printable(path.as_os_str().as_encoded_bytes()));
            let source = with_text.then(|| self.texts.entry(file).or_insert_with(|| read(path)));
            if let Some(text) = source.and_then(|source| line_of(source.as_ref()?, line)) {
                let _ = writeln!(note, "// {}", printable(text.trim_end().as_bytes()));
            }
            (address.wrapping_add(at - start), note)
        };
        rows.iter().take_while(|row| row.0 - start < size).map(note).collect()
    }
}

/// The text of a plain file. The name comes from the listed file, so a device is not opened.
fn read(path: &Path) -> Option<SourceFile<'static>> {
    path.metadata()
        .ok()
        .filter(|file| file.is_file() && (1..=MAX_SOURCE_BYTES as u64).contains(&file.len()))?;
    Some(SourceFile::decode("", &std::fs::read(path).ok()?).into_owned())
}

fn line_of<'a>(source: &'a SourceFile, line: u64) -> Option<&'a str> {
    let start = *source.line_starts().get(line as usize - 1)?;
    source.text()[start as usize..].lines().next()
}
