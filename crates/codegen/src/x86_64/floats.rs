//! Selection for floats, in SSE2 or AVX.

use regalloc2::VReg;
use seaway_ir::{Kind, Node, Op};
use seaway_isa::x86_64::{self as isa, Row, Size};

use super::Selector;
use super::operands::{Arg, Want, defined, tied, used};

impl Selector<'_> {
    pub(super) fn clear_float(&mut self, to: VReg) {
        let again = Arg::Reg(Want::Again);
        self.add(&isa::XORPS, self.backend.vector_size(16), &[defined(to), again, again]);
    }

    pub(super) fn float(&mut self, op: Op, to: VReg, a: Node, b: Node) {
        let size = self.backend.vector_size(16);
        let (a, b) = if op.commutes() { self.overwritable_first(a, b) } else { (a, b) };
        let kind = self.graph.kind(a);
        let by_kind = |single, double| if kind == Kind::F32 { single } else { double };
        let sign = 1 << (kind.bits() - 1);
        let row = match op {
            Op::FAdd => by_kind(&isa::ADDSS, &isa::ADDSD),
            Op::FSub => by_kind(&isa::SUBSS, &isa::SUBSD),
            Op::FMul => by_kind(&isa::MULSS, &isa::MULSD),
            Op::FDiv => by_kind(&isa::DIVSS, &isa::DIVSD),
            Op::FSqrt => by_kind(&isa::SQRTSS, &isa::SQRTSD),
            Op::Narrow => &isa::CVTSD2SS,
            Op::Widen => &isa::CVTSS2SD,
            Op::FNeg | Op::FAbs => {
                let (row, mask) =
                    if op == Op::FNeg { (&isa::XORPS, sign) } else { (&isa::ANDPS, !sign) };
                let value = self.register(a);
                return self.binary(row, size, to, value, Arg::Repeated(mask, 16));
            }
            Op::Bitcast(float) if float.is_float() && self.is_float_logic(a, 2) => {
                return self.float_logic(to, a);
            }
            Op::Nearest | Op::Floor | Op::Ceil | Op::FTrunc => {
                let mode =
                    [Op::Nearest, Op::Floor, Op::Ceil].iter().position(|&it| it == op).unwrap_or(3);
                let args = [defined(to), self.reg(a), Arg::Imm(8 | mode as i64)];
                return self.add(by_kind(&isa::ROUNDPS, &isa::ROUNDPD), size, &args);
            }
            Op::ToFloat(result) => {
                // The conversion keeps the register's upper half, so it would wait for that.
                let value = self.reg(a);
                let zero = self.temporary(result);
                self.clear_float(zero);
                let row = if result == Kind::F32 { &isa::CVTSI2SS } else { &isa::CVTSI2SD };
                return self.binary(row, size, to, zero, value);
            }
            _ => {
                let row = match op {
                    Op::Bitcast(_) if kind.is_general() => &isa::MOVQ_IN,
                    Op::Bitcast(_) => &isa::MOVQ_OUT,
                    _ => by_kind(&isa::CVTTSS2SI, &isa::CVTTSD2SI),
                };
                let value = self.reg(a);
                return self.add(row, size, &[defined(to), value]);
            }
        };
        self.on_floats(row, to, a, b);
    }

    /// Whether an integer is made of the bits of floats and of masks alone, to some depth.
    fn is_float_logic(&self, value: Node, depth: u32) -> bool {
        let is_part = |part: Node| match (self.graph.op(part), self.graph.inputs(part)) {
            (Op::Bitcast(_), &[float]) => self.graph.kind(float).is_float(),
            _ => depth > 1 && self.is_float_logic(part, depth - 1),
        };
        let (Op::And | Op::Or | Op::Xor, &[a, b]) =
            (self.graph.op(value), self.graph.inputs(value))
        else {
            return false;
        };
        self.can_fold(value) && is_part(a) && (self.graph.as_int(b).is_some() || is_part(b))
    }

    /// Computes such an integer without leaving the float registers.
    fn float_logic(&mut self, to: VReg, value: Node) {
        let graph = self.graph;
        let mut part = |part: Node| match graph.op(part) {
            Op::Bitcast(_) => self.register(graph.input(part, 0)),
            _ => {
                let inner = self.temporary(Kind::F64);
                self.float_logic(inner, part);
                inner
            }
        };
        let left = part(graph.input(value, 0));
        let right = match graph.as_int(graph.input(value, 1)) {
            Some(mask) => Arg::Repeated(mask as u64, 16),
            None => used(part(graph.input(value, 1))),
        };
        let row = match graph.op(value) {
            Op::And => &isa::ANDPS,
            Op::Or => &isa::ORPS,
            _ => &isa::XORPS,
        };
        self.binary(row, self.backend.vector_size(16), to, left, right);
    }

    fn on_floats(&mut self, row: &'static Row, to: VReg, a: Node, b: Node) {
        let left = self.register(a);
        let right = if a == b { used(left) } else { self.reg_or_memory(b) };
        self.binary(row, self.backend.vector_size(16), to, left, right);
    }

    pub(super) fn select_float(&mut self, to: VReg, condition: Node, then: Node, otherwise: Node) {
        let size = self.backend.vector_size(16);
        let kind = self.graph.kind(then);
        let by_kind = |single, double| if kind == Kind::F32 { single } else { double };
        let op = self.graph.op(condition);
        let compared = match *self.graph.inputs(condition) {
            [a, b] if op.compares_floats() && self.graph.kind(a) == kind => (a, b),
            _ => {
                let mask = self.mask_of(condition);
                return self.blend(to, mask, then, otherwise);
            }
        };
        let row = match op {
            Op::FLt if compared == (then, otherwise) => {
                return self.on_floats(by_kind(&isa::MINSS, &isa::MINSD), to, then, otherwise);
            }
            Op::FLt if compared == (otherwise, then) => {
                return self.on_floats(by_kind(&isa::MAXSS, &isa::MAXSD), to, then, otherwise);
            }
            Op::FLt => by_kind(&isa::CMPLTSS, &isa::CMPLTSD),
            Op::FLe => by_kind(&isa::CMPLESS, &isa::CMPLESD),
            Op::FEq => by_kind(&isa::CMPEQSS, &isa::CMPEQSD),
            _ => by_kind(&isa::CMPNEQSS, &isa::CMPNEQSD),
        };
        let mask = self.temporary(kind);
        let left = self.register(compared.0);
        let right = self.pooled(compared.1).unwrap_or_else(|| self.reg(compared.1));
        self.binary(row, size, mask, left, right);
        self.blend(to, mask, then, otherwise);
    }

    /// A float register that is all ones if a condition holds, and else zero.
    fn mask_of(&mut self, condition: Node) -> VReg {
        let truth = self.scratch();
        let ones = self.scratch();
        let mask = self.temporary(Kind::F64);
        self.truth_value(truth, condition);
        self.add(&isa::NEG, Size::Quad, &[tied(ones, truth)]);
        self.add(&isa::MOVQ_IN, self.backend.vector_size(16), &[defined(mask), used(ones)]);
        mask
    }

    fn blend(&mut self, to: VReg, mask: VReg, then: Node, otherwise: Node) {
        let size = self.backend.vector_size(16);
        let is_zero = |arm: Node| matches!(self.graph.op(arm), Op::Float(_, 0));
        let parts = [(&isa::ANDPS, then), (&isa::ANDNPS, otherwise)];
        if let Some(zero) = parts.iter().position(|&(_, arm)| is_zero(arm)) {
            let (row, arm) = parts[1 - zero];
            let value = match self.graph.op(arm) {
                Op::Float(_, bits) => Arg::Repeated(bits, 16),
                _ => self.reg(arm),
            };
            return self.binary(row, size, to, mask, value);
        }
        let [first, second] = parts.map(|(row, arm)| {
            let part = self.temporary(Kind::F64);
            let value = self.reg(arm);
            self.binary(row, size, part, mask, value);
            part
        });
        self.binary(&isa::ORPS, size, to, first, used(second));
    }

    /// An instruction that has three operands under AVX, and overwrites the first source in SSE.
    pub(super) fn binary(&mut self, row: &'static Row, size: Size, to: VReg, a: VReg, b: Arg) {
        match size {
            Size::Sse => self.add(row, size, &[tied(to, a), Arg::None, b]),
            _ => self.add(row, size, &[defined(to), used(a), b]),
        }
    }
}
