//! Does several iterations of a straight loop at once, one in each lane of a vector.
//!
//! All lanes of a loop have one size: the narrowest in which everything can be computed. Each load
//! and store keeps its order, and guards test that no iteration needs what a neighbour stores. Integer
//! sums and the like are folded to one number in each iteration. Float sums are never reordered.

use seaway_ir::{Access, Graph, Kind, LaneOp, Node, Op, Range, Scalar};

use super::FastLoop;
use super::counted::Counted;
use super::lanes::{LaneBuilder, extreme};
use crate::Machine;
use crate::memory::alias::Location;

/// The most pairs of accesses whose distance is tested before a loop.
const MAX_GUARDS: usize = 12;

pub(super) fn vectorize(
    graph: &mut Graph,
    counted: &Counted<'_>,
    machine: &Machine,
) -> Option<FastLoop> {
    let width = machine.vectors?;
    let nodes = counted.body.nodes;
    let test = graph.input(counted.stay, 0);
    let is_plain = |&node: &Node| match graph.op(node) {
        Op::Store(_) => true,
        op => {
            !op.is_control()
                || [counted.region, test, counted.stay].contains(&node)
                || counted.guarded_checks.contains(&node)
        }
    };
    nodes.iter().all(is_plain).then_some(())?;
    let streams = streams(graph, counted)?;
    let mut reductions = Vec::new();
    for (index, &phi) in counted.phis.iter().enumerate() {
        if counted.linear(graph, phi).is_none() {
            reductions.push(Reduction::new(graph, counted, index)?);
        }
    }
    let widest = streams
        .iter()
        .filter(|stream| stream.moves)
        .map(|stream| stream.access.scalar.shift())
        .max()?;
    (widest..=3).find_map(|shift| {
        let plan = Plan { counted, streams: &streams, reductions: &reductions };
        let lanes = LaneBuilder::new(graph, counted, machine, width, shift);
        // Two lanes do not pay for widening all that is loaded.
        (shift == widest || lanes.count() > 2).then(|| plan.build(lanes))?
    })
}

/// A load or a store, in the order of the loop.
struct Stream {
    node: Node,
    access: Access,
    /// Its address in the first iteration.
    start: Node,
    is_store: bool,
    /// Whether it goes to the next element in each iteration. Otherwise it stays.
    moves: bool,
}

fn streams(graph: &mut Graph, counted: &Counted<'_>) -> Option<Vec<Stream>> {
    let mut streams = Vec::new();
    for &node in counted.body.nodes {
        let (op @ (Op::Load(access) | Op::Store(access)), &[_, base, index, ..]) =
            (graph.op(node), graph.inputs(node))
        else {
            continue;
        };
        let base = counted.linear(graph, base)?;
        let index = counted.linear(graph, index)?;
        let [start, step] =
            [(base.first, index.first), (base.step, index.step)].map(|(base, index)| {
                let bytes = graph.make_with_int(Op::Shl, index, access.shift.into());
                graph.make(Op::Add, &[base, bytes])
            });
        let start = graph.make_with_int(Op::Add, start, access.offset.into());
        let is_store = op.may_write();
        let moves = graph.as_int(step) == Some(access.scalar.bytes().into());
        if access.kind == Kind::Vector || !moves && (is_store || step != counted.zero) {
            return None;
        }
        streams.push(Stream { node, access, start, is_store, moves });
    }
    Some(streams)
}

/// A phi that gathers one value from each iteration, in a way for which their order does not matter.
struct Reduction {
    /// Which of the loop's phis it is.
    index: usize,
    op: LaneOp,
    /// The values, each with whether it is subtracted.
    terms: Vec<(Node, bool)>,
    /// The width that the result is cut to.
    cut: Scalar,
}

