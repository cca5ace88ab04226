//! Selection for vectors, in SSE2 or AVX2.

use regalloc2::VReg;
use seaway_ir::{Kind, LaneOp, Lanes, Node, Scalar, Width};
use seaway_isa::x86_64::{self as isa, Row, Size};

use super::Selector;
use super::operands::{Arg, defined, used};

pub(super) fn in_avx2(lanes: Lanes) -> bool {
    use LaneOp::*;
    matches!(lanes.op, Splat | Iota | Widen(_) | Narrow(_) | First | Slide) || row(lanes).is_some()
}

pub(super) fn in_sse2(lanes: Lanes) -> bool {
    let is_later = row(lanes).is_some_and(|row| row.opcode >> 8 == 0x0f38);
    lanes.width == Width::V128 && in_avx2(lanes) && !is_later
}

/// The instruction that does an operation by itself. For `Lt` it compares the other way round.
fn row(Lanes { op, scalar, .. }: Lanes) -> Option<&'static Row> {
    use Scalar::*;
    use isa::*;
    let by_size = |rows: [&'static Row; 4]| rows[usize::from(scalar.shift())];
    let by_type = |rows: [&'static Row; 6]| rows.get(scalar as usize).copied();
    Some(match (op, scalar) {
        (LaneOp::And, _) => &PAND,
        (LaneOp::AndNot, _) => &PANDN,
        (LaneOp::Or, _) => &POR,
        (LaneOp::Xor, _) => &PXOR,
        (LaneOp::Add, F64) => &ADDPD,
        (LaneOp::Sub, F64) => &SUBPD,
        (LaneOp::Mul, F64) => &MULPD,
        (LaneOp::Div, F64) => &DIVPD,
        (LaneOp::Sqrt, F64) => &SQRTPD,
        (LaneOp::Min, F64) => &MINPD,
        (LaneOp::Max, F64) => &MAXPD,
        (LaneOp::Add, F32) => &ADDPS,
        (LaneOp::Sub, F32) => &SUBPS,
        (LaneOp::Mul, F32) => &MULPS,
        (LaneOp::Div, F32) => &DIVPS,
        (LaneOp::Sqrt, F32) => &SQRTPS,
        (LaneOp::Min, F32) => &MINPS,
        (LaneOp::Max, F32) => &MAXPS,
        (LaneOp::Shuffle, I8 | U8) => &PSHUFB,
        (_, F32 | F64 | V128 | V256) => return None,
        (LaneOp::Add, _) => by_size([&PADDB, &PADDW, &PADDD, &PADDQ]),
        (LaneOp::Sub, _) => by_size([&PSUBB, &PSUBW, &PSUBD, &PSUBQ]),
        (LaneOp::Mul, I16 | U16) => &PMULLW,
        (LaneOp::Mul, I32 | U32) => &PMULLD,
        (LaneOp::MulHigh, I16) => &PMULHW,
        (LaneOp::MulHigh, U16) => &PMULHUW,
        (LaneOp::Eq, _) => by_size([&PCMPEQB, &PCMPEQW, &PCMPEQD, &PCMPEQQ]),
        (LaneOp::Lt, I8 | I16 | I32 | I64) => by_size([&PCMPGTB, &PCMPGTW, &PCMPGTD, &PCMPGTQ]),
        (LaneOp::Min, _) => by_type([&PMINSB, &PMINUB, &PMINSW, &PMINUW, &PMINSD, &PMINUD])?,
        (LaneOp::Max, _) => by_type([&PMAXSB, &PMAXUB, &PMAXSW, &PMAXUW, &PMAXSD, &PMAXUD])?,
        (LaneOp::Shl, I16 | U16) => &PSLLW,
        (LaneOp::Shl, I32 | U32) => &PSLLD,
        (LaneOp::Shl, I64) => &PSLLQ,
        (LaneOp::Shr, I16) => &PSRAW,
        (LaneOp::Shr, U16) => &PSRLW,
        (LaneOp::Shr, I32) => &PSRAD,
        (LaneOp::Shr, U32) => &PSRLD,
        (LaneOp::Shr, I64) => &PSRLQ,
        (LaneOp::SignBits, I8 | U8) => &PMOVMSKB,
        _ => return None,
    })
}

impl Selector<'_> {
    pub(super) fn lanes(&mut self, to: VReg, lanes: Lanes, a: Node, b: Node) {
        let size = self.backend.vector_size(lanes.width.bytes());
        let count = self.graph.as_int(b).unwrap_or(0);
        match (lanes.op, row(lanes)) {
            (LaneOp::Splat, _) => self.splat(to, lanes, a),
            (LaneOp::Widen(narrow), _) => self.widen(to, lanes, narrow, a),
            (LaneOp::Narrow(narrow), _) => self.narrow(to, lanes, narrow, a),
            (LaneOp::First, _) => self.first(to, lanes.scalar, a),
            (LaneOp::Slide, _) if count == 16 => {
                let from = self.reg(a);
                self.add(&isa::EXTRACTI128, size, &[defined(to), from, Arg::Imm(1)]);
            }
            (LaneOp::Slide, _) | (_, None) => {
                let from = self.register(a);
                self.binary(&isa::PSRLDQ, size, to, from, Arg::Imm(count));
            }
            (LaneOp::Sqrt | LaneOp::SignBits, Some(row)) => {
                let from = self.reg(a);
                self.add(row, size, &[defined(to), from]);
            }
            (LaneOp::Shl | LaneOp::Shr, Some(row)) => {
                let from = self.register(a);
                self.binary(row, size, to, from, Arg::Imm(count));
            }
            (op, Some(row)) => {
                let (a, b) = match op {
                    LaneOp::Lt => (b, a),
                    LaneOp::Sub | LaneOp::Div | LaneOp::AndNot | LaneOp::Shuffle => (a, b),
                    LaneOp::Min | LaneOp::Max if lanes.scalar.kind().is_float() => (a, b),
                    // Without a way to leave a load in memory, it is the one to overwrite.
                    _ if size == Size::Sse && self.foldable_load(a).is_some() => (a, b),
                    _ if size == Size::Sse && self.foldable_load(b).is_some() => (b, a),
                    _ => self.overwritable_first(a, b),
                };
                // SSE reads memory only where it is aligned, as the constants are.
                let is_aligned = size != Size::Sse || self.pooled(b).is_some();
                let is_whole =
                    self.foldable_load(b).is_none_or(|it| it.scalar == lanes.width.scalar());
                let right =
                    if is_aligned && is_whole { self.reg_or_memory(b) } else { self.reg(b) };
                let left = self.register(a);
                self.binary(row, size, to, left, right);
            }
        }
    }

    fn first(&mut self, to: VReg, scalar: Scalar, vector: Node) {
        let size = self.backend.vector_size(16);
        let from = self.reg(vector);
        if scalar.kind() != Kind::I64 {
            return self.add(&isa::MOVAPS, size, &[defined(to), from]);
        }
        let word = self.scratch();
        self.add(&isa::MOVQ_OUT, size, &[defined(word), from]);
        self.load(to, scalar, Size::Quad, used(word));
    }

    /// A vector register that begins with a scalar.
    fn in_vector(&mut self, value: Node) -> VReg {
        if self.graph.kind(value) != Kind::I64 {
            return self.register(value);
        }
        let vector = self.temporary(Kind::Vector);
        match self.foldable_load(value).filter(|access| access.scalar == Scalar::I64) {
            Some(access) => {
                let address = self.address(value, access);
                self.load(vector, Scalar::F64, Size::Quad, address);
            }
            None => {
                let from = self.reg(value);
                self.add(&isa::MOVQ_IN, self.backend.vector_size(16), &[defined(vector), from]);
            }
        }
        vector
    }

    /// The result of a step, which is `to` if that is the last.
    fn step_result(&mut self, to: VReg, is_last: bool) -> VReg {
        if is_last { to } else { self.temporary(Kind::Vector) }
    }

    fn splat(&mut self, to: VReg, lanes: Lanes, value: Node) {
        let size = self.backend.vector_size(lanes.width.bytes());
        let mut vector = self.in_vector(value);
        let first = usize::from(lanes.scalar.shift());
        if size != Size::Sse {
            let row =
                [&isa::PBROADCASTB, &isa::PBROADCASTW, &isa::PBROADCASTD, &isa::PBROADCASTQ][first];
            return self.add(row, size, &[defined(to), used(vector)]);
        }
        for (step, row) in INTERLEAVE.into_iter().enumerate().skip(first) {
            let doubled = self.step_result(to, step == 3);
            self.binary(row, size, doubled, vector, used(vector));
            vector = doubled;
        }
    }

    fn widen(&mut self, to: VReg, lanes: Lanes, narrow: Scalar, vector: Node) {
        let size = self.backend.vector_size(lanes.width.bytes());
        let is_signed = narrow.ty().range().lo < 0;
        let (from, until) = (usize::from(narrow.shift()), usize::from(lanes.scalar.shift()));
        let bytes = lanes.count() as u32 * narrow.bytes();
        let source = self.start_of(vector, bytes);
        if size != Size::Sse {
            use isa::*;
            let rows = match is_signed {
                true => [&PMOVSXBW, &PMOVSXBD, &PMOVSXBQ, &PMOVSXWD, &PMOVSXWQ, &PMOVSXDQ],
                false => [&PMOVZXBW, &PMOVZXBD, &PMOVZXBQ, &PMOVZXWD, &PMOVZXWQ, &PMOVZXDQ],
            };
            let is_whole = |scalar: Scalar| scalar.bytes() >= bytes;
            let source = match self.foldable_load(source).filter(|access| is_whole(access.scalar)) {
                Some(access) => self.address(source, access),
                None => used(self.in_vector(source)),
            };
            return self.add(
                rows[[0, 3, 5][from] + until - from - 1],
                size,
                &[defined(to), source],
            );
        }
        let mut vector = self.in_vector(source);
        for step in from..until {
            let shared = if is_signed { None } else { self.hoisted_zeros() };
            let mut upper = shared.unwrap_or_else(|| self.temporary(Kind::Vector));
            if shared.is_none() {
                self.clear_float(upper);
            }
            if is_signed {
                let zero = std::mem::replace(&mut upper, self.temporary(Kind::Vector));
                self.binary(
                    [&isa::PCMPGTB, &isa::PCMPGTW, &isa::PCMPGTD][step],
                    size,
                    upper,
                    zero,
                    used(vector),
                );
            }
            let wider = self.step_result(to, step + 1 == until);
            self.binary(INTERLEAVE[step], size, wider, vector, used(upper));
            vector = wider;
        }
    }

    fn narrow(&mut self, to: VReg, lanes: Lanes, narrow: Scalar, vector: Node) {
        let mut vector = self.register(vector);
        let mut bytes = lanes.width.bytes();
        for step in (narrow.shift()..lanes.scalar.shift()).rev() {
            let size = self.backend.vector_size(bytes);
            let is_last = step == narrow.shift();
            let halved = self.step_result(to, is_last && bytes == 16);
            let [first, second] = [(); 2].map(|()| self.temporary(Kind::Vector));
            match step {
                0 => {
                    self.binary(
                        &isa::PAND,
                        size,
                        first,
                        vector,
                        Arg::Repeated(0x00ff_00ff_00ff_00ff, bytes as u8),
                    );
                    self.binary(&isa::PACKUSWB, size, halved, first, used(first));
                }
                1 => {
                    self.binary(&isa::PSLLD, size, first, vector, Arg::Imm(16));
                    self.binary(&isa::PSRAD, size, second, first, Arg::Imm(16));
                    self.binary(&isa::PACKSSDW, size, halved, second, used(second));
                }
                _ => self.add(&isa::PSHUFD, size, &[defined(halved), used(vector), EVEN_PARTS]),
            }
            vector = halved;
            // Each half of a wide vector was narrowed by itself.
            if std::mem::replace(&mut bytes, 16) == 32 {
                vector = self.step_result(to, is_last);
                self.add(&isa::PERMQ, size, &[defined(vector), used(halved), EVEN_PARTS]);
            }
        }
    }
}

/// For lanes of each size, the instruction that interleaves the low halves of two vectors.
const INTERLEAVE: [&Row; 4] = [&isa::PUNPCKLBW, &isa::PUNPCKLWD, &isa::PUNPCKLDQ, &isa::PUNPCKLQDQ];

/// The shuffle that puts parts 0 and 2 of four first.
const EVEN_PARTS: Arg = Arg::Imm(0b10_00);
