//! `seaway build --emit html`: what the page holds, and what it does in a browser.
#![cfg(all(feature = "cli", feature = "simple", feature = "grammar"))]

use std::path::Path;
use std::process::Command;

use seaway::build::{Build, Emit};
use seaway::grammar::{Grammar, Options};
use seaway::simple::Compiler;
use serde_json::Value;

const PROGRAM: &str = include_str!("data/scale.smp");
const GRAMMAR: &str = include_str!("data/list.raku");

fn library(emit: Emit) -> Build {
    Build::new(emit).target("x86_64").library("test")
}

fn simple(source: &str, is_optimized: bool, emit: Emit) -> String {
    let artifact = Compiler::new().optimize(is_optimized).build("a.smp", source, &library(emit));
    String::from_utf8(artifact.unwrap().bytes().to_vec()).unwrap()
}

fn grammar(emit: Emit) -> String {
    let artifact = Grammar::build("a.raku", GRAMMAR, &Options::default(), &library(emit));
    String::from_utf8(artifact.unwrap().bytes().to_vec()).unwrap()
}

fn functions(page: &str) -> Vec<Value> {
    let (_, data) = page.split_once("type=\"application/json\">").unwrap();
    let data: Value = serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
    list(&data["functions"]).to_vec()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn pages_and_listings() -> [[String; 2]; 3] {
    let both = [Emit::Html, Emit::Assembly];
    let program = |is_optimized| both.map(|emit| simple(PROGRAM, is_optimized, emit));
    [program(true), program(false), both.map(grammar)]
}

#[test]
fn the_page_shows_the_code_that_a_build_makes() {
    let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
    for [page, listing] in pages_and_listings() {
        let listing = listing.lines().filter(is_instruction).collect::<String>();
        let mut shown = 0;
        for function in functions(&page) {
            let lines = list(&function["code"]).iter().map(|line| line[0].as_str().unwrap());
            let code: String = lines.filter(is_instruction).collect();
            assert!(listing.contains(&code), "{}", function["name"]);
            shown += code.len();
        }
        // Only the routine that starts a run is no function.
        assert!(listing.len() - shown < 1000);
    }
}

#[test]
fn boxes_lie_apart_and_inside_the_drawing() {
    let numbers = |value: &Value| list(value).iter().map(|n| n.as_i64().unwrap()).collect();
    for function in pages_and_listings().iter().flat_map(|[page, _]| functions(page)) {
        for drawing in list(&function["passes"]).iter().map(|pass| &pass["drawing"]) {
            let size: Vec<i64> = numbers(&drawing["size"]);
            let boxes: Vec<_> = list(&drawing["nodes"]).iter().map(|n| numbers(&n[6])).collect();
            for (at, a) in boxes.iter().enumerate() {
                assert!([0, 1].iter().all(|&n| a[n] >= 0 && a[n] + a[n + 2] <= size[n]));
                for b in &boxes[..at] {
                    assert!(
                        [0, 1].iter().any(|&n| a[n] + a[n + 2] < b[n] || b[n] + b[n + 2] < a[n])
                    );
                }
            }
        }
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let saved = format!("\u{feff}{}", PROGRAM.trim_end().replace('\n', "\r\n"));
    assert_eq!(simple(&saved, true, Emit::Html), simple(PROGRAM, true, Emit::Html));
}

#[test]
fn no_graph_of_more_than_20_000_nodes_is_drawn() {
    // With the start, two parameters and the return.
    for (operations, is_drawn) in [(19_996, true), (19_997, false)] {
        let source = format!(
            "val f = {{ int x, int y ->\n{} return x; }};",
            "x = x * y;\n".repeat(operations)
        );
        let all = functions(&simple(&source, false, Emit::Html));
        let drawings = all.iter().map(|function| &function["passes"][0]["drawing"]);
        assert_eq!(drawings.filter(|drawing| drawing.is_null()).count(), usize::from(!is_drawn));
    }
}

#[test]
#[ignore = "needs chromium, and Python's playwright in $VENV or for python3"]
fn a_build_in_a_browser() {
    browse("browser.py");
}

#[test]
#[ignore = "needs chromium, and Python's playwright in $VENV or for python3"]
fn a_parse_in_a_browser() {
    browse("parse_page.py");
}

fn browse(script: &str) {
    let python = std::env::var_os("VENV")
        .map_or("python3".into(), |venv| Path::new(&venv).join("bin/python"));
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/viewer").join(script);
    let status =
        Command::new(python).arg(script).env("SEAWAY", env!("CARGO_BIN_EXE_seaway")).status();
    assert!(status.unwrap().success());
}
