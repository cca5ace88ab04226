//! Runs a nondeterministic automaton, for an alternation whose deterministic one is too large.
//!
//! A thread is a state and a frame. A frame stands for all the calls of a shared rule at one
//! position, as in Earley's parser, so the work grows with the rules and not with their paths.

use super::characters;
use crate::automata::{Nfa, State};
use crate::lower::Plan;
use crate::lower::code::{Code, Value, Var};
use crate::state::{self, SERIAL, THREADS, VALUES};

/// A state is three words: its kind, and two operands.
const TAKE: i64 = 0;
const FORK: i64 = 1;
const LITERAL: i64 = 2;
const ACCEPT: i64 = 3;
const CALL: i64 = 4;
const RETURN: i64 = 5;
const DEAD: i64 = 6;

/// The words of a thread, and of a frame's caller. Each links to another of its state or frame.
const STATE: i64 = 0;
const FRAME: i64 = 1;
const LINK: i64 = 2;
const THREAD_BYTES: i64 = 24;

/// The words of a frame: its newest caller, and the last step in which it returned.
const CALLERS: i64 = 0;
const RETURNED: i64 = 1;

/// The scratch memory has four words a state and two a branch, and then the threads of two steps.
pub fn scratch_bytes(nfa: &Nfa) -> i64 {
    (32 + 2 * THREAD_BYTES) * (nfa.states.len() + 2) as i64 + 16 * nfa.starts.len() as i64
}

/// The ranking at an address, and how far the automaton read.
pub fn rank<'c>(nfa: &Nfa, plan: &Plan<'_>, at: Value<'c>) -> [Value<'c>; 2] {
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
        State::Call { first, next } => [CALL, first.into(), next.into()],
        State::Return => [RETURN, 0, 0],
        _ => [DEAD, 0, 0],
    };
    let counts = [nfa.states.len() as i64, nfa.starts.len() as i64];
    let starts = nfa.starts.iter().map(|&start| i64::from(start));
    let automaton = counts.into_iter().chain(starts).chain(nfa.states.iter().flat_map(encode));
    let tables = [automaton.collect(), classes].map(|words| code.table(words, Vec::new()));
    code.routine("rank_by_threads", [at, tables[0], tables[1]], |code, [at, automaton, classes]| {
        Run::new(code, at, automaton).rank(automaton + 16, classes, plan);
    })
}

struct Run<'c> {
    code: &'c Code,
    states: Value<'c>,
    branches: Value<'c>,
    from: Value<'c>,
    at: Var<'c>,
    /// For each state: the last step that reached it and its newest thread, and the last step that
    /// called it and its frame. Steps are numbered downward, so that what another automaton has
    /// left is never taken for one.
    reached: Value<'c>,
    /// For each branch, one more than the length of its prefix's match and of its leading literal.
    lengths: Value<'c>,
    /// Where the threads of this step begin and end, and where those of the next will begin.
    threads: [Var<'c>; 2],
    spare: Var<'c>,
    /// How many bytes the threads of a step may take.
    room: Value<'c>,
}

impl<'c> Run<'c> {
    fn new(code: &'c Code, from: Value<'c>, automaton: Value<'c>) -> Self {
        let (size, branches) = (automaton.entry(0) * 32, automaton.entry(1));
        let reached = code.get(THREADS.base());
        let lengths = reached + size;
        let first = lengths + branches * 16;
        let room = (code.get(THREADS.limit()) - first) >> 4 << 3;
        Self {
            code,
            states: automaton + 16 + branches * 8,
            branches,
            from,
            at: code.var(from),
            reached,
            lengths,
            threads: [code.var(first), code.var(first)],
            spare: code.var(first + room),
            room,
        }
    }

