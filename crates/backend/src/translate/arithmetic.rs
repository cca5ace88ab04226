//! The builder's arithmetic, which is defined for all operands, out of the graph's, which is not.

use seaway_ir::{Builder, Hint, Kind, Node, Op, Scalar, TrapCode};

use crate::Checked;

pub(super) fn compute(build: &mut Builder, op: Op, operands: &[Node]) -> Node {
    match (op, operands) {
        (Op::Sub, &[value]) => {
            let zero = build.constant(build.kind(value), 0);
            build.sub(zero, value)
        }
        (Op::Xor, &[value]) => build.op_int(Op::Xor, value, -1),
        (_, &[a, b]) if op.divides() => divide(build, op, a, b),
        _ if op.compares() => {
            let truth = build.op(op, operands);
            build.reinterpret(truth, Kind::I32)
        }
        _ => build.op(op, operands),
    }
}

fn divide(build: &mut Builder, op: Op, a: Node, mut b: Node) -> Node {
    let kind = build.kind(b);
    if build.range(b).contains(0) {
        let is_zero = build.op_int(Op::Eq, b, 0);
        trap_if(build, is_zero);
    }
    if matches!(op, Op::Div | Op::Rem) && build.range(b).contains(-1) {
        let is_minus_one = build.op_int(Op::Eq, b, -1);
        if op == Op::Div {
            let is_least = build.op_int(Op::Eq, a, kind.range().lo);
            let overflows = build.and(is_minus_one, is_least);
            trap_if(build, overflows);
        } else {
            let one = build.constant(kind, 1);
            b = build.select(is_minus_one, one, b);
        }
    }
    build.divide(op, a, b)
}

fn trap_if(build: &mut Builder, condition: Node) {
    let failed = build.label();
    let next = build.label();
    build.branch_hinted(condition, Hint::Unlikely, failed, next);
    build.bind(failed);
    build.trap(TrapCode::DIVISION);
    build.bind(next);
}

/// The operands are the operation's two, and its wrapped result.
pub(super) fn overflows(build: &mut Builder, op: Checked, operands: &[Node]) -> Node {
    let [a, b, result] = [0, 1, 2].map(|at| operands[at]);
    let truth = match (op, build.kind(a)) {
        (Checked::UnsignedAdd, _) => build.below(result, a),
        (Checked::UnsignedSub, _) => build.below(a, b),
        // The result has moved away from the first operand in the wrong direction.
        (Checked::Add | Checked::Sub, _) => {
            let has_fallen =
                if op == Checked::Add { build.lt(result, a) } else { build.lt(a, result) };
            let should_fall = build.op_int(Op::Lt, b, 0);
            build.xor(has_fallen, should_fall)
        }
        (_, Kind::I32) => {
            let extension = if op == Checked::Mul { Op::SignExtend } else { Op::ZeroExtend };
            let [a, b, wrapped] = [a, b, result].map(|value| build.op(extension, &[value]));
            let exact = build.mul(a, b);
            build.ne(exact, wrapped)
        }
        (Checked::Mul, _) => {
            let high = build.op(Op::MulHigh, &[a, b]);
            let sign = build.op_int(Op::Sar, result, 63);
            build.ne(high, sign)
        }
        (Checked::UnsignedMul, _) => {
            let high = build.op(Op::UMulHigh, &[a, b]);
            build.op_int(Op::Ne, high, 0)
        }
    };
    build.reinterpret(truth, Kind::I32)
}

pub(super) fn convert(build: &mut Builder, value: Node, to: Scalar, is_signed: bool) -> Node {
    let kind = if to.kind().is_int() && to.bytes() < 8 { Kind::I32 } else { to.kind() };
    let op = match (build.kind(value), kind) {
        _ if to.bytes() < 4 => {
            let word = build.reinterpret(value, Kind::I32);
            return build.op(Op::Extend(to), &[word]);
        }
        (from, _) if from == kind => return value,
        (Kind::I64, Kind::I32) => Op::Truncate,
        (Kind::I32, Kind::I64) if is_signed => Op::SignExtend,
        (Kind::I32, Kind::I64) => Op::ZeroExtend,
        (Kind::F64, Kind::F32) => Op::Narrow,
        (Kind::F32, Kind::F64) => Op::Widen,
        _ if kind.is_int() => return saturate(build, value, kind, is_signed),
        _ if is_signed => Op::ToFloat(kind),
        _ => Op::UnsignedToFloat(kind),
    };
    build.op(op, &[value])
}

fn saturate(build: &mut Builder, float: Node, kind: Kind, is_signed: bool) -> Node {
    let limit = 2_f64.powi(kind.bits() as i32 - i32::from(is_signed));
    let (op, floor, least) = match is_signed {
        true => (Op::ToInt(kind), -limit, kind.range().lo),
        false => (Op::ToUnsigned(kind), 0.0, 0),
    };
    let [floor, limit] = [floor, limit].map(|bound| {
        let double = build.float(bound);
        convert(build, double, Scalar::of(build.kind(float)), true)
    });
    let mut result = build.op(op, &[float]);
    for (test, operands, instead) in [
        (Op::FLe, [float, floor], least),
        (Op::FLe, [limit, float], !least),
        (Op::FNe, [float, float], 0),
    ] {
        let holds = build.op(test, &operands);
        let instead = build.constant(kind, instead as u64);
        result = build.select(holds, instead, result);
    }
    result
}
