//! Instruction selection: the walk over a schedule, and all that does not depend on the machine.
//!
//! The walk goes backward, so a node's users are selected before it. A node that they all folded
//! into their own instructions was never asked for a register, and is passed over.

mod calls;
mod extension;
mod vectors;

use cranelift_entity::EntityRef;
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
use seaway_ir::{Graph, Kind, Node, Op, Scalar, Width};
use seaway_opt::{Block, Schedule, is_literal};
use smallvec::SmallVec;

use crate::backend::{Backend, Instructions};
use crate::code::{Action, Code, CodeBlock, Instruction};
use crate::names::Names;
pub(crate) use extension::{has_signs_above, has_zeros_above};
pub(crate) use vectors::float_like;

/// Selects the instructions of a function.
pub(crate) fn select<B: Backend>(
    backend: &B,
    graph: &Graph,
    schedule: &Schedule,
    names: &Names,
) -> Code<B> {
    let slot = |node| match graph.op(node) {
        Op::Slot(slot) if graph.use_count(node) > 0 => Some((slot, graph.slots[slot])),
        _ => None,
    };
    let count = schedule.node_count() + schedule.cfg.blocks.len();
    let code = Code {
        blocks: vec![CodeBlock::default(); schedule.cfg.blocks.len()],
        instructions: Vec::with_capacity(count),
        operands: Vec::with_capacity(2 * count),
        register_count: 0,
        float_bytes: 8,
        argument_bytes: None,
        has_alloca: false,
        stack_align: None,
        slots: if graph.slots.is_empty() {
            Vec::new()
        } else {
            graph.addresses().iter().copied().filter_map(slot).collect()
        },
        position: graph.position(Graph::START),
        signature: graph.signature.clone(),
        has_second_returns: graph.has_second_returns,
        cases: graph.cases.clone(),
    };
    let mut selector = Selector {
        backend,
        graph,
        names,
        schedule,
        code,
        registers: vec![VReg::invalid(); graph.capacity()],
        epochs: vec![0; graph.capacity()],
        hoisted: FxHashMap::default(),
        block: Block::new(0),
        node: Graph::START,
    };
    schedule.cfg.order().rev().for_each(|block| selector.select_block(block));

    let mut code = selector.code;
    code.instructions.reverse();
    let count = code.instructions.len() as u32;
    for block in &mut code.blocks {
        block.instructions = count - block.instructions.end..count - block.instructions.start;
    }
    code
}

pub(crate) fn class_of(kind: Kind) -> RegClass {
    if kind.is_general() { RegClass::Int } else { RegClass::Float }
}

/// The state of selection, and what a backend may ask of it.
pub(crate) struct Selector<'a, B: Instructions> {
    pub backend: &'a B,
    pub graph: &'a Graph,
    pub names: &'a Names,
    schedule: &'a Schedule,
    /// Its instructions are in reverse until the end.
    code: Code<B>,
    registers: Vec<VReg>,
    /// How many stores and calls come before each node in its block.
    epochs: Vec<u32>,
    /// The literals that each block must set up for the loops that it leads to.
    hoisted: FxHashMap<Block, Vec<(Option<Node>, VReg)>>,
    block: Block,
    node: Node,
}

