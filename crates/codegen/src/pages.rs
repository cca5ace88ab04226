//! Keeps a function that repeats, by a loop or by calling itself, within one page of memory.
//!
//! An emulator joins the blocks that it has translated only within a page, and looks up the target
//! of each jump to another. Under qemu a loop across two takes up to three times as long. The price
//! is padding that never runs, and a section that is aligned to a page. So that a program pays the
//! latter once, only the module with its `main` is laid out so.

use seaway_ir::{Callee, FunctionId, Graph, Linkage, Module, Op};
use seaway_opt::Cfg;

/// No page is smaller.
pub(crate) const PAGE: usize = 4096;

pub(crate) fn is_program(module: &Module) -> bool {
    module.functions.values().any(|it| it.linkage == Linkage::Export && it.name == "main")
}

pub(crate) fn repeats(id: FunctionId, graph: &Graph, cfg: &Cfg) -> bool {
    let calls_itself =
        |&node| matches!(graph.op(node), Op::Call(Callee::Function(callee), _) if callee == id);
    !cfg.loops.is_empty() || cfg.controls.iter().any(calls_itself)
}

/// The padding that keeps so many bytes from crossing into the next page, if they began at an offset.
pub(crate) fn padding(offset: usize, size: usize) -> usize {
    let room = offset.wrapping_neg() % PAGE;
    if room < size { room } else { 0 }
}
