//! The order of the passes.

use seaway_ir::{Graph, Linkage, Module, OptLevel};

use crate::calls::Effects;
use crate::inline::{Inliner, unroll_recursion};
use crate::tail_calls::loop_tail_calls;
use crate::{Machine, prune, reachable_functions};

/// Optimizes a module, and empties the functions that nothing needs. At any level, its graphs can
/// be [scheduled](crate::Schedule) afterwards.
pub fn optimize(module: &mut Module, level: OptLevel, _machine: &Machine) {
    for id in reachable_functions(module) {
        let graph = &mut module.functions[id].graph;
        prune(graph, level);
        if loop_tail_calls(id, graph) {
            prune(graph, level);
        }
    }
    if level == OptLevel::Full {
        let functions = reachable_functions(module);
        let _effects = Effects::new(module, &functions);
        let mut inliner = Inliner::new(module, &functions);
        for id in functions {
            let mut graph = std::mem::take(&mut module.functions[id].graph);
            let runs_once = module.functions[id].linkage == Linkage::Entry;
            if inliner.run(module, &mut graph, runs_once) {
                prune(&mut graph, level);
            }
            if unroll_recursion(id, &mut graph) {
                prune(&mut graph, level);
            }
            inliner.finish(id, &graph);
            module.functions[id].graph = graph;
        }
    }
    drop_unused_functions(module);
}

pub(crate) fn drop_unused_functions(module: &mut Module) {
    let mut needed = reachable_functions(module);
    needed.sort_unstable();
    for (id, function) in &mut module.functions {
        if needed.binary_search(&id).is_err() {
            function.graph = Graph::default();
        }
    }
}
