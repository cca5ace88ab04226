//! Passes that keep values out of memory.

mod escape;
mod forward;
mod promote;

pub(crate) use escape::dissolve_objects;
pub(crate) use forward::forward_loads;

use seaway_ir::{Access, Graph, Kind, Node, Op, Scalar};

/// What a load or a store touches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Location {
    access: Access,
    base: Node,
    index: Node,
}

impl Location {
    fn of(graph: &Graph, node: Node) -> Option<Self> {
        let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { return None };
        Some(Self { access, base: graph.input(node, 1), index: graph.input(node, 2) })
    }

    fn is_apart_from(self, other: Self, graph: &Graph) -> bool {
        self.access.class != other.access.class
            || (self.base, self.index) == (other.base, other.index)
                && !self.access.overlaps(other.access)
            || are_different_objects(graph, self.base, other.base)
    }
}

/// Whether two addresses are known to be those of two objects.
pub(crate) fn are_different_objects(graph: &Graph, a: Node, b: Node) -> bool {
    let is_new = |node| graph.allocation(node).is_some();
    let is_new_or_param = |node| is_new(node) || matches!(graph.op(node), Op::Param(_));
    a != b && (is_new(a) || is_new(b)) && is_new_or_param(a) && is_new_or_param(b)
}

/// What a load reads after a store to the same location.
fn stored_value(graph: &mut Graph, store: Node, scalar: Scalar) -> Node {
    let value = graph.input(store, 3);
    graph.current_line = graph.line(store);
    if scalar.kind() == Kind::Int { graph.make(Op::Extend(scalar), &[value]) } else { value }
}