impl Reduction {
    fn new(graph: &Graph, counted: &Counted<'_>, index: usize) -> Option<Self> {
        let phi = counted.phis[index];
        let next = counted.next_value(graph, phi);
        if !graph.kind(phi).is_int() {
            return None;
        }
        if let Some((op, a, b)) = extreme(graph, next) {
            let term = if a == phi { b } else { (b == phi).then_some(a)? };
            return Some(Self { index, op, terms: vec![(term, false)], cut: Scalar::I64 });
        }
        let (next, cut) = if let Op::Extend(scalar) = graph.op(next) {
            (graph.input(next, 0), scalar)
        } else {
            (next, Scalar::of(graph.kind(phi)))
        };
        let op = lane_op(graph.op(next))?;
        let mut terms = Vec::new();
        gather(graph, counted, next, (op, false), &mut terms);
        let own = terms.iter().position(|&term| term == (phi, false))?;
        terms.remove(own);
        Some(Self { index, op, terms, cut })
    }

    /// A scalar that holds what `count` iterations gather, exactly or as far as it is kept.
    fn scalar(&self, lanes: &LaneBuilder<'_>, count: i64) -> Option<Scalar> {
        let ranges = self
            .terms
            .iter()
            .map(|&(term, is_subtracted)| (lanes.graph.range(term), is_subtracted));
        let total = match self.op {
            _ if self.cut.bytes() <= lanes.signed.bytes() => return Some(lanes.signed),
            LaneOp::Add => {
                let bounds = |(range, is_subtracted): (Range, bool)| {
                    let lo = i128::from(range.lo);
                    let hi = i128::from(range.hi);
                    if is_subtracted { (-hi, -lo) } else { (lo, hi) }
                };
                let (lo, hi) =
                    ranges.map(bounds).fold((0, 0), |sum, term| (sum.0 + term.0, sum.1 + term.1));
                Range::wrapping(lo * i128::from(count), hi * i128::from(count))
            }
            _ => ranges.map(|(range, _)| range).reduce(Range::union)?,
        };
        lanes.holding(total)
    }
}

fn lane_op(op: Op) -> Option<LaneOp> {
    Some(match op {
        Op::Add | Op::Sub => LaneOp::Add,
        Op::And => LaneOp::And,
        Op::Or => LaneOp::Or,
        Op::Xor => LaneOp::Xor,
        _ => return None,
    })
}

fn gather(
    graph: &Graph,
    counted: &Counted<'_>,
    value: Node,
    (op, is_subtracted): (LaneOp, bool),
    terms: &mut Vec<(Node, bool)>,
) {
    if lane_op(graph.op(value)) != Some(op)
        || !counted.body.contains(value)
        || graph.use_count(value) > 1 && !terms.is_empty()
        || terms.len() > 16
    {
        return terms.push((value, is_subtracted));
    }
    gather(graph, counted, graph.input(value, 0), (op, is_subtracted), terms);
    gather(
        graph,
        counted,
        graph.input(value, 1),
        (op, is_subtracted != (graph.op(value) == Op::Sub)),
        terms,
    );
}

struct Plan<'a> {
    counted: &'a Counted<'a>,
    streams: &'a [Stream],
    reductions: &'a [Reduction],
}

