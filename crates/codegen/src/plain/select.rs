//! Nodes to steps.

use regalloc2::{Operand, PReg, RegClass, VReg};
use seaway_ir::{Access, Atomic, AtomicOp, Graph, Kind, LaneOp, Lanes, Node, Op, Scalar};
use smallvec::{SmallVec, smallvec};

use super::{Mode, Operation, Plain, Reg, Relation, Source, Step, Test, UpperHalves};
use crate::backend::Selection;
use crate::code::Action;
use crate::select::{Selector, float_like, has_signs_above, has_zeros_above};

type Operands = SmallVec<[Operand; 5]>;

impl<B: Plain> Selection for B {
    fn is_extended(graph: &Graph, value: Node, is_signed: bool) -> bool {
        let is_natural = || graph.range(value).lo >= 0;
        match (B::UPPER_HALVES, graph.op(value)) {
            (UpperHalves::Zeros, _) => {
                (!is_signed || is_natural()) && has_zeros_above(graph, value)
            }
            (UpperHalves::Signs, _) => (is_signed || is_natural()) && has_signs_above(graph, value),
            (_, Op::Load(Access { scalar, .. }) | Op::Extend(scalar)) => {
                scalar.is_signed() == is_signed || matches!(scalar, Scalar::U8 | Scalar::U16)
            }
            (_, op) => op.compares(),
        }
    }

    fn select(selector: &mut Selector<'_, B>, node: Node) {
        if B::select_own(selector, node) {
            return;
        }
        if let Op::Atomic(access) = selector.graph.op(node) {
            return atomic(selector, node, access);
        }
        let mut operands = Operands::new();
        if !selector.graph.op(node).is_control() {
            operands.push(Operand::reg_def(selector.register(node)));
        }
        let step = step(selector, node, &mut operands);
        selector.push(Action::Machine(step), &operands);
    }

    fn select_literal(selector: &mut Selector<'_, B>, node: Node, to: VReg) {
        let step = match selector.graph.op(node) {
            Op::Lanes(_) => {
                let bytes = selector.literal_vector(node);
                Step::Vector([0, 1].map(|half| u64::from_le_bytes(bytes.as_chunks().0[half])))
            }
            Op::Slot(slot) => Step::InSlot(slot, selector.graph.slots[slot].align, 0),
            Op::Int(Kind::I32, value) if B::UPPER_HALVES == UpperHalves::Zeros => {
                Step::Literal(Op::Int(Kind::I64, (value as u32).into()))
            }
            op => Step::Literal(op),
        };
        selector.push(Action::Machine(step), &[Operand::reg_def(to)]);
    }

    fn is_costly(graph: &Graph, literal: Node) -> bool {
        graph.op(literal) != Op::Context && B::keeps_in_loops(graph.op(literal))
    }

    fn select_branch(selector: &mut Selector<'_, B>, condition: Node) {
        let mut operands = smallvec![];
        let test = test(selector, condition, &mut operands);
        selector.push(Action::Branch(test), &operands);
    }
}

fn step<B: Plain>(selector: &mut Selector<'_, B>, node: Node, operands: &mut Operands) -> Step {
    let graph = selector.graph;
    let inputs = graph.inputs(node);
    match graph.op(node) {
        Op::Load(access) => {
            Step::Load(access.scalar, access.kind, address(selector, access, inputs, operands))
        }
        Op::Store(access) => {
            let direct = selector.first_lane(inputs[3], access.scalar);
            let (scalar, value) = direct.unwrap_or((access.scalar, inputs[3]));
            let zero = B::STORED_ZERO.filter(|_| graph.as_int(value) == Some(0));
            operands.push(zero.map_or_else(|| used(selector, value), fixed));
            Step::Store(scalar, address(selector, access, inputs, operands))
        }
        Op::Lanes(lanes) => on_lanes(selector, lanes, inputs, operands),
        Op::Check(code) => {
            Step::Check(code, compare(selector, Op::Below, inputs[1], Some(inputs[2]), operands))
        }
        Op::Select => {
            let arms = [inputs[2], inputs[1]];
            operands.extend(arms.map(|arm| Operand::reg_use(selector.register(arm))));
            overwrite_if(B::overwrites(Op::Select, Source::Register(())), operands);
            Step::Choose(graph.kind(node), test(selector, inputs[0], operands))
        }
        Op::SignExtend => extension(selector, Scalar::I32, inputs[0], operands),
        Op::ZeroExtend => extension(selector, Scalar::U32, inputs[0], operands),
        op if op.compares() => Step::Truth(test(selector, node, operands)),
        op => match (op, graph.op(inputs[0]), inputs.last().and_then(|&it| graph.as_int(it))) {
            (Op::Add, Op::Slot(slot), Some(offset @ 0..0x1000_0000)) => {
                Step::InSlot(slot, graph.slots[slot].align, offset as i32)
            }
            (Op::Mul, _, Some(factor @ 3..)) if (factor - 1).count_ones() == 1 => {
                shifted_sum(selector, inputs, factor.ilog2() as u8, operands)
            }
            _ => compute(selector, Operation { op, kind: graph.kind(inputs[0]) }, inputs, operands),
        },
    }
}

