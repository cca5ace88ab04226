//! Errors as the parser records them, and their way to diagnostics.

use std::ops::Range;

use rustc_hash::FxHashSet;
use seaway_source::{Diagnostic, Location, Severity};

/// More errors than this are not worth placing.
pub(crate) const MAX_ERRORS: usize = 1000;

#[derive(Clone)]
pub(crate) struct Problem {
    /// The tokens at fault.
    pub tokens: Range<usize>,
    pub message: String,
    pub help: Option<String>,
    pub note: Option<(&'static str, usize)>,
    pub sort: Sort,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Sort {
    /// A type that is defined nowhere, which comes before the errors that it causes.
    UnknownType,
    Meaning,
    /// A name that may be defined in text which a syntax error has hidden.
    Undefined,
    /// Nothing after it can be trusted.
    Syntax,
}

impl Problem {
    pub fn new(tokens: Range<usize>, message: impl Into<String>) -> Self {
        Self { tokens, message: message.into(), help: None, note: None, sort: Sort::Meaning }
    }

    /// A problem with one token.
    pub fn at(token: usize, message: impl Into<String>) -> Self {
        Self::new(token..token + 1, message)
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn note(self, message: &'static str, token: usize) -> Self {
        Self { note: Some((message, token)), ..self }
    }
}

/// The problems in the order of the text, up to the first syntax error.
pub(crate) fn diagnostics(
    mut problems: Vec<Problem>,
    severity: Severity,
    locate: impl Fn(Range<usize>) -> Location,
    first_of_runtime: usize,
) -> Vec<Diagnostic> {
    if problems.is_empty() {
        return Vec::new();
    }
    problems.sort_by_key(|problem| (problem.tokens.start, problem.sort));
    // A declaration may be parsed more than once.
    let mut seen = FxHashSet::default();
    problems.retain(|problem| seen.insert((problem.tokens.clone(), problem.message.clone())));
    if let Some(first) = problems.iter().position(|problem| problem.sort == Sort::Syntax) {
        problems.truncate(first + 1);
        problems.retain(|problem| problem.sort != Sort::Undefined);
    }

    let diagnostic = |problem: Problem| {
        let mut diagnostic = Diagnostic::error(problem.message).at(locate(problem.tokens));
        diagnostic.severity = severity;
        diagnostic.help = problem.help;
        match problem.note.filter(|&(_, token)| token < first_of_runtime) {
            Some((note, token)) => diagnostic.with_note(note, Some(locate(token..token + 1))),
            None => diagnostic,
        }
    };
    problems.into_iter().take(MAX_ERRORS).map(diagnostic).collect()
}
