//! Loops whose number of iterations is known on entry, and their induction variables.

use std::cell::RefCell;

use seaway_ir::{Graph, Kind, Node, Op, Range};

use super::MAX_UNROLLED_ITERATIONS;
use super::peel::Peeling;
use crate::Loop;
use crate::duplicate::{Duplicate, Subgraph};

/// The guards keep iterations and steps below these, so that their products cannot wrap.
const MAX_ITERATIONS: i64 = 1 << 40;
const MAX_STEP: i64 = 1 << 22;
/// How deep an expression is searched for counters.
const MAX_DEPTH: usize = 8;

/// A value that is `first + iteration * step`, wrapping. Both are known before the loop, and have
/// 64 bits. A 32-bit value is the low half of that.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Linear {
    pub first: Node,
    pub step: Node,
}

pub(super) struct Counted<'a> {
    pub body: Subgraph<'a>,
    pub region: Node,
    pub entry_edge: usize,
    pub phis: Vec<Node>,
    /// The arm of the header's test that stays in the loop.
    pub stay: Node,
    /// A phi whose step is not zero.
    pub counter: Node,
    /// How many iterations follow the first, unless the loop is left in another way.
    pub later_iterations: Node,
    /// That there is a first iteration; then all else that the count and the checks below rest on.
    pub guards: Vec<Node>,
    /// How many of them the count alone rests on.
    pub counting_guards: usize,
    /// The checks that pass in each of those iterations.
    pub guarded_checks: Vec<Node>,
    /// The iterations that all of the above leaves out.
    pub peeling: Peeling,
    pub zero: Node,
    /// The 32-bit values that were taken not to wrap, each with the range that it must stay in.
    assumptions: RefCell<Vec<(Linear, Range)>>,
}

