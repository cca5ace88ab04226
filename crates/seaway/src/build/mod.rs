//! Compiling ahead of time: the target, and what to make for it.
//!
//! ```
//! # #[cfg(feature = "simple")] {
//! use seaway::build::{Build, Emit};
//! use seaway::simple::Compiler;
//!
//! let build = Build::new(Emit::Assembly).target("x86_64").library("maths");
//! let artifact = Compiler::new().build("maths.smp", "val cube = { int x -> x * x * x; };", &build)?;
//! assert!(String::from_utf8_lossy(artifact.bytes()).contains("imulq"));
//! assert!(artifact.header().unwrap().contains("int64_t cube(maths_context *, int64_t);"));
//! # }
//! # Ok::<(), seaway::Error>(())
//! ```

mod bpf;
#[cfg(any(feature = "simple", feature = "grammar"))]
mod c_names;
mod link;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use seaway_codegen::{Options, Target};
use seaway_ir::{BuildOptions, Module, OptLevel};
use seaway_source::{Diagnostic, SourceFile};
use seaway_viewer::Page;

use crate::Error;
pub use bpf::{BpfKind, BpfProgram, Verdict};
#[cfg(any(feature = "simple", feature = "grammar"))]
pub(crate) use c_names::CNames;

/// What a build makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// A Linux executable, linked by a C compiler driver.
    Executable,
    /// A relocatable ELF object.
    Object,
    /// A shared library, linked by a C compiler driver. The build must be of a [library](Build::library).
    SharedLibrary,
    /// Assembly text.
    Assembly,
    /// The optimized graph as text. The form may change in any release.
    Ir,
    /// The optimized graph, for Graphviz.
    Dot,
    /// A web page that links the source, the graph after each pass, and the assembly.
    Html,
}

/// The options of a build. By default it is for the host's architecture, at its baseline CPU.
#[derive(Clone, Debug)]
pub struct Build {
    emit: Emit,
    target: String,
    cpu: Option<String>,
    has_line_table: bool,
    library: Option<String>,
    pub(crate) program: Option<BpfProgram>,
    linker: Option<OsString>,
    link_arguments: Vec<OsString>,
}

impl Build {
    /// A build with the default options.
    pub fn new(emit: Emit) -> Self {
        Self {
            emit,
            target: "host".to_owned(),
            cpu: None,
            has_line_table: false,
            library: None,
            program: None,
            linker: None,
            link_arguments: Vec::new(),
        }
    }

    /// Sets the target, by its name or its triple.
    pub fn target(self, name: impl Into<String>) -> Self {
        Self { target: name.into(), ..self }
    }

    /// Lets the code use all that this CPU has. `native` is the CPU of this machine.
    pub fn cpu(self, name: impl Into<String>) -> Self {
        Self { cpu: Some(name.into()), ..self }
    }

    /// Adds a DWARF line table.
    pub fn line_table(self, is_wanted: bool) -> Self {
        Self { has_line_table: is_wanted, ..self }
    }

    /// Makes a library for C, with a header. The library's own functions get this prefix.
    pub fn library(self, prefix: impl Into<String>) -> Self {
        Self { library: Some(prefix.into()), ..self }
    }

    /// Makes a program that Linux loads, from Simple and for a BPF target.
    pub fn program(self, program: BpfProgram) -> Self {
        Self { program: Some(program), ..self }
    }

    /// Sets the C compiler driver that links an executable or a shared library.
    pub fn linker(self, program: impl Into<OsString>) -> Self {
        Self { linker: Some(program.into()), ..self }
    }

    /// Adds an argument for the linker, such as `-lz`.
    pub fn link_argument(mut self, argument: impl Into<OsString>) -> Self {
        self.link_arguments.push(argument.into());
        self
    }

    /// The target, once the options are known to suit it and a language other than Simple.
    #[cfg(any(feature = "il", feature = "backend", feature = "grammar"))]
    pub(crate) fn checked_target(&self) -> Result<Target, Error> {
        match self.program {
            Some(_) => Err(plain("only Simple is built as a program for the kernel")),
            None => self.suited_target(),
        }
    }

    /// The target, once the options are known to suit it.
    pub(crate) fn suited_target(&self) -> Result<Target, Error> {
        let target = Target::new(&self.target, self.cpu.as_deref()).map_err(plain)?;
        match &self.program {
            Some(_) if !target.runs_in_kernel() => {
                return Err(plain(
                    "a program for the kernel is built with `--target bpfel` or `bpfeb`",
                ));
            }
            Some(_) if self.library.is_some() => {
                return Err(plain("a program for the kernel is no library"));
            }
            Some(program) if program.license.contains('\0') => {
                return Err(plain("the licence holds a zero byte"));
            }
            _ => {}
        }
        let is_c_name = |name: &str| {
            name.starts_with(|first: char| !first.is_ascii_digit())
                && name.chars().all(|next| next.is_ascii_alphanumeric() || next == '_')
        };
        match (self.emit, &self.library) {
            (_, Some(prefix)) if !is_c_name(prefix) => {
                Err(plain(format!("the prefix `{prefix}` is not a name in C")))
            }
            (Emit::Executable, Some(_)) => {
                Err(plain("a library is built with `--emit obj` or `--emit shared`"))
            }

            (Emit::Executable | Emit::SharedLibrary, _) if target.triple().is_none() => {
                Err(plain(format!(
                    "{} has no executables or shared libraries; build an object, with `--emit obj`",
                    target.name()
                )))
            }
            _ => Ok(target),
        }
    }

