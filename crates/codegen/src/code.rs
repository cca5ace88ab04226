//! A function as machine instructions over virtual registers, which is what the allocator reads.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use regalloc2::{Operand, PReg, VReg};
use seaway_ir::{Case, CasesId, Kind, Layout, Node, Position, Signature, SlotId, TrapCode};
use smallvec::SmallVec;

use crate::backend::{Instructions, Location};
use crate::buffer::Reference;

/// What an instruction does. All but the first two mean the same on every machine.
pub(crate) enum Action<B: Instructions> {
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
    StoreArgument(Location, Kind),
    Call(CallTarget, CallDetails),
    TailCall(CallTarget),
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
    /// How many arguments are in float registers.
    pub count: u8,
    /// A bit for each general register that holds one.
    pub general: u32,
}

impl CallDetails {
    pub fn add(&mut self, kind: Kind, register: u8) {
        if kind.is_general() {
            self.general |= 1 << register;
        } else {
            self.count += 1;
        }
    }
}

pub(crate) struct Instruction<B: Instructions> {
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
pub(crate) struct Code<B: Instructions> {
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
    /// What some call needs the stack pointer to be a multiple of, if that is more than usual.
    pub stack_align: Option<u32>,
    /// The stack slots that are used.
    pub slots: Vec<(SlotId, Layout)>,
    /// The position of the function's start, and the rest of what is needed once the graph is gone.
    pub position: Position,
    pub signature: Signature,
    pub has_second_returns: bool,
    pub cases: PrimaryMap<CasesId, Vec<Case>>,
}

impl<B: Instructions> Instruction<B> {
    /// Its part of a list that has an item for each operand of the code.
    pub fn share<'a, T>(&self, all: &'a [T]) -> &'a [T] {
        &all[self.operands.start as usize..self.operands.end as usize]
    }
}
