//! Inlines small rules and those with one caller, and tidies the expressions.

use cranelift_entity::SecondaryMap;

use super::factor::factor;
use super::recursion::walk_calls;
use crate::class::Class;
use crate::program::{Expr, Goal, Program, RuleId};
use crate::syntax::Greed;

/// A rule of at most this weight is inlined wherever it is called.
const SMALL: usize = 8;
/// No rule grows beyond this by inlining, which keeps the back end's work in proportion.
const LARGE: usize = 400;

/// What a compilation needs besides where matches lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    Captures,
    /// The names of rules and of literals, to explain a failure.
    Names,
}

#[derive(Clone, Copy, Default)]
struct Standing {
    calls: usize,
    /// Whether a cycle of calls closes at it. Every cycle has such a rule.
    closes_cycle: bool,
    weight: usize,
    is_resumable: bool,
    /// Such a rule stays apart, or its caller could remember no results either.
    has_state: bool,
}

struct Simplifier {
    program: Program,
    standings: SecondaryMap<RuleId, Standing>,
    keep: Keep,
    /// How much more the current rule may take in.
    room: usize,
    is_in_search_root: bool,
}

pub fn simplify(program: &Program, keep: Keep) -> Program {
    let mut standings: SecondaryMap<RuleId, Standing> = SecondaryMap::new();
    for callee in program.rules.values().flat_map(|rule| rule.body.callees()) {
        standings[callee].calls += 1;
    }
    if standings.values().any(|standing| standing.calls > 1) {
        let facts = super::Facts::of(program);
        for (id, rule) in &program.rules {
            standings[id].is_resumable = facts.is_resumable(&rule.body);
        }
    }
    let order = walk_calls(
        program,
        |body| body.callees().collect(),
        |_, rule| standings[rule].closes_cycle = true,
    );
    let mut simplifier =
        Simplifier { program: program.clone(), standings, keep, room: 0, is_in_search_root: false };
    for id in order {
        // A search looks at the root alone.
        simplifier.is_in_search_root = id == Program::ROOT && program.goal != Goal::Parse;
        simplifier.room = if simplifier.is_in_search_root { usize::MAX } else { LARGE };
        let body = std::mem::take(&mut simplifier.program.rules[id].body);
        let body = simplifier.tidy(body);
        if id != Program::ROOT {
            simplifier.standings[id].weight = weight(&body);
            simplifier.standings[id].has_state =
                program.rules[id].cells > 0 || body.descendants().any(Expr::has_state);
        }
        simplifier.program.rules[id].body = body;
    }
    simplifier.program
}

/// Roughly how much code an expression makes.
pub fn weight(expr: &Expr) -> usize {
    let own = |expr: &Expr| match expr {
        Expr::Text(text) => 1 + text.len() / 4,
        Expr::Class(class) | Expr::ClassBehind(class) if !class.is_ascii() => 3,
        Expr::Repeat(_) => 4,
        _ => 1,
    };
    expr.descendants().map(own).sum()
}

impl Simplifier {
    fn tidy(&mut self, mut expr: Expr) -> Expr {
        let keeps_names = self.keep == Keep::Names;
        if let Expr::Shortcut(pair) = &mut expr {
            expr = std::mem::take(&mut pair[usize::from(keeps_names)]);
        }
        for child in expr.children_mut() {
            *child = crate::with_stack(|| self.tidy(std::mem::take(child)));
        }
        match expr {
            Expr::Text(text) if text.is_empty() => Expr::EMPTY,
            Expr::Class(class) => character(class),
            Expr::Sequence(steps) => sequence(steps, !keeps_names),
            Expr::Choice(branches) | Expr::Either(branches) => match flattened(branches) {
                branches if keeps_names => choice(branches),
                branches if self.program.goal == Goal::Parse => joined_choice(branches),
                branches => factor(branches),
            },
            Expr::Scope(_, body) | Expr::Span(_, body) if self.keep == Keep::Nothing => *body,
            Expr::Marker(_) if self.keep == Keep::Nothing => Expr::EMPTY,
            Expr::Atomic(body) => atomic(*body),
            Expr::Repeat(repeat) => match (repeat.min, repeat.max, repeat.greed) {
                (_, Some(0), _) => Expr::EMPTY,
                (1, Some(1), Greed::Possessive) => atomic(repeat.body),
                (1, Some(1), _) => repeat.body,
                (0, Some(1), Greed::Greedy) => Expr::Choice(vec![repeat.body, Expr::EMPTY]),
                (0, Some(1), Greed::Frugal) => Expr::Choice(vec![Expr::EMPTY, repeat.body]),
                // An automaton can follow a possessive loop over a class.
                (0, Some(1), _) if self.program.goal != Goal::Parse && repeat.class().is_some() => {
                    Expr::Repeat(repeat)
                }
                (0, Some(1), _) => Expr::Choice(vec![repeat.body, Expr::EMPTY]).atomic(),
                _ => Expr::Repeat(repeat),
            },
            Expr::Call(rule, _) if self.should_inline(rule) => {
                self.room = self.room.saturating_sub(self.standings[rule].weight);
                let body = &mut self.program.rules[rule].body;
                if self.standings[rule].calls == 1 { std::mem::take(body) } else { body.clone() }
            }
            Expr::Named(_, body) if !keeps_names => *body,
            Expr::Literal(body) => *body,
            Expr::StandsFor(pair) => {
                let [_, body] = *pair;
                body
            }
            Expr::PrefixEnd => Expr::EMPTY,
            other => other,
        }
    }

