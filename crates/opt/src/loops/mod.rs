//! Puts a faster loop in front of an innermost loop whose iterations can be counted.
//!
//! Guards test once that the loop's indexes stay in bounds. If they hold, a copy without those
//! checks runs: in vectors, fully unrolled, or as it was. Then the original loop takes over where
//! the copy stopped. It does what is left, so a trap comes at the very moment that it always did.

mod counted;
mod lanes;
mod peel;
mod vectorize;
mod widen;

use seaway_ir::{Callee, Graph, Hint, Node, Op, Range};

use crate::branches::fork;
use crate::duplicate::{Duplicate, Exit, Placement};
use crate::{Cfg, Loop, Machine};
use counted::Counted;
pub(crate) use widen::widen_counters;

/// No larger loop is copied, in nodes.
const MAX_SIZE: usize = 250;
/// A loop with a constant number of iterations is unrolled up to this many, and this size.
const MAX_UNROLLED_ITERATIONS: i64 = 8;
const MAX_UNROLLED_SIZE: usize = 130;
/// A copy does two iterations at a time, up to this size. For a loop that stores, that alone pays.
const MAX_DOUBLED_SIZE: usize = 24;
/// With fewer iterations than this, guards cost more than the checks that they replace.
const MIN_ITERATIONS: i64 = 6;
/// A loop that has some number of iterations below this has, on average, fewer than that.
const BRIEF: u64 = 2 * MIN_ITERATIONS as u64;

/// Whether [`speed_up_loops`] may find something to do.
pub(crate) fn has_promising_loop(graph: &Graph, cfg: &Cfg) -> bool {
    cfg.loops.keys().any(|id| is_candidate(graph, cfg, id))
}

/// Says whether the graph may have changed, and must be pruned.
pub(crate) fn speed_up_loops(graph: &mut Graph, cfg: &Cfg, machine: &Machine) -> bool {
    let candidates: Vec<Loop> =
        cfg.loops.keys().filter(|&id| is_candidate(graph, cfg, id)).collect();
    if candidates.is_empty() {
        return false;
    }
    let placement = Placement::new(graph, cfg);
    let mut has_changed = false;
    for id in candidates {
        let info = placement.cfg.loops[id];
        let body = placement.subgraph(info.header..=info.last);
        if body.nodes.len() <= MAX_SIZE
            && let Some(counted) = Counted::new(graph, body, id)
        {
            has_changed |= speed_up(graph, &counted, machine);
        }
    }
    has_changed
}

fn is_candidate(graph: &Graph, cfg: &Cfg, id: Loop) -> bool {
    let info = cfg.loops[id];
    let is_dear = |&node: &Node| match graph.op(node) {
        Op::Call(callee, _) => !matches!(callee, Callee::Allocator(_)),
        op => matches!(op, Op::Alloca | Op::VaArg(_) | Op::Atomic(_)),
    };
    let is_simple = |block| {
        !cfg.blocks[block].is_irregular
            && (cfg.blocks[block].is_cold || !cfg.controls_of(block).iter().any(is_dear))
    };
    info.is_innermost
        && !cfg.blocks[info.header].is_cold
        && !is_brief(graph, cfg, id)
        && info.blocks().all(is_simple)
}

/// Whether a loop counts from a constant to a bound that varies but is never far off. It cannot be
/// unrolled, and its iterations would not pay for guards.
fn is_brief(graph: &Graph, cfg: &Cfg, id: Loop) -> bool {
    let header = cfg.loops[id].header;
    let (Op::If(_), Some(edge)) = (graph.op(cfg.tail(header)), cfg.entry_edge(id)) else {
        return false;
    };
    let test = graph.input(cfg.tail(header), 1);
    let is_near = |counter: Node, bound: Node| {
        let is_counter =
            graph.op(counter) == Op::Phi && graph.input(counter, 0) == cfg.head(header);
        let first = is_counter.then(|| graph.as_int(graph.input(counter, 1 + edge))).flatten();
        let Range { lo, hi, .. } = graph.range(bound);
        lo < hi && first.is_some_and(|first| first.abs_diff(lo).max(first.abs_diff(hi)) < BRIEF)
    };
    graph.op(test).compares_ints()
        && matches!(*graph.inputs(test), [a, b] if is_near(a, b) || is_near(b, a))
}

/// A loop that is being built. Nothing leads to it until it is [connected](connect).
struct FastLoop {
    region: Node,
    /// One for each of the original's phis, and their values for the next iteration.
    phis: Vec<Node>,
    next: Vec<Node>,
    /// The last control node of an iteration.
    end: Node,
    /// How many of the original's iterations each of its own does, a power of two.
    stride: i64,
    /// What must hold, beyond the guards of the checks.
    guards: Vec<Node>,
}

