//! Removes loads whose values are known, and takes others out of loops.
//!
//! Loads of one location and one [version](versions) of its memory read the same.

mod carry;
mod versions;

use rustc_hash::FxHashMap;
use seaway_ir::{Access, Facts, Graph, Kind, Node, Op, Rewriter};

use super::alias::Location;
use super::as_loaded;
use crate::calls::Effects;
use crate::{Block, Cfg, Loop};
use versions::Versions;

/// How many stores to other locations a load looks past.
const MAX_SKIPPED: usize = 8;
/// Past this many blocks, reading memory again is cheaper than keeping what it held.
const MAX_DISTANCE: u32 = 1000;

pub(crate) fn forward_loads(graph: &mut Graph, cfg: &Cfg, effects: &Effects) {
    let is_load = |&node: &Node| matches!(graph.op(node), Op::Load(_)) && graph.use_count(node) > 0;
    let mut loads = Vec::with_capacity(graph.capacity() / 4);
    loads.extend(
        graph.nodes().filter(is_load).map(|load| (cfg.position(graph.input(load, 0)), load)),
    );
    if loads.is_empty() {
        return;
    }
    loads.sort_unstable();
    let mut pass = Forwarder {
        versions: Versions::new(graph, cfg, effects, &loads),
        rewriter: Rewriter::new(graph),
        cfg,
        effects,
        known: FxHashMap::with_capacity_and_hasher(loads.len(), Default::default()),
        tested: FxHashMap::default(),
        renewed: FxHashMap::default(),
        in_loops: Vec::new(),
    };
    pass.walk(&loads);
    pass.carry_around_loops(&loads);
    pass.rewriter.settle();
}

struct Forwarder<'a> {
    rewriter: Rewriter<'a>,
    cfg: &'a Cfg,
    effects: &'a Effects,
    versions: Versions,
    known: FxHashMap<(Location, u32), (Block, Node)>,
    /// The latest arm in which each value was found not to be zero.
    tested: FxHashMap<Node, Block>,
    /// The positions of stores that the rules have made anew during the walk.
    renewed: FxHashMap<Node, u32>,
    /// The loads whose memory is written in their loop, and whether each could run before it.
    in_loops: Vec<(Loop, Node, bool)>,
}

