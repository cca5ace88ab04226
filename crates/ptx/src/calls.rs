//! The calls in a module, with their arguments, results and possible targets.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_source::Span;

use crate::Result;
use crate::model::{Declaration, Kind, Module, SymbolId};
use crate::syntax::{TokenKind, Tokens};
use crate::walk::{Event, Statement};

/// One `call` instruction. Operands are as written, less white space.
#[derive(Clone, Debug)]
pub struct Call {
    /// The function that holds the call.
    pub caller: SymbolId,
    /// The function called, if the call is direct.
    pub callee: Option<SymbolId>,
    /// The operand that gives the function: its name, or a register.
    pub target: String,
    /// What an indirect call's `.calltargets` or table allows.
    pub candidates: Arc<[SymbolId]>,
    /// The operands passed.
    pub arguments: Vec<String>,
    /// The operands that receive results.
    pub returns: Vec<String>,
    /// The line on which the instruction starts, from 1.
    pub line: u32,
}

impl Module {
    /// Every call, in the order of the text.
    pub fn calls(&self) -> Result<Vec<Call>> {
        let mut finder = Finder {
            module: self,
            calls: Vec::new(),
            tables: FxHashMap::default(),
            counted: (0, 1),
        };
        for declaration in self.outline.declarations.iter().filter(|it| it.function().is_some()) {
            finder.function(declaration)?;
        }
        Ok(finder.calls)
    }
}

struct Finder<'a> {
    module: &'a Module,
    calls: Vec<Call>,
    /// The functions in each module-level table that a call has named.
    tables: FxHashMap<SymbolId, Arc<[SymbolId]>>,
    /// An offset and its line, so that each line is counted once.
    counted: (usize, u32),
}

/// The `.calltargets` lists of one function, by label.
type TargetLists<'a> = FxHashMap<&'a [u8], Arc<[SymbolId]>>;

impl Finder<'_> {
    fn function(&mut self, caller: &Declaration) -> Result<()> {
        let module = self.module;
        let mut lists = TargetLists::default();
        let mut label = Span::default();
        let mut uses = Vec::new();
        let mut outcome = Ok(());
        module.walk(caller, |event, _| match event {
            Event::Label(span) => label = span,
            Event::Use(symbol, span) => uses.push((symbol, span)),
            Event::Statement(statement, span) => {
                if statement == Statement::CallTargets {
                    lists.insert(&module.text[label], uses.iter().map(|it| it.0).collect());
                } else if statement == Statement::Call && outcome.is_ok() {
                    outcome = self.call(caller.symbol, span, &uses, &lists);
                }
                uses.clear();
            }
            _ => {}
        })?;
        outcome
    }

    /// `[@p] call[.uni] [(returns),] target [, (arguments)] [, prototype, list or table];`
    fn call(
        &mut self,
        caller: SymbolId,
        span: Span,
        uses: &[(SymbolId, Span)],
        lists: &TargetLists,
    ) -> Result<()> {
        let module = self.module;
        let symbol_at = |span: Span| uses.iter().find(|it| it.1 == span).map(|it| it.0);
        let mut tokens = module.tokens(span);
        if tokens.eat(b'@') {
            tokens.eat(b'!');
            tokens.advance();
        }
        tokens.advance();
        while tokens.take(TokenKind::Directive).is_some() {}

        let returns = operand_list(&mut tokens)?;
        let target = tokens.expect(TokenKind::Name, "the function to call")?;
        tokens.eat(b',');
        let arguments = operand_list(&mut tokens)?;
        let candidates = match tokens.take(TokenKind::Name).map(|last| (last, symbol_at(last))) {
            Some((_, Some(table))) => self.functions_in(table)?,
            Some((label, None)) => lists.get(&module.text[label]).cloned().unwrap_or_default(),
            None => Arc::default(),
        };
        let callee = symbol_at(target).filter(|&symbol| module[symbol].kind != Kind::Variable);
        let (target, line) = (module.text.word(target).to_owned(), self.line_of(span));
        self.calls.push(Call { caller, callee, target, candidates, arguments, returns, line });
        Ok(())
    }

    fn functions_in(&mut self, table: SymbolId) -> Result<Arc<[SymbolId]>> {
        if !self.tables.contains_key(&table) {
            let (mut functions, mut seen) = (Vec::new(), FxHashSet::default());
            self.module.each_use(table, |used| {
                if self.module[used].kind != Kind::Variable && seen.insert(used) {
                    functions.push(used);
                }
            })?;
            self.tables.insert(table, functions.into());
        }
        Ok(self.tables[&table].clone())
    }

    fn line_of(&mut self, span: Span) -> u32 {
        let (from, line) = self.counted;
        let to = span.start as usize;
        let newlines = memchr::memchr_iter(b'\n', &self.module.bytes()[from..to]).count();
        self.counted = (to, line + newlines as u32);
        self.counted.1
    }
}

/// Reads `(a, b)` and a comma after it, if a list opens here.
fn operand_list(tokens: &mut Tokens) -> Result<Vec<String>> {
    let Some(list) = tokens.group(b'(', b')')? else { return Ok(Vec::new()) };
    tokens.eat(b',');
    let mut inner = Tokens::new(tokens.text, Span { start: list.start + 1, end: list.end - 1 });
    let mut operands = Vec::new();
    while !inner.at(TokenKind::End) {
        let mut operand = String::new();
        let mut depth = 0;
        while !(inner.at(TokenKind::End) || depth == 0 && inner.eat(b',')) {
            let token = inner.advance();
            depth += i32::from(token.is(b'(') || token.is(b'['));
            depth -= i32::from(token.is(b')') || token.is(b']'));
            operand += inner.text.word(token.span);
        }
        operands.push(operand);
    }
    Ok(operands)
}
