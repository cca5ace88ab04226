//! The matches in a text, one after another, as `re` finds them.
//!
//! In a long text they are found in batches, so that the interpreter's lock is given up seldom.

use std::collections::VecDeque;
use std::ops::Range;

use pyo3::prelude::*;
use seaway::grammar::{Groups, MatchError, Spans};

use super::{Found, LONG_TEXT, Mode, Pattern};
use crate::error::{mismatch, work};
use crate::text::Text;

/// The most matches in a batch, and the factor by which batches grow to that.
const MAX_BATCH: usize = 1 << 12;
const GROWTH: usize = 8;

pub struct Scanner<'a> {
    text: &'a Text,
    search: Search<'a>,
    is_long: bool,
    batch_size: usize,
    batch: VecDeque<Result<Found, MatchError>>,
}

struct Search<'a> {
    pattern: &'a Pattern,
    bytes: &'a [u8],
    spans: Spans<'a>,
    /// A buffer, if groups are wanted.
    groups: Option<Groups>,
    /// Where the last match was, if it was empty.
    empty: Option<usize>,
    /// How many more matches are wanted.
    wanted: usize,
}

impl<'a> Scanner<'a> {
    #[inline]
    pub fn new(pattern: &'a Pattern, text: &'a Text, range: Range<usize>) -> Self {
        let (regex, bytes) = (pattern.searching(), &text.bytes()[..range.end]);
        let search = Search {
            pattern,
            bytes,
            spans: regex.spans_at(bytes, range.start),
            groups: (pattern.groups > 0).then(|| regex.groups()),
            empty: None,
            wanted: usize::MAX,
        };
        let is_long = range.len() >= LONG_TEXT;
        Self { text, search, is_long, batch_size: MAX_BATCH, batch: VecDeque::new() }
    }

    /// Runs little ahead of a caller that may stop early.
    pub fn sparing(self) -> Self {
        Self { batch_size: 1, ..self }
    }

    /// Stops after a count of matches, in which 0 stands for all.
    pub fn at_most(mut self, count: isize) -> Self {
        if count != 0 {
            self.search.wanted = count.max(0) as usize;
        }
        self
    }

    pub fn without_groups(mut self) -> Self {
        self.search.groups = None;
        self
    }

    #[inline]
    pub fn next(&mut self, py: Python) -> PyResult<Option<Found>> {
        let found = if self.is_long {
            if self.batch.is_empty() && self.search.wanted > 0 {
                self.refill(py)?;
            }
            self.batch.pop_front().transpose()
        } else {
            work(py, false, || self.search.next())?
        };
        found.map_err(|error| mismatch(py, &error, self.text))
    }

    fn refill(&mut self, py: Python) -> PyResult<()> {
        py.check_signals()?;
        let found = std::iter::from_fn(|| self.search.next().transpose());
        work(py, true, || self.batch.extend(found.take(self.batch_size)))?;
        self.batch_size = MAX_BATCH.min(GROWTH * self.batch_size);
        Ok(())
    }
}

impl Search<'_> {
    #[inline]
    fn next(&mut self) -> Result<Option<Found>, MatchError> {
        let wanted = std::mem::take(&mut self.wanted);
        if wanted == 0 {
            return Ok(None);
        }
        let found = match (self.longer()?, &mut self.groups) {
            (Some(longer), _) => Some(longer),
            (None, Some(groups)) => self.spans.next_groups(groups)?.then(|| Found::groups(groups)),
            (None, None) => self.spans.next().transpose()?.map(Found::span),
        };
        if let Some(whole) = found.as_ref().map(Found::whole) {
            self.empty = whole.is_empty().then_some(whole.end);
            self.wanted = wanted - 1;
        }
        Ok(found)
    }

    /// After an empty match the library moves on, but `re` first tries for a longer one there.
    #[inline]
    fn longer(&mut self) -> Result<Option<Found>, MatchError> {
        let Some(at) = self.empty.filter(|&at| at < self.bytes.len()) else { return Ok(None) };
        let found = self.pattern.find(Mode::Longer, self.bytes, at)?;
        let found = found.filter(|found| found.whole().end > at);
        Ok(found.inspect(|found| self.spans.skip_to(found.whole().end)))
    }
}
