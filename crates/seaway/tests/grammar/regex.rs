//! The ways to search with a `Regex`, and texts that are hard for one strategy or another.

use seaway::grammar::{Captures, Grammar, Options, Regex};

fn perl(pattern: &str) -> Regex {
    Regex::with_options(pattern, &Options::default().perl(true)).unwrap()
}

fn count(pattern: &str, text: &str) -> usize {
    perl(pattern).spans(text).map(Result::unwrap).count()
}

#[test]
fn a_search_from_an_offset_sees_what_is_before_it() {
    assert_eq!(perl(r"\bb").span_at("ab b", 1), Ok(Some(3..4)));
    assert_eq!(perl(r"^b").span_at("ab", 1), Ok(None));
    assert_eq!(perl(r"\Gb").span_at("ab", 1), Ok(Some(1..2)));
    assert_eq!(perl("").span_at("é", 1), Ok(Some(2..2)));
    assert_eq!(perl("").span_at("a", 2), Ok(None));
}

#[test]
fn texts_are_replaced_and_split() {
    let regex = perl(r"(?<first>\w+) (\w+)?");
    assert_eq!(regex.replace("a b, c ", "${2}_$first$$").unwrap(), "b_a$, c ");
    assert_eq!(regex.replace_all("a b, c ", "[$2]").unwrap(), "[b], []");
    let shout = |found: &Captures| found[0].to_uppercase();
    assert_eq!(regex.replacen("a b, c d", 1, shout).unwrap(), "A B, c d");
    assert_eq!(perl("x*").replace_all("aé", "-").unwrap(), "-a-é-");
    let parts: Result<Vec<_>, _> = perl(", *").split(",a, b,").collect();
    assert_eq!(parts.unwrap(), ["", "a", "b", ""]);
}

#[test]
fn bytes_need_not_be_utf8() {
    let parts: Result<Vec<_>, _> = perl(r"\s").split_bytes(b"\xff a\xc3").collect();
    assert_eq!(parts.unwrap(), [&b"\xff"[..], b"a\xc3"]);
    assert_eq!(perl("a.b").span(b"a\xffb"), Ok(Some(0..3)));
}

#[test]
fn a_case_property_ignores_case_too() {
    assert_eq!(
        [r"\p{Lu}", r"(?i)\p{Lu}", r"(?i)[^\p{Ll}]", r"(?i)\P{Lt}"].map(|it| count(it, "aBш1")),
        [1, 3, 1, 1]
    );
}

#[test]
fn verbs_and_callouts_are_refused_by_name() {
    for (pattern, name) in [("a(*SKIP)b", "SKIP"), ("a(?C1)", "callout"), (r"\C", r"\C")] {
        let error = Regex::with_options(pattern, &Options::default().perl(true)).unwrap_err();
        assert!(error.to_string().contains(name), "{error}");
    }
}

/// These end at all only if each is linear.
#[test]
fn long_texts_get_past_every_strategy() {
    assert_eq!(count(r"ab.*\d", &"ab cd ".repeat(500_000)), 0);
    assert_eq!(count(r".*.*=.*", &"x".repeat(1_000_000)), 0);
    assert_eq!(count(r"\w+ing\d", &"ing".repeat(300_000)), 0);
    assert_eq!(count(r".*[^A-Z]|[A-Z]", &"A".repeat(100_000)), 100_000);
    assert_eq!(count(r"\s+\z", &format!("{}x ", " ".repeat(1_000_000))), 1);
}

#[test]
fn an_automaton_with_too_many_states_still_matches() {
    let mut rng = fastrand::Rng::with_seed(1);
    let noise: String = (0..300_000).map(|_| if rng.bool() { 'a' } else { 'b' }).collect();
    let text = format!("{noise}a{}c", "b".repeat(24));
    assert_eq!(perl("[ab]*a[ab]{24}[cd]").span(&text), Ok(Some(0..text.len())));
}

#[test]
fn a_long_list_of_words_is_searched() {
    let words: Vec<String> = (0..20_000_u32).map(|word| format!("<{:x}>", word * 7919)).collect();
    let regex = Regex::any_of(&words, &Options::default().literal(true)).unwrap();
    assert_eq!(regex.spans(&words.concat()).count(), words.len());
}

