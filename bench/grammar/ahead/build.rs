//! Makes a module of each grammar.

use seaway::grammar::{Options, generate};

fn main() -> Result<(), seaway::Error> {
    let names = ["json", "csv", "log", "expr", "xml", "sql", "tokens"];
    names.iter().try_for_each(|name| generate(format!("../{name}.raku"), &Options::default()))
}
