//! Random grammars, held against Rakudo's trees. `SEAWAY_CASES=2000` runs more.

use std::process::Command;

use fastrand::Rng;
use seaway::grammar::{Grammar, Match};

/// Prints the outline of each text's tree, for each line of a grammar and its texts.
const JUDGE: &str = r#"
use MONKEY-SEE-NO-EVAL;
sub outline($m) {
    my @parts = $m.caps.map({ "{.key}={outline .value}" }).sort;
    "{$m.from}..{$m.to}(@parts.join(' '))"
}
for @*ARGS[0].IO.lines {
    my ($source, @texts) = .split("\t");
    my $grammar = EVAL "my $source";
    say @texts.map({ with $grammar.parse($_) { outline $_ } else { '-' } }).join("\t");
}
"#;

fn outline(node: Match) -> String {
    let part = |child: Match| format!("{}={}", child.keys().next().unwrap(), outline(child));
    let mut parts: Vec<_> = node.children().map(part).collect();
    parts.sort();
    format!("{:?}({})", node.range(), parts.join(" "))
}

/// A pattern that takes some text, since Rakudo would repeat an empty round for ever.
fn pattern(rng: &mut Rng, rules: &[&str], depth: u32) -> String {
    const ATOMS: [&str; 10] = ["a", "a", "b", "c", "ab", "'abc'", "<[ab]>", "<-[a]>", r"\w", "."];
    let Some(depth) = depth.checked_sub(1) else {
        return match rng.choice(rules).filter(|_| rng.u8(..3) == 0) {
            Some(rule) => format!("<{}{rule}>", ["", "", "."][rng.usize(..3)]),
            None => rng.choice(ATOMS).unwrap().to_owned(),
        };
    };
    let [a, b] = [(); 2].map(|()| {
        let depth = rng.u32(..=depth);
        pattern(rng, rules, depth)
    });
    match rng.u8(..12) {
        0 | 1 => format!("{a} {b}"),
        2 | 3 => format!("[ {a} | {b} ]"),
        4 => format!("[ {a} || {b} ]"),
        5 => format!("( {a} )"),
        6 => format!("{a} [ {b} ]{}", rng.choice(["?", "*", "*?", " ** 0..2"]).unwrap()),
        7 => format!("[ {a} ]{}", rng.choice(["+", "+?", "+:", " ** 2"]).unwrap()),
        8 => format!("[ {a} ]+ % [ {b} ]"),
        9 => format!("<{}before {a} > {b}", rng.choice(["?", "!"]).unwrap()),
        10 => format!("{a} {{}} {b}"),
        _ => format!("$<n>=[ {a} {b} ]"),
    }
}

fn grammar(rng: &mut Rng) -> String {
    let mut source = "grammar G { token TOP { [ <x> || . ]* }; proto token p {*};".to_owned();
    let rules: [(&str, &[&str]); 4] =
        [("x", &["p", "y"]), ("p:sym<a>", &["y"]), ("p:sym<b>", &["y"]), ("y", &[])];
    for (name, callees) in rules {
        let kind = rng.choice(["regex", "token"]).unwrap();
        source += &format!(" {kind} {name} {{ {} }};", pattern(rng, callees, 3));
    }
    source + " }"
}

#[test]
#[ignore = "needs rakudo"]
fn random_grammars_give_rakudos_trees() {
    let count = std::env::var("SEAWAY_CASES").map_or(20, |count| count.parse().unwrap());
    let case = |seed| {
        let mut rng = Rng::with_seed(seed);
        let source = grammar(&mut rng);
        let mut text = || (0..12).map(|_| rng.choice(['a', 'a', 'b', 'b', 'c']).unwrap()).collect();
        [source, text(), text(), text(), text()]
    };
    let cases: Vec<[String; 5]> = (0..count).map(case).collect();
    let lines: Vec<_> = cases.iter().map(|case| case.join("\t")).collect();
    let folder = super::folder(&[("cases", lines.join("\n").as_bytes())]);
    let output = Command::new("raku").args(["-e", JUDGE, "cases"]).current_dir(&folder).output();
    let output = output.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let answers: Vec<_> = str::from_utf8(&output.stdout).unwrap().lines().collect();
    assert_eq!(answers.len(), cases.len());

    let mut differences = Vec::new();
    for ([source, texts @ ..], answers) in cases.iter().zip(answers) {
        let grammar = Grammar::new(source).unwrap();
        let difference = texts.iter().zip(answers.split('\t')).find_map(|(text, expected)| {
            let found = outline(grammar.parse(text).unwrap().root());
            (found != expected).then(|| format!("{source} on {text}\n  {found}\n  {expected}"))
        });
        differences.extend(difference);
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}
