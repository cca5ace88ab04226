//! Inlining: which calls are worth it.
//!
//! A call is inlined if the code grows by less than its frequency allows. What the arguments will
//! let the optimizer remove does not count as growth.

use cranelift_entity::SecondaryMap;
use seaway_ir::{
    AbiType, Arity, Callee, Function, FunctionId, Graph, Linkage, Module, Node, Op, Place,
    Rewriter, Signature, Use,
};
use smallvec::SmallVec;

use crate::calls::{calls, mentions, roots};
use crate::memory::alias::accesses_if_private;
use crate::splice::splice;
use crate::{Cfg, Frequencies};

/// By how many nodes a call that runs once for each call of its function may grow. The allowance
/// follows the square root of the frequency, up to a limit.
const ALLOWANCE: f32 = 32.0;
const MAX_ALLOWANCE: f32 = 160.0;
/// A loop with many branches makes each seem rare, so a call in a loop counts as this frequent.
const LEAST_IN_LOOP: f32 = 4.0;
/// With a function that calls nothing inlined, its caller need save no registers there.
const LEAF_FACTOR: f32 = 2.0;
/// The last call of a function takes the function away, and only the caller's registers suffer.
const LAST_CALL_FACTOR: f32 = 10.0;
/// What a call takes besides its arguments, with the callee's return.
const CALL: usize = 4;
/// What a constant argument saves where it decides a branch, is divided by, or is passed on, and
/// where it is the function that is called.
const DECIDED: usize = 10;
const DIRECT_CALL: usize = 30;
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
    /// For each function that is finished, if it can be inlined.
    costs: SecondaryMap<FunctionId, Option<Cost>>,
}

#[derive(Clone)]
struct Cost {
    size: usize,
    is_leaf: bool,
    /// For each parameter, what is saved if it is a constant, and if it is a slot of the caller.
    savings: SmallVec<[[usize; 2]; 4]>,
}

impl Cost {
    fn new(graph: &Graph) -> Self {
        let mut savings = SmallVec::from_elem([0; 2], graph.signature.params.len());
        for param in graph.users(Graph::START) {
            if let Op::Param(number) = graph.op(param) {
                // The slot can then become values.
                let accesses = accesses_if_private(graph, param).map_or(0, |all| 2 * all.len());
                savings[number as usize] = [saved_by_constant(graph, param, 2), accesses];
            }
        }
        Self { size: size(graph), is_leaf: calls(graph, |_| true).is_empty(), savings }
    }

    fn growth(&self, graph: &Graph, call: Node) -> usize {
        let saved = |(&argument, savings): (&Node, &[usize; 2])| match graph.op(argument) {
            Op::Slot(_) => 1 + savings[1],
            op if op.is_constant() => 1 + savings[0],
            _ => 1,
        };
        let saved: usize = graph.inputs(call)[1..].iter().zip(&self.savings).map(saved).sum();
        // The guesses of what is saved may overlap.
        self.size.saturating_sub(CALL + saved.min(self.size * 3 / 4))
    }
}

fn saved_by_constant(graph: &Graph, value: Node, depth: u32) -> usize {
    let is_known = |&input: &Node| input == value || graph.op(input).is_constant();
    let saved = |Use { user, index }| match graph.op(user) {
        Op::Call(Callee::Indirect, _) if index == 1 => DIRECT_CALL,
        Op::If(_) | Op::Switch(_) | Op::Pin => DECIDED,
        Op::Call(Callee::Import(_), _) => DECIDED / 2,
        op if op.is_floating() && depth > 0 && graph.inputs(user).iter().all(is_known) => {
            1 + saved_by_constant(graph, user, depth - 1)
        }
        _ => 0,
    };
    graph.uses(value).map(saved).sum()
}

