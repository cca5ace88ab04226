//! Random patterns and grammars, held against `regex` and PCRE2, and against the plainest way to
//! run them: the interpreter at `-O0`, with no choice point removed and no text skipped.
//!
//! `SEAWAY_CASES=50000 cargo test -p seaway-grammar --profile quick` runs more, and
//! `SEAWAY_FIRST_SEED` others.

mod clusters;
mod generate;
mod perl;

use std::fmt::Write;
use std::ops::Range;

use generate::Generator;
use seaway_engine::Engine;
use seaway_grammar::{Detail, Goal, Key, Matcher, Program, Record, Searcher, Stop, Strategy};
use seaway_ir::OptLevel;
use seaway_source::SourceFile;

const TEXTS_A_CASE: usize = 8;

fn seeds() -> Range<u64> {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = setting("SEAWAY_FIRST_SEED", 0);
    first..first + setting("SEAWAY_CASES", 100)
}

fn pattern(text: &str, goal: Goal) -> Program {
    println!("/{text}/");
    Program::patterns(&[text], goal, Default::default())
        .unwrap_or_else(|error| panic!("/{text}/: {}", error.message))
}

fn grammar(text: &str) -> Result<Program, String> {
    let source = SourceFile::new("grammar", text).into_owned();
    Program::grammar(source, None, "TOP", &mut |_| None).map_err(|error| error.message.to_string())
}

fn native(program: Program) -> Matcher {
    Matcher::new(program, Engine::Native, OptLevel::Full)
}

fn searcher(program: Program) -> Searcher {
    Searcher::new(program, Engine::Native, OptLevel::Full)
}

fn plainest(program: Program) -> Searcher {
    Searcher::new(program, Engine::Interpreter, OptLevel::None)
}

/// A searcher for each strategy that takes a program, and one that picks for itself.
fn strategies(
    program: &Program,
    sample: &[u8],
) -> impl Iterator<Item = (Option<Strategy>, Searcher)> {
    let forced =
        move |strategy| Some((Some(strategy), searcher(program.clone()).forced(strategy, sample)?));
    Strategy::ALL.into_iter().filter_map(forced).chain([(None, searcher(program.clone()))])
}

fn try_each_match<T>(
    searcher: &Searcher,
    text: &[u8],
    mut read: impl FnMut(Record) -> T,
) -> Result<Vec<T>, Box<Stop>> {
    let mut search = searcher.search(text, 0);
    let trees = std::iter::from_fn(|| search.next_tree().transpose());
    trees.map(|tree| Ok(read(tree?.root(text)))).collect()
}

fn each_match<T>(searcher: &Searcher, text: &[u8], read: impl FnMut(Record) -> T) -> Vec<T> {
    try_each_match(searcher, text, read).unwrap()
}

fn spans(searcher: &Searcher, text: &[u8]) -> Vec<Range<usize>> {
    let mut search = searcher.search(text, 0);
    std::iter::from_fn(|| search.next_span().unwrap()).collect()
}

fn outline(record: Record) -> String {
    let mut text = format!("{}@{:?}(", record.tag(), record.range());
    record.children().for_each(|child| write!(text, "{} ", outline(child)).unwrap());
    text + ")"
}

/// No bound is promised for a backreference, and now and then one runs out of memory.
fn may_stop(source: &str) -> bool {
    source.contains("$0") || source.contains("$<n> ")
}

