//! Finds the blocks of a graph, then their dominators, their loops, and those that are cold.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use seaway_ir::{Graph, Hint, Node, Op, Runs, Tree};
use smallvec::SmallVec;

use super::{Block, BlockInfo, Cfg, LoopInfo};

/// A block's place among the loops.
#[derive(Clone, Copy)]
struct Nest {
    /// The header of the innermost loop around it, other than its own.
    enclosing: Option<Block>,
    /// Leads, in a few steps, to the header of the outermost loop found around it so far.
    outermost: Block,
    is_header: bool,
    /// For a header, how many blocks its loop has, and where the next of them goes.
    size: u32,
    next_free: u32,
}

impl Nest {
    fn alone(block: Block) -> Self {
        Self { enclosing: None, outermost: block, is_header: false, size: 1, next_free: 0 }
    }
}

impl Cfg {
    /// Analyses a graph.
    pub fn new(graph: &Graph) -> Self {
        let Runs { nodes, spans } = graph.runs();
        let mut cfg = Self::from_runs(graph, &nodes, &spans);
        if let Some(order) = cfg.find_loops() {
            cfg.reorder(&order);
            cfg.find_loops();
        }
        cfg.spread_cold(graph);
        cfg
    }

    /// Catches up with the rules, which drop and renew control nodes but leave the blocks alone.
    pub(crate) fn refresh(&mut self, graph: &Graph) {
        self.position_of.resize(graph.capacity(), 0);
        if self.controls.iter().any(|&control| graph.op(control).is_dead()) {
            let old = std::mem::take(&mut self.controls);
            self.controls.reserve(old.len());
            self.block_at.clear();
            for block in self.order() {
                let Range { start, end } = self.blocks[block].positions;
                let run = old[start as usize..end as usize].iter();
                self.append(block, run.map(|&control| graph.resolve(control)));
            }
        }
        debug_assert!(self.controls == Self::new(graph).controls, "the blocks have changed");
    }

    /// Gives a block the next positions. A node that repeats the one before it gets none.
    #[inline]
    fn append(&mut self, block: Block, run: impl Iterator<Item = Node>) {
        let first = self.controls.len() as u32;
        for control in run {
            if self.controls.last() != Some(&control) {
                self.position_of[control.number()] = self.controls.len() as u32;
                self.controls.push(control);
                self.block_at.push(block);
            }
        }
        self.blocks[block].positions = first..self.controls.len() as u32;
    }

    fn from_runs(graph: &Graph, nodes: &[Node], spans: &[Range<u32>]) -> Self {
        let mut cfg = Self {
            blocks: spans.iter().map(|_| BlockInfo::default()).collect(),
            loops: PrimaryMap::new(),
            controls: Vec::with_capacity(nodes.len()),
            position_of: vec![0; graph.capacity()],
            block_at: Vec::with_capacity(nodes.len()),
            dominators: Tree::with_capacity(0),
            subtrees: Vec::new(),
        };
        for (block, span) in cfg.order().zip(spans) {
            cfg.append(block, nodes[span.start as usize..span.end as usize].iter().copied());
        }
        // In the order of their numbers, nodes are quickest to read.
        graph.controls().iter().for_each(|&control| cfg.link(graph, control));
        cfg.dominators = Tree::dominators(cfg.blocks.len(), |block| {
            cfg.blocks[Block(block)].predecessors.iter().map(|from| from.0)
        });
        cfg.subtrees = cfg.dominators.subtrees();
        cfg
    }

    /// Numbers the blocks in another order, in which dominators still come first.
    fn reorder(&mut self, order: &[Block]) {
        let mut renamed = vec![Self::ENTRY; order.len()];
        self.order().zip(order).for_each(|(new, old)| renamed[old.index()] = new);
        let mut blocks =
            std::mem::replace(&mut self.blocks, PrimaryMap::with_capacity(order.len()));
        let controls = std::mem::take(&mut self.controls);
        let dominators = std::mem::replace(&mut self.dominators, Tree::with_capacity(order.len()));
        self.controls.reserve(controls.len());
        self.block_at.clear();
        self.loops.clear();
        for &old in order {
            let mut info = std::mem::take(&mut blocks[old]);
            let neighbours = info.predecessors.iter_mut().chain(&mut info.successors);
            neighbours.for_each(|block| *block = renamed[block.index()]);
            let run = &controls[info.positions.start as usize..info.positions.end as usize];
            let block = self.blocks.push(info);
            self.append(block, run.iter().copied());
            if block != Self::ENTRY {
                self.dominators.push(renamed[dominators.parent(old.0) as usize].0);
            }
        }
        self.subtrees = order.iter().map(|old| self.subtrees[old.index()].clone()).collect();
    }

