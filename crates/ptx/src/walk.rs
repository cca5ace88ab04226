//! Walks a declaration or section, and says what each statement and each name in it is.
//!
//! This is the one place that knows where a symbol can be named; every tool is a visitor of it.

use rustc_hash::FxHashSet;
use seaway_source::Span;

use crate::Result;
use crate::model::{Declaration, Form, Function, Module, SymbolId};
use crate::scope::Scope;
use crate::syntax::{Declarator, TokenKind, Tokens, VariableHead, starts_variable};

/// What a walk meets, in the order of the text. A statement comes after the names in it.
#[derive(Clone, Copy)]
pub enum Event {
    /// A token that names a module-level symbol, other than the one being declared.
    Use(SymbolId, Span),
    /// The declaration of a label, in a body or a section.
    Label(Span),
    /// `N<2>` in a `.branchtargets`, which names the labels `N0` and `N1`.
    Labels(LabelRange),
    /// Any other name: a local, a special register, or a label where it is used.
    Other(Span),
    /// A file number in a `.loc`.
    File(u64, Span),
    /// The label, or the section's own name, after `function_name` in a `.loc`.
    FunctionName(Span),
    Statement(Statement, Span),
}

#[derive(Clone, Copy)]
pub struct LabelRange {
    pub span: Span,
    pub stem: Span,
    pub count: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Statement {
    Open,
    Close,
    Label,
    Instruction,
    Call,
    CallTargets,
    Directive,
}

impl Module {
    /// Walks a function's parameters and body, a variable's initializer, or an alias's target.
    pub(crate) fn walk(
        &self,
        declaration: &Declaration,
        visit: impl FnMut(Event, &Scope),
    ) -> Result<()> {
        let mut walker = Walker::new(self, declaration.name, visit);
        match &declaration.form {
            Form::Function(function) => return walker.function(function),
            Form::Variable(variable) => walker.initializer(&variable.head, &variable.declarator)?,
            Form::Alias { target } => walker.name(*target),
        }
        Ok(())
    }

    /// Walks the labels and data between a section's braces.
    pub(crate) fn walk_section(&self, body: Span, visit: impl FnMut(Event, &Scope)) -> Result<()> {
        Walker::new(self, body, visit).section()
    }
}

struct Walker<'a, V> {
    module: &'a Module,
    tokens: Tokens<'a>,
    scope: Scope<'a>,
    /// The function's body, and its labels once they have been needed.
    body: Span,
    labels: Option<FxHashSet<&'a [u8]>>,
    visit: V,
}

impl<'a, V: FnMut(Event, &Scope)> Walker<'a, V> {
    fn new(module: &'a Module, span: Span, visit: V) -> Self {
        let (tokens, scope) = (module.tokens(span), Scope::default());
        Self { module, tokens, scope, body: Span::default(), labels: None, visit }
    }

    fn emit(&mut self, event: Event) {
        (self.visit)(event, &self.scope);
    }

    fn name(&mut self, span: Span) {
        let name = &self.module.text[span];
        match self.module.find(name) {
            Some(symbol) if !self.scope.hides(name) && !self.is_forward_label(symbol, span) => {
                self.emit(Event::Use(symbol, span));
            }
            _ => self.emit(Event::Other(span)),
        }
    }

    /// A symbol that is not yet declared cannot take a branch from a label further down.
    fn is_forward_label(&mut self, symbol: SymbolId, span: Span) -> bool {
        let module = self.module;
        if module.declarations(symbol).next().is_some_and(|first| first.name < span) {
            return false;
        }
        let labels = self.labels.get_or_insert_with(|| {
            let mut tokens = module.tokens(self.body);
            let mut labels = FxHashSet::default();
            while !tokens.at(TokenKind::End) {
                let token = tokens.advance();
                if token.kind == TokenKind::Name && tokens.next.is(b':') {
                    labels.insert(&module.text[token.span]);
                }
            }
            labels
        });
        labels.contains(&module.text[span])
    }

    fn declare(&mut self, declarator: &Declarator) {
        self.scope.declare(&self.module.text[declarator.name], declarator.range);
        if declarator.range.is_none() {
            self.emit(Event::Other(declarator.name));
        }
    }

