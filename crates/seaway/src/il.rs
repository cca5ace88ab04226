//! QBE's intermediate language: checking it, building it and running it.
//!
//! ```
//! use seaway::build::{Build, Emit};
//! use seaway::il::Compiler;
//!
//! let text = "export function w $twice(w %x) {\n@start\n%y =w add %x, %x\nret %y\n}\n";
//! let build = Build::new(Emit::Assembly).target("x86_64");
//! let artifact = Compiler::new().build([("twice.ssa", text)], &build)?;
//! assert!(String::from_utf8_lossy(artifact.bytes()).contains("leal\t(%rdi,%rdi,1), %eax"));
//! # Ok::<(), seaway::Error>(())
//! ```

use std::ffi::{CString, OsStr, c_char};
use std::path::Path;

use seaway_engine::{Engine, Executable, Libraries};
use seaway_ir::{OptLevel, TrapCode};
use seaway_source::{Diagnostic, SourceFile, Span};

use crate::Error;
use crate::build::{Artifact, Build, plain};

/// The options for compiling. By default it optimizes, and runs machine code.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compiler {
    level: OptLevel,
    engine: Engine,
}

impl Compiler {
    /// A compiler with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Turns the optimizer on or off.
    pub fn optimize(self, is_on: bool) -> Self {
        Self { level: if is_on { OptLevel::Full } else { OptLevel::None }, ..self }
    }

    /// Has programs run by the interpreter.
    pub fn interpret(self, is_on: bool) -> Self {
        Self { engine: if is_on { Engine::Interpreter } else { Engine::Native }, ..self }
    }

    /// Reports a file's errors.
    pub fn check(&self, name: &str, text: impl AsRef<[u8]>) -> Result<(), Error> {
        seaway_il::read(name, text.as_ref())?;
        Ok(())
    }

    /// Builds files, each with its name. Only what is linked can be made of more than one. A file
    /// with `dbgfile` always gets a line table, which follows its `dbgloc`.
    pub fn build<'a>(
        &self,
        files: impl IntoIterator<Item = (&'a str, impl AsRef<[u8]>)>,
        build: &Build,
    ) -> Result<Artifact, Error> {
        let target = build.checked_target()?;
        let files: Vec<_> = files.into_iter().collect();
        if files.len() != 1 && !build.is_linked() {
            return Err(plain(
                "only an executable or a shared library is built from several files",
            ));
        }
        let mut parts = Vec::new();
        for (name, text) in &files {
            let unit = seaway_il::read(name, text.as_ref())?;
            let source = SourceFile::decode(*name, text.as_ref());
            let imports = owned_imports(&unit);
            let has_lines = unit.has_debug_files() && !build.is_page();
            let build = if has_lines { &build.clone().line_table(true) } else { build };
            let module = unit.module(build.front_end(self.level), has_lines);
            parts.push((
                build.compile(&target, module, self.level, std::slice::from_ref(&source))?,
                source,
                imports,
            ));
        }
        let missing = |name: &str| {
            let mut imports = parts
                .iter()
                .flat_map(|(_, source, imports)| imports.iter().map(move |it| (source, it)));
            let (source, (_, at)) = imports.find(|(_, import)| import.0 == name)?;
            Some(Diagnostic::missing_function(name, source.locate(*at)))
        };
        let bytes = match build.is_linked() {
            true => build.link(
                &target,
                &parts.iter().map(|part| &part.0[..]).collect::<Vec<_>>(),
                &missing,
            )?,
            false => parts.swap_remove(0).0,
        };
        Ok(Artifact { bytes, header: None, files_read: Vec::new(), warnings: Vec::new() })
    }

