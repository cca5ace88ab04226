//! What machines share whose instructions work on registers, and touch memory only to move values.
//!
//! Their selection is all here, and makes [`Step`]s. A target says which constants fit its
//! instructions, and writes each step as one instruction or a few.

mod emit;
mod select;
pub(crate) mod table;

pub(crate) use emit::{branch, copy, emit, emit_stub};
pub(crate) use select::{is_extended, select, select_branch, select_literal};

use regalloc2::{PReg, PRegSet, RegClass};
use seaway_ir::{Kind, Lanes, Op, Scalar, Symbol, TrapCode};

use crate::backend::Backend;
use crate::buffer::Label;
use crate::emit::{Emitter, Frame};

/// A register's number. The operation says whether it is a float register.
pub(crate) type Reg = u8;

pub(crate) trait Plain: Backend<Op = Step, Test = Test> {
    /// The register that holds the context, which the allocator does not have.
    const CONTEXT: Reg;
    /// Another such, which any step may change.
    const SCRATCH: Reg;
    /// Whether a sum or a bitwise operation can shift its second operand.
    const SHIFTS_OPERANDS: bool = false;

    /// Whether an operation or a comparison can have this constant as its second operand.
    fn takes_immediate(op: Op, value: i64) -> bool;
    /// Whether the result goes where the first operand is. For a choice that is the second arm.
    fn overwrites(op: Op, second: Source<()>) -> bool;

