//! Global code motion: gives every value a block, and every block an order.
//!
//! A floating value goes as late as its uses allow and then out of as many loops as its inputs
//! allow (Click, "Global Code Motion / Global Value Numbering", 1995). A load of mutable memory
//! stays in its block, ahead of any store or call that could change what it reads. Within a block
//! values keep the order in which they were made, which needs no more registers than the source.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use seaway_ir::{Graph, LaneOp, Lanes, Node, Op};

use crate::{Block, Cfg, Groups, LoopInfo, Values};

/// A value that would sink past more control nodes than this may stay where it was made.
const FAR: u32 = 48;
/// Nothing leaves a loop of more blocks than this, since it would only wait in memory all through.
const MAX_LOOP_BLOCKS: u32 = 1000;

/// A function as a sequence of nodes.
pub struct Schedule {
    /// The blocks.
    pub cfg: Cfg,
    nodes: Vec<Node>,
    starts: Vec<u32>,
    homes: Vec<PackedOption<Block>>,
}

/// Whether a value has no place in a schedule, since it is made anew wherever it is used.
#[inline(always)]
pub fn is_literal(graph: &Graph, node: Node) -> bool {
    match graph.op(node) {
        Op::Lanes(Lanes { op, .. }) => is_literal_vector(graph, node, op),
        op => op.is_constant(),
    }
}

#[cold]
fn is_literal_vector(graph: &Graph, node: Node, op: LaneOp) -> bool {
    op == LaneOp::Iota
        || op == LaneOp::Splat
            && matches!(graph.op(graph.input(node, 0)), Op::Int(..) | Op::Float(..))
}

impl Schedule {
    /// Schedules a [pruned](crate::prune) graph.
    pub fn new(graph: &Graph) -> Self {
        let cfg = Cfg::new(graph);
        let values = Values::new(graph, &cfg);
        let homes = choose_blocks(graph, &cfg, &values);

        // All that has no home goes in one more group, which takes no branch to decide.
        let homeless = cfg.blocks.len() as u32;
        let group = |home: &PackedOption<Block>| home.map(Block::as_u32).unwrap_or(homeless);
        let all = (0..homes.len()).map(Node::new);
        let by_block = Groups::new(cfg.blocks.len() + 1, homes.iter().map(group).zip(all));
        let mut sequencer = Sequencer {
            graph,
            cfg: &cfg,
            values: &values,
            is_waiting: vec![false; graph.capacity()],
            nodes: Vec::with_capacity(by_block.among(0..homeless).len() + cfg.controls.len()),
            stack: Vec::with_capacity(16),
            open_loads: Vec::with_capacity(16),
        };
        let mut starts = Vec::with_capacity(cfg.blocks.len() + 1);
        for block in cfg.order() {
            starts.push(sequencer.nodes.len() as u32);
            sequencer.add_block(block, by_block.of(block.as_u32()));
        }
        starts.push(sequencer.nodes.len() as u32);
        Self { nodes: sequencer.nodes, cfg, starts, homes }
    }

