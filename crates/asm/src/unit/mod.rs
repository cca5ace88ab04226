//! All that has been read so far: sections, symbols, and the fields that wait for them.

mod debug;
mod deferred;
mod gaps;
mod host;
mod sections;
mod symbols;
mod values;

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{Dialect, Expr, Fault, Problem, Result};
use seaway_isa::{Fixup, Machine};
use seaway_object::{Endian, Section};

pub use debug::{FrameLabel, Frames, Lines, OpenFrame, StabHeader};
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
    pub relocations: Vec<StatedRelocation>,
    /// Each `.lcomm` that is aligned only if it is used, with the fragment that ends in its padding.
    pub loose_commons: Vec<(SymbolId, u32)>,
    deferred: deferred::Deferred,
    /// Each statement of the main files with the start and the end of its bytes, if they are listed.
    pub listed: Vec<(Site, [Place; 2])>,
    dialect: &'static Dialect,
    /// The names that `.file` gave the source.
    pub file_names: Vec<String>,
    pub frames: Frames,
    pub lines: Lines,
    /// The header of each table of stabs, by the sections of its entries and of its strings.
    pub stabs: FxHashMap<(u32, u32), StabHeader>,
    /// The error if the text ends here.
    pub unfinished: Option<(Site, Problem)>,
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

/// What a `.reloc` says.
pub struct StatedRelocation {
    /// A place, or an offset in `section`.
    pub offset: Expr,
    pub section: u32,
    pub kind: u32,
    pub value: Expr,
    pub site: Site,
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

pub fn already_defined(name: &str, at: usize) -> Fault {
    Fault::new(at, format!("`{name}` is already defined"))
}

impl<'a> Unit<'a> {
    pub fn new(
        sources: Sources<'a>,
        machine: &dyn Machine,
        cpu: &'static str,
        options: &'a Options,
    ) -> Self {
        let mut sections = Sections::new(options.gnu);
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
            relocations: Vec::new(),
            loose_commons: Vec::new(),
            deferred: deferred::Deferred::default(),
            listed: Vec::new(),
            dialect: machine.dialect(),
            file_names: Vec::new(),
            frames: Frames::default(),
            lines: Lines::default(),
            stabs: FxHashMap::default(),
            unfinished: None,
            statements: Vec::new(),
            statement_is_instruction: false,
            filled: 0,
            predefined: 0,
            endian: machine.format().endian,
            pad_code: machine.code_padding(),
            cpu,
            options,
        }
    }

    /// Gives a symbol its one definition.
    #[inline]
    pub fn define(&mut self, id: SymbolId, definition: Definition, at: usize) -> Result {
        // GNU as takes a label twice at one place.
        let is_free = match (self.symbols[id].definition, definition) {
            (Definition::Undefined, _) => true,
            (Definition::Label(old), Definition::Label(new)) => self.options.gnu && old == new,
            _ => false,
        };
        if !is_free {
            return Err(already_defined(self.symbols.name(id), at));
        }
        self.symbols[id].definition = definition;
        Ok(())
    }

    /// What a label at the current place is.
    #[inline]
    fn label_here(&self) -> Definition {
        let here = self.sections.here();
        match self.sections.is_absolute() {
            true => Definition::Value(i64::from(here.offset).into()),
            false => Definition::Label(here),
        }
    }

    /// Defines the label `number:`.
    pub fn numbered_label_here(&mut self, number: u64) {
        let next = self.symbols.numbered.get(&number).and_then(|[_, next]| *next);
        let id = next.unwrap_or_else(|| self.symbols.unlisted(""));
        self.symbols[id].definition = self.label_here();
        self.symbols.numbered.insert(number, [Some(id), None]);
    }
}
