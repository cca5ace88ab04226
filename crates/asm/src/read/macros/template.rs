//! A body cut into plain text and the places where something is put in. It is cut once, however
//! often it is expanded.

use std::fmt::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;
use seaway_isa::syntax::{Cursor, Dialect};

use super::arguments::Rules;
use crate::limits;

pub struct Template {
    pieces: Vec<Piece>,
    /// How many names `LOCAL` declares.
    pub locals: usize,
}

enum Piece {
    Text(Range<usize>),
    /// A parameter, or after those a local name.
    Value(usize),
    /// `\@`
    Calls,
    /// `\+`
    Turn,
}

/// What is put into a template.
pub struct Filling<'a> {
    pub values: &'a [String],
    /// How many macros were called before.
    pub calls: u64,
    /// How often this body was expanded before.
    pub turn: u64,
}

impl Template {
    pub fn new<'a>(
        body: &'a str,
        parameters: impl Iterator<Item = &'a str>,
        rules: Rules,
        dialect: &'a Dialect,
    ) -> Self {
        let names = parameters.zip(0..).collect();
        let mut cutter = Cutter { body, names, rules, dialect, pieces: Vec::new(), kept: 0 };
        let parameters = cutter.names.len();
        let mut at = 0;
        for (statement, names) in local_statements(body, rules, dialect) {
            cutter.cut(at..statement.start);
            cutter.replace(statement.clone(), None);
            for name in names {
                let next = cutter.names.len();
                cutter.names.entry(name).or_insert(next);
            }
            at = statement.end;
        }
        cutter.cut(at..body.len());
        cutter.replace(body.len()..body.len(), None);
        Self { pieces: cutter.pieces, locals: cutter.names.len() - parameters }
    }

    /// The text of one expansion. It is cut short once it is past the limit.
    pub fn fill(&self, body: &str, filling: &Filling) -> String {
        let mut text = String::with_capacity(body.len() + 64);
        for piece in &self.pieces {
            match *piece {
                _ if text.len() as u64 > limits::EXPANSION => break,
                Piece::Text(ref range) => text.push_str(&body[range.clone()]),
                Piece::Value(index) => text.push_str(&filling.values[index]),
                Piece::Calls => _ = write!(text, "{}", filling.calls),
                Piece::Turn => _ = write!(text, "{}", filling.turn),
            }
        }
        text
    }
}

/// Each `LOCAL name, ...` of a body, with its names.
fn local_statements<'a>(
    body: &'a str,
    rules: Rules,
    dialect: &'a Dialect,
) -> Vec<(Range<usize>, Vec<&'a str>)> {
    let mut found = Vec::new();
    let mut text = Cursor::new(body, 0, dialect);
    while rules.alternate && !text.is_exhausted() {
        text.next_statement();
        let (start, word) = (text.offset(), text.word());
        let mut names = Vec::new();
        if word == "LOCAL" || rules.gnu && word.eq_ignore_ascii_case("local") {
            while text.at_name() {
                names.push(text.word());
                text.eat(b',');
            }
        }
        if !names.is_empty() {
            found.push((start..text.offset(), names));
        }
        text.skip_statement();
    }
    found
}

struct Cutter<'a> {
    body: &'a str,
    names: FxHashMap<&'a str, usize>,
    rules: Rules,
    dialect: &'a Dialect,
    pieces: Vec<Piece>,
    /// Where the text starts that is in no piece yet.
    kept: usize,
}

impl Cutter<'_> {
    fn cut(&mut self, range: Range<usize>) {
        let Rules { gnu, alternate } = self.rules;
        let mut at = range.start;
        while at < range.end {
            at = match self.body.as_bytes()[at..] {
                [b'\\', b'@', ..] => self.replace(at..at + 2, Some(Piece::Calls)),
                [b'\\', b'+', ..] => self.replace(at..at + 2, Some(Piece::Turn)),
                [b'\\', b'(', b')', ..] => self.replace(at..at + 3, None),
                [b'\\', b'(', ..] if gnu => self.verbatim(at, range.end),
                [b'\\', b'&', ..] if gnu => at + 2,
                [b'\\', ..] => self.name(at, at + 1, alternate),
                [b'&', ..] if gnu => self.name(at, at + 1, true),
                [b'0'..=b'9', ..] if gnu => at + 1,
                [byte, ..] if alternate && self.dialect.continues_name(byte) => {
                    self.name(at, at, true)
                }
                _ => at + 1,
            };
        }
    }

    /// Puts a piece, or nothing, in the place of some text. Gives the end of that text.
    fn replace(&mut self, range: Range<usize>, piece: Option<Piece>) -> usize {
        if self.kept < range.start {
            self.pieces.push(Piece::Text(self.kept..range.start));
        }
        self.pieces.extend(piece);
        self.kept = range.end;
        range.end
    }

    /// `\(text)` is that text.
    fn verbatim(&mut self, at: usize, end: usize) -> usize {
        let Some(length) = self.body[at..end].find(')') else { return at + 2 };
        self.replace(at..at + 2, None);
        self.replace(at + length..at + length + 1, None)
    }

    /// The name at `start`, whose mark is at `at`. An `&` after it may be there to join it to more.
    fn name(&mut self, at: usize, start: usize, may_join: bool) -> usize {
        let rest = &self.body[start..];
        let length = rest.bytes().take_while(|&byte| self.dialect.continues_name(byte)).count();
        let end = start + length;
        let joiner = usize::from(may_join && rest[length..].starts_with('&'));
        match self.names.get(&rest[..length]) {
            Some(&index) => self.replace(at..end + joiner, Some(Piece::Value(index))),
            // GNU as joins any word to a parameter, and this keeps `a&&b` whole.
            None if self.rules.gnu && at == start && !rest[length..].starts_with("&&") => {
                self.replace(end..end + joiner, None)
            }
            None => end.max(at + 1),
        }
    }
}
