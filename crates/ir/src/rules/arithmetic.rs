//! Rules for integer sums, products and quotients.

use super::{either_way, exact_log2, merge_constants, require, rules};
use crate::{Graph, Node, Op, Range};

rules! { |g, s|
    ADD {
        "x + 0 = x" => (s.k? == 0).then_some(s.a),
        "(x + j) + k = x + (j + k)" => merge_constants(g, s),
        "x + x = x << 1" => (s.a == s.b).then(|| g.make_with_int(Op::Shl, s.a, 1)),
        "(j - x) + k = (j + k) - x" => {
            let (j, x) = g.as_binary(s.a, Op::Sub)?;
            let sum = g.int_like(x, g.as_int(j)?.wrapping_add(s.k?));
            Some(g.make(Op::Sub, &[sum, x]))
        },
        "(x - y) + y = x" => either_way(s.a, s.b, |difference, y| {
            g.as_binary(difference, Op::Sub).filter(|&(_, taken)| taken == y).map(|(x, _)| x)
        }),
        "x + (0 - y) = x - y" => either_way(s.a, s.b, |x, negation| {
            let y = negated(g, negation)?;
            Some(g.make(Op::Sub, &[x, y]))
        }),
    }
    SUB {
        "x - k = x + -k" => Some(g.make_with_int(Op::Add, s.a, s.k?.wrapping_neg())),
        "(x + j) - (x + k) = j - k" => {
            let (x, j) = g.as_offset(s.a);
            let (y, k) = g.as_offset(s.b);
            (x == y).then(|| g.int_like(x, j.wrapping_sub(k)))
        },
        "j - (x + k) = (j - k) - x" => {
            let (x, k) = g.as_binary_with_int(s.b, Op::Add)?;
            let difference = g.int_like(x, g.as_int(s.a)?.wrapping_sub(k));
            Some(g.make(Op::Sub, &[difference, x]))
        },
        "(x + y) - y = x" => {
            let (x, y) = g.as_binary(s.a, Op::Add)?;
            either_way(x, y, |x, y| (y == s.b).then_some(x))
        },
        "x - (0 - y) = x + y" => {
            let y = negated(g, s.b)?;
            Some(g.make(Op::Add, &[s.a, y]))
        },
        "x - x / y * y = x % y" => {
            let (p, q) = g.as_binary(s.b, Op::Mul)?;
            either_way(p, q, |quotient, y| {
                require(g.as_binary(quotient, Op::Div)? == (s.a, y))?;
                Some(g.make(Op::Rem, &[s.a, y]))
            })
        },
    }
    MUL {
        "x * 2^n = x << n" => Some(g.make_with_int(Op::Shl, s.a, exact_log2(s.kind, s.k?)?)),
        "x * -1 = 0 - x" => (s.k? == -1).then(|| negate(g, s.a)),
        "(x * j) * k = x * (j * k)" => merge_constants(g, s),
    }
    DIV {
        "x / 1 = x" => (s.k? == 1).then_some(s.a),
        "x / -1 = 0 - x" => (s.k? == -1).then(|| negate(g, s.a)),
        "x / 2^n = x >> n, for x >= 0" => {
            require(g.range(s.a).lo >= 0 && s.k? > 0)?;
            Some(g.make_with_int(Op::Shr, s.a, exact_log2(s.kind, s.k?)?))
        },
        "x / 2^n = x >> n, for a multiple of it" => {
            let count = exact_log2(s.kind, s.k.filter(|&k| k > 0)?)?;
            require(i64::from(g.range(s.a).low_zeros) >= count)?;
            Some(g.make_with_int(Op::Sar, s.a, count))
        },
    }
    REM {
        "x % k = x, for 0 <= x < k" => {
            require(s.k? > 0)?;
            g.range(s.a).within(Range::new(0, s.k? - 1)).then_some(s.a)
        },
        "x % 2^n = x & (2^n - 1), for x >= 0" => {
            require(g.range(s.a).lo >= 0)?;
            exact_log2(s.kind, s.k?)?;
            Some(g.make_with_int(Op::And, s.a, s.k?.wrapping_sub(1)))
        },
    }
    UNSIGNED_DIVISION {
        "x / 2^n = x >> n, and x % 2^n = x & (2^n - 1), without signs" => {
            let count = exact_log2(s.kind, s.k?)?;
            Some(match s.op {
                Op::UDiv => g.make_with_int(Op::Shr, s.a, count),
                _ => g.make_with_int(Op::And, s.a, s.k?.wrapping_sub(1)),
            })
        },
    }
}

fn negate(graph: &mut Graph, x: Node) -> Node {
    let zero = graph.int_like(x, 0);
    graph.make(Op::Sub, &[zero, x])
}

/// The `x` of `0 - x`.
fn negated(graph: &Graph, node: Node) -> Option<Node> {
    let (zero, x) = graph.as_binary(node, Op::Sub)?;
    (graph.as_int(zero)? == 0).then_some(x)
}
