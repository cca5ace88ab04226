//! Inlining: which calls are worth it, and copying a graph into the place of a call.

use cranelift_entity::SecondaryMap;
use seaway_ir::{
    AbiType, Arity, Builder, Callee, FunctionId, Graph, Linkage, Module, Node, Op, OptLevel, Place,
    Rewriter, Signature,
};
use smallvec::SmallVec;

use crate::calls::{calls, mentions, roots};
use crate::{Cfg, prune};

/// The greatest sizes of callees that are inlined, in nodes, by how they are called.
const ANYWHERE: usize = 12;
const WARM: usize = 50;
const IN_A_LOOP: usize = 150;
const ONLY_CALL: usize = 300;
const ONLY_CALL_IN_A_LOOP: usize = 1500;
/// A function no larger than this gets copies of itself in the place of its recursive calls.
const SELF: usize = 60;
/// What a scan counts as, since it will become two loops.
const SCAN: usize = 60;
/// A caller grows by at most this many nodes, and half its own size.
const GROWTH: usize = 2000;
/// Inlined slots never share their bytes, and a caller may be deeply recursive.
const MAX_SLOT_BYTES: u64 = 256;

/// Decides what to inline, while functions are optimized callees first.
pub(crate) struct Inliner {
    uses: SecondaryMap<FunctionId, u32>,
    /// What each function adds to those counts.
    mentioned: SecondaryMap<FunctionId, Vec<FunctionId>>,
    /// The size of each function that is finished, if it can be inlined.
    sizes: SecondaryMap<FunctionId, Option<usize>>,
}

impl Inliner {
    pub(crate) fn new(module: &Module, functions: &[FunctionId]) -> Self {
        let mut inliner = Self {
            uses: SecondaryMap::new(),
            mentioned: SecondaryMap::new(),
            sizes: SecondaryMap::new(),
        };
        for id in roots(module) {
            inliner.uses[id] += 1;
        }
        for &id in functions {
            inliner.recount(id, &module.functions[id].graph);
        }
        inliner
    }

    /// Notes that a function is optimized, and may be inlined from now on.
    pub(crate) fn finish(&mut self, module: &Module, id: FunctionId) {
        let graph = &module.functions[id].graph;
        self.recount(id, graph);
        self.sizes[id] =
            (!self.mentioned[id].contains(&id) && is_inlinable(graph)).then(|| size(graph));
    }

    fn recount(&mut self, id: FunctionId, graph: &Graph) {
        let mut dropped = std::mem::replace(&mut self.mentioned[id], mentions(graph).collect());
        for &callee in &self.mentioned[id] {
            self.uses[callee] += 1;
        }
        while let Some(callee) = dropped.pop() {
            self.uses[callee] -= 1;
            if self.uses[callee] == 0 {
                dropped.append(&mut self.mentioned[callee]);
            }
        }
    }

    /// Inlines calls in a graph that has been taken out of the module. Says whether it did.
    pub(crate) fn run(
        &self,
        module: &Module,
        id: FunctionId,
        graph: &mut Graph,
        cfg: &Cfg,
    ) -> bool {
        let caller = &module.functions[id];
        let mut sites = Vec::new();
        for &call in graph.controls() {
            let Op::Call(Callee::Function(callee), signature) = graph.op(call) else { continue };
            let Some(size) = self.sizes[callee] else { continue };
            let body = &module.functions[callee].graph;
            if !suits(&graph.signatures[signature], body)
                || body.signature.convention != graph.signature.convention
            {
                continue;
            }
            let block = cfg.block_of(call);
            let limit = match (cfg.depth(block) > 0, self.uses[callee] == 1) {
                _ if module.functions[callee].is_cold => continue,
                _ if module.functions[callee].is_never_inlined => continue,
                _ if caller.is_cold || cfg.blocks[block].is_cold => ANYWHERE,
                (true, true) => ONLY_CALL_IN_A_LOOP,
                (true, false) => IN_A_LOOP,
                (false, true) => ONLY_CALL,
                (false, false) if caller.linkage == Linkage::Entry => ANYWHERE,
                (false, false) => WARM,
            };
            if size <= limit {
                sites.push((std::cmp::Reverse(cfg.depth(block)), size, call, callee));
            }
        }
        sites.sort_unstable();

        let mut budget = GROWTH + graph.capacity() / 2;
        let mut rewriter = Rewriter::new(graph);
        for &(_, size, call, callee) in &sites {
            let Some(rest) = budget.checked_sub(size.saturating_sub(ANYWHERE)) else { continue };
            budget = rest;
            splice(&mut rewriter, call, &module.functions[callee].graph);
        }
        rewriter.settle();
        !sites.is_empty()
    }
}

/// Unrolls a small recursive function by one level, which halves its calls. Says whether it did.
pub(crate) fn unroll_recursion(id: FunctionId, graph: &mut Graph) -> bool {
    let calls = calls_of_itself(id, graph);
    if calls.is_empty() || calls.len() > 2 || size(graph) > SELF || !is_inlinable(graph) {
        return false;
    }
    let body = graph.clone();
    let mut rewriter = Rewriter::new(graph);
    calls.into_iter().for_each(|call| splice(&mut rewriter, call, &body));
    rewriter.settle();
    true
}

