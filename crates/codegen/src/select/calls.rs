//! Calls, and the two ends of a function: values in the places that the convention gives them.

use regalloc2::Operand;
use seaway_ir::{Callee, Graph, Kind, Node, Op};
use smallvec::SmallVec;

use super::Selector;
use crate::backend::{Backend, Place, Side};
use crate::buffer::Reference;
use crate::code::{Action, CallTarget, FloatArguments};

impl<B: Backend> Selector<'_, B> {
    fn kinds(&self, values: &[Node]) -> SmallVec<[Kind; 8]> {
        values.iter().map(|&value| self.graph.kind(value)).collect()
    }

    pub(super) fn select_params(&mut self) {
        let graph = self.graph;
        let kinds: Vec<Kind> = graph.params.iter().filter_map(|ty| ty.kind()).collect();
        let places = self.backend.place_arguments(&kinds, Side::Callee);
        let (mut in_registers, mut on_stack) = (Vec::new(), Vec::new());
        for param in graph.users(Graph::START).filter(|&user| self.is_needed(user)) {
            let Op::Param(index) = graph.op(param) else { continue };
            let register = self.registers[param.number()];
            match places[index as usize] {
                Place::Register(fixed) => {
                    in_registers.push(Operand::reg_fixed_def(register, fixed))
                }
                Place::Stack(offset) => on_stack.push((offset, graph.kind(param), register)),
            }
        }
        self.push(Action::Params, &in_registers);
        for (offset, kind, register) in on_stack {
            self.push(Action::LoadParam(offset, kind), &[Operand::reg_def(register)]);
        }
    }

    pub(super) fn select_call(&mut self, call: Node, callee: Callee) {
        let (graph, registers) = (self.graph, self.backend.registers());
        let mut arguments = &graph.inputs(call)[1..];
        let mut fixed = SmallVec::<[_; 8]>::new();
        let target = match (graph.op(call).symbol(), callee) {
            (Some(symbol), _) => CallTarget::Named(Reference::Symbol(symbol)),
            (None, Callee::Enter) => CallTarget::Named(Reference::Enter),
            (None, _) => {
                fixed.extend(arguments.split_off_first().map(|&to| (to, registers.call_target)));
                CallTarget::Register(registers.call_target)
            }
        };
        let mut stack_bytes =
            self.code.argument_bytes.unwrap_or(0).max(B::least_argument_bytes(arguments.len()));
        let mut floats = FloatArguments::default();
        let places = self.backend.place_arguments(&self.kinds(arguments), Side::Caller);
        for ((index, &argument), place) in (0..).zip(arguments).zip(places) {
            match place {
                Place::Register(register) => {
                    floats.add(index, graph.kind(argument));
                    fixed.push((argument, register));
                }
                Place::Stack(offset) => {
                    let value = Operand::reg_use(self.register(argument));
                    self.push(Action::StoreArgument(offset, graph.kind(argument)), &[value]);
                    stack_bytes = stack_bytes.max(offset + 8);
                }
            }
        }
        self.code.argument_bytes = Some(stack_bytes);
        let mut operands: SmallVec<[Operand; 8]> = (fixed.into_iter())
            .map(|(value, register)| Operand::reg_fixed_use(self.argument(value), register))
            .collect();

        for (number, result) in graph.results(call) {
            // Either result is passed as if the other were of its kind.
            let places = self.backend.place_results(&[graph.kind(result); 2], Side::Caller);
            if let (true, Place::Register(register)) = (self.is_needed(result), places[number]) {
                operands.push(Operand::reg_fixed_def(self.register(result), register));
            }
        }
        self.push(Action::Call(target, floats), &operands);
    }

    pub(super) fn select_return(&mut self, node: Node) {
        let mut operands = SmallVec::<[Operand; 2]>::new();
        for (number, &value) in self.graph.inputs(node)[1..].iter().enumerate() {
            let places = self.backend.place_results(&[self.graph.kind(value); 2], Side::Callee);
            if let Place::Register(register) = places[number] {
                operands.push(Operand::reg_fixed_use(self.argument(value), register));
            }
        }
        self.push(Action::Return, &operands);
    }
}
