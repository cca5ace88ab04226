//! Lossless PTX modules, their scopes, and the tools that work on their symbols.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! A [`Module`] is its text and an outline of spans into it. Parsing only matches the braces of
//! bodies, initializers and sections; a tool walks the ones that it needs, and writes its result
//! by copying spans of the text.
//!
//! ```
//! use seaway_ptx::Module;
//!
//! let text = ".version 8.0 .target sm_80 .global .u32 n; .entry k() { st.u32 [n], 1; } // n";
//! let module = Module::parse("k.ptx", text.into())?;
//! let renamed = module.rename(&[("n", "count")])?;
//! assert!(renamed.ends_with(b"count; .entry k() { st.u32 [count], 1; } // n"));
//! # Ok::<(), seaway_source::Diagnostic>(())
//! ```

mod calls;
mod demangle;
mod extract;
mod format;
mod link;
mod lookup;
mod model;
mod names;
mod reach;
mod rename;
mod scope;
mod syntax;
mod text;
mod walk;
mod write;

pub use calls::Call;
pub use demangle::demangle;
pub use link::link;
pub use model::{Header, Kind, Linkage, Module, Symbol, SymbolId};

/// What every tool returns: its result, or the first thing wrong with its input.
pub type Result<T> = std::result::Result<T, seaway_source::Diagnostic>;
