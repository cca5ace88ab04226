//! Removes loads whose values are known, and takes others out of loops.
//!
//! One walk gives each class of memory a *version* at each place: the position of the last store
//! or call that may have written it, or of the region where different versions meet. Loads of one
//! location and one version read the same.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Access, Graph, Kind, Node, Op, Rewriter};
use smallvec::SmallVec;

use super::promote::promote;
use super::{Location, stored_value};
use crate::calls::{Classes, Effects, bucket};
use crate::{Block, Cfg, Loop};

/// How many stores to other locations a load looks past.
const MAX_SKIPPED: usize = 8;
/// In a loop of at most this many control nodes, this many fields are kept in registers.
const MAX_PROMOTING_LOOP: usize = 200;
const MAX_PROMOTED: usize = 6;

pub(crate) fn forward_loads(graph: &mut Graph, effects: &Effects) {
    let is_load = |&node: &Node| matches!(graph.op(node), Op::Load(_)) && graph.use_count(node) > 0;
    let loads: Vec<Node> = graph.nodes().filter(is_load).collect();
    if loads.is_empty() {
        return;
    }
    let cfg = Cfg::new(graph);
    let mut loads: Vec<(u32, Node)> =
        loads.into_iter().map(|load| (cfg.position(graph.input(load, 0)), load)).collect();
    loads.sort_unstable();
    let mut pass = Forwarder {
        versions: Versions::new(graph, &cfg, effects, &loads),
        rewriter: Rewriter::new(graph),
        cfg: &cfg,
        effects,
        known: FxHashMap::default(),
        tested: FxHashMap::default(),
        renewed: FxHashMap::default(),
        in_loops: Vec::new(),
    };
    pass.walk(&loads);
    pass.carry_around_loops(&loads);
    pass.rewriter.settle();
}

struct Versions {
    /// The buckets that are loaded from. Each has a place in every row.
    loaded: Classes,
    /// For each block, the versions at its end; for the current block, those so far.
    rows: Vec<u32>,
    /// For each store, the version that it replaced.
    before: Vec<u32>,
    written_in: Vec<Classes>,
}

impl Versions {
    fn new(graph: &Graph, cfg: &Cfg, effects: &Effects, loads: &[(u32, Node)]) -> Self {
        let classes =
            loads.iter().filter_map(|&(_, load)| Some(Location::of(graph, load)?.access.class));
        let loaded = classes
            .filter(|class| !class.is_immutable())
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
        let rows = vec![0; cfg.blocks.len() * loaded.count_ones() as usize];
        Self { loaded, rows, before: vec![0; cfg.controls.len()], written_in }
    }

    fn row(&self, block: Block) -> usize {
        block.as_u32() as usize * self.loaded.count_ones() as usize
    }

    fn slot(&self, block: Block, bucket: usize) -> usize {
        self.row(block) + (self.loaded & ((1 << bucket) - 1)).count_ones() as usize
    }

    fn enter(&mut self, cfg: &Cfg, block: Block) {
        let (info, row, width) =
            (&cfg.blocks[block], self.row(block), self.loaded.count_ones() as usize);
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

    fn write(&mut self, block: Block, position: u32, classes: Classes) {
        let mut rest = classes & self.loaded;
        while rest != 0 {
            let slot = self.slot(block, rest.trailing_zeros() as usize);
            self.before[position as usize] = std::mem::replace(&mut self.rows[slot], position);
            rest &= rest - 1;
        }
    }

    fn of(&self, block: Block, access: Access) -> u32 {
        let is_tracked =
            !access.class.is_immutable() && self.loaded >> bucket(access.class) & 1 == 1;
        if is_tracked { self.rows[self.slot(block, bucket(access.class))] } else { 0 }
    }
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
                    is_certain &= !matches!(op, Op::Check(_) | Op::Call(_));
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
                Some(written) if written == location => {
                    return Ok(stored_value(graph, writer, location.access.scalar));
                }
                Some(written) if written.is_apart_from(location, graph) => {
                    version = self.versions.before[version as usize]
                }
                _ => break,
            }
        }
        let Access { class, scalar, .. } = location.access;
        let made_at =
            self.rewriter.graph.allocation(location.base).map(|call| self.position_of(call));
        if made_at.is_some_and(|at| version < at && at != u32::MAX)
            && !class.is_immutable()
            && scalar.kind() != Kind::Vector
        {
            return Ok(self.rewriter.graph.constant(scalar.kind(), 0));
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
                || location.access.is_field && self.is_present(location.base, header);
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
            (block, is_certain) = (cfg.blocks[header].predecessors[edge], false);
        }
        block
    }

    /// A load that runs early keeps its type only if that holds of the field wherever it is read.
    fn forget_promises(&mut self, load: Node, location: Location) {
        if self.rewriter.graph.op(location.base) == Op::Context {
            let plain = self.rewriter.graph.infer(Op::Load(location.access), &[]);
            self.rewriter.weaken(load, plain);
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

/// Values that one round of a loop stores and a later one loads.
impl Forwarder<'_> {
    fn carry_around_loops(&mut self, loads: &[(u32, Node)]) {
        let mut promoted = FxHashMap::<Loop, usize>::default();
        let mut tried = FxHashSet::default();
        for (id, load, is_safe) in std::mem::take(&mut self.in_loops) {
            let Some(location) = Location::of(self.rewriter.graph, load).filter(|_| is_safe) else {
                continue;
            };
            if !location.access.is_field {
                self.carry_element(id, load, location);
            } else if promoted.get(&id) != Some(&MAX_PROMOTED)
                && tried.insert((id, location))
                && self.promote_field(id, location, loads).is_some()
            {
                *promoted.entry(id).or_default() += 1;
            }
        }
    }

    /// Keeps a field in a register, if all that may write it in the loop surely does.
    fn promote_field(&mut self, id: Loop, location: Location, loads: &[(u32, Node)]) -> Option<()> {
        let (cfg, info) = (self.cfg, self.cfg.loops[id]);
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
            let (control, graph) = (self.control_at(position), &*self.rewriter.graph);
            let writes = |&control: &Node| {
                self.effects.of(graph.op(control)) >> bucket(location.access.class) & 1 == 1
            };
            if let Some(writer) = control.filter(writes) {
                match Location::of(graph, writer)? {
                    written if written == location => {
                        accesses.push((cfg.block_at(position), writer))
                    }
                    written => written.is_apart_from(location, graph).then_some(())?,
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
        promote(
            &mut self.rewriter,
            cfg,
            location.access.scalar,
            (cfg.blocks[info.header].predecessors[edge], before),
            &accesses,
        );
        Some(())
    }

    /// Replaces a load of what the round before has stored, as in `a[i] = a[i - 1] + x`.
    fn carry_element(&mut self, id: Loop, load: Node, location: Location) -> Option<()> {
        let (cfg, graph) = (self.cfg, &*self.rewriter.graph);
        let (header, edge) = (cfg.loops[id].header, cfg.entry_edge(id)?);
        let (region, index) = (cfg.head(header), location.index);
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
                    .is_some_and(|written| written.is_apart_from(location, graph))
        };
        earlier.skip(1).enumerate().all(|(count, node)| count <= MAX_SKIPPED && is_harmless(node))
    }
}
