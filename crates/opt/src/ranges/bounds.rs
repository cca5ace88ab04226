//! How often each loop can go round, for a target that must know.
//!
//! A bound comes from one phi of the header that moves the same way in every iteration: by sums,
//! within a range or toward a limit, or by shifts until its bits run out.

use cranelift_entity::PrimaryMap;
use seaway_ir::{Graph, Node, Op, Range};

use super::facts::Facts;
use crate::{Block, Cfg, Loop, LoopInfo};

/// How many nodes one search for a difference visits.
const MAX_VISITS: u32 = 200;
/// Sums of a few numbers below this do not wrap.
const MODEST: Range = Range::new(-1 << 60, 1 << 60);

/// What limits a loop.
#[derive(Clone, Copy, Debug)]
pub struct LoopBound {
    /// The most times that its header runs, each time that it is entered.
    pub iterations: u64,
    /// If a counter goes from one constant to another in just that many: the arm that then leaves.
    pub counted_exit: Option<Node>,
}

/// The bound of each loop of a graph whose ranges have been propagated, if it has one.
pub fn loop_bounds(graph: &Graph, cfg: &Cfg) -> PrimaryMap<Loop, Option<LoopBound>> {
    let mut bounds: PrimaryMap<Loop, _> = cfg.loops.keys().map(|_| None).collect();
    let mut facts = Facts::new(graph, cfg);
    for block in cfg.order() {
        facts.enter(block);
        for &control in cfg.controls_of(block) {
            match (graph.op(control), graph.inputs(control)) {
                (Op::Arm(arm), &[branch]) if matches!(graph.op(branch), Op::If(_)) => {
                    facts.assume(graph.input(branch, 1), arm == 0)
                }
                (Op::Check(_), &[_, value, limit]) => _ = facts.pass_check(value, limit),
                _ => {}
            }
        }
        // Only recent facts are read, so a loop is judged as soon as it ends.
        let around = std::iter::successors(cfg.blocks[block].in_loop, |&id| cfg.loops[id].parent);
        for id in around.take_while(|&id| cfg.loops[id].last == block) {
            let mut search =
                Search { graph, cfg, facts: &mut facts, info: cfg.loops[id], visits: 0 };
            let phis = graph.phis(cfg.head(search.info.header));
            bounds[id] = phis.filter_map(|phi| search.bound_by(phi)).min_by_key(tightness);
        }
    }
    bounds
}

fn tightness(bound: &LoopBound) -> (u64, bool) {
    (bound.iterations, bound.counted_exit.is_none())
}

/// A value that enters a header, and the block that it comes from.
type Edge = (Node, Block);

/// A phi that only grows, or only falls.
struct Counter {
    phi: Node,
    start: Edge,
    /// 1 if it grows, and else -1.
    direction: i64,
    /// How far it moves in that direction.
    step: Range,
    /// Whether each iteration just adds one constant.
    is_plain: bool,
}

struct Search<'a, 'f> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    facts: &'a mut Facts<'f>,
    info: LoopInfo,
    visits: u32,
}

impl Search<'_, '_> {
    fn bound_by(&mut self, phi: Node) -> Option<LoopBound> {
        let graph = self.graph;
        let sources = self.cfg.blocks[self.info.header].predecessors.iter().copied();
        let edges = graph.inputs(phi)[1..].iter().copied().zip(sources);
        let (back, entries): (Vec<Edge>, Vec<Edge>) =
            edges.partition(|&(_, from)| self.info.contains(from));
        // What one iteration leaves may be nothing that the next could go round with.
        if let [(next, from)] = back[..]
            && self.range(next, from).intersect(self.range(phi, from)).is_none()
        {
            return Some(LoopBound { iterations: 2, counted_exit: None });
        }
        if let [only] = back[..]
            && (self.loses_bits(phi, only) || self.doubles(phi, only))
        {
            return Some(LoopBound { iterations: u64::from(u64::BITS) + 1, counted_exit: None });
        }

        self.visits = 0;
        let steps = back.iter().map(|&(next, from)| self.difference(next, phi, from));
        let step = steps.reduce(|a, b| Some(a?.union(b?)))??;
        let direction = step.lo.signum();
        if !step.within(MODEST) || direction == 0 || step.hi.signum() != direction {
            return None;
        }
        let latch =
            back.iter().map(|edge| edge.1).reduce(|a, b| self.cfg.common_dominator(a, b))?;
        let step = toward(direction, step);
        let mut bounds = Vec::from_iter(self.within_range(phi, &entries, latch, direction, step));
        if let [start] = entries[..] {
            let is_plain = step.constant().is_some()
                && back.iter().all(|&(next, _)| graph.as_offset(next).0 == phi);
            let counter = Counter { phi, start, direction, step, is_plain };
            let above = std::iter::successors(Some(latch), |&it| Some(self.cfg.dominator(it)));
            let arms = Vec::from_iter(above.take_while(|&block| block != self.info.header));
            bounds.extend(arms.into_iter().filter_map(|arm| self.by_test(&counter, arm)));
        }
        bounds.into_iter().min_by_key(tightness)
    }

