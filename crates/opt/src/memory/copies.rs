//! Copies and fills of a known size, as loads and stores.

use seaway_ir::{
    Access, AliasClass, Builder, Graph, Hint, Kind, Layout, Op, OptLevel, Rewriter, Scalar, Type,
};

use crate::Machine;
use crate::substitute;

/// A copy in more pieces than this is a loop.
const MAX_PIECES: u32 = 16;

/// Says whether there was any.
pub(crate) fn expand_copies(graph: &mut Graph, machine: &Machine) -> bool {
    let mut rewriter = Rewriter::new(graph);
    let mut has_changed = false;
    for at in 0..rewriter.graph.controls().len() {
        let node = rewriter.graph.controls()[at];
        if let Op::Copy(layout) = rewriter.graph.op(node) {
            substitute(&mut rewriter, node, copy_body(layout, machine));
            has_changed = true;
        }
    }
    has_changed
}

/// A function of `to` and `from`, which returns `to`. Unless it is a loop, it reads all before it
/// writes any, so the two may overlap.
pub(crate) fn copy_body(layout: Layout, machine: &Machine) -> Builder {
    let mut build = Builder::new(&[Type::INT; 2], OptLevel::Full);
    let to = build.param(0);
    let from = build.param(1);
    let step = widest(layout, machine);
    let mut done = 0;
    if layout.size / step > MAX_PIECES {
        done = layout.size - layout.size % step;
        let access = piece(0, step);
        let offset = build.variable(Kind::I64);
        let head = build.label();
        build.bind_open(head);
        let at = build.get(offset);
        let value = build.load_indexed(access, from, at);
        build.store_indexed(access, to, at, value);
        let next = build.op_int(Op::Add, at, step.into());
        build.set(offset, next);
        let goes_on = build.op_int(Op::Ne, next, done.into());
        build.goto_if(goes_on, Hint::Even, head);
        build.seal(head);
    }
    let loaded: Vec<_> =
        pieces(done, layout.size, step).map(|access| (access, build.load(access, from))).collect();
    for (access, value) in loaded {
        build.store(access, to, value);
    }
    build.ret(&[to]);
    build
}

/// A function of `to` and a 32-bit integer, whose low byte it stores all over. It returns `to`.
pub(crate) fn fill_body(layout: Layout, machine: &Machine) -> Builder {
    let mut build = Builder::new(&[Type::INT, Type::any(Kind::I32)], OptLevel::Full);
    let to = build.param(0);
    let wide = build.op(Op::ZeroExtend, &[build.param(1)]);
    let byte = build.op_int(Op::And, wide, 0xff);
    let word = build.op_int(Op::Mul, byte, 0x0101_0101_0101_0101);
    for access in pieces(0, layout.size, widest(layout, machine)) {
        build.store(access, to, word);
    }
    build.ret(&[to]);
    build
}

fn widest(layout: Layout, machine: &Machine) -> u32 {
    if machine.has_unaligned_access { 8 } else { layout.align.min(8) }
}

fn pieces(mut start: u32, end: u32, widest: u32) -> impl Iterator<Item = Access> {
    std::iter::from_fn(move || {
        let bytes = widest.min(1 << (end - start).checked_ilog2()?);
        start += bytes;
        Some(piece(start - bytes, bytes))
    })
}

fn piece(offset: u32, bytes: u32) -> Access {
    Access::raw(AliasClass::UNTYPED, Scalar::unsigned(bytes.ilog2() as u8), offset as i32)
}
