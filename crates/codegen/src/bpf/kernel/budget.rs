//! Keeps the verifier's work within its limits, or refuses the program.
//!
//! The verifier walks each path and each iteration, and stops early only in a state that it has seen.
//! If there are few paths, it may walk them all. Otherwise what depends on the path is made opaque,
//! so that all paths meet again at each join and its work grows only with the iterations.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Graph, Node, Op, TrapCode, Type, Use};
use seaway_opt::{Block, Cfg, Loop, LoopBound, Schedule, loop_bounds};

use super::guards::is_in_frame;
use super::{insert_after, opaque, refusal};
use crate::Error;
use crate::bpf::own::Own;

/// The verifier gives up after a million instructions. With its moves, a node is fewer than five.
const MAX_NODES_ON_PATHS: f64 = 200_000.0;
/// Opaque values take more, and in a loop it walks on for a while before it finds a known state.
const MAX_NODES_IN_ITERATIONS: f64 = 40_000.0;
/// It keeps at most 8,192 branches whose other way is still to be walked.
const MAX_OPEN_BRANCHES: f64 = 8_000.0;

/// Whether the verifier can afford to walk each path to its end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Paths {
    Few,
    /// It must know the same at a join, whichever way it has come.
    Many,
}

/// The bound of each loop, by its header's region.
pub(super) struct Bounds(FxHashMap<Node, LoopBound>);

impl Bounds {
    pub fn of(graph: &Graph) -> Result<Self, Error> {
        const UNBOUNDED: &str = "the kernel needs a bound for this loop; have it count to a \
                                 constant, as in `i < n && i < 100`";
        let cfg = &Cfg::new(graph);
        if let Some((block, _)) = cfg.blocks.iter().find(|(_, info)| info.is_irregular) {
            return Err(refusal(graph, cfg.tail(block), UNBOUNDED));
        }
        let bounds = loop_bounds(graph, cfg).into_iter().map(|(id, bound)| {
            let bound =
                bound.ok_or_else(|| refusal(graph, first_test(graph, cfg, id), UNBOUNDED))?;
            Ok((cfg.head(cfg.loops[id].header), bound))
        });
        bounds.collect::<Result<_, _>>().map(Self)
    }

    /// Which way the verifier is to take through a function that has been guarded for few paths.
    pub fn paths(&self, graph: &Graph, schedule: &Schedule) -> Paths {
        let work = Work { graph, schedule, bounds: self };
        if work.on_all_paths() <= MAX_NODES_ON_PATHS { Paths::Few } else { Paths::Many }
    }

    /// Sees to it that the verifier comes to an end. Some addresses are compared, and stay as they are.
    pub fn enforce(
        &self,
        graph: &mut Graph,
        schedule: &Schedule,
        paths: Paths,
        addresses: &FxHashSet<Node>,
    ) -> Result<(), Error> {
        let cfg = &schedule.cfg;
        let work = Work { graph, schedule, bounds: self };
        let has_many_paths = paths == Paths::Many;
        let branches = work.in_all_iterations(|block| work.branches(block));
        let nodes = work.in_all_iterations(|block| work.size(block));
        if branches > MAX_OPEN_BRANCHES || has_many_paths && nodes > MAX_NODES_IN_ITERATIONS {
            return Err(work.too_much());
        }
        if has_many_paths {
            hide_paths(graph, schedule, addresses);
            hide_choices(graph, schedule);
            cfg.loops.keys().skip(1).for_each(|id| add_checkpoints(graph, cfg, id));
        }
        for id in cfg.loops.keys() {
            let bound = self.of_loop(cfg, id);
            if has_many_paths || bound.counted_exit.is_none() {
                count_iterations(graph, cfg, id, bound.iterations);
            }
        }
        Ok(())
    }

    fn of_loop(&self, cfg: &Cfg, id: Loop) -> LoopBound {
        self.0[&cfg.head(cfg.loops[id].header)]
    }
}

