//! `seaway run` and `seaway check`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
#[cfg(feature = "simple")]
use seaway::simple::Cause;

use crate::files;
use crate::options::{Compiling, Engine, Language};
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway run primes.smp 1000
  seaway run wordfreq.smp book.txt
  seaway run hello.ssa
  seaway run tool.smp -- --flag-of-the-program")]
pub struct Run {
    /// The program, in Simple or, in a .ssa file, QBE's intermediate language
    file: PathBuf,
    /// Its arguments. In Simple the first is `arg`, a 64-bit integer, if it reads that
    #[arg(allow_negative_numbers = true, value_name = "ARG")]
    arguments: Vec<OsString>,
    /// What runs the program
    #[arg(long, value_enum, default_value_t)]
    engine: Engine,
    /// Write /tmp/perf-PID.map, from which `perf` names the functions
    #[arg(long)]
    perf_map: bool,
    #[command(flatten)]
    options: Compiling,
}

impl Compiling {
    /// The shared libraries to load. A linker takes the parts of the C library by name too.
    fn shared_libraries(&self) -> Vec<PathBuf> {
        let find = |name: &String| {
            let file =
                name.strip_prefix(':').map_or_else(|| format!("lib{name}.so"), str::to_owned);
            let mut nearby = self.library_folders.iter().map(|folder| folder.join(&file));
            nearby.find(|path| path.exists()).unwrap_or_else(|| file.into())
        };
        let is_standard =
            |name: &&String| ["c", "m", "dl", "pthread", "rt"].contains(&name.as_str());
        self.libraries.iter().filter(|name| !is_standard(name)).map(find).collect()
    }
}

impl Run {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        let libraries = self.options.shared_libraries();
        let libraries: Vec<&Path> = libraries.iter().map(PathBuf::as_path).collect();
        match Language::of(&self.file) {
            #[cfg(feature = "il")]
            Language::Il => {
                let compiler = seaway::il::Compiler::new().optimize(self.options.optimizes());
                let compiler = compiler.interpret(self.engine == Engine::Interp);
                crate::qbe::run(compiler, &self.file, &libraries, &self.arguments, self.perf_map)
            }
            #[cfg(feature = "simple")]
            Language::Simple | Language::Grammar => self.run_simple(&libraries, reporter),
            #[allow(unreachable_patterns, reason = "it is reached when a feature is off")]
            other => Err(other.missing(&self.file)),
        }
    }

    #[cfg(feature = "simple")]
    fn run_simple(&self, libraries: &[&Path], reporter: &Reporter) -> Outcome {
        let compiler = self
            .options
            .imports
            .compiler()
            .optimize(self.options.optimizes())
            .interpret(self.engine == Engine::Interp)
            .top_level_only(true);
        #[allow(unsafe_code, reason = "running a program is what the command is for")]
        // SAFETY: the user vouches for the program, as for any executable.
        let compiler = unsafe { compiler.allow_c(libraries) }?;
        let program = compiler.compile(&files::input_name(&self.file), files::read(&self.file)?)?;
        reporter.report(program.warnings());
        if self.perf_map {
            write_perf_map(&program.perf_map())?;
        }

        let first = self.arguments.first().filter(|_| program.takes_number());
        let arg = first.and_then(|first| first.to_str()?.parse().ok());
        let further = &self.arguments[usize::from(arg.is_some())..];
        if let (Some(first), false) = (further.first(), program.takes_arguments()) {
            let message = format!(
                "unexpected argument '{}'; the program takes one 64-bit integer",
                first.display()
            );
            return Err(Failure::usage(message));
        }
        // The heap goes with the process, which is quicker than freeing it.
        let mut instance = std::mem::ManuallyDrop::new(program.instance()?);
        instance.set_arguments(further);
        let Err(trap) = instance.run_and_print(arg.unwrap_or(0)) else {
            return Ok(ExitCode::SUCCESS);
        };
        match trap.cause() {
            Cause::Exit(status) => Ok(status.into()),
            Cause::ClosedPipe => Err(Failure::ClosedPipe),
            _ => Err(Failure::Trap(trap.into())),
        }
    }
}

pub fn write_perf_map(map: &str) -> Result<(), Failure> {
    files::write(Path::new(&format!("/tmp/perf-{}.map", std::process::id())), map.as_bytes())
}

#[derive(Args)]
#[command(after_help = "Example:
  seaway check primes.smp --message-format short")]
pub struct Check {
    /// The program
    file: PathBuf,
    #[command(flatten)]
    imports: crate::options::Imports,
}

impl Check {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        let name = files::input_name(&self.file);
        let text = files::read(&self.file)?;
        match Language::of(&self.file) {
            #[cfg(feature = "il")]
            Language::Il => seaway::il::Compiler::new().check(&name, text)?,
            #[cfg(feature = "simple")]
            Language::Simple | Language::Grammar => {
                reporter.report(&self.imports.compiler().warnings(&name, text)?)
            }
            #[allow(unreachable_patterns, reason = "it is reached when a feature is off")]
            other => return Err(other.missing(&self.file)),
        }
        Ok(ExitCode::SUCCESS)
    }
}