/// A product with one more than a power of two is a sum, if that can shift its operand.
fn shifted_sum<B: Plain>(
    selector: &mut Selector<'_, B>,
    inputs: &[Node],
    count: u8,
    operands: &mut Operands,
) -> Step {
    let kind = selector.graph.kind(inputs[0]);
    let sum = Operation { op: Op::Add, kind };
    if !selector.backend.takes_shifted(sum, Op::Shl, count) {
        return compute(selector, Operation { op: Op::Mul, kind }, inputs, operands);
    }
    operands.extend([Operand::reg_use(selector.register(inputs[0])); 2]);
    Step::Compute(sum, Source::Shifted((), Op::Shl, count))
}

/// An atomic load or store is a plain one between fences, as far as the processor needs those.
fn atomic<B: Plain>(selector: &mut Selector<'_, B>, node: Node, access: Atomic) {
    let inputs = &selector.graph.inputs(node)[1..];
    let mut operands: Operands =
        inputs.iter().map(|&it| Operand::reg_use(selector.register(it))).collect();
    let mode = Mode::Registers(0, 0);
    let step = match access.op {
        AtomicOp::Fence => Step::Fence,
        AtomicOp::Load | AtomicOp::VolatileLoad => {
            operands.insert(0, Operand::reg_def(selector.result_register(node)));
            Step::Load(access.scalar, access.kind(), mode)
        }
        AtomicOp::Store | AtomicOp::VolatileStore => {
            operands.reverse();
            Step::Store(access.scalar, mode)
        }
        _ => {
            operands.insert(0, Operand::reg_temp(selector.result_register(node)));
            Step::CompareSwap(access.kind())
        }
    };
    let is_fenced = matches!(access.op, AtomicOp::Load | AtomicOp::Store) && !B::ORDERS_LOADS;
    if is_fenced {
        selector.push(Action::Machine(Step::Fence), &[]);
    }
    selector.push(Action::Machine(step), &operands);
    if is_fenced || access.op == AtomicOp::Store {
        selector.push(Action::Machine(Step::Fence), &[]);
    }
}

/// Widens a word. If that comes from memory, the load does it.
fn extension<B: Plain>(
    selector: &mut Selector<'_, B>,
    wanted: Scalar,
    word: Node,
    operands: &mut Operands,
) -> Step {
    let graph = selector.graph;
    if let Op::Load(access) = graph.op(word)
        && selector.can_fold(word)
        && (access.scalar.bytes() == 4 || wanted.is_signed())
    {
        let scalar = if access.scalar.bytes() == 4 { wanted } else { access.scalar };
        let mode = address(selector, access, graph.inputs(word), operands);
        return Step::Load(scalar, Kind::I64, mode);
    }
    compute(selector, Operation { op: Op::Extend(wanted), kind: Kind::I64 }, &[word], operands)
}

fn used<B: Plain>(selector: &mut Selector<'_, B>, node: Node) -> Operand {
    let register = match selector.graph.op(node) {
        Op::Context => Some(B::CONTEXT),
        Op::Int(_, 0) => B::ZERO,
        _ => None,
    };
    register.map_or_else(|| Operand::reg_use(selector.register(node)), fixed)
}

