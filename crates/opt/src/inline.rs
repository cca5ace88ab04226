//! Inlining: which calls are worth it, and copying a graph into the place of a call.

use cranelift_entity::SecondaryMap;
use seaway_ir::{Callee, FunctionId, Graph, Linkage, Module, Node, Op, Rewriter};
use smallvec::SmallVec;

use crate::Cfg;
use crate::calls::{calls, mentions};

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

/// Decides what to inline, while functions are optimized callees first.
pub(crate) struct Inliner {
    uses: SecondaryMap<FunctionId, u32>,
    /// The size of each function that is finished.
    sizes: SecondaryMap<FunctionId, Option<usize>>,
}

impl Inliner {
    pub(crate) fn new(module: &Module, functions: &[FunctionId]) -> Self {
        let mut uses = SecondaryMap::new();
        for &id in functions {
            uses[id] += u32::from(module.functions[id].linkage != Linkage::Local);
            mentions(&module.functions[id].graph).for_each(|(callee, _)| uses[callee] += 1);
        }
        Self { uses, sizes: SecondaryMap::new() }
    }

    /// Notes that a function is optimized, and may be inlined from now on.
    pub(crate) fn finish(&mut self, id: FunctionId, graph: &Graph) {
        let calls_itself = mentions(graph).any(|(callee, _)| callee == id);
        self.sizes[id] = (!calls_itself).then(|| size(graph));
    }

    /// Inlines calls in a graph that has been taken out of the module. Says whether it did.
    pub(crate) fn run(
        &mut self,
        module: &Module,
        id: FunctionId,
        graph: &mut Graph,
        cfg: &Cfg,
    ) -> bool {
        let caller = &module.functions[id];
        let mut sites = Vec::new();
        for &call in graph.landmarks() {
            let Op::Call(Callee::Function(callee)) = graph.op(call) else { continue };
            let Some(size) = self.sizes[callee] else { continue };
            let block = cfg.block_of(call);
            let limit = match (cfg.depth(block) > 0, self.uses[callee] == 1) {
                _ if module.functions[callee].is_cold => continue,
                _ if module.functions[callee].stays_apart => continue,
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
            let body = &module.functions[callee].graph;
            if self.uses[callee] > 1 {
                mentions(body).for_each(|(inner, _)| self.uses[inner] += 1);
            }
            splice(&mut rewriter, call, body);
        }
        rewriter.settle();
        !sites.is_empty()
    }
}

/// Unrolls a small recursive function by one level, which halves its calls. Says whether it did.
pub(crate) fn unroll_recursion(id: FunctionId, graph: &mut Graph) -> bool {
    let calls = calls(graph, |callee| callee == Callee::Function(id));
    if calls.is_empty() || calls.len() > 2 || size(graph) > SELF {
        return false;
    }
    let body = graph.clone();
    let mut rewriter = Rewriter::new(graph);
    calls.into_iter().for_each(|call| splice(&mut rewriter, call, &body));
    rewriter.settle();
    true
}

/// Roughly how many instructions a graph makes.
pub(crate) fn size(graph: &Graph) -> usize {
    let is_free = |op: Op| {
        op.is_dead()
            || op.is_constant()
            || matches!(op, Op::Start | Op::Region | Op::Arm(_) | Op::Param(_) | Op::Result(_))
    };
    let weight = |op| if let Op::Scan(_) = op { SCAN } else { usize::from(!is_free(op)) };
    graph.nodes().map(|node| weight(graph.op(node))).sum()
}

/// Puts a copy of a pruned `body` in the place of a call or a scan.
pub(crate) fn splice(rewriter: &mut Rewriter<'_>, call: Node, body: &Graph) {
    let graph = &mut *rewriter.graph;
    let call_inputs = SmallVec::<[Node; 8]>::from_slice(graph.inputs(call));
    let mut copies = vec![call_inputs[0]; body.capacity()];
    let (mut copied, mut returns) = (Vec::with_capacity(body.capacity()), Vec::new());
    for node in body.nodes().skip(1) {
        let op = match body.op(node) {
            Op::Return => {
                returns.push(node);
                continue;
            }
            op if op.is_dead() || (op.is_constant() && body.use_count(node) == 0) => continue,
            op if op.is_constant() => {
                copies[node.number()] = graph.make(op, &[]);
                continue;
            }
            Op::Switch(cases) => Op::Switch(graph.cases.push(body.cases[cases].clone())),
            Op::Scan(set) => Op::Scan(graph.byte_sets.push(body.byte_sets[set])),
            op => op,
        };
        graph.current_line = if body.line(node) == 0 { graph.line(call) } else { body.line(node) };
        copies[node.number()] = graph.add_typed(op, &[], body.ty(node));
        copied.push(node);
    }
    let copy_of = |node: &Node| copies[node.number()];
    for &node in &copied {
        let inputs: SmallVec<[Node; 4]> = body.inputs(node).iter().map(copy_of).collect();
        graph.set_inputs(copy_of(&node), &inputs);
    }

    graph.current_line = graph.line(call);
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
