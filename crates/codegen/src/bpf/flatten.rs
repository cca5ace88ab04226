//! Readies a module for a machine without calls and without a heap of ours.
//!
//! Every call is inlined. Memory that comes from outside has no [size](Facts::SIZE) in it and
//! cannot be given one, so each load of a size is traced back to the store that gives it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_ir::{
    Callee, Facts, FunctionId, Graph, Item, Linkage, Module, Node, Op, OptLevel, Rewriter, Symbol,
    Type,
};
use seaway_opt::{prune, reachable_functions, splice};

use crate::Error;

/// No function grows beyond this many nodes. Calls within calls could double it at each level.
const MAX_NODES: usize = 2_000_000;

const RECURSIVE: &str = "allows no recursion, and this call leads back to its function";
const TOO_LARGE: &str = "has each call replaced by its function, and that makes this one too large";
const NO_LENGTH: &str = "knows the lengths only of arrays that are arguments, and of strings";

/// The reason is what the machine cannot do, to follow its name.
fn refusal(line: u32, reason: &str) -> Error {
    Error::Unsupported { line, message: format!("BPF {reason}") }
}

/// Inlines all calls in the exported functions, and frees them of lengths in memory.
pub(super) fn flatten(module: &mut Module) -> Result<(), Error> {
    inline_all(module)?;
    for id in module.functions.keys() {
        if module.functions[id].linkage == Linkage::Export {
            let mut graph = std::mem::take(&mut module.functions[id].graph);
            trace_lengths(module, &mut graph)?;
            module.functions[id].graph = graph;
        }
    }
    Ok(())
}

/// Leaves no call of the module's own functions.
pub(super) fn inline_all(module: &mut Module) -> Result<(), Error> {
    let mut is_flat = SecondaryMap::<FunctionId, bool>::new();
    for id in reachable_functions(module) {
        let mut graph = std::mem::take(&mut module.functions[id].graph);
        prune(&mut graph, OptLevel::None);
        let mut rewriter = Rewriter::new(&mut graph);
        for call in rewriter.graph.nodes() {
            let Op::Call(Callee::Function(callee), _) = rewriter.graph.op(call) else { continue };
            let line = rewriter.graph.line(call);
            let body = &module.functions[callee].graph;
            if !is_flat[callee] {
                return Err(refusal(line, RECURSIVE));
            }
            if rewriter.graph.capacity() + body.capacity() > MAX_NODES {
                return Err(refusal(line, TOO_LARGE));
            }
            splice(&mut rewriter, call, body);
        }
        prune(&mut graph, OptLevel::None);
        module.functions[id].graph = graph;
        is_flat[id] = true;
    }
    Ok(())
}

fn trace_lengths(module: &Module, graph: &mut Graph) -> Result<(), Error> {
    let mut lengths = FxHashMap::default();
    let mut rewriter = Rewriter::new(graph);
    for note in rewriter.graph.nodes() {
        if matches!(rewriter.graph.op(note), Op::Store(access) if access.facts.has(Facts::SIZE)) {
            lengths.insert(rewriter.graph.input(note, 1), rewriter.graph.input(note, 3));
            rewriter.bypass(note);
        }
    }
    for load in rewriter.graph.nodes() {
        if matches!(rewriter.graph.op(load), Op::Load(access) if access.facts.has(Facts::SIZE)) {
            let graph = &mut *rewriter.graph;
            let length = length_of(module, graph, graph.input(load, 1), &mut lengths);
            let length = length.ok_or_else(|| refusal(graph.line(load), NO_LENGTH))?;
            rewriter.replace(load, length);
        }
    }
    Ok(())
}

/// A phi of arrays gets a phi of their lengths beside it.
fn length_of(
    module: &Module,
    graph: &mut Graph,
    array: Node,
    lengths: &mut FxHashMap<Node, Node>,
) -> Option<Node> {
    let mut pending = vec![array];
    let mut phis = Vec::new();
    while let Some(array) = pending.pop() {
        let address = graph.as_unary(array, Op::Bitcast(seaway_ir::Kind::Ref)).unwrap_or(array);
        let length = match (graph.op(array), graph.op(graph.as_offset(address).0)) {
            _ if lengths.contains_key(&array) => continue,
            (Op::Phi, _) => {
                pending.extend(&graph.inputs(array)[1..]);
                phis.push(array);
                graph.add_typed(Op::Phi, &[], Type::SIZE)
            }
            (Op::Int(..), _) => graph.int(0),
            (_, Op::Address(Symbol::Data(id))) => match module.data[id].items.first()? {
                Item::Numbers(_, words) => graph.int(*words.first()?),
                _ => return None,
            },
            // It has no length, but it will be refused for what it is.
            _ if graph.allocation(array).is_some() => {
                graph.reinterpret(array, seaway_ir::Kind::I64)
            }
            _ => return None,
        };
        lengths.insert(array, length);
    }
    for phi in phis {
        let (&region, arrays) = graph.inputs(phi).split_first()?;
        let inputs: Vec<Node> =
            [region].into_iter().chain(arrays.iter().map(|array| lengths[array])).collect();
        graph.set_inputs(lengths[&phi], &inputs);
    }
    Some(lengths[&array])
}
