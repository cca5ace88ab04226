//! Gives each class of memory a *version* at each place: the position of the last store or call that
//! may have written it, or of the region where different versions meet.

use seaway_ir::{Access, Graph, Node};

use crate::calls::Effects;
use crate::memory::alias::{Classes, Location, bucket};
use crate::{Block, Cfg};

pub(super) struct Versions {
    /// The buckets that are loaded from. Each has a place in every row.
    loaded: Classes,
    width: usize,
    /// For each block, the versions at its end; for the current block, those so far.
    rows: Vec<u32>,
    /// For each store, the version that it replaced.
    pub before: Vec<u32>,
    written_in: Vec<Classes>,
}

impl Versions {
    pub fn new(graph: &Graph, cfg: &Cfg, effects: &Effects, loads: &[(u32, Node)]) -> Self {
        let classes =
            loads.iter().filter_map(|&(_, load)| Some(Location::of(graph, load)?.access.class));
        let loaded = classes
            .filter(|class| !class.is_invariant())
            .fold(0, |all: Classes, class| all | 1 << bucket(class));
        let mut written_in = vec![0; cfg.loops.len()];
        for (block, id) in
            cfg.blocks.iter().filter_map(|(block, info)| Some((block, info.in_loop?)))
        {
            cfg.controls_of(block)
                .iter()
                .for_each(|&node| written_in[id.as_u32() as usize] |= effects.of(graph.op(node)));
        }
        for (id, parent) in cfg.loops.iter().rev().filter_map(|(id, info)| Some((id, info.parent?)))
        {
            written_in[parent.as_u32() as usize] |= written_in[id.as_u32() as usize];
        }
        let width = loaded.count_ones() as usize;
        let rows = vec![0; cfg.blocks.len() * width];
        Self { loaded, width, rows, before: vec![0; cfg.controls.len()], written_in }
    }

    fn row(&self, block: Block) -> usize {
        block.as_u32() as usize * self.width
    }

    fn slot(&self, block: Block, bucket: usize) -> usize {
        self.row(block) + (self.loaded & ((1 << bucket) - 1)).count_ones() as usize
    }

    pub fn enter(&mut self, cfg: &Cfg, block: Block) {
        let info = &cfg.blocks[block];
        let row = self.row(block);
        let width = self.width;
        for (nth, &from) in info.predecessors.iter().filter(|&&from| from < block).enumerate() {
            let from = self.row(from);
            for at in 0..width {
                let is_agreed = nth == 0 || self.rows[row + at] == self.rows[from + at];
                self.rows[row + at] =
                    if is_agreed { self.rows[from + at] } else { info.positions.start };
            }
        }
        let in_loop =
            cfg.loop_headed_by(block).map_or(0, |id| self.written_in[id.as_u32() as usize]);
        self.write(
            block,
            info.positions.start,
            if info.is_irregular { Classes::MAX } else { in_loop },
        );
    }

    pub fn write(&mut self, block: Block, position: u32, classes: Classes) {
        let mut rest = classes & self.loaded;
        while rest != 0 {
            let slot = self.slot(block, rest.trailing_zeros() as usize);
            self.before[position as usize] = std::mem::replace(&mut self.rows[slot], position);
            rest &= rest - 1;
        }
    }

    pub fn of(&self, block: Block, access: Access) -> u32 {
        let is_tracked =
            !access.class.is_invariant() && self.loaded >> bucket(access.class) & 1 == 1;
        if is_tracked { self.rows[self.slot(block, bucket(access.class))] } else { 0 }
    }
}
