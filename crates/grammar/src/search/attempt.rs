//! The search for one match: runs the strategy of the moment, and hands over when that gives up.

use super::{Cache, Searcher, Source, Strategy, Want};
use crate::automata::{Dfa, Hit, Request, Scan, Simulation, align};
use crate::lower::Mode;
use crate::program::Anchor;
use crate::run::{Halt, Outcome, Session, Stop};
use crate::state::FULL_ALLOWANCE;

/// How much an automaton may read before it asks whether another strategy should go on, beyond
/// what tuning allows. Each time that it must begin again, it may read four times as much.
const FIRST_GRACE: usize = 1 << 14;
/// What a call of a strategy costs, in bytes that could be read.
const CALL_COST: usize = 16;
/// How many bytes a backtracker may waste for each that it gets past, if an automaton can take over.
const SHORT_ALLOWANCE: i64 = 16;
/// The same, if only the far slower run of an automaton's threads can.
const CAPTURING_ALLOWANCE: i64 = 96;
/// How far automata may read beyond their matches in all, for each byte of a text and at its start.
/// Finding each match anew is quadratic in `.*[^A-Z]|[A-Z]`, and remembering results is not.
const OVERSHOOT_A_BYTE: usize = 512;
const FIRST_OVERSHOOT: usize = 1 << 20;

/// A search reads back from an anchor at the end over this many bytes, or one in so many of the text.
/// A longer match is sought from the front, where literals and vectors help.
const MIN_BACKWARD_REACH: usize = 1 << 10;
const BACKWARD_SHARE: usize = 16;

pub struct Attempt<'a> {
    pub searcher: &'a Searcher,
    pub cache: &'a mut Cache,
    pub text: &'a [u8],
    /// Where the search began.
    pub origin: usize,
    pub want: Want,
}

/// How one run of a strategy ended.
pub enum Step {
    /// Where the attempt that matched began, and where it stopped.
    Found([usize; 2]),
    /// No match starts before this offset.
    Paused(usize),
    /// The same, and the strategy has read as much as it was allowed to.
    Spent(usize),
    /// The text is left to another strategy.
    GivesWay(Strategy),
    None,
}

/// What a pattern's anchors show of its next match.
pub enum Start {
    None,
    /// It starts no earlier than this.
    From(usize),
    /// It starts here, and takes the rest of the text.
    Matched(usize),
}

type Stepped = Result<Step, Box<Stop>>;

