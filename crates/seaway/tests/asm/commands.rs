//! `seaway as` and `seaway dis`: their output, exit status and care for files.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use assert_cmd::Command;
use tempfile::{TempDir, tempdir};

fn seaway(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaway"));
    command.current_dir(folder).args(line.split(' '));
    command
}

fn printed(line: &str, input: impl Into<Vec<u8>>) -> Vec<u8> {
    seaway(Path::new("."), line).write_stdin(input).assert().success().get_output().stdout.clone()
}

#[test]
fn hexadecimal_both_ways() {
    let lines =
        printed("as --target sparc64-linux-gnu --emit hex", "nop\n.word 1\nset 0x12345678, %o0\n");
    assert_eq!(lines, b"01000000\n11048d1590122278\n");
    let texts = printed("dis --hex - --target s390x --cpu z10", "07 fe\ne701f0000af3\n");
    assert_eq!(texts, b"br %r14\n<invalid>\n");
}

#[test]
fn a_flat_image_is_listed_at_its_base() {
    let image = printed(
        "as --target s390x --emit bin --base 0x8000 --defsym N=3 -o -",
        "top: lghi %r1, N; j top",
    );
    let listing = String::from_utf8(printed("dis - --target s390x --base 0x8000", image)).unwrap();
    assert_eq!(
        listing
            .lines()
            .map(|line| Vec::from_iter(line.split_whitespace()).join(" "))
            .collect::<Vec<_>>(),
        ["8000: a7 19 00 03 lghi %r1, 3", "8004: a7 f4 ff fe j .-4 // 8000"]
    );
}

#[test]
fn files_are_included_from_folders() {
    let folder = tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    fs::write(folder.path().join("parts/head.s"), ".byte 1\n.incbin \"bytes\", 1, 2").unwrap();
    fs::write(folder.path().join("parts/bytes"), "abcd").unwrap();
    let mut command = seaway(folder.path(), "as --target nyuzi -Iparts --emit bin -o -");
    command.write_stdin(".include \"head.s\"").assert().success().stdout("\x01bc");
}

/// A folder with `main.s`, which reads two files whose names need every escape.
fn project() -> TempDir {
    let folder = tempdir().unwrap();
    let main = ".include \"a b#1.s\"\n.include \"a b#1.s\"";
    for (name, text) in [("main.s", main), ("a b#1.s", ".incbin \"c:$d\""), ("c:$d", "old")] {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn a_dependency_file_names_each_file_once() {
    let folder = project();
    for option in ["--depfile", "--MD"] {
        let line = format!("as main.s --target sparc -o main.o {option} -");
        let rules = "main.o: main.s a\\ b\\#1.s c\\:$$d\na\\ b\\#1.s:\nc\\:$$d:\n";
        seaway(folder.path(), &line).assert().success().stdout(rules);
    }
    seaway(folder.path(), "as main.s --target sparc -o a;b --depfile main.d").assert().code(2);
    seaway(folder.path(), "as main.s --target sparc --depfile main.s").assert().code(2);
    seaway(folder.path(), "as main.s --target sparc -o out --depfile out").assert().code(2);
}

#[test]
#[ignore = "needs make and ninja"]
fn make_and_ninja_follow_included_files() {
    let program = env!("CARGO_BIN_EXE_seaway");
    let recipe = format!("'{program}' as main.s --target sparc --emit bin -o out --depfile out.d");
    let makefile = format!("out:\n\t{recipe}\n-include out.d\n");
    let manifest = format!("rule as\n command = {recipe}\n depfile = out.d\nbuild out: as\n");
    for (tool, name, rules) in [("make", "Makefile", makefile), ("ninja", "build.ninja", manifest)]
    {
        let folder = project();
        let path = |name| folder.path().join(name);
        let build = || {
            Command::new(tool).current_dir(&folder).assert().success();
            fs::read_to_string(path("out")).unwrap()
        };
        fs::write(path(name), rules).unwrap();
        assert_eq!(build(), "oldold", "{tool}");

        let rewrite = |text, time| {
            fs::write(path("c:$d"), text).unwrap();
            fs::File::open(path("c:$d")).unwrap().set_modified(time).unwrap();
        };
        rewrite("new", SystemTime::now() - Duration::from_secs(60));
        assert_eq!(build(), "oldold", "{tool} has nothing to do");
        rewrite("new", SystemTime::now() + Duration::from_secs(60));
        assert_eq!(build(), "newnew", "{tool}");

        fs::write(path("main.s"), ".ascii \"alone\"").unwrap();
        fs::remove_file(path("c:$d")).unwrap();
        assert_eq!(build(), "alone", "{tool}");
    }
}

#[test]
fn a_failure_leaves_the_output_alone() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("out.o"), "old").unwrap();
    for source in ["nop\nbad", ".include \"in.s\"", ".space 0x7fffffffffff"] {
        fs::write(folder.path().join("in.s"), source).unwrap();
        let failed =
            seaway(folder.path(), "as in.s --target sparc -o out.o --message-format short")
                .assert()
                .code(2);
        assert!(failed.get_output().stderr.starts_with(b"in.s:"));
        assert_eq!(fs::read(folder.path().join("out.o")).unwrap(), b"old");
    }
}

#[test]
fn the_name_of_the_program_gives_the_target() {
    let folder = tempdir().unwrap();
    let assemble = |name: &str, options: &str, source: &str| {
        let link = folder.path().join(name);
        let _ = std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_seaway"), &link);
        let mut command = Command::new(link);
        command
            .current_dir(&folder)
            .args(options.split(' '))
            .args(["-o", "-"])
            .write_stdin(source)
            .assert()
    };
    let machine = |object: &[u8]| u16::from_be_bytes([object[18], object[19]]);
    let sparc = "-s -K PIC -Av9a -64 -no-undeclared-regs -relax --gdwarf-5 --noexecstack";
    assert_eq!(
        machine(
            &assemble("sparc64-linux-gnu-as", sparc, "fzero %f0").success().get_output().stdout
        ),
        43
    );
    assert_eq!(
        machine(&assemble("sparc64-linux-gnu-as", "-Av8 -32", "nop").success().get_output().stdout),
        2
    );
    assemble("s390x-linux-gnu-as", "-m64 -mzarch -march=z13", ".machinemode zarch; vzero %v0")
        .success();
    assemble("s390x-linux-gnu-as", "-march=z196", "vzero %v0").code(2);
    assemble("s390x-linux-gnu-as", "-m31 -mesa", "").success();
    assemble("s390x-linux-gnu-as", "--no-such-option", "").code(2);
}
