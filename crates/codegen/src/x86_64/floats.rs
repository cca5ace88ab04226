//! Selection for floats, in SSE2 or AVX.

use regalloc2::VReg;
use seaway_ir::{Kind, Node, Op, Scalar};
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
        let row = match op {
            Op::FAdd => &isa::ADDSD,
            Op::FSub => &isa::SUBSD,
            Op::FMul => &isa::MULSD,
            Op::FDiv => &isa::DIVSD,
            Op::FSqrt => &isa::SQRTSD,
            Op::Narrow => &isa::CVTSD2SS,
            Op::Widen => &isa::CVTSS2SD,
            Op::FNeg => {
                let value = self.register(a);
                return self.binary(&isa::XORPS, size, to, value, Arg::Repeated(1 << 63, 16));
            }
            Op::ToInt => {
                let value = self.reg(a);
                return self.add(&isa::CVTTSD2SI, size, &[defined(to), value]);
            }
            _ => {
                // The conversion keeps the register's upper half, so it would wait for that.
                let (value, zero) = (self.reg(a), self.temporary(Kind::Float));
                self.clear_float(zero);
                return self.binary(&isa::CVTSI2SD, size, to, zero, value);
            }
        };
        let left = self.register(a);
        let right = if a == b { used(left) } else { self.reg_or_memory(b, Scalar::F64) };
        self.binary(row, size, to, left, right);
    }

    /// An instruction that has three operands under AVX, and overwrites the first source in SSE.
    pub(super) fn binary(&mut self, row: &'static Row, size: Size, to: VReg, a: VReg, b: Arg) {
        match size {
            Size::Sse => self.add(row, size, &[tied(to, a), Arg::None, b]),
            _ => self.add(row, size, &[defined(to), used(a), b]),
        }
    }
}
