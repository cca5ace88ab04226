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
            let is_normal = |x: f64| if s.kind == Kind::F32 { (x as f32).is_normal() } else { x.is_normal() };
            require(is_normal(divisor) && is_normal(divisor.recip()))?;
            let factor = g.float(s.kind, divisor.recip());
            Some(g.make(Op::FMul, &[s.a, factor]))
        },
    }
    NEGATE {
        "--x = x" => g.as_unary(s.a, Op::FNeg),
    }
    NARROW {
        "narrow(widen(x)) = x" => g.as_unary(s.a, Op::Widen),
        // A double has more than twice a single's digits, so rounding twice does no harm.
        "one operation on singles needs no doubles" => {
            use Op::*;
            let op = g.op(s.a);
            require(matches!(op, FAdd | FSub | FMul | FDiv | FSqrt | FNeg | FAbs | Floor | Ceil))?;
            on_singles(g, op, g.inputs(s.a).to_vec())
        },
    }
    COMPARE {
        "singles compare as their doubles do" => {
            let truth = on_singles(g, s.op, s.inputs.to_vec())?;
            Some(g.make(Op::ZeroExtend, &[truth]))
        },
    }
}

/// An operation on doubles that singles hold exactly, as one on those singles.
fn on_singles(graph: &mut Graph, op: Op, mut operands: Vec<Node>) -> Option<Node> {
    let is_single = |&value: &Node| {
        let is_exact = as_float(graph, value).is_some_and(|k| f64::from(k as f32) == k);
        graph.op(value) == Op::Widen || is_exact && graph.kind(value) == Kind::F64
    };
    require(operands.iter().all(is_single))?;
    for operand in &mut operands {
        *operand = graph.make(Op::Narrow, &[*operand]);
    }
    Some(graph.make(op, &operands))
}

fn as_float(graph: &Graph, node: Node) -> Option<f64> {
    match graph.op(node) {
        Op::Float(Kind::F32, bits) => Some(f32::from_bits(bits as u32).into()),
        Op::Float(_, bits) => Some(f64::from_bits(bits)),
        _ => None,
    }
}
