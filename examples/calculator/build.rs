//! Makes a module of the grammar.

use seaway::grammar::{Options, generate};

fn main() -> Result<(), seaway::Error> {
    generate("src/formula.raku", &Options::default())
}
