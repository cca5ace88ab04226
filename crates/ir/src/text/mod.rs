//! The text form, which parses back. `docs/ir.md` describes it.

mod parse;
mod print;
mod words;

pub use parse::{ParseError, parse};
pub use print::Names;
pub(crate) use print::is_inline;
