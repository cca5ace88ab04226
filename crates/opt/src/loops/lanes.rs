//! A loop's values as vectors.
//!
//! A lane holds the low bits of its integer. That is enough for sums, products and bitwise
//! operations. Comparisons, right shifts and divisions need all of it, so they ask its range.
//! A float fills its lane. Every method gives up with `None` when the lanes are too narrow or the machine lacks something.

use rustc_hash::FxHashMap;
use seaway_ir::{Access, Graph, Kind, LaneOp, Lanes, Node, Op, Range, Scalar, Width};

use super::counted::Counted;
use crate::Machine;
use crate::duplicate::Duplicate;
use crate::lower::reciprocal;

const SIGNED: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
/// What moves so many bytes at once.
const UNSIGNED: [Scalar; 6] =
    [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::I64, Scalar::V128, Scalar::V256];

pub(super) struct LaneBuilder<'a> {
    pub graph: &'a mut Graph,
    pub signed: Scalar,
    unsigned: Scalar,
    width: Width,
    counted: &'a Counted<'a>,
    machine: &'a Machine,
    /// The values in the iteration of the first lane.
    first_lane: Duplicate,
    vectors: FxHashMap<Node, Node>,
}

/// A select as the lesser or the greater of two values.
pub(super) fn extreme(graph: &Graph, node: Node) -> Option<(LaneOp, Node, Node)> {
    let (Op::Select, &[condition, then, otherwise]) = (graph.op(node), graph.inputs(node)) else {
        return None;
    };
    let orders = [Op::Lt, Op::Le, Op::FLt];
    let (low, high) = orders.into_iter().find_map(|order| graph.as_binary(condition, order))?;
    let op = if (then, otherwise) == (low, high) {
        LaneOp::Min
    } else {
        ((then, otherwise) == (high, low)).then_some(LaneOp::Max)?
    };
    Some((op, then, otherwise))
}

impl<'a> LaneBuilder<'a> {
    /// For lanes of `1 << shift` bytes.
    pub fn new(
        graph: &'a mut Graph,
        counted: &'a Counted<'a>,
        machine: &'a Machine,
        width: Width,
        shift: u8,
    ) -> Self {
        let signed = SIGNED[usize::from(shift)];
        let unsigned = UNSIGNED[usize::from(shift)];
        let (first_lane, vectors) = Default::default();
        Self { graph, signed, unsigned, width, counted, machine, first_lane, vectors }
    }

    pub fn count(&self) -> i64 {
        (self.width.bytes() / self.signed.bytes()).into()
    }

    pub fn begin_iteration(&mut self, first_lane: Duplicate) {
        self.first_lane = first_lane;
        self.vectors.clear();
    }

    /// The sort of lane that holds all of a range.
    pub fn holding(&self, range: Range) -> Option<Scalar> {
        [self.signed, self.unsigned].into_iter().find(|scalar| range.within(scalar.ty().range()))
    }

    pub fn load(&mut self, control: Node, load: Node, access: Access, moves: bool) -> Option<()> {
        self.suits(access)?;
        let (base, index) = self.address(load);
        let scalar = if moves { self.part(access.scalar) } else { access.scalar };
        self.graph.place_at(load);
        let mut vector =
            self.graph.make(Op::Load(access.with_scalar(scalar)), &[control, base, index]);
        if !moves {
            vector = self.splat(vector)?;
        } else if access.scalar.bytes() < self.signed.bytes() {
            if scalar.kind() == Kind::I64 {
                vector = self.make(LaneOp::Splat, scalar, &[vector])?;
            }
            vector = self.make(LaneOp::Widen(access.scalar), self.signed, &[vector])?;
        }
        self.vectors.insert(load, vector);
        Some(())
    }

    pub fn store(&mut self, control: Node, store: Node, access: Access) -> Option<Node> {
        self.suits(access)?;
        let mut value = self.vector(self.graph.input(store, 3))?;
        let scalar = self.part(access.scalar);
        if access.scalar.bytes() < self.signed.bytes() {
            value = self.make(LaneOp::Narrow(access.scalar), self.signed, &[value])?;
            if scalar.kind() == Kind::I64 {
                value = self.make(LaneOp::First, scalar, &[value])?;
            }
        }
        let (base, index) = self.address(store);
        self.graph.place_at(store);
        Some(self.graph.make(Op::Store(access.with_scalar(scalar)), &[control, base, index, value]))
    }

    fn suits(&self, access: Access) -> Option<()> {
        let is_exact = match access.kind {
            Kind::F32 | Kind::F64 => access.scalar.bytes() == self.signed.bytes(),
            Kind::I32 => access.scalar != Scalar::U32 || self.signed != Scalar::I64,
            kind => kind == Kind::I64,
        };
        is_exact.then_some(())
    }

