//! The control nodes of a graph as basic blocks, with their dominators and loops.
//!
//! Every block begins with the start, a region or an arm, so no edge is critical. Blocks are
//! numbered in a reverse postorder in which each natural loop is one unbroken run.

use std::ops::Range;

use cranelift_entity::{EntityRef, Keys, PrimaryMap, entity_impl};
use seaway_ir::{Graph, Hint, Node, Op, Tree};
use smallvec::SmallVec;

/// Names a basic block. A block's dominators have smaller numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// Names a natural loop. Outer loops have smaller numbers than the loops in them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// A straight run of control nodes.
#[derive(Clone, Default)]
pub struct BlockInfo {
    /// The blocks that lead here, in the order of the region's inputs.
    pub predecessors: SmallVec<[Block; 2]>,
    /// The blocks that follow, in the order of the branch's arms.
    pub successors: SmallVec<[Block; 2]>,
    /// If the block jumps to a region, which of its inputs that is.
    pub edge: usize,
    /// The innermost loop around the block.
    pub in_loop: Option<Loop>,
    /// Whether the block hardly ever runs.
    pub is_cold: bool,
    /// Whether a later block jumps here that is not part of a natural loop with this header.
    pub is_irregular: bool,
    /// The positions of its control nodes.
    pub positions: Range<u32>,
}

/// A natural loop: the blocks from `header` to `last`.
#[derive(Clone, Copy)]
pub struct LoopInfo {
    /// The block by which the loop is entered.
    pub header: Block,
    /// Its last block.
    pub last: Block,
    /// The loop around it.
    pub parent: Option<Loop>,
    /// How many loops its blocks are in, at least.
    pub depth: u32,
    /// Whether no loop lies inside it.
    pub is_innermost: bool,
}

impl LoopInfo {
    /// Whether a block is in the loop, or in one inside it.
    pub fn contains(&self, block: Block) -> bool {
        (self.header..=self.last).contains(&block)
    }

    /// The blocks, in order.
    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (self.header.0..=self.last.0).map(Block)
    }
}

/// The control-flow graph of a function in which every control node is reachable.
pub struct Cfg {
    /// The blocks, with the entry first.
    pub blocks: PrimaryMap<Block, BlockInfo>,
    /// The natural loops.
    pub loops: PrimaryMap<Loop, LoopInfo>,
    /// The control nodes, block after block. An index into this is a *position*.
    pub controls: Vec<Node>,
    position_of: Vec<u32>,
    block_at: Vec<Block>,
    dominators: Tree,
    /// With the dominator tree numbered in preorder, the numbers at and under each block.
    subtrees: Vec<Range<u32>>,
}

/// A region or an arm. Finding them in one sweep spares a large graph many misses of the cache.
struct Head<'a> {
    node: Node,
    /// Which successor it is of the blocks that lead to it.
    arm: usize,
    inputs: &'a [Node],
}

impl<'a> Head<'a> {
    fn all(graph: &'a Graph) -> Vec<Self> {
        let head = |node| {
            let arm = match graph.op(node) {
                Op::Region => 0,
                Op::Arm(number) => number as usize,
                _ => return None,
            };
            Some(Self { node, arm, inputs: graph.inputs(node) })
        };
        graph.nodes().filter_map(head).collect()
    }
}

impl Cfg {
    /// The first block.
    pub const ENTRY: Block = Block(0);

    /// Analyses a graph.
    pub fn new(graph: &Graph) -> Self {
        let heads = Head::all(graph);
        let mut cfg = Self::from_order(graph, &heads, graph.control_order());
        if let Some(order) = cfg.find_loops() {
            cfg = Self::from_order(graph, &heads, order);
            cfg.find_loops();
        }
        cfg.mark_cold_blocks(graph);
        cfg
    }

