//! Atomic updates that a machine lacks, as loops that compare and swap a whole word.

use seaway_ir::{Atomic, AtomicOp, Builder, Hint, Kind, Op, OptLevel, Scalar, Type};

use crate::Machine;

pub(super) fn is_native(Atomic { op, scalar }: Atomic, machine: &Machine) -> bool {
    match op {
        _ if !op.updates() => true,
        _ if scalar.bytes() < 4 => false,
        AtomicOp::Swap | AtomicOp::Add => machine.has_atomic_updates,
        _ => op == AtomicOp::CompareSwap,
    }
}

/// A function of the access's inputs. A byte or a half is a field of the word around it.
pub(super) fn as_loop(atomic: Atomic, machine: &Machine) -> Builder {
    let kind = atomic.kind();
    let bytes = i64::from(atomic.scalar.bytes());
    let word = |op| Atomic { op, scalar: Scalar::unsigned(atomic.scalar.shift().max(2)) };
    let mut build = Builder::new(&Vec::from_iter(atomic.inputs().map(Type::any)), OptLevel::Full);
    let mut address = build.param(0);
    let operand = build.param(atomic.inputs().count() - 1);
    let mut shift = build.constant(Kind::I32, 0);
    let mut mask = build.constant(kind, u64::MAX);
    if bytes < 4 {
        let low = build.op(Op::Truncate, &[address]);
        let offset = build.op_int(Op::And, low, 3);
        let place =
            build.op_int(Op::Xor, offset, if machine.is_big_endian { 4 - bytes } else { 0 });
        shift = build.op_int(Op::Shl, place, 3);
        mask = build.constant(kind, (1 << (8 * bytes)) - 1);
        address = build.op_int(Op::And, address, -4);
    }

    let seen = build.variable(kind);
    let result = build.variable(kind);
    let again = build.label();
    let done = build.label();
    let first = build.atomic(word(AtomicOp::Load), &[address]).unwrap_or(mask);
    build.set(seen, first);
    build.bind_open(again);
    let old = build.get(seen);
    let lowered = build.shr(old, shift);
    let field = build.and(lowered, mask);
    build.set(result, field);
    let wanted = match atomic.op {
        AtomicOp::Add => build.add(field, operand),
        AtomicOp::And => build.and(field, operand),
        AtomicOp::Or => build.or(field, operand),
        AtomicOp::Xor => build.xor(field, operand),
        _ => operand,
    };
    if atomic.op == AtomicOp::CompareSwap {
        let expected = build.and(build.param(1), mask);
        let differs = build.ne(field, expected);
        build.goto_if(differs, Hint::Even, done);
    }
    let flipped = build.xor(field, wanted);
    let change = build.and(flipped, mask);
    let placed = build.shl(change, shift);
    let new = build.xor(old, placed);
    let found = build.atomic(word(AtomicOp::CompareSwap), &[address, old, new]).unwrap_or(old);
    build.set(seen, found);
    let has_lost = build.ne(found, old);
    build.goto_if(has_lost, Hint::Unlikely, again);
    build.seal(again);
    build.bind(done);
    let result = build.get(result);
    build.ret(&[result]);
    build
}
