//! `run`, `check` and `build`, as far as they need no other program.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};

use crate::{folder_with, in_repository, seaway};

fn stderr(assert: &assert_cmd::assert::Assert) -> String {
    String::from_utf8_lossy(&assert.get_output().stderr).into_owned()
}

#[test]
fn the_examples_run() {
    let run = |arguments: &[&str]| {
        seaway(in_repository("examples/simple"))
            .arg("run")
            .args(arguments)
            .write_stdin("b a, B!")
            .assert()
    };
    run(&["primes.smp", "1000000"]).success().stdout("78498\n");
    for engine in ["native", "interp"] {
        run(&["wordfreq.smp", "--engine", engine]).success().stdout("2 b\n1 a\n");
        run(&["calling_c.smp", "2", "--engine", engine])
            .success()
            .stdout("1: 2.236 is below 2^2\n2: 3.606 is below 2^2\n");
    }
    run(&["wordfreq.smp", "nowhere"]).code(1).stderr("wordfreq: cannot read nowhere\n");
}

#[test]
fn errors_and_traps_quote_the_source() {
    let folder = folder_with("a.smp", "struct S { int x; };\nS s = new S;\ns.x = 1;\n");
    insta::assert_snapshot!(stderr(&seaway(&folder).args(["check", "a.smp"]).assert().code(2)), @r"
    error: Cannot modify final field 'x'
     --> a.smp:3:3
      |
    3 | s.x = 1;
      |   ^
      |
      = help: the reference has the read-only type S
    ");
    let folder = folder_with("a.smp", "sys.io.p(\"before\");\n  return \"abc\"[arg];\n");
    let trap =
        seaway(&folder).args(["run", "a.smp", "-1", "--message-format", "short"]).assert().code(3);
    trap.stdout("before")
        .stderr("a.smp:2:3: error: index -1 is out of bounds for an array of length 3\n");
}

#[test]
fn bad_usage_is_explained() {
    let folder = folder_with("a.smp", "return arg;");
    fs::write(folder.path().join("c.smp"), "{int} no_such_function = \"C\";").unwrap();
    for (arguments, phrase) in [
        ("run a.smp 1.5", "unexpected argument '1.5'"),
        ("run a.smp 1 2", "unexpected argument '2'"),
        ("run c.smp", "There is no C function 'no_such_function'"),
        ("run a.smp -l no_such_library", "libno_such_library.so"),
        ("build a.smp --target vax", "the targets are x86_64"),
        ("build a.smp --target x86_64 --cpu 8086", "x86-64-v3"),
        ("build a.smp --linker no-such-cc", "cannot run the linker `no-such-cc`"),
        ("build a.smp --emit obj -o a.smp", "would replace the source a.smp"),
        ("build a.smp --lib --emit exe", "--emit obj"),
    ] {
        let said = stderr(&seaway(&folder).args(arguments.split(' ')).assert().code(2));
        assert!(said.contains(phrase), "{arguments}: {said}");
    }
}

#[test]
fn a_failed_build_leaves_its_output() {
    let folder = folder_with("out", "old");
    seaway(&folder)
        .args(["build", "-", "--emit", "obj", "-o", "out"])
        .write_stdin("return x;")
        .assert()
        .code(2);
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
}

#[test]
fn each_stage_can_be_seen() {
    let folder = folder_with("a\"b.smp", "return arg * 1000;");
    for (stage, part) in [("ir", "mul %1 1000"), ("dot", "digraph"), ("asm", "imulq\t$1000")] {
        let assert = seaway(&folder)
            .args(["build", "a\"b.smp", "--target", "x86_64", "--emit", stage, "-o", "-"])
            .assert()
            .success();
        assert!(String::from_utf8_lossy(&assert.get_output().stdout).contains(part), "{stage}");
    }
}

#[test]
fn a_closed_pipe_ends_a_program_quietly() {
    let folder = folder_with("a.smp", "while (true) sys.io.p(\"y\\n\");");
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaway"));
    let mut child = command
        .current_dir(&folder)
        .args(["run", "a.smp"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn the_map_for_perf_names_the_functions() {
    let source = "{i32} getpid = \"C\"; val spin = { int n -> n ? spin(n - 1) * 3 : getpid(); }; return spin(0);";
    let assert =
        seaway(".").args(["run", "-", "-O0", "--perf-map"]).write_stdin(source).assert().success();
    let path =
        format!("/tmp/perf-{}.map", String::from_utf8_lossy(&assert.get_output().stdout).trim());
    assert!(fs::read_to_string(&path).unwrap().lines().any(|line| line.ends_with(" spin")));
    fs::remove_file(path).unwrap();
}
