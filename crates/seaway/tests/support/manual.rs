//! Finds the examples on a page of the manual, and runs them.

#![allow(dead_code, reason = "each test program uses a part")]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

/// The text of all the fenced blocks of a page that are marked with `kind`. There must be one.
pub fn blocks(page: &str, kind: &str) -> String {
    let (text, opening) =
        (fs::read_to_string(in_repository(page)).unwrap(), format!("```{kind}\n"));
    assert!(text.contains(&opening), "{page} has no block of {kind}");
    text.split(&opening).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

/// Runs the lines that start with `$ ` in one shell. Together they must print the other lines.
pub fn replay(session: &str, folder: &Path) {
    let commands = session.lines().filter_map(|line| line.strip_prefix("$ "));
    let script = Vec::from_iter(["exec 2>&1"].into_iter().chain(commands)).join("\n");
    let own = Path::new(env!("CARGO_BIN_EXE_seaway")).parent().unwrap();
    let path = format!("{}:{}", own.display(), env::var("PATH").unwrap());
    let mut shell = Command::new("sh");
    let output =
        shell.args(["-c", &script]).env("PATH", path).current_dir(folder).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    let expected = Vec::from_iter(session.lines().filter(|line| !line.starts_with("$ ")));
    assert_eq!(printed.trim_end(), expected.join("\n"), "{printed}");
}

/// Checks that the Rust on a page stands in the source of a test, and so is compiled and run.
pub fn assert_rust_is_in(page: &str, test: &str) {
    let squeezed = |text: &str| String::from_iter(text.split_whitespace());
    assert!(squeezed(test).contains(&squeezed(&blocks(page, "rust"))), "{page} has changed");
}
