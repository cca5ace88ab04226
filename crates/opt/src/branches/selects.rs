//! If-conversion: a branch whose arms only compute a little becomes a select of their values.

use seaway_ir::{Graph, Hint, Kind, Node, Op, Rewriter};
use smallvec::SmallVec;

use crate::prune::{retain_edges, straighten};
use crate::{Cfg, Machine};

/// The most operations that are done in vain, with the selects, to save a branch.
const MAX_COST: usize = 8;
/// Regions with more ways in than this are not searched.
const MAX_EDGES: usize = 16;

/// Says whether it did.
pub(crate) fn branches_to_selects(graph: &mut Graph, cfg: &Cfg, machine: &Machine) -> bool {
    let mut has_changed = false;
    let mut rewriter = Rewriter::new(graph);
    for region in cfg.order().map(|block| cfg.head(block)) {
        if !matches!(rewriter.graph.op(region), Op::Region) {
            continue;
        }
        while let Some((branch, edges)) = empty_arms(rewriter.graph, region, machine) {
            merge_edges(&mut rewriter, region, branch, edges);
            has_changed = true;
        }
        straighten(&mut rewriter, region);
    }
    rewriter.settle();
    has_changed
}

/// A branch that is worth removing, and the region's edges that its two arms are.
fn empty_arms(graph: &Graph, region: Node, machine: &Machine) -> Option<(Node, [usize; 2])> {
    let inputs = Some(graph.inputs(region)).filter(|inputs| inputs.len() <= MAX_EDGES)?;
    let is_bare = |arm: Node, number: u32| {
        matches!(graph.op(arm), Op::Arm(at) if at == number) && graph.use_count(arm) == 1
    };
    (0..inputs.len()).filter(|&edge| is_bare(inputs[edge], 0)).find_map(|then| {
        let branch = graph.input(inputs[then], 0);
        let otherwise =
            inputs.iter().position(|&arm| is_bare(arm, 1) && graph.input(arm, 0) == branch)?;
        let mut cost = 0;
        for phi in graph.phis(region) {
            let a = graph.input(phi, then + 1);
            let b = graph.input(phi, otherwise + 1);
            if a != b {
                let can_select = graph.op(branch) == Op::If(Hint::Even)
                    && has_select(graph, graph.input(branch, 1), graph.kind(phi), machine);
                cost += if can_select {
                    1 + own_cost(graph, a, 0) + own_cost(graph, b, 0)
                } else {
                    MAX_COST + 1
                };
            }
        }
        let condition_cost =
            if inputs.len() > 2 { own_cost(graph, graph.input(branch, 1), 0) / 2 } else { 0 };
        (matches!(graph.op(branch), Op::If(_)) && cost + condition_cost <= MAX_COST)
            .then_some((branch, [then, otherwise]))
    })
}

/// A select of floats is cheap only by a test of such floats, which stays in their registers.
fn has_select(graph: &Graph, condition: Node, kind: Kind, machine: &Machine) -> bool {
    let tests_alike =
        || graph.op(condition).compares_floats() && graph.kind(graph.input(condition, 0)) == kind;
    machine.has_select && (kind.is_general() || tests_alike() && machine.does(Op::Select, kind))
}

/// How much is computed only for one use of a value.
fn own_cost(graph: &Graph, value: Node, depth: usize) -> usize {
    let own = match graph.op(value) {
        op if !op.is_floating() || op.is_constant() || graph.use_count(value) > 1 => return 0,
        op if op.is_slow() => return MAX_COST,
        _ if depth == MAX_COST => return MAX_COST,
        Op::Mul => 2,
        Op::Truncate | Op::ZeroExtend => 0,
        _ => 1,
    };
    own + graph.inputs(value).iter().map(|&input| own_cost(graph, input, depth + 1)).sum::<usize>()
}

fn merge_edges(
    rewriter: &mut Rewriter<'_>,
    region: Node,
    branch: Node,
    [then, otherwise]: [usize; 2],
) {
    let graph = &mut *rewriter.graph;
    let control = graph.input(branch, 0);
    let condition = graph.input(branch, 1);
    graph.place_at(branch);
    for phi in graph.phis(region).collect::<SmallVec<[Node; 8]>>() {
        let a = graph.input(phi, then + 1);
        let b = graph.input(phi, otherwise + 1);
        let select = if a == b { a } else { graph.make(Op::Select, &[condition, a, b]) };
        graph.set_input(phi, then + 1, select);
    }
    let arms = [then, otherwise].map(|edge| graph.input(region, edge));
    graph.set_input(region, then, control);
    let keep: Vec<bool> = (0..graph.inputs(region).len()).map(|edge| edge != otherwise).collect();
    retain_edges(rewriter, region, &keep);
    arms.into_iter().chain([branch]).for_each(|node| rewriter.graph.remove(node));
    rewriter.touch(condition);
}
