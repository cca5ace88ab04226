//! Store sinking: where two ways into a join end with a store to one place, one store follows them.
//!
//! The arms of `if (c) *p = x; else *p = y;` are then empty, and can become a select.

use seaway_ir::{Graph, Node, Op, Rewriter};

use crate::Cfg;

/// Says whether it did. The blocks have changed then.
pub(crate) fn sink_stores(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut rewriter = Rewriter::new(graph);
    let mut has_changed = false;
    for (block, info) in &cfg.blocks {
        if matches!(info.predecessors[..], [a, b] if a.max(b) < block) {
            while sink_one(&mut rewriter, cfg.head(block)).is_some() {
                has_changed = true;
            }
        }
    }
    rewriter.settle();
    has_changed
}

fn sink_one(rewriter: &mut Rewriter<'_>, region: Node) -> Option<()> {
    let graph = &mut *rewriter.graph;
    let &[first, second] = graph.inputs(region) else { return None };
    let op @ Op::Store(access) = graph.op(first) else { return None };
    // No load may follow either. A base and an index that both have are known before the join.
    let is_alike = graph.op(second) == op
        && graph.inputs(first)[1..3] == graph.inputs(second)[1..3]
        && graph.use_count(first) == 1
        && graph.use_count(second) == 1;
    if !is_alike || access.class.is_invariant() {
        return None;
    }
    graph.place_at(first);
    let values = [first, second].map(|store| graph.input(store, 3));
    let followers: Vec<_> = graph.uses(region).filter(|it| graph.op(it.user) != Op::Phi).collect();
    let ty = graph.ty(values[0]).union(graph.ty(values[1]));
    let value = graph.add_typed(Op::Phi, &[region, values[0], values[1]], ty);
    let inputs = [region, graph.input(first, 1), graph.input(first, 2), value];
    let store = graph.add_control(op, &inputs);
    for edge in followers {
        graph.set_input(edge.user, edge.index, store);
    }
    rewriter.touch(value);
    rewriter.bypass(first);
    rewriter.bypass(second);
    Some(())
}
