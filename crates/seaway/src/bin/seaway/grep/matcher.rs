//! Seaway's regexes, as ripgrep's searcher and printers want to see them.

use std::cell::{Cell, RefCell};

use grep_matcher::{Captures, LineMatchKind, LineTerminator, Match, Matcher};
use seaway::grammar::{Groups, LineRegex, MatchError, Regex};

pub enum Pattern {
    Lines(LineRegex),
    /// One whose matches may span lines.
    Text(Regex),
}

impl Pattern {
    pub fn regex(&self) -> &Regex {
        match self {
            Self::Lines(lines) => lines.as_regex(),
            Self::Text(regex) => regex,
        }
    }
}

/// A pattern at work on one input.
pub struct Adapter<'a> {
    pattern: &'a Pattern,
    /// If it is there, matches are only counted here, and no line is said to have one.
    pub tally: Option<Cell<u64>>,
    /// Why matching stopped, which the searcher passes on only as text.
    pub stop: RefCell<Option<MatchError>>,
}

pub struct Slots(Groups);

impl<'a> Adapter<'a> {
    pub fn new(pattern: &'a Pattern, only_counts: bool) -> Self {
        Self { pattern, tally: only_counts.then(Cell::default), stop: RefCell::default() }
    }

    fn noted<T>(&self, result: Result<T, MatchError>) -> Result<T, MatchError> {
        result.inspect_err(|error| *self.stop.borrow_mut() = Some(error.clone()))
    }

    /// The printers take the LF off a line, and leave the CR before it.
    fn trimmed<'t>(&self, text: &'t [u8]) -> &'t [u8] {
        match (self.pattern, text) {
            (Pattern::Lines(_), [line @ .., b'\r']) => line,
            _ => text,
        }
    }
}

impl Matcher for Adapter<'_> {
    type Captures = Slots;
    type Error = MatchError;

    fn find_at(&self, text: &[u8], at: usize) -> Result<Option<Match>, MatchError> {
        let found = self.noted(self.pattern.regex().span_at(self.trimmed(text), at))?;
        Ok(found.map(|span| Match::new(span.start, span.end)))
    }

    fn try_find_iter_at<F, E>(
        &self,
        text: &[u8],
        at: usize,
        mut matched: F,
    ) -> Result<Result<(), E>, MatchError>
    where
        F: FnMut(Match) -> Result<bool, E>,
    {
        let mut last_end = None;
        for span in self.pattern.regex().spans_at(self.trimmed(text), at) {
            let span = self.noted(span)?;
            // As in ripgrep, an empty match does not count where another has ended.
            if last_end.replace(span.end) != Some(span.end) {
                match matched(Match::new(span.start, span.end)) {
                    Ok(true) => {}
                    end => return Ok(end.map(drop)),
                }
            }
        }
        Ok(Ok(()))
    }

    fn find_candidate_line(&self, lines: &[u8]) -> Result<Option<LineMatchKind>, MatchError> {
        let found = match (self.pattern, &self.tally) {
            (Pattern::Text(regex), _) => self.noted(regex.span(lines))?.map(|span| span.end),
            (Pattern::Lines(regex), None) => self.noted(regex.find_line(lines))?,
            (Pattern::Lines(regex), Some(tally)) => {
                let (mut count, mut last_end) = (0, None);
                for span in regex.find_iter(lines) {
                    let end = Some(self.noted(span)?.end);
                    count += u64::from(std::mem::replace(&mut last_end, end) != end);
                }
                tally.set(tally.get() + count);
                None
            }
        };
        Ok(found.map(LineMatchKind::Confirmed))
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        matches!(self.pattern, Pattern::Lines(_)).then(|| LineTerminator::byte(b'\n'))
    }

    fn new_captures(&self) -> Result<Slots, MatchError> {
        Ok(Slots(self.pattern.regex().groups()))
    }

    fn capture_count(&self) -> usize {
        self.pattern.regex().groups().iter().len()
    }

    fn capture_index(&self, name: &str) -> Option<usize> {
        self.pattern.regex().groups().number_of(name)
    }

    fn captures_at(&self, text: &[u8], at: usize, slots: &mut Slots) -> Result<bool, MatchError> {
        self.noted(self.pattern.regex().read_groups_at(self.trimmed(text), at, &mut slots.0))
    }
}

impl Captures for Slots {
    fn len(&self) -> usize {
        self.0.iter().len()
    }

    fn get(&self, group: usize) -> Option<Match> {
        self.0.get(group).map(|span| Match::new(span.start, span.end))
    }
}
