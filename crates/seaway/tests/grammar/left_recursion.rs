//! Rules that begin with themselves.

use fastrand::Rng;
use seaway::grammar::{Grammar, Match};

/// The text, with brackets round each match that has several children.
fn grouping(node: Match) -> String {
    node.fold(|node, parts: Vec<String>| match &parts[..] {
        [] => node.as_str().to_owned(),
        [only] => only.clone(),
        _ => format!("({})", parts.join(" ")),
    })
}

fn grouped(rules: &str, text: &str) -> String {
    let grammar = Grammar::new(&format!("grammar G {{ token TOP {{ <e> }}; {rules} }}")).unwrap();
    grammar.parse(text).map_or("-".to_owned(), |tree| grouping(tree.root()))
}

#[test]
fn matches_group_to_the_left() {
    for rules in [
        r"token e { <e> '-' <n> || <n> }",
        r"token e { <n> | <e> '-' <n> }",
        r"token e { <less> || <n> }; token less { <e> '-' <n> }",
        r"token e { [ <e> '-' ]? <n> }",
        r"proto token e {*}; token e:sym<less> { <e> '-' <n> }; token e:sym<one> { <n> }",
    ] {
        let rules = format!(r"{rules}; token n {{ \d }}");
        assert_eq!(grouped(&rules, "1-2-3-4"), "(((1 2) 3) 4)", "{rules}");
        assert_eq!(grouped(&rules, "1"), "1", "{rules}");
        assert_eq!(grouped(&rules, "1-2-"), "-", "{rules}");
    }
}

#[test]
fn a_long_chain_takes_no_stack() {
    let source = r"grammar G { token TOP { <e> }; token e { <e> '-' <n> || <n> }; token n { \d } }";
    let text = "1-".repeat(1_000_000) + "1";
    let grammar = Grammar::new(source).unwrap();
    let tree = grammar.parse(&text).unwrap();
    let depth = std::iter::successors(tree.root().get("e"), |node| node.get("e")).count();
    assert_eq!(depth, 1_000_001);
}

#[test]
fn random_rules_agree_with_their_loops() {
    const STEPS: [&str; 8] =
        ["a", "b", "ab", "a+", "b a?", "<[ab]> c", "c <e> c", "<!before aa> ."];
    let count = std::env::var("SEAWAY_CASES").map_or(30, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let mut steps = |name: &str| -> Vec<String> {
            let count = rng.usize(1..=3);
            let step = |_| STEPS[rng.usize(..STEPS.len())].replace("<e>", "<.e>");
            (0..count).map(step).map(|step| format!("$<{name}>=[{step}]")).collect()
        };
        let seeds = steps("seed").join(" || ");
        let tails = steps("tail");
        let longer =
            tails.iter().map(|tail| format!("<e> {tail}")).collect::<Vec<_>>().join(" || ");
        let recursive = match seed % 2 {
            0 => format!("token e {{ {longer} || {seeds} }}"),
            _ => format!("token e {{ <longer> || {seeds} }}; token longer {{ {longer} }}"),
        };
        let looping = format!("token e {{ [ {seeds} ] [ {} ]* }}", tails.join(" || "));
        let [grown, listed] = [&recursive, &looping].map(|rules| {
            Grammar::new(&format!("grammar G {{ token TOP {{ <e> .* }}; {rules} }}")).unwrap()
        });
        for _ in 0..20 {
            let text: String = (0..rng.usize(..12)).map(|_| rng.char('a'..='c')).collect();
            let expected = listed.parse(&text).ok().map(|tree| {
                let steps = tree.root().get("e").unwrap().children().map(grouping);
                steps.reduce(|left, right| format!("({left} {right})")).unwrap()
            });
            let found = grown.parse(&text).ok().map(|tree| grouping(tree.root()));
            assert_eq!(found, expected, "{recursive} on {text:?}");
        }
    }
}