    /// The nodes of a block: its head, its phis or parameters, then the rest. A branch or an exit
    /// comes last, and results come just after their call.
    pub fn nodes(&self, block: Block) -> &[Node] {
        let index = block.as_u32() as usize;
        &self.nodes[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// How many nodes all the blocks have.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// The block of a value, unless it is a [literal](is_literal) or unused.
    #[inline]
    pub fn home(&self, value: Node) -> Option<Block> {
        self.homes[value.number()].expand()
    }
}

fn choose_blocks(graph: &Graph, cfg: &Cfg, values: &Values) -> Vec<PackedOption<Block>> {
    // Until a value's own turn, this holds the nearest dominator of the uses seen so far.
    let mut homes = vec![PackedOption::default(); graph.capacity()];
    let note_use = |homes: &mut [PackedOption<Block>], value: Node, block: Block| {
        let home = &mut homes[value.number()];
        match home.expand() {
            None if is_literal(graph, value) => {}
            Some(other) if other != block => *home = cfg.common_dominator(other, block).into(),
            _ => *home = block.into(),
        }
    };
    for &control in graph.controls() {
        if let (position @ 1.., [_, operands @ ..]) = (values.place(control), graph.inputs(control))
            && !matches!(graph.op(control), Op::Region)
        {
            operands.iter().for_each(|&value| note_use(&mut homes, value, cfg.block_at(position)));
        }
    }
    for &(block, phi) in &values.phis {
        note_use(&mut homes, phi, block);
        for (&value, &from) in graph.inputs(phi)[1..].iter().zip(&cfg.blocks[block].predecessors) {
            note_use(&mut homes, value, from);
        }
    }
    for &value in values.list.iter().rev() {
        let Some(late) = homes[value.number()].expand() else { continue };
        let (op, early) = (graph.op(value), values.place(value));
        let can_move = match op {
            Op::Load(access) => access.class.is_invariant(),
            _ => !op.is_pinned() || op == Op::Pin,
        };
        let block = match cfg.block_at(early) {
            first if first == late || !can_move => first,
            _ => best_block(graph, cfg, value, early, late),
        };
        homes[value.number()] = block.into();
        if !matches!(op, Op::Phi) {
            for &input in &graph.inputs(value)[op.is_pinned().into()..] {
                note_use(&mut homes, input, block);
            }
        }
    }
    homes
}

fn best_block(graph: &Graph, cfg: &Cfg, value: Node, early: u32, late: Block) -> Block {
    let first = cfg.block_at(early);
    debug_assert!(cfg.dominates(first, late), "{value} is used where it is not defined");
    let (mut best, mut block) = (late, late);
    while let Some(id) = cfg.blocks[block].in_loop {
        let LoopInfo { header, last, .. } = cfg.loops[id];
        let is_huge = last.as_u32() - header.as_u32() >= MAX_LOOP_BLOCKS;
        if header <= first || is_huge || cfg.blocks[block].is_cold && !cfg.blocks[header].is_cold {
            break;
        }
        block = cfg.dominator(header);
        if cfg.depth(block) < cfg.depth(best) {
            best = block;
        }
    }
    // Sinking a value that ends the lives of its inputs would keep them all in registers.
    let is_far = cfg.blocks[best].positions.start > early + FAR && !cfg.blocks[best].is_cold;
    if is_far && graph.op(value).is_floating() && cfg.depth(first) <= cfg.depth(best) {
        let operands = || graph.inputs(value).iter().filter(|&&input| !is_literal(graph, input));
        if operands().count() > 1 && operands().any(|&input| graph.use_count(input) == 1) {
            let made_in = cfg.common_dominator(birthplace(graph, cfg, value), best);
            let suits = cfg.dominates(first, made_in) && cfg.depth(made_in) <= cfg.depth(best);
            return if suits { made_in } else { first };
        }
    }
    best
}

/// The block that was being built when a value was made, as far as the nodes' numbers tell.
fn birthplace(graph: &Graph, cfg: &Cfg, value: Node) -> Block {
    let older = &graph.controls()[..graph.controls().partition_point(|&control| control < value)];
    let newest =
        older.iter().rev().take(FAR as usize).find(|&&control| !graph.op(control).is_dead());
    newest.map_or(Cfg::ENTRY, |&control| cfg.block_of(control))
}

/// Puts the nodes of each block in order.
struct Sequencer<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    values: &'a Values,
    /// Marks the current block's values that have no place yet.
    is_waiting: Vec<bool>,
    nodes: Vec<Node>,
    stack: Vec<Node>,
    /// Loads of mutable memory whose control node has been placed.
    open_loads: Vec<Node>,
}

impl Sequencer<'_> {
    fn add_block(&mut self, block: Block, values: &[Node]) {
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
