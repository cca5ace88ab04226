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
    let grammar = read_to_string(in_repository("examples/grammar/settings.raku")).unwrap();
    assert!(grammar.contains(&blocks(PAGE, "raku")));
    assert_rust_is_in(PAGE, include_str!("../../examples/settings.rs"));
}
