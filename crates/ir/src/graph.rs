//! The arena of one function's nodes, with edges that can be followed both ways.
//!
//! A node's inputs are a slice of one shared vector. Each input slot is also a link in a doubly
//! linked list of its definition's uses, so changing an edge takes constant time however many
//! uses the definition has.

use cranelift_entity::{EntityRef, Keys, PrimaryMap, entity_impl};

use crate::journal::Journal;
use crate::numbering::Numbering;
use crate::{ByteSet, ByteSetId, Case, CasesId, Kind, Op, Range, Type, result_type};

/// Names a node in its graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "%");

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
    lines: PrimaryMap<Node, u32>,
    inputs: Vec<Node>,
    links: Vec<Link>,
    /// Two short lists, which spare passes a search through all the nodes.
    controls: Vec<Node>,
    landmarks: Vec<Node>,
    pub(crate) numbering: Numbering,
    /// The types of the function's parameters.
    pub params: Vec<Type>,
    /// The cases of the switches.
    pub cases: PrimaryMap<CasesId, Vec<Case>>,
    /// The sets of the scans.
    pub byte_sets: PrimaryMap<ByteSetId, ByteSet>,
    /// The source line that new nodes get, or zero.
    pub current_line: u32,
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
const CACHE_LINE: usize = 64;
/// So many nodes fill about half a megabyte.
const MAX_CACHED_NODES: usize = 5000;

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

    /// The same for the [landmarks](Op::is_landmark).
    pub fn landmarks(&self) -> &[Node] {
        &self.landmarks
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
        self.ty(node).kind().unwrap_or(Kind::Int)
    }

    /// The source line that a node came from, or zero.
    #[inline]
    pub fn line(&self, node: Node) -> u32 {
        self.lines[node]
    }

    /// The value of an integer constant.
    #[inline]
    pub fn as_int(&self, node: Node) -> Option<i64> {
        if let Op::Int(value) = self.op(node) { Some(value) } else { None }
    }

    /// The operands of a node, if its operation is the binary `op`, which has no fields.
    #[inline]
    pub fn as_binary(&self, node: Node, op: Op) -> Option<(Node, Node)> {
        let is_same = std::mem::discriminant(&self.op(node)) == std::mem::discriminant(&op);
        let &[a, b] = is_same.then(|| self.inputs(node))? else { return None };
        Some((a, b))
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

    /// The results of a call or scan that are used, each with its number.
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

    /// Brings a small graph back into the cache. Reading it in order takes far less time than the
    /// misses of a pass that follows its edges.
    pub fn warm_up(&self) {
        fn read<T: Clone>(items: &[T]) {
            let each_line = items.iter().step_by(CACHE_LINE / size_of::<T>());
            each_line.for_each(|item| _ = std::hint::black_box(item.clone()));
        }
        if self.capacity() <= MAX_CACHED_NODES {
            read(self.nodes.as_values_slice());
            read(self.types.as_values_slice());
            read(self.lines.as_values_slice());
            read(&self.inputs);
            read(&self.links);
        }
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
        let mut graph = Self {
            nodes: PrimaryMap::with_capacity(count),
            types: PrimaryMap::with_capacity(count),
            lines: PrimaryMap::with_capacity(count),
            inputs: Vec::with_capacity(2 * count),
            links: Vec::with_capacity(2 * count),
            controls: Vec::with_capacity(count / 2),
            landmarks: Vec::with_capacity(count / 16),
            numbering: Numbering::with_capacity(count / 8),
            ..Self::default()
        };
        graph.add_control(Op::Start, &[]);
        graph
    }

    /// Adds a node of a given type.
    pub fn add_typed(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        self.types.push(ty);
        self.lines.push(self.current_line);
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
        self.enlist(node, op);
        node
    }

    #[inline]
    fn enlist(&mut self, node: Node, op: Op) {
        if op.is_control() {
            self.controls.push(node);
        }
        if op.is_landmark() {
            self.landmarks.push(node);
        }
    }

    /// Adds a control node.
    pub fn add_control(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.add_typed(op, inputs, Type::Control)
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

    /// The constant of a kind with these bits; for a single, they are those of the equal double.
    pub fn constant(&mut self, kind: Kind, bits: u64) -> Node {
        match kind {
            Kind::Int | Kind::Vector => self.int(bits as i64),
            Kind::Float => self.numbered(Op::Float(bits), &[], Type::Float(Some(bits))),
            Kind::Single => {
                let double = self.constant(Kind::Float, bits);
                self.numbered(Op::Narrow, &[double], Type::Single)
            }
        }
    }

    /// Changes what a node does. Only a dead node can become a control node or a landmark.
    pub fn set_op(&mut self, node: Node, op: Op) {
        if std::mem::replace(&mut self.nodes[node].op, op).is_dead() {
            self.enlist(node, op);
        }
    }

    /// Changes what is known of a node.
    pub fn set_type(&mut self, node: Node, ty: Type) {
        self.types[node] = ty;
    }

    /// Changes a node's source line.
    pub fn set_line(&mut self, node: Node, line: u32) {
        self.lines[node] = line;
    }

    /// Changes one input.
    pub fn set_input(&mut self, node: Node, index: usize, input: Node) {
        self.redirect(self.nodes[node].first_input + index as u32, input);
    }

    /// Changes all inputs.
    pub fn set_inputs(&mut self, node: Node, inputs: &[Node]) {
        let NodeData { mut first_input, input_count, .. } = self.nodes[node];
        for slot in first_input..first_input + input_count {
            self.unlink(slot);
        }
        if inputs.len() > input_count as usize {
            first_input = self.inputs.len() as u32;
            self.inputs.extend_from_slice(inputs);
            let unlinked = Link { user: node, previous: NO_LINK, next: NO_LINK };
            self.links.resize(self.inputs.len(), unlinked);
        }
        let data = &mut self.nodes[node];
        (data.first_input, data.input_count) = (first_input, inputs.len() as u32);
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
        self.set_inputs(old, &[]);
        self.move_uses(old, new);
        self.set_op(old, Op::Replaced(new));
    }

    /// Deletes a node. Its users must be deleted too.
    pub fn remove(&mut self, node: Node) {
        self.set_inputs(node, &[]);
        self.set_op(node, Op::Removed);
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
        (link.previous, link.next) = (NO_LINK, next);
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

impl Node {
    /// The node's number, for use as an index.
    #[inline]
    pub fn number(self) -> usize {
        self.index()
    }
}