impl Forwarder<'_> {
    fn walk(&mut self, mut loads: &[(u32, Node)]) {
        for (block, info) in &self.cfg.blocks {
            self.versions.enter(self.cfg, block);
            self.note_test(block);
            // Until something may end the run, a load in a loop's header runs whenever it is entered.
            let mut is_certain = true;
            for position in info.positions.clone() {
                if let Some(control) = self.control_at(position) {
                    let op = self.rewriter.graph.op(control);
                    self.versions.write(block, position, self.effects.of(op));
                    is_certain &= !matches!(op, Op::Check(_) | Op::Call(..) | Op::Atomic(_));
                }
                while let Some((&(_, load), rest)) =
                    loads.split_first().filter(|(next, _)| next.0 == position)
                {
                    self.visit(load, self.cfg.controls[position as usize], block, is_certain);
                    loads = rest;
                }
            }
        }
    }

    /// The control node at a position, unless it was a check that has been dropped.
    fn control_at(&mut self, position: u32) -> Option<Node> {
        let original = self.cfg.controls[position as usize];
        let control = self.rewriter.graph.resolve(original);
        if control == original {
            return Some(control);
        }
        let is_new = self.cfg.try_position(control).is_none();
        (is_new && *self.renewed.entry(control).or_insert(position) == position).then_some(control)
    }

    fn position_of(&self, control: Node) -> u32 {
        self.cfg
            .try_position(control)
            .or_else(|| self.renewed.get(&control).copied())
            .unwrap_or(u32::MAX)
    }

    fn note_test(&mut self, block: Block) {
        let graph = &*self.rewriter.graph;
        let (Op::Arm(arm), [branch]) =
            (graph.op(self.cfg.head(block)), graph.inputs(self.cfg.head(block)))
        else {
            return;
        };
        let condition = graph.input(*branch, 1);
        let nonzero = match (graph.op(*branch), graph.as_binary_with_int(condition, Op::Eq)) {
            (Op::If(_), Some((value, 0))) if arm == 1 => value,
            (Op::If(_), None) if arm == 0 && graph.op(condition).is_pinned() => condition,
            _ => return,
        };
        self.tested.insert(nonzero, block);
    }

    fn visit(&mut self, original: Node, control: Node, block: Block, is_certain: bool) {
        let graph = &*self.rewriter.graph;
        let load = graph.resolve(original);
        // The rules may have made it anew with a simpler address, or found a value that is not its.
        let is_same_load = |_: &Location| {
            load == original
                || self.cfg.is_newer(load) && graph.input(load, 0) == graph.resolve(control)
        };
        let Some(location) = Location::of(graph, load).filter(is_same_load) else { return };
        let value = match self.stored(location, block) {
            Ok(value) => value,
            Err(version) => match self
                .known
                .get(&(location, version))
                .map(|&(at, value)| (at, self.rewriter.graph.resolve(value)))
            {
                Some((at, value))
                    if self.cfg.dominates(at, block)
                        && (is_near(at, block) || location.access.class.is_invariant())
                        && !self.rewriter.graph.op(value).is_dead() =>
                {
                    value
                }
                _ => {
                    let home = self.hoist(load, location, version, block, is_certain);
                    self.known.insert((location, version), (home, load));
                    return;
                }
            },
        };
        if value != load {
            self.rewriter.replace(load, value);
            self.rewriter.settle_all_but_phis();
        }
    }

    /// What a location holds so far in a block, or else the version that holds it.
    fn stored(&mut self, location: Location, block: Block) -> Result<Node, u32> {
        let mut version = self.versions.of(block, location.access);
        for _ in 0..MAX_SKIPPED {
            let graph = &mut *self.rewriter.graph;
            let writer = graph.resolve(self.cfg.controls[version as usize]);
            match Location::of(graph, writer) {
                Some(written) if written.is_same(location) => {
                    if !is_near(self.cfg.block_at(version), block) {
                        return Err(version);
                    }
                    graph.place_at(writer);
                    return Ok(as_loaded(graph, graph.input(writer, 3), location.access));
                }
                Some(written) if !written.may_alias(location, graph) => {
                    version = self.versions.before[version as usize]
                }
                _ => break,
            }
        }
        let Access { class, kind, .. } = location.access;
        let made_at =
            self.rewriter.graph.allocation(location.base).map(|call| self.position_of(call));
        if made_at.is_some_and(|at| version < at && at != u32::MAX)
            && !class.is_invariant()
            && kind != Kind::Vector
        {
            return Ok(self.rewriter.graph.constant(kind, 0));
        }
        Err(version)
    }

    /// Moves a load out of as many loops as it can leave, and gives its block.
    fn hoist(
        &mut self,
        load: Node,
        location: Location,
        version: u32,
        mut block: Block,
        mut is_certain: bool,
    ) -> Block {
        let cfg = self.cfg;
        while let Some(id) = cfg.blocks[block].in_loop.filter(|_| !cfg.blocks[block].is_cold) {
            let header = cfg.loops[id].header;
            let Some(edge) = cfg.entry_edge(id).filter(|_| self.is_invariant(location.base, id, 0))
            else {
                break;
            };
            let is_safe = is_certain && block == header
                || location.access.is_speculatable() && self.is_present(location.base, header);
            if version >= cfg.blocks[header].positions.start {
                self.in_loops.push((id, load, is_safe));
                break;
            }
            if !is_safe || !self.is_invariant(location.index, id, 0) {
                break;
            }
            let entry = self.rewriter.graph.input(cfg.head(header), edge);
            self.rewriter.graph.set_input(load, 0, entry);
            self.forget_promises(load, location);
            block = cfg.blocks[header].predecessors[edge];
            is_certain = false;
        }
        block
    }

    /// A load that runs early keeps its type only if that holds of the field wherever it is read.
    fn forget_promises(&mut self, load: Node, location: Location) {
        if !location.access.facts.has(Facts::TYPED) {
            self.rewriter.weaken(load, location.access.ty());
        }
    }

    fn is_present(&self, object: Node, header: Block) -> bool {
        let is_tested = |&arm: &Block| arm < header && self.cfg.dominates(arm, header);
        self.rewriter.graph.range(object).nonzero || self.tested.get(&object).is_some_and(is_tested)
    }

    fn is_invariant(&self, node: Node, id: Loop, depth: usize) -> bool {
        let graph = &*self.rewriter.graph;
        if graph.op(node).is_pinned() {
            return self.position_of(graph.input(node, 0))
                < self.cfg.blocks[self.cfg.loops[id].header].positions.start;
        }
        depth < 6 && graph.inputs(node).iter().all(|&input| self.is_invariant(input, id, depth + 1))
    }
}

fn is_near(earlier: Block, later: Block) -> bool {
    later.as_u32().saturating_sub(earlier.as_u32()) <= MAX_DISTANCE
}
