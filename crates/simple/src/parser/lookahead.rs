//! Questions about the tokens ahead, answered without parsing them.

use super::Parser;
use super::type_syntax::MAX_TYPE_NESTING;
use crate::lexer::is_word_byte;
use crate::token::{Bracket, Keyword, Kind, Operator};

impl Parser<'_> {
    /// Whether a statement that begins here declares variables.
    pub(super) fn is_declaration(&self, at: usize) -> bool {
        let first = self.past_mark(at);
        match self.kind(first) {
            Kind::Primitive(_) => true,
            Kind::Open(Bracket::Curly, _) => first == at && self.past_type(at, 0).is_some(),
            Kind::Name(_) if self.past_map_type(first).is_some() => true,
            Kind::Name(_) if self.imported_struct(first).is_some() => {
                self.past_type(at, 0).and_then(|at| self.past_binding_name(at)).is_some()
            }
            Kind::Name(_) if self.is_import(at) => false,
            Kind::Name(_)
                if matches!(self.kind(first + 1), Kind::Assign | Kind::Update(_) | Kind::Dot) =>
            {
                false
            }
            Kind::Name(_) if self.inferring_word(at).is_some() => true,
            Kind::Name(name) => {
                let is_type = self.struct_names.contains_key(&(self.file_at(at), name));
                if is_type != self.find(name, at).is_some() {
                    return is_type;
                }
                let end = self.past_type(at, 0).and_then(|at| self.past_binding_name(at));
                end.is_some_and(|at| {
                    matches!(self.kind(at), Kind::Assign | Kind::Comma | Kind::Semicolon)
                })
            }
            _ => false,
        }
    }

    /// If `var` or `val` begins a declaration here, whether it is `val`.
    pub(super) fn inferring_word(&self, at: usize) -> Option<bool> {
        let Kind::Name(name) = self.kind(at) else { return None };
        let is_val = self.words.val.contains(&name);
        (is_val || self.words.var.contains(&name)).then_some(())?;
        self.past_binding_name(at + 1).map(|_| is_val)
    }

    /// Whether a brace opens a function literal.
    pub(super) fn is_literal(&self, open: usize) -> bool {
        let mut at = open + 1;
        while let Some(end) = self.past_type(at, 0).and_then(|at| self.past_binding_name(at)) {
            at = end + usize::from(self.kind(end) == Kind::Comma);
        }
        self.opens(open, Bracket::Curly) && self.kind(at) == Kind::Arrow
    }

    #[inline]
    pub(super) fn is_block(&self, at: usize) -> bool {
        self.opens(at, Bracket::Curly) && self.past_type(at, 0).is_none() && !self.is_literal(at)
    }

    /// The index after the statement that begins here.
    pub(super) fn past_statement(&self, mut at: usize) -> usize {
        let mut open_ifs = 0;
        loop {
            if let Kind::Keyword(keyword @ (Keyword::If | Keyword::While | Keyword::For)) =
                self.kind(at)
            {
                open_ifs += usize::from(keyword == Keyword::If);
                at = self.past(at + 1);
                continue;
            }
            if !self.is_block(at) {
                at = self.find_token(at, |kind| matches!(kind, Kind::Semicolon));
            }
            at = self.past(at);
            if open_ifs == 0 || self.kind(at) != Kind::Keyword(Keyword::Else) {
                return at;
            }
            open_ifs -= 1;
            at += 1;
        }
    }

    /// How many tokens from `at` to `end` lie outside the functions among them.
    pub(super) fn own_token_count(&self, mut at: usize, end: usize) -> usize {
        let arrows = &self.tokens.arrows;
        let mut count = 0;
        while let Some(arrow) = arrows.get(arrows.partition_point(|arrow| arrow.at < at))
            && arrow.at < end
        {
            count += arrow.at - at;
            at = arrow.open.map_or(0, |open| self.past(open)).max(arrow.at + 1);
        }
        count + end.saturating_sub(at)
    }

    /// The first wanted token outside brackets, or else the end of the enclosing bracket.
    pub(super) fn find_token(&self, mut at: usize, is_wanted: impl Fn(Kind) -> bool) -> usize {
        while !is_wanted(self.kind(at)) && !self.is_end(at) {
            at = self.past(at);
        }
        at
    }

    /// Whether a token ends a run of statements.
    pub(super) fn is_end(&self, at: usize) -> bool {
        matches!(self.kind(at), Kind::Close(_) | Kind::End)
    }

    /// The operator of a `++` or `--` that begins here.
    #[inline]
    pub(super) fn doubled_sign(&self, at: usize) -> Option<Operator> {
        let Kind::Binary(operator @ (Operator::Plus | Operator::Minus)) = self.kind(at) else {
            return None;
        };
        let [first, second] = [at, at + 1].map(|at| self.tokens.list[at]);
        (second.kind == first.kind && first.span.end == second.span.start).then_some(operator)
    }

    /// The same after a place, where `a--1` subtracts.
    pub(super) fn postfix_sign(&self, at: usize) -> Option<Operator> {
        self.doubled_sign(at).filter(|_| {
            let next = self.files[self.file_at(at)]
                .source
                .text()
                .as_bytes()
                .get(self.tokens.list[at + 1].span.end as usize);
            self.is_in_runtime(at) || !next.copied().is_some_and(is_word_byte)
        })
    }

    pub(super) fn past_binding_name(&self, at: usize) -> Option<usize> {
        let name = self.past_mark(at);
        matches!(self.kind(name), Kind::Name(_)).then_some(name + 1)
    }

    pub(super) fn past_mark(&self, at: usize) -> usize {
        at + usize::from(matches!(self.kind(at), Kind::Bang | Kind::Tilde))
    }

    /// The index after a `[]` or `[~]`, and whether it is the first.
    pub(super) fn past_array_suffix(&self, at: usize) -> Option<(usize, bool)> {
        let Kind::Open(Bracket::Square, close) = self.kind(at) else { return None };
        let is_writable = self.kind(at + 1) != Kind::Tilde;
        let end = at + if is_writable { 1 } else { 2 };
        (close as usize == end && self.kind(end) == Kind::Close(Bracket::Square))
            .then_some((end + 1, is_writable))
    }

    pub(super) fn past_type(&self, start: usize, depth: usize) -> Option<usize> {
        let mut at = self.past_mark(start);
        match self.kind(at) {
            Kind::Name(_) if self.past_map_type(at).is_some() => at += 4,
            Kind::Name(_) if self.imported_struct(at).is_some() => at += 2,
            Kind::Primitive(_) | Kind::Name(_) => {}
            Kind::Open(Bracket::Curly, _) if at == start && depth <= MAX_TYPE_NESTING => {
                at = self.past_type(at + 1, depth + 1)?;
                if self.kind(at) != Kind::Close(Bracket::Curly) {
                    while self.kind(at) != Kind::Arrow {
                        at = self.past_type(at, depth + 1)?;
                    }
                    at = self.past_type(at + 1, depth + 1)?;
                }
                (self.kind(at) == Kind::Close(Bracket::Curly)).then_some(())?;
            }
            _ => return None,
        }
        at += 1;
        loop {
            at = match self.past_array_suffix(at) {
                Some((end, _)) => end,
                None if self.kind(at) == Kind::Question => at + 1,
                None => return Some(at),
            };
        }
    }
}
