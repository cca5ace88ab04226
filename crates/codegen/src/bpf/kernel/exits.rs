//! Gives each verdict one exit, so that a test which decides it is a single jump there.

use std::collections::BTreeMap;

use seaway_ir::{Graph, Node, Op};

/// The graph must be pruned afterwards.
pub(super) fn share_exits(graph: &mut Graph) {
    let mut replaced = graph.controls().to_vec();
    replaced.retain(|&control| graph.op(control) == Op::Return);
    let way_to = |&exit: &Node| (exit, graph.input(exit, 0), graph.input(exit, 1));
    let mut pending = Vec::from_iter(replaced.iter().map(way_to));
    // For each value, the place of one return of it, and the control nodes that come to any.
    let mut ways = BTreeMap::<Node, (Node, Vec<Node>)>::new();
    while let Some((exit, control, value)) = pending.pop() {
        let is_chosen_here = graph.op(value) == Op::Phi && graph.input(value, 0) == control;
        let is_bare_join = graph.op(control) == Op::Region
            && graph.users(control).all(|user| !matches!(graph.op(user), Op::Load(_) | Op::Pin));
        if is_bare_join && (is_chosen_here || graph.op(value).is_constant()) {
            replaced.push(control);
            for (edge, &from) in graph.inputs(control).iter().enumerate() {
                let value = if is_chosen_here { graph.input(value, edge + 1) } else { value };
                pending.push((exit, from, value));
            }
        } else {
            ways.entry(value).or_insert((exit, Vec::new())).1.push(control);
        }
    }
    for (value, (exit, controls)) in ways {
        graph.place_at(exit);
        let join = graph.add_control(Op::Region, &controls);
        graph.add_control(Op::Return, &[join, value]);
    }
    replaced.into_iter().for_each(|node| graph.remove(node));
}