impl FastLoop {
    fn begin(graph: &mut Graph, counted: &Counted<'_>) -> Self {
        let region = graph.add_control(Op::Region, &[]);
        let phis: Vec<Node> = counted
            .phis
            .iter()
            .map(|&phi| graph.add_typed(Op::Phi, &[region], graph.ty(phi)))
            .collect();
        Self { region, next: phis.clone(), phis, end: region, stride: 1, guards: Vec::new() }
    }
}

fn speed_up(graph: &mut Graph, counted: &Counted<'_>, machine: &Machine) -> bool {
    let iterations = graph.range(counted.later_iterations);
    if counted.guards.iter().any(|&guard| graph.as_int(guard) == Some(0)) {
        return false;
    }
    let is_small = |later: &i64| {
        (0..MAX_UNROLLED_ITERATIONS).contains(later)
            && (*later as usize + 1) * counted.body.nodes.len() <= MAX_UNROLLED_SIZE
    };
    let is_exact = |&guard: &Node| graph.as_int(guard) == Some(1);
    if let Some(later) = iterations.constant().filter(is_small)
        && counted.guards[1..counted.counting_guards].iter().all(is_exact)
        && !counted.peeling.skips_first
        && !counted.peeling.skips_last
    {
        unroll(graph, counted, later + 1);
        return true;
    }
    if iterations.hi < MIN_ITERATIONS {
        return false;
    }
    let assumed = counted.take_assumptions(graph);
    if let Some(mut fast) = vectorize::vectorize(graph, counted, machine) {
        fast.guards.extend(assumed);
        connect(graph, counted, &fast);
        return true;
    }
    // What only the vectors would have rested on needs no guard.
    counted.forget_assumptions();
    let nodes = counted.body.nodes;
    let is_doubled = nodes.len() <= MAX_DOUBLED_SIZE && counted.body.exits().len() == 1;
    let stores = nodes.iter().any(|&node| matches!(graph.op(node), Op::Store(_)));
    if counted.guarded_checks.is_empty() && !(is_doubled && stores) {
        return false;
    }
    let mut fast = FastLoop::begin(graph, counted);
    fast.guards = assumed;
    fast.stride = if is_doubled { 2 } else { 1 };
    let mut copies: Vec<Duplicate> = (0..fast.stride)
        .map(|_| copy_iteration(graph, counted, &mut fast.end, &mut fast.next, true))
        .collect();
    copies.extend(connect(graph, counted, &fast));
    join_exits(graph, counted, &copies);
    if is_doubled || counted.peeling.skips_last {
        return true;
    }
    // The original now runs only when it is going to trap, or to leave early.
    let hint = if graph.op(counted.stay) == Op::Arm(0) { Hint::Unlikely } else { Hint::Likely };
    graph.set_op(graph.input(counted.stay, 0), Op::If(hint));
    true
}

/// Appends a copy of one iteration that is known to run, and moves `control` and `values` past it.
fn copy_iteration(
    graph: &mut Graph,
    counted: &Counted<'_>,
    control: &mut Node,
    values: &mut [Node],
    is_guarded: bool,
) -> Duplicate {
    let start = if is_guarded { Counted::start_inner_iteration } else { Counted::start_iteration };
    let mut copy = start(counted, *control, values);
    let test = graph.input(counted.stay, 0);
    for &node in counted.body.nodes {
        match graph.op(node) {
            _ if copy.has(node) => {}
            _ if node == test
                || node == counted.stay
                || is_guarded && counted.guarded_checks.contains(&node) =>
            {
                copy.set(node, copy.of(graph.input(node, 0)));
            }
            Op::Load(_) | Op::Store(_) if is_guarded => {
                let mut inputs: Vec<Node> =
                    graph.inputs(node).iter().map(|&input| copy.of(input)).collect();
                if let Some(base) = counted.rebased(graph, node) {
                    inputs[1] = base;
                    inputs[2] = copy.of(counted.counter);
                }
                copy.add_with(graph, node, &inputs);
            }
            _ => _ = copy.add(graph, node),
        }
    }
    *control = copy.of(graph.input(counted.region, 1 - counted.entry_edge));
    for (value, &phi) in values.iter_mut().zip(&counted.phis) {
        *value = copy.of(counted.next_value(graph, phi));
    }
    copy
}

