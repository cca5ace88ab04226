//! Picks the strategy for a pattern by racing them on a sample of the texts that it is given.
//!
//! No model of cost knows whether a literal is rare in these texts, or whether backtracking will
//! pay, and a wrong guess costs a factor of a hundred. So the strategies are timed. One is built
//! only when the search has already taken about as long as building it will, and races come at
//! growing intervals, so that neither costs more than a share of the work. Answers never depend on
//! the outcome.

use std::time::Instant;

use super::attempt::{Attempt, Start, Step};
use super::literals::Finder;
use super::{Progress, Searcher, Strategy, Want};
use crate::lower::Mode;
use crate::program::{Anchor, Program};
use crate::run::DfaCode;

/// Work is counted in bytes that the lazy automaton could read. After this much, and some more for
/// each unit of the pattern's weight, literals are looked for.
const FIRST_FUEL: usize = 1 << 10;
const FUEL_A_WEIGHT: usize = 32;
/// Each stretch between two races has at least this much.
const MIN_FUEL: f64 = 65_536.0;
/// It takes this many times as long as all before it, or less after a change of strategy. So a race
/// with a wrong outcome costs a share of the time, however slow its winner.
const GROWTH: f64 = 3.0;
const PROBATION: f64 = 0.5;

/// A sample is a few slices of a long text, or the next few short ones.
const SLICES: usize = 4;
const SLICE_BYTES: usize = 1 << 12;
const MAX_SAMPLED_TEXTS: usize = 256;
const MAX_SAMPLED_WORK: i64 = 1 << 17;
/// A strategy loses if it does this many times the work of reading the sample.
const MAX_EFFORT: usize = 256;
/// A first run over a sample is taken to be at most this many times as slow as a second.
const MAX_LEARNED: f64 = 2.5;
/// A strategy must take less than this share of the time of the current one to replace it.
const MARGIN: f64 = 0.95;

/// What a race, each compilation, and a byte of captures without one are taken to cost, in
/// nanoseconds.
const RACE_COST: f64 = 150_000.0;
const COMPILE_COST: f64 = 200_000.0;
const COST_A_WEIGHT: f64 = 10_000.0;
const COST_A_LITERAL_WEIGHT: f64 = 300.0;
const SIMULATION_COST: f64 = 30.0;
/// Once the backtracker has got through a race, which it usually wins, this much time passes before
/// an automaton is compiled too, or a strategy that was so many times as slow as the best runs again.
const PATIENCE: f64 = 25e6;
const HOPELESS: f64 = 2.0;
/// An automaton with more states or symbols stays a table, whose speed depends on no prediction.
const MAX_COMPILED_STATES: usize = 96;
const MAX_COMPILED_SYMBOLS: usize = 128;

/// What one thread has learned about a pattern.
pub struct Tuning {
    pub strategy: Strategy,
    /// How much work may be done before the next look at the strategies.
    pub fuel: i64,
    /// How much was given at the last look.
    given: i64,
    /// About how many nanoseconds the searches have taken.
    spent: f64,
    /// The best automaton, for when the backtracker gives way.
    automaton: Strategy,
    has_sought_literals: bool,
    /// How often the lazy automaton's cache had been full at the last race.
    overflows: usize,
    /// For each strategy, how much slower than the best it has been. Old races count less and less.
    handicaps: [Option<f64>; Strategy::ALL.len()],
    sample: Vec<Vec<u8>>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            strategy: Strategy::Lazy,
            fuel: 0,
            given: 0,
            spent: 0.0,
            automaton: Strategy::Lazy,
            has_sought_literals: false,
            overflows: 0,
            handicaps: Default::default(),
            sample: Vec::new(),
        }
    }
}

impl Tuning {
    /// Leaves the texts to the best automaton until the next race, and gives that.
    pub fn demote_backtracker(&mut self) -> Strategy {
        self.strategy = self.automaton;
        self.automaton
    }

    /// How long the searches must have taken for a strategy to run in the next race.
    fn price(&self, searcher: &Searcher, strategy: Strategy) -> f64 {
        let is_compiled = matches!(strategy, Strategy::Compiled | Strategy::LiteralsThenCompiled);
        let can_wait = match self.handicaps[strategy as usize] {
            Some(handicap) => handicap > HOPELESS,
            None => is_compiled && self.handicaps[Strategy::Backtracker as usize].is_some(),
        };
        searcher.price(strategy).max(if can_wait { PATIENCE } else { 0.0 })
    }

