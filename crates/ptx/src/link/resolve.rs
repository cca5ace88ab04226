//! Decides which input provides each public name, and what each private name becomes.

use std::borrow::Cow;
use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_source::Diagnostic;

use super::signature::signatures_differ;
use crate::model::{Linkage, Module, SymbolId};

/// A symbol of one of the inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Owner {
    pub input: usize,
    pub symbol: SymbolId,
}

/// The module-level names of the output.
pub struct Names<'a> {
    /// The symbol that provides each name.
    owners: FxHashMap<Cow<'a, str>, Owner>,
    /// For each input, the private symbols that had to give way.
    renamed: Vec<FxHashMap<SymbolId, String>>,
    /// Every name that any input spells in a place where a new name could clash with it.
    spelled: FxHashSet<Cow<'a, str>>,
    /// For a provider that others gave way to, the largest alignment that any of them has.
    alignments: FxHashMap<Owner, u32>,
}

impl<'a> Names<'a> {
    /// What an input's symbol is called in the output, if that is not its old name.
    pub fn new_name(&self, input: usize, symbol: SymbolId) -> Option<&str> {
        self.renamed[input].get(&symbol).map(String::as_str)
    }

    /// What an input's symbol is called in the output.
    pub fn name<'n>(&'n self, module: &'n Module, Owner { input, symbol }: Owner) -> &'n str {
        self.new_name(input, symbol).unwrap_or(&module[symbol].name)
    }

    /// The symbol that stands in the output for an input's symbol.
    pub fn provider(&self, module: &Module, symbol: Owner) -> Owner {
        if module[symbol.symbol].is_public() {
            self.owners[&*module[symbol.symbol].name]
        } else {
            symbol
        }
    }

    /// The alignment that other inputs count on in a variable, or 0.
    pub fn alignment(&self, provider: Owner) -> u32 {
        self.alignments.get(&provider).copied().unwrap_or(0)
    }

    pub fn is_symbol(&self, name: &str) -> bool {
        self.owners.contains_key(name)
    }

    /// Keeps [`Self::fresh`] from giving out a name that a local or a label has.
    pub fn reserve(&mut self, name: &'a str) {
        self.spelled.insert(name.into());
    }

    /// `name$N` for the input at position N, with the suffix repeated until the name is free.
    pub fn fresh(&mut self, name: &str, input: usize) -> String {
        let suffix = format!("${}", input + 1);
        let mut name = format!("{name}{suffix}");
        while !self.spelled.insert(name.clone().into()) {
            name += &suffix;
        }
        name
    }

    /// Gives each private symbol of an input its name. Inputs must come in order.
    pub fn settle_private(&mut self, input: usize, module: &'a Module) {
        for symbol in module.symbols().filter(|&symbol| !module[symbol].is_public()) {
            let mut name = Cow::from(&*module[symbol].name);
            if self.is_symbol(&name) {
                name = self.fresh(&name, input).into();
                self.renamed[input].insert(symbol, name.to_string());
            }
            self.owners.insert(name, Owner { input, symbol });
        }
    }
}

/// Settles the public names.
pub fn resolve<'a>(modules: &[&'a Module]) -> Result<Names<'a>, Vec<Diagnostic>> {
    let renamed = vec![FxHashMap::default(); modules.len()];
    let mut names = Names {
        owners: FxHashMap::default(),
        renamed,
        spelled: FxHashSet::default(),
        alignments: FxHashMap::default(),
    };
    let mut conflicts = Vec::new();
    for (input, &module) in modules.iter().enumerate() {
        for symbol in module.symbols() {
            let name = &*module[symbol].name;
            if has_link_suffix(name) {
                names.reserve(name);
            }
            if !module[symbol].is_public() {
                continue;
            }
            let challenger = Owner { input, symbol };
            match names.owners.entry(name.into()) {
                Entry::Vacant(vacant) => _ = vacant.insert(challenger),
                Entry::Occupied(mut holder) => {
                    let held = (modules[holder.get().input], holder.get().symbol);
                    match displaces((module, symbol), held) {
                        Ok(wins) => {
                            let earlier = names.alignments.remove(holder.get()).unwrap_or(0);
                            let most =
                                earlier.max(alignment(held)).max(alignment((module, symbol)));
                            if wins {
                                holder.insert(challenger);
                            }
                            names.alignments.insert(*holder.get(), most);
                        }
                        Err(conflict) if conflicts.len() < MAX_CONFLICTS => {
                            conflicts.push(conflict.report((module, symbol), held));
                        }
                        Err(_) => return Err(conflicts),
                    }
                }
            }
        }
    }
    if conflicts.is_empty() { Ok(names) } else { Err(conflicts) }
}

/// Placing a conflict reads both files, so a library linked twice must not report them all.
const MAX_CONFLICTS: usize = 25;

/// Whether a name ends as those from [`Names::fresh`] do. No other name can clash with them.
pub fn has_link_suffix(name: &str) -> bool {
    name.trim_end_matches(|it: char| it.is_ascii_digit()).ends_with('$')
}

/// How strongly a symbol claims its name. Of equal claims the first holds.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Declared { alignment: u32, is_sized: bool },
    Weak,
    Common { size: u64 },
    Strong,
}

pub type Party<'a> = (&'a Module, SymbolId);

fn alignment((module, symbol): Party) -> u32 {
    module.principal(symbol).variable().map_or(0, |variable| variable.head.actual_alignment())
}

fn claim((module, symbol): Party) -> Claim {
    if !module[symbol].is_defined() {
        let alignment = alignment((module, symbol));
        return Claim::Declared { alignment, is_sized: module.size(symbol).is_some() };
    }
    match module[symbol].linkage {
        Linkage::Weak => Claim::Weak,
        Linkage::Common => Claim::Common { size: module.size(symbol).unwrap_or(0) },
        _ => Claim::Strong,
    }
}

fn displaces(challenger: Party, holder: Party) -> Result<bool, Conflict> {
    let ((new_module, new), (old_module, old)) = (challenger, holder);
    if new_module[new].kind != old_module[old].kind
        || new_module.space(new) != old_module.space(old)
    {
        return Err(Conflict::Kinds);
    }
    match (claim(challenger), claim(holder)) {
        (Claim::Strong, Claim::Strong) => Err(Conflict::Definitions),
        _ if signatures_differ(challenger, holder) => Err(Conflict::Signatures),
        (challenger, holder) => Ok(challenger > holder),
    }
}

enum Conflict {
    Kinds,
    Definitions,
    Signatures,
}

impl Conflict {
    fn report(self, later: Party, earlier: Party) -> Diagnostic {
        let place = |(module, symbol): Party| module.text.locate(module.principal(symbol).name);
        let noun = |(module, symbol): Party| match module.space(symbol) {
            Some(space) => format!("`{space}` variable"),
            None => module[symbol].kind.noun().to_owned(),
        };
        let (name, there) = (&later.0[later.1].name, place(earlier));
        let other = format!("{}:{}", there.file, there.line);
        let error = match self {
            Self::Kinds => {
                let (is, was) = (noun(later), noun(earlier));
                Diagnostic::error(format!("`{name}` is a {is} here, but a {was} at {other}"))
                    .with_note(format!("the {was}"), there)
            }
            Self::Definitions => {
                Diagnostic::error(format!("`{name}` is defined both here and at {other}"))
                    .with_note("the first definition", there)
            }
            Self::Signatures => Diagnostic::error(format!(
                "`{name}` has other parameters or results here than at {other}"
            ))
            .with_note("the other signature", there),
        };
        error.at(place(later)).with_help("`seaway ptx rename` can give one of them another name")
    }
}