fn unroll(graph: &mut Graph, counted: &Counted<'_>, iterations: i64) {
    let mut control = graph.input(counted.region, counted.entry_edge);
    let mut values: Vec<Node> =
        counted.phis.iter().map(|&phi| counted.first_value(graph, phi)).collect();
    let enters = counted.guards[0];
    let skipped =
        (graph.as_int(enters) != Some(1)).then(|| fork(graph, &mut control, enters, Hint::Likely));
    let copies: Vec<Duplicate> = (0..iterations)
        .map(|_| copy_iteration(graph, counted, &mut control, &mut values, false))
        .collect();
    hand_over(graph, counted, skipped.as_slice(), control, &values);
    join_exits(graph, counted, &copies);
}

/// Gives the copy of the first iteration, if that runs by itself.
fn connect(graph: &mut Graph, counted: &Counted<'_>, fast: &FastLoop) -> Option<Duplicate> {
    graph.place_at(counted.stay);
    let mut control = graph.input(counted.region, counted.entry_edge);
    let least = graph.int(fast.stride - 1);
    let is_long_enough =
        (fast.stride > 1).then(|| graph.make(Op::BelowEq, &[least, counted.later_iterations]));
    let assumed = counted.take_assumptions(graph);
    let mut guards: Vec<(Node, Hint)> = Vec::new();
    let unsure =
        [counted.guards[0]].into_iter().chain(is_long_enough).map(|guard| (guard, Hint::Even));
    for guard in unsure.chain(
        counted.guards[1..]
            .iter()
            .chain(&fast.guards)
            .chain(&assumed)
            .map(|&guard| (guard, Hint::Likely)),
    ) {
        if graph.as_int(guard.0) != Some(1) && guards.iter().all(|known| known.0 != guard.0) {
            guards.push(guard);
        }
    }
    let skipped: Vec<Node> =
        guards.into_iter().map(|(guard, hint)| fork(graph, &mut control, guard, hint)).collect();
    let mut values: Vec<Node> =
        counted.phis.iter().map(|&phi| counted.first_value(graph, phi)).collect();
    let first_iteration = counted
        .peeling
        .skips_first
        .then(|| copy_iteration(graph, counted, &mut control, &mut values, false));

    graph.place_at(counted.stay);
    let iterations = graph.make_with_int(Op::Add, counted.later_iterations, 1);
    let whole_iterations = graph.make_with_int(Op::And, iterations, -fast.stride);
    let end = counted.counter_after(graph, whole_iterations);
    let counter = counted.phis.iter().position(|&phi| phi == counted.counter).unwrap_or(0);
    let goes_on = graph.make(Op::Ne, &[fast.next[counter], end]);
    let mut again = fast.end;
    let done = fork(graph, &mut again, goes_on, Hint::Even);
    graph.set_inputs(fast.region, &[control, again]);
    for ((&phi, &next), first) in fast.phis.iter().zip(&fast.next).zip(values) {
        graph.set_inputs(phi, &[fast.region, first, next]);
    }
    let mut results = fast.next.clone();
    results[counter] = end;
    hand_over(graph, counted, &skipped, done, &results);
    first_iteration
}

/// Enters the original loop from where the copy ended, and from the paths that skipped it.
fn hand_over(
    graph: &mut Graph,
    counted: &Counted<'_>,
    skipped: &[Node],
    control: Node,
    values: &[Node],
) {
    let bypass = (!skipped.is_empty()).then(|| graph.add_control(Op::Region, skipped));
    let region =
        graph.add_control(Op::Region, &[control].into_iter().chain(bypass).collect::<Vec<_>>());
    for (&phi, &value) in counted.phis.iter().zip(values) {
        let inputs: Vec<Node> = [region, value]
            .into_iter()
            .chain(bypass.map(|_| counted.first_value(graph, phi)))
            .collect();
        let joined = graph.add_typed(Op::Phi, &inputs, graph.ty(phi));
        graph.set_input(phi, 1 + counted.entry_edge, joined);
    }
    graph.set_input(counted.region, counted.entry_edge, region);
}

/// Gives the copies the exits that the original has besides its test.
fn join_exits(graph: &mut Graph, counted: &Counted<'_>, copies: &[Duplicate]) {
    let cfg = counted.body.placement.cfg;
    let test = graph.input(counted.stay, 0);
    let mut exits = Vec::new();
    for block in counted.body.exits() {
        let arm = cfg.head(block);
        let branch = graph.input(cfg.head(block), 0);
        for copy in copies.iter().filter(|_| branch != test) {
            exits.push(Exit {
                block,
                control: graph.add_control(graph.op(arm), &[copy.of(branch)]),
                copy,
            });
        }
    }
    counted.body.join(graph, &exits);
}
