//! Rules for integer comparisons and selections.

use super::{require, rules};
use crate::{Op, Type};

rules! { |g, s|
    EQUALITY {
        "x == x" => (s.a == s.b).then(|| g.int((s.op == Op::Eq).into())),
        "(b != 0) = (b == 1) = b, for b of 0 or 1" => {
            require(s.k? == i64::from(s.op == Op::Eq))?;
            Type::BOOL.includes(g.ty(s.a)).then_some(s.a)
        },
        "((x < y) == 0) = (y <= x)" => {
            require(s.k? == i64::from(s.op == Op::Ne))?;
            let opposite = g.op(s.a).opposite()?;
            Some(g.make(opposite, &[g.input(s.a, 1), g.input(s.a, 0)]))
        },
        "(x - y == 0) = (x ^ y == 0) = (x == y)" => {
            require(s.k? == 0)?;
            let (x, y) = g.as_binary(s.a, Op::Sub).or(g.as_binary(s.a, Op::Xor))?;
            Some(g.make(s.op, &[x, y]))
        },
        "(x % 2^n == 0) = (x & (2^n - 1) == 0)" => {
            let (x, divisor) = g.as_binary_with_int(s.a, Op::Rem)?;
            require(s.k? == 0 && (divisor as u64).is_power_of_two())?;
            let low_bits = g.make_with_int(Op::And, x, divisor.wrapping_sub(1));
            Some(g.make(s.op, &[low_bits, s.b]))
        },
    }
    ORDER {
        "x < x" => (s.a == s.b).then(|| g.int(matches!(s.op, Op::Le | Op::BelowEq).into())),
    }
    SELECT {
        "(true ? x : y) = x" => Some(s.inputs[if g.range(s.a).truth()? { 1 } else { 2 }]),
        "(c ? x : x) = x" => (s.b == s.inputs[2]).then_some(s.b),
        "(c != 0 ? x : y) = (c ? x : y)" => {
            let (c, 0) = g.as_binary_with_int(s.a, Op::Ne)? else { return None };
            Some(g.make(Op::Select, &[c, s.b, s.inputs[2]]))
        },
        "(c ? x + 1 : x) = x + (c != 0), and its mirror" => {
            let split = |node| g.as_int(node).map_or_else(
                || { let (x, k) = g.as_offset(node); (Some(x), k) },
                |k| (None, k),
            );
            let ((x, then), (y, otherwise)) = (split(s.b), split(s.inputs[2]));
            require(x == y)?;
            let (test, lower) = match then.wrapping_sub(otherwise) {
                1 => (Op::Ne, s.inputs[2]),
                -1 => (Op::Eq, s.b),
                _ => return None,
            };
            let step = g.make_with_int(test, s.a, 0);
            Some(g.make(Op::Add, &[lower, step]))
        },
        "(c ? x + y : x) = x + (c ? y : 0)" => {
            let (p, q) = g.as_binary(s.b, Op::Add)?;
            let x = s.inputs[2];
            let y = if p == x { q } else { (q == x).then_some(p)? };
            let zero = g.int(0);
            let addend = g.make(Op::Select, &[s.a, y, zero]);
            Some(g.make(Op::Add, &[x, addend]))
        },
    }
}
