//! A module's bytes. They are never decoded, so that a comment in any encoding survives an edit.

use std::ops::Index;

use seaway_source::{Diagnostic, Location, MAX_SOURCE_BYTES, SourceFile, Span};

use crate::Result;

/// Files that people mistake for PTX: how each starts, what it is, and how to get PTX instead.
const IMPOSTORS: [(&[u8], &str, &str); 6] = [
    (b"\x7fELF", "a cubin or another ELF file", "`nvcc --ptx` writes PTX from the source"),
    (b"\x50\xed\x55\xba", "a fatbin", "`cuobjdump --extract-ptx all` takes the PTX out of it"),
    (b"\xb1\x43\x62\x46", "a fatbin", "`cuobjdump --extract-ptx all` takes the PTX out of it"),
    (b"BC\xc0\xde", "LLVM bitcode", "`llc -march=nvptx64` compiles it to PTX"),
    (b"\xff\xfe", "UTF-16 text", "save it as UTF-8 or ASCII"),
    (b"\xfe\xff", "UTF-16 text", "save it as UTF-8 or ASCII"),
];

/// The name and bytes of one input.
#[derive(Clone, Debug)]
pub struct Text {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Text {
    pub fn new(name: String, bytes: Vec<u8>) -> Result<Self> {
        if let Some((_, what, help)) = IMPOSTORS.iter().find(|row| bytes.starts_with(row.0)) {
            return Err(Diagnostic::error(format!("{name} is {what}, not PTX")).with_help(*help));
        }
        if bytes.len() > MAX_SOURCE_BYTES {
            return Err(Diagnostic::error(format!("{name} is larger than the limit of 2 GiB")));
        }
        Ok(Self { name, bytes })
    }

    /// Everything between a byte-order mark and the NUL that ends a C string.
    pub fn content(&self) -> Span {
        let start = if self.bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let is_padding = |byte: &u8| *byte == 0 || byte.is_ascii_whitespace();
        let padding = self.bytes.iter().rev().take_while(|byte| is_padding(byte)).count();
        Span::new(start, self.bytes.len() - padding)
    }

    /// A name, number or directive, all of which are ASCII.
    pub fn word(&self, span: Span) -> &str {
        str::from_utf8(&self[span]).unwrap_or_default()
    }

    pub fn locate(&self, span: Span) -> Location {
        let decoded = |end: u32| SourceFile::decode("", &self.bytes[..end as usize]).text().len();
        let span = Span::new(decoded(span.start), decoded(span.end));
        SourceFile::decode(&self.name, &self.bytes).locate(span)
    }

    pub fn error(&self, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.locate(span))
    }
}

impl Index<Span> for Text {
    type Output = [u8];

    fn index(&self, span: Span) -> &[u8] {
        &self.bytes[span.range()]
    }
}
