//! The examples in the manual.

use std::fs::read_to_string;
use std::path::Path;
use std::process::Command;

use super::in_repository;

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let opening = format!("```{language}\n");
    page.split(&opening).skip(1).map(|rest| rest.split_once("```").unwrap().0).collect()
}

#[test]
fn each_command_prints_what_the_manual_shows() {
    let page = read_to_string(in_repository("docs/grammar.md")).unwrap();
    let folder = Path::new(env!("CARGO_BIN_EXE_seaway")).parent().unwrap();
    let sessions = format!("\n{}", blocks(&page, "console").concat());
    assert!(sessions.contains("\n$ "));
    for example in sessions.split("\n$ ").skip(1) {
        let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
        let mut shell = Command::new("/bin/sh");
        shell.current_dir(in_repository("")).env("PATH", folder);
        let output = shell.args(["-c", &format!("{command} 2>&1")]).output().unwrap();
        assert_eq!(str::from_utf8(&output.stdout).unwrap().trim_end(), shown.trim_end());
    }
}

#[test]
fn the_manual_quotes_the_examples() {
    let page = read_to_string(in_repository("docs/grammar.md")).unwrap();
    for (language, file) in
        [("raku", "examples/grammar/settings.raku"), ("rust", "crates/seaway/examples/settings.rs")]
    {
        let example = read_to_string(in_repository(file)).unwrap();
        let mut lines = example.lines().map(str::trim);
        for quoted in blocks(&page, language)[0].lines().filter(|line| !line.is_empty()) {
            assert!(lines.any(|line| line == quoted.trim()), "{file} lacks {quoted}");
        }
    }
}
