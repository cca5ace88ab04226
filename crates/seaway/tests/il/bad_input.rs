//! Wrong programs, and right ones as editors save them.

use std::fs;

use seaway::build::{Build, Emit};
use seaway::il::Compiler;

use crate::{ECHO, folder_with, seaway};

#[test]
fn each_error_has_its_place() {
    let error = Compiler::new().check("wrong.ssa", include_str!("wrong.ssa")).unwrap_err();
    insta::assert_snapshot!(error);
}

#[test]
fn a_wrong_program_exits_2_and_leaves_the_output_alone() {
    let folder = folder_with(&[("a.ssa", &ECHO.replace("ret %count", "ret %n")), ("out", "old")]);
    for line in ["check a.ssa", "run a.ssa", "build a.ssa -o out", "qbe -o out a.ssa"] {
        seaway(&folder, &format!("{line} --message-format short"))
            .assert()
            .code(2)
            .stdout("")
            .stderr("a.ssa:6:6: error: `%n` is never assigned\n");
        assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old");
    }
}

#[test]
fn a_missing_function_is_named_at_its_call() {
    let folder = folder_with(&[("a.ssa", &ECHO.replace("puts", "putz"))]);
    for line in ["run a.ssa", "run a.ssa --engine interp", "build a.ssa"] {
        seaway(&folder, &format!("{line} --message-format short"))
            .assert()
            .code(2)
            .stderr("a.ssa:5:7: error: There is no C function 'putz'\n");
    }
}

#[test]
fn a_mark_and_any_line_ends_change_nothing() {
    let object = |text: &str| {
        let build = Build::new(Emit::Object).line_table(true);
        Compiler::new().build([("a.ssa", text)], &build).map(|built| built.bytes().to_vec())
    };
    let wrong = ECHO.replace("export function w", "export function x");
    for text in [ECHO, &wrong] {
        let saved = [format!("\u{feff}{text}"), text.replace('\n', "\r\n"), text.trim().to_owned()];
        let expected = object(text).map_err(|error| error.to_string());
        assert_eq!(expected.is_ok(), text == ECHO);
        for text in saved {
            assert_eq!(object(&text).map_err(|error| error.to_string()), expected, "{text:?}");
        }
    }
}

#[test]
fn a_file_that_is_cut_anywhere_is_an_error_with_a_place() {
    for end in 1..ECHO.trim().len() {
        let error = Compiler::new().check("a.ssa", &ECHO[..end]).unwrap_err();
        assert!(error.diagnostics().iter().all(|it| it.line().is_some()), "{error}");
    }
}

#[test]
fn the_interpreter_stops_at_a_division_that_would_fault() {
    let text = "export function w $main(w %count) {\n@start\n%zero =w sub %count, 1\n\
                %q =w div 7, %zero\nret %q\n}\n";
    seaway(
        folder_with(&[("a.ssa", text)]).path(),
        "run a.ssa --engine interp --message-format short",
    )
    .assert()
    .code(3)
    .stderr("a.ssa:4:1: error: division by zero, or of the least integer by -1\n");
}

#[test]
fn a_string_keeps_its_bytes_and_moves_no_later_place() {
    let folder = folder_with(&[]);
    let save = |call: &str| {
        let function =
            format!("export function w $main() {{\n@start\n\tcall {call}\n\tret 0\n}}\n");
        let text =
            [&b"# \xe9\ndata $s = { b \"\xe0 d\xe9j\xe0 v\xfb\", b 0 }\n"[..], function.as_bytes()];
        fs::write(folder.path().join("a.ssa"), text.concat()).unwrap();
    };
    save("$puts(l $s)");
    seaway(&folder, "run a.ssa").assert().success().stdout(&b"\xe0 d\xe9j\xe0 v\xfb\n"[..]);
    for (call, error) in [
        ("$puts(l %s)", "a.ssa:5:15: error: `%s` is never assigned\n"),
        ("$puts(l thread $t)", "a.ssa:5:22: error: There is no C function 't'\n"),
        ("$putz(l $s)", "a.ssa:5:7: error: There is no C function 'putz'\n"),
    ] {
        save(call);
        for command in ["run", "build"] {
            seaway(&folder, &format!("{command} a.ssa --message-format short"))
                .assert()
                .code(2)
                .stderr(error);
        }
    }
}

#[test]
fn utf_16_is_named_as_the_cause() {
    let bytes: Vec<u8> =
        format!("\u{feff}{ECHO}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let error = Compiler::new().check("a.ssa", bytes).unwrap_err();
    assert_eq!(error.diagnostics().len(), 1);
    assert!(error.to_string().contains("UTF-16"), "{error}");
}

#[test]
fn the_interpreter_reports_hlt_and_endless_recursion() {
    for (body, error) in [
        ("hlt", "a.ssa:3:1: error: `hlt`, or a call that the interpreter cannot make\n"),
        ("%a =l alloc8 99999\n%n =w call $main(l %a)\n%m =w xor %n, 1\nret %m", "stack overflow\n"),
    ] {
        let folder =
            folder_with(&[("a.ssa", &format!("export function w $main() {{\n@start\n{body}\n}}"))]);
        let outcome = seaway(&folder, "run a.ssa -O0 --engine interp --message-format short")
            .assert()
            .code(3);
        assert!(outcome.get_output().stderr.ends_with(error.as_bytes()), "{outcome}");
    }
}