    /// Takes the times of the strategies that finished a race.
    fn rank(&mut self, laps: &[(Strategy, Lap)]) {
        let best = laps.iter().map(|entry| entry.1.time).fold(f64::INFINITY, f64::min);
        let earlier = self.handicaps;
        self.handicaps = earlier.map(|handicap| handicap.filter(|&handicap| handicap > HOPELESS));
        let mut ranked = Vec::new();
        for &(strategy, Lap { time, .. }) in laps {
            let handicap = (time / best * earlier[strategy as usize].unwrap_or(time / best)).sqrt();
            self.handicaps[strategy as usize] = Some(handicap);
            ranked.push((
                strategy,
                if strategy == self.strategy { MARGIN * handicap } else { handicap },
            ));
        }
        ranked.sort_by(|a, b| a.1.total_cmp(&b.1));
        let mut ranked = ranked.into_iter().map(|entry| entry.0);
        self.strategy = ranked.clone().next().unwrap_or(self.strategy);
        self.automaton =
            ranked.find(|&other| other != Strategy::Backtracker).unwrap_or(self.automaton);
    }

    fn refuel(&mut self, fuel: f64) {
        self.fuel = fuel.min(2_f64.powi(50)) as i64;
        self.given = self.fuel;
    }
}

/// How long a strategy took on a sample, in nanoseconds, and how much work that counted as.
#[derive(Clone, Copy)]
struct Lap {
    time: f64,
    work: f64,
}

impl Lap {
    fn rate(self) -> f64 {
        self.time / self.work
    }
}

impl Searcher {
    /// Builds what a strategy needs, for texts like a sample. Says whether it takes the pattern.
    pub(super) fn prepare(&self, strategy: Strategy, want: Want, sample: &[u8]) -> bool {
        let has_literals = || self.finder(sample).is_some();
        match strategy {
            Strategy::Lazy => self.forward.is_some(),
            Strategy::LiteralsThenLazy => has_literals(),
            Strategy::Compiled => self.dfa_code(sample).is_some(),
            Strategy::LiteralsThenCompiled => {
                self.finder(sample).is_some_and(|finder| !finder.is_exact)
                    && self.dfa_code(sample).is_some()
            }
            Strategy::Backtracker => {
                let matcher = self.matcher_for(want);
                matcher.is_compiled() || matcher.open(Mode::FAST, sample).is_ok()
            }
            Strategy::Careful => true,
        }
    }

    fn finder(&self, sample: &[u8]) -> Option<&Finder> {
        let is_of_use = self.forward.is_some() && self.anchor.is_none();
        let build = || Finder::new(&self.plain.rules[Program::ROOT].body, self.weight, sample);
        self.literals.get_or_init(|| is_of_use.then(build)?).as_ref()
    }

    fn dfa_code(&self, sample: &[u8]) -> Option<&DfaCode> {
        let build = || {
            let dfa = self.forward.as_ref().filter(|_| self.anchor != Some(Anchor::SearchStart))?;
            if dfa.alphabet.members.len() > MAX_COMPILED_SYMBOLS {
                return None;
            }
            let table = dfa.complete(self.anchor.is_some(), MAX_COMPILED_STATES)?;
            DfaCode::new(dfa, table, &self.spans.settings(sample))
        };
        self.code.get_or_init(build).as_ref()
    }

    /// Whether running an automaton's threads over so many bytes takes longer than compiling.
    pub(super) fn is_worth_compiling(&self, length: usize) -> bool {
        length as f64 * SIMULATION_COST > self.price(Strategy::Backtracker)
    }

    /// How many nanoseconds of searching pay for what a strategy needs.
    fn price(&self, strategy: Strategy) -> f64 {
        let compiling = COMPILE_COST + COST_A_WEIGHT * self.weight as f64;
        match strategy {
            Strategy::Lazy => 0.0,
            Strategy::LiteralsThenLazy => COST_A_LITERAL_WEIGHT * self.weight as f64,
            Strategy::Backtracker => compiling,
            Strategy::Compiled | Strategy::LiteralsThenCompiled => 5.0 * COMPILE_COST + compiling,
            Strategy::Careful => f64::INFINITY,
        }
    }
}

