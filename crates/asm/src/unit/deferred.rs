//! `.eqv`, whose expression is read anew wherever its symbol is used.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{Cursor, Expr, Host, Problem, Result};

use super::{SymbolId, Unit, already_defined};
use crate::limits;
use crate::sources::Site;

#[derive(Default)]
pub struct Deferred {
    texts: FxHashMap<SymbolId, (Rc<str>, Site)>,
    depth: usize,
    /// How many bytes were read again.
    work: u64,
}

impl Unit<'_> {
    /// Takes the expression of a symbol that is not defined yet.
    pub fn defer(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        if self.is_defined(name) {
            return Err(already_defined(name, at));
        }
        let written = { *text }.skip_statement();
        let value = text.expression(self)?;
        self.assign(name, value, at)?;
        let id = self.symbols.named(name);
        self.symbols[id].is_deferred = true;
        self.deferred.texts.insert(id, (written.into(), self.sources.site(at)));
        Ok(())
    }

    /// The value that such a symbol has here.
    #[cold]
    pub(super) fn deferred_value(&mut self, id: SymbolId) -> Expr {
        let (written, site) = self.deferred.texts[&id].clone();
        self.deferred.work += written.len() as u64 + limits::COST_OF_DEFERRED;
        let value = if self.deferred.depth >= limits::DEFERRED_NESTING
            || self.deferred.work > limits::EXPANSION
        {
            Err(Problem::new(format!(
                "this is defined in terms of itself, or through more than {} others, or too often",
                limits::DEFERRED_NESTING
            )))
        } else {
            self.deferred.depth += 1;
            let value = Cursor::new(&written, 0, self.dialect).expression(self);
            self.deferred.depth -= 1;
            value.map_err(|fault| fault.problem)
        };
        value.unwrap_or_else(|problem| {
            // It is a plain symbol from now on, so the error comes once.
            self.symbols[id].is_deferred = false;
            self.sources.error(site, problem);
            Expr::default()
        })
    }
}
