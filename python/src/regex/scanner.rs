//! The matches in a text, one after another, as `re` finds them.
//!
//! In a long text they are found in batches, so that the interpreter's lock is given up seldom.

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
    batch: std::vec::IntoIter<Found>,
    /// Why the batch ended early.
    error: Option<Box<MatchError>>,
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
        Self {
            text,
            search,
            is_long,
            batch_size: MAX_BATCH,
            batch: Default::default(),
            error: None,
        }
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

    /// Looks for the next match, and says whether there is one.
    #[inline(always)]
    pub fn next(&mut self, py: Python, found: &mut Found) -> PyResult<bool> {
        if !self.is_long {
            let is_found = work(py, false, || self.search.next(found))?;
            return is_found.map_err(|error| mismatch(py, &error, self.text));
        }
        if self.batch.len() == 0 && self.search.wanted > 0 {
            self.refill(py)?;
        }
        if let Some(next) = self.batch.next() {
            *found = next;
            return Ok(true);
        }
        self.error.take().map_or(Ok(false), |error| Err(mismatch(py, &error, self.text)))
    }

    fn refill(&mut self, py: Python) -> PyResult<()> {
        py.check_signals()?;
        let mut batch = Vec::new();
        let outcome = work(py, true, || {
            let mut found = Found::default();
            while batch.len() < self.batch_size && self.search.next(&mut found)? {
                batch.push(std::mem::take(&mut found));
            }
            Ok(())
        })?;
        (self.batch, self.error) = (batch.into_iter(), outcome.err());
        self.batch_size = MAX_BATCH.min(GROWTH * self.batch_size);
        Ok(())
    }
}

impl Search<'_> {
    #[inline]
    fn next(&mut self, found: &mut Found) -> Result<bool, Box<MatchError>> {
        let wanted = std::mem::take(&mut self.wanted);
        let is_found = wanted > 0 && (self.longer(found)? || self.later(found)?);
        if is_found {
            let whole = found.whole();
            self.empty = whole.is_empty().then_some(whole.end);
            self.wanted = wanted - 1;
        }
        Ok(is_found)
    }

    /// After an empty match the library moves on, but `re` first tries for a longer one there.
    #[inline]
    fn longer(&mut self, found: &mut Found) -> Result<bool, Box<MatchError>> {
        let Some(at) = self.empty.filter(|&at| at < self.bytes.len()) else { return Ok(false) };
        if !self.pattern.find(Mode::Longer, self.bytes, at, found)? || found.whole().end <= at {
            return Ok(false);
        }
        self.spans.skip_to(found.whole().end);
        Ok(true)
    }

    #[inline]
    fn later(&mut self, found: &mut Found) -> Result<bool, Box<MatchError>> {
        Ok(match &mut self.groups {
            Some(groups) => found.set_groups(self.spans.next_groups(groups)?.then_some(groups)),
            None => found.set_span(self.spans.next().transpose()?),
        })
    }
}
