//! The assembler and the disassembler, as far as all architectures share them.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! Text is read once, by `read`, into a `unit` of sections, symbols and open fields. `finish`
//! then lays the sections out and fills each field or leaves it to a linker.
//!
//! ```
//! use seaway_asm::{Options, Target, assemble};
//! use seaway_source::SourceFile;
//!
//! let target = Target::find("bpfel", None).unwrap();
//! let source = SourceFile::new("zero.s", "r0 = 0\nexit\n");
//! let object = assemble(source, target, &Options::default()).into_object().unwrap().value;
//! assert_eq!(object.sections[0].bytes[..2], [0xb7, 0]);
//! ```

mod finish;
pub mod limits;
mod list;
mod read;
mod sources;
mod target;
mod unit;

use std::path::PathBuf;

pub use finish::{Assembly, Finished, Image};
pub use list::{Selection, list_file, list_raw};
pub use seaway_isa::syntax::Product;
use seaway_source::SourceFile;
pub use target::Target;

/// What a command line says about how to assemble.
#[derive(Clone, Debug)]
pub struct Options {
    /// Where `.include` and `.incbin` look after the working folder, and before the includer's.
    /// With `None` they are errors, and no file is read.
    pub include_folders: Option<Vec<PathBuf>>,
    /// Symbols that are set before the first line.
    pub definitions: Vec<(String, i64)>,
    /// Whether plain references go through the GOT and the PLT, where the target has such a mode.
    pub position_independent: bool,
    /// The DWARF version of a line table, unless the text needs a later one.
    pub dwarf_version: u16,
    /// If set, the folder that is recorded with debug information about the assembly text itself.
    /// That is made only for text that has none of its own.
    pub debug_folder: Option<String>,
    /// Whether the stack is marked as executable or as not, if it is marked at all.
    pub executable_stack: Option<bool>,
    /// Which of its forms the [`Assembly`] will be turned into.
    pub product: Product,
    /// Whether GNU as is followed where it differs from llvm-mc.
    pub gnu: bool,
    /// Sources that are read before the main one, each with its name.
    pub earlier_sources: Vec<(String, Vec<u8>)>,
    /// Whether the text starts as if after `.altmacro`.
    pub alternate_macros: bool,
    /// Whether `.L` labels go into the symbol table.
    pub keeps_locals: bool,
    /// Whether the source is listed beside its bytes.
    pub lists_source: bool,
    /// Work stops at the first error after so many.
    pub error_limit: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            include_folders: None,
            definitions: Vec::new(),
            position_independent: false,
            dwarf_version: 4,
            debug_folder: None,
            executable_stack: None,
            product: Product::Object,
            gnu: false,
            earlier_sources: Vec::new(),
            alternate_macros: false,
            keeps_locals: false,
            lists_source: false,
            error_limit: usize::MAX,
        }
    }
}

/// Reads a source. Errors are reported when the result is turned into its final form.
pub fn assemble<'a>(source: SourceFile<'a>, target: Target, options: &'a Options) -> Assembly<'a> {
    read::read(source, &|_| {}, target, options)
}

/// How many bytes [`assemble_with_progress`] reads between two reports.
pub const WINDOW: usize = 1 << 18;

/// The same, telling `progress` now and then how many bytes have been read.
pub fn assemble_with_progress<'a>(
    source: SourceFile<'a>,
    progress: &'a dyn Fn(usize),
    target: Target,
    options: &'a Options,
) -> Assembly<'a> {
    read::read(source, progress, target, options)
}
