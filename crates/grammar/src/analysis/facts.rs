//! Properties of expressions. Those of rules are found together, as a least fixed point.

use cranelift_entity::SecondaryMap;

use super::{First, Next};
use crate::program::{Anchor, Expr, Goal, Program, Repeat, RuleId};
use crate::syntax::{Greed, Look};

#[derive(Clone, Copy, Default, PartialEq)]
struct RuleFacts {
    first: First,
    is_resumable: bool,
    records: bool,
    has_effects: bool,
    always_matches: bool,
}

pub struct Facts {
    rules: SecondaryMap<RuleId, RuleFacts>,
    /// Where `$` holds.
    text_end: Next,
}

impl Facts {
    pub fn of(program: &Program) -> Self {
        let line_ends = if program.goal == Goal::SearchLines { &b"\r\n"[..] } else { &[] };
        let text_end = Next::END | Next::bytes(line_ends.iter().copied());
        let mut facts = Self { rules: SecondaryMap::new(), text_end };
        let mut callers: SecondaryMap<RuleId, Vec<RuleId>> = SecondaryMap::new();
        for (id, rule) in &program.rules {
            rule.body.callees().for_each(|callee| callers[callee].push(id));
        }
        // Nothing asks about a rule that is never called.
        let mut pending: std::collections::BTreeSet<RuleId> =
            program.rules.keys().filter(|&id| !callers[id].is_empty()).collect();
        while let Some(id) = pending.pop_last() {
            let body = &program.rules[id].body;
            let found = RuleFacts {
                first: facts.first(body),
                is_resumable: facts.is_resumable(body),
                records: facts.records(body),
                has_effects: facts.has_effects(body),
                always_matches: facts.always_matches(body),
            };
            if std::mem::replace(&mut facts.rules[id], found) != found {
                pending.extend(callers[id].iter().filter(|&&caller| !callers[caller].is_empty()));
            }
        }
        facts
    }

    pub fn first(&self, expr: &Expr) -> First {
        match expr {
            Expr::Assert(_) if expr.may_die() => First::UNKNOWN,
            Expr::Text(text) => {
                text.bytes().next().map_or(First::EMPTY, |b| First::taking(Next::bytes([b])))
            }
            Expr::Class(class) => First::taking(Next::of(class.first_bytes())),
            Expr::ClassBehind(_) | Expr::Die(_) => First::taking(Next::ALL),
            Expr::Anchor(Anchor::End) => First::passing(self.text_end),
            Expr::Anchor(Anchor::LastLineEnd) => First::passing(Next::END | Next::bytes(*b"\n")),
            Expr::Choice(branches)
            | Expr::Ranked(_, branches)
            | Expr::Longest(branches)
            | Expr::Either(branches) => {
                branches.iter().fold(First::FAIL, |all, branch| all.or(self.first(branch)))
            }
            Expr::Conjunction(operands) => self.first(&operands[0]),
            Expr::Repeat(repeat) => self.first_of_repeat(repeat),
            Expr::Look(look, body) => First::passing(self.where_look_passes(*look, body)),
            Expr::Call(rule, _) => self.rules[*rule].first,
            Expr::Interpolate(..) => First::UNKNOWN,
            // What follows must not decide whether the assignment is made.
            Expr::Assign(..) => First::UNKNOWN,
            _ => {
                let mut first = First::EMPTY;
                for step in expr.children() {
                    first = first.then(self.first(step));
                    if !first.is_nullable() {
                        break;
                    }
                }
                first
            }
        }
    }

    fn first_of_repeat(&self, repeat: &Repeat) -> First {
        let body = self.first(&repeat.body);
        let all = match &repeat.separator {
            Some(separator) if body.is_nullable() => {
                body.then(self.first(separator).then(body).or(First::EMPTY))
            }
            _ => body,
        };
        if repeat.min == 0 { all.or(First::EMPTY) } else { all }
    }

    /// How each round of a loop but the first can begin.
    pub fn first_of_round(&self, repeat: &Repeat) -> First {
        let separator = repeat.separator.as_ref().map_or(First::EMPTY, |s| self.first(s));
        separator.then(self.first(&repeat.body))
    }

    fn where_look_passes(&self, look: Look, body: &Expr) -> Next {
        match body {
            _ if look.is_behind => Next::ALL,
            _ if !look.is_negated => self.first(body).viable(),
            // A CR may be the end of a line, and so no member.
            Expr::Class(class) => Next::ALL.minus(Next::of(class.ascii_bytes())) | self.text_end,
            _ => Next::ALL,
        }
    }

    fn fails_at_once(&self, expr: &Expr) -> Next {
        Next::ALL.minus(self.first(expr).viable())
    }

