//! Random patterns in Perl's notation, held against PCRE2 and under every strategy.

use std::ops::Range;

use fastrand::Rng;
use seaway_grammar::{Dialect, Goal, Program, Searcher, Strategy};

use super::{TEXTS_A_CASE, compare_strategies, searcher, seeds};

const CHARACTERS: [&str; 22] = [
    "a",
    "a",
    "a",
    "b",
    "b",
    "c",
    "é",
    "ш",
    "€",
    " ",
    r"\n",
    r"\r",
    ".",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    "[ab]",
    "[^a]",
    r"[a-cé\d]",
    // Versions of PCRE2 differ on it where case is ignored.
    r"(?-i:\p{Lu})",
    "(?s:.)",
];
const WORDS: [&str; 6] = ["ab", "abc", "aab", "ba", "cab", "éш"];
const ASSERTIONS: [&str; 15] = [
    "^",
    "$",
    r"\b",
    r"\b",
    r"\B",
    r"\A",
    r"\z",
    r"\Z",
    "(?m:^)",
    "(?m:$)",
    "(?<=a)",
    r"(?<!\w)",
    "(?!b)",
    r"(?=\s|$)",
    "(?<=ab|c)",
];
const COUNTS: [&str; 10] = ["*", "*", "+", "+", "?", "?", "{2}", "{0,3}", "{1,4}", "{2,}"];
const PIECES: [&str; 18] = [
    "a", "a", "a", "b", "b", "c", "ab", "abc", "aaaa", " ", "\n", "é", "B", "1", "\r\n", "€", "Ш",
    "éш",
];

struct Generator {
    rng: Rng,
    /// How many groups have been opened, and those that have been closed.
    groups: u32,
    closed: Vec<u32>,
    /// Whether it may use what no automaton can do.
    is_irregular: bool,
}

impl Generator {
    fn pattern(&mut self, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf() };
        match self.rng.u32(..if self.is_irregular { 21 } else { 17 }) {
            0 | 1 => self.leaf(),
            2..=7 => self.pattern(inner) + &self.pattern(inner),
            8 | 9 => format!("(?:{}|{})", self.pattern(inner), self.pattern(inner)),
            10 => format!("(?:{}|{}|{})", self.leaf(), self.leaf(), self.pick(&["", "a", "ac"])),
            11 | 12 => {
                self.groups += 1;
                let number = self.groups;
                let group = format!("({})", self.pattern(inner));
                self.closed.push(number);
                group
            }
            13 => format!("(?i:{})", self.pattern(inner)),
            14..=16 => format!("(?:{}){}", self.pattern(inner), self.quantifier(self.is_irregular)),
            17 => format!("(?>{})", self.pattern(inner)),
            18 => format!("(?{}{})", self.pick(&["=", "!"]), self.pattern(inner)),
            19 if !self.closed.is_empty() => {
                let group = self.closed_group();
                format!("(?({group}){}|{})", self.pattern(inner), self.pattern(inner))
            }
            _ if self.closed.is_empty() => self.pick(&[r"\R", r"\X", r"\G"]).to_owned(),
            _ if self.rng.bool() => format!(r"\g{{{}}}", self.closed_group()),
            _ => format!("(?{})", self.closed_group()),
        }
    }

    fn leaf(&mut self) -> String {
        match self.rng.u32(..10) {
            0 | 1 => self.pick(&ASSERTIONS).to_owned(),
            2 | 3 => self.pick(&WORDS).to_owned(),
            4..=6 => format!("{}{}", self.pick(&CHARACTERS), self.quantifier(true)),
            _ => self.pick(&CHARACTERS).to_owned(),
        }
    }

    fn quantifier(&mut self, may_possess: bool) -> String {
        let greeds = ["", "", "", "?", "+"];
        format!("{}{}", self.pick(&COUNTS), self.pick(&greeds[..4 + usize::from(may_possess)]))
    }

    fn text(&mut self) -> String {
        let kinds = self.rng.usize(5..=PIECES.len());
        let longest = self.rng.usize(..=if self.is_irregular { 8 } else { 70 });
        (0..self.rng.usize(..=longest)).map(|_| self.pick(&PIECES[..kinds])).collect()
    }

    fn closed_group(&mut self) -> u32 {
        self.closed[self.rng.usize(..self.closed.len())]
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}

