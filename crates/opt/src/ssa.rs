//! Makes the phis for a value that passes define in several blocks.

use rustc_hash::FxHashMap;
use seaway_ir::{Graph, Node, Op, Type};

use crate::{Block, Cfg};

/// One variable. Every path to a block that is asked about must pass a definition.
pub(crate) struct Definitions<'a> {
    cfg: &'a Cfg,
    ty: Type,
    pub at_end: FxHashMap<Block, Node>,
    pub on_entry: FxHashMap<Block, Node>,
    /// If set, a block after this one has the value of its highest dominator after it.
    pub last_defining: Option<Block>,
    /// The phis that were made. Those that choose between equal values are still among them.
    pub phis: Vec<Node>,
}

impl<'a> Definitions<'a> {
    pub fn new(cfg: &'a Cfg, ty: Type) -> Self {
        let (at_end, on_entry) = Default::default();
        Self { cfg, ty, at_end, on_entry, last_defining: None, phis: Vec::new() }
    }

    /// The value when a block is entered.
    pub fn value_on_entry(&mut self, graph: &mut Graph, block: Block) -> Node {
        let mut filled = self.phis.len();
        let value = self.look_up(graph, block);
        while let Some(&phi) = self.phis.get(filled) {
            let mut inputs = vec![graph.input(phi, 0)];
            for &from in &self.cfg.blocks[self.cfg.block_of(inputs[0])].predecessors {
                let at_end = self.at_end.get(&from).map(|&value| graph.resolve(value));
                inputs.push(at_end.unwrap_or_else(|| self.look_up(graph, from)));
            }
            graph.set_inputs(phi, &inputs);
            filled += 1;
        }
        value
    }

    fn look_up(&mut self, graph: &mut Graph, mut block: Block) -> Node {
        let value = loop {
            if let Some(last) = self.last_defining {
                block = self.cfg.highest_dominator_after(block, last);
            }
            if let Some(&known) = self.on_entry.get(&block) {
                break known;
            }
            let [only] = self.cfg.blocks[block].predecessors[..] else {
                let phi = graph.add_typed(Op::Phi, &[self.cfg.head(block)], self.ty);
                self.on_entry.insert(block, phi);
                self.phis.push(phi);
                break phi;
            };
            match self.at_end.get(&only) {
                Some(&known) => break known,
                None => block = only,
            }
        };
        graph.resolve(value)
    }
}
