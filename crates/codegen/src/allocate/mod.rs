//! Register allocation, in one walk over the blocks.
//!
//! Each value gets a register where it is made, and loses it when another needs it sooner (Belady's
//! rule, as in Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs",
//! 2009). A join takes over the registers of its likeliest way in, a loop's header gives them to
//! what the loop uses most, and moves on the edges make all agree. Cold blocks have no say.
//!
//! Operands are written in the terms of `regalloc2`, whose checker proves each allocation right in
//! tests.

#[cfg(feature = "checker")]
mod check;
mod edges;
mod flow;
mod instructions;
mod joins;
mod liveness;
mod places;
mod scan;
mod shuffle;
mod slots;
mod walk;

use regalloc2::{PReg, PRegSet};
use seaway_opt::Cfg;

use crate::backend::{Backend, Location, Registers};
use crate::code::Code;
#[cfg(feature = "checker")]
pub(crate) use check::check;
use flow::Flow;

pub(crate) struct Allocation {
    /// One for each operand of the code.
    pub registers: Vec<PReg>,
    /// All that the code may change, and perhaps some more that a callee is free to.
    pub used: PRegSet,
    /// In the order in which they run.
    pub copies: Vec<Transfer>,
    /// The room for the arguments of calls and then for spilled values.
    pub frame_bytes: u32,
}

/// A copy that comes just before the instruction of some number.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub before: u32,
    pub from: Location,
    pub to: Location,
}

pub(crate) fn allocate<B: Backend>(code: &Code<B>, cfg: &Cfg, registers: &Registers) -> Allocation {
    let spills_at = code.argument_bytes.unwrap_or(0).next_multiple_of(16);
    allocate_flow(&Flow::new(code, cfg), registers, spills_at)
}

fn allocate_flow(flow: &Flow<'_>, registers: &Registers, spills_at: u32) -> Allocation {
    let liveness = liveness::Liveness::new(flow, places::Set::of(registers.caller_saved));
    let mut walk = walk::Walk::new(flow, liveness, registers);
    flow.cfg.order().for_each(|block| walk.visit(block));
    walk.mend_edges();
    slots::finish(walk, spills_at)
}
