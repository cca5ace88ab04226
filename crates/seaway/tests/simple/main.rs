//! Simple, through the library and through the command.
#![cfg(all(feature = "cli", feature = "simple"))]

mod api;
mod bad_input;
mod commands;
mod imports;
mod memory;
mod pressure;
mod programs;
mod random;
#[path = "../support/manual.rs"]
mod support;
mod system;
mod targets;
mod tools;

use std::path::Path;

use seaway::simple::Compiler;
use support::in_repository;

/// The ways to run a program in this process. The first is the reference.
fn modes() -> [Compiler; 3] {
    let plain = Compiler::new().optimize(false);
    [plain.clone().interpret(true), plain, Compiler::new()]
}

/// The `seaway` command, in a folder.
fn seaway(folder: impl AsRef<Path>) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_seaway"));
    command.current_dir(folder);
    command
}

/// A scratch folder that holds one file.
fn folder_with(name: &str, contents: impl AsRef<[u8]>) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    folder
}
