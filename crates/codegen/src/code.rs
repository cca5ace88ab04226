//! A function as machine instructions over virtual registers, which is what the allocator reads.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use regalloc2::{Operand, PReg, VReg};
use seaway_ir::{Case, CasesId, Kind, Layout, Node, Position, Signature, SlotId, TrapCode};
use smallvec::SmallVec;

use crate::backend::Backend;
use crate::buffer::Reference;

/// What an instruction does. All but the first two mean the same on every machine.
pub(crate) enum Action<B: Backend> {
    Machine(B::Op),
    /// Goes to the block's first successor if the test holds, else to its second.
    Branch(B::Test),
    Jump,
    /// Its operands are an index that the cases cover, and two spare registers.
    Table(CasesId),
    /// Defines the parameters that arrive in registers.
    Params,
    /// Reads a parameter from the stack.
    LoadParam(u32, Kind),
    /// Gives the address of a place among the parameters on the stack.
    ParamAddress(u32),
    /// Takes so many bytes of the stack, and gives their address in the same register.
    Alloca,
    /// Puts an argument on the stack.
    StoreArgument(u32, Kind),
    Call(CallTarget, CallDetails),
    Return,
    Trap(TrapCode),
}

#[derive(Clone, Copy)]
pub(crate) enum CallTarget {
    Named(Reference),
    /// In the convention's register for that. It may be a C function.
    Register(PReg),
}

/// What a machine may have to know of a call.
#[derive(Clone, Copy, Default)]
pub(crate) struct CallDetails {
    /// Whether the callee may be variadic.
    pub is_variadic: bool,
    /// Whether it knows nothing of the context.
    pub is_c: bool,
    /// How many arguments are in float registers, with a bit for each of the first sixteen.
    pub count: u8,
    pub doubles: u16,
    pub singles: u16,
}

impl CallDetails {
    pub fn add(&mut self, index: u32, kind: Kind) {
        let bit = 1_u16.unbounded_shl(index);
        match kind {
            Kind::I32 | Kind::I64 | Kind::Ref => return,
            Kind::F32 => self.singles |= bit,
            Kind::F64 | Kind::Vector => self.doubles |= bit,
        }
        self.count += 1;
    }
}

pub(crate) struct Instruction<B: Backend> {
    pub action: Action<B>,
    pub operands: Range<u32>,
    /// What it was selected for.
    pub node: Node,
    pub position: Position,
}

#[derive(Clone, Default)]
pub(crate) struct CodeBlock {
    pub instructions: Range<u32>,
    /// The phis.
    pub params: SmallVec<[VReg; 4]>,
    /// The values for the phis of the block that this one jumps to.
    pub arguments: SmallVec<[VReg; 4]>,
    pub is_cold: bool,
}

/// Blocks have the numbers that they had in the schedule.
pub(crate) struct Code<B: Backend> {
    pub blocks: Vec<CodeBlock>,
    pub instructions: Vec<Instruction<B>>,
    pub operands: Vec<Operand>,
    pub register_count: usize,
    /// The size of the widest value in a float register.
    pub float_bytes: u32,
    /// The room that the arguments of calls need on the stack, if there are calls.
    pub argument_bytes: Option<u32>,
    /// Whether the frame's size varies.
    pub has_alloca: bool,
    /// The stack slots that are used.
    pub slots: Vec<(SlotId, Layout)>,
    /// The position of the function's start, and the rest of what is needed once the graph is gone.
    pub position: Position,
    pub signature: Signature,
    pub has_second_returns: bool,
    pub cases: PrimaryMap<CasesId, Vec<Case>>,
}

impl<B: Backend> Instruction<B> {
    /// Its part of a list that has an item for each operand of the code.
    pub fn share<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        &all[self.operands.start as usize..self.operands.end as usize]
    }
}
