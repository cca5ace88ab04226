//! Finds the symbol that a person means, by its own name or its demangled one.

use std::cmp::Reverse;

use seaway_source::{Diagnostic, nearest_name, shared_ends};

use crate::Result;
use crate::demangle::{demangle, spellings};
use crate::model::{Kind, Module, SymbolId};

/// How many candidates a message shows.
const SHOWN: usize = 8;
/// Edit distance takes the square of a name's length, so long names meet only their likeliest few.
const COMPARISON_BUDGET: usize = 1 << 26;

impl Module {
    /// The symbol called `name`, or else the only one whose demangled name that is. With a
    /// `kind`, no symbol of another kind will do.
    pub fn lookup(&self, name: &str, kind: Option<Kind>) -> Result<SymbolId> {
        let fits = |symbol: &SymbolId| kind.is_none_or(|kind| self[*symbol].kind == kind);
        let exact = self.find(name);
        if let Some(symbol) = exact.filter(fits) {
            return Ok(symbol);
        }
        let noun = kind.map_or("symbol", Kind::noun);
        let candidates: Vec<_> = self.symbols().filter(fits).collect();
        let is_meant = |spelling: &str| without_spaces(spelling).eq(without_spaces(name));
        let meant = candidates.iter().filter(|&&symbol| self.spellings(symbol).any(is_meant));
        match (&meant.copied().collect::<Vec<_>>()[..], exact) {
            (&[symbol], _) => Ok(symbol),
            ([], Some(other)) => {
                let message = format!("`{name}` is a {}, not a {noun}", self[other].kind.noun());
                Err(self.text.error(self.principal(other).name, message))
            }
            ([], None) => Err(self.unknown(name, noun, &candidates)),
            (several, _) => Err(self.ambiguous(name, noun, several)),
        }
    }

    fn spellings(&self, symbol: SymbolId) -> impl Iterator<Item = &str> {
        let symbol = &self[symbol];
        let demangled = symbol.spellings.get_or_init(|| spellings(&symbol.name).into());
        demangled.iter().map(String::as_str).chain([&*symbol.name])
    }

    fn unknown(&self, name: &str, noun: &str, known: &[SymbolId]) -> Diagnostic {
        let mut names: Vec<_> = known.iter().flat_map(|&symbol| self.spellings(symbol)).collect();
        names.sort_by_cached_key(|other| Reverse(shared_ends(name, other)));
        names.truncate(COMPARISON_BUDGET / name.len().max(1).saturating_pow(2));
        let help = match nearest_name(name, names) {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None if (1..=SHOWN).contains(&known.len()) => {
                let all: Vec<_> = known.iter().map(|&it| format!("`{}`", self[it].name)).collect();
                format!("it has {}", all.join(", "))
            }
            None => "`seaway ptx list` shows what it has".to_owned(),
        };
        Diagnostic::error(format!("{} has no {noun} `{name}`", self.name())).with_help(help)
    }

    fn ambiguous(&self, name: &str, noun: &str, meant: &[SymbolId]) -> Diagnostic {
        let message =
            format!("`{name}` could be any of {} {noun}s in {}", meant.len(), self.name());
        let error = Diagnostic::error(message).with_help("give one of their full names");
        meant.iter().take(SHOWN).fold(error, |error, &symbol| {
            let name = &self[symbol].name;
            error.with_note(format!("`{name}` is `{}`", demangle(name).unwrap_or_default()), None)
        })
    }
}

fn without_spaces(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| !byte.is_ascii_whitespace())
}
