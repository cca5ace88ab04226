//! A grammar as a library, called from `examples/grammar/count.c`.

use assert_cmd::Command;

use super::support::in_repository;
use super::{JSON, folder, seaway};

/// A grammar that gives the fast code up, and that can die.
const WASTEFUL: &str = "grammar G {
    token TOP { <value> '+' <TOP> || <value> '-' <TOP> || <value> }
    token value { '(' <TOP> ')' || x || '!' { die 'no' } }
}";

/// Builds the example around a grammar, and checks the status and the output for some texts.
fn check(grammar: &str, [target, compiler, runner]: [&str; 3], cases: &[(&[u8], i32, &str)]) {
    let folder = folder(&[("json.raku", grammar.as_bytes())]);
    let built =
        seaway(&folder, &["build", "json.raku", "--lib", "--emit=obj", "--target", target], "");
    assert_eq!(built, (0, String::new(), String::new()));
    let example = in_repository("examples/grammar/count.c");
    let options = ["-static", "-Wall", "-Wextra", "-Werror", "-I.", "json.o", "-o", "count"];
    Command::new(compiler).current_dir(&folder).arg(example).args(options).assert().success();
    for &(text, status, output) in cases {
        let mut count = Command::new(runner);
        count
            .arg(folder.path().join("count"))
            .write_stdin(text)
            .assert()
            .code(status)
            .stdout(output.to_owned());
    }
}

fn check_on(machine: [&str; 3]) {
    let long = format!("[{}]", vec!["[[1]]"; 50_000].join(","));
    let json: [(&[u8], _, _); 6] = [
        (
            "\u{feff}{\"é\": [1, true], \"b\": \"€\"}".as_bytes(),
            0,
            "13 matches\nvalue:sym<object> \"é\" \"b\"\n",
        ),
        (long.as_bytes(), 0, "200002 matches\nvalue:sym<array>\n"),
        ("[1,\r\n\"é\" 2]".as_bytes(), 1, "line 2, column 5: ',' ']'\n"),
        (b"", 1, "line 1, column 1: '[' 'false' 'null' 'true' '{' number string\n"),
        (b"\n\"a\xff\"", 2, "line 2, column 3:\n"),
        (&vec![b'['; 10_000_000], 3, "line 0, column 0:\n"),
    ];
    check(JSON, machine, &json);

    let nested = format!("{}x{}", "(".repeat(40), ")".repeat(40));
    let wasteful = [
        (nested.as_bytes(), 0, "82 matches\nvalue\n"),
        (&nested.as_bytes()[..80], 1, "line 1, column 81: ')' '+' '-'\n"),
        (b"x+!", 1, "line 1, column 4:\n"),
    ];
    check(WASTEFUL, machine, &wasteful);
}

#[test]
#[ignore = "needs a C compiler"]
fn a_c_program_parses_on_the_host() {
    check_on(["host", "cc", "env"]);
}

#[test]
#[ignore = "needs qemu and the cross compilers"]
fn a_c_program_parses_on_the_other_cpus() {
    for cpu in ["aarch64", "riscv64", "s390x", "sparc64"] {
        check_on([cpu, &format!("{cpu}-linux-gnu-gcc"), &format!("qemu-{cpu}")]);
    }
}

#[test]
fn a_grammar_is_no_executable() {
    let (status, _, errors) =
        seaway(folder(&[("json.raku", JSON.as_bytes())]), &["build", "json.raku"], "");
    assert_eq!(status, 2);
    assert!(errors.contains("--lib"), "{errors}");
}

#[test]
#[ignore = "needs a C compiler"]
fn the_stack_lies_above_a_guard() {
    // This lists the parts of what a parse unmaps at its end.
    let program = r#"#include <stdio.h>
        #include <string.h>
        #include "json.h"
        int __real_munmap(void *, size_t);
        int __wrap_munmap(void *start, size_t length) {
            FILE *maps = fopen("/proc/self/maps", "r");
            char *from, *to, access[5];
            while (fscanf(maps, "%p-%p %4s%*[^\n]", &from, &to, access) == 3)
                if (from < (char *)start + length && to > (char *)start) printf("%s ", access);
            return __real_munmap(start, length);
        }
        int main(void) { return json_status(json_parse("1", 1)); }"#;
    let folder = folder(&[("json.raku", JSON.as_bytes()), ("main.c", program.as_bytes())]);
    assert_eq!(seaway(&folder, &["build", "json.raku", "--lib"], "").0, 0);
    let arguments = ["main.c", "json.o", "-Wl,--wrap=munmap"];
    Command::new("cc").current_dir(&folder).args(arguments).assert().success();
    Command::new(folder.path().join("a.out")).assert().success().stdout("---p rw-p ");
}
