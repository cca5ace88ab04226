//! The declarative prefixes of an alternation's branches, as one nondeterministic automaton.
//!
//! Each call is a copy of its rule. A ladder of operators doubles that with every level of
//! precedence, so a large automaton shares its rules, and keeps track of their callers as it runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Nfa, State};
use crate::class::Class;
use crate::program::{Expr, Program, Repeat, RuleId};

/// How many states the automaton of one alternation may have.
pub const MAX_STATES: usize = 1 << 20;
/// How many expressions are visited for each. Rules that match nothing add visits and no states.
const MAX_VISITS_A_STATE: usize = 32;
/// Beyond this many states, an automaton shares its rules if that makes it much smaller.
const MAX_COPIED_STATES: usize = 1 << 16;

/// The end of a path that is being built: a state that is still to be filled in. There is none
/// if the prefix has ended on every path.
type Tip = Option<u32>;

struct Builder<'a> {
    program: &'a Program,
    nfa: Nfa,
    /// The names of the rules that are being expanded. Instances of one rule that differ in what
    /// they capture are still one rule.
    expanding: FxHashSet<&'a str>,
    left_out: Option<&'a str>,
    branch: u32,
    /// Whether only literals have come so far, in the branch or in the rule that it has called.
    is_leading: bool,
    /// States where the branch can go on in a way that the prefix does not follow.
    doubts: Vec<u32>,
    visits: usize,
    max_states: usize,
    /// If rules are shared: the first state of each, and whether it can return. A rule is shared
    /// among the calls that one rule makes, since where recursion ends it depends on its callers.
    shared: Option<FxHashMap<RuleId, (u32, bool)>>,
}

impl Nfa {
    /// The automaton of some branches, unless it would be too large. Calls of the rule `left_out`
    /// stay [unexpanded](State::Unexpanded).
    pub fn of_prefixes(
        program: &Program,
        branches: &[Expr],
        left_out: Option<&str>,
    ) -> Option<Self> {
        let build =
            |shares, max_states| Self::of_size(program, branches, left_out, shares, max_states);
        build(false, MAX_COPIED_STATES)
            .or_else(|| build(true, MAX_COPIED_STATES / 4))
            .or_else(|| build(false, MAX_STATES))
            .or_else(|| build(true, MAX_STATES))
    }

    fn of_size(
        program: &Program,
        branches: &[Expr],
        left_out: Option<&str>,
        shares_rules: bool,
        max_states: usize,
    ) -> Option<Self> {
        let mut builder = Builder {
            program,
            nfa: Self::default(),
            expanding: FxHashSet::default(),
            left_out,
            branch: 0,
            is_leading: true,
            doubts: Vec::new(),
            visits: 0,
            max_states,
            shared: None,
        };
        for (number, branch) in (0..).zip(branches) {
            (builder.branch, builder.is_leading) = (number, true);
            builder.shared = shares_rules.then(FxHashMap::default);
            let start = builder.state();
            builder.nfa.starts.push(start);
            let tip = builder.add(branch, start);
            builder.accept(tip);
            let doubts = std::mem::take(&mut builder.doubts);
            let nfa = &mut builder.nfa;
            nfa.is_exact.push(doubts.into_iter().all(|state| nfa.accepts_at_once(state)));
        }
        (!builder.is_too_large()).then_some(builder.nfa)
    }

    /// Whether no rule is left out.
    pub fn is_whole(&self) -> bool {
        !self.states.iter().any(|state| matches!(state, State::Unexpanded))
    }

    /// The states of a branch are numbered from its start up to the next one.
    pub fn branch_of(&self, state: u32) -> u32 {
        self.starts.partition_point(|&start| start <= state) as u32 - 1
    }

