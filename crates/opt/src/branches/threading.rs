//! Jump threading: a path that settles the branch after a join goes straight to that branch's arm.
//!
//! What settles it is the value that the path brings to a phi, or a test that the path has just
//! passed. Inlining leaves the former of a function that returns success or failure.

use seaway_ir::{Case, Graph, Node, Op, Range, Rewriter, Type, result_type};
use smallvec::SmallVec;

use crate::duplicate::{Duplicate, Exit, Placement};
use crate::prune::retain_edges;
use crate::{Block, Cfg};

/// The most nodes besides phis that are copied for a path, and for all paths to one join.
const MAX_COPIED: usize = 12;
const MAX_COPIED_IN_ALL: usize = 64;
/// How many blocks before the join are searched for tests.
const MAX_LOOK_BACK: usize = 4;
/// How far into the tested expression the search goes.
const MAX_DEPTH: u32 = 2;

/// Says whether it did, and the graph must be pruned.
pub(crate) fn thread_jumps(graph: &mut Graph, cfg: &Cfg) -> bool {
    let joins: Vec<_> =
        cfg.order().filter_map(|block| Some((block, outcomes(graph, cfg, block)?))).collect();
    if joins.is_empty() {
        return false;
    }
    let placement = Placement::new(graph, cfg);
    let mut rewriter = Rewriter::new(graph);
    let mut has_changed = false;
    for (block, outcomes) in joins {
        let graph = &mut *rewriter.graph;
        let region = cfg.head(block);
        let body = placement.subgraph(block..=block);
        let size = body.nodes.iter().filter(|&&node| graph.op(node) != Op::Phi).count() - 2;
        let settled = outcomes.iter().enumerate().filter_map(|(edge, &arm)| Some((edge, arm?)));
        // Threading an earlier join may have added a phi here that the placement does not know.
        if size > MAX_COPIED
            || size * settled.clone().count() > MAX_COPIED_IN_ALL
            || !graph.users(region).all(|user| body.contains(user))
        {
            continue;
        }
        let mut paths = Vec::new();
        for (edge, arm) in settled {
            let mut copy = Duplicate::default();
            for &node in body.nodes {
                match graph.op(node) {
                    Op::Region => copy.set(node, graph.input(node, edge)),
                    Op::Phi => copy.set(node, graph.input(node, edge + 1)),
                    op if op.is_branch() => {}
                    _ => _ = copy.add(graph, node),
                }
            }
            paths.push((cfg.blocks[block].successors[arm as usize], copy));
        }
        let last = graph.input(cfg.tail(block), 0);
        let exits: Vec<Exit<'_>> = (paths.iter())
            .map(|(block, copy)| Exit { block: *block, control: copy.of(last), copy })
            .collect();
        body.join(graph, &exits);
        let keep: Vec<bool> = outcomes.iter().map(Option::is_none).collect();
        retain_edges(&mut rewriter, region, &keep);
        has_changed = true;
    }
    has_changed
}

/// The arm that a join's branch takes for each way in, if that is known for some.
fn outcomes(graph: &Graph, cfg: &Cfg, block: Block) -> Option<Vec<Option<u32>>> {
    let predecessors = &cfg.blocks[block].predecessors;
    let [_, effects @ .., branch] = cfg.controls_of(block) else { return None };
    if predecessors.len() < 2
        || !graph.op(*branch).is_branch()
        || predecessors.iter().any(|&from| from >= block)
        || effects.len() > MAX_COPIED / 2
        || !effects.iter().all(|&effect| matches!(graph.op(effect), Op::Store(_)))
    {
        return None;
    }
    let outcome = |edge: usize| {
        let range =
            Path::new(graph, cfg, block, edge).ty(graph.input(*branch, 1), MAX_DEPTH).range();
        match graph.op(*branch) {
            Op::Switch(cases) => Some(Case::find(&graph.cases[cases], range.constant()?)),
            _ => range.truth().map(|holds| u32::from(!holds)),
        }
    };
    let edges = 0..predecessors.len();
    edges.clone().any(|edge| outcome(edge).is_some()).then(|| edges.map(outcome).collect())
}

/// One way into a join.
struct Path<'a> {
    graph: &'a Graph,
    region: Node,
    edge: usize,
    /// The conditions that were last tested on it, each with whether it held.
    tests: SmallVec<[(Node, bool); MAX_LOOK_BACK]>,
}

impl<'a> Path<'a> {
    fn new(graph: &'a Graph, cfg: &Cfg, join: Block, edge: usize) -> Self {
        let from = cfg.blocks[join].predecessors[edge];
        let earlier = std::iter::successors(Some(from), |&block| Some(cfg.dominator(block)));
        let test = |block: Block| {
            let (Op::Arm(arm), &[branch]) =
                (graph.op(cfg.head(block)), graph.inputs(cfg.head(block)))
            else {
                return None;
            };
            matches!(graph.op(branch), Op::If(_)).then(|| (graph.input(branch, 1), arm == 0))
        };
        let own = earlier.take(MAX_LOOK_BACK).take_while(|&block| block != cfg.dominator(join));
        Self { graph, region: cfg.head(join), edge, tests: own.filter_map(test).collect() }
    }

    /// What a value of the join's block can be on this path.
    fn ty(&self, mut value: Node, depth: u32) -> Type {
        let graph = self.graph;
        let mut ty = graph.ty(value);
        match (graph.op(value), graph.inputs(value)) {
            (Op::Phi, inputs) if inputs[0] == self.region => {
                value = inputs[self.edge + 1];
                ty = graph.ty(value);
            }
            (op, inputs @ [_, ..]) if op.is_floating() && depth > 0 => {
                ty = result_type(op, |at| self.ty(inputs[at], depth - 1));
            }
            _ => {}
        }
        let learnt = self.tests.iter().filter_map(|&test| self.implied(test, value, ty.range()));
        learnt.fold(ty, |ty, range| ty.refine(ty.with_range(range)))
    }

    /// What the outcome of a test says of a value.
    fn implied(&self, (condition, held): (Node, bool), value: Node, known: Range) -> Option<Range> {
        if condition == value {
            return Some(if held { Range::NONZERO } else { Range::exactly(0) });
        }
        let op = Some(self.graph.op(condition)).filter(|op| matches!(op, Op::Eq | Op::Ne))?;
        let (_, constant) =
            self.graph.as_binary_with_int(condition, op).filter(|it| it.0 == value)?;
        if held == (op == Op::Eq) {
            Some(Range::exactly(constant))
        } else {
            known.without(constant)
        }
    }
}
