//! The arena of one function's nodes, with edges that can be followed both ways.
//!
//! A node's inputs are a slice of one shared vector. Each input slot is also a link in a doubly
//! linked list of its definition's uses, so changing an edge takes constant time however many
//! uses the definition has.

use cranelift_entity::{EntityRef, Keys, PrimaryMap, entity_impl};

use crate::journal::Journal;
use crate::numbering::Numbering;
use crate::{
    ByteSet, ByteSetId, Case, CasesId, Kind, Layout, Op, Range, Signature, SignatureId, SlotId,
    Type, result_type,
};

/// Names a node in its graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "%");

/// A place in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// Which of the [module's files](crate::Module::files) it is in.
    pub file: u16,
    /// The line, or zero if there is no position.
    pub line: u32,
    /// The column, or zero.
    pub column: u16,
}

/// An edge, seen from its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The node that has the input.
    pub user: Node,
    /// Which of its inputs it is.
    pub index: usize,
}

/// The body of a function. The default has no nodes, not even a start, and takes no memory.
#[derive(Clone, Default)]
pub struct Graph {
    nodes: PrimaryMap<Node, NodeData>,
    /// What most sweeps do not read stands apart, so that a large graph fits the cache better.
    types: PrimaryMap<Node, Type>,
    positions: PrimaryMap<Node, Position>,
    inputs: Vec<Node>,
    links: Vec<Link>,
    /// These two spare passes a search through all the nodes.
    controls: Vec<Node>,
    addresses: Vec<Node>,
    pub(crate) numbering: Numbering,
    /// The function's own signature.
    pub signature: Signature,
    /// Those of its calls.
    pub signatures: PrimaryMap<SignatureId, Signature>,
    /// The stack slots, each aligned to at most 16.
    pub slots: PrimaryMap<SlotId, Layout>,
    /// Whether one of its calls may return twice, as `setjmp` does. Then its slots stay in
    /// memory, no two values share a place in its frame, and it is not inlined.
    pub has_second_returns: bool,
    /// The cases of the switches.
    pub cases: PrimaryMap<CasesId, Vec<Case>>,
    /// The sets of the scans.
    pub byte_sets: PrimaryMap<ByteSetId, ByteSet>,
    /// Nodes whose inputs have changed since the rules last saw them, for the next pass to revisit.
    pub stale: Vec<Node>,
    /// The position that new nodes get.
    pub current_position: Position,
    pub(crate) journal: Option<Box<Journal>>,
}

#[derive(Clone)]
struct NodeData {
    op: Op,
    first_input: u32,
    input_count: u32,
    first_use: u32,
    use_count: u32,
}

#[derive(Clone, Copy)]
struct Link {
    user: Node,
    previous: u32,
    next: u32,
}

const NO_LINK: u32 = u32::MAX;
/// A signature is looked for among so many of the newest, before it is added again.
const RECENT_SIGNATURES: usize = 16;

/// Reading.
impl Graph {
    /// Every graph's first node.
    pub const START: Node = Node(0);

    /// How many nodes were ever made, which bounds their numbers.
    pub fn capacity(&self) -> usize {
        self.nodes.len()
    }

    /// Whether the function has no code, since it was dropped or only declared.
    pub fn is_empty(&self) -> bool {
        self.nodes.get(Self::START).is_none_or(|start| start.use_count == 0)
    }

    /// All nodes made so far, dead ones too, oldest first.
    pub fn nodes(&self) -> Keys<Node> {
        self.nodes.keys()
    }

    /// The control nodes made so far, dead ones too, oldest first.
    pub fn controls(&self) -> &[Node] {
        &self.controls
    }

    /// The same for the addresses of symbols and of slots.
    pub fn addresses(&self) -> &[Node] {
        &self.addresses
    }

    /// What a node does.
    #[inline]
    pub fn op(&self, node: Node) -> Op {
        self.nodes[node].op
    }

    /// What is known of a node's value. For a floating node this holds wherever it is placed.
    #[inline]
    pub fn ty(&self, node: Node) -> Type {
        self.types[node]
    }

