//! Reads what a grammar's code leaves: a tree or a failure. It needs no compiler, so that programs
//! with grammars that were built ahead of time link none.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.

mod failure;
mod places;
pub mod record;

pub use failure::{SOMETHING_ELSE, mismatch, quoted};
pub use places::{Place, Places};
pub use record::{Record, address_of};

/// How a parse by a library ended. The first three have these numbers in its header for C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// There is a tree.
    Matched = 0,
    /// The text does not match, or the grammar's code died.
    Failed = 1,
    /// The text is too long or too deep, or needs too much memory.
    Limit = 3,
    /// There is a tree, and the context remembers results that hold for no other text.
    MatchedWithCare = 4,
}
