//! Tools for NVIDIA PTX modules: list, rename, extract, link and format.
//!
//! The tools read a module's structure and names, never the meaning of an instruction, so they
//! take PTX 1.4 to the newest. They need neither a GPU nor the CUDA toolkit.
//!
//! ```
//! use seaway::ptx::{self, Module};
//!
//! let kernels = Module::parse(
//!     "kernels.ptx",
//!     ".version 8.0 .target sm_80
//!      .extern .func tick();
//!      .entry count() { call tick; }
//!      .entry idle() { ret; }",
//! )?;
//! let library = Module::parse(
//!     "library.ptx",
//!     ".version 7.0 .target sm_70
//!      .global .u32 ticks;
//!      .visible .func tick() { red.global.add.u32 [ticks], 1; }",
//! )?;
//!
//! let linked = ptx::link([&kernels, &library])?;
//! let reached = linked.kernel("count")?.reaches()?;
//! assert_eq!(reached.iter().map(|it| it.name()).collect::<Vec<_>>(), ["tick", "ticks"]);
//!
//! let small = linked.extract(["count"], [])?.rename([("count", "main")])?;
//! assert!(small.symbol("main").is_ok() && small.symbol("idle").is_err());
//! # Ok::<(), seaway::Error>(())
//! ```

mod call;
mod symbol;

use std::fmt;

pub use call::Call;
use seaway_ptx as internal;
pub use symbol::{Kind, Linkage, Symbol};

use crate::{Diagnostic, Error};

/// A PTX module, which keeps every byte that it was read from.
///
/// Parsing checks the module-level statements, and that braces, comments and strings close. A
/// function's statements are read when a method needs them, which is why most can fail.
#[derive(Clone)]
pub struct Module {
    inner: internal::Module,
    warnings: Vec<Diagnostic>,
}

impl Module {
    /// Reads a module. `name` is what diagnostics call it.
    ///
    /// A byte-order mark, CRLF and a final NUL are taken, and comments may be in any encoding.
    pub fn parse(name: impl Into<String>, source: impl Into<Vec<u8>>) -> Result<Self, Error> {
        Ok(Self { inner: internal::Module::parse(name, source.into())?, warnings: Vec::new() })
    }

    /// What diagnostics call the module.
    pub fn name(&self) -> &str {
        self.inner.name()
    }

    /// The module's text: for one that was parsed, the input byte for byte.
    pub fn as_bytes(&self) -> &[u8] {
        self.inner.bytes()
    }

    /// For a module from [`link`] or [`Self::extract`], where debugging data was dropped.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// A module that was cut or joined from these sources.
    fn made_from(name: &str, text: Vec<u8>, sources: &[&internal::Module]) -> Result<Self, Error> {
        let dropped = sources.iter().filter_map(|source| source.dropped_debugging_data());
        Ok(Self { warnings: dropped.map(Diagnostic::from).collect(), ..Self::parse(name, text)? })
    }

    /// The major and minor number of `.version`.
    pub fn version(&self) -> (u32, u32) {
        self.inner.header().version
    }

    /// The architecture in `.target`, such as `sm_90a`.
    pub fn target(&self) -> &str {
        &self.inner.header().architecture
    }

    /// The width of an address in bits.
    pub fn address_size(&self) -> u32 {
        self.inner.header().address_size()
    }

    /// Every module-level name, in the order of first declaration.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = Symbol<'_>> {
        self.inner.symbols().map(|id| Symbol::new(&self.inner, id))
    }

    /// The symbol called `name`, or else the only one with that demangled name.
    ///
    /// A demangled name may leave out its return type, then its parameters, then its template
    /// arguments: `ns::fill` finds `void ns::fill<int>(int*)`.
    pub fn symbol(&self, name: &str) -> Result<Symbol<'_>, Error> {
        Ok(Symbol::new(&self.inner, self.inner.lookup(name, None)?))
    }

    /// Like [`Self::symbol`], among the kernels.
    pub fn kernel(&self, name: &str) -> Result<Symbol<'_>, Error> {
        Ok(Symbol::new(&self.inner, self.inner.lookup(name, Some(internal::Kind::Kernel))?))
    }

    /// Every call, in the order of the text.
    pub fn calls(&self) -> Result<Vec<Call<'_>>, Error> {
        Ok(self.inner.calls()?.into_iter().map(|call| Call::new(&self.inner, call)).collect())
    }

    /// Applies `(old, new)` pairs all at once, changing only the tokens that name those symbols.
    ///
    /// It fails if `old` is unknown, `new` is no name, two symbols would share a name, a local
    /// would hide `new` where `old` is used, or a label is called `new`.
    pub fn rename<'a>(
        &self,
        pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, Error> {
        Self::parse(self.name(), self.inner.rename(&Vec::from_iter(pairs))?)
    }

    /// A module of `kernels`, the further symbols in `keep`, and all that they reach.
    ///
    /// Line information stays, and other debugging data is dropped with a [warning](Self::warnings).
    pub fn extract<'a>(
        &self,
        kernels: impl IntoIterator<Item = &'a str>,
        keep: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, Error> {
        let kernel = Some(internal::Kind::Kernel);
        let kernels = kernels.into_iter().map(|name| self.inner.lookup(name, kernel));
        let others = keep.into_iter().map(|name| self.inner.lookup(name, None));
        let roots = kernels.chain(others).collect::<Result<Vec<_>, _>>()?;
        Self::made_from(self.name(), self.inner.extract(&roots)?, &[&self.inner])
    }

    /// The same tokens and comments in the standard layout, a statement to a line.
    pub fn format(&self) -> Result<Self, Error> {
        Self::parse(self.name(), self.inner.format()?)
    }

    /// The first line, counted from 1, that [`Self::format`] would change.
    ///
    /// A byte-order mark, CRLF and a final NUL do not count as changes.
    pub fn first_unformatted_line(&self) -> Result<Option<u32>, Error> {
        Ok(self.inner.first_unformatted_line()?)
    }
}

/// Writes the text. Bytes that are not UTF-8 become U+FFFD; [`Module::as_bytes`] keeps them.
impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("name", &self.name()).finish_non_exhaustive()
    }
}

/// Joins modules into one.
///
/// Each `.extern` meets its definition, and a strong definition displaces `.common` and `.weak`
/// ones. A private name that clashes becomes `name$N`, where N is its module's position from 1.
/// Two strong definitions, one name of two kinds or signatures, different address sizes, and
/// targets that exclude each other are errors.
pub fn link<'a>(modules: impl IntoIterator<Item = &'a Module>) -> Result<Module, Error> {
    let modules: Vec<_> = modules.into_iter().map(|module| &module.inner).collect();
    Module::made_from("<linked>", internal::link(&modules)?, &modules)
}
