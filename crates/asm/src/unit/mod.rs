//! All that has been read so far: sections, symbols, and the fields that wait for them.

mod debug;
mod gaps;
mod host;
mod sections;
mod symbols;
mod values;

use seaway_isa::Fixup;
use seaway_isa::syntax::{Expr, Fault, Result};
use seaway_object::{Endian, Section};

pub use debug::{Frames, Lines, OpenFrame};
pub use gaps::{ONLY_ZEROS, distance_on, padding, repeated};
pub use sections::{Fill, Fragment, Identity, Place, Sections, Tail};
pub use symbols::{Definition, SymbolId, Symbols, stronger_kind};
pub use values::{Anchor, Evaluator, Meaning, Stage, Value};

use crate::Options;
use crate::sources::{Site, Sources};

/// Fills a gap in code with instructions that do nothing.
pub type Padder = fn(&mut [u8]);

pub struct Unit<'a> {
    pub sources: Sources<'a>,
    pub sections: Sections,
    pub symbols: Symbols,
    nodes: Vec<values::Node>,
    settled: values::Settled,
    pub fields: Vec<OpenField>,
    /// The symbols whose values were not numbers when they were set.
    pub assignments: Vec<(SymbolId, Site)>,
    pub sizes: Vec<(SymbolId, Expr, Site)>,
    pub versions: Vec<Version>,
    /// The names that `.file` gave the source.
    pub file_names: Vec<String>,
    pub frames: Frames,
    pub lines: Lines,
    /// The start and the end of each instruction statement, if they are kept.
    pub statements: Vec<[Place; 2]>,
    pub statement_is_instruction: bool,
    /// How many bytes were asked for by count, rather than written out.
    filled: u64,
    /// How many of the first symbols the machine has set.
    predefined: u32,
    pub endian: Endian,
    pad_code: Padder,
    cpu: &'static str,
    pub options: &'a Options,
}

/// What a `.symver` says.
pub struct Version {
    pub symbol: SymbolId,
    /// The symbol's name with a version.
    pub name: String,
    /// What becomes of the symbol under its plain name.
    pub original: Original,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Original {
    Kept,
    Local,
    Hidden,
    Removed,
}

/// A field that waits for a value.
pub struct OpenField {
    pub place: Place,
    pub shape: Shape,
    pub value: Expr,
    pub site: Site,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// Data of so many bytes, and whether its directive is one for data that may be misaligned.
    Datum {
        size: u8,
        is_packed: bool,
    },
    Instruction(&'static Fixup),
}

impl<'a> Unit<'a> {
    pub fn new(
        sources: Sources<'a>,
        endian: Endian,
        pad_code: Padder,
        cpu: &'static str,
        options: &'a Options,
    ) -> Self {
        let mut sections = Sections::default();
        sections.find_or_add(Section { align: 4, ..Section::named(".text") }, Identity::default());
        Self {
            sources,
            sections,
            symbols: Symbols::default(),
            nodes: Vec::new(),
            settled: values::Settled::default(),
            fields: Vec::new(),
            assignments: Vec::new(),
            sizes: Vec::new(),
            versions: Vec::new(),
            file_names: Vec::new(),
            frames: Frames::default(),
            lines: Lines::default(),
            statements: Vec::new(),
            statement_is_instruction: false,
            filled: 0,
            predefined: 0,
            endian,
            pad_code,
            cpu,
            options,
        }
    }

    /// Gives a symbol its one definition.
    #[inline]
    pub fn define(&mut self, id: SymbolId, definition: Definition, at: usize) -> Result {
        if !matches!(self.symbols[id].definition, Definition::Undefined) {
            return Err(Fault::new(at, format!("`{}` is already defined", self.symbols.name(id))));
        }
        self.symbols[id].definition = definition;
        Ok(())
    }

    /// Defines the label `number:`.
    pub fn numbered_label_here(&mut self, number: u64) {
        let next = self.symbols.numbered.get(&number).and_then(|[_, next]| *next);
        let id = next.unwrap_or_else(|| self.symbols.unlisted(""));
        self.symbols[id].definition = Definition::Label(self.sections.here());
        self.symbols.numbered.insert(number, [Some(id), None]);
    }
}