    /// Where it is sure to match without moving, and without any effect.
    pub fn idles(&self, expr: &Expr) -> Next {
        match expr {
            Expr::Sequence(_) | Expr::Atomic(_) => {
                expr.children().fold(Next::ALL, |all, step| all & self.idles(step))
            }
            Expr::Choice(branches) => branches.iter().rfold(Next::NONE, |later, branch| {
                self.idles(branch) | later & self.fails_at_once(branch)
            }),
            Expr::Repeat(repeat) if repeat.min == 0 && repeat.computed.is_none() => {
                self.fails_at_once(&repeat.body)
            }
            Expr::Look(Look { is_negated: true, is_behind: false }, body) => {
                self.fails_at_once(body)
            }
            _ => Next::NONE,
        }
    }

    /// The bytes that it is sure to take alone at its first try, without any effect.
    pub fn takes_one(&self, expr: &Expr) -> Next {
        let bytes = match expr {
            Expr::Class(class) => Next::of(class.ascii_bytes()),
            Expr::Text(text) if text.len() == 1 => Next::bytes(text.bytes()),
            Expr::Atomic(body) => self.takes_one(body),
            Expr::Choice(branches) => branches.iter().rfold(Next::NONE, |later, branch| {
                self.takes_one(branch) | later & self.fails_at_once(branch)
            }),
            Expr::Sequence(steps) => steps.split_last().map_or(Next::NONE, |(last, others)| {
                others.iter().fold(self.takes_one(last), |all, step| all & self.idles(step))
            }),
            _ => Next::NONE,
        };
        // A CR may be half of a newline.
        bytes.minus(Next::bytes(*b"\r"))
    }

    /// Whether a failure after the expression can make it match in another way.
    pub fn is_resumable(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Atomic(_) | Expr::Look(..) => false,
            Expr::Repeat(repeat) => repeat.greed != Greed::Possessive,
            Expr::Choice(branches) | Expr::Longest(branches) if branches.len() > 1 => true,
            Expr::Ranked(..) => true,
            Expr::Call(rule, _) => self.rules[*rule].is_resumable,
            Expr::Commit(choice) => self.has_resumable_branch(choice),
            _ => expr.children().any(|child| self.is_resumable(child)),
        }
    }

    pub fn has_resumable_branch(&self, choice: &Expr) -> bool {
        match choice {
            Expr::Choice(all) | Expr::Ranked(_, all) | Expr::Longest(all) => {
                all.iter().any(|branch| self.has_resumable_branch(branch))
            }
            branch => self.is_resumable(branch),
        }
    }

    /// Whether it is sure to try all its other matches before an empty one.
    pub fn tries_empty_last(&self, expr: &Expr) -> bool {
        let is_nullable = |expr| self.first(expr).is_nullable();
        match expr {
            _ if !is_nullable(expr) || !self.is_resumable(expr) => true,
            Expr::Choice(branches) => branches.split_last().is_none_or(|(last, others)| {
                !others.iter().any(is_nullable) && self.tries_empty_last(last)
            }),
            Expr::Repeat(repeat) if repeat.greed == Greed::Frugal => false,
            Expr::Ranked(..) | Expr::Call(..) => false,
            _ => expr.children().all(|child| self.tries_empty_last(child)),
        }
    }

    /// Whether it may leave records.
    pub fn records(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Scope(..) | Expr::Span(..) => true,
            Expr::Call(rule, _) => self.rules[*rule].records,
            _ => expr.children().any(|child| self.records(child)),
        }
    }

    /// Whether it may leave records, or change what a backreference or a variable reads.
    pub fn has_effects(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Scope(..) | Expr::Span(..) | Expr::Noted(..) | Expr::Assign(..) => true,
            Expr::Call(rule, _) => self.rules[*rule].has_effects,
            _ => expr.children().any(|child| self.has_effects(child)),
        }
    }

    /// Whether it is sure to match, wherever it is tried.
    pub fn always_matches(&self, expr: &Expr) -> bool {
        use Expr::*;
        match expr {
            Sequence(_) | Atomic(_) | Commit(_) | Scope(..) | Span(..) | Named(..) | Assign(..)
            | Candidate(_) | Marker(_) | Inspected(..) | Noted(..) => {
                expr.children().all(|child| self.always_matches(child))
            }
            Choice(branches) => branches.iter().any(|branch| self.always_matches(branch)),
            Repeat(repeat) => repeat.min == 0 && repeat.computed.is_none(),
            Call(rule, _) => self.rules[*rule].always_matches,
            _ => false,
        }
    }
}
