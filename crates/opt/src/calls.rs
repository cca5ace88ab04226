//! The call graph: which functions are needed, in what order to work on them, and what each writes.

use cranelift_entity::SecondaryMap;
use seaway_ir::{Callee, Data, FunctionId, Graph, ImportId, Linkage, Module, Node, Op, Symbol};

use crate::library;
use crate::memory::alias::{Classes, Object, SHARED_CLASSES, bucket};

/// The functions that entries, exports and data need, each after those it uses but for recursion.
pub fn reachable_functions(module: &Module) -> Vec<FunctionId> {
    let count = module.functions.len();
    let mut stack = Vec::with_capacity(2 * count);
    stack.extend(roots(module).map(|id| (id, false)));
    stack.reverse();
    let mut seen = SecondaryMap::<FunctionId, bool>::new();
    seen.resize(count);
    let mut order = Vec::with_capacity(count);
    while let Some((id, is_finished)) = stack.pop() {
        if is_finished {
            order.push(id);
        } else if !std::mem::replace(&mut seen[id], true) {
            stack.push((id, true));
            mentions(&module.functions[id].graph).for_each(|used| stack.push((used, false)));
        }
    }
    order
}

/// The functions that something other than code uses, once for each use.
pub(crate) fn roots(module: &Module) -> impl Iterator<Item = FunctionId> {
    let visible = module.functions.iter().filter(|(_, it)| it.linkage != Linkage::Local);
    let in_data = module.data.values().flat_map(Data::addresses);
    visible.map(|(id, _)| id).chain(in_data.filter_map(|(_, symbol, _)| as_function(symbol)))
}

/// Each call of a function, and each function whose address is used.
pub(crate) fn mentions(graph: &Graph) -> impl Iterator<Item = FunctionId> {
    let nodes = graph.addresses().iter().chain(graph.controls());
    let named = nodes.filter_map(|&node| Some((node, as_function(graph.op(node).symbol()?)?)));
    named
        .filter(|&(node, _)| graph.use_count(node) > 0 || graph.op(node).is_exit())
        .map(|(_, id)| id)
}

fn as_function(symbol: Symbol) -> Option<FunctionId> {
    if let Symbol::Function(id) = symbol { Some(id) } else { None }
}

/// The calls whose callee is wanted.
pub(crate) fn calls(graph: &Graph, is_wanted: impl Fn(Callee) -> bool) -> Vec<Node> {
    let is_call = |&node: &Node| matches!(graph.op(node), Op::Call(callee, _) if is_wanted(callee));
    graph.controls().iter().copied().filter(is_call).collect()
}

/// What each function may write, with all that it calls.
pub(crate) struct Effects {
    functions: SecondaryMap<FunctionId, Classes>,
    imports: SecondaryMap<ImportId, Classes>,
}

impl Effects {
    pub fn new(module: &Module, functions: &[FunctionId]) -> Self {
        let mut effects = Self { functions: SecondaryMap::new(), imports: SecondaryMap::new() };
        for (id, name) in module.imports() {
            effects.imports[id] = if library::writes_nothing(name) { 0 } else { SHARED_CLASSES };
        }
        let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        for &id in functions {
            let graph = &module.functions[id].graph;
            effects.update(id, graph);
            for &node in graph.controls() {
                if let Op::Call(Callee::Function(callee), _) = graph.op(node) {
                    callers[callee].push(id);
                }
            }
        }
        let mut pending = functions.to_vec();
        while let Some(callee) = pending.pop() {
            for &caller in &callers[callee] {
                if effects.functions[callee] & !effects.functions[caller] != 0 {
                    effects.functions[caller] |= effects.functions[callee];
                    pending.push(caller);
                }
            }
        }
        effects
    }

    /// Looks at a function again. What it writes in its own frame is nothing to its callers.
    pub fn update(&mut self, id: FunctionId, graph: &Graph) {
        let is_own = |node: Node| {
            matches!(graph.op(node), Op::Store(_))
                && matches!(Object::of(graph, graph.input(node, 1)), Object::Local(object) if graph.op(object).is_constant())
        };
        let seen = graph.controls().iter().filter(|&&node| !is_own(node));
        self.functions[id] =
            seen.fold(0, |all, &node| all | self.of(graph.op(node))) & SHARED_CLASSES;
    }

    /// What a node may write.
    pub fn of(&self, op: Op) -> Classes {
        match op {
            Op::Store(access) => 1 << bucket(access.class),
            Op::Call(Callee::Function(id), _) => self.functions[id],
            Op::Call(Callee::Import(id), _) => self.imports[id],
            Op::Call(Callee::Allocator(_), _) => 0,
            _ if op.may_write() => SHARED_CLASSES,
            _ => 0,
        }
    }
}
