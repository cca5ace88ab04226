//! Programs that a cross gcc assembles through Seaway, run under qemu.

use std::process::Command;

use crate::data_path;

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn check(cpus: &[&str], compiler: &str, program: &str, expected: &str) {
    for cpu in cpus {
        let (folder, triple) = (tempfile::tempdir().unwrap(), format!("{cpu}-linux-gnu"));
        let (link, executable) =
            (folder.path().join(format!("{triple}-as")), folder.path().join("program"));
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_seaway"), &link).unwrap();
        let gcc = || {
            let mut command = Command::new(format!("{triple}-{compiler}"));
            command.arg("-B").arg(folder.path());
            command
        };
        assert_eq!(output_of(gcc().arg("-print-prog-name=as")).trim(), link.to_str().unwrap());
        for options in ["-O0", "-O2 -g", "-O3 -fPIC", "-O2 -fno-pic -no-pie"] {
            output_of(
                gcc().args(options.split(' ')).arg(data_path(program)).arg("-o").arg(&executable),
            );
            let mut qemu = Command::new(format!("qemu-{cpu}"));
            let printed = output_of(qemu.args(["-L", &format!("/usr/{triple}")]).arg(&executable));
            assert_eq!(printed.trim(), expected, "{cpu} {options}");
            let listing =
                output_of(Command::new(env!("CARGO_BIN_EXE_seaway")).arg("dis").arg(&executable));
            assert!(listing.contains("<main>:"));
        }
    }
}

#[test]
#[ignore = "needs cross gcc and qemu"]
fn thread_local_data() {
    check(&["riscv64", "s390x", "sparc64"], "gcc", "threads.c", "58131 58121 58121 7 0");
}

#[test]
#[ignore = "needs cross g++ and qemu"]
fn exceptions() {
    check(
        &["s390x", "sparc64"],
        "g++",
        "exceptions.cpp",
        "~area ~measure 9 ~area ~measure -4 ~area ~measure too large after 3",
    );
}