/// The calls by which a function calls itself with the right signature.
pub(crate) fn calls_of_itself(id: FunctionId, graph: &Graph) -> Vec<Node> {
    let mut calls = calls(graph, |callee| callee == Callee::Function(id));
    calls.retain(
        |&call| matches!(graph.op(call), Op::Call(_, it) if suits(&graph.signatures[it], graph)),
    );
    calls
}

/// Whether a call passes what a body takes, and expects no more than that gives.
fn suits(call: &Signature, body: &Graph) -> bool {
    let needs_call = |passed| {
        matches!(passed, AbiType::Aggregate(_) | AbiType::Placed(_, Place::StackAddress(_)))
    };
    call.params == body.signature.params
        && body.signature.results.starts_with(&call.results)
        && body.signature.arity == Arity::Fixed
        && !body.signature.all().any(needs_call)
}

fn is_inlinable(graph: &Graph) -> bool {
    frame_bytes(graph).is_some_and(|bytes| bytes <= MAX_SLOT_BYTES)
}

/// How many bytes a function's slots take, unless it does more with its frame than have those.
fn frame_bytes(graph: &Graph) -> Option<u64> {
    let bytes = |node: Node| match graph.op(node) {
        Op::Alloca => None,
        Op::Slot(slot) if graph.use_count(node) > 0 => {
            Some(u64::from(graph.slots[slot].size.max(1)))
        }
        _ => Some(0),
    };
    if graph.has_second_returns { None } else { graph.nodes().map(bytes).sum() }
}

/// Roughly how many instructions a graph makes.
pub(crate) fn size(graph: &Graph) -> usize {
    let is_free = |op: Op| {
        op.is_dead()
            || op.is_constant()
            || matches!(
                op,
                Op::Start
                    | Op::Region
                    | Op::Arm(_)
                    | Op::Param(_)
                    | Op::Result(_)
                    | Op::Pin
                    | Op::Truncate
            )
    };
    let weight = |op| if let Op::Scan(_) = op { SCAN } else { usize::from(!is_free(op)) };
    graph.nodes().map(|node| weight(graph.op(node))).sum()
}

/// Puts what a builder has made in the place of a control node, whose operands are its parameters.
/// The graph must be [pruned](prune) afterwards.
pub fn substitute(rewriter: &mut Rewriter<'_>, node: Node, body: Builder) {
    let mut body = body.finish();
    prune(&mut body, OptLevel::None);
    splice(rewriter, node, &body);
}

/// The same for a copy of a pruned graph.
pub fn splice(rewriter: &mut Rewriter<'_>, call: Node, body: &Graph) {
    let graph = &mut *rewriter.graph;
    let call_inputs = SmallVec::<[Node; 8]>::from_slice(graph.inputs(call));
    graph.has_second_returns |= body.has_second_returns;
    let mut copies = vec![call_inputs[0]; body.capacity()];
    let (mut copied, mut returns) = (Vec::with_capacity(body.capacity()), Vec::new());
    for node in body.nodes().skip(1) {
        let op = match body.op(node) {
            Op::Return => {
                returns.push(node);
                continue;
            }
            op if op.is_dead() || (op.is_constant() && body.use_count(node) == 0) => continue,
            Op::Slot(slot) => {
                let slot = graph.slots.push(body.slots[slot]);
                copies[node.number()] = graph.make(Op::Slot(slot), &[]);
                continue;
            }
            op if op.is_constant() => {
                copies[node.number()] = graph.make(op, &[]);
                continue;
            }
            Op::Switch(cases) => Op::Switch(graph.cases.push(body.cases[cases].clone())),
            Op::Scan(set) => Op::Scan(graph.byte_sets.push(body.byte_sets[set])),
            Op::Call(callee, id) => {
                Op::Call(callee, graph.add_signature(body.signatures[id].clone()))
            }
            op => op,
        };
        graph.current_position =
            if body.line(node) == 0 { graph.position(call) } else { body.position(node) };
        copies[node.number()] = graph.add_typed(op, &[], body.ty(node));
        copied.push(node);
    }
    let copy_of = |node: &Node| copies[node.number()];
    for &node in &copied {
        let inputs: SmallVec<[Node; 4]> = body.inputs(node).iter().map(copy_of).collect();
        graph.set_inputs(copy_of(&node), &inputs);
    }

    graph.place_at(call);
    let returned = |index: usize| returns.iter().map(move |&at| copy_of(&body.input(at, index)));
    let exit = graph.add_control(Op::Region, &returned(0).collect::<Vec<_>>());
    for (number, result) in graph.results(call).collect::<SmallVec<[_; 2]>>() {
        let inputs: Vec<Node> = [exit].into_iter().chain(returned(number + 1)).collect();
        let phi = rewriter.graph.add_typed(Op::Phi, &inputs, rewriter.graph.ty(result));
        rewriter.replace(result, phi);
        rewriter.touch(phi);
    }
    rewriter.replace(call, exit);
    for node in &copied {
        match body.op(*node) {
            Op::Param(index) => {
                let argument = rewriter.graph.resolve(call_inputs[index as usize + 1]);
                rewriter.replace(copy_of(node), argument);
            }
            _ => rewriter.touch(copy_of(node)),
        }
    }
}
