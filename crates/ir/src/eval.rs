//! The meaning of each arithmetic operation, on the bits of its operands.

use crate::{Kind, Op};

/// The result of a pure operation whose first operand is of `kind`. A unary one ignores `b`.
/// Operands and results are held as [`Kind::wrap`] leaves them.
///
/// There is none for a division that faults, nor for a select or an operation on vectors.
#[inline]
pub fn evaluate(op: Op, kind: Kind, a: u64, b: u64) -> Option<u64> {
    let bits = match kind {
        Kind::F32 => on_singles(op, f32::from_bits(a as u32), f32::from_bits(b as u32))?,
        Kind::F64 => on_doubles(op, f64::from_bits(a), f64::from_bits(b))?,
        _ => on_ints(op, kind, a as i64, b as i64)?,
    };
    Some(op.result(kind)?.wrap(bits) as u64)
}

#[inline]
fn on_ints(op: Op, kind: Kind, x: i64, y: i64) -> Option<i64> {
    let width = kind.bits();
    let a = kind.unsigned(x);
    let b = kind.unsigned(y);
    let count = y as u32 & (width - 1);
    Some(match op {
        Op::Opaque => x,
        Op::Add => x.wrapping_add(y),
        Op::Sub => x.wrapping_sub(y),
        Op::Mul => x.wrapping_mul(y),
        Op::MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
        Op::UMulHigh => ((u128::from(a) * u128::from(b)) >> 64) as i64,
        Op::Div | Op::Rem if x == kind.range().lo && y == -1 => return None,
        Op::Div => x.checked_div(y)?,
        Op::Rem => x.checked_rem(y)?,
        Op::UDiv => a.checked_div(b)? as i64,
        Op::URem => a.checked_rem(b)? as i64,
        Op::And => x & y,
        Op::Or => x | y,
        Op::Xor => x ^ y,
        Op::Shl => x << count,
        Op::Shr => (a >> count) as i64,
        Op::Sar => x >> count,
        Op::Rotate => (a << count | a.unbounded_shr(width - count)) as i64,
        Op::TrailingZeros => a.trailing_zeros().min(width).into(),
        Op::LeadingZeros => (a.leading_zeros() + width - 64).into(),
        Op::CountOnes => a.count_ones().into(),
        Op::ByteSwap => (a.swap_bytes() >> (64 - width)) as i64,
        Op::Extend(scalar) => scalar.wrap(x),
        Op::SignExtend | Op::Truncate | Op::Bitcast(_) => x,
        Op::ZeroExtend => a as i64,
        Op::Eq => (x == y).into(),
        Op::Ne => (x != y).into(),
        Op::Lt => (x < y).into(),
        Op::Le => (x <= y).into(),
        Op::Below => (a < b).into(),
        Op::BelowEq => (a <= b).into(),
        Op::ToFloat(Kind::F32) => (x as f32).to_bits().into(),
        Op::ToFloat(_) => (x as f64).to_bits() as i64,
        Op::UnsignedToFloat(Kind::F32) => (a as f32).to_bits().into(),
        Op::UnsignedToFloat(_) => (a as f64).to_bits() as i64,
        _ => return None,
    })
}

macro_rules! on_floats {
    ($($name:ident $float:ty),*) => {$(
        #[allow(clippy::unnecessary_cast, reason = "one body serves both widths")]
        fn $name(op: Op, p: $float, q: $float) -> Option<i64> {
            let float = match op {
                Op::FAdd => p + q,
                Op::FSub => p - q,
                Op::FMul => p * q,
                Op::FDiv => p / q,
                Op::FMin => if q < p || p.is_nan() { q } else { p },
                Op::FMax => if q > p || p.is_nan() { q } else { p },
                Op::FNeg => -p,
                Op::FAbs => p.abs(),
                Op::FSqrt => p.sqrt(),
                Op::Floor => p.floor(),
                Op::Ceil => p.ceil(),
                Op::FTrunc => p.trunc(),
                Op::Nearest => p.round_ties_even(),
                Op::Bitcast(_) => p,
                Op::FEq => return Some((p == q).into()),
                Op::FNe => return Some((p != q).into()),
                Op::FLt => return Some((p < q).into()),
                Op::FLe => return Some((p <= q).into()),
                Op::ToInt(_) => return Some(p as i64),
                Op::ToUnsigned(_) => return Some(p as u64 as i64),
                Op::Narrow => return Some((p as f32).to_bits().into()),
                Op::Widen => return Some((p as f64).to_bits() as i64),
                _ => return None,
            };
            Some(float.to_bits() as i64)
        }
    )*};
}

on_floats!(on_singles f32, on_doubles f64);
