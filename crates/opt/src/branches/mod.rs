//! Passes that make branches fewer or cheaper.

mod selects;
mod stores;
mod switches;
mod threading;

pub(crate) use selects::branches_to_selects;
pub(crate) use stores::sink_stores;
pub(crate) use switches::trees_to_switches;
pub(crate) use threading::thread_jumps;

use seaway_ir::{Callee, Graph, Hint, Module, Node, Op};

use crate::calls::calls;

/// Marks the branches that lead straight to a call of a cold function. Says whether it did.
pub(crate) fn shun_cold_calls(module: &Module, graph: &mut Graph) -> bool {
    let mut has_marked = false;
    let is_cold = |callee| matches!(callee, Callee::Function(id) if module.functions[id].is_cold);
    for call in calls(graph, is_cold) {
        let earlier =
            std::iter::successors(Some(call), |&node| graph.inputs(node).first().copied());
        let head = earlier.take(16).find(|&node| matches!(graph.op(node), Op::Arm(_) | Op::Region));
        if let Some((Op::Arm(arm), branch)) =
            head.map(|head| (graph.op(head), graph.input(head, 0)))
            && graph.op(branch) == Op::If(Hint::Even)
        {
            graph.set_op(branch, Op::If(if arm == 0 { Hint::Unlikely } else { Hint::Likely }));
            has_marked = true;
        }
    }
    has_marked
}

/// Goes on where the condition holds, and gives the other arm.
pub fn fork(graph: &mut Graph, control: &mut Node, condition: Node, hint: Hint) -> Node {
    let branch = graph.make(Op::If(hint), &[*control, condition]);
    *control = graph.add_control(Op::Arm(0), &[branch]);
    graph.add_control(Op::Arm(1), &[branch])
}
