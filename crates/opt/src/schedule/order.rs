//! The order within a block.
//!
//! Values keep the order in which they were made, which needs no more registers than the source. A
//! load of mutable memory stays ahead of any store or call that could change what it reads.

use seaway_ir::{Graph, Node, Op};

use super::is_literal;
use crate::{Block, Cfg, Values};

/// Puts the nodes of each block in order.
pub(super) struct Sequencer<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    values: &'a Values,
    /// Marks the current block's values that have no place yet.
    is_waiting: Vec<bool>,
    pub nodes: Vec<Node>,
    stack: Vec<Node>,
    /// Loads of mutable memory whose control node has been placed.
    open_loads: Vec<Node>,
}

impl<'a> Sequencer<'a> {
    pub fn new(graph: &'a Graph, cfg: &'a Cfg, values: &'a Values, count: usize) -> Self {
        Self {
            graph,
            cfg,
            values,
            is_waiting: vec![false; graph.capacity()],
            nodes: Vec::with_capacity(count),
            stack: Vec::with_capacity(16),
            open_loads: Vec::with_capacity(16),
        }
    }

    pub fn add_block(&mut self, block: Block, values: &[Node]) {
        let graph = self.graph;
        values.iter().for_each(|value| self.is_waiting[value.number()] = true);
        self.open_loads.clear();
        let mut older = values.iter().copied().peekable();
        for &control in self.cfg.controls_of(block) {
            let op = graph.op(control);
            if op.is_branch() || op.is_exit() {
                self.add_remaining(values);
                return self.nodes.push(control);
            } else if control != self.cfg.head(block) {
                while let Some(value) = older.next_if(|&value| value < control) {
                    let is_ready = self.values.place(value) < self.values.place(control);
                    if is_ready && !self.can_wait(value) {
                        self.add_value(value);
                    }
                }
                graph.inputs(control).iter().for_each(|&input| self.add_value(input));
                self.add_loads_before(op);
            }
            self.nodes.push(control);
            // Many have no user but the next control node.
            if graph.use_count(control) == 1 {
                continue;
            }
            for user in graph.users(control) {
                match graph.op(user) {
                    _ if !self.is_waiting[user.number()] => {}
                    Op::Phi | Op::Param(_) | Op::Result(_) => {
                        self.is_waiting[user.number()] = false;
                        self.nodes.push(user);
                    }
                    Op::Load(access) if !access.class.is_invariant() => self.open_loads.push(user),
                    _ => {}
                }
            }
        }
        self.add_remaining(values);
    }

    /// Whether computing the value only when it is needed takes no more registers.
    fn can_wait(&self, value: Node) -> bool {
        let graph = self.graph;
        let operands = graph.inputs(value).iter().filter(|&&input| !is_literal(graph, input));
        match graph.op(value) {
            Op::Load(_) => operands.count() <= 2 || graph.use_count(value) == 1,
            op => operands.count() <= 1 || op.compares_ints(),
        }
    }

    fn add_remaining(&mut self, values: &[Node]) {
        for &value in values {
            if self.is_waiting[value.number()] && !self.can_wait(value) {
                self.add_value(value);
            }
        }
        values.iter().for_each(|&value| self.add_value(value));
    }

    /// The anti-dependences: a load comes before whatever may overwrite its memory.
    fn add_loads_before(&mut self, effect: Op) {
        if effect.may_write() {
            let mut loads = std::mem::take(&mut self.open_loads);
            let is_crowded = loads.len() > 16;
            loads.retain(|&load| {
                match (self.graph.op(load), effect) {
                    (Op::Load(a), Op::Store(b)) if a.class != b.class && !is_crowded => {}
                    _ => self.add_value(load),
                }
                self.is_waiting[load.number()]
            });
            self.open_loads = loads;
        }
    }

    #[inline(always)]
    fn add_value(&mut self, value: Node) {
        if self.claim(value) {
            self.add_after_inputs(value);
        }
    }

    fn add_after_inputs(&mut self, mut node: Node) {
        loop {
            if let Some(&input) = self.graph.inputs(node).iter().find(|&&input| self.claim(input)) {
                self.stack.push(std::mem::replace(&mut node, input));
                continue;
            }
            self.nodes.push(node);
            let Some(user) = self.stack.pop() else { return };
            node = user;
        }
    }

    /// Whether a value is still to be placed.
    #[inline]
    fn claim(&mut self, value: Node) -> bool {
        std::mem::take(&mut self.is_waiting[value.number()])
    }
}
