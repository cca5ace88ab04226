//! Gives each verdict one exit, so that a test which decides it is a single jump there.

use std::collections::BTreeMap;

use seaway_ir::{Graph, Node, Op};

/// The graph must be pruned afterwards.
pub(super) fn share_exits(graph: &mut Graph) {
    let returns = graph.controls().iter().copied().filter(|&it| graph.op(it) == Op::Return);
    let mut pending =
        Vec::from_iter(returns.map(|it| (it, graph.input(it, 0), graph.input(it, 1))));
    let mut replaced = Vec::from_iter(pending.iter().map(|way| way.0));
    // For each value, the place of one return of it, and the control nodes that come to any.
    let mut ways = BTreeMap::<Node, (Node, Vec<Node>)>::new();
    while let Some((exit, control, value)) = pending.pop() {
        let is_chosen_here = graph.op(value) == Op::Phi && graph.input(value, 0) == control;
        let is_bare_join = graph.op(control) == Op::Region
            && graph.users(control).all(|user| !matches!(graph.op(user), Op::Load(_) | Op::Pin));
        if is_bare_join && (is_chosen_here || graph.op(value).is_constant()) {
            replaced.push(control);
            for (edge, &from) in graph.inputs(control).iter().enumerate() {
                pending.push((
                    exit,
                    from,
                    if is_chosen_here { graph.input(value, edge + 1) } else { value },
                ));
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