    /// Combines all lanes into one number.
    pub fn fold(&mut self, op: LaneOp, scalar: Scalar, mut vector: Node) -> Option<Node> {
        for shift in (u32::from(scalar.shift())..self.width.bytes().ilog2()).rev() {
            let upper = self.with_int(LaneOp::Slide, scalar, vector, 1 << shift)?;
            vector = self.combine(op, scalar, vector, upper)?;
        }
        self.make(LaneOp::First, scalar, &[vector])
    }

    pub fn combine(&mut self, op: LaneOp, scalar: Scalar, a: Node, b: Node) -> Option<Node> {
        self.make(op, scalar, &[a, b]).or_else(|| {
            let keeps_first = match op {
                LaneOp::Min => self.less(scalar, a, b)?,
                LaneOp::Max => self.less(scalar, b, a)?,
                _ => return None,
            };
            self.blend(keeps_first, a, b)
        })
    }

    pub fn splat_int(&mut self, value: i64) -> Option<Node> {
        let value = self.graph.int(value);
        self.splat(value)
    }

    pub fn vector(&mut self, value: Node) -> Option<Node> {
        if let Some(&known) = self.vectors.get(&value) {
            return Some(known);
        }
        let kind = self.graph.kind(value);
        if kind == Kind::Ref || kind.is_float() && kind.bits() != self.bits() {
            return None;
        }
        let vector = if self.counted.body.contains(value) {
            self.compute(value)?
        } else {
            self.splat(value)?
        };
        self.vectors.insert(value, vector);
        Some(vector)
    }

    fn compute(&mut self, value: Node) -> Option<Node> {
        if let Some(settled) = self.counted.peeling.simplified(self.graph, value) {
            return self.vector(settled);
        }
        let op = self.graph.op(value);
        let inputs = self.graph.inputs(value);
        let a = inputs[0];
        let b = inputs[inputs.len().min(2) - 1];
        let lane = self.signed;
        let constant = self.graph.as_int(b);
        let kind = self.graph.kind(value);
        let float = Scalar::of(kind);
        // Arithmetic on 32 bits would not wrap in wider lanes.
        let is_exact = op.compares() || matches!(op, Op::And | Op::Or | Op::Xor | Op::Select);
        if kind == Kind::I32 && self.bits() == 64 && !is_exact {
            return None;
        }
        let (lane_op, scalar) = match (op, constant) {
            (Op::Phi, _) => return self.counter(value),
            (Op::Truncate | Op::SignExtend, _) => return self.vector(a),
            (Op::ZeroExtend, _) => return self.extended(a, Scalar::U32),
            (Op::Bitcast(_), _) if kind.bits() == self.bits() => return self.vector(a),
            (Op::Rotate, Some(count @ 1..)) if kind.bits() == self.bits() => {
                return self.rotated(a, count);
            }
            (Op::Select, _) => return self.select(value),
            (Op::Extend(scalar), _) => return self.extended(a, scalar),
            (Op::Shl, Some(count)) => {
                return self.vector(a).and_then(|a| self.times(a, 1 << (count & 63)));
            }
            (Op::Mul, Some(factor)) => return self.vector(a).and_then(|a| self.times(a, factor)),
            (Op::Shr | Op::Sar, Some(count)) => return self.shifted_right(op, a, count & 63),
            (Op::Div, Some(divisor @ 3..)) => return self.quotient(a, divisor),
            (Op::FSqrt, _) => {
                return self.vector(a).and_then(|a| self.make(LaneOp::Sqrt, float, &[a]));
            }
            _ if op.compares_ints() => {
                let (mask, is_inverse) = self.mask(value)?;
                let one = self.splat_int(1)?;
                return self.make(
                    if is_inverse { LaneOp::AndNot } else { LaneOp::And },
                    lane,
                    &[mask, one],
                );
            }
            (Op::Add, _) => (LaneOp::Add, lane),
            (Op::Sub, _) => (LaneOp::Sub, lane),
            (Op::Mul, _) => (LaneOp::Mul, lane),
            (Op::And, _) => (LaneOp::And, lane),
            (Op::Or, _) => (LaneOp::Or, lane),
            (Op::Xor, _) => (LaneOp::Xor, lane),
            (Op::FAdd, _) => (LaneOp::Add, float),
            (Op::FSub, _) => (LaneOp::Sub, float),
            (Op::FMul, _) => (LaneOp::Mul, float),
            (Op::FDiv, _) => (LaneOp::Div, float),
            _ => return None,
        };
        let operands = [self.vector(a)?, self.vector(b)?];
        self.graph.place_at(value);
        self.make(lane_op, scalar, &operands)
    }

