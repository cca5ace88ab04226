//! A switch as the cheapest mix of comparisons, tests of a bit mask and jumps through a table.

use seaway_ir::{Access, AliasClass, Case, Graph, Hint, Module, Node, Op, Range, Scalar, Symbol};

use crate::Machine;

/// A table of jumps pays from this many arms on, if it has no more than this many entries a case.
const MIN_TABLE_ARMS: usize = 5;
const MAX_ENTRIES_A_CASE: u64 = 40;
/// Among fewer neighbouring values than this, a few comparisons are quicker than any such jump.
const MIN_TABLE_SPAN: u64 = 12;
/// With few arms and this many cases, a table gives the arm's number for the comparisons.
const MIN_CLASSIFIED_CASES: usize = 6;

/// Replaces a switch. Each of its arms becomes a region where the new ways to it meet.
pub(super) fn expand(graph: &mut Graph, switch: Node, module: &mut Module, machine: &Machine) {
    let Op::Switch(cases) = graph.op(switch) else { return };
    let arms = graph.arms(switch);
    let control = graph.input(switch, 0);
    let value = graph.input(switch, 1);
    graph.place_at(switch);
    let cases = graph.cases[cases].clone();
    let range = graph.range(value);
    let mut expander = Expander { graph, module, machine, ways: vec![Vec::new(); arms.len()] };
    expander.dispatch(control, value, &cases, range);

    for (arm, ways) in arms.into_iter().zip(expander.ways) {
        graph.set_op(arm, Op::Region);
        graph.set_inputs(arm, &ways);
    }
    graph.remove(switch);
}

struct Expander<'a> {
    graph: &'a mut Graph,
    module: &'a mut Module,
    machine: &'a Machine,
    /// For each arm, the control nodes that lead to it.
    ways: Vec<Vec<Node>>,
}

