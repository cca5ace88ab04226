//! Makes the phis for a value that a pass defines in several blocks.
//!
//! Phis can be needed only on the iterated dominance frontier of the definitions (Cytron et al.,
//! 1991), and one is made only when a use reaches it. That gives pruned SSA form, in irreducible
//! flow too, in time that does not depend on how far a use is from its definition.

use rustc_hash::FxHashSet;
use seaway_ir::{Graph, Node, Op, Type};

use crate::{Block, Cfg, Groups};

/// For each block, the joins at which its dominance ends.
pub(crate) struct Frontiers<'a> {
    pub cfg: &'a Cfg,
    joins: Groups<Block>,
}

impl<'a> Frontiers<'a> {
    pub fn new(cfg: &'a Cfg) -> Self {
        let mut pairs = Vec::with_capacity(2 * cfg.blocks.len());
        let mut last_join = vec![Cfg::ENTRY; cfg.blocks.len()];
        for (join, info) in cfg.blocks.iter().filter(|(_, info)| info.predecessors.len() > 1) {
            for &from in &info.predecessors {
                let mut runner = from;
                while runner != cfg.dominator(join)
                    && std::mem::replace(&mut last_join[runner.as_u32() as usize], join) != join
                {
                    pairs.push((runner.as_u32(), join));
                    runner = cfg.dominator(runner);
                }
            }
        }
        Self { cfg, joins: Groups::new(cfg.blocks.len(), pairs.iter().copied()) }
    }
}

/// One variable. A block's definition must be given before a block that it dominates is read.
pub(crate) struct Variable<'a> {
    cfg: &'a Cfg,
    ty: Type,
    /// In the preorder of the dominator tree.
    sites: Vec<Site>,
    /// The phis that were made, each with its block.
    phis: Vec<(Block, Node)>,
}

/// A block that defines the variable, or in which different definitions meet.
struct Site {
    block: Block,
    /// The nearest other site that dominates it.
    parent: usize,
    /// What the variable holds at the point that the pass has come to.
    value: Option<Node>,
    is_join: bool,
}

impl<'a> Variable<'a> {
    /// A variable that holds `initial` from the start of `home`, which dominates all its uses and
    /// the other blocks that define it.
    pub fn new(
        frontiers: &Frontiers<'a>,
        ty: Type,
        (home, initial): (Block, Node),
        defining: impl IntoIterator<Item = Block>,
    ) -> Self {
        let cfg = frontiers.cfg;
        let site = |block, is_join| Site { block, parent: 0, value: None, is_join };
        let mut sites = vec![Site { value: Some(initial), ..site(home, false) }];
        sites.extend(defining.into_iter().map(|block| site(block, false)));
        let mut joins = FxHashSet::default();
        let mut visited = 1;
        while let Some(&Site { block, .. }) = sites.get(visited) {
            for &join in frontiers.joins.of(block.as_u32()) {
                if join != home && cfg.dominates(home, join) && joins.insert(join) {
                    sites.push(site(join, true));
                }
            }
            visited += 1;
        }
        sites.sort_by_key(|site| (cfg.preorder(site.block), !site.is_join));
        sites.dedup_by_key(|site| site.block);
        let mut variable = Self { cfg, ty, sites, phis: Vec::new() };
        for at in 1..variable.sites.len() {
            variable.sites[at].parent = variable.dominating(at - 1, variable.sites[at].block);
        }
        variable
    }

    /// Assigns it in a block that was named as defining it.
    pub fn set(&mut self, block: Block, value: Node) {
        let at = self.nearest(block);
        self.sites[at].value = Some(value);
    }

    /// What it holds in a block, after the definitions that were given so far.
    pub fn get(&mut self, graph: &mut Graph, block: Block) -> Node {
        let mut at = self.nearest(block);
        loop {
            match self.sites[at] {
                Site { value: Some(value), .. } => return graph.resolve(value),
                Site { is_join: true, block, .. } => {
                    let phi = graph.add_typed(Op::Phi, &[self.cfg.head(block)], self.ty);
                    self.phis.push((block, phi));
                    return *self.sites[at].value.insert(phi);
                }
                Site { parent, .. } => at = parent,
            }
        }
    }

    /// Gives the phis their inputs, once all definitions are known, and gives the phis.
    pub fn finish(mut self, graph: &mut Graph) -> impl Iterator<Item = Node> + use<> {
        let mut filled = 0;
        let mut inputs = Vec::new();
        while let Some(&(block, phi)) = self.phis.get(filled) {
            inputs.clear();
            inputs.push(graph.input(phi, 0));
            for &from in &self.cfg.blocks[block].predecessors {
                inputs.push(self.get(graph, from));
            }
            graph.set_inputs(phi, &inputs);
            filled += 1;
        }
        self.phis.into_iter().map(|(_, phi)| phi)
    }

    fn nearest(&self, block: Block) -> usize {
        let number = self.cfg.preorder(block);
        let after = self.sites.partition_point(|site| self.cfg.preorder(site.block) <= number);
        self.dominating(after.saturating_sub(1), block)
    }

    /// The first of a site and its ancestors that dominates a block.
    fn dominating(&self, mut at: usize, block: Block) -> usize {
        while at > 0 && !self.cfg.dominates(self.sites[at].block, block) {
            at = self.sites[at].parent;
        }
        at
    }
}
