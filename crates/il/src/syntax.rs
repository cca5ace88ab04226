//! A file as it is parsed: names are numbered, and nothing else is resolved.

use std::borrow::Cow;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use seaway_ir::{Aggregate, AggregateId, Item, Kind, Position, Section, Signature, Storage};
use seaway_source::Span;

use crate::instructions::Operation;
use crate::places::Places;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct GlobalId(u32);
entity_impl!(GlobalId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TemporaryId(u32);
entity_impl!(TemporaryId);

/// The first block of a function has the first number.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct BlockId(u32);
entity_impl!(BlockId);

/// One file.
#[derive(Default)]
pub struct Unit<'a> {
    /// Its own name, and then those that `dbgfile` gives.
    pub(crate) files: Vec<String>,
    pub(crate) globals: PrimaryMap<GlobalId, Global<'a>>,
    pub(crate) aggregates: PrimaryMap<AggregateId, Aggregate>,
    pub(crate) data: Vec<Data>,
    pub(crate) functions: Vec<Function<'a>>,
    pub(crate) places: Places,
}

impl Unit<'_> {
    /// Whether it names source files, for a line table.
    pub fn has_debug_files(&self) -> bool {
        self.files.len() > 1
    }

    /// The symbols that it leaves to other files, each with its first use in the decoded text.
    pub fn imports(&self) -> impl Iterator<Item = (&str, Span)> {
        let undefined = self.globals.values().filter(|global| global.definition.is_none());
        undefined.map(|global| (&*global.name, self.places.in_text(global.first_use)))
    }
}

pub(crate) struct Global<'a> {
    pub name: Cow<'a, str>,
    pub first_use: Span,
    pub definition: Option<Definition>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Definition {
    Function,
    Data(Storage),
}

#[derive(Default)]
pub(crate) struct Linkage {
    pub is_exported: bool,
    pub section: Option<Section>,
}

pub(crate) struct Data {
    pub name: GlobalId,
    pub linkage: Linkage,
    pub storage: Storage,
    pub align: u32,
    pub items: Vec<DataItem>,
}

pub(crate) enum DataItem {
    Plain(Item),
    Address(Operand, i64),
}

pub(crate) struct Function<'a> {
    pub name: GlobalId,
    pub linkage: Linkage,
    pub place: Place,
    pub signature: Signature,
    pub params: Vec<TemporaryId>,
    pub temporaries: PrimaryMap<TemporaryId, Temporary<'a>>,
    pub blocks: PrimaryMap<BlockId, Block<'a>>,
    pub instructions: Vec<Instruction>,
    /// Those of all the instructions.
    pub operands: Vec<Operand>,
    /// The signatures of its calls.
    pub calls: Vec<Signature>,
}

impl Function<'_> {
    /// Those of its instructions, its phis and its jumps.
    pub fn all_operands(&self) -> impl Iterator<Item = &Operand> {
        let in_phis =
            self.blocks.values().flat_map(|block| &block.phis).flat_map(|phi| &phi.inputs);
        let in_jumps = self.blocks.values().filter_map(|block| match &block.jump {
            Some((Jump::Branch(operand, ..) | Jump::Return(Some(operand)), _)) => Some(operand),
            _ => None,
        });
        self.operands.iter().chain(in_phis.map(|(_, operand)| operand)).chain(in_jumps)
    }
}

pub(crate) struct Temporary<'a> {
    pub name: &'a [u8],
    /// It has none if nothing assigns it.
    pub kind: Option<Kind>,
    /// The block of its only assignment, as long as no use can be reached without passing that.
    pub home: Option<BlockId>,
    /// Whether it has been used or assigned yet.
    pub is_known: bool,
}

pub(crate) struct Block<'a> {
    pub name: &'a [u8],
    pub first_use: Span,
    pub phis: Vec<Phi>,
    pub instructions: Range<usize>,
    /// It has none if its label is not defined.
    pub jump: Option<(Jump, Place)>,
}

impl Block<'_> {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        let targets = match self.jump {
            Some((Jump::Goto(to), _)) => [Some(to), None],
            Some((Jump::Branch(_, then, otherwise), _)) => {
                [Some(then), (otherwise != then).then_some(otherwise)]
            }
            _ => [None; 2],
        };
        targets.into_iter().flatten()
    }
}

pub(crate) struct Phi {
    pub result: TemporaryId,
    pub kind: Kind,
    pub at: Span,
    pub inputs: Vec<(BlockId, Operand)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Jump {
    Goto(BlockId),
    Branch(Operand, BlockId, BlockId),
    Return(Option<Operand>),
    Halt,
}

/// Where something is in this file, and where `dbgloc` says that it is.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub line: u32,
    pub stated: Position,
}

pub(crate) struct Instruction {
    pub action: Action,
    pub result: Option<(TemporaryId, Kind)>,
    pub operands: Range<u32>,
    pub place: Place,
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    Compute(Operation),
    /// With the number of its signature. Its first operand is the callee.
    Call(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub value: Value,
    /// The kind that its place calls for.
    pub kind: Kind,
    pub at: Span,
}

#[derive(Clone, Copy)]
pub(crate) enum Value {
    Temporary(TemporaryId),
    Bits(u64),
    Address(GlobalId),
    ThreadAddress(GlobalId),
}
