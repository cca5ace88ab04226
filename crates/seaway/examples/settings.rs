//! Parses with a grammar, and folds the tree. Run it from the repository's root.

use seaway::grammar::{Grammar, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let grammar = Grammar::from_file("examples/grammar/settings.raku", &Options::default())?;
    let tree = grammar.parse("size = [80, 24]")?;
    for setting in tree.root().all("setting") {
        let sum = setting.fold(|node, made: Vec<i64>| match node.rule() {
            Some("value:sym<number>") => node.as_str().parse().unwrap(),
            _ => made.iter().sum(),
        });
        println!("{} adds up to {sum}", setting.get("key").unwrap().as_str());
    }
    Ok(())
}
