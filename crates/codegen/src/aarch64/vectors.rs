//! The NEON instructions for each operation on lanes.

use seaway_ir::{LaneOp, Lanes, Scalar, Width};
use seaway_isa::aarch64::vectors::{self as sized, Family};
use seaway_isa::aarch64::{self as isa, Row};

use super::steps::put_constant;
use super::{AArch64, SCRATCH, VECTOR_SCRATCH, put, write};
use crate::buffer::Buffer;
use crate::plain::{Reg, Source};

pub(super) fn has_lanes(lanes: Lanes) -> bool {
    lanes.width == Width::V128 && (lanes.op == LaneOp::Iota || last_row(lanes).is_some())
}

fn is_signed(scalar: Scalar) -> bool {
    scalar.ty().range().lo < 0
}

/// The instruction that gives the result. For most operations it is the only one.
fn last_row(Lanes { op, scalar, .. }: Lanes) -> Option<Row> {
    use LaneOp::*;
    let by_sign = |scalar, signed, unsigned| if is_signed(scalar) { signed } else { unsigned };
    let family = match (op, scalar) {
        (And, _) => return Some(isa::AND_VECTORS),
        (AndNot, _) => return Some(isa::BIC_VECTORS),
        (Or, _) => return Some(isa::ORR_VECTORS),
        (Xor, _) => return Some(isa::EOR_VECTORS),
        (Slide, _) => return Some(isa::EXT),
        (Shuffle, _) => return Some(isa::TBL),
        (Min | Max, Scalar::I64 | Scalar::F32 | Scalar::F64) => return Some(isa::ORR_VECTORS),
        (Splat, Scalar::F32) => return Some(isa::DUP_SINGLE),
        (_, Scalar::F32 | Scalar::F64) => {
            return on_doubles(op).map(|row| super::sized(row, scalar.kind()));
        }
        (MulHigh, Scalar::I64) => return None,
        (Shr, Scalar::I64) => sized::USHR,
        (First, Scalar::I64) => sized::UMOV,
        (Splat, _) => sized::DUP,
        (Add, _) => sized::ADD,
        (Sub, _) => sized::SUB,
        (Mul, _) => sized::MUL,
        (MulHigh, _) => sized::UZP2,
        (Shl, _) => sized::SHL,
        (Shr, _) => by_sign(scalar, sized::SSHR, sized::USHR),
        (Eq, _) => sized::CMEQ,
        (Lt, _) => by_sign(scalar, sized::CMGT, sized::CMHI),
        (Min, _) => by_sign(scalar, sized::SMIN, sized::UMIN),
        (Max, _) => by_sign(scalar, sized::SMAX, sized::UMAX),
        (First, _) => by_sign(scalar, sized::SMOV, sized::UMOV),
        (Widen(narrow), _) => return widening(narrow).row(scalar.shift().checked_sub(1)?),
        (Narrow(narrow), _) => return sized::XTN.row(narrow.shift()),
        (SignBits, Scalar::I8 | Scalar::U8) => return sized::UMOV.row(1),
        (Iota | Div | Sqrt | SignBits, _) => return None,
    };
    family.row(scalar.shift())
}

fn on_doubles(op: LaneOp) -> Option<Row> {
    Some(match op {
        LaneOp::Add => isa::FADD_VECTORS,
        LaneOp::Sub => isa::FSUB_VECTORS,
        LaneOp::Mul => isa::FMUL_VECTORS,
        LaneOp::Div => isa::FDIV_VECTORS,
        LaneOp::Sqrt => isa::FSQRT_VECTOR,
        LaneOp::Eq => isa::FCMEQ_VECTORS,
        LaneOp::Lt => isa::FCMGT_VECTORS,
        LaneOp::Splat => isa::DUP_FLOAT,
        LaneOp::First => isa::FMOV,
        _ => return None,
    })
}

fn widening(narrow: Scalar) -> Family {
    if is_signed(narrow) { sized::SXTL } else { sized::UXTL }
}

