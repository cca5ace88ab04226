//! Random grammars, held against Rakudo's trees. `SEAWAY_CASES=2000` runs more.
//!
//! Rakudo has faults, which the manual lists. So each grammar also has a *guarded* spelling, which
//! means the same and stays clear of them. Rakudo is given that one where the two disagree.

use std::process::Command;

use fastrand::Rng;
use seaway::grammar::{Grammar, Match};

/// Prints the outline of each text's tree, for each line of a grammar and its texts.
const JUDGE: &str = r#"
use MONKEY-SEE-NO-EVAL;
sub outline($m) {
    my @parts = $m.caps.grep(*.key ne 'unseen').map({ "{.key}={outline .value}" }).sort;
    "{$m.from}..{$m.to}(@parts.join(' '))"
}
for @*ARGS[0].IO.lines {
    my ($source, @texts) = .split("\t");
    my $grammar = EVAL "my $source";
    say @texts.map({ with try $grammar.parse($_) { outline $_ } else { '-' } }).join("\t");
}
"#;

/// Rules that Rakudo gets wrong, their guarded spelling, a text, and the tree of `x`.
const FAULTS: [[&str; 4]; 9] = [
    ["token x { a* % c b | c }", "token x { [ a+ % c ]? b | c }", "acab", "0..4()"],
    ["token x { a ** 0..3 | (aa) }", "token x { a ** 0..3 <?> | (aa) }", "aaa", "0..3()"],
    ["token x { (a ** 2..* b) | a }", "token x { (a a+ b) | a }", "aaab", "0..4(0=0..4())"],
    ["token x { a+ b* | (aba) }", "token x { a+ <?> b* | (aba) }", "abaa", "0..3(0=0..3())"],
    [
        "token x { a | (<?before a {}> a+) }",
        "token x { a | (<?before a <.stop>> a+) }",
        "aa",
        "0..1()",
    ],
    ["token x { a+ % [ b | bc ] }", "token x { a [ [ b | bc ] a ]* }", "abca", "0..4()"],
    ["token x { a ~ c [ b | bb ] }", "token x { a [ b | bb ] c }", "abbc", "0..4()"],
    ["token x { [ b | bb ] ** {1} }", "token x { [ b | bb ] ** 1 }", "bb", "0..2()"],
    [
        "regex x { <.y>+ c }; regex y { <-[a]>+ }",
        "regex x { <unseen=.y>+ c }; regex y { <-[a]>+ }",
        "ccbb",
        "0..2()",
    ],
];

#[rustfmt::skip]
const ATOMS: [&str; 14] = [
    "a", "a", "b", "c", "ab", "'abc'", "[:i A]", "<[ab]>", "<[a..b]>", "<-[a]>", r"\w", ".",
    "<alpha>", "<lower>",
];

/// Patterns in both spellings. `P` is any pattern, `S` a separator, and `R` a call of any rule.
/// Each takes some text, since Rakudo would repeat an empty round for ever. No text has a `z`.
const FORMS: [[&str; 2]; 40] = [
    ["P P"; 2],
    ["P P"; 2],
    ["P P"; 2],
    ["P R"; 2],
    ["P R"; 2],
    ["P $"; 2],
    ["[ P | P ]"; 2],
    ["[ P | P ]"; 2],
    ["[ P | P | P ]"; 2],
    ["[ P | P ]: P"; 2],
    ["( P | P )"; 2],
    ["[ P || P ]"; 2],
    ["[ P & P ]", "[ z | [ P & P ] ]"],
    ["[ :r P P ]"; 2],
    ["[ :!r P P ]"; 2],
    ["( P )"; 2],
    ["$<n>=[ P P ]"; 2],
    ["P [ P ]?"; 2],
    ["P [ P ]??"; 2],
    ["P [ P ]*", "P <?> [ <?> P ]*"],
    ["P [ P ]*?", "P <?> [ <?> P ]*?"],
    ["P [ P ]*!", "P <?> [ <?> P ]*!"],
    ["[ P ]+", "[ P ]+ <?>"],
    ["( P )+", "( P )+ <?>"],
    ["[ P ]+?", "[ P ]+? <?>"],
    ["[ P ]+:", "[ P ]+: <?>"],
    ["[ P ] ** 2"; 2],
    ["[ P ] ** 1..3", "[ P ] ** 1..3 <?>"],
    ["P [ P ] ** 0..2", "P [ P ] ** 0..2 <?>"],
    ["[ P ]+ % [ S ]", "[ P ]+ % [ S ] <?>"],
    ["[ P ]+? % [ S ]", "[ P ]+? % [ S ] <?>"],
    ["[ P ]+ %% [ P ]", "[ P ]+ %% [ P ] <?>"],
    ["P [ P ]* % [ S ]", "P [ [ P ]+ % [ S ] <?> ]?"],
    ["P {} P", "P <.stop>: P"],
    ["<?before P > P", "[ z | <?before P <.stop>: > ] P"],
    ["<!before P > P", "[ z | <!before P > ] P"],
    ["P <?[ab]> P", "P [ z | <?[ab]> ] P"],
    ["P <![a]> P", "P [ z | <![a]> ] P"],
    ["P <!y> P", "P [ z | <!y> ] P"],
    ["P <!after ab > P", "P [ z | <!after ab > ] P"],
];

