//! What an operation's result can be, given what its inputs can be.
//!
//! Every function here is sound, which a property test holds against [`evaluate`].

use crate::{Kind, LaneOp, Op, Range, Type, evaluate};

/// The type of a node's value, where `input` gives the type of each input.
///
/// Parameters, results and phis take their types from elsewhere, and get the widest integer here.
#[inline]
pub fn result_type(op: Op, mut input: impl FnMut(usize) -> Type) -> Type {
    match op {
        _ if op.is_control() => Type::CONTROL,
        Op::Int(kind, value) => Type::exactly(kind, value as u64),
        Op::Float(kind, bits) => Type::exactly(kind, bits),
        _ if op.is_constant() => Type::NON_NULL,
        Op::Load(access) => access.ty(),
        Op::Pin => input(1),
        Op::Select => match input(0).range().truth() {
            Some(true) => input(1),
            Some(false) => input(2),
            None => input(1).union(input(2)),
        },
        Op::Lanes(lanes) => match lanes.op {
            LaneOp::SignBits => Type::int(Range::new(0, (1 << lanes.count()) - 1)),
            LaneOp::First => lanes.scalar.ty(),
            _ => Type::any(Kind::Vector),
        },
        _ if op.is_floating() => arithmetic_type(op, input(0), input(op.inputs().len() - 1)),
        _ => Type::INT,
    }
}

#[inline]
fn arithmetic_type(op: Op, a: Type, b: Type) -> Type {
    // Mostly nothing is known of an operand, and then nothing of such a result.
    if a == Type::INT && matches!(op, Op::Add | Op::Sub | Op::Xor) {
        return a;
    }
    bounded_type(op, a, b)
}

fn bounded_type(op: Op, a: Type, b: Type) -> Type {
    let kind = a.kind().unwrap_or(Kind::I64);
    let result = op.result(kind).unwrap_or(kind);
    if let (Some(a), Some(b)) = (a.constant(), b.constant())
        && let Some(bits) = evaluate(op, kind, a, b)
    {
        return Type::exactly(result, bits);
    }
    if !kind.is_general() || !result.is_general() {
        return if op.compares() { Type::new(result, Range::BOOL) } else { Type::any(result) };
    }
    let a = a.range();
    let b = b.range();
    let exact = bounds(op, kind, a, b);
    let range = if exact.within(result.range()) { exact } else { result.range() };
    Type::new(result, range.aligned(low_zeros(op, kind, a, b)))
}

/// A range that holds the results before they are cut to their width.
#[inline]
fn bounds(op: Op, kind: Kind, a: Range, b: Range) -> Range {
    let wide = |range: Range| (i128::from(range.lo), i128::from(range.hi));
    let (a_lo, a_hi) = wide(a);
    let (b_lo, b_hi) = wide(b);
    let unsigned = |range: Range| {
        let (lo, hi) = range.unsigned();
        (i128::from(kind.unsigned(lo as i64)), i128::from(kind.unsigned(hi as i64)))
    };
    let width = i64::from(kind.bits());
    match (op, b.constant().map(|count| count & (width - 1))) {
        (Op::Add, _) => Range::wrapping(a_lo + b_lo, a_hi + b_hi),
        (Op::Sub, _) => Range::wrapping(a_lo - b_hi, a_hi - b_lo),
        (Op::Mul, _) => corners(a, b, |x, y| x * y),
        (Op::MulHigh, _) => corners(a, b, |x, y| (x * y) >> 64),
        (Op::UMulHigh, _) => {
            Range::wrapping(0, ((unsigned(a).1 as u128 * unsigned(b).1 as u128) >> 64) as i128)
        }
        (Op::Div, _) if b.lo > 0 || b.hi < 0 => corners(a, b, |x, y| x / y),
        (Op::Div, _) if b.lo == 0 => Range::new(a.lo.min(0), a.hi.max(0)),
        (Op::Rem, _) => remainder(a, b),
        (Op::UDiv, _) => Range::wrapping(0, unsigned(a).1 / unsigned(b).0.max(1)),
        (Op::URem, _) => Range::wrapping(0, unsigned(a).1.min(unsigned(b).1.max(1) - 1)),
        (Op::And, _) if a.lo < 0 && b.lo < 0 => same_width(a, b),
        (Op::And, _) => {
            let most = |range: Range| if range.lo < 0 { i64::MAX } else { range.hi };
            Range::new(0, most(a).min(most(b)).min(!(a.known_zeros() | b.known_zeros()) as i64))
        }
        (Op::Or, _) if a.lo >= 0 && b.lo >= 0 => Range::new(a.lo.max(b.lo), same_width(a, b).hi),
        (Op::Or | Op::Xor, _) => same_width(a, b),
        (Op::Shl, Some(count)) => Range::wrapping(a_lo << count, a_hi << count),
        (Op::Sar, Some(count)) => Range::new(a.lo >> count, a.hi >> count),
        (Op::Sar, None) => Range::new(a.lo.min(0), a.hi.max(0)),
        (Op::Shr, Some(0)) | (Op::SignExtend | Op::Truncate | Op::Bitcast(_), _) => a,
        (Op::Shr, Some(count)) => Range::wrapping(unsigned(a).0 >> count, unsigned(a).1 >> count),
        (Op::Shr, None) if a.lo >= 0 => Range::new(0, a.hi),
        (Op::ZeroExtend, _) => Range::wrapping(unsigned(a).0, unsigned(a).1),
        (Op::TrailingZeros | Op::LeadingZeros | Op::CountOnes, _) => Range::new(0, width),
        (Op::Extend(scalar), _) if a.within(scalar.ty().range()) => a,
        (Op::Extend(scalar), _) => scalar.ty().range(),
        _ if op.compares_ints() => {
            decide(op, a, b).map_or(Range::BOOL, |holds| Range::exactly(holds.into()))
        }
        _ => Range::ALL,
    }
}

