//! `pest-peer GRAMMAR FILE [--count | ROUNDS]` builds the whole tree of a file, and can count its pairs.

use pest::Parser;

macro_rules! grammars {
    ($($name:ident $file:literal),*) => {
        $(mod $name {
            #[derive(pest_derive::Parser)]
            #[grammar = $file]
            pub struct Grammar;
        })*

        fn parse(grammar: &str, text: &str, counts: bool) {
            $(if grammar == stringify!($name) {
                let pairs = $name::Grammar::parse($name::Rule::TOP, text).expect("the text matches");
                if counts {
                    println!("{}", pairs.flatten().filter(|pair| pair.as_rule() != $name::Rule::EOI).count());
                }
            })*
        }
    };
}

grammars!(
    json "json.pest", csv "csv.pest", log "log.pest", expr "expr.pest",
    xml "xml.pest", sql "sql.pest", tokens "tokens.pest"
);

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[2]).expect("the file is UTF-8");
    let option = arguments.get(3).map_or("1", String::as_str);
    for _ in 0..option.parse().unwrap_or(1) {
        parse(&arguments[1], &text, option == "--count");
    }
}
