//! Replaces operations that no machine has, or that are slow, by ones that it has.

mod address;
mod atomics;
mod conditions;
mod distant;
mod division;
mod legalize;
mod narrow;
mod reassociate;
mod scan;
mod switch;
mod words;

use seaway_ir::{Callee, FunctionId, Graph, Kind, Linkage, Module, Op, OptLevel, Rewriter};

pub(crate) use division::reciprocal;
pub use words::JoinedBytes;

use crate::pipeline::drop_unused_functions;
use crate::{Cfg, Machine, Schedule, Values, end_pass, prune, reachable_functions};
use crate::{splice, substitute};

/// The first step from an [optimized](crate::optimize) module to code: no scan is left, and the
/// cases of a switch run from zero to its greatest value. At the full level allocation is inline.
///
/// Gives the functions that are needed.
pub fn expand(module: &mut Module, level: OptLevel, machine: &Machine) -> Vec<FunctionId> {
    let mut scans = scan::Scans::default();
    for id in reachable_functions(module) {
        let mut graph = std::mem::take(&mut module.functions[id].graph);
        let mut rewriter = Rewriter::new(&mut graph);
        let mut has_new_flow =
            level == OptLevel::Full && inline_allocators(module, id, &mut rewriter);
        for node in rewriter.graph.controls().to_vec() {
            match rewriter.graph.op(node) {
                Op::Scan(set) => {
                    let set = rewriter.graph.byte_sets[set];
                    splice(&mut rewriter, node, scans.body(set, module, machine));
                    has_new_flow = true;
                }
                Op::Atomic(atomic) if !atomics::is_native(atomic, machine) => {
                    substitute(&mut rewriter, node, atomics::as_loop(atomic, machine));
                    has_new_flow = true;
                }
                Op::Switch(_) => {
                    switch::expand(rewriter.graph, node, module, machine);
                    has_new_flow = true;
                }
                _ => {}
            }
        }
        if level == OptLevel::Full {
            rewriter.settle();
        }
        if has_new_flow {
            prune(&mut graph, level);
        }
        module.functions[id].graph = graph;
    }
    let functions = drop_unused_functions(module);
    crate::record_roots(module);
    functions
}

/// The second step, for each [expanded](expand) graph: each operation and each address is one that
/// the machine has, and has its place in the schedule.
pub fn lower(graph: &mut Graph, name: &str, level: OptLevel, machine: &Machine) -> Schedule {
    if level == OptLevel::Full {
        cheapen(graph, machine);
    }
    let cfg = Cfg::new(graph);
    for node in graph.nodes() {
        address::lower(graph, node, machine);
    }
    legalize::legalize(graph, machine);
    if level == OptLevel::Full {
        distant::recompute(graph);
    }
    let mut values = Values::new(graph, &cfg);
    if level == OptLevel::Full
        && !cfg.loops.is_empty()
        && reassociate::reassociate(graph, &cfg, &values)
    {
        values = Values::new(graph, &cfg);
    }
    let schedule = Schedule::sinking(graph, cfg, values);
    end_pass(graph, name, "lower");
    schedule
}

/// Replaces expressions by others that the machine does sooner. Each is met before its parts.
///
/// It is the last part of [`lower`] that applies rules.
pub fn cheapen(graph: &mut Graph, machine: &Machine) {
    let mut rewriter = Rewriter::new(graph);
    for node in rewriter.graph.nodes().rev() {
        let graph = &mut *rewriter.graph;
        let cheaper = match graph.op(node) {
            _ if graph.use_count(node) == 0 => continue,
            op if op.divides() => division::by_constant(graph, node, machine),
            Op::Or | Op::Add if machine.has_unaligned_access => {
                words::combine_loads(graph, node, machine)
            }
            _ if machine.does(Op::Shr, Kind::I32) => narrow::narrow(graph, node),
            _ => None,
        };
        if let Some(cheaper) = cheaper.filter(|&cheaper| cheaper != node) {
            rewriter.replace(node, cheaper);
            rewriter.settle_all_but_phis();
        }
    }
    rewriter.settle();
    for at in 0..graph.controls().len() {
        conditions::split(graph, graph.controls()[at]);
    }
}

fn inline_allocators(module: &Module, id: FunctionId, rewriter: &mut Rewriter<'_>) -> bool {
    let graph = &*rewriter.graph;
    let allocator = |node| match graph.op(node) {
        Op::Call(Callee::Allocator(callee), _) if callee != id => Some((node, callee)),
        _ => None,
    };
    let mut calls: Vec<_> = graph.controls().iter().copied().filter_map(allocator).collect();
    if calls.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    let runs_once = module.functions[id].linkage == Linkage::Entry;
    calls.retain(|&(call, _)| {
        let block = cfg.block_of(call);
        !cfg.blocks[block].is_cold && (cfg.depth(block) > 0 || !runs_once)
    });
    for &(call, callee) in &calls {
        let body: &Graph = &module.functions[callee].graph;
        splice(rewriter, call, body);
    }
    !calls.is_empty()
}
