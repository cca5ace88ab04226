//! Tests of the assemblers and disassemblers, through the library and the command.

#![cfg(feature = "asm")]

mod amdgpu;
mod bad_input;
#[cfg(feature = "cli")]
mod commands;
mod dialects;
mod effects;
#[cfg(feature = "cli")]
mod gcc;
mod gnu;
mod language;
mod library;
mod limits;
mod listings;
#[cfg(feature = "cli")]
mod manual;
mod objects;
mod oracle;
mod riscv;
mod tables;
mod targets;

use std::path::{Path, PathBuf};

use seaway::MessageFormat;
use seaway::asm::{Assembler, Disassembler, Target};

fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/asm/data").join(name)
}

/// The target of `NAME` or `NAME/CPU`.
fn target(name: &str) -> Target {
    match name.split_once('/') {
        Some((name, cpu)) => Target::new(name).unwrap().with_cpu(cpu).unwrap(),
        None => Target::new(name).unwrap(),
    }
}

fn assembler(name: &str) -> Assembler {
    Assembler::new(target(name)).file_name("t.s")
}

/// An assembler in the dialect of GNU as.
fn gnu(name: &str) -> Assembler {
    assembler(name).gnu_dialect(true)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The bytes of one statement, or its error.
fn encoding(assembler: &Assembler, statement: &str) -> Result<Vec<u8>, String> {
    let output = assembler.encodings(statement).map_err(|error| error.to_string())?;
    Ok(output.into_bytes())
}

/// The text of bytes that are one instruction.
fn text(disassembler: &Disassembler, bytes: &[u8]) -> Option<String> {
    let whole = disassembler.decode(bytes, 0).filter(|decoded| decoded.size() == bytes.len());
    whole.map(|instruction| instruction.object_text().to_owned())
}

/// The errors of a source that has some.
fn errors(name: &str, source: impl AsRef<[u8]>, format: MessageFormat) -> String {
    let error = assembler(name).object(source).expect_err("the source is bad");
    error.diagnostics().iter().map(|diagnostic| diagnostic.render(format) + "\n").collect()
}
