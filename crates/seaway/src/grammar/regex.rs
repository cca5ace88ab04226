//! Finding the matches of a pattern: as trees, as spans, or as flat groups.

use std::ops::Range;
use std::sync::Arc;

use seaway_grammar::{Goal, Program, Search, Searcher, Stop};
use seaway_tree::Places;

use super::{Groups, MatchError, Options, Trace, Tree, warnings};
use crate::{Diagnostic, Error};

/// A pattern: what stands between the slashes of Raku's `/.../`, or with [`Options::perl`] one in
/// Perl's notation.
///
/// ```
/// use seaway::grammar::Regex;
///
/// let regex = Regex::new(r"$<key>=\w+ '=' (\d+)")?;
/// let found = regex.find("width=80")?.unwrap();
/// assert_eq!(found.root().get("key").unwrap().as_str(), "width");
/// assert_eq!(found.root().get(0).unwrap().range(), 6..8);
/// assert_eq!(regex.find_iter("a=1 b=2").count(), 2);
/// assert_eq!(regex.span(b"\xff a=1")?, Some(2..5));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The methods that give offsets take any bytes, and read one that is not UTF-8 as U+FFFD. Those
/// that take a `start` find no match before it, but their anchors and lookbehinds see the whole text.
pub struct Regex {
    searcher: Searcher,
    skips_mark: bool,
}

impl Regex {
    /// Compiles a pattern.
    pub fn new(pattern: &str) -> Result<Self, Error> {
        Self::with_options(pattern, &Options::default())
    }

    /// Compiles a pattern with options. Those that pick a grammar, a rule or a folder do nothing.
    pub fn with_options(pattern: &str, options: &Options) -> Result<Self, Error> {
        Self::any_of(&[pattern], options)
    }

    /// Compiles several patterns as one. Where more than one matches at a place, the first wins.
    /// Each numbers its own groups.
    pub fn any_of(patterns: &[impl AsRef<str>], options: &Options) -> Result<Self, Error> {
        Self::for_goal(patterns, Goal::Search, options)
    }

    pub(super) fn for_goal(
        patterns: &[impl AsRef<str>],
        goal: Goal,
        options: &Options,
    ) -> Result<Self, Error> {
        let patterns: Vec<&str> = patterns.iter().map(AsRef::as_ref).collect();
        Ok(Self {
            searcher: options.searcher(Program::patterns(&patterns, goal, options.dialect)?),
            skips_mark: goal == Goal::Search && !options.keeps_mark,
        })
    }

    /// What in the pattern looks like a habit of Perl's, with the Raku spelling.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        warnings(self.searcher.matcher().program())
    }

    /// Whether the pattern matches anywhere in a text.
    #[inline]
    pub fn is_match(&self, text: &str) -> Result<bool, MatchError> {
        self.is_match_at(text, 0)
    }

    /// Whether the pattern matches in some bytes, from an offset on.
    #[inline]
    pub fn is_match_at(
        &self,
        text: &(impl AsRef<[u8]> + ?Sized),
        start: usize,
    ) -> Result<bool, MatchError> {
        Ok(self.locate(text.as_ref(), start)?.is_some())
    }

    /// The first match in a text.
    pub fn find<'t>(&self, text: &'t str) -> Result<Option<Tree<'t>>, MatchError> {
        self.find_at(text, 0)
    }

    /// The first match from an offset on.
    pub fn find_at<'t>(&self, text: &'t str, start: usize) -> Result<Option<Tree<'t>>, MatchError> {
        Matches { spans: self.spans_at(text, start), text, places: None }.next().transpose()
    }

    /// The matches in a text that do not overlap, from left to right.
    pub fn find_iter<'r, 't: 'r>(&'r self, text: &'t str) -> Matches<'r, 't> {
        Matches { spans: self.spans(text), text, places: None }
    }

    /// Where the first match lies. Finding no captures is faster.
    #[inline]
    pub fn span(
        &self,
        text: &(impl AsRef<[u8]> + ?Sized),
    ) -> Result<Option<Range<usize>>, MatchError> {
        self.span_at(text, 0)
    }

    /// Where the first match from an offset on lies.
    #[inline]
    pub fn span_at(
        &self,
        text: &(impl AsRef<[u8]> + ?Sized),
        start: usize,
    ) -> Result<Option<Range<usize>>, MatchError> {
        let text = self.haystack(text.as_ref());
        text.span(self.searcher.span(text.body(), text.inner(start)))
    }

    /// Where the matches lie that do not overlap, from left to right.
    #[inline]
    pub fn spans<'a>(&'a self, text: &'a (impl AsRef<[u8]> + ?Sized)) -> Spans<'a> {
        self.spans_at(text, 0)
    }

    /// Where those from an offset on lie.
    #[inline]
    pub fn spans_at<'a>(
        &'a self,
        text: &'a (impl AsRef<[u8]> + ?Sized),
        start: usize,
    ) -> Spans<'a> {
        let text = self.haystack(text.as_ref());
        Spans { regex: self, search: self.searcher.search(text.body(), text.inner(start)), text }
    }

    /// A buffer for the groups of this pattern's matches, to use again and again.
    pub fn groups(&self) -> Groups {
        Groups::new(self.searcher.groups().clone())
    }

    /// Fills a buffer with the groups of the first match, and says whether there is one.
    #[inline]
    pub fn read_groups(
        &self,
        text: &(impl AsRef<[u8]> + ?Sized),
        groups: &mut Groups,
    ) -> Result<bool, MatchError> {
        self.read_groups_at(text, 0, groups)
    }

    /// The same, for the first match from an offset on.
    #[inline]
    pub fn read_groups_at(
        &self,
        text: &(impl AsRef<[u8]> + ?Sized),
        start: usize,
        groups: &mut Groups,
    ) -> Result<bool, MatchError> {
        let text = self.haystack(text.as_ref());
        let slots = groups.slots_for(self.searcher.groups());
        let found = self.searcher.fill(text.body(), text.inner(start), slots);
        text.groups(found, groups)
    }

    /// Lists each rule that finding the first match tries.
    pub fn trace<'t>(&self, text: &'t str) -> Result<Trace<'t>, MatchError> {
        Trace::new(self.searcher.matcher(), text)
    }

    /// An offset inside or at the end of the first match from one on.
    #[inline]
    pub(super) fn locate(&self, text: &[u8], start: usize) -> Result<Option<usize>, MatchError> {
        let text = self.haystack(text);
        let found = self.searcher.any(text.body(), text.inner(start));
        Ok(found.map_err(|stop| text.error(*stop))?.map(|at| at + text.mark))
    }

    #[inline]
    fn haystack<'t>(&self, bytes: &'t [u8]) -> Haystack<'t> {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        let has_mark = bytes.starts_with(MARK) && self.skips_mark;
        Haystack { bytes, mark: if has_mark { MARK.len() } else { 0 } }
    }
}

