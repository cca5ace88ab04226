//! Machine code from graphs: selection, register allocation, frames and layout.
//!
//! Each target is one module that describes a machine; the rest of the crate is shared by all.
//! Instructions go straight to the encoder, and the result is a relocatable object that can be
//! written as ELF or loaded into memory.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_codegen::{Options, Target};
//!
//! let module = seaway_ir::parse(
//!     "export @triple (i64)->(i64) {
//!          %0 = start
//!          %1 = param 0 %0
//!          %2 = mul %1 3
//!          %3 = return %0 %2
//!      }",
//! )?;
//! let target = Target::new("x86_64", None)?;
//! let options = Options { listing: true, ..Options::default() };
//! assert!(target.compile(module, &options)?.listing.unwrap().contains("leaq\t(%rdi,%rdi,2), %rax"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod abi;
mod allocate;
mod backend;
mod buffer;
mod code;
mod compile;
mod emit;
mod link;
mod listing;
mod names;
mod pages;
mod plain;
mod sections;
mod select;
mod target;

mod aarch64;
mod bpf;
mod riscv;
mod s390x;
mod sparc;
mod x86_64;

use cranelift_entity::SecondaryMap;
use seaway_ir::{FunctionId, Module, OptLevel};
use seaway_object::{Object, SymbolId};

pub use bpf::{Hook, KernelProgram};
pub use names::ENTER;
pub use target::Target;

/// What to make besides the code.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How hard to optimize.
    pub level: OptLevel,
    /// Whether to write assembly text.
    pub listing: bool,
    /// Whether that text names the function, as `/* function1 */`, and the node, as `/* %2 */`,
    /// that the next instructions are for. The allocator's moves come after `/* move */`.
    pub origins: bool,
    /// Whether to describe the frames, for debuggers and profilers.
    pub unwind_tables: bool,
    /// If a line table is wanted, the directory in which the source's name is to be found.
    pub debug_directory: Option<String>,
}

/// A compiled module.
pub struct Output {
    /// Its code and its data.
    pub object: Object,
    /// The symbol of each function that was needed.
    pub functions: SecondaryMap<FunctionId, Option<SymbolId>>,
    /// The functions whose register allocation has not been proved right: with the feature
    /// `checker` those that are too large for it, and else all.
    pub unchecked: Vec<FunctionId>,
    /// Its assembly text, if that was asked for.
    pub listing: Option<String>,
    /// The module as it was lowered, if the text names its nodes.
    pub module: Option<Module>,
}

/// Why there is no code.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No target has the name.
    #[error("unknown target `{name}`; the targets are {known}")]
    UnknownTarget {
        /// What was asked for.
        name: String,
        /// What there is.
        known: String,
    },
    /// The target has no CPU of the name.
    #[error("unknown CPU `{name}`; this target's are {known}")]
    UnknownCpu {
        /// What was asked for.
        name: String,
        /// What there is.
        known: String,
    },
    /// The machine cannot do something that the module does.
    #[error("{message}")]
    Unsupported {
        /// The source line, or zero.
        line: u32,
        /// What it is, and why not.
        message: String,
    },
    /// The checker has found a fault in the register allocator.
    #[error("the registers of `{0}` are wrongly allocated: {1}")]
    Allocation(String, String),
    /// A table could not be written.
    #[error(transparent)]
    Object(#[from] seaway_object::Error),
}
