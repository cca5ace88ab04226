//! Each CPU's calling convention and linkage, held against its gcc under an emulator.
#![cfg(all(feature = "cli", feature = "il"))]

mod linkage;
mod signatures;
mod types;

use std::process::{Command, Output};

use tempfile::TempDir;

/// A scratch folder, and the tools of one CPU as qemu and GNU call it.
struct Bench {
    cpu: &'static str,
    folder: TempDir,
}

impl Bench {
    fn new(cpu: &'static str, files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        Self { cpu, folder }
    }

    /// Runs a line of the shell, in which `$CC` and `$BUILD` compile for the CPU and `$RUN` runs.
    fn run(&self, line: &str) -> Output {
        let cpu = self.cpu;
        let seaway = env!("CARGO_BIN_EXE_seaway");
        let emulator = format!("qemu-{cpu} -L /usr/{cpu}-linux-gnu");
        let mut command = Command::new("sh");
        command.current_dir(&self.folder).args(["-c", line]).env("SEAWAY", seaway);
        command.env("BUILD", format!("{seaway} build --target {cpu}"));
        command.env("CC", format!("{cpu}-linux-gnu-gcc -Wno-psabi"));
        command.env("RUN", if self.is_host() { "" } else { &emulator });
        command.output().unwrap()
    }

    /// What a line prints, which must succeed.
    fn printed(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.run(line);
        let [stdout, stderr] = [stdout, stderr].map(|it| String::from_utf8_lossy(&it).into_owned());
        assert!(status.success(), "{}: {line}: {status}\n{stdout}{stderr}", self.cpu);
        stdout
    }

    fn is_host(&self) -> bool {
        self.cpu == std::env::consts::ARCH
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.folder.disable_cleanup(true);
            eprintln!("The files are in {}", self.folder.path().display());
        }
    }
}

macro_rules! for_each_cpu {
    ($($cpu:ident)*) => {$(
        mod $cpu {
            #[test]
            #[ignore = "needs gcc and qemu for the CPU"]
            fn random_signatures_agree_with_gcc() {
                crate::signatures::check(stringify!($cpu), false);
            }

            #[test]
            #[ignore = "needs gcc and qemu for the CPU"]
            fn frames_and_symbols_work_however_they_are_linked() {
                crate::linkage::check(stringify!($cpu));
            }
        }
    )*};
}

for_each_cpu!(x86_64 aarch64 riscv64 s390x sparc64);
