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
//! use seaway_simple::{Interface, Sources, compile};
//! use seaway_source::SourceFile;
//!
//! let compiled = |text| {
//!     let sources = Sources::load(SourceFile::new("a.smp", text), &[]).unwrap();
//!     compile(&sources, OptLevel::Full, &Interface::Executable, false)
//! };
//! assert!(compiled("return arg * 2;").unwrap().module.to_string().contains("shl"));
//!
//! let errors = compiled("return nothing;").err().unwrap();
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
mod sources;
mod structs;
mod token;
mod types;
mod value;

use seaway_ir::BuildOptions;
use seaway_source::Diagnostic;

pub use header::{header, own_names};
pub use interface::{Compiled, Interface, Number, Passed, Prototype};
use runtime::{TrapKind, entry, request, state};

pub use sources::Sources;

/// Compiles a program, or gives its errors in the order of the text. To test the collector, it can
/// be made to run at every allocation.
pub fn compile(
    sources: &Sources<'_>,
    options: impl Into<BuildOptions>,
    interface: &Interface,
    collects_always: bool,
) -> Result<Compiled, Vec<Diagnostic>> {
    parser::Parser::new(sources, options.into(), interface, collects_always).compile()
}
