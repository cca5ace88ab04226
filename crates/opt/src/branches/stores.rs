//! If-conversion of a test of loaded values whose arms both store to one place, as a merge has.
//!
//! One store of a choice runs in their stead. Nothing is read that the test had not read. If the
//! arms' checks would blame different lines, a guard leads to the old branch, which then traps.

use seaway_ir::{Graph, Hint, Node, Op};

use super::fork;
use super::selects::{MAX_COST, MAX_EDGES, own_cost};
use crate::{Block, Cfg, Machine, Values};

/// The most nodes of the two arms that are computed ahead of the test.
const MAX_MOVED: usize = 16;

/// Says whether it did, and the graph must be pruned.
pub(crate) fn merge_stores(graph: &mut Graph, cfg: &Cfg, machine: &Machine) -> bool {
    let inner = cfg.loops.values().filter(|info| info.is_innermost && machine.has_select);
    let blocks = inner.flat_map(|info| info.blocks());
    let diamonds: Vec<_> =
        blocks.filter_map(|block| Some((block, sides(graph, cfg, block)?))).collect();
    if diamonds.is_empty() {
        return false;
    }
    let (values, mut has_changed) = (Values::new(graph, cfg), false);
    for (block, sides) in diamonds {
        let mut merger = Merger { graph, cfg, values: &values, block, allowance: MAX_MOVED };
        has_changed |= merger.merge(sides).is_some();
    }
    has_changed
}

/// The two blocks after a test that each check, store and go on to the same join.
fn sides(graph: &Graph, cfg: &Cfg, block: Block) -> Option<[Block; 2]> {
    let (Op::If(Hint::Even), &[then, otherwise]) =
        (graph.op(cfg.tail(block)), &cfg.blocks[block].successors[..])
    else {
        return None;
    };
    let side = |arm: Block| {
        // After `a || b`, the block that stores has another way in.
        let side = match (cfg.controls_of(arm), &cfg.blocks[arm].successors[..]) {
            ([_], &[shared]) if shared > arm && graph.phis(cfg.head(shared)).next().is_none() => {
                shared
            }
            _ => arm,
        };
        let [_, checks @ .., store] = cfg.controls_of(side) else { return None };
        let Op::Store(access) = graph.op(*store) else { return None };
        let only_checks = checks.iter().all(|&check| matches!(graph.op(check), Op::Check(_)));
        (only_checks && access.kind.is_general()).then_some(side)
    };
    let (a, b) = (side(then)?, side(otherwise)?);
    let test = graph.input(cfg.tail(block), 1);
    let is_on_data = graph.op(test).is_floating()
        && graph.inputs(test).iter().any(|&operand| matches!(graph.op(operand), Op::Load(_)));
    let is_alike = graph.op(cfg.tail(a)) == graph.op(cfg.tail(b))
        && cfg.blocks[a].successors == cfg.blocks[b].successors;
    let join = &cfg.blocks[*cfg.blocks[a].successors.first()?];
    (is_on_data && is_alike && a != b && join.predecessors.len() <= MAX_EDGES).then_some([a, b])
}

struct Merger<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    values: &'a Values,
    /// The block that ends with the test.
    block: Block,
    allowance: usize,
}

/// What one side does, in values that are known before the test.
struct Side {
    /// Those that have not passed already, each with its value and its limit.
    checks: Vec<(Node, [Node; 2])>,
    address: [Node; 2],
    /// What it stores, and then what it gives each phi of the join.
    results: Vec<Node>,
}

