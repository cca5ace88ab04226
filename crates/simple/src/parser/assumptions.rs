//! What is worked out before its turn, and the one mechanism that keeps that true.
//!
//! A function is compiled when it is first needed, and so is the [preview](super::previews) of a
//! declaration. In a cycle of such needs, a function's callers get a guess at its [`Summary`].
//! Whatever reads a guess, or reads something that did, stays [provisional](Progress::Active) and
//! joins the cycle, as in Tarjan's algorithm for strongly connected components. When the cycle's
//! first function ends, all of it is thrown away and done again unless every guess was right.
//!
//! So nothing may keep what a body has derived, except under a [`Progress`] that this module sets.

use rustc_hash::FxHashMap;

use super::{Body, Parser};
use crate::callable::{CallableId, Literal, Origin, Progress, Stores, Summary};
use crate::problem::Problem;
use crate::scope::PreviewId;
use crate::types::Type;

const MAX_ROUNDS: usize = 50;
/// The number of the oldest provisional thing, for work that needs none.
const NOTHING: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Assumptions {
    /// All that is provisional, oldest first. Its place here is its number.
    active: Vec<Derived>,
    /// The oldest of them that the current work depends on.
    oldest_needed: u32,
    /// The functions whose compilation is under way, each within the one before.
    pub compiling: Vec<CallableId>,
    /// What earlier rounds found for literals, since a nested one is a new function in each round.
    guesses: FxHashMap<(usize, Option<Type>), Summary>,
    /// How many statements have been parsed, which bounds the work on cycles within cycles.
    pub statements: usize,
}

#[derive(Clone, Copy)]
enum Derived {
    Function(CallableId),
    Preview(PreviewId),
}

impl Assumptions {
    /// Notes that the current work reads something, which may be provisional.
    pub fn rely_on(&mut self, progress: Progress) {
        if let Progress::Active(number) = progress {
            self.oldest_needed = self.oldest_needed.min(number);
        }
    }

    /// The first guess at a function.
    pub fn guess(&self, origin: Origin) -> Summary {
        let earlier = match origin {
            Origin::Literal(Literal { open, receiver, .. }) => self.guesses.get(&(open, receiver)),
            _ => None,
        };
        earlier.cloned().unwrap_or(Summary::NONE)
    }

    fn activate(&mut self, derived: Derived) -> Progress {
        self.active.push(derived);
        Progress::Active(self.active.len() as u32 - 1)
    }
}

