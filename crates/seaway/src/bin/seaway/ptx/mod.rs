//! `seaway ptx`: the commands that read and rewrite PTX modules.

mod views;

use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, Subcommand, ValueEnum};
use seaway::ptx::{self, Module};

use crate::report::{Failure, Outcome, Reporter};
use crate::{files, progress};

pub const EXAMPLES: &str = "Examples:
  seaway ptx list scene.ptx
  seaway ptx link first.ptx second.ptx -o both.ptx";

#[derive(Subcommand)]
pub enum Command {
    /// List the kernels, functions and variables of a module
    #[command(after_help = "Example:\n  seaway ptx list scene.ptx --format json")]
    List {
        /// The module, or - for standard input
        file: PathBuf,
        /// How to write the list
        #[arg(long, value_enum, default_value = "table")]
        format: ListFormat,
        /// Give demangled names in JSON too, as the table always does
        #[arg(long)]
        demangle: bool,
    },
    /// Print the module-level names that a kernel reaches
    #[command(after_help = "Example:\n  seaway ptx symbols scene.ptx --kernel dispatch")]
    Symbols {
        /// The module, or - for standard input
        file: PathBuf,
        /// The kernel, by its own name or its demangled one
        #[arg(short, long, value_name = "NAME")]
        kernel: String,
        /// Only the names in the kernel's own body
        #[arg(long)]
        direct: bool,
    },
    /// List each call with its arguments and results, or draw the call graph
    #[command(after_help = "Example:\n  seaway ptx calls scene.ptx --format dot")]
    Calls {
        /// The module, or - for standard input
        file: PathBuf,
        /// How to write the calls
        #[arg(long, value_enum, default_value = "table")]
        format: CallsFormat,
    },
    /// Rename symbols wherever they are meant, and change no other byte
    #[command(after_help = "Example:\n  seaway ptx rename scene.ptx dispatch=start -o new.ptx")]
    Rename {
        /// The module, or - for standard input
        file: PathBuf,
        /// The changes, which apply at once: a=b b=a swaps
        #[arg(required = true, value_name = "OLD=NEW", value_parser = pair)]
        pairs: Vec<(String, String)>,
        #[command(flatten)]
        output: Output,
    },
    /// Cut a module down to some kernels and what they reach
    #[command(
        after_help = "Example:\n  seaway ptx extract scene.ptx --kernel dispatch -o small.ptx"
    )]
    Extract {
        /// The module, or - for standard input
        file: PathBuf,
        /// The kernels, by their own names or their demangled ones
        #[arg(short, long, value_name = "NAME", num_args = 1.., required_unless_present = "keep")]
        kernel: Vec<String>,
        /// Further symbols to keep, such as a global that only host code uses
        #[arg(long, value_name = "NAME", num_args = 1..)]
        keep: Vec<String>,
        #[command(flatten)]
        output: Output,
    },
    /// Join modules into one
    #[command(after_help = "Example:\n  seaway ptx link first.ptx second.ptx -o both.ptx")]
    Link {
        /// The modules
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        #[command(flatten)]
        output: Output,
    },
    /// Lay a module out with one statement to a line
    #[command(after_help = "Example:\n  seaway ptx fmt scene.ptx -o scene.ptx")]
    Fmt {
        /// The module, or with --check any number of them
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Write nothing; name the files that would change, and exit 1 if there are any
        #[arg(long, conflicts_with = "output")]
        check: bool,
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub struct Output {
    /// Where to write the new module, which may be an input; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ListFormat {
    /// Columns for people
    Table,
    /// An array with an object for each name
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum CallsFormat {
    /// Columns for people
    Table,
    /// An array with an object for each call
    Json,
    /// The call graph, for Graphviz
    Dot,
}

impl Command {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        match self {
            Self::List { file, format, demangle } => {
                let module = read(&file)?;
                print(|out| match format {
                    ListFormat::Table => views::symbol_table(out, &module),
                    ListFormat::Json => views::symbol_json(out, &module, demangle),
                })
            }
            Self::Symbols { file, kernel, direct } => {
                let module = read(&file)?;
                let kernel = module.kernel(&kernel)?;
                let symbols = if direct { kernel.uses()? } else { kernel.reaches()? };
                print(|out| {
                    symbols.iter().try_for_each(|symbol| writeln!(out, "{}", symbol.name()))
                })
            }
            Self::Calls { file, format } => {
                let module = read(&file)?;
                let calls = module.calls()?;
                print(|out| match format {
                    CallsFormat::Table => views::call_table(out, &calls),
                    CallsFormat::Json => views::call_json(out, &calls),
                    CallsFormat::Dot => views::call_graph(out, &module, &calls),
                })
            }
            Self::Rename { file, pairs, output } => {
                let pairs = pairs.iter().map(|(old, new)| (old.as_str(), new.as_str()));
                output.write(&read(&file)?.rename(pairs)?)
            }
            Self::Extract { file, kernel, keep, output } => {
                let (kernels, keep) = (kernel.iter(), keep.iter().map(String::as_str));
                let extracted = read(&file)?.extract(kernels.map(String::as_str), keep)?;
                reporter.report(extracted.warnings());
                output.write(&extracted)
            }
            Self::Link { files, output } => {
                let files = progress::bar(files.len()).wrap_iter(files.iter());
                let modules = files.map(|file| read(file)).collect::<Result<Vec<_>, _>>()?;
                let linked = ptx::link(&modules)?;
                reporter.report(linked.warnings());
                output.write(&linked)
            }
            Self::Fmt { files, check: true, .. } => check_layout(&files),
            Self::Fmt { files, output, .. } => match &files[..] {
                [file] => output.write(&read(file)?.format()?),
                _ => Err(Failure::usage("`fmt` takes one file, unless `--check` is given")),
            },
        }
    }
}

impl Output {
    fn write(&self, module: &Module) -> Outcome {
        files::write(&self.output, module.as_bytes()).map(|()| ExitCode::SUCCESS)
    }
}

fn read(path: &Path) -> Result<Module, Failure> {
    Ok(Module::parse(files::input_name(path), files::read(path)?)?)
}

fn print(view: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Outcome {
    let mut out = files::buffered_output();
    view(&mut out).and_then(|()| out.flush()).map_err(files::cannot_print)?;
    Ok(ExitCode::SUCCESS)
}

/// A demangled OLD may hold `=`, as `operator==` does; NEW cannot.
fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (old, new) = text.rsplit_once('=').ok_or("expected OLD=NEW")?;
    Ok((old.to_owned(), new.to_owned()))
}

fn check_layout(paths: &[PathBuf]) -> Outcome {
    let (mut status, bar) = (ExitCode::SUCCESS, progress::bar(paths.len()));
    for path in bar.wrap_iter(paths.iter()) {
        let module = read(path)?;
        if let Some(line) = module.first_unformatted_line()? {
            bar.suspend(|| print(|out| writeln!(out, "{}:{line}: not formatted", module.name())))?;
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
