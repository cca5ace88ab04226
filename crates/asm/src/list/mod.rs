//! Listings: addresses, bytes, instructions, labels, relocations and source lines.

mod btf;
mod code;
mod elf;
mod lines;
mod stubs;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use object::read::archive::ArchiveFile;
use seaway_source::Diagnostic;

use self::code::{Code, Page};
use crate::Target;

/// What a listing shows.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// The CPU, if not the one that a file's header names. A colon may bring features.
    pub cpu: Option<String>,
    /// The only symbols that are listed, if there are any.
    pub symbols: Vec<String>,
    /// The only sections that are listed, if there are any.
    pub sections: Vec<String>,
    /// The first address.
    pub start: u64,
    /// The address before which it stops.
    pub stop: Option<u64>,
    /// Whether the file and the line of the source are shown.
    pub lines: bool,
    /// Whether the text of that line is shown too, which is read from its file.
    pub source: bool,
}

/// Takes a listing's text part by part, and says whether it wants more.
pub type Sink<'a> = &'a mut dyn FnMut(&str) -> bool;

impl Selection {
    fn addresses(&self) -> Option<RangeInclusive<u64>> {
        Some(self.start..=self.stop.map_or(Some(u64::MAX), |stop| stop.checked_sub(1))?)
    }
}

/// Lists raw bytes that lie at an address.
pub fn list_raw(bytes: &[u8], address: u64, target: Target, selection: &Selection, sink: Sink) {
    let mut page = Page::new(sink);
    let code = Code { bytes, address, is_image: true, ..Code::default() };
    if let Some(range) = selection.addresses() {
        code.list(range, &*target.disassembler(), &mut page);
    }
    page.flush();
}

/// Lists the code of an ELF file, or of each in an archive.
pub fn list_file(
    name: &str,
    bytes: &[u8],
    selection: &Selection,
    sink: Sink,
) -> Result<(), Diagnostic> {
    let mut page = Page::new(sink);
    let mut found = BTreeSet::new();
    if bytes.starts_with(b"!<") {
        list_archive(name, bytes, selection, &mut found, &mut page)?;
    } else {
        elf::list(name, bytes, selection, &mut found, &mut page)?;
    }
    let symbols = selection.symbols.iter().map(|name| (Wanted::Symbol, name));
    let sections = selection.sections.iter().map(|name| (Wanted::Section, name));
    match sections.chain(symbols).find(|&(kind, name)| !found.contains(&(kind, name.as_str()))) {
        Some((Wanted::Symbol, symbol)) => Err(Diagnostic::error(format!(
            "{name} has no symbol `{symbol}` in the code that is listed"
        ))),
        Some((Wanted::Section, section)) => {
            Err(Diagnostic::error(format!("{name} has no section `{section}`")))
        }
        None => {
            page.flush();
            Ok(())
        }
    }
}

/// A kind of name that a [`Selection`] has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wanted {
    Section,
    Symbol,
}

/// The names of a [`Selection`] that some file had.
type Found<'a> = BTreeSet<(Wanted, &'a str)>;

fn list_archive<'a>(
    name: &str,
    bytes: &[u8],
    selection: &'a Selection,
    found: &mut Found<'a>,
    page: &mut Page,
) -> Result<(), Diagnostic> {
    let damaged = |error| Refusal::from(error).about(name);
    let archive = ArchiveFile::parse(bytes).map_err(damaged)?;
    if archive.is_thin() {
        let message = format!("{name} is a thin archive, which only names its members");
        return Err(Diagnostic::error(message).with_help("list the members themselves"));
    }
    for member in archive.members() {
        let member = member.map_err(damaged)?;
        let name = format!("{name}({})", printable(member.name()));
        let contents = member.data(bytes).map_err(damaged)?;
        if contents.starts_with(b"\x7fELF") {
            elf::list(&name, contents, selection, found, page)?;
        } else if selection.symbols.is_empty() {
            page.start_file(&format!("{name}: not an ELF file"));
        }
    }
    Ok(())
}

/// Why a file cannot be listed.
enum Refusal {
    Damaged(String),
    Other(Diagnostic),
}

impl Refusal {
    fn about(self, name: &str) -> Diagnostic {
        match self {
            Self::Damaged(what) => {
                Diagnostic::error(format!("{name} is cut short or damaged: {what}"))
            }
            Self::Other(diagnostic) => diagnostic,
        }
    }
}

impl From<object::Error> for Refusal {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string().replacen("Invalid", "bad", 1))
    }
}

/// Text from a file, in which no control character can start a line or steer a terminal.
fn printable(text: &[u8]) -> String {
    String::from_utf8_lossy(text).replace(|c: char| c.is_control() && c != '\t', "\u{fffd}")
}
