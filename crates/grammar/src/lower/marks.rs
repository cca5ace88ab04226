//! What backtracking needs to return to a choice, and the account of what it throws away.
//!
//! A choice keeps its state in variables. Only if its code can run again before backtracking
//! returns to it, in a loop or a recursion, are they pushed as a mark when it has matched.

use seaway_ir::Label;

use super::code::Var;
use super::rule::Lowering;
use super::runtime::results;
use crate::program::Expr;
use crate::state::{self, MARKS, PENDING};

/// Choices beyond this many in a row push marks anyway, so that few variables are live at once.
const MAX_HELD_CHOICES: usize = 12;
/// What one retry counts as, in bytes of text that are read again.
const RETRY_COST: i64 = 16;
/// A run starts with the budget of one that has got past this many bytes.
const HEAD_START: i64 = 1 << 10;

/// The state of the match at one moment.
pub struct Snapshot<'c> {
    pub pos: Var<'c>,
    /// Each of the other variables that are restored, and its copy.
    copies: Vec<(Var<'c>, Var<'c>)>,
    /// The top of the pending points, in code that remembers.
    pending: Option<Var<'c>>,
}

impl<'c> Snapshot<'c> {
    pub fn variables(&self) -> impl Iterator<Item = Var<'c>> {
        [self.pos].into_iter().chain(self.copies.iter().map(|pair| pair.1)).chain(self.pending)
    }

    pub fn restore_captures(&self) {
        self.copies.iter().for_each(|&(variable, copy)| variable.set(copy));
    }
}

impl<'c> Lowering<'c> {
    pub fn snapshot(&self) -> Snapshot<'c> {
        let code = self.code;
        Snapshot {
            pos: code.var(self.pos),
            copies: self.restored.iter().map(|&variable| (variable, code.var(variable))).collect(),
            pending: self.plan.remembers().then(|| code.var(PENDING.top())),
        }
    }

    /// Returns to a snapshot. All that was tried since has failed.
    pub fn rewind(&self, snapshot: &Snapshot<'c>) {
        self.pos.set(snapshot.pos);
        snapshot.restore_captures();
        if let Some(pending) = snapshot.pending {
            results::settle(pending.get(), self.code.get(0), self.code.get(0));
        }
    }

    /// Returns to the snapshot of a choice, to take another way.
    pub fn backtrack(&self, snapshot: &Snapshot<'c>) {
        self.count_backtrack(self.pos, snapshot.pos);
        self.rewind(snapshot);
    }

    /// Counts the way from the position back to `start` as wasted.
    pub fn charge(&self, start: Var<'c>) {
        if self.plan.counts_waste() {
            let (code, distance) = (self.code, self.pos - start);
            let distance = distance.less(0).select(start - self.pos, distance);
            let waste = code.get(state::WASTE) + distance + RETRY_COST;
            code.set(state::WASTE, waste);
            let earned = (self.pos.get().max(start) - state::TEXT + HEAD_START) * state::ALLOWANCE;
            let budget = earned.max(state::BUDGET);
            code.set(state::BUDGET, budget);
            code.check(state::WASTEFUL, waste, budget);
        }
    }

    /// Gives up what earlier searches of the text have left of their budgets.
    pub fn forfeit_budget(&self) {
        if self.plan.counts_waste() {
            let earned = (self.pos - state::TEXT) * state::ALLOWANCE;
            self.code.set(state::WASTE, earned.max(state::WASTE));
        }
    }

    /// Like [`charge`](Self::charge), unless what was tried cannot have taken long.
    pub fn charge_for<'e>(&self, tried: impl IntoIterator<Item = &'e Expr>, start: Var<'c>) {
        if self.plan.counts_waste() && tried.into_iter().any(Expr::is_long) {
            self.charge(start);
        }
    }

    /// Keeps variables until backtracking comes to the label that this gives, and on to `then`.
    pub fn suspend(&mut self, variables: impl IntoIterator<Item = Var<'c>>, then: Label) -> Label {
        if !self.is_reentrant && self.held_choices < MAX_HELD_CHOICES {
            self.held_choices += 1;
            return then;
        }
        let variables: Vec<Var> = variables.into_iter().collect();
        self.push_mark(&variables);
        self.code.aside(|| {
            self.pop_mark(&variables);
            self.code.goto(then);
        })
    }

    /// Keeps the variables of a construct around a body, if backtracking can enter that again.
    pub fn hold(
        &mut self,
        variables: impl IntoIterator<Item = Var<'c>>,
        resume: Label,
        fail: Label,
    ) -> Label {
        if resume == fail { fail } else { self.suspend(variables, resume) }
    }

    pub fn push_mark(&mut self, variables: &[Var<'c>]) {
        self.pushes += 1;
        self.plan.needs(&[MARKS]);
        self.code.push(MARKS, &variables.iter().map(|variable| variable.get()).collect::<Vec<_>>());
    }

    pub fn pop_mark(&self, variables: &[Var<'c>]) {
        let mark = self.code.pop(MARKS, variables.len());
        (0..).zip(variables).for_each(|(index, variable)| variable.set(mark.word(index)));
    }

    /// Emits the code of some expressions, and then drops every choice that they have left.
    pub fn atomic<'e>(
        &mut self,
        inside: impl IntoIterator<Item = &'e Expr>,
        emit: impl FnOnce(&mut Self),
    ) {
        let marks = self.code.get(MARKS.top());
        let outer = (self.is_reentrant, self.held_choices, self.pushes);
        self.is_reentrant = false;
        self.in_region(inside, emit);
        if self.pushes != outer.2 {
            self.code.set(MARKS.top(), marks);
        }
        (self.is_reentrant, self.held_choices, self.pushes) = outer;
    }
}