    fn range(&mut self, value: Node, block: Block) -> Range {
        self.facts.enter(block);
        self.facts.type_here(value).range()
    }

    /// Whether a phi that is not zero is next one with fewer bits, or fewer that are set.
    fn loses_bits(&mut self, phi: Node, (next, from): Edge) -> bool {
        let graph = self.graph;
        let range = self.range(phi, from);
        let (&[a, b], true) = (graph.inputs(next), range.nonzero) else { return false };
        match (graph.op(next), graph.as_int(b)) {
            (Op::Shr | Op::Shl, Some(1..64)) | (Op::Div, Some(2..)) => a == phi,
            (Op::Sar, Some(1..64)) => a == phi && range.lo > 0,
            (Op::And, _) => [(a, b), (b, a)]
                .into_iter()
                .any(|(same, less)| same == phi && graph.as_offset(less) == (phi, -1)),
            _ => false,
        }
    }

    /// Whether a positive phi is next at least twice as much.
    fn doubles(&mut self, phi: Node, (next, from): Edge) -> bool {
        let factor = self.graph.as_binary_with_int(next, Op::Mul);
        matches!(factor, Some((of, 2..0x4000_0000)) if of == phi)
            && self.range(phi, from).within(Range::new(1, u32::MAX.into()))
    }

    /// The bound that follows from where a counter starts, and all that it can be at the loop's end.
    fn within_range(
        &mut self,
        phi: Node,
        entries: &[Edge],
        latch: Block,
        direction: i64,
        step: Range,
    ) -> Option<LoopBound> {
        let starts = entries.iter().map(|&(start, from)| self.range(start, from));
        let start = toward(direction, starts.reduce(Range::union)?);
        let range = toward(direction, self.range(phi, latch));
        let distance = range.hi.checked_sub(range.lo.max(start.lo))?;
        MODEST.contains(range.hi).then(|| LoopBound {
            iterations: (distance.max(0) / step.lo) as u64 + 2,
            counted_exit: None,
        })
    }

    /// The bound that follows from the test that leads to a block of every iteration.
    fn by_test(&mut self, counter: &Counter, block: Block) -> Option<LoopBound> {
        let &Counter { phi, start: (start, entry), direction, step, is_plain } = counter;
        let graph = self.graph;
        let arm = self.cfg.head(block);
        let (op, sides) = self.established_by(arm)?;
        let is_counter = |side: Node| graph.as_offset(side).0 == phi;
        let is_mirrored = if op == Op::Ne { is_counter(sides[1]) } else { direction < 0 };
        let [tested, limit] = if is_mirrored { [sides[1], sides[0]] } else { sides };
        let lead = graph.as_offset(tested).1;
        if !is_counter(tested) || !MODEST.contains(lead) {
            return None;
        }

        self.visits = 0;
        let first = self.range(start, entry);
        let limits = self.range(limit, block);
        let gap = self.difference(limit, start, block).or_else(|| {
            let is_safe = limits.within(MODEST) && first.within(MODEST);
            is_safe.then(|| less(limits, first))
        });
        let gap = gap.filter(|gap| gap.within(MODEST))?;
        let distance = toward(direction, less(gap, Range::exactly(lead)));
        let is_unit = step.constant() == Some(1) && distance.lo >= 0;
        let cannot_wrap = match op {
            Op::Ne => is_unit && self.is_invariant(limit),
            Op::Lt if is_unit && lead == 0 => true,
            Op::Lt | Op::Le => first.within(MODEST),
            _ => false,
        };
        if !cannot_wrap {
            return None;
        }
        let distance = distance.hi + i64::from(op == Op::Le);
        let is_constant = is_plain && [start, limit].iter().all(|&it| graph.as_int(it).is_some());
        let exit = graph.arms(graph.input(arm, 0)).into_iter().find(|&other| other != arm);
        let leaves = |&exit: &Node| !self.info.contains(self.cfg.block_of(exit));
        Some(LoopBound {
            iterations: (distance.max(0) as u64).div_ceil(step.lo as u64) + 1,
            counted_exit: exit.filter(|_| is_constant).filter(leaves),
        })
    }

