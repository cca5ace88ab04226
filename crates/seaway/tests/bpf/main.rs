//! Simple as programs that Linux loads.
#![cfg(all(feature = "cli", feature = "simple"))]

mod case;
mod generate;
mod kernel;
mod library;
mod linux;
mod objects;
mod refusals;
#[path = "../support/manual.rs"]
mod support;

use seaway::build::{BpfKind, BpfProgram, Build, Emit};
use seaway::simple::Compiler;

fn build(source: &str, program: BpfProgram) -> Result<Vec<u8>, seaway::Error> {
    let build = Build::new(Emit::Object).target("bpfel").program(program);
    Ok(Compiler::new().build("f.smp", source, &build)?.bytes().to_vec())
}

fn xdp(source: &str) -> Result<Vec<u8>, seaway::Error> {
    build(source, BpfProgram::new(BpfKind::Xdp))
}

fn firewall() -> String {
    std::fs::read_to_string(support::in_repository("examples/bpf/firewall.smp")).unwrap()
}
