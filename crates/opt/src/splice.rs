//! Copies a function's graph into the place of a call, or of another control node.

use seaway_ir::{Builder, Graph, Node, Op, OptLevel, Rewriter};
use smallvec::SmallVec;

use crate::prune;

/// Puts what a builder has made in the place of a control node, whose operands are its parameters.
/// The graph must be [pruned](prune) afterwards.
pub fn substitute(rewriter: &mut Rewriter<'_>, node: Node, body: Builder) {
    let mut body = body.finish();
    prune(&mut body, OptLevel::None);
    splice(rewriter, node, &body);
}

/// The same for a copy of a pruned graph. Its tail calls leave the function that it is put in.
pub fn splice(rewriter: &mut Rewriter<'_>, call: Node, body: &Graph) {
    let graph = &mut *rewriter.graph;
    let call_inputs = SmallVec::<[Node; 8]>::from_slice(graph.inputs(call));
    graph.has_second_returns |= body.has_second_returns;
    let mut copies = vec![call_inputs[0]; body.capacity()];
    let mut copied = Vec::with_capacity(body.capacity());
    let mut returns = Vec::new();
    for node in body.nodes().skip(1) {
        let op = match body.op(node) {
            Op::Return => {
                returns.push(node);
                continue;
            }
            op if op.is_dead() || (op.is_constant() && body.use_count(node) == 0) => continue,
            Op::Slot(slot) => {
                let slot = graph.slots.push(body.slots[slot]);
                copies[node.number()] = graph.make(Op::Slot(slot), &[]);
                continue;
            }
            op if op.is_constant() => {
                copies[node.number()] = graph.make(op, &[]);
                continue;
            }
            Op::Switch(cases) => Op::Switch(graph.cases.push(body.cases[cases].clone())),
            Op::Scan(set) => Op::Scan(graph.byte_sets.push(body.byte_sets[set])),
            Op::Call(callee, id) => {
                Op::Call(callee, graph.add_signature(body.signatures[id].clone()))
            }
            Op::TailCall(callee, id) => {
                Op::TailCall(callee, graph.add_signature(body.signatures[id].clone()))
            }
            op => op,
        };
        graph.current_position =
            if body.line(node) == 0 { graph.position(call) } else { body.position(node) };
        copies[node.number()] = graph.add_typed(op, &[], body.ty(node));
        copied.push(node);
    }
    let copy_of = |node: &Node| copies[node.number()];
    let mut inputs = Vec::with_capacity(8);
    for &node in &copied {
        inputs.clear();
        inputs.extend(body.inputs(node).iter().map(copy_of));
        graph.set_inputs(copy_of(&node), &inputs);
    }

    graph.place_at(call);
    let returned = |index: usize| returns.iter().map(move |&at| copy_of(&body.input(at, index)));
    let exit = graph.add_control(Op::Region, &returned(0).collect::<Vec<_>>());
    for (number, result) in graph.results(call).collect::<SmallVec<[_; 2]>>() {
        let inputs: Vec<Node> = [exit].into_iter().chain(returned(number + 1)).collect();
        let phi = rewriter.graph.add_typed(Op::Phi, &inputs, rewriter.graph.ty(result));
        rewriter.replace(result, phi);
        rewriter.touch(phi);
    }
    rewriter.replace(call, exit);
    for node in &copied {
        match body.op(*node) {
            Op::Param(index) => {
                let argument = rewriter.graph.resolve(call_inputs[index as usize + 1]);
                rewriter.replace(copy_of(node), argument);
            }
            _ => rewriter.touch(copy_of(node)),
        }
    }
}
