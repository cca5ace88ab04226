//! Adds the line table to an object.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use seaway_object::dwarf::{self, LineFile, LineRow, LineSequence, LineTable};
use seaway_object::{Error, Object, SectionId};

use crate::unit::{Place, Unit};

/// `DW_LANG_Mips_Assembler`, which stands for every assembly language.
const ASSEMBLY_LANGUAGE: u16 = 0x8001;

pub fn add(unit: &mut Unit, object: &mut Object) -> Result<(), Error> {
    let options = unit.options;
    let files = std::mem::take(&mut unit.lines.files);
    let Some(first) = files.iter().flatten().next() else {
        return options
            .debug_folder
            .as_ref()
            .map_or(Ok(()), |folder| describe_text(unit, folder, object));
    };
    let rows = std::mem::take(&mut unit.lines.rows);
    // A compiler that writes the table itself still numbers its files.
    if rows.is_empty()
        && object.sections.iter().any(|section| section.name == ".debug_line" && section.size() > 0)
    {
        return Ok(());
    }
    let version = if files[0].is_some() { 5 } else { options.dwarf_version };
    // File 0 is the main one. No row names the other numbers that were left out.
    let unused = LineFile { name: "?".to_owned(), md5: first.md5, ..LineFile::default() };
    let numbered = files[1..].iter().map(|file| file.as_ref().unwrap_or(&unused));
    let files = [first].into_iter().chain(numbered).cloned().collect();
    let lines = LineTable { version, files, sequences: sequences(unit, rows, object) };
    // A debugger finds a table through its unit, which GNU as makes if the text has none.
    if options.gnu && !lines.sequences.is_empty() && !has_unit(object) {
        return add_unit(lines, object);
    }
    object.add_line_table(&lines).map(drop)
}

/// Sorts rows, whose offsets count from their fragments, into a sequence for each section.
fn sequences(unit: &Unit, rows: Vec<(u32, LineRow)>, object: &Object) -> Vec<LineSequence> {
    let mut by_section = BTreeMap::<u32, Vec<LineRow>>::new();
    for (fragment, row) in rows {
        let (section, offset) =
            unit.sections.resolve(Place { fragment, offset: row.offset as u32 });
        by_section.entry(section).or_default().push(LineRow { offset, ..row });
    }
    let sequence = |(section, mut rows): (u32, Vec<LineRow>)| {
        rows.sort_by_key(|row| row.offset);
        LineSequence { section: SectionId(section), rows, end: object[SectionId(section)].size() }
    };
    by_section.into_iter().map(sequence).collect()
}

/// Adds debug information that leads from each instruction to its line of assembly.
fn describe_text(unit: &Unit, folder: &str, object: &mut Object) -> Result<(), Error> {
    if unit.lines.own.is_empty() || has_unit(object) {
        return Ok(());
    }
    let file = |name: &str| LineFile { name: name.to_owned(), ..LineFile::default() };
    let main = unit.sources.main_name();
    let mut files = vec![LineFile { directory: folder.to_owned(), ..file(main) }];
    let mut numbers = FxHashMap::from_iter([(main, 0)]);
    let mut rows = Vec::new();
    for &(place, site) in &unit.lines.own {
        let (name, line) = unit.sources.written_at(site);
        let number = *numbers.entry(name).or_insert_with(|| {
            files.push(file(name));
            files.len() as u32 - 1
        });
        rows.push((place.fragment, LineRow::new(place.offset.into(), number, line, 0)));
    }
    add_unit(LineTable::of_sources(files, sequences(unit, rows, object)), object)
}

fn has_unit(object: &Object) -> bool {
    object.sections.iter().any(|section| section.name == ".debug_info")
}

fn add_unit(lines: LineTable, object: &mut Object) -> Result<(), Error> {
    object.add_debug_unit(&dwarf::Unit {
        producer: concat!("Seaway ", env!("CARGO_PKG_VERSION")).to_owned(),
        language: ASSEMBLY_LANGUAGE,
        lines,
        subprograms: Vec::new(),
    })
}