impl Attempt<'_> {
    #[inline]
    pub fn find(mut self) -> Result<Option<[usize; 2]>, Box<Stop>> {
        let mut from = match self.first_start() {
            Start::None => return Ok(None),
            Start::Matched(start) if self.want != Want::Tree => {
                return Ok(Some([start, self.text.len()]));
            }
            Start::Matched(start) | Start::From(start) => start,
        };
        let mut grace = FIRST_GRACE;
        loop {
            if self.cache.tunings[self.want as usize].fuel <= 0 {
                self.tune(from);
            }
            let tuning = &self.cache.tunings[self.want as usize];
            let strategy = self.cache.progress.successor.unwrap_or(tuning.strategy);
            match self.run(strategy, from, tuning.fuel.max(0) as usize + grace)? {
                Step::Found(taken) => return Ok(Some(taken)),
                Step::None => return Ok(None),
                Step::Paused(at) => from = at,
                Step::Spent(at) => (from, grace) = (at, 4 * grace),
                Step::GivesWay(successor) => self.cache.progress.successor = Some(successor),
            }
        }
    }

    /// The same where a character may be several code points. Only the backtracker knows of those.
    pub fn find_clusters(mut self, pause: usize) -> Stepped {
        self.cache.progress.reads_clusters = true;
        self.backtrack(self.origin, pause, true)
    }

    /// Which of the backtrackers is wanted: with captures or without, and for clusters or not.
    #[inline]
    fn backtracker(&self) -> usize {
        usize::from(self.want == Want::Tree) + 2 * usize::from(self.cache.progress.reads_clusters)
    }

    fn open(&self, mode: Mode) -> Result<Session, Stop> {
        let matcher = self.searcher.matcher_for(self.want);
        let matcher =
            if self.cache.progress.reads_clusters { matcher.for_clusters()? } else { matcher };
        matcher.open(mode, self.text)
    }

    #[inline]
    pub fn first_start(&mut self) -> Start {
        match self.searcher.anchor {
            Some(Anchor::Start) if self.origin > 0 => Start::None,
            None if self.searcher.ends_at_edge => self.start_before_edge(),
            _ => Start::From(self.origin),
        }
    }

    /// Reads back from the end of the text, so that the rest of it does not matter.
    fn start_before_edge(&mut self) -> Start {
        let (text, origin) = (self.text, self.origin);
        let Some(dfa) = self.searcher.backward() else { return Start::From(origin) };
        let cache = self.cache.backward.get_or_insert_with(|| dfa.new_cache());
        let reach = MIN_BACKWARD_REACH.max((text.len() - origin) / BACKWARD_SHARE);
        let floor = text.len().saturating_sub(reach).max(origin);
        let (mut start, mut may_go_on) = dfa.scan_back(cache, text, floor, text.len());
        // A match may also end before a last newline.
        let has_two_ends = (origin..text.len()).contains(&dfa.body(text).len());
        if has_two_ends {
            let (other, other_may_go_on) = dfa.scan_back(cache, text, floor, text.len() - 1);
            start = start.into_iter().chain(other).min();
            may_go_on |= other_may_go_on;
        }
        match start {
            _ if may_go_on && floor > origin => Start::From(origin),
            Some(start) if dfa.is_exact() && !has_two_ends => Start::Matched(start),
            Some(start) => Start::From(start),
            None => Start::None,
        }
    }

    /// Runs a strategy, which must have been prepared, and charges its work to the tuning.
    #[inline]
    pub fn run(&mut self, strategy: Strategy, from: usize, allowance: usize) -> Stepped {
        if from > self.text.len() {
            return Ok(Step::None);
        }
        self.cache.progress.tree = Source::None;
        let step = match strategy {
            Strategy::Backtracker => self.backtrack(from, from.saturating_add(allowance), false)?,
            Strategy::Careful => self.backtrack_carefully(from, usize::MAX)?,
            _ => self.run_automaton(strategy, from, allowance)?,
        };
        self.charge(
            CALL_COST
                + match step {
                    Step::Found([_, end]) | Step::Paused(end) => end.saturating_sub(from),
                    Step::None if self.searcher.anchor.is_some() => CALL_COST.min(self.text.len()),
                    Step::None => self.text.len() - from,
                    Step::Spent(_) => allowance,
                    Step::GivesWay(_) => 0,
                },
        );
        Ok(step)
    }

    #[inline]
    fn charge(&mut self, work: usize) {
        self.cache.tunings[self.want as usize].fuel -= work as i64;
    }

    #[inline(never)]
    fn run_automaton(&mut self, strategy: Strategy, mut from: usize, allowance: usize) -> Stepped {
        let (searcher, text) = (self.searcher, self.text);
        let Some(dfa) = &searcher.forward else { return Ok(Step::GivesWay(Strategy::Backtracker)) };
        let mut pause = usize::MAX;
        if matches!(strategy, Strategy::LiteralsThenLazy | Strategy::LiteralsThenCompiled)
            && let Some(Some(literals)) = searcher.literals.get()
        {
            let Some([start, end]) = literals.find(text, from) else { return Ok(Step::None) };
            if literals.is_exact {
                return self.complete([start, end]);
            }
            (from, pause) = (literals.lead.back_up(text, from, start), start);
        }
        let request = Request {
            from: align(text, from, dfa.is_by_lines),
            is_anchored: searcher.anchor.is_some(),
            takes_earliest: self.want == Want::Any || !dfa.is_exact(),
            pause,
            allowance,
        };
        let is_compiled = matches!(strategy, Strategy::Compiled | Strategy::LiteralsThenCompiled);
        let scan = match searcher.code.get() {
            Some(Some(code)) if is_compiled => code.scan(dfa, text, request),
            _ => {
                let cache = self.cache.forward.get_or_insert_with(|| dfa.new_cache());
                let scan = dfa.scan(cache, text, request);
                let work = std::mem::take(&mut cache.work);
                self.charge(work);
                scan
            }
        };
        match scan {
            Scan::Found(hit) => self.confirm(dfa, hit),
            Scan::Paused(at) => Ok(Step::Paused(at)),
            Scan::Spent(at) => Ok(Step::Spent(at)),
            Scan::None => Ok(Step::None),
        }
    }

    /// Finds out the rest of what is wanted about a match that an automaton has come to.
    #[inline]
    fn confirm(&mut self, dfa: &Dfa, hit: Hit) -> Stepped {
        if !dfa.is_exact() {
            return self.backtrack(hit.floor, hit.end, true);
        } else if self.want == Want::Any {
            return Ok(Step::Found([hit.floor, hit.end]));
        }
        let overshoot = hit.reached - hit.end;
        self.charge(overshoot);
        self.cache.progress.overshoot += overshoot;
        if self.cache.progress.overshoot > FIRST_OVERSHOOT + OVERSHOOT_A_BYTE * hit.reached {
            return Ok(Step::GivesWay(Strategy::Careful));
        } else if hit.starts_at_floor || self.searcher.anchor.is_some() {
            return self.complete([hit.floor, hit.end]);
        }
        let start = self.searcher.backward().filter(|dfa| dfa.is_exact()).and_then(|dfa| {
            let cache = self.cache.backward.get_or_insert_with(|| dfa.new_cache());
            let (start, _) = dfa.scan_back(cache, self.text, hit.floor, hit.end);
            let work = std::mem::take(&mut cache.work);
            self.charge(work);
            start
        });
        match start {
            Some(start) => self.complete([start, hit.end]),
            None => self.backtrack(hit.floor, hit.end, true),
        }
    }

    /// Finds the captures of a match, if they are wanted.
    #[inline]
    fn complete(&mut self, taken: [usize; 2]) -> Stepped {
        if self.want == Want::Tree { self.capture(taken) } else { Ok(Step::Found(taken)) }
    }

    fn capture(&mut self, taken: [usize; 2]) -> Stepped {
        let searcher = self.searcher;
        let has_code =
            searcher.trees.is_compiled() || searcher.is_worth_compiling(taken[1] - taken[0]);
        if has_code && self.cache.progress.successor.is_none() {
            match self.backtrack_quickly(taken[0], usize::MAX, CAPTURING_ALLOWANCE) {
                Err(Halt::Wasteful) => {}
                outcome => return stepped(outcome),
            }
        }
        let Some(nfa) = searcher.capturing() else {
            return self.backtrack(taken[0], usize::MAX, true);
        };
        let simulation = self.cache.simulation.get_or_insert_with(|| Simulation::new(nfa));
        self.cache.progress.simulated =
            Some(simulation.run(nfa, self.text, taken, searcher.is_by_lines()));
        self.cache.progress.tree = Source::Simulated;
        let work = simulation.take_work();
        self.charge(work);
        Ok(Step::Found(taken))
    }

    /// Unless an automaton has had its turn, one that is exact takes over if the waste is great.
    #[inline]
    fn backtrack(&mut self, from: usize, pause: usize, is_last_resort: bool) -> Stepped {
        let has_automaton =
            !is_last_resort && self.searcher.forward.as_ref().is_some_and(Dfa::is_exact);
        if self.cache.progress.careful.is_some() {
            return self.backtrack_carefully(from, pause);
        }
        match self.backtrack_quickly(
            from,
            pause,
            if has_automaton { SHORT_ALLOWANCE } else { FULL_ALLOWANCE },
        ) {
            Err(Halt::Wasteful) if has_automaton => {
                let tuning = &mut self.cache.tunings[self.want as usize];
                Ok(Step::GivesWay(tuning.demote_backtracker()))
            }
            Err(Halt::Wasteful) => self.backtrack_carefully(from, pause),
            outcome => stepped(outcome),
        }
    }

    #[inline]
    fn backtrack_quickly(
        &mut self,
        from: usize,
        pause: usize,
        allowance: i64,
    ) -> Result<Outcome, Halt> {
        let index = self.backtracker();
        let session = match &mut self.cache.sessions[index] {
            Some(session) => session,
            None => {
                let session = self.open(Mode::FAST)?;
                self.cache.sessions[index].insert(session)
            }
        };
        let progress = &mut self.cache.progress;
        if !std::mem::replace(&mut progress.is_aimed[index], true) {
            session.aim(self.text);
        }
        progress.tree = if self.want == Want::Tree { Source::Fast } else { Source::None };
        session.bound(self.origin, pause, allowance);
        session.run(self.text, from)
    }

    #[cold]
    fn backtrack_carefully(&mut self, from: usize, pause: usize) -> Stepped {
        let index = self.backtracker();
        let careful = match self.cache.progress.careful.take().filter(|careful| careful.1 == index)
        {
            Some(careful) => careful,
            None => Box::new((self.open(Mode::CAREFUL)?, index)),
        };
        let progress = &mut self.cache.progress;
        let (session, _) = &mut **progress.careful.insert(careful);
        progress.tree = if self.want == Want::Tree { Source::Careful } else { Source::None };
        session.bound(self.origin, pause, FULL_ALLOWANCE);
        stepped(session.run(self.text, from))
    }
}

#[inline]
fn stepped(outcome: Result<Outcome, Halt>) -> Stepped {
    match outcome {
        Ok(Outcome::Found(taken)) => Ok(Step::Found(taken)),
        Ok(Outcome::Paused(at)) => Ok(Step::Paused(at)),
        Ok(Outcome::None) => Ok(Step::None),
        Err(Halt::Wasteful) => Ok(Step::GivesWay(Strategy::Careful)),
        Err(Halt::Stop(stop)) => Err(stop),
    }
}
