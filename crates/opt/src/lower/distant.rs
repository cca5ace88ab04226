//! Computes a cheap value again for its distant users.
//!
//! Value numbering joins equal expressions however far apart they stand. In a very long function
//! that could keep thousands of values alive from one end to the other.

use seaway_ir::{Graph, Node, Op, Use};

/// Nodes whose numbers are further apart than this do not share a cheap value.
const NEAR: usize = 4000;
/// A value with this many uses is likely to be alive anyway.
const POPULAR: usize = 16;
const MAX_DEPTH: usize = 3;

/// No rule may run afterwards, since the copies would be joined again.
pub(super) fn recompute(graph: &mut Graph) {
    for value in graph.nodes().rev().skip(NEAR) {
        let is_far = |user: Node| user.number() > value.number() + NEAR;
        let is_shared = (2..POPULAR).contains(&graph.use_count(value));
        let reaches_far = is_shared && is_computed(graph, value) && graph.users(value).any(is_far);
        if !reaches_far || !is_cheap(graph, value, 0) {
            continue;
        }
        let far: Vec<Use> = graph.uses(value).filter(|edge| is_far(edge.user)).collect();
        for Use { user, index } in far {
            let copy = copy(graph, value);
            graph.set_input(user, index, copy);
        }
    }
}

fn is_computed(graph: &Graph, value: Node) -> bool {
    graph.op(value).is_floating() && !graph.inputs(value).is_empty()
}

fn is_at_hand(graph: &Graph, value: Node) -> bool {
    graph.op(value).is_constant() || graph.use_count(value) >= POPULAR
}

fn is_cheap(graph: &Graph, value: Node, depth: usize) -> bool {
    let is_easy = |&input: &Node| is_at_hand(graph, input) || is_cheap(graph, input, depth + 1);
    depth < MAX_DEPTH
        && is_computed(graph, value)
        && !graph.op(value).is_slow()
        && !matches!(graph.op(value), Op::Lanes(_))
        && graph.inputs(value).iter().all(is_easy)
}

fn copy(graph: &mut Graph, value: Node) -> Node {
    let mut inputs = graph.inputs(value).to_vec();
    for input in &mut inputs {
        if !is_at_hand(graph, *input) {
            *input = copy(graph, *input);
        }
    }
    graph.place_at(value);
    graph.add_typed(graph.op(value), &inputs, graph.ty(value))
}
