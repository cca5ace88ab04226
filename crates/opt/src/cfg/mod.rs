//! The control nodes of a graph as basic blocks, with their dominators and loops.
//!
//! Every block begins with the start, a region or an arm, so no edge is critical. Blocks are
//! numbered in a reverse postorder in which each natural loop is one unbroken run.

mod analysis;
mod frequency;

use std::ops::Range;

use cranelift_entity::{EntityRef, Keys, PrimaryMap, entity_impl};
use seaway_ir::{Node, Tree};
use smallvec::SmallVec;

pub use frequency::Frequencies;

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

impl Cfg {
    /// The first block.
    pub const ENTRY: Block = Block(0);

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

    /// A block's number in a preorder of the dominator tree.
    #[inline]
    pub(crate) fn preorder(&self, block: Block) -> u32 {
        self.subtrees[block.index()].start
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
}
