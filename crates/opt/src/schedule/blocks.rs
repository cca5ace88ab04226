//! The block of each value.
//!
//! A floating value goes as late as its uses allow, and then out of loops while that makes it run
//! less often (Click, "Global Code Motion / Global Value Numbering", 1995). Value numbering also
//! joins equal expressions of different branches, and so would have them computed before the branch,
//! on paths that need none. Those are split again.

use cranelift_entity::packed_option::PackedOption;
use seaway_ir::{Graph, Node, Op, Use};
use smallvec::SmallVec;

use super::is_literal;
use crate::{Block, Cfg, Frequencies, LoopInfo, Values};

/// A value that would sink past more control nodes than this may stay where it was made.
const FAR: u32 = 48;
/// Nothing leaves a loop of more blocks than this, since it would only wait in memory all through.
const MAX_LOOP_BLOCKS: u32 = 1000;
/// Copies of a value must run at most this share of the times that it would, to pay for their size.
const MAX_SHARE: f32 = 0.9;

/// Places values, each after all its users.
pub(super) struct Placer<'a> {
    cfg: &'a Cfg,
    frequencies: &'a Frequencies,
    /// Until a value's own turn, this holds the nearest dominator of the uses seen so far.
    pub homes: Vec<PackedOption<Block>>,
    /// Whether none of those uses is in that block itself.
    is_spread: Vec<bool>,
}

impl<'a> Placer<'a> {
    pub fn new(graph: &Graph, cfg: &'a Cfg, frequencies: &'a Frequencies, values: &Values) -> Self {
        let homes = vec![PackedOption::default(); graph.capacity()];
        let mut placer = Self { cfg, frequencies, homes, is_spread: vec![false; graph.capacity()] };
        for &control in graph.controls() {
            if let (position @ 1.., [_, operands @ ..]) =
                (values.place(control), graph.inputs(control))
                && !matches!(graph.op(control), Op::Region)
            {
                for &value in operands {
                    placer.note_use(graph, value, cfg.block_at(position));
                }
            }
        }
        for &(block, phi) in &values.phis {
            placer.note_use(graph, phi, block);
            for (&value, &from) in
                graph.inputs(phi)[1..].iter().zip(&cfg.blocks[block].predecessors)
            {
                placer.note_use(graph, value, from);
            }
        }
        placer
    }

    #[inline]
    fn note_use(&mut self, graph: &Graph, value: Node, block: Block) {
        let home = &mut self.homes[value.number()];
        let is_spread = &mut self.is_spread[value.number()];
        match home.expand() {
            None if is_literal(graph, value) => {}
            Some(other) if other != block => {
                let common = self.cfg.common_dominator(other, block);
                *is_spread = common != block && (common != other || *is_spread);
                *home = common.into();
            }
            _ => {
                *is_spread = false;
                *home = block.into();
            }
        }
    }

    pub fn place(&mut self, graph: &Graph, values: &Values, value: Node) {
        let Some(late) = self.homes[value.number()].expand() else { return };
        let op = graph.op(value);
        let early = values.place(value);
        let can_move = match op {
            Op::Load(access) => access.class.is_invariant(),
            _ => !op.is_pinned() || op == Op::Pin,
        };
        let block = match self.cfg.block_at(early) {
            first if first == late || !can_move => first,
            first => self.near_inputs(graph, value, early, self.hoisted(first, late)),
        };
        self.settle(graph, value, block);
    }

    fn settle(&mut self, graph: &Graph, value: Node, block: Block) {
        self.homes[value.number()] = block.into();
        let op = graph.op(value);
        if op != Op::Phi {
            for &input in &graph.inputs(value)[op.is_pinned().into()..] {
                self.note_use(graph, input, block);
            }
        }
    }