    /// The comparison that holds in an arm. A test of a plain value is one with a zero of the graph.
    fn established_by(&self, arm: Node) -> Option<(Op, [Node; 2])> {
        let graph = self.graph;
        let Op::Arm(number) = graph.op(arm) else { return None };
        let branch = Some(graph.input(arm, 0)).filter(|&it| matches!(graph.op(it), Op::If(_)))?;
        let condition = graph.input(branch, 1);
        match (graph.op(condition), graph.inputs(condition), number) {
            (op, &[a, b], 0) if op.compares_ints() => Some((op, [a, b])),
            (op, &[a, b], _) if op.compares_ints() => Some((op.opposite()?, [b, a])),
            (_, _, 0) => {
                let zero = graph.nodes().find(|&node| graph.as_int(node) == Some(0))?;
                Some((Op::Ne, [condition, zero]))
            }
            _ => None,
        }
    }

    /// What a value exceeds another by in a block, modulo the width, if it is computed from that.
    fn difference(&mut self, value: Node, origin: Node, block: Block) -> Option<Range> {
        let graph = self.graph;
        let (base, lead) = graph.as_offset(origin);
        if value == origin || value == base {
            return Some(Range::exactly(if value == origin { 0 } else { lead.wrapping_neg() }));
        }
        self.take_visit()?;
        match (graph.op(value), graph.inputs(value)) {
            (Op::Add, &[a, b]) => [(a, b), (b, a)].into_iter().find_map(|(moved, by)| {
                let so_far = self.difference(moved, origin, block)?;
                let by = self.range(by, block);
                Some(Range::wrapping(
                    i128::from(so_far.lo) + i128::from(by.lo),
                    i128::from(so_far.hi) + i128::from(by.hi),
                ))
            }),
            (Op::Sub, &[moved, by]) => {
                Some(less(self.difference(moved, origin, block)?, self.range(by, block)))
            }
            (Op::Extend(scalar), &[whole])
                if self.range(whole, block).within(scalar.ty().range()) =>
            {
                self.difference(whole, origin, block)
            }
            (Op::Phi, [region, values @ ..]) => {
                let join = self.cfg.block_of(*region);
                if self.cfg.loop_headed_by(join).is_some() {
                    return None;
                }
                let edges = values.iter().zip(&self.cfg.blocks[join].predecessors);
                let each = edges.map(|(&value, &from)| self.difference(value, origin, from));
                each.reduce(|a, b| Some(a?.union(b?)))?
            }
            _ => None,
        }
    }

    fn is_invariant(&mut self, value: Node) -> bool {
        let graph = self.graph;
        if graph.op(value).is_pinned() {
            return !self.info.contains(self.cfg.block_of(graph.input(value, 0)));
        }
        self.take_visit().is_some() && graph.inputs(value).iter().all(|&it| self.is_invariant(it))
    }

    fn take_visit(&mut self) -> Option<()> {
        self.visits += 1;
        (self.visits <= MAX_VISITS).then_some(())
    }
}

fn less(a: Range, b: Range) -> Range {
    Range::wrapping(i128::from(a.lo) - i128::from(b.hi), i128::from(a.hi) - i128::from(b.lo))
}

/// A range as seen in a direction, so that a counter always grows.
fn toward(direction: i64, range: Range) -> Range {
    if direction > 0 {
        range
    } else {
        Range::new(range.hi.saturating_neg(), range.lo.saturating_neg())
    }
}
