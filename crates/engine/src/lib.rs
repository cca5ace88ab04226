//! Runs a module in this process, as machine code or in the interpreter, behind one interface.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.
//!
//! ```
//! use seaway_engine::{Context, Engine, Executable};
//!
//! let module = seaway_ir::parse(
//!     "entry @double context(i64)->(i64) {
//!          %0 = start
//!          %1 = param 0 %0
//!          %2 = add %1 %1
//!          %3 = return %0 %2
//!      }",
//! )?;
//! let executable = Executable::new(module, Engine::Native, seaway_ir::OptLevel::Full)?;
//! let mut context = Context::new(&executable)?;
//! let double = executable.entry("double").unwrap();
//! // SAFETY: the function touches no memory.
//! assert_eq!(unsafe { executable.call(&mut context, double, &[21]) }, Ok(42));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod context;
mod executable;
mod thread_locals;

pub use context::Context;
pub use executable::{Engine, Entry, Executable};
pub use seaway_jit::Libraries;

/// Why a module cannot be made ready to run.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Machine code could not be made.
    #[error(transparent)]
    Compile(#[from] seaway_codegen::Error),
    /// Its code or its imports could not be loaded.
    #[error(transparent)]
    Load(#[from] seaway_jit::Error),
}

impl Error {
    /// The symbol that no library has, if that is the fault.
    pub fn undefined(&self) -> Option<&str> {
        if let Self::Load(seaway_jit::Error::Undefined(name)) = self { Some(name) } else { None }
    }

    /// The source line that is at fault, or zero.
    pub fn line(&self) -> u32 {
        if let Self::Compile(seaway_codegen::Error::Unsupported { line, .. }) = self {
            *line
        } else {
            0
        }
    }
}