/// Checks that every strategy gives the trees that the interpreter does, and their spans.
fn compare_strategies(program: &Program, source: &str, texts: &[impl AsRef<[u8]>]) {
    let read = |root: Record| (root.range(), outline(root));
    let plain = plainest(program.clone());
    let answers: Vec<_> =
        texts.iter().map(|text| try_each_match(&plain, text.as_ref(), read)).collect();
    for (strategy, searcher) in strategies(program, texts[0].as_ref()) {
        for (text, expected) in texts.iter().map(AsRef::as_ref).zip(&answers) {
            let case = || format!("{strategy:?}: /{source}/ on \"{}\"", text.escape_ascii());
            let (found, expected) = match (try_each_match(&searcher, text, read), expected) {
                (Err(_), _) | (_, Err(_)) if may_stop(source) => continue,
                (found, expected) => (found.unwrap(), expected.as_ref().unwrap()),
            };
            assert_eq!(&found, expected, "{}", case());
            let ranges: Vec<_> = found.into_iter().map(|tree| tree.0).collect();
            assert_eq!(spans(&searcher, text), ranges, "spans, {}", case());
            assert_eq!(searcher.any(text, 0).unwrap().is_some(), !ranges.is_empty(), "{}", case());
        }
    }
}

/// Checks that every way to run a grammar gives the same tree.
fn compare_engines(program: &Program, source: &str, texts: &[String]) {
    let plain = Matcher::new(program.clone(), Engine::Interpreter, OptLevel::None);
    let others =
        [("fast", native(program.clone())), ("careful", native(program.clone()).careful())];
    let tree = |matcher: &Matcher, text: &[u8]| {
        Ok::<_, Stop>(matcher.parse(text)?.map(|tree| outline(tree.root(text))))
    };
    for text in texts {
        let expected = tree(&plain, text.as_bytes());
        for (name, matcher) in &others {
            match (tree(matcher, text.as_bytes()), expected.clone()) {
                (Err(_), _) | (_, Err(_)) if may_stop(source) => {}
                (found, expected) => {
                    assert_eq!(found, Ok(expected.unwrap()), "{name} code of {source} on {text:?}")
                }
            }
        }
    }
}

#[test]
fn patterns_match_as_the_regex_crate_does() {
    for seed in seeds() {
        let mut generator = Generator::new(seed);
        let (raku, perl) = generator.shared_pattern();
        let (ours, theirs) =
            (searcher(pattern(&raku, Goal::Search)), regex::Regex::new(&perl).unwrap());
        for _ in 0..TEXTS_A_CASE {
            let text = generator.text().replace('\r', "");
            let found = each_match(&ours, text.as_bytes(), |root| {
                let name = |child: &Record| match &ours.matcher().tags()[child.tag()].keys[0] {
                    Key::Name(name) => name.clone(),
                    Key::Number(_) => unreachable!("the captures all have names"),
                };
                let mut captures: Vec<_> =
                    root.children().map(|child| (name(&child), child.range())).collect();
                captures.sort_by(|a, b| a.0.cmp(&b.0));
                (root.range(), captures)
            });
            // Unlike the crate's iterator, Raku takes an empty match just after another match.
            let (mut expected, mut from) = (Vec::new(), 0);
            while let Some(all) =
                (from <= text.len()).then(|| theirs.captures_at(&text, from)).flatten()
            {
                let names = theirs.capture_names().flatten();
                let mut captures: Vec<_> = names
                    .filter_map(|name| Some((name.to_owned(), all.name(name)?.range())))
                    .collect();
                captures.sort_by(|a, b| a.0.cmp(&b.0));
                let range = all.get_match().range();
                from = range.end
                    + if range.is_empty() {
                        text[range.end..].chars().next().map_or(1, char::len_utf8)
                    } else {
                        0
                    };
                expected.push((range, captures));
            }
            assert_eq!(found, expected, "/{raku}/ on {text:?}");
        }
    }
}

#[test]
fn patterns_match_alike_in_every_engine() {
    for seed in seeds() {
        let mut generator = Generator::new(seed);
        let source = generator.pattern();
        let texts = generator.texts(TEXTS_A_CASE);
        compare_strategies(&pattern(&source, Goal::Search), &source, &texts);
    }
}