/// The node whose line stands for a loop.
fn first_test(graph: &Graph, cfg: &Cfg, id: Loop) -> Node {
    let controls = cfg.loops[id].blocks().flat_map(|block| cfg.controls_of(block)).copied();
    let header = cfg.head(cfg.loops[id].header);
    controls.skip(1).find(|&control| graph.line(control) != 0).unwrap_or(header)
}

/// Upper bounds on what the verifier does.
struct Work<'a> {
    graph: &'a Graph,
    schedule: &'a Schedule,
    bounds: &'a Bounds,
}

impl Work<'_> {
    fn size(&self, block: Block) -> f64 {
        self.schedule.nodes(block).len() as f64
    }

    /// How many nodes of a block are branches whose two ways meet again at once.
    fn choices(&self, block: Block) -> f64 {
        let graph = self.graph;
        let is_choice = |&&node: &&Node| match graph.op(node) {
            op if op.compares() => graph.uses(node).any(|edge| !is_condition(graph, edge)),
            op => op == Op::Select,
        };
        self.schedule.nodes(block).iter().filter(is_choice).count() as f64
    }

    fn branches(&self, block: Block) -> f64 {
        let controls = self.schedule.cfg.controls_of(block).iter().map(|&it| self.graph.op(it));
        let tests =
            controls.filter(|&op| matches!(op, Op::If(_) | Op::Check(_)) || op == Own::Guard.op());
        tests.count() as f64 + self.choices(block)
    }

    /// How often a block runs at most.
    fn runs(&self, block: Block) -> f64 {
        let cfg = &self.schedule.cfg;
        let around = std::iter::successors(cfg.blocks[block].in_loop, |&id| cfg.loops[id].parent);
        around.map(|id| self.bounds.of_loop(cfg, id).iterations as f64).product()
    }

    fn in_all_iterations(&self, each: impl Fn(Block) -> f64) -> f64 {
        self.schedule.cfg.order().map(|block| self.runs(block) * each(block)).sum()
    }

    /// The nodes that it visits if it never finds a state again.
    fn on_all_paths(&self) -> f64 {
        let cfg = &self.schedule.cfg;
        // Inner loops come first: how many paths lead once round each.
        let mut per_iteration = SecondaryMap::<Loop, f64>::new();
        for (id, info) in cfg.loops.iter().rev() {
            let paths = self.paths(info.blocks(), &per_iteration);
            let latches =
                cfg.blocks[info.header].predecessors.iter().filter(|&&it| info.contains(it));
            per_iteration[id] = latches.map(|latch| paths[latch]).sum();
        }
        let paths = self.paths(cfg.order(), &per_iteration);
        cfg.order().map(|block| paths[&block] * self.size(block)).sum()
    }

    /// How many paths lead from the first of some blocks to the end of each.
    fn paths(
        &self,
        blocks: impl Iterator<Item = Block>,
        per_iteration: &SecondaryMap<Loop, f64>,
    ) -> FxHashMap<Block, f64> {
        let cfg = &self.schedule.cfg;
        let mut paths = FxHashMap::<Block, f64>::default();
        for block in blocks {
            let info = &cfg.blocks[block];
            let mut count: f64 = info.predecessors.iter().filter_map(|from| paths.get(from)).sum();
            if paths.is_empty() {
                count = 1.0;
            } else if let Some(id) = cfg.loop_headed_by(block) {
                let iterations = self.bounds.of_loop(cfg, id).iterations as f64;
                count *= iterations * per_iteration[id].powf(iterations - 1.0);
            } else if let Some(id) = cfg.blocks[info.predecessors[0]].in_loop
                && let LoopBound { iterations, counted_exit: Some(exit) } =
                    self.bounds.of_loop(cfg, id)
                && exit == cfg.head(block)
            {
                count /= iterations as f64;
            }
            paths.insert(block, count * self.choices(block).exp2());
        }
        paths
    }

    fn too_much(&self) -> Error {
        let cfg = &self.schedule.cfg;
        let weight = |&id: &Loop| self.runs(cfg.loops[id].header);
        match cfg.loops.keys().max_by(|a, b| weight(a).total_cmp(&weight(b))) {
            Some(id) => {
                let message = format!(
                    "the kernel's verifier walks each iteration, and this loop may have {}, which \
                     is too many; have it count to a smaller constant, as in `i < n && i < 100`",
                    weight(&id) - 1.0
                );
                refusal(self.graph, first_test(self.graph, cfg, id), message)
            }
            None => super::describe::too_long(self.graph.line(Graph::START)),
        }
    }
}

