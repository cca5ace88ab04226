//! What machines share whose instructions work on registers, and touch memory only to move values.
//!
//! Their selection is all here, and makes [`Step`]s. A target says which constants fit its
//! instructions, and writes each step as one instruction or a few.

mod emit;
mod select;
pub(crate) mod table;

pub(crate) use emit::{MAX_UNPROBED_BYTES, probe};
pub(crate) use select::tested;

use regalloc2::{PReg, PRegSet, RegClass};
use seaway_ir::{Kind, Lanes, Node, Op, Scalar, SlotId, Symbol, TrapCode};

use crate::backend::{Backend, Location};
use crate::buffer::Label;
use crate::emit::{Emitter, Frame};
use crate::select::Selector;

/// A register's number. The operation says whether it is a float register.
pub(crate) type Reg = u8;

pub(crate) trait Plain: Backend<Op = Step, Test = Test> {
    /// The register that holds the context, in a function that has one.
    const CONTEXT: Reg;
    /// One that the allocator does not have, and that any step may change.
    const SCRATCH: Reg;
    /// One that always holds zero, and that any instruction can read.
    const ZERO: Option<Reg> = None;
    /// One that a store takes for zero.
    const STORED_ZERO: Option<Reg> = Self::ZERO;
    /// What each step with a 32-bit result leaves above it.
    const UPPER_HALVES: UpperHalves = UpperHalves::Unknown;
    /// Whether the processor keeps accesses in order, but for a store before a load.
    const ORDERS_LOADS: bool = false;

    /// Whether an operation or a comparison can have this constant as its second operand.
    fn takes_immediate(&self, operation: Operation, value: i64) -> bool;
    /// Whether an operation can shift its second operand in this way.
    fn takes_shifted(&self, _: Operation, _shift: Op, _count: u8) -> bool {
        false
    }
    /// Whether the result goes where the first operand is. For a choice that is the second arm.
    fn overwrites(op: Op, second: Source<()>) -> bool;
    /// Whether a literal is worth a register of its own throughout a loop.
    fn keeps_in_loops(literal: Op) -> bool;

