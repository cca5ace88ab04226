//! What the page of a parse holds. `tests/viewer` clicks through it.

use seaway::grammar::Grammar;
use serde_json::{Value, json};

use super::{JSON, folder, seaway};

fn data(grammar: &str, text: &str) -> Value {
    let page = Grammar::new(grammar).unwrap().html("text", text).unwrap();
    let (_, data) = page.split_once("type=\"application/json\">").unwrap();
    serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap()
}

#[test]
fn a_run_that_gives_back_counts_as_backtracking() {
    let data = data("grammar G { regex TOP { .* ab .* } }", "ab-ac-ac");
    assert_eq!(data["rules"][0]["counts"], json!([1, 1, 8, 8]));
}

#[test]
fn a_grammar_that_dies_has_a_page() {
    let data = data("grammar G { token TOP { 'é' { die 'no' } } }", "\u{feff}éa");
    assert_eq!([&data["failure"]["at"], &data["failure"]["message"]], [&json!(1), &json!("no")]);
}

#[test]
fn the_deepest_pattern_has_a_diagram() {
    let pattern = format!("{}a{}", "(b || ".repeat(249), ")+".repeat(249));
    let data = data(&format!("grammar G {{ token TOP {{ {pattern} }} }}"), "a");
    assert_eq!(data["rules"][0]["svg"].as_str().unwrap().matches("in order").count(), 249);
}

#[test]
fn a_page_lists_a_million_matches() {
    for (length, is_cut) in [(999_999, false), (1_000_000, true)] {
        let grammar = Grammar::new("grammar G { token TOP { (.)* } }").unwrap();
        let page = grammar.html("text", &"a".repeat(length)).unwrap();
        assert!(page.contains(&format!("999998,999999]\",\"isCut\":{is_cut}")));
    }
}

#[test]
fn a_page_is_for_one_text() {
    let folder = folder(&[("json.raku", JSON.as_bytes())]);
    let (status, page, _) = seaway(folder, &["parse", "json.raku", "a", "b", "--format=html"], "");
    assert_eq!((status, &*page), (2, ""));
}
