//! Global code motion: gives every value a block, and every block an order.

mod blocks;
mod order;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use seaway_ir::{Graph, LaneOp, Lanes, Node, Op};

use crate::{Block, Cfg, Frequencies, Groups, Values};
use blocks::Placer;
use order::Sequencer;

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
        let frequencies = Frequencies::new(graph, &cfg);
        let mut placer = Placer::new(graph, &cfg, &frequencies, &values);
        for &value in values.list.iter().rev() {
            placer.place(graph, &values, value);
        }
        let homes = placer.homes;
        Self::with_homes(graph, cfg, &values, homes)
    }

    /// The same, but a value that only some branches need is computed in each of those.
    pub(crate) fn sinking(graph: &mut Graph, cfg: Cfg, mut values: Values) -> Self {
        let frequencies = Frequencies::new(graph, &cfg);
        let mut placer = Placer::new(graph, &cfg, &frequencies, &values);
        for value in std::mem::take(&mut values.list).into_iter().rev() {
            placer.sink(graph, &mut values, value);
            placer.place(graph, &values, value);
        }
        let homes = placer.homes;
        Self::with_homes(graph, cfg, &values, homes)
    }

    fn with_homes(
        graph: &Graph,
        cfg: Cfg,
        values: &Values,
        homes: Vec<PackedOption<Block>>,
    ) -> Self {
        // All that has no home goes in one more group, which takes no branch to decide.
        let homeless = cfg.blocks.len() as u32;
        let group = |home: &PackedOption<Block>| home.map(Block::as_u32).unwrap_or(homeless);
        let all = (0..homes.len()).map(Node::new);
        let by_block = Groups::new(cfg.blocks.len() + 1, homes.iter().map(group).zip(all));
        let count = by_block.among(0..homeless).len() + cfg.controls.len();
        let mut sequencer = Sequencer::new(graph, &cfg, values, count);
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
