//! The automata that rank the branches of an alternation at run time.
//!
//! Each gives the address of a list of words: the branches to try, and then a number that is no
//! branch's.

use seaway_ir::{Callee, Linkage, Scalar};

use super::Plan;
use super::code::Value;
use super::rule::Lowering;
use super::runtime::{characters, results, threads};
use crate::analysis::Ranker;
use crate::automata::RankingDfa;
use crate::state::{PENDING, TEXT, THREADS, VALUES};

/// Code that remembers has a point in the automaton's loop every so many bytes.
const POINT_SPACING: i64 = 16;

impl<'c> Lowering<'c> {
    pub fn rank(&mut self, ranker: &Ranker) -> Value<'c> {
        let (code, start) = (self.code, self.code.var(self.pos));
        let [ranking, reached] = match &ranker.dfa {
            Some(dfa) => {
                let remembers = self.plan.remembers();
                let first_point =
                    remembers.then(|| self.new_points(dfa.moves.len() as i64)).flatten();
                let function = code.unit().function("rank", Linkage::Local, |_, [at]| {
                    run(dfa, first_point, self.plan, at);
                });
                code.call(Callee::Function(function), &[start.get()])
            }
            None => {
                self.plan.needs(&[VALUES]);
                self.plan.needs_bytes(THREADS, threads::scratch_bytes(&ranker.nfa));
                threads::rank(&ranker.nfa, self.plan, start.get())
            }
        };
        self.pos.set(reached);
        self.charge(start);
        self.pos.set(start);
        ranking
    }
}

/// Returns the ranking, and how far the automaton read.
fn run(dfa: &RankingDfa, first_point: Option<i64>, plan: &Plan<'_>, from: Value<'_>) {
    let code = from.code();
    let symbols = dfa.moves[0].len() as i64;
    let targets = dfa.moves.iter().flatten().map(|target| target.map_or(-1, i64::from));
    let moves = code.table(targets.collect(), Vec::new());

    let (at, state, pending) = (code.var(from), code.var(0), code.get(PENDING.top()));
    code.repeat(|done| {
        if let Some(first) = first_point {
            // What is remembered as the end is the number of the last state.
            code.when((at & (POINT_SPACING - 1)).below(4), || {
                let [last, _] = results::recall(state + first, code.get(0), at.get(), code.get(0));
                code.when(last.is_not(results::UNKNOWN), || {
                    state.set(last - TEXT);
                    code.goto(done);
                });
            });
        }
        characters::goto_if_at_end(at.get(), plan.is_by_lines(), done);
        let [symbol, after] = read_symbol(plan, dfa, at.get());
        let next = moves.entry(state * symbols + symbol);
        code.goto_if(next.less(0), done);
        state.set(next);
        at.set(after);
    });
    if first_point.is_some() {
        results::settle(pending, state + TEXT, code.get(0));
    }

    // Each state's offset comes first, and then the lists.
    let mut words = vec![0; dfa.rankings.len()];
    let mut offsets = rustc_hash::FxHashMap::default();
    for (state, ranking) in dfa.rankings.iter().enumerate() {
        words[state] = *offsets.entry(ranking).or_insert_with(|| {
            let offset = 8 * words.len() as i64;
            words.extend(ranking.iter().map(|&branch| i64::from(branch)).chain([-1]));
            offset
        });
    }
    let rankings = code.table(words, Vec::new());
    code.ret(&[rankings + rankings.entry(state), at.get()]);
}

/// The symbol of the character at an address, and the address after it.
fn read_symbol<'c>(plan: &Plan<'_>, dfa: &RankingDfa, at: Value<'c>) -> [Value<'c>; 2] {
    let code = at.code();
    // Symbols are numbered in the order of their first code points, so these fit a byte.
    let ascii =
        code.table(Vec::new(), dfa.alphabet.symbols_below(0x80).iter().map(|&s| s as u8).collect());
    let (byte, done) = (at.byte(0), code.label());
    let (symbol, after) = (code.var(0), code.var(at + 1));
    let take_if_ascii = |point: Value<'c>| {
        code.when(point.below(0x80), || {
            symbol.set(ascii.read(Scalar::U8, point));
            code.goto(done);
        });
    };
    if !plan.reads_clusters() {
        take_if_ascii(byte);
    }
    let [point, end] = plan.read(at);
    after.set(end);
    if plan.reads_clusters() {
        take_if_ascii(point);
    }
    symbol.set(
        characters::look_up(point, dfa.alphabet.stretches.iter().map(|it| it.map(u64::from)))[1],
    );
    code.bind(done);
    [symbol.get(), after.get()]
}
