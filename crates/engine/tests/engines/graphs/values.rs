//! Random values. Operations come from their rows, so a new one without fields is tested at once.

use seaway_ir::context::HEADER_BYTES;
use seaway_ir::{
    Access, AliasClass, ByteSet, Hint, Input, Kind, LaneOp, Lanes, Node, Op, Scalar, Symbol, Width,
};

use super::{CLASSES, KINDS, REGION_BYTES, Writer};

impl Writer<'_> {
    pub fn value(&mut self, kind: Kind, depth: u32) -> Node {
        match self.random.u8(..if depth == 0 { 3 } else { 18 }) {
            0 => self.constant(kind),
            1 | 2 => {
                let variable = self.variable(kind);
                self.build.get(variable)
            }
            3 | 4 => {
                let (access, base, index) = self.place(kind);
                self.build.load_indexed(access, base, index)
            }
            5 => {
                let tested = self.pick(&[Kind::I32, Kind::I64, Kind::Ref]);
                let inputs = [tested, kind, kind].map(|kind| self.value(kind, depth - 1));
                self.build.op(Op::Select, &inputs)
            }
            6 if kind == Kind::I64 && self.random.u8(..4) == 0 => self.scan(),
            _ => self.operation(kind, depth - 1),
        }
    }

    pub fn constant(&mut self, kind: Kind) -> Node {
        let any = self.random.i64(..);
        let near = self.pick(&[0, 0, 0, 0, 8, 32, 64, 255, 65535, 1 << 31, 1 << 32, i64::MAX, any]);
        let int =
            near.wrapping_add(self.random.i64(-2..=2)).wrapping_mul(self.pick(&[1, 1, 1, -1]));
        let float = int as f64 * self.pick(&[1.0, 1.0, 1.0, 0.5, -0.5, 0.3, 1e-9, f64::INFINITY]);
        let bits = match kind {
            Kind::Ref => 0,
            Kind::F32 => (float as f32).to_bits().into(),
            Kind::F64 => float.to_bits(),
            _ => int as u64,
        };
        self.build.constant(kind, bits)
    }

    /// The bits of a NaN depend on the machine, and on the order of operands.
    pub fn without_nan(&mut self, kind: Kind, value: Node) -> Node {
        if !kind.is_float() {
            return value;
        }
        let is_number = self.build.op(Op::FEq, &[value, value]);
        let other = self.build.constant(kind, 7);
        self.build.select(is_number, value, other)
    }

    fn operation(&mut self, kind: Kind, depth: u32) -> Node {
        let first = if self.random.bool() { kind } else { self.pick(&KINDS) };
        let mut candidates: Vec<Op> =
            Op::plain().filter(|op| op.is_floating() && !op.is_constant()).collect();
        // Only a target with a verifier makes it.
        candidates.retain(|&op| op != Op::Opaque);
        if kind.is_int() {
            let narrower = Scalar::NAMES[..6].iter().filter(|row| 8 * row.0.bytes() < kind.bits());
            candidates.extend(narrower.map(|row| Op::Extend(row.0)));
            candidates.extend([Op::ToInt(kind), Op::ToUnsigned(kind)]);
        } else if kind.is_float() {
            candidates.extend([Op::ToFloat(kind), Op::UnsignedToFloat(kind)]);
        }
        if first != kind && first.bits() == kind.bits() && (first.is_int() || kind.is_int()) {
            candidates.push(Op::Bitcast(kind));
        }
        candidates.retain(|op| op.inputs()[0].allows(first) && op.result(first) == Some(kind));
        let Some(op) = self.random.choice(candidates) else { return self.operation(kind, depth) };
        let mut inputs = vec![self.value(first, depth)];
        for input in &op.inputs()[1..] {
            let kind =
                if *input == Input::Same { first } else { self.pick(&[Kind::I32, Kind::I64]) };
            inputs.push(self.value(kind, depth));
        }
        match op {
            Op::Bitcast(_) => inputs[0] = self.without_nan(first, inputs[0]),
            Op::ToInt(_) | Op::ToUnsigned(_) => {
                inputs[0] = self.in_range(op, kind, first, inputs[0])
            }
            _ if op.divides() => return self.division(op, kind, inputs[0], inputs[1]),
            _ => {}
        }
        self.build.op(op, &inputs)
    }

    /// A float that a conversion is specified for.
    fn in_range(&mut self, op: Op, int: Kind, float: Kind, value: Node) -> Node {
        let half = 2_f64.powi(int.bits() as i32 - 1);
        let bounds = if op == Op::ToInt(int) { [-half, half] } else { [-1.0, 2.0 * half] };
        let [lo, hi] = bounds.map(|bound| match float {
            Kind::F32 => self.build.constant(float, (bound as f32).to_bits().into()),
            _ => self.build.float(bound),
        });
        let tests = [[lo, value], [value, hi]].map(|pair| self.build.op(Op::FLt, &pair));
        let is_inside = self.build.op(Op::And, &tests);
        let zero = self.build.constant(float, 0);
        self.build.select(is_inside, value, zero)
    }

    /// It stands behind a branch, so that lifting it would fault.
    fn division(&mut self, op: Op, kind: Kind, dividend: Node, divisor: Node) -> Node {
        let result = self.build.variable(kind);
        let skip = self.build.label();
        self.build.set(result, dividend);
        for &bad in if matches!(op, Op::Div | Op::Rem) { &[0, -1][..] } else { &[0] } {
            let is_bad = self.build.op_int(Op::Eq, divisor, bad);
            self.build.goto_if(is_bad, Hint::Even, skip);
        }
        let quotient = self.build.divide(op, dividend, divisor);
        self.build.set(result, quotient);
        self.build.bind(skip);
        self.build.get(result)
    }

    /// The address of a slot, or of the writable data.
    pub fn region(&mut self) -> Node {
        match self.slots.get(self.random.usize(..=self.slots.len())) {
            Some(&slot) => slot,
            None => self.build.address(Symbol::Data(self.data)),
        }
    }

    /// Accesses of all sizes overlap. Most have no index, so that slots can become values.
    pub fn place(&mut self, kind: Kind) -> (Access, Node, Node) {
        let scalar = match kind {
            Kind::I32 => self.pick(&Scalar::NAMES[..5]).0,
            Kind::I64 => self.pick(&Scalar::NAMES[..7]).0,
            _ => Scalar::of(kind),
        };
        let mut access = Access { kind, ..Access::element(AliasClass::UNTYPED, scalar) };
        access.offset = (self.random.u32(..16 / scalar.bytes()) * scalar.bytes()) as i32;
        let mut base = self.region();
        if self.has_context() && self.random.bool() {
            let class = self.random.u32(..CLASSES);
            access.class = AliasClass(AliasClass::FIRST_FREE.0 + class);
            access.offset += HEADER_BYTES + (REGION_BYTES * class) as i32;
            base = self.build.context();
        }
        let index = self.value(Kind::I64, 0);
        let mask = self.pick(&[0, 0, 0, 0, 0, 1, 3]);
        (access, base, self.build.op_int(Op::And, index, mask))
    }

    /// Combines two vectors of memory by an operation that the machine has.
    pub fn vector_statement(&mut self) {
        use LaneOp::*;
        let Some(widest) = self.machine.vectors else { return };
        let op = self.pick(&[
            Shuffle, Shuffle, Shuffle, Add, Sub, Mul, And, AndNot, Or, Xor, Eq, Lt, Min, Max,
        ]);
        let scalar = if op == Shuffle { Scalar::U8 } else { self.pick(&Scalar::NAMES[..7]).0 };
        let lanes = Lanes { op, scalar, width: self.pick(&[Width::V128, widest]) };
        if !(self.machine.has_lanes)(lanes) {
            return;
        }
        let [first, second, result] = [(); 3].map(|()| {
            let offset = self.random.i32(0..=32);
            (Access::raw(AliasClass::UNTYPED, lanes.width.scalar(), offset), self.region())
        });
        let inputs = [first, second].map(|(access, base)| self.build.load(access, base));
        let vector = self.build.op(Op::Lanes(lanes), &inputs);
        self.build.store(result.0, result.1, vector);
    }

    fn scan(&mut self) -> Node {
        let runs: Vec<[u8; 2]> = (0..self.random.usize(..9))
            .map(|_| [self.random.u8(..), self.random.u8(..40)])
            .collect();
        let is_in =
            |byte: &u8| runs.iter().any(|&[start, length]| byte.wrapping_sub(start) <= length);
        let is_inverted = self.random.bool();
        let set: ByteSet = (0..=255).filter(|byte| is_in(byte) != is_inverted).collect();
        let text = self.build.address(Symbol::Data(self.text));
        let start = self.value(Kind::I64, 0);
        let start = self.build.op_int(Op::And, start, i64::from(REGION_BYTES) - 1);
        let from = self.build.add(text, start);
        let to = self.build.op_int(Op::Add, text, REGION_BYTES.into());
        let end = self.build.scan(set, from, to);
        self.build.sub(end, text)
    }
}