/// For backends.
impl<B: Backend> Selector<'_, B> {
    /// Adds an instruction for the node that is being selected.
    #[inline]
    pub fn push(&mut self, action: Action<B>, operands: &[Operand]) {
        self.push_with(|all| {
            // They are too few for a call of `memcpy` to pay.
            operands.iter().for_each(|&operand| all.push(operand));
            action
        });
    }

    /// The same for an instruction that appends its operands to those of all the code.
    #[inline]
    pub fn push_with(&mut self, make: impl FnOnce(&mut Vec<Operand>) -> Action<B>) {
        let start = self.code.operands.len() as u32;
        let action = make(&mut self.code.operands);
        let operands = start..self.code.operands.len() as u32;
        let position = self.graph.position(self.node);
        self.code.instructions.push(Instruction { action, operands, node: self.node, position });
    }

    /// A new register.
    pub fn temporary(&mut self, kind: Kind) -> VReg {
        self.code.register_count += 1;
        VReg::new(self.code.register_count - 1, class_of(kind))
    }

    /// The register of a value. For a literal this may add instructions.
    #[inline]
    pub fn register(&mut self, node: Node) -> VReg {
        if self.is_needed(node) { self.registers[node.number()] } else { self.new_register(node) }
    }

    /// The register for the result of a control node, whether or not that is used.
    pub fn result_register(&mut self, node: Node) -> VReg {
        match self.graph.results(node).next() {
            Some((_, result)) => self.register(result),
            None => self.temporary(Kind::I64),
        }
    }

    /// The value whose register holds this one too. That is itself, unless it takes no instruction.
    pub fn holder(&self, mut node: Node) -> Node {
        let graph = self.graph;
        loop {
            node = match (graph.op(node), graph.inputs(node)) {
                (Op::Pin, &[_, value]) | (Op::Truncate, &[value]) => value,
                (Op::Bitcast(kind), &[value]) if class_of(kind) == class_of(graph.kind(value)) => {
                    value
                }
                (Op::ZeroExtend, &[value]) if B::is_extended(graph, value, false) => value,
                (Op::SignExtend, &[value]) if B::is_extended(graph, value, true) => value,
                _ => return node,
            };
        }
    }

    fn new_register(&mut self, node: Node) -> VReg {
        let holder = self.holder(node);
        if holder != node {
            return self.register(holder);
        }
        if is_literal(self.graph, node) {
            return self.literal(node);
        }
        self.registers[node.number()] = self.temporary(self.graph.kind(node));
        self.registers[node.number()]
    }

    /// Whether a value may be computed inside its one user's instruction.
    pub fn can_fold(&self, node: Node) -> bool {
        let is_unchanged = match self.graph.op(node) {
            Op::Load(access) => {
                access.class.is_invariant()
                    || self.epochs[node.number()] == self.epochs[self.node.number()]
            }
            _ => true,
        };
        is_unchanged && self.graph.use_count(node) == 1 && self.is_local(node)
    }

    /// Whether a value was scheduled in the current block.
    pub fn is_local(&self, node: Node) -> bool {
        self.schedule.home(node) == Some(self.block)
    }

    /// Whether a value is likely to be needed after the current node.
    pub fn lives_on(&self, node: Node) -> bool {
        let node = self.holder(node);
        let cfg = &self.schedule.cfg;
        let is_outside_loop = |home| cfg.depth(home) < cfg.depth(self.block);
        self.is_needed(node) || self.schedule.home(node).is_some_and(is_outside_loop)
    }

    /// A condition as a comparison: the operation, its operands, and whether its loads may be
    /// folded. Any other value is compared with zero, which is then `None`.
    pub fn comparison(&self, condition: Node) -> (Op, Node, Option<Node>, bool) {
        let op = self.graph.op(condition);
        if !op.compares() {
            return (Op::Ne, condition, None, true);
        }
        let left = self.graph.input(condition, 0);
        let right = self.graph.input(condition, 1);
        let right = Some(right).filter(|&right| self.graph.as_int(right) != Some(0));
        (op, left, right, condition == self.node || self.can_fold(condition))
    }

    /// The register of a literal that is kept for the whole of the innermost loop, if it is.
    pub fn hoisted(&mut self, literal: Node) -> Option<VReg> {
        B::is_costly(self.graph, literal)
            .then(|| self.hoist(Some(literal), self.graph.kind(literal)))?
    }

    /// The same for a vector of zeros that no node stands for.
    pub fn hoisted_zeros(&mut self) -> Option<VReg> {
        self.hoist(None, Kind::Vector)
    }

    fn hoist(&mut self, literal: Option<Node>, kind: Kind) -> Option<VReg> {
        let cfg = &self.schedule.cfg;
        let info = &cfg.blocks[self.block];
        let around = cfg.loops[info.in_loop?];
        if !around.is_innermost || info.is_cold {
            return None;
        }
        let before = cfg.dominator(around.header);
        let known = self.hoisted.entry(before).or_default();
        if let Some(&(_, register)) = known.iter().find(|&&(other, _)| other == literal) {
            return Some(register);
        }
        if known.len() >= 8 {
            return None;
        }
        let register = self.temporary(kind);
        self.hoisted.entry(before).or_default().push((literal, register));
        Some(register)
    }

    #[inline(never)]
    fn literal(&mut self, node: Node) -> VReg {
        self.note_width(node);
        self.hoisted(node).unwrap_or_else(|| {
            let register = self.temporary(self.graph.kind(node));
            B::select_literal(self, node, register);
            register
        })
    }

    fn is_needed(&self, node: Node) -> bool {
        self.registers[node.number()] != VReg::invalid()
    }
}

