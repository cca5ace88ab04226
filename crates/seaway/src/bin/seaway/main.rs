//! The `seaway` command: reads the command line and hands it to one subcommand's module.

// With only some features on, parts of the shared helpers go unused.
#![cfg_attr(
    not(all(
        feature = "simple",
        feature = "il",
        feature = "grammar",
        feature = "asm",
        feature = "ptx"
    )),
    allow(dead_code, unreachable_code, unused_variables)
)]

mod files;
mod help;
mod outputs;
mod progress;
mod replace;
mod report;

#[cfg(any(feature = "simple", feature = "il", feature = "grammar"))]
mod bpf;
#[cfg(any(feature = "simple", feature = "il", feature = "grammar"))]
mod build;
#[cfg(any(feature = "simple", feature = "il", feature = "grammar"))]
mod options;

#[cfg(feature = "il")]
mod qbe;
#[cfg(any(feature = "simple", feature = "il"))]
mod run;

#[cfg(feature = "grammar")]
mod grammar;
#[cfg(feature = "grammar")]
mod grep;

#[cfg(feature = "asm")]
mod assemble;
#[cfg(feature = "asm")]
mod disassemble;

#[cfg(feature = "ptx")]
mod ptx;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use report::{Outcome, Reporter};

// With the unwinder linked in, there is one shared library less to load at every start.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the block declares nothing")]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// A compiler toolchain that needs no LLVM.
#[derive(Parser)]
#[command(
    name = "seaway",
    version,
    propagate_version = true,
    after_help = "Examples:
  seaway run primes.smp 1000
  seaway parse json.raku settings.json
  seaway as filter.s --target bpfel -o filter.o
  seaway help build"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    reporter: Reporter,
}

// Only the chosen subcommand's options are set up. That comes after its description, so a group of
// options has no doc comment, which would replace it.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Compile a program into memory and run it
    #[cfg(any(feature = "simple", feature = "il"))]
    Run(run::Run),
    /// Report the errors of a program
    #[cfg(any(feature = "simple", feature = "il"))]
    Check(run::Check),
    /// Compile a program or a grammar to an executable, an object, assembly or a page
    #[cfg(any(feature = "simple", feature = "il", feature = "grammar"))]
    Build(build::Command),
    /// Compile QBE's intermediate language to assembly, with QBE's own options
    #[cfg(feature = "il")]
    Qbe(qbe::Qbe),

    /// Find a regex in a text, and print the match with its captures
    #[cfg(feature = "grammar")]
    Match(grammar::Match),
    /// Parse files with a Raku grammar, and print their trees
    #[cfg(feature = "grammar")]
    Parse(grammar::Parse),
    /// Print the lines of files that match a regex, in Raku's notation or Perl's
    #[cfg(feature = "grammar")]
    Grep(grep::Grep),

    /// Assemble a file into an ELF object or a flat image
    #[cfg(feature = "asm")]
    As(assemble::Assemble),
    /// List the instructions of an ELF file or of raw bytes
    #[cfg(feature = "asm")]
    Dis(disassemble::Disassemble),

    /// List, rename, extract, link and format NVIDIA PTX modules
    #[cfg(feature = "ptx")]
    #[command(subcommand, after_help = ptx::EXAMPLES)]
    Ptx(ptx::Command),

    /// Print the script that lets a shell complete this command's words
    Completions(help::Completions),
    /// Write the manual pages
    Man(help::Man),
}

impl Command {
    fn execute(self, reporter: &Reporter) -> Outcome {
        match self {
            #[cfg(feature = "il")]
            Self::Qbe(command) => command.execute(),
            #[cfg(any(feature = "simple", feature = "il"))]
            Self::Run(command) => command.execute(reporter),
            #[cfg(any(feature = "simple", feature = "il"))]
            Self::Check(command) => command.execute(reporter),
            #[cfg(any(feature = "simple", feature = "il", feature = "grammar"))]
            Self::Build(command) => command.execute(reporter),

            #[cfg(feature = "grammar")]
            Self::Match(command) => command.execute(reporter),
            #[cfg(feature = "grammar")]
            Self::Parse(command) => command.execute(reporter),
            #[cfg(feature = "grammar")]
            Self::Grep(command) => command.execute(reporter),

            #[cfg(feature = "asm")]
            Self::As(command) => command.execute(reporter),
            #[cfg(feature = "asm")]
            Self::Dis(command) => command.execute(),

            #[cfg(feature = "ptx")]
            Self::Ptx(command) => command.execute(reporter),

            Self::Completions(command) => command.execute(),
            Self::Man(command) => command.execute(),
        }
    }
}

fn main() -> ExitCode {
    let arguments = std::env::args_os();
    #[cfg(feature = "asm")]
    let arguments = assemble::translate_gnu_arguments(arguments);
    #[cfg(feature = "il")]
    let arguments = qbe::translate_arguments(arguments);
    #[cfg(feature = "grammar")]
    let arguments = grep::join_optional_values(arguments);
    let Cli { command, reporter } = Cli::parse_from(arguments);
    reporter.conclude(command.execute(&reporter))
}
