//! Widening of induction variables: a 32-bit counter becomes the low half of a 64-bit one.
//!
//! That is always right. Where the counter's range proves that it never wraps, the wide one gets
//! that range, and the rules then drop the extensions that index arrays with it.

use seaway_ir::{Graph, Kind, Node, Op, Rewriter, Type};

use crate::Cfg;

pub(crate) fn widen_counters(graph: &mut Graph, cfg: &Cfg) {
    let mut rewriter = Rewriter::new(graph);
    for (id, info) in cfg.loops.iter().filter(|(_, info)| info.is_innermost) {
        if let (Some(entry), 2) = (cfg.entry_edge(id), cfg.blocks[info.header].predecessors.len()) {
            for phi in rewriter.graph.phis(cfg.head(info.header)).collect::<Vec<_>>() {
                widen(&mut rewriter, phi, entry);
            }
        }
    }
    rewriter.settle();
}

fn widen(rewriter: &mut Rewriter<'_>, phi: Node, entry: usize) {
    let graph = &mut *rewriter.graph;
    let next = graph.input(phi, 2 - entry);
    let (counter, step) = graph.as_offset(next);
    if graph.kind(phi) != Kind::I32 || counter != phi || step == 0 {
        return;
    }
    // A step that wrapped would land among the values at the other end.
    let range = graph.range(phi);
    let all = Kind::I32.range();
    let never_wraps = if step > 0 { range.lo >= all.lo + step } else { range.hi <= all.hi + step };
    let ty = if never_wraps { Type::int(range) } else { Type::INT };

    graph.place_at(phi);
    let region = graph.input(phi, 0);
    let wide = graph.add_typed(Op::Phi, &[region], ty);
    let wide_next = graph.make_with_int(Op::Add, wide, step);
    let mut inputs = [region, wide_next, wide_next];
    inputs[1 + entry] = graph.resize(graph.input(phi, 1 + entry), Kind::I64);
    graph.set_inputs(wide, &inputs);
    for (old, new) in [(next, wide_next), (phi, wide)] {
        let low_half = rewriter.graph.make(Op::Truncate, &[new]);
        rewriter.replace(old, low_half);
    }
}