impl Parser<'_> {
    /// What the current body may assume of a function.
    pub(super) fn summary_of(&mut self, id: CallableId) -> &Summary {
        self.body.uses.push(id);
        self.require(id);
        let callable = &mut self.callables[id];
        self.assumptions.rely_on(callable.progress);
        if let Progress::Active(_) = callable.progress {
            callable.assumed.get_or_insert_with(|| callable.summary.clone());
        }
        &callable.summary
    }

    /// Previews a declaration, unless what an earlier preview found still stands.
    pub(super) fn require_preview(&mut self, id: PreviewId) {
        if self.previews[id].progress == Progress::Waiting {
            let outer_need = std::mem::replace(&mut self.assumptions.oldest_needed, NOTHING);
            self.compile_callees(id);
            let is_waiting = self.previews[id].progress == Progress::Waiting;
            let variable = if is_waiting { self.preview(id) } else { None };
            let need = self.assumptions.oldest_needed;
            // A function that it calls may have needed it too, and so have finished it first.
            if self.previews[id].progress == Progress::Waiting {
                self.previews[id].variable = variable;
                self.previews[id].progress = match need {
                    NOTHING => Progress::Done,
                    _ => self.assumptions.activate(Derived::Preview(id)),
                };
            }
            self.assumptions.oldest_needed = need.min(outer_need);
        }
        self.assumptions.rely_on(self.previews[id].progress);
    }

    /// Compiles a function, unless that has begun already.
    pub(super) fn require(&mut self, id: CallableId) {
        if self.callables[id].progress != Progress::Waiting {
            return;
        }
        let number = self.assumptions.active.len() as u32;
        let outer_need = self.assumptions.oldest_needed;
        for round in 1.. {
            self.assumptions.oldest_needed = NOTHING;
            self.callables[id].progress = self.assumptions.activate(Derived::Function(id));
            self.callables[id].assumed = None;
            self.compile_callable(id);
            if self.assumptions.oldest_needed < number {
                self.assumptions.oldest_needed = self.assumptions.oldest_needed.min(outer_need);
                return;
            }
            let cycle = self.assumptions.active.split_off(number as usize);
            if self.conclude(&cycle, round) {
                break;
            }
        }
        self.assumptions.oldest_needed = outer_need;
    }

    /// Ends a round, and says whether it was the last.
    fn conclude(&mut self, cycle: &[Derived], round: usize) -> bool {
        let functions = cycle.iter().filter_map(|&derived| match derived {
            Derived::Function(id) => Some(id),
            Derived::Preview(_) => None,
        });
        // Each function of a cycle may call each other.
        let mut stores = Stores::default();
        functions.clone().for_each(|id| stores.extend(&self.callables[id].summary.stores));
        let mut is_settled = true;
        for id in functions.clone() {
            let callable = &mut self.callables[id];
            callable.summary.stores.clone_from(&stores);
            is_settled &=
                callable.assumed.as_ref().is_none_or(|assumed| *assumed == callable.summary);
        }
        let is_spent = round == MAX_ROUNDS
            || self.assumptions.statements > MAX_ROUNDS * self.tokens.list.len();
        if !is_settled && !is_spent {
            cycle.iter().for_each(|&derived| self.retract(derived));
            return false;
        }
        for &derived in cycle {
            match derived {
                Derived::Function(id) => self.callables[id].progress = Progress::Done,
                Derived::Preview(id) => self.previews[id].progress = Progress::Done,
            }
        }
        if functions.clone().all(|id| self.callables[id].problems.is_empty()) {
            functions.for_each(|id| self.refuse_undefined_result(id, is_settled));
        }
        true
    }

    /// Throws away what was derived from a wrong guess, but for the better guess that it gave.
    fn retract(&mut self, derived: Derived) {
        match derived {
            Derived::Function(id) => {
                let callable = &mut self.callables[id];
                callable.progress = Progress::Waiting;
                if let Origin::Literal(Literal { open, receiver, .. }) = callable.origin {
                    self.assumptions.guesses.insert((open, receiver), callable.summary.clone());
                }
            }
            Derived::Preview(id) => {
                let preview = &mut self.previews[id];
                preview.progress = Progress::Waiting;
                if let Some(defined) = preview.defined_struct() {
                    self.types.structs[defined].undefine();
                }
            }
        }
    }

    fn refuse_undefined_result(&mut self, id: CallableId, is_settled: bool) {
        let callable = &mut self.callables[id];
        if callable.assumed.is_none() || is_settled && !callable.summary.result.is_unknown() {
            return;
        }
        let help = match is_settled {
            true => {
                "some exit must give a value that does not come from the function itself".into()
            }
            false => format!(
                "its type still changes after {MAX_ROUNDS} turns round its cycle of calls; \
                 give each exit the same type"
            ),
        };
        callable.problems.push(Problem::at(callable.token, "No defined return type").help(help));
    }

    fn compile_callable(&mut self, id: CallableId) {
        self.assumptions.compiling.push(id);
        let (result, body) = match self.callables[id].origin {
            Origin::Literal(literal) => self.compile_literal(id, literal),
            _ => self.compile_wrapper(id),
        };
        self.assumptions.compiling.pop();
        let Body { build, captures, stores, problems, uses, .. } = *body;
        let callable = &mut self.callables[id];
        callable.summary.result = result;
        callable.summary.captures = captures;
        callable.summary.stores.extend(&stores);
        if problems.is_empty() {
            self.module.functions[callable.function].graph = super::closures::finish_graph(build);
        }
        callable.problems = problems;
        callable.uses = uses;
    }
}
