//! The order of the passes.

use cranelift_entity::EntitySet;
use seaway_ir::{FunctionId, Graph, Module, OptLevel};

use crate::calls::Effects;
use crate::inline::Inliner;
use crate::loops::has_promising_loop;
use crate::memory::{classify_globals, freeze_globals, reuse_objects};
use crate::passes::{Knowledge, Pass, Work};
use crate::{Machine, map_in_parallel, reachable_functions};

/// An object that only another one refers to is free once that is gone, to this depth.
const MAX_OBJECT_DEPTH: usize = 3;
/// A path that is threaded past one join may settle the branch after the next, to this depth.
const MAX_THREADING_DEPTH: usize = 4;

/// Optimizes a module, and empties the functions that nothing needs. At any level, its graphs can
/// be [scheduled](crate::Schedule) afterwards.
pub fn optimize(module: &mut Module, level: OptLevel, machine: &Machine) {
    let functions = reachable_functions(module);
    for_each_function(module, &functions, level, machine, None, prepare);
    if level != OptLevel::None {
        let functions = reachable_functions(module);
        classify_globals(module, &functions);
        let mut has_loops = EntitySet::new();
        let mut knowledge = bottom_up(module, &functions, machine, |work| {
            if simplify(work) {
                has_loops.insert(work.id);
            }
        });
        let mut functions = reachable_functions(module);
        let readers = freeze_globals(module, &functions);
        for_each_function(module, &readers, level, machine, Some(&knowledge), propagate);
        let changed = reuse_objects(module, &functions, &knowledge.effects);
        if !changed.is_empty() {
            knowledge.effects = Effects::new(module, &functions);
            for_each_function(module, &changed, level, machine, Some(&knowledge), propagate);
        }
        // Loops grow, so they wait until nothing more is inlined.
        functions.retain(|&id| has_loops.contains(id));
        for_each_function(module, &functions, level, machine, Some(&knowledge), transform_loops);
    }
    drop_unused_functions(module);
}

/// Runs just some passes on each function, callees first, as a test of one pass does.
pub fn run_passes(module: &mut Module, passes: &[Pass], machine: &Machine) {
    let functions = reachable_functions(module);
    classify_globals(module, &functions);
    bottom_up(module, &functions, machine, |work| {
        for &pass in [Pass::Prune].iter().chain(passes) {
            work.run(pass);
        }
    });
    drop_unused_functions(module);
}

/// What needs no knowledge of other functions.
fn prepare(work: &mut Work<'_>) {
    work.run(Pass::Prune);
    work.run(Pass::ExpandCopies);
    if work.level != OptLevel::None {
        work.repeat(Pass::Sroa, MAX_OBJECT_DEPTH);
        if work.run(Pass::LibraryCalls) {
            work.repeat(Pass::Sroa, MAX_OBJECT_DEPTH);
        }
    }
    work.run(Pass::TailCalls);
}

/// Says whether the function has a loop that [`transform_loops`] may improve.
fn simplify(work: &mut Work<'_>) -> bool {
    work.run(Pass::DemoteTailCalls);
    work.run(Pass::DeadEnds);
    work.run(Pass::ColdCalls);
    if work.run(Pass::Inline) {
        work.run(Pass::LibraryCalls);
    }
    work.run(Pass::UnrollRecursion);
    if work.module.functions[work.id].is_cold {
        return false;
    }
    work.repeat(Pass::Sroa, MAX_OBJECT_DEPTH);
    work.run(Pass::Switches);
    work.repeat(Pass::ThreadJumps, MAX_THREADING_DEPTH);
    propagate(work);
    work.run(Pass::Sroa);
    for _ in 0..MAX_OBJECT_DEPTH {
        if !(work.run(Pass::SplitJoins) && work.run(Pass::Sroa)) {
            break;
        }
    }
    work.run(Pass::FrameArrays);
    work.run(Pass::NarrowPhis);
    work.run(Pass::SinkStores);
    let has_loop = work.machine.copies_loops && work.ask(has_promising_loop);
    work.run(Pass::Selects);
    has_loop
}

fn transform_loops(work: &mut Work<'_>) {
    work.run(Pass::WidenCounters);
    if work.run(Pass::VersionLoops) {
        propagate(work);
        work.run(Pass::Sroa);
    }
}

fn propagate(work: &mut Work<'_>) {
    work.run(Pass::ConstantLoads);
    work.run(Pass::ForwardLoads);
    work.run(Pass::Ranges);
    if work.has_found_objects {
        work.run(Pass::ForwardLoads);
    }
}

/// Works on functions one by one, so that each can use what is known of those before it.
fn bottom_up(
    module: &mut Module,
    functions: &[FunctionId],
    machine: &Machine,
    mut run: impl FnMut(&mut Work<'_>),
) -> Knowledge {
    let mut knowledge = Knowledge {
        effects: Effects::new(module, functions),
        inliner: Inliner::new(module, functions),
    };
    for &id in functions {
        let mut graph = std::mem::take(&mut module.functions[id].graph);
        run(&mut Work::new(&mut graph, id, module, OptLevel::Full, machine, Some(&knowledge)));
        knowledge.effects.update(id, &graph);
        module.functions[id].graph = graph;
        knowledge.inliner.finish(module, id);
    }
    knowledge
}

/// Works on functions side by side.
fn for_each_function(
    module: &mut Module,
    functions: &[FunctionId],
    level: OptLevel,
    machine: &Machine,
    knowledge: Option<&Knowledge>,
    run: fn(&mut Work<'_>),
) {
    let take = |&id: &FunctionId| (id, std::mem::take(&mut module.functions[id].graph));
    let graphs: Vec<(FunctionId, Graph)> = functions.iter().map(take).collect();
    let work = |(id, mut graph)| {
        run(&mut Work::new(&mut graph, id, module, level, machine, knowledge));
        (id, graph)
    };
    for (id, graph) in map_in_parallel(graphs, |(_, graph)| graph.capacity(), work) {
        module.functions[id].graph = graph;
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
