//! Removes what cannot run or is not needed: arms of decided branches, unreachable code, regions
//! with one way in, and values that nothing uses.

use std::mem::replace;

use seaway_ir::{Case, Graph, Node, Op, OptLevel, Rewriter};
use smallvec::SmallVec;

/// Each round can decide more branches. Those left after this many are simply kept.
const MAX_ROUNDS: usize = 6;

/// Afterwards every control node is reachable and every value is used.
pub fn prune(graph: &mut Graph, level: OptLevel) {
    for _ in 0..MAX_ROUNDS {
        let mut rewriter = Rewriter::new(graph);
        let Reach { is_reached, heads } = reach(rewriter.graph, level);
        for &head in &heads {
            if matches!(rewriter.graph.op(head), Op::Region) {
                drop_unreached_inputs(&mut rewriter, head, &is_reached);
            }
        }
        sweep(rewriter.graph, is_reached);
        heads.iter().for_each(|&head| straighten(&mut rewriter, head));
        if level == OptLevel::None {
            return;
        }
        rewriter.settle();
        if !has_decided_branch(&rewriter) {
            return;
        }
    }
}

pub(crate) fn has_decided_branch(rewriter: &Rewriter<'_>) -> bool {
    let graph = &*rewriter.graph;
    rewriter.branches.iter().any(|&branch| decided_arm(graph, graph.resolve(branch)).is_some())
}

/// The arm that a branch always takes.
#[inline]
fn decided_arm(graph: &Graph, node: Node) -> Option<u32> {
    match graph.op(node) {
        Op::If(_) => graph.range(graph.input(node, 1)).truth().map(|holds| u32::from(!holds)),
        Op::Switch(cases) => {
            Some(Case::find(&graph.cases[cases], graph.as_int(graph.input(node, 1))?))
        }
        _ => None,
    }
}

/// The control nodes that can run.
struct Reach {
    is_reached: Vec<bool>,
    /// The regions and the arms among them, from the oldest on.
    heads: Vec<Node>,
}

/// One sweep from the oldest node on, with detours to the ways in that are newer than their ends.
fn reach(graph: &Graph, level: OptLevel) -> Reach {
    let ways_in = |control: Node| match (graph.op(control), graph.inputs(control)) {
        (Op::Arm(number), &[branch]) if level == OptLevel::Full => {
            let is_taken = decided_arm(graph, branch).is_none_or(|only| only == number);
            if is_taken { graph.inputs(control) } else { &[] }
        }
        (Op::Region, inputs) => inputs,
        (op, inputs) => &inputs[..usize::from(op.is_control() && !inputs.is_empty())],
    };
    let mut is_reached = vec![false; graph.capacity()];
    // Marks the nodes that lead to one which was not reached in its turn.
    let mut is_awaited = is_reached.clone();
    let (mut heads, mut detours) = (Vec::with_capacity(graph.controls().len()), Vec::new());
    let mut arrivals = Vec::new();
    is_reached[Graph::START.number()] = true;
    for &control in graph.controls() {
        heads.extend(matches!(graph.op(control), Op::Region | Op::Arm(_)).then_some(control));
        let mut next = Some(control);
        while let Some(node) = next {
            let ways = ways_in(node);
            let mut arrival = ways.iter().any(|from| is_reached[from.number()]).then_some(node);
            if arrival.is_none() {
                let is_new = |from: &&Node| !replace(&mut is_awaited[from.number()], true);
                detours.extend(ways.iter().filter(is_new));
            }
            while let Some(node) = arrival {
                is_reached[node.number()] = true;
                if replace(&mut is_awaited[node.number()], false) {
                    arrivals.extend(graph.users(node).filter(|&user| !ways_in(user).is_empty()));
                }
                arrival = arrivals.pop();
            }
            next = detours.pop();
        }
    }
    heads.retain(|head| is_reached[head.number()]);
    Reach { is_reached, heads }
}

fn drop_unreached_inputs(rewriter: &mut Rewriter<'_>, region: Node, is_reached: &[bool]) {
    let graph = &mut *rewriter.graph;
    if graph.inputs(region).iter().all(|input| is_reached[input.number()]) {
        return;
    }
    let keep: Vec<bool> = graph.inputs(region).iter().map(|n| is_reached[n.number()]).collect();
    retain_edges(rewriter, region, &keep);
}

/// Keeps only some of the ways into a region, and the same inputs of its phis.
pub(crate) fn retain_edges(rewriter: &mut Rewriter<'_>, region: Node, keep: &[bool]) {
    let phis: SmallVec<[Node; 8]> = rewriter.graph.phis(region).collect();
    for node in phis.into_iter().chain([region]) {
        let inputs = rewriter.graph.inputs(node);
        let (fixed, edges) = inputs.split_at(inputs.len() - keep.len());
        let kept = edges.iter().zip(keep).filter(|(_, keep)| **keep).map(|(input, _)| input);
        let inputs: SmallVec<[Node; 4]> = fixed.iter().chain(kept).copied().collect();
        rewriter.set_inputs(node, &inputs);
    }
}

/// Deletes all that the reachable control nodes do not depend on, cycles of phis too.
fn sweep(graph: &mut Graph, mut is_live: Vec<bool>) {
    // Most inputs are older than their users, and the sweep is still to come to them.
    let mut passed = Vec::new();
    for oldest in graph.nodes().rev() {
        let mut next = Some(oldest).filter(|node| is_live[node.number()]);
        while let Some(node) = next {
            for &input in graph.inputs(node) {
                let was_live = replace(&mut is_live[input.number()], true);
                if input > oldest && !was_live {
                    passed.push(input);
                }
            }
            next = passed.pop();
        }
    }
    for node in graph.nodes().filter(|node| !is_live[node.number()]) {
        let op = graph.op(node);
        if !op.is_dead() && !op.is_constant() {
            graph.remove(node);
        }
    }
}

/// Takes out a branch that has one arm left, or a region that has one way in.
pub(crate) fn straighten(rewriter: &mut Rewriter<'_>, node: Node) {
    let graph = &*rewriter.graph;
    match graph.op(node) {
        Op::Arm(_) if graph.use_count(graph.input(node, 0)) == 1 => {
            let branch = graph.input(node, 0);
            rewriter.replace(node, graph.input(branch, 0));
            rewriter.set_inputs(branch, &[]);
            rewriter.graph.remove(branch);
        }
        Op::Region if graph.inputs(node).len() == 1 => {
            for phi in graph.phis(node).collect::<SmallVec<[Node; 8]>>() {
                rewriter.replace(phi, rewriter.graph.input(phi, 1));
            }
            rewriter.bypass(node);
        }
        _ => {}
    }
}
