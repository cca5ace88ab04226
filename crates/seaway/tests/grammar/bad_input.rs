//! Patterns, grammars and texts that are wrong, huge, or ruinous to a plain backtracker. The
//! texts are long enough that a test would not end if its time grew faster than they do.

use seaway::grammar::{Grammar, MatchError, Regex};

use super::JSON;

fn count(pattern: &str, text: &str) -> usize {
    Regex::new(pattern).unwrap().find_iter(text).map(Result::unwrap).count()
}

fn refusal(source: &str) -> String {
    Grammar::new(source).unwrap_err().to_string()
}

#[test]
fn backtracking_takes_linear_time() {
    let run = "a".repeat(300_000);
    for (pattern, ending, matches) in [
        ("^[a+]+b", "!b", 0),
        ("^[a||aa]+$", "!", 0),
        ("^[a|aa]+$", "!", 0),
        ("a*<[bc]>", "", 0),
        ("a a* a* a* <[bc]>", "!b", 0),
        (r"a \N* <[cd]>", "!b", 0),
        ("([a* | .]) c", "!b", 0),
        ("^.*?z", "", 0),
        ("^[a?]*$", "!", 0),
        ("^[a?]*$", "", 1),
        ("[a* b || a]", "", 300_000),
        ("[ [a|b]*: c || . ]*: x", "!x", 0),
        ("(a)+: b", "!b", 0),
        ("[ $<x>=[a*?] '!' ]: b", "!!b", 1),
        ("[a+ % b?]+ c", "!c", 0),
        ("^ [ a ** 1..3 ] ** 2..* $", "!", 0),
        ("[ a* b? b | a* b b? | a ]+: x", "!x", 0),
    ] {
        assert_eq!(count(pattern, &format!("{run}{ending}")), matches, "/{pattern}/");
    }
}

#[test]
fn remembered_results_keep_their_captures() {
    let source = "grammar G {
        token TOP { <t> '+' <TOP> || <t> '-' <TOP> || <t> }
        token t { '(' <TOP> ')' || $<leaf>=x }
    }";
    let grammar = Grammar::new(source).unwrap();
    let text = format!("{}x-x{}", "(".repeat(400), ")".repeat(400));
    let size = grammar
        .parse(&text)
        .unwrap()
        .root()
        .fold(|_, made: Vec<usize>| 1 + made.iter().sum::<usize>());
    assert_eq!(size, 2 * 400 + 6);
    let error = grammar.parse(&text[..text.len() - 1]).unwrap_err();
    assert_eq!(error.failure().unwrap().expected(), ["')'", "'+'", "'-'"]);
}

#[test]
fn a_regex_that_several_rules_call_takes_linear_time() {
    let words: Vec<_> = (0..200).map(|number| format!("w{number}x+")).collect();
    let source = format!(
        "grammar G {{ regex TOP {{ <r>* <r> b }}; regex r {{ a+ || {} }} }}",
        words.join(" || ")
    );
    assert!(
        Grammar::new(&source).unwrap().parse(&"a".repeat(20_000)).unwrap_err().failure().is_some()
    );
}

#[test]
fn a_candidate_that_is_backtracked_into_takes_linear_time() {
    let source = "grammar G {
        regex TOP { <p>+ c }; proto token p {*}
        regex p:sym<a> { a+? b? }; token p:sym<b> { . }
    }";
    let error = Grammar::new(source).unwrap().parse(&"a".repeat(100_000)).unwrap_err();
    assert_eq!(error.failure().unwrap().offset(), 100_000);
}

#[test]
fn counts_are_not_copies() {
    assert_eq!(count("[a**60000]**60000", &"a".repeat(70_000)), 0);
    assert_eq!(count(":r ^ [[a?]**60000]**60000 $", "aaa"), 1);
    assert_eq!(count("[ab] ** 30000", &"ab".repeat(60_001)), 2);
}

/// `inner` in so many layers of `before` and `after`.
fn wrapped(before: &str, inner: &str, after: &str, layers: usize) -> String {
    before.repeat(layers) + inner + &after.repeat(layers)
}

