//! What an operation's result can be, given what its inputs can be.
//!
//! Every function here is sound, which a property test holds against [`evaluate`].

use crate::{Access, Kind, LaneOp, Op, Range, Type, evaluate};

impl Type {
    /// No array is longer than this, so sums of lengths and indexes cannot wrap.
    pub const LENGTH: Self = Self::Int(Range::new(0, 1 << 48));
}

/// The type of a node's value, where `input` gives the type of each input.
///
/// Parameters, results and phis take their types from elsewhere, and get the widest integer here.
#[inline]
pub fn result_type(op: Op, mut input: impl FnMut(usize) -> Type) -> Type {
    match op.combines_ints() {
        true => Type::Int(int_range(op, input(0).range(), input(1).range())),
        false => other_type(op, input),
    }
}

fn other_type(op: Op, mut input: impl FnMut(usize) -> Type) -> Type {
    let Some((operands, result)) = op.signature() else {
        return match op {
            Op::Int(value) => Type::Int(Range::exactly(value)),
            Op::Float(bits) => Type::Float(Some(bits)),
            Op::Context | Op::Address(_) => Type::NON_NULL,
            Op::Load(Access::LENGTH) => Type::LENGTH,
            Op::Load(access) => access.scalar.ty(),
            Op::Select => match input(0).range().truth() {
                Some(true) => input(1),
                Some(false) => input(2),
                None => input(1).union(input(2)),
            },
            _ if op.is_control() => Type::Control,
            _ => Type::INT,
        };
    };
    if let Op::Lanes(lanes) = op {
        return match lanes.op {
            LaneOp::SignBits => Type::Int(Range::new(0, (1 << lanes.count()) - 1)),
            LaneOp::First => lanes.scalar.ty(),
            _ => Type::Vector,
        };
    }
    let a = input(0);
    let b = if operands.len() == 2 { input(1) } else { a };
    if let (Some(a), Some(b)) = (a.constant(), b.constant())
        && let Some(bits) = evaluate(op, a, b)
    {
        return Type::exactly(result, bits);
    }
    match result {
        Kind::Int => Type::Int(int_range(op, a.range(), b.range())),
        _ => Type::any(result),
    }
}

#[inline]
fn int_range(op: Op, a: Range, b: Range) -> Range {
    if let (Some(a), Some(b)) = (a.constant(), b.constant())
        && let Some(bits) = evaluate(op, a as u64, b as u64)
    {
        return Range::exactly(bits as i64);
    }
    let wide = |range: Range| (i128::from(range.lo), i128::from(range.hi));
    let ((a_lo, a_hi), (b_lo, b_hi)) = (wide(a), wide(b));
    let count = b.constant().map(|count| count & 63);
    match (op, count) {
        (Op::Add, _) => Range::wrapping(a_lo + b_lo, a_hi + b_hi),
        (Op::Sub, _) => Range::wrapping(a_lo - b_hi, a_hi - b_lo),
        (Op::Mul, _) => corners(a, b, |x, y| x * y),
        (Op::MulHigh, _) => corners(a, b, |x, y| (x * y) >> 64),
        (Op::Div, _) if b.lo > 0 || b.hi < 0 => corners(a, b, |x, y| x / y),
        (Op::Div, _) if b.lo == 0 => Range::new(a.lo.min(0), a.hi.max(0)),
        (Op::Rem, _) => remainder(a, b),
        (Op::And, _) => match (a.lo >= 0, b.lo >= 0) {
            (true, true) => Range::new(0, a.hi.min(b.hi)),
            (true, false) => Range::new(0, a.hi),
            (false, true) => Range::new(0, b.hi),
            (false, false) => same_width(a, b),
        },
        (Op::Or | Op::Xor, _) => same_width(a, b),
        (Op::Shl, Some(count)) => Range::wrapping(a_lo << count, a_hi << count),
        (Op::Sar, Some(count)) => Range::new(a.lo >> count, a.hi >> count),
        (Op::Sar, None) => Range::new(a.lo.min(0), a.hi.max(0)),
        (Op::Shr, Some(0)) => a,
        (Op::Shr, Some(count)) => {
            let (lo, hi) = a.unsigned();
            Range::new((lo >> count) as i64, (hi >> count) as i64)
        }
        (Op::Shr, None) if a.lo >= 0 => Range::new(0, a.hi),
        (Op::TrailingZeros, _) => Range::new(0, 64),
        (Op::Extend(scalar), _) if a.within(scalar.ty().range()) => a,
        (Op::Extend(scalar), _) => scalar.ty().range(),
        _ if op.compares_ints() => match decide(op, a, b) {
            Some(holds) => Range::exactly(holds.into()),
            None => Range::new(0, 1),
        },
        _ if op.compares_floats() => Range::new(0, 1),
        _ => Range::ALL,
    }
}

/// The range of an operation that is monotonic in each operand.
fn corners(a: Range, b: Range, exact: impl Fn(i128, i128) -> i128) -> Range {
    let results = [(a.lo, b.lo), (a.lo, b.hi), (a.hi, b.lo), (a.hi, b.hi)]
        .map(|(x, y)| exact(x.into(), y.into()));
    let [p, q, r, s] = results;
    Range::wrapping(p.min(q).min(r).min(s), p.max(q).max(r).max(s))
}

fn remainder(a: Range, b: Range) -> Range {
    let (lo, hi) = (a.lo.min(0), a.hi.max(0));
    if !b.nonzero {
        return Range::new(lo, hi);
    }
    let largest = (b.lo.unsigned_abs().max(b.hi.unsigned_abs()) - 1) as i64;
    Range::new(lo.max(-largest), hi.min(largest))
}

/// All integers that need no more bits than the widest value of either range.
fn same_width(a: Range, b: Range) -> Range {
    let (lo, hi) = (a.lo.min(b.lo), a.hi.max(b.hi));
    let magnitude = hi.max(0) | !lo.min(-1);
    let ones = u64::MAX.unbounded_shr(magnitude.leading_zeros()) as i64;
    Range::new(if lo < 0 { !ones } else { 0 }, ones)
}

/// The outcome of a comparison, if the ranges settle it.
fn decide(op: Op, a: Range, b: Range) -> Option<bool> {
    let ((a_lo, a_hi), (b_lo, b_hi)) = (a.unsigned(), b.unsigned());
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

    fn value_in_range(random: &mut fastrand::Rng) -> (i64, Range) {
        let mut values = [(); 3].map(|()| interesting(random));
        values.sort_unstable();
        let value = values[random.usize(..3)];
        let range = match random.u8(..4) {
            0 => Range::exactly(value),
            1 if value != 0 => Range::new(values[0], values[2]).without(0).unwrap(),
            _ => Range::new(values[0], values[2]),
        };
        (value, range)
    }

    #[test]
    fn every_result_lies_in_its_type() {
        let mut random = fastrand::Rng::with_seed(1);
        let extensions = [Scalar::I8, Scalar::U16, Scalar::I32].map(Op::Extend);
        for op in Op::PLAIN.iter().map(|&(op, _)| op).chain(extensions) {
            if !matches!(op.signature(), Some(([Kind::Int, ..], Kind::Int))) {
                continue;
            }
            for _ in 0..20_000 {
                let [(a, a_range), (b, b_range)] = [(); 2].map(|()| value_in_range(&mut random));
                let ty = result_type(op, |index| Type::Int([a_range, b_range][index]));
                let result = evaluate(op, a as u64, b as u64).unwrap() as i64;
                assert!(ty.range().contains(result), "{op:?} {a} {b}: {result} is not in {ty}");
            }
        }
    }
}
