//! Leaves a loop's first or last round out of its fast copy, if the loop tests for that round.
//!
//! In `i == 0 ? n - 1 : i - 1` the test then always goes one way, and the index changes evenly.

use seaway_ir::{Graph, Node, Op, evaluate};

use super::counted::Counted;

/// The rounds that the fast copy leaves out, and what is settled in the others.
#[derive(Default)]
pub(super) struct Ends {
    pub skips_first: bool,
    pub skips_last: bool,
    /// Comparisons, each with the constant that it is.
    pub settled: Vec<(Node, Node)>,
}

impl Counted<'_> {
    pub(super) fn trim_ends(&mut self, graph: &mut Graph) -> Option<()> {
        let counter = self.linear(graph, self.counter)?;
        let rises = graph.as_int(counter.step).filter(|step| step.unsigned_abs() == 1)? > 0;
        let (own_test, last) =
            (graph.input(graph.input(self.stay, 0), 1), counter.after(graph, self.later_rounds));
        let mut ends = Ends::default();
        for &test in self.piece.nodes.iter().filter(|&&node| node != own_test) {
            let (op @ (Op::Eq | Op::Ne | Op::Lt | Op::Le), &[a, b]) =
                (graph.op(test), graph.inputs(test))
            else {
                continue;
            };
            let bound = if a == self.counter { b } else { a };
            if ![a, b].contains(&self.counter) || ![counter.first, last].contains(&bound) {
                continue;
            }
            let is_first = bound == counter.first;
            let a_is_greater = (is_first == rises) == (a == self.counter);
            let outcome =
                evaluate(op, seaway_ir::Kind::I64, a_is_greater.into(), (!a_is_greater).into())?;
            ends.settled.push((test, graph.int(outcome as i64)));
            *if is_first { &mut ends.skips_first } else { &mut ends.skips_last } = true;
        }
        let skipped = i64::from(ends.skips_first) + i64::from(ends.skips_last);
        if skipped > 0 {
            self.later_rounds = graph.make_with_int(Op::Add, self.later_rounds, -skipped);
            let zero = graph.int(0);
            self.guards.push(graph.make(Op::Le, &[zero, self.later_rounds]));
            // An order holds only if the counter does not wrap, as it cannot between positive ends.
            if ends.settled.iter().any(|row| matches!(graph.op(row.0), Op::Lt | Op::Le)) {
                self.guards
                    .extend([counter.first, last].map(|end| graph.make(Op::Le, &[zero, end])));
            }
            self.ends = ends;
        }
        Some(())
    }

    /// What a settled test, or a choice by one, comes to in the rounds of the fast copy.
    pub(super) fn settled(&self, graph: &Graph, value: Node) -> Option<Node> {
        let outcome = |test| self.ends.settled.iter().find(|row| row.0 == test).map(|row| row.1);
        match (graph.op(value), graph.inputs(value)) {
            (Op::Select, &[test, then, otherwise]) => {
                Some(if graph.as_int(outcome(test)?) == Some(0) { otherwise } else { then })
            }
            _ => outcome(value),
        }
    }
}