    /// All blocks, in order.
    pub fn order(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    /// The control nodes of a block.
    pub fn controls_of(&self, block: Block) -> &[Node] {
        let positions = &self.blocks[block].positions;
        &self.controls[positions.start as usize..positions.end as usize]
    }

    /// The start, region or arm that a block begins with.
    pub fn head(&self, block: Block) -> Node {
        self.controls[self.blocks[block].positions.start as usize]
    }

    /// A block's last control node.
    pub fn tail(&self, block: Block) -> Node {
        self.controls[self.blocks[block].positions.end as usize - 1]
    }

    /// Where a control node stands in [`controls`](Self::controls).
    #[inline]
    pub fn position(&self, control: Node) -> u32 {
        self.position_of[control.number()]
    }

    /// The position of a control node, unless it was made after this analysis.
    pub(crate) fn try_position(&self, control: Node) -> Option<u32> {
        self.position_of.get(control.number()).copied()
    }

    /// Whether a node was made after this analysis.
    pub(crate) fn is_newer(&self, node: Node) -> bool {
        node.number() >= self.position_of.len()
    }

    /// The block that holds a position.
    #[inline]
    pub fn block_at(&self, position: u32) -> Block {
        self.block_at[position as usize]
    }

    /// The block of a control node.
    #[inline]
    pub fn block_of(&self, control: Node) -> Block {
        self.block_at(self.position(control))
    }

    /// The nearest other block that every path to this one passes. The entry is its own.
    pub fn dominator(&self, block: Block) -> Block {
        Block(self.dominators.parent(block.0))
    }

    /// Whether every path to `block` passes `above`, which may be the block itself.
    #[inline]
    pub fn dominates(&self, above: Block, block: Block) -> bool {
        self.subtrees[above.index()].contains(&self.subtrees[block.index()].start)
    }

    /// The nearest block that dominates both.
    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        Block(self.dominators.common_ancestor(a.0, b.0))
    }

    /// The first block after `last` that dominates `block`, which comes after `last` too.
    pub(crate) fn highest_dominator_after(&self, block: Block, last: Block) -> Block {
        Block(self.dominators.highest_from(block.0, last.0 + 1))
    }

    /// Which input of a loop's region enters it, if only one does.
    pub(crate) fn entry_edge(&self, id: Loop) -> Option<usize> {
        let info = self.loops[id];
        let predecessors = &self.blocks[info.header].predecessors;
        let mut entries =
            (0..predecessors.len()).filter(|&edge| !info.contains(predecessors[edge]));
        entries.next().filter(|_| entries.next().is_none())
    }

    /// How many loops a block is in.
    pub fn depth(&self, block: Block) -> u32 {
        self.blocks[block].in_loop.map_or(0, |id| self.loops[id].depth)
    }

