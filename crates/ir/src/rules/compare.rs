//! Rules for integer comparisons and selects.

use super::widths::same_truth;
use super::{Subject, exact_log2, require, rules};
use crate::{Graph, Kind, Node, Op, Range};

rules! { |g, s|
    EQUALITY {
        "x == x" => (s.a == s.b).then(|| g.constant(s.kind.as_int(), (s.op == Op::Eq).into())),
        "(b != 0) = (b == 1) = b, for b of 0 or 1" => {
            require(s.k? == i64::from(s.op == Op::Eq) && s.kind.is_int())?;
            g.range(s.a).within(Range::BOOL).then_some(s.a)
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
            require(s.k? == 0).and(exact_log2(s.kind, divisor))?;
            let low_bits = g.make_with_int(Op::And, x, divisor.wrapping_sub(1));
            Some(g.make(s.op, &[low_bits, s.b]))
        },
        "((c ? j : k) == j) = (c != 0)" => {
            let (Op::Select, &[c, then, otherwise]) = (g.op(s.a), g.inputs(s.a)) else { return None };
            let holds = [g.as_int(then)? == s.k?, g.as_int(otherwise)? == s.k?];
            require(holds[0] != holds[1])?;
            let truth = g.make_with_int(if holds[0] == (s.op == Op::Eq) { Op::Ne } else { Op::Eq }, c, 0);
            Some(g.reinterpret(truth, s.kind.as_int()))
        },
        "equal widenings of integers need not be made" => without_conversions(g, s),
    }
    ORDER {
        "x < x" => (s.a == s.b).then(|| g.int_like(s.a, matches!(s.op, Op::Le | Op::BelowEq).into())),
        "widenings keep their order" => without_conversions(g, s),
    }
    SELECT {
        "(true ? x : y) = x" => Some(s.inputs[if g.range(s.a).truth()? { 1 } else { 2 }]),
        "(c ? x : x) = x" => (s.b == s.inputs[2]).then_some(s.b),
        "(c != 0 ? x : y) = (c ? x : y)" => {
            let c = same_truth(g, s.a)?;
            Some(g.make(Op::Select, &[c, s.b, s.inputs[2]]))
        },
        "(c ? x + 1 : x) = x + (c != 0), and its mirror" => {
            let split = |node| match g.as_int(node) {
                Some(k) => (None, k),
                None => (Some(g.as_offset(node).0), g.as_offset(node).1),
            };
            let (x, then) = split(s.b);
            let (y, otherwise) = split(s.inputs[2]);
            require(x == y)?;
            let (test, lower) = match then.wrapping_sub(otherwise) {
                1 => (Op::Ne, s.inputs[2]),
                -1 => (Op::Eq, s.b),
                _ => return None,
            };
            let truth = g.make_with_int(test, s.a, 0);
            let step = g.reinterpret(truth, g.kind(lower));
            Some(g.make(Op::Add, &[lower, step]))
        },
        "(c ? x + y : x) = x + (c ? y : 0)" => {
            let (p, q) = g.as_binary(s.b, Op::Add)?;
            let x = s.inputs[2];
            let y = super::either_way(p, q, |same, y| (same == x).then_some(y))?;
            let zero = g.int_like(x, 0);
            let addend = g.make(Op::Select, &[s.a, y, zero]);
            Some(g.make(Op::Add, &[x, addend]))
        },
    }
}

/// A comparison of values that have changed width, but not their order, as one of the originals.
fn without_conversions(graph: &mut Graph, subject: &Subject<'_>) -> Option<Node> {
    let original = |value: Node| {
        let keeps_value = match graph.op(value) {
            Op::SignExtend => true,
            Op::ZeroExtend => graph.range(graph.input(value, 0)).lo >= 0,
            // Truth values are looked through, so that the rules can join them.
            Op::Truncate => graph.op(graph.input(value, 0)).compares(),
            _ => false,
        };
        keeps_value.then(|| graph.input(value, 0))
    };
    let originals = [subject.a, subject.b].map(original);
    let kind = graph.kind(originals[0].or(originals[1])?);
    let fits = |value: Node| graph.as_int(value).is_some_and(|k| Kind::I32.range().contains(k));
    require((0..2).all(|at| originals[at].is_some() || fits(subject.inputs[at])))?;
    let operands =
        [0, 1].map(|at| originals[at].unwrap_or_else(|| graph.resize(subject.inputs[at], kind)));
    let truth = graph.make(subject.op, &operands);
    Some(graph.reinterpret(truth, subject.kind))
}
