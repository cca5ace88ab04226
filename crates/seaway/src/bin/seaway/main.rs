//! The `seaway` command: reads the command line and hands it to one subcommand's module.

// With only some features on, parts of the shared helpers go unused.
#![cfg_attr(
    not(all(feature = "simple", feature = "grammar", feature = "asm", feature = "ptx")),
    allow(dead_code, unreachable_code, unused_variables)
)]

mod files;
mod report;

// The Simple compiler.

// Raku regexes and grammars.

// Assemblers and disassemblers.

// PTX module tools.
#[cfg(feature = "ptx")]
mod ptx;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use report::{Outcome, Reporter};

/// A compiler toolchain that needs no LLVM.
#[derive(Parser)]
#[command(name = "seaway", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    reporter: Reporter,
}

#[derive(Subcommand)]
enum Command {
    // The Simple compiler.

    // Raku regexes and grammars.

    // Assemblers and disassemblers.

    // PTX module tools.
    /// List, rename, extract, link and format NVIDIA PTX modules
    #[cfg(feature = "ptx")]
    #[command(subcommand)]
    Ptx(ptx::Command),
}

impl Command {
    fn execute(self, reporter: &Reporter) -> Outcome {
        match self {
            // The Simple compiler.

            // Raku regexes and grammars.

            // Assemblers and disassemblers.

            // PTX module tools.
            #[cfg(feature = "ptx")]
            Self::Ptx(command) => command.execute(),
        }
    }
}

fn main() -> ExitCode {
    let Cli { command, reporter } = Cli::parse();
    reporter.conclude(command.execute(&reporter))
}
