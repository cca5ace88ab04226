//! `ahead GRAMMAR FILE ROUNDS` builds the whole tree of a file so many times.

macro_rules! grammars {
    ($($name:ident $file:literal),*) => {
        $(mod $name {
            seaway_parser::include_grammar!($file);
        })*

        fn parse(grammar: &str, text: &str) {
            $(if grammar == $file {
                std::hint::black_box($name::parse(text).expect("the text matches"));
            })*
        }
    };
}

grammars!(json "json", csv "csv", log "log", expr "expr", xml "xml", sql "sql", tokens "tokens");

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let text = std::fs::read_to_string(&arguments[2]).expect("the file is UTF-8");
    for _ in 0..arguments[3].parse().expect("a count of rounds") {
        parse(&arguments[1], &text);
    }
}
