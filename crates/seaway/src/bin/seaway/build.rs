//! `seaway build`.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::build::{Build, Emit};

use crate::files;
use crate::report::{Failure, Outcome};
use crate::run::Options;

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
    options: Options,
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

impl Command {
    pub fn execute(self) -> Outcome {
        let (emit, extension) =
            match self.emit.unwrap_or(if self.lib { Stage::Obj } else { Stage::Exe }) {
                Stage::Exe => (Emit::Executable, ""),
                Stage::Obj => (Emit::Object, "o"),
                Stage::Asm => (Emit::Assembly, "s"),
                Stage::Ir => (Emit::Ir, "ir"),
                Stage::Dot => (Emit::Dot, "dot"),
                Stage::Html => (Emit::Html, "html"),
            };
        let own_name =
            self.file.file_name().filter(|&name| name != "-").unwrap_or(OsStr::new("program"));
        let output =
            self.output.clone().unwrap_or_else(|| Path::new(own_name).with_extension(extension));
        let header = self
            .header
            .clone()
            .or_else(|| (output != Path::new("-")).then(|| output.with_extension("h")));
        let header = header.filter(|_| self.lib && emit != Emit::Html);
        if let Some(path) = header
            .iter()
            .chain([&output])
            .chain(&self.depfile)
            .find(|path| files::is_same(path, &self.file))
        {
            return Err(Failure::usage(format!(
                "writing {} would replace the program",
                path.display()
            )));
        }
        if header.as_ref() == Some(&output) {
            return Err(Failure::usage(
                "the header needs a name of its own; give one with `--header`",
            ));
        }

        let source = files::read(&self.file)?;
        let (name, build) = (files::input_name(&self.file), self.build(emit, own_name));
        let artifact = match self.file.extension().and_then(OsStr::to_str) {
            #[cfg(feature = "grammar")]
            Some("raku" | "rakumod" | "pm6" | "pm") => {
                let options = self.start.options().optimize(self.options.level > 0);
                let build = if self.lib || emit == Emit::Executable {
                    build
                } else {
                    build.library(c_name(Path::new(own_name)))
                };
                seaway::grammar::Grammar::build(name, source, &options, &build)?
            }
            _ => self.options.compiler().build(&name, source, &build)?,
        };
        if let Some(depfile) = &self.depfile {
            files::write_dependencies(depfile, &output, &self.file, artifact.files_read())?;
        }
        if let (Some(path), Some(text)) = (header, artifact.header()) {
            files::write(&path, text.as_bytes())?;
        }
        files::write_with_mode(
            &output,
            artifact.bytes(),
            if emit == Emit::Executable { 0o777 } else { 0o666 },
        )?;
        Ok(ExitCode::SUCCESS)
    }

    fn build(&self, emit: Emit, own_name: &OsStr) -> Build {
        let mut build = Build::new(emit).target(&self.target).line_table(self.line_table);
        if let Some(cpu) = &self.cpu {
            build = build.cpu(cpu);
        }
        if let Some(linker) = &self.linker {
            build = build.linker(linker);
        }
        if self.lib {
            build =
                build.library(self.prefix.clone().unwrap_or_else(|| c_name(Path::new(own_name))));
        }
        for folder in &self.options.library_folders {
            build = build.link_argument("-L").link_argument(folder);
        }
        self.options
            .libraries
            .iter()
            .fold(build, |build, name| build.link_argument(format!("-l{name}")))
    }
}

/// The nearest name in C to a file's.
fn c_name(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = stem.replace(|next: char| !next.is_ascii_alphanumeric(), "_");
    if name.starts_with(|first: char| first.is_ascii_digit()) { format!("_{name}") } else { name }
}
