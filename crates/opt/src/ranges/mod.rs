//! Optimistic propagation of constants and ranges, which decides branches and drops checks.
//!
//! Blocks are swept in order, and only those found to be reachable count. A loop's phis start as
//! narrow as its entry allows, and the loop is swept again with wider ones until its back edges
//! bring nothing new. What branches and checks establish is kept as [facts](facts).

mod bounds;
mod facts;

use seaway_ir::{Case, Graph, Node, Op, Range, Rewriter, Type, result_type};

use crate::{Block, Cfg, Groups, Loop, Values};
pub use bounds::{LoopBound, loop_bounds};
use facts::Facts;

/// After this many sweeps of a loop, its phis get the types that they had before.
const MAX_SWEEPS: usize = 6;
/// A growing range tries this bound before the integers' own, so that sums of it cannot wrap.
const MODEST: i64 = 1 << 32;

/// What the pass has done.
#[derive(Default)]
pub(crate) struct Changes {
    /// The graph must be pruned.
    pub decided_branches: bool,
    /// Some phi of a loop is now known not to be null, so more loads may leave loops.
    pub found_objects: bool,
}

pub(crate) fn propagate_ranges(graph: &mut Graph, cfg: &Cfg) -> Changes {
    let values = Values::new(graph, cfg);
    let with_block = |&value: &Node| (cfg.block_at(values.place(value)).as_u32(), value);
    let phis =
        Groups::new(cfg.blocks.len(), values.phis.iter().map(|&(at, phi)| (at.as_u32(), phi)));
    let mut phi_numbers = vec![u32::MAX; graph.capacity()];
    (0..).zip(&values.phis).for_each(|(number, (_, phi))| phi_numbers[phi.number()] = number);
    let mut analysis = Analysis {
        graph,
        cfg,
        values: &Groups::new(cfg.blocks.len(), values.list.iter().map(with_block)),
        phis: &phis,
        phi_numbers: &phi_numbers,
        facts: Facts::new(graph, cfg),
        incoming: vec![None; values.phis.len()],
        assumed: vec![None; values.phis.len()],
        is_reached: vec![false; cfg.blocks.len()],
        decisions: Vec::new(),
        has_widened: false,
        is_giving_up: false,
    };
    analysis.is_reached[0] = true;
    let mut blocks = cfg.order();
    while let Some(block) = blocks.next() {
        match cfg.loop_headed_by(block) {
            Some(id) => {
                analysis.settle_loop(id);
                cfg.loops[id].blocks().skip(1).for_each(|_| _ = blocks.next());
            }
            None => analysis.sweep(block),
        }
    }
    let Analysis { incoming, decisions, .. } = analysis;

    let mut changes = Changes::default();
    let mut rewriter = Rewriter::new(graph);
    for (&(_, phi), arriving) in values.phis.iter().zip(incoming) {
        let old = rewriter.graph.ty(phi);
        if let Some(ty) = arriving.map(|ty| old.refine(ty)).filter(|&ty| ty != old) {
            changes.found_objects |= ty.range() == Range::NONZERO;
            rewriter.graph.set_type(phi, ty);
            rewriter.touch(phi);
            rewriter.touch_users(phi);
        }
    }
    for (node, decision) in decisions {
        let Decision::Input(index, value) = decision else {
            rewriter.bypass(node);
            continue;
        };
        let old = rewriter.graph.input(node, index);
        let new = rewriter.graph.constant(rewriter.graph.kind(old).as_int(), value as u64);
        rewriter.graph.set_input(node, index, new);
        [node, old].into_iter().for_each(|node| rewriter.touch(node));
    }
    rewriter.settle();
    changes.decided_branches = crate::prune::has_decided_branch(&rewriter);
    changes
}

enum Decision {
    /// A check always passes.
    Passes,
    /// The input of this number, of a branch or a phi, always has this value there.
    Input(usize, i64),
}

struct Analysis<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    /// By the earliest block in which each can be computed.
    values: &'a Groups<Node>,
    phis: &'a Groups<Node>,
    facts: Facts<'a>,
    /// Where each phi is in the next two tables, which would be large if they held every node.
    phi_numbers: &'a [u32],
    /// For each phi, all that the edges swept so far have brought.
    incoming: Vec<Option<Type>>,
    /// For each phi of a loop, what the sweep takes it to be.
    assumed: Vec<Option<Type>>,
    is_reached: Vec<bool>,
    decisions: Vec<(Node, Decision)>,
    has_widened: bool,
    is_giving_up: bool,
}

