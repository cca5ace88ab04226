//! From source text to a program that is ready to run.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use seaway_engine::{Engine, Entry, Executable, Libraries};
use seaway_ir::OptLevel;
use seaway_source::public::{self, Error};
use seaway_source::{Diagnostic, SourceFile};

use super::Instance;
use super::host::HostFunction;
use super::value::is_float;
use crate::{Compiled, Interface, Passed, Prototype, Sources, entry};

/// How programs are compiled into this process.
#[derive(Clone, Default)]
pub struct Loader {
    /// How hard the optimizer works.
    pub level: OptLevel,
    /// What runs the code.
    pub engine: Engine,
    /// Where imports are looked for, after the folder of the file that has them.
    pub import_folders: Vec<std::path::PathBuf>,
    /// Whether garbage is collected at every allocation.
    pub collects_always: bool,
    /// Whether the host promises not to call functions by name.
    pub is_top_level_only: bool,
    /// What a program can bind with `"host"`.
    pub host_functions: HashMap<String, HostFunction>,
    /// Where it finds what it binds with `"C"`, if it may.
    pub c_libraries: Option<Libraries>,
}

impl Loader {
    /// Compiles a program.
    pub fn load(&self, source: SourceFile<'_>) -> Result<Program, Error> {
        let interface = Interface::Hosted { has_functions: !self.is_top_level_only };
        let sources = Sources::load(source, &self.import_folders)?;
        let compiled = crate::compile(&sources, self.level, &interface, self.collects_always)?;
        let context_bytes = compiled.module.context_bytes() as i32;
        let unbound = self.unbound(&compiled, &sources);
        if !unbound.is_empty() {
            return Err(unbound.into());
        }
        let libraries = self.c_libraries.clone().unwrap_or_else(Libraries::standard);
        let executable =
            Executable::with_libraries(compiled.module, self.engine, self.level, &libraries)
                .map_err(Error::plain)?;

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
            files: sources.into_files(),
            types: compiled.types,
            context_bytes,
            executable,
        })))
    }

    /// An error for each function that the program binds and cannot have.
    fn unbound(&self, compiled: &Compiled, sources: &Sources<'_>) -> Vec<Diagnostic> {
        let of_c = compiled.c_functions.iter().filter_map(|Prototype { name, place, .. }| {
            match &self.c_libraries {
                Some(libraries) => libraries
                    .find(name)
                    .is_none()
                    .then(|| Diagnostic::missing_function(name, sources.locate(*place))),
                None => Some(
                    Diagnostic::error(format!(
                        "The host does not allow C functions such as '{name}'"
                    ))
                    .at(sources.locate(*place)),
                ),
            }
        });
        let of_host = compiled
            .host_functions
            .iter()
            .filter(|function| !self.host_functions.contains_key(&function.name));
        let missing = |Prototype { name, place, .. }: &Prototype| {
            Diagnostic::error(format!("The host has no function '{name}'"))
                .at(sources.locate(*place))
        };
        of_c.chain(of_host.map(missing)).collect()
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
    pub warnings: Vec<public::Diagnostic>,
    pub files: Vec<SourceFile<'static>>,
    pub types: crate::types::Types,
    pub context_bytes: i32,
}

impl Program {
    /// Makes a heap and a stack to run the program with.
    pub fn instance(&self) -> Result<Instance, Error> {
        Instance::new(self.clone())
    }

    /// The function of a name, if an instance can [call](Instance::call) it.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        self.0.functions.get(name).map(|(_, prototype)| Function(prototype))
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
    pub fn warnings(&self) -> &[public::Diagnostic] {
        &self.0.warnings
    }

    /// Where each function's machine code is, in the form that Linux's `perf` reads from
    /// `/tmp/perf-PID.map`.
    pub fn perf_map(&self) -> String {
        self.0.executable.perf_map()
    }
}

/// What a [`Program`] says of one of its functions. It displays as its type.
#[derive(Clone, Copy)]
pub struct Function<'a>(&'a Prototype);

impl Function<'_> {
    /// If the parameter at an index is an array of numbers that it may change, the bytes in an
    /// element and whether that is a float.
    pub fn writable_element(self, index: usize) -> Option<(usize, bool)> {
        match *self.0.params.get(index)? {
            Passed::Array { element, is_writable: true, .. } => {
                Some((element.scalar.bytes() as usize, is_float(element)))
            }
            _ => None,
        }
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.text)
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.0.name).finish()
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Program").field(&self.0.files[0].name()).finish()
    }
}
