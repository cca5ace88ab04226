//! The order of the passes.

use seaway_ir::{FunctionId, Graph, Linkage, Module, OptLevel};

use crate::branches::{branches_to_choices, chains_to_switches, shun_cold_calls, thread_jumps};
use crate::calls::Effects;
use crate::inline::{Inliner, unroll_recursion};
use crate::loops::speed_up_loops;
use crate::memory::{dissolve_objects, forward_loads};
use crate::ranges::propagate_ranges;
use crate::tail_calls::loop_tail_calls;
use crate::{Machine, map_in_parallel, prune, reachable_functions};

/// An object that only another one refers to is free once that is gone, to this depth.
const MAX_OBJECT_DEPTH: usize = 3;

/// Optimizes a module, and empties the functions that nothing needs. At any level, its graphs can
/// be [scheduled](crate::Schedule) afterwards.
pub fn optimize(module: &mut Module, level: OptLevel, machine: &Machine) {
    for id in reachable_functions(module) {
        let graph = &mut module.functions[id].graph;
        prune(graph, level);
        graph.end_pass("build");
        if loop_tail_calls(id, graph) {
            prune(graph, level);
            graph.end_pass("loop tail calls");
        }
    }
    if level == OptLevel::None {
        drop_unused_functions(module);
        return;
    }
    let functions = reachable_functions(module);
    let passes = Passes { effects: Effects::new(module, &functions), machine };
    let mut inliner = Inliner::new(module, &functions);
    for id in functions {
        let mut graph = std::mem::take(&mut module.functions[id].graph);
        let runs_once = module.functions[id].linkage == Linkage::Entry;
        shun_cold_calls(module, &mut graph);
        graph.end_pass("shun cold calls");
        prune_after(&mut graph, "inline", |graph| inliner.run(module, graph, runs_once));
        prune_after(&mut graph, "unroll recursion", |graph| unroll_recursion(id, graph));
        passes.simplify(&mut graph);
        inliner.finish(id, &graph);
        module.functions[id].graph = graph;
    }
    drop_unused_functions(module);

    // Loops grow, so they wait until nothing more is inlined.
    let hot =
        module.functions.values_mut().filter(|function| machine.copies_loops && !function.is_cold);
    let graphs: Vec<&mut Graph> =
        hot.map(|function| &mut function.graph).filter(|graph| graph.capacity() > 1).collect();
    let nodes = graphs.iter().map(|graph| graph.capacity()).sum();
    map_in_parallel(graphs, nodes, |graph| passes.transform_loops(graph));
}

struct Passes<'a> {
    effects: Effects,
    machine: &'a Machine,
}

impl Passes<'_> {
    fn simplify(&self, graph: &mut Graph) {
        prune_after(graph, "thread jumps", thread_jumps);
        for _ in 0..MAX_OBJECT_DEPTH {
            if !prune_after(graph, "dissolve objects", dissolve_objects) {
                break;
            }
        }
        self.propagate(graph);
        prune_after(graph, "dissolve objects", dissolve_objects);
        prune_after(graph, "make switches", chains_to_switches);
        branches_to_choices(graph, self.machine);
        graph.end_pass("make choices");
    }

    fn transform_loops(&self, graph: &mut Graph) {
        if prune_after(graph, "speed up loops", |graph| speed_up_loops(graph, self.machine)) {
            self.propagate(graph);
            prune_after(graph, "dissolve objects", dissolve_objects);
        }
    }

    fn propagate(&self, graph: &mut Graph) {
        forward_loads(graph, &self.effects);
        graph.end_pass("forward loads");
        let changes = propagate_ranges(graph);
        prune_after(graph, "propagate ranges", |_| changes.decided_branches);
        if changes.found_objects {
            forward_loads(graph, &self.effects);
            graph.end_pass("forward loads");
        }
    }
}

/// Runs a pass that says whether it has left something to prune.
fn prune_after(
    graph: &mut Graph,
    name: &'static str,
    pass: impl FnOnce(&mut Graph) -> bool,
) -> bool {
    let has_changed = pass(graph);
    if has_changed {
        prune(graph, OptLevel::Full);
    }
    graph.end_pass(name);
    has_changed
}

/// Gives those that are left.
pub(crate) fn drop_unused_functions(module: &mut Module) -> Vec<FunctionId> {
    let mut needed = reachable_functions(module);
    needed.sort_unstable();
    for (id, function) in &mut module.functions {
        if needed.binary_search(&id).is_err() {
            function.graph.clear();
        }
    }
    needed
}
