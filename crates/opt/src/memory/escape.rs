//! Takes apart objects that are only read and written where they are made, so that they are not
//! allocated at all. Short arrays with constant indexes count too.

use seaway_ir::{Access, Callee, Graph, Kind, Node, Op, Rewriter};

use super::promote::promote;
use crate::calls::calls;
use crate::{Block, Cfg};

/// Larger requests stay, since running out of memory is something that a program does.
const MAX_SIZE: i64 = 512;
/// An object that lives across more blocks than this is not worth the registers.
const MAX_SPAN: u32 = 256;
/// Nor is one that has more loads and stores than this.
const MAX_ACCESSES: usize = 256;

/// Says whether it did.
pub(crate) fn dissolve_objects(graph: &mut Graph) -> bool {
    let mut calls = calls(graph, |callee| matches!(callee, Callee::Allocator(_)));
    calls.retain(|&call| is_private(graph, call));
    if calls.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    let mut rewriter = Rewriter::new(graph);
    // Effects leave the flow only at the end, so that the loads of other objects keep their places.
    let effects: Vec<Node> =
        calls.into_iter().flat_map(|call| dissolve(&mut rewriter, &cfg, call)).flatten().collect();
    for &effect in &effects {
        let results: Vec<(usize, Node)> = rewriter.graph.results(effect).collect();
        results.into_iter().for_each(|(_, result)| rewriter.graph.remove(result));
        rewriter.bypass(effect);
    }
    rewriter.settle();
    !effects.is_empty()
}

fn is_private(graph: &Graph, call: Node) -> bool {
    let is_plain_access = |edge: seaway_ir::Use| match graph.op(edge.user) {
        Op::Load(access) | Op::Store(access) => {
            edge.index == 1
                && graph.as_int(graph.input(edge.user, 2)) == Some(0)
                && access.scalar.kind() != Kind::Vector
                && !access.class.is_immutable()
        }
        _ => false,
    };
    let size = graph.inputs(call).get(1).and_then(|&size| graph.as_int(size));
    size.is_some_and(|size| (0..=MAX_SIZE).contains(&size))
        && graph.results(call).all(|(_, object)| {
            graph.use_count(object) <= MAX_ACCESSES && graph.uses(object).all(is_plain_access)
        })
}

/// Replaces an object's loads, and gives its stores and then the call.
fn dissolve(rewriter: &mut Rewriter<'_>, cfg: &Cfg, call: Node) -> Option<Vec<Node>> {
    let graph = &*rewriter.graph;
    let home = cfg.block_of(call);
    let mut accesses: Vec<(Access, u32, Node)> = Vec::new();
    for user in graph.results(call).flat_map(|(_, object)| graph.users(object)) {
        // A load follows the control node that it is pinned to.
        accesses.push(match graph.op(user) {
            Op::Store(access) => (access, 2 * cfg.position(user), user),
            Op::Load(access) => (access, 2 * cfg.position(graph.input(user, 0)) + 1, user),
            _ => return None,
        });
    }
    accesses.sort_unstable_by_key(|&(access, order, node)| (access.offset, order, node));
    let is_near = |&(_, order, _): &(Access, u32, Node)| {
        cfg.block_at(order / 2).as_u32() - home.as_u32() <= MAX_SPAN
    };
    let is_regular = |pair: &[(Access, u32, Node)]| {
        pair[0].0 == pair[1].0
            || !pair[0].0.overlaps(Access { shift: pair[0].0.shift, ..pair[1].0 })
    };
    if !accesses.iter().all(is_near)
        || !accesses.windows(2).all(is_regular)
        || !is_private(graph, call)
    {
        return None;
    }

    let is_store = |node: &Node| matches!(graph.op(*node), Op::Store(_));
    let effects = accesses.iter().map(|&(.., node)| node).filter(is_store).chain([call]).collect();
    for field in accesses.chunk_by(|a, b| a.0 == b.0) {
        let scalar = field[0].0.scalar;
        let zero = rewriter.graph.constant(scalar.kind(), 0);
        let placed: Vec<(Block, Node)> =
            field.iter().map(|&(_, order, node)| (cfg.block_at(order / 2), node)).collect();
        promote(rewriter, cfg, scalar, (home, zero), &placed);
    }
    Some(effects)
}