    /// Does an operation. A unary one has its operand twice.
    fn compute(emitter: &mut Emitter<'_, Self>, op: Op, to: Reg, a: Reg, b: Source);
    fn constant(emitter: &mut Emitter<'_, Self>, to: Reg, value: i64);
    fn float_constant(emitter: &mut Emitter<'_, Self>, to: Reg, bits: u64);
    fn address(emitter: &mut Emitter<'_, Self>, to: Reg, symbol: Symbol);
    fn copy_register(emitter: &mut Emitter<'_, Self>, to: Reg, from: Reg, is_float: bool);
    /// The address has a form that the [machine](seaway_opt::Machine) allows, or is in the frame.
    fn load(emitter: &mut Emitter<'_, Self>, scalar: Scalar, to: Reg, address: Address);
    fn store(emitter: &mut Emitter<'_, Self>, scalar: Scalar, from: Reg, address: Address);
    /// The word at an offset in the frame, or among the arguments that the caller has stored.
    fn slot(emitter: &Emitter<'_, Self>, offset: u32, is_incoming: bool) -> Address;
    /// Sets a register to one of two others by a comparison, or without those to 1 or 0.
    fn choose(
        emitter: &mut Emitter<'_, Self>,
        comparison: Comparison,
        to: Reg,
        arms: Option<[Reg; 2]>,
    );
    fn branch_if(emitter: &mut Emitter<'_, Self>, comparison: Comparison, to: Label);

    /// Does an operation that the [machine](seaway_opt::Machine) has. A unary one has its operand
    /// twice.
    fn lanes(_: &mut Emitter<'_, Self>, _: Lanes, _to: Reg, _a: Reg, _b: Source) {
        unreachable!("the machine has no vectors");
    }
    fn vector_constant(_: &mut Emitter<'_, Self>, _to: Reg, _halves: [u64; 2]) {
        unreachable!("the machine has no vectors");
    }

    /// Goes on only if the comparison holds.
    fn check(emitter: &mut Emitter<'_, Self>, comparison: Comparison) {
        let stub = emitter.stub();
        Self::branch_if(emitter, comparison.negated(), stub);
    }
}

/// Fills in the part of [`Backend`] that is the same for every [`Plain`] machine.
macro_rules! shared_methods {
    () => {
        type Op = $crate::plain::Step;
        type Test = $crate::plain::Test;

        fn is_extended(graph: &seaway_ir::Graph, value: Node, is_signed: bool) -> bool {
            $crate::plain::is_extended(graph, value, is_signed)
        }

        fn select_literal(
            selector: &mut $crate::select::Selector<'_, Self>,
            node: Node,
            to: regalloc2::VReg,
        ) {
            $crate::plain::select_literal(selector, node, to);
        }

        fn select_branch(selector: &mut $crate::select::Selector<'_, Self>, condition: Node) {
            $crate::plain::select_branch(selector, condition);
        }

        fn emit(emitter: &mut Emitter<'_>, step: &Self::Op, registers: &[regalloc2::PReg]) {
            $crate::plain::emit(emitter, *step, registers);
        }

        fn emit_stub(emitter: &mut Emitter<'_>, step: &Self::Op, registers: &[regalloc2::PReg]) {
            $crate::plain::emit_stub(emitter, *step, registers);
        }

        fn branch(
            emitter: &mut Emitter<'_>,
            test: &Self::Test,
            registers: &[regalloc2::PReg],
            when: bool,
            to: Label,
        ) {
            $crate::plain::branch(emitter, *test, registers, when, to);
        }

        fn copy(
            emitter: &mut Emitter<'_>,
            to: $crate::backend::Location,
            from: $crate::backend::Location,
            kind: seaway_ir::Kind,
        ) {
            $crate::plain::copy(emitter, to, from, kind);
        }
    };
}
pub(crate) use shared_methods;

/// An instruction. Its registers are its result, if it has one, and then those in brackets.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// `[a, b?]`
    Compute(Op, Source<()>),
    /// An [`Op::Int`], [`Op::Float`], [`Op::Address`] or [`Op::Context`].
    Literal(Op),
    /// `[a, b?]`
    Lanes(Lanes, Source<()>),
    /// A literal vector, by its low and its high half.
    Vector([u64; 2]),
    /// `[base, index?]` with the index's shift and the offset.
    Load(Scalar, u8, i32),
    /// `[value, base, index?]`
    Store(Scalar, u8, i32),
    /// `[a, b?]`
    Check(TrapCode, Test),
    /// `[a, b?]`
    Truth(Test),
    /// `[otherwise, then, a, b?]`
    Choose(Test),
}

/// A second operand.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source<R = Reg> {
    Register(R),
    Immediate(i64),
    /// A register, with a shift and its count.
    Shifted(R, Op, u8),
}

#[derive(Clone, Copy)]
pub(crate) struct Address {
    pub base: Reg,
    /// With its shift.
    pub index: Option<(Reg, u8)>,
    pub offset: i32,
}

impl Address {
    pub fn at(base: Reg, offset: i32) -> Self {
        Self { base, index: None, offset }
    }
}

/// A comparison before its registers are known, with its constant if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Test(Relation, Option<i64>);

#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub relation: Relation,
    pub a: Reg,
    pub b: Source,
}

impl Comparison {
    pub fn negated(self) -> Self {
        Self { relation: Relation::ALL[self.relation as usize ^ 1], ..self }
    }
}

/// Each stands beside its negation. Targets have tables in this order.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Relation {
    Equal,
    NotEqual,
    Less,
    GreaterEqual,
    LessEqual,
    Greater,
    Below,
    AboveEqual,
    BelowEqual,
    Above,
    FloatEqual,
    FloatNotEqual,
    FloatLess,
    FloatNotLess,
    FloatLessEqual,
    FloatNotLessEqual,
}

impl Relation {
    #[rustfmt::skip]
    const ALL: [Self; 16] = {
        use Relation::*;
        [
            Equal, NotEqual, Less, GreaterEqual, LessEqual, Greater, Below, AboveEqual, BelowEqual, Above,
            FloatEqual, FloatNotEqual, FloatLess, FloatNotLess, FloatLessEqual, FloatNotLessEqual,
        ]
    };

    pub fn is_float(self) -> bool {
        self >= Self::FloatEqual
    }

    pub fn is_unsigned(self) -> bool {
        self >= Self::Below && !self.is_float()
    }
}

pub(crate) fn ints(numbers: impl IntoIterator<Item = Reg>) -> Vec<PReg> {
    numbers.into_iter().map(|number| PReg::new(number.into(), RegClass::Int)).collect()
}

pub(crate) fn floats(numbers: impl IntoIterator<Item = Reg>) -> Vec<PReg> {
    numbers.into_iter().map(|number| PReg::new(number.into(), RegClass::Float)).collect()
}

pub(crate) fn set_of(ints: Vec<PReg>, floats: Vec<PReg>) -> PRegSet {
    ints.into_iter().chain(floats).collect()
}

pub(crate) fn number(register: PReg) -> Reg {
    register.hw_enc() as Reg
}

/// The registers of a class that a function must give back unchanged.
pub(crate) fn saved_registers(frame: &Frame, class: RegClass) -> impl Iterator<Item = Reg> {
    frame.saved.iter().copied().filter(move |register| register.class() == class).map(number)
}

/// Whether a value fits a signed field of so many bits.
pub(crate) fn fits(value: i64, bits: u32) -> bool {
    (-1 << (bits - 1)..1 << (bits - 1)).contains(&value)
}

/// Where a store of a scalar is in a table of: byte, half, word, doubleword, single, double, vector.
pub(crate) fn store_number(scalar: Scalar) -> usize {
    usize::from(scalar.shift()) + if scalar.kind() == Kind::I64 { 0 } else { 2 }
}
