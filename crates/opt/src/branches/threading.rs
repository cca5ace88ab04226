//! Jump threading: a path that settles the test after a join goes straight to that test's arm.
//!
//! Such joins are what inlining leaves of a function that returns success or failure.

use seaway_ir::{Graph, Node, Op, Rewriter, result_type};

use crate::Cfg;
use crate::duplicate::{Duplicate, Exit, Outline};
use crate::prune::retain_edges;

/// The most nodes that are copied for a path.
const MAX_COPIED: usize = 24;

/// Says whether it did, and the graph must be pruned.
pub(crate) fn thread_jumps(graph: &mut Graph, cfg: &Cfg) -> bool {
    let plain_joins = cfg.blocks.iter().filter(|&(block, info)| {
        info.predecessors.len() > 1 && info.predecessors.iter().all(|&from| from < block)
    });
    let is_settled = |(block, _)| outcomes(graph, cfg.head(block)).is_some();
    let joins: Vec<_> = plain_joins.collect();
    if !joins.iter().copied().any(is_settled) {
        return false;
    }
    let outline = Outline::new(graph, cfg);
    let mut rewriter = Rewriter::new(graph);
    let mut has_changed = false;
    for (block, info) in joins {
        let (graph, region) = (&mut *rewriter.graph, cfg.head(block));
        let Some(outcomes) = outcomes(graph, region) else { continue };
        let piece = outline.piece(block..=block);
        // Threading an earlier join may have added a phi here that the outline does not know.
        if piece.nodes.len() > MAX_COPIED || !graph.users(region).all(|user| piece.contains(user)) {
            continue;
        }
        let mut paths = Vec::new();
        for (edge, holds) in
            outcomes.iter().enumerate().filter_map(|(edge, &holds)| Some((edge, holds?)))
        {
            let mut copy = Duplicate::default();
            for &node in piece.nodes {
                match graph.op(node) {
                    Op::Region => copy.set(node, graph.input(node, edge)),
                    Op::Phi => copy.set(node, graph.input(node, edge + 1)),
                    Op::If(_) => {}
                    _ => _ = copy.add(graph, node),
                }
            }
            paths.push((info.successors[usize::from(!holds)], copy));
        }
        let exits: Vec<Exit<'_>> = paths
            .iter()
            .map(|(block, copy)| Exit { block: *block, control: copy.of(region), copy })
            .collect();
        piece.join(graph, &exits);
        retain_edges(
            &mut rewriter,
            region,
            &outcomes.iter().map(Option::is_none).collect::<Vec<_>>(),
        );
        has_changed = true;
    }
    has_changed
}

/// How the branch right after a region goes for each way in, if that is known for some.
fn outcomes(graph: &Graph, region: Node) -> Option<Vec<Option<bool>>> {
    let branch = graph
        .successor(region)
        .map(|edge| edge.user)
        .filter(|&next| matches!(graph.op(next), Op::If(_)))?;
    let condition = graph.input(branch, 1);
    let is_phi = |node: Node| graph.op(node) == Op::Phi && graph.input(node, 0) == region;
    let is_comparison =
        graph.op(condition).compares_ints() && graph.inputs(condition).iter().copied().any(is_phi);
    let outcome = |edge: usize| {
        let ty =
            |node: Node| graph.ty(if is_phi(node) { graph.input(node, edge + 1) } else { node });
        let tested = if is_comparison {
            result_type(graph.op(condition), |at| ty(graph.input(condition, at)))
        } else {
            ty(condition)
        };
        tested.range().truth()
    };
    let all: Vec<Option<bool>> = (is_comparison || is_phi(condition))
        .then(|| (0..graph.inputs(region).len()).map(outcome).collect())?;
    all.iter().any(Option::is_some).then_some(all)
}
