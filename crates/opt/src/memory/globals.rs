//! Data whose every use is known: it gets a class of its own, or becomes constant.

use cranelift_entity::SecondaryMap;
use seaway_ir::{
    Access, AliasClass, Data, DataId, FunctionId, Graph, Item, Kind, Module, Node, Op, Rewriter,
    Storage, Symbol,
};

use super::alias::{Location, accesses_if_private, class_of_data, set_class};
use super::as_loaded;
use crate::Machine;

/// Past so many items, finding the one at an offset would cost more than the load.
const MAX_ITEMS: usize = 1000;

#[derive(Clone, Default)]
struct Uses {
    escapes: bool,
    is_written: bool,
    accesses: Vec<(FunctionId, Node)>,
}

pub(crate) fn classify_globals(module: &mut Module, functions: &[FunctionId]) {
    for (id, uses) in private_data(module, functions) {
        classify(module, id, &uses);
    }
}

/// Makes constant the data that only escaped into calls which have since been inlined. Gives the
/// functions that load from a known place in it.
pub(crate) fn freeze_globals(module: &mut Module, functions: &[FunctionId]) -> Vec<FunctionId> {
    let mut readers = Vec::new();
    for (id, uses) in private_data(module, functions) {
        if uses.is_written || module.data[id].is_zeros() {
            continue;
        }
        classify(module, id, &uses);
        for (function, load) in uses.accesses {
            let graph = &module.functions[function].graph;
            readers.extend(at_known_place(graph, load).map(|_| function));
        }
    }
    readers.sort_unstable();
    readers.dedup();
    readers
}

/// The writable data that does not escape.
fn private_data(module: &Module, functions: &[FunctionId]) -> Vec<(DataId, Uses)> {
    let is_candidate = |data: &Data| data.storage == Storage::Writable && !data.is_visible();
    if !module.data.values().any(is_candidate) {
        return Vec::new();
    }
    let mut uses = SecondaryMap::<DataId, Uses>::new();
    for (_, symbol, _) in module.data.values().flat_map(Data::addresses) {
        if let Symbol::Data(id) = symbol {
            uses[id].escapes = true;
        }
    }
    for &function in functions {
        let graph = &module.functions[function].graph;
        for &node in graph.addresses() {
            let Op::Address(Symbol::Data(id)) = graph.op(node) else { continue };
            let accesses = accesses_if_private(graph, node);
            uses[id].escapes |= accesses.is_none();
            for access in accesses.unwrap_or_default() {
                uses[id].is_written |= graph.op(access).may_write();
                uses[id].accesses.push((function, access));
            }
        }
    }
    let candidates = module.data.iter().filter(|(_, data)| is_candidate(data));
    let with_uses = candidates.map(|(id, _)| (id, std::mem::take(&mut uses[id])));
    with_uses.filter(|(_, uses)| !uses.escapes).collect()
}

fn classify(module: &mut Module, id: DataId, uses: &Uses) {
    let class = if uses.is_written { class_of_data(id) } else { AliasClass::READ_ONLY };
    if class.is_invariant() && !module.data[id].is_zeros() {
        module.data[id].storage = Storage::ReadOnly;
    }
    for &(function, access) in &uses.accesses {
        set_class(&mut module.functions[function].graph, access, class);
    }
}

/// The access of a load, if it is at a constant offset from a symbol.
fn at_known_place(graph: &Graph, load: Node) -> Option<Access> {
    let Location { access, base, index } = Location::of(graph, load)?;
    let is_known = matches!(graph.op(base), Op::Address(_)) && graph.as_int(index) == Some(0);
    (graph.op(load).is_pinned() && is_known).then_some(access)
}

/// Replaces loads from known places in read-only data. Says whether that decided a branch.
pub(crate) fn fold_constant_loads(graph: &mut Graph, module: &Module, machine: &Machine) -> bool {
    let mut rewriter = Rewriter::new(graph);
    for at in 0..rewriter.graph.addresses().len() {
        let graph = &mut *rewriter.graph;
        let node = graph.addresses()[at];
        let Op::Address(Symbol::Data(id)) = graph.op(node) else { continue };
        if module.data[id].storage != Storage::ReadOnly {
            continue;
        }
        for load in graph.users(node).collect::<Vec<_>>() {
            let graph = &mut *rewriter.graph;
            if let Some(access) = at_known_place(graph, load)
                && graph.input(load, 1) == node
                && let Some(value) = read(graph, &module.data[id], access, machine)
            {
                rewriter.replace(load, value);
            }
        }
    }
    rewriter.settle();
    crate::prune::has_decided_branch(&rewriter)
}

fn read(graph: &mut Graph, data: &Data, access: Access, machine: &Machine) -> Option<Node> {
    let size = access.scalar.bytes() as usize;
    let mut offset = usize::try_from(access.offset).ok().filter(|_| access.kind != Kind::Vector)?;
    let mut items = data.items.iter().take(MAX_ITEMS);
    let item = items.find(|item| {
        offset.checked_sub(item.size() as usize).map(|rest| offset = rest).is_none()
    })?;
    let join = |bits: i64, &byte: &u8| bits << 8 | i64::from(byte);
    let bits = match item {
        _ if offset + size > item.size() as usize => return None,
        Item::Zeros(_) => 0,
        Item::Bytes(bytes) if machine.is_big_endian => bytes[offset..][..size].iter().fold(0, join),
        Item::Bytes(bytes) => bytes[offset..][..size].iter().rev().fold(0, join),
        Item::Numbers(scalar, numbers) if scalar.bytes() as usize == size && offset % size == 0 => {
            numbers[offset / size]
        }
        &Item::Address(symbol, addend) if size == 8 => {
            let address = graph.make(Op::Address(symbol), &[]);
            let sum = graph.make_with_int(Op::Add, address, addend);
            return Some(as_loaded(graph, sum, access));
        }
        _ => return None,
    };
    let word = graph.int(bits);
    Some(as_loaded(graph, word, access))
}