type Groups = Vec<Option<Range<usize>>>;

fn our_matches(searcher: &Searcher, text: &str) -> Vec<Groups> {
    let (mut search, mut groups) =
        (searcher.search(text.as_bytes(), 0), vec![None; searcher.groups().count()]);
    std::iter::from_fn(|| search.next_groups(&mut groups).unwrap().map(|_| groups.clone()))
        .collect()
}

/// There are none if PCRE2 meets one of its limits.
fn their_matches(regex: &pcre2::bytes::Regex, text: &str) -> Option<Vec<Groups>> {
    let (mut all, mut groups, mut from) = (Vec::new(), regex.capture_locations(), 0);
    while from <= text.len()
        && let Some(found) = regex.captures_read_at(&mut groups, text.as_bytes(), from).ok()?
    {
        all.push(
            (0..groups.len())
                .map(|group| groups.get(group).map(|(start, end)| start..end))
                .collect(),
        );
        let step = text[found.end()..].chars().next().map_or(1, char::len_utf8);
        from = found.end() + if found.start() == found.end() { step } else { 0 };
    }
    Some(all)
}

#[test]
fn patterns_match_as_in_pcre2_under_every_strategy() {
    for seed in seeds() {
        let is_irregular = seed % 3 == 0;
        let mut generator =
            Generator { rng: Rng::with_seed(seed), groups: 0, closed: Vec::new(), is_irregular };
        let source = generator.pattern(4);
        println!("{seed}: /{source}/");
        let dialect = Dialect { is_perl: true, ..Dialect::default() };
        let program = Program::patterns(&[&source], Goal::Search, dialect).unwrap();
        // Without its shortcuts, it is a plain backtracker.
        let settings = "(*UTF)(*UCP)(*NO_AUTO_POSSESS)(*NO_START_OPT)(*NO_DOTSTAR_ANCHOR)(*LIMIT_MATCH=200000)";
        let theirs = pcre2::bytes::Regex::new(&format!("{settings}{source}")).unwrap();
        let ours = searcher(program.clone());
        let texts: Vec<_> = (0..TEXTS_A_CASE).map(|_| generator.text()).collect();
        for text in &texts {
            if let Some(expected) = their_matches(&theirs, text) {
                assert_eq!(our_matches(&ours, text), expected, "/{source}/ on {text:?}");
            }
        }
        let mut texts: Vec<_> = texts.into_iter().map(String::into_bytes).collect();
        for byte in texts[1].iter_mut().filter(|byte| b"c ".contains(byte)) {
            *byte = generator.pick(&[0x88, 0xd1, 0xe2, 0xff]);
        }
        // Code is made for the first text that it sees, so this one brings on the inline decoding.
        texts.insert(
            0,
            "éш€".repeat(if is_irregular { 0 } else { 30 * (seed % 2) as usize }).into_bytes(),
        );
        compare_strategies(&program, &source, &texts);
    }
}

/// The first fills the lazy automaton's cache, and the second leaves many dead events of captures.
#[test]
fn automata_outlive_their_memory() {
    let mut rng = Rng::with_seed(0);
    for (source, length) in [("a[ab]{24}bb", 300_000), ("(?:(a?)(b?)(a?)(b?)(a)|(b))*", 5_000)] {
        let text: String = (0..length).map(|_| if rng.bool() { 'a' } else { 'b' }).collect();
        let dialect = Dialect { is_perl: true, ..Dialect::default() };
        let program = Program::patterns(&[source], Goal::Search, dialect).unwrap();
        let [lazy, careful] = [Strategy::Lazy, Strategy::Careful]
            .map(|strategy| searcher(program.clone()).forced(strategy, b"").unwrap());
        assert!(our_matches(&lazy, &text) == our_matches(&careful, &text), "/{source}/");
    }
}
