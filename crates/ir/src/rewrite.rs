//! Applying the rules: to a node as it is made, and to a changed graph until nothing changes.

use smallvec::SmallVec;

use crate::{Graph, Kind, Node, Op, Type, rules};

impl Graph {
    /// The simplest node that does `op` on these inputs: a constant, what a rule makes of it, an
    /// equal node that is already there, or else a new one.
    pub fn make(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.make_typed(op, inputs, self.infer(op, inputs))
    }

    #[inline]
    pub(crate) fn make_typed(&mut self, op: Op, inputs: &[Node], ty: Type) -> Node {
        if let Some(simpler) = self.simplify(None, op, inputs, ty) {
            simpler
        } else if op.is_control() {
            self.add_control(op, inputs)
        } else {
            self.numbered(op, inputs, ty)
        }
    }

    /// A constant, or else the one node that does `op` on these inputs. No rule runs.
    pub fn share(&mut self, op: Op, inputs: &[Node]) -> Node {
        let ty = self.infer(op, inputs);
        match (ty.kind(), ty.constant()) {
            (Some(kind), Some(bits)) => self.constant(kind, bits),
            _ => self.numbered(op, inputs, ty),
        }
    }

    /// [`make`](Self::make) for a binary operation with a constant on the right.
    pub fn make_with_int(&mut self, op: Op, left: Node, right: i64) -> Node {
        let right = self.int_like(left, right);
        self.make(op, &[left, right])
    }

    /// A value as a scalar of another kind: its low bits, with zeros above them if need be.
    pub fn reinterpret(&mut self, mut value: Node, kind: Kind) -> Node {
        let from = self.kind(value);
        if from == kind {
            return value;
        }
        if !from.is_int() {
            value = self.make(Op::Bitcast(from.as_int()), &[value]);
        }
        if from.bits() != kind.bits() {
            value =
                self.make(if from.bits() == 32 { Op::ZeroExtend } else { Op::Truncate }, &[value]);
        }
        if kind.is_int() { value } else { self.make(Op::Bitcast(kind), &[value]) }
    }

    /// An integer as one of either width. A wider one has the same signed value.
    pub fn resize(&mut self, value: Node, kind: Kind) -> Node {
        match (self.kind(value), kind) {
            (Kind::I32, Kind::I64) => self.make(Op::SignExtend, &[value]),
            _ => self.reinterpret(value, kind),
        }
    }

    #[inline]
    fn simplify(&mut self, node: Option<Node>, op: Op, inputs: &[Node], ty: Type) -> Option<Node> {
        if op.is_constant() {
            return None;
        }
        let (rule, result) = match (ty.kind(), ty.constant()) {
            (Some(kind), Some(bits)) => {
                ("a type of one value is a constant", self.constant(kind, bits))
            }
            _ => rules::apply(self, op, inputs, ty)?,
        };
        if self.journal.is_some() {
            self.note_rewrite(rule, node, (op, inputs), result);
        }
        Some(result)
    }

    /// The one value other than itself that a phi can take, if there is just one.
    pub fn sole_input(&self, phi: Node) -> Option<Node> {
        let mut others = self.inputs(phi)[1..].iter().copied().filter(|&input| input != phi);
        let first = others.next()?;
        others.all(|input| input == first).then_some(first)
    }

    /// The smallest type that holds all inputs of a phi.
    pub fn union_of_inputs(&self, phi: Node) -> Type {
        let types = self.inputs(phi)[1..].iter().map(|&input| self.ty(input));
        types.reduce(Type::union).unwrap_or(self.ty(phi))
    }
}

/// Changes a graph and keeps a list of the nodes that a change may have made simpler.
///
/// It never folds a branch, so every control node that was reachable stays so.
pub struct Rewriter<'a> {
    /// The graph. After changing it directly, [`touch`](Self::touch) what changed.
    pub graph: &'a mut Graph,
    waiting: Worklist,
    /// The branches that have been looked at again, which may be decided now.
    pub branches: Vec<Node>,
}

/// The nodes to look at again, each once.
#[derive(Default)]
struct Worklist {
    queue: std::collections::VecDeque<Node>,
    is_queued: Vec<bool>,
    /// Phis wait until the rest has settled, so that a wide one is not read once for each input.
    phis: Vec<Node>,
}

impl Worklist {
    #[inline]
    fn add(&mut self, graph: &Graph, node: Node) {
        if self.is_queued.len() <= node.number() {
            self.grow(graph);
        }
        if !std::mem::replace(&mut self.is_queued[node.number()], true) {
            match graph.op(node) {
                Op::Phi => self.phis.push(node),
                _ => self.queue.push_back(node),
            }
        }
    }

    #[cold]
    fn grow(&mut self, graph: &Graph) {
        self.is_queued.resize(graph.capacity() * 9 / 8 + 128, false);
        self.queue.reserve(64);
    }
}

