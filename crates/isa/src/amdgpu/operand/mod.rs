//! The kinds of operands and modifiers. Each is read and printed in one place.

mod accepts;
pub mod constant;
pub mod format;
pub mod message;
mod modifier;
pub mod register;
pub mod shader;
pub mod swizzle;
mod value;
pub mod wait;

pub use accepts::Accepts;
pub use modifier::{Modifier, Number, Style, Syntax};
pub use value::{Size, Value};

use super::print::Printer;
use super::read::Reader;
use crate::syntax::Result;

/// A field with a syntax of its own, such as `vmcnt(0) & lgkmcnt(0)`.
pub struct Packed {
    pub read: fn(&mut Reader) -> Result<u32>,
    /// Gives `None` for a value that has no meaning.
    pub print: fn(&mut Printer, u32) -> Option<()>,
}
