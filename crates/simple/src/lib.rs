//! The front end for Simple: text to a graph in one pass, with no syntax tree.
//!
//! The parser walks an array of tokens and calls the graph builder as it goes. It settles types,
//! constants, null proofs and unset variables by itself, so whether a program is accepted never
//! depends on the optimizer. The runtime is written in Simple, and compiled with each program.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::OptLevel;
//! use seaway_simple::{Interface, compile};
//! use seaway_source::SourceFile;
//!
//! let source = SourceFile::new("double.smp", "return arg * 2;");
//! let compiled = compile(&source, OptLevel::Full, &Interface::Executable).unwrap();
//! assert!(compiled.module.to_string().contains("shl"));
//!
//! let source = SourceFile::new("wrong.smp", "return nothing;");
//! let errors = compile(&source, OptLevel::Full, &Interface::Executable).err().unwrap();
//! assert_eq!(errors[0].message, "Undefined name 'nothing'");
//! ```

mod callable;
pub mod embed;
mod facts;
mod header;
mod interface;
mod lexer;
mod parser;
mod places;
mod problem;
mod runtime;
mod scope;
mod structs;
mod token;
mod types;
mod value;

use seaway_ir::BuildOptions;
use seaway_source::{Diagnostic, MAX_SOURCE_BYTES, SourceFile};

pub use header::{header, own_names};
pub use interface::{Compiled, Interface, Number, Passed, Prototype};
use runtime::{TrapKind, entry, request, state};

/// Compiles a program, or gives its errors in the order of the text.
pub fn compile(
    source: &SourceFile<'_>,
    options: impl Into<BuildOptions>,
    interface: &Interface,
) -> Result<Compiled, Vec<Diagnostic>> {
    if source.text().len() > MAX_SOURCE_BYTES {
        return Err(vec![Diagnostic::error(format!(
            "{} must be smaller than 2 GiB",
            source.name()
        ))]);
    }
    parser::Parser::new(source, options.into()).compile(interface)
}
