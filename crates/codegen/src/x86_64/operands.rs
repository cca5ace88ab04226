//! Instructions whose registers are not chosen yet, and values as their operands.

use regalloc2::{Operand, PReg, RegClass, VReg};
use seaway_ir::{Access, Kind, LaneOp, Lanes, Node, Op, Scalar, Symbol, TrapKind};
use seaway_isa::x86_64::{Cond, Mem, Reg, Row, Size};
use smallvec::SmallVec;

use super::{CONTEXT, Selector};
use crate::code::Action;

/// An instruction.
pub(crate) struct Template {
    pub row: &'static Row,
    pub size: Size,
    pub cond: Cond,
    pub args: [Arg<Slot>; 3],
    /// If it is the comparison of a check, the trap that follows when `cond` holds.
    pub trap: Option<TrapKind>,
}

/// An operand, where `R` stands for a register.
#[derive(Clone, Copy)]
pub(crate) enum Arg<R = Want> {
    None,
    Reg(R),
    Mem(Mem<R>),
    Imm(i64),
    /// Memory at an offset from a symbol; for an import, its entry in the global offset table.
    At(Symbol, i32),
    /// Read-only memory of this many bytes, filled with copies of a word.
    Repeated(u64, u8),
    /// Read-only memory that holds the result of an operation without inputs.
    Vector(Lanes),
}

/// A register in a [`Template`].
#[derive(Clone, Copy)]
pub(crate) enum Slot {
    /// The one that the allocator gives the operand of this number.
    Operand(u8),
    Fixed(Reg),
}

/// What an instruction does with a register.
#[derive(Clone, Copy)]
pub(crate) enum Want {
    Use(VReg),
    Def(VReg),
    /// Defines the first in the register that held the second.
    Tied(VReg, VReg),
    UseIn(VReg, Reg),
    /// Names the same register as the instruction's first operand.
    Again,
    Context,
}

impl Want {
    /// Pushes the operands that it stands for, after the `count` that its instruction has so far.
    #[inline(always)]
    fn slot(self, count: &mut u8, push: &mut impl FnMut(Operand)) -> Slot {
        let at = *count;
        push(match self {
            Self::Use(register) | Self::Tied(_, register) => Operand::reg_use(register),
            Self::Def(register) => Operand::reg_def(register),
            Self::UseIn(register, reg) => Operand::reg_fixed_use(register, physical(reg)),
            Self::Again => return Slot::Operand(0),
            Self::Context => return Slot::Fixed(CONTEXT),
        });
        *count += 1;
        if let Self::Tied(to, _) = self {
            push(Operand::reg_reuse_def(to, at.into()));
            *count += 1;
        }
        Slot::Operand(at)
    }
}

pub(super) fn used(register: VReg) -> Arg {
    Arg::Reg(Want::Use(register))
}

pub(super) fn defined(register: VReg) -> Arg {
    Arg::Reg(Want::Def(register))
}

pub(super) fn tied(to: VReg, from: VReg) -> Arg {
    Arg::Reg(Want::Tied(to, from))
}

pub(super) fn physical(reg: Reg) -> PReg {
    PReg::new(reg.0.into(), RegClass::Int)
}

pub(super) fn size_of(scalar: Scalar) -> Size {
    [Size::Byte, Size::Word, Size::Long, Size::Quad][usize::from(scalar.shift()).min(3)]
}

/// An instruction that is not yet added.
pub(super) struct Draft {
    pub template: Template,
    pub operands: SmallVec<[Operand; 6]>,
}

impl Draft {
    pub fn new(row: &'static Row, size: Size, given: &[Arg]) -> Self {
        let mut operands = SmallVec::new();
        Self {
            template: Template::new(row, size, given, |operand| operands.push(operand)),
            operands,
        }
    }
}

impl Template {
    /// Calls `push` with each operand that needs a register.
    #[inline(always)]
    fn new(row: &'static Row, size: Size, given: &[Arg], mut push: impl FnMut(Operand)) -> Self {
        let mut count = 0;
        let mut args = [Arg::None; 3];
        for (arg, &given) in args.iter_mut().zip(given) {
            *arg = match given {
                Arg::None => Arg::None,
                Arg::Reg(want) => Arg::Reg(want.slot(&mut count, &mut push)),
                Arg::Mem(mem) => Arg::Mem(mem.map(|want| want.slot(&mut count, &mut push))),
                Arg::Imm(value) => Arg::Imm(value),
                Arg::At(symbol, offset) => Arg::At(symbol, offset),
                Arg::Repeated(word, bytes) => Arg::Repeated(word, bytes),
                Arg::Vector(lanes) => Arg::Vector(lanes),
            };
        }
        Self { row, size, cond: Cond::EQUAL, args, trap: None }
    }
}

