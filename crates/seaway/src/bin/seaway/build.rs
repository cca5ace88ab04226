//! `seaway build`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::build::{Artifact, Build, Emit};

use crate::files;
use crate::options::Compiling;
use crate::report::{Failure, Outcome};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway build primes.smp -o primes
  seaway build primes.smp --target s390x --emit asm -o -
  seaway build primes.smp --emit html
  seaway build shapes.smp --lib --emit obj -o shapes.o
  seaway build json.raku --lib -o json.o")]
pub struct Command {
    /// The program, or a grammar in a .raku or .rakumod file
    file: PathBuf,
    /// Where to write; by default, here under the program's name
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write [default: exe, or obj with --lib]
    #[arg(long, value_enum)]
    emit: Option<Stage>,
    /// The architecture, or its triple
    #[arg(long, default_value = "host")]
    target: String,
    /// Use all that this CPU has; `native` is this machine's
    #[arg(long)]
    cpu: Option<String>,
    /// Add a line table for debuggers
    #[arg(short = 'g')]
    line_table: bool,
    /// Export the top-level functions to C, and write their header
    #[arg(long)]
    lib: bool,
    /// What the library's own functions begin with [default: the program's name]
    #[arg(long, requires = "lib", value_name = "NAME")]
    prefix: Option<String>,
    /// Where to write the header [default: OUT, ending in .h]
    #[arg(long, requires = "lib", value_name = "FILE")]
    header: Option<PathBuf>,
    /// The C compiler driver that links [default: cc, or the target's gcc]
    #[arg(long, value_name = "PROGRAM")]
    linker: Option<OsString>,
    /// Also write the files that were read, as a rule for make or ninja
    #[arg(long, value_name = "FILE")]
    depfile: Option<PathBuf>,
    #[command(flatten)]
    options: Compiling,
    #[cfg(feature = "grammar")]
    #[command(flatten, next_help_heading = "For a grammar")]
    start: crate::grammar::Start,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Stage {
    /// An executable
    Exe,
    /// A relocatable ELF object
    Obj,
    /// Assembly text
    Asm,
    /// The optimized graph, as text
    Ir,
    /// The optimized graph, for Graphviz
    Dot,
    /// A web page with the source, the graph after each pass, and the assembly
    Html,
}

impl Stage {
    /// What it is to the library, and the ending of its files.
    fn meaning(self) -> (Emit, &'static str) {
        match self {
            Self::Exe => (Emit::Executable, ""),
            Self::Obj => (Emit::Object, "o"),
            Self::Asm => (Emit::Assembly, "s"),
            Self::Ir => (Emit::Ir, "ir"),
            Self::Dot => (Emit::Dot, "dot"),
            Self::Html => (Emit::Html, "html"),
        }
    }
}

impl Command {
    pub fn execute(self) -> Outcome {
        let usual = if self.lib { Stage::Obj } else { Stage::Exe };
        let (emit, extension) = self.emit.unwrap_or(usual).meaning();
        let output =
            self.output.clone().unwrap_or_else(|| self.own_name().with_extension(extension));
        let beside = (!files::is_standard_stream(&output)).then(|| output.with_extension("h"));
        let header = self.header.clone().or(beside).filter(|_| self.lib && emit != Emit::Html);
        let mut written = header.iter().chain([&output]).chain(&self.depfile);
        if let Some(path) = written.find(|path| files::is_same(path, &self.file)) {
            let message = format!("writing {} would replace the program", path.display());
            return Err(Failure::usage(message));
        }
        if header.as_ref() == Some(&output) {
            let message = "the header needs a name of its own; give one with `--header`";
            return Err(Failure::usage(message));
        }

        let artifact = self.compile(emit)?;
        if let Some(depfile) = &self.depfile {
            files::write_dependencies(depfile, &output, &self.file, artifact.files_read())?;
        }
        if let (Some(path), Some(text)) = (&header, artifact.header()) {
            files::write(path, text.as_bytes())?;
        }
        let mode = if emit == Emit::Executable { 0o777 } else { 0o666 };
        files::write_with_mode(&output, artifact.bytes(), mode).map(|()| ExitCode::SUCCESS)
    }

    fn compile(&self, emit: Emit) -> Result<Artifact, Failure> {
        let (name, source) = (files::input_name(&self.file), files::read(&self.file)?);
        let ending = self.file.extension().and_then(OsStr::to_str);
        let is_grammar = matches!(ending, Some("raku" | "rakumod" | "pm6" | "pm"));
        // A grammar is always a library, with a header or without.
        let build = self.build(emit, self.lib || is_grammar && emit != Emit::Executable);
        #[cfg(feature = "grammar")]
        if is_grammar {
            let options = self.start.options().optimize(self.options.optimizes());
            return Ok(seaway::grammar::Grammar::build(name, source, &options, &build)?);
        }
        #[cfg(feature = "simple")]
        if !is_grammar {
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            crate::heap::prepare();
            let compiler = seaway::simple::Compiler::new().optimize(self.options.optimizes());
            return Ok(compiler.build(&name, source, &build)?);
        }
        let feature = if is_grammar { "grammar" } else { "simple" };
        Err(Failure::usage(format!("to build {name}, install Seaway with the feature `{feature}`")))
    }

    fn build(&self, emit: Emit, is_library: bool) -> Build {
        let mut build = Build::new(emit).target(&self.target).line_table(self.line_table);
        if let Some(cpu) = &self.cpu {
            build = build.cpu(cpu);
        }
        if let Some(linker) = &self.linker {
            build = build.linker(linker);
        }
        if is_library {
            build = build.library(self.prefix.clone().unwrap_or_else(|| c_name(self.own_name())));
        }
        for folder in &self.options.library_folders {
            build = build.link_argument("-L").link_argument(folder);
        }
        for name in &self.options.libraries {
            build = build.link_argument(format!("-l{name}"));
        }
        build
    }

    /// What outputs are named after.
    fn own_name(&self) -> &Path {
        self.file.file_name().filter(|&name| name != "-").map_or(Path::new("program"), Path::new)
    }
}

/// The nearest name in C to a file's.
fn c_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|next: char| !next.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name }
}
