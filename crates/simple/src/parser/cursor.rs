//! Moving through the tokens, and the limit on nesting.

use seaway_ir::Position;

use super::{Parsed, Parser, Stop};
use crate::problem::{Problem, Sort};
use crate::token::{Bracket, Kind, Name};

/// How deeply statements and expressions may lie within one another.
const MAX_NESTING: usize = 10_000;
/// The room that one look at the stack ensures is enough for this many of them.
const LEVELS_PER_CHECK: usize = 8;

/// Runs code that may recurse as deeply as the text does, on more stack if need be.
pub(super) fn with_room<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}

impl<'a> Parser<'a> {
    #[inline]
    pub(super) fn kind(&self, at: usize) -> Kind {
        *self.tokens.list.get(at).map_or(&Kind::End, |token| &token.kind)
    }

    #[inline]
    pub(super) fn peek(&self) -> Kind {
        self.kind(self.at)
    }

    /// Takes the next token, and gives its index.
    #[inline]
    pub(super) fn advance(&mut self) -> usize {
        self.at += 1;
        self.at - 1
    }

    #[inline]
    pub(super) fn eat(&mut self, kind: Kind) -> bool {
        let is_next = self.peek() == kind;
        self.at += usize::from(is_next);
        is_next
    }

    pub(super) fn opens(&self, at: usize, bracket: Bracket) -> bool {
        matches!(self.kind(at), Kind::Open(found, _) if found == bracket)
    }

    pub(super) fn eat_open(&mut self, bracket: Bracket) -> bool {
        let is_next = self.opens(self.at, bracket);
        self.at += usize::from(is_next);
        is_next
    }

    pub(super) fn expect(&mut self, kind: Kind, wanted: &str) -> Parsed<()> {
        if self.eat(kind) { Ok(()) } else { self.unexpected(wanted) }
    }

    pub(super) fn open(&mut self, bracket: Bracket) -> Parsed<()> {
        if self.eat_open(bracket) {
            Ok(())
        } else {
            self.unexpected(["'('", "'['", "'{'"][bracket as usize])
        }
    }

    pub(super) fn close(&mut self, bracket: Bracket) -> Parsed<()> {
        self.expect(Kind::Close(bracket), ["')'", "']'", "'}'"][bracket as usize])
    }

    pub(super) fn name(&mut self) -> Parsed<Name> {
        let Kind::Name(name) = self.peek() else { return self.unexpected("a name") };
        self.at += 1;
        Ok(name)
    }

    pub(super) fn spelling(&self, name: Name) -> &'a str {
        self.tokens.names[name]
    }

    /// The index after a token, or after its partner if it opens a bracket. The end is never passed.
    pub(super) fn past(&self, at: usize) -> usize {
        let last = if let Kind::Open(_, partner) = self.kind(at) { partner as usize } else { at };
        last + usize::from(!matches!(self.kind(last), Kind::End))
    }

    /// Gives the nodes that follow the line of a token.
    #[inline]
    pub(super) fn mark(&mut self, token: usize) {
        self.body.build.set_position(self.position_of(token));
    }

    #[inline]
    pub(super) fn position_of(&self, token: usize) -> Position {
        let file = self.files[self.file_at(token)].number as u16;
        Position { file, line: self.tokens.list[token].line, column: 0 }
    }

    pub(super) fn is_in_runtime(&self, token: usize) -> bool {
        token >= self.runtime.first_token
    }

    /// The text of one of the program's tokens.
    pub(super) fn text_of(&self, token: usize) -> &'a str {
        self.files[self.file_at(token)]
            .source
            .text()
            .get(self.tokens.list[token].span.range())
            .unwrap_or_default()
    }

    pub(super) fn unexpected<T>(&mut self, wanted: &str) -> Parsed<T> {
        let found = match self.peek() {
            Kind::Invalid(fault) => {
                return self.stop(Problem::at(self.at, self.tokens.faults[fault as usize]));
            }
            Kind::End => "the end of the file".to_owned(),
            Kind::String(_) => "a string".to_owned(),
            _ => format!("'{}'", self.text_of(self.at)),
        };
        // A forgotten semicolon is best shown where it belongs.
        let line_of = |token: usize| self.tokens.list[token].line;
        let is_on_new_line = self.at > 0 && line_of(self.at - 1) < line_of(self.at);
        let token = self.at - usize::from(wanted == "';'" && is_on_new_line);
        self.stop(Problem::at(token, format!("Expected {wanted}, but found {found}")))
    }

    pub(super) fn stop<T>(&mut self, problem: Problem) -> Parsed<T> {
        self.report(Problem { sort: Sort::Syntax, ..problem });
        Err(Stop)
    }

    /// Parses something one level further in.
    #[inline]
    pub(super) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.body.depth >= MAX_NESTING {
            let message = format!("The text is nested more than {MAX_NESTING} levels deep");
            return self.stop(Problem::at(self.at, message));
        }
        self.body.depth += 1;
        let is_due = self.body.depth.is_multiple_of(LEVELS_PER_CHECK);
        let result = if is_due { with_room(|| parse(self)) } else { parse(self) };
        self.body.depth -= 1;
        result
    }
}
