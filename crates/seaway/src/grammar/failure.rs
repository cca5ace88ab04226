//! Why a text was not matched, as data and as a diagnostic.

use std::fmt;

use seaway_grammar::{Explanation, Stop};
use seaway_source::{Diagnostic, Location, SourceFile, Span};

use super::{mark_length, without_mark};
use crate::Error;

/// How many of the rules around a message names.
const MAX_NAMED: usize = 12;

/// Why there is no tree.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MatchError {
    /// The text does not match the grammar, or the grammar's code died.
    Failed(Failure),
    /// The text is too long, nests too deeply, or needs too much memory. The message says which.
    Limit(String),
    /// The parse reached a call of a rule that the grammar lacks, and was
    /// [warned of](super::Grammar::warnings). The message names it.
    UnknownRule(String),
}

impl MatchError {
    /// The failure, unless a limit or an unknown rule was reached.
    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            Self::Limit(_) | Self::UnknownRule(_) => None,
        }
    }

    /// The error as a diagnostic, for a text that came from this file.
    pub fn in_file(&self, name: &str) -> Error {
        match self {
            Self::Failed(failure) => failure.diagnostic(name),
            Self::Limit(message) | Self::UnknownRule(message) => {
                Diagnostic::error(format!("{name}: {message}"))
            }
        }
        .into()
    }

    pub(super) fn stopped(stop: Stop, text: &str) -> Self {
        match stop {
            Stop::Died(message, offset) => Self::Failed(Failure::at(offset, text, |_| message)),
            Stop::Limit(message) => Self::Limit(message),
        }
    }
}

impl fmt::Display for MatchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(failure) => {
                write!(f, "{}:{}: {}", failure.line(), failure.column(), failure.message)
            }
            Self::Limit(message) | Self::UnknownRule(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for MatchError {}

/// The furthest place that a parse reached, and what stopped it there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    offset: usize,
    place: Box<Location>,
    message: String,
    expected: Vec<String>,
    rules: Vec<String>,
}

impl Failure {
    /// The place, in bytes from the start of the text.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The line, counted from 1.
    pub fn line(&self) -> u32 {
        self.place.line
    }

    /// The column in code points, counted from 1.
    pub fn column(&self) -> u32 {
        self.place.column
    }

    /// One line that says what was expected and what was found, or what the grammar died with.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// What would have let the parse go on, sorted: literals and classes in Raku's notation, and
    /// the names of rules.
    pub fn expected(&self) -> &[String] {
        &self.expected
    }

    /// The rules that the parse was inside, from the outermost.
    pub fn rules(&self) -> &[String] {
        &self.rules
    }

    fn at(offset: usize, text: &str, message: impl FnOnce(Option<char>) -> String) -> Self {
        let offset = without_mark(text).floor_char_boundary(offset);
        let found = without_mark(text)[offset..].chars().next();
        let span = Span::new(offset, offset + found.map_or(0, char::len_utf8));
        let place = Box::new(SourceFile::new("", text).locate(span));
        let (expected, rules) = Default::default();
        Self { offset: offset + mark_length(text), place, message: message(found), expected, rules }
    }

    pub(super) fn explained(explanation: Explanation, text: &str) -> Self {
        let Explanation { offset, mut expected, rules, .. } = explanation;
        // Rules that start at the place were only being tried there.
        let rules =
            rules.iter().rev().enumerate().filter(|&(depth, rule)| rule.1 < offset || depth == 0);
        let rules = rules.map(|(_, rule)| rule.0.clone()).collect();
        if expected.len() > 1 {
            expected.retain(|wanted| wanted != seaway_grammar::SOMETHING_ELSE);
        }
        expected.sort();
        let failure = Self::at(offset, text, |found| seaway_tree::mismatch(&expected, found));
        Self { expected, rules, ..failure }
    }

    fn diagnostic(&self, file: &str) -> Diagnostic {
        let place = Location { file: file.to_owned(), ..(*self.place).clone() };
        let error = Diagnostic::error(&self.message).at(place);
        let (outer, inner) = self.rules.split_at(self.rules.len().saturating_sub(MAX_NAMED));
        let skipped =
            if outer.is_empty() { String::new() } else { format!("{} more > ", outer.len()) };
        if inner.is_empty() {
            error
        } else {
            error.with_note(format!("inside {skipped}{}", inner.join(" > ")), None)
        }
    }
}
