//! Directives that write into a section of their own, and leave the current one as it is.

use seaway_isa::syntax::{Cursor, Host, Result};
use seaway_object::{Section, elf};

use super::Reader;

impl Reader<'_> {
    /// `.ident "TEXT"`
    pub(super) fn ident(&mut self, at: usize, text: &mut Cursor) -> Result {
        let flags = elf::SHF_MERGE | elf::SHF_STRINGS;
        let comments = Section { flags, entry_size: 1, ..Section::named(".comment") };
        self.in_section(comments, at, |reader| {
            loop {
                reader.push_string(text.string()?.as_bytes());
                if !text.eat(b',') {
                    return Ok(());
                }
            }
        })
    }

    /// `.version "TEXT"`
    pub(super) fn version_note(&mut self, at: usize, text: &mut Cursor) -> Result {
        const NT_VERSION: u64 = 1;
        let name = text.string()? + "\0";
        self.in_section(Section::named(".note"), at, |Reader { unit, .. }| {
            for word in [name.len() as u64, 0, NT_VERSION] {
                unit.endian.push(unit.bytes(), word, 4);
            }
            unit.bytes().extend(name.bytes());
            unit.align(4, at)
        })
    }

    /// Lets the statement at `at` write into the section of this name, which is made if there is none.
    pub(super) fn in_section<T>(
        &mut self,
        section: Section,
        at: usize,
        write: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.unit.push_section(section);
        let written = write(self);
        let settled = self.unit.settle_zeros(at);
        self.unit.pop_section();
        written.and_then(|value| settled.map(|()| value))
    }

    /// Appends to a table of strings, which starts with the empty one, and gives the offset there.
    pub(super) fn push_string(&mut self, string: &[u8]) -> usize {
        let bytes = self.unit.bytes();
        if bytes.is_empty() {
            bytes.push(0);
        }
        let offset = bytes.len();
        bytes.extend(string.iter().chain(&[0]));
        offset
    }
}
