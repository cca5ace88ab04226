//! Global code motion: gives every value a block, and every block an order.
//!
//! A floating value goes as late as its uses allow and then out of as many loops as its inputs
//! allow (Click, "Global Code Motion / Global Value Numbering", 1995). A load of mutable memory
//! stays in its block, ahead of any store or call that could change what it reads. Within a block
//! values keep the order in which they were made, which needs no more registers than the source.

use seaway_ir::{Graph, LaneOp, Lanes, Node, Op};

use crate::{Block, Cfg, Values};

/// A value that would sink past more control nodes than this may stay with its inputs instead.
const FAR: u32 = 48;

/// A function as a sequence of nodes.
pub struct Schedule {
    /// The blocks.
    pub cfg: Cfg,
    nodes: Vec<Node>,
    starts: Vec<u32>,
    homes: Vec<Option<Block>>,
}

/// Whether a value has no place in a schedule, since it is made anew wherever it is used.
pub fn is_literal(graph: &Graph, node: Node) -> bool {
    match graph.op(node) {
        Op::Lanes(Lanes { op: LaneOp::Splat, .. }) => {
            matches!(graph.op(graph.input(node, 0)), Op::Int(_) | Op::Float(_))
        }
        Op::Lanes(Lanes { op: LaneOp::Iota, .. }) => true,
        op => op.is_constant(),
    }
}

impl Schedule {
    /// Schedules a [pruned](crate::prune) graph.
    pub fn new(graph: &Graph) -> Self {
        let cfg = Cfg::new(graph);
        let mut values = Values::new(graph, &cfg).all().to_vec();
        values.retain(|&value| !is_literal(graph, value));
        let earliest = earliest_positions(graph, &cfg, &values);
        let homes = choose_blocks(graph, &cfg, &values, &earliest);

        values.sort_unstable_by_key(|&value| (homes[value.number()], value));
        let mut sequencer = Sequencer {
            graph,
            cfg: &cfg,
            earliest: &earliest,
            is_waiting: vec![false; graph.capacity()],
            nodes: Vec::with_capacity(values.len() + cfg.controls.len()),
            stack: Vec::new(),
            open_loads: Vec::new(),
        };
        let mut starts = Vec::with_capacity(cfg.blocks.len() + 1);
        let mut rest = &values[..];
        for block in cfg.order() {
            starts.push(sequencer.nodes.len() as u32);
            let count = rest.iter().take_while(|v| homes[v.number()] == Some(block)).count();
            sequencer.add_block(block, rest.split_off(..count).unwrap_or_default());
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

    /// The block of a value, unless it is a [literal](is_literal) or unused.
    pub fn home(&self, value: Node) -> Option<Block> {
        self.homes[value.number()]
    }
}

/// For each value, the position of the last control node that it depends on.
pub(crate) fn earliest_positions(graph: &Graph, cfg: &Cfg, values: &[Node]) -> Vec<u32> {
    let mut earliest = vec![0; graph.capacity()];
    for &value in values {
        let inputs = graph.inputs(value);
        earliest[value.number()] = match graph.op(value).is_pinned() {
            true => cfg.position(inputs[0]),
            false => inputs.iter().map(|input| earliest[input.number()]).max().unwrap_or(0),
        };
    }
    earliest
}

fn choose_blocks(
    graph: &Graph,
    cfg: &Cfg,
    values: &[Node],
    earliest: &[u32],
) -> Vec<Option<Block>> {
    // Until a value's own turn, this holds the nearest dominator of the uses seen so far.
    let mut homes: Vec<Option<Block>> = vec![None; graph.capacity()];
    let note_use = |homes: &mut [Option<Block>], value: Node, block: Block| {
        if !is_literal(graph, value) {
            let home = &mut homes[value.number()];
            *home = Some(home.map_or(block, |other| cfg.common_dominator(other, block)));
        }
    };
    for (block, info) in &cfg.blocks {
        for &control in &cfg.controls_of(block)[1..] {
            graph.inputs(control)[1..].iter().for_each(|&v| note_use(&mut homes, v, block));
        }
        for phi in graph.phis(cfg.head(block)) {
            for (&value, &from) in graph.inputs(phi)[1..].iter().zip(&info.predecessors) {
                note_use(&mut homes, value, from);
            }
        }
    }
    for &value in values.iter().rev() {
        let (op, early) = (graph.op(value), earliest[value.number()]);
        let can_move = match op {
            Op::Load(access) => access.class.is_immutable(),
            _ => op.is_floating(),
        };
        let block = match homes[value.number()] {
            Some(late) if can_move => best_block(graph, cfg, value, early, late),
            _ => cfg.block_at(early),
        };
        homes[value.number()] = Some(block);
        if op != Op::Phi {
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
        let header = cfg.loops[id].header;
        if header <= first || (cfg.blocks[block].is_cold && !cfg.blocks[header].is_cold) {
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
            return first;
        }
    }
    best
}

/// Puts the nodes of each block in order.
struct Sequencer<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    earliest: &'a [u32],
    /// Marks the current block's values that have no place yet.
    is_waiting: Vec<bool>,
    nodes: Vec<Node>,
    stack: Vec<(Node, usize)>,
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
            if op.is_branch() || matches!(op, Op::Return | Op::Trap(_)) {
                self.add_remaining(values);
            } else if control != self.cfg.head(block) {
                while let Some(value) = older.next_if(|&value| value < control) {
                    let is_ready = self.earliest[value.number()] < self.cfg.position(control);
                    if is_ready && !self.can_wait(value) {
                        self.add_value(value);
                    }
                }
                graph.inputs(control).iter().for_each(|&input| self.add_value(input));
                self.add_loads_before(op);
            }
            self.nodes.push(control);
            for user in graph.users(control) {
                match graph.op(user) {
                    _ if !self.is_waiting[user.number()] => {}
                    Op::Phi | Op::Param(_) | Op::Result(_) => {
                        self.is_waiting[user.number()] = false;
                        self.nodes.push(user);
                    }
                    Op::Load(access) if !access.class.is_immutable() => self.open_loads.push(user),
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
        for can_wait in [false, true] {
            for &value in values {
                if self.is_waiting[value.number()] && self.can_wait(value) == can_wait {
                    self.add_value(value);
                }
            }
        }
    }

    /// The anti-dependences: a load comes before whatever may overwrite its memory.
    fn add_loads_before(&mut self, effect: Op) {
        if matches!(effect, Op::Store(_) | Op::Call(_)) {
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

    fn add_value(&mut self, root: Node) {
        self.enter(root);
        while let Some((node, next)) = self.stack.last_mut() {
            if let Some(&input) = self.graph.inputs(*node).get(*next) {
                *next += 1;
                self.enter(input);
            } else {
                self.nodes.push(*node);
                self.stack.pop();
            }
        }
    }

    #[inline]
    fn enter(&mut self, node: Node) {
        if std::mem::take(&mut self.is_waiting[node.number()]) {
            self.stack.push((node, 0));
        }
    }
}
