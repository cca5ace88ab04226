//! The automaton of a pattern, built from its end.
//!
//! What an automaton cannot do, such as a backreference or a long lookahead, it lets through. It is
//! then not exact, and only shows where matches may lie.

use rustc_hash::FxHashMap;

use super::assertion::{AFTER, Assertion};
use super::closure::Thread;
use super::{Nfa, State};
use crate::analysis::{Facts, Next};
use crate::class::Class;
use crate::program::{Anchor, Expr, Goal, Program, Repeat, TagId};
use crate::syntax::Greed;

/// Counted loops are copies, until they have added this many states. Then none is counted.
const MAX_COPIED_STATES: usize = 100_000;
/// How many states each part of a pattern may make without any copies.
const STATES_A_PART: usize = 8;

/// The way in which an automaton reads.
#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Forward,
    Backward,
}

struct Builder<'a> {
    facts: &'a Facts,
    nfa: Nfa,
    direction: Direction,
    is_by_lines: bool,
    counts_exactly: bool,
    is_exact: bool,
    /// How many more expressions may be added. Those that take no text make no state.
    room: usize,
    /// How many loops are open whose iterations can be empty.
    depth: u32,
    assertion_numbers: FxHashMap<Assertion, u32>,
}

impl Nfa {
    /// The automaton of a program whose root has been simplified, unless it would be too large.
    pub fn of_pattern(program: &Program, facts: &Facts, direction: Direction) -> Option<Self> {
        let root = &program.rules[Program::ROOT].body;
        let parts = |part: &Expr| if let Expr::Text(text) = part { text.len() } else { 1 };
        let room = MAX_COPIED_STATES + STATES_A_PART * root.descendants().map(parts).sum::<usize>();
        [true, false].into_iter().find_map(|counts_exactly| {
            let builder = Builder {
                facts,
                nfa: Self::default(),
                direction,
                is_by_lines: program.goal == Goal::SearchLines,
                counts_exactly,
                is_exact: true,
                room,
                depth: 0,
                assertion_numbers: FxHashMap::default(),
            };
            builder.finish(root, program.joins_crlf)
        })
    }
}