    /// The range of an integer node.
    #[inline]
    pub fn range(&self, node: Node) -> Range {
        self.ty(node).range()
    }

    /// The kind of a value node.
    #[inline]
    pub fn kind(&self, node: Node) -> Kind {
        self.ty(node).kind().unwrap_or(Kind::I64)
    }

    /// The source line that a node came from, or zero.
    #[inline]
    pub fn line(&self, node: Node) -> u32 {
        self.positions[node].line
    }

    /// Where in the source a node came from.
    #[inline]
    pub fn position(&self, node: Node) -> Position {
        self.positions[node]
    }

    /// The value of an integer constant.
    #[inline]
    pub fn as_int(&self, node: Node) -> Option<i64> {
        if let Op::Int(_, value) = self.op(node) { Some(value) } else { None }
    }

    /// The operand of a node, if its operation is the unary `op`.
    #[inline]
    pub fn as_unary(&self, node: Node, op: Op) -> Option<Node> {
        (self.op(node) == op).then(|| self.input(node, 0))
    }

    /// The operands of a node, if its operation is the binary `op`, which has no fields.
    #[inline]
    pub fn as_binary(&self, node: Node, op: Op) -> Option<(Node, Node)> {
        let is_same = std::mem::discriminant(&self.op(node)) == std::mem::discriminant(&op);
        is_same.then(|| (self.input(node, 0), self.input(node, 1)))
    }

    /// The operands of a node, if it is the binary `op` with a constant on the right.
    #[inline]
    pub fn as_binary_with_int(&self, node: Node, op: Op) -> Option<(Node, i64)> {
        let (left, right) = self.as_binary(node, op)?;
        Some((left, self.as_int(right)?))
    }

    /// A node as a sum of another and a constant, which may be zero.
    #[inline]
    pub fn as_offset(&self, node: Node) -> (Node, i64) {
        self.as_binary_with_int(node, Op::Add).unwrap_or((node, 0))
    }

    /// A node's inputs.
    #[inline]
    pub fn inputs(&self, node: Node) -> &[Node] {
        let data = &self.nodes[node];
        &self.inputs[data.first_input as usize..][..data.input_count as usize]
    }

    /// One input.
    #[inline]
    pub fn input(&self, node: Node, index: usize) -> Node {
        self.inputs(node)[index]
    }

    /// The edges that lead to a node, newest first.
    pub fn uses(&self, node: Node) -> impl Iterator<Item = Use> {
        self.use_slots(node).map(|slot| {
            let user = self.links[slot as usize].user;
            Use { user, index: (slot - self.nodes[user].first_input) as usize }
        })
    }

    /// The nodes that use a node, once for each edge.
    pub fn users(&self, node: Node) -> impl Iterator<Item = Node> {
        self.use_slots(node).map(|slot| self.links[slot as usize].user)
    }

    /// How many edges lead to a node.
    #[inline]
    pub fn use_count(&self, node: Node) -> usize {
        self.nodes[node].use_count as usize
    }

    /// The edge to the control node that comes after one that does not branch.
    pub fn successor(&self, control: Node) -> Option<Use> {
        self.uses(control).find(|edge| self.op(edge.user).is_control())
    }

    /// The arms of a branch, in order.
    pub fn arms(&self, branch: Node) -> smallvec::SmallVec<[Node; 2]> {
        let mut arms = smallvec::SmallVec::new();
        self.users(branch).for_each(|arm| arms.push(arm));
        arms.sort_unstable_by_key(
            |&arm| if let Op::Arm(number) = self.op(arm) { number } else { 0 },
        );
        arms
    }

    /// The phis of a region.
    pub fn phis(&self, region: Node) -> impl Iterator<Item = Node> {
        self.users(region).filter(|&user| matches!(self.op(user), Op::Phi))
    }

    /// The results of a call or its like that are used, each with its number.
    pub fn results(&self, call: Node) -> impl Iterator<Item = (usize, Node)> {
        self.users(call).filter_map(|user| match self.op(user) {
            Op::Result(number) => Some((number as usize, user)),
            _ => None,
        })
    }

