//! Which blocks are written where.
//!
//! Cold blocks go last, and blocks that only jump are skipped. A jump to a short block that ends
//! in a branch becomes a copy of that block, which moves a loop's test to its bottom. If the test
//! is there already, the few moves that follow it go to the top.

use cranelift_entity::EntityRef;
use regalloc2::PReg;
use seaway_opt::{Block, Cfg, LoopInfo};

use super::{Emitter, Item};
use crate::backend::Backend;
use crate::code::Action;

/// The most instructions that are copied to save a jump, in a loop and elsewhere.
const MAX_COPIED_IN_LOOP: usize = 10;
const MAX_COPIED: usize = 3;
/// The most that go from the end of a loop to its top.
const MAX_LATCH: usize = 6;

impl<'a, B: Backend> Emitter<'a, B> {
    pub(super) fn contents(&self, block: Block) -> impl Iterator<Item = Item> + use<'a, B> {
        let mut instructions = self.code.blocks[block.index()].instructions.clone();
        let mut copies = &self.allocation.copies[self.first_copies[block.index()]..];
        std::iter::from_fn(move || match copies {
            [copy, rest @ ..] if copy.before == instructions.start && !instructions.is_empty() => {
                copies = rest;
                Some(Item::Copy(*copy))
            }
            _ => instructions.next().map(Item::Instruction),
        })
    }

    pub(super) fn find_targets(&mut self) {
        self.targets = self.cfg.order().collect();
        for (block, info) in self.cfg.blocks.iter().skip(1).rev() {
            // A block that is jumped back to stays, so that no cycle vanishes.
            let is_cycle_head = info.predecessors.iter().any(|&from| from >= block);
            if let (&[next], false) = (&info.successors[..], is_cycle_head)
                && self.contents(block).nth(1).is_none()
            {
                self.targets[block.index()] = self.target(next);
            }
        }
    }

    pub(super) fn target(&self, block: Block) -> Block {
        self.targets[block.index()]
    }

    /// The blocks that are written, in order.
    pub(super) fn order(&self) -> Vec<Block> {
        let mut order: Vec<Block> =
            self.cfg.order().filter(|&block| self.target(block) == block).collect();
        order.sort_by_key(|&block| {
            let info = &self.cfg.blocks[block];
            let around = info.in_loop.map(|id| self.cfg.loops[id]);
            let led = around.filter(|around| around.last == block && self.starts_at_latch(around));
            (info.is_cold, led.map_or(block, |around| around.header), led.is_none())
        });
        order
    }

    /// Whether a loop's last block stands before its header, which saves a jump in each iteration.
    fn starts_at_latch(&self, info: &LoopInfo) -> bool {
        let latch = &self.cfg.blocks[info.last];
        info.is_innermost
            && self.backend.may_rotate_loops()
            && matches!(latch.predecessors[..], [from] if from.index() + 1 == info.last.index())
            && latch.successors[..] == [info.header]
            && !latch.is_cold
            && self.target(info.last) == info.last
            && self.is_within(info.last, MAX_LATCH)
            && !self.is_copied(info.header)
    }

    fn ending(&self, block: Block) -> &Action<B> {
        &self.code.instructions[self.code.blocks[block.index()].instructions.end as usize - 1]
            .action
    }

    fn is_within(&self, block: Block, limit: usize) -> bool {
        self.code.blocks[block.index()].instructions.len() <= limit
            && self.contents(block).nth(limit).is_none()
    }

    /// Whether a jump to the block is replaced by a copy of it.
    pub(super) fn is_copied(&self, block: Block) -> bool {
        let is_header = self.cfg.loop_headed_by(block).is_some();
        let ends_well = match self.ending(block) {
            Action::Branch(_) => self.cfg.depth(block) > 0,
            Action::Return => self.frame.saved.len() <= MAX_COPIED,
            Action::Table(_) => return self.is_dispatch(block),
            Action::Jump => {
                let next = self.target(self.cfg.blocks[block].successors[0]);
                next < block && !matches!(self.ending(next), Action::Jump) && self.is_copied(next)
            }
            _ => false,
        };
        ends_well
            && self.backend.may_copy_blocks()
            && self.is_within(block, if is_header { MAX_COPIED_IN_LOOP } else { MAX_COPIED })
    }

    /// Whether a block is the switch of an interpreter's loop. With a copy at the end of each
    /// case, the processor predicts the next case from the last.
    pub(super) fn is_dispatch(&self, block: Block) -> bool {
        matches!(self.ending(block), Action::Table(_))
            && self.cfg.depth(block) > 0
            && self.is_within(block, MAX_COPIED_IN_LOOP)
    }

    /// A block and those that surely follow it, for a few steps.
    pub(super) fn straight_from(&self, first: Block) -> impl Iterator<Item = Block> + use<'a, B> {
        let cfg = self.cfg;
        let next = |&block: &Block| {
            <[Block; 1]>::try_from(&cfg.blocks[block].successors[..]).ok().map(|[next]| next)
        };
        std::iter::successors(Some(first), next).take(MAX_COPIED + 1)
    }

    /// The arm of the first branch that returns soon, if it can do so before the frame is made.
    pub(super) fn early_return(&self) -> Option<usize> {
        let is_plain = |register: PReg| !self.frame.saved.contains(&register);
        let needs_no_frame = |block| {
            self.contents(block).all(|item| match item {
                Item::Copy(copy) => {
                    [copy.from, copy.to].iter().all(|end| end.register().is_some_and(is_plain))
                }
                Item::Instruction(inst) => {
                    let action = &self.code.instructions[inst as usize].action;
                    !matches!(
                        action,
                        Action::Call(..)
                            | Action::LoadParam(..)
                            | Action::ParamAddress(_)
                            | Action::StoreArgument(..)
                    ) && self.registers(inst).iter().copied().all(is_plain)
                }
            })
        };
        let returns_soon = |&arm: &Block| {
            let mut path = self.straight_from(arm);
            self.straight_from(arm).any(|block| matches!(self.ending(block), Action::Return))
                && path
                    .all(|block| self.is_within(block, MAX_COPIED_IN_LOOP) && needs_no_frame(block))
        };
        let may_pay = B::MAY_DELAY_FRAME
            && self.backend.may_copy_blocks()
            && !self.frame.saved.is_empty()
            && self.code.slots.is_empty()
            && !self.code.has_alloca
            && matches!(self.ending(Cfg::ENTRY), Action::Branch(_));
        let arms = Some(&self.cfg.blocks[Cfg::ENTRY].successors)
            .filter(|_| may_pay && needs_no_frame(Cfg::ENTRY))?;
        arms.iter().position(returns_soon)
    }

    /// Marks the blocks that inner loops branch back to.
    pub(super) fn loop_tops(&self) -> Vec<bool> {
        let mut is_top = vec![false; self.cfg.blocks.len()];
        for info in self.cfg.loops.values().filter(|info| info.is_innermost) {
            let header = &self.cfg.blocks[info.header];
            let is_rotated = self.is_copied(info.header)
                && header
                    .predecessors
                    .iter()
                    .any(|&from| from > info.header && self.target(from) == from);
            let mut kept = info.blocks().filter(|&block| self.target(block) == block);
            let top = kept.nth(is_rotated.into()).unwrap_or(info.header);
            let top = if self.starts_at_latch(info) { info.last } else { top };
            is_top[top.index()] = !header.is_cold;
        }
        is_top
    }
}
