//! Demanded bits: arithmetic of which only the low half is kept is done in 32 bits.
//!
//! The extensions inside it go, and the rules can then see rotations of words.

use seaway_ir::{Graph, Kind, Node, Op, Scalar};

/// How deep an expression is narrowed.
const MAX_DEPTH: u32 = 32;

/// The same value from narrower arithmetic, if the node cuts a value to 32 bits.
pub(super) fn narrow(graph: &mut Graph, node: Node) -> Option<Node> {
    let (extension, wide) = match (graph.op(node), graph.inputs(node)) {
        (Op::Truncate, &[wide]) => (None, wide),
        (Op::Extend(Scalar::I32), &[wide]) => (Some(Op::SignExtend), wide),
        (Op::Extend(Scalar::U32), &[wide]) => (Some(Op::ZeroExtend), wide),
        (Op::And, &[wide, mask]) if graph.as_int(mask) == Some(u32::MAX.into()) => {
            (Some(Op::ZeroExtend), wide)
        }
        _ => return None,
    };
    (graph.kind(wide) == Kind::I64 && can_narrow(graph, wide)).then(|| {
        graph.place_at(node);
        let low = low_half(graph, wide, MAX_DEPTH);
        extension.map_or(low, |op| graph.make(op, &[low]))
    })
}

/// Whether the low half of a value that has no other use follows from those of its operands.
fn can_narrow(graph: &Graph, value: Node) -> bool {
    let has_small_count =
        || graph.as_int(graph.input(value, 1)).is_some_and(|it| (0..32).contains(&it));
    let fits = |scalar: Scalar| graph.range(graph.input(value, 0)).within(scalar.ty().range());
    graph.use_count(value) == 1
        && match graph.op(value) {
            Op::Extend(scalar) => scalar.bytes() == 4,
            Op::Shl => has_small_count(),
            Op::Shr => has_small_count() && fits(Scalar::U32),
            Op::Sar => has_small_count() && fits(Scalar::I32),
            op => op.associates() || op == Op::Sub,
        }
}

fn low_half(graph: &mut Graph, value: Node, depth: u32) -> Node {
    if depth == 0 || !can_narrow(graph, value) {
        return graph.make(Op::Truncate, &[value]);
    }
    let first = low_half(graph, graph.input(value, 0), depth - 1);
    let second = match graph.op(value) {
        Op::Extend(_) => return first,
        op if op.shifts() => graph.input(value, 1),
        _ => low_half(graph, graph.input(value, 1), depth - 1),
    };
    graph.make(graph.op(value), &[first, second])
}
