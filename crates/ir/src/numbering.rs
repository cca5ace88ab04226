//! Value numbering: finds the node that already does some operation on the same inputs.
//!
//! Such a node is a user of its newest input, which mostly has a use or two and is still in the
//! cache. So those users are searched, and a hash table holds only the values without inputs and the users of
//! inputs that have too many.

use std::hash::BuildHasher;

use cranelift_entity::EntitySet;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::{Graph, Node, Op, Range, Type};

/// Searching this many uses is no dearer than hashing.
const FEW_USES: usize = 6;

#[derive(Clone, Default)]
pub(crate) struct Numbering {
    /// Values by hash. An entry goes stale when its node changes, which only makes it miss.
    table: HashTable<(u32, Node)>,
    /// The inputs whose users are in the table.
    popular: EntitySet<Node>,
    /// The integers stand apart, since they are few and much asked for.
    ints: FxHashMap<i64, Node>,
}

impl Numbering {
    pub fn with_capacity(count: usize) -> Self {
        let ints = FxHashMap::with_capacity_and_hasher(count.min(1000), FxBuildHasher);
        Self { table: HashTable::with_capacity(count), popular: EntitySet::new(), ints }
    }

    fn insert(&mut self, hash: u32, node: Node) {
        self.table.insert_unique(spread(hash), (hash, node), |&(hash, _)| spread(hash));
    }
}

impl Graph {
    /// The integer constant.
    pub fn int(&mut self, value: i64) -> Node {
        let known = self.numbering.ints.get(&value).copied();
        known.filter(|&node| !self.op(node).is_dead()).unwrap_or_else(|| self.add_int(value))
    }

    fn add_int(&mut self, value: i64) -> Node {
        let node = self.add_typed(Op::Int(value), &[], Type::Int(Range::exactly(value)));
        self.numbering.ints.insert(value, node);
        node
    }

    /// The node with this operation and these inputs, added if there is none.
    #[inline]
    pub(crate) fn numbered(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        if let Some(input) = inputs.iter().copied().max().filter(|&input| self.is_searched(input)) {
            let equal = self.users(input).find(|&user| self.does(user, op, inputs));
            return equal.unwrap_or_else(|| self.add_typed(op, inputs, ty));
        }
        if let Op::Int(value) = op {
            return self.int(value);
        }
        let hash = value_hash(op, inputs);
        let equal = self.hashed(hash).find(|&other| self.does(other, op, inputs));
        equal.unwrap_or_else(|| {
            let node = self.add_typed(op, inputs, ty);
            self.numbering.insert(hash, node);
            node
        })
    }

    /// Numbers a node whose inputs have changed; gives an equal node if there is one, or itself.
    pub(crate) fn renumber(&mut self, node: Node) -> Node {
        let newest = self.inputs(node).iter().copied().max();
        let searched = newest.filter(|&input| self.is_searched(input));
        let (op, inputs) = (self.op(node), self.inputs(node));
        let is_twin = |&other: &Node| other != node && self.does(other, op, inputs);
        if let Some(input) = searched {
            return self.users(input).find(is_twin).unwrap_or(node);
        }
        let hash = value_hash(op, inputs);
        let twin = self.hashed(hash).find(is_twin);
        if twin.is_none() && self.hashed(hash).all(|other| other != node) {
            self.numbering.insert(hash, node);
        }
        twin.unwrap_or(node)
    }

    /// Whether the users of an input are to be searched. If not, they are in the table afterwards.
    #[inline]
    fn is_searched(&mut self, input: Node) -> bool {
        if self.numbering.popular.contains(input) {
            return false;
        }
        let has_few = self.use_count(input) <= FEW_USES;
        if !has_few {
            self.hash_users(input);
        }
        has_few
    }

    #[cold]
    fn hash_users(&mut self, input: Node) {
        let mut numbering = std::mem::take(&mut self.numbering);
        numbering.popular.insert(input);
        // A wide phi is read once, however many of its inputs this is.
        let mut users: Vec<Node> = self.users(input).collect();
        users.sort_unstable();
        users.dedup();
        for user in users {
            let (op, inputs) = (self.op(user), self.inputs(user));
            if !op.is_control() && inputs.iter().rev().all(|&other| other <= input) {
                numbering.insert(value_hash(op, inputs), user);
            }
        }
        self.numbering = numbering;
    }

    #[inline]
    fn hashed(&self, hash: u32) -> impl Iterator<Item = Node> {
        let entries = self.numbering.table.iter_hash(spread(hash));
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

#[test]
fn a_value_is_found_however_popular_its_inputs_have_become() {
    let mut graph = Graph::with_capacity(0);
    let param = |index| graph.add_typed(Op::Param(index), &[Graph::START], Type::INT);
    let params: Vec<Node> = (0..3 * FEW_USES as u32).map(param).collect();
    let pairs = || params.iter().flat_map(|&a| params.iter().map(move |&b| [a, b]));
    let mut number_all = || pairs().map(|pair| graph.numbered(Op::Sub, &pair, Type::INT)).collect();
    let (first, second): (Vec<Node>, Vec<Node>) = (number_all(), number_all());
    assert!(first.is_sorted_by(|a, b| a < b) && first == second);
    for (pair, value) in pairs().zip(first) {
        let copy = graph.add(Op::Sub, &pair);
        assert_eq!(graph.renumber(copy), value);
    }
}