    /// Notes what a control node says of its block: the ways in, and whether it is shunned.
    #[inline]
    fn link(&mut self, graph: &Graph, control: Node) {
        let (arm, is_shunned) = match graph.op(control) {
            Op::Region => (0, false),
            Op::Arm(arm) => {
                let branch = graph.op(graph.input(control, 0));
                let rarer = matches!(
                    (arm, branch),
                    (0, Op::If(Hint::Unlikely)) | (1, Op::If(Hint::Likely))
                );
                (arm as usize, rarer)
            }
            _ => return,
        };
        // A node that the start does not reach has no position.
        let Some(block) = Some(self.block_of(control)).filter(|&block| block != Self::ENTRY) else {
            return;
        };
        self.blocks[block].is_cold = is_shunned;
        for (edge, &input) in graph.inputs(control).iter().enumerate() {
            let from = self.block_of(input);
            self.blocks[block].predecessors.push(from);
            let from = &mut self.blocks[from];
            while from.successors.len() <= arm {
                from.successors.push(block);
            }
            from.successors[arm] = block;
            from.edge = edge;
        }
    }

    /// Records the loops. If some loop is not one run of blocks, gives an order in which it is.
    fn find_loops(&mut self) -> Option<Vec<Block>> {
        let mut nests = self.find_nests()?;
        // Each block goes to the next free place in its loop.
        let mut next_outside = 0;
        let mut is_sorted = true;
        let mut sorted = vec![Self::ENTRY; nests.len()];
        for block in self.order() {
            let Nest { enclosing, size, is_header, .. } = nests[block.index()];
            let free = enclosing.map_or(&mut next_outside, |at| &mut nests[at.index()].next_free);
            let place: u32 = std::mem::replace(free, *free + size);
            nests[block.index()].next_free = place + 1;
            sorted[place as usize] = block;
            is_sorted &= place == block.0;

            let parent = enclosing.and_then(|header| self.blocks[header].in_loop);
            self.blocks[block].in_loop = parent;
            if is_header {
                let depth = parent.map_or(1, |id| self.loops[id].depth + 1);
                let last = Block(block.0 + size - 1);
                let info = LoopInfo { header: block, last, parent, depth, is_innermost: true };
                self.blocks[block].in_loop = Some(self.loops.push(info));
                parent.into_iter().for_each(|id| self.loops[id].is_innermost = false);
            }
        }
        (!is_sorted).then_some(sorted)
    }

    /// Walks back from each back edge, if there is one. Inner loops come first, and a finished
    /// loop stands for all its blocks.
    fn find_nests(&mut self) -> Option<Vec<Nest>> {
        let mut nests = Vec::new();
        let mut pending = SmallVec::<[Block; 16]>::new();
        for header in self.order().rev() {
            let mut is_irregular = false;
            for &from in self.blocks[header].predecessors.iter().filter(|&&from| from >= header) {
                match self.dominates(header, from) {
                    true => pending.push(from),
                    false => is_irregular = true,
                }
            }
            self.blocks[header].is_irregular = is_irregular;
            if pending.is_empty() {
                continue;
            }
            if nests.is_empty() {
                nests.extend(self.order().map(Nest::alone));
            }
            nests[header.index()].is_header = true;
            while let Some(mut block) = pending.pop() {
                while nests[block.index()].outermost != block {
                    let above = nests[nests[block.index()].outermost.index()].outermost;
                    nests[block.index()].outermost = above;
                    block = above;
                }
                if block != header {
                    let nest = &mut nests[block.index()];
                    nest.enclosing = Some(header);
                    nest.outermost = header;
                    nests[header.index()].size += nest.size;
                    self.blocks[block].predecessors.iter().for_each(|&from| pending.push(from));
                }
            }
        }
        (!nests.is_empty()).then_some(nests)
    }

    /// Goes on from the shunned arms and the traps to all that is reached only through those.
    fn spread_cold(&mut self, graph: &Graph) {
        for block in self.order().skip(1) {
            let info = &self.blocks[block];
            let mut earlier = info.predecessors.iter().filter(|&&from| from < block);
            // However rarely a loop's exit is taken, it is taken as often as the loop is entered.
            self.blocks[block].is_cold = (info.is_cold && !self.is_loop_exit(block))
                || info.successors.is_empty() && matches!(graph.op(self.tail(block)), Op::Trap(_))
                || earlier.all(|&from| self.blocks[from].is_cold);
        }
    }
}
