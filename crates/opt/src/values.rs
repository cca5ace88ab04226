//! A function's values, in an order that passes can walk, and how early each can be computed.

use seaway_ir::{Graph, Node, Op};

use crate::{Block, Cfg};

const UNKNOWN: u32 = u32::MAX;

/// Some of the values may be unused.
pub(crate) struct Values {
    /// Every value that has inputs. All but phis come after their inputs.
    pub list: Vec<Node>,
    /// The phis of the regions that are reached, each with its block.
    pub phis: Vec<(Block, Node)>,
    places: Vec<u32>,
}

impl Values {
    /// Most nodes are newer than their inputs, so this is mostly one sweep from the oldest on.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut places = vec![UNKNOWN; graph.capacity()];
        graph.controls().iter().for_each(|&node| places[node.number()] = cfg.position(node));
        let mut list = Vec::with_capacity(graph.capacity());
        let mut waiting = Vec::new();
        let mut phis = Vec::with_capacity(cfg.blocks.len());
        for first in graph.nodes() {
            let mut next = Some(first).filter(|first| places[first.number()] == UNKNOWN);
            while let Some(node) = next {
                places[node.number()] = 0;
                let needed = match (graph.op(node), graph.inputs(node)) {
                    (Op::Phi, [region, ..]) => {
                        let block = cfg.block_of(*region);
                        phis.extend((block != Cfg::ENTRY).then_some((block, node)));
                        std::slice::from_ref(region)
                    }
                    (_, all) => all,
                };
                match needed.iter().map(|input| places[input.number()]).max() {
                    Some(UNKNOWN) => {
                        waiting.push(node);
                        next =
                            needed.iter().copied().find(|input| places[input.number()] == UNKNOWN);
                        continue;
                    }
                    Some(latest) => {
                        places[node.number()] = latest;
                        list.push(node);
                    }
                    None => {}
                }
                next = waiting.pop();
            }
        }
        Self { list, phis, places }
    }

    /// Notes the newest node, which is a copy of another.
    pub fn add_copy(&mut self, original: Node) {
        self.places.push(self.place(original));
    }

    /// The position of a control node, or of the last one that a value depends on.
    #[inline]
    pub fn place(&self, node: Node) -> u32 {
        self.places[node.number()]
    }
}
