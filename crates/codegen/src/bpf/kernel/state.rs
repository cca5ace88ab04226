//! What the optimizer must be told of a kernel's memory: its arrays have no lengths before them,
//! and other processors add to its counters too.

use rustc_hash::FxHashSet;
use seaway_ir::{
    Contents, DataId, Described, Facts, Graph, Item, Kind, Module, Node, Op, Range, Rewriter, Type,
};

use super::memory::{Memory, Pointer};
use super::{Helper, PACKET, PACKET_LENGTH};
use crate::bpf::own::Own;

/// How many control nodes may lie between a sum's load and its store, so that the search is linear.
const MAX_BETWEEN: usize = 1000;

/// Replaces each load of a length whose array is known, and simplifies all that was inlined.
pub(super) fn give_lengths(graph: &mut Graph, module: &Module, variables: &[Described]) {
    let mut rewriter = Rewriter::new(graph);
    let lengths = Type::int(Range::new(0, u32::MAX.into()));
    let packet_length = rewriter.graph.add_typed(PACKET_LENGTH, &[Graph::START], lengths);
    for node in rewriter.graph.nodes() {
        let graph = &mut *rewriter.graph;
        match graph.op(node) {
            PACKET => graph.set_type(node, Type::new(Kind::Ref, Range::NONZERO)),
            PACKET_LENGTH if node != packet_length => rewriter.replace(node, packet_length),
            Op::Store(access) if access.facts.has(Facts::SIZE) => rewriter.bypass(node),
            Op::Load(access) if access.facts.has(Facts::SIZE) => {
                let length = match Pointer::of(graph, graph.input(node, 1)).map(|it| it.memory) {
                    Some(Memory::Packet) => Some(packet_length),
                    Some(Memory::Data(id)) => {
                        length_of(id, module, variables).map(|length| graph.int(length))
                    }
                    _ => None,
                };
                if let Some(length) = length {
                    rewriter.replace(node, length);
                }
            }
            _ => {}
        }
    }
    rewriter.graph.nodes().for_each(|node| rewriter.touch(node));
    rewriter.settle();
}

/// That of an array of the state, or of a string, which has it in its header.
fn length_of(id: DataId, module: &Module, variables: &[Described]) -> Option<i64> {
    let variable = variables.iter().find(|variable| variable.data == id);
    match (variable.map(|it| &it.contents), module.data[id].items.first()) {
        (Some(&Contents::Array(_, length)), _) => Some(length.into()),
        (None, Some(Item::Numbers(_, header))) => header.first().copied(),
        _ => None,
    }
}

/// A store to shared memory of what that held and some amount becomes one atomic sum.
pub(super) fn make_sums_atomic(graph: &mut Graph, module: &Module) {
    for store in graph.controls().to_vec() {
        let (Op::Store(access), &[control, base, index, sum]) =
            (graph.op(store), graph.inputs(store))
        else {
            continue;
        };
        let own = match (Pointer::of(graph, base).map(|it| it.memory), access.scalar.bytes()) {
            (Some(Memory::Data(_) | Memory::Answer(_)), 4) => Own::AddToWord,
            (Some(Memory::Data(_) | Memory::Answer(_)), 8) => Own::AddToDouble,
            _ => continue,
        };
        graph.place_at(store);
        let is_old_value = |load: Node| {
            let Op::Load(loaded) = graph.op(load) else { return false };
            loaded.class == access.class
                && loaded.scalar == access.scalar
                && loaded.offset == access.offset
                && graph.inputs(load)[1..] == [base, index]
                && is_unchanged_until(graph, module, load, store)
        };
        let amount = match (graph.op(sum), graph.inputs(sum)) {
            (Op::Add, &[a, b]) if is_old_value(a) => b,
            (Op::Add, &[a, b]) if is_old_value(b) => a,
            (Op::Sub, &[a, b]) if is_old_value(a) => {
                let zero = graph.int(0);
                graph.make(Op::Sub, &[zero, b])
            }
            _ => continue,
        };
        let offset = graph.int(access.offset.into());
        graph.set_op(store, own.op());
        graph.set_inputs(store, &[control, base, index, amount, offset]);
    }
    seaway_opt::prune(graph, seaway_ir::OptLevel::None);
}

/// Whether nothing on any path from a load to a store may write the class of memory that they touch.
fn is_unchanged_until(graph: &Graph, module: &Module, load: Node, store: Node) -> bool {
    let Op::Load(access) = graph.op(load) else { return false };
    let memory_of = |node: Node| Pointer::of(graph, graph.input(node, 1)).map(|it| it.memory);
    let mut seen = FxHashSet::from_iter([graph.input(load, 0)]);
    let mut pending = vec![graph.input(store, 0)];
    while let Some(control) = pending.pop() {
        if !seen.insert(control) {
            continue;
        }
        let is_harmless = match graph.op(control) {
            Op::Store(other) if other.class != access.class => true,
            Op::Store(_) | Op::Own(_) => {
                memory_of(control).is_some_and(|it| Some(it) != memory_of(load))
            }
            // No helper knows of a variable, and none is called while a map's value is at hand.
            op => !op.may_write() || Helper::called_by(graph, control, module).is_some(),
        };
        if !is_harmless || seen.len() > MAX_BETWEEN {
            return false;
        }
        pending.extend(graph.inputs(control).iter().filter(|&&it| graph.op(it).is_control()));
    }
    true
}