    fn rank(&self, starts: Value<'c>, classes: Value<'c>, plan: &Plan<'_>) {
        let (code, [first, last]) = (self.code, self.threads);
        let frames = code.get(VALUES.top());
        code.each(0, self.branches * 2, 1, |index| self.lengths.set_word(index, 0));
        self.next_step();
        code.each(0, self.branches, 1, |branch| self.reach(starts.entry(branch), code.get(0)));
        code.repeat(|done| {
            code.goto_if(first.get().is(last), done);
            code.each(first, last, THREAD_BYTES, |thread| self.follow(thread));
            characters::goto_if_at_end(self.at.get(), plan.is_by_lines(), done);
            let [point, after] = plan.read(self.at.get());
            self.at.set(after);
            self.next_step();
            let waiting = [first.get(), last.get()];
            first.set(self.spare);
            last.set(self.spare);
            self.spare.set(waiting[0]);
            code.each(waiting[0], waiting[1], THREAD_BYTES, |thread| {
                let [kind, class, next] = self.state_of(thread);
                code.when(kind.is(TAKE), || {
                    let is_member = characters::contains(classes + class, point);
                    code.when(is_member, || self.reach(next, thread.word(FRAME)));
                });
            });
        });
        code.set(VALUES.top(), frames);
        code.ret(&[self.sort(), self.at.get()]);
    }

    fn next_step(&self) {
        self.code.set(SERIAL, self.code.get(SERIAL) + 1);
    }

    fn step(&self) -> Value<'c> {
        self.code.get(0) - SERIAL
    }

    fn state_of(&self, thread: Value<'c>) -> [Value<'c>; 3] {
        [0, 1, 2].map(|index| (self.states + thread.word(STATE) * 24).entry(index))
    }

    /// Adds a thread, unless this step has it already.
    fn reach(&self, state: Value<'c>, frame: Value<'c>) {
        let (code, [first, last]) = (self.code, self.threads);
        let (seen, known) = (self.reached + state * 32, code.label());
        let newest = seen.word(0).is(self.step()).select(seen.word(1), 0);
        self.each_linked(newest, |thread| code.goto_if(thread.word(FRAME).is(frame), known));
        let is_full = (last - first + THREAD_BYTES).above(self.room);
        code.check(state::FULL, is_full.select(THREADS.limit(), 0), THREADS.limit());
        seen.set_word(0, self.step());
        seen.set_word(1, last);
        for word in [state, frame, newest] {
            append(last, word);
        }
        code.bind(known);
    }

    /// Adds the threads that one leads to without a character.
    fn follow(&self, thread: Value<'c>) {
        let (code, frame) = (self.code, thread.word(FRAME));
        let [kind, first, second] = self.state_of(thread);
        code.when(kind.is(FORK), || self.reach(first, frame));
        code.when(kind.within(FORK..=LITERAL), || self.reach(second, frame));
        code.when(kind.within(LITERAL..=ACCEPT), || {
            let length = self.at - self.from + 1;
            self.lengths.set_word(first * 2 + kind.is(LITERAL), length);
        });
        code.when(kind.is(CALL), || {
            let seen = self.reached + first * 32;
            code.when(seen.word(2).is_not(self.step()), || {
                seen.set_word(2, self.step());
                seen.set_word(3, code.push(VALUES, &[code.get(0); 2]));
                self.reach(first, seen.word(3));
            });
            let callee = seen.word(3);
            callee.set_word(CALLERS, code.push(VALUES, &[second, frame, callee.word(CALLERS)]));
            code.when(callee.word(RETURNED).is(self.step()), || self.reach(second, frame));
        });
        code.when(kind.is(RETURN), || {
            frame.set_word(RETURNED, self.step());
            self.each_linked(frame.word(CALLERS), |caller| {
                self.reach(caller.word(STATE), caller.word(FRAME));
            });
        });
    }

    fn each_linked(&self, newest: Value<'c>, body: impl FnOnce(Value<'c>)) {
        let item = self.code.var(newest);
        self.code.repeat(|done| {
            self.code.goto_unless(item.get(), done);
            body(item.get());
            item.set(item.get().word(LINK));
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
