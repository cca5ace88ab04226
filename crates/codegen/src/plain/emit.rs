//! Steps, with their registers filled in, to the calls that make a target write them.

use regalloc2::PReg;
use seaway_ir::{Kind, Op, Scalar, context};
use seaway_object::Endian;
use smallvec::SmallVec;

use super::{Address, Comparison, Plain, Reg, Relation, Source, Step, Test, number};
use crate::backend::Location;
use crate::buffer::Label;
use crate::emit::{Emitter, trap_code};

fn numbers(registers: &[PReg]) -> SmallVec<[Reg; 8]> {
    registers.iter().copied().map(number).collect()
}

fn comparison(Test(relation, constant): Test, registers: &[Reg]) -> Comparison {
    Comparison {
        relation,
        a: registers[0],
        b: constant.map_or_else(|| Source::Register(registers[1]), Source::Immediate),
    }
}

pub(crate) fn emit<B: Plain>(emitter: &mut Emitter<'_, B>, step: Step, registers: &[PReg]) {
    let registers = numbers(registers);
    let (first, last) = (registers[0], registers[registers.len() - 1]);
    let address = |shift, offset| Address {
        base: registers[1],
        index: registers.get(2).map(|&index| (index, shift)),
        offset,
    };
    let second = |source| match source {
        Source::Register(()) => Source::Register(last),
        Source::Immediate(value) => Source::Immediate(value),
        Source::Shifted((), shift, count) => Source::Shifted(last, shift, count),
    };
    match step {
        Step::Compute(op, b) => B::compute(emitter, op, first, registers[1], second(b)),
        Step::Lanes(lanes, b) => B::lanes(emitter, lanes, first, registers[1], second(b)),
        Step::Vector(halves) => B::vector_constant(emitter, first, halves),
        Step::Literal(Op::Int(_, value)) => B::constant(emitter, first, value),
        Step::Literal(Op::Float(_, bits)) => B::float_constant(emitter, first, bits),
        Step::Literal(Op::Address(symbol)) => B::address(emitter, first, symbol),
        Step::Literal(_) => B::copy_register(emitter, first, B::CONTEXT, false),
        Step::Load(scalar, shift, offset) => {
            B::load(emitter, scalar, first, address(shift, offset))
        }
        Step::Store(scalar, shift, offset) => {
            B::store(emitter, scalar, first, address(shift, offset))
        }
        Step::Check(_, test) => B::check(emitter, comparison(test, &registers)),
        Step::Truth(test) => B::choose(emitter, comparison(test, &registers[1..]), first, None),
        Step::Choose(test) => B::choose(
            emitter,
            comparison(test, &registers[3..]),
            first,
            Some([registers[2], registers[1]]),
        ),
    }
}

/// Records what a check compared, and traps.
pub(crate) fn emit_stub<B: Plain>(emitter: &mut Emitter<'_, B>, step: Step, registers: &[PReg]) {
    let Step::Check(kind, test) = step else { return };
    let Comparison { relation, a, b } = comparison(test, &numbers(registers));
    let b = match b {
        Source::Register(b) | Source::Shifted(b, ..) => b,
        Source::Immediate(value) => {
            B::constant(emitter, B::SCRATCH, value);
            B::SCRATCH
        }
    };
    let (value, limit) = if relation == Relation::Below { (a, b) } else { (b, a) };
    B::store(emitter, Scalar::I64, value, Address::at(B::CONTEXT, context::TRAP_VALUE));
    B::store(emitter, Scalar::I64, limit, Address::at(B::CONTEXT, context::TRAP_LIMIT));
    B::trap(emitter, trap_code(kind, emitter.line));
}

pub(crate) fn branch<B: Plain>(
    emitter: &mut Emitter<'_, B>,
    test: Test,
    registers: &[PReg],
    when: bool,
    to: Label,
) {
    let comparison = comparison(test, &numbers(registers));
    B::branch_if(emitter, if when { comparison } else { comparison.negated() }, to);
}

pub(crate) fn copy<B: Plain>(
    emitter: &mut Emitter<'_, B>,
    to: Location,
    from: Location,
    kind: Kind,
) {
    let scalar = match kind {
        Kind::I32 | Kind::I64 | Kind::Ref => Scalar::I64,
        Kind::F32 => Scalar::F32,
        Kind::F64 => Scalar::F64,
        Kind::Vector => Scalar::V128,
    };
    // A single that is passed on the stack lies in the low half of its word.
    let skipped =
        if scalar == Scalar::F32 && emitter.backend.format().endian == Endian::Big { 4 } else { 0 };
    let memory = |location| match location {
        Location::Register(register) => Err(number(register)),
        Location::Frame(offset) | Location::Outgoing(offset) => {
            Ok(B::slot(emitter, offset + skipped, false))
        }
        Location::Incoming(offset) => Ok(B::slot(emitter, offset + skipped, true)),
    };
    match (memory(to), memory(from)) {
        (Err(to), Err(from)) => B::copy_register(emitter, to, from, !kind.is_general()),
        (Err(to), Ok(from)) => B::load(emitter, scalar, to, from),
        (Ok(to), Err(from)) => B::store(emitter, scalar, from, to),
        (Ok(_), Ok(_)) => unreachable!("a copy has a register on one side"),
    }
}
