//! Turns each architecture's `opcodes.txt` into static data. docs/internals/asm.md describes the
//! language of those files.

#[cfg(feature = "amdgpu")]
mod amdgpu;
mod effects;
mod emit;
#[path = "../src/table/hash.rs"]
mod hash;
mod names;
mod read;

use std::path::PathBuf;
use std::{env, fs};

/// The architectures that have a table, and whether their statements start with a mnemonic.
const TABLES: &[(&str, bool)] =
    &[("bpf", false), ("nyuzi", true), ("riscv", true), ("s390x", true), ("sparc", true)];

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo names a folder for output"));
    let write = |name: &str, text: String| {
        fs::write(out.join(name), text).expect("the folder for output is writable");
    };
    println!("cargo::rerun-if-changed=build");
    #[cfg(feature = "amdgpu")]
    write("amdgpu.rs", amdgpu::table());
    for &(name, mnemonics) in TABLES {
        if env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase())).is_none() {
            continue;
        }
        let path = format!("src/{name}/opcodes.txt");
        println!("cargo::rerun-if-changed={path}");
        let text = fs::read_to_string(&path).expect("the table is readable");
        match read::rows(&text) {
            Ok(rows) => {
                write(&format!("{name}.rs"), emit::table(&rows, mnemonics));
                write(&format!("{name}_rows.rs"), names::constants(&rows, mnemonics));
            }
            Err((line, message)) => println!("cargo::error={path}:{line}: {message}"),
        }
    }
}