    fn accepts_at_once(&self, state: u32) -> bool {
        let (mut pending, mut seen) = (vec![state], FxHashSet::default());
        while let Some(state) = pending.pop() {
            match self.states[state as usize] {
                State::Accept(_) => return true,
                _ if !seen.insert(state) => {}
                State::Fork(first, second) => pending.extend([first, second]),
                State::Literal { next, .. } => pending.push(next),
                _ => {}
            }
        }
        false
    }
}

impl Builder<'_> {
    fn add(&mut self, expr: &Expr, tip: u32) -> Tip {
        self.visits += 1;
        if self.is_too_large() {
            return None;
        }
        let keeps_leading = matches!(
            expr,
            Expr::Sequence(_)
                | Expr::Literal(_)
                | Expr::Longest(_)
                | Expr::Atomic(_)
                | Expr::Scope(..)
                | Expr::Named(..)
                | Expr::Candidate(_)
                | Expr::Inspected(..)
                | Expr::Noted(..)
        );
        self.is_leading &= keeps_leading;
        crate::with_stack(|| match expr {
            Expr::Text(text) => {
                Some(text.chars().fold(tip, |tip, c| self.take(&Class::only(c), tip)))
            }
            Expr::Class(class) => Some(self.take_character(class, tip)),
            Expr::Literal(_) => self.add_literal(std::slice::from_ref(expr), tip),
            Expr::Sequence(steps) => self.add_sequence(steps, tip),
            Expr::Longest(branches) | Expr::Either(branches) => self.add_branches(branches, tip),
            Expr::Choice(branches) => self.add_first_as_optional(branches.first()?, tip),
            Expr::Repeat(repeat) => self.add_repeat(repeat, tip),
            Expr::StandsFor(pair) => {
                let is_look = matches!(&pair[0], Expr::Sequence(steps) if !steps.is_empty());
                self.doubts.extend(is_look.then_some(tip));
                self.add(&pair[0], tip)
            }
            Expr::Look(look, body) if !look.is_behind && !look.is_negated => {
                let tip = self.add(body, tip);
                self.accept(tip)
            }
            Expr::Look(..) | Expr::PrefixEnd => self.accept(Some(tip)),
            Expr::Call(rule, _) if self.shared.is_some() => self.add_shared_call(*rule, tip),
            Expr::Call(rule, _) => self.add_call(*rule, tip),
            _ => expr.children().try_fold(tip, |tip, child| self.add(child, tip)),
        })
    }

    /// Literals that follow one another are one literal.
    fn add_sequence(&mut self, steps: &[Expr], tip: u32) -> Tip {
        let mut runs =
            steps.chunk_by(|a, b| matches!((a, b), (Expr::Literal(_), Expr::Literal(_))));
        runs.try_fold(tip, |tip, run| match run {
            [step] => self.add(step, tip),
            _ => self.add_literal(run, tip),
        })
    }

    fn add_literal(&mut self, parts: &[Expr], start: u32) -> Tip {
        let is_leading = std::mem::take(&mut self.is_leading);
        let mut bodies = parts.iter().flat_map(Expr::children);
        let end = bodies.try_fold(start, |tip, body| self.add(body, tip))?;
        self.is_leading = is_leading;
        Some(if is_leading && end != start { self.end_literal(end) } else { end })
    }

    fn add_shared_call(&mut self, rule: RuleId, tip: u32) -> Tip {
        let mut siblings = self.shared.take()?;
        let (first, returns) = *siblings.entry(rule).or_insert_with(|| {
            self.shared = Some(FxHashMap::default());
            let first = self.state();
            let end = self.add_call(rule, first);
            (first, end.inspect(|&end| self.fill(end, State::Return)).is_some())
        });
        self.shared = Some(siblings);
        let next = self.state();
        self.fill(tip, State::Call { first, next });
        returns.then_some(next)
    }

    fn add_call(&mut self, rule: RuleId, tip: u32) -> Tip {
        let rule = &self.program.rules[rule];
        if self.left_out == Some(&rule.name) {
            self.fill(tip, State::Unexpanded);
            return None;
        } else if !self.expanding.insert(&rule.name) {
            return self.accept(Some(tip));
        }
        self.is_leading = true;
        let tip = self.add(&rule.body, tip);
        self.is_leading = false;
        self.expanding.remove(&*rule.name);
        tip
    }

    fn add_branches(&mut self, branches: &[Expr], mut tip: u32) -> Tip {
        let (was_leading, mut stays_leading) = (self.is_leading, self.is_leading);
        let mut joined = None;
        for branch in branches {
            let [start, rest] = self.fork(tip);
            self.is_leading = was_leading;
            let end = self.add(branch, start);
            stays_leading &= self.is_leading;
            (joined, tip) = (self.join(joined, end), rest);
        }
        self.is_leading = stays_leading;
        joined
    }

    fn add_first_as_optional(&mut self, first: &Expr, tip: u32) -> Tip {
        let [start, skip] = self.fork(tip);
        self.doubts.push(skip);
        let end = self.add(first, start);
        self.join(Some(skip), end)
    }

    fn add_repeat(&mut self, repeat: &Repeat, mut tip: u32) -> Tip {
        let mut exits = None;
        // Without an upper bound, the last of the copies is a loop.
        let copies = repeat.max.unwrap_or(repeat.min.max(1));
        for copy in 0..copies {
            if copy >= repeat.min {
                let [more, done] = self.fork(tip);
                (exits, tip) = (self.join(exits, Some(done)), more);
            }
            let start = if copy > 0 { self.add_separator(repeat, tip) } else { Some(tip) };
            let start = start.map(|before| self.fork(before)[0]);
            let Some((start, end)) = start.and_then(|at| Some((at, self.add(&repeat.body, at)?)))
            else {
                return exits;
            };
            tip = end;
            if repeat.max.is_none() && copy + 1 == copies {
                let [again, done] = self.fork(end);
                let again = self.add_separator(repeat, again);
                self.join(Some(start), again);
                tip = done;
            }
        }
        self.join(exits, Some(tip))
    }

    fn add_separator(&mut self, repeat: &Repeat, tip: u32) -> Tip {
        repeat.separator.as_ref().map_or(Some(tip), |separator| self.add(separator, tip))
    }

    fn take_character(&mut self, class: &Class, tip: u32) -> u32 {
        if !class.takes_crlf() {
            return self.take(class, tip);
        }
        let [single, pair] = self.fork(tip);
        let end = self.take(class, single);
        let pair = ['\r', '\n'].into_iter().fold(pair, |tip, c| self.take(&Class::of([c]), tip));
        self.join(Some(end), Some(pair));
        end
    }

    fn take(&mut self, class: &Class, tip: u32) -> u32 {
        let class = self.nfa.class_number(class);
        let next = self.state();
        self.fill(tip, State::Take { class, next });
        next
    }

    fn end_literal(&mut self, tip: u32) -> u32 {
        let next = self.state();
        self.fill(tip, State::Literal { branch: self.branch, next });
        next
    }

    fn accept(&mut self, tip: Tip) -> Tip {
        self.fill(tip?, State::Accept(self.branch));
        None
    }

    fn fork(&mut self, tip: u32) -> [u32; 2] {
        let [first, second] = [self.state(), self.state()];
        self.fill(tip, State::Fork(first, second));
        [first, second]
    }

    /// Leads the second path into the first.
    fn join(&mut self, first: Tip, second: Tip) -> Tip {
        if let (Some(first), Some(second)) = (first, second) {
            self.fill(second, State::Fork(first, first));
        }
        first.or(second)
    }

    fn state(&mut self) -> u32 {
        self.nfa.push(State::Dead)
    }

    fn fill(&mut self, tip: u32, state: State) {
        self.nfa.states[tip as usize] = state;
    }

    fn is_too_large(&self) -> bool {
        self.nfa.states.len() > self.max_states
            || self.visits > MAX_VISITS_A_STATE * self.max_states
    }
}
