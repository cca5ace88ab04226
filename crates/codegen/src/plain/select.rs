//! Nodes to steps.

use regalloc2::{Operand, PReg, RegClass, VReg};
use seaway_ir::{Graph, Kind, LaneOp, Lanes, Node, Op, Scalar};
use smallvec::{SmallVec, smallvec};

use super::{Plain, Relation, Source, Step, Test};
use crate::code::Action;
use crate::select::{Selector, float_like};

type Operands = SmallVec<[Operand; 5]>;

pub(crate) fn select<B: Plain>(selector: &mut Selector<'_, B>, node: Node) {
    let (op, inputs) = (selector.graph.op(node), selector.graph.inputs(node));
    let mut operands = Operands::new();
    if !op.is_control() {
        operands.push(Operand::reg_def(selector.register(node)));
    }
    let step = match op {
        Op::Load(access) => {
            add_address(selector, inputs, &mut operands);
            Step::Load(access.scalar, access.shift, access.offset)
        }
        Op::Store(access) => {
            let direct = selector.first_lane(inputs[3], access.scalar);
            let (scalar, value) = direct.unwrap_or((access.scalar, inputs[3]));
            operands.push(used(selector, value));
            add_address(selector, inputs, &mut operands);
            Step::Store(scalar, access.shift, access.offset)
        }
        Op::Lanes(lanes) => on_lanes(selector, lanes, inputs, &mut operands),
        Op::Check(kind) => Step::Check(
            kind,
            compare(selector, Op::Below, inputs[1], Some(inputs[2]), &mut operands),
        ),
        Op::Select => {
            operands
                .extend([inputs[2], inputs[1]].map(|arm| Operand::reg_use(selector.register(arm))));
            overwrite_if(B::overwrites(op, Source::Register(())), &mut operands);
            Step::Choose(test(selector, inputs[0], &mut operands))
        }
        _ if op.compares_ints() || op.compares_floats() => {
            Step::Truth(test(selector, node, &mut operands))
        }
        Op::SignExtend => compute(selector, Op::Extend(Scalar::I32), inputs, &mut operands),
        Op::ZeroExtend => compute(selector, Op::Extend(Scalar::U32), inputs, &mut operands),
        _ => compute(selector, op, inputs, &mut operands),
    };
    selector.push(Action::Machine(step), &operands);
}

/// A load extends its scalar to the whole register.
pub(crate) fn is_extended(graph: &Graph, value: Node, is_signed: bool) -> bool {
    let Op::Load(access) = graph.op(value) else { return false };
    access.scalar.is_signed() == is_signed || matches!(access.scalar, Scalar::U8 | Scalar::U16)
}

pub(crate) fn select_literal<B: Plain>(selector: &mut Selector<'_, B>, node: Node, to: VReg) {
    let step = match selector.graph.op(node) {
        Op::Lanes(_) => {
            let bytes = selector.literal_vector(node);
            Step::Vector([0, 1].map(|half| u64::from_le_bytes(bytes.as_chunks().0[half])))
        }
        op => Step::Literal(op),
    };
    selector.push(Action::Machine(step), &[Operand::reg_def(to)]);
}

pub(crate) fn select_branch<B: Plain>(selector: &mut Selector<'_, B>, condition: Node) {
    let mut operands = smallvec![];
    let test = test(selector, condition, &mut operands);
    selector.push(Action::Branch(test), &operands);
}

fn used<B: Plain>(selector: &mut Selector<'_, B>, node: Node) -> Operand {
    match selector.graph.op(node) {
        Op::Context => Operand::fixed_nonallocatable(PReg::new(B::CONTEXT.into(), RegClass::Int)),
        _ => Operand::reg_use(selector.register(node)),
    }
}

fn add_address<B: Plain>(selector: &mut Selector<'_, B>, inputs: &[Node], operands: &mut Operands) {
    operands.push(used(selector, inputs[1]));
    if selector.graph.as_int(inputs[2]) != Some(0) {
        operands.push(used(selector, inputs[2]));
    }
}

fn overwrite_if(overwrites: bool, operands: &mut Operands) {
    if overwrites {
        operands[0] = Operand::reg_reuse_def(operands[0].vreg(), 1);
    }
}

