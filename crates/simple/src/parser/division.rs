//! Simple's division, which never faults: `x / 0` is 0, `x % 0` is `x`, and the least integer
//! over -1 wraps.

use seaway_ir::{Builder, Kind, Node, Op, evaluate};

/// Divides by 1 in place of 0 and -1, and then mends the result.
pub(super) fn divide(build: &mut Builder, op: Op, x: Node, divisor: Node) -> Node {
    let zero = build.int(0);
    let one = build.int(1);
    let negated = build.sub(zero, divisor);
    let is_special = build.below_eq(negated, one);
    let safe = build.select(is_special, one, divisor);
    let usual = build.op(op, &[x, safe]);
    let sign = build.op_int(Op::Sar, divisor, 63);
    let parts = match op {
        Op::Div => [build.sub(zero, x), sign],
        _ => [x, build.op_int(Op::Xor, sign, -1)],
    };
    let special = build.op(Op::And, &parts);
    build.select(is_special, special, usual)
}

/// The same of two constants.
pub(super) fn quotient(op: Op, x: u64, divisor: u64) -> u64 {
    // Only the least integer over -1 is left, which is itself.
    let special = if (op == Op::Div) == (divisor != 0) { x } else { 0 };
    evaluate(op, Kind::I64, x, divisor).unwrap_or(special)
}
