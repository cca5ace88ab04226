//! Patterns and grammars must match alike as machine code and in the interpreter at `-O0`, and
//! as the crate `regex` does where it has the same constructs.

#[path = "../../crates/grammar/tests/random/generate.rs"]
#[allow(dead_code, reason = "the tests use more of it")]
mod generate;

use seaway::grammar::{Grammar, Options, Regex, Tree};

use generate::Generator;

pub fn check(input: &[u8]) {
    let Some((kind, choices)) = input.split_first() else { return };
    crate::choices::prepare(choices);
    let (kind, mut generator) = (kind % 3, Generator::new(0));
    let (source, perl) = match kind {
        0 => generator.shared_pattern(),
        1 => (generator.pattern(), String::new()),
        _ => (generator.grammar(), String::new()),
    };
    let texts = [(); 4].map(|()| generator.text());
    if std::env::var_os("SEAWAY_SHOW").is_some() {
        println!("{source}\n{texts:?}");
    }
    let plain = Options::default().optimize(false).interpret(true);
    let fast = Options::default();
    match kind {
        0 => compare_with_peer(&source, &perl, &texts),
        1 => assert_eq!(search(&source, &fast, &texts), search(&source, &plain, &texts)),
        _ => assert_eq!(parse(&source, &fast, &texts), parse(&source, &plain, &texts)),
    }
}

fn compare_with_peer(raku: &str, perl: &str, texts: &[String]) {
    let (ours, theirs) = (Regex::new(raku).unwrap(), regex::Regex::new(perl).unwrap());
    for text in texts {
        // To Raku, CR LF is one newline.
        let text = text.replace('\r', "");
        let found = ours.find(&text).unwrap().map(|tree| tree.root().range());
        assert_eq!(found, theirs.find(&text).map(|found| found.range()));
    }
}

fn search(pattern: &str, options: &Options, texts: &[String]) -> Vec<String> {
    let regex = Regex::with_options(pattern, options).unwrap();
    texts.iter().flat_map(|text| regex.find_iter(text)).map(|tree| json(tree.unwrap())).collect()
}

fn parse(source: &str, options: &Options, texts: &[String]) -> Vec<Option<String>> {
    match Grammar::with_options("random.raku", source, options) {
        Err(error) if error.diagnostics()[0].message().starts_with("left recursion") => Vec::new(),
        grammar => {
            let grammar = grammar.unwrap();
            texts.iter().map(|text| grammar.parse(text).ok().map(json)).collect()
        }
    }
}

fn json(tree: Tree<'_>) -> String {
    let mut text = Vec::new();
    tree.root().write_json(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}
