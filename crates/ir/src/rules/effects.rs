//! Rules for loads, stores, checks, calls and branches.

use smallvec::SmallVec;

use super::widths::{same_truth, unextended};
use super::{Subject, require, rules};
use crate::{Access, Callee, Facts, Graph, Node, Op, Symbol};

/// How deep an address is searched for constants.
const MAX_DEPTH: u32 = 3;

rules! { |g, s|
    LOAD {
        "the size of a fresh object is what was asked for" => {
            require(matches!(s.op, Op::Load(access) if access.facts.has(Facts::SIZE)))?;
            Some(g.input(g.allocation(s.b)?, 1))
        },
        "what never changes in a parameter that is not null is read at the start" => {
            let (Op::Load(access), Op::Param(_)) = (s.op, g.op(s.b)) else { return None };
            require(access.class.is_invariant() && access.is_speculatable())?;
            let start = g.input(s.b, 0);
            require(s.a != start && g.range(s.b).nonzero && g.as_int(s.inputs[2]) == Some(0))?;
            Some(g.numbered(s.op, &[start, s.b, s.inputs[2]], access.ty()))
        },
        "a constant in an address joins the offset" => fold_offset(g, s),
        "an access through a cast to a reference needs none" => skip_cast(g, s),
    }
    STORE {
        "a constant in an address joins the offset" => fold_offset(g, s),
        "an access through a cast to a reference needs none" => skip_cast(g, s),
        "a store cuts its value by itself" => {
            let (Op::Store(access), &[control, base, index, value]) = (s.op, s.inputs) else {
                return None;
            };
            let whole = match g.op(value) {
                Op::Extend(scalar) if scalar.bytes() >= access.scalar.bytes() => g.input(value, 0),
                _ => unextended(g, value).filter(|_| access.scalar.bytes() <= 4)?,
            };
            let access = Access { kind: g.kind(whole), ..access };
            Some(g.make(Op::Store(access), &[control, base, index, whole]))
        },
    }
    PIN {
        "a divisor that is neither 0 nor -1 needs no pin" => {
            let range = g.range(s.b);
            (range.nonzero && !range.contains(-1)).then_some(s.b)
        },
    }
    CHECK {
        "a check that ranges prove is dropped" => {
            (g.infer(Op::Below, &s.inputs[1..]).constant()? == 1).then_some(s.a)
        },
    }
    CALL {
        "a call of a known address is direct" => {
            let Op::Call(Callee::Indirect, signature) = s.op else { return None };
            let callee = match g.op(s.b) {
                Op::Address(Symbol::Function(id)) => Callee::Function(id),
                Op::Address(Symbol::Import(id)) => Callee::Import(id),
                _ => return None,
            };
            let mut inputs = SmallVec::<[Node; 8]>::from_slice(s.inputs);
            inputs.remove(1);
            Some(g.make(Op::Call(callee, signature), &inputs))
        },
    }
    IF {
        "if (x != 0) = if (x)" => {
            let x = same_truth(g, s.b)?;
            Some(g.make(s.op, &[s.a, x]))
        },
    }
}

impl Graph {
    /// The call of an allocator that gave this address, if one did.
    pub fn allocation(&self, address: Node) -> Option<Node> {
        let call = self.as_unary(address, Op::Result(0))?;
        matches!(self.op(call), Op::Call(Callee::Allocator(_), _)).then_some(call)
    }
}

fn skip_cast(graph: &mut Graph, subject: &Subject<'_>) -> Option<Node> {
    let address = graph.as_unary(subject.inputs[1], Op::Bitcast(crate::Kind::Ref))?;
    let mut inputs = SmallVec::<[Node; 4]>::from_slice(subject.inputs);
    inputs[1] = address;
    Some(graph.make(subject.op, &inputs))
}

fn fold_offset(graph: &mut Graph, subject: &Subject<'_>) -> Option<Node> {
    let (Op::Load(access) | Op::Store(access)) = subject.op else { return None };
    let base = subject.inputs[1];
    let index = subject.inputs[2];
    // Whether a load can run early depends on its base being the object itself.
    let depth = if access.is_speculatable() { 0 } else { MAX_DEPTH };
    let bytes = constant_part(graph, base, depth);
    let elements = graph.as_int(index).unwrap_or(graph.as_offset(index).1);
    require(bytes != 0 || elements != 0)?;
    let offset =
        i128::from(access.offset) + i128::from(bytes) + (i128::from(elements) << access.shift);
    let access = Access { offset: offset.try_into().ok()?, ..access };
    let mut inputs = SmallVec::<[Node; 4]>::from_slice(subject.inputs);
    inputs[1] = variable_part(graph, base, depth);
    inputs[2] = graph.make_with_int(Op::Add, index, elements.wrapping_neg());
    let op = if matches!(subject.op, Op::Load(_)) { Op::Load(access) } else { Op::Store(access) };
    Some(graph.make(op, &inputs))
}

/// The constant that sums and scalings add to an address.
fn constant_part(graph: &Graph, address: Node, depth: u32) -> i64 {
    let (Some(depth), &[a, b]) = (depth.checked_sub(1), graph.inputs(address)) else { return 0 };
    let inner = |part| constant_part(graph, part, depth);
    match (graph.op(address), graph.as_int(b)) {
        (Op::Add, k) => inner(a).wrapping_add(k.unwrap_or_else(|| inner(b))),
        (Op::Shl, Some(count)) => inner(a).wrapping_shl(count as u32),
        (Op::Mul, Some(factor)) => inner(a).wrapping_mul(factor),
        _ => 0,
    }
}

/// An address less its [`constant_part`].
fn variable_part(graph: &mut Graph, address: Node, depth: u32) -> Node {
    if constant_part(graph, address, depth) == 0 {
        return address;
    }
    let op = graph.op(address);
    let b = graph.input(address, 1);
    let a = variable_part(graph, graph.input(address, 0), depth - 1);
    if op == Op::Add && graph.as_int(b).is_some() {
        return a;
    }
    let b = variable_part(graph, b, depth - 1);
    graph.make(op, &[a, b])
}
