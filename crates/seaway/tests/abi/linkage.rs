//! Thread-local and global symbols, environments, frames and callbacks, in each form of program.

use std::os::unix::process::ExitStatusExt;

use crate::Bench;

const SIGILL: i32 = 4;
const SIGSEGV: i32 = 11;

const EXPECTED: &str = "thread 6 11 101
thread 6 11 101
thread 7 12 102
globals 43 1 b
environment 1042
sorted 1 2 3 5 8
lists 7 2.5 x 1 2 3 4 5 6 7 8 | 55
growing 4950 aligned 0
huge 3
unwound 1 1 1
";

pub fn check(cpu: &'static str) {
    let files = [
        ("driver.c", include_str!("linkage.c")),
        ("library.ssa", include_str!("library.ssa")),
        ("client.ssa", include_str!("client.ssa")),
    ];
    let bench = Bench::new(cpu, &files);
    bench.printed("$CC -O1 -funwind-tables -fPIE -c driver.c && $BUILD client.ssa --emit obj");
    let link = "$CC driver.o client.o -pthread -Wl,--fatal-warnings";
    for line in [
        format!("$BUILD library.ssa -O0 --emit obj && {link} -pie library.o"),
        format!("$BUILD library.ssa --emit asm && {link} -no-pie library.s"),
        format!(
            "$BUILD library.ssa --emit obj && $CC -shared -Wl,-z,text library.o -o lib.so && {link} -pie ./lib.so"
        ),
    ] {
        assert_eq!(bench.printed(&format!("{line} && $RUN ./a.out")), EXPECTED, "{line}");
    }
    for (fault, signal) in [("halt", SIGILL), ("frame", SIGSEGV), ("alloca", SIGSEGV)] {
        let status = bench.run(&format!("ulimit -c 0; exec $RUN ./a.out {fault}")).status;
        assert_eq!(status.signal(), Some(signal), "{fault}");
    }
}
