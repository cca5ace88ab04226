//! A compiler toolchain that needs no LLVM.
//!
//! Each tool is a module behind the cargo feature of its name. All report bad input as an
//! [`Error`], which is a list of [`Diagnostic`]s.

#[doc(inline)]
pub use seaway_source::public::{Diagnostic, Error, MessageFormat};

#[cfg(any(feature = "simple", feature = "il", feature = "grammar", feature = "backend"))]
pub mod build;
#[cfg(feature = "simple")]
pub mod simple;

#[cfg(feature = "backend")]
pub mod backend;

#[cfg(feature = "il")]
pub mod il;

#[cfg(feature = "grammar")]
pub mod grammar;

#[cfg(feature = "asm")]
pub mod asm;

#[cfg(feature = "ptx")]
pub mod ptx;