    /// The node that stands for `node` now, after any replacements.
    #[inline]
    pub fn resolve(&self, mut node: Node) -> Node {
        while let Op::Replaced(by) = self.op(node) {
            node = by;
        }
        node
    }

    fn use_slots(&self, node: Node) -> impl Iterator<Item = u32> {
        let present = |slot: u32| (slot != NO_LINK).then_some(slot);
        let first = present(self.nodes[node].first_use);
        std::iter::successors(first, move |&slot| present(self.links[slot as usize].next))
    }
}

/// Changing. None of these simplifies; [`Graph::make`] and [`Rewriter`](crate::Rewriter) do.
impl Graph {
    /// A graph with only its start, and room for about this many nodes.
    pub(crate) fn with_capacity(count: usize) -> Self {
        let mut graph = Self { numbering: Numbering::with_capacity(count / 2), ..Self::default() };
        graph.reserve(count);
        graph.add_control(Op::Start, &[]);
        graph
    }

    /// Makes room for about this many more nodes.
    pub fn reserve(&mut self, count: usize) {
        self.nodes.reserve(count);
        self.types.reserve(count);
        self.positions.reserve(count);
        self.inputs.reserve(2 * count);
        self.links.reserve(2 * count);
        self.controls.reserve(count / 2);
    }

    /// Adds a node of a given type.
    pub fn add_typed(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        self.types.push(ty);
        self.positions.push(self.current_position);
        let node = self.nodes.push(NodeData {
            op,
            first_input: self.inputs.len() as u32,
            input_count: inputs.len() as u32,
            first_use: NO_LINK,
            use_count: 0,
        });
        for &input in inputs {
            let next = self.lead_uses(self.inputs.len() as u32, input);
            self.inputs.push(input);
            self.links.push(Link { user: node, previous: NO_LINK, next });
        }
        if op.is_control() {
            self.controls.push(node);
        } else if is_address(op) {
            self.addresses.push(node);
        }
        node
    }

    /// The name of a signature for a call.
    pub fn add_signature(&mut self, signature: Signature) -> SignatureId {
        let mut recent = self.signatures.iter().rev().take(RECENT_SIGNATURES);
        let known = recent.find(|(_, known)| **known == signature).map(|(id, _)| id);
        known.unwrap_or_else(|| self.signatures.push(signature))
    }

    /// Gives new nodes the position of this one.
    #[inline]
    pub fn place_at(&mut self, node: Node) {
        self.current_position = self.positions[node];
    }

    /// Adds a control node.
    pub fn add_control(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.add_typed(op, inputs, Type::CONTROL)
    }

    /// Adds a node whose type follows from its inputs.
    pub fn add(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.add_typed(op, inputs, self.infer(op, inputs))
    }

    /// The type that follows from an operation and the types of its inputs.
    #[inline]
    pub fn infer(&self, op: Op, inputs: &[Node]) -> Type {
        result_type(op, |index| self.ty(inputs[index]))
    }

    /// The scalar constant of a kind with these low bits.
    #[inline]
    pub fn constant(&mut self, kind: Kind, bits: u64) -> Node {
        let value = kind.wrap(bits as i64);
        let op = if kind.is_float() { Op::Float(kind, value as u64) } else { Op::Int(kind, value) };
        self.numbered(op, &[], Type::exactly(kind, bits))
    }

    /// The 64-bit integer constant.
    pub fn int(&mut self, value: i64) -> Node {
        self.constant(Kind::I64, value as u64)
    }

    /// The integer constant that is as wide as another node.
    pub fn int_like(&mut self, node: Node, value: i64) -> Node {
        self.constant(self.kind(node), value as u64)
    }

    /// The float of a kind that is nearest to a number.
    pub fn float(&mut self, kind: Kind, value: f64) -> Node {
        let bits =
            if kind == Kind::F32 { (value as f32).to_bits().into() } else { value.to_bits() };
        self.constant(kind, bits)
    }

