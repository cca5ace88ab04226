//! Loop peeling, where it settles a test: the fast copy leaves out the first or the last iteration.
//!
//! The difference of two induction variables changes evenly too. If it is known in the first or the
//! last iteration, their comparison may be known in all the others.

use seaway_ir::{Graph, Kind, Node, Op, Range, evaluate};

use super::counted::Counted;

/// The iterations that the fast copy leaves out, and what is settled in the others.
#[derive(Default)]
pub(super) struct Peeling {
    pub skips_first: bool,
    pub skips_last: bool,
    /// Comparisons, each with the constant that it is.
    settled: Vec<(Node, Node)>,
}

impl Peeling {
    pub fn settled(&self) -> impl Iterator<Item = (Node, Node)> {
        self.settled.iter().copied()
    }

    /// What a settled test, or a select by one, comes to in the fast copy.
    pub fn simplified(&self, graph: &Graph, value: Node) -> Option<Node> {
        let outcome = |test| self.settled().find(|row| row.0 == test).map(|row| row.1);
        match (graph.op(value), graph.inputs(value)) {
            (Op::Select, &[test, then, otherwise]) => {
                Some(if graph.as_int(outcome(test)?) == Some(0) { otherwise } else { then })
            }
            _ => outcome(value),
        }
    }
}

impl Counted<'_> {
    pub(super) fn peel(&mut self, graph: &mut Graph) {
        let own_test = graph.input(graph.input(self.stay, 0), 1);
        let mut peeling = Peeling::default();
        for &test in self.body.nodes {
            if test != own_test && graph.op(test).compares_ints() {
                self.settle(graph, test, &mut peeling);
            }
        }
        let skipped = i64::from(peeling.skips_first) + i64::from(peeling.skips_last);
        if skipped > 0 {
            self.later_iterations = graph.make_with_int(Op::Add, self.later_iterations, -skipped);
            let zero = graph.int(0);
            self.guards.push(graph.make(Op::Le, &[zero, self.later_iterations]));
        }
        self.peeling = peeling;
    }

    fn settle(&mut self, graph: &mut Graph, test: Node, peeling: &mut Peeling) -> Option<()> {
        let op = graph.op(test);
        let kind = graph.kind(graph.input(test, 0));
        let a = self.linear(graph, graph.input(test, 0))?;
        let b = self.linear(graph, graph.input(test, 1))?;
        let pace = graph.make(Op::Sub, &[a.step, b.step]);
        let pace = graph.as_int(pace).filter(|&pace| pace != 0)?.signum();
        let mut difference_after = |iterations: Node| {
            let sides = [a, b].map(|side| side.after(graph, iterations));
            let difference = graph.make(Op::Sub, &sides);
            graph.as_int(difference).map(i64::signum)
        };
        // The sign of the difference in the fast copy, and at the end from which that follows.
        let (sign, at_end, skips) = match difference_after(self.zero).filter(|&it| it != -pace) {
            Some(first) => (pace, first, &mut peeling.skips_first),
            None => {
                let last = difference_after(self.later_iterations).filter(|&it| it != pace)?;
                (-pace, last, &mut peeling.skips_last)
            }
        };
        let outcome = |sign: i64| evaluate(op, Kind::I64, (1 + sign) as u64, 1);
        *skips |= outcome(at_end) != outcome(sign);
        peeling.settled.push((test, graph.int_like(test, outcome(sign)? as i64)));
        // There the signed and the unsigned order agree, and nothing wraps.
        for side in [a, b] {
            let guards = self.bounds(graph, side, Range::new(0, kind.range().hi));
            self.guards.extend(guards);
        }
        Some(())
    }
}
