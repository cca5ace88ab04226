//! Decides whether a program can go over the same text again and again.
//!
//! It cannot if the next byte settles every choice, or every choice that can fail after long
//! work. Then its time is linear as it stands, and its code keeps no account of its work.

use cranelift_entity::SecondaryMap;

use super::{Facts, First, Next};
use crate::program::{Expr, Goal, Program, RuleId};
use crate::syntax::Greed;

struct Search<'a> {
    facts: &'a Facts,
    /// What can come after each rule, wherever it is called.
    follows: SecondaryMap<RuleId, Next>,
    pending: Vec<RuleId>,
}

pub fn can_repeat_work(program: &Program, facts: &Facts) -> bool {
    if program.goal != Goal::Parse && program.rules[Program::ROOT].body.is_long() {
        return true;
    }
    let mut search = Search { facts, follows: SecondaryMap::new(), pending: vec![Program::ROOT] };
    search.follows[Program::ROOT] = Next::ALL;
    while let Some(rule) = search.pending.pop() {
        if search.is_contested(&program.rules[rule].body, search.follows[rule], false) {
            return true;
        }
    }
    false
}

impl Search<'_> {
    fn is_contested(&mut self, expr: &Expr, mut follow: Next, is_atomic: bool) -> bool {
        let facts = self.facts;
        let before = |first: First, follow| first.then(First::taking(follow)).takes;
        crate::with_stack(|| match expr {
            Expr::Sequence(steps) => steps.iter().rev().any(|step| {
                let after = follow;
                follow = before(facts.first(step), after);
                self.is_contested(step, after, false)
            }),
            Expr::Choice(branches) => {
                let mut later = Next::NONE;
                branches.iter().rev().any(|branch| {
                    let starts = before(facts.first(branch), follow);
                    let has_rival = starts.meets(later);
                    later = later | starts;
                    has_rival && (!is_atomic || branch.is_long())
                        || self.is_contested(branch, follow, false)
                })
            }
            Expr::Repeat(repeat) => {
                let (body, round) = (facts.first(&repeat.body), facts.first_of_round(repeat));
                let optional = if repeat.min == 0 { round.or(body) } else { round };
                let has_rival = repeat.max != Some(repeat.min) && optional.viable().meets(follow);
                let after = follow | before(round, follow);
                has_rival
                    && (repeat.greed != Greed::Possessive || expr.children().any(Expr::is_long))
                    || self.is_contested(&repeat.body, after, false)
                    || repeat
                        .separator
                        .iter()
                        .any(|s| self.is_contested(s, before(body, after), false))
            }
            Expr::Look(_, body) => body.is_long() || self.is_contested(body, Next::ALL, true),
            Expr::Ranked(..) | Expr::Conjunction(_) => true,
            Expr::Atomic(body) => self.is_contested(body, follow, true),
            Expr::Call(rule, _) => {
                if !self.follows[*rule].includes(follow) {
                    self.follows[*rule] = self.follows[*rule] | follow;
                    self.pending.push(*rule);
                }
                false
            }
            _ => expr.children().any(|child| self.is_contested(child, follow, is_atomic)),
        })
    }
}
