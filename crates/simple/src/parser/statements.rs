//! Statements.
//!
//! One that is *last* ends its function, which then returns the statement's value.

use seaway_ir::Label;

use super::{LoopLabels, Parsed, Parser, Role};
use crate::problem::Problem;
use crate::scope::{Extent, Meaning, ScopeId};
use crate::structs::StructId;
use crate::token::{Bracket, Keyword, Kind};

impl Parser<'_> {
    /// The statements of the current scope, up to a closing bracket or the end of the text, which
    /// comes no later than `end`.
    pub(super) fn statements(&mut self, end: usize, ends_function: bool) -> Parsed<()> {
        self.hoist_functions(end);
        self.hoisted_statements(ends_function)
    }

    /// The same, once their functions are bound.
    pub(super) fn hoisted_statements(&mut self, ends_function: bool) -> Parsed<()> {
        while !self.is_end(self.at) {
            self.scopes.scopes[self.body.scope].progress = self.at;
            let is_last = ends_function && self.is_end(self.past_statement(self.at));
            self.statement(is_last)?;
        }
        Ok(())
    }

    /// Parses something in a scope of its own.
    pub(super) fn scoped<T>(
        &mut self,
        of_struct: Option<StructId>,
        parse: impl FnOnce(&mut Self, ScopeId) -> T,
    ) -> T {
        let outer = self.body.scope;
        let scope = self.scopes.open(Some(outer), of_struct);
        if self.body.role == Role::TopLevel && self.body.enclosures == 0 && of_struct.is_none() {
            self.scopes.scopes[scope].extent = Extent::Once;
        }
        self.body.scope = scope;
        let result = parse(self, scope);
        for &id in &self.scopes.scopes[scope].bindings {
            if let Meaning::Variable(variable) = self.scopes.bindings[id].meaning {
                self.body.places.leave_scope(variable.path);
            }
        }
        self.body.scope = outer;
        result
    }

    /// Parses code that may run any number of times.
    pub(super) fn enclosed<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.body.enclosures += 1;
        let result = parse(self);
        self.body.enclosures -= 1;
        result
    }

    /// Statements in braces, in the current scope.
    pub(super) fn braced(&mut self, ends_function: bool) -> Parsed<()> {
        let end = self.past(self.at);
        self.open(Bracket::Curly)?;
        self.statements(end, ends_function)?;
        self.close(Bracket::Curly)
    }

    pub(super) fn statement(&mut self, is_last: bool) -> Parsed<()> {
        self.assumptions.statements += 1;
        self.mark(self.at);
        self.nested(|parser| match parser.peek() {
            Kind::Semicolon => parser.end_of_statement(),
            Kind::Keyword(Keyword::If) => parser.enclosed(|parser| parser.if_statement(is_last)),
            Kind::Keyword(Keyword::While) => parser.enclosed(Self::while_statement),
            Kind::Keyword(Keyword::For) => {
                parser.scoped(None, |parser, _| parser.enclosed(Self::for_statement))
            }
            Kind::Keyword(Keyword::Break) => parser.jump(|labels| labels.exit),
            Kind::Keyword(Keyword::Continue) => parser.jump(|labels| labels.next),
            Kind::Keyword(Keyword::Return) => parser.return_statement(),
            Kind::Keyword(Keyword::Struct) => parser.struct_statement(),
            _ if parser.is_block(parser.at) => {
                parser.scoped(None, |parser, _| parser.braced(is_last))
            }
            _ if parser.is_import(parser.at) => parser.import_statement(),
            _ => {
                let start = parser.at;
                parser.simple_statement(is_last).inspect_err(|_| parser.explain_habit(start))
            }
        })
    }

    pub(super) fn end_of_statement(&mut self) -> Parsed<()> {
        self.expect(Kind::Semicolon, "';'")
    }

    fn simple_statement(&mut self, is_last: bool) -> Parsed<()> {
        let start = self.at;
        if self.is_declaration(start) {
            self.declaration()?;
        } else {
            let value = self.value_expression()?;
            if is_last {
                self.leave_function(Some(value), start);
            }
        }
        self.end_of_statement()
    }

    fn return_statement(&mut self) -> Parsed<()> {
        let keyword = self.advance();
        let value = self.value_expression()?;
        self.mark(keyword);
        match self.body.role {
            Role::TopLevel => self.leave_program(value),
            Role::Function(_) => self.leave_function(Some(value), keyword),
            Role::Preview => self.body.build.ret(&[]),
        }
        self.end_of_statement()
    }

    fn jump(&mut self, target: fn(&LoopLabels) -> Label) -> Parsed<()> {
        let keyword = self.advance();
        match self.body.loops.last().map(target) {
            Some(label) => self.body.build.goto(label),
            None => self.report(Problem::at(keyword, "No active loop for a break or continue")),
        }
        self.end_of_statement()
    }

    /// A chain of `else if` is a loop here, so it may be of any length.
    fn if_statement(&mut self, is_last: bool) -> Parsed<()> {
        let end = self.body.build.label();
        loop {
            let keyword = self.advance();
            let otherwise = self.body.build.label();
            self.mark(keyword);
            self.bracketed_test(otherwise)?;
            self.arm(is_last)?;
            self.body.build.goto(end);
            self.body.build.bind(otherwise);
            if !self.eat(Kind::Keyword(Keyword::Else)) {
                if is_last {
                    self.leave_function(None, keyword);
                }
                break;
            }
            if self.peek() != Kind::Keyword(Keyword::If) {
                self.arm(is_last)?;
                break;
            }
        }
        self.body.build.bind(end);
        Ok(())
    }

    fn arm(&mut self, is_last: bool) -> Parsed<()> {
        if !self.is_declaration(self.at) {
            return self.statement(is_last);
        }
        let problem = Problem::at(self.at, "Cannot define a new name on one arm of an if");
        self.report(problem.help("declare it before the `if`, or put the arm in braces"));
        self.inner_statement(is_last)
    }

    fn inner_statement(&mut self, is_last: bool) -> Parsed<()> {
        match self.is_declaration(self.at) {
            true => self.scoped(None, |parser, _| parser.statement(is_last)),
            false => self.statement(is_last),
        }
    }

    fn bracketed_test(&mut self, otherwise: Label) -> Parsed<()> {
        self.open(Bracket::Round)?;
        self.test(otherwise)?;
        self.close(Bracket::Round)
    }

    fn while_statement(&mut self) -> Parsed<()> {
        let keyword = self.advance();
        self.repeat(keyword, |parser, labels| {
            parser.bracketed_test(labels.exit)?;
            parser.inner_statement(false)?;
            parser.body.build.bind(labels.next);
            Ok(())
        })
    }

    fn for_statement(&mut self) -> Parsed<()> {
        let keyword = self.advance();
        let body_start = self.past(self.at);
        self.open(Bracket::Round)?;
        if !self.eat(Kind::Semicolon) {
            self.simple_statement(false)?;
        }
        self.repeat(keyword, |parser, labels| {
            if parser.peek() != Kind::Semicolon {
                parser.test(labels.exit)?;
            }
            parser.end_of_statement()?;

            // The step is parsed where it runs, after the body.
            let step = std::mem::replace(&mut parser.at, body_start);
            let body = parser.inner_statement(false);
            let end = std::mem::replace(&mut parser.at, step);
            parser.body.build.bind(labels.next);
            parser.mark(step);
            if !parser.is_end(step) {
                parser.value_expression()?;
            }
            parser.close(Bracket::Round)?;
            parser.at = end;
            body
        })
    }

    /// Builds a loop around one round, which must bind the label that `continue` goes to.
    fn repeat(
        &mut self,
        keyword: usize,
        round: impl FnOnce(&mut Self, LoopLabels) -> Parsed<()>,
    ) -> Parsed<()> {
        let [head, next, exit] = [(); 3].map(|()| self.body.build.label());
        // A label that is bound open counts as reachable, which a loop in dead code is not.
        if self.now().is_some() {
            self.body.build.bind_open(head);
        }
        self.body.loops.push(LoopLabels { next, exit });
        round(self, LoopLabels { next, exit })?;
        self.body.loops.pop();
        self.mark(keyword);
        self.body.build.goto(head);
        self.body.build.seal(head);
        self.body.build.bind(exit);
        Ok(())
    }
}
