//! Code for the other targets: run under an emulator, and read back by an assembler.

mod bpf;
mod emulated;
mod listings;
mod vectors;

use std::fmt::Write;

use seaway::build::{Build, Emit};
use seaway::simple::Compiler;

use crate::{folder_with, seaway};

/// A program that begins so is built to collect at every allocation.
const COLLECTING: &str = "/* Collecting. */ ";

fn build(
    source: &str,
    target: &str,
    emit: Emit,
    is_optimized: bool,
) -> Result<Vec<u8>, seaway::Error> {
    let build = Build::new(emit).target(target);
    let compiler = Compiler::new().collect_always(source.starts_with(COLLECTING));
    Ok(compiler.optimize(is_optimized).build("case.smp", source, &build)?.bytes().to_vec())
}

/// Statements on `x` whose branches jump across `count` long ones, forward and back.
fn far_jumps(count: u64) -> String {
    let mut text = "for (int i = 0; i < 3; i++) { if (x & 1) {\n".to_owned();
    for step in 1..=count {
        let _ = writeln!(
            text,
            "x = x * {} + (x >>> 7);",
            step.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1 | 1
        );
        text += if step % 1000 == 0 { "if ((x >>> 9 & 63) == i) continue;\n" } else { "" };
    }
    text + "} else x += 1; }\n"
}

/// Statements on `x` that keep `count` values at once.
fn many_values(count: usize) -> String {
    let defined = (0..count).map(|at| format!("int v{at} = x = x * 31 + (x >>> 9);\n"));
    defined.chain((0..count).map(|at| format!("x = x * 3 ^ v{at};\n"))).collect()
}

#[test]
fn unknown_names_list_the_known_ones() {
    let message =
        |build: Build| Compiler::new().build("a.smp", "", &build).unwrap_err().to_string();
    let object = Build::new(Emit::Object);
    assert!(
        message(object.clone().target("vax"))
            .contains("x86_64, aarch64, riscv64, s390x, sparcv9, bpfel, bpfeb")
    );
    for triple in ["x86_64-pc-windows-gnu", "arm64-apple-macos", "aarch64-linux-gnu_ilp32"] {
        assert!(message(object.clone().target(triple)).contains("an ABI that is not supported"));
    }
    assert!(message(object.target("bpfel").cpu("v9")).contains("v3, v4"));
}

#[test]
fn a_missing_linker_is_named_with_its_package() {
    let folder = folder_with("a.smp", "return 1;");
    let mut command = seaway(&folder);
    let outcome = command
        .args(["build", "a.smp", "--target", "sparcv9"])
        .env("PATH", folder.path())
        .assert()
        .code(2);
    let message = String::from_utf8_lossy(&outcome.get_output().stderr).into_owned();
    assert!(
        message.contains("`sparc64-linux-gnu-gcc`") && message.contains("gcc-sparc64-linux-gnu"),
        "{message}"
    );
}
