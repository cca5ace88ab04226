//! `.include` and `.incbin`: the only places where the assembler reads files.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use seaway_isa::syntax::{Cursor, Fault, Host, Problem, Result};
use seaway_source::SourceFile;

use super::Reader;
use crate::sources::Origin;

/// What opening a file counts as, against the limit on expanded text.
const COST_OF_FILE: u64 = 1024;

impl Reader<'_> {
    /// `.include "FILE"`
    pub(super) fn include(&mut self, at: usize, text: &mut Cursor) -> Result {
        let (path, size) = self.find_file(text)?;
        text.expect_end()?;
        self.charge(size + COST_OF_FILE, at)?;
        let bytes = fs::read(&path).map_err(|error| unreadable(&path, &error, at))?;
        let file = SourceFile::decode(path.display().to_string(), &bytes).into_owned();
        let sources = &mut self.unit.sources;
        let outer = sources.current;
        let length = file.text().len();
        sources.enter(file, Origin::Included { by: sources.passing_site(at) });
        self.run_nested(0..length);
        self.unit.sources.leave(outer);
        Ok(())
    }

    /// `.incbin "FILE"[, SKIP[, COUNT]]`
    pub(super) fn include_bytes(&mut self, text: &mut Cursor) -> Result {
        let (at, (path, size)) = (text.offset(), self.find_file(text)?);
        let mut optional = |most: u64| match text.eat(b',') && text.peek() != b',' {
            true => {
                text.constant_in(&mut self.unit, 0, most as i64).map(|value| Some(value as u64))
            }
            false => Ok(None),
        };
        let skip = optional(size)?.unwrap_or(0);
        let count = optional(size - skip)?.unwrap_or(size - skip);
        self.unit.claim(count).map_err(|problem| problem.at(at))?;
        let read = File::open(&path).and_then(|mut file| {
            file.seek(io::SeekFrom::Start(skip))?;
            file.take(count).read_to_end(self.unit.bytes())
        });
        read.map(drop).map_err(|error| unreadable(&path, &error, at))
    }

    /// Takes a file's name, and gives the path and size of the first plain file that has it.
    /// That file is noted as read.
    fn find_file(&mut self, text: &mut Cursor) -> Result<(PathBuf, u64)> {
        let (at, name) = (text.offset(), text.string()?);
        let refused = || Fault::new(at, "this assembler was not allowed to read files");
        let folders = self.options.include_folders.as_ref().ok_or_else(refused)?;
        let sources = &self.unit.sources;
        let beside = Path::new(sources.file_name(sources.passing_site(at))).parent();
        let folders =
            [Path::new("")].into_iter().chain(folders.iter().map(PathBuf::as_path)).chain(beside);
        let found = folders.map(|folder| folder.join(&name)).find_map(|path| {
            let size = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?.len();
            Some((path, size))
        });
        let help = "name the folder that holds it with `-I`".to_owned();
        let (path, size) = found.ok_or_else(|| {
            Problem::new(format!("cannot find a file `{name}`")).with_help(help).at(at)
        })?;
        self.unit.sources.files_read.insert(path.clone());
        Ok((path, size))
    }
}

fn unreadable(path: &Path, error: &io::Error, at: usize) -> Fault {
    Fault::new(at, format!("cannot read {}: {error}", path.display()))
}