/// The walk.
impl<'a, B: Backend> Selector<'a, B> {
    fn select_block(&mut self, block: Block) {
        let graph = self.graph;
        let schedule = self.schedule;
        let info = &schedule.cfg.blocks[block];
        let nodes = schedule.nodes(block);
        let mut epoch = 0;
        for &node in nodes {
            self.epochs[node.number()] = epoch;
            epoch += u32::from(graph.op(node).may_write());
        }
        self.block = block;
        let start = self.code.instructions.len() as u32;

        let mut arguments = SmallVec::new();
        let mut body = nodes;
        match info.successors[..] {
            [next] => self.in_order(schedule.cfg.tail(block), |selector| {
                let tail = selector.node;
                for phi in selector.phis(next) {
                    // A phi has the position of the assignment that gives it its first value.
                    selector.node = if info.edge == 0 { phi } else { tail };
                    arguments.push(selector.argument(graph.input(phi, info.edge + 1)));
                }
                selector.node = tail;
                selector.push(Action::Jump, &[]);
            }),
            _ => body.split_off_last().into_iter().for_each(|&last| self.select_node(last)),
        }
        for (literal, register) in self.hoisted.remove(&block).unwrap_or_default() {
            literal.into_iter().for_each(|literal| self.note_width(literal));
            self.in_order(self.node, |selector| match literal {
                Some(literal) => B::select_literal(selector, literal, register),
                None => B::select_zeros(selector, register),
            });
        }
        for &node in body.iter().rev() {
            if graph.op(node).is_control() || self.is_needed(node) {
                self.select_node(node);
            }
        }

        self.code.blocks[block.index()] = CodeBlock {
            instructions: start..self.code.instructions.len() as u32,
            params: self.phis(block).map(|phi| self.register(phi)).collect(),
            arguments,
            is_cold: info.is_cold,
        };
    }

    fn phis(&self, block: Block) -> impl Iterator<Item = Node> + use<'a, B> {
        let graph = self.graph;
        self.schedule.nodes(block)[1..]
            .iter()
            .copied()
            .take_while(|&node| matches!(graph.op(node), Op::Phi))
    }

    /// The register in which a value goes to a phi or a call. A literal gets a fresh one.
    fn argument(&mut self, value: Node) -> VReg {
        let value = self.holder(value);
        if !is_literal(self.graph, value) {
            return self.register(value);
        }
        let register = self.temporary(self.graph.kind(value));
        self.note_width(value);
        B::select_literal(self, value, register);
        register
    }

    fn select_node(&mut self, node: Node) {
        let graph = self.graph;
        self.note_width(node);
        self.in_order(node, |selector| match graph.op(node) {
            Op::Region | Op::Arm(_) | Op::Phi | Op::Param(_) | Op::Result(_) => {}
            Op::Start => selector.select_params(),
            Op::Call(callee, signature) | Op::TailCall(callee, signature) => {
                selector.select_call(node, callee, &graph.signatures[signature])
            }
            Op::Alloca => selector.select_alloca(node),
            Op::Return => selector.select_return(node),
            Op::Trap(kind) => selector.push(Action::Trap(kind), &[]),
            Op::If(_) => B::select_branch(selector, graph.input(node, 1)),
            Op::Switch(cases) => {
                let index = Operand::reg_use(selector.register(graph.input(node, 1)));
                let [a, b] = [(); 2].map(|()| Operand::reg_temp(selector.temporary(Kind::I64)));
                selector.push(Action::Table(cases), &[index, a, b]);
            }
            _ => B::select(selector, node),
        });
    }

    /// Lets the instructions of one node be added from first to last.
    fn in_order(&mut self, node: Node, add: impl FnOnce(&mut Self)) {
        let start = self.code.instructions.len();
        self.node = node;
        add(self);
        self.code.instructions[start..].reverse();
    }

    #[inline]
    fn note_width(&mut self, node: Node) {
        let width = match self.graph.op(node) {
            Op::Lanes(lanes) => lanes.width,
            Op::Load(access) if access.scalar == Scalar::V128 => Width::V128,
            Op::Load(access) if access.scalar == Scalar::V256 => Width::V256,
            _ => return,
        };
        self.code.float_bytes = self.code.float_bytes.max(width.bytes());
    }
}