impl Plan<'_> {
    fn build(&self, mut lanes: LaneBuilder<'_>) -> Option<FastLoop> {
        let counted = self.counted;
        let count = lanes.count();
        let most_iterations = lanes.graph.range(counted.later_iterations).hi.saturating_add(1);
        let wanted = if !self.reductions.is_empty() {
            4
        } else if counted.body.nodes.len() < 24 {
            2
        } else {
            1
        };
        let is_worthwhile =
            |&copies: &i64| copies <= wanted && copies * count <= most_iterations.min(64);
        let copies = [4, 2, 1]
            .into_iter()
            .find(is_worthwhile)
            .filter(|&copies| copies * count >= 4 || self.reductions.is_empty())?;
        let scalars: Vec<Scalar> = self
            .reductions
            .iter()
            .map(|reduction| reduction.scalar(&lanes, copies * count))
            .collect::<Option<_>>()?;

        let guards = self.guards(lanes.graph, count)?;
        let mut fast =
            FastLoop { stride: copies * count, guards, ..FastLoop::begin(lanes.graph, counted) };
        let mut totals: Vec<Option<Node>> = vec![None; self.reductions.len()];
        for _ in 0..copies {
            lanes.begin_iteration(counted.start_inner_iteration(fast.end, &fast.next));
            for stream in self.streams {
                match stream.is_store {
                    true => fast.end = lanes.store(fast.end, stream.node, stream.access)?,
                    false => lanes.load(fast.end, stream.node, stream.access, stream.moves)?,
                }
            }
            for ((reduction, total), &scalar) in
                self.reductions.iter().zip(&mut totals).zip(&scalars)
            {
                for &(term, is_subtracted) in &reduction.terms {
                    let term = lanes.vector(term)?;
                    *total = Some(match (*total, is_subtracted) {
                        (None, false) => term,
                        (Some(total), false) => lanes.combine(reduction.op, scalar, total, term)?,
                        (total, true) => {
                            let total = total.or_else(|| lanes.splat_int(0))?;
                            lanes.combine(LaneOp::Sub, scalar, total, term)?
                        }
                    });
                }
            }
            for (value, &phi) in fast.next.iter_mut().zip(&counted.phis) {
                if let Some(linear) = counted.linear(lanes.graph, phi) {
                    let distance = lanes.graph.make_with_int(Op::Mul, linear.step, count);
                    *value = lanes.graph.make(Op::Add, &[*value, distance]);
                }
            }
        }
        for ((reduction, total), scalar) in self.reductions.iter().zip(totals).zip(scalars) {
            let folded = lanes.fold(reduction.op, scalar, total?)?;
            let before = fast.phis[reduction.index];
            let folded = lanes.graph.resize(folded, lanes.graph.kind(before));
            let gathered = combine_scalars(lanes.graph, reduction.op, before, folded);
            fast.next[reduction.index] = lanes.graph.make(Op::Extend(reduction.cut), &[gathered]);
        }
        Some(fast)
    }

    /// That no lane reads or overwrites what another should have stored.
    fn guards(&self, graph: &mut Graph, count: i64) -> Option<Vec<Node>> {
        let mut guards = Vec::new();
        for (at, later) in self.streams.iter().enumerate() {
            for earlier in &self.streams[..at] {
                let [a, b] = [earlier, later].map(|it| Location::of(graph, it.node));
                if !(earlier.is_store || later.is_store) || !a?.may_share_object(b?, graph) {
                    continue;
                }
                let guard = self.are_apart(graph, earlier, later, count);
                match graph.as_int(guard) {
                    Some(0) => return None,
                    None if !guards.contains(&guard) => guards.push(guard),
                    _ => {}
                }
            }
        }
        (guards.len() <= MAX_GUARDS).then_some(guards)
    }

    fn are_apart(&self, graph: &mut Graph, earlier: &Stream, later: &Stream, count: i64) -> Node {
        let ahead = graph.make(Op::Sub, &[later.start, earlier.start]);
        let bytes = |stream: &Stream| i64::from(stream.access.scalar.bytes());
        if earlier.moves && later.moves && bytes(earlier) == bytes(later) {
            // In step, they meet only if the later is less than a vector ahead.
            let window = graph.int(count * bytes(later) - 1);
            let less_one = graph.make_with_int(Op::Add, ahead, -1);
            return graph.make(Op::BelowEq, &[window, less_one]);
        }
        let behind = graph.make(Op::Sub, &[earlier.start, later.start]);
        let iterations = graph.make_with_int(Op::Add, self.counted.later_iterations, 1);
        let ends_first = [(earlier, ahead), (later, behind)].map(|(stream, gap)| {
            let elements = if stream.moves { iterations } else { graph.int(1) };
            let size = graph.make_with_int(Op::Mul, elements, bytes(stream));
            graph.make(Op::BelowEq, &[size, gap])
        });
        graph.make(Op::And, &ends_first)
    }
}

fn combine_scalars(graph: &mut Graph, op: LaneOp, a: Node, b: Node) -> Node {
    let plain = match op {
        LaneOp::Add => Op::Add,
        LaneOp::And => Op::And,
        LaneOp::Or => Op::Or,
        LaneOp::Xor => Op::Xor,
        _ => {
            let keeps_first = graph.make(Op::Lt, &if op == LaneOp::Min { [a, b] } else { [b, a] });
            return graph.make(Op::Select, &[keeps_first, a, b]);
        }
    };
    graph.make(plain, &[a, b])
}
