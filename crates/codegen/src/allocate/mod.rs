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
mod flow;
mod instructions;
mod joins;
mod liveness;
mod places;
mod scan;
mod shuffle;
mod slots;
mod walk;

use regalloc2::{Allocation, Output};
use seaway_opt::Cfg;

use crate::backend::{Backend, Registers};
use crate::code::Code;
use flow::Flow;

pub(crate) fn allocate<B: Backend>(code: &Code<B>, cfg: &Cfg, registers: &Registers) -> Output {
    let mut output = Output::default();
    // An operand that names no value keeps the register that it has.
    for instruction in &code.instructions {
        output.inst_alloc_offsets.push(output.allocs.len() as u32);
        output.allocs.extend(code.operands_of(instruction).iter().map(|operand| {
            operand.as_fixed_nonallocatable().map_or(Allocation::none(), Allocation::reg)
        }));
    }
    allocate_flow(&Flow::new(code, cfg), registers, &mut output);
    output
}

fn allocate_flow(flow: &Flow<'_>, registers: &Registers, output: &mut Output) {
    let liveness = liveness::Liveness::new(flow, places::Set::of(registers.caller_saved));
    let mut walk = walk::Walk::new(flow, liveness, registers, &mut output.allocs);
    flow.cfg.order().for_each(|block| walk.visit(block));
    walk.mend_edges();
    (output.edits, output.num_spillslots) = slots::finish(walk);
}
