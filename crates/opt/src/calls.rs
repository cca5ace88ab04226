//! The call graph: which functions are needed, in what order to work on them, and what each writes.

use cranelift_entity::SecondaryMap;
use seaway_ir::{AliasClass, Callee, FunctionId, Graph, Linkage, Module, Node, Op, Symbol};

/// The functions that entries and exports need, each after those it uses but for recursion.
pub fn reachable_functions(module: &Module) -> Vec<FunctionId> {
    let roots = module.functions.iter().filter(|(_, function)| function.linkage != Linkage::Local);
    let mut stack: Vec<_> = roots.rev().map(|(id, _)| (id, false)).collect();
    let mut seen = SecondaryMap::<FunctionId, bool>::new();
    let mut order = Vec::new();
    while let Some((id, is_finished)) = stack.pop() {
        if is_finished {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id], true) {
            stack.push((id, true));
            stack.extend(mentions(&module.functions[id].graph).map(|(used, _)| (used, false)));
        }
    }
    order
}

/// Each call of a function and each use of its address, with the operation that does it.
pub(crate) fn mentions(graph: &Graph) -> impl Iterator<Item = (FunctionId, Op)> {
    graph.landmarks().iter().filter(|&&node| graph.use_count(node) > 0).filter_map(|&node| {
        let op = graph.op(node);
        if let Symbol::Function(id) = op.symbol()? { Some((id, op)) } else { None }
    })
}

/// The calls whose callee is wanted.
pub(crate) fn calls(graph: &Graph, is_wanted: impl Fn(Callee) -> bool) -> Vec<Node> {
    let is_call = |&node: &Node| matches!(graph.op(node), Op::Call(callee) if is_wanted(callee));
    graph.landmarks().iter().copied().filter(is_call).collect()
}

/// A set of alias classes, in which classes whose numbers are 64 apart are not told apart.
pub(crate) type Classes = u64;

/// The number of a class's bit in [`Classes`].
pub(crate) fn bucket(class: AliasClass) -> usize {
    class.0 as usize % 64
}

/// What each function may write, with all that it calls.
pub(crate) struct Effects(SecondaryMap<FunctionId, Classes>);

impl Effects {
    pub(crate) fn new(module: &Module, functions: &[FunctionId]) -> Self {
        let mut effects = Self(SecondaryMap::new());
        let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        for &id in functions {
            let graph = &module.functions[id].graph;
            let mut written = 0;
            for op in graph.controls().iter().map(|&node| graph.op(node)) {
                written |= effects.of(op);
                if let Op::Call(Callee::Function(callee)) = op {
                    callers[callee].push(id);
                }
            }
            effects.0[id] = written;
        }
        let mut pending = functions.to_vec();
        while let Some(callee) = pending.pop() {
            for &caller in &callers[callee] {
                if effects.0[callee] & !effects.0[caller] != 0 {
                    effects.0[caller] |= effects.0[callee];
                    pending.push(caller);
                }
            }
        }
        effects
    }

    /// What a node may write.
    pub(crate) fn of(&self, op: Op) -> Classes {
        match op {
            Op::Store(access) => 1 << bucket(access.class),
            Op::Call(Callee::Function(id)) => self.0[id],
            Op::Call(Callee::Allocator(_)) => 0,
            Op::Call(_) => Classes::MAX,
            _ => 0,
        }
    }
}
