//! From source text to a program that is ready to run, or to a file's bytes.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use seaway_engine::{Engine, Entry, Executable, Libraries};
use seaway_ir::OptLevel;
use seaway_simple::{Interface, Passed, Prototype, entry};
use seaway_source::{Diagnostic, SourceFile};

use super::host::HostFunction;
use super::{Instance, Value};
use crate::Error;
use crate::build::{Artifact, Build, CNames, missing_function, plain};

/// The options for compiling Simple. By default it optimizes, makes machine code, and refuses
/// programs that bind C functions.
///
/// A source is UTF-8, or what its byte-order mark says. Its name appears in messages.
#[derive(Clone, Default)]
pub struct Compiler {
    level: OptLevel,
    engine: Engine,
    is_top_level_only: bool,
    host_functions: HashMap<String, HostFunction>,
    c_libraries: Option<Libraries>,
}

impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns the optimizer on or off. What a program does stays the same.
    pub fn optimize(self, is_on: bool) -> Self {
        Self { level: if is_on { OptLevel::Full } else { OptLevel::None }, ..self }
    }

    /// Runs programs in the interpreter, as is done anyway on a host that has no back end.
    pub fn interpret(self, is_on: bool) -> Self {
        Self { engine: if is_on { Engine::Interpreter } else { Engine::Native }, ..self }
    }

    /// Promises not to use [`Instance::call`], so that functions need only suit their callers.
    pub fn top_level_only(self, is_on: bool) -> Self {
        Self { is_top_level_only: is_on, ..self }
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
        self.host_functions.insert(name.into(), Arc::new(function));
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
        Ok(Self { c_libraries: Some(all), ..self })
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
        let source = SourceFile::decode(name, source.as_ref());
        let interface = Interface::Hosted { has_functions: false };
        let compiled = seaway_simple::compile(&source, OptLevel::None, &interface)?;
        Ok(compiled.warnings.into_iter().map(Into::into).collect())
    }

    /// Compiles a program to run in this process.
    pub fn compile(&self, name: &str, source: impl AsRef<[u8]>) -> Result<Program, Error> {
        let source = SourceFile::decode(name, source.as_ref());
        let interface = Interface::Hosted { has_functions: !self.is_top_level_only };
        let compiled = seaway_simple::compile(&source, self.level, &interface)?;
        let unbound = self.unbound(&compiled, &source);
        if !unbound.is_empty() {
            return Err(unbound.into());
        }
        let libraries = self.c_libraries.clone().unwrap_or_else(Libraries::standard);
        let executable =
            Executable::with_libraries(compiled.module, self.engine, self.level, &libraries)
                .map_err(plain)?;

        let entries: HashMap<&str, Entry> = executable.entries().collect();
        let with_entry = |function: Prototype| {
            (
                function.name.clone(),
                (entries[entry::of_function(&function.name).as_str()], function),
            )
        };
        let with_body =
            |function: Prototype| (self.host_functions[&function.name].clone(), function);
        Ok(Program(Arc::new(Loaded {
            functions: compiled.functions.into_iter().map(with_entry).collect(),
            host_functions: compiled.host_functions.into_iter().map(with_body).collect(),
            result_types: compiled.result_types,
            takes_arguments: compiled.takes_arguments,
            takes_number: compiled.takes_number,
            warnings: compiled.warnings.into_iter().map(Into::into).collect(),
            source: source.into_owned(),
            executable,
        })))
    }

    /// Compiles a program ahead of time. It may bind C functions, but none of the host.
    pub fn build(
        &self,
        name: &str,
        source: impl AsRef<[u8]>,
        build: &Build,
    ) -> Result<Artifact, Error> {
        let (source, target) = (SourceFile::decode(name, source.as_ref()), build.checked_target()?);
        let interface = match build.prefix() {
            _ if target.triple().is_none() => Interface::Bare,
            Some(prefix) => Interface::Library { prefix: prefix.to_owned() },
            None => Interface::Executable,
        };
        let compiled =
            seaway_simple::compile(&source, build.front_end_level(self.level), &interface)?;
        let header = match &interface {
            Interface::Library { prefix } => {
                refuse_taken_names(&compiled, prefix, &source)?;
                Some(seaway_simple::header(prefix, &compiled.functions))
            }
            _ => None,
        };
        let c_functions: Vec<_> = compiled
            .c_functions
            .iter()
            .map(|function| (function.name.as_str(), function.span))
            .collect();
        Ok(Artifact {
            bytes: build.finish(&target, compiled.module, self.level, &source, &c_functions)?,
            header,
            files_read: Vec::new(),
            warnings: compiled.warnings.into_iter().map(Into::into).collect(),
        })
    }

    /// An error for each function that the program binds and cannot have.
    fn unbound(
        &self,
        compiled: &seaway_simple::Compiled,
        source: &SourceFile<'_>,
    ) -> Vec<Diagnostic> {
        let of_c =
            compiled.c_functions.iter().filter_map(|Prototype { name, span, .. }| {
                match &self.c_libraries {
                    Some(libraries) => libraries
                        .find(name)
                        .is_none()
                        .then(|| missing_function(name, source, *span)),
                    None => Some(
                        Diagnostic::error(format!(
                            "The host does not allow C functions such as '{name}'"
                        ))
                        .at(source.locate(*span)),
                    ),
                }
            });
        let of_host = compiled
            .host_functions
            .iter()
            .filter(|function| !self.host_functions.contains_key(&function.name));
        let missing = |Prototype { name, span, .. }: &Prototype| {
            Diagnostic::error(format!("The host has no function '{name}'")).at(source.locate(*span))
        };
        of_c.chain(of_host.map(missing)).collect()
    }
}

