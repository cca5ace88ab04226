//! A back end for your own language: build a [`Module`], and get an object file, assembly, code in
//! memory, or a page that shows each rewrite. The manual's `docs/backend.md` walks through it.
//!
//! ```
//! use seaway::backend::{Binary, Compiler, Jit, Linkage, Module, Signature, Type};
//! use seaway::build::{Build, Emit};
//!
//! let mut module = Module::new();
//! let signature = Signature::new([Type::I64], Some(Type::I64));
//! let square = module.function("square", Linkage::Export, signature)?;
//! let mut f = module.define(square);
//! let x = f.param(0);
//! let product = f.binary(Binary::Mul, x, x);
//! f.ret(Some(product));
//! f.finish()?;
//!
//! let square = Jit::new().add(&module)?.get::<unsafe extern "C" fn(i64) -> i64>("square")?;
//! // SAFETY: the function touches no memory.
//! assert_eq!(unsafe { square.call((12,)) }?, 144);
//!
//! let assembly = Compiler::new().build(&module, &Build::new(Emit::Assembly).target("aarch64"))?;
//! assert!(String::from_utf8_lossy(assembly.bytes()).contains("mul\tx0, x0, x0"));
//! # Ok::<(), seaway::Error>(())
//! ```

#[doc(inline)]
pub use seaway_backend::{
    Access, AliasClass, Binary, Block, Checked, Code, Compare, Compiled, Data, Function,
    FunctionBuilder, FunctionPointer, Item, Jit, Linkage, Module, Passed, Returned, Signature,
    Source, Storage, Struct, Symbol, Type, Unary, Update, Value, Variable,
};
use seaway_ir::OptLevel;

use crate::Error;
use crate::build::{Artifact, Build};

/// The options for compiling ahead of time. By default it optimizes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compiler {
    level: OptLevel,
}

impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns the optimizer on or off.
    pub fn optimize(self, is_on: bool) -> Self {
        Self { level: if is_on { OptLevel::Full } else { OptLevel::None } }
    }

    /// Builds a module for a target. An executable needs an exported `main`, as C has it.
    pub fn build(&self, module: &Module, build: &Build) -> Result<Artifact, Error> {
        let target = build.checked_target()?;
        let graphs =
            seaway_backend::translate(module, build.front_end(self.level), &str::to_owned)?;
        let mut bytes =
            build.compile(&target, graphs, self.level, &seaway_backend::sources(module))?;
        if build.is_linked() {
            bytes = build.link(&target, &[&bytes], &|_| None)?;
        }
        Ok(Artifact { bytes, header: None, files_read: Vec::new(), warnings: Vec::new() })
    }
}
