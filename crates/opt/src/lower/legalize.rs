//! Builds the operations that a machine lacks out of those that it has.
//!
//! No rule may run afterwards, since rules would put them together again.

use seaway_ir::{Graph, Kind, Node, Op};

use crate::Machine;

pub(super) fn legalize(graph: &mut Graph, machine: &Machine) {
    for node in graph.nodes() {
        let op = graph.op(node);
        if graph.use_count(node) == 0 || op.is_constant() {
            continue;
        }
        graph.place_at(node);
        let mut legalizer = Legalizer { graph, machine };
        if op.is_branch() {
            let tested = legalizer.condition(legalizer.graph.input(node, 1));
            if tested != graph.input(node, 1) {
                graph.set_input(node, 1, tested);
            }
        } else if op == Op::Alloca {
            // The stack pointer stays aligned.
            let raised = legalizer.with(Op::Add, legalizer.graph.input(node, 1), 15);
            let size = legalizer.with(Op::And, raised, -16);
            graph.set_input(node, 1, size);
        } else if op.is_floating() && !legalizer.is_legal(op, legalizer.graph.inputs(node)) {
            let inputs = legalizer.graph.inputs(node).to_vec();
            let legal = legalizer.op(op, &inputs);
            graph.replace(node, legal);
        }
    }
}

struct Legalizer<'a> {
    graph: &'a mut Graph,
    machine: &'a Machine,
}