impl<'a> Rewriter<'a> {
    /// Begins with nothing to revisit.
    pub fn new(graph: &'a mut Graph) -> Self {
        Self { graph, waiting: Worklist::default(), branches: Vec::new() }
    }

    /// Asks for a node to be looked at again.
    pub fn touch(&mut self, node: Node) {
        self.waiting.add(self.graph, node);
    }

    /// Asks for the users of a node to be looked at again.
    pub fn touch_users(&mut self, node: Node) {
        for user in self.graph.users(node) {
            self.waiting.add(self.graph, user);
        }
    }

    /// Puts `new` in the place of `old`, and deletes what only `old` used.
    pub fn replace(&mut self, old: Node, new: Node) {
        let inputs = SmallVec::<[Node; 4]>::from_slice(self.graph.inputs(old));
        let loses_knowledge = !self.graph.ty(old).includes(self.graph.ty(new));
        let stale = loses_knowledge.then(|| self.graph.users(old).collect());
        self.touch_users(old);
        if self.graph.as_int(new).is_some() {
            self.touch_users_of_sums(old);
        }
        self.graph.replace(old, new);
        if let Some(stale) = stale {
            self.widen(stale);
        }
        self.release(&inputs);
    }

    /// A sum that gets a constant may stay as it is, while its users can now take the constant in.
    fn touch_users_of_sums(&mut self, summand: Node) {
        let graph = &*self.graph;
        let sums = graph.users(summand).filter(|&user| graph.op(user) == Op::Add);
        for user in sums.flat_map(|sum| graph.users(sum)) {
            self.waiting.add(graph, user);
        }
    }

    /// Gives a pinned value a wider type.
    pub fn weaken(&mut self, node: Node, ty: Type) {
        self.graph.set_type(node, ty);
        self.widen(self.graph.users(node).collect());
    }

    /// Takes a store, check or call out of the flow of control.
    pub fn bypass(&mut self, effect: Node) {
        self.replace(effect, self.graph.input(effect, 0));
    }

    /// Changes all inputs of a node.
    pub fn set_inputs(&mut self, node: Node, inputs: &[Node]) {
        let old = SmallVec::<[Node; 4]>::from_slice(self.graph.inputs(node));
        self.graph.set_inputs(node, inputs);
        self.touch(node);
        self.release(&old);
    }

    /// Applies the rules until none applies.
    pub fn settle(&mut self) {
        while !(self.waiting.queue.is_empty() && self.waiting.phis.is_empty()) {
            self.settle_all_but_phis();
            for phi in std::mem::take(&mut self.waiting.phis) {
                self.visit(phi);
            }
        }
    }

    /// The part of [`settle`](Self::settle) that is cheap enough to do after every change.
    pub fn settle_all_but_phis(&mut self) {
        while let Some(node) = self.waiting.queue.pop_front() {
            self.visit(node);
        }
    }

    fn visit(&mut self, node: Node) {
        self.waiting.is_queued[node.number()] = false;
        let graph = &mut *self.graph;
        let op = graph.op(node);
        if op.is_dead() || op.is_constant() || matches!(op, Op::Region | Op::Arm(_) | Op::Start) {
            return;
        }
        if !op.is_control() && graph.use_count(node) == 0 {
            let inputs = SmallVec::<[Node; 4]>::from_slice(graph.inputs(node));
            graph.remove(node);
            return self.release(&inputs);
        }

        if op.is_branch() {
            self.branches.push(node);
        }
        let inputs = SmallVec::<[Node; 4]>::from_slice(graph.inputs(node));
        let old_type = graph.ty(node);
        let ty = if op.is_pinned() && op != Op::Pin { old_type } else { graph.infer(op, &inputs) };
        graph.set_type(node, ty);
        graph.place_at(node);
        let simpler = graph.simplify(Some(node), op, &inputs, ty).unwrap_or_else(|| match op {
            Op::Phi => graph.sole_input(node).unwrap_or_else(|| graph.renumber(node)),
            _ if op.is_control() => node,
            _ => graph.renumber(node),
        });
        if simpler != node {
            self.replace(node, simpler);
        } else if ty != old_type {
            self.touch_users(node);
        }
    }

    /// A pinned value's type may hold only at its place. When a value of a wider type takes over,
    /// the floating nodes computed from it must forget that at once, before any is reused.
    fn widen(&mut self, mut stale: Vec<Node>) {
        while let Some(node) = stale.pop() {
            let op = self.graph.op(node);
            let old = self.graph.ty(node);
            if op.is_floating() || op == Op::Pin {
                let ty = self.graph.infer(op, self.graph.inputs(node));
                if !old.includes(ty) {
                    self.graph.set_type(node, ty);
                    stale.extend(self.graph.users(node));
                }
            }
        }
    }

    fn release(&mut self, inputs: &[Node]) {
        for &input in inputs {
            if self.graph.use_count(input) == 0 {
                self.touch(input);
            }
        }
    }
}
