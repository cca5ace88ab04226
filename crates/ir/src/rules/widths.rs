//! Rules for extensions, truncations and casts.

use super::{require, rules};
use crate::{Graph, Kind, Node, Op, Range};

rules! { |g, s|
    EXTEND {
        "extend(x) = x, for x that fits" => {
            let Op::Extend(scalar) = s.op else { return None };
            let fits = g.range(s.a).within(scalar.ty().range());
            (fits || 8 * scalar.bytes() >= s.kind.bits()).then_some(s.a)
        },
        "extend(wider extend(x)) = extend(x)" => {
            let (Op::Extend(outer), Op::Extend(inner)) = (s.op, g.op(s.a)) else { return None };
            (inner.bytes() >= outer.bytes()).then(|| g.make(s.op, &[g.input(s.a, 0)]))
        },
    }
    WIDEN {
        "sext(x) = zext(x), for x >= 0" => {
            require(s.op == Op::SignExtend && g.range(s.a).lo >= 0)?;
            Some(g.make(Op::ZeroExtend, &[s.a]))
        },
        "sext(trunc(x)) = x, for x that fits" => {
            let x = g.as_unary(s.a, Op::Truncate)?;
            let fitting = match s.op {
                Op::SignExtend => Kind::I32.range(),
                _ => Range::new(0, u32::MAX.into()),
            };
            g.range(x).within(fitting).then_some(x)
        },
        "sext(x + k) = sext(x) + k, if that cannot wrap" => {
            let (x, k) = g.as_binary_with_int(s.a, Op::Add)?;
            let Range { lo, hi, .. } = g.range(x);
            let floor = if s.op == Op::SignExtend { i32::MIN.into() } else { 0 };
            require(lo + k >= floor && hi + k <= i32::MAX.into())?;
            let wide = g.make(Op::SignExtend, &[x]);
            Some(g.make_with_int(Op::Add, wide, k))
        },
    }
    TRUNCATE {
        "trunc(sext(x)) = x" => unextended(g, s.a),
        "trunc(sext(x) + sext(y)) = x + y, and so for all that carries upward" => {
            let op = g.op(s.a);
            require(op.associates() || op == Op::Sub)?;
            let is_narrow = |&input: &Node| g.as_int(input).is_some() || unextended(g, input).is_some();
            require(g.inputs(s.a).iter().all(is_narrow))?;
            let operands = [0, 1].map(|at| g.make(Op::Truncate, &[g.input(s.a, at)]));
            Some(g.make(op, &operands))
        },
        "trunc(x & mask) = trunc(x), if that keeps its bits" => {
            let (x, mask) = g.as_binary_with_int(s.a, Op::And)?;
            (mask as u32 == u32::MAX).then(|| g.make(Op::Truncate, &[x]))
        },
    }
    BITCAST {
        "a cast to its own kind is the value" => (s.op == Op::Bitcast(s.kind)).then_some(s.a),
        "two casts are one" => {
            matches!(g.op(s.a), Op::Bitcast(_)).then(|| g.make(s.op, &[g.input(s.a, 0)]))
        },
    }
}

/// The 32-bit integer that a value is an extension of.
pub(super) fn unextended(graph: &Graph, value: Node) -> Option<Node> {
    matches!(graph.op(value), Op::SignExtend | Op::ZeroExtend).then(|| graph.input(value, 0))
}

/// A value that is zero just when this one is, and is nearer to where that is decided.
pub(super) fn same_truth(graph: &Graph, value: Node) -> Option<Node> {
    match graph.op(value) {
        Op::SignExtend | Op::ZeroExtend => Some(graph.input(value, 0)),
        Op::Truncate => {
            Some(graph.input(value, 0)).filter(|&x| graph.range(x).within(Kind::I32.range()))
        }
        _ => graph.as_binary_with_int(value, Op::Ne).filter(|&(_, k)| k == 0).map(|(x, _)| x),
    }
}