impl Analysis<'_> {
    fn settle_loop(&mut self, id: Loop) {
        let phis = self.phis;
        let info = self.cfg.loops[id];
        let all = phis.among(info.header.as_u32()..info.last.as_u32() + 1);
        let of_header = phis.of(info.header.as_u32());
        let mark = self.facts.mark();
        let decided = self.decisions.len();
        let on_entry: Vec<Option<Type>> =
            of_header.iter().map(|&phi| self.incoming[number(self.phi_numbers, phi)]).collect();
        for sweep in 1.. {
            self.has_widened = false;
            self.is_giving_up = sweep == MAX_SWEEPS;
            info.blocks().for_each(|block| self.sweep(block));
            // The old types hold, even if one that arrives by a dead path seems to lie outside them.
            if !self.has_widened || self.is_giving_up {
                break;
            }
            self.facts.forget_since(mark);
            self.decisions.truncate(decided);
            // The header's phis come first.
            for (at, &phi) in all.iter().enumerate() {
                self.incoming[number(self.phi_numbers, phi)] = on_entry.get(at).copied().flatten();
            }
        }
        // What arrives is often less than the widening assumed.
        for &phi in all {
            self.incoming[number(self.phi_numbers, phi)]
                .into_iter()
                .for_each(|ty| self.facts.set_type(phi, ty));
        }
    }

    fn sweep(&mut self, block: Block) {
        let graph = self.graph;
        let cfg = self.cfg;
        let info = &cfg.blocks[block];
        let is_reached = self.is_reached[block.as_u32() as usize] || info.is_irregular;
        self.facts.enter(block);
        for &value in self.values.of(block.as_u32()) {
            let ty = match (graph.op(value), graph.inputs(value)) {
                (Op::Phi, _) => self.phi_type(value, block),
                (op, _) if op.is_pinned() && op != Op::Pin => continue,
                (_, inputs) if inputs.iter().all(|&input| self.facts.is_unchanged(input)) => {
                    continue;
                }
                (op, inputs) => result_type(op, |input| self.facts.ty(inputs[input])),
            };
            self.facts.set_type(value, ty);
        }
        if is_reached {
            cfg.controls_of(block).iter().for_each(|&control| self.visit(control, block));
        }
        if let (true, &[next]) = (is_reached, &info.successors[..]) {
            self.reach(next);
            if !cfg.blocks[next].is_irregular {
                for &phi in self.phis.of(next.as_u32()) {
                    self.deliver(phi, info.edge, next <= block);
                }
            }
        }
    }

    fn phi_type(&mut self, phi: Node, block: Block) -> Type {
        let known = self.graph.ty(phi);
        let Some(&Some(arriving)) = self.incoming.get(number(self.phi_numbers, phi)) else {
            return known;
        };
        if self.cfg.loop_headed_by(block).is_none() {
            return known.refine(arriving);
        }
        let assumed = match self.assumed[number(self.phi_numbers, phi)] {
            _ if self.is_giving_up => known,
            Some(assumed) => widened(assumed, arriving),
            None => self.first_guess(phi, arriving),
        };
        *self.assumed[number(self.phi_numbers, phi)].insert(known.refine(assumed))
    }

    /// A counter will grow, and saying so at once saves sweeps.
    fn first_guess(&self, phi: Node, arriving: Type) -> Type {
        let range = arriving.range();
        let all = self.graph.kind(phi).range();
        let guess = match self.graph.inputs(phi).last().map(|&next| self.graph.as_offset(next)) {
            Some((counter, 1..)) if counter == phi => Range::new(range.lo, all.hi),
            Some((counter, ..=-1)) if counter == phi => Range::new(all.lo, range.hi),
            _ => range,
        };
        arriving.with_range(guess)
    }

    fn deliver(&mut self, phi: Node, edge: usize, is_back_edge: bool) {
        let value = self.graph.input(phi, edge + 1);
        let ty = self.graph.ty(phi).refine(self.facts.type_here(value));
        // `a || b` yields the comparison that it has just branched on.
        if let Some(truth) = ty.range().constant().filter(|_| self.graph.op(value).compares_ints())
        {
            self.decisions.push((phi, Decision::Input(edge + 1, truth)));
        }
        let incoming = &mut self.incoming[number(self.phi_numbers, phi)];
        *incoming = Some(incoming.map_or(ty, |earlier| earlier.union(ty)));
        if let Some(assumed) = self.assumed[number(self.phi_numbers, phi)]
            .as_mut()
            .filter(|assumed| is_back_edge && !assumed.includes(ty))
        {
            *assumed = widened(*assumed, ty);
            self.has_widened = true;
        }
    }

    fn visit(&mut self, control: Node, block: Block) {
        let graph = self.graph;
        let successors = &self.cfg.blocks[block].successors;
        let outcome = match (graph.op(control), graph.inputs(control)) {
            (Op::Arm(arm), &[branch]) if matches!(graph.op(branch), Op::If(_)) => {
                return self.facts.assume(graph.input(branch, 1), arm == 0);
            }
            (Op::Check(_), &[_, value, limit]) => {
                let passes = self.facts.pass_check(value, limit);
                return self.decisions.extend(passes.then_some((control, Decision::Passes)));
            }
            (Op::If(_), &[_, condition]) => {
                self.facts.truth(condition).map(|holds| (i64::from(holds), u32::from(!holds)))
            }
            (Op::Switch(cases), &[_, value]) => self
                .facts
                .type_here(value)
                .range()
                .constant()
                .map(|value| (value, Case::find(&graph.cases[cases], value))),
            _ => return,
        };
        match outcome {
            Some((value, arm)) => {
                self.decisions.push((control, Decision::Input(1, value)));
                self.reach(successors[arm as usize]);
            }
            None => successors.iter().for_each(|&next| self.reach(next)),
        }
    }

    fn reach(&mut self, block: Block) {
        self.is_reached[block.as_u32() as usize] = true;
    }
}

fn number(phi_numbers: &[u32], phi: Node) -> usize {
    phi_numbers[phi.number()] as usize
}

/// A type that holds both, from a short list of bounds so that the sweeps end soon.
fn widened(old: Type, new: Type) -> Type {
    let union = old.union(new);
    let Some(kind) = union.kind().filter(|kind| kind.is_general() && union != old) else {
        return union;
    };
    let old = old.range();
    let both = union.range();
    let all = kind.range();
    let lo = [old.lo, 0, -MODEST].into_iter().find(|&bound| bound <= both.lo).unwrap_or(all.lo);
    let hi = [old.hi, MODEST].into_iter().find(|&bound| bound >= both.hi).unwrap_or(all.hi);
    let range = Range::new(lo.max(all.lo), hi.min(all.hi));
    union.with_range(range.without(0).filter(|_| both.nonzero).unwrap_or(range))
}
