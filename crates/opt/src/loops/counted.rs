//! Loops whose number of rounds is known on entry, and the values that change evenly in them.

use seaway_ir::{Graph, Kind, Node, Op};

use super::MAX_UNROLLED_ROUNDS;
use super::ends::Ends;
use crate::Loop;
use crate::duplicate::{Duplicate, Piece};

/// The guards keep rounds and steps below these, so that their products cannot wrap.
const MAX_ROUNDS: i64 = 1 << 40;
const MAX_STEP: i64 = 1 << 22;
/// How deep an expression is searched for counters.
const MAX_DEPTH: usize = 6;

/// A value that is `first + round * step`, wrapping. Both are known before the loop.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub first: Node,
    pub step: Node,
}

pub(super) struct Counted<'a> {
    pub piece: Piece<'a>,
    pub region: Node,
    pub entry_edge: usize,
    pub phis: Vec<Node>,
    /// The arm of the header's test that stays in the loop.
    pub stay: Node,
    /// A phi whose step is not zero.
    pub counter: Node,
    /// How many rounds follow the first, unless the loop is left in another way.
    pub later_rounds: Node,
    /// That there is a first round; then all else that the count and the checks below rest on.
    pub guards: Vec<Node>,
    /// The checks that pass in each of those rounds.
    pub guarded_checks: Vec<Node>,
    /// The rounds that all of the above leaves out.
    pub ends: Ends,
}

impl<'a> Counted<'a> {
    pub fn new(graph: &mut Graph, piece: Piece<'a>, id: Loop) -> Option<Self> {
        let cfg = piece.outline.cfg;
        let (info, entry_edge) = (cfg.loops[id], cfg.entry_edge(id)?);
        let header = &cfg.blocks[info.header];
        let (&[then, otherwise], 2, Op::If(_)) =
            (&header.successors[..], header.predecessors.len(), graph.op(cfg.tail(info.header)))
        else {
            return None;
        };
        let stay = (info.contains(then) != info.contains(otherwise))
            .then(|| cfg.head(if info.contains(then) { then } else { otherwise }))?;
        let region = cfg.head(info.header);
        let phis: Vec<Node> = piece
            .nodes
            .iter()
            .copied()
            .filter(|&node| graph.op(node) == Op::Phi && graph.input(node, 0) == region)
            .collect();
        let mut counted = Self {
            piece,
            region,
            entry_edge,
            phis,
            stay,
            counter: region,
            later_rounds: region,
            guards: Vec::new(),
            guarded_checks: Vec::new(),
            ends: Ends::default(),
        };
        graph.place_at(stay);
        counted.count_rounds(graph)?;
        if graph.range(counted.later_rounds).hi >= MAX_UNROLLED_ROUNDS + 2 {
            counted.trim_ends(graph);
        }
        let latch = header.predecessors[1 - entry_edge];
        for &check in counted.piece.nodes {
            if let (Op::Check(_), Some(block)) =
                (graph.op(check), counted.piece.outline.block_of(check))
            {
                counted.guard_check(graph, check, cfg.dominates(block, latch));
            }
        }
        Some(counted)
    }

    pub fn first_value(&self, graph: &Graph, phi: Node) -> Node {
        graph.input(phi, 1 + self.entry_edge)
    }

    pub fn next_value(&self, graph: &Graph, phi: Node) -> Node {
        graph.input(phi, 2 - self.entry_edge)
    }

    /// The beginning of a copy of one round, whose phis have these values.
    pub fn start_round(&self, control: Node, values: &[Node]) -> Duplicate {
        let mut copy = Duplicate::default();
        copy.set(self.region, control);
        self.phis.iter().zip(values).for_each(|(&phi, &value)| copy.set(phi, value));
        copy
    }

    /// The same for a round of the fast copy.
    pub fn start_inner_round(&self, control: Node, values: &[Node]) -> Duplicate {
        let mut copy = self.start_round(control, values);
        self.ends.settled.iter().for_each(|&(test, outcome)| copy.set(test, outcome));
        copy
    }

