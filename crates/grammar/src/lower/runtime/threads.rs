//! Runs a nondeterministic automaton, for an alternation whose deterministic one is too large.

use super::characters;
use crate::analysis::{Nfa, State};
use crate::lower::code::{Code, Value, Var};
use crate::state::{SERIAL, THREADS, VALUES};

/// A state is three words: its kind, and two operands.
const TAKE: i64 = 0;
const FORK: i64 = 1;
const LITERAL: i64 = 2;
const ACCEPT: i64 = 3;
const DEAD: i64 = 4;

/// The scratch memory has three words a state and two a branch.
pub fn scratch_bytes(nfa: &Nfa) -> i64 {
    8 * (3 * nfa.states.len() + 2 * nfa.starts.len()) as i64
}

/// The ranking at an address, and how far the automaton read.
pub fn rank<'c>(nfa: &Nfa, is_by_lines: bool, at: Value<'c>) -> [Value<'c>; 2] {
    let code = at.code();
    let (mut classes, mut offsets) = (Vec::new(), Vec::new());
    for class in &nfa.classes {
        offsets.push(8 * classes.len() as i64);
        classes.extend(characters::bitmap_words(class));
    }
    let encode = |state: &State| match *state {
        State::Take { class, next } => [TAKE, offsets[class as usize], next.into()],
        State::Fork(first, second) => [FORK, first.into(), second.into()],
        State::Literal { branch, next } => [LITERAL, branch.into(), next.into()],
        State::Accept(branch) => [ACCEPT, branch.into(), 0],
        State::Dead => [DEAD, 0, 0],
    };
    let counts = [nfa.states.len() as i64, nfa.starts.len() as i64];
    let starts = nfa.starts.iter().map(|&start| i64::from(start));
    let automaton = counts.into_iter().chain(starts).chain(nfa.states.iter().flat_map(encode));
    let tables = [automaton.collect(), classes].map(|words| code.table(words, Vec::new()));
    code.routine("rank_by_threads", [at, tables[0], tables[1]], |code, [at, automaton, classes]| {
        Run::new(code, at, automaton).rank(automaton + 16, classes, is_by_lines);
    })
}

struct Run<'c> {
    code: &'c Code,
    states: Value<'c>,
    branches: Value<'c>,
    from: Value<'c>,
    at: Var<'c>,
    /// For each state, the serial number of the last step that reached it. Serial numbers are
    /// stored negated, so that what another automaton has left is never taken for one.
    reached: Value<'c>,
    /// The states that are still to be followed, and those that wait for a character.
    stack: [Var<'c>; 2],
    waiting: [Var<'c>; 2],
    /// For each branch, one more than the length of its prefix's match and of its leading literal.
    lengths: Value<'c>,
}

impl<'c> Run<'c> {
    fn new(code: &'c Code, from: Value<'c>, automaton: Value<'c>) -> Self {
        let (size, branches) = (automaton.entry(0) * 8, automaton.entry(1));
        let reached = code.get(THREADS.base());
        let list = |base: Value<'c>| [code.var(base), code.var(base)];
        let (stack, waiting) = (list(reached + size), list(reached + size * 2));
        let (states, lengths) = (automaton + 16 + branches * 8, reached + size * 3);
        Self { code, states, branches, from, at: code.var(from), reached, stack, waiting, lengths }
    }

    fn rank(&self, starts: Value<'c>, classes: Value<'c>, is_by_lines: bool) {
        let (code, [first, last]) = (self.code, self.waiting);
        code.each(0, self.branches * 2, 1, |index| self.lengths.set_word(index, 0));
        self.next_step();
        code.each(0, self.branches, 1, |branch| self.reach(starts.entry(branch)));
        code.repeat(|done| {
            self.follow();
            code.goto_if(first.get().is(last), done);
            characters::goto_if_at_end(self.at.get(), is_by_lines, done);
            let [point, after] = characters::decode(self.at.get());
            self.at.set(after);
            self.next_step();
            code.each(first, last, 8, |thread| {
                let state = self.states + thread.word(0) * 24;
                code.when(characters::contains(classes + state.entry(1), point), || {
                    self.reach(state.entry(2))
                });
            });
            last.set(first);
        });
        code.ret(&[self.sort(), self.at.get()]);
    }

    fn next_step(&self) {
        self.code.set(SERIAL, self.code.get(SERIAL) + 1);
    }

    fn reach(&self, state: Value<'c>) {
        let step = self.code.get(0) - SERIAL;
        self.code.when(self.reached.word(state).is_not(step), || {
            self.reached.set_word(state, step);
            append(self.stack[1], state);
        });
    }

    /// Follows the states on the stack as far as they lead without a character.
    fn follow(&self) {
        let (code, [bottom, top]) = (self.code, self.stack);
        code.repeat(|done| {
            code.goto_if(top.get().is(bottom), done);
            top.set(top - 8);
            let number = top.get().word(0);
            let [kind, first, second] =
                [0, 1, 2].map(|index| (self.states + number * 24).entry(index));
            code.when(kind.is(TAKE), || append(self.waiting[1], number));
            code.when(kind.is(FORK), || self.reach(first));
            code.when(kind.within(FORK..=LITERAL), || self.reach(second));
            code.when(kind.within(LITERAL..=ACCEPT), || {
                let length = self.at - self.from + 1;
                self.lengths.set_word(first * 2 + kind.is(LITERAL), length);
            });
        });
    }

    /// Lists the branches whose prefixes matched, by inserting each after those that are no worse.
    fn sort(&self) -> Value<'c> {
        let code = self.code;
        let list = code.claim(VALUES, self.branches * 8 + 8);
        let end = code.var(list);
        let merit = |branch: Value<'c>| {
            self.lengths.word(branch * 2) << 32 | self.lengths.word(branch * 2 + 1)
        };
        code.each(0, self.branches, 1, |branch| {
            code.when(self.lengths.word(branch * 2), || {
                let place = code.var(end);
                code.repeat(|found| {
                    code.goto_if(place.get().is(list), found);
                    code.goto_if(merit(place.get().word(-1)).at_least(merit(branch)), found);
                    place.get().set_word(0, place.get().word(-1));
                    place.set(place - 8);
                });
                place.get().set_word(0, branch);
                end.set(end + 8);
            });
        });
        append(end, code.get(-1));
        code.set(VALUES.top(), end);
        list
    }
}

fn append<'c>(end: Var<'c>, word: Value<'c>) {
    end.get().set_word(0, word);
    end.set(end + 8);
}