#[test]
fn grammars_parse_alike_in_every_engine() {
    let mut compared = 0;
    for seed in seeds() {
        let mut generator = Generator::new(seed);
        let source = generator.grammar();
        println!("{source}");
        let program = match grammar(&source) {
            Err(message) if message.starts_with("left recursion") => continue,
            program => program.unwrap_or_else(|message| panic!("{source}: {message}")),
        };
        let texts = generator.texts(TEXTS_A_CASE);
        compare_engines(&program, &source, &texts);
        let detail = [Detail::None, Detail::Steps, Detail::Counts][seed as usize % 3];
        let [plain, careful] = [native(program.clone()), native(program).careful()]
            .map(|matcher| matcher.explain(texts[0].as_bytes(), detail).unwrap().offset);
        assert!(plain.max(careful) <= texts[0].len());
        compared += 1;
    }
    assert!(2 * compared > seeds().count());
}

#[test]
fn a_search_by_lines_finds_what_a_search_of_each_line_does() {
    for seed in seeds() {
        let mut generator = Generator::new(seed);
        let source = generator.pattern();
        let by_lines: Vec<_> = strategies(&pattern(&source, Goal::SearchLines), b"").collect();
        let each = plainest(pattern(&source, Goal::Search));
        for _ in 0..TEXTS_A_CASE {
            // A malformed byte must read as any other character of no class.
            let text = generator.text() + "a";
            let bytes: Vec<u8> =
                text.bytes().map(|byte| if byte == b'~' { 0xa9 } else { byte }).collect();
            let mut expected = Vec::new();
            for line in text.lines() {
                let offset = line.as_ptr().addr() - text.as_ptr().addr();
                let shifted =
                    |record: Record| record.range().start + offset..record.range().end + offset;
                expected.extend(each_match(&each, line.as_bytes(), shifted));
            }
            for (strategy, searcher) in &by_lines {
                assert_eq!(
                    spans(searcher, &bytes),
                    expected,
                    "{strategy:?}: /{source}/ on {text:?}"
                );
            }
        }
    }
}

/// Shapes that are rare among the random ones. The ranges are Rakudo's.
#[test]
fn a_backreference_sees_an_empty_round_whether_or_not_captures_are_kept() {
    let cases = [
        ("[ [ b $0 || (x*) ]: ] ** 2", "bb", 0..1),
        ("[ [ b $0 || (x*) ]: ] **: 2", "bb", 0..1),
        ("[ [ b $0 || (x*) ]: ] **: 0..2", "bb", 0..1),
    ];
    for (source, text, expected) in cases {
        for goal in [Goal::Search, Goal::SearchLines] {
            assert_eq!(
                spans(&searcher(pattern(source, goal)), text.as_bytes())[0],
                expected,
                "/{source}/"
            );
        }
    }
}

/// `TOP` has 2^40 ways to take nothing, and ends only if it remembers its failures.
#[test]
fn a_backreference_does_not_make_the_callers_of_its_rule_exponential() {
    for reader in ["$0?", "[ (a) $0 ]?", "[ $<n>=a $<n> ]*"] {
        let source = format!(
            "grammar G {{ regex TOP {{ [ [ <x> || a*? ] ** 0..40 || . ]* }}; regex x {{ {reader} }} }}"
        );
        let matcher = native(grammar(&source).unwrap());
        assert!(matcher.parse(b"z").unwrap().is_some(), "{source}");
    }
}

/// As in Rakudo, the best candidate that matches is final, even if nothing can follow it.
#[test]
fn what_follows_a_proto_does_not_choose_its_candidate() {
    let source = "grammar G { regex TOP { <p> a }; proto token p {*}
        regex p:sym<long> { a a+? }; token p:sym<short> { a } }";
    let matcher = native(grammar(source).unwrap());
    for (text, matches) in [("aa", false), ("aaa", true), ("aaaa", true)] {
        assert_eq!(matcher.parse(text.as_bytes()).unwrap().is_some(), matches, "{text}");
    }
}