#[test]
fn a_rule_in_perls_notation_keeps_the_last_match_of_each_group() {
    let source =
        r"grammar G { token TOP { <pair>+ % ',' }; token pair { :Perl5 (?<key>\w)+=(\d{1,2}) } }";
    let tree = Grammar::new(source).unwrap().parse("ab=1,c=22").unwrap();
    let groups =
        tree.root().all("pair").flat_map(|pair| pair.children()).map(|group| group.as_str());
    assert_eq!(Vec::from_iter(groups), ["b", "1", "c", "22"]);
    assert_eq!(Regex::new(":P5 a b").unwrap().span("ab a b"), Ok(Some(3..6)));
}

#[test]
fn wrong_patterns_are_refused_with_their_place() {
    for (pattern, column) in [
        ("a(b", 4),
        ("a)", 2),
        ("a**", 3),
        ("[b-a]", 2),
        ("a{3,2}", 2),
        (r"(a)\2", 4),
        (r"a\y", 2),
        (r"\p{Nothing}", 1),
        ("a(?<=b+)", 2),
        ("(?<n>a)(?<n>b)", 8),
        ("((?1))", 1),
    ] {
        let error = Regex::with_options(pattern, &Options::default().perl(true)).unwrap_err();
        assert_eq!(error.diagnostics()[0].column(), Some(column), "{pattern}: {error}");
    }
}

#[test]
fn a_list_of_words_is_one_pattern() {
    let words = Vec::from_iter((0..20_000).map(|number| format!("w{}", 7 * number)));
    let regex = Regex::any_of(&words, &Options::default().literal(true).whole_words(true)).unwrap();
    let text = String::from_iter((0..140_000).map(|number| format!("w{number} ")));
    assert_eq!(regex.spans(&text).count(), words.len());
}

#[test]
fn options_bound_the_ends_of_a_match() {
    let with = |pattern, options: Options| Regex::with_options(pattern, &options).unwrap();
    let anchored = || Options::default().perl(true).anchored(true);
    assert_eq!(with("b+", anchored()).span_at("abb", 1), Ok(Some(1..3)));
    assert_eq!(with("b+", anchored()).span("abb"), Ok(None));
    assert_eq!(with("a|ab", anchored().to_end(true)).span("ab"), Ok(Some(0..2)));
    assert_eq!(with("a*?", anchored().must_advance(true)).span_at("aaa", 1), Ok(Some(1..2)));
    assert_eq!(with(r"\((?R)?\)", anchored().to_end(true)).span("(())"), Ok(Some(0..4)));
    let raku = with("'<' <~~>? '>' .", anchored().perl(false));
    assert_eq!(raku.span_at("x<<>e\u{301}>y", 1), Ok(Some(1..9)));
    assert_eq!(raku.span("x<>e\u{301}"), Ok(None));
}

#[test]
fn a_byte_order_mark_can_be_matched() {
    let regex = Regex::with_options("^ (.)", &Options::default().keep_byte_order_mark(true));
    let found = regex.unwrap().find("\u{feff}a").unwrap().unwrap();
    assert_eq!(found.root().get(0).unwrap().range(), 0..3);
}

#[test]
fn groups_tell_their_names_and_which_ended_last() {
    let regex = perl("(?<b>x(y))|(?<a>z)()|w");
    let mut groups = regex.groups();
    assert_eq!(Vec::from_iter(groups.names()), [("a", 3), ("b", 1)]);
    for (text, last) in [("xy", Some(1)), ("z", Some(4)), ("w", None)] {
        assert_eq!(regex.read_groups(text, &mut groups), Ok(true));
        assert_eq!(groups.last(), last);
    }
}

#[test]
fn a_pattern_that_asks_where_its_search_began_remembers_results() {
    let run = "a".repeat(500);
    assert_eq!(count(r"\G(?=aa)(a*)*b", &run), 0);
    assert_eq!(count(r"(?=aa)(a*)*b|(?<=\Ga)a", &run), 250);
}
