//! Random patterns, grammars and texts, over an alphabet small enough that they often match.

use fastrand::Rng;

/// Atoms that take one character, in Raku's notation and in Perl's.
const CHARACTERS: [(&str, &str); 14] = [
    ("a", "a"),
    ("a", "a"),
    ("b", "b"),
    ("c", "c"),
    ("é", "é"),
    ("' '", " "),
    (".", "(?s:.)"),
    (r"\w", r"\w"),
    (r"\d", r"\d"),
    (r"\s", r"\s"),
    (r"\N", "."),
    ("<[ab]>", "[ab]"),
    ("<-[a]>", "[^a]"),
    ("[:i <[a..c€]>]", "(?i:[a-c€])"),
];
const ANCHORS: [(&str, &str); 4] =
    [("^", r"\A"), ("$", r"\z"), ("<<", r"\b{start}"), (">>", r"\b{end}")];
/// Quantifiers, and whether each allows no round at all.
const QUANTIFIERS: [(&str, &str, bool); 9] = [
    ("*", "*", true),
    ("+", "+", false),
    ("?", "?", true),
    ("*?", "*?", true),
    ("+?", "+?", false),
    ("??", "??", true),
    (" ** 2", "{2}", false),
    (" ** 1..5", "{1,5}", false),
    (" **? 2..*", "{2,}?", false),
];
/// What the compiler has shortcuts for.
const SHAPES: [&str; 7] = [
    "< a ab aab b >",
    "[:i < A aB b É >]",
    "[ [:i aB] | ab | B ]",
    "[ <-[a]> | aa ]*: ",
    r"[ a . || \N ]+: ",
    "[ <!before ab> . ] **: 2..* ",
    "[ <-[ab]> || (a) b ]*: ",
];
const PIECES: [&str; 16] =
    ["a", "a", "a", "b", "b", "c", "ab", "aaaaaa", " ", "\n", "\r\n", "é", "€", "1", "B", "~"];

pub struct Generator {
    rng: Rng,
    captures: u32,
    /// Whether there is something for which no bound on time is promised.
    can_blow_up: bool,
    /// The rules that may be called.
    rules: &'static [&'static str],
}

