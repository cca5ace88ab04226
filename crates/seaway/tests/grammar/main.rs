//! Tests of regexes and grammars, through the library and the commands.

#![cfg(all(feature = "grammar", feature = "cli"))]

mod against_rakudo;
mod as_raku;
mod bad_input;
mod c_library;
mod clusters;
mod commands;
mod declarations;
mod grep;
mod left_recursion;
mod library;
mod limits;
mod manual;
mod modules;
mod page;
mod regex;
#[path = "../support/manual.rs"]
mod support;

use std::path::{Path, PathBuf};

use assert_cmd::Command;

const JSON: &str = include_str!("../../../../bench/grammar/json.raku");

fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/grammar/data").join(name)
}

/// A folder that holds these files.
fn folder(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// Runs the command in a folder, and gives its exit status, its output and its diagnostics.
fn seaway(
    folder: impl AsRef<Path>,
    arguments: &[&str],
    input: impl Into<Vec<u8>>,
) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaway"));
    let output = command.current_dir(&folder).args(arguments).write_stdin(input).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().unwrap(), text(&output.stdout), text(&output.stderr))
}
