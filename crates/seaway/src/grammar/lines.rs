//! Searching bytes line by line.

use seaway_grammar::Goal;

use super::{MatchError, Options, Regex, Spans};
use crate::{Diagnostic, Error};

/// A pattern for searching lines, as `grep` does. Each line is a text of its own, without its LF
/// or CR LF. A byte that is not valid UTF-8 reads as U+FFFD.
///
/// ```
/// let regex = seaway::grammar::LineRegex::new(r"^ \d+ $")?;
/// let found: Result<Vec<_>, _> = regex.find_iter(b"12\r\n\xff3\n456\n").collect();
/// assert_eq!(found?, [0..2, 7..10]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LineRegex(Regex);

/// The matches of a [`LineRegex`].
pub type LineMatches<'a> = Spans<'a>;

impl LineRegex {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        Self::with_options(pattern, &Options::default())
    }

    /// Compiles a pattern with options. Those that pick a grammar, a rule or a folder do nothing.
    pub fn with_options(pattern: &str, options: &Options) -> Result<Self, Error> {
        Self::any_of(&[pattern], options)
    }

    /// Compiles several patterns as one, as [`Regex::any_of`] does.
    pub fn any_of(patterns: &[impl AsRef<str>], options: &Options) -> Result<Self, Error> {
        Regex::for_goal(patterns, Goal::SearchLines, options).map(Self)
    }

    /// What in the pattern looks like a habit of Perl's, with the Raku spelling.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.0.warnings()
    }

    /// Where the pattern matches in some lines, from left to right.
    #[inline]
    pub fn find_iter<'a>(&'a self, lines: &'a [u8]) -> LineMatches<'a> {
        self.0.spans_at(without_last_newline(lines), lines.is_empty().into())
    }

    /// An offset in the first line that has a match, or at its end.
    #[inline]
    pub fn find_line(&self, lines: &[u8]) -> Result<Option<usize>, MatchError> {
        self.0.locate(without_last_newline(lines), lines.is_empty().into())
    }

    /// The same pattern, for its groups and the rest. To it, a last newline begins an empty line.
    pub fn as_regex(&self) -> &Regex {
        &self.0
    }
}

#[inline]
fn without_last_newline(lines: &[u8]) -> &[u8] {
    lines.strip_suffix(b"\r\n").or(lines.strip_suffix(b"\n")).unwrap_or(lines)
}
