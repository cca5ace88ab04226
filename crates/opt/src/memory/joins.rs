//! Splits a phi of fresh objects into phis of their fields, after which the objects can be
//! [replaced by values](super::sroa) too.
//!
//! A *web* is a connected set of phis and selects of references that are only read, tested for null
//! or returned. Its *sources* are its other inputs. A field is read from a source where that enters
//! a phi, so nothing may store to it afterwards.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Access, Facts, Graph, Kind, Node, Op, Rewriter, Type, Use};

use super::alias::{Classes, bucket};
use super::sroa::{is_direct_access, is_null_test, is_small_allocation};
use crate::Cfg;
use crate::calls::Effects;

const MAX_MEMBERS: usize = 64;
/// Each select may double the values that a read needs.
const MAX_SELECTS: usize = 6;
/// How many control nodes are searched for a store to an object from outside.
const MAX_SEARCHED: u32 = 2000;

/// Says whether it did.
pub(crate) fn split_joins(graph: &mut Graph, cfg: &Cfg, effects: &Effects) -> bool {
    let calls = graph.controls().iter().filter(|&&call| is_small_allocation(graph, call));
    let objects = calls.flat_map(|&call| graph.results(call)).map(|(_, object)| object);
    let seeds: Vec<Node> =
        objects.flat_map(|it| graph.users(it)).filter(|&it| is_join(graph, it)).collect();
    let mut seen = FxHashSet::default();
    let mut webs = Vec::new();
    for seed in seeds {
        if !seen.contains(&seed) {
            webs.extend(
                Web::around(graph, seed, &mut seen)
                    .filter(|web| web.is_splittable(graph, cfg, effects)),
            );
        }
    }
    let mut rewriter = Rewriter::new(graph);
    for web in &webs {
        web.split(&mut rewriter);
    }
    rewriter.settle();
    !webs.is_empty()
}

fn is_join(graph: &Graph, node: Node) -> bool {
    matches!(graph.op(node), Op::Phi | Op::Select) && graph.kind(node) == Kind::Ref
}

/// A field, with the type that it has wherever it is read. Without one, that an object is not null.
type Part = Option<(Access, Type)>;

#[derive(Default)]
struct Web {
    members: Vec<Node>,
    sources: Vec<Node>,
    loads: Vec<Node>,
    tests: Vec<Use>,
    returns: Vec<Use>,
}

impl Web {
    fn around(graph: &Graph, seed: Node, seen: &mut FxHashSet<Node>) -> Option<Self> {
        let mut web = Self::default();
        let mut is_whole = true;
        let mut pending = vec![seed];
        while let Some(member) = pending.pop() {
            if !seen.insert(member) {
                continue;
            }
            web.members.push(member);
            for &input in &graph.inputs(member)[1..] {
                if is_join(graph, input) { &mut pending } else { &mut web.sources }.push(input);
            }
            for edge in graph.uses(member) {
                match graph.op(edge.user) {
                    _ if is_join(graph, edge.user) && edge.index > 0 => pending.push(edge.user),
                    Op::Load(_) if is_direct_access(graph, edge) => web.loads.push(edge.user),
                    Op::Return if graph.inputs(edge.user).len() == 2 => web.returns.push(edge),
                    _ if is_null_test(graph, edge) => web.tests.push(edge),
                    _ => is_whole = false,
                }
            }
        }
        let selects = web.members.iter().filter(|&&it| graph.op(it) == Op::Select).count();
        (is_whole && web.members.len() <= MAX_MEMBERS && selects <= MAX_SELECTS).then_some(web)
    }

    fn is_splittable(&self, graph: &Graph, cfg: &Cfg, effects: &Effects) -> bool {
        let is_null = |source: Node| graph.as_int(source) == Some(0);
        let is_private = |source: Node| {
            let is_own = |edge: Use| match graph.op(edge.user) {
                Op::Store(_) => {
                    is_direct_access(graph, edge) && is_first_value(graph, cfg, edge.user)
                }
                _ => is_direct_access(graph, edge) || self.members.contains(&edge.user),
            };
            graph.allocation(source).is_some_and(|call| is_small_allocation(graph, call))
                && graph.uses(source).all(is_own)
        };
        let sources = || self.sources.iter().copied();
        if !self.returns.is_empty() {
            // One object is made at the end, in place of one in each round.
            let is_carried = |&member: &Node| {
                graph.op(member) == Op::Phi
                    && cfg.loop_headed_by(cfg.block_of(graph.input(member, 0))).is_some()
            };
            return sources().all(is_private) && self.members.iter().any(is_carried);
        }
        sources().all(|it| is_null(it) || is_private(it))
            || sources().any(is_private)
                && sources().all(|it| is_null(it) || graph.range(it).nonzero)
                && self.fields_stay(graph, cfg, effects)
    }

    /// Whether nothing may store to the fields that are read, from the first phi to the last load.
    fn fields_stay(&self, graph: &Graph, cfg: &Cfg, effects: &Effects) -> bool {
        let mut classes: Classes = 0;
        for &load in &self.loads {
            let Op::Load(access) = graph.op(load) else { return false };
            if !access.is_speculatable() {
                return false;
            }
            classes |= 1 << bucket(access.class);
        }
        let pinned = self.members.iter().chain(&self.loads).filter(|&&it| graph.op(it).is_pinned());
        let mut first = u32::MAX;
        let mut end = 0;
        for &node in pinned {
            let block = cfg.block_of(graph.input(node, 0));
            let loops =
                std::iter::successors(cfg.blocks[block].in_loop, |&id| cfg.loops[id].parent);
            let (header, last) = loops
                .last()
                .map_or((block, block), |id| (cfg.loops[id].header, cfg.loops[id].last));
            first = first.min(cfg.blocks[header].positions.start);
            end = end.max(cfg.blocks[last].positions.end);
        }
        let is_harmless = |position: u32| {
            let node = cfg.controls[position as usize];
            !cfg.blocks[cfg.block_at(position)].is_irregular
                && (effects.of(graph.op(node)) & classes == 0 || is_first_value(graph, cfg, node))
        };
        end.saturating_sub(first) <= MAX_SEARCHED && (first..end).all(is_harmless)
    }

