//! Calls, and the two ends of a function: values in the places that the convention gives them.

use regalloc2::{Operand, PReg};
use seaway_ir::{AbiType, Arity, Callee, Convention, Graph, Kind, Node, Op, Place, Signature};
use smallvec::SmallVec;

use super::{Selector, class_of};
use crate::abi::Aggregates;
use crate::backend::{Backend, Location};
use crate::buffer::Reference;
use crate::code::{Action, CallDetails, CallTarget};

impl<B: Backend> Selector<'_, B> {
    /// The places of a [lowered](crate::abi) signature's parameters, and then of its results.
    fn places(&self, signature: &Signature) -> SmallVec<[Place; 8]> {
        let given =
            |passed| if let AbiType::Placed(_, place) = passed { Some(place) } else { None };
        let assigned = || {
            let assignment = self.backend.assign(signature, &Aggregates::new()).ok()?;
            let all = assignment.params.iter().chain(&assignment.results).zip(signature.all());
            all.map(|(passing, passed)| passing.as_direct(passed)).collect()
        };
        let places = signature.all().map(given).collect::<Option<_>>().or_else(assigned);
        places.unwrap_or_else(|| unreachable!("{signature} has not been lowered"))
    }

    pub(super) fn select_params(&mut self) {
        let graph = self.graph;
        let places = self.places(&graph.signature);
        let mut in_registers = Vec::new();
        let mut on_stack = Vec::new();
        for param in graph.users(Graph::START).filter(|&user| self.is_needed(user)) {
            let Op::Param(index) = graph.op(param) else { continue };
            let register = self.registers[param.number()];
            let kind = graph.kind(param);
            match places[index as usize] {
                Place::Register(number) => in_registers
                    .push(Operand::reg_fixed_def(register, own_register::<B>(kind, number))),
                Place::Stack(offset) => on_stack.push((Action::LoadParam(offset, kind), register)),
                Place::StackAddress(offset) => {
                    on_stack.push((Action::ParamAddress(offset), register))
                }
            }
        }
        self.push(Action::Params, &in_registers);
        for (action, register) in on_stack {
            self.push(action, &[Operand::reg_def(register)]);
        }
    }

    pub(super) fn select_call(&mut self, call: Node, callee: Callee, signature: &Signature) {
        let graph = self.graph;
        let call_target = self.backend.registers().call_target;
        let mut arguments = &graph.inputs(call)[1..];
        let mut fixed = SmallVec::<[_; 8]>::new();
        let target = match (graph.op(call).symbol(), callee) {
            (Some(symbol), _) => CallTarget::Named(Reference::Symbol(symbol)),
            (None, Callee::Enter) => CallTarget::Named(Reference::Enter),
            (None, _) => {
                fixed.extend(arguments.split_off_first().map(|&to| (to, call_target)));
                CallTarget::Register(call_target)
            }
        };
        let mut stack_bytes = self.code.argument_bytes.unwrap_or(B::LEAST_ARGUMENT_BYTES);
        let mut details = CallDetails {
            is_variadic: signature.arity != Arity::Fixed,
            is_c: signature.convention == Convention::C,
            ..CallDetails::default()
        };
        let places = self.places(signature);
        let is_tail = graph.op(call).is_exit();
        for (&argument, &place) in arguments.iter().zip(&places) {
            let kind = graph.kind(argument);
            match place {
                Place::Register(number) if is_tail => {
                    fixed.push((argument, own_register::<B>(kind, number)))
                }
                Place::Register(number) => {
                    details.add(kind, number);
                    stack_bytes = stack_bytes.max(B::room_for(kind, number));
                    fixed.push((argument, PReg::new(number.into(), class_of(kind))));
                }
                Place::Stack(offset) | Place::StackAddress(offset) => {
                    let value = Operand::reg_use(self.register(argument));
                    let to = if is_tail { Location::Incoming } else { Location::Outgoing };
                    self.push(Action::StoreArgument(to(offset), kind), &[value]);
                    stack_bytes = stack_bytes.max(offset + 8);
                }
            }
        }
        let mut operands: SmallVec<[Operand; 8]> = (fixed.into_iter())
            .map(|(value, register)| Operand::reg_fixed_use(self.argument(value), register))
            .collect();
        if is_tail {
            return self.push(Action::TailCall(target), &operands);
        }
        self.code.argument_bytes = Some(stack_bytes);
        self.code.stack_align = self.code.stack_align.max(signature.stack_align);
        self.code.has_alloca |= signature.stack_align.is_some();
        for (index, result) in graph.results(call) {
            if let (true, Place::Register(number)) =
                (self.is_needed(result), places[arguments.len() + index])
            {
                let register = PReg::new(number.into(), class_of(graph.kind(result)));
                operands.push(Operand::reg_fixed_def(self.register(result), register));
            }
        }
        self.push(Action::Call(target, details), &operands);
    }

    pub(super) fn select_return(&mut self, node: Node) {
        let graph = self.graph;
        let places = self.places(&graph.signature);
        let mut operands = SmallVec::<[Operand; 2]>::new();
        for (&value, &place) in
            graph.inputs(node)[1..].iter().zip(&places[graph.signature.params.len()..])
        {
            if let Place::Register(number) = place {
                let register = own_register::<B>(graph.kind(value), number);
                operands.push(Operand::reg_fixed_use(self.argument(value), register));
            }
        }
        self.push(Action::Return, &operands);
    }

    pub(super) fn select_alloca(&mut self, node: Node) {
        let result = self.graph.results(node).next().map(|(_, result)| result);
        let Some(result) = result.filter(|&result| self.is_needed(result)) else { return };
        self.code.has_alloca = true;
        let size = Operand::reg_use(self.argument(self.graph.input(node, 1)));
        let address = Operand::reg_reuse_def(self.register(result), 1);
        self.push(Action::Alloca, &[address, size]);
    }
}

/// A register of the convention, as the callee knows it.
fn own_register<B: Backend>(kind: Kind, number: u8) -> PReg {
    let number = if kind.is_general() { B::as_callee(number) } else { number };
    PReg::new(number.into(), class_of(kind))
}