impl Merger<'_> {
    fn merge(&mut self, sides: [Block; 2]) -> Option<()> {
        let join = self.cfg.head(self.cfg.blocks[sides[0]].successors[0]);
        let phis: Vec<Node> = self.graph.phis(join).collect();
        let (a, b) = (self.side(sides[0], &phis)?, self.side(sides[1], &phis)?);
        let (graph, mut cost) = (&*self.graph, 0);
        for (&x, &y) in a.results.iter().zip(&b.results).filter(|(x, y)| x != y) {
            if !graph.kind(x).is_general() {
                return None;
            }
            cost += 1 + own_cost(graph, x, 0) + own_cost(graph, y, 0);
        }
        let check_alike =
            a.checks.iter().map(|check| check.1).eq(b.checks.iter().map(|check| check.1));
        (a.address == b.address && check_alike && cost <= MAX_COST)
            .then(|| self.rewire([a, b], self.cfg.tail(sides[0]), join, &phis))
    }

    /// Gives the join a new way in, through one store.
    fn rewire(&mut self, [a, b]: [Side; 2], store: Node, join: Node, phis: &[Node]) {
        let (graph, branch) = (&mut *self.graph, self.cfg.tail(self.block));
        let (mut control, test) = (graph.input(branch, 0), graph.input(branch, 1));
        let blame = |graph: &Graph, check| (graph.op(check), graph.line(check));
        let mut failures = Vec::new();
        for (&(check, [value, limit]), &(other, _)) in a.checks.iter().zip(&b.checks) {
            graph.place_at(check);
            if blame(graph, check) == blame(graph, other) {
                control = graph.add_control(graph.op(check), &[control, value, limit]);
            } else {
                let passes = graph.make(Op::Below, &[value, limit]);
                failures.push(fork(graph, &mut control, passes, Hint::Likely));
            }
        }
        graph.place_at(branch);
        let old_way = graph.add_control(Op::Region, &failures);
        graph.set_input(branch, 0, old_way);

        let choose = |(&x, &y)| if x == y { x } else { graph.make(Op::Select, &[test, x, y]) };
        let chosen: Vec<Node> = a.results.iter().zip(&b.results).map(choose).collect();
        let stored =
            graph.add_control(graph.op(store), &[control, a.address[0], a.address[1], chosen[0]]);
        for (&node, &input) in [join].iter().chain(phis).zip([stored].iter().chain(&chosen[1..])) {
            graph.set_inputs(node, &[graph.inputs(node), &[input]].concat());
        }
    }

    fn side(&mut self, side: Block, phis: &[Node]) -> Option<Side> {
        let cfg = self.cfg;
        let [_, own_checks @ .., store] = cfg.controls_of(side) else { return None };
        let mut checks = Vec::new();
        for &check in own_checks {
            let operands = self.operands(check, side)?;
            let has_passed = |&earlier: &Node| {
                matches!(self.graph.op(earlier), Op::Check(_))
                    && self.graph.inputs(earlier)[1..] == operands
            };
            if !self.lead_up().iter().any(has_passed) {
                checks.push((check, operands));
            }
        }
        let given = phis.iter().map(|&phi| (phi, cfg.blocks[side].edge + 1));
        let result = |(user, index)| self.early(self.graph.input(user, index), side);
        let results = [(*store, 3)].into_iter().chain(given).map(result).collect::<Option<_>>()?;
        Some(Side { checks, address: self.operands(*store, side)?, results })
    }

    /// The two inputs after a node's control, as they are before the test.
    fn operands(&mut self, node: Node, side: Block) -> Option<[Node; 2]> {
        let [first, second] = [1, 2].map(|index| self.graph.input(node, index));
        Some([self.early(first, side)?, self.early(second, side)?])
    }

    /// The last control nodes before the test, after all of which memory is the same.
    fn lead_up(&self) -> &[Node] {
        let [all @ .., _] = self.cfg.controls_of(self.block) else { return &[] };
        let is_check = |&&node: &&Node| matches!(self.graph.op(node), Op::Check(_));
        let checks = all.iter().rev().take(MAX_MOVED).take_while(is_check).count();
        &all[all.len().saturating_sub(checks + 1)..]
    }

    /// A value of one side, as one that is known before the test.
    fn early(&mut self, value: Node, side: Block) -> Option<Node> {
        let (op, place) = (self.graph.op(value), self.values.place(value));
        let positions = &self.cfg.blocks[side].positions;
        if place < positions.start {
            return Some(value);
        }
        self.allowance = self.allowance.checked_sub(1).filter(|_| place + 1 < positions.end)?;
        if op.is_floating() {
            let inputs = self.graph.inputs(value).to_vec().into_iter();
            let inputs: Vec<Node> =
                inputs.map(|input| self.early(input, side)).collect::<Option<_>>()?;
            self.graph.place_at(value);
            return Some(self.graph.make(op, &inputs));
        }
        let [base, index] = matches!(op, Op::Load(_)).then(|| self.operands(value, side))??;
        self.known_load(op, base, index)
    }

    /// A load that has run before the test already, or that cannot fail there.
    fn known_load(&mut self, load: Op, base: Node, index: Node) -> Option<Node> {
        let (graph, lead_up) = (&*self.graph, self.lead_up());
        let is_same =
            |&other: &Node| graph.op(other) == load && graph.inputs(other)[1..] == [base, index];
        let same = lead_up.iter().flat_map(|&control| graph.users(control)).find(is_same);
        let is_safe = matches!(load, Op::Load(access) if access.is_speculatable())
            && graph.range(base).nonzero;
        let control = *lead_up.last()?;
        same.or_else(|| is_safe.then(|| self.graph.make(load, &[control, base, index])))
    }
}
