//! What holds across the tools: the crates' dependence, the manual, the library's promises, the
//! command's comforts, and fuzzed inputs.
#![cfg(all(
    feature = "cli",
    feature = "simple",
    feature = "il",
    feature = "grammar",
    feature = "asm",
    feature = "ptx"
))]

mod comforts;
mod dependence;
mod fuzzed;
mod limits;
mod manual;
mod outputs;
mod promises;
#[path = "../support/manual.rs"]
mod support;

use std::process::Command;

/// The standard output of a command that must succeed.
fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