fn is_condition(graph: &Graph, Use { user, index }: Use) -> bool {
    matches!((graph.op(user), index), (Op::If(_), 1) | (Op::Select, 0))
}

/// Keeps the verifier from learning anything by a branch, and from knowing which way it has come.
fn hide_paths(graph: &mut Graph, schedule: &Schedule, addresses: &FxHashSet<Node>) {
    for &user in schedule.cfg.order().flat_map(|block| schedule.nodes(block)) {
        graph.place_at(user);
        for index in 0..graph.inputs(user).len() {
            let value = graph.input(user, index);
            let op = graph.op(value);
            let is_tested = match graph.op(user) {
                _ if is_condition(graph, Use { user, index }) => !op.compares(),
                Op::Check(_) => true,
                user => user.compares(),
            };
            let is_hidden = match graph.op(user) {
                _ if op.is_control() || addresses.contains(&value) => false,
                _ if is_tested => !op.is_constant(),
                Op::Phi => true,
                Op::Store(_) if index == 3 && is_in_frame(graph, user) => true,
                _ => false,
            };
            if is_hidden {
                let hidden = opaque(graph, value);
                graph.set_input(user, index, hidden);
            }
        }
    }
}

/// The same for selects and truth values, which become branches too.
fn hide_choices(graph: &mut Graph, schedule: &Schedule) {
    for &choice in schedule.cfg.order().flat_map(|block| schedule.nodes(block)) {
        let op = graph.op(choice);
        let is_value =
            |&edge: &Use| op == Op::Select || op.compares() && !is_condition(graph, edge);
        let uses = Vec::from_iter(graph.uses(choice).filter(is_value));
        if !uses.is_empty() {
            graph.place_at(choice);
            let hidden = opaque(graph, choice);
            uses.into_iter().for_each(|edge| graph.set_input(edge.user, edge.index, hidden));
        }
    }
}

/// Each iteration of an earlier loop may leave it and come to this one. The verifier soon drops the
/// states that it has noted inside a loop, so without one just before, it would walk it each time.
fn add_checkpoints(graph: &mut Graph, cfg: &Cfg, id: Loop) {
    let info = cfg.loops[id];
    let header = cfg.head(info.header);
    graph.place_at(first_test(graph, cfg, id));
    for (edge, &from) in cfg.blocks[info.header].predecessors.iter().enumerate() {
        if !info.contains(from) {
            insert_after(graph, graph.input(header, edge), Own::Checkpoint.op(), &[]);
        }
    }
}

/// Gives a loop a counter whose every value the verifier knows, and a check that never fails.
fn count_iterations(graph: &mut Graph, cfg: &Cfg, id: Loop, iterations: u64) {
    let info = cfg.loops[id];
    let header = cfg.head(info.header);
    graph.place_at(first_test(graph, cfg, id));
    let [zero, one, limit] = [0, 1, iterations as i64].map(|value| graph.int(value));
    let counter = graph.add_typed(Op::Phi, &[], Type::INT);
    let next = graph.add(Op::Add, &[counter, one]);
    let sources = cfg.blocks[info.header].predecessors.iter();
    let values = sources.map(|&from| if info.contains(from) { next } else { zero });
    graph.set_inputs(counter, &Vec::from_iter([header].into_iter().chain(values)));
    insert_after(graph, header, Op::Check(TrapCode::UNREACHABLE), &[counter, limit]);
}
