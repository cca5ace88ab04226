//! Finding the matches of a pattern, in a text or line by line in bytes.

use std::ops::Range;
use std::sync::Arc;

use seaway_grammar::{Goal, Matcher, Program, Search, Stop};

use super::print::CodePoints;
use super::{MatchError, Options, Trace, Tree, warnings, without_mark};
use crate::{Diagnostic, Error};

/// A pattern: what stands between the slashes of Raku's `/.../`.
///
/// ```
/// use seaway::grammar::Regex;
///
/// let regex = Regex::new(r"$<key>=\w+ '=' (\d+)")?;
/// let found = regex.find("width=80")?.unwrap();
/// assert_eq!(found.root().get("key").unwrap().as_str(), "width");
/// assert_eq!(found.root().get(0).unwrap().range(), 6..8);
/// assert_eq!(regex.find_iter("a=1 b=2").count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Regex {
    matcher: Matcher,
}

impl Regex {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        Self::with_options(pattern, &Options::default())
    }

    /// Compiles a pattern with options. Those that pick a grammar, a rule or a folder do nothing.
    pub fn with_options(pattern: &str, options: &Options) -> Result<Self, Error> {
        Ok(Self { matcher: compile(pattern, Goal::Search, options)? })
    }

    /// What in the pattern looks like a habit of Perl's, with the Raku spelling.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        warnings(&self.matcher)
    }

    /// Whether the pattern matches anywhere in a text.
    pub fn is_match(&self, text: &str) -> Result<bool, MatchError> {
        let mut search = self.matcher.search(without_mark(text).as_bytes());
        search
            .advance()
            .map(|found| found.is_some())
            .map_err(|stop| MatchError::stopped(stop, text))
    }

    /// The first match in a text.
    pub fn find<'t>(&self, text: &'t str) -> Result<Option<Tree<'t>>, MatchError> {
        self.find_iter(text).next().transpose()
    }

    /// The matches in a text that do not overlap, from left to right.
    pub fn find_iter<'r, 't: 'r>(&'r self, text: &'t str) -> Matches<'r, 't> {
        let search = self.matcher.search(without_mark(text).as_bytes());
        Matches { matcher: &self.matcher, search, text, code_points: Arc::default() }
    }

    /// Lists each rule that finding the first match tries.
    pub fn trace<'t>(&self, text: &'t str) -> Result<Trace<'t>, MatchError> {
        Trace::new(&self.matcher, text)
    }
}

/// The matches of a [`Regex`].
pub struct Matches<'r, 't> {
    matcher: &'r Matcher,
    search: Search<'r>,
    text: &'t str,
    code_points: Arc<CodePoints>,
}

impl<'t> Iterator for Matches<'_, 't> {
    type Item = Result<Tree<'t>, MatchError>;

    fn next(&mut self) -> Option<Self::Item> {
        let records = self
            .search
            .next_tree()
            .map_err(|stop| MatchError::stopped(stop, self.text))
            .transpose()?;
        Some(
            records.map(|records| {
                Tree::new(self.text, records, self.matcher, self.code_points.clone())
            }),
        )
    }
}

/// A pattern for searching lines, as `grep` does. Each line is a text of its own, without its LF
/// or CR LF. A byte that is not valid UTF-8 reads as U+FFFD.
///
/// ```
/// let regex = seaway::grammar::LineRegex::new(r"^ \d+ $")?;
/// let found: Result<Vec<_>, _> = regex.find_iter(b"12\r\n\xff3\n456\n").collect();
/// assert_eq!(found?, [0..2, 7..10]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct LineRegex {
    matcher: Matcher,
}

impl LineRegex {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        Self::with_options(pattern, &Options::default())
    }

    /// Compiles a pattern with options. Those that pick a grammar, a rule or a folder do nothing.
    pub fn with_options(pattern: &str, options: &Options) -> Result<Self, Error> {
        Ok(Self { matcher: compile(pattern, Goal::SearchLines, options)? })
    }

    /// What in the pattern looks like a habit of Perl's, with the Raku spelling.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        warnings(&self.matcher)
    }

    /// Where the pattern matches in some lines, from left to right.
    pub fn find_iter<'a>(&'a self, lines: &'a [u8]) -> LineMatches<'a> {
        let text = lines.strip_suffix(b"\r\n").or(lines.strip_suffix(b"\n")).unwrap_or(lines);
        let mut search = self.matcher.search(text);
        search.skip_to(lines.is_empty().into());
        LineMatches { search, text }
    }
}

/// The matches of a [`LineRegex`].
pub struct LineMatches<'a> {
    search: Search<'a>,
    text: &'a [u8],
}

impl LineMatches<'_> {
    /// Passes over the matches that start before an offset, such as that of the next line.
    pub fn skip_to(&mut self, offset: usize) {
        self.search.skip_to(offset);
    }
}

impl Iterator for LineMatches<'_> {
    type Item = Result<Range<usize>, MatchError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let found = self.search.advance().map(|found| found.map(|record| record.range()));
        let stopped = |stop| match stop {
            Stop::Limit(message) => MatchError::Limit(message),
            died => MatchError::stopped(died, &String::from_utf8_lossy(self.text)),
        };
        found.map_err(stopped).transpose()
    }
}

fn compile(pattern: &str, goal: Goal, options: &Options) -> Result<Matcher, Error> {
    Ok(options.matcher(Program::patterns(&[pattern], goal, options.dialect)?))
}
