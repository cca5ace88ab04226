//! The line table, `.debug_line`, in DWARF 2 to 5.

use std::collections::HashMap;

use gimli::constants::*;

use super::Out;
use crate::{Error, Object, SectionId};

/// One special opcode advances the line by `LINE_BASE..LINE_BASE + LINE_RANGE`.
const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// How many operands each standard opcode takes. The special opcodes follow them.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const OPCODE_BASE: u8 = OPERAND_COUNTS.len() as u8 + 1;

/// The source position of each instruction of an object.
#[derive(Clone, Debug)]
pub struct LineTable {
    /// The DWARF version, from 2 to 5.
    pub version: u16,
    /// The files, by number. File 0 is the main one, and its directory that of the compilation;
    /// rows can name it only in version 5, so it is usually repeated as file 1.
    pub files: Vec<LineFile>,
    /// The runs of code.
    pub sequences: Vec<LineSequence>,
}

impl LineTable {
    /// A table in DWARF 4, whose rows name `sources` by their indices from 0. The first source is
    /// the main one.
    pub fn of_sources(sources: Vec<LineFile>, mut sequences: Vec<LineSequence>) -> Self {
        for row in sequences.iter_mut().flat_map(|sequence| &mut sequence.rows) {
            row.file += 1;
        }
        let files = sources.first().cloned().into_iter().chain(sources).collect();
        Self { version: 4, files, sequences }
    }
}

/// A source file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineFile {
    /// Its directory; empty for that of the compilation.
    pub directory: String,
    /// Its path from there.
    pub name: String,
    /// The MD5 digest of its text. Digests are written only if every file has one.
    pub md5: Option<[u8; 16]>,
}

/// The rows of one run of code.
#[derive(Clone, Debug)]
pub struct LineSequence {
    /// The section that holds the code.
    pub section: SectionId,
    /// The rows, in the order of their offsets.
    pub rows: Vec<LineRow>,
    /// The offset just past the code.
    pub end: u64,
}

/// The source position of the code from one offset on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRow {
    /// The offset in the section.
    pub offset: u64,
    /// An index into [`LineTable::files`].
    pub file: u32,
    /// The line, counted from 1; 0 for code that has none.
    pub line: u32,
    /// The column, counted from 1; 0 if unknown.
    pub column: u32,
    /// Tells apart blocks that share a position.
    pub discriminator: u32,
    /// Whether this is a good place for a breakpoint.
    pub statement: bool,
    /// Whether a basic block starts here.
    pub basic_block: bool,
    /// Whether a breakpoint on the function belongs here.
    pub prologue_end: bool,
    /// Whether the function is about to return.
    pub epilogue_begin: bool,
}

impl LineRow {
    /// The start of a statement.
    pub fn new(offset: u64, file: u32, line: u32, column: u32) -> Self {
        Self {
            offset,
            file,
            line,
            column,
            discriminator: 0,
            statement: true,
            basic_block: false,
            prologue_end: false,
            epilogue_begin: false,
        }
    }
}

impl Object {
    /// Appends a table to `.debug_line`, and gives its offset there.
    pub fn add_line_table(&mut self, table: &LineTable) -> Result<u64, Error> {
        let mut out = Out::new(self, ".debug_line");
        let start = out.offset() as u64;
        out.counted(|out| {
            out.fixed(table.version.into(), 2);
            if table.version >= 5 {
                out.bytes(&[out.address_size(), 0]);
            }
            out.counted(|out| {
                write_header(out, table);
                Ok(())
            })?;
            table.sequences.iter().try_for_each(|sequence| write_sequence(out, sequence))
        })?;
        Ok(start)
    }
}

