//! Renames symbols: the tokens that name them change, and no other byte.

use rustc_hash::FxHashMap;
use seaway_source::{Diagnostic, Span};

use crate::Result;
use crate::model::{Module, SymbolId};
use crate::syntax::is_name;
use crate::walk::Event;
use crate::write::{Edit, splice};

/// The only words without a dot that ptxas will not take as names.
const RESERVED: [&str; 3] = ["WARP_SZ", "function_name", "inlined_at"];

impl Module {
    /// The text with each `(old, new)` pair applied, all at once.
    pub fn rename(&self, pairs: &[(&str, &str)]) -> Result<Vec<u8>> {
        let new_names = self.new_names(pairs)?;
        let old_names: FxHashMap<&[u8], SymbolId> =
            new_names.iter().map(|(&symbol, name)| (name.as_bytes(), symbol)).collect();

        let mut edits = Vec::new();
        for (&symbol, &new) in &new_names {
            edits.extend(self.declarations(symbol).map(|it| Edit::new(it.name, new)));
        }
        let mut obstacle: Option<(SymbolId, Span, &str)> = None;
        self.walk_everything(|event, scope| match event {
            Event::Use(symbol, span) => {
                let Some(&new) = new_names.get(&symbol) else { return };
                if scope.hides(new.as_bytes()) {
                    obstacle.get_or_insert((
                        symbol,
                        span,
                        "a local of that name would hide it here",
                    ));
                }
                edits.push(Edit::new(span, new));
            }
            // ptxas would bind a forward branch to the symbol, in any function.
            Event::Label(span) => {
                if let Some(&symbol) = old_names.get(&self.text[span]) {
                    obstacle.get_or_insert((symbol, span, "a label has that name"));
                }
            }
            Event::Other(span) if self.text[span].starts_with(b"%") => {
                let name = &self.text[span];
                if let Some(&symbol) = old_names.get(name).filter(|_| !scope.hides(name)) {
                    obstacle.get_or_insert((symbol, span, "a special register has that name"));
                }
            }
            _ => {}
        })?;
        if let Some((symbol, span, reason)) = obstacle {
            return Err(self
                .refusal(symbol, new_names[&symbol], reason)
                .at(self.text.locate(span)));
        }

        edits.sort_by_key(|edit| edit.span);
        let mut out = Vec::with_capacity(self.bytes().len());
        splice(&mut out, &self.text, Span::new(0, self.bytes().len()), &edits);
        Ok(out)
    }

    /// The symbols whose names change, once it is sure that all names will differ.
    fn new_names<'a>(&self, pairs: &[(&str, &'a str)]) -> Result<FxHashMap<SymbolId, &'a str>> {
        let mut new_names = FxHashMap::default();
        let mut in_order = Vec::new();
        for &(old, new) in pairs {
            let symbol = self.lookup(old, None)?;
            if !is_name(new) || RESERVED.contains(&new) {
                let help = "a name is a letter and then any of `A-Za-z0-9_$`, or one of `_$%` and \
                            then at least one of those, and is not a keyword";
                return Err(self.refusal(symbol, new, "that is not a PTX name").with_help(help));
            }
            if let Some(other) = new_names.insert(symbol, new).filter(|&other| other != new) {
                return Err(self.refusal(symbol, new, &format!("it is also to become `{other}`")));
            }
            in_order.push((symbol, new));
        }
        new_names.retain(|&symbol, new| *self[symbol].name != **new);

        let mut owners = FxHashMap::default();
        for (symbol, new) in in_order.into_iter().filter(|it| new_names.contains_key(&it.0)) {
            let place = |symbol| self.text.locate(self.principal(symbol).name);
            if self.declarations(symbol).any(|declaration| declaration.is_in_range()) {
                let error = self.refusal(symbol, new, "it is one of a range").at(place(symbol));
                return Err(error.with_help("declare the names of the range one by one"));
            }
            if let Some(keeper) = self.find(new).filter(|it| !new_names.contains_key(it)) {
                return Err(self.refusal(symbol, new, "the name is taken").at(place(keeper)));
            }
            if let Some(rival) = owners.insert(new, symbol).filter(|&rival| rival != symbol) {
                let reason = format!("`{}` is to get the same name", self[rival].name);
                return Err(self.refusal(symbol, new, &reason));
            }
        }
        Ok(new_names)
    }

    fn refusal(&self, symbol: SymbolId, new: &str, reason: &str) -> Diagnostic {
        Diagnostic::error(format!("cannot rename `{}` to `{new}`: {reason}", self[symbol].name))
    }
}
