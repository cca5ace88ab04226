//! Simple as programs that Linux loads.
#![cfg(all(feature = "cli", feature = "simple"))]

mod case;
mod generate;
mod kernel;
mod linux;
#[path = "../support/manual.rs"]
mod support;

use seaway::build::{BpfProgram, Build, Emit};
use seaway::simple::Compiler;

fn build(source: &str, program: BpfProgram) -> Result<Vec<u8>, seaway::Error> {
    let build = Build::new(Emit::Object).target("bpfel").program(program);
    Ok(Compiler::new().build("f.smp", source, &build)?.bytes().to_vec())
}

fn firewall() -> String {
    std::fs::read_to_string(support::in_repository("examples/bpf/firewall.smp")).unwrap()
}
