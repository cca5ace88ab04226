//! Turns a function's calls of itself into a loop, where it returns just what they do.
//!
//! This runs at every level, since it decides whether a program runs out of stack.

use seaway_ir::{Callee, FunctionId, Graph, Node, Op, Rewriter, TrapKind, Type, Use};
use smallvec::SmallVec;

use crate::calls::calls;
use crate::prune::retain_edges;

/// Endless recursion is a trap even as a loop: this many rounds count as a full stack.
const MAX_ROUNDS: i64 = 1 << 30;

/// Says whether the graph changed.
pub(crate) fn loop_tail_calls(id: FunctionId, graph: &mut Graph) -> bool {
    let mut calls = calls(graph, |callee| callee == Callee::Function(id));
    calls.retain(|&call| returns_results(graph, call));
    if calls.is_empty() {
        return false;
    }

    graph.current_line = graph.line(Graph::START);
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
    let rounds = graph.add_typed(Op::Phi, &[], Type::INT);
    let [zero, one, limit] = [0, 1, MAX_ROUNDS].map(|value| graph.int(value));
    let next_round = graph.add(Op::Add, &[rounds, one]);
    let (mut edges, mut counts) = (vec![Graph::START], vec![head, zero]);

    let mut rewriter = Rewriter::new(graph);
    for call in calls {
        let graph = &mut *rewriter.graph;
        for (_, number, values) in &mut phis {
            values.push(graph.input(call, *number + 1));
        }
        graph.current_line = graph.line(call);
        let inputs = [graph.input(call, 0), next_round, limit];
        edges.push(graph.add_control(Op::Check(TrapKind::Stack), &inputs));
        counts.push(next_round);
        // What followed the call is unreachable now, and pruning removes it.
        graph.set_inputs(call, &[]);
        let Some(edge) = graph.successor(call) else { continue };
        if graph.op(edge.user) == Op::Region {
            let keep: Vec<bool> = graph.inputs(edge.user).iter().map(|&n| n != call).collect();
            retain_edges(&mut rewriter, edge.user, &keep);
        }
    }
    graph.set_inputs(head, &edges);
    graph.set_inputs(rounds, &counts);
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
