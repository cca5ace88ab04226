//! The branches that longest-token matching drops. A parse never runs them, but what they expect
//! belongs in its failure's report. So code that explains gives each a *trial*: it runs a copy of
//! the branch, which can neither die nor change a variable, and then goes back.

use seaway_ir::Label;

use super::code::{Value, Var};
use super::rule::Lowering;
use crate::analysis::Ranker;
use crate::program::Expr;
use crate::state::TRIAL;

/// The trial of a branch that will fail before its prefix ends, and so reaches no block.
const SURE_TO_FAIL: i64 = 1;
/// The trial of one that may get further than its prefix did.
const MAY_MATCH: i64 = 2;

impl<'c> Lowering<'c> {
    /// Notes what is expected by the branches that a ranking leaves out.
    pub fn try_dropped(&mut self, ranker: &Ranker, branches: &[Expr], ranking: Var<'c>) {
        let code = self.code;
        if self.is_in_trial {
            // Copies within copies would multiply, and here it does no harm if a branch matches.
            let all = code.table((0..branches.len() as i64).chain([-1]).collect(), Vec::new());
            return ranking.set(ranking.get().word(0).less(0).select(all, ranking));
        }
        self.is_in_trial = true;
        let (before, outer) = (self.snapshot(), code.var(TRIAL));
        for ((number, branch), &is_exact) in (0..).zip(branches).zip(&ranker.nfa.is_exact) {
            let [ended, next] = code.labels();
            code.goto_if(is_listed(ranking.get(), number), next);
            code.set(TRIAL, outer.get().max(if is_exact { SURE_TO_FAIL } else { MAY_MATCH }));
            self.once(branch, ended);
            code.bind(ended);
            code.set(TRIAL, outer);
            self.charge_for([branch], before.pos);
            self.rewind(&before);
            code.bind(next);
        }
        self.is_in_trial = false;
    }

    /// Whether a trial is running, in which nothing may die.
    pub fn is_trial(&self) -> Value<'c> {
        if self.plan.explains() { self.code.get(TRIAL).is_not(0) } else { self.code.get(0) }
    }

    /// Ends a trial that may have reached a block, before it changes a variable.
    pub fn guard_variables(&self, fail: Label) {
        if self.plan.explains() {
            self.code.goto_if(self.code.get(TRIAL).is(MAY_MATCH), fail);
        }
    }
}

fn is_listed(ranking: Value<'_>, branch: i64) -> Value<'_> {
    let code = ranking.code();
    let [answer] =
        code.routine("is_listed", [ranking, code.get(branch)], |code, [list, branch]| {
            let at = code.var(list);
            code.repeat(|done| {
                code.goto_if(at.get().word(0).less(0) | at.get().word(0).is(branch), done);
                at.set(at + 8);
            });
            code.ret(&[at.get().word(0).is(branch)]);
        });
    answer
}
