//! What the branches and checks above a place say about integers there.
//!
//! A fact is a range for a value, or a bound on the difference of two. It holds in the rest of its
//! block and in the blocks which that dominates. Each query looks at only a few recent facts.

use seaway_ir::{Graph, Node, Op, Range, Type, result_type};

use crate::{Block, Cfg};

/// How many facts about one value are read.
const MAX_READ: usize = 8;
/// How far into an expression, or along a chain of bounds, a query goes.
const MAX_DEPTH: u32 = 2;

pub(super) struct Facts<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    here: Block,
    /// What some values can be anywhere. For most, the graph already says it.
    types: Vec<Type>,
    /// For each value, one more than the index of its type there, or zero.
    retyped: Vec<u32>,
    all: Vec<Fact>,
    /// For each value, one more than the index of its newest fact, or zero.
    newest: Vec<u32>,
}

struct Fact {
    subject: Node,
    block: Block,
    older: u32,
    range: Range,
    /// The subject is at most this other value and this constant, without wrapping.
    at_most: Option<(Node, i64)>,
}

impl<'a> Facts<'a> {
    pub fn new(graph: &'a Graph, cfg: &'a Cfg) -> Self {
        Self {
            graph,
            cfg,
            here: Cfg::ENTRY,
            types: Vec::with_capacity(cfg.blocks.len()),
            retyped: vec![0; graph.capacity()],
            all: Vec::with_capacity(cfg.controls.len()),
            newest: vec![0; graph.capacity()],
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.here = block;
    }

    pub fn mark(&self) -> usize {
        self.all.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.all
            .drain(mark..)
            .rev()
            .for_each(|fact| self.newest[fact.subject.number()] = fact.older);
    }

    #[inline]
    pub fn ty(&self, value: Node) -> Type {
        let own = self.types.get((self.retyped[value.number()] as usize).wrapping_sub(1));
        own.copied().unwrap_or_else(|| self.graph.ty(value))
    }

    /// Whether a value has never had another type than it has in the graph.
    #[inline]
    pub fn is_unchanged(&self, value: Node) -> bool {
        self.retyped[value.number()] == 0
    }

    pub fn set_type(&mut self, value: Node, ty: Type) {
        match self.retyped[value.number()] {
            0 if ty == self.graph.ty(value) => {}
            0 => {
                self.types.push(ty);
                self.retyped[value.number()] = self.types.len() as u32;
            }
            link => self.types[link as usize - 1] = ty,
        }
    }

    pub fn type_here(&self, value: Node) -> Type {
        self.refined(value, MAX_DEPTH)
    }

    /// Whether a test of a value always goes one way here, and which.
    pub fn truth(&self, condition: Node) -> Option<bool> {
        match (self.graph.op(condition), self.graph.inputs(condition)) {
            (op, &[a, b]) if op.compares_ints() => {
                let known = self.refined(condition, 0).range().truth();
                known.or_else(|| self.compare(op, [a, b], [self.range(a), self.range(b)]))
            }
            _ => self.range(condition).truth(),
        }
    }

    /// Whether a check always passes here. If not, what it establishes is noted.
    pub fn pass_check(&mut self, value: Node, limit: Node) -> bool {
        let ranges = [self.range(value), self.range(limit)];
        let passes = self.compare(Op::Below, [value, limit], ranges) == Some(true);
        if !passes {
            self.assume_comparison(Op::Below, [value, limit], ranges);
        }
        passes
    }

    /// The outcome of a comparison, if it is certain here.
    fn compare(&self, op: Op, [a, b]: [Node; 2], ranges: [Range; 2]) -> Option<bool> {
        if let Some(outcome) =
            result_type(op, |index| self.graph.ty(a).with_range(ranges[index])).range().truth()
        {
            return Some(outcome);
        }
        let gap = match op {
            Op::Below | Op::BelowEq if ranges[0].lo < 0 || ranges[1].lo < 0 => return None,
            Op::Lt | Op::Below => 1,
            Op::Le | Op::BelowEq => 0,
            _ => return (self.is_less(a, b, 1) || self.is_less(b, a, 1)).then_some(op == Op::Ne),
        };
        self.is_less(a, b, gap)
            .then_some(true)
            .or_else(|| self.is_less(b, a, 1 - gap).then_some(false))
    }

    pub fn assume(&mut self, condition: Node, holds: bool) {
        let graph = self.graph;
        let is_of_no_interest = |&side: &Node| {
            let op = graph.op(side);
            op.is_constant() || graph.use_count(side) == 1 && !matches!(op, Op::Add)
        };
        let range = if holds { Range::NONZERO } else { Range::exactly(0) };
        match (graph.op(condition), graph.inputs(condition)) {
            (op, &[a, b]) if op.compares_ints() && [a, b].iter().all(is_of_no_interest) => {}
            (op, &[a, b]) if op.compares_ints() => {
                let opposite = op.opposite().filter(|_| !holds);
                let (op, sides) = opposite.map_or((op, [a, b]), |opposite| (opposite, [b, a]));
                self.assume_comparison(op, sides, sides.map(|side| self.range(side)));
            }
            (op @ (Op::And | Op::Or), &[a, b]) if holds == (op == Op::And) => {
                let is_comparison = |&part: &Node| graph.op(part).compares_ints();
                [a, b].into_iter().filter(is_comparison).for_each(|part| self.assume(part, holds));
            }
            (op, _) if !op.compares_floats() => return self.narrow(condition, Some(range)),
            _ => {}
        }
        if graph.use_count(condition) > 1 {
            self.narrow(condition, Some(range));
        }
    }

    fn assume_comparison(&mut self, op: Op, [a, b]: [Node; 2], [left, right]: [Range; 2]) {
        let (floor, gap) = match op {
            Op::Eq => {
                self.narrow(a, Some(right));
                return self.narrow(b, Some(left));
            }
            Op::Ne => {
                return self.narrow(a, right.constant().and_then(|other| left.without(other)));
            }
            Op::Lt | Op::Le => (left.lo, i64::from(op == Op::Lt)),
            _ if right.lo >= 0 => (left.lo.max(0), i64::from(op == Op::Below)),
            _ => return,
        };
        let between = |lo: i64, hi: i64| (lo <= hi).then_some(Range::new(lo, hi));
        let bounded = between(floor, right.hi.saturating_sub(gap));
        self.narrow(a, bounded.filter(|&new| !left.within(new)));
        self.narrow(
            b,
            between(floor.saturating_add(gap), right.hi).filter(|new| new.lo > right.lo),
        );
        if left.constant().is_none() && right.constant().is_none() {
            let (x, j) = self.split(a);
            let (y, k) = self.split(b);
            self.add(x, Range::ALL, Some((y, k - j - gap)));
        }
    }

    fn narrow(&mut self, value: Node, range: Option<Range>) {
        let Some(range) = range.filter(|&range| !range.includes(self.ty(value).range())) else {
            return;
        };
        self.add(value, range, None);
        let all = self.graph.kind(value).range();
        match (self.graph.op(value), self.graph.inputs(value)) {
            (Op::Add, &[base, offset]) => {
                if let Some(offset) = self.graph.as_int(offset)
                    && let Some(lo) =
                        range.lo.max(all.lo).checked_sub(offset).filter(|&lo| all.contains(lo))
                    && let Some(hi) = range
                        .hi
                        .min(all.hi)
                        .checked_sub(offset)
                        .filter(|&hi| lo <= hi && all.contains(hi))
                {
                    self.add(base, Range::new(lo, hi), None);
                }
            }
            (Op::SignExtend, &[narrow]) => self.add(narrow, range, None),
            _ => {}
        }
    }

    fn add(&mut self, subject: Node, range: Range, at_most: Option<(Node, i64)>) {
        let older =
            std::mem::replace(&mut self.newest[subject.number()], self.all.len() as u32 + 1);
        self.all.push(Fact { subject, block: self.here, older, range, at_most });
    }

    fn about(&self, value: Node) -> impl Iterator<Item = &Fact> {
        let fact = |link: u32| self.all.get((link as usize).wrapping_sub(1));
        let all = std::iter::successors(fact(self.newest[value.number()]), move |newer| {
            fact(newer.older)
        });
        all.take(MAX_READ).filter(|fact| self.cfg.dominates(fact.block, self.here))
    }

    fn range(&self, value: Node) -> Range {
        self.type_here(value).range()
    }

    #[inline]
    fn refined(&self, value: Node, depth: u32) -> Type {
        let anywhere = self.ty(value);
        self.narrowed(value, depth).map_or(anywhere, |range| anywhere.with_range(range))
    }

    /// The range of a value here, if facts about it or about its inputs bear on it.
    #[inline]
    fn narrowed(&self, value: Node, depth: u32) -> Option<Range> {
        self.is_informed(value, depth).then(|| self.apply_facts(value, depth))?
    }

    /// Whether there is any fact about a value, its inputs or theirs. Mostly there is none.
    #[inline]
    fn is_informed(&self, value: Node, depth: u32) -> bool {
        let has_facts = |value: Node| self.newest[value.number()] != 0;
        let is_near_facts = |&value: &Node| {
            has_facts(value) || self.operands(value, depth - 1).iter().copied().any(has_facts)
        };
        has_facts(value) || self.operands(value, depth).iter().any(is_near_facts)
    }

    /// What a value is computed from, if a query may go any deeper.
    #[inline]
    fn operands(&self, value: Node, depth: u32) -> &[Node] {
        if depth > 0 && self.graph.op(value).is_floating() { self.graph.inputs(value) } else { &[] }
    }

    fn apply_facts(&self, value: Node, depth: u32) -> Option<Range> {
        let anywhere = self.graph.kind(value).is_general().then(|| self.ty(value).range())?;
        let mut range = None;
        let mut operands = [None; 3];
        let inputs = self.operands(value, depth);
        for (operand, &input) in operands.iter_mut().zip(inputs) {
            *operand = self.narrowed(input, depth - 1);
        }
        if operands.iter().any(Option::is_some) {
            let input = |at: usize| {
                let ty = self.ty(inputs[at]);
                operands[at].map_or(ty, |range| ty.with_range(range))
            };
            range = anywhere.intersect(result_type(self.graph.op(value), input).range());
        }
        for fact in self.about(value).filter(|fact| fact.at_most.is_none()) {
            range = range.unwrap_or(anywhere).intersect(fact.range).or(range);
        }
        range
    }

    /// A value as another and a small constant whose sum does not wrap here.
    fn split(&self, value: Node) -> (Node, i64) {
        let Some((base, offset)) = self.graph.as_binary_with_int(value, Op::Add) else {
            return (value, 0);
        };
        let range = self.refined(base, 1).range();
        let all = self.graph.kind(value).range();
        let fits = |end: i64| end.checked_add(offset).is_some_and(|sum| all.contains(sum));
        let is_exact = fits(range.lo) && fits(range.hi);
        if is_exact && i32::try_from(offset).is_ok() { (base, offset) } else { (value, 0) }
    }

    /// Whether `a + gap` is surely at most `b`.
    fn is_less(&self, a: Node, b: Node, gap: i64) -> bool {
        let (x, j) = self.split(a);
        let (y, k) = self.split(b);
        self.is_at_most(x, y, k - j - gap, MAX_DEPTH)
    }

    fn is_at_most(&self, x: Node, y: Node, slack: i64, depth: u32) -> bool {
        if x == y {
            return slack >= 0;
        }
        depth > 0
            && self
                .about(x)
                .filter_map(|fact| fact.at_most)
                .any(|(z, excess)| self.is_at_most(z, y, slack - excess, depth - 1))
    }
}