    /// The loop that a block is the header of.
    pub fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.blocks[block].in_loop.filter(|&id| self.loops[id].header == block)
    }

    /// Whether a block is an arm that leaves the loop of its branch.
    pub fn is_loop_exit(&self, block: Block) -> bool {
        let [from] = self.blocks[block].predecessors[..] else { return false };
        self.blocks[from].in_loop.is_some_and(|id| !self.loops[id].contains(block))
    }

    fn from_order(graph: &Graph, heads: &[Head<'_>], controls: Vec<Node>) -> Self {
        let mut position_of = vec![0; graph.capacity()];
        (0..).zip(&controls).for_each(|(position, node)| position_of[node.number()] = position);
        let mut begins_block = vec![false; controls.len()];
        begins_block[0] = true;
        heads.iter().for_each(|head| begins_block[position_of[head.node.number()] as usize] = true);

        let mut blocks = PrimaryMap::<Block, BlockInfo>::with_capacity(heads.len() + 1);
        let mut block_at = Vec::with_capacity(controls.len());
        for (position, begins_block) in (0..).zip(begins_block) {
            if begins_block {
                blocks.push(BlockInfo { positions: position..position, ..BlockInfo::default() });
            }
            let block = Block::new(blocks.len() - 1);
            blocks[block].positions.end += 1;
            block_at.push(block);
        }
        let (loops, dominators, subtrees) = Default::default();
        let mut cfg = Self { blocks, loops, controls, position_of, block_at, dominators, subtrees };
        for &Head { node, arm, inputs } in heads {
            // One that the start does not reach has no position.
            let Some(block) = Some(cfg.block_of(node)).filter(|&block| block != Self::ENTRY) else {
                continue;
            };
            for (edge, &input) in inputs.iter().enumerate() {
                let from = cfg.block_of(input);
                cfg.blocks[block].predecessors.push(from);
                let from = &mut cfg.blocks[from];
                if from.successors.len() <= arm {
                    from.successors.resize(arm + 1, block);
                }
                (from.successors[arm], from.edge) = (block, edge);
            }
        }
        cfg.find_dominators();
        cfg.subtrees = cfg.dominators.subtrees();
        cfg
    }

    /// One pass over the forward edges is enough unless the flow is irreducible. Then passes are
    /// repeated, as in Cooper, Harvey and Kennedy's "A Simple, Fast Dominance Algorithm".
    fn find_dominators(&mut self) {
        let mut previous: Option<Tree> = None;
        loop {
            let mut tree = Tree::with_capacity(self.blocks.len());
            for (block, info) in self.blocks.iter().skip(1) {
                let earlier = info.predecessors.iter().filter_map(|&from| match &previous {
                    _ if from < block => Some(from.0),
                    Some(old) if from > block => {
                        Some(old.parent(old.highest_from(from.0, block.0 + 1)))
                            .filter(|&above| above != block.0)
                    }
                    _ => None,
                });
                let dominator = earlier.reduce(|a, b| tree.common_ancestor(a, b));
                tree.push(dominator.unwrap_or(0));
            }
            let is_final = self.blocks.iter().all(|(block, info)| {
                let mut later = info.predecessors.iter().filter(|&&from| from > block);
                later.all(|from| tree.is_ancestor(tree.parent(block.0), from.0))
            });
            if is_final {
                self.dominators = tree;
                return;
            }
            previous = Some(tree);
        }
    }

    /// Records the loops. If some loop is not one run of blocks, gives an order in which it is.
    fn find_loops(&mut self) -> Option<Vec<Node>> {
        // Inner loops come first, and a finished loop stands for all its blocks.
        let count = self.blocks.len();
        let mut enclosing: Vec<Option<Block>> = vec![None; count];
        let mut outermost: Vec<Block> = self.order().collect();
        let mut sizes = vec![1; count];
        let mut is_header = vec![false; count];
        let mut pending = Vec::new();
        for header in self.order().rev() {
            let mut is_irregular = false;
            for &from in self.blocks[header].predecessors.iter().filter(|&&from| from >= header) {
                match self.dominates(header, from) {
                    true => pending.push(from),
                    false => is_irregular = true,
                }
            }
            self.blocks[header].is_irregular = is_irregular;
            is_header[header.index()] = !pending.is_empty();
            while let Some(mut block) = pending.pop() {
                while outermost[block.index()] != block {
                    let above = outermost[outermost[block.index()].index()];
                    (outermost[block.index()], block) = (above, above);
                }
                if block != header {
                    (enclosing[block.index()], outermost[block.index()]) = (Some(header), header);
                    sizes[header.index()] += sizes[block.index()];
                    pending.extend(&self.blocks[block].predecessors);
                }
            }
        }

        // Each block goes to the next free place in its loop.
        let mut next_free = vec![0; count];
        let mut next_outside = 0;
        let mut sorted = vec![Self::ENTRY; count];
        for block in self.order() {
            let around = enclosing[block.index()];
            let free = around.map_or(&mut next_outside, |header| &mut next_free[header.index()]);
            let place: u32 = std::mem::replace(free, *free + sizes[block.index()]);
            (next_free[block.index()], sorted[place as usize]) = (place + 1, block);

            let parent = around.and_then(|header| self.blocks[header].in_loop);
            self.blocks[block].in_loop = parent;
            if is_header[block.index()] {
                let depth = parent.map_or(1, |id| self.loops[id].depth + 1);
                let last = Block(block.0 + sizes[block.index()] - 1);
                let info = LoopInfo { header: block, last, parent, depth, is_innermost: true };
                self.blocks[block].in_loop = Some(self.loops.push(info));
                parent.into_iter().for_each(|id| self.loops[id].is_innermost = false);
            }
        }
        let controls = sorted.iter().flat_map(|&block| self.controls_of(block)).copied();
        (!sorted.is_sorted()).then(|| controls.collect())
    }

    fn mark_cold_blocks(&mut self, graph: &Graph) {
        for block in self.order().skip(1) {
            let head = self.head(block);
            let is_shunned = matches!(
                (graph.op(head), graph.op(graph.input(head, 0))),
                (Op::Arm(0), Op::If(Hint::Unlikely)) | (Op::Arm(1), Op::If(Hint::Likely))
            );
            // However rarely a loop's exit is taken, it is taken as often as the loop is entered.
            let mut earlier = self.blocks[block].predecessors.iter().filter(|&&from| from < block);
            self.blocks[block].is_cold = (is_shunned && !self.is_loop_exit(block))
                || matches!(graph.op(self.tail(block)), Op::Trap(_))
                || earlier.all(|&from| self.blocks[from].is_cold);
        }
    }
}
