//! Which symbols a symbol names, which it reaches, and where each is named.

use seaway_source::Span;

use crate::Result;
use crate::model::{ItemKind, Module, SymbolId};
use crate::scope::Scope;
use crate::walk::Event;

impl Module {
    /// The symbols that a body, initializer or alias names itself, sorted by name.
    pub fn named_by(&self, symbol: SymbolId) -> Result<Vec<SymbolId>> {
        let mut named = Vec::new();
        self.each_use(symbol, |used| named.push(used))?;
        Ok(self.sorted(named))
    }

    /// The closure of [`Self::named_by`]. It holds a root only if something reached names it.
    pub fn reached_from(&self, roots: &[SymbolId]) -> Result<Vec<SymbolId>> {
        let mut is_reached = vec![false; self.symbols().len()];
        let mut reached = Vec::new();
        let mut pending = roots.to_vec();
        while let Some(symbol) = pending.pop() {
            self.each_use(symbol, |used| {
                if !std::mem::replace(&mut is_reached[used.index()], true) {
                    reached.push(used);
                    pending.push(used);
                }
            })?;
        }
        Ok(self.sorted(reached))
    }

    /// Every token that names a symbol, in the order of the text.
    pub fn mentions(&self, symbol: SymbolId) -> Result<Vec<Span>> {
        let declared = self.declarations(symbol).filter(|it| !it.is_in_range());
        let mut spans: Vec<Span> = declared.map(|declaration| declaration.name).collect();
        self.walk_everything(|event, _| match event {
            Event::Use(used, span) if used == symbol => spans.push(span),
            _ => {}
        })?;
        spans.sort();
        Ok(spans)
    }

    pub(crate) fn walk_everything(&self, mut visit: impl FnMut(Event, &Scope)) -> Result<()> {
        for item in &self.outline.items {
            match &item.kind {
                ItemKind::Section { body, .. } => self.walk_section(*body, &mut visit)?,
                ItemKind::Declarations(range) => {
                    for declaration in &self.outline.declarations[range.clone()] {
                        self.walk(declaration, &mut visit)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn each_use(&self, user: SymbolId, mut visit: impl FnMut(SymbolId)) -> Result<()> {
        self.walk(self.principal(user), |event, _| {
            if let Event::Use(used, _) = event {
                visit(used);
            }
        })
    }

    fn sorted(&self, mut symbols: Vec<SymbolId>) -> Vec<SymbolId> {
        symbols.sort_by_key(|&symbol| &self[symbol].name);
        symbols.dedup();
        symbols
    }
}
