//! One function as a graph.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use seaway_ir::{
    AbiType, Access, Atomic, BuildOptions, Builder, Callee, Graph, Hint, Kind, Label, Layout, Node,
    Op, Signature, Symbol, TrapCode, Variable,
};
use smallvec::SmallVec;

use super::{Symbols, arithmetic};
use crate::body::{Action, BlockId, Body, Step, StepId};

/// It is large enough for any target's.
const VA_LIST: Layout = Layout { size: 32, align: 8 };

pub(super) fn graph(
    body: &Body,
    signature: Signature,
    symbols: &Symbols,
    options: BuildOptions,
) -> Graph {
    let params = signature.params.clone();
    let mut build =
        Builder::with_capacity(options, 64 + body.steps.len()).with_signature(signature);
    build.set_position(body.position);
    if body.has_second_returns {
        build.allow_second_returns();
    }
    let mut writer = Writer {
        body,
        symbols,
        params: &params,
        variables: body.variables.iter().map(|&kind| build.variable(kind)).collect(),
        labels: body.blocks.keys().map(|_| build.label()).collect(),
        nodes: body.steps.keys().map(|_| None).collect(),
        build,
    };
    // How many jumps are still to come to each block.
    let mut awaited = SecondaryMap::<BlockId, u32>::new();
    awaited.resize(body.blocks.len());
    for &next in body.order.iter().flat_map(|&block| body.successors_of(block)) {
        awaited[next] += 1;
    }
    for &block in &body.order {
        match awaited[block] {
            0 => writer.build.bind(writer.labels[block]),
            _ => writer.build.bind_open(writer.labels[block]),
        }
        for step in body.steps_of(block) {
            writer.nodes[step] = writer.step(&body.steps[step], body.successors_of(block));
        }
        for &next in body.successors_of(block) {
            awaited[next] -= 1;
            if awaited[next] == 0 {
                writer.build.seal(writer.labels[next]);
            }
        }
    }
    writer.build.finish()
}

struct Writer<'a> {
    body: &'a Body,
    symbols: &'a Symbols,
    params: &'a [AbiType],
    build: Builder,
    variables: Vec<Variable>,
    labels: PrimaryMap<BlockId, Label>,
    nodes: PrimaryMap<StepId, Option<Node>>,
}

impl Writer<'_> {
    /// The node of a value. One that belongs to no block is made when it is first needed.
    fn value(&mut self, id: StepId) -> Node {
        if let Some(node) = self.nodes[id] {
            return node;
        }
        let Step { action, kind, .. } = &self.body.steps[id];
        let node = match *action {
            Action::Param(index) => {
                let param = self.build.param(index);
                self.received(self.params[index], param)
            }
            Action::Constant(bits) => self.build.constant(kind.unwrap_or(Kind::I64), bits),
            Action::Address(named, true) => {
                self.build.op(Op::ThreadAddress(self.symbols.of(named)), &[])
            }
            Action::Address(named, false) => self.build.address(self.symbols.of(named)),
            Action::Slot(layout) => self.build.slot(layout),
            _ => unreachable!("the check has found that its block comes first"),
        };
        *self.nodes[id].insert(node)
    }

    /// Only the low bits of a narrow integer are passed.
    fn received(&mut self, passed: AbiType, value: Node) -> Node {
        if let AbiType::Narrow(scalar) = passed {
            self.build.op(Op::Extend(scalar), &[value])
        } else {
            value
        }
    }

    fn step(&mut self, step: &Step, successors: &[BlockId]) -> Option<Node> {
        self.build.set_position(step.position);
        let mut operands = SmallVec::<[Node; 4]>::new();
        for &operand in self.body.operands_of(step) {
            operands.push(self.value(operand));
        }
        let build = &mut self.build;
        let label = |at: usize| self.labels[successors[at]];
        match step.action {
            Action::Param(_) | Action::Constant(_) | Action::Address(..) | Action::Slot(_) => {}
            Action::Compute(op) => return Some(arithmetic::compute(build, op, &operands)),
            Action::Overflows(op) => return Some(arithmetic::overflows(build, op, &operands)),
            Action::Convert(to, is_signed) => {
                return Some(arithmetic::convert(build, operands[0], to, is_signed));
            }
            Action::Get(variable) => return Some(build.get(self.variables[variable])),
            Action::Set(variable) => build.set(self.variables[variable], operands[0]),
            Action::Load(access) => return Some(build.load(access, operands[0])),
            Action::Store(access) => build.store(access, operands[0], operands[1]),
            Action::Atomic(atomic, access) => return self.atomic(atomic, access, operands),
            Action::Copy(size) => build.copy(Layout { size, align: 1 }, operands[0], operands[1]),
            Action::Alloca => return Some(build.alloca(operands[0])),
            Action::VaStart => {
                let list = build.slot(VA_LIST);
                build.va_start(list);
                return Some(list);
            }
            Action::VaArg => return Some(build.va_arg(step.kind?, operands[0])),
            Action::Call(function, ref signature) => {
                let results = build.call_with(
                    callee(self.symbols, function),
                    (**signature).clone(),
                    &operands,
                );
                return Some(self.received(*signature.results.first()?, results[0]));
            }
            Action::TailCall(function, ref signature) => {
                build.tail_call(callee(self.symbols, function), (**signature).clone(), &operands)
            }
            Action::Jump => build.goto(label(0)),
            Action::Branch => {
                let hint = match [0, 1].map(|at| self.body.blocks[successors[at]].is_cold) {
                    [true, false] => Hint::Unlikely,
                    [false, true] => Hint::Likely,
                    _ => Hint::Even,
                };
                build.branch_hinted(operands[0], hint, label(0), label(1));
            }
            Action::Switch(ref values) => {
                let cases = values.iter().zip(1..).map(|(&value, at)| (value..=value, label(at)));
                build.switch(operands[0], &Vec::from_iter(cases), label(0));
            }
            Action::Return => build.ret(&operands),
            Action::Trap => build.trap(TrapCode::UNREACHABLE),
        }
        None
    }

    /// The graph's atomic accesses are of unsigned integers, and have no offset.
    fn atomic(
        &mut self,
        atomic: Atomic,
        access: Access,
        mut operands: SmallVec<[Node; 4]>,
    ) -> Option<Node> {
        let build = &mut self.build;
        if let [address, values @ ..] = &mut operands[..] {
            *address = build.op_int(Op::Add, *address, access.offset.into());
            values.iter_mut().for_each(|value| *value = build.reinterpret(*value, atomic.kind()));
        }
        let old = build.atomic(atomic, &operands)?;
        Some(match access.scalar.bytes() {
            ..4 => build.op(Op::Extend(access.scalar), &[old]),
            _ => build.reinterpret(old, access.kind),
        })
    }
}

fn callee(symbols: &Symbols, function: Option<usize>) -> Callee {
    match function.map(|index| symbols.functions[index]) {
        Some(Symbol::Function(id)) => Callee::Function(id),
        Some(Symbol::Import(id)) => Callee::Import(id),
        _ => Callee::Indirect,
    }
}