    pub fn counter_after(&self, graph: &mut Graph, rounds: Node) -> Node {
        self.linear(graph, self.counter).map_or(rounds, |counter| counter.after(graph, rounds))
    }

    pub fn linear(&self, graph: &mut Graph, value: Node) -> Option<Linear> {
        self.linear_within(graph, value, 0)
    }

    /// A base for a load or store under which the counter is its index, if that saves a sum.
    pub fn rebased(&self, graph: &mut Graph, node: Node) -> Option<Node> {
        let (Op::Load(access) | Op::Store(access), &[_, base, index, ..]) =
            (graph.op(node), graph.inputs(node))
        else {
            return None;
        };
        if self.piece.contains(base) || !self.piece.contains(index) || graph.op(index) == Op::Phi {
            return None;
        }
        let (index, counter) = (self.linear(graph, index)?, self.linear(graph, self.counter)?);
        (index.step == counter.step).then(|| {
            let elements = graph.make(Op::Sub, &[index.first, counter.first]);
            let bytes = graph.make_with_int(Op::Shl, elements, access.shift.into());
            let base = graph.reinterpret(base, Kind::I64);
            graph.make(Op::Add, &[base, bytes])
        })
    }

    fn linear_within(&self, graph: &mut Graph, value: Node, depth: usize) -> Option<Linear> {
        let zero = graph.int(0);
        if graph.kind(value) != Kind::I64 {
            return None;
        }
        if !self.piece.contains(value) {
            return Some(Linear { first: value, step: zero });
        }
        if let Some(settled) = self.settled(graph, value).filter(|_| depth < MAX_DEPTH) {
            return self.linear_within(graph, settled, depth + 1);
        }
        let (op, &[a, b, ..]) = (graph.op(value), graph.inputs(value)) else { return None };
        let is_fixed = |node: Node| !self.piece.contains(node);
        let fixed_factor = match op {
            _ if depth == MAX_DEPTH => return None,
            Op::Phi if a == self.region => {
                let (first, step) = (self.first_value(graph, value), self.step(graph, value)?);
                let skipped = if self.ends.skips_first { step } else { zero };
                return Some(Linear { first: graph.make(Op::Add, &[first, skipped]), step });
            }
            Op::Add | Op::Sub => None,
            Op::Mul | Op::Shl if is_fixed(b) => Some(1),
            Op::Mul if is_fixed(a) => Some(0),
            _ => return None,
        };
        let parts =
            [self.linear_within(graph, a, depth + 1)?, self.linear_within(graph, b, depth + 1)?];
        let steps = [0, 1]
            .map(|at| if fixed_factor == Some(at) { parts[at].first } else { parts[at].step });
        Some(Linear {
            first: graph.make(op, &parts.map(|part| part.first)),
            step: graph.make(op, &steps),
        })
    }

    fn step(&self, graph: &mut Graph, phi: Node) -> Option<Node> {
        let next = self.next_value(graph, phi);
        let (op @ (Op::Add | Op::Sub), &[a, b]) = (graph.op(next), graph.inputs(next)) else {
            return None;
        };
        let amount = if a == phi { b } else { (b == phi && op == Op::Add).then_some(a)? };
        let zero = graph.int(0);
        (graph.kind(phi) == Kind::I64 && !self.piece.contains(amount))
            .then(|| graph.make(op, &[zero, amount]))
    }