fn compute<B: Plain>(
    selector: &mut Selector<'_, B>,
    op: Op,
    inputs: &[Node],
    operands: &mut Operands,
) -> Step {
    let graph = selector.graph;
    let is_shift = |op: Op| matches!(op, Op::Shl | Op::Shr | Op::Sar);
    let immediate = |node: Node| {
        let value = graph.as_int(node).map(|value| if is_shift(op) { value & 63 } else { value });
        value.filter(|&value| B::takes_immediate(op, value))
    };
    let shifted = |node: Node| {
        let takes_shift =
            B::SHIFTS_OPERANDS && matches!(op, Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor);
        let shift = Some(graph.op(node))
            .filter(|&shift| takes_shift && is_shift(shift) && selector.can_fold(node))?;
        graph
            .as_binary_with_int(node, shift)
            .map(|(value, count)| (value, shift, (count & 63) as u8))
    };
    let (mut a, mut b) = (inputs[0], inputs[inputs.len() - 1]);
    let is_better_second = immediate(a).is_some()
        || shifted(a).is_some()
        || selector.lives_on(a) && !selector.lives_on(b);
    if op.commutes() && is_better_second && immediate(b).is_none() && shifted(b).is_none() {
        (a, b) = (b, a);
    }
    let (second, register) = match (immediate(b), shifted(b)) {
        _ if inputs.len() == 1 => (Source::Register(()), None),
        (Some(value), _) => (Source::Immediate(value), None),
        (_, Some((value, shift, count))) => (Source::Shifted((), shift, count), Some(value)),
        _ => (Source::Register(()), Some(b)),
    };
    operands.push(Operand::reg_use(selector.register(a)));
    operands.extend(register.map(|node| used(selector, node)));
    overwrite_if(B::overwrites(op, second), operands);
    Step::Compute(op, second)
}

fn on_lanes<B: Plain>(
    selector: &mut Selector<'_, B>,
    lanes: Lanes,
    inputs: &[Node],
    operands: &mut Operands,
) -> Step {
    let loaded = match lanes.op {
        LaneOp::Widen(narrow) => {
            load_start(selector, inputs[0], lanes.count() as u32 * narrow.bytes())
        }
        _ => None,
    };
    operands.push(Operand::reg_use(loaded.unwrap_or_else(|| selector.register(inputs[0]))));
    match inputs.get(1).map(|&second| (second, selector.graph.as_int(second))) {
        Some((_, Some(count))) => return Step::Lanes(lanes, Source::Immediate(count)),
        Some((second, None)) => operands.push(used(selector, second)),
        None => {}
    }
    Step::Lanes(lanes, Source::Register(()))
}

/// If the first bytes of a vector come from memory, loads them straight into a vector register.
fn load_start<B: Plain>(selector: &mut Selector<'_, B>, vector: Node, bytes: u32) -> Option<VReg> {
    let load = selector.start_of(vector, bytes);
    let Op::Load(access) = selector.graph.op(load) else { return None };
    let is_enough = access.scalar.bytes() >= bytes && selector.can_fold(load);
    let scalar = float_like(access.scalar).filter(|_| is_enough)?;
    let to = selector.temporary(Kind::Vector);
    let mut operands = smallvec![Operand::reg_def(to)];
    add_address(selector, selector.graph.inputs(load), &mut operands);
    selector.push(Action::Machine(Step::Load(scalar, access.shift, access.offset)), &operands);
    Some(to)
}

fn test<B: Plain>(
    selector: &mut Selector<'_, B>,
    condition: Node,
    operands: &mut Operands,
) -> Test {
    let (op, left, right, _) = selector.comparison(condition);
    compare(selector, op, left, right, operands)
}

/// Without a right operand, that is zero.
fn compare<B: Plain>(
    selector: &mut Selector<'_, B>,
    op: Op,
    left: Node,
    right: Option<Node>,
    operands: &mut Operands,
) -> Test {
    use Relation::*;
    let (relation, mirrored) = match op {
        Op::Eq => (Equal, Equal),
        Op::Ne => (NotEqual, NotEqual),
        Op::Lt => (Less, Greater),
        Op::Le => (LessEqual, GreaterEqual),
        Op::Below => (Below, Above),
        Op::BelowEq => (BelowEqual, AboveEqual),
        Op::FEq => (FloatEqual, FloatEqual),
        Op::FNe => (FloatNotEqual, FloatNotEqual),
        Op::FLt => (FloatLess, FloatLess),
        _ => (FloatLessEqual, FloatLessEqual),
    };
    let immediate =
        |node: Node| selector.graph.as_int(node).filter(|&value| B::takes_immediate(op, value));
    let (test, first, second) = match (right, right.and_then(immediate), immediate(left)) {
        (None, ..) => (Test(relation, Some(0)), left, None),
        (_, Some(value), _) => (Test(relation, Some(value)), left, None),
        (Some(right), _, Some(value)) => (Test(mirrored, Some(value)), right, None),
        _ => (Test(relation, None), left, right),
    };
    for node in [first].into_iter().chain(second) {
        operands.push(used(selector, node));
    }
    test
}
