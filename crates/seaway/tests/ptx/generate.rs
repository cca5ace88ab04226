//! Random modules that ptxas accepts, whose generator knows what each name in them means.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::HEADER;

/// Names that collide with opcodes, with each other's prefixes, and with the range `v<2>`.
const GLOBALS: [&str; 8] = ["add", "v1", "v2", "v12", "$x", "%y", "generic", "sm_80"];
const GAPS: [&str; 9] =
    [" ", " ", " ", "\t ", "\n", "\r\n", "\n\n\n", " /* { v1 */ ", " // \"add }\n"];

pub struct Sample {
    /// The tokens, each with whether it names a module-level symbol.
    tokens: Vec<(String, bool)>,
    gaps: Vec<&'static str>,
    /// Each kernel, with the symbols that its body names.
    pub kernels: Vec<(String, BTreeSet<String>)>,
    functions: Vec<String>,
    rng: Rng,
}

impl Sample {
    /// The kernels' names end in `seed`, so that different samples link.
    pub fn new(seed: u64) -> Self {
        let rng = Rng::with_seed(seed);
        let mut sample =
            Self { tokens: vec![], gaps: vec![], kernels: vec![], functions: vec![], rng };
        sample.plain(HEADER);
        for global in GLOBALS {
            sample.around(".global .u32", global, ";");
        }
        for number in 0..sample.rng.usize(0..4) {
            let name = format!("f{number}");
            sample.around(".func", &name, "( )");
            sample.block(3, Vec::new());
            sample.functions.push(name);
        }
        for number in 0..sample.rng.usize(2..5) {
            let name = format!("k{number}_{seed}");
            sample.around(
                ".visible .entry",
                &name,
                "( .param .u32 p , .param .u32 q ) .maxntid 32",
            );
            let start = sample.tokens.len();
            sample.block(3, Vec::new());
            let named = sample.tokens[start..].iter().filter(|token| token.1);
            sample.kernels.push((name, named.map(|token| token.0.clone()).collect()));
        }
        sample
    }

    pub fn text(&self) -> String {
        self.text_with(str::to_owned)
    }

    /// The text with each symbol spelled as `spell` says.
    pub fn text_with(&self, spell: impl Fn(&str) -> String) -> String {
        let token = |(word, is_symbol): &(String, bool)| {
            if *is_symbol { spell(word) } else { word.clone() }
        };
        self.tokens.iter().zip(&self.gaps).map(|(it, gap)| token(it) + gap).collect()
    }

    fn block(&mut self, depth: u32, mut hidden: Vec<&'static str>) {
        self.plain("{ .reg .u32 t ;");
        let inherited = hidden.len();
        for _ in 0..self.rng.usize(0..7) {
            let global = GLOBALS[self.rng.usize(..GLOBALS.len())];
            match self.rng.u32(0..7) {
                0 if depth > 0 => self.block(depth - 1, hidden.clone()),
                1 if !hidden[inherited..].contains(&global) => {
                    self.plain(&format!(".reg .u32 {global} ;"));
                    hidden.push(global);
                }
                2 if !hidden[inherited..].contains(&"v1") => {
                    self.plain(".reg .u32 v < 2 > ;");
                    hidden.push("v1");
                }
                3 if !self.functions.is_empty() => {
                    let callee = self.rng.choice(&self.functions).unwrap().clone();
                    self.around("call.uni", &callee, ", ( ) ;");
                }
                _ if hidden.contains(&global) => self.plain(&format!("add.u32 {global} , t , 1 ;")),
                _ => self.around("atom.global.add.u32 t , [", global, "+ 0 ] , 1 ;"),
            }
        }
        self.plain("}");
    }

    fn around(&mut self, before: &str, symbol: &str, after: &str) {
        self.plain(before);
        self.push(symbol, true);
        self.plain(after);
    }

    fn plain(&mut self, words: &str) {
        words.split_whitespace().for_each(|word| self.push(word, false));
    }

    fn push(&mut self, word: &str, is_symbol: bool) {
        // ptxas reads the header's directives as lines.
        let in_header = self.tokens.len() < HEADER.split_whitespace().count();
        self.gaps.push(if in_header { " " } else { GAPS[self.rng.usize(..GAPS.len())] });
        self.tokens.push((word.to_owned(), is_symbol));
    }
}
