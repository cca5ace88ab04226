//! From source text to a program that is ready to run, or to a file's bytes.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use seaway_engine::{Engine, Libraries};
use seaway_ir::OptLevel;
use seaway_simple::embed::Loader;
use seaway_simple::{Interface, Prototype, Sources};
use seaway_source::{Diagnostic, SourceFile};

use super::{Program, Value};
use crate::Error;
use crate::build::{Artifact, Build, CNames, plain};

/// The options for compiling Simple. By default it optimizes, makes machine code, and refuses
/// programs that bind C functions.
///
/// A source is UTF-8, or what its byte-order mark says. Its name appears in messages, and is
/// the path beside which its imports are looked for.
#[derive(Clone, Default)]
pub struct Compiler(Loader);

impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns the optimizer on or off. What a program does stays the same.
    pub fn optimize(self, is_on: bool) -> Self {
        Self(Loader { level: if is_on { OptLevel::Full } else { OptLevel::None }, ..self.0 })
    }

    /// Runs programs in the interpreter, as is done anyway on a host that has no back end.
    pub fn interpret(self, is_on: bool) -> Self {
        Self(Loader { engine: if is_on { Engine::Interpreter } else { Engine::Native }, ..self.0 })
    }

    /// Promises not to use [`Instance::call`](super::Instance::call), so that functions need only suit their callers.
    pub fn top_level_only(self, is_on: bool) -> Self {
        Self(Loader { is_top_level_only: is_on, ..self.0 })
    }

    /// Adds a folder to look for imports in, after that of the file which has them.
    pub fn import_folder(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.0.import_folders.push(folder.into());
        self
    }

    /// Has garbage collected at every allocation, and overwritten. That is very slow, and shows
    /// quickly whether C code uses an object that it no longer holds.
    pub fn collect_always(self, is_on: bool) -> Self {
        Self(Loader { collects_always: is_on, ..self.0 })
    }

    /// Supplies a function that a program can bind with `{int -> int} name = "host";`.
    ///
    /// An error ends the run with a trap, and a panic goes on from where the run was started. The
    /// function runs on the program's stack, and can count on 1 MiB of it. If it overflows that
    /// stack, the process ends, as on any thread.
    pub fn host_function(
        mut self,
        name: impl Into<String>,
        function: impl Fn(&[Value]) -> Result<Value, String> + Send + Sync + 'static,
    ) -> Self {
        self.0.host_functions.insert(name.into(), Arc::new(function));
        self
    }

    /// Lets programs bind functions with `= "C"`: those of the C library, and of these shared
    /// libraries. A bare file name is looked for where the system keeps libraries.
    ///
    /// # Safety
    ///
    /// The libraries must be safe to load, and the programs must call C functions rightly.
    #[allow(unsafe_code, reason = "nothing checks what C code does")]
    pub unsafe fn allow_c(self, libraries: &[&Path]) -> Result<Self, Error> {
        let mut all = Libraries::standard();
        // SAFETY: the caller vouches for them.
        libraries.iter().rev().try_for_each(|path| unsafe { all.add(path) }).map_err(plain)?;
        Ok(Self(Loader { c_libraries: Some(all), ..self.0 }))
    }

    /// Finds a program's errors, without generating code.
    pub fn check(&self, name: &str, source: impl AsRef<[u8]>) -> Result<(), Error> {
        self.warnings(name, source).map(drop)
    }

    /// Like [`check`](Self::check), and gives the warnings of a program that has no errors.
    pub fn warnings(
        &self,
        name: &str,
        source: impl AsRef<[u8]>,
    ) -> Result<Vec<crate::Diagnostic>, Error> {
        let sources =
            Sources::load(SourceFile::decode(name, source.as_ref()), &self.0.import_folders)?;
        let interface = Interface::Hosted { has_functions: false };
        let compiled = seaway_simple::compile(&sources, OptLevel::None, &interface, false)?;
        Ok(compiled.warnings.into_iter().map(Into::into).collect())
    }

    /// Compiles a program to run in this process.
    pub fn compile(&self, name: &str, source: impl AsRef<[u8]>) -> Result<Program, Error> {
        let source = SourceFile::decode(name, source.as_ref());
        self.0.load(source)
    }

    /// Compiles a program ahead of time. It may bind C functions, but none of the host.
    pub fn build(
        &self,
        name: &str,
        source: impl AsRef<[u8]>,
        build: &Build,
    ) -> Result<Artifact, Error> {
        let mut target = build.suited_target()?;
        let sources =
            Sources::load(SourceFile::decode(name, source.as_ref()), &self.0.import_folders)?;
        let interface = match (&build.program, build.prefix()) {
            (Some(program), _) => program.interface(),
            _ if target.triple().is_none() => Interface::Bare,
            (_, Some(prefix)) => Interface::Library { prefix: prefix.to_owned() },
            (_, None) => Interface::Executable,
        };
        // What the kernel can run is known only once the optimizer has done, and must not depend on that.
        let level = if build.program.is_some() { OptLevel::Full } else { self.0.level };
        let mut compiled = seaway_simple::compile(
            &sources,
            build.front_end(level),
            &interface,
            self.0.collects_always,
        )?;
        if let Some(program) = &build.program {
            let variables = std::mem::take(&mut compiled.variables);
            target = target.in_kernel(program.with_state(variables, sources.files()));
        }
        let header = match &interface {
            Interface::Library { prefix } => {
                refuse_taken_names(&compiled, prefix, &sources)?;
                Some(seaway_simple::header(prefix, &compiled.functions))
            }
            _ => None,
        };
        let c_functions: Vec<_> = compiled
            .c_functions
            .iter()
            .map(|function| (function.name.as_str(), sources.locate(function.place)))
            .collect();
        Ok(Artifact {
            bytes: build.finish(&target, compiled.module, level, sources.files(), &c_functions)?,
            header,
            files_read: sources.imported_paths().to_vec(),
            warnings: compiled.warnings.into_iter().map(Into::into).collect(),
        })
    }
}

/// A library's exports must not take a name from C, or from the library itself.
fn refuse_taken_names(
    compiled: &seaway_simple::Compiled,
    prefix: &str,
    sources: &Sources<'_>,
) -> Result<(), Error> {
    let taken = CNames::new();
    let own = seaway_simple::own_names(prefix);
    taken.check_prefix(prefix, own.iter().map(String::as_str))?;
    let refusal = |Prototype { name, place, .. }: &Prototype| {
        let is_bound = compiled.c_functions.iter().any(|function| function.name == *name);
        let reason = if own.contains(name) || is_bound {
            "the library needs that name for itself"
        } else {
            taken.objection(name)?
        };
        let refusal = Diagnostic::error(format!("Cannot export '{name}', since {reason}"));
        Some(refusal.at(sources.locate(*place)).with_help("rename the function"))
    };
    let refusals: Vec<Diagnostic> = compiled.functions.iter().filter_map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals.into()) }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("level", &self.0.level)
            .field("engine", &self.0.engine)
            .finish_non_exhaustive()
    }
}
