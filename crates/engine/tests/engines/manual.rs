//! Holds the reference of the IR to the code.

use std::collections::HashSet;

use seaway_ir::{Facts, Kind, LaneOp, Op, Scalar, Storage};

fn manual() -> String {
    std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/ir.md")).unwrap()
}

#[test]
fn its_example_parses() {
    let manual = manual();
    let (_, rest) = manual.split_once("```ir\n").unwrap();
    seaway_ir::parse(rest.split_once("```").unwrap().0).unwrap();
}

#[test]
fn it_has_every_name() {
    let manual = manual();
    let prose: String = manual.split("```").step_by(2).collect();
    let code = prose.split('`').skip(1).step_by(2);
    let words: HashSet<&str> = code.flat_map(str::split_whitespace).collect();
    // The text form never shows these.
    let is_hidden =
        |name: &&str| ["int", "float", "address", "lanes", "replaced", "removed"].contains(name);
    let mut names: Vec<&str> = Op::NAMES.iter().copied().filter(|name| !is_hidden(name)).collect();
    names.extend(Kind::NAMES.map(|row| row.1));
    names.extend(Scalar::NAMES.map(|row| row.1));
    names.extend(LaneOp::NAMES.map(|row| row.1));
    names.extend(Facts::NAMES.map(|row| row.1));
    names.extend(Storage::NAMES.map(|row| row.1));
    names.retain(|name| !words.contains(name));
    assert!(names.is_empty(), "docs/ir.md lacks {names:?}");
}
