//! The examples in the manual.

use std::fs::read_to_string;

use super::support::{assert_rust_is_in, blocks, in_repository, replay};

const PAGE: &str = "docs/grammar.md";

#[test]
fn each_command_prints_what_the_manual_shows() {
    replay(&blocks(PAGE, "console"), &in_repository(""));
}

#[test]
fn the_manual_quotes_the_examples() {
    let example = |name| read_to_string(in_repository(&format!("examples/grammar/{name}.raku")));
    for grammar in blocks(PAGE, "raku").split_inclusive("\n}\n") {
        assert!(["settings", "arithmetic"].iter().any(|it| example(it).unwrap().contains(grammar)));
    }
    assert_rust_is_in(PAGE, include_str!("../../examples/settings.rs"));
}