    /// Gives each branch that needs a value a copy, if together they run less often than it would.
    pub fn sink(&mut self, graph: &mut Graph, values: &mut Values, value: Node) {
        let (true, Some(late)) =
            (self.is_spread[value.number()], self.homes[value.number()].expand())
        else {
            return;
        };
        if !graph.op(value).is_floating() {
            return;
        }
        let cfg = self.cfg;
        let first = cfg.block_at(values.place(value));
        let needed = |edge: Use| Some((self.hoisted(first, self.block_of(graph, edge)?), edge));
        let mut uses: SmallVec<[(Block, Use); 8]> = graph.uses(value).filter_map(needed).collect();
        uses.sort_by_key(|&(block, _)| cfg.preorder(block));
        let mut roots = SmallVec::<[Block; 8]>::new();
        for &(block, _) in &uses {
            if roots.last().is_none_or(|&root| !cfg.dominates(root, block)) {
                roots.push(block);
            }
        }
        let total: f32 = roots.iter().map(|&root| self.frequencies[root]).sum();
        if roots.len() < 2 || total > MAX_SHARE * self.frequencies[self.hoisted(first, late)] {
            return;
        }
        graph.place_at(value);
        let inputs = SmallVec::<[Node; 3]>::from_slice(graph.inputs(value));
        let mut uses = uses.into_iter().skip_while(|it| cfg.dominates(roots[0], it.0)).peekable();
        for &root in &roots[1..] {
            let copy = graph.add_typed(graph.op(value), &inputs, graph.ty(value));
            values.add_copy(value);
            self.homes.push(None.into());
            self.is_spread.push(false);
            self.settle(graph, copy, root);
            while let Some((_, edge)) = uses.next_if(|it| cfg.dominates(root, it.0)) {
                graph.set_input(edge.user, edge.index, copy);
            }
        }
        self.homes[value.number()] = roots[0].into();
    }

    /// The block in which an edge needs its value, unless its user is not needed itself.
    fn block_of(&self, graph: &Graph, Use { user, index }: Use) -> Option<Block> {
        match graph.op(user) {
            op if op.is_control() => Some(self.cfg.block_of(user)),
            Op::Phi => {
                let join = self.cfg.block_of(graph.input(user, 0));
                self.cfg.blocks[join].predecessors.get(index - 1).copied()
            }
            _ => self.homes[user.number()].expand(),
        }
    }

    /// The rarest of a block and those before the loops around it, but none above `first`.
    fn hoisted(&self, first: Block, late: Block) -> Block {
        let cfg = self.cfg;
        debug_assert!(cfg.dominates(first, late), "a value is used where it is not defined");
        let mut best = late;
        let mut block = late;
        while let Some(id) = cfg.blocks[block].in_loop {
            let LoopInfo { header, last, .. } = cfg.loops[id];
            if header <= first || last.as_u32() - header.as_u32() >= MAX_LOOP_BLOCKS {
                break;
            }
            block = cfg.dominator(header);
            if self.frequencies[block] < self.frequencies[best] {
                best = block;
            }
        }
        best
    }

    /// Sinking a value that ends the lives of its inputs would keep them all in registers.
    fn near_inputs(&self, graph: &Graph, value: Node, early: u32, best: Block) -> Block {
        let cfg = self.cfg;
        let first = cfg.block_at(early);
        let suits = |block| self.frequencies[block] <= 2.0 * self.frequencies[best];
        let operands = || graph.inputs(value).iter().filter(|&&input| !is_literal(graph, input));
        if cfg.blocks[best].positions.start <= early + FAR
            || !graph.op(value).is_floating()
            || operands().count() < 2
            || operands().all(|&input| graph.use_count(input) > 1)
        {
            return best;
        }
        let made_in = cfg.common_dominator(birthplace(graph, cfg, value), best);
        let nearer = [made_in, first].into_iter();
        nearer.filter(|&block| cfg.dominates(first, block)).find(|&it| suits(it)).unwrap_or(best)
    }
}

/// The block that was being built when a value was made, as far as the nodes' numbers tell.
fn birthplace(graph: &Graph, cfg: &Cfg, value: Node) -> Block {
    let older = &graph.controls()[..graph.controls().partition_point(|&control| control < value)];
    let newest =
        older.iter().rev().take(FAR as usize).find(|&&control| !graph.op(control).is_dead());
    newest.map_or(Cfg::ENTRY, |&control| cfg.block_of(control))
}