/// A library's exports must not take a name from C, or from the library itself.
fn refuse_taken_names(
    compiled: &seaway_simple::Compiled,
    prefix: &str,
    source: &SourceFile<'_>,
) -> Result<(), Error> {
    let taken = CNames::new();
    let own = seaway_simple::own_names(prefix);
    taken.check_prefix(prefix, own.iter().map(String::as_str))?;
    let refusal = |Prototype { name, span, .. }: &Prototype| {
        let is_bound = compiled.c_functions.iter().any(|function| function.name == *name);
        let reason = if own.contains(name) || is_bound {
            "the library needs that name for itself"
        } else {
            taken.objection(name)?
        };
        let refusal = Diagnostic::error(format!("Cannot export '{name}', since {reason}"));
        Some(refusal.at(source.locate(*span)).with_help("rename the function"))
    };
    let refusals: Vec<Diagnostic> = compiled.functions.iter().filter_map(refusal).collect();
    if refusals.is_empty() { Ok(()) } else { Err(refusals.into()) }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler")
            .field("level", &self.level)
            .field("engine", &self.engine)
            .finish_non_exhaustive()
    }
}

/// Compiled code. It never changes, so threads can share it, and a clone is cheap.
#[derive(Clone)]
pub struct Program(pub(super) Arc<Loaded>);

pub(super) struct Loaded {
    pub executable: Executable,
    pub functions: HashMap<String, (Entry, Prototype)>,
    pub host_functions: Vec<(HostFunction, Prototype)>,
    pub result_types: Vec<Passed>,
    pub takes_arguments: bool,
    pub takes_number: bool,
    pub warnings: Vec<crate::Diagnostic>,
    pub source: SourceFile<'static>,
}

impl Program {
    /// Makes a heap and a stack to run the program with.
    pub fn instance(&self) -> Result<Instance, Error> {
        Instance::new(self.clone())
    }

    /// Whether the program uses `sys.os.args`.
    pub fn takes_arguments(&self) -> bool {
        self.0.takes_arguments
    }

    /// Whether an integer at the start of a command line is meant for `arg`. It is not if the
    /// program uses `sys.os.args` and never reads `arg`.
    pub fn takes_number(&self) -> bool {
        self.0.takes_number
    }

    /// What is valid in the program, but probably not what was meant.
    pub fn warnings(&self) -> &[crate::Diagnostic] {
        &self.0.warnings
    }

    /// Where each function's machine code is, in the form that Linux's `perf` reads from
    /// `/tmp/perf-PID.map`.
    pub fn perf_map(&self) -> String {
        self.0.executable.perf_map()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.0.source.name()).finish()
    }
}