#[test]
fn nesting_does_not_multiply_the_work_of_compiling() {
    assert_eq!(count(&format!("x {}", wrapped("[", "a?", "]*: % b", 40)), "xaba"), 1);
    let empty_rounds = wrapped("[", "<!after x>", "] ** 16", 12);
    assert_eq!(count(&format!(r"\w \W {empty_rounds}"), "a b"), 1);

    let strings = wrapped("“{", "1", "}”", 50);
    assert!(Grammar::new(&format!("my $s = {strings}; grammar G {{ token TOP {{ a }} }}")).is_ok());

    let doubled = String::from_iter((0..60).map(|n| format!(", $p{} = $p{n} ~ $p{n}", n + 1)));
    let source = format!("grammar G {{ token TOP($p0 = 'a'{doubled}) {{ $p60 }} }}");
    assert!(Grammar::new(&source).is_ok());

    let rules = (0..60).map(|n| format!("token r{} {{ <.r{n}> <.r{n}> }}\n", n + 1));
    let rules = String::from_iter(rules) + "token r0 { <?> }";
    let source = format!("grammar G {{ token TOP {{ <.r60> a | a+ }}; {rules} }}");
    assert!(Grammar::new(&source).is_ok());
}

#[test]
fn long_chains_do_not_overflow_the_stack() {
    assert!(Regex::new(&format!("a {}", "~ b c ".repeat(50_000))).is_ok());

    let class = "+ r ".repeat(50_000);
    let source = format!("grammar G {{ token TOP {{ <{class}> }}; token r {{ a }} }}");
    assert!(refusal(&source).contains("nested more than 250"));

    let operators = [" + 1", " ~ 1", " == 1", " && 1", " || 1"].map(|step| step.repeat(120));
    let sum = wrapped("(", "$/", &format!("{})", operators.concat()), 120);
    assert!(Regex::new(&format!("<?{{ {sum} }}>")).is_err());
}

#[test]
fn many_rules_are_read_in_linear_time() {
    let rules = String::from_iter((0..90_000).map(|n| format!("token r{} {{ <.r{n}> }}\n", n + 1)));
    let source =
        format!("grammar G {{ token TOP {{ <.r90000> | a }}; {rules} token r0 {{ a || b }} }}");
    assert!(Grammar::new(&source).is_ok());
    assert!(refusal(&source.replace("token r0 ", "token r1 ")).contains("`r1` is declared twice"));
}

#[test]
fn many_names_are_looked_up_in_linear_time() {
    let many = |each: fn(u32) -> String| String::from_iter((0..50_000).map(each));
    let orphans = many(|n| format!("use M{n}; grammar G{n} is P{n} {{ }}\n"));
    assert!(refusal(&orphans).contains("cannot find the grammar or role `P49999`"));

    let (roles, traits) =
        (many(|n| format!("module M{n} {{ role R {{ }} }}\n")), many(|n| format!("does M{n}::R ")));
    assert!(Grammar::new(&format!("{roles} grammar G {traits} {{ token TOP {{ a }} }}")).is_ok());

    let (rules, calls) =
        (many(|n| format!("my token r{n} {{ a }}\n")), many(|n| format!("<.r{n}>")));
    assert!(Grammar::new(&format!("{rules} grammar G {{ token TOP {{ {calls} }} }}")).is_ok());
}

#[test]
fn code_is_skipped_in_linear_time() {
    let many = |piece: &str| piece.repeat(200_000);
    for code in [
        many("<"),
        many("«"),
        many("a <= "),
        many("<") + "$a;\n>",
        many("my token wrong { * } "),
        many("class (<) "),
        many("class of of of "),
        many("class (") + &many(")"),
        format!("q<{0} {0} >{1}", many("<"), many(">")),
    ] {
        let source = format!("grammar G {{ token TOP {{ a }} }}\n{code}");
        assert!(Grammar::new(&source).is_ok(), "{code:.20}");
    }
}

