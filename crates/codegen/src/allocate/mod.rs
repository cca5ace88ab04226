//! Register allocation, in one walk over the blocks.
//!
//! Each value gets a register where it is made, and loses it when another needs it sooner (Belady's
//! rule, as in Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs",
//! 2009). A join takes over the registers of its likeliest way in, a loop's header gives them to
//! what the loop uses most, and moves on the edges make all agree. Cold blocks have no say.
//!
//! Code comes in, and the result goes out, in the terms of `regalloc2`, whose checker proves each
//! allocation right in tests.

mod edges;
mod instructions;
mod joins;
mod liveness;
mod places;
mod scan;
mod shuffle;
mod slots;
mod walk;

use std::ops::Range;

use regalloc2::{Operand, Output};
use seaway_opt::{Block, Cfg};

use crate::backend::Registers;
use crate::code::CodeBlock;

/// What allocation needs to know of a function.
pub(crate) struct Flow<'a> {
    pub cfg: &'a Cfg,
    pub blocks: &'a [CodeBlock],
    /// For each instruction its operands, and whether it is a call.
    pub instructions: Vec<(&'a [Operand], bool)>,
    pub value_count: usize,
    /// How many words of the frame a value from a float register needs.
    pub float_words: usize,
}

impl Flow<'_> {
    fn block(&self, block: Block) -> &CodeBlock {
        &self.blocks[block.as_u32() as usize]
    }

    /// The instructions from the first of one block to the last of another.
    fn span(&self, first: Block, last: Block) -> Range<u32> {
        self.block(first).instructions.start..self.block(last).instructions.end
    }
}

pub(crate) fn allocate(flow: &Flow<'_>, registers: &Registers) -> Output {
    let liveness = liveness::Liveness::new(flow, places::Set::of(registers.caller_saved));
    let mut walk = walk::Walk::new(flow, liveness, registers);
    flow.cfg.order().for_each(|block| walk.visit(block));
    walk.mend_edges();
    slots::finish(walk)
}
