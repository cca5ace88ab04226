//! A branch on `a & b` or `a | b` of two comparisons, as two branches, which need no truth values.

use seaway_ir::{Graph, Hint, Node, Op};

use crate::branches::fork;

pub(super) fn split(graph: &mut Graph, branch: Node) {
    let (Op::If(Hint::Even), &[mut control, both]) = (graph.op(branch), graph.inputs(branch))
    else {
        return;
    };
    let (op @ (Op::And | Op::Or), &[a, b]) = (graph.op(both), graph.inputs(both)) else { return };
    let is_own_test = |part| graph.op(part).compares_ints() && graph.use_count(part) == 1;
    if graph.use_count(both) > 1 || !is_own_test(a) || !is_own_test(b) {
        return;
    }
    graph.place_at(branch);
    let fails = fork(graph, &mut control, a, Hint::Even);
    let (decided, open, arm) =
        if op == Op::And { (fails, control, 1) } else { (control, fails, 0) };
    graph.set_inputs(branch, &[open, b]);
    graph.remove(both);

    let arm = graph.arms(branch)[arm];
    let join = graph.add_control(Op::Region, &[]);
    graph.move_uses(arm, join);
    graph.set_inputs(join, &[decided, arm]);
}
