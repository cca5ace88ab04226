//! Does several rounds of a straight loop at once, one in each lane of a vector.
//!
//! All lanes of a loop have one size: the narrowest in which everything can be computed. Each load
//! and store keeps its order, and guards test that no round needs what a neighbour stores. Integer
//! sums and the like are folded to one number in each round. Float sums are never reordered.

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
    let (width, nodes) = (machine.vectors?, counted.piece.nodes);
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
        plan.build(LaneBuilder::new(graph, counted, machine, width, shift))
    })
}

/// A load or a store, in the order of the loop.
struct Stream {
    node: Node,
    access: Access,
    base: Node,
    first_index: Node,
    is_store: bool,
    /// Whether it goes to the next element in each round. Otherwise it stays.
    moves: bool,
}

fn streams(graph: &mut Graph, counted: &Counted<'_>) -> Option<Vec<Stream>> {
    let mut streams = Vec::new();
    for &node in counted.piece.nodes {
        let (op @ (Op::Load(access) | Op::Store(access)), &[_, base, index, ..]) =
            (graph.op(node), graph.inputs(node))
        else {
            continue;
        };
        let index = counted.linear(graph, index).filter(|_| !counted.piece.contains(base))?;
        let (step, is_store) = (graph.as_int(index.step)?, op == Op::Store(access));
        let moves = step == 1 && access.shift == access.scalar.shift();
        (graph.kind(base) == Kind::I64
            && matches!(access.kind, Kind::I64 | Kind::F64)
            && (moves || step == 0 && !is_store))
            .then_some(())?;
        streams.push(Stream { node, access, base, first_index: index.first, is_store, moves });
    }
    Some(streams)
}

/// A phi that gathers one value from each round, in a way for which their order does not matter.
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
        if let Some((op, a, b)) = extreme(graph, next) {
            let term = if a == phi { b } else { (b == phi).then_some(a)? };
            return Some(Self { index, op, terms: vec![(term, false)], cut: Scalar::I64 });
        }
        let (next, cut) = if let Op::Extend(scalar) = graph.op(next) {
            (graph.input(next, 0), scalar)
        } else {
            (next, Scalar::I64)
        };
        let op = lane_op(graph.op(next))?;
        let mut terms = Vec::new();
        gather(graph, counted, next, (op, false), &mut terms);
        let own = terms.iter().position(|&term| term == (phi, false))?;
        terms.remove(own);
        Some(Self { index, op, terms, cut })
    }

    /// A scalar that holds what `count` rounds gather, exactly or as far as it is kept.
    fn scalar(&self, lanes: &LaneBuilder<'_>, count: i64) -> Option<Scalar> {
        let ranges = self
            .terms
            .iter()
            .map(|&(term, is_subtracted)| (lanes.graph.range(term), is_subtracted));
        let total = match self.op {
            _ if self.cut.bytes() <= lanes.signed.bytes() => return Some(lanes.signed),
            LaneOp::Add => {
                let bounds = |(range, is_subtracted): (Range, bool)| {
                    let (lo, hi) = (i128::from(range.lo), i128::from(range.hi));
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
        || !counted.piece.contains(value)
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
        let (counted, count) = (self.counted, lanes.count());
        let most_rounds = lanes.graph.range(counted.later_rounds).hi.saturating_add(1);
        let wanted = if !self.reductions.is_empty() {
            4
        } else if counted.piece.nodes.len() < 24 {
            2
        } else {
            1
        };
        let is_worthwhile =
            |&copies: &i64| copies <= wanted && copies * count <= most_rounds.min(64);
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
            lanes.begin_round(counted.start_inner_round(fast.end, &fast.next));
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
            let (folded, before) =
                (lanes.fold(reduction.op, scalar, total?)?, fast.phis[reduction.index]);
            let gathered = combine_scalars(lanes.graph, reduction.op, before, folded);
            fast.next[reduction.index] = lanes.graph.make(Op::Extend(reduction.cut), &[gathered]);
        }
        Some(fast)
    }

    /// Lanes go wrong if a later access is less than a vector ahead of an earlier one.
    fn guards(&self, graph: &mut Graph, count: i64) -> Option<Vec<Node>> {
        let mut guards = Vec::new();
        for (at, later) in self.streams.iter().enumerate() {
            for earlier in &self.streams[..at] {
                let [a, b] = [earlier, later].map(|it| Location {
                    access: it.access,
                    base: it.base,
                    index: it.first_index,
                });
                let may_meet = a.may_share_object(b, graph);
                if !may_meet || !(earlier.is_store || later.is_store) {
                    continue;
                }
                (earlier.moves && later.moves && earlier.access.scalar == later.access.scalar)
                    .then_some(())?;
                let elements = graph.make(Op::Sub, &[later.first_index, earlier.first_index]);
                let parts = [
                    graph.make(Op::Sub, &[later.base, earlier.base]),
                    graph.make_with_int(Op::Shl, elements, later.access.shift.into()),
                ];
                let ahead = graph.make(Op::Add, &parts);
                let offset = i64::from(later.access.offset) - i64::from(earlier.access.offset);
                let (less_one, window) = (
                    graph.make_with_int(Op::Add, ahead, offset - 1),
                    graph.int((count << later.access.shift) - 1),
                );
                let guard = graph.make(Op::BelowEq, &[window, less_one]);
                match graph.as_int(guard) {
                    Some(0) => return None,
                    None if !guards.contains(&guard) => guards.push(guard),
                    _ => {}
                }
            }
        }
        (guards.len() <= MAX_GUARDS).then_some(guards)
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
