//! Moves a small fresh array of numbers that does not escape into a stack slot.

use seaway_ir::{Access, Graph, Kind, Layout, Node, Op, Rewriter, Scalar};

use super::sroa::is_small_allocation;

/// The slot is zeroed word by word.
const MAX_BYTES: i64 = 512;
/// The most that one function's frame grows by.
const MAX_TOTAL: i64 = 2048;

/// Says whether it did. The stack is smaller than the heap, so this is not for recursive functions.
pub(crate) fn move_arrays_to_frame(graph: &mut Graph) -> bool {
    let calls: Vec<Node> =
        graph.controls().iter().copied().filter(|&call| is_small_allocation(graph, call)).collect();
    let mut rewriter = Rewriter::new(graph);
    let mut room = MAX_TOTAL;
    for call in calls {
        let graph = &mut *rewriter.graph;
        let Some((_, array)) = graph.results(call).next() else { continue };
        let Some((element, length)) =
            element_if_private(graph, array).zip(graph.as_int(graph.input(call, 1)))
        else {
            continue;
        };
        let bytes = ((length << element.shift) + 7) & -8;
        if bytes > MAX_BYTES.min(room) || bytes == 0 {
            continue;
        }
        room -= bytes;
        graph.place_at(call);
        let slot = graph.slots.push(Layout { size: bytes as u32, align: 16 });
        let address = graph.make(Op::Slot(slot), &[]);
        let zero = graph.int(0);
        let mut control = graph.input(call, 0);
        for offset in (0..bytes as i32).step_by(8) {
            let word = Access { offset, ..element.with_scalar(Scalar::I64) };
            control = graph.add_control(Op::Store(word), &[control, address, zero, zero]);
        }
        graph.set_input(call, 0, control);
        graph.move_uses(array, address);
        graph.remove(array);
        rewriter.bypass(call);
    }
    rewriter.settle();
    room < MAX_TOTAL
}

/// How an object's elements are accessed, if that is all that happens to it.
fn element_if_private(graph: &Graph, object: Node) -> Option<Access> {
    let mut first: Option<Access> = None;
    for edge in graph.uses(object) {
        let (Op::Load(access) | Op::Store(access), 1) = (graph.op(edge.user), edge.index) else {
            return None;
        };
        let first = first.get_or_insert(access);
        let is_element = access.shift == access.scalar.shift() && !access.class.is_invariant();
        if !is_element
            || access.kind == Kind::Ref
            || (access.class, access.shift) != (first.class, first.shift)
        {
            return None;
        }
    }
    first
}
