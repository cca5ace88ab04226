//! The front end for other people's languages: a builder that checks all that it is told.
//!
//! A function is [recorded](body) as steps in blocks, in any order. When it is finished its flow is
//! [checked](check), and only then can it be [translated](translate) to a graph, once for each
//! output. So the graph's own builder, which trusts its caller, never sees a mistake.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_backend::{Linkage, Module, Signature, Type};
//!
//! let mut module = Module::new();
//! let function = module.function("f", Linkage::Export, Signature::new([], Some(Type::I32)))?;
//! let error = module.define(function).finish().unwrap_err();
//! assert!(error.to_string().contains("in `f`: block 0 has no end"));
//! # Ok::<(), seaway_source::public::Error>(())
//! ```

mod body;
mod check;
mod function;
mod handles;
mod jit;
mod module;
mod operations;
mod pointers;
mod translate;
mod types;

pub use function::FunctionBuilder;
pub use handles::{AliasClass, Block, Data, Function, Source, Struct, Symbol, Value, Variable};
pub use jit::{Code, Compiled, Jit};
pub use module::{Item, Linkage, Module, Storage};
pub use operations::{Binary, Checked, Compare, Unary, Update};
pub use pointers::{FunctionPointer, Passed, Returned};
pub use translate::{sources, translate};
pub use types::{Access, Signature, Type};

use seaway_source::public::Error;

/// What is wrong with a request, before it has its function's name and its place.
type Checks<T> = Result<T, String>;

/// Fails with a reason unless a condition holds.
fn require(holds: bool, reason: &str) -> Checks<()> {
    if holds { Ok(()) } else { Err(reason.to_owned()) }
}
