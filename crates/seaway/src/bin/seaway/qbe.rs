//! `seaway qbe`, which takes QBE's command line, and `seaway run` on its language.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};
use seaway::build::{Build, Emit};
use seaway::il::Compiler;

use crate::files;
use crate::outputs::Outputs;
use crate::report::{Failure, Outcome};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway qbe -o hello.s hello.ssa
  cproc-qbe hello.i | seaway qbe -t arm64")]
pub struct Qbe {
    /// The files, which are read as one; by default, standard input
    files: Vec<PathBuf>,
    /// Where to write the assembly
    #[arg(short, default_value = "-", value_name = "OUT")]
    output: PathBuf,
    /// The target; `?` prints the default
    #[arg(short, value_enum, overrides_with = "target")]
    target: Option<Target>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Target {
    #[value(name = "amd64_sysv")]
    Amd64,
    Arm64,
    Rv64,
    S390x,
    Sparcv9,
    #[value(name = "?", hide = true)]
    Which,
}

impl Qbe {
    pub fn execute(mut self) -> Outcome {
        let target = match self.target {
            None => "host",
            Some(Target::Amd64) => "x86_64",
            Some(Target::Arm64) => "aarch64",
            Some(Target::Rv64) => "riscv64",
            Some(Target::S390x) => "s390x",
            Some(Target::Sparcv9) => "sparcv9",
            Some(Target::Which) => {
                files::print(if cfg!(target_arch = "aarch64") {
                    b"arm64\n"
                } else {
                    b"amd64_sysv\n"
                })?;
                return Ok(ExitCode::SUCCESS);
            }
        };
        if self.files.is_empty() {
            self.files.push("-".into());
        }
        let texts =
            self.files.iter().map(|path| files::read(path)).collect::<Result<Vec<_>, _>>()?;
        let names: Vec<String> = self.files.iter().map(|path| files::input_name(path)).collect();
        let compiler = Compiler::new();
        // Each file's errors have its own name and lines.
        for (name, text) in names.iter().zip(&texts).filter(|_| texts.len() > 1) {
            compiler.check(name, text)?;
        }
        let unmarked: Vec<&[u8]> =
            texts.iter().map(|it| it.strip_prefix("\u{feff}".as_bytes()).unwrap_or(it)).collect();
        let whole = [(&*names.join("+"), unmarked.join(&b'\n'))];
        let artifact = compiler.build(whole, &Build::new(Emit::Assembly).target(target))?;
        let text = for_any_address(&String::from_utf8_lossy(artifact.bytes()));
        let mut outputs = Outputs::default();
        outputs.add("output", &self.output, text.as_bytes());
        outputs.write(self.files.iter().map(PathBuf::as_path))?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Has x86-64's loads from the GOT link wherever the data is, as QBE's own code does.
///
/// GNU as marks such a load as one that may become an immediate. GNU ld then makes it so, and fails
/// if the address is past 2 GiB, where Hare puts its data. The older relocation becomes a `lea`.
fn for_any_address(assembly: &str) -> String {
    let spelled = |line: &str| {
        let (symbol, register) = line.strip_prefix("\tmovq\t")?.rsplit_once("@GOTPCREL(%rip), ")?;
        Some(format!("\tmovq\t0(%rip), {register}\t.reloc\t.-4, R_X86_64_GOTPCREL, {symbol}-4\n"))
    };
    let lines = assembly.split_inclusive('\n');
    lines.map(|line| spelled(line).map_or(Cow::Borrowed(line), Cow::Owned)).collect()
}

/// Under the name `qbe`, the whole command line is that subcommand's.
pub fn translate_arguments(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<OsString> = arguments.into_iter().collect();
    if arguments
        .first()
        .is_some_and(|program| Path::new(program).file_name() == Some("qbe".as_ref()))
    {
        arguments.splice(..1, ["seaway", "qbe"].map(OsString::from));
    }
    arguments
}

/// Runs a file as an executable of it would run.
#[allow(unsafe_code, reason = "running a program is what the command is for")]
pub fn run(
    compiler: Compiler,
    file: &Path,
    libraries: &[&Path],
    arguments: &[OsString],
    wants_map: bool,
) -> Outcome {
    // SAFETY: the user vouches for the program and its libraries, as for any executable.
    let program =
        unsafe { compiler.compile(&files::input_name(file), files::read(file)?, libraries) }?;
    if wants_map {
        crate::run::write_perf_map(&program.perf_map())?;
    }
    let arguments = [file.as_os_str()].into_iter().chain(arguments.iter().map(OsString::as_os_str));
    // SAFETY: as above. Rust has set the signal to be ignored, which a C program does not expect.
    let status = unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        program.run(arguments)
    };
    Ok(ExitCode::from(status.map_err(Failure::Trap)? as u8))
}