/// Writes a family's form for lanes of `1 << size` bytes.
fn put_sized(code: &mut Buffer<'_, AArch64>, family: Family, size: u8, operands: &[u8]) {
    let row = family.row(size).unwrap_or_else(|| unreachable!("{family:?} lacks size {size}"));
    let operands = [0, 1, 2].map(|at| operands.get(at).map_or(0, |&operand| operand.into()));
    write(&mut code.text, &row, &operands, "");
}

pub(super) fn put_lanes(
    code: &mut Buffer<'_, AArch64>,
    lanes: Lanes,
    to: Reg,
    mut a: Reg,
    b: Source,
) {
    let row = last_row(lanes).unwrap_or_else(|| unreachable!("the machine lacks {lanes:?}"));
    let size = lanes.scalar.shift();
    let spare = VECTOR_SCRATCH;
    let mut b = match b {
        Source::Immediate(count) => count as u8,
        Source::Register(b) | Source::Shifted(b, ..) => b,
    };
    let mut count = 0;
    match lanes.op {
        LaneOp::Lt | LaneOp::AndNot => (a, b) = (b, a),
        LaneOp::Shr if b == 0 => return put!(code, isa::ORR_VECTORS, to, a, a),
        LaneOp::Slide => (count, b) = (b, a),
        LaneOp::Widen(narrow) => {
            for size in narrow.shift()..size - 1 {
                put_sized(code, widening(narrow), size, &[to, a]);
                a = to;
            }
        }
        LaneOp::Narrow(narrow) => {
            for size in (narrow.shift() + 1..size).rev() {
                put_sized(code, sized::XTN, size, &[to, a]);
                a = to;
            }
        }
        // Any index beyond the table gives zero, so only the bits that do not count are cleared.
        LaneOp::Shuffle => {
            put!(code, isa::MOVI, spare, 0x8f);
            put!(code, isa::AND_VECTORS, spare, spare, b);
            b = spare;
        }
        // The machine's own for floats treat NaN and zeros otherwise.
        LaneOp::Min | LaneOp::Max if size == 3 || lanes.scalar == Scalar::F32 => {
            let (low, high) = if lanes.op == LaneOp::Min { (a, b) } else { (b, a) };
            put_lanes(code, Lanes { op: LaneOp::Lt, ..lanes }, spare, low, Source::Register(high));
            put!(code, isa::BSL_VECTORS, spare, a, b);
            (a, b) = (spare, spare);
        }
        // The odd halves of the whole products.
        LaneOp::MulHigh => {
            let (low, high) = match is_signed(lanes.scalar) {
                true => (sized::SMULL, sized::SMULL2),
                false => (sized::UMULL, sized::UMULL2),
            };
            put_sized(code, low, size, &[spare, a, b]);
            put_sized(code, high, size, &[to, a, b]);
            (a, b) = (spare, to);
        }
        // Each step joins the bits of two lanes, until the first and the ninth byte have eight each.
        LaneOp::SignBits => {
            put_sized(code, sized::USHR, 0, &[spare, a, 7]);
            for size in 1..=3 {
                put_sized(code, sized::USRA, size, &[spare, spare, 7 << (size - 1)]);
            }
            put!(code, isa::INS_NINTH_BYTE, spare, spare);
            a = spare;
        }
        _ => {}
    }
    put!(code, row, to, a, b, count);
}

pub(super) fn put_vector(code: &mut Buffer<'_, AArch64>, to: Reg, [low, high]: [u64; 2]) {
    let repeats = |&size: &u8| low == high && low.rotate_left(8 << size) == low;
    match (0..=3).find(repeats) {
        Some(0) => put!(code, isa::MOVI, to, low as u8),
        Some(size) => {
            put_constant(&mut code.text, SCRATCH, low as i64 >> (64 - (8 << size)));
            put_sized(code, sized::DUP, size, &[to, SCRATCH]);
        }
        None => {
            for (half, row) in [(low, isa::FMOV_BITS), (high, isa::INS_HIGH_HALF)] {
                put_constant(&mut code.text, SCRATCH, half as i64);
                put!(code, row, to, SCRATCH);
            }
        }
    }
}