/// A piece of a pattern in both notations, and whether it can be empty.
struct Shared(String, String, bool);

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), captures: 0, can_blow_up: false, rules: &[] }
    }

    /// A text for the pattern or grammar that was made last.
    pub fn text(&mut self) -> String {
        let kinds = self.rng.usize(4..=PIECES.len());
        let longest = self.rng.usize(..=60);
        let text: String =
            (0..self.rng.usize(..=longest)).map(|_| self.pick(&PIECES[..kinds])).collect();
        text.chars().take(if self.can_blow_up { 6 } else { usize::MAX }).collect()
    }

    /// Several such texts, of which the last two have characters of several code points.
    pub fn texts(&mut self, count: usize) -> Vec<String> {
        let mut texts: Vec<_> = (0..count).map(|_| self.text()).collect();
        for text in &mut texts[count - 2..] {
            *text =
                text.replace('é', "e\u{301}").replace("ba", "b\u{301}").replace("bb", "a\u{301}");
        }
        texts
    }

    /// A pattern that means the same in Raku's notation and in Perl's.
    pub fn shared_pattern(&mut self) -> (String, String) {
        let Shared(raku, perl, _) = self.shared(4, true);
        (raku, perl)
    }

    fn shared(&mut self, depth: u32, may_capture: bool) -> Shared {
        let plain =
            |(raku, perl): (&str, &str), is_empty| Shared(raku.into(), perl.into(), is_empty);
        match if depth == 0 { 0 } else { self.rng.u32(..12) } {
            0 | 1 => plain(self.pick(&CHARACTERS), false),
            2 => plain(self.pick(&ANCHORS), true),
            3..=6 => {
                let (a, b) =
                    (self.shared(depth - 1, may_capture), self.shared(depth - 1, may_capture));
                Shared(format!("{} {}", a.0, b.0), a.1 + &b.1, a.2 && b.2)
            }
            7 => {
                let (a, b) =
                    (self.shared(depth - 1, may_capture), self.shared(depth - 1, may_capture));
                Shared(format!("[{} || {} ]", a.0, b.0), format!("(?:{}|{})", a.1, b.1), a.2 || b.2)
            }
            8 if may_capture => {
                let Shared(raku, perl, is_empty) = self.shared(depth - 1, true);
                self.captures += 1;
                Shared(
                    format!("$<n{}>=[{raku} ]", self.captures),
                    format!("(?<n{}>{perl})", self.captures),
                    is_empty,
                )
            }
            // The two differ on loops whose rounds can be empty.
            _ => match (self.shared(depth - 1, false), self.pick(&QUANTIFIERS)) {
                (Shared(raku, perl, false), count) => Shared(
                    format!("[{raku} ]{}", count.0),
                    format!("(?:{perl}){}", count.1),
                    count.2,
                ),
                (body, _) => body,
            },
        }
    }

    /// A pattern with any of the notation.
    pub fn pattern(&mut self) -> String {
        let source = self.any(4);
        self.can_blow_up = ["&", "$0", "$<n> "].iter().any(|sign| source.contains(sign));
        source
    }

    pub fn grammar(&mut self) -> String {
        (self.rules, self.can_blow_up) = (&["x", "y", "p"], true);
        let mut source =
            format!("grammar G {{ regex TOP {{ [ {} || . ]* }} proto token p {{*}}\n", self.any(2));
        for name in ["x", "y", "p:sym<a>", "p:sym<ab>", "p:sym<b>"] {
            let (kind, first) =
                (self.pick(&["regex", "token", "rule"]), self.pick(&["a", "<[ab]>", "b", ".", ""]));
            source += &format!("{kind} {name} {{ {first} {} }}\n", self.any(3));
        }
        source + "}"
    }

    fn any(&mut self, depth: u32) -> String {
        let Some(inner) = depth.checked_sub(1) else { return self.leaf() };
        let (a, b) = (self.any(inner), self.any(inner));
        match self.rng.u32(..24) {
            0..=2 => self.leaf(),
            3..=8 => format!("{a} {b}"),
            9..=10 => format!("[{a} || {b} ]"),
            11..=12 => format!("[{a} | {b} ]"),
            13 => format!("[{a} | {b} | {} ]:", self.any(inner)),
            14..=15 => format!("({a} )"),
            16 => format!("$<n>=[{a} ]"),
            17 => format!("<{} {a} >", self.pick(&["?before", "!before", "before"])),
            18 => format!("[{a} ]{} {} [{b} ]", self.quantifier(), self.pick(&["%", "%%"])),
            19 if self.rng.bool() => format!("[{a} & {b} ]"),
            19 => format!("[:r {a} {b} ]"),
            _ => format!("[{a} ]{}", self.quantifier()),
        }
    }

    fn leaf(&mut self) -> String {
        match self.rng.u32(..16) {
            0..=4 if !self.rules.is_empty() => {
                format!("<{}{}>", self.pick(&["", "", ".", "z="]), self.pick(self.rules))
            }
            5 => self
                .pick(&["^", "$", "^^", "$$", "<<", "»", "<.ws>", "<?after a>", r"<!after \w+ b>"])
                .into(),
            6 => self
                .pick(&["$0", "$<n> ", "<(", "[ )> ]", "{}", r"\n", "ab", "'a b'", "<.ident>"])
                .into(),
            7..=9 => format!("{}{}", self.pick(&CHARACTERS).0, self.quantifier()),
            10 => self.pick(&SHAPES).into(),
            _ => self.pick(&CHARACTERS).0.into(),
        }
    }

    fn quantifier(&mut self) -> &'static str {
        match self.rng.u32(..4) {
            0 => self.pick(&["*: ", "+: ", "?: ", " **: 2..3", " ** 0..40"]),
            _ => self.pick(&QUANTIFIERS).0,
        }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }
}
