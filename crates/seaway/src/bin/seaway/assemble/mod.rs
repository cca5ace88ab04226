//! `seaway as`, which also stands in for GNU as.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::asm::{Assembler, Output, Target};

use crate::files;
use crate::report::{Failure, Outcome, Reporter};

#[derive(Args)]
#[command(
    after_help = "The options that gcc passes to GNU as are taken too, such as -march=z15, -Av9, \
                        -K PIC, --gdwarf-5 and --noexecstack."
)]
pub struct Assemble {
    /// The source; standard input if left out
    #[arg(default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// Where to write; a.out if left out, or standard output for `--emit hex`
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The architecture or its triple, such as bpfel, sparcv9 or s390x-linux-gnu
    #[arg(long, overrides_with = "target")]
    target: String,
    /// The CPU, such as z16, leon3 or niagara4
    #[arg(long)]
    cpu: Option<String>,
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

/// Options of GNU as that change nothing here.
const HARMLESS: &[&str] = &[
    "-v",
    "-V",
    "-Qy",
    "-Qn",
    "-k",
    "--traditional-format",
    "--warn",
    "--nocompress-debug-sections",
    "--compress-debug-sections",
];

impl Assemble {
    pub fn execute(self, reporter: &Reporter) -> Outcome {
        if self.base.is_some() && self.emit != Emit::Bin {
            return Err(Failure::usage("`--base` goes only with `--emit bin`"));
        }
        let has =
            |options: &[&str]| self.gnu.iter().any(|option| options.contains(&option.as_str()));
        let assembler = self.assembler()?.error_limit(reporter.error_limit());
        let source = files::read(&self.file)?;
        let output = match self.emit {
            Emit::Obj => assembler.object(source),
            Emit::Bin => assembler.image(source, self.base.unwrap_or(0)),
            Emit::Hex => assembler.encodings(source),
        }?;
        if !has(&["-W", "--no-warn"]) {
            reporter.report(output.warnings());
            if has(&["--fatal-warnings"]) && !output.warnings().is_empty() {
                return Err(Failure::usage("there are warnings, and `--fatal-warnings` was given"));
            }
        }
        let (usual, bytes) = match self.emit {
            Emit::Hex => ("-", hexadecimal(&output).into_bytes()),
            _ => ("a.out", output.into_bytes()),
        };
        let path = self.output.as_deref().unwrap_or(Path::new(usual));
        if path == self.file && path.is_file() {
            return Err(Failure::usage("the output would replace the source"));
        }
        files::write(path, &bytes).map(|()| ExitCode::SUCCESS)
    }

    fn assembler(&self) -> Result<Assembler, Failure> {
        let mut target = Target::new(&self.target)?;
        for option in self
            .gnu
            .iter()
            .filter(|option| apply_common(Assembler::new(target), option).is_none())
            .collect::<Vec<_>>()
        {
            target = target.with_gnu_option(option)?;
        }
        if let Some(cpu) = &self.cpu {
            target = target.with_cpu(cpu)?;
        }
        let mut assembler = Assembler::new(target)
            .file_name(files::input_name(&self.file))
            .read_files(self.include.clone());
        for option in &self.gnu {
            assembler = apply_common(assembler.clone(), option).unwrap_or(assembler);
        }
        Ok(self
            .defsym
            .iter()
            .fold(assembler, |assembler, (name, value)| assembler.define(name, *value as i64)))
    }
}

/// Applies an option that GNU as has for every target, if it is one.
fn apply_common(assembler: Assembler, option: &str) -> Option<Assembler> {
    let with_lines =
        |assembler: Assembler| assembler.debug_lines(&std::env::current_dir().unwrap_or_default());
    Some(match option.split('=').next().unwrap_or(option) {
        "-KPIC" | "-Kpic" => assembler.position_independent(true),
        "--noexecstack" => assembler.executable_stack(false),
        "--execstack" => assembler.executable_stack(true),
        "-g" | "--gen-debug" => with_lines(assembler),
        "-W" | "--no-warn" | "--fatal-warnings" | "--debug-prefix-map" => assembler,
        name if HARMLESS.contains(&name) => assembler,
        name => {
            let version =
                name.trim_start_matches('-').strip_prefix("gdwarf")?.trim_start_matches('-');
            with_lines(assembler).dwarf_version(version.parse().ok()?)
        }
    })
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

/// Makes a command line for GNU as one that clap can read. A program named `TRIPLE-as` becomes
/// `seaway as --target TRIPLE`, and each option that is not this command's own goes to `--gnu`.
pub fn translate_gnu_arguments(mut arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut translated = Vec::from_iter(arguments.next());
    let program = translated.first().and_then(|path| Path::new(path).file_name()?.to_str());
    if let Some(triple) = program.and_then(|name| name.strip_suffix("-as")).map(str::to_owned) {
        translated = ["seaway", "as", "--target", &triple].map(OsString::from).into();
    } else {
        translated.extend(arguments.next());
    }
    let takes_value = [
        "-o",
        "-I",
        "--target",
        "--cpu",
        "--emit",
        "--base",
        "--defsym",
        "--message-format",
        "--error-limit",
    ];
    while translated.get(1).is_some_and(|command| command == "as")
        && let Some(argument) = arguments.next()
    {
        let option = argument.to_str().filter(|text| text.starts_with('-')).unwrap_or("-");
        let mut value = || arguments.next().unwrap_or_default();
        match option {
            "--" => {
                translated.push(argument);
                break;
            }
            "--version" => return vec!["seaway".into(), argument],
            "-K" | "-A" => translated.push(format!("--gnu={option}{}", value().display()).into()),
            "--debug-prefix-map" => drop(value()),
            _ if takes_value.contains(&option) => {
                translated.extend([Some(argument), arguments.next()].into_iter().flatten())
            }
            "-" | "-h" | "--help" => translated.push(argument),
            _ if takes_value.iter().any(|own| option.starts_with(own)) => translated.push(argument),
            _ => translated.push(format!("--gnu={option}").into()),
        }
    }
    translated.extend(arguments);
    translated
}
