//! Turns a location of memory into a variable, once all that touches it is known.

use seaway_ir::{Node, Op, Rewriter, Scalar};

use super::stored_value;
use crate::ssa::Definitions;
use crate::{Block, Cfg};

/// Replaces the loads among `accesses`, which are in the order of their blocks and within those.
/// The location holds `initial` before the first access in its block, which dominates all.
pub(super) fn promote(
    rewriter: &mut Rewriter<'_>,
    cfg: &Cfg,
    scalar: Scalar,
    initial: (Block, Node),
    accesses: &[(Block, Node)],
) {
    let graph = &mut *rewriter.graph;
    let mut definitions = Definitions::new(cfg, scalar.ty());
    definitions.at_end.insert(initial.0, initial.1);
    let mut loads = Vec::new();
    for &(block, node) in accesses {
        match graph.op(node) {
            Op::Store(_) => _ = definitions.at_end.insert(block, stored_value(graph, node, scalar)),
            _ => loads.push((node, block, definitions.at_end.get(&block).copied())),
        }
    }
    for (load, block, in_block) in loads {
        let value = in_block.unwrap_or_else(|| definitions.value_on_entry(rewriter.graph, block));
        rewriter.replace(load, rewriter.graph.resolve(value));
    }
    definitions.phis.into_iter().for_each(|phi| rewriter.touch(phi));
}