/// A pattern in both spellings. No spelling has Rakudo rank a `|` in a separator, so it gets none.
fn pattern(rng: &mut Rng, callees: &[&str], depth: u32, is_separator: bool) -> [String; 2] {
    if depth == 0 {
        return match rng.choice(callees).map(|rule| (rule, rng.u8(..9))) {
            Some((rule, 0)) => [format!("<.{rule}>"), format!("<unseen=.{rule}>")],
            Some((rule, 1 | 2)) => [(); 2].map(|()| format!("<{rule}>")),
            _ => [rng.choice(ATOMS).unwrap(); 2].map(str::to_owned),
        };
    }
    let forms = FORMS.into_iter().filter(|form| !(is_separator && form[0].contains(" | ")));
    let form = rng.choice(Vec::from_iter(forms)).unwrap();
    let parts = form[0].matches(is_hole).map(|hole| match (hole, rng.u32(..depth)) {
        ("R", _) => [rng.choice(["<x>", "<p>", "<y>"]).unwrap(); 2].map(str::to_owned),
        (_, depth) => pattern(rng, callees, depth, is_separator || hole == "S"),
    });
    let parts = Vec::from_iter(parts);
    [0, 1].map(|spelling| {
        let fillings = parts.iter().map(|part| &*part[spelling]).chain([""]);
        form[spelling].split(is_hole).zip(fillings).flat_map(<[_; 2]>::from).collect()
    })
}

fn is_hole(sign: char) -> bool {
    matches!(sign, 'P' | 'S' | 'R')
}

/// The rules of a grammar, in both spellings.
fn rules(rng: &mut Rng) -> [String; 2] {
    let mut rules = [(); 2].map(|()| "proto token p {*};".to_owned());
    let callers: [(&str, &[&str]); 4] =
        [("x", &["p", "y"]), ("p:sym<a>", &["y"]), ("p:sym<b>", &["y"]), ("y", &[])];
    for (name, callees) in callers {
        let kind = rng.choice(["regex", "token"]).unwrap();
        for (rules, body) in rules.iter_mut().zip(pattern(rng, callees, 3, false)) {
            *rules += &format!(" {kind} {name} {{ {body} }};");
        }
    }
    rules
}

fn grammar(top: &str, rules: &str) -> String {
    format!("grammar G {{ token TOP {{ {top} }}; token stop {{ {{}} }}; {rules} }}")
}

fn outline(node: Match) -> String {
    let part = |child: Match| format!("{}={}", child.keys().next().unwrap(), outline(child));
    let mut parts: Vec<_> = node.children().map(part).collect();
    parts.sort();
    format!("{:?}({})", node.range(), parts.join(" "))
}

/// The outlines for a case: a grammar and its texts, with tabs between them.
fn seaway(case: &str) -> String {
    let mut fields = case.split('\t');
    let grammar = Grammar::new(fields.next().unwrap()).unwrap();
    Vec::from_iter(fields.map(|text| outline(grammar.parse(text).unwrap().root()))).join("\t")
}

fn rakudo<'a>(cases: impl Iterator<Item = &'a String>) -> Vec<String> {
    let cases = Vec::from_iter(cases.map(String::as_str));
    let folder = super::folder(&[("cases", cases.join("\n").as_bytes())]);
    let output = Command::new("raku").args(["-e", JUDGE, "cases"]).current_dir(&folder).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers = Vec::from_iter(str::from_utf8(&output.stdout).unwrap().lines().map(String::from));
    assert_eq!(answers.len(), cases.len());
    answers
}

#[test]
#[ignore = "needs rakudo"]
fn random_grammars_give_rakudos_trees() {
    let count = std::env::var("SEAWAY_CASES").map_or(20, |count| count.parse().unwrap());
    let cases = Vec::from_iter((0..count).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let rules = rules(&mut rng);
        let letter = |at| if at % 13 == 0 { '\t' } else { rng.choice(*b"aabbc").unwrap().into() };
        let texts = String::from_iter((0..4 * 13).map(letter));
        rules.map(|rules| grammar("[ <x> || . ]*", &rules) + &texts)
    }));
    let answers = rakudo(cases.iter().map(|[plain, _]| plain));
    let pairs = cases.iter().zip(answers).filter(|([plain, _], answer)| seaway(plain) != *answer);
    let disputed = Vec::from_iter(pairs.map(|(case, _)| case));
    println!("{} of {count} need their guarded spelling", disputed.len());
    let answers = rakudo(disputed.iter().map(|[_, guarded]| guarded));
    let differences = disputed.iter().zip(answers).filter_map(|([plain, _], expected)| {
        let found = seaway(plain);
        (found != expected).then(|| format!("{plain}\n  {found}\n  {expected}"))
    });
    let differences = Vec::from_iter(differences);
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

/// Each fault's case in one of its spellings, and the right outline.
fn faults(spelling: usize) -> (Vec<String>, Vec<String>) {
    let case = |fault @ [.., text, tree]: [&str; 4]| {
        let top = grammar("<x> .*", fault[spelling]);
        (format!("{top}\t{text}"), format!("0..{}(x={tree})", text.len()))
    };
    FAULTS.into_iter().map(case).unzip()
}

#[test]
fn rakudos_faults_are_not_copied() {
    let (cases, expected) = faults(0);
    assert_eq!(Vec::from_iter(cases.iter().map(|case| seaway(case))), expected);
}

#[test]
#[ignore = "needs rakudo"]
fn rakudo_gives_those_trees_for_the_guarded_spellings() {
    let (cases, expected) = faults(1);
    assert_eq!(rakudo(cases.iter()), expected);
}
