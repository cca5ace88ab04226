//! Removes what cannot run or is not needed: arms of decided branches, unreachable code, regions
//! with one way in, and values that nothing uses.

use std::mem::replace;

use seaway_ir::{Case, Graph, Node, Op, OptLevel, Rewriter};
use smallvec::SmallVec;

/// Each iteration can decide more branches. Those left after this many are simply kept.
const MAX_ITERATIONS: usize = 6;

/// Afterwards every control node is reachable and every value is used.
pub fn prune(graph: &mut Graph, level: OptLevel) {
    for _ in 0..MAX_ITERATIONS {
        let mut rewriter = Rewriter::new(graph);
        let is_reached = reach(rewriter.graph, level);
        let is_head = |&node: &Node| {
            is_reached[node.number()] && matches!(rewriter.graph.op(node), Op::Region | Op::Arm(_))
        };
        let mut heads = rewriter.graph.controls().to_vec();
        heads.retain(is_head);
        for &head in &heads {
            if matches!(rewriter.graph.op(head), Op::Region) {
                drop_unreached_inputs(&mut rewriter, head, &is_reached);
            }
        }
        sweep(rewriter.graph, is_reached);
        heads.iter().for_each(|&head| straighten(&mut rewriter, head));
        let stale = std::mem::take(&mut rewriter.graph.stale);
        if level == OptLevel::None {
            return;
        }
        for node in stale {
            // Rules look two nodes deep.
            rewriter.touch(node);
            rewriter.touch_users(node);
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

/// Marks the control nodes that can run.
fn reach(graph: &Graph, level: OptLevel) -> Vec<bool> {
    let only_arm = |branch| decided_arm(graph, branch).filter(|_| level == OptLevel::Full);
    let mut is_reached = vec![false; graph.capacity()];
    // Mostly no branch is decided and each node follows an older one, so that all are reached.
    let follows_older = |node: Node| {
        let is_live_and_older = |&from: &Node| from < node && !graph.op(from).is_dead();
        graph.inputs(node).first().is_some_and(is_live_and_older) && only_arm(node).is_none()
    };
    let live = graph.controls().iter().filter(|&&node| !graph.op(node).is_dead());
    let mark = |node: &Node| is_reached[node.number()] = true;
    if live.clone().skip(1).all(|&node| follows_older(node)) {
        live.for_each(mark);
    } else {
        graph.runs_by(only_arm).nodes.iter().for_each(mark);
    }
    is_reached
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
