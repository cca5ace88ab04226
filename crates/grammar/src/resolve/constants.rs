//! Resolves the constants and the lists of words that are declared beside a grammar.

use std::cmp::Reverse;

use seaway_source::Span;

use super::Resolver;
use super::pattern::declarative_until;
use crate::program::Expr;
use crate::syntax::{Constant, Parsed, Value, Words};

impl Resolver<'_> {
    /// The value of a name that no rule declares.
    pub fn constant(&self, name: &str, span: Span) -> Parsed<Constant> {
        let file = self.current.file;
        let variable = self.library.declared_in(file).variable_in_scope(name, span.start);
        let value =
            variable.and_then(|it| Constant::read(self.library.source(file), it.after_name));
        value.ok_or_else(|| {
            let error = self.refusal(span, &format!("`{name}` is set outside the grammar"));
            match name.get(1..2) == Some("*") {
                true => error,
                false => error.with_help("a `constant` that is made of literals can be used here"),
            }
        })
    }

    /// Whether a value is a `constant $name`, which Rakudo reads as a literal.
    pub fn is_literal(&self, value: &Value, span: Span) -> bool {
        let Value::Variable(name) = value else { return false };
        let file = self.library.declared_in(self.current.file);
        self.variable(name).is_none()
            && file.variable_in_scope(name, span.start).is_some_and(|it| it.is_constant)
    }

    /// One of a list's words. Backtracking tries no other.
    pub fn words(&mut self, list: &Words, span: Span) -> Parsed<Expr> {
        let refusal = |what| self.refusal(span, &format!("`{}` holds {what}", list.name));
        let words = self.constant(&list.name, span)?.into_words();
        let mut words = words.ok_or_else(|| refusal("computed values"))?;
        let is_plain = |word: &String| word.chars().all(|c| c.is_alphanumeric() || c == '_');
        if list.are_patterns && !words.iter().all(is_plain) {
            return Err(refusal("patterns"));
        }
        if self.usage.is_backward {
            words.sort_by_key(|word| Reverse(word.len()));
        }
        let mut branches = Vec::new();
        for word in words {
            self.count_parts(word.chars().count(), span)?;
            branches.push(Expr::Literal(Box::new(self.literal(&word, list.folding, span)?)));
        }
        let is_ordered = list.is_ordered || self.usage.is_backward;
        let choice = if is_ordered { Expr::Choice } else { Expr::Longest };
        Ok(declarative_until(choice(branches).atomic()))
    }
}
