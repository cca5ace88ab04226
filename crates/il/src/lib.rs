//! QBE's intermediate language, as a module of graphs.
//!
//! The text is [parsed](parse) whole, since a symbol may be used before it is defined. Then it is
//! [checked](check), and only a program without errors is [built](build).
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_ir::OptLevel;
//!
//! let text = b"export function w $twice(w %x) {\n@start\n%y =w mul %x, 2\nret %y\n}\n";
//! let unit = seaway_il::read("twice.ssa", text).unwrap();
//! assert!(unit.module(OptLevel::Full, false).to_string().contains("shl %1 1:i32"));
//! ```

mod build;
mod check;
mod instructions;
mod lexer;
mod literals;
mod parse;
mod places;
mod start;
mod syntax;

use seaway_source::{Diagnostic, MAX_SOURCE_BYTES, SourceFile, Span};

use places::Places;
pub use start::{START, add_start};
pub use syntax::Unit;

/// Errors past this many are not looked for.
const MAX_PROBLEMS: usize = 1000;

/// Reads and checks a file, or gives its errors in the order of the text.
pub fn read<'a>(name: &str, bytes: &'a [u8]) -> Result<Unit<'a>, Vec<Diagnostic>> {
    if bytes.len() > MAX_SOURCE_BYTES {
        return Err(vec![Diagnostic::error(format!("{name} must be smaller than 2 GiB"))]);
    }
    // Strings are bytes in any encoding, so the text is not decoded.
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let mut problems = Vec::new();
    let mut unit = parse::parse(name, text, &mut problems);
    unit.places = Places::new(text);
    check::check(&unit, &mut problems);
    if problems.is_empty() {
        return Ok(unit);
    }
    problems.sort_by_key(|problem| problem.at.start);
    problems.truncate(MAX_PROBLEMS);
    let shown = String::from_utf8_lossy(text);
    let source = SourceFile::new(name, &shown);
    let located = |Problem { at, message }| {
        let at = unit.places.in_text(at);
        let [start, end] = [at.start, at.end].map(|it| shown.floor_char_boundary(it as usize));
        Diagnostic::error(message).at(source.locate(Span::new(start, end)))
    };
    Err(problems.into_iter().map(located).collect())
}

/// An error, with the bytes that it is about.
struct Problem {
    at: Span,
    message: String,
}

impl Problem {
    fn new(at: Span, message: impl Into<String>) -> Self {
        Self { at, message: message.into() }
    }
}
