//! `seaway as`, which also stands in for GNU as.

mod gnu;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::asm::{Assembler, Output, Target};

pub use self::gnu::translate_gnu_arguments;
use crate::files;
use crate::outputs::Outputs;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway as filter.s --target bpfel -o filter.o
  seaway as boot.s --target sparc --emit bin --base 0x4000 -o boot.bin
  seaway as sum.s --target s390x --cpu z16 -o sum.o --depfile sum.d

The options that gcc passes to GNU as are taken too, such as -march=z15, -Av9, -K PIC, --gdwarf-5
and --noexecstack.")]
pub struct Assemble {
    /// The sources, which are read as one text; standard input if left out
    #[arg(default_value = "-", hide_default_value = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Where to write; a.out if left out, or standard output for `--emit hex`
    #[arg(short, value_name = "OUT", overrides_with = "output")]
    output: Option<PathBuf>,
    /// The architecture or its triple, such as bpfel, sparcv9 or s390x-linux-gnu
    #[arg(long, overrides_with = "target")]
    target: String,
    /// The CPU, such as z16, leon3 or gfx906:xnack-
    #[arg(long)]
    cpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64,-xnack
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    features: Vec<String>,
    /// What to write
    #[arg(long, value_enum, default_value_t)]
    emit: Emit,
    /// The address of the first byte, for `--emit bin`
    #[arg(long, value_name = "ADDRESS", value_parser = parse_number)]
    base: Option<u64>,
    /// Look here for `.include` and `.incbin`
    #[arg(short = 'I', value_name = "FOLDER")]
    include: Vec<PathBuf>,
    /// Set a symbol before the first line
    #[arg(long, value_name = "NAME=VALUE", value_parser = parse_definition)]
    defsym: Vec<(String, u64)>,
    /// Also write the files that were read, as a rule for make or ninja
    #[arg(long, alias = "MD", value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// An option of GNU as
    #[arg(long, hide = true)]
    gnu: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Emit {
    /// An ELF relocatable object
    #[default]
    Obj,
    /// A flat image
    Bin,
    /// The bytes of each instruction, a line each
    Hex,
}

impl Assemble {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        if self.base.is_some() && self.emit != Emit::Bin {
            return Err(Failure::usage("`--base` goes only with `--emit bin`"));
        }
        let gnu = gnu::Options::new(&self.gnu);
        if gnu.shows_version {
            return files::print(gnu::VERSION.as_bytes()).map(|()| ExitCode::SUCCESS);
        }
        if gnu.listing.is_some() && self.emit != Emit::Obj {
            return Err(Failure::usage("a listing goes only with an object"));
        }
        let mut assembler = self.assembler(&gnu)?.error_limit(reporter.error_limit());
        let (last, earlier) = self.files.split_last().expect("there is a default");
        for file in earlier {
            assembler = assembler.preceded_by(files::input_name(file), files::read(file)?);
        }
        let assembler = assembler.file_name(files::input_name(last));
        let output = match self.emit {
            #[allow(unsafe_code, reason = "a file is mapped")]
            Emit::Obj if last.is_file() && !files::is_standard_stream(last) => {
                // SAFETY: as for any compiler, a build does not change a source while it is read.
                unsafe { assembler.object_of_file(last) }
            }
            Emit::Obj => assembler.object(files::read(last)?),
            Emit::Bin => assembler.image(files::read(last)?, self.base.unwrap_or(0)),
            Emit::Hex => assembler.encodings(files::read(last)?),
        }?;
        if !gnu.hides_warnings {
            reporter.report(output.warnings());
            if gnu.warnings_are_fatal && !output.warnings().is_empty() {
                return Err(Failure::usage("there are warnings, and `--fatal-warnings` was given"));
            }
        }
        self.write(&output, gnu.listing).map(|()| ExitCode::SUCCESS)
    }

    fn write(&self, output: &Output, listing: Option<&Path>) -> Result<(), Failure> {
        let usual = Path::new(if self.emit == Emit::Hex { "-" } else { "a.out" });
        let path = self.output.as_deref().unwrap_or(usual);
        let mut outputs = Outputs::default();
        let sources = || self.files.iter().map(PathBuf::as_path);
        if let Some(depfile) = &self.depfile {
            let others = sources().skip(1).filter(|file| !files::is_standard_stream(file));
            outputs.add_dependencies(
                depfile,
                path,
                &self.files[0],
                others.chain(output.files_read()),
            )?;
        }
        if let Some(listing) = listing {
            outputs.add("listing", listing, output.listing().as_bytes());
        }
        if files::is_standard_stream(path) {
            eprint!("{}", output.printed());
        } else {
            files::print(output.printed().as_bytes())?;
        }
        match self.emit {
            Emit::Hex => outputs.add("output", path, hexadecimal(output).into_bytes()),
            Emit::Obj | Emit::Bin => outputs.add("output", path, output.bytes()),
        }
        outputs.write(output.files_read().chain(sources()))
    }

    fn assembler(&self, gnu: &gnu::Options) -> Result<Assembler, Failure> {
        let mut target = Target::new(&self.target)?;
        for option in &gnu.of_target {
            target = target.with_gnu_option(option)?;
        }
        if let Some(cpu) = &self.cpu {
            target = target.with_cpu(cpu)?;
        }
        let assembler = gnu
            .apply(Assembler::new(target.with_features(&self.features.join(","))?))
            .read_files(self.include.clone());
        let define = |assembler: Assembler, (name, value): &(String, u64)| {
            assembler.define(name, *value as i64)
        };
        Ok(self.defsym.iter().fold(assembler, define))
    }
}

fn hexadecimal(output: &Output) -> String {
    let mut text = String::new();
    for statement in output.statements() {
        for byte in statement {
            let _ = write!(text, "{byte:02x}");
        }
        text.push('\n');
    }
    text
}

/// Reads a number in decimal, or in hexadecimal after `0x`.
pub fn parse_number(text: &str) -> Result<u64, String> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (digits, radix) = unsigned.strip_prefix("0x").map_or((unsigned, 10), |digits| (digits, 16));
    let number = u64::from_str_radix(digits, radix)
        .map_err(|_| "expected a number such as 4096 or 0x1000")?;
    Ok(if text.starts_with('-') { number.wrapping_neg() } else { number })
}

fn parse_definition(text: &str) -> Result<(String, u64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), parse_number(value)?))
}
