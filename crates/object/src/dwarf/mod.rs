//! Unwind tables, line tables and the least debug information that lets a debugger find them.
//!
//! Each table is plain data with offsets into sections, and is added to an
//! [`Object`](crate::Object) once its code is laid out. `gimli` gives the names and the numbers;
//! docs/internals/asm.md says why its writers are not used.

mod frames;
mod lines;
mod unit;

pub use frames::{Cfi, Frame, FrameConventions, FrameTable, Pointer};
pub use lines::{LineFile, LineRow, LineSequence, LineTable};
pub use unit::{Subprogram, Unit};

use gimli::leb128::write::Leb128;

use crate::{Error, Object, SectionId, Target};

/// Appends a number in unsigned LEB128.
pub fn push_uleb128(bytes: &mut Vec<u8>, value: u64) {
    push_short(bytes, Leb128::unsigned(value));
}

/// Appends a number in signed LEB128.
pub fn push_sleb128(bytes: &mut Vec<u8>, value: i64) {
    push_short(bytes, Leb128::signed(value));
}

fn push_short(bytes: &mut Vec<u8>, number: Leb128) {
    // Most have one byte, and a loop is quicker than a copy of unknown length.
    number.bytes().iter().for_each(|&byte| bytes.push(byte));
}

/// Appends DWARF's kinds of values to one section.
struct Out<'a> {
    object: &'a mut Object,
    section: SectionId,
}

impl<'a> Out<'a> {
    fn new(object: &'a mut Object, name: &str) -> Self {
        Self { section: object.section_named(name), object }
    }

    fn data(&mut self) -> &mut Vec<u8> {
        &mut self.object[self.section].bytes
    }

    fn offset(&self) -> usize {
        self.object[self.section].bytes.len()
    }

    fn address_size(&self) -> u8 {
        self.object.format.address_size
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.data().extend_from_slice(bytes);
        self
    }

    fn fixed(&mut self, value: u64, size: u8) -> &mut Self {
        let endian = self.object.format.endian;
        endian.push(self.data(), value, size.into());
        self
    }

    fn unsigned(&mut self, value: impl Into<u64>) -> &mut Self {
        push_uleb128(self.data(), value.into());
        self
    }

    fn signed(&mut self, value: i64) -> &mut Self {
        push_sleb128(self.data(), value);
        self
    }

    fn string(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes()).bytes(&[0])
    }

    fn address(&mut self, section: SectionId, offset: u64) -> Result<(), Error> {
        let size = self.address_size();
        self.reference(section, offset, size)
    }

    fn reference(&mut self, section: SectionId, offset: u64, size: u8) -> Result<(), Error> {
        let to = (Target::Section(section), offset as i64);
        self.object.push_address(self.section, to, size, false)
    }

    /// Writes what `body` writes, after its length in 32 bits.
    fn counted(&mut self, body: impl FnOnce(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        let start = self.fixed(0, 4).offset();
        body(self)?;
        let length = self.offset() - start;
        let endian = self.object.format.endian;
        endian.write(&mut self.data()[start - 4..start], length as u64);
        Ok(())
    }
}
