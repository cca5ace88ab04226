//! Long texts with a few clusters, where a search changes back and forth between its two programs.

use fastrand::Rng;
use seaway_grammar::{Goal, Record};

use super::{Generator, may_stop, outline, pattern, searcher, seeds, spans, try_each_match};

const CLUSTERS: [&str; 10] = [
    "e\u{301}",
    "q\u{301}",
    "a\u{301}",
    "a\u{fe0f}",
    "1\u{fe0f}\u{20e3}",
    "❤\u{fe0f}",
    "👩\u{200d}👧",
    "🇩🇰",
    "\u{212a}",
    "\u{600}a",
];
/// Atoms that take some of those, or seem to.
const ATOMS: [&str; 9] =
    ["a", "K", "[:i k]", "[:m q]", "'q\u{301}'", "<[b q\u{301}]>", r"<[\w]-[q]>", "'❤'", "'👧'"];
const LITERALS: [&str; 6] = ["ab", "a+ c", "[:i aB]", "(a) <[ab]>", "b | aa | c", "b a*? c $"];

/// A pattern, and lines to search.
fn case(seed: u64) -> (String, String) {
    let (mut generator, mut rng) = (Generator::new(seed), Rng::with_seed(seed));
    let atom = rng.choice(ATOMS).unwrap();
    let source = match rng.u8(..4) {
        0 => format!("{atom} {}", rng.choice(LITERALS).unwrap()),
        1 => format!("{} {atom}", generator.shared_pattern().0),
        2 => generator.shared_pattern().0,
        _ => generator.pattern().replace("<[ab]>", atom),
    };
    let (mut text, rarity) = (String::new(), rng.u8(1..30));
    while text.len() < 3000 {
        let mut line = generator.text();
        if rng.u8(..rarity) == 0 {
            let at = line.floor_char_boundary(rng.usize(..=line.len()));
            line.insert_str(at, rng.choice(CLUSTERS).unwrap());
        }
        text += &(line + "\n");
    }
    (source, text + "a")
}

/// A pattern that ends by reading all the rest is searched as clusters up to the last of them.
#[test]
fn a_search_of_a_long_text_sees_each_cluster() {
    for seed in seeds() {
        let (source, text) = case(seed);
        if may_stop(&source) || source.contains('&') {
            continue;
        }
        let [direct, farsighted] = ["", "<?before .*: $ >"]
            .map(|end| searcher(pattern(&format!("[ {source} ] {end}"), Goal::Search)));
        let read = |root: Record| (root.range(), outline(root));
        let [found, expected] =
            [&direct, &farsighted].map(|it| try_each_match(it, text.as_bytes(), read).unwrap());
        assert_eq!(found, expected, "seed {seed}: /{source}/");
    }
}

#[test]
fn a_search_by_lines_sees_each_cluster() {
    for seed in seeds() {
        let (source, text) = case(seed);
        let by_lines = searcher(pattern(&source, Goal::SearchLines));
        let each = searcher(pattern(&format!("[ {source} ] <?before .?>"), Goal::Search));
        let mut expected = Vec::new();
        for line in text.lines() {
            let start = line.as_ptr().addr() - text.as_ptr().addr();
            let found = spans(&each, line.as_bytes());
            expected.extend(found.iter().map(|span| start + span.start..start + span.end));
            let next = by_lines.any(text.as_bytes(), start).unwrap();
            let has_match = next.is_some_and(|at| at <= start + line.len());
            assert_eq!(has_match, !found.is_empty(), "seed {seed}: /{source}/ on {line:?}");
        }
        assert_eq!(spans(&by_lines, text.as_bytes()), expected, "seed {seed}: /{source}/");
    }
}