fn write_header(out: &mut Out, table: &LineTable) {
    out.bytes(if table.version >= 4 { &[1, 1] } else { &[1] });
    out.bytes(&[1, LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE]).bytes(&OPERAND_COUNTS);

    let mut directories = vec![table.files.first().map_or("", |main| &main.directory)];
    let mut numbers = HashMap::from([(directories[0], 0), ("", 0)]);
    let mut number_of = |directory| {
        *numbers.entry(directory).or_insert_with(|| {
            directories.push(directory);
            directories.len() as u64 - 1
        })
    };
    let files: Vec<_> = table.files.iter().map(|f| (f, number_of(f.directory.as_str()))).collect();
    if table.version < 5 {
        for directory in &directories[1..] {
            out.string(directory);
        }
        out.bytes(&[0]);
        for &(file, directory) in files.iter().skip(1) {
            out.string(&file.name).unsigned(directory).bytes(&[0, 0]);
        }
        out.bytes(&[0]);
        return;
    }
    // Each column of the two lists is a kind of content and its form.
    let column = |content: DwLnct, form: DwForm| [content.0 as u8, form.0 as u8];
    let path = column(DW_LNCT_path, DW_FORM_string);
    let directory_number = column(DW_LNCT_directory_index, DW_FORM_udata);
    let md5 = column(DW_LNCT_MD5, DW_FORM_data16);
    out.bytes(&[1]).bytes(&path).unsigned(directories.len() as u64);
    for directory in directories {
        out.string(directory);
    }
    let digests = table.files.iter().all(|file| file.md5.is_some());
    let columns = &[path, directory_number, md5][..2 + usize::from(digests)];
    out.bytes(&[columns.len() as u8]).bytes(columns.as_flattened()).unsigned(files.len() as u64);
    for (file, directory) in files {
        out.string(&file.name).unsigned(directory);
        out.data().extend(file.md5.iter().flatten().filter(|_| digests));
    }
}

fn write_sequence(out: &mut Out, sequence: &LineSequence) -> Result<(), Error> {
    let Some(first) = sequence.rows.first() else { return Ok(()) };
    out.bytes(&[0, 1 + out.address_size(), DW_LNE_set_address.0])
        .address(sequence.section, first.offset)?;
    let mut last = LineRow::new(first.offset, 1, 1, 0);
    for row in &sequence.rows {
        write_row(out, &last, row);
        last = *row;
    }
    out.bytes(&[DW_LNS_advance_pc.0]).unsigned(sequence.end.saturating_sub(last.offset));
    out.bytes(&[0, 1, DW_LNE_end_sequence.0]);
    Ok(())
}

fn write_row(out: &mut Out, last: &LineRow, row: &LineRow) {
    if row.file != last.file {
        out.bytes(&[DW_LNS_set_file.0]).unsigned(row.file);
    }
    if row.column != last.column {
        out.bytes(&[DW_LNS_set_column.0]).unsigned(row.column);
    }
    if row.discriminator != 0 {
        let size = row.discriminator.ilog2() as u8 / 7 + 1;
        out.bytes(&[0, 1 + size, DW_LNE_set_discriminator.0]).unsigned(row.discriminator);
    }
    let toggled = row.statement != last.statement;
    let flags = [
        (DW_LNS_negate_stmt, toggled),
        (DW_LNS_set_basic_block, row.basic_block),
        (DW_LNS_set_prologue_end, row.prologue_end),
        (DW_LNS_set_epilogue_begin, row.epilogue_begin),
    ];
    out.data().extend(flags.iter().filter(|(_, set)| *set).map(|(opcode, _)| opcode.0));

    let mut lines = i64::from(row.line) - i64::from(last.line);
    if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines) {
        out.bytes(&[DW_LNS_advance_line.0]).signed(std::mem::take(&mut lines));
    }
    let in_place = OPCODE_BASE + (lines - LINE_BASE) as u8;
    let bytes = row.offset.saturating_sub(last.offset);
    match u8::try_from(bytes.saturating_mul(LINE_RANGE).saturating_add(in_place.into())) {
        Ok(special) => out.bytes(&[special]),
        Err(_) => out.bytes(&[DW_LNS_advance_pc.0]).unsigned(bytes).bytes(&[in_place]),
    };
}
