//! Adds the unwind tables and the line table to an object.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use seaway_isa::Machine;
use seaway_isa::syntax::Problem;
use seaway_object::dwarf::{
    self, Frame, FrameTable, LineFile, LineRow, LineSequence, LineTable, Pointer,
};
use seaway_object::{Error, Object, SectionId};

use super::symbols::Table;
use crate::Options;
use crate::unit::{Evaluator, Meaning, OpenFrame, Place, Stage, SymbolId, Unit};

/// `DW_LANG_Mips_Assembler`, which stands for every assembly language.
const ASSEMBLY_LANGUAGE: u16 = 0x8001;

pub fn add_frames(
    unit: &mut Unit,
    machine: &dyn Machine,
    table: &mut Table,
    object: &mut Object,
) -> Result<(), Error> {
    for open in std::mem::take(&mut unit.frames.open) {
        unit.sources.error(open.site, Problem::Rule("this `.cfi_startproc` has no `.cfi_endproc`"));
    }
    let mut frames = Vec::with_capacity(unit.frames.closed.len());
    for open in std::mem::take(&mut unit.frames.closed) {
        match close(unit, &open, table, object) {
            Ok(frame) => frames.push(frame),
            Err(problem) => unit.sources.error(open.site, problem),
        }
    }
    let (runtime, debug) = unit.frames.tables.unwrap_or((true, false));
    for (wanted, kind) in [(runtime, FrameTable::Runtime), (debug, FrameTable::Debug)] {
        if wanted && !frames.is_empty() {
            object.add_frames(kind, &machine.frame_conventions(), &frames)?;
        }
    }
    Ok(())
}

fn close(
    unit: &Unit,
    open: &OpenFrame,
    table: &mut Table,
    object: &mut Object,
) -> Result<Frame, Problem> {
    let (section, start) = unit.sections.resolve(open.start);
    let distance = |place: Place| unit.sections.resolve(place).1.saturating_sub(start);
    let program =
        open.program.iter().map(|&(place, rule)| (distance(place) as u32, rule)).collect();
    let mut pointer = |(encoding, id): (u8, SymbolId)| {
        let value = Evaluator::new(Stage::LaidOut).value(unit, Meaning::Symbol(id).expr())?;
        let anchor = value
            .plus
            .filter(|_| value.number == 0)
            .ok_or(Problem::Rule("a frame can point only at a label"))?;
        Ok(Pointer { encoding, symbol: table.refer(unit, anchor, object)? })
    };
    Ok(Frame {
        personality: open.personality.map(&mut pointer).transpose()?,
        lsda: open.lsda.map(&mut pointer).transpose()?,
        return_register: open.return_register,
        signal: open.signal,
        simple: open.simple,
        ..Frame::new(SectionId(section), start, distance(open.end), program)
    })
}

pub fn add_lines(unit: &mut Unit, options: &Options, object: &mut Object) -> Result<(), Error> {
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
