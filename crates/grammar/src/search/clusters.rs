//! Which program searches a text: the quick one that reads code points, or the one for clusters.
//!
//! Looking through a long text first would make each search for a near match cost as much as the
//! text. So the quick program runs, and its answer stands if no attempt up to there can have read a
//! cluster. The other program makes those attempts again, and only those.

use super::attempt::{Attempt, Step};
use super::horizon::Horizon;
use super::{Cache, Searcher, Source, Want};
use crate::run::Stop;

/// A text of at most this size is looked through first. So is any that has had this many searches.
const SHORT_TEXT: usize = 256;
const MANY_SEARCHES: u32 = 8;
/// A literal's matches are looked at one by one, unless they are this near to each other.
const NEAR: usize = 128;
const STRIDE: usize = 8 * NEAR;
/// Clusters come in crowds, so this many bytes after one are searched as clusters too.
const CROWD: usize = 64;

type Answer = Result<Option<[usize; 2]>, Box<Stop>>;

impl Searcher {
    /// As [`Attempt::find`], with the program that suits the text.
    #[inline]
    pub(super) fn find_characters(
        &self,
        horizon: &Horizon,
        cache: &mut Cache,
        text: &[u8],
        from: usize,
        want: Want,
    ) -> Answer {
        if cache.progress.trusted == usize::MAX {
            return Attempt { searcher: self, cache, text, origin: from, want }.find();
        }
        Relay { searcher: self, horizon, cache, text, want, from, guess: None }.find()
    }
}

/// The search for one match, in which the two programs take turns.
struct Relay<'a> {
    searcher: &'a Searcher,
    horizon: &'a Horizon,
    cache: &'a mut Cache,
    text: &'a [u8],
    want: Want,
    /// No match starts before this offset.
    from: usize,
    guess: Option<Guess>,
}

/// What the quick program has found.
#[derive(Clone, Copy)]
struct Guess {
    found: Option<[usize; 2]>,
    /// The ends of that, or else where its last attempt began.
    ends: [usize; 2],
    tree: Source,
}

impl Relay<'_> {
    #[inline(never)]
    fn find(mut self) -> Answer {
        let (program, text) = (self.searcher.trees.program(), self.text);
        self.cache.progress.searches += 1;
        if text.len() <= SHORT_TEXT {
            if self.cache.progress.searches > 1
                || self.horizon.first_cluster(program, text, 0..text.len()).is_some()
            {
                return self.finish_as_clusters();
            }
            self.cache.progress.trusted = usize::MAX;
            return self.run_quickly();
        }
        while self.from <= text.len() {
            // What a careful run remembers would be lost with each change of program.
            if self.cache.progress.reads_clusters && self.cache.progress.careful.is_some() {
                return self.finish_as_clusters();
            }
            if self.cache.wariness == 0 {
                let guess = match self.guess() {
                    Ok(guess) => guess,
                    Err(stop) => return self.confirm(stop),
                };
                let Some([first, last]) = self.doubt(guess) else {
                    self.cache.progress.tree = guess.tree;
                    self.cache.progress.reads_clusters = false;
                    return Ok(guess.found);
                };
                let start = first.min(guess.ends[0]);
                self.cache.wariness = last + CROWD - start;
                if !self.searcher.reads_origin {
                    self.from = start;
                }
            }
            if self.searcher.reads_origin || self.cache.progress.careful.is_some() {
                return self.finish_as_clusters();
            } else if let Some(found) = self.run_as_clusters(self.from + self.cache.wariness)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    #[inline]
    fn guess(&mut self) -> Result<Guess, Box<Stop>> {
        if let Some(known) = self.guess {
            return Ok(known);
        }
        let found = self.run_quickly()?;
        let last_start = if self.searcher.anchor.is_some() { self.from } else { self.text.len() };
        let ends = found.unwrap_or([last_start; 2]);
        Ok(*self.guess.insert(Guess { found, ends, tree: self.cache.progress.tree }))
    }

    /// The first and the last start of some attempts that must be made again before a guess stands.
    #[inline]
    fn doubt(&mut self, Guess { found, ends: [start, end], .. }: Guess) -> Option<[usize; 2]> {
        let (progress, text) = (&mut self.cache.progress, self.text);
        if end < progress.trusted || self.horizon.is_literal && found.is_none() {
            return None;
        }
        let starts = match (self.horizon.is_literal, progress.searches > MANY_SEARCHES) {
            (true, true) if end - self.from < NEAR => [start, text.len().min(end + STRIDE)],
            (true, _) => [start, end],
            (false, true) => [self.from, text.len()],
            (false, false) => [self.from, end],
        };
        let doubt = self.horizon.next_doubt(self.searcher.trees.program(), text, starts);
        progress.trusted = doubt[0];
        (end >= progress.trusted).then_some(doubt)
    }

    /// The quick program may have stopped anywhere, and for a cluster that it misread.
    #[cold]
    fn confirm(self, stop: Box<Stop>) -> Answer {
        let (program, end) = (self.searcher.trees.program(), self.text.len());
        let [first, _] = self.horizon.next_doubt(program, self.text, [self.from, end]);
        if first > end { Err(stop) } else { self.finish_as_clusters() }
    }

    #[inline]
    fn run_quickly(&mut self) -> Answer {
        self.cache.progress.reads_clusters = false;
        self.attempt().find()
    }

    fn finish_as_clusters(mut self) -> Answer {
        self.run_as_clusters(usize::MAX)
    }

    /// Makes at least the attempts that start up to an offset.
    fn run_as_clusters(&mut self, pause: usize) -> Answer {
        let (found, reached) = match self.attempt().find_clusters(pause)? {
            Step::Found(taken) => (Some(taken), taken[1]),
            Step::Paused(at) => (None, at),
            _ => (None, self.text.len() + 1),
        };
        let wariness = &mut self.cache.wariness;
        *wariness = wariness.saturating_sub(1 + reached - self.from);
        // As far as the quick program has read in vain, it does not run again.
        if let Some(vain) = self.guess.take_if(|guess| found.is_some() || guess.ends[0] < reached) {
            *wariness = vain.ends[1].saturating_sub(reached).max(*wariness);
        }
        self.from = reached;
        Ok(found)
    }

    #[inline]
    fn attempt(&mut self) -> Attempt<'_> {
        let Self { searcher, text, want, from: origin, .. } = *self;
        Attempt { searcher, cache: self.cache, text, origin, want }
    }
}
