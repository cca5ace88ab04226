//! Division that cannot fault, and division by a constant as a multiplication by its reciprocal.
//!
//! The latter is Granlund and Montgomery's, in "Division by Invariant Integers using
//! Multiplication" (1994). A narrow range of dividends allows a shorter form of it.

use seaway_ir::{Graph, Node, Op, OptLevel, Rewriter};

use crate::Machine;

/// Rewrites a `Div` or a `Rem`, if it needs that.
pub(super) fn lower(rewriter: &mut Rewriter<'_>, node: Node, level: OptLevel, machine: &Machine) {
    let graph = &mut *rewriter.graph;
    let (op, dividend, divisor) = (graph.op(node), graph.input(node, 0), graph.input(node, 1));
    graph.current_line = graph.line(node);
    let constant = graph.as_int(divisor).filter(|_| level == OptLevel::Full);
    let range = graph.range(divisor);
    if let Some(result) = constant.and_then(|k| by_constant(graph, op, dividend, k, machine)) {
        rewriter.replace(node, result);
    } else if !machine.has_total_division && (range.contains(0) || range.contains(-1)) {
        let result = guarded(graph, op, dividend, divisor);
        rewriter.replace(node, result);
    }
}

/// Divides by 1 in place of 0 and -1, on which machines fault, and then mends the result.
fn guarded(graph: &mut Graph, op: Op, x: Node, divisor: Node) -> Node {
    let [one, two, all] = [1, 2, -1].map(|value| graph.int(value));
    let successor = graph.add(Op::Add, &[divisor, one]);
    let is_special = graph.add(Op::Below, &[successor, two]);
    let safe = graph.add(Op::Select, &[is_special, one, divisor]);
    let special = match op {
        Op::Div => graph.add(Op::Mul, &[x, divisor]),
        _ => {
            let mask = graph.add(Op::Xor, &[divisor, all]);
            graph.add(Op::And, &[x, mask])
        }
    };
    let usual = graph.add(op, &[x, safe]);
    graph.add(Op::Select, &[is_special, special, usual])
}

fn by_constant(
    graph: &mut Graph,
    op: Op,
    x: Node,
    divisor: i64,
    machine: &Machine,
) -> Option<Node> {
    let quotient = quotient(graph, x, divisor.unsigned_abs(), machine)?;
    if op == Op::Div {
        return Some(graph.make_with_int(Op::Mul, quotient, divisor.signum()));
    }
    let product = graph.make_with_int(Op::Mul, quotient, divisor.abs());
    Some(graph.make(Op::Sub, &[x, product]))
}

fn quotient(graph: &mut Graph, x: Node, divisor: u64, machine: &Machine) -> Option<Node> {
    if divisor < 2 || divisor > i64::MAX as u64 {
        return None;
    }
    let range = graph.range(x);
    if divisor.is_power_of_two() {
        // A negative dividend is raised by `divisor - 1`, so that the shift rounds toward zero.
        let count = i64::from(divisor.trailing_zeros());
        let sign = if count == 1 { x } else { graph.make_with_int(Op::Sar, x, 63) };
        let bias = graph.make_with_int(Op::Shr, sign, 64 - count);
        let raised = graph.make(Op::Add, &[x, bias]);
        return Some(graph.make_with_int(Op::Sar, raised, count));
    }

    let largest = range.lo.unsigned_abs().max(range.hi.unsigned_abs());
    let (factor, count) = reciprocal(divisor, largest, 0);
    let rounded_down = if factor * u128::from(largest) <= i64::MAX as u128 && count < 64 {
        let product = graph.make_with_int(Op::Mul, x, factor as i64);
        graph.make_with_int(Op::Sar, product, count.into())
    } else if machine.has_mul_high {
        let (factor, count) = reciprocal(divisor, largest, 64);
        let mut high = graph.make_with_int(Op::MulHigh, x, factor as i64);
        if (factor as i64) < 0 {
            high = graph.make(Op::Add, &[high, x]);
        }
        graph.make_with_int(Op::Sar, high, i64::from(count) - 64)
    } else {
        return None;
    };
    let sign = graph.make_with_int(Op::Sar, x, 63);
    Some(graph.make(Op::Sub, &[rounded_down, sign]))
}

/// The least `count` from `least` on, and its factor, for which `x * factor >> count` is
/// `x / divisor` whenever `x` is at most `largest`. The divisor is no power of two.
pub(crate) fn reciprocal(divisor: u64, largest: u64, least: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let (mut count, mut factor) = (least, (1_u128 << least).div_ceil(divisor));
    loop {
        let excess = factor * divisor - (1 << count);
        if excess * u128::from(largest) < 1 << count {
            return (factor, count);
        }
        (count, factor) = (count + 1, 2 * factor - u128::from(2 * excess >= divisor));
    }
}
