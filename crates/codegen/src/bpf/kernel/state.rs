//! What the optimizer must be told of a kernel's memory: its arrays have no lengths before them,
//! and other processors add to its counters too.

use rustc_hash::FxHashSet;
use seaway_ir::{
    Contents, Described, Facts, Graph, Item, Kind, Module, Node, Op, Range, Rewriter, Type,
};

use super::Helper;
use super::memory::{Memory, Pointer};
use crate::bpf::own::Own;

/// How many control nodes may lie between a sum's load and its store.
const MAX_BETWEEN: usize = 1000;

/// Replaces each load of a length whose array is known, and simplifies all that was inlined.
pub(super) fn give_lengths(graph: &mut Graph, module: &Module, variables: &[Described]) {
    let mut rewriter = Rewriter::new(graph);
    let lengths = Type::int(Range::new(0, u32::MAX.into()));
    let packet_length = rewriter.graph.add_typed(Op::Param(1), &[Graph::START], lengths);
    for node in rewriter.graph.nodes() {
        let graph = &mut *rewriter.graph;
        match graph.op(node) {
            Op::Param(0) => graph.set_type(node, Type::new(Kind::Ref, Range::NONZERO)),
            Op::Param(1) if node != packet_length => rewriter.replace(node, packet_length),
            Op::Store(access) if access.facts.has(Facts::SIZE) => rewriter.bypass(node),
            Op::Load(access) if access.facts.has(Facts::SIZE) => {
                let length = match Pointer::of(graph, graph.input(node, 1)).map(|it| it.memory) {
                    Some(Memory::Packet) => packet_length,
                    Some(Memory::Data(id)) => {
                        let variable = variables.iter().find(|variable| variable.data == id);
                        match (variable.map(|it| &it.contents), module.data[id].items.first()) {
                            (Some(&Contents::Array(_, length)), _) => graph.int(length.into()),
                            (None, Some(Item::Numbers(_, header))) => graph.int(header[0]),
                            _ => continue,
                        }
                    }
                    _ => continue,
                };
                rewriter.replace(node, length);
            }
            _ => {}
        }
    }
    rewriter.graph.nodes().for_each(|node| rewriter.touch(node));
    rewriter.settle();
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
            matches!(graph.op(load), Op::Load(it) if (it.class, it.scalar, it.offset) == (access.class, access.scalar, access.offset))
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
    let is_variable = |node: Node| Pointer::of(graph, graph.input(node, 1)).map(|it| it.memory);
    let mut seen = FxHashSet::from_iter([graph.input(load, 0)]);
    let mut pending = vec![graph.input(store, 0)];
    while let Some(control) = pending.pop() {
        if !seen.insert(control) {
            continue;
        }
        let is_harmless = match graph.op(control) {
            Op::Store(other) if other.class != access.class => true,
            Op::Store(_) | Op::Own(_) => {
                is_variable(control).is_some_and(|it| Some(it) != is_variable(load))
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
