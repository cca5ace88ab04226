//! Reading assembly text: what the shared assembler and each architecture's operand parsers use.
//!
//! There are no tokens. A [`Cursor`] stands on the next character that matters, and each parser
//! takes what it expects from there. Names in expressions are left to a [`Host`].

mod attributes;
mod cursor;
mod dialect;
mod expression;
mod host;
mod literal;

pub use crate::fault::{
    Fault, NOT_KNOWN, Problem, Result, fit_either, fit_range, fit_signed, fit_unsigned, scaled,
};
pub use attributes::BuildAttributes;
pub use cursor::Cursor;
pub use dialect::{Dialect, Function};
pub use expression::{Expr, Operator, Term};
pub use host::{Attributes, BranchForm, BranchForms, Host, Product};
