//! `seaway completions` and `seaway man`, which are both made from the options' own help.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::report::{Failure, Outcome};
use crate::{Cli, files};

#[derive(Args)]
#[command(after_help = "Examples:
  seaway completions bash > ~/.local/share/bash-completion/completions/seaway
  seaway completions fish > ~/.config/fish/completions/seaway.fish")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Outcome {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "seaway", &mut script);
        files::print(&script).map(|()| ExitCode::SUCCESS)
    }
}

#[derive(Args)]
#[command(after_help = "Examples:
  seaway man ~/.local/share/man/man1
  seaway man | man -l -")]
pub struct Man {
    /// Where to write a page for each command; without it, the main page is printed
    folder: Option<PathBuf>,
}

impl Man {
    pub fn execute(self) -> Outcome {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let result = match &self.folder {
            Some(folder) => std::fs::create_dir_all(folder)
                .and_then(|()| clap_mangen::generate_to(command, folder)),
            None => clap_mangen::Man::new(command).render(&mut std::io::stdout()),
        };
        result.map(|()| ExitCode::SUCCESS).map_err(|error| Failure::io("write the manual", &error))
    }
}