    fn split(&self, rewriter: &mut Rewriter<'_>) {
        let mut parts = Parts { web: self, phis: FxHashMap::default(), unfilled: Vec::new() };
        let graph = &mut *rewriter.graph;
        let mut replacements = Vec::new();
        for &load in &self.loads {
            // Another web's load may have been its base's only use.
            let Op::Load(access) = graph.op(load) else { continue };
            graph.place_at(load);
            let ty = if access.facts.has(Facts::TYPED) { graph.ty(load) } else { access.ty() };
            let value =
                parts.read(graph, graph.input(load, 1), Some((access, ty)), graph.input(load, 0));
            replacements.push((load, value));
        }
        for &Use { user, index } in &self.tests {
            let is_present = parts.read(graph, graph.input(user, index), None, Graph::START);
            match graph.op(user) {
                Op::If(_) => graph.set_input(user, index, is_present),
                op => replacements.push((user, graph.make_with_int(op, is_present, 0))),
            }
        }
        for &Use { user, index } in &self.returns {
            parts.make_anew(graph, user, index);
        }
        let phis = parts.fill(graph);
        for (old, new) in replacements {
            if !rewriter.graph.op(old).is_dead() {
                rewriter.replace(old, rewriter.graph.resolve(new));
            }
        }
        for phi in phis {
            rewriter.touch(phi);
        }
    }
}

/// Whether a node stores to an object in the block that makes it, before any phi can have it.
fn is_first_value(graph: &Graph, cfg: &Cfg, node: Node) -> bool {
    matches!(graph.op(node), Op::Store(_))
        && graph
            .allocation(graph.input(node, 1))
            .is_some_and(|call| cfg.block_of(call) == cfg.block_of(node))
}

/// The phis that stand for the parts of a web's phis.
struct Parts<'a> {
    web: &'a Web,
    phis: FxHashMap<(Node, Option<Access>), Node>,
    /// Each with its original.
    unfilled: Vec<(Node, Node, Part)>,
}

impl Parts<'_> {
    /// A part of a member or a source, as it is after a control node.
    fn read(&mut self, graph: &mut Graph, object: Node, part: Part, control: Node) -> Node {
        let is_member = self.web.members.contains(&object);
        let ty = part.map_or(Type::BOOL, |(_, ty)| ty);
        match (graph.op(object), part) {
            (Op::Phi, _) if is_member => {
                *self.phis.entry((object, part.map(|it| it.0))).or_insert_with(|| {
                    let phi = graph.add_typed(
                        Op::Phi,
                        &[graph.input(object, 0)],
                        Type::any(ty.kind().unwrap_or(Kind::I64)),
                    );
                    self.unfilled.push((phi, object, part));
                    phi
                })
            }
            (Op::Select, _) if is_member => {
                let [a, b] =
                    [1, 2].map(|arm| self.read(graph, graph.input(object, arm), part, control));
                graph.make(Op::Select, &[graph.input(object, 0), a, b])
            }
            (_, None) => graph.int(graph.as_int(object).is_none().into()),
            (Op::Int(..), Some((access, _))) => graph.constant(access.kind, 0),
            (_, Some((access, ty))) => {
                let zero = graph.int(0);
                graph.add_typed(Op::Load(access), &[control, object, zero], ty)
            }
        }
    }

    /// Makes an exit return a new object that has the fields of the one that it returned.
    fn make_anew(&mut self, graph: &mut Graph, exit: Node, index: usize) {
        let Some(model) = graph.allocation(self.web.sources[0]) else { return };
        let mut fields: Vec<Access> = Vec::new();
        for user in self.web.sources.iter().flat_map(|&source| graph.users(source)) {
            if let Op::Store(access) = graph.op(user)
                && fields.iter().all(|known| known.offset != access.offset)
            {
                fields.push(access);
            }
        }
        graph.place_at(model);
        let before = graph.input(exit, 0);
        let inputs = [&[before], &graph.inputs(model)[1..]].concat();
        let mut control = graph.add_control(graph.op(model), &inputs);
        let object = graph.add_typed(Op::Result(0), &[control], graph.ty(self.web.sources[0]));
        let zero = graph.int(0);
        for access in fields {
            let value =
                self.read(graph, graph.input(exit, index), Some((access, access.ty())), before);
            control = graph.add_control(Op::Store(access), &[control, object, zero, value]);
        }
        graph.set_input(exit, 0, control);
        graph.set_input(exit, index, object);
    }

    fn fill(mut self, graph: &mut Graph) -> Vec<Node> {
        let mut filled = Vec::new();
        while let Some((phi, original, part)) = self.unfilled.pop() {
            let region = graph.input(original, 0);
            let mut inputs = vec![region];
            for edge in 0..graph.inputs(region).len() {
                inputs.push(self.read(
                    graph,
                    graph.input(original, edge + 1),
                    part,
                    graph.input(region, edge),
                ));
            }
            graph.set_inputs(phi, &inputs);
            filled.push(phi);
        }
        filled
    }
}
