//! Division by a constant, as a multiplication by its reciprocal.
//!
//! The method is Granlund and Montgomery's, in "Division by Invariant Integers using
//! Multiplication" (1994). A narrow range of dividends allows a shorter form of it.

use seaway_ir::{Graph, Node, Op, Rewriter};

use crate::Machine;

/// Rewrites a `Div` or a `Rem`, if its divisor is a constant.
pub(super) fn by_constant(rewriter: &mut Rewriter<'_>, node: Node, machine: &Machine) {
    let graph = &mut *rewriter.graph;
    let dividend = graph.input(node, 0);
    let Some(divisor) = graph.as_int(graph.input(node, 1)) else { return };
    graph.current_line = graph.line(node);
    let size = divisor.unsigned_abs();
    let Some(quotient) = quotient(graph, dividend, size, machine) else { return };
    let result = if graph.op(node) == Op::Div {
        graph.make_with_int(Op::Mul, quotient, divisor.signum())
    } else {
        let product = graph.make_with_int(Op::Mul, quotient, size as i64);
        graph.make(Op::Sub, &[dividend, product])
    };
    rewriter.replace(node, result);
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
fn reciprocal(divisor: u64, largest: u64, least: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut count = least;
    loop {
        let factor = (1_u128 << count).div_ceil(divisor);
        let excess = factor * divisor - (1 << count);
        if excess * u128::from(largest) < 1 << count {
            return (factor, count);
        }
        count += 1;
    }
}
