//! What is known of an instruction while its statement is read.

use super::form::Form;
use super::words::{Field, Words};
use crate::syntax::{Expr, Problem, Result};

/// An instruction so far.
#[derive(Default)]
pub struct Draft {
    /// Where its statement starts.
    pub at: usize,
    pub words: Words,
    /// The bits that a modifier or a kind of register has settled.
    pub given: Words,
    /// The bits that a register's `.l` or `.h` has settled.
    pub halves: Words,
    pub literal: Option<Literal>,
    /// A branch's label, and its place in the text.
    pub target: Option<(Expr, usize)>,
    /// Each value in the order of the text.
    pub written: Vec<Written>,
    /// One past the highest scalar register that is named, and the same for vector registers.
    pub next_free: [u16; 2],
    /// Whether `th` was written as `BYPASS`, which shares its value with another hint.
    pub bypasses: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Literal {
    Known(u32),
    /// An expression, with the start and the end of its text.
    Later(Expr, usize, usize),
}

/// A register or a constant that was read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Written {
    pub at: usize,
    pub code: u16,
    /// The number of registers, or of words that the literal is read as; 0 for `off`, an inline
    /// constant, or a register of any width.
    pub count: u8,
    pub is_source: bool,
}

impl Draft {
    /// Starts afresh, keeping the list's memory.
    #[inline]
    pub fn restart(&mut self, at: usize, form: &Form) {
        let mut written = std::mem::take(&mut self.written);
        written.clear();
        *self = Self { at, words: form.base, written, ..Self::default() };
    }

    #[inline]
    pub fn note(&mut self, written: Written) {
        self.written.push(written);
    }

    /// Sets a field, unless it was given another value before.
    #[inline]
    pub fn agree(&mut self, field: Field, value: u32) -> bool {
        if !field.exists() {
            return true;
        }
        let agrees = !self.given.has(field) || self.words.get(field) == value;
        self.given.mark(field);
        self.words.set(field, value);
        agrees
    }

    pub fn sources(&self) -> impl Iterator<Item = &Written> + Clone {
        self.written.iter().filter(|written| written.is_source)
    }

    /// A fault of the whole statement, unless the rule holds.
    pub fn require(&self, holds: bool, rule: &'static str) -> Result {
        if holds { Ok(()) } else { Err(Problem::Rule(rule).at(self.at)) }
    }
}
