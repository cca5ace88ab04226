//! Instruction sets: one module for each architecture, behind the cargo feature of its name.
//!
//! This crate is internal to Seaway and may change in any release; use the crate `seaway`.

// Architectures that only the code generator needs.
#[cfg(feature = "aarch64")]
pub mod aarch64;
#[cfg(feature = "x86_64")]
pub mod x86_64;

// Architectures that have an assembler and a disassembler.
#[cfg(feature = "amdgpu")]
pub mod amdgpu;
#[cfg(feature = "bpf")]
pub mod bpf;
#[cfg(feature = "nyuzi")]
pub mod nyuzi;
#[cfg(feature = "riscv")]
pub mod riscv;
#[cfg(feature = "s390x")]
pub mod s390x;
#[cfg(feature = "sparc")]
pub mod sparc;

// What those share.
pub mod fault;
#[cfg(feature = "assembler")]
mod features;
mod fixup;
#[cfg(feature = "assembler")]
mod machine;
#[cfg(feature = "assembler")]
pub mod syntax;
#[cfg(feature = "assembler")]
pub mod table;

#[cfg(feature = "assembler")]
pub use features::{FeatureList, Features};
pub use fixup::*;
#[cfg(feature = "assembler")]
pub use machine::*;
#[cfg(feature = "assembler")]
pub use table::{Effects, Flow, NamedRegister};

/// Every architecture that has an assembler in this build.
#[cfg(feature = "assembler")]
pub static ARCHITECTURES: &[&Architecture] = &[
    #[cfg(feature = "amdgpu")]
    &amdgpu::AMDGPU,
    #[cfg(feature = "bpf")]
    &bpf::LITTLE,
    #[cfg(feature = "bpf")]
    &bpf::BIG,
    #[cfg(feature = "nyuzi")]
    &nyuzi::NYUZI,
    #[cfg(feature = "riscv")]
    &riscv::RISCV64,
    #[cfg(feature = "s390x")]
    &s390x::S390X,
    #[cfg(feature = "sparc")]
    &sparc::SPARC32,
    #[cfg(feature = "sparc")]
    &sparc::SPARC64,
];
