//! Cuts a module down to some of its symbols and what they reach, in their old order.

use rustc_hash::FxHashSet;
use seaway_source::{Diagnostic, Span};

use crate::Result;
use crate::model::{Form, ItemKind, Module, SymbolId};
use crate::walk::Event;
use crate::write::{Origin, Writer};

/// The one section that line information needs.
pub(crate) const STRING_SECTION: &[u8] = b".debug_str";

/// What a set of roots needs from its module.
struct Needs {
    symbols: Vec<bool>,
    files: FxHashSet<u64>,
}

impl Module {
    /// The text of a module that holds `roots` and all that they reach.
    pub fn extract(&self, roots: &[SymbolId]) -> Result<Vec<u8>> {
        let needs = self.needs(roots)?;
        let origin = Origin { module: self, edits: &[] };
        let mut writer = Writer::default();
        // The opening comment names the compiler, and often the licence.
        let banner =
            Span { start: self.text.content().start, end: self.outline.items[0].span.start };
        writer.copy(origin, banner);
        writer.header(self.header());

        for item in &self.outline.items {
            match &item.kind {
                ItemKind::Pragma => writer.line(origin, item.span),
                ItemKind::File { number, .. } if needs.files.contains(number) => {
                    writer.line(origin, item.span);
                }
                ItemKind::Section { name, .. } if &self.text[*name] == STRING_SECTION => {
                    writer.paragraph(origin, item.span);
                }
                ItemKind::Declarations(range) => {
                    let all = &self.outline.declarations[range.clone()];
                    let kept = || all.iter().filter(|it| needs.symbols[it.symbol.index()]);
                    match kept().next().map(|first| &first.form) {
                        None => {}
                        Some(Form::Function(function)) if function.body.is_some() => {
                            writer.paragraph(origin, item.span);
                        }
                        Some(_) if kept().count() == all.len() => writer.line(origin, item.span),
                        Some(_) => {
                            writer.variables(origin, kept().map(|it| (it, &*self[it.symbol].name)));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(writer.finish())
    }

    /// A warning, if the module has debugging data that [`Self::extract`] and `link` leave out.
    pub fn dropped_debugging_data(&self) -> Option<Diagnostic> {
        let section = self.outline.items.iter().find_map(|item| match item.kind {
            // clang writes empty sections even for line information alone.
            ItemKind::Section { name, body } if &self.text[name] != STRING_SECTION => {
                let mut tokens = self.tokens(body);
                tokens.advance();
                (!tokens.next.is(b'}')).then_some(name)
            }
            _ => None,
        });
        let header = self.header();
        let option = header.options.iter().any(|it| it == "debug").then_some(header.target_span);
        let warning =
            Diagnostic::warning("debugging data is dropped, and only line information stays");
        Some(warning.at(self.text.locate(section.or(option)?)))
    }

    fn needs(&self, roots: &[SymbolId]) -> Result<Needs> {
        let mut symbols = vec![false; self.symbols().len()];
        let mut files = FxHashSet::default();
        let mut pending = roots.to_vec();
        while let Some(symbol) = pending.pop() {
            if std::mem::replace(&mut symbols[symbol.index()], true) {
                continue;
            }
            self.walk(self.principal(symbol), |event, _| match event {
                Event::Use(used, _) if !symbols[used.index()] => pending.push(used),
                Event::File(number, _) => _ = files.insert(number),
                _ => {}
            })?;
        }
        Ok(Needs { symbols, files })
    }
}