    #[cfg(any(feature = "simple", feature = "grammar"))]
    pub(crate) fn prefix(&self) -> Option<&str> {
        self.library.as_deref()
    }

    /// How the front end builds its graphs. A page shows its rewrites too.
    pub(crate) fn front_end(&self, level: OptLevel) -> BuildOptions {
        BuildOptions { level, keeps_journal: self.is_page() }
    }

    pub(crate) fn is_linked(&self) -> bool {
        matches!(self.emit, Emit::Executable | Emit::SharedLibrary)
    }

    pub(crate) fn is_page(&self) -> bool {
        self.emit == Emit::Html
    }

    /// Takes a module that needs a prefix to be a library the rest of the way. Errors may point at
    /// its C functions.
    #[cfg(any(feature = "simple", feature = "grammar"))]
    pub(crate) fn finish(
        &self,
        target: &Target,
        module: Module,
        level: OptLevel,
        sources: &[SourceFile<'_>],
        c_functions: &[(&str, seaway_source::Location)],
    ) -> Result<Vec<u8>, Error> {
        if (self.emit, &self.library) == (Emit::SharedLibrary, &None) {
            return Err(plain("a shared library needs a prefix"));
        }
        let bytes = self.compile(target, module, level, sources)?;
        let missing = |name: &str| {
            let (_, at) = c_functions.iter().find(|function| function.0 == name)?;
            Some(Diagnostic::missing_function(name, at.clone()))
        };
        if self.is_linked() { self.link(target, &[&bytes], &missing) } else { Ok(bytes) }
    }

    /// What is to be emitted of a module, or for what is linked its object.
    pub(crate) fn compile(
        &self,
        target: &Target,
        mut module: Module,
        level: OptLevel,
        sources: &[SourceFile<'_>],
    ) -> Result<Vec<u8>, Error> {
        if self.is_page() {
            module.functions.values_mut().for_each(|function| function.graph.keep_journal());
        }
        let located = |error| match error {
            seaway_codegen::Error::Unsupported { line, message } => {
                Diagnostic::error(message).at_line_among(sources, line).into()
            }
            other => plain(other),
        };
        if matches!(self.emit, Emit::Ir | Emit::Dot) {
            target.optimize(&mut module, level).map_err(located)?;
            let text =
                if self.emit == Emit::Ir { module.to_string() } else { seaway_ir::dot(&module) };
            return Ok(text.into());
        }
        let directory =
            self.has_line_table.then(std::env::current_dir).transpose().map_err(plain)?;
        let options = Options {
            level,
            listing: matches!(self.emit, Emit::Assembly | Emit::Html),
            origins: self.emit == Emit::Html,
            unwind_tables: target.triple().is_some() && self.emit != Emit::Html,
            debug_directory: directory.map(|path| path.display().to_string()),
        };
        let output = target.compile(module, &options).map_err(located)?;
        if let (Some(module), Some(listing)) = (&output.module, &output.listing) {
            let sources = &Vec::from_iter(sources.iter().map(SourceFile::text));
            let page = Page { module, sources, target: target.name(), listing };
            return Ok(page.html().into());
        }
        if let Some(listing) = output.listing {
            return Ok(listing.into());
        }
        output.object.to_elf().map_err(plain)
    }
}

/// What a build has made.
#[derive(Clone, Debug)]
pub struct Artifact {
    pub(crate) bytes: Vec<u8>,
    pub(crate) header: Option<String>,
    pub(crate) files_read: Vec<PathBuf>,
    pub(crate) warnings: Vec<crate::Diagnostic>,
}

impl Artifact {
    /// The contents of the output file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The C header, for a library.
    pub fn header(&self) -> Option<&str> {
        self.header.as_deref()
    }

    /// What is valid in the source, but probably not what was meant.
    pub fn warnings(&self) -> &[crate::Diagnostic] {
        &self.warnings
    }

    /// The files that the source drew on: a program's imports, or a grammar's parents and roles.
    pub fn files_read(&self) -> impl Iterator<Item = &Path> {
        self.files_read.iter().map(PathBuf::as_path)
    }
}

/// An error without a place.
pub(crate) fn plain(message: impl ToString) -> Error {
    Error::plain(message)
}
