//! Copies a run of blocks, and lets the code after them use the values of whichever copy ran.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use seaway_ir::{Graph, Node, Op, Use};
use smallvec::SmallVec;

use crate::ssa::{Frontiers, Variable};
use crate::{Block, Cfg, Groups, Values};

/// Where each node of a graph belongs: a value goes with the last control node that it needs.
///
/// It stays good enough while subgraphs are copied in the order of their blocks.
pub(crate) struct Placement<'a> {
    pub cfg: &'a Cfg,
    frontiers: Frontiers<'a>,
    values: Values,
    is_used: Vec<bool>,
    /// At each position its control node, and then its values, each after its inputs.
    nodes: Groups<Node>,
}

impl<'a> Placement<'a> {
    pub fn new(graph: &Graph, cfg: &'a Cfg) -> Self {
        let mut values = Values::new(graph, cfg);
        let mut is_used = vec![false; graph.capacity()];
        let use_all = |is_used: &mut [bool], nodes: &[Node]| {
            nodes.iter().for_each(|node| is_used[node.number()] = true);
        };
        use_all(&mut is_used, &cfg.controls);
        cfg.controls.iter().for_each(|&control| use_all(&mut is_used, graph.inputs(control)));
        for &(_, phi) in &values.phis {
            is_used[phi.number()] = true;
            use_all(&mut is_used, graph.inputs(phi));
        }
        for &value in values.list.iter().rev() {
            if is_used[value.number()] {
                use_all(&mut is_used, graph.inputs(value));
            }
        }
        values.list.retain(|value| is_used[value.number()]);
        let placed =
            cfg.controls.iter().chain(&values.list).map(|&node| (values.place(node), node));
        let nodes = Groups::new(cfg.controls.len(), placed);
        Self { cfg, frontiers: Frontiers::new(cfg), values, is_used, nodes }
    }

    pub fn block_of(&self, node: Node) -> Option<Block> {
        self.is_used.get(node.number())?.then(|| self.cfg.block_at(self.values.place(node)))
    }

    /// Blocks that are entered only through the first, and have no cycle that avoids it.
    pub fn subgraph(&self, blocks: RangeInclusive<Block>) -> Subgraph<'_> {
        let first = &self.cfg.blocks[*blocks.start()];
        let last = &self.cfg.blocks[*blocks.end()];
        let nodes = self.nodes.among(first.positions.start..last.positions.end);
        Subgraph { placement: self, nodes, blocks }
    }
}

pub(crate) struct Subgraph<'a> {
    pub placement: &'a Placement<'a>,
    pub blocks: RangeInclusive<Block>,
    pub nodes: &'a [Node],
}

/// What stands for each node of a subgraph in one copy of it.
#[derive(Clone, Default)]
pub(crate) struct Duplicate(FxHashMap<Node, Node>);

impl Duplicate {
    /// A node from outside the subgraph stands for itself.
    pub fn of(&self, node: Node) -> Node {
        self.0.get(&node).copied().unwrap_or(node)
    }

    pub fn has(&self, node: Node) -> bool {
        self.0.contains_key(&node)
    }

    pub fn set(&mut self, node: Node, copy: Node) {
        self.0.insert(node, copy);
    }

    /// Copies a node whose inputs have been copied.
    pub fn add(&mut self, graph: &mut Graph, node: Node) -> Node {
        let inputs: SmallVec<[Node; 4]> =
            graph.inputs(node).iter().map(|&input| self.of(input)).collect();
        self.add_with(graph, node, &inputs)
    }

    /// Copies a node, with other inputs that mean the same.
    pub fn add_with(&mut self, graph: &mut Graph, node: Node, inputs: &[Node]) -> Node {
        graph.place_at(node);
        let ty = graph.ty(node);
        let copy = match graph.op(node) {
            Op::Switch(cases) => {
                let cases = graph.cases.push(graph.cases[cases].clone());
                graph.add_control(Op::Switch(cases), inputs)
            }
            op @ (Op::Phi | Op::Result(_) | Op::Region | Op::Arm(_)) => {
                graph.add_typed(op, inputs, ty)
            }
            op => graph.make(op, inputs),
        };
        if let (Op::Load(_), Op::Load(_)) = (graph.op(node), graph.op(copy)) {
            graph.set_type(copy, graph.ty(copy).refine(ty));
        }
        self.set(node, copy);
        copy
    }
}

/// A way out of a copy: it goes where the original goes to `block`.
pub(crate) struct Exit<'a> {
    pub block: Block,
    pub control: Node,
    pub copy: &'a Duplicate,
}

impl Subgraph<'_> {
    pub fn contains(&self, node: Node) -> bool {
        self.placement.block_of(node).is_some_and(|block| self.blocks.contains(&block))
    }

    /// The arms that leave the subgraph.
    pub fn exits(&self) -> Vec<Block> {
        let cfg = self.placement.cfg;
        let blocks =
            (self.blocks.start().as_u32()..=self.blocks.end().as_u32()).map(Block::from_u32);
        let successors = blocks.flat_map(|block| &cfg.blocks[block].successors);
        successors.copied().filter(|next| !self.blocks.contains(next)).collect()
    }

    /// Leads the exits of copies to where the original's go.
    pub fn join(&self, graph: &mut Graph, exits: &[Exit<'_>]) {
        if exits.is_empty() {
            return;
        }
        let cfg = self.placement.cfg;
        let joins: Vec<(Block, Node, Vec<&Exit<'_>>)> = (self.exits().into_iter())
            .map(|block| {
                let (arm, arrivals): (_, Vec<_>) =
                    (cfg.head(block), exits.iter().filter(|exit| exit.block == block).collect());
                let region = graph.add_control(Op::Region, &[]);
                graph.move_uses(arm, region);
                let inputs: Vec<Node> =
                    [arm].into_iter().chain(arrivals.iter().map(|exit| exit.control)).collect();
                graph.set_inputs(region, &inputs);
                (block, region, arrivals)
            })
            .collect();

        for &value in self.nodes {
            let Some(home) =
                self.placement.block_of(value).filter(|_| !graph.op(value).is_control())
            else {
                continue;
            };
            let uses: Vec<(Use, Block)> = graph
                .uses(value)
                .filter_map(|edge| Some((edge, self.block_outside(graph, edge)?)))
                .collect();
            if uses.is_empty() {
                continue;
            }
            let ty = graph.ty(value);
            let reached = || joins.iter().filter(|(block, ..)| cfg.dominates(home, *block));
            let defining = reached().map(|&(block, ..)| block);
            let mut variable =
                Variable::new(&self.placement.frontiers, ty, (home, value), defining);
            for (block, region, arrivals) in reached() {
                let inputs: Vec<Node> = [*region, value]
                    .into_iter()
                    .chain(arrivals.iter().map(|exit| exit.copy.of(value)))
                    .collect();
                variable.set(*block, graph.add_typed(Op::Phi, &inputs, ty));
            }
            for (edge, block) in uses {
                let joined = variable.get(graph, block);
                graph.set_input(edge.user, edge.index, joined);
            }
            _ = variable.finish(graph);
        }
    }

    /// The block in which an edge needs its value, if that is not in the subgraph.
    fn block_outside(&self, graph: &Graph, edge: Use) -> Option<Block> {
        let block = self.placement.block_of(edge.user)?;
        let is_phi = graph.op(edge.user) == Op::Phi;
        let block = if is_phi {
            self.placement.cfg.blocks[block].predecessors[edge.index - 1]
        } else {
            block
        };
        (!self.blocks.contains(&block)).then_some(block)
    }
}
