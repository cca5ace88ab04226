//! Rules for masks, shifts and rotations.

use super::{Subject, either_way, merge_constants, require, rules};
use crate::{Graph, Node, Op};

rules! { |g, s|
    AND {
        "x & x = x" => (s.a == s.b).then_some(s.a),
        "x & k = x, if k clears no bit that can be set" => {
            (s.k? as u64 | g.range(s.a).known_zeros() == u64::MAX).then_some(s.a)
        },
        "(x & j) & k = x & (j & k)" => merge_constants(g, s),
        "(x | y) & k = x & k, if y has no bit of k" => {
            let mask = s.k? as u64;
            let (p, q) = g.as_binary(s.a, Op::Or).or(g.as_binary(s.a, Op::Xor))?;
            let x = either_way(p, q, |x, y| (mask & !g.range(y).known_zeros() == 0).then_some(x))?;
            Some(g.make(Op::And, &[x, s.b]))
        },
        "extend(x) & k = x & k, for k within the width" => {
            let Op::Extend(scalar) = g.op(s.a) else { return None };
            require((s.k? as u64).unbounded_shr(8 * scalar.bytes()) == 0)?;
            Some(g.make(Op::And, &[g.input(s.a, 0), s.b]))
        },
    }
    OR_XOR {
        "x | 0 = x ^ 0 = x" => (s.k? == 0).then_some(s.a),
        "x | x = x" => (s.op == Op::Or && s.a == s.b).then_some(s.a),
        "x ^ x = 0" => (s.op == Op::Xor && s.a == s.b).then(|| g.int_like(s.a, 0)),
        "(x | j) | k = x | (j | k), and so for ^" => merge_constants(g, s),
        "x & y | x & z = x & (y | z), and so for ^" => {
            let (p, q) = g.as_binary(s.a, Op::And)?;
            let (r, t) = g.as_binary(s.b, Op::And)?;
            either_way(p, q, |x, y| {
                let z = either_way(r, t, |same, z| (same == x).then_some(z))?;
                let rest = g.make(s.op, &[y, z]);
                Some(g.make(Op::And, &[x, rest]))
            })
        },
        "x << n | x >> (width - n) = rotate(x, n)" => {
            either_way(s.a, s.b, |left, right| rotation(g, s, left, right))
        },
    }
    SHIFT {
        "a constant count is below the width" => {
            let count = s.k? & (s.width() - 1);
            require(count != s.k? || g.kind(s.b) != s.kind)?;
            Some(g.make_with_int(s.op, s.a, count))
        },
        "x << 0 = x" => (s.k? == 0).then_some(s.a),
        "x << (y & 63) = x << y" => {
            let (y, mask) = g.as_binary_with_int(s.b, Op::And)?;
            (!mask & (s.width() - 1) == 0).then(|| g.make(s.op, &[s.a, y]))
        },
        "a count needs no extension" => {
            require(matches!(g.op(s.b), Op::SignExtend | Op::ZeroExtend | Op::Truncate | Op::Extend(_)))?;
            Some(g.make(s.op, &[s.a, g.input(s.b, 0)]))
        },
        "(x << j) << k = x << (j + k)" => {
            let (x, j) = g.as_binary_with_int(s.a, s.op)?;
            let total = (j & (s.width() - 1)) + s.k?;
            (total < s.width()).then(|| g.make_with_int(s.op, x, total))
        },
        "(x << k) >> k = x & mask" => {
            let (x, count) = g.as_binary_with_int(s.a, Op::Shl)?;
            require(s.op == Op::Shr && count == s.k?)?;
            Some(g.make_with_int(Op::And, x, (s.kind.unsigned(-1) >> count) as i64))
        },
        "a shift of what has no sign brings in zeros" => {
            (s.op == Op::Sar && g.range(s.a).lo >= 0).then(|| g.make(Op::Shr, &[s.a, s.b]))
        },
    }
}

fn rotation(graph: &mut Graph, subject: &Subject<'_>, left: Node, right: Node) -> Option<Node> {
    let (value, up) = graph.as_binary(left, Op::Shl)?;
    let (_, down) = graph.as_binary(right, Op::Shr).filter(|&(other, _)| other == value)?;
    let is_whole_turn = |count: i64| count & (subject.width() - 1) == 0;
    let completes = |count: Node, rest: Node| {
        let (whole, taken) = graph.as_binary(rest, Op::Sub)?;
        require(taken == count && is_whole_turn(graph.as_int(whole)?))
    };
    match (graph.as_int(up), graph.as_int(down)) {
        (Some(j), Some(k)) => require(!is_whole_turn(j) && is_whole_turn(j.wrapping_add(k)))?,
        // A count of zero makes both parts the value itself.
        _ => require(subject.op == Op::Or).and(completes(up, down).or(completes(down, up)))?,
    }
    Some(graph.make(Op::Rotate, &[value, up]))
}
