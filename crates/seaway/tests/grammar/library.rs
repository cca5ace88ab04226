//! The Rust API.

use seaway::grammar::{Event, Grammar, Key, LineRegex, Options, Regex};

use super::JSON;

/// The texts of all matches, which both engines must agree on.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let [native, interpreted] = [false, true].map(|is_on| {
        let regex = Regex::with_options(pattern, &Options::default().interpret(is_on)).unwrap();
        regex
            .find_iter(text)
            .map(|tree| tree.unwrap().root().as_str().to_owned())
            .collect::<Vec<_>>()
    });
    assert_eq!(native, interpreted);
    native
}

#[test]
fn a_match_is_walked_by_name_and_number() {
    let text = String::from("é: x=1, y=22");
    let regex = Regex::new(r"[ <key=ident> '=' (\d)+ ]+ % ', '").unwrap();
    let borrowed = {
        let tree = regex.find(&text).unwrap().unwrap();
        let root = tree.root();
        assert_eq!(root.range(), 4..13);
        assert_eq!(root.all(0).map(|digit| digit.as_str()).collect::<String>(), "122");
        let key = root.all("ident").last().unwrap();
        assert_eq!(key.keys().collect::<Vec<_>>(), [Key::Name("ident"), Key::Name("key")]);
        assert!(root.get("value").is_none());
        key.as_str()
    };
    assert_eq!(borrowed, "y");
}

#[test]
fn offsets_count_a_byte_order_mark_that_matching_skips() {
    let tree = Regex::new(r"^ \w+").unwrap().find("\u{feff}ab").unwrap().unwrap();
    assert_eq!((tree.root().as_str(), tree.root().range()), ("ab", 3..5));
    let error = Grammar::new(JSON).unwrap().parse("\u{feff}[1,]").unwrap_err();
    assert_eq!(error.failure().map(|failure| (failure.offset(), failure.column())), Some((6, 4)));
}

#[test]
fn threads_share_one_grammar() {
    let grammar = Grammar::new(JSON).unwrap();
    std::thread::scope(|scope| {
        for length in [1, 10, 5_000, 50_000] {
            let grammar = &grammar;
            scope.spawn(move || {
                let text = format!("[{}]", vec!["1"; length].join(","));
                let trees: Vec<_> = (0..3).map(|_| grammar.parse(&text).unwrap()).collect();
                assert!(
                    trees.iter().all(
                        |tree| tree.root().get("value").unwrap().all("value").count() == length
                    )
                );
            });
        }
    });
}

