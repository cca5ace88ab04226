//! Phis of doubles that only ever hold singles become phis of singles.
//!
//! A front end that computes in doubles and rounds each result leaves those. The rules do the rest.

use rustc_hash::FxHashMap;
use seaway_ir::{Graph, Kind, Node, Op, Rewriter, Type};

pub(crate) fn narrow_phis(graph: &mut Graph) {
    let is_phi = |node: Node| graph.op(node) == Op::Phi;
    let widenings = graph.nodes().filter(|&node| matches!(graph.op(node), Op::Widen));
    let mut phis: Vec<Node> =
        widenings.flat_map(|it| graph.users(it)).filter(|&it| is_phi(it)).collect();
    if phis.is_empty() {
        return;
    }
    // All that singles flow to is taken to hold singles, until something else flows there.
    let mut holds_singles = FxHashMap::default();
    let mut pending = std::mem::take(&mut phis);
    while let Some(phi) = pending.pop() {
        if holds_singles.insert(phi, true).is_none() {
            phis.push(phi);
            pending.extend(graph.users(phi).filter(|&user| is_phi(user)));
        }
    }
    pending.clone_from(&phis);
    while let Some(phi) = pending.pop() {
        let is_single = |input: &Node| match graph.op(*input) {
            Op::Float(_, bits) => f64::from(f64::from_bits(bits) as f32).to_bits() == bits,
            op => op == Op::Widen || holds_singles.get(input) == Some(&true),
        };
        if holds_singles[&phi] && !graph.inputs(phi)[1..].iter().all(is_single) {
            holds_singles.insert(phi, false);
            pending.extend(graph.users(phi).filter(|&user| is_phi(user)));
        }
    }

    let mut rewriter = Rewriter::new(graph);
    for phi in phis.into_iter().filter(|phi| holds_singles[phi]) {
        let graph = &mut *rewriter.graph;
        graph.place_at(phi);
        let mut inputs = graph.inputs(phi).to_vec();
        for input in &mut inputs[1..] {
            *input = graph.make(Op::Narrow, &[*input]);
        }
        let single = graph.add_typed(Op::Phi, &inputs, Type::any(Kind::F32));
        let double = graph.make(Op::Widen, &[single]);
        rewriter.replace(phi, double);
    }
    rewriter.settle();
}
