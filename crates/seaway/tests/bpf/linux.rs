//! Runs a script in an emulated Linux that has no network, so that no test touches this machine's kernel.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const INIT: &str = "#!/bin/busybox sh
/bin/busybox --install -s /bin
for system in proc:/proc sysfs:/sys devtmpfs:/dev bpf:/sys/fs/bpf tracefs:/sys/kernel/tracing; do
    mkdir -p ${system#*:} && mount -t ${system%:*} none ${system#*:}
done
stty -F /dev/ttyS1 raw
mkdir /out && cd /work && sh script
tar -czf /dev/ttyS1 -C /out .
stty -F /dev/ttyS1 raw
poweroff -f
";

/// The machine's files: busybox, bpftool with its libraries, and the test's own.
const PACK: &str = "mkdir root/bin && cp /usr/bin/busybox /usr/sbin/bpftool root/bin
ldd /usr/sbin/bpftool | grep -o '/[^ ]*' | xargs cp --parents --dereference -t root
cd root && find . | cpio --quiet -o -H newc >../root.cpio";

pub struct Linux(tempfile::TempDir);

impl Linux {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Adds a file to the folder in which the script starts.
    pub fn add(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join("root/work").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn run(&self, script: &str) {
        let kernel = env::var("SEAWAY_LINUX").expect("SEAWAY_LINUX names a kernel for x86-64");
        let folder = self.0.path();
        self.add("script", script);
        fs::write(folder.join("root/init"), INIT).unwrap();
        fs::set_permissions(folder.join("root/init"), fs::Permissions::from_mode(0o755)).unwrap();
        succeed(folder, Command::new("sh").args(["-ec", PACK]));
        let machine = "3000 qemu-system-x86_64 -m 1024 -nic none -display none -no-reboot \
                       -serial null -serial file:out.tgz -initrd root.cpio";
        let mut qemu = Command::new("timeout");
        qemu.args(machine.split(' ')).arg("-kernel").arg(fs::canonicalize(kernel).unwrap());
        succeed(folder, qemu.args(["-append", "console=ttyS0 quiet panic=-1 no_timer_check"]));
        succeed(folder, Command::new("sh").args(["-ec", "mkdir out && tar -xzf out.tgz -C out"]));
    }

    /// A file that the script has left in `/out`.
    pub fn output(&self, name: &str) -> String {
        let bytes = fs::read(self.0.path().join("out").join(name)).expect(name);
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

pub fn succeed(folder: &Path, command: &mut Command) {
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}