fn fixed(number: Reg) -> Operand {
    Operand::fixed_nonallocatable(PReg::new(number.into(), RegClass::Int))
}

/// An operand of a comparison. What that teaches of an opaque value stays with a copy.
pub(crate) fn tested<B: Plain>(selector: &mut Selector<'_, B>, node: Node) -> Operand {
    let graph = selector.graph;
    if graph.op(node) != Op::Opaque {
        return used(selector, node);
    }
    let operation = Operation { op: Op::Opaque, kind: graph.kind(node) };
    let copy = selector.temporary(operation.kind);
    let mut operands = smallvec![Operand::reg_def(copy)];
    let step = compute(selector, operation, graph.inputs(node), &mut operands);
    selector.push(Action::Machine(step), &operands);
    Operand::reg_use(copy)
}

fn address<B: Plain>(
    selector: &mut Selector<'_, B>,
    access: Access,
    inputs: &[Node],
    operands: &mut Operands,
) -> Mode {
    let graph = selector.graph;
    let index = Some(inputs[2]).filter(|&index| graph.as_int(index) != Some(0));
    if let (Op::Slot(slot), None) = (graph.op(inputs[1]), index)
        && graph.slots[slot].align <= B::STACK_ALIGN
    {
        return Mode::InSlot(slot, access.offset);
    }
    operands.push(used(selector, inputs[1]));
    operands.extend(index.map(|index| used(selector, index)));
    Mode::Registers(access.shift, access.offset)
}

fn overwrite_if(overwrites: bool, operands: &mut Operands) {
    if overwrites {
        operands[0] = Operand::reg_reuse_def(operands[0].vreg(), 1);
    }
}

fn compute<B: Plain>(
    selector: &mut Selector<'_, B>,
    operation @ Operation { op, kind }: Operation,
    inputs: &[Node],
    operands: &mut Operands,
) -> Step {
    let graph = selector.graph;
    let is_shift = |op: Op| matches!(op, Op::Shl | Op::Shr | Op::Sar);
    let counts = i64::from(kind.bits()) - 1;
    let immediate = |node: Node| {
        let value = graph.as_int(node).map(|it| if op.shifts() { it & counts } else { it });
        value.filter(|&value| selector.backend.takes_immediate(operation, value))
    };
    let shifted = |node: Node| {
        let shift = Some(graph.op(node)).filter(|&shift| is_shift(shift))?;
        let (value, count) = graph.as_binary_with_int(node, shift)?;
        let count = (count & counts) as u8;
        (selector.backend.takes_shifted(operation, shift, count) && selector.can_fold(node))
            .then_some((value, shift, count))
    };
    let mut a = inputs[0];
    let mut b = inputs[inputs.len() - 1];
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
    let is_zero = graph.as_int(a) == Some(0);
    operands.push(if is_zero { used(selector, a) } else { Operand::reg_use(selector.register(a)) });
    operands.extend(register.map(|node| used(selector, node)));
    overwrite_if(B::overwrites(op, second), operands);
    Step::Compute(operation, second)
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
    let mode = address(selector, access, selector.graph.inputs(load), &mut operands);
    selector.push(Action::Machine(Step::Load(scalar, scalar.kind(), mode)), &operands);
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
    let kind = selector.graph.kind(left);
    let is_taken = |&value: &i64| selector.backend.takes_immediate(Operation { op, kind }, value);
    let immediate = |node: Node| selector.graph.as_int(node).filter(is_taken);
    let (relation, constant, first, second) =
        match (right, right.and_then(immediate), immediate(left)) {
            (None, ..) => (relation, Some(0), left, None),
            (_, Some(value), _) => (relation, Some(value), left, None),
            (Some(right), _, Some(value)) => (mirrored, Some(value), right, None),
            _ => (relation, None, left, right),
        };
    for node in [first].into_iter().chain(second) {
        operands.push(tested(selector, node));
    }
    Test { relation, kind, constant }
}
