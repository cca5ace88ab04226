//! Alternations. The next byte picks the first branch that is worth trying, and after a failure
//! the next such branch; where that cannot settle it, an automaton ranks them.

use seaway_ir::Label;

use super::bytes::Routes;
use super::code::Var;
use super::marks::Snapshot;
use super::rule::Lowering;
use crate::analysis::{Next, Ranker};
use crate::program::Expr;

const MAX_DOUBLINGS: usize = 3;

/// An alternation whose branches are being lowered.
struct Fork<'c> {
    before: Snapshot<'c>,
    is_atomic: bool,
    /// The number of the branch that matched, and where backtracking enters each.
    taken: Var<'c>,
    resumes: Vec<Label>,
    matched: Label,
}

impl<'c> Lowering<'c> {
    pub fn choice(&mut self, expr: &Expr, is_atomic: bool, fail: Label) -> Label {
        let code = self.code;
        let (before, taken, matched) = (self.snapshot(), code.var(0), code.label());
        let mut fork = Fork { before, is_atomic, taken, resumes: Vec::new(), matched };
        let cursor = match expr {
            Expr::Ranked(ranker, branches) => Some(self.ranked(&mut fork, ranker, branches, fail)),
            _ => {
                self.ordered(&mut fork, &expr.children().collect::<Vec<_>>(), fail);
                None
            }
        };
        code.bind(matched);
        if is_atomic || !self.plan.facts.is_resumable(expr) {
            return fail;
        }
        let reenter = code.aside(|| code.switch(taken.get(), &fork.resumes));
        let resume = self.suspend(fork.before.variables().chain([taken]).chain(cursor), reenter);
        self.point(resume);
        resume
    }

    fn ordered(&mut self, fork: &mut Fork<'c>, branches: &[&Expr], fail: Label) {
        let (code, known) = (self.code, self.known);
        // From the last branch back: where each starts, and where its failure leads.
        let (mut routes, mut plans) = (Routes::new(), Vec::new());
        for branch in branches.iter().rev() {
            let (viable, start) = (self.viable(branch) & known, code.label());
            let rivals: Routes =
                routes.iter().copied().filter(|route| route.0.meets(viable)).collect();
            routes.retain_mut(|route| {
                route.0 = route.0.minus(viable);
                !route.0.is_empty()
            });
            routes.push((viable, start));
            plans.push((viable, start, rivals));
        }
        let miss = self.miss.take().unwrap_or(fail);
        self.dispatch(routes, miss);
        for (branch, (viable, start, rivals)) in branches.iter().zip(plans.into_iter().rev()) {
            code.bind(start);
            self.known = viable;
            if rivals.is_empty() {
                self.branch(fork, branch, fail);
                continue;
            }
            let failed = code.label();
            self.branch(fork, branch, failed);
            self.retry(fork, [*branch], failed);
            self.known = viable;
            self.dispatch(rivals, fail);
        }
    }

    /// Gives the variable that walks along the ranking.
    fn ranked(
        &mut self,
        fork: &mut Fork<'c>,
        ranker: &Ranker,
        branches: &[Expr],
        fail: Label,
    ) -> Var<'c> {
        let code = self.code;
        let cursor = code.var(self.rank(ranker));
        if self.plan.explains() {
            self.try_dropped(ranker, branches, cursor);
        }
        let [next, failed] = code.labels();
        let starts: Vec<Label> = branches.iter().map(|_| code.label()).collect();
        code.bind_open(next);
        code.switch(cursor.get().word(0), &[&starts[..], &[fail]].concat());
        for (branch, start) in branches.iter().zip(starts) {
            code.bind(start);
            self.known = Next::ALL;
            self.branch(fork, branch, failed);
        }
        self.retry(fork, branches, failed);
        cursor.set(cursor + 8);
        code.goto(next);
        code.seal(next);
        cursor
    }

    fn branch(&mut self, fork: &mut Fork<'c>, branch: &Expr, fail: Label) {
        if fork.is_atomic {
            self.once(branch, fail);
        } else {
            let resume = self.lower(branch, fail);
            fork.taken.set(fork.resumes.len() as i64);
            fork.resumes.push(resume);
        }
        self.code.goto(fork.matched);
    }

    /// Places the label where branches fail, and returns to the state before them.
    fn retry<'e>(
        &mut self,
        fork: &Fork<'c>,
        tried: impl IntoIterator<Item = &'e Expr>,
        failed: Label,
    ) {
        if fork.is_atomic {
            self.code.bind(failed);
            self.charge_for(tried, fork.before.pos);
        } else {
            self.code.bind_open(failed);
            self.charge(fork.before.pos);
        }
        self.backtrack(&fork.before);
    }

    pub fn proto(&mut self, choice: &Expr, fail: Label) -> Label {
        let outer = self.proto_failed.replace(fail);
        let resume = self.lower(choice, fail);
        self.proto_failed = outer;
        resume
    }

    /// Once a candidate has matched, its failure is that of its proto.
    pub fn candidate(&mut self, body: &Expr, fail: Label) -> Label {
        let (code, proto_failed) = (self.code, self.proto_failed.unwrap_or(fail));
        // A point cannot tell whether the candidate has matched before, so code that remembers
        // finds out first. That doubles the code, and so is done only near the innermost protos.
        if self.has_points() && nested_protos(body) <= MAX_DOUBLINGS {
            let before = self.snapshot();
            self.once(body, fail);
            self.pos.set(before.pos);
            before.restore_captures();
            return self.lower(body, proto_failed);
        }
        let has_matched = code.var(0);
        let failed = code.aside(|| code.switch(has_matched.get(), &[fail, proto_failed]));
        let resume = self.opaquely(|this| this.lower(body, failed));
        has_matched.set(1);
        self.suspend([has_matched], resume)
    }
}

fn nested_protos(expr: &Expr) -> usize {
    let inside = crate::with_stack(|| expr.children().map(nested_protos).max());
    inside.unwrap_or(0) + usize::from(matches!(expr, Expr::Candidate(_)))
}