impl Selector<'_> {
    pub(super) fn add(&mut self, row: &'static Row, size: Size, args: &[Arg]) {
        self.push_with(|all| {
            Action::Machine(Template::new(row, size, args, |operand| all.push(operand)))
        });
    }

    pub(super) fn add_draft(&mut self, draft: Draft) {
        self.push(Action::Machine(draft.template), &draft.operands);
    }

    /// A value as a register operand.
    pub(super) fn reg(&mut self, node: Node) -> Arg {
        Arg::Reg(self.want(node))
    }

    pub(super) fn want(&mut self, node: Node) -> Want {
        if matches!(self.graph.op(node), Op::Context) {
            Want::Context
        } else {
            Want::Use(self.register(node))
        }
    }

    /// The value of a constant that fits an instruction.
    pub(super) fn immediate(&self, node: Node) -> Option<i64> {
        self.graph.as_int(node).filter(|&value| i32::try_from(value).is_ok())
    }

    /// A 64-bit integer as a constant, memory or a register.
    pub(super) fn any(&mut self, node: Node) -> Arg {
        self.immediate(node).map_or_else(|| self.reg_or_memory(node, Scalar::I64), Arg::Imm)
    }

    /// A value as a register or, if it is a load of this scalar or a literal vector or float, memory.
    pub(super) fn reg_or_memory(&mut self, node: Node, scalar: Scalar) -> Arg {
        if let Some(access) = self.foldable_load(node).filter(|access| access.scalar == scalar) {
            return self.address(node, access);
        }
        match self.pooled(node) {
            Some(memory) => self.hoisted(node).map_or(memory, used),
            None => self.reg(node),
        }
    }

    pub(super) fn foldable_load(&self, node: Node) -> Option<Access> {
        let Op::Load(access) = self.graph.op(node) else { return None };
        self.can_fold(node).then_some(access)
    }

    /// A literal float or vector as read-only memory.
    pub(super) fn pooled(&self, node: Node) -> Option<Arg> {
        match self.graph.op(node) {
            Op::Float(bits) => Some(Arg::Repeated(bits, 8)),
            Op::Lanes(lanes) if lanes.op == LaneOp::Iota => Some(Arg::Vector(lanes)),
            Op::Lanes(lanes) if seaway_opt::is_literal(self.graph, node) => {
                let word = u64::from_le_bytes(*self.literal_vector(node).first_chunk()?);
                Some(Arg::Repeated(word, lanes.width.bytes() as u8))
            }
            _ => None,
        }
    }

    /// The memory that a load or a store touches.
    pub(super) fn address(&mut self, node: Node, access: Access) -> Arg {
        let graph = self.graph;
        let (mut base, mut shift) = (graph.input(node, 1), access.shift);
        let mut index = Some(graph.input(node, 2)).filter(|&index| graph.as_int(index) != Some(0));
        match (index, graph.op(base)) {
            (None, Op::Address(symbol @ Symbol::Data(_))) => return Arg::At(symbol, access.offset),
            (None, Op::Add) if self.can_fold(base) => {
                let (left, right) = self.summands(base);
                (base, index, shift) = (left, Some(right), 0);
            }
            _ => {}
        }
        if let Some((scaled, count)) =
            index.and_then(|index| self.scaled(index)).filter(|s| s.1 + shift <= 3)
        {
            (index, shift) = (Some(scaled), shift + count);
        }
        let (base, index) = (Some(self.want(base)), index.map(|index| self.want(index)));
        Arg::Mem(Mem { base, index, shift, offset: access.offset })
    }

    /// The operands of a sum, with one that an address can scale last.
    pub(super) fn summands(&self, sum: Node) -> (Node, Node) {
        let (left, right) = (self.graph.input(sum, 0), self.graph.input(sum, 1));
        if self.scaled(left).is_some() { (right, left) } else { (left, right) }
    }

    /// A value as another that is shifted left by as much as an address can do.
    pub(super) fn scaled(&self, node: Node) -> Option<(Node, u8)> {
        let (value, count) = self.graph.as_binary_with_int(node, Op::Shl)?;
        ((1..=3).contains(&count) && self.is_local(node)).then_some((value, count as u8))
    }

    /// A new integer register.
    pub(super) fn scratch(&mut self) -> VReg {
        self.temporary(Kind::Int)
    }
}
