//! A grammar's trees as types of Rust's: `schema` finds what each rule captures, `names` spells
//! that in Rust, and `source` writes the module.

mod names;
mod schema;
mod source;

use seaway_source::Diagnostic;

use crate::program::Program;
use crate::resolve;

/// The types of a grammar's trees, and its function `parse`, around an expression that parses `text`.
pub fn rust_types(program: &Program, parse: &str) -> Result<String, Diagnostic> {
    let origin = program.origin.as_ref().ok_or_else(|| Diagnostic::error("expected a grammar"))?;
    // The analyses have rewritten the rules, and the types follow them as they were written.
    let schema = schema::Schema::of(&resolve::for_clusters(program, origin)?);
    Ok(source::module(&schema, &program.tags, parse))
}
