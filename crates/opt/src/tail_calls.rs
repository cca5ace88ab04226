//! Tail calls: a function's own become a loop, and those of small functions plain calls.

use seaway_ir::{
    Callee, Convention, FunctionId, Graph, Node, Op, OptLevel, Rewriter, SignatureId, TrapCode,
    Type, Use,
};
use smallvec::SmallVec;

use crate::inline::{Inliner, calls_of_itself, suits};
use crate::memory::alias::exposes_frame;
use crate::prune::retain_edges;

/// Makes plain calls of the tail calls that are worth inlining, and says whether there were any.
/// Such a callee has no tail call of its own, so no chain of them grows the stack.
pub(crate) fn demote_tail_calls(graph: &mut Graph, inliner: &Inliner) -> bool {
    let is_small = |callee| matches!(callee, Callee::Function(id) if inliner.is_small(id));
    demote(graph, |_, callee, _| is_small(callee))
}

fn demote(graph: &mut Graph, is_wanted: impl Fn(&Graph, Callee, SignatureId) -> bool) -> bool {
    let mut has_changed = false;
    for at in 0..graph.controls().len() {
        let call = graph.controls()[at];
        let Op::TailCall(callee, signature) = graph.op(call) else { continue };
        if !is_wanted(graph, callee, signature) {
            continue;
        }
        graph.place_at(call);
        graph.set_op(call, Op::Call(callee, signature));
        let mut inputs = vec![call];
        for (number, result) in (0..).zip(graph.signature.results.clone()) {
            inputs.push(graph.add_typed(Op::Result(number), &[call], Type::any(result.kind())));
        }
        graph.add_control(Op::Return, &inputs);
        has_changed = true;
    }
    has_changed
}

/// Turns a function's calls of itself into a loop, where it returns just what they do.
///
/// Says whether the graph changed. With a limit this runs at every level, since it then decides
/// whether a program runs out of stack. Without one, a function that checks its stack keeps its calls.
pub(crate) fn loop_tail_calls(
    id: FunctionId,
    graph: &mut Graph,
    limit: Option<u32>,
    level: OptLevel,
) -> bool {
    if limit.is_none()
        && (level == OptLevel::None || graph.signature.convention == Convention::Context)
    {
        return false;
    }
    let is_jump = |&node: &Node| matches!(graph.op(node), Op::TailCall(..));
    if graph.controls().iter().any(is_jump) && !exposes_frame(graph) {
        demote(graph, |graph, callee, it| {
            callee == Callee::Function(id) && suits(&graph.signatures[it], graph)
        });
    }
    let mut calls = calls_of_itself(id, graph);
    calls.retain(|&call| returns_results(graph, call));
    // An argument may point into the frame.
    if calls.is_empty() || exposes_frame(graph) {
        return false;
    }

    graph.place_at(Graph::START);
    let first_nodes: Vec<Use> = graph.uses(Graph::START).collect();
    let head = graph.add_control(Op::Region, &[]);
    let mut phis = Vec::new();
    for Use { user, index } in first_nodes {
        if let Op::Param(number) = graph.op(user) {
            let phi = graph.add_typed(Op::Phi, &[], graph.ty(user));
            graph.move_uses(user, phi);
            phis.push((phi, number as usize, vec![head, user]));
        } else {
            graph.set_input(user, index, head);
        }
    }
    let count = graph.add_typed(Op::Phi, &[], Type::INT);
    let [zero, one] = [0, 1].map(|value| graph.int(value));
    let next_count = graph.add(Op::Add, &[count, one]);
    let mut edges = vec![Graph::START];
    let mut counts = vec![head, zero];

    let mut rewriter = Rewriter::new(graph);
    for call in calls {
        let graph = &mut *rewriter.graph;
        for (_, number, values) in &mut phis {
            values.push(graph.input(call, *number + 1));
        }
        graph.place_at(call);
        let mut control = graph.input(call, 0);
        if let Some(limit) = limit {
            let inputs = [control, next_count, graph.int(limit.into())];
            control = graph.add_control(Op::Check(TrapCode::STACK_OVERFLOW), &inputs);
        }
        edges.push(control);
        counts.push(next_count);
        // What followed the call is unreachable now, and pruning removes it.
        graph.set_inputs(call, &[]);
        let Some(edge) = graph.successor(call) else { continue };
        if graph.op(edge.user) == Op::Region {
            let keep: Vec<bool> = graph.inputs(edge.user).iter().map(|&n| n != call).collect();
            retain_edges(&mut rewriter, edge.user, &keep);
        }
    }
    graph.set_inputs(head, &edges);
    graph.set_inputs(count, &counts);
    for (phi, _, values) in phis {
        graph.set_inputs(phi, &values);
    }
    true
}

/// Whether nothing but joins lies between a call and a return of its results.
fn returns_results(graph: &Graph, call: Node) -> bool {
    let mut joins = SmallVec::<[Use; 8]>::new();
    let mut control = call;
    while let Some(edge) = graph.successor(control) {
        control = edge.user;
        match graph.op(control) {
            Op::Region if joins.len() < 64 => joins.push(edge),
            Op::Return => {
                return (0..).zip(&graph.inputs(control)[1..]).all(|(number, &returned)| {
                    let value = joins.iter().rev().fold(returned, |value, join| {
                        let is_joined =
                            graph.op(value) == Op::Phi && graph.input(value, 0) == join.user;
                        if is_joined { graph.input(value, join.index + 1) } else { value }
                    });
                    graph.op(value) == Op::Result(number) && graph.input(value, 0) == call
                });
            }
            _ => break,
        }
    }
    false
}
