//! `.file` and `.loc`, which tie code to the lines of a compiler's source.

use seaway_isa::syntax::{Cursor, Fault, Host, Result};
use seaway_object::dwarf::{LineFile, LineRow};

use super::Reader;
use crate::limits;

impl Reader<'_> {
    /// `.file "NAME"`, or `.file NUMBER ["FOLDER"] "NAME" [md5 DIGEST] [source "TEXT"]`
    pub(super) fn file(&mut self, text: &mut Cursor) -> Result {
        if text.peek() == b'"' {
            self.unit.file_names.extend(Some(text.string()?).filter(|_| self.dialect.file_symbols));
            return Ok(());
        }
        let at = text.offset();
        let number = text.constant_in(&mut self.unit, 0, limits::FILE_NUMBER.into())? as usize;
        let mut file = LineFile { name: text.string()?, ..LineFile::default() };
        if text.peek() == b'"' {
            file.directory = std::mem::replace(&mut file.name, text.string()?);
        }
        if text.eat_word("md5") {
            file.md5 = Some(text.wide_integer()?.to_be_bytes());
        }
        if text.eat_word("source") {
            text.string_into(&mut Vec::new())?;
        }
        let files = &mut self.unit.lines.files;
        files.resize(files.len().max(number + 1), None);
        if *files[number].get_or_insert_with(|| file.clone()) != file {
            return Err(Fault::new(at, format!("file {number} already has another name")));
        }
        Ok(())
    }

    /// `.loc FILE LINE [COLUMN] [OPTION...]`
    pub(super) fn location(&mut self, text: &mut Cursor) -> Result {
        let here = self.unit.sections.here();
        let (at, file) = (text.offset(), number(text)?);
        let lines = &mut self.unit.lines;
        if lines.files.get(file as usize).is_none_or(Option::is_none) {
            return Err(Fault::new(at, format!("no `.file {file}` comes before")));
        }
        lines.settle(here);
        let line = number(text)?;
        let column = if text.peek().is_ascii_digit() { number(text)? } else { 0 };
        let mut row =
            LineRow { statement: !lines.not_statement, ..LineRow::new(0, file, line, column) };
        let mut view = None;
        while !text.at_end() {
            let unknown = text.expected("an option such as `is_stmt`, `prologue_end` or `view`");
            match text.word() {
                "is_stmt" => row.statement = text.constant_in(&mut self.unit, 0, 1)? == 1,
                "view" if text.at_name() => view = Some(Some((text.offset(), text.word()))),
                "view" => view = text.constant_in(&mut self.unit, 0, 0).map(|_| Some(None))?,
                "discriminator" => row.discriminator = number(text)?,
                "prologue_end" => row.prologue_end = true,
                "epilogue_begin" => row.epilogue_begin = true,
                "basic_block" => row.basic_block = true,
                "isa" => number(text).map(drop)?,
                _ => return Err(unknown),
            }
        }
        let lines = &mut self.unit.lines;
        (lines.not_statement, lines.pending) = (!row.statement, Some(row));
        // A view numbers the rows at one address, so its row cannot wait for an instruction.
        let Some(view) = view else { return Ok(()) };
        lines.settle(here);
        match (view, lines.view) {
            (Some((at, name)), number) => return self.unit.assign(name, number.into(), at),
            (None, _) => lines.view = 0,
        }
        Ok(())
    }
}

fn number(text: &mut Cursor) -> Result<u32> {
    let at = text.offset();
    text.integer()?.try_into().map_err(|_| Fault::new(at, "this number has more than 32 bits"))
}