    fn counter(&mut self, phi: Node) -> Option<Node> {
        let step = self
            .counted
            .linear(self.graph, phi)
            .and_then(|linear| self.graph.as_int(linear.step))?;
        let numbers = self.make(LaneOp::Iota, self.signed, &[])?;
        let operands = [self.splat(self.first_lane.of(phi))?, self.times(numbers, step)?];
        self.make(LaneOp::Add, self.signed, &operands)
    }

    fn select(&mut self, select: Node) -> Option<Node> {
        if let Some((op, a, b)) = extreme(self.graph, select) {
            let operands = [self.vector(a)?, self.vector(b)?];
            if self.graph.kind(a).is_float() {
                return self.make(op, Scalar::of(self.graph.kind(a)), &operands);
            }
            let scalar = self.holding(self.graph.range(a).union(self.graph.range(b)))?;
            return self.combine(op, scalar, operands[0], operands[1]);
        }
        let [condition, then, otherwise] = [0, 1, 2].map(|at| self.graph.input(select, at));
        let (mask, is_inverse) = self.mask(condition)?;
        let then = self.vector(then)?;
        let otherwise = self.vector(otherwise)?;
        if is_inverse {
            self.blend(mask, otherwise, then)
        } else {
            self.blend(mask, then, otherwise)
        }
    }

    /// All ones in the lanes where a value is not zero, or if the flag is set, where it is.
    fn mask(&mut self, condition: Node) -> Option<(Node, bool)> {
        let zero = self.graph.int(0);
        let (op, a, b) = match (self.graph.op(condition), self.graph.inputs(condition)) {
            (op, &[a, b]) if op.compares_ints() => (op, a, b),
            _ => (Op::Ne, condition, zero),
        };
        let range = self.graph.range(a).union(self.graph.range(b));
        let fills_lane = self.graph.kind(a).bits() == self.bits();
        let scalar = self.holding(range)?;
        let [a, b] = [self.vector(a)?, self.vector(b)?];
        let scalar = match op {
            Op::Below | Op::BelowEq if range.lo < 0 && fills_lane && self.bits() < 64 => {
                self.unsigned
            }
            Op::Below | Op::BelowEq if range.lo < 0 => return None,
            _ => scalar,
        };
        match op {
            Op::Eq | Op::Ne => Some((self.make(LaneOp::Eq, scalar, &[a, b])?, op == Op::Ne)),

            Op::Lt | Op::Below => Some((self.less(scalar, a, b)?, false)),
            _ => Some((self.less(scalar, b, a)?, true)),
        }
    }

    /// Flipping the top bits turns the unsigned order into the signed one.
    fn less(&mut self, scalar: Scalar, a: Node, b: Node) -> Option<Node> {
        self.make(LaneOp::Lt, scalar, &[a, b]).or_else(|| {
            let top =
                self.splat_int(self.signed.ty().range().lo).filter(|_| scalar != self.signed)?;
            let flipped = [
                self.make(LaneOp::Xor, scalar, &[a, top])?,
                self.make(LaneOp::Xor, scalar, &[b, top])?,
            ];
            self.make(LaneOp::Lt, self.signed, &flipped)
        })
    }

    fn blend(&mut self, mask: Node, then: Node, otherwise: Node) -> Option<Node> {
        let lane = self.signed;
        let zero = self.splat_int(0)?;
        let parts = [
            self.make(LaneOp::And, lane, &[mask, then])?,
            self.make(LaneOp::AndNot, lane, &[mask, otherwise])?,
        ];
        match (then == zero, otherwise == zero) {
            (_, true) => Some(parts[0]),
            (true, _) => Some(parts[1]),
            _ => self.make(LaneOp::Or, lane, &parts),
        }
    }

    fn extended(&mut self, value: Node, scalar: Scalar) -> Option<Node> {
        let vector = self.vector(value)?;
        let range = scalar.ty().range();
        let spare = 8 * (i64::from(self.signed.bytes()) - i64::from(scalar.bytes()));
        if spare <= 0 {
            return Some(vector);
        }
        if range.lo == 0 {
            let mask = self.splat_int(range.hi)?;
            return self.make(LaneOp::And, self.signed, &[vector, mask]);
        }
        let raised = self
            .with_int(LaneOp::Shl, self.signed, vector, spare)
            .filter(|_| self.signed != Scalar::I64)?;
        self.with_int(LaneOp::Shr, self.signed, raised, spare)
    }

