//! The `seaway ptx` commands: their output, exit status and care for files.

use std::fs;

use assert_cmd::Command;
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{data, data_path};

fn seaway(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_seaway"));
    command.current_dir(data_path("")).arg("ptx").args(line.split(' '));
    command
}

fn printed(line: &str) -> String {
    String::from_utf8(seaway(line).assert().success().get_output().stdout.clone()).unwrap()
}

#[test]
fn tables_and_graph() {
    let lines = ["list scene.ptx", "calls scene.ptx", "calls scene.ptx --format dot"];
    assert_snapshot!(lines.map(printed).join("\n"));
}

#[test]
fn json_has_an_object_for_each_row() {
    let rows = |line| serde_json::from_str::<Vec<Value>>(&printed(line)).unwrap();
    let count = json!({"name": "count", "kind": "variable", "linkage": "private", "defined": true,
        "space": ".global", "size": 4, "demangled": null});
    assert_eq!(rows("list scene.ptx --format json --demangle")[2], count);
    let call = json!({"caller": "dispatch", "callee": null, "arguments": [], "returns": [],
        "target": "function", "candidates": ["bump", "drop"], "line": 61});
    assert_eq!(rows("calls scene.ptx --format json")[2], call);
    assert!(rows("calls second.ptx --format json").is_empty());
}

#[test]
fn commands_chain_through_the_standard_streams() {
    let linked = printed("link first.ptx second.ptx");
    seaway("symbols - --kernel run --direct")
        .write_stdin(linked)
        .assert()
        .stdout("helper\npool\nstate\n");
    let kept = printed("extract scene.ptx --kernel dispatch --keep host_only");
    assert!(kept.contains("host_only") && !kept.contains("weights"));
}

#[test]
fn fmt_check_names_the_files_that_would_change() {
    let tidy = data("first.ptx").format().unwrap().to_string();
    seaway("fmt --check -").write_stdin(tidy.replace('\n', "\r\n")).assert().success().stdout("");
    let untidy = seaway("fmt --check - scene.ptx").write_stdin(tidy).assert();
    untidy.code(1).stdout("scene.ptx:8: not formatted\n");
}

#[test]
fn failures_exit_2_and_leave_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("out.ptx");
    fs::write(&out, "as it was").unwrap();
    let messages = [
        "extract scene.ptx --kernel dispach",
        "extract scene.ptx --kernel scene::fill",
        "rename scene.ptx r7=r2",
        "link first.ptx -",
        "fmt first.ptx second.ptx",
    ]
    .map(|line| {
        let rival = ".version 8.0 .target sm_80 .address_size 64\n.entry run() { }";
        let result = seaway(line).arg("-o").arg(&out).write_stdin(rival).assert().code(2);
        assert_eq!(fs::read_to_string(&out).unwrap(), "as it was");
        String::from_utf8_lossy(&result.get_output().stderr).into_owned()
    });
    assert_snapshot!(messages.concat());
}
