//! Instructions whose registers are not chosen yet, and values as their operands.

use regalloc2::{Operand, PReg, RegClass, VReg};
use seaway_ir::{Access, Kind, LaneOp, Lanes, Node, Op, Scalar, SlotId, Symbol, TrapCode};
use seaway_isa::x86_64::{Cond, Mem, Reg, Row, Size};
use smallvec::SmallVec;

use super::{CONTEXT, Selector};
use crate::code::Action;

/// An address is added up again in each of so many accesses, rather than once in a register.
const MAX_SHARERS: usize = 4;

/// An instruction.
pub(crate) struct Template {
    pub row: &'static Row,
    pub size: Size,
    pub cond: Cond,
    pub args: [Arg<Slot>; 3],
    /// If it is the comparison of a check, the trap that follows when `cond` holds.
    pub trap: Option<TrapCode>,
}

/// An operand, where `R` stands for a register.
#[derive(Clone, Copy)]
pub(crate) enum Arg<R = Want> {
    None,
    Reg(R),
    Mem(Mem<R>),
    Imm(i64),
    /// Memory whose base is a stack slot.
    InSlot(SlotId, Mem<R>),
    /// Memory at an offset from a symbol that is not global.
    At(Symbol, i32),
    /// A symbol's entry in the global offset table.
    AddressOf(Symbol),
    /// The same for a thread-local one.
    ThreadOffsetOf(Symbol),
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
                Arg::InSlot(slot, mem) => {
                    Arg::InSlot(slot, mem.map(|want| want.slot(&mut count, &mut push)))
                }
                Arg::At(symbol, offset) => Arg::At(symbol, offset),
                Arg::AddressOf(symbol) => Arg::AddressOf(symbol),
                Arg::ThreadOffsetOf(symbol) => Arg::ThreadOffsetOf(symbol),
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

    /// The size of instructions on an integer.
    pub(super) fn size(&self, node: Node) -> Size {
        if self.graph.kind(node).bits() == 32 { Size::Long } else { Size::Quad }
    }

    /// An integer as a constant, memory or a register.
    pub(super) fn any(&mut self, node: Node) -> Arg {
        self.immediate(node).map_or_else(|| self.reg_or_memory(node), Arg::Imm)
    }

    /// A load that its user can do, and that extends nothing.
    pub(super) fn whole_load(&self, node: Node) -> Option<Access> {
        self.foldable_load(node).filter(|access| 8 * access.scalar.bytes() >= access.kind.bits())
    }

    /// A value as a register or, if it is a whole load or a literal vector or float, memory.
    pub(super) fn reg_or_memory(&mut self, node: Node) -> Arg {
        if let Some(access) = self.whole_load(node) {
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
            Op::Float(kind, bits) => Some(Arg::Repeated(bits, kind.bits() as u8 / 8)),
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
        let mut base = graph.input(node, 1);
        let mut shift = access.shift;
        let mut index = Some(graph.input(node, 2)).filter(|&index| graph.as_int(index) != Some(0));
        if index.is_none() && graph.op(base) == Op::Add && self.is_only_an_address(base) {
            let (left, right) = self.summands(base);
            base = left;
            index = Some(right);
            shift = 0;
        }
        self.memory(base, index, shift, access.offset)
    }

    fn is_only_an_address(&self, sum: Node) -> bool {
        let graph = self.graph;
        let is_base = |edge: seaway_ir::Use| {
            matches!(graph.op(edge.user), Op::Load(_) | Op::Store(_))
                && edge.index == 1
                && graph.as_int(graph.input(edge.user, 2)) == Some(0)
        };
        self.is_local(sum) && graph.use_count(sum) <= MAX_SHARERS && graph.uses(sum).all(is_base)
    }

    /// The memory at `base + (index << shift) + offset`.
    pub(super) fn memory(
        &mut self,
        base: Node,
        mut index: Option<Node>,
        mut shift: u8,
        offset: i32,
    ) -> Arg {
        if let Some((scaled, count)) =
            index.and_then(|it| self.scaled(it)).filter(|it| it.1 + shift <= 3)
        {
            index = Some(scaled);
            shift += count;
        }
        // A distance that is far outside its object might not fit.
        let is_near = offset.unsigned_abs() < 1 << 24;
        let rest = Mem { base: None, index: index.map(|index| self.want(index)), shift, offset };
        match self.graph.op(base) {
            Op::Slot(slot) => Arg::InSlot(slot, rest),
            Op::Address(symbol) if index.is_none() && is_near && !self.names.is_global(symbol) => {
                Arg::At(symbol, offset)
            }
            _ => Arg::Mem(Mem { base: Some(self.want(base)), ..rest }),
        }
    }

    /// The operands of a sum, as a base and an index.
    pub(super) fn summands(&self, sum: Node) -> (Node, Node) {
        let left = self.graph.input(sum, 0);
        let right = self.graph.input(sum, 1);
        let is_swapped = self.scaled(left).is_some() || matches!(self.graph.op(right), Op::Slot(_));
        if is_swapped { (right, left) } else { (left, right) }
    }

    /// A value as another that is shifted left by as much as an address can do.
    pub(super) fn scaled(&self, node: Node) -> Option<(Node, u8)> {
        let (value, count) = self.graph.as_binary_with_int(node, Op::Shl)?;
        ((1..=3).contains(&count) && self.is_local(node)).then_some((value, count as u8))
    }

    /// A new integer register.
    pub(super) fn scratch(&mut self) -> VReg {
        self.temporary(Kind::I64)
    }
}