impl Attempt<'_> {
    /// Looks at the strategies again, now that the fuel is used up.
    #[cold]
    pub fn tune(&mut self, from: usize) {
        let (searcher, rest) = (self.searcher, self.text.get(from..).unwrap_or_default());
        let fixed = searcher.forced.or(searcher.forward.is_none().then_some(Strategy::Backtracker));
        if let Some(strategy) = fixed {
            searcher.prepare(strategy, self.want, rest);
            self.tuning().strategy = strategy;
            return self.tuning().refuel(f64::INFINITY);
        }
        let first_fuel = FIRST_FUEL + FUEL_A_WEIGHT * searcher.weight;
        let tuning = self.tuning();
        if tuning.given == 0 && rest.len() < first_fuel {
            return tuning.refuel(first_fuel as f64);
        } else if !std::mem::replace(&mut tuning.has_sought_literals, true) {
            // A long list of words waits for a race, which knows what it is worth.
            let is_cheap = searcher.price(Strategy::LiteralsThenLazy) < RACE_COST;
            if is_cheap && searcher.finder(rest).is_some_and(Finder::uses_vectors) {
                (tuning.strategy, tuning.automaton) =
                    (Strategy::LiteralsThenLazy, Strategy::LiteralsThenLazy);
            }
            return tuning.refuel(MIN_FUEL);
        }
        if self.take_sample(from) {
            let sample = std::mem::take(&mut self.tuning().sample);
            let progress = std::mem::take(&mut self.cache.progress);
            self.race(&sample);
            self.cache.progress = Progress { is_aimed: [false; 4], ..progress };
        }
    }

    fn tuning(&mut self) -> &mut Tuning {
        &mut self.cache.tunings[self.want as usize]
    }

    /// Adds to the sample, and says whether it is complete.
    fn take_sample(&mut self, from: usize) -> bool {
        let (text, is_by_lines) = (self.text, self.searcher.is_by_lines());
        let is_new = !std::mem::replace(&mut self.cache.progress.is_sampled, true);
        let tuning = self.tuning();
        if text.len() < SLICES * SLICE_BYTES {
            if is_new || tuning.sample.is_empty() {
                tuning.sample.push(text.to_vec());
            }
            let bytes: usize = tuning.sample.iter().map(Vec::len).sum();
            // Texts that take much work are sample enough, and one may be the last.
            let is_urgent = tuning.fuel < -MAX_SAMPLED_WORK;
            return is_urgent
                || bytes >= SLICES * SLICE_BYTES
                || tuning.sample.len() >= MAX_SAMPLED_TEXTS;
        }
        let first = from.min(text.len() - SLICES * SLICE_BYTES);
        let starts = (0..SLICES).map(|slice| first + slice * ((text.len() - first) / SLICES));
        tuning.sample.extend(starts.map(|start| {
            let slice = &text[start..start + SLICE_BYTES];
            let line = memchr::memchr(b'\n', &slice[..SLICE_BYTES / 2]).filter(|_| is_by_lines);
            slice[line.map_or(0, |newline| newline + 1)..].to_vec()
        }));
        true
    }

    fn race(&mut self, sample: &[Vec<u8>]) {
        let searcher = self.searcher;
        let overflows = self.cache.forward.as_ref().map_or(0, |cache| cache.overflows);
        let is_thrashing = overflows > std::mem::replace(&mut self.tuning().overflows, overflows);
        let current = self.tuning().strategy;
        let own = self.time(current, sample, is_thrashing);
        // A strategy that lost is taken to be as slow as the work that it counts.
        let mut rate = own.map_or(1.0, Lap::rate);
        let tuning = self.tuning();
        tuning.spent += rate * (tuning.given - tuning.fuel) as f64;
        let spent = tuning.spent;

        if spent >= RACE_COST {
            let joined = sample.concat();
            let mut entrants = Strategy::ALL.to_vec();
            entrants.retain(|&strategy| {
                self.tuning().price(searcher, strategy) <= spent
                    && searcher.prepare(strategy, self.want, &joined)
            });
            let laps = entrants.into_iter().filter_map(|strategy| {
                let lap = if strategy == current {
                    own
                } else {
                    self.time(strategy, sample, is_thrashing)
                };
                Some((strategy, lap?))
            });
            let laps: Vec<_> = laps.collect();
            self.tuning().rank(&laps);
            let winner = self.tuning().strategy;
            rate = laps.iter().find(|entry| entry.0 == winner).map_or(rate, |entry| entry.1.rate());
        }

        // The next race comes sooner if another strategy will have been paid for by then.
        let tuning = self.tuning();
        let prices =
            Strategy::ALL.iter().map(|&strategy| tuning.price(searcher, strategy).max(RACE_COST));
        let due = prices.filter(|&price| price > spent).fold(f64::INFINITY, f64::min);
        let growth = if tuning.strategy == current { GROWTH } else { PROBATION };
        let stretch = (1.1 * (due - spent)).min(growth * spent.max(RACE_COST));
        tuning.refuel((stretch / rate).max(MIN_FUEL));
    }

    /// The time of a first run, since the processor learns the branches of a sample that it has
    /// seen. A second run shows whether the first was interrupted, or met only cold caches. An
    /// automaton's cache that overflows holds a whole sample but not the texts, so it starts empty.
    fn time(&mut self, strategy: Strategy, sample: &[Vec<u8>], is_thrashing: bool) -> Option<Lap> {
        let is_lazy = matches!(strategy, Strategy::Lazy | Strategy::LiteralsThenLazy);
        if let (true, Some(dfa), Some(cache)) =
            (is_thrashing && is_lazy, &self.searcher.forward, &mut self.cache.forward)
        {
            dfa.clear(cache);
            return self.lap(strategy, sample);
        }
        let (warm_up, timed) = sample.split_at(sample.len() / SLICES);
        self.lap(strategy, warm_up)?;
        let (first, second) = (self.lap(strategy, timed)?, self.lap(strategy, timed)?);
        Some(Lap { time: first.time.min(MAX_LEARNED * second.time), ..second })
    }

    /// Searches a sample once, unless the strategy gives up on it or takes far too long.
    fn lap(&mut self, strategy: Strategy, sample: &[Vec<u8>]) -> Option<Lap> {
        let (searcher, want) = (self.searcher, self.want);
        let fuel = (MAX_EFFORT * SLICES * SLICE_BYTES) as i64;
        let kept = (std::mem::replace(&mut self.tuning().fuel, fuel), self.tuning().strategy);
        let began = Instant::now();
        let is_finished = sample.iter().all(|text| {
            let is_finished =
                Attempt { searcher, cache: self.cache, text, origin: 0, want }.exhaust(strategy);
            self.cache.progress.forget();
            is_finished
        });
        let time = began.elapsed().as_nanos() as f64;
        let tuning = self.tuning();
        let work = (fuel - tuning.fuel).max(1) as f64;
        (tuning.fuel, tuning.strategy) = kept;
        is_finished.then_some(Lap { time: time.max(1.0), work })
    }

    /// Finds all that the caller would in a text, and says whether the strategy got through it.
    fn exhaust(mut self, strategy: Strategy) -> bool {
        let first_start = |attempt: &mut Self| match attempt.first_start() {
            Start::None => None,
            Start::From(start) | Start::Matched(start) => Some(start),
        };
        let mut from = first_start(&mut self);
        while let Some(at) = from.filter(|&at| self.searcher.has_room(self.text, at)) {
            let fuel = self.tuning().fuel;
            self.origin = match self.run(strategy, at, fuel.max(0) as usize) {
                _ if fuel <= 0 || self.cache.progress.careful.is_some() => return false,
                Ok(Step::Found([_, end])) if self.want == Want::Any => {
                    let newline = self
                        .searcher
                        .is_by_lines()
                        .then(|| memchr::memchr(b'\n', &self.text[end..]));
                    newline.flatten().map_or(usize::MAX, |newline| end + newline + 1)
                }
                Ok(Step::Found([start, end])) => end + usize::from(start == end),
                Ok(Step::Paused(at)) => {
                    from = Some(at);
                    continue;
                }
                Ok(Step::None) => return true,
                _ => return false,
            };
            from = (self.origin <= self.text.len()).then(|| first_start(&mut self)).flatten();
        }
        true
    }
}
