//! The meaning of each arithmetic operation, on the bits of its operands.

use crate::Op;

/// The result of an operation that has a [signature](Op::signature). A unary one ignores `b`.
#[inline]
pub fn evaluate(op: Op, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (a as i64, b as i64);
    let (p, q) = (f64::from_bits(a), f64::from_bits(b));
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as u64,
        Op::Div if y == 0 => 0,
        Op::Div => x.wrapping_div(y) as u64,
        Op::Rem if y == 0 => a,
        Op::Rem => x.wrapping_rem(y) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a.wrapping_shl(b as u32),
        Op::Shr => a.wrapping_shr(b as u32),
        Op::Sar => x.wrapping_shr(b as u32) as u64,
        Op::TrailingZeros => a.trailing_zeros().into(),
        Op::Extend(scalar) => scalar.wrap(x) as u64,
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Lt => (x < y).into(),
        Op::Le => (x <= y).into(),
        Op::Below => (a < b).into(),
        Op::BelowEq => (a <= b).into(),
        Op::FAdd => (p + q).to_bits(),
        Op::FSub => (p - q).to_bits(),
        Op::FMul => (p * q).to_bits(),
        Op::FDiv => (p / q).to_bits(),
        Op::FNeg => (-p).to_bits(),
        Op::FSqrt => p.sqrt().to_bits(),
        Op::FEq => (p == q).into(),
        Op::FNe => (p != q).into(),
        Op::FLt => (p < q).into(),
        Op::FLe => (p <= q).into(),
        Op::ToFloat => (x as f64).to_bits(),
        Op::ToInt => p as i64 as u64,
        Op::Narrow => (p as f32).to_bits().into(),
        Op::Widen => f64::from(f32::from_bits(a as u32)).to_bits(),
        _ => return None,
    })
}