#[test]
fn actions_build_values_and_can_fail() {
    let grammar = Grammar::new(JSON).unwrap();
    let sum = |text| {
        grammar.parse(text).unwrap().root().try_fold(|node, made: Vec<u32>| match node.rule() {
            Some("number") => node.as_str().parse(),
            _ => Ok(made.iter().sum()),
        })
    };
    assert_eq!(sum(r#"{"a": [1, 2], "b": 39}"#), Ok(42));
    assert!(sum("[1.5]").is_err());
}

#[test]
fn a_failure_is_data() {
    let error = Grammar::new(JSON).unwrap().parse("{\"é\": [1,\r\n  2 3]}").unwrap_err();
    let failure = error.failure().unwrap();
    assert_eq!((failure.offset(), failure.line(), failure.column()), (16, 2, 5));
    assert_eq!(failure.expected(), ["','", "']'"]);
    assert_eq!(
        failure.rules().join(" "),
        "TOP value value:sym<object> member value value:sym<array>"
    );
    assert_eq!(error.to_string(), "2:5: expected ',' or ']', found '3'");
}

#[test]
fn a_trace_shows_backtracking_into_a_regex() {
    let grammar = Grammar::new("grammar G { regex TOP { <a> a }; regex a { a+ } }").unwrap();
    let trace = grammar.trace("aa").unwrap();
    let steps: Vec<_> = trace
        .steps()
        .filter(|step| step.rule == "a")
        .map(|step| (step.event, step.offset))
        .collect();
    assert_eq!(steps, [(Event::Enter, 0), (Event::Match, 2), (Event::Retry, 0), (Event::Match, 1)]);
}

#[test]
fn an_alternation_too_large_for_a_table_is_still_ranked() {
    let pattern = "<[ab]>* a <[ab]> ** 14 | <[ab]> ** 16 é? | b";
    let (long, short) = (format!("bbbba{}", "b".repeat(14)), format!("a{}é", "b".repeat(15)));
    assert_eq!(found(pattern, &format!("{long} {short} b")), [&long, &short, "b"]);
}

#[test]
fn variables_decide_matches() {
    let source = "grammar G {
        token TOP { :my $*COUNT = 0; [ <item> { $*COUNT = $*COUNT + 1 } ]+ <?{ $*COUNT == 2 }> }
        token item { $<size>=\\d+ ':' . ** {+$<size>} }
    }";
    let grammar = Grammar::new(source).unwrap();
    assert_eq!(
        ["2:é11:a", "2:é1", "3:é11:a"].map(|text| grammar.parse(text).is_ok()),
        [true, false, false]
    );
}

#[test]
fn a_newline_is_never_split() {
    assert_eq!(found(r"\n", "a\r\n\n\r"), ["\r\n", "\n", "\r"]);
    assert_eq!(found(r"\N+ $$", "ab\r\nc"), ["ab", "c"]);
    assert_eq!(found(r"^ .* <( .", "a\r\n"), ["\r\n"]);
}

#[test]
fn lines_may_hold_any_bytes() {
    let regex = LineRegex::new("a . b").unwrap();
    let lines = b"a\xffb a\xe2\x82b a\xe2\x82\xacb\na\nb a\r\nb a\rb\xe2";
    let starts: Vec<_> = regex.find_iter(lines).map(|found| found.unwrap().start).collect();
    assert_eq!(starts, [0, 9, 24]);
    assert_eq!(LineRegex::new("^ $").unwrap().find_iter(b"\na\n\r\n").count(), 2);
    assert_eq!(LineRegex::new("^").unwrap().find_iter(b"").count(), 0);
}

#[test]
fn a_symbol_is_no_leading_literal() {
    for symbol in ["<sym>", "<.sym>"] {
        let source = format!(
            "grammar G {{ token TOP {{ <p> }}; proto token p {{*}}
                token p:sym<word> {{ \\w+ }}; token p:sym<if> {{ {symbol} }} }}"
        );
        let tree = Grammar::new(&source).unwrap().parse("if").unwrap();
        assert_eq!(tree.root().get("p").unwrap().rule(), Some("p:sym<word>"));
    }
}

#[test]
fn the_longest_word_wins_in_any_case() {
    let found = |pattern: &str| -> Vec<_> {
        let (regex, text) = (Regex::new(pattern).unwrap(), "IN Int inſert \u{212a}ey");
        regex.find_iter(text).map(|tree| tree.unwrap().root().as_str()).collect()
    };
    assert_eq!(found(":i < in key INSERT int >"), ["IN", "Int", "inſert", "\u{212a}ey"]);
    assert_eq!(found(":i i | :!i in | In"), ["I", "In", "in"]);
}

#[test]
fn a_failure_expects_whole_words() {
    let grammar = Grammar::new("grammar G { token TOP { < GET POST PUT > } }").unwrap();
    let error = grammar.parse("PATCH").unwrap_err();
    assert_eq!(error.failure().unwrap().expected(), ["'GET'", "'POST'", "'PUT'"]);
    let error = Grammar::new("grammar G { rule TOP { drop table } }").unwrap().parse("drop it");
    assert_eq!(error.unwrap_err().failure().unwrap().expected(), ["'table'"]);
}

#[test]
fn a_match_knows_its_line_and_column() {
    let text = format!("\u{feff}é 1\r\n{}\n\t€2", "x".repeat(200));
    let regex = Regex::new(r"\d").unwrap();
    let trees = regex.find_iter(&text).map(Result::unwrap);
    let places: Vec<_> = trees.map(|tree| (tree.root().line(), tree.root().column())).collect();
    assert_eq!(places, [(1, 3), (3, 3)]);
}
