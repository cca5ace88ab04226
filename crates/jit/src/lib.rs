//! Puts an object's code into memory where it can run, and finds the C functions that it calls.
//!
//! Memory is never writable and executable at once.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! let libraries = seaway_jit::Libraries::standard();
//! assert!(libraries.find("cos").is_some());
//! assert!(libraries.find("no_such_function").is_none());
//! ```

#![allow(unsafe_code, reason = "this crate is where Rust meets generated code")]

mod builtins;
mod image;
mod libraries;
mod stack;
mod stand_ins;
mod system;

pub use builtins::THREAD_LOCAL;
pub use image::{Image, LoadedFunction};
pub use libraries::Libraries;
pub use stack::Stack;

/// Why code cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The system gave no memory.
    #[error("cannot map memory: {0}")]
    Memory(#[from] std::io::Error),
    /// A shared library did not open.
    #[error("cannot load a library: {0}")]
    Library(String),
    /// No library has a symbol.
    #[error("there is no C function named `{0}`")]
    Undefined(String),
    /// The object has a relocation that the loader cannot apply.
    #[error("cannot apply a relocation of type {0}")]
    Relocation(u32),
}