#[test]
fn what_was_expected_is_written_as_raku() {
    let error = Grammar::new(r#"grammar G { token TOP { "\e\$'\n" } }"#).unwrap().parse("");
    assert_eq!(error.unwrap_err().failure().unwrap().expected(), [r#""\x[1B]\$'\n""#]);
}

#[test]
fn deep_texts_parse_and_print_or_are_refused() {
    let (grammar, nested) =
        (Grammar::new(JSON).unwrap(), |depth| "[".repeat(depth) + &"]".repeat(depth));
    let text = nested(100_000);
    let (tree, mut json) = (grammar.parse(&text).unwrap(), Vec::new());
    tree.root().write_json(&mut json).unwrap();
    assert_eq!(json.iter().filter(|&&byte| byte == b'[').count(), 100_000 + 1);
    assert_eq!(tree.root().to_string().lines().count(), 100_001);
    assert_eq!(tree.root().fold(|_, made: Vec<u32>| 1 + made.iter().sum::<u32>()), 100_001);
    assert!(
        matches!(grammar.parse(&nested(10_000_000)), Err(MatchError::Limit(why)) if why.contains("nests too deeply"))
    );
    assert!(grammar.parse("[]").is_ok());
}

#[test]
fn a_tree_may_be_far_larger_than_its_text() {
    let grammar = Grammar::new("grammar G { token TOP { ((((((((.))))))))* } }").unwrap();
    assert_eq!(grammar.parse(&"a".repeat(100_000)).unwrap().root().all(0).count(), 100_000);
}

#[test]
fn matches_of_every_size_keep_their_places() {
    // On both sides of what one word can hold: a length, descendants, and a tag.
    let grammar = Grammar::new("grammar G { regex TOP { (\\w+) ' ' ((.)*) (.) } }").unwrap();
    for (first, second) in [(2047, 1023), (2048, 1024), (1, 2046), (1, 2048)] {
        let text = format!("{} {}c", "a".repeat(first), "b".repeat(second));
        let tree = grammar.parse(&text).unwrap();
        let ranges: Vec<_> = tree.root().children().map(|child| child.range()).collect();
        let last = text.len() - 1;
        assert_eq!(ranges, [0..first, first + 1..last, last..last + 1]);
        assert_eq!(tree.root().get(1).unwrap().children().count(), second);
    }
    let (regex, text) = (Regex::new(&"(a)".repeat(1030)).unwrap(), "a".repeat(1030));
    let tree = regex.find(&text).unwrap().unwrap();
    assert!((0..1030).all(|at| tree.root().get(at).unwrap().range() == (at..at + 1)));
}

#[test]
fn mistakes_are_named_with_their_place() {
    let messages = [
        "grammar G { token TOP { <a> }; token a { <TOP> x } }",
        "grammar G { token TOP { a-z } }",
        "grammar G { token TOP { \\bword } }",
        "grammar G { token TOP { <?{ is-prime($/) }> } }",
        "grammar G { token TOP { $crlf } }",
        "grammar G { token TOP { [ a } }",
        "grammar G { token top { a } }",
        "class C { }",
    ];
    insta::assert_snapshot!(messages.map(refusal).join("\n"));
    assert!(Grammar::new("grammar G { token TOP { a }; token unused { $crlf } }").is_ok());
}

#[test]
fn ambiguous_loops_end_beside_backreferences_conjunctions_and_huge_counts() {
    let text = "a".repeat(60);
    for pattern in [
        "^ (a) [ a || aa ]* $0 <[bc]>",
        "^ [ (a) || a ]* $<x>=[ a+ ]+ $<x> <[bc]>",
        "^ [ [ a || aa ]* & [ a+ ]+ ] <[bc]>",
        "^ [ [ a || aa ] ** 0..60000 ] ** 0..60000 <[bc]>",
    ] {
        let grammar = Grammar::new(&format!("grammar G {{ regex TOP {{ {pattern} }} }}")).unwrap();
        assert_eq!(grammar.parse(&text).unwrap_err().failure().unwrap().offset(), 60, "{pattern}");
        assert!(grammar.parse(&format!("{text}b")).is_ok(), "{pattern}");
    }
}

#[test]
fn a_long_list_of_words_overlooks_marks() {
    let word = |number: u32| format!("{number:b}").replace('0', "a").replace('1', "e") + "no";
    let words: Vec<String> = (0..1000).map(word).collect();
    let source = format!("grammar G {{ token TOP {{ :i :m [ {} ] }} }}", words.join(" | "));
    let grammar = Grammar::new(&source).unwrap();
    assert!(grammar.parse("ÉåeNo\u{302}\u{332}").is_ok());
    assert!(grammar.parse("Éåenö").is_ok());
    assert_eq!(grammar.parse("Éåenu").unwrap_err().failure().unwrap().line(), 1);
}