impl Builder<'_> {
    fn finish(mut self, root: &Expr, joins_crlf: bool) -> Option<Nfa> {
        let may_split = self.facts.first(root).viable().bytes.contains(b'\n');
        let guard = (joins_crlf && may_split && !self.is_by_lines)
            .then(|| self.assertion(Assertion::outside_crlf()));
        let guarded = |this: &mut Self, direction, next| match guard {
            Some(assertion) if this.direction == direction => {
                this.nfa.push(State::Test { assertion, next })
            }
            _ => next,
        };
        let accept = self.nfa.push(State::Accept(0));
        let last = guarded(&mut self, Direction::Backward, accept);
        let first = match (root, self.direction) {
            // Such a pattern is tried only where the search starts.
            (Expr::Sequence(steps), Direction::Forward)
                if matches!(steps.first(), Some(Expr::Anchor(Anchor::SearchStart))) =>
            {
                self.in_turn(steps[1..].iter(), last, Self::add)?
            }
            _ => self.add(root, last)?,
        };
        let start = guarded(&mut self, Direction::Forward, first);
        self.nfa.starts.push(start);
        self.nfa.is_exact.push(self.is_exact);
        Some(self.nfa)
    }

    /// The state that matches an expression and goes on to `next`.
    fn add(&mut self, expr: &Expr, next: u32) -> Option<u32> {
        self.room =
            self.room.checked_sub(if let Expr::Text(text) = expr { text.len() } else { 1 })?;
        crate::with_stack(|| match expr {
            Expr::Text(text) => self.in_turn(text.chars(), next, |this, c, next| {
                Some(this.take(&Class::only(c), next))
            }),
            Expr::Class(class) if class.takes_crlf() => Some(self.take_joining(class, next)),
            Expr::Class(class) => Some(self.take(class, next)),
            Expr::Sequence(steps) => self.in_turn(steps.iter(), next, Self::add),
            Expr::Choice(branches) => self.add_branches(branches, next),
            Expr::Repeat(repeat) => self.add_repeat(repeat, next),
            Expr::Scope(scope, body) if !scope.has_markers => {
                self.capture(scope.tag, true, body, next)
            }
            Expr::Span(tag, body) => self.capture(*tag, false, body, next),
            Expr::Atomic(_) | Expr::Look(..) | Expr::Anchor(_) => {
                self.add_test_or_atomic(expr, next)
            }
            _ => self.approximate(expr, next),
        })
    }

    fn approximate(&mut self, expr: &Expr, next: u32) -> Option<u32> {
        self.is_exact = false;
        match expr {
            Expr::Ranked(_, branches) => self.add_branches(branches, next),
            Expr::Call(..) | Expr::Interpolate(..) => {
                let head = self.nfa.push(State::Dead);
                self.nfa.states[head as usize] = State::Fork(self.take(&Class::any(), head), next);
                Some(head)
            }
            Expr::Look(..) => Some(next),
            // What is left has one body, or operands that all match the same text, or neither.
            _ => expr.children().next().map_or(Some(next), |body| self.add(body, next)),
        }
    }

    /// Adds steps that follow one another in the text.
    fn in_turn<T>(
        &mut self,
        mut steps: impl DoubleEndedIterator<Item = T>,
        next: u32,
        mut add: impl FnMut(&mut Self, T, u32) -> Option<u32>,
    ) -> Option<u32> {
        match self.direction {
            Direction::Forward => steps.try_rfold(next, |next, step| add(self, step, next)),
            Direction::Backward => steps.try_fold(next, |next, step| add(self, step, next)),
        }
    }

    fn add_branches(&mut self, branches: &[Expr], next: u32) -> Option<u32> {
        let Some((last, others)) = branches.split_last() else {
            return Some(self.nfa.push(State::Dead));
        };
        others.iter().try_rfold(self.add(last, next)?, |later, branch| {
            let first = self.add(branch, next)?;
            Some(self.nfa.push(State::Fork(first, later)))
        })
    }

    fn add_test_or_atomic(&mut self, expr: &Expr, next: u32) -> Option<u32> {
        let assertion = Assertion::of(expr, self.is_by_lines).map(|found| self.assertion(found));
        match (assertion, expr) {
            (Some(assertion), _) => Some(self.nfa.push(State::Test { assertion, next })),
            (None, Expr::Atomic(body)) if self.has_one_match(body) => self.add(body, next),
            _ => self.approximate(expr, next),
        }
    }

    /// Whether an expression has at most one match at any place, so that no ratchet changes it.
    fn has_one_match(&self, expr: &Expr) -> bool {
        let Expr::Choice(branches) = expr else { return !self.facts.is_resumable(expr) };
        let mut taken = Next::NONE;
        branches.iter().all(|branch| {
            let first = self.facts.first(branch);
            let is_apart = !first.is_nullable() && !taken.meets(first.takes);
            taken = taken | first.takes;
            is_apart && self.has_one_match(branch)
        })
    }

    fn add_repeat(&mut self, repeat: &Repeat, done: u32) -> Option<u32> {
        let (min, max) = match (repeat.min, repeat.max) {
            (min, max) if self.counts_exactly || max.unwrap_or(min) <= 1 => (min, max),
            (min, _) => (min.min(1), None),
        };
        self.is_exact &= (min, max) == (repeat.min, repeat.max) && repeat.computed.is_none();
        let Some(class) = repeat.class().filter(|_| repeat.greed == Greed::Possessive) else {
            self.is_exact &= repeat.greed != Greed::Possessive;
            return self.add_copies(repeat, (min, max), done, done);
        };

        // A possessive loop that stops before its bound must be unable to go on.
        let no_more = Assertion::Not(Box::new(Assertion::IsIn(AFTER, class)));
        let assertion =
            self.assertion(if self.counts_exactly { no_more } else { Assertion::All(Vec::new()) });
        self.is_exact &= self.counts_exactly;
        if self.direction == Direction::Forward {
            let stop = self.nfa.push(State::Test { assertion, next: done });
            return self.add_copies(repeat, (min, max), stop, done);
        }
        let next = self.add_copies(repeat, (min, max), done, done)?;
        let stopped = self.nfa.push(State::Test { assertion, next });
        let Some(max) = max else { return Some(stopped) };
        let full = self.add_copies(repeat, (max, Some(max)), done, done)?;
        Some(self.nfa.push(State::Fork(stopped, full)))
    }

    /// Iterations that go on to `done` once there are `max`, and to `stop` if they end sooner.
    fn add_copies(
        &mut self,
        repeat: &Repeat,
        (min, max): (u32, Option<u32>),
        stop: u32,
        done: u32,
    ) -> Option<u32> {
        let fork = |more| match repeat.greed {
            Greed::Frugal => State::Fork(stop, more),
            _ => State::Fork(more, stop),
        };
        // The last copy of an unbounded loop goes round.
        let copies = max.unwrap_or(min.max(1));
        let mut next = done;
        for copy in (0..copies).rev() {
            let is_loop = max.is_none() && copy + 1 == copies;
            next = if is_loop {
                self.add_loop(repeat, fork, stop)?
            } else {
                self.add(&repeat.body, next)?
            };
            if copy > 0 {
                next = self.add_separator(repeat, next)?;
            }
            if copy >= min {
                next = self.nfa.push(fork(next));
            }
        }
        Some(next)
    }

    /// One iteration or more.
    fn add_loop(&mut self, repeat: &Repeat, fork: impl Fn(u32) -> State, exit: u32) -> Option<u32> {
        let can_be_empty = self.facts.first_of_round(repeat).is_nullable();
        let is_checked =
            can_be_empty && repeat.separator.is_none() && self.depth < Thread::MAX_DEPTH;
        self.is_exact &= is_checked || !can_be_empty;
        let again = self.nfa.push(State::Dead);
        let first = if is_checked {
            let leave = self.nfa.push(State::Leave { again, exit });
            self.depth += 1;
            let body = self.add(&repeat.body, leave)?;
            self.depth -= 1;
            self.nfa.push(State::Enter(body))
        } else {
            self.add(&repeat.body, again)?
        };
        self.nfa.states[again as usize] = fork(self.add_separator(repeat, first)?);
        Some(first)
    }

    fn add_separator(&mut self, repeat: &Repeat, next: u32) -> Option<u32> {
        repeat.separator.as_ref().map_or(Some(next), |separator| self.add(separator, next))
    }

    fn capture(&mut self, tag: TagId, is_parent: bool, body: &Expr, next: u32) -> Option<u32> {
        let close = self.nfa.push(State::Close { tag, is_parent, next });
        let body = self.add(body, close)?;
        Some(self.nfa.push(State::Open(body)))
    }

    /// A class in which CR LF is one member, and a CR is one only without an LF after it.
    fn take_joining(&mut self, class: &Class, next: u32) -> u32 {
        let (cr, lf) = (Class::only('\r'), Class::only('\n'));
        let assertion =
            self.assertion(Assertion::Not(Box::new(Assertion::IsIn(AFTER, lf.clone()))));
        let newline = if self.direction == Direction::Forward {
            let alone = self.nfa.push(State::Test { assertion, next });
            let paired = self.take(&lf, next);
            let rest = self.nfa.push(State::Fork(paired, alone));
            self.take(&cr, rest)
        } else {
            let first = self.take(&cr, next);
            let alone = self.nfa.push(State::Test { assertion, next: first });
            let paired = self.take(&lf, first);
            self.nfa.push(State::Fork(paired, alone))
        };
        let other = self.take(&class.minus(&cr), next);
        self.nfa.push(State::Fork(other, newline))
    }

    fn take(&mut self, class: &Class, next: u32) -> u32 {
        let class = self.nfa.class_number(class);
        self.nfa.push(State::Take { class, next })
    }

    fn assertion(&mut self, assertion: Assertion) -> u32 {
        if let Some(&known) = self.assertion_numbers.get(&assertion) {
            return known;
        }
        let mut atoms = Vec::new();
        assertion.list_atoms(&mut atoms);
        for (_, atom) in atoms {
            if let Assertion::IsIn(_, class) = atom {
                self.nfa.class_number(class);
            }
        }
        self.assertion_numbers.insert(assertion.clone(), self.nfa.assertions.len() as u32);
        self.nfa.assertions.push(assertion);
        self.nfa.assertions.len() as u32 - 1
    }
}
