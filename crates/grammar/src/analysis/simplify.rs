//! Inlines small rules and those with one caller, and tidies the expressions.

use cranelift_entity::SecondaryMap;

use super::recursion::walk_calls;
use crate::class::Class;
use crate::program::{Expr, Goal, Program, RuleId};
use crate::syntax::Greed;

/// A rule of at most this weight is inlined wherever it is called.
const SMALL: usize = 8;
/// No rule grows beyond this by inlining, which keeps the back end's work in proportion.
const LARGE: usize = 400;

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
    keeps_names: bool,
    /// How much more the current rule may take in.
    room: usize,
}

pub fn simplify(program: &Program, keeps_names: bool) -> Program {
    let facts = super::Facts::of(program);
    let mut standings: SecondaryMap<RuleId, Standing> = SecondaryMap::new();
    for (id, rule) in &program.rules {
        rule.body.callees().for_each(|callee| standings[callee].calls += 1);
        standings[id].is_resumable = facts.is_resumable(&rule.body);
    }
    let order = walk_calls(
        program,
        |body| body.callees().collect(),
        |_, rule| standings[rule].closes_cycle = true,
    );
    let mut simplifier = Simplifier { program: program.clone(), standings, keeps_names, room: 0 };
    for id in order {
        // A search finds its clues in the root.
        simplifier.room =
            if id == Program::ROOT && program.goal != Goal::Parse { usize::MAX } else { LARGE };
        let body = std::mem::take(&mut simplifier.program.rules[id].body);
        let body = simplifier.tidy(body);
        simplifier.standings[id].weight = weight(&body);
        simplifier.standings[id].has_state =
            program.rules[id].cells > 0 || body.descendants().any(Expr::has_state);
        simplifier.program.rules[id].body = body;
    }
    simplifier.program
}

/// Roughly how much code an expression makes.
fn weight(expr: &Expr) -> usize {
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
        if let Expr::Shortcut(pair) = &mut expr {
            expr = std::mem::take(&mut pair[usize::from(self.keeps_names)]);
        }
        for child in expr.children_mut() {
            *child = crate::with_stack(|| self.tidy(std::mem::take(child)));
        }
        match expr {
            Expr::Text(text) if text.is_empty() => Expr::EMPTY,
            Expr::Class(class) => character(class),
            Expr::Sequence(steps) => sequence(steps, !self.keeps_names),
            Expr::Choice(branches) | Expr::Either(branches) => choice(branches, !self.keeps_names),
            Expr::Atomic(body) => atomic(*body),
            Expr::Repeat(repeat) => match (repeat.min, repeat.max, repeat.greed) {
                (_, Some(0), _) => Expr::EMPTY,
                (1, Some(1), Greed::Possessive) => atomic(repeat.body),
                (1, Some(1), _) => repeat.body,
                (0, Some(1), Greed::Greedy) => Expr::Choice(vec![repeat.body, Expr::EMPTY]),
                (0, Some(1), Greed::Frugal) => Expr::Choice(vec![Expr::EMPTY, repeat.body]),
                (0, Some(1), _) => Expr::Choice(vec![repeat.body, Expr::EMPTY]).atomic(),
                _ => Expr::Repeat(repeat),
            },
            Expr::Call(rule, _) if self.should_inline(rule) => {
                self.room = self.room.saturating_sub(self.standings[rule].weight);
                self.program.rules[rule].body.clone()
            }
            Expr::Named(_, body) if !self.keeps_names => *body,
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
        is_worthwhile && !closes_cycle && !has_state
    }
}

fn character(class: Class) -> Expr {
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

fn sequence(steps: Vec<Expr>, joins_texts: bool) -> Expr {
    let flattened = steps.into_iter().flat_map(|step| match step {
        Expr::Sequence(inner) => inner,
        other => vec![other],
    });
    let mut steps: Vec<Expr> = Vec::new();
    for step in flattened {
        match (steps.last_mut(), step) {
            (Some(Expr::Text(text)), Expr::Text(more)) if joins_texts => text.push_str(&more),
            (_, step) => steps.push(step),
        }
    }
    if steps.len() == 1 { steps.remove(0) } else { Expr::Sequence(steps) }
}

fn choice(branches: Vec<Expr>, joins_classes: bool) -> Expr {
    let flattened = branches.into_iter().flat_map(|branch| match branch {
        Expr::Choice(inner) => inner,
        other => vec![other],
    });
    let members = |expr: &Expr| match expr {
        Expr::Class(class) if !class.contains('\r') => Some(class.clone()),
        Expr::Text(text) => {
            text.parse().ok().filter(|&only| only != '\r').map(|only| Class::of([only]))
        }
        _ => None,
    };
    let mut branches: Vec<Expr> = Vec::new();
    for branch in flattened {
        match branches
            .last_mut()
            .filter(|_| joins_classes)
            .and_then(|last| Some((members(last)?, members(&branch)?, last)))
        {
            Some((first, second, last)) => *last = character(first.union(&second)),
            None => branches.push(branch),
        }
    }
    if branches.len() == 1 { branches.remove(0) } else { Expr::Choice(branches) }
}
