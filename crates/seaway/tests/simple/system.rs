//! Where a program meets the system: its arguments, streams and files, its stack, and C's names.

use std::fs;
use std::path::Path;
use std::process::Command;

use seaway::build::{Build, Emit};
use seaway::simple::Compiler;

use crate::folder_with;

/// What a script prints, in which `p` runs the program. It must not matter how that is done.
pub fn prints(source: &str, script: &str) -> String {
    let ways = [r#"p() { seaway run p.smp -- "$@"; }"#, r#"seaway build p.smp; p() { ./p "$@"; }"#];
    let [compiled, built] =
        ways.map(|way| shell(folder_with("p.smp", source), &format!("{way}\n{script}")));
    assert_eq!(compiled, built, "{script}");
    built
}

pub fn shell(folder: impl AsRef<Path>, script: &str) -> String {
    let bin = Path::new(env!("CARGO_BIN_EXE_seaway")).parent().unwrap().display();
    let script = format!("PATH={bin}:$PATH; ulimit -c 0; {script}");
    let output = Command::new("bash").args(["-ec", &script]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_number_is_arg_only_if_that_is_read() {
    assert_eq!(prints("{ val arg = sys.os.args(); return arg#; }", "p 2024 a"), "2\n");
    assert_eq!(prints("return arg + sys.os.args()#;", "p 2024 a; p a"), "2025\n1\n");
    assert_eq!(prints("return 1;", "p 2024"), "1\n");
}

#[test]
fn a_read_error_is_not_the_end_of_input() {
    let script =
        "p <. 2>said || echo $?; grep -o 'cannot read standard input: Is a directory' said";
    let expected = "3\ncannot read standard input: Is a directory\n";
    assert_eq!(prints("return sys.io.stdin()#;", script), expected);
}

#[test]
fn input_that_does_not_block_is_waited_for() {
    // F_SETFL and O_NONBLOCK.
    let source = r#"{i32 i32 i32 -> i32} fcntl = "C"; fcntl(0, 4, 0x800); return sys.io.stdin()#;"#;
    assert_eq!(prints(source, "{ printf hello; sleep 0.3; printf ' world'; } | p"), "11\n");
}

#[test]
fn writing_a_file_keeps_it_whole_and_keeps_its_names() {
    let source = r#"u8[] text = new u8[arg]; while (arg--) text[arg] = 'x'; return sys.io.write("f", text);"#;
    let script = "p 3; chmod 600 f; ln f twin; p 5; cat twin; p 2; cat twin; stat -c %a f";
    assert_eq!(prints(source, script), "1\n1\nxxxxx1\nxx600\n");
    let script = "p 9000; echo old >g; ulimit -f 4; p 8000; wc -c <f; mv g f; p 8000; cat f
        rm f; trap '' XFSZ; p 8000; test ! -e f";
    assert_eq!(prints(source, script), "1\n0\n9000\n0\nold\n0\n");
    let source = r#"sys.io.p("a"); sys.io.write("/dev/stdout", "b"); return sys.io.write("/dev/null", "c");"#;
    assert_eq!(prints(source, "echo old >log; p >>log; cat log"), "old\nab1\n");
}

#[test]
fn a_preloaded_library_comes_first() {
    let script = "echo 'int rand(void) { return 4; }' | cc -shared -fPIC -xc - -o four.so
        LD_PRELOAD=./four.so p";
    assert_eq!(prints(r#"{i32} rand = "C"; return rand();"#, script), "4\n");
}

/// C that says whether the mapping below its stack is a guard.
const IS_GUARDED: &str = r#"
    #include <stdio.h>
    #include <string.h>
    long is_guarded(void) {
        FILE *maps = fopen("/proc/self/maps", "r");
        unsigned long here = (unsigned long)&maps, start, end, guard_end = 0;
        char access[5];
        while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &start, &end, access) == 3 && end <= here)
            guard_end = strcmp(access, "---p") ? 0 : end;
        return guard_end == start && here - start > 60 << 20 && here - start < 64 << 20;
    }"#;

#[test]
fn each_stack_lies_above_a_guard() {
    let source = r#"{int} is_guarded = "C"; val ask = { -> is_guarded(); }; return ask();"#;
    let folder = folder_with("p.smp", source);
    fs::write(folder.path().join("g.c"), IS_GUARDED).unwrap();
    let script = r#"cc -shared -fPIC g.c -o libg.so; export LD_LIBRARY_PATH=.
        seaway run p.smp -L . -l g; seaway build p.smp -L . -l g; ./p
        seaway build p.smp --lib; echo '#include "p.h"
        int main(void) { p_context *c = p_open(); int is = ask(c); p_close(c); return !is; }' >m.c
        cc m.c p.o g.c; ./a.out"#;
    assert_eq!(shell(folder, script), "1\n1\n");
}

#[test]
#[ignore = "needs the sources of locales"]
fn numbers_do_not_follow_the_locale() {
    let source = r#"{i32 u8[~] -> int} setlocale = "C";
        return setlocale(6, "comma") ? sys.num.parseFloat("2.5") : 0;"#;
    assert_eq!(prints(source, "localedef -i de_DE -f ISO-8859-1 ./comma; LOCPATH=. p"), "2.5\n");
}

#[test]
#[ignore = "needs musl-gcc"]
fn the_runtime_links_with_musl() {
    let source = r#"sys.io.write("f", sys.io.stdin());
        return sys.num.parseFloat(sys.io.read("f") || "") + sys.num.sin(sys.os.args()#);"#;
    let script = "seaway build p.smp --linker musl-gcc; printf 0.1 | ./p";
    assert_eq!(shell(folder_with("p.smp", source), script), "0.1\n");
}

#[test]
fn a_library_leaves_c_its_names() {
    let build = |prefix: &str, name: &str| {
        let source = format!("val {name} = {{ -> 1; }};");
        Compiler::new().build("t.smp", source, &Build::new(Emit::Ir).library(prefix)).map(drop)
    };
    for name in "write time malloc log class delete typeof errno int64_t SIZE_MAX __x main t_open"
        .split(' ')
    {
        assert!(build("t", name).unwrap_err().to_string().contains("Cannot export"), "{name}");
    }
    for name in ["mean", "delta_t", "_helper", "Time"] {
        assert_eq!(build("t", name), Ok(()));
    }
    assert!(build("sem", "mean").unwrap_err().to_string().contains("`sem_open`"));
}
