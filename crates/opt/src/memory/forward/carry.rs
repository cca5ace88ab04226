//! Keeps in a register what one iteration of a loop stores and a later one loads.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Access, Node, Op};
use smallvec::SmallVec;

use super::{Forwarder, MAX_SKIPPED};
use crate::memory::alias::{Location, bucket};
use crate::memory::promote::Cell;
use crate::ssa::Frontiers;
use crate::{Block, Loop};

/// In a loop of at most this many control nodes, this many fields are kept in registers.
const MAX_PROMOTING_LOOP: usize = 200;
const MAX_PROMOTED: usize = 6;

impl Forwarder<'_> {
    pub(super) fn carry_around_loops(&mut self, loads: &[(u32, Node)]) {
        let mut promoted = FxHashMap::<Loop, usize>::default();
        let mut tried = FxHashSet::default();
        let frontiers = std::cell::LazyCell::new(|| Frontiers::new(self.cfg));
        for (id, load, is_safe) in std::mem::take(&mut self.in_loops) {
            let Some(location) = Location::of(self.rewriter.graph, load).filter(|_| is_safe) else {
                continue;
            };
            if !location.access.is_speculatable() {
                self.carry_element(id, load, location);
            } else if promoted.get(&id) != Some(&MAX_PROMOTED)
                && tried.insert((id, location))
                && self.promote_field(id, location, loads, &frontiers).is_some()
            {
                *promoted.entry(id).or_default() += 1;
            }
        }
    }

    /// Keeps a field in a register, if all that may write it in the loop surely does.
    fn promote_field(
        &mut self,
        id: Loop,
        location: Location,
        loads: &[(u32, Node)],
        frontiers: &Frontiers<'_>,
    ) -> Option<()> {
        let cfg = self.cfg;
        let info = self.cfg.loops[id];
        let positions =
            cfg.blocks[info.header].positions.start..cfg.blocks[info.last].positions.end;
        if positions.len() > MAX_PROMOTING_LOOP
            || info.blocks().any(|block| cfg.blocks[block].is_irregular)
        {
            return None;
        }
        let mut loads =
            loads[loads.partition_point(|load| load.0 < positions.start)..].iter().peekable();
        let mut accesses = SmallVec::<[(Block, Node); 8]>::new();
        for position in positions {
            let control = self.control_at(position);
            let graph = &*self.rewriter.graph;
            let writes = |&control: &Node| {
                self.effects.of(graph.op(control)) >> bucket(location.access.class) & 1 == 1
            };
            if let Some(writer) = control.filter(writes) {
                match Location::of(graph, writer)? {
                    written if written.is_same(location) => {
                        accesses.push((cfg.block_at(position), writer))
                    }
                    written if written.may_alias(location, graph) => return None,
                    _ => {}
                }
            }
            while let Some(&(_, load)) = loads.next_if(|load| load.0 == position) {
                if Location::of(graph, load) == Some(location) {
                    accesses.push((cfg.block_at(position), load));
                }
            }
        }
        let edge = cfg.entry_edge(id).filter(|_| self.is_invariant(location.index, id, 0))?;
        let graph = &mut *self.rewriter.graph;
        let before = graph.make(
            Op::Load(location.access),
            &[graph.input(cfg.head(info.header), edge), location.base, location.index],
        );
        // Every access is of the whole cell, so the byte order does not matter.
        let cell = Cell { whole: location.access, is_big_endian: false };
        let initial = (cfg.blocks[info.header].predecessors[edge], before);
        cell.promote(&mut self.rewriter, frontiers, initial, accesses.iter().copied());
        Some(())
    }

    /// Replaces a load of what the iteration before has stored, as in `a[i] = a[i - 1] + x`.
    fn carry_element(&mut self, id: Loop, load: Node, location: Location) -> Option<()> {
        let cfg = self.cfg;
        let graph = &*self.rewriter.graph;
        let header = cfg.loops[id].header;
        let edge = cfg.entry_edge(id)?;
        let region = cfg.head(header);
        let index = location.index;
        if cfg.blocks[header].predecessors.len() != 2
            || !self.reads_on_entry(load, location, region)
        {
            return None;
        }
        let (first, step) = if graph.op(index) == Op::Phi && graph.input(index, 0) == region {
            let (counter, step) = graph.as_offset(graph.input(index, 2 - edge));
            (counter == index).then_some((graph.input(index, 1 + edge), step))?
        } else {
            self.is_invariant(index, id, 0).then_some((index, 0))?
        };
        let bytes = i32::try_from(step).ok()?.checked_mul(1 << location.access.shift)?;
        let next = Access { offset: location.access.offset.checked_add(bytes)?, ..location.access };
        let carried = self
            .stored(
                Location { access: next, ..location },
                cfg.blocks[header].predecessors[1 - edge],
            )
            .ok()?;

        let graph = &mut *self.rewriter.graph;
        let mut inputs = [region, carried, carried];
        inputs[1 + edge] = graph
            .make(Op::Load(location.access), &[graph.input(region, edge), location.base, first]);
        let phi = graph.add_typed(Op::Phi, &inputs, graph.ty(load));
        self.rewriter.replace(load, phi);
        Some(())
    }

    /// Whether no store between a header's region and a load in it may write the location.
    fn reads_on_entry(&self, load: Node, location: Location, region: Node) -> bool {
        let graph = &*self.rewriter.graph;
        let earlier = std::iter::successors(Some(load), |&node| {
            (node != region).then(|| graph.input(node, 0))
        });
        let is_harmless = |node| {
            node == region
                || Location::of(graph, node)
                    .is_some_and(|written| !written.may_alias(location, graph))
        };
        earlier.skip(1).enumerate().all(|(count, node)| count <= MAX_SKIPPED && is_harmless(node))
    }
}
