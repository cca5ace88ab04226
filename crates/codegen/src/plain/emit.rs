//! Steps, with their registers filled in, to the calls that make a target write them.

use regalloc2::PReg;
use seaway_ir::{Kind, Op, Scalar, SlotId, context};
use seaway_object::Endian;
use smallvec::SmallVec;

use super::{
    Address, Arms, Comparison, Mode, Operation, Plain, Reg, Relation, Source, StackPlace, Step,
    Test, number,
};
use crate::backend::{Encoding, Location};
use crate::buffer::Label;
use crate::emit::{Emitter, trap_code};

/// No guard below a stack is smaller.
const PAGE: i32 = 4096;
/// A larger frame is [probed](probe). A call touches nothing, so a caller's frame and a leaf's
/// together must not span a page.
pub(crate) const MAX_UNPROBED_BYTES: u32 = PAGE as u32 / 2;

impl<B: Plain> Encoding for B {
    fn emit(emitter: &mut Emitter<'_, B>, step: &Step, registers: &[PReg]) {
        let registers = numbers(registers);
        let first = registers.first().copied().unwrap_or_default();
        let last = registers.last().copied().unwrap_or_default();
        let address = |emitter: &Emitter<'_, B>, mode| match mode {
            Mode::InSlot(slot, offset) => start_of(emitter, slot).plus(offset),
            Mode::Registers(shift, offset) => {
                let index = registers.get(2).map(|&index| (index, shift));
                Address { base: registers[1], index, offset }
            }
        };
        let second = |source| match source {
            Source::Register(()) => Source::Register(last),
            Source::Immediate(value) => Source::Immediate(value),
            Source::Shifted((), shift, count) => Source::Shifted(last, shift, count),
        };
        match *step {
            Step::Compute(op, b) => B::compute(emitter, op, first, registers[1], second(b)),
            Step::Lanes(lanes, b) => B::lanes(emitter, lanes, first, registers[1], second(b)),
            Step::Vector(halves) => B::vector_constant(emitter, first, halves),
            Step::Literal(Op::Int(_, value)) => B::constant(emitter, first, value),
            Step::Literal(Op::Float(kind, bits)) => B::float_constant(emitter, first, kind, bits),
            Step::Literal(Op::Address(symbol)) => B::address(emitter, first, symbol),
            Step::Literal(Op::ThreadAddress(symbol)) => B::thread_address(emitter, first, symbol),
            Step::Literal(_) => B::copy_register(emitter, first, B::CONTEXT, false),
            Step::InSlot(slot, align, offset) => point_into(emitter, first, slot, align, offset),
            Step::Load(scalar, kind, mode) => {
                let load = if kind == Kind::I32 { B::load_word } else { B::load };
                load(emitter, scalar, first, address(emitter, mode));
            }
            Step::Store(scalar, mode) => B::store(emitter, scalar, first, address(emitter, mode)),
            Step::CompareSwap(kind) => {
                B::compare_swap(emitter, kind, std::array::from_fn(|at| registers[at]))
            }
            Step::Fence => B::fence(emitter),
            Step::Own(number, constant) => B::emit_own(emitter, number, constant, &registers),
            Step::Check(_, test) => B::check(emitter, comparison(test, &registers)),
            Step::Truth(test) => B::truth(emitter, comparison(test, &registers[1..]), first),
            Step::Choose(kind, test) => {
                let arms = Arms { kind, then: registers[2], otherwise: registers[1] };
                B::choose(emitter, comparison(test, &registers[3..]), first, arms);
            }
        }
    }

    /// Records what a check compared, and traps.
    fn emit_stub(emitter: &mut Emitter<'_, B>, step: &Step, registers: &[PReg]) {
        let Step::Check(code, test) = *step else { return };
        if !emitter.has_context() {
            return B::halt(emitter);
        }
        let Comparison { relation, a, b, .. } = comparison(test, &numbers(registers));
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
        B::trap(emitter, trap_code(code, emitter.line));
    }

    fn branch(
        emitter: &mut Emitter<'_, B>,
        test: &Test,
        registers: &[PReg],
        when: bool,
        to: Label,
    ) {
        let comparison = comparison(*test, &numbers(registers));
        B::branch_if(emitter, if when { comparison } else { comparison.negated() }, to);
    }

    fn copy(emitter: &mut Emitter<'_, B>, to: Location, from: Location, kind: Kind) {
        let scalar = if kind.is_general() { Scalar::I64 } else { Scalar::of(kind) };
        // A single that is passed on the stack lies in the low half of its word.
        let is_last_half = kind == Kind::F32 && emitter.backend.format().endian == Endian::Big;
        let address = |place| B::locate(emitter, place).plus(if is_last_half { 4 } else { 0 });
        match [to, from].map(|location| StackPlace::of(location).map(address)) {
            [Err(to), Err(from)] => B::copy_register(emitter, to, from, !kind.is_general()),
            [Err(to), Ok(from)] => B::load(emitter, scalar, to, from),
            [Ok(to), Err(from)] => B::store(emitter, scalar, from, to),
            [Ok(_), Ok(_)] => unreachable!("a copy has a register on one side"),
        }
    }

    fn stack_address(emitter: &mut Emitter<'_, B>, to: PReg, of: Location) {
        let Ok(place) = StackPlace::of(of) else { unreachable!("a register has no address") };
        let Address { base, offset, .. } = B::locate(emitter, place);
        B::point_at(emitter, number(to), base, offset);
    }
}

fn numbers(registers: &[PReg]) -> SmallVec<[Reg; 8]> {
    registers.iter().copied().map(number).collect()
}

fn comparison(Test { relation, kind, constant }: Test, registers: &[Reg]) -> Comparison {
    let b = constant.map_or_else(|| Source::Register(registers[1]), Source::Immediate);
    Comparison { relation, kind, a: registers[0], b }
}

fn start_of<B: Plain>(emitter: &Emitter<'_, B>, slot: SlotId) -> Address {
    B::locate(emitter, StackPlace::Frame(emitter.frame.slots[slot] as i32))
}

/// A slot that is more aligned than the stack begins at the first fitting address of its room.
fn point_into<B: Plain>(
    emitter: &mut Emitter<'_, B>,
    to: Reg,
    slot: SlotId,
    align: u32,
    offset: i32,
) {
    let start = start_of(emitter, slot);
    if align <= B::STACK_ALIGN {
        return B::point_at(emitter, to, start.base, start.offset + offset);
    }
    B::point_at(emitter, to, start.base, start.offset + (align - B::STACK_ALIGN) as i32);
    let and = Operation { op: Op::And, kind: Kind::I64 };
    B::compute(emitter, and, to, to, Source::Immediate(-i64::from(align)));
    if offset != 0 {
        B::point_at(emitter, to, to, offset);
    }
}

/// Touches each page between the stack pointer and its `goal`, from the top, so that the move there
/// cannot leap a guard. `touch` reads the stack where a register points.
pub(crate) fn probe<B: Plain>(
    emitter: &mut Emitter<'_, B>,
    [stack, goal, cursor]: [Reg; 3],
    touch: fn(&mut Emitter<'_, B>, Reg),
) {
    let again = emitter.buffer.label();
    B::point_at(emitter, cursor, stack, 0);
    emitter.buffer.bind(again);
    touch(emitter, cursor);
    B::point_at(emitter, cursor, cursor, -PAGE);
    B::branch_if(emitter, Comparison::new(cursor, Relation::Above, Source::Register(goal)), again);
}