    fn function(&mut self, function: &Function) -> Result<()> {
        for list in [function.returns, function.parameters].into_iter().flatten() {
            self.tokens = self.module.tokens(list);
            while !self.tokens.at(TokenKind::End) {
                if self.tokens.at(TokenKind::Name) {
                    let declarator = Declarator::parse(&mut self.tokens)?;
                    self.declare(&declarator);
                } else {
                    self.tokens.advance();
                }
            }
        }
        let Some(body) = function.body else { return Ok(()) };
        (self.body, self.tokens) = (body, self.module.tokens(body));
        while !self.tokens.at(TokenKind::End) {
            let first = self.tokens.next.span;
            let statement = self.statement()?;
            self.emit(Event::Statement(statement, self.tokens.since(first)));
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<Statement> {
        if self.tokens.at(TokenKind::Directive) {
            return self.directive();
        }
        if self.tokens.eat(b'{') {
            self.scope.open();
            return Ok(Statement::Open);
        }
        if self.tokens.eat(b'}') {
            self.scope.close();
            return Ok(Statement::Close);
        }
        if self.tokens.eat(b';') {
            return Ok(Statement::Directive);
        }
        let is_guarded = self.tokens.eat(b'@');
        if is_guarded {
            self.tokens.eat(b'!');
            let predicate = self.tokens.expect(TokenKind::Name, "a predicate")?;
            self.name(predicate);
        }
        let first = self.tokens.expect(TokenKind::Name, "a statement")?;
        let word = &self.module.text[first];
        if !is_guarded && self.tokens.eat(b':') {
            self.scope.declare(word, None);
            self.emit(Event::Label(first));
            return Ok(Statement::Label);
        }
        self.operands(true)?;
        self.tokens.require(b';')?;
        Ok(if word == b"call" { Statement::Call } else { Statement::Instruction })
    }

    fn directive(&mut self) -> Result<Statement> {
        let word = self.tokens.spelling();
        match word {
            b".loc" => return self.location().map(|()| Statement::Directive),
            b".entry" | b".func" | b".section" | b".file" => {
                let error = self.tokens.unexpected("a statement");
                return Err(error.with_help("this belongs outside functions; is a `}` missing?"));
            }
            b".branchtargets" => self.branch_targets()?,
            _ if starts_variable(word) => self.variables()?,
            _ => self.operands(word != b".callprototype")?,
        }
        self.tokens.require(b';')?;
        Ok(if word == b".calltargets" { Statement::CallTargets } else { Statement::Directive })
    }

    /// Reads up to a `;` or the end. Braces here are a vector or a list.
    fn operands(&mut self, has_names: bool) -> Result<()> {
        let mut depth = 0usize;
        loop {
            match self.tokens.next.kind {
                TokenKind::Punctuation(b';') | TokenKind::End if depth == 0 => return Ok(()),
                TokenKind::Punctuation(b';') | TokenKind::End => {
                    return Err(self.tokens.unexpected("`}`"));
                }
                TokenKind::Punctuation(b'{') => depth += 1,
                TokenKind::Punctuation(b'}') if depth > 0 => depth -= 1,
                TokenKind::Punctuation(b'}' | b'@') | TokenKind::Invalid(_) => {
                    return Err(self.tokens.unexpected("`;`"));
                }
                _ => {}
            }
            let token = self.tokens.advance();
            if token.kind == TokenKind::Name && has_names {
                let is_operator =
                    self.tokens.next.is(b'(') && &self.module.text[token.span] == b"generic";
                if !is_operator {
                    self.name(token.span);
                }
            }
        }
    }

    fn branch_targets(&mut self) -> Result<()> {
        self.tokens.advance();
        loop {
            let Declarator { span, name, range, .. } = Declarator::parse(&mut self.tokens)?;
            match range {
                Some(count) => self.emit(Event::Labels(LabelRange { span, stem: name, count })),
                None => self.name(name),
            }
            if !self.tokens.eat(b',') {
                return Ok(());
            }
        }
    }

    fn variables(&mut self) -> Result<()> {
        let first = self.tokens.next.span;
        let head = VariableHead::parse(&mut self.tokens, first)?;
        loop {
            let declarator = Declarator::parse(&mut self.tokens)?;
            self.declare(&declarator);
            self.initializer(&head, &declarator)?;
            if !self.tokens.eat(b',') {
                return Ok(());
            }
        }
    }

    fn initializer(&mut self, head: &VariableHead, declarator: &Declarator) -> Result<()> {
        let Some(initializer) = declarator.initializer else { return Ok(()) };
        let outer = std::mem::replace(&mut self.tokens, self.module.tokens(initializer));
        self.operands(!head.is_opaque)?;
        self.tokens = outer;
        Ok(())
    }

    /// `.loc FILE LINE COLUMN[, function_name LABEL[+N], inlined_at FILE LINE COLUMN]`
    fn location(&mut self) -> Result<()> {
        self.tokens.advance();
        self.position()?;
        while self.tokens.eat(b',') {
            let key = self.tokens.expect(TokenKind::Name, "`function_name` or `inlined_at`")?;
            if &self.module.text[key] == b"inlined_at" {
                self.position()?;
                continue;
            }
            if self.tokens.take(TokenKind::Directive).is_none() {
                self.tokens.expect(TokenKind::Name, "a label")?;
            }
            self.emit(Event::FunctionName(self.tokens.previous));
            if self.tokens.eat(b'+') {
                self.tokens.expect(TokenKind::Number, "an offset")?;
            }
        }
        Ok(())
    }

    fn position(&mut self) -> Result<()> {
        let file = self.tokens.integer("a file number")?;
        self.emit(Event::File(file, self.tokens.previous));
        self.tokens.expect(TokenKind::Number, "a line number")?;
        self.tokens.take(TokenKind::Number);
        Ok(())
    }

    fn section(&mut self) -> Result<()> {
        while !self.tokens.at(TokenKind::End) {
            let first = self.tokens.next.span;
            let statement = if self.tokens.eat(b'{') {
                self.scope.open();
                Statement::Open
            } else if self.tokens.eat(b'}') {
                self.scope.close();
                Statement::Close
            } else if self.tokens.take(TokenKind::Name).is_some() {
                self.tokens.require(b':')?;
                self.emit(Event::Label(first));
                Statement::Label
            } else {
                self.tokens.expect(TokenKind::Directive, "a label or data such as `.b8 0`")?;
                self.data()?;
                Statement::Directive
            };
            self.emit(Event::Statement(statement, self.tokens.since(first)));
        }
        Ok(())
    }

    /// Numbers, names and sections' names, joined by commas and signs.
    fn data(&mut self) -> Result<()> {
        loop {
            self.tokens.eat(b'-');
            match self.tokens.next.kind {
                TokenKind::Name => self.name(self.tokens.next.span),
                TokenKind::Number | TokenKind::Directive => {}
                _ => return Err(self.tokens.unexpected("a number or a name")),
            }
            self.tokens.advance();
            if !(self.tokens.eat(b',') || self.tokens.eat(b'+') || self.tokens.eat(b'-')) {
                return Ok(());
            }
        }
    }
}
