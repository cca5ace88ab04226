//! The memory that a program can touch, and which of it each access does.
//!
//! The verifier must know that of every address, so none may be stored, compared or chosen.

use seaway_ir::{
    Access, AliasClass, Callee, Contents, DataId, Graph, Kind, Module, Node, Op, SlotId, Storage,
    Symbol, Use,
};

use super::{Helper, Hook, KernelProgram, PACKET, refusal};
use crate::Error;
use crate::backend::unknown_last;
use crate::bpf::own::Own;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Memory {
    Packet,
    Data(DataId),
    Slot(SlotId),
    /// What a helper gives, which for one that looks a key up is the address of its value.
    Answer(Node),
}

/// A constant place in some memory.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub memory: Memory,
    /// The address of the memory's start.
    pub start: Node,
    pub offset: i64,
}

impl Pointer {
    pub fn of(graph: &Graph, address: Node) -> Option<Self> {
        let address = graph.as_unary(address, Op::Bitcast(Kind::Ref)).unwrap_or(address);
        let (start, offset) = graph.as_offset(address);
        let memory = match graph.op(start) {
            PACKET if graph.kind(start) == Kind::Ref => Memory::Packet,
            Op::Address(Symbol::Data(id)) => Memory::Data(id),
            Op::Slot(slot) => Memory::Slot(slot),
            Op::Result(0)
                if matches!(graph.op(graph.input(start, 0)), Op::Call(Callee::Import(_), _)) =>
            {
                Memory::Answer(graph.input(start, 0))
            }
            _ => return None,
        };
        Some(Self { memory, start, offset })
    }
}

/// What a load, a store or an atomic sum touches. Its second and third inputs are its base and index.
pub(super) fn access_of(graph: &Graph, node: Node) -> Option<Access> {
    match graph.op(node) {
        Op::Load(access) | Op::Store(access) => Some(access),
        op => {
            let element = Access::element(AliasClass::UNTYPED, Own::of(op)?.summed()?);
            Some(Access { offset: graph.as_int(graph.input(node, 4))? as i32, ..element })
        }
    }
}

/// Refuses the first use of an address that the verifier could not follow.
pub(super) fn refuse_stray_addresses(
    graph: &Graph,
    module: &Module,
    program: &KernelProgram,
) -> Result<(), Error> {
    const UNKNOWN: &str = "the kernel's verifier must know which array, struct or map this is, so it \
                           cannot be chosen at run time, compared, or kept in memory";
    let is_map = |id| {
        program.variables.iter().any(|it| it.data == id && matches!(it.contents, Contents::Map(_)))
    };
    let objection = |Use { user, index }: Use, value: Node| {
        let memory = Pointer::of(graph, value).map(|pointer| pointer.memory);
        if index == 1 && access_of(graph, user).is_some() {
            return match memory {
                Some(Memory::Packet)
                    if program.hook == Hook::Socket && graph.op(user).may_write() =>
                {
                    Some("a socket filter cannot change its packet")
                }
                Some(_) => None,
                None => Some(UNKNOWN),
            };
        }
        match (Helper::called_by(graph, user, module).filter(|_| index == 1), memory) {
            (Some(Helper::Trace), Some(Memory::Data(id)))
                if module.data[id].storage == Storage::ReadOnly =>
            {
                None
            }
            (Some(Helper::Trace), _) => {
                Some("in the kernel, the label of a trace must be a string")
            }
            (Some(_), Some(Memory::Data(id))) if is_map(id) => None,
            (Some(_), _) => Some(UNKNOWN),
            (None, None | Some(Memory::Answer(_))) if graph.kind(value) != Kind::Ref => None,
            (None, _) => Pointer::of(graph, user).is_none().then_some(UNKNOWN),
        }
    };
    let live = graph.nodes().filter(|&it| graph.op(it).is_control() || graph.use_count(it) > 0);
    let edges =
        live.flat_map(|user| (0..graph.inputs(user).len()).map(move |index| Use { user, index }));
    let refused = edges
        .filter_map(|edge| Some((edge.user, objection(edge, graph.input(edge.user, edge.index))?)));
    match refused.min_by_key(|&(node, _)| unknown_last(graph.line(node))) {
        Some((node, reason)) => Err(refusal(graph, node, reason)),
        None => Ok(()),
    }
}