    /// Reads the test as two values that close in on each other.
    fn count_rounds(&mut self, graph: &mut Graph) -> Option<()> {
        let (condition, zero) = (graph.input(graph.input(self.stay, 0), 1), graph.int(0));
        let (mut op, mut a, mut b) = match (graph.op(condition), graph.inputs(condition)) {
            (op, &[a, b]) if op.compares_ints() => (op, a, b),
            _ => (Op::Ne, condition, zero),
        };
        if graph.op(self.stay) == Op::Arm(1) {
            (op, a, b) = (op.opposite()?, b, a);
        }
        let (mut low, mut high) = (self.linear(graph, a)?, self.linear(graph, b)?);
        let mut pace = graph.make(Op::Sub, &[low.step, high.step]);
        if op == Op::Ne && graph.as_int(pace) == Some(-1) {
            (low, high, pace) = (high, low, graph.int(1));
        }
        let is_one_sided = low.step == zero || high.step == zero;
        let close_in = is_one_sided
            || graph.range(low.step).lo > 0
                && graph.range(high.step).hi < 0
                && [low, high].iter().all(|side| {
                    graph.range(side.step).within(seaway_ir::Range::new(-MAX_STEP, MAX_STEP))
                });
        if op == Op::Eq || op == Op::Ne && graph.as_int(pace) != Some(1) || !close_in {
            return None;
        }
        let distance = graph.make(Op::Sub, &[high.first, low.first]);
        let span =
            graph.make_with_int(Op::Add, distance, -i64::from(!matches!(op, Op::Le | Op::BelowEq)));
        let pace_less_one = graph.make_with_int(Op::Add, pace, -1);
        self.guards.push(graph.make(op, &[low.first, high.first]));
        self.guards.push(graph.make_with_int(Op::Below, span, MAX_ROUNDS));
        let is_pace_modest = graph.make_with_int(Op::Below, pace_less_one, MAX_STEP);
        self.guards.push(is_pace_modest);
        self.later_rounds = match graph.as_int(pace) {
            Some(pace @ 1..) if pace.count_ones() == 1 => {
                graph.make_with_int(Op::Sar, span, pace.ilog2().into())
            }
            _ => {
                // The guards need the quotient before they have tested the divisor.
                let one = graph.int(1);
                let divisor = graph.make(Op::Select, &[is_pace_modest, pace, one]);
                graph.make(Op::Div, &[span, divisor])
            }
        };

        let back = graph.make(Op::Sub, &[zero, pace]);
        let steps: Vec<Option<Node>> = self.phis.iter().map(|&phi| self.step(graph, phi)).collect();
        let with_step =
            |wanted: &dyn Fn(Node) -> bool| steps.iter().position(|step| step.is_some_and(wanted));
        let is_modest = |step: Node| {
            graph
                .as_int(step)
                .is_some_and(|step| step != 0 && step.unsigned_abs() <= MAX_STEP as u64)
        };
        self.counter = self.phis
            [with_step(&|step| step == pace || step == back).or_else(|| with_step(&is_modest))?];
        Some(())
    }

    /// Adds guards that make a check pass in the first and the last round, and so in all.
    fn guard_check(&mut self, graph: &mut Graph, check: Node, runs_always: bool) -> Option<()> {
        let (value, limit) = (graph.input(check, 1), graph.input(check, 2));
        // A test in the loop is often there to keep an index in bounds, as in `if (i > 0) a[i - 1]`.
        if self.piece.contains(limit) || !runs_always && value != self.counter {
            return None;
        }
        let index = self.linear(graph, value)?;
        let (last, raised_step) = (
            index.after(graph, self.later_rounds),
            graph.make_with_int(Op::Add, index.step, MAX_STEP),
        );
        let zero = graph.int(0);
        // A limit of 2^63 or more would let the index wrap between the two.
        let guards = [
            graph.make(Op::Below, &[index.first, limit]),
            graph.make(Op::Below, &[last, limit]),
            graph.make_with_int(Op::BelowEq, raised_step, 2 * MAX_STEP),
            if index.step == zero { graph.int(1) } else { graph.make(Op::Le, &[zero, limit]) },
        ];
        guards.iter().all(|&guard| graph.as_int(guard) != Some(0)).then(|| {
            self.guards.extend(guards);
            self.guarded_checks.push(check);
        })
    }
}

impl Linear {
    pub fn after(self, graph: &mut Graph, rounds: Node) -> Node {
        let distance = graph.make(Op::Mul, &[rounds, self.step]);
        graph.make(Op::Add, &[self.first, distance])
    }
}