/// How many of a result's lowest bits are zero.
#[inline]
fn low_zeros(op: Op, kind: Kind, a: Range, b: Range) -> u8 {
    let count = || b.constant().map(|count| count as u8 & (kind.bits() as u8 - 1));
    match op {
        Op::Add | Op::Sub | Op::Or | Op::Xor => a.low_zeros.min(b.low_zeros),
        Op::And => a.low_zeros.max(b.low_zeros),
        Op::Mul => a.low_zeros + b.low_zeros,
        Op::Shl => a.low_zeros + count().unwrap_or(0),
        Op::Shr | Op::Sar => count().map_or(0, |count| a.low_zeros.saturating_sub(count)),
        Op::Extend(_) | Op::SignExtend | Op::ZeroExtend | Op::Truncate => a.low_zeros,
        _ => 0,
    }
}

/// The range of an operation that is monotonic in each operand.
fn corners(a: Range, b: Range, exact: impl Fn(i128, i128) -> i128) -> Range {
    let [p, q, r, s] = [(a.lo, b.lo), (a.lo, b.hi), (a.hi, b.lo), (a.hi, b.hi)]
        .map(|(x, y)| exact(x.into(), y.into()));
    Range::wrapping(p.min(q).min(r).min(s), p.max(q).max(r).max(s))
}

fn remainder(a: Range, b: Range) -> Range {
    let largest = b.lo.unsigned_abs().max(b.hi.unsigned_abs()).saturating_sub(1) as i64;
    Range::new(a.lo.min(0).max(-largest), a.hi.max(0).min(largest))
}

/// All integers that need no more bits than the widest value of either range.
fn same_width(a: Range, b: Range) -> Range {
    let Range { lo, hi, .. } = a.union(b);
    let magnitude = hi.max(0) | !lo.min(-1);
    let ones = u64::MAX.unbounded_shr(magnitude.leading_zeros()) as i64;
    Range::new(if lo < 0 { !ones } else { 0 }, ones)
}

/// The outcome of a comparison, if the ranges settle it. Extending the signs keeps either order.
fn decide(op: Op, a: Range, b: Range) -> Option<bool> {
    let (a_lo, a_hi) = a.unsigned();
    let (b_lo, b_hi) = b.unsigned();
    let (always, never) = match op {
        Op::Eq => (false, a.intersect(b).is_none()),
        Op::Ne => (a.intersect(b).is_none(), false),
        Op::Lt => (a.hi < b.lo, a.lo >= b.hi),
        Op::Le => (a.hi <= b.lo, a.lo > b.hi),
        Op::Below => (a_hi < b_lo, a_lo >= b_hi),
        _ => (a_hi <= b_lo, a_lo > b_hi),
    };
    (always || never).then_some(always)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scalar;

    fn interesting(random: &mut fastrand::Rng) -> i64 {
        let near = [0, 0, 0, 64, 255, 1 << 31, 1 << 32, i64::MAX, random.i64(..)];
        let value = near[random.usize(..near.len())].wrapping_add(random.i64(-3..=3));
        if random.bool() { value } else { value.wrapping_neg() }
    }

    fn value_in_type(kind: Kind, random: &mut fastrand::Rng) -> (u64, Type) {
        let mut values = [(); 3].map(|()| kind.wrap(interesting(random)));
        values.sort_unstable();
        let value = values[random.usize(..3)];
        let around = Range::new(values[0], values[2]);
        let range = match random.u8(..5) {
            0 => Range::exactly(value),
            1 if value != 0 => around.without(0).unwrap(),
            2 => around.aligned(value.trailing_zeros() as u8),
            _ => around,
        };
        (value as u64, Type::new(kind, range))
    }

    #[test]
    fn every_result_lies_in_its_type() {
        let mut random = fastrand::Rng::with_seed(1);
        let extensions = [Scalar::I8, Scalar::U16, Scalar::I32, Scalar::U32].map(Op::Extend);
        for op in Op::plain().chain(extensions).filter(|&op| op.is_floating() && op != Op::Select) {
            let suits = |kind: &Kind| op.inputs().first().is_some_and(|input| input.allows(*kind));
            for kind in [Kind::I32, Kind::I64].into_iter().filter(suits) {
                for _ in 0..10_000 {
                    let operands = [(); 2].map(|()| value_in_type(kind, &mut random));
                    let ty = result_type(op, |index| operands[index].1);
                    let Some(result) = evaluate(op, kind, operands[0].0, operands[1].0) else {
                        continue;
                    };
                    assert!(ty.range().contains(result as i64), "{op:?} {operands:?}: not in {ty}");
                }
            }
        }
    }
}
