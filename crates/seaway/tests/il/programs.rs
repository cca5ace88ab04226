//! The files of `programs`, each of which says what it prints, in every way of running them.

#[path = "../../../engine/tests/engines/programs/generate/mod.rs"]
mod generate;

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{folder_with, printed, seaway};

/// Seaway's name for each other CPU, and that of its emulator and its C library.
const FOREIGN: [(&str, &str); 5] = [
    ("aarch64", "aarch64"),
    ("s390x", "s390x"),
    ("sparcv9", "sparc64"),
    ("riscv64", "riscv64"),
    ("riscv64 --cpu rv64gcb", "riscv64"),
];

/// Each text, and what it prints.
fn programs() -> Vec<(String, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/il/programs")).unwrap();
    let with_output = |text: String| {
        let lines = text.lines().filter_map(|line| line.strip_prefix("# prints "));
        let output = lines.flat_map(|line| [line, "\n"]).collect();
        (text, output)
    };
    files.map(|file| with_output(fs::read_to_string(file.unwrap().path()).unwrap())).collect()
}

fn emulated(folder: &Path, options: &str, (target, cpu): (&str, &str)) -> String {
    seaway(folder, &format!("build a.ssa {options} --target {target}")).assert().success();
    let mut qemu = assert_cmd::Command::new(format!("qemu-{cpu}"));
    printed(qemu.current_dir(folder).args(["-L", &format!("/usr/{cpu}-linux-gnu"), "./a"]))
}

#[test]
fn they_run_from_memory() {
    for (text, expected) in programs() {
        let folder = folder_with(&[("a.ssa", &text)]);
        for options in ["-O0", "-O2", "-O0 --engine interp", "-O2 --engine interp"] {
            let output = printed(&mut seaway(&folder, &format!("run a.ssa {options}")));
            assert_eq!(output, expected, "{options}\n{text}");
        }
    }
}

#[test]
fn they_run_as_executables_and_through_the_system_assembler() {
    for (text, expected) in programs() {
        let folder = folder_with(&[("a.ssa", &text)]);
        for line in ["build a.ssa -O0 -g -o plain", "build a.ssa -o optimized", "qbe -o a.s a.ssa"]
        {
            seaway(&folder, line).assert().success().stderr("");
        }
        let mut cc = Command::new("cc");
        cc.current_dir(&folder).args([
            "-Wa,--fatal-warnings",
            "-Wl,--fatal-warnings",
            "a.s",
            "-o",
            "assembled",
        ]);
        assert!(cc.status().unwrap().success(), "{text}");
        for name in ["plain", "optimized", "assembled"] {
            let output = printed(&mut assert_cmd::Command::new(folder.path().join(name)));
            assert_eq!(output, expected, "{name}\n{text}");
        }
    }
}

#[test]
#[ignore = "needs qemu-user, and gcc for each CPU"]
fn they_run_on_each_cpu() {
    for (text, expected) in programs() {
        let folder = folder_with(&[("a.ssa", &text)]);
        // SPARC and RISC-V pass a `va_list` as its value, and the others by its address.
        let only = text.lines().find_map(|line| line.strip_prefix("# only "));
        for cpu in FOREIGN.into_iter().filter(|cpu| only.is_none_or(|it| it.contains(cpu.0))) {
            for level in ["-O0", "-O2"] {
                assert_eq!(
                    emulated(folder.path(), level, cpu),
                    expected,
                    "{cpu:?} {level}\n{text}"
                );
            }
        }
    }
}

/// What they print depends on the byte order, so the big-endian CPUs judge each other.
#[test]
#[ignore = "needs qemu-user, and gcc for each CPU"]
fn random_programs_agree_on_each_cpu() {
    let count = std::env::var("SEAWAY_RANDOM_IL").map_or(12, |count| count.parse().unwrap());
    for seed in 0..count {
        let folder = folder_with(&[("a.ssa", &generate::program(seed))]);
        let little = printed(&mut seaway(&folder, "run a.ssa -O0 --engine interp"));
        let big = emulated(folder.path(), "-O0", FOREIGN[1]);
        for (cpu, expected) in FOREIGN.into_iter().zip([&little, &big, &big, &little, &little]) {
            for level in ["-O0", "-O2"] {
                assert_eq!(
                    &emulated(folder.path(), level, cpu),
                    expected,
                    "seed {seed}, {cpu:?} {level}"
                );
            }
        }
    }
}