    /// Changes what a node does.
    pub fn set_op(&mut self, node: Node, op: Op) {
        let old = std::mem::replace(&mut self.nodes[node].op, op);
        if op.is_control() && !old.is_control() {
            self.controls.push(node);
        } else if is_address(op) && !is_address(old) {
            self.addresses.push(node);
        }
    }

    /// Changes what is known of a node.
    pub fn set_type(&mut self, node: Node, ty: Type) {
        self.types[node] = ty;
    }

    /// Changes a node's position.
    pub fn set_position(&mut self, node: Node, position: Position) {
        self.positions[node] = position;
    }

    /// Changes one input.
    pub fn set_input(&mut self, node: Node, index: usize, input: Node) {
        self.redirect(self.nodes[node].first_input + index as u32, input);
    }

    /// Changes all inputs.
    pub fn set_inputs(&mut self, node: Node, inputs: &[Node]) {
        let NodeData { mut first_input, input_count, .. } = self.nodes[node];
        self.drop_inputs(node);
        if inputs.len() > input_count as usize {
            first_input = self.inputs.len() as u32;
            self.inputs.extend_from_slice(inputs);
            let unlinked = Link { user: node, previous: NO_LINK, next: NO_LINK };
            self.links.resize(self.inputs.len(), unlinked);
        }
        let data = &mut self.nodes[node];
        data.first_input = first_input;
        data.input_count = inputs.len() as u32;
        for (slot, &input) in (first_input..).zip(inputs) {
            self.link(slot, input);
        }
    }

    /// Makes every user of `old` use `new`.
    pub fn move_uses(&mut self, old: Node, new: Node) {
        while old != new && self.nodes[old].first_use != NO_LINK {
            self.redirect(self.nodes[old].first_use, new);
        }
    }

    /// Puts `new` in the place of `old`, which dies.
    pub fn replace(&mut self, old: Node, new: Node) {
        self.drop_inputs(old);
        self.move_uses(old, new);
        self.nodes[old].op = Op::Replaced(new);
    }

    /// Deletes a node. Its users must be deleted too.
    pub fn remove(&mut self, node: Node) {
        self.drop_inputs(node);
        self.nodes[node].op = Op::Removed;
    }

    #[inline]
    fn drop_inputs(&mut self, node: Node) {
        let data = &mut self.nodes[node];
        let count = std::mem::take(&mut data.input_count);
        for slot in data.first_input..data.first_input + count {
            self.unlink(slot);
        }
    }

    fn redirect(&mut self, slot: u32, input: Node) {
        self.unlink(slot);
        self.link(slot, input);
    }

    #[inline]
    fn link(&mut self, slot: u32, input: Node) {
        self.inputs[slot as usize] = input;
        let next = self.lead_uses(slot, input);
        let link = &mut self.links[slot as usize];
        link.previous = NO_LINK;
        link.next = next;
    }

    /// Makes a slot the first use of a node, and gives the one that was.
    #[inline]
    fn lead_uses(&mut self, slot: u32, node: Node) -> u32 {
        let data = &mut self.nodes[node];
        let next = std::mem::replace(&mut data.first_use, slot);
        data.use_count += 1;
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = slot;
        }
        next
    }

    #[inline]
    fn unlink(&mut self, slot: u32) {
        let Link { previous, next, .. } = self.links[slot as usize];
        let data = &mut self.nodes[self.inputs[slot as usize]];
        data.use_count -= 1;
        match previous {
            NO_LINK => data.first_use = next,
            _ => self.links[previous as usize].next = next,
        }
        if next != NO_LINK {
            self.links[next as usize].previous = previous;
        }
    }
}

#[inline]
fn is_address(op: Op) -> bool {
    matches!(op, Op::Address(_) | Op::ThreadAddress(_) | Op::Slot(_))
}

impl Node {
    /// The node's number, for use as an index.
    #[inline]
    pub fn number(self) -> usize {
        self.index()
    }
}
