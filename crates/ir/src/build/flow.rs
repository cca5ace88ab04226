//! The builder's labels and jumps. Any flow of control can be built, irreducible too.

use std::ops::RangeInclusive;

use cranelift_entity::{EntityRef, EntitySet, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{BasicBlock, Builder, Cursor};
use crate::{Case, Hint, Node, Op, TrapCode};

/// A place to jump to. A label that is jumped to must be bound, once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

#[derive(Default)]
pub(super) struct LabelState {
    /// The jumps that are not yet inputs of the label's region.
    jumps: SmallVec<[Cursor; 2]>,
    /// The label's block, from when it is bound open until it is sealed.
    open: Option<BasicBlock>,
}

/// The blocks of a front end that its first one can reach, in an order to build them in: only
/// cycles jump backward.
pub fn reverse_postorder<B: EntityRef, I: Iterator<Item = B>>(
    count: usize,
    successors: impl Fn(B) -> I,
) -> Vec<B> {
    let mut seen = EntitySet::with_capacity(count);
    let mut order = Vec::with_capacity(count);
    let mut stack = vec![(B::new(0), false)];
    while let Some((block, is_finished)) = stack.pop() {
        if is_finished {
            order.push(block);
        } else if seen.insert(block) {
            stack.push((block, true));
            stack.extend(successors(block).map(|next| (next, false)));
        }
    }
    order.reverse();
    order
}

impl Builder {
    /// Declares a label.
    pub fn label(&mut self) -> Label {
        self.labels.push(LabelState::default())
    }

    /// Places a label that no later code jumps to. Reachable code before it falls into it.
    pub fn bind(&mut self, label: Label) {
        self.goto(label);
        let jumps = std::mem::take(&mut self.labels[label].jumps);
        match jumps[..] {
            [] => {}
            [only] => self.begin_block(&jumps, only.control, false),
            _ => self.begin_region(&jumps, false),
        }
    }

    /// Places a label that later code may jump to, such as the head of a loop.
    pub fn bind_open(&mut self, label: Label) {
        self.goto(label);
        let jumps = std::mem::take(&mut self.labels[label].jumps);
        self.begin_region(&jumps, true);
        self.labels[label].open = self.current_block();
    }

    /// Says that no more jumps to an open label will come. Sealing a loop as soon as it ends
    /// keeps later reads of variables quick.
    pub fn seal(&mut self, label: Label) {
        let Some(block) = self.labels[label].open.take() else { return };
        let jumps = std::mem::take(&mut self.labels[label].jumps);
        let region = self.heads[block.0 as usize];
        let mut inputs = SmallVec::<[Node; 4]>::from_slice(self.graph.inputs(region));
        inputs.extend(jumps.iter().map(|jump| jump.control));
        self.graph.set_inputs(region, &inputs);
        self.blocks.close(block, jumps.iter().map(|jump| jump.block));
        self.fill_lazy_phis(block);
    }

    /// Jumps.
    pub fn goto(&mut self, label: Label) {
        self.labels[label].jumps.extend(self.cursor.take());
    }

    /// Jumps to `then` if the condition is not zero, else to `otherwise`.
    pub fn branch(&mut self, condition: Node, then: Label, otherwise: Label) {
        self.branch_hinted(condition, Hint::Even, then, otherwise);
    }

    /// Like [`branch`](Self::branch), saying which way it usually goes.
    pub fn branch_hinted(&mut self, condition: Node, hint: Hint, then: Label, otherwise: Label) {
        self.fork(Op::If(hint), condition, &[then, otherwise]);
    }

    /// Jumps if the condition is not zero, and else goes on.
    pub fn goto_if(&mut self, condition: Node, hint: Hint, label: Label) {
        let next = self.label();
        self.branch_hinted(condition, hint, label, next);
        self.bind(next);
    }

    /// Jumps to the label of the range that holds `value`. The ranges must not overlap.
    pub fn switch(&mut self, value: Node, cases: &[(RangeInclusive<i64>, Label)], default: Label) {
        let mut targets = vec![default];
        let mut arms = FxHashMap::from_iter([(default, 0)]);
        let mut table = Vec::with_capacity(cases.len());
        for (values, label) in cases.iter().filter(|(_, label)| *label != default) {
            let arm = *arms.entry(*label).or_insert_with(|| {
                targets.push(*label);
                targets.len() as u32 - 1
            });
            table.push(Case { lo: *values.start(), hi: *values.end(), arm });
        }
        if table.is_empty() {
            return self.goto(default);
        }
        let table = self.graph.cases.push(Case::sorted(table));
        self.fork(Op::Switch(table), value, &targets);
    }

    /// Returns. Unless the signature was given, these tell its results.
    pub fn ret(&mut self, results: &[Node]) {
        if self.cursor.is_some() && self.graph.signature.results.is_empty() {
            let kinds = results.iter().map(|&result| self.graph.kind(self.graph.resolve(result)));
            self.graph.signature.results = kinds.map(crate::AbiType::Value).collect();
        }
        self.effect(Op::Return, results);
        self.cursor = None;
    }

    /// Ends the run.
    pub fn trap(&mut self, code: impl Into<TrapCode>) {
        self.effect(Op::Trap(code.into()), &[]);
        self.cursor = None;
    }

    fn fork(&mut self, op: Op, value: Node, targets: &[Label]) {
        self.effect(op, &[value]);
        let Some(Cursor { block, control: branch }) = self.cursor.take() else { return };
        for (arm, &label) in (0..).zip(targets) {
            let control = self.graph.add_control(Op::Arm(arm), &[branch]);
            self.labels[label].jumps.push(Cursor { block, control });
        }
    }

    fn begin_region(&mut self, jumps: &[Cursor], is_open: bool) {
        let inputs: SmallVec<[Node; 4]> = jumps.iter().map(|jump| jump.control).collect();
        let region = self.graph.add_control(Op::Region, &inputs);
        self.begin_block(jumps, region, is_open);
    }

    fn begin_block(&mut self, jumps: &[Cursor], control: Node, is_open: bool) {
        let block = self.blocks.begin(jumps.iter().map(|jump| jump.block).collect(), is_open);
        self.heads.push(control);
        self.cursor = Some(Cursor { block, control });
    }
}