/// A text, with the length of its byte-order mark, which matching skips and offsets count.
#[derive(Clone, Copy)]
struct Haystack<'t> {
    bytes: &'t [u8],
    mark: usize,
}

impl<'t> Haystack<'t> {
    #[inline]
    fn body(self) -> &'t [u8] {
        &self.bytes[self.mark..]
    }

    #[inline]
    fn inner(self, offset: usize) -> usize {
        offset.saturating_sub(self.mark)
    }

    #[inline]
    fn span(
        self,
        found: Result<Option<Range<usize>>, Box<Stop>>,
    ) -> Result<Option<Range<usize>>, MatchError> {
        let found = found.map_err(|stop| self.error(*stop))?;
        Ok(found.map(|span| span.start + self.mark..span.end + self.mark))
    }

    #[inline]
    fn groups(
        self,
        found: Result<Option<usize>, Box<Stop>>,
        groups: &mut Groups,
    ) -> Result<bool, MatchError> {
        groups.settle(found.as_ref().ok().copied().flatten(), self.mark);
        found.map(|last| last.is_some()).map_err(|stop| self.error(*stop))
    }

    #[cold]
    fn error(self, stop: Stop) -> MatchError {
        match stop {
            Stop::Limit(message) => MatchError::Limit(message),
            died => MatchError::stopped(died, &String::from_utf8_lossy(self.bytes)),
        }
    }
}

/// Where the matches of a [`Regex`] lie.
pub struct Spans<'a> {
    regex: &'a Regex,
    search: Search<'a>,
    text: Haystack<'a>,
}

impl Spans<'_> {
    /// Fills a buffer with the groups of the next match, and says whether there is one.
    #[inline]
    pub fn next_groups(&mut self, groups: &mut Groups) -> Result<bool, MatchError> {
        let found = self.search.next_groups(groups.slots_for(self.regex.searcher.groups()));
        self.text.groups(found, groups)
    }

    /// Passes over the matches that start before an offset, such as that of the next line.
    #[inline]
    pub fn skip_to(&mut self, offset: usize) {
        self.search.skip_to(self.text.inner(offset));
    }
}

impl Iterator for Spans<'_> {
    type Item = Result<Range<usize>, MatchError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.text.span(self.search.next_span()).transpose()
    }
}

/// The matches of a [`Regex`].
pub struct Matches<'r, 't> {
    spans: Spans<'r>,
    text: &'t str,
    places: Option<Arc<Places>>,
}

impl<'t> Iterator for Matches<'_, 't> {
    type Item = Result<Tree<'t>, MatchError>;

    fn next(&mut self) -> Option<Self::Item> {
        let Spans { regex, search, text } = &mut self.spans;
        Some(search.next_tree().transpose()?.map_err(|stop| text.error(*stop)).map(|records| {
            let places = self.places.get_or_insert_default().clone();
            Tree::new(self.text, text.mark, records, regex.searcher.matcher(), places)
        }))
    }
}
