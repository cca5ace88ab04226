//! `seaway build`.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::build::{Artifact, Build, Emit};

use crate::files;
use crate::options::{Compiling, Language};
use crate::outputs::Outputs;
use crate::replace::Destination;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway build primes.smp -o primes
  seaway build primes.smp --target s390x --emit asm -o -
  seaway build primes.smp --emit html
  seaway build main.ssa util.ssa -o tool
  seaway build shapes.smp --lib --emit obj -o shapes.o
  seaway build firewall.smp --target bpfel --program xdp
  seaway build json.raku --lib -o libjson.so")]
pub struct Command {
    /// A Simple program, QBE's intermediate language in a .ssa file, or a grammar in a .raku or .rakumod file
    file: PathBuf,
    /// More .ssa files to link with it
    #[arg(value_name = "FILE")]
    others: Vec<PathBuf>,
    /// Where to write; by default, here under the program's name
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write [default: shared if OUT ends in .so, obj with --lib or --program, else exe]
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
    #[command(flatten, next_help_heading = "For Linux's kernel")]
    kernel: crate::bpf::Kernel,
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
    /// A shared library
    Shared,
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
            Self::Shared => (Emit::SharedLibrary, "so"),
            Self::Asm => (Emit::Assembly, "s"),
            Self::Ir => (Emit::Ir, "ir"),
            Self::Dot => (Emit::Dot, "dot"),
            Self::Html => (Emit::Html, "html"),
        }
    }
}

impl Command {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        let (emit, extension) = self.stage()?.meaning();
        let output =
            self.output.clone().unwrap_or_else(|| self.own_name().with_extension(extension));
        let header = self.header.clone().or_else(|| header_beside(&output));
        let header = header.filter(|_| self.lib && emit != Emit::Html);
        let artifact = self.compile(emit)?;
        reporter.report(artifact.warnings());

        let mut outputs = Outputs::default();
        if let Some(depfile) = &self.depfile {
            let others = self.others.iter().map(PathBuf::as_path);
            outputs.add_dependencies(
                depfile,
                &output,
                &self.file,
                artifact.files_read().chain(others),
            )?;
        }
        if let (Some(path), Some(text)) = (&header, artifact.header()) {
            refuse_foreign_header(path)?;
            outputs.add("header", path, text.as_bytes());
        }
        match emit {
            Emit::Executable | Emit::SharedLibrary => {
                outputs.add_executable(&output, artifact.bytes())
            }
            _ => outputs.add("output", &output, artifact.bytes()),
        }
        let libraries = self.linked_libraries();
        let sources = artifact.files_read().chain([self.file.as_path()]);
        outputs.write(sources.chain(libraries.iter().chain(&self.others).map(PathBuf::as_path)))?;
        Ok(ExitCode::SUCCESS)
    }

    fn stage(&self) -> Result<Stage, Failure> {
        let output = self.output.as_deref().unwrap_or(Path::new(""));
        match self.emit {
            Some(stage) => Ok(stage),
            None if shared_library_stem(output).is_some() => Ok(Stage::Shared),
            None if output.extension().is_some_and(|ending| ending == "a") => Err(Failure::usage(
                "`build` makes no archives; build an object with `--lib`, and give that to `ar`",
            )),
            None if self.lib || self.kernel.program().is_some() => Ok(Stage::Obj),
            None => Ok(Stage::Exe),
        }
    }

    /// The files that `-l` may name in the folders of `-L`.
    fn linked_libraries(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for folder in &self.options.library_folders {
            for name in &self.options.libraries {
                match name.strip_prefix(':') {
                    Some(file) => paths.push(folder.join(file)),
                    None => {
                        paths.extend(["so", "a"].map(|end| folder.join(format!("lib{name}.{end}"))))
                    }
                }
            }
        }
        paths
    }

    fn compile(&self, emit: Emit) -> Result<Artifact, Failure> {
        let language = Language::of(&self.file);
        if let Some(other) = self
            .others
            .iter()
            .find(|it| (language, Language::of(it)) != (Language::Il, Language::Il))
        {
            return Err(Failure::usage(format!(
                "unexpected {}; only .ssa files are built together",
                other.display()
            )));
        }
        let name = files::input_name(&self.file);
        let source = files::read(&self.file)?;
        let optimizes = self.options.optimizes();
        match language {
            #[cfg(feature = "grammar")]
            Language::Grammar => {
                // A grammar is always a library, with a header or without.
                let build = self.build(emit, self.lib || emit != Emit::Executable);
                let options = self.start.options(&self.options.imports).optimize(optimizes);
                Ok(seaway::grammar::Grammar::build(name, source, &options, &build)?)
            }
            #[cfg(feature = "simple")]
            Language::Simple => {
                let build = self.build(emit, self.lib || emit == Emit::SharedLibrary);
                Ok(self
                    .options
                    .imports
                    .compiler()
                    .optimize(optimizes)
                    .build(&name, source, &build)?)
            }
            #[cfg(feature = "il")]
            Language::Il => {
                let mut all = vec![(name, source)];
                for path in &self.others {
                    all.push((files::input_name(path), files::read(path)?));
                }
                let all = all.iter().map(|(name, text)| (name.as_str(), text));
                Ok(seaway::il::Compiler::new()
                    .optimize(optimizes)
                    .build(all, &self.build(emit, false))?)
            }
            #[allow(unreachable_patterns, reason = "it is reached when a feature is off")]
            other => Err(other.missing(&self.file)),
        }
    }

    fn build(&self, emit: Emit, is_library: bool) -> Build {
        let mut build = Build::new(emit).target(&self.target).line_table(self.line_table);
        if let Some(cpu) = &self.cpu {
            build = build.cpu(cpu);
        }
        if let Some(program) = self.kernel.program() {
            build = build.program(program);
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

/// `libx` of `libx.so` or `libx.so.1.2`.
fn shared_library_stem(path: &Path) -> Option<&OsStr> {
    let stem = path.file_stem()?;
    match path.extension()?.to_str()? {
        "so" => Some(stem),
        version if version.parse::<u32>().is_ok() => shared_library_stem(Path::new(stem)),
        _ => None,
    }
}

/// The usual place of the header. A stream or a device has none beside it.
fn header_beside(output: &Path) -> Option<PathBuf> {
    let is_stream =
        matches!(Destination::of(output), Ok(Destination::Descriptor(_) | Destination::Device));
    if is_stream || files::is_standard_stream(output) {
        return None;
    }
    let mut name = shared_library_stem(output).or(output.file_stem())?.to_owned();
    name.push(".h");
    Some(output.with_file_name(name))
}

/// Our own headers are known by how they begin.
fn refuse_foreign_header(path: &Path) -> Result<(), Failure> {
    const OPENINGS: [&str; 2] = ["/* Written by Seaway ", "/* A parser that Seaway made "];
    let is_file = matches!(Destination::of(path), Ok(Destination::File(file)) if file.exists());
    if !is_file || files::is_standard_stream(path) {
        return Ok(());
    }
    let text =
        fs::read(path).map_err(|error| Failure::io(&format!("read {}", path.display()), &error))?;
    if text.is_empty() || OPENINGS.iter().any(|opening| text.starts_with(opening.as_bytes())) {
        return Ok(());
    }
    Err(Failure::usage(format!(
        "{} is not a header that Seaway wrote; move it away, or name another with `--header`",
        path.display()
    )))
}

/// The nearest name in C to a file's.
fn c_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|next: char| !next.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name }
}
