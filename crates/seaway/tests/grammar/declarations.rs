//! What published grammars declare around their rules. Whether a text parses is Rakudo's answer.

use seaway::grammar::{Grammar, MatchError};

use super::{folder, seaway};

fn grammar(before: &str, rules: &str) -> Result<Grammar, seaway::Error> {
    Grammar::new(&format!("{before}\ngrammar G {{ {rules} }}"))
}

#[test]
fn constants_and_lists_of_words_are_matched() {
    for (before, top, accepted, rejected) in [
        ("my @units = <m mm km>;", r"\d @units", "1mm", "1g"),
        ("my @units = <m mm>;", "@units m", "mmm", "mm"),
        ("my @units = <m mm>;", "[ x || @units ] m", "mm", "mmm"),
        ("my @units = 'm', 'mm';", "<@units>", "mm", "mmm"),
        ("constant @ops is export = ('+', '**',);", "@ops+", "**+", "*"),
        ("constant YES = <yes on>;", ":i @(YES)", "ON", "off"),
        ("my Str $dash = '-';", "a $dash b", "a-b", "ab"),
        ("constant DOT = '.';", "a $(DOT) b", "a.b", "axb"),
        ("my constant WIDTH = 3;", r"\d ** {WIDTH}", "123", "12"),
        ("constant $long = 'ab';", "a | $long", "ab", "b"),
        ("constant C = 'a'; module M { my constant C = 'b'; }", "$(C)", "a", "b"),
        ("my %h = <\n  \\> a\n  } b\n>; sub f(@a) { [<=] @a }; 1 > 0;", "a", "a", "b"),
        (r#"sub f { s/a/{ "</b>" }/ }"#, "a", "a", "b"),
    ] {
        let grammar = grammar(before, &format!("token TOP {{ {top} }}")).unwrap();
        assert!(grammar.parse(accepted).is_ok() && grammar.parse(rejected).is_err(), "{top}");
    }
}

#[test]
fn a_variable_that_code_may_change_is_refused() {
    for (before, rules) in [
        ("my @k = <a b>; @k.push('c');", "token TOP { @k }"),
        ("my @k = <a b>.reverse;", "token TOP { @k }"),
        ("my @k = <a b>;", "token TOP { { @k.pop } @k }"),
        ("my $k = 'a';", "token TOP { $k }; method set($to) { $k = $to }"),
        ("my $k = 'a' if rand > 0.5;", "token TOP { $k }"),
        ("my @k = <a+ b>;", "token TOP { <@k> }"),
    ] {
        assert!(grammar(before, rules).unwrap_err().to_string().contains("runs no Raku"));
    }
}

#[test]
fn a_parent_is_found_in_the_module_around_it() {
    let folder = folder(&[
        ("lib/Link.rakumod", b"class Link { grammar Base { token TOP { a } } }"),
        ("g.raku", b"grammar G is Link::Base { }"),
    ]);
    assert_eq!(seaway(&folder, &["parse", "g.raku", "-I", "lib"], "a").0, 0);
}

#[test]
fn arguments_may_have_names() {
    let run = "token run($of = 'a', :$n = 1, :end($last) = '') { $of ** {$n} $last }";
    for (call, text) in [
        ("<run(:n(2))>", "aa"),
        ("<run(n => 2, 'b')>", "bb"),
        ("<run: 'b', :end<;>, :other>", "b;"),
        (":my $n = 3; <run(:$n)>", "aaa"),
    ] {
        let grammar = grammar("", &format!("token TOP {{ {call} }}; {run}")).unwrap();
        assert!(grammar.parse(text).is_ok() && grammar.parse("a").is_err(), "{call}");
    }
}

#[test]
fn methods_that_only_die_or_compute_need_not_run() {
    let rules = r#"
        token TOP { <digit> { make self.double($/) } [ ';' || <.want('an end')> ] }
        method double($m) { my $n = +$m; return 2 * $n }
        method want($what) { self.stop(self.pos, "missing $what") }
        method stop($at, $why) { die "$why at $at" }"#;
    let dying = grammar("", rules).unwrap();
    assert!(dying.parse("1;").is_ok());
    assert_eq!(dying.parse("1").unwrap_err().to_string(), "1:2: missing an end");
    for body in ["$*depth++", "die 'no' if rand > 0.5", "self.step"] {
        let rules = format!("token TOP {{ a {{ self.step }} }}; method step {{ {body} }}");
        assert!(grammar("", &rules).is_err(), "{body}");
    }
}

#[test]
fn an_unknown_rule_is_an_error_once_it_is_reached() {
    let source = "grammar G { token TOP { <word> || <wrod> }; token word { a } }";
    let grammar = Grammar::new(source).unwrap();
    assert_eq!(grammar.warnings()[0].help(), Some("did you mean `word`?"));
    assert!(grammar.parse("a").is_ok());
    assert!(matches!(grammar.parse("b"), Err(MatchError::UnknownRule(_))));
    let (status, _, errors) = seaway(folder(&[("g", source.as_bytes())]), &["parse", "g"], "b");
    assert_eq!(status, 2);
    assert!(errors.contains("reached the unknown rule `wrod`"), "{errors}");
}

#[test]
fn a_failure_lists_what_dropped_branches_expect() {
    // The last pair of branches is too large for a deterministic automaton.
    for (top, text, expected) in [
        ("[ a || b ] c | [ a || d ] e", "x", &["'a'", "'b'", "'d'"][..]),
        ("a [ b || c ] d | a [ b || e ] f", "abx", &["'d'", "'f'"]),
        ("a [ b || { die 'no' } ] d | a e", "ax", &["'b'", "'e'"]),
        ("a+ b c | a | a a+ <?before d>", "abx", &["'c'"]),
        (r"(\w) <?{ $0 < 5 }> ':' | [ a || b ] c", "ax", &["':'", "'c'"]),
        ("x <[ab]>* a <[ab]> ** 14 c | y? x d", "z", &["'x'", "'y'"]),
    ] {
        let error =
            grammar("", &format!("token TOP {{ {top} }}")).unwrap().parse(text).unwrap_err();
        assert_eq!(error.failure().unwrap().expected(), expected, "{top}");
    }
}