impl Inliner {
    pub(crate) fn new(module: &Module, functions: &[FunctionId]) -> Self {
        let mut inliner = Self {
            uses: SecondaryMap::new(),
            mentioned: SecondaryMap::new(),
            costs: SecondaryMap::new(),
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
        let Function { is_cold, is_never_inlined, .. } = module.functions[id];
        let may_inline = !is_cold && !is_never_inlined && !self.mentioned[id].contains(&id);
        self.costs[id] = (may_inline && is_inlinable(graph)).then(|| Cost::new(graph));
    }

    /// Whether a function is finished, and small enough that a call of it may well be inlined.
    pub(crate) fn is_small(&self, id: FunctionId) -> bool {
        self.costs[id].as_ref().is_some_and(|cost| cost.size <= ALLOWANCE as usize)
    }

    pub(crate) fn has_candidate(&self, graph: &Graph) -> bool {
        let is_known = |callee| self.costs[callee].is_some();
        let mut ops = graph.controls().iter().map(|&node| graph.op(node));
        ops.any(|op| matches!(op, Op::Call(Callee::Function(callee), _) if is_known(callee)))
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
        let frequencies = Frequencies::new(graph, cfg);
        let mut sites = Vec::new();
        for &call in graph.controls() {
            let Op::Call(Callee::Function(callee), signature) = graph.op(call) else { continue };
            let Some(cost) = &self.costs[callee] else { continue };
            let body = &module.functions[callee].graph;
            if !suits(&graph.signatures[signature], body)
                || body.signature.convention != graph.signature.convention
            {
                continue;
            }
            let block = cfg.block_of(call);
            let is_last = self.uses[callee] == 1;
            let runs_once = caller.linkage == Linkage::Entry && cfg.depth(block) == 0;
            let frequency =
                frequencies[block].max(if cfg.depth(block) > 0 { LEAST_IN_LOOP } else { 0.0 });
            let allowance = (ALLOWANCE * frequency.sqrt()).min(MAX_ALLOWANCE);
            let allowance = match is_last {
                _ if caller.is_cold || cfg.blocks[block].is_cold => 0.0,
                true => allowance * LAST_CALL_FACTOR,
                false if runs_once => 0.0,
                false if cost.is_leaf => allowance * LEAF_FACTOR,
                false => allowance,
            };
            let growth = cost.growth(graph, call);
            if growth <= allowance as usize + CALL {
                sites.push((growth as f32 / frequency, growth, call, callee));
            }
        }
        sites.sort_by(|a, b| a.0.total_cmp(&b.0));

        let mut budget = GROWTH + graph.capacity() / 2;
        let wanted = sites.iter().map(|&(.., callee)| module.functions[callee].graph.capacity());
        graph.reserve(wanted.sum::<usize>().min(budget));
        let mut rewriter = Rewriter::new(graph);
        for &(_, growth, call, callee) in &sites {
            let Some(rest) = budget.checked_sub(growth.saturating_sub(CALL)) else { continue };
            budget = rest;
            splice(&mut rewriter, call, &module.functions[callee].graph);
        }
        rewriter.settle();
        !sites.is_empty()
    }
}

/// Unrolls a small recursive function by one level, or a tiny one by two. Says whether it did.
pub(crate) fn unroll_recursion(id: FunctionId, graph: &mut Graph) -> bool {
    let calls = calls_of_itself(id, graph);
    if calls.is_empty() || calls.len() > 2 || size(graph) > SELF || !is_inlinable(graph) {
        return false;
    }
    let body = graph.clone();
    let mut rewriter = Rewriter::new(graph);
    calls.into_iter().for_each(|call| splice(&mut rewriter, call, &body));
    if 2 * size(&body) <= SELF {
        for call in calls_of_itself(id, rewriter.graph) {
            splice(&mut rewriter, call, &body);
        }
    }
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
pub(crate) fn suits(call: &Signature, body: &Graph) -> bool {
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
        Op::Alloca | Op::TailCall(..) => None,
        Op::Slot(slot) if graph.use_count(node) > 0 => {
            Some(u64::from(graph.slots[slot].size.max(1)))
        }
        _ => Some(0),
    };
    let nodes = graph.controls().iter().chain(graph.addresses()).copied();
    if graph.has_second_returns { None } else { nodes.map(bytes).sum() }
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
