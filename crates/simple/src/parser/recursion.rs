//! When functions are compiled: at first need, and again if recursion changes what was assumed.
//!
//! A call needs its callee's [`Summary`]. In a cycle of calls it gets what is known so far. The
//! cycles are found as in Tarjan's algorithm for strongly connected components, and when a cycle's
//! first function ends, all of it is compiled again unless every assumption turned out right.

use super::{Body, Parser, Role};
use crate::callable::{CallableId, Origin, Progress, Stores, Summary};
use crate::problem::Problem;

const MAX_ROUNDS: usize = 50;

#[derive(Default)]
pub(super) struct Cycles {
    /// The functions that are [active](Progress::Active), oldest first.
    active: Vec<CallableId>,
    /// The oldest of them that the current function depends on, if that is not itself.
    oldest_needed: u32,
    /// How many statements have been parsed, which bounds the work on cycles within cycles.
    pub statements: usize,
}

impl Parser<'_> {
    /// What the current body may assume of a function.
    pub(super) fn summary_of(&mut self, id: CallableId) -> &Summary {
        self.body.uses.push(id);
        if self.body.role != Role::Preview {
            self.require(id);
        }
        let callable = &mut self.callables[id];
        if let Progress::Active(number) = callable.progress {
            self.cycles.oldest_needed = self.cycles.oldest_needed.min(number);
            callable.assumed.get_or_insert_with(|| callable.summary.clone());
        }
        &callable.summary
    }

    /// Compiles a function, unless that has begun already.
    pub(super) fn require(&mut self, id: CallableId) {
        if self.callables[id].progress != Progress::Waiting {
            return;
        }
        let (number, outer_need) = (self.cycles.active.len() as u32, self.cycles.oldest_needed);
        for round in 1.. {
            self.cycles.active.push(id);
            self.cycles.oldest_needed = u32::MAX;
            (self.callables[id].progress, self.callables[id].assumed) =
                (Progress::Active(number), None);
            self.compile_callable(id);
            if self.cycles.oldest_needed < number {
                self.cycles.oldest_needed = self.cycles.oldest_needed.min(outer_need);
                return;
            }
            let cycle = self.cycles.active.split_off(number as usize);
            if self.conclude(&cycle, round) {
                break;
            }
        }
        self.cycles.oldest_needed = outer_need;
    }

    /// Ends a round, and says whether it was the last.
    fn conclude(&mut self, cycle: &[CallableId], round: usize) -> bool {
        // Each function of a cycle may call each other.
        let mut stores = Stores::default();
        cycle.iter().for_each(|&id| stores.extend(&self.callables[id].summary.stores));
        let mut is_settled = true;
        for &id in cycle {
            let callable = &mut self.callables[id];
            callable.summary.stores.clone_from(&stores);
            is_settled &=
                callable.assumed.as_ref().is_none_or(|assumed| *assumed == callable.summary);
        }
        let is_spent =
            round == MAX_ROUNDS || self.cycles.statements > MAX_ROUNDS * self.tokens.list.len();
        let is_last = is_settled || is_spent;
        let has_problems = cycle.iter().any(|&id| !self.callables[id].problems.is_empty());
        for &id in cycle {
            let callable = &mut self.callables[id];
            callable.progress = if is_last { Progress::Done } else { Progress::Waiting };
            let is_undefined = !is_settled || callable.summary.result.is_unknown();
            if is_last && is_undefined && callable.assumed.is_some() && !has_problems {
                let problem = Problem::at(callable.token, "No defined return type");
                callable.problems.push(problem.help(match is_settled {
                    true => "some exit must give a value that does not come from the function itself".into(),
                    false => format!("its type still changes after {MAX_ROUNDS} turns round its cycle of calls; give each exit the same type"),
                }));
            }
        }
        is_last
    }

    fn compile_callable(&mut self, id: CallableId) {
        let (result, body) = match self.callables[id].origin {
            Origin::Literal(literal) => self.compile_literal(id, literal),
            _ => self.compile_wrapper(id),
        };
        let Body { build, stores, problems, uses, .. } = *body;
        let callable = &mut self.callables[id];
        callable.summary.result = result;
        callable.summary.stores.extend(&stores);
        if problems.is_empty() {
            self.module.functions[callable.function].graph = build.finish();
        }
        (callable.problems, callable.uses) = (problems, uses);
    }
}
