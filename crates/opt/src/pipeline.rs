//! The order of the passes.

use cranelift_entity::EntitySet;
use seaway_ir::{FunctionId, Graph, Module, OptLevel};

use crate::branches::{
    branches_to_choices, chains_to_switches, merge_stores, shun_cold_calls, thread_jumps,
};
use crate::calls::Effects;
use crate::inline::{Inliner, unroll_recursion};
use crate::loops::{has_promising_loop, speed_up_loops};
use crate::memory::{dissolve_objects, forward_loads};
use crate::ranges::propagate_ranges;
use crate::tail_calls::loop_tail_calls;
use crate::{Cfg, Machine, map_in_parallel, prune, reachable_functions};

/// An object that only another one refers to is free once that is gone, to this depth.
const MAX_OBJECT_DEPTH: usize = 3;

/// Optimizes a module, and empties the functions that nothing needs. At any level, its graphs can
/// be [scheduled](crate::Schedule) afterwards.
pub fn optimize(module: &mut Module, level: OptLevel, machine: &Machine) {
    // Rounds over the functions go to and fro, so that each begins with graphs that are in the cache.
    for id in reachable_functions(module).into_iter().rev() {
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
    let mut has_loops = EntitySet::new();
    for id in functions {
        let mut graph = std::mem::take(&mut module.functions[id].graph);
        graph.warm_up();
        shun_cold_calls(module, &mut graph);
        graph.end_pass("shun cold calls");
        let mut work = Work { graph: &mut graph, cfg: None };
        work.with_blocks("inline", |graph, cfg| inliner.run(module, id, graph, cfg));
        work.pass("unroll recursion", |graph| unroll_recursion(id, graph));
        if !module.functions[id].is_cold {
            passes.simplify(&mut work);
            let cfg = work.take_blocks();
            if machine.copies_loops && has_promising_loop(&graph, &cfg) {
                has_loops.insert(id);
            }
            branches_to_choices(&mut graph, &cfg, machine);
            graph.end_pass("make choices");
        }
        inliner.finish(id, &graph);
        module.functions[id].graph = graph;
    }
    drop_unused_functions(module);

    // Loops grow, so they wait until nothing more is inlined.
    let hot = module.functions.iter_mut().filter(|&(id, _)| has_loops.contains(id));
    let graphs: Vec<&mut Graph> =
        hot.map(|(_, function)| &mut function.graph).filter(|graph| !graph.is_empty()).collect();
    let transform = |graph| passes.transform_loops(&mut Work { graph, cfg: None });
    map_in_parallel(graphs, |graph| graph.capacity(), transform);
}

struct Passes<'a> {
    effects: Effects,
    machine: &'a Machine,
}

impl Passes<'_> {
    fn simplify(&self, work: &mut Work<'_>) {
        work.with_blocks("thread jumps", thread_jumps);
        for _ in 0..MAX_OBJECT_DEPTH {
            if !work.pass("dissolve objects", dissolve_objects) {
                break;
            }
        }
        self.propagate(work);
        work.pass("dissolve objects", dissolve_objects);
        work.pass("make switches", chains_to_switches);
        work.with_blocks("merge stores", |graph, cfg| merge_stores(graph, cfg, self.machine));
    }

    fn transform_loops(&self, work: &mut Work<'_>) {
        if work.with_blocks("speed up loops", |graph, cfg| speed_up_loops(graph, cfg, self.machine))
        {
            self.propagate(work);
            work.pass("dissolve objects", dissolve_objects);
        }
    }

    fn propagate(&self, work: &mut Work<'_>) {
        let forward = |graph: &mut Graph, cfg: &Cfg| {
            forward_loads(graph, cfg, &self.effects);
            false
        };
        let mut found_objects = false;
        work.with_blocks("forward loads", forward);
        work.with_blocks("propagate ranges", |graph, cfg| {
            let changes = propagate_ranges(graph, cfg);
            found_objects = changes.found_objects;
            changes.decided_branches
        });
        if found_objects {
            work.with_blocks("forward loads", forward);
        }
    }
}

/// A graph on its way through the passes, with its blocks for as long as they stay the same.
struct Work<'a> {
    graph: &'a mut Graph,
    cfg: Option<Cfg>,
}

impl Work<'_> {
    /// Runs a pass that says whether it has changed the flow of control, which is then pruned.
    fn pass(&mut self, name: &'static str, pass: impl FnOnce(&mut Graph) -> bool) -> bool {
        let has_changed = pass(self.graph);
        if has_changed {
            self.cfg = None;
            prune(self.graph, OptLevel::Full);
        }
        self.graph.end_pass(name);
        has_changed
    }

    /// The same for a pass that reads the blocks.
    fn with_blocks(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Graph, &Cfg) -> bool,
    ) -> bool {
        let cfg = self.take_blocks();
        let has_changed = self.pass(name, |graph| pass(graph, &cfg));
        self.cfg = Some(cfg).filter(|_| !has_changed);
        has_changed
    }

    fn take_blocks(&mut self) -> Cfg {
        let Some(mut cfg) = self.cfg.take() else { return Cfg::new(self.graph) };
        cfg.refresh(self.graph);
        cfg
    }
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
