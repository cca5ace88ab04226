//! Follows the moves of an automaton that take no character, in order of preference.

use super::assertion::Side;
use super::{Nfa, State};

/// A state, and how many of the iterations around it have begun since the last character.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Thread(pub u32);

impl Thread {
    /// How deeply loops may nest whose iterations can be empty.
    pub const MAX_DEPTH: u32 = 15;
    const ITERATION: u32 = 1 << 28;

    pub fn state(self) -> u32 {
        self.0 % Self::ITERATION
    }

    fn empty_iterations(self) -> u32 {
        self.0 / Self::ITERATION
    }

    fn at(self, state: u32) -> Self {
        Self(self.0 - self.state() + state)
    }
}

/// One closure after another. Each thread carries a value, such as its captures.
pub struct Closure<T = ()> {
    /// For each state: the last closure that reached it, above a bit for each count of iterations.
    reached: Vec<u64>,
    now: u64,
    pending: Vec<(Thread, T)>,
    /// How many states have been reached in all.
    pub steps: usize,
}

impl<T: Copy> Closure<T> {
    const STAMP: u64 = 1 << (Thread::MAX_DEPTH + 1);

    pub fn new(nfa: &Nfa) -> Self {
        Self { reached: vec![0; nfa.states.len()], now: 0, pending: Vec::new(), steps: 0 }
    }

    /// Forgets what has been reached.
    pub fn begin(&mut self) {
        self.now += Self::STAMP;
    }

    /// Visits the states that a thread leads to and that are new to this closure, apart from those
    /// that only branch. The visitor gives the value that the thread goes on with. Unless the
    /// `sides` are known, a thread waits at an assertion.
    pub fn follow(
        &mut self,
        nfa: &Nfa,
        first: (Thread, T),
        sides: Option<[Side; 2]>,
        mut visit: impl FnMut(Thread, State, T) -> T,
    ) {
        let mut next = Some(first);
        while let Some((mut thread, mut value)) = next.or_else(|| self.pending.pop()) {
            let state = nfa.states[thread.state() as usize];
            if matches!(state, State::Take { .. } | State::Accept(_)) {
                thread = Thread(thread.state());
            }
            let following = match (state, sides) {
                _ if !self.reach(thread) => None,
                (State::Fork(first, second), _) => {
                    self.pending.push((thread.at(second), value));
                    Some(thread.at(first))
                }
                (State::Enter(next), _) => Some(Thread(thread.at(next).0 + Thread::ITERATION)),
                (State::Leave { again, .. }, _) if thread.empty_iterations() == 0 => {
                    Some(Thread(again))
                }
                (State::Leave { exit, .. }, _) => {
                    Some(Thread(thread.at(exit).0 - Thread::ITERATION))
                }
                (State::Test { assertion, next }, Some(sides)) => {
                    nfa.assertions[assertion as usize].holds(sides).then(|| thread.at(next))
                }
                (
                    State::Open(next) | State::Close { next, .. } | State::Literal { next, .. },
                    _,
                ) => {
                    value = visit(thread, state, value);
                    Some(thread.at(next))
                }
                (State::Dead, _) => None,
                _ => {
                    visit(thread, state, value);
                    None
                }
            };
            next = following.map(|thread| (thread, value));
        }
    }

    /// Says whether the thread is new.
    fn reach(&mut self, thread: Thread) -> bool {
        self.steps += 1;
        let reached = &mut self.reached[thread.state() as usize];
        let (known, bit) = (self.now.max(*reached), 1 << thread.empty_iterations());
        *reached = known | bit;
        known & bit == 0
    }
}
