//! What a register holds above a 32-bit value, so that an extension may need no instruction.

use seaway_ir::{Graph, Kind, Node, Op, Range, Scalar};
use smallvec::SmallVec;

/// A web of more values than this is not searched.
const MAX_SEEN: usize = 32;

/// Whether it is zeros, on a machine whose 32-bit instructions leave those.
pub(crate) fn has_zeros_above(graph: &Graph, value: Node) -> bool {
    is_computed(graph, value, Scalar::U32.ty().range(), |op| (op == Op::Phi).then_some(1))
}

/// Whether it is copies of the sign, on a machine whose 32-bit instructions leave those, but that
/// has bitwise operations and choices only for whole registers.
pub(crate) fn has_signs_above(graph: &Graph, value: Node) -> bool {
    is_computed(graph, value, Kind::I32.range(), |op| match op {
        Op::Phi | Op::Select | Op::Pin => Some(1),
        Op::And | Op::Or | Op::Xor => Some(0),
        _ => None,
    })
}

/// Whether all that a value's upper half may come from is a 32-bit instruction, or a wide value that
/// lies in a range. `passed_on` gives the first of the inputs whose upper halves an operation keeps.
#[inline]
fn is_computed(
    graph: &Graph,
    value: Node,
    range: Range,
    passed_on: impl Fn(Op) -> Option<usize>,
) -> bool {
    let mut seen = SmallVec::<[Node; 8]>::from_slice(&[value]);
    let mut visited = 0;
    while let Some(&node) = seen.get(visited) {
        visited += 1;
        match (graph.op(node), passed_on(graph.op(node))) {
            (_, Some(first)) if seen.len() + graph.inputs(node).len() <= MAX_SEEN => {
                for input in &graph.inputs(node)[first..] {
                    seen.extend((!seen.contains(input)).then_some(*input));
                }
            }
            (Op::Truncate, _) if graph.range(graph.input(node, 0)).within(range) => {}
            (_, Some(_))
            | (Op::Param(_) | Op::Result(_) | Op::Pin | Op::Truncate | Op::Bitcast(_), _) => {
                return false;
            }
            _ => {}
        }
    }
    true
}
