//! Instruction sets: one module for each architecture, behind the cargo feature of its name.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.

// Architectures that only the code generator needs.
#[cfg(feature = "x86_64")]
pub mod x86_64;

// Architectures that have an assembler and a disassembler.
