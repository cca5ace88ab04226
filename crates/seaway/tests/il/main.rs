//! QBE's intermediate language, through the library and through the command.
#![cfg(all(feature = "cli", feature = "il"))]

mod bad_input;
mod commands;
mod limits;
mod programs;
#[path = "../support/manual.rs"]
mod support;

use std::path::Path;

/// Prints its first argument, and exits with their count.
const ECHO: &str = "export function w $main(w %count, l %words) {
@start
\t%at =l add %words, 8
\t%word =l loadl %at
\tcall $puts(l %word)
\tret %count
}
";

/// The `seaway` command, with the words of a line, in a folder.
fn seaway(folder: impl AsRef<Path>, line: &str) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_seaway"));
    command.current_dir(folder).args(line.split(' '));
    command
}

/// A scratch folder that holds these files.
fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// The standard output of a command that must succeed.
fn printed(command: &mut assert_cmd::Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).unwrap()
}