impl<'a> Counted<'a> {
    pub fn new(graph: &mut Graph, body: Subgraph<'a>, id: Loop) -> Option<Self> {
        let cfg = body.placement.cfg;
        let info = cfg.loops[id];
        let entry_edge = cfg.entry_edge(id)?;
        let header = &cfg.blocks[info.header];
        let (&[then, otherwise], 2, Op::If(_)) =
            (&header.successors[..], header.predecessors.len(), graph.op(cfg.tail(info.header)))
        else {
            return None;
        };
        let stay = (info.contains(then) != info.contains(otherwise))
            .then(|| cfg.head(if info.contains(then) { then } else { otherwise }))?;
        let region = cfg.head(info.header);
        let phis: Vec<Node> = body
            .nodes
            .iter()
            .copied()
            .filter(|&node| graph.op(node) == Op::Phi && graph.input(node, 0) == region)
            .collect();
        let mut counted = Self {
            body,
            region,
            entry_edge,
            phis,
            stay,
            counter: region,
            later_iterations: region,
            guards: Vec::new(),
            counting_guards: 0,
            guarded_checks: Vec::new(),
            peeling: Peeling::default(),
            zero: graph.int(0),
            assumptions: RefCell::default(),
        };
        graph.place_at(stay);
        counted.count_iterations(graph)?;
        let exactness = counted.take_assumptions(graph);
        counted.guards.extend(exactness);
        counted.counting_guards = counted.guards.len();
        if graph.range(counted.later_iterations).hi >= MAX_UNROLLED_ITERATIONS + 2 {
            counted.peel(graph);
        }
        let latch = header.predecessors[1 - entry_edge];
        for &check in counted.body.nodes {
            if let (Op::Check(_), Some(block)) =
                (graph.op(check), counted.body.placement.block_of(check))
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

    /// The beginning of a copy of one iteration, whose phis have these values.
    pub fn start_iteration(&self, control: Node, values: &[Node]) -> Duplicate {
        let mut copy = Duplicate::default();
        copy.set(self.region, control);
        self.phis.iter().zip(values).for_each(|(&phi, &value)| copy.set(phi, value));
        copy
    }

    /// The same for an iteration of the fast copy.
    pub fn start_inner_iteration(&self, control: Node, values: &[Node]) -> Duplicate {
        let mut copy = self.start_iteration(control, values);
        for (test, outcome) in self.peeling.settled() {
            copy.set(test, outcome);
        }
        copy
    }

    pub fn counter_after(&self, graph: &mut Graph, iterations: Node) -> Node {
        self.linear(graph, self.counter)
            .map_or(iterations, |counter| counter.after(graph, iterations))
    }

    pub fn linear(&self, graph: &mut Graph, value: Node) -> Option<Linear> {
        self.linear_within(graph, value, 0)
    }

    /// The guards for all that [`linear`](Self::linear) has taken for granted so far.
    pub fn take_assumptions(&self, graph: &mut Graph) -> Vec<Node> {
        let assumptions = self.assumptions.take().into_iter();
        assumptions.flat_map(|(value, range)| self.bounds(graph, value, range)).collect()
    }

    pub fn forget_assumptions(&self) {
        self.assumptions.take();
    }

    /// Guards that keep a value in a range: it is so at both ends, and cannot wrap between them.
    pub fn bounds(&self, graph: &mut Graph, value: Linear, range: Range) -> [Node; 3] {
        let last = value.after(graph, self.later_iterations);
        let steps = Range::new(-MAX_STEP, MAX_STEP);
        [(value.first, range), (last, range), (value.step, steps)].map(|(value, range)| {
            let above = graph.make_with_int(Op::Sub, value, range.lo);
            graph.make_with_int(Op::BelowEq, above, range.hi - range.lo)
        })
    }

    /// A 32-bit value with its sign or with zeros above it, provided that it does not wrap.
    fn extended(&self, graph: &mut Graph, low: Linear, extension: Op) -> Linear {
        let [first, step] = [(low.first, extension), (low.step, Op::SignExtend)].map(|(it, op)| {
            let half = graph.make(Op::Truncate, &[it]);
            graph.make(op, &[half])
        });
        let signed = Kind::I32.range();
        let range =
            if extension == Op::SignExtend { signed } else { Range::new(0, u32::MAX.into()) };
        let assumption = (Linear { first, step }, range);
        if step != self.zero && !self.assumptions.borrow().contains(&assumption) {
            self.assumptions.borrow_mut().push(assumption);
        }
        assumption.0
    }

    /// A base for a load or store under which the counter is its index, if that saves a sum.
    pub fn rebased(&self, graph: &mut Graph, node: Node) -> Option<Node> {
        let (Op::Load(access) | Op::Store(access), &[_, base, index, ..]) =
            (graph.op(node), graph.inputs(node))
        else {
            return None;
        };
        if self.body.contains(base) || !self.body.contains(index) || graph.op(index) == Op::Phi {
            return None;
        }
        let index = self.linear(graph, index)?;
        let counter = self.linear(graph, self.counter)?;
        (index.step == counter.step).then(|| {
            let elements = graph.make(Op::Sub, &[index.first, counter.first]);
            let bytes = graph.make_with_int(Op::Shl, elements, access.shift.into());
            let base = graph.reinterpret(base, Kind::I64);
            graph.make(Op::Add, &[base, bytes])
        })
    }

    fn linear_within(&self, graph: &mut Graph, value: Node, depth: usize) -> Option<Linear> {
        let zero = self.zero;
        let is_invariant = !self.body.contains(value);
        if !(graph.kind(value).is_int() || is_invariant && graph.kind(value) == Kind::Ref) {
            return None;
        }
        if is_invariant {
            return Some(Linear { first: graph.resize(value, Kind::I64), step: zero });
        }
        if depth == MAX_DEPTH {
            return None;
        }
        if let Some(settled) = self.peeling.simplified(graph, value) {
            return self.linear_within(graph, settled, depth + 1);
        }
        let (op, a, b) = match (graph.op(value), graph.inputs(value)) {
            (Op::Truncate, &[wide]) => return self.linear_within(graph, wide, depth + 1),
            (op @ (Op::SignExtend | Op::ZeroExtend), &[narrow]) => {
                let low = self.linear_within(graph, narrow, depth + 1)?;
                return Some(self.extended(graph, low, op));
            }
            (op, &[a, b, ..]) => (op, a, b),
            _ => return None,
        };
        let is_fixed = |node: Node| !self.body.contains(node);
        let fixed_factor = match op {
            Op::Phi if a == self.region => {
                let first = self.first_value(graph, value);
                let step = self.step(graph, value)?;
                let skipped = if self.peeling.skips_first { step } else { zero };
                return Some(Linear { first: graph.make(Op::Add, &[first, skipped]), step });
            }
            Op::Add | Op::Sub => None,
            Op::Shl if graph.kind(value) == Kind::I32 && graph.as_int(b).is_none() => return None,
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
        (graph.kind(phi) == Kind::I64 && !self.body.contains(amount))
            .then(|| graph.make(op, &[zero, amount]))
    }

    /// Reads the test as two values that close in on each other.
    fn count_iterations(&mut self, graph: &mut Graph) -> Option<()> {
        let condition = graph.input(graph.input(self.stay, 0), 1);
        let zero = self.zero;
        let (mut op, mut a, mut b) = match (graph.op(condition), graph.inputs(condition)) {
            (op, &[a, b]) if op.compares_ints() => (op, a, b),
            _ => (Op::Ne, condition, zero),
        };
        if graph.op(self.stay) == Op::Arm(1) {
            (op, a, b) = (op.opposite()?, b, a);
        }
        let is_unsigned = matches!(op, Op::Below | Op::BelowEq);
        let extension = if is_unsigned { Op::ZeroExtend } else { Op::SignExtend };
        let [low, high] = [a, b].map(|side| {
            let linear = self.linear(graph, side)?;
            let is_narrow = graph.kind(side) == Kind::I32;
            Some(if is_narrow { self.extended(graph, linear, extension) } else { linear })
        });
        let mut low = low?;
        let mut high = high?;
        let mut pace = graph.make(Op::Sub, &[low.step, high.step]);
        if op == Op::Ne && graph.as_int(pace) == Some(-1) {
            (low, high, pace) = (high, low, graph.int(1));
        }
        let is_one_sided = low.step == zero || high.step == zero;
        let close_in = is_one_sided
            || graph.range(low.step).lo > 0
                && graph.range(high.step).hi < 0
                && [low, high]
                    .iter()
                    .all(|side| graph.range(side.step).within(Range::new(-MAX_STEP, MAX_STEP)));
        if op == Op::Eq || op == Op::Ne && graph.as_int(pace) != Some(1) || !close_in {
            return None;
        }
        let distance = graph.make(Op::Sub, &[high.first, low.first]);
        let span =
            graph.make_with_int(Op::Add, distance, -i64::from(!matches!(op, Op::Le | Op::BelowEq)));
        let pace_less_one = graph.make_with_int(Op::Add, pace, -1);
        self.guards.push(graph.make(op, &[low.first, high.first]));
        self.guards.push(graph.make_with_int(Op::Below, span, MAX_ITERATIONS));
        let is_pace_modest = graph.make_with_int(Op::Below, pace_less_one, MAX_STEP);
        self.guards.push(is_pace_modest);
        self.later_iterations = match graph.as_int(pace) {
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

    /// Adds guards that make a check pass in the first and the last iteration, and so in all.
    fn guard_check(&mut self, graph: &mut Graph, check: Node, runs_always: bool) -> Option<()> {
        let value = graph.input(check, 1);
        let limit = graph.input(check, 2);
        // A test in the loop is often there to keep an index in bounds, as in `if (i > 0) a[i - 1]`.
        if self.body.contains(limit) || !runs_always && value != self.counter {
            return None;
        }
        let index = self.linear(graph, value)?;
        let last = index.after(graph, self.later_iterations);
        let raised_step = graph.make_with_int(Op::Add, index.step, MAX_STEP);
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
    pub fn after(self, graph: &mut Graph, iterations: Node) -> Node {
        let distance = graph.make(Op::Mul, &[iterations, self.step]);
        graph.make(Op::Add, &[self.first, distance])
    }
}
