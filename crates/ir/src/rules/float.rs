//! Rules for floats. Each is exact: NaN, the infinities and the sign of zero are all kept.

use super::{require, rules};
use crate::{Graph, Kind, Node, Op};

/// The bits of a double that hold its fraction.
const FRACTION: u64 = (1 << 52) - 1;

rules! { |g, s|
    SCALE {
        "x * 1 = x / 1 = x" => (as_float(g, s.b)? == 1.0).then_some(s.a),
        "x * 2 = x + x" => {
            require(s.op == Op::FMul && as_float(g, s.b)? == 2.0)?;
            Some(g.make(Op::FAdd, &[s.a, s.a]))
        },
        "x / 2^n = x * 2^-n" => {
            let divisor = as_float(g, s.b)?;
            require(s.op == Op::FDiv && divisor.to_bits() & FRACTION == 0)?;
            require(divisor.is_normal() && divisor.recip().is_normal())?;
            let factor = g.constant(Kind::Float, divisor.recip().to_bits());
            Some(g.make(Op::FMul, &[s.a, factor]))
        },
    }
    UNARY {
        "--x = x" => (s.op == Op::FNeg && g.op(s.a) == Op::FNeg).then(|| g.input(s.a, 0)),
        "narrow(widen(x)) = x" => {
            (s.op == Op::Narrow && g.op(s.a) == Op::Widen).then(|| g.input(s.a, 0))
        },
        "widen(narrow(k)) = k rounded" => {
            require(s.op == Op::Widen && g.op(s.a) == Op::Narrow)?;
            let rounded = f64::from(as_float(g, g.input(s.a, 0))? as f32);
            Some(g.constant(Kind::Float, rounded.to_bits()))
        },
    }
}

fn as_float(graph: &Graph, node: Node) -> Option<f64> {
    if let Op::Float(bits) = graph.op(node) { Some(f64::from_bits(bits)) } else { None }
}
