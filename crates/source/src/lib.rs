//! Source files, places in them, and the diagnostics that point at those places.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_source::{Diagnostic, SourceFile, Span};
//!
//! let file = SourceFile::new("sum.smp", "int x = 1;\nreturn y;\n");
//! let error = Diagnostic::error("Undefined name 'y'").at(file.locate(Span::new(18, 19)));
//! assert_eq!(error.short(), "sum.smp:2:8: error: Undefined name 'y'");
//! ```

mod diagnostic;
mod file;
pub mod public;
mod render;

pub use diagnostic::{Diagnostic, Note, Severity, nearest_name, shared_ends};
pub use file::{Location, MAX_SOURCE_BYTES, SourceFile, Span};