    /// A product with a constant, by shifts where those are few or there is no other way.
    fn times(&mut self, vector: Node, factor: i64) -> Option<Node> {
        let lane = self.signed;
        let bits = self.unsigned.wrap(factor);
        if bits.count_ones() != 1 {
            let constant = self.splat_int(factor)?;
            if let Some(product) = self.make(LaneOp::Mul, lane, &[vector, constant]) {
                return Some(product);
            }
        }
        let mut sum = None;
        for count in (0..64).filter(|count| bits >> count & 1 == 1 && bits.count_ones() <= 3) {
            let part =
                if count == 0 { vector } else { self.with_int(LaneOp::Shl, lane, vector, count)? };
            sum = Some(sum.map_or(Some(part), |sum| self.make(LaneOp::Add, lane, &[sum, part]))?);
        }
        sum
    }

    /// Lanes of 64 bits bring in zeros, and narrower signed ones copy the sign.
    fn shifted_right(&mut self, op: Op, value: Node, count: i64) -> Option<Node> {
        let range = self.graph.range(value);
        let scalar = self.holding(range).filter(|scalar| count < 8 * i64::from(scalar.bytes()))?;
        let scalar = match op {
            _ if range.lo >= 0 => scalar,
            Op::Shr if self.graph.kind(value).bits() == self.bits() => self.unsigned,
            Op::Sar if scalar != Scalar::I64 => scalar,
            _ => return None,
        };
        let vector = self.vector(value)?;
        self.with_int(LaneOp::Shr, scalar, vector, count)
    }

    fn rotated(&mut self, value: Node, count: i64) -> Option<Node> {
        let vector = self.vector(value)?;
        let parts = [
            self.with_int(LaneOp::Shl, self.unsigned, vector, count)?,
            self.with_int(LaneOp::Shr, self.unsigned, vector, i64::from(self.bits()) - count)?,
        ];
        self.make(LaneOp::Or, self.unsigned, &parts)
    }

    fn bits(&self) -> u32 {
        8 * self.signed.bytes()
    }

    fn quotient(&mut self, value: Node, divisor: i64) -> Option<Node> {
        let range = self.graph.range(value);
        let lane = self.unsigned;
        let bits = 8 * lane.bytes();
        let most = lane.ty().range().hi;
        let vector = self
            .vector(value)
            .filter(|_| range.within(Range::new(0, most)) && divisor.count_ones() > 1)?;
        let (factor, count) = reciprocal(divisor as u64, range.hi as u64, 0);
        if factor.checked_mul(range.hi as u128)? <= most as u128 && count < bits {
            let product = self.times(vector, factor as i64)?;
            return self.with_int(LaneOp::Shr, lane, product, count.into());
        }
        let (factor, count) = reciprocal(divisor as u64, range.hi as u64, bits);
        let factor = self
            .splat_int(factor as i64)
            .filter(|_| factor <= most as u128 && count < 2 * bits && bits < 64)?;
        let high = self.make(LaneOp::MulHigh, lane, &[vector, factor])?;
        if count == bits {
            Some(high)
        } else {
            self.with_int(LaneOp::Shr, lane, high, (count - bits).into())
        }
    }

    /// The base and the index of a load or store in the first lane.
    fn address(&mut self, node: Node) -> (Node, Node) {
        match self.counted.rebased(self.graph, node) {
            Some(base) => (base, self.first_lane.of(self.counted.counter)),
            None => [1, 2].map(|at| self.scalar(self.graph.input(node, at))).into(),
        }
    }

    /// A value that changes evenly, in the first lane.
    fn scalar(&mut self, value: Node) -> Node {
        if self.counted.body.contains(value) && !self.first_lane.has(value) {
            self.graph.inputs(value).to_vec().into_iter().for_each(|input| _ = self.scalar(input));
            self.first_lane.add(self.graph, value);
        }
        self.first_lane.of(value)
    }

    /// What moves one element for each lane.
    fn part(&self, element: Scalar) -> Scalar {
        UNSIGNED[usize::from(element.shift()) + self.count().ilog2() as usize]
    }

    fn splat(&mut self, value: Node) -> Option<Node> {
        match self.graph.kind(value) {
            Kind::I32 | Kind::I64 => {
                let wide = self.graph.resize(value, Kind::I64);
                self.make(LaneOp::Splat, self.signed, &[wide])
            }
            kind @ (Kind::F32 | Kind::F64) => self.make(LaneOp::Splat, Scalar::of(kind), &[value]),
            _ => None,
        }
    }

    fn with_int(&mut self, op: LaneOp, scalar: Scalar, vector: Node, count: i64) -> Option<Node> {
        let count = self.graph.int(count);
        self.make(op, scalar, &[vector, count])
    }

    fn make(&mut self, op: LaneOp, scalar: Scalar, inputs: &[Node]) -> Option<Node> {
        let lanes = Lanes { op, scalar, width: self.width };
        (self.machine.has_lanes)(lanes).then(|| self.graph.make(Op::Lanes(lanes), inputs))
    }
}
