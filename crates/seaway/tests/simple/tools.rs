//! What is built, in the hands of a C compiler and a debugger.

use std::fs;
use std::path::Path;

use assert_cmd::Command;

use crate::{folder_with, in_repository, seaway};

pub fn tool(folder: impl AsRef<Path>, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.current_dir(folder).args(["-c", line]);
    command
}

pub fn stdout(command: &mut Command) -> String {
    String::from_utf8_lossy(&command.assert().success().get_output().stdout).into_owned()
}

#[test]
#[ignore = "needs cc"]
fn an_executable_behaves_as_run_does() {
    let source = "val deep = { int n -> deep(n) + 1; };\nif (arg == 1) deep(0);\nwhile (arg == 2) sys.io.p(\"y\");\nreturn new u8[arg + 5];";
    let folder = folder_with("100%s.smp", source);
    seaway(&folder).args(["build", "100%s.smp", "-o", "a"]).assert().success();
    tool(&folder, "./a -3").assert().success().stdout("[0,0]\n");
    tool(&folder, "./a 1")
        .assert()
        .code(3)
        .stderr("100%s.smp:1: error: stack overflow: the recursion is too deep\n");
    tool(&folder, "./a x").assert().code(2);
    tool(&folder, "./a 2 | head -c 3").assert().stdout("yyy").stderr("");
    tool(&folder, "./a >/dev/full").assert().code(3);
    tool(&folder, "ulimit -v 200000; ./a 1000000000")
        .assert()
        .code(3)
        .stderr("100%s.smp:4: error: out of memory\n");
}

#[test]
#[ignore = "needs cc"]
fn c_functions_come_from_libraries() {
    let folder = folder_with("a.smp", "{f32 i8 -> f32} scale = \"C\"; return scale(1.5, -2);");
    fs::write(
        folder.path().join("scale.c"),
        "float scale(float x, signed char n) { return x * n; }",
    )
    .unwrap();
    tool(&folder, "cc -shared -fPIC scale.c -o libscale.so").assert().success();
    seaway(&folder).args(["run", "a.smp", "-L.", "-lscale"]).assert().stdout("-3.0\n");
    seaway(&folder).args(["build", "a.smp", "-L.", "-lscale"]).assert().success();
    tool(&folder, "LD_LIBRARY_PATH=. ./a").assert().stdout("-3.0\n");
    let missing =
        seaway(&folder).args(["build", "a.smp", "--message-format", "short"]).assert().code(2);
    missing.stderr("a.smp:1:17: error: There is no C function 'scale'\n");
}

pub const LIBRARY_OUTPUT: &str = "mean 1.75\nbin 0: 1\nbin 1: 1\nbin 2: 2\nline 16: index 2 is out of bounds for an array of length 2\n";

#[test]
#[ignore = "needs cc"]
fn c_calls_a_library() {
    let example = in_repository("examples/simple/library");
    let folder = folder_with("main.c", fs::read(example.join("main.c")).unwrap());
    seaway(&folder)
        .arg("build")
        .arg(example.join("stats.smp"))
        .args(["--lib", "--emit", "obj"])
        .assert()
        .success();
    assert_eq!(
        stdout(&mut tool(&folder, "cc -Wall -Werror main.c stats.o -lm && ./a.out")),
        LIBRARY_OUTPUT
    );
}

#[test]
#[ignore = "needs cc"]
fn word_counts_agree_with_the_shell() {
    let mut random = fastrand::Rng::with_seed(1);
    let text: Vec<u8> =
        (0..300_000).map(|_| random.choice(b"abcdeABC  ,\n\xc3[").copied().unwrap()).collect();
    let folder = folder_with("text", text);
    seaway(&folder)
        .arg("build")
        .arg(in_repository("examples/simple/wordfreq.smp"))
        .assert()
        .success();
    let pipeline = "export LC_ALL=C; tr -cs A-Za-z '\\n' <text | tr A-Z a-z | grep . | sort | uniq -c | sort -s -k1,1nr | sed 's/^ *//'";
    assert!(stdout(&mut tool(&folder, "./wordfreq text")) == stdout(&mut tool(&folder, pipeline)));
}

#[test]
#[ignore = "needs cc and gdb"]
fn gdb_finds_lines_and_frames() {
    let source = "val inner = { int n ->\n  sys.io.p(\"x\");\n  return n * 3;\n};\nval outer = { int n ->\n  inner(n) + 1;\n};\nreturn outer(arg);\n";
    let folder = folder_with("nest.smp", source);
    for (level, frames) in [
        (
            "-O0",
            &[
                "inner () at nest.smp:3",
                "outer () at nest.smp:6",
                "program () at nest.smp:8",
                "in main",
            ][..],
        ),
        ("-O2", &["at nest.smp:3", "in main"]),
    ] {
        seaway(&folder).args(["build", "nest.smp", "-g", level]).assert().success();
        let session = stdout(&mut tool(
            &folder,
            "gdb -nx -batch -ex 'break nest.smp:3' -ex run -ex bt --args ./nest 5",
        ));
        let trace: Vec<&str> = session.lines().filter(|line| line.starts_with('#')).collect();
        assert!(
            frames.iter().all(|frame| trace.iter().any(|line| line.contains(frame))),
            "{session}"
        );
    }
}