    /// Does an operation. A unary one has its operand twice.
    fn compute(emitter: &mut Emitter<'_, Self>, operation: Operation, to: Reg, a: Reg, b: Source);
    fn constant(emitter: &mut Emitter<'_, Self>, to: Reg, value: i64);
    fn float_constant(emitter: &mut Emitter<'_, Self>, to: Reg, kind: Kind, bits: u64);
    fn address(emitter: &mut Emitter<'_, Self>, to: Reg, symbol: Symbol);
    /// The address of this thread's copy, by the initial-exec model.
    fn thread_address(emitter: &mut Emitter<'_, Self>, to: Reg, symbol: Symbol);
    fn copy_register(emitter: &mut Emitter<'_, Self>, to: Reg, from: Reg, is_float: bool);
    /// The address has a form that the [machine](seaway_opt::Machine) allows, or is in the frame.
    fn load(emitter: &mut Emitter<'_, Self>, scalar: Scalar, to: Reg, address: Address);
    /// The same for a 32-bit integer.
    fn load_word(emitter: &mut Emitter<'_, Self>, scalar: Scalar, to: Reg, address: Address) {
        Self::load(emitter, scalar, to, address);
    }
    fn store(emitter: &mut Emitter<'_, Self>, scalar: Scalar, from: Reg, address: Address);
    /// Orders all accesses before it with all after it.
    fn fence(emitter: &mut Emitter<'_, Self>);
    /// A sequentially consistent [compare and swap](seaway_ir::AtomicOp::CompareSwap). The registers
    /// are for the result, which differs from the others, the address, the expected and the new value.
    fn compare_swap(emitter: &mut Emitter<'_, Self>, kind: Kind, registers: [Reg; 4]);
    /// Where a place on the stack is.
    fn locate(emitter: &Emitter<'_, Self>, place: StackPlace) -> Address;
    /// Adds any offset to a register, which may be the stack pointer.
    fn point_at(emitter: &mut Emitter<'_, Self>, to: Reg, base: Reg, offset: i32);
    /// Sets a register to 1 if a comparison holds, else to 0.
    fn truth(emitter: &mut Emitter<'_, Self>, comparison: Comparison, to: Reg);
    /// Sets a register to one of two others by a comparison.
    fn choose(emitter: &mut Emitter<'_, Self>, comparison: Comparison, to: Reg, arms: Arms);
    fn branch_if(emitter: &mut Emitter<'_, Self>, comparison: Comparison, to: Label);

    /// Does an operation that the [machine](seaway_opt::Machine) has. A unary one has its operand
    /// twice.
    fn lanes(_: &mut Emitter<'_, Self>, _: Lanes, _to: Reg, _a: Reg, _b: Source) {
        unreachable!("the machine has no vectors");
    }
    fn vector_constant(_: &mut Emitter<'_, Self>, _to: Reg, _halves: [u64; 2]) {
        unreachable!("the machine has no vectors");
    }

    /// Selects a node in the target's [own](Step::Own) way, and says whether it did.
    fn select_own(_: &mut Selector<'_, Self>, _: Node) -> bool {
        false
    }
    fn emit_own(_: &mut Emitter<'_, Self>, _number: u8, _constant: i32, _: &[Reg]) {
        unreachable!("the machine has no steps of its own");
    }

    /// Goes on only if the comparison holds.
    fn check(emitter: &mut Emitter<'_, Self>, comparison: Comparison) {
        let stub = emitter.stub();
        Self::branch_if(emitter, comparison.negated(), stub);
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum UpperHalves {
    /// Anything, but that loads and extensions fill the whole register.
    Unknown,
    Zeros,
    /// Copies of the sign. A bitwise operation or a choice has those only if its operands do.
    Signs,
}

/// An instruction. Its registers are its result, if it has one, and then those in brackets.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// `[a, b?]`
    Compute(Operation, Source<()>),
    /// A [constant](Op::is_constant) other than a slot's address.
    Literal(Op),
    /// The address of a slot, with the slot's alignment and an offset from there.
    InSlot(SlotId, u32, i32),
    /// `[a, b?]`
    Lanes(Lanes, Source<()>),
    /// A literal vector, by its low and its high half.
    Vector([u64; 2]),
    /// `[base?, index?]`
    Load(Scalar, Kind, Mode),
    /// `[value, base?, index?]`
    Store(Scalar, Mode),
    /// `[address, expected, new]`
    CompareSwap(Kind),
    Fence,
    /// `[a, b?]`
    Check(TrapCode, Test),
    /// `[a, b?]`
    Truth(Test),
    /// `[otherwise, then, a, b?]`
    Choose(Kind, Test),
    /// One that only its target knows, by a number and with a constant.
    Own(u8, i32),
}

/// An operation, with the kind of its first operand.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub op: Op,
    pub kind: Kind,
}

impl Operation {
    /// The first of two things if its operand has 32 bits, and else the second.
    pub fn by_width<T>(self, narrow: T, wide: T) -> T {
        if self.kind.bits() == 32 { narrow } else { wide }
    }
}

/// An address before its registers are known.
#[derive(Clone, Copy)]
pub(crate) enum Mode {
    /// A base, perhaps an index with this shift, and an offset.
    Registers(u8, i32),
    /// An offset in a slot, which takes no register.
    InSlot(SlotId, i32),
}

/// A [`Location`] that is not a register.
#[derive(Clone, Copy)]
pub(crate) enum StackPlace {
    Frame(i32),
    Outgoing(i32),
    Incoming(i32),
}

impl StackPlace {
    /// The place, or else the register.
    fn of(location: Location) -> Result<Self, Reg> {
        match location {
            Location::Register(register) => Err(number(register)),
            Location::Frame(offset) => Ok(Self::Frame(offset as i32)),
            Location::Outgoing(offset) => Ok(Self::Outgoing(offset as i32)),
            Location::Incoming(offset) => Ok(Self::Incoming(offset as i32)),
        }
    }
}

/// The values to choose from.
#[derive(Clone, Copy)]
pub(crate) struct Arms {
    pub kind: Kind,
    pub then: Reg,
    pub otherwise: Reg,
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

    fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// A comparison before its registers are known, with its constant if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Test {
    relation: Relation,
    kind: Kind,
    constant: Option<i64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Comparison {
    pub relation: Relation,
    pub kind: Kind,
    pub a: Reg,
    pub b: Source,
}

impl Comparison {
    /// One of 64-bit integers.
    pub fn new(a: Reg, relation: Relation, b: Source) -> Self {
        Self { relation, kind: Kind::I64, a, b }
    }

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
