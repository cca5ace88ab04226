//! Rules for loads, stores, checks, calls and branches.

use smallvec::SmallVec;

use super::{Subject, require, rules};
use crate::{Access, Callee, Graph, Node, Op, Symbol, Type};

rules! { |g, s|
    LOAD {
        "the length of a new array is what was asked for" => {
            require(matches!(s.op, Op::Load(Access::LENGTH)))?;
            Some(g.input(g.allocation(s.b)?, 1))
        },
        "the length of a parameter that is not null is read at the start" => {
            require(matches!((s.op, g.op(s.b)), (Op::Load(Access::LENGTH), Op::Param(_))))?;
            let start = g.input(s.b, 0);
            require(s.a != start && g.range(s.b).nonzero && g.as_int(s.inputs[2]) == Some(0))?;
            Some(g.numbered(s.op, &[start, s.b, s.inputs[2]], Type::LENGTH))
        },
        "a constant in an address joins the offset" => fold_offset(g, s),
    }
    STORE {
        "a constant in an address joins the offset" => fold_offset(g, s),
        "a store cuts its value by itself" => {
            let (Op::Store(access), &[control, base, index, value]) = (s.op, s.inputs) else {
                return None;
            };
            let Op::Extend(scalar) = g.op(value) else { return None };
            require(scalar.bytes() >= access.scalar.bytes())?;
            Some(g.make(s.op, &[control, base, index, g.input(value, 0)]))
        },
    }
    CHECK {
        "a check that ranges prove is dropped" => {
            (g.infer(Op::Below, &s.inputs[1..]).constant()? == 1).then_some(s.a)
        },
    }
    CALL {
        "a call of a known address is direct" => {
            require(matches!(s.op, Op::Call(Callee::Indirect)))?;
            let Op::Address(Symbol::Function(function)) = g.op(s.b) else { return None };
            let mut inputs = SmallVec::<[Node; 8]>::from_slice(s.inputs);
            inputs.remove(1);
            Some(g.make(Op::Call(Callee::Function(function)), &inputs))
        },
    }
    IF {
        "if (x != 0) = if (x)" => {
            let (x, 0) = g.as_binary_with_int(s.b, Op::Ne)? else { return None };
            Some(g.make(s.op, &[s.a, x]))
        },
    }
}

impl Graph {
    /// The call of an allocator that gave this address, if one did.
    pub fn allocation(&self, address: Node) -> Option<Node> {
        require(matches!(self.op(address), Op::Result(0)))?;
        let call = self.input(address, 0);
        matches!(self.op(call), Op::Call(Callee::Allocator(_))).then_some(call)
    }
}

fn fold_offset(graph: &mut Graph, subject: &Subject<'_>) -> Option<Node> {
    let (Op::Load(access) | Op::Store(access)) = subject.op else { return None };
    let (base, index) = (subject.inputs[1], subject.inputs[2]);
    // Whether a field can be read early depends on its base being the object itself.
    let (base, bytes) = if access.is_field { (base, 0) } else { graph.as_offset(base) };
    let (index, elements) = match graph.as_int(index) {
        Some(constant) => (None, constant),
        None => (Some(graph.as_offset(index).0), graph.as_offset(index).1),
    };
    require(bytes != 0 || elements != 0)?;
    let offset =
        i128::from(access.offset) + i128::from(bytes) + (i128::from(elements) << access.shift);
    let access = Access { offset: offset.try_into().ok()?, ..access };

    let mut inputs = SmallVec::<[Node; 4]>::from_slice(subject.inputs);
    inputs[1] = base;
    inputs[2] = index.unwrap_or_else(|| graph.int(0));
    let op = if matches!(subject.op, Op::Load(_)) { Op::Load(access) } else { Op::Store(access) };
    Some(graph.make(op, &inputs))
}