impl Expander<'_> {
    /// Each call has at most half the cases of the one before, or is the last but one.
    fn dispatch(&mut self, mut control: Node, value: Node, cases: &[Case], range: Range) {
        let clip =
            |case: &Case| Case { lo: case.lo.max(range.lo), hi: case.hi.min(range.hi), ..*case };
        let cases: Vec<Case> =
            cases.iter().map(clip).filter(|case| case.lo <= case.hi && case.arm != 0).collect();
        let (Some(first), Some(last)) = (cases.first(), cases.last()) else {
            return self.ways[0].push(control);
        };
        let mut arms: Vec<u32> = cases.iter().map(|case| case.arm).collect();
        arms.sort_unstable();
        arms.dedup();
        let span = Range::new(first.lo, last.hi);
        let is_dense = span.hi.abs_diff(span.lo) < MAX_ENTRIES_A_CASE * cases.len() as u64;

        let is_wide = span.hi.abs_diff(span.lo) >= MIN_TABLE_SPAN;
        if arms.len() >= MIN_TABLE_ARMS && is_dense && is_wide && self.machine.has_jump_tables {
            let (control, index, table) = self.bounded(control, value, span, range, 256);
            self.jump_table(control, index, &cases, table, &arms);
        } else if arms.len() <= 2 && cases.len() > arms.len() + 1 && span.hi.abs_diff(span.lo) < 64
        {
            let (mut control, index, table) = self.bounded(control, value, span, range, 64);
            for &arm in &arms {
                let members = (table.lo..=table.hi).filter(|&at| Case::find(&cases, at) == arm);
                let mask = self.graph.int(members.fold(0, |mask, at| mask | 1 << (at - table.lo)));
                let shifted = self.graph.make(Op::Shr, &[mask, index]);
                let bit = self.graph.make_with_int(Op::And, shifted, 1);
                control = self.leave_if(control, bit, arm);
            }
            self.ways[0].push(control);
        } else if cases.len() >= MIN_CLASSIFIED_CASES && arms.len() < MIN_TABLE_ARMS && is_dense {
            let (control, index, table) = self.bounded(control, value, span, range, 256);
            self.classify(control, index, &cases, table, &arms);
        } else if cases.len() <= 4 {
            for case in &cases {
                let is_inside = self.is_within(value, Range::new(case.lo, case.hi), range);
                control = self.leave_if(control, is_inside, case.arm);
            }
            self.ways[0].push(control);
        } else {
            let pivot = cases[cases.len() / 2].lo;
            let is_lower = self.graph.make_with_int(Op::Lt, value, pivot);
            let [lower, upper] = self.fork(control, is_lower);
            self.dispatch(lower, value, &cases, Range::new(range.lo, pivot - 1));
            self.dispatch(upper, value, &cases, Range::new(pivot, range.hi));
        }
    }

    /// Sends values outside a table to the default. Gives the control for those inside, their
    /// index, and the values that the table covers: the span or, if that saves work, up to `room`.
    fn bounded(
        &mut self,
        control: Node,
        value: Node,
        span: Range,
        range: Range,
        room: i64,
    ) -> (Node, Node, Range) {
        let table = match Range::new(0, room - 1) {
            small if range.within(small) => Range::new(0, range.hi),
            small if span.within(small) => Range::new(0, span.hi),
            _ => span,
        };
        let offset = self.graph.make_with_int(Op::Sub, value, table.lo);
        let index = self.graph.reinterpret(offset, seaway_ir::Kind::I64);
        let is_inside = self.is_within(value, table, range);
        let [inside, outside] = self.fork(control, is_inside);
        self.ways[0].push(outside);
        (inside, index, table)
    }

    fn jump_table(
        &mut self,
        control: Node,
        index: Node,
        cases: &[Case],
        table: Range,
        arms: &[u32],
    ) {
        let renumber = |case: &Case| Case {
            lo: case.lo - table.lo,
            hi: case.hi - table.lo,
            arm: arms.partition_point(|&arm| arm <= case.arm) as u32,
        };
        let mut cases: Vec<Case> = cases.iter().map(renumber).collect();
        let last = table.hi - table.lo;
        if cases.last().is_some_and(|case| case.hi < last) {
            cases.push(Case { lo: last, hi: last, arm: 0 });
        }
        let cases = self.graph.cases.push(cases);
        let switch = self.graph.add_control(Op::Switch(cases), &[control, index]);
        for (number, &arm) in (0..).zip([0].iter().chain(arms)) {
            self.ways[arm as usize].push(self.graph.add_control(Op::Arm(number), &[switch]));
        }
    }

    fn classify(&mut self, control: Node, index: Node, cases: &[Case], table: Range, arms: &[u32]) {
        let class_of = |at| arms.partition_point(|&arm| arm <= Case::find(cases, at)) as u8;
        let classes =
            self.module.add_bytes((table.lo..=table.hi).map(class_of).collect::<Vec<_>>());
        let classes = self.graph.make(Op::Address(Symbol::Data(classes)), &[]);
        let byte = Access::raw(AliasClass::READ_ONLY, Scalar::U8, 0);
        let class = self.graph.make(Op::Load(byte), &[control, classes, index]);
        let cases: Vec<Case> =
            (1..).zip(arms).map(|(class, &arm)| Case { lo: class, hi: class, arm }).collect();
        self.dispatch(control, class, &cases, Range::new(0, arms.len() as i64));
    }

    /// Whether a value, which is known to lie in `range`, lies in `part`.
    fn is_within(&mut self, value: Node, part: Range, range: Range) -> Node {
        let graph = &mut *self.graph;
        match (part.lo <= range.lo, part.hi >= range.hi) {
            (true, true) => graph.int(1),
            _ if part.lo == part.hi => graph.make_with_int(Op::Eq, value, part.lo),
            (true, false) => graph.make_with_int(Op::Le, value, part.hi),
            _ => {
                let offset = graph.make_with_int(Op::Sub, value, part.lo);
                graph.make_with_int(Op::BelowEq, offset, part.hi.wrapping_sub(part.lo))
            }
        }
    }

    /// Goes to an arm if the condition holds, and gives the control for when it does not.
    fn leave_if(&mut self, control: Node, condition: Node, arm: u32) -> Node {
        let [taken, other] = self.fork(control, condition);
        self.ways[arm as usize].push(taken);
        other
    }

    fn fork(&mut self, control: Node, condition: Node) -> [Node; 2] {
        let branch = self.graph.add_control(Op::If(Hint::Even), &[control, condition]);
        [0, 1].map(|number| self.graph.add_control(Op::Arm(number), &[branch]))
    }
}
