//! Value numbering: finds the node that already does some operation on the same inputs.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::{Graph, Node, Op, Type};

/// Values by their hashes. An entry goes stale when its node changes, which only makes it miss.
pub(crate) type Numbering = HashTable<(u32, Node)>;

impl Graph {
    /// The node with this operation and these inputs, added if there is none.
    #[inline]
    pub(crate) fn numbered(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        let hash = value_hash(op, inputs);
        if let Some(equal) = self.hashed(hash).find(|&other| self.does(other, op, inputs)) {
            return equal;
        }
        let node = self.add_typed(op, inputs, ty);
        self.enter(hash, node);
        node
    }

    /// Numbers a node whose inputs have changed; gives an equal node if there is one, or itself.
    pub(crate) fn renumber(&mut self, node: Node) -> Node {
        let op = self.op(node);
        let inputs = self.inputs(node);
        let hash = value_hash(op, inputs);
        let mut is_entered = false;
        for other in self.hashed(hash) {
            if other == node {
                is_entered = true;
            } else if self.does(other, op, inputs) {
                return other;
            }
        }
        if !is_entered {
            self.enter(hash, node);
        }
        node
    }

    #[inline]
    fn enter(&mut self, hash: u32, node: Node) {
        self.numbering.insert_unique(spread(hash), (hash, node), |&(hash, _)| spread(hash));
    }

    #[inline]
    fn hashed(&self, hash: u32) -> impl Iterator<Item = Node> + use<'_> {
        let entries = self.numbering.iter_hash(spread(hash));
        entries.filter(move |entry| entry.0 == hash).map(|entry| entry.1)
    }

    #[inline]
    fn does(&self, node: Node, op: Op, inputs: &[Node]) -> bool {
        self.inputs(node).iter().eq(inputs) && self.op(node) == op
    }
}

#[inline]
fn value_hash(op: Op, inputs: &[Node]) -> u32 {
    match (op, inputs) {
        (Op::Int(_, value), _) => FxBuildHasher.hash_one(value) as u32,
        // Few operations on the same two inputs differ only in their fields.
        (_, &[a, b]) => FxBuildHasher.hash_one((std::mem::discriminant(&op), a, b)) as u32,
        (Op::Load(access), &[a, b, c]) => FxBuildHasher.hash_one((access.offset, a, b, c)) as u32,
        _ => FxBuildHasher.hash_one((op, inputs)) as u32,
    }
}

/// The table takes its tags from a hash's top bits and its buckets from the bottom ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