    fn should_inline(&self, rule: RuleId) -> bool {
        let Standing { calls, closes_cycle, weight, is_resumable, has_state } =
            self.standings[rule];
        // Inside its caller, a rule's failures can be remembered along with the caller's.
        let is_worthwhile = weight <= SMALL || (calls == 1 || is_resumable) && weight <= self.room;
        // The root of a search has nothing of its own to remember.
        let is_whole = self.is_in_search_root && self.program.rules[rule].cells == 0;
        is_worthwhile && !closes_cycle && (!has_state || is_whole)
    }
}

pub fn character(class: Class) -> Expr {
    match class.single() {
        _ if class.ranges().next().is_none() => Expr::FAIL,
        Some(only) if only != '\r' && only != char::REPLACEMENT_CHARACTER => {
            Expr::Text(only.into())
        }
        _ => Expr::Class(class),
    }
}

fn atomic(body: Expr) -> Expr {
    match body {
        Expr::Text(_) | Expr::Class(_) | Expr::Atomic(_) => body,
        _ => body.atomic(),
    }
}

pub fn sequence(steps: Vec<Expr>, joins_texts: bool) -> Expr {
    let flattened = steps.into_iter().flat_map(|step| match step {
        Expr::Sequence(inner) => inner,
        other => vec![other],
    });
    let mut steps: Vec<Expr> = Vec::new();
    let add = |steps: &mut Vec<Expr>, step| match (steps.last_mut(), step) {
        (Some(Expr::Text(text)), Expr::Text(more)) if joins_texts => text.push_str(&more),
        (_, step) => steps.push(step),
    };
    let letter = |step: &Expr| if let Expr::Class(class) = step { class.letter() } else { None };
    for step in flattened {
        // No mark can follow a letter that ASCII follows.
        let is_ascii =
            letter(&step).is_some() || matches!(&step, Expr::Text(text) if text.is_ascii());
        if let Some(before) = steps.last().and_then(letter).filter(|_| is_ascii && joins_texts) {
            steps.pop();
            add(&mut steps, Expr::Text(before.into()));
        }
        add(&mut steps, step);
    }
    if steps.len() == 1 { steps.remove(0) } else { Expr::Sequence(steps) }
}

fn flattened(branches: Vec<Expr>) -> Vec<Expr> {
    let each = |branch| if let Expr::Choice(inner) = branch { inner } else { vec![branch] };
    branches.into_iter().flat_map(each).collect()
}

fn choice(mut branches: Vec<Expr>) -> Expr {
    if branches.len() == 1 { branches.remove(0) } else { Expr::Choice(branches) }
}

/// An alternation in which neighbours of one character each are one class.
pub fn joined_choice(all: Vec<Expr>) -> Expr {
    let members = |expr: &Expr| match expr {
        Expr::Class(class) if !class.contains('\r') && !class.reads_clusters() => {
            Some(class.clone())
        }
        Expr::Text(text) => {
            text.parse().ok().filter(|&only| only != '\r').map(|only| Class::of([only]))
        }
        _ => None,
    };
    let mut branches: Vec<Expr> = Vec::new();
    for branch in all {
        match branches.last_mut().and_then(|last| Some((members(last)?, members(&branch)?, last))) {
            Some((first, second, last)) => *last = character(first.union(&second)),
            None => branches.push(branch),
        }
    }
    choice(branches)
}
