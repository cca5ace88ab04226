//! Division by a constant, as a multiplication by its reciprocal.
//!
//! The latter is Granlund and Montgomery's, in "Division by Invariant Integers using
//! Multiplication" (1994). A narrow range of dividends allows a shorter form of it.

use seaway_ir::{Graph, Kind, Node, Op};

use crate::Machine;

/// What a division or a remainder comes to without dividing, if there is a way.
pub(super) fn by_constant(graph: &mut Graph, node: Node, machine: &Machine) -> Option<Node> {
    let op = graph.op(node);
    let kind = graph.kind(node);
    let x = graph.input(node, 0);
    let divisor = graph.as_int(graph.input(node, 1))?;
    graph.place_at(node);
    let whole = if matches!(op, Op::Div | Op::Rem) {
        let wide = graph.resize(x, Kind::I64);
        let magnitude = quotient(graph, wide, divisor.unsigned_abs(), machine)?;
        graph.make_with_int(Op::Mul, magnitude, divisor.signum())
    } else {
        let wide = graph.reinterpret(x, Kind::I64);
        unsigned_quotient(graph, wide, kind.unsigned(divisor), machine)?
    };
    let quotient = graph.resize(whole, kind);
    if matches!(op, Op::Div | Op::UDiv) {
        return Some(quotient);
    }
    let product = graph.make_with_int(Op::Mul, quotient, divisor);
    Some(graph.make(Op::Sub, &[x, product]))
}

fn unsigned_quotient(graph: &mut Graph, x: Node, divisor: u64, machine: &Machine) -> Option<Node> {
    if graph.range(x).lo >= 0 {
        return quotient(graph, x, divisor, machine);
    }
    if !(3..1 << 62).contains(&divisor)
        || divisor.is_power_of_two()
        || !machine.does(Op::UMulHigh, Kind::I64)
    {
        return None;
    }
    let (factor, count) = reciprocal(divisor, u64::MAX, 64);
    let high = graph.make_with_int(Op::UMulHigh, x, factor as i64);
    if factor >> 64 == 0 {
        return Some(graph.make_with_int(Op::Shr, high, i64::from(count) - 64));
    }
    // The factor's 65th bit adds the dividend, in a way that cannot carry.
    let difference = graph.make(Op::Sub, &[x, high]);
    let half = graph.make_with_int(Op::Shr, difference, 1);
    let mean = graph.make(Op::Add, &[half, high]);
    Some(graph.make_with_int(Op::Shr, mean, i64::from(count) - 65))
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
    } else if machine.does(Op::MulHigh, Kind::I64) {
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
    let mut count = least;
    let mut factor = (1_u128 << least).div_ceil(divisor);
    loop {
        let excess = factor * divisor - (1 << count);
        if excess * u128::from(largest) < 1 << count {
            return (factor, count);
        }
        count += 1;
        factor = 2 * factor - u128::from(2 * excess >= divisor);
    }
}
