//! Takes the parts of an address that a machine cannot add up out into nodes of their own, where
//! other accesses can share them and loops can be rid of them.

use seaway_ir::{Access, Graph, Node, Op};

use crate::Machine;

/// No rule may run afterwards, since rules put constants back into addresses.
pub(super) fn lower(graph: &mut Graph, node: Node, machine: &Machine) {
    let op @ (Op::Load(mut access) | Op::Store(mut access)) = graph.op(node) else { return };
    if (machine.can_address)(access, graph.as_int(graph.input(node, 2)) != Some(0)) {
        return;
    }
    let mut base = graph.input(node, 1);
    let mut index = graph.input(node, 2);
    let zero = graph.int(0);
    graph.place_at(node);
    base = graph.reinterpret(base, seaway_ir::Kind::I64);
    if index != zero {
        index = graph.make_with_int(Op::Shl, index, std::mem::take(&mut access.shift).into());
        if !(machine.can_address)(access, true) {
            base = graph.make(Op::Add, &[base, index]);
            index = zero;
        }
    }
    if !(machine.can_address)(access, index != zero) {
        base = graph.make_with_int(Op::Add, base, std::mem::take(&mut access.offset).into());
    }
    let lowered: fn(Access) -> Op = if matches!(op, Op::Load(_)) { Op::Load } else { Op::Store };
    graph.set_op(node, lowered(access));
    graph.set_input(node, 1, base);
    graph.set_input(node, 2, index);
}
