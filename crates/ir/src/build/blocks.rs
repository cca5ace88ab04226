//! The blocks of a function in the order they were built, and which writes reach each.
//!
//! SSA construction asks one question: what does a variable hold on entry to this block? Walking
//! back block by block makes that quadratic. But blocks are numbered as they are built, so all
//! that can run between a block and its dominator is numbered between the two. If the variable
//! was not written in that stretch, the search leaps over it. Only labels that get edges from
//! later blocks spoil this, and the search stops at those that matter.

use smallvec::SmallVec;

use crate::Tree;

/// A block of a [`BlockGraph`]. Later blocks have greater numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BasicBlock(pub(super) u32);

/// Where a variable's value on entry to a block comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReachingDefinition {
    /// It is the value at the end of this earlier block.
    EndOf(BasicBlock),
    /// It may differ among the block's predecessors.
    Join,
    /// The block is the function's first.
    Nothing,
}

/// The flow of control as its builder described it, whatever the optimizer makes of it.
#[derive(Clone, Debug)]
pub struct BlockGraph {
    blocks: Vec<Block>,
    /// Dominators, as far as edges from earlier blocks decide them.
    tree: Tree,
    /// The blocks that may still get predecessors, oldest first.
    open: Vec<BasicBlock>,
    /// Closed blocks that do not head a properly nested loop, in order.
    irregular: Vec<BasicBlock>,
}

#[derive(Clone, Debug)]
struct Block {
    predecessors: SmallVec<[BasicBlock; 2]>,
    merges_earlier_blocks: bool,
    /// The newest block that was open when this one began.
    enclosing: BasicBlock,
    late_edges: LateEdges,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum LateEdges {
    None,
    /// Not known yet, or from anywhere.
    Any,
    /// From the blocks of a loop that ends with this one.
    Until(BasicBlock),
}

impl BlockGraph {
    /// The block in which a function starts.
    pub const FIRST: BasicBlock = BasicBlock(0);

    /// The blocks that lead to `block`, one for each edge.
    pub fn predecessors(&self, block: BasicBlock) -> &[BasicBlock] {
        &self.block(block).predecessors
    }

    /// Whether every block so far has all its predecessors.
    pub fn is_settled(&self) -> bool {
        self.open.is_empty()
    }

    /// Where a variable's value on entry to `block` comes from. The variable's `writes` are in
    /// order, and `block_of` tells where each is.
    pub fn reaching_definition<W>(
        &self,
        block: BasicBlock,
        writes: &[W],
        block_of: impl Fn(&W) -> BasicBlock,
    ) -> ReachingDefinition {
        if block == Self::FIRST {
            return ReachingDefinition::Nothing;
        }
        let last_change_until = |end: BasicBlock| {
            let write = writes[..writes.partition_point(|write| block_of(write) <= end)].last();
            let irregular =
                self.irregular[..self.irregular.partition_point(|&at| at <= end)].last();
            write.map(&block_of).max(irregular.copied()).unwrap_or(Self::FIRST)
        };
        let info = self.block(block);
        match info.late_edges {
            LateEdges::Any => return ReachingDefinition::Join,
            LateEdges::Until(end) if last_change_until(end) >= block => {
                return ReachingDefinition::Join;
            }
            _ => {}
        }
        let floor = last_change_until(BasicBlock(block.0 - 1)).max(info.enclosing).0;
        let dominator = self.tree.parent(block.0);
        if floor <= dominator {
            ReachingDefinition::EndOf(BasicBlock(self.tree.highest_from(dominator, floor)))
        } else if info.merges_earlier_blocks {
            ReachingDefinition::Join
        } else {
            ReachingDefinition::EndOf(BasicBlock(dominator))
        }
    }

    /// A graph of just the first block, with room for so many more.
    pub(super) fn with_capacity(count: usize) -> Self {
        let mut blocks = Vec::with_capacity(1 + count);
        blocks.push(Block {
            predecessors: SmallVec::new(),
            merges_earlier_blocks: false,
            enclosing: Self::FIRST,
            late_edges: LateEdges::None,
        });
        Self { blocks, tree: Tree::with_capacity(count), open: Vec::new(), irregular: Vec::new() }
    }

    /// Begins a block. An open one may get more predecessors until it is closed.
    pub(super) fn begin(
        &mut self,
        predecessors: SmallVec<[BasicBlock; 2]>,
        is_open: bool,
    ) -> BasicBlock {
        let block = BasicBlock(self.blocks.len() as u32);
        let numbers = predecessors.iter().map(|block| block.0);
        let dominator = numbers.reduce(|a, b| self.tree.common_ancestor(a, b));
        self.tree.push(dominator.unwrap_or(0));
        self.blocks.push(Block {
            merges_earlier_blocks: predecessors.len() > 1,
            predecessors,
            enclosing: self.open.last().copied().unwrap_or(Self::FIRST),
            late_edges: if is_open { LateEdges::Any } else { LateEdges::None },
        });
        if is_open {
            self.open.push(block);
        }
        block
    }

    /// Gives an open block the rest of its predecessors.
    pub(super) fn close(&mut self, block: BasicBlock, late: impl Iterator<Item = BasicBlock>) {
        let mut is_loop = self.open.last() == Some(&block) && !self.predecessors(block).is_empty();
        if let Ok(at) = self.open.binary_search(&block) {
            self.open.remove(at);
        }
        let newest = BasicBlock(self.blocks.len() as u32 - 1);
        let info = &mut self.blocks[block.0 as usize];
        for from in late {
            is_loop &= self.tree.is_ancestor(block.0, from.0);
            info.predecessors.push(from);
        }
        if is_loop {
            info.late_edges = LateEdges::Until(newest);
        } else {
            self.irregular.insert(self.irregular.partition_point(|&at| at < block), block);
        }
    }

    /// Whether a block may still get predecessors.
    pub(super) fn is_open(&self, block: BasicBlock) -> bool {
        self.open.binary_search(&block).is_ok()
    }

    /// Whether some block that leads to this one was built before it.
    pub(super) fn is_entered_from_above(&self, block: BasicBlock) -> bool {
        self.predecessors(block).first().is_some_and(|&first| first < block)
    }

    fn block(&self, block: BasicBlock) -> &Block {
        &self.blocks[block.0 as usize]
    }
}
