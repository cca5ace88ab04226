//! Turns some bytes of memory into a variable, once all that touches them is known: mem2reg.

use seaway_ir::{Access, Graph, Kind, Node, Op, Rewriter, Scalar};

use super::as_loaded;
use crate::Block;
use crate::ssa::{Frontiers, Variable};

/// At most eight bytes, of which each access touches all or a part.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// How the variable holds them.
    pub whole: Access,
    pub is_big_endian: bool,
}

impl Cell {
    /// The cell that some overlapping accesses touch, if it is small enough.
    pub fn around(
        accesses: impl Iterator<Item = (Access, bool)> + Clone,
        is_big_endian: bool,
    ) -> Option<Self> {
        let start = accesses.clone().map(|(access, _)| access.offset).min()?;
        let bytes = accesses.clone().map(|(access, _)| end(access)).max()? - i64::from(start);
        // The loads know best what the bytes are.
        let all_of_it = accesses.filter(|(access, _)| i64::from(access.scalar.bytes()) == bytes);
        let whole = match all_of_it
            .min_by_key(|&(access, is_store)| (is_store, access.kind != Kind::Ref))
        {
            _ if bytes > 8 => return None,
            Some((access, _)) => access,
            None => Access::raw(seaway_ir::AliasClass::UNTYPED, Scalar::I64, start),
        };
        Some(Self { whole, is_big_endian })
    }

    /// Replaces the loads among `accesses`, which are in the order of their blocks and within
    /// those. The cell holds `initial` before the first access in its block, which dominates all.
    pub fn promote(
        self,
        rewriter: &mut Rewriter<'_>,
        frontiers: &Frontiers<'_>,
        initial: (Block, Node),
        accesses: impl Iterator<Item = (Block, Node)> + Clone,
    ) {
        let stores = accesses.clone().filter(|&(_, node)| rewriter.graph.op(node).may_write());
        let mut defining: Vec<Block> = stores.map(|(block, _)| block).collect();
        defining.dedup();
        let mut variable = Variable::new(frontiers, self.whole.ty(), initial, defining);
        for (block, node) in accesses {
            let graph = &mut *rewriter.graph;
            graph.place_at(node);
            match graph.op(node) {
                Op::Store(access) => {
                    let mut value = graph.input(node, 3);
                    if access.scalar.bytes() < self.whole.scalar.bytes() {
                        let old = variable.get(graph, block);
                        value = self.insert(graph, old, access, value);
                    }
                    variable.set(block, as_loaded(graph, value, self.whole));
                }
                Op::Load(access) => {
                    let held = variable.get(graph, block);
                    let value = self.extract(graph, held, access);
                    rewriter.replace(node, value);
                }
                _ => {}
            }
        }
        for phi in variable.finish(rewriter.graph) {
            rewriter.touch(phi);
        }
    }

    /// How many of the cell's bits lie below a part.
    fn shift(self, part: Access) -> i64 {
        match self.is_big_endian {
            true => 8 * (end(self.whole) - end(part)),
            false => 8 * (i64::from(part.offset) - i64::from(self.whole.offset)),
        }
    }

    fn extract(self, graph: &mut Graph, mut held: Node, part: Access) -> Node {
        if (part.scalar, part.kind) == (self.whole.scalar, self.whole.kind) {
            return held;
        }
        if self.shift(part) > 0 {
            let bits = graph.reinterpret(held, self.whole.kind.as_int());
            held = graph.make_with_int(Op::Shr, bits, self.shift(part));
        }
        as_loaded(graph, held, part)
    }

    fn insert(self, graph: &mut Graph, old: Node, part: Access, value: Node) -> Node {
        let mask = (1 << (8 * part.scalar.bytes())) - 1;
        let [old, value] = [old, value].map(|it| graph.reinterpret(it, self.whole.kind.as_int()));
        let kept = graph.make_with_int(Op::And, old, !(mask << self.shift(part)));
        let cut = graph.make_with_int(Op::And, value, mask);
        let placed = graph.make_with_int(Op::Shl, cut, self.shift(part));
        graph.make(Op::Or, &[kept, placed])
    }
}

/// The offset after an access's last byte.
pub(super) fn end(access: Access) -> i64 {
    i64::from(access.offset) + i64::from(access.scalar.bytes())
}
