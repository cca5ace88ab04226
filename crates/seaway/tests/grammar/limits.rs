//! Each limit in the manual, from just inside and from just past it.

use seaway::grammar::{Grammar, LineRegex, MatchError, Options, Regex};

use super::JSON;

fn is_refused<T>(result: Result<T, impl ToString>, words: &str) -> bool {
    result.err().is_some_and(|error| error.to_string().contains(words))
}

#[test]
fn a_text_is_under_two_gibibytes() {
    let (regex, zeros) = (LineRegex::new(".").unwrap(), vec![0; 1 << 31]);
    assert_eq!(regex.find_iter(&zeros[1..]).next(), Some(Ok(0..1)));
    assert!(matches!(regex.find_iter(&zeros).next(), Some(Err(MatchError::Limit(_)))));
}

#[test]
fn a_source_is_under_two_gibibytes() {
    let (mut source, start) = (vec![0; 1 << 31], b"grammar G { token TOP { a } }\n=finish\n");
    source[..start.len()].copy_from_slice(start);
    let read = |source: &[u8]| Grammar::with_options("g.raku", source, &Options::default());
    assert!(read(&source[..source.len() - 1]).is_ok());
    assert!(is_refused(read(&source), "2 GiB"));
}

#[test]
fn a_text_nests_as_deeply_as_the_stack_allows() {
    let grammar = Grammar::new(JSON).unwrap();
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(grammar.parse(&nested(500_000)).is_ok());
    assert!(is_refused(grammar.parse(&nested(5_000_000)), "64 MiB of stack"));
}

#[test]
fn a_tree_stops_growing() {
    let parse = |records: u32| {
        let source = format!("grammar G {{ token TOP {{ (<?>) ** {records} }} }}");
        Grammar::new(&source).unwrap().parse("").map(drop)
    };
    // Each takes 8 bytes, and the root 16.
    assert_eq!(parse((1 << 25) - 2), Ok(()));
    assert!(is_refused(parse((1 << 25) - 1), "memory"));
}

#[test]
fn a_pattern_nests_250_deep() {
    let nested = |depth| Regex::new(&format!("{}a{}", "(".repeat(depth), ")+".repeat(depth)));
    assert_eq!(nested(249).unwrap().is_match("aa"), Ok(true));
    assert!(is_refused(nested(250), "250"));
}

#[test]
fn the_rules_of_a_class_are_levels_of_nesting() {
    let class = |terms| Regex::new(&format!("<{}>", "+ alpha ".repeat(terms)));
    assert_eq!(class(249).unwrap().is_match("a"), Ok(true));
    assert!(is_refused(class(250), "250"));
}

#[test]
fn trailing_separators_nest_8_deep() {
    let nested = |depth| Regex::new(&format!("{} b", "a+ %% ".repeat(depth)));
    assert!(nested(8).is_ok());
    assert!(is_refused(nested(9), "more than 8"));
}

#[test]
fn a_grammar_has_250_ancestors() {
    let heir = |ancestors: u32| {
        let heirs = (0..ancestors).map(|n| format!("grammar G{} is G{n} {{ }}\n", n + 1));
        Grammar::new(&format!("grammar G0 {{ token TOP {{ a }} }}\n{}", String::from_iter(heirs)))
    };
    assert!(heir(250).unwrap().parse("a").is_ok());
    assert!(is_refused(heir(251), "250 ancestors"));
}

#[test]
fn a_capture_has_a_number_up_to_65_535() {
    let tree = Regex::new("$65535=(a)").unwrap().find("a").unwrap().unwrap();
    assert_eq!(tree.root().get(65_535).unwrap().as_str(), "a");
    assert!(is_refused(Regex::new("$65536=(a)"), "65535"));
}

#[test]
fn a_count_has_32_bits() {
    assert_eq!(Regex::new("a ** 0..4294967295").unwrap().is_match("a"), Ok(true));
    assert!(is_refused(Regex::new("a ** 0..4294967296"), "at most 4294967295"));
}

#[test]
fn a_grammar_has_100_000_rules() {
    let with = |rules: u32| {
        let calls = String::from_iter((1..rules).map(|n| format!("<.r({n})>\n")));
        Grammar::new(&format!("grammar G {{ token TOP {{ {calls} }}; token r($n) {{ a }} }}"))
    };
    assert!(with(100_000).is_ok());
    assert!(is_refused(with(100_001), "100000"));
}

#[test]
fn a_pattern_has_four_million_parts() {
    let text = format!("'{}'", "a".repeat(4_000_000));
    assert!(Regex::new(&text).is_ok());
    assert!(is_refused(Regex::new(&(text + "a")), "4000000 parts"));
}

#[test]
fn the_parts_of_a_rule_count_for_each_set_of_arguments() {
    let with = |sets: u32| {
        let (calls, body) =
            (String::from_iter((0..sets).map(|n| format!("<.r({n})>"))), "a".repeat(999));
        Grammar::new(&format!("grammar G {{ token TOP {{ {calls} }}; token r($n) {{ {body} }} }}"))
    };
    assert!(with(1000).is_ok());
    assert!(is_refused(with(1001), "1000000 parts"));
}

#[test]
fn the_full_name_of_a_package_has_500_bytes() {
    let inside = |length| {
        Grammar::new(&format!(
            "module {} {{ grammar G {{ token TOP {{ a }} }} }}",
            "M".repeat(length)
        ))
    };
    assert!(inside(497).is_ok());
    assert!(is_refused(inside(498), "500 bytes"));
}

#[test]
fn an_alternation_is_ranked_by_a_million_states() {
    // Each round is three states.
    let with = |rounds: u32| Regex::new(&format!("a ** {rounds} | a"));
    assert_eq!(with(349_500).unwrap().is_match("aa"), Ok(true));
    assert!(is_refused(with(349_530), "1048576 states"));
}
