//! Reads a packet's fields whole: one check for neighbouring bytes, and then one load.

use rustc_hash::FxHashMap;
use seaway_ir::{Access, Graph, Node, Op, Range, Rewriter, Scalar};
use seaway_opt::{Cfg, JoinedBytes, Schedule};

use super::Hook;
use super::memory::{Memory, Pointer};

/// Sums of indexes in this range do not wrap.
const NATURAL: Range = Range::new(0, 1 << 60);

/// An index as a value, unless it is a constant, and what is added to that.
pub(super) fn parts(graph: &Graph, index: Node) -> (Option<Node>, i64) {
    let (base, offset) = graph.as_offset(index);
    graph.as_int(index).map_or((Some(base), offset), |constant| (None, constant))
}

/// All traps have one verdict. So among checks with no effect between them, the one of the highest
/// index can stand for those that differ by a constant.
pub(super) fn merge_checks(rewriter: &mut Rewriter<'_>) {
    let mut earlier = FxHashMap::default();
    for check in Cfg::new(rewriter.graph).controls {
        let graph = &mut *rewriter.graph;
        let (Op::Check(_), &[_, index, limit]) = (graph.op(check), graph.inputs(check)) else {
            earlier.clear();
            continue;
        };
        let (base, offset) = parts(graph, index);
        if !NATURAL.contains(offset) || base.is_some_and(|base| !graph.range(base).within(NATURAL))
        {
            continue;
        }
        let first = *earlier.entry((base, limit)).or_insert(check);
        if first != check {
            if offset > parts(graph, graph.input(first, 1)).1 {
                graph.set_input(first, 1, index);
            }
            rewriter.bypass(check);
        }
    }
    rewriter.settle();
}

/// Only a packet's bytes are joined, since the stack allows no access that is not aligned.
pub(super) fn combine_loads(rewriter: &mut Rewriter<'_>, is_big_endian: bool, hook: Hook) {
    // Each value is met before its parts.
    let schedule = Schedule::new(rewriter.graph);
    for &root in schedule.cfg.order().flat_map(|block| schedule.nodes(block)).rev() {
        let graph = &mut *rewriter.graph;
        if !matches!(graph.op(root), Op::Or | Op::Add) || graph.use_count(root) == 0 {
            continue;
        }
        let Some(bytes) = JoinedBytes::of(graph, root) else { continue };
        let pointer = Pointer::of(graph, graph.input(bytes.first, 1));
        let is_socket = hook == Hook::Socket;
        if pointer.is_none_or(|it| it.memory != Memory::Packet) || is_socket && bytes.count == 8 {
            continue;
        }
        graph.place_at(bytes.first);
        let access = Access { scalar: Scalar::unsigned(bytes.count.ilog2() as u8), ..bytes.access };
        let inputs = graph.inputs(bytes.first).to_vec();
        let mut word = graph.make(Op::Load(access), &inputs);
        // A socket filter's loads are big-endian on any machine.
        if bytes.is_big_endian != (is_big_endian || is_socket) {
            if bytes.count == 2 {
                test_unswapped(rewriter, root, word);
            }
            let swapped = rewriter.graph.make(Op::ByteSwap, &[word]);
            word = rewriter.graph.make_with_int(Op::Shr, swapped, 64 - 8 * bytes.count);
        }
        rewriter.replace(root, word);
        rewriter.settle_all_but_phis();
    }
    rewriter.settle();
}

/// Swaps the constants that a field of two bytes is tested by, in place of the field.
fn test_unswapped(rewriter: &mut Rewriter<'_>, field: Node, unswapped: Node) {
    for user in Vec::from_iter(rewriter.graph.users(field)) {
        let graph = &mut *rewriter.graph;
        let op = graph.op(user);
        let only_tests = |test: Node| {
            matches!(graph.op(test), Op::If(_))
                || graph.as_binary_with_int(test, Op::Eq) == Some((user, 0))
        };
        if (matches!(op, Op::Eq | Op::Ne) || op == Op::And && graph.users(user).all(only_tests))
            && let Some(Ok(constant)) = graph.as_int(graph.input(user, 1)).map(u16::try_from)
        {
            graph.place_at(user);
            let test = graph.make_with_int(op, unswapped, constant.swap_bytes().into());
            rewriter.replace(user, test);
        }
    }
}