impl Legalizer<'_> {
    fn is_legal(&self, op: Op, inputs: &[Node]) -> bool {
        let operand = if op.shifts() { inputs.first() } else { inputs.last() };
        operand.is_none_or(|&operand| self.machine.does(op, self.graph.kind(operand)))
            && (op != Op::Select || self.can_test(inputs[0]))
    }

    fn can_test(&self, value: Node) -> bool {
        // The test of a comparison of floats is that comparison, whatever its width.
        self.machine.does(Op::Ne, self.graph.kind(value)) || self.graph.op(value).compares_floats()
    }

    /// A value that is zero just when this one is, and that the machine can test.
    fn condition(&mut self, value: Node) -> Node {
        match (self.graph.op(value), self.graph.inputs(value)) {
            _ if self.can_test(value) => value,
            (op, &[a, b]) if op.compares_ints() => {
                let truth = self.op(op, &[a, b]);
                self.widened(truth, Op::SignExtend)
            }
            _ => self.widened(value, Op::SignExtend),
        }
    }

    fn op(&mut self, op: Op, inputs: &[Node]) -> Node {
        if self.is_legal(op, inputs) {
            return self.graph.share(op, inputs);
        }
        let a = inputs[0];
        let b = inputs[inputs.len() - 1];
        match (op, self.graph.kind(a)) {
            (Op::Select, _) => self.select(a, inputs[1], b),
            (_, Kind::I32) => self.in_64_bits(op, a, b),
            (_, Kind::I64) => self.on_integers(op, a, b),
            _ => self.on_floats(op, a, b),
        }
    }

    fn with(&mut self, op: Op, a: Node, constant: i64) -> Node {
        let b = self.graph.int_like(a, constant);
        self.op(op, &[a, b])
    }

    fn widened(&mut self, value: Node, extension: Op) -> Node {
        let fitting = self.graph.infer(extension, &[value]).range();
        let original = self.graph.as_unary(value, Op::Truncate);
        let is_same = |&wide: &Node| self.graph.range(wide).within(fitting);
        original.filter(is_same).unwrap_or_else(|| self.op(extension, &[value]))
    }

    fn bits(&mut self, float: Node) -> Node {
        self.op(Op::Bitcast(self.graph.kind(float).as_int()), &[float])
    }

    fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        let condition = self.condition(condition);
        let kind = self.graph.kind(then);
        if self.machine.does(Op::Select, kind) {
            return self.graph.share(Op::Select, &[condition, then, otherwise]);
        }
        let inputs = [condition, self.bits(then), self.bits(otherwise)];
        let chosen = self.graph.share(Op::Select, &inputs);
        self.op(Op::Bitcast(kind), &[chosen])
    }

    /// An operation on 32-bit integers.
    fn in_64_bits(&mut self, op: Op, a: Node, b: Node) -> Node {
        use Op::*;
        let is_signed = op.compares_ints() || matches!(op, Div | Rem | Sar | Shl | ToFloat(_));
        let extension = if is_signed { SignExtend } else { ZeroExtend };
        let x = self.widened(a, extension);
        let wide = match op {
            ToFloat(kind) | UnsignedToFloat(kind) => return self.op(ToFloat(kind), &[x]),
            Rotate => return self.rotation(a, b),
            Shl | Shr | Sar => {
                let count = self.with(And, b, 31);
                self.op(op, &[x, count])
            }
            TrailingZeros => {
                let bounded = self.with(Or, x, 1 << 32);
                self.op(op, &[bounded])
            }
            LeadingZeros => {
                let count = self.op(op, &[x]);
                self.with(Add, count, -32)
            }
            ByteSwap => {
                let swapped = self.op(op, &[x]);
                self.with(Shr, swapped, 32)
            }
            CountOnes => self.op(op, &[x]),
            _ => {
                let y = self.widened(b, extension);
                self.op(op, &[x, y])
            }
        };
        self.op(Truncate, &[wide])
    }

    fn rotation(&mut self, value: Node, count: Node) -> Node {
        let zero = self.graph.int_like(count, 0);
        let rest = self.op(Op::Sub, &[zero, count]);
        let parts = [self.op(Op::Shl, &[value, count]), self.op(Op::Shr, &[value, rest])];
        self.op(Op::Or, &parts)
    }

    fn on_integers(&mut self, op: Op, a: Node, b: Node) -> Node {
        use Op::*;
        match op {
            Rotate => self.rotation(a, b),
            TrailingZeros => {
                let parts = [self.with(Xor, a, -1), self.with(Add, a, -1)];
                let below = self.op(And, &parts);
                self.op(CountOnes, &[below])
            }
            LeadingZeros => {
                let smeared = [1, 2, 4, 8, 16, 32].into_iter().fold(a, |x, count| {
                    let lower = self.with(Shr, x, count);
                    self.op(Or, &[x, lower])
                });
                let above = self.with(Xor, smeared, -1);
                self.op(CountOnes, &[above])
            }
            CountOnes => [1, 2, 4, 8, 16, 32].into_iter().fold(a, |x, width| {
                let halves = self.halves(x, width);
                self.op(Add, &halves)
            }),
            ByteSwap => [8, 16, 32].into_iter().fold(a, |x, width| {
                let [low, high] = self.halves(x, width);
                let raised = self.with(Shl, low, width);
                self.op(Or, &[raised, high])
            }),
            MulHigh | UMulHigh => self.high_product(op, a, b),
            Div | Rem => self.signed_division(op, a, b),
            UnsignedToFloat(kind) => {
                // Half of a large number keeps its last bit, so that it rounds as the whole does.
                let parts = [self.with(Shr, a, 1), self.with(And, a, 1)];
                let half = self.op(Or, &parts);
                let is_large = self.with(Lt, a, 0);
                let fitting = self.select(is_large, half, a);
                let float = self.op(ToFloat(kind), &[fitting]);
                let doubled = self.op(FAdd, &[float, float]);
                self.select(is_large, doubled, float)
            }
            _ => self.graph.share(op, &[a, b][..op.inputs().len()]),
        }
    }

    /// In each field of twice this width, its low half, and its high half moved down.
    fn halves(&mut self, x: Node, width: i64) -> [Node; 2] {
        let mask = (u64::MAX / ((1 << width) + 1)) as i64;
        let lowered = self.with(Op::Shr, x, width);
        [x, lowered].map(|part| self.with(Op::And, part, mask))
    }

    fn high_product(&mut self, op: Op, a: Node, b: Node) -> Node {
        use Op::*;
        if op == UMulHigh && !self.machine.does(MulHigh, Kind::I64) {
            let [[a0, a1], [b0, b1]] = [a, b].map(|factor| self.halves(factor, 32));
            let [low, p, q, high] =
                [[a0, b0], [a1, b0], [a0, b1], [a1, b1]].map(|it| self.op(Mul, &it));
            let carry = self.with(Shr, low, 32);
            let sum = self.op(Add, &[p, carry]);
            let [middle, first_carry] = self.halves(sum, 32);
            let sum = self.op(Add, &[q, middle]);
            let second_carry = self.with(Shr, sum, 32);
            let carries = self.op(Add, &[first_carry, second_carry]);
            return self.op(Add, &[high, carries]);
        }
        // The unsigned product is larger by the other factor for each that is negative.
        let (other, mend) = if op == MulHigh { (UMulHigh, Sub) } else { (MulHigh, Add) };
        let product = self.op(other, &[a, b]);
        [(a, b), (b, a)].into_iter().fold(product, |sum, (factor, other)| {
            let sign = self.with(Sar, factor, 63);
            let excess = self.op(And, &[sign, other]);
            self.op(mend, &[sum, excess])
        })
    }

    fn signed_division(&mut self, op: Op, a: Node, b: Node) -> Node {
        let unsigned = if op == Op::Div { Op::UDiv } else { Op::URem };
        if self.graph.range(a).lo >= 0 && self.graph.range(b).lo >= 0 {
            return self.op(unsigned, &[a, b]);
        }
        let signs = [a, b].map(|value| self.with(Op::Sar, value, 63));
        let magnitudes = [self.with_sign(a, signs[0]), self.with_sign(b, signs[1])];
        let magnitude = self.op(unsigned, &magnitudes);
        let sign = if op == Op::Rem { signs[0] } else { self.op(Op::Xor, &signs) };
        self.with_sign(magnitude, sign)
    }

    /// Negates a value if `sign` is all ones.
    fn with_sign(&mut self, value: Node, sign: Node) -> Node {
        let flipped = self.op(Op::Xor, &[value, sign]);
        self.op(Op::Sub, &[flipped, sign])
    }

    fn on_floats(&mut self, op: Op, a: Node, b: Node) -> Node {
        use Op::*;
        let kind = self.graph.kind(a);
        match op {
            FAbs => {
                let bits = self.bits(a);
                let cleared = self.with(And, bits, kind.as_int().range().hi);
                self.op(Bitcast(kind), &[cleared])
            }
            FMin | FMax => {
                let is_beaten = self.op(FLt, &if op == FMin { [b, a] } else { [a, b] });
                let ordered = self.select(is_beaten, b, a);
                let is_number = self.op(FLe, &[a, a]);
                self.select(is_number, ordered, b)
            }
            ToInt(_) | ToUnsigned(Kind::I32) => {
                let wide = self.op(ToInt(Kind::I64), &[a]);
                self.op(Truncate, &[wide])
            }
            ToUnsigned(_) => {
                let limit = self.graph.float(kind, 2_f64.powi(63));
                let is_small = self.op(FLt, &[a, limit]);
                let excess = self.op(FSub, &[a, limit]);
                let [small, rest] = [a, excess].map(|float| self.op(ToInt(Kind::I64), &[float]));
                let large = self.with(Xor, rest, i64::MIN);
                self.select(is_small, small, large)
            }
            _ => self.rounded(op, a),
        }
    }

    /// A sum with the least number that has no fraction rounds to the nearest whole one. What is
    /// that large already gets zero instead.
    fn rounded(&mut self, op: Op, x: Node) -> Node {
        use Op::*;
        let kind = self.graph.kind(x);
        let whole = self.graph.float(kind, 2_f64.powi(if kind == Kind::F32 { 23 } else { 52 }));
        let magnitude = self.op(FAbs, &[x]);
        let [one, zero] = [1.0, 0.0].map(|amount| self.graph.float(kind, amount));
        let has_fraction = self.op(FLt, &[magnitude, whole]);
        let bias = self.select(has_fraction, whole, zero);
        let raised = self.op(FAdd, &[magnitude, bias]);
        let nearest = self.op(FSub, &[raised, bias]);
        let signed = self.with_sign_of(nearest, x);
        let mut mended = |beyond: [Node; 2], value: Node, step: Op| {
            let is_beyond = self.op(FLt, &beyond);
            let amount = self.select(is_beyond, one, zero);
            let stepped = self.op(step, &[value, amount]);
            if op == Floor { stepped } else { self.with_sign_of(stepped, x) }
        };
        match op {
            Floor => mended([x, signed], signed, FSub),
            Ceil => mended([signed, x], signed, FAdd),
            FTrunc => mended([magnitude, nearest], nearest, FSub),
            _ => signed,
        }
    }

    /// Gives a float the sign of another, if that is negative.
    fn with_sign_of(&mut self, value: Node, other: Node) -> Node {
        let kind = self.graph.kind(value);
        let [bits, other] = [value, other].map(|float| self.bits(float));
        let sign = self.with(Op::And, other, kind.as_int().range().lo);
        let signed = self.op(Op::Or, &[bits, sign]);
        self.op(Op::Bitcast(kind), &[signed])
    }
}