    /// Compiles a file with a `$main` into memory. Its imports are looked for in these shared
    /// libraries, and then in the C library.
    ///
    /// # Safety
    ///
    /// The libraries' initialisers must be safe to run.
    #[allow(unsafe_code, reason = "loading a library runs its code")]
    pub unsafe fn compile(
        &self,
        name: &str,
        text: impl AsRef<[u8]>,
        libraries: &[&Path],
    ) -> Result<Program, Error> {
        let unit = seaway_il::read(name, text.as_ref())?;
        let source = SourceFile::decode(name, text.as_ref()).into_owned();
        let imports = owned_imports(&unit);
        let mut module = unit.module(self.level, false);
        seaway_il::add_start(&mut module)
            .ok_or_else(|| plain(format!("{name} has no function `$main`")))?;
        let mut loaded = Libraries::standard();
        for path in libraries {
            // SAFETY: the caller vouches for it.
            unsafe { loaded.add(path) }.map_err(plain)?;
        }
        let located = |error: seaway_engine::Error| match (error.undefined(), error.line()) {
            (Some(symbol), _) => match imports.iter().find(|import| import.0 == symbol) {
                Some(&(_, at)) => Diagnostic::missing_function(symbol, source.locate(at)).into(),
                None => plain(error),
            },
            (_, line) => Diagnostic::error(error.to_string()).at_line(&source, line).into(),
        };
        let executable = Executable::with_libraries(module, self.engine, self.level, &loaded)
            .map_err(located)?;
        Ok(Program { executable, source })
    }
}

fn owned_imports(unit: &seaway_il::Unit<'_>) -> Vec<(String, Span)> {
    unit.imports().map(|(name, at)| (name.to_owned(), at)).collect()
}

/// A program in memory.
pub struct Program {
    executable: Executable,
    source: SourceFile<'static>,
}

impl Program {
    /// Each function's address, size and name, in the form that `perf` reads.
    pub fn perf_map(&self) -> String {
        self.executable.perf_map()
    }

    /// Calls `$main` with these arguments, the program's name first, and gives its result.
    ///
    /// The program stays in memory, since C may call it until the process ends. A fault of machine
    /// code stops the process. The interpreter reports a division that faults, `hlt` and a stack
    /// that overflows as errors.
    ///
    /// # Safety
    ///
    /// The program can do all that C can.
    #[allow(unsafe_code, reason = "the program is as safe as its text")]
    pub unsafe fn run(
        self,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<i32, Error> {
        let Self { executable, source } = Box::leak(Box::new(self));
        let (count, arguments) =
            c_strings(arguments.into_iter().map(|it| it.as_ref().as_encoded_bytes().to_vec()))?;
        let variables = std::env::vars_os().map(|(name, value)| {
            [name.as_encoded_bytes(), b"=", value.as_encoded_bytes()].concat()
        });
        let (_, variables) = c_strings(variables)?;
        let start =
            executable.entry(seaway_il::START).ok_or_else(|| plain("the program has no start"))?;
        // SAFETY: the lists last, and the caller vouches for the code.
        let trap = match unsafe { executable.call_c(start, &[count, arguments, variables]) } {
            Ok(status) => return Ok(status as i32),
            Err(trap) => trap,
        };
        let message = match trap.code {
            TrapCode::FOREIGN_CALL => {
                "the interpreter cannot pass an aggregate of this alignment to or from C"
            }
            TrapCode::DIVISION => "division by zero, or of the least integer by -1",
            TrapCode::STACK_OVERFLOW => "stack overflow",
            _ => "`hlt`, or a call that the interpreter cannot make",
        };
        Err(Diagnostic::error(message).at_line(source, trap.line).into())
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Program").field(&self.source.name()).finish()
    }
}

/// How many strings there are, and the address of a list of them that ends with null and lasts.
fn c_strings(strings: impl Iterator<Item = Vec<u8>>) -> Result<(u64, u64), Error> {
    let list = strings.map(|bytes| CString::new(bytes).map(CString::into_raw));
    let mut list: Vec<*mut c_char> = list.collect::<Result<_, _>>().map_err(plain)?;
    let count = list.len() as u64;
    list.push(std::ptr::null_mut());
    Ok((count, list.leak().as_mut_ptr().expose_provenance() as u64))
}
