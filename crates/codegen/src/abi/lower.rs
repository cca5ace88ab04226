//! Rewrites calls and functions until each argument is one value in one place.
//!
//! A call becomes a small function that takes its arguments apart and makes the lowered call. A
//! function is wrapped in one that puts its parameters together. Both are then spliced in.

use seaway_ir::{
    AbiType, Arity, Builder, Callee, FunctionId, Graph, Kind, Layout, Module, Node, Op, OptLevel,
    Place, Rewriter, Signature, Type,
};
use seaway_opt::{Machine, prune, splice, substitute};

use super::bytes::Memory;
use super::{Abi, Aggregates, Assignment, Passing};
use crate::Error;

pub(crate) fn lower_signatures(
    abi: &impl Abi,
    machine: &Machine,
    module: &mut Module,
) -> Result<(), Error> {
    let lowering = Lowering { abi, machine, aggregates: &module.aggregates };
    for (id, function) in module.functions.iter_mut().filter(|(_, it)| !it.graph.is_empty()) {
        lowering.calls(&function.name, &mut function.graph)?;
        lowering.definition(id, &mut function.graph)?;
    }
    Ok(())
}

struct Lowering<'a, A> {
    abi: &'a A,
    machine: &'a Machine,
    aggregates: &'a Aggregates,
}

/// Values with their places.
#[derive(Default)]
struct Placed {
    types: Vec<AbiType>,
    values: Vec<Node>,
}

impl<A: Abi> Lowering<'_, A> {
    /// A signature's assignment, and whether that needs no lowering.
    fn assign(&self, signature: &Signature, line: u32) -> Result<(Assignment, bool), Error> {
        let refusal = |message: &str| Error::Unsupported { line, message: message.into() };
        let assignment = self.abi.assign(signature, self.aggregates).map_err(refusal)?;
        let mut all = assignment.params.iter().chain(&assignment.results).zip(signature.all());
        let is_direct = all.all(|(passing, passed)| passing.as_direct(passed).is_some());
        Ok((assignment, is_direct))
    }

    fn calls(&self, name: &str, graph: &mut Graph) -> Result<(), Error> {
        let mut is_direct = vec![false; graph.signatures.len()];
        let mut rewriter = Rewriter::new(graph);
        for at in 0..rewriter.graph.controls().len() {
            let graph = &*rewriter.graph;
            let node = graph.controls()[at];
            let body = match graph.op(node) {
                Op::Call(callee, id) if !is_direct[id.as_u32() as usize] => {
                    let signature = &graph.signatures[id];
                    let assignment;
                    (assignment, is_direct[id.as_u32() as usize]) =
                        self.assign(signature, graph.line(node))?;
                    if is_direct[id.as_u32() as usize] {
                        continue;
                    }
                    self.call(callee, signature, &assignment, false)
                }
                Op::TailCall(callee, id) => {
                    let signature = &graph.signatures[id];
                    let (assignment, is_direct) = self.assign(signature, graph.line(node))?;
                    self.check_tail_call(name, graph, node, &assignment)?;
                    if is_direct {
                        continue;
                    }
                    self.call(callee, signature, &assignment, true)
                }
                Op::VaArg(kind) => {
                    let mut build = Builder::new(&[Type::INT], OptLevel::Full);
                    let list = build.param(0);
                    let value = A::VA_LIST.next(&mut build, list, kind, self.machine);
                    build.ret(&[value]);
                    build
                }
                _ => continue,
            };
            substitute(&mut rewriter, node, body);
        }
        Ok(())
    }

    /// A tail call has only the places that the function's own caller has given up.
    fn check_tail_call(
        &self,
        name: &str,
        graph: &Graph,
        call: Node,
        callee: &Assignment,
    ) -> Result<(), Error> {
        let line = graph.line(call);
        let (own, _) = self.assign(&graph.signature, line)?;
        let is_preserved = |passed| {
            matches!(passed, AbiType::Placed(kind, Place::Register(number))
                if kind.is_general() && A::PRESERVED_ARGUMENTS >> number & 1 == 1)
        };
        let message = if callee.used.stack > own.used.stack.max(A::LEAST_ARGUMENT_BYTES) {
            "a tail call needs more of the stack for its arguments than its function was given"
        } else if callee.params.iter().flat_map(places).any(is_preserved) {
            "a tail call has an argument in a register that its function must preserve"
        } else {
            return Ok(());
        };
        Err(Error::Unsupported { line, message: format!("in `{name}`: {message}") })
    }

    /// A function with the inputs and the results of a call, which makes the lowered one.
    fn call(
        &self,
        callee: Callee,
        signature: &Signature,
        assignment: &Assignment,
        is_tail: bool,
    ) -> Builder {
        let is_indirect = callee == Callee::Indirect;
        let mut build = Builder::new(&[Type::INT][..is_indirect.into()], OptLevel::Full);
        build.add_params(signature.params.iter().map(|param| Type::any(param.kind())));
        let mut arguments = Placed::default();
        arguments.values.extend(is_indirect.then(|| build.param(0)));
        let mut rooms = Vec::new();
        for (place, layout) in self.result_addresses(signature, assignment) {
            rooms.push(build.slot(layout));
            arguments.types.push(AbiType::Placed(Kind::I64, place));
            arguments.values.extend(rooms.last());
        }
        for (at, (&passed, passing)) in signature.params.iter().zip(&assignment.params).enumerate()
        {
            let value = build.param(at + usize::from(is_indirect));
            self.send(&mut build, passed, passing, value, &mut arguments);
        }
        let results = assignment.results.iter().filter(|it| !matches!(it, Passing::Reference(_)));
        let lowered = Signature {
            params: arguments.types.into(),
            results: results.flat_map(places).collect(),
            stack_align: assignment.used.stack_align,
            ..*signature
        };
        if is_tail {
            build.tail_call(callee, lowered, &arguments.values);
            return build;
        }
        let mut returned = build.call_with(callee, lowered, &arguments.values).into_iter();
        let mut rooms = rooms.into_iter();
        let mut results = Vec::new();
        for (&passed, passing) in signature.results.iter().zip(&assignment.results) {
            results.extend(match passing {
                Passing::Reference(_) => rooms.next(),
                _ => self.receive(&mut build, passed, passing, &mut returned),
            });
        }
        build.ret(&results);
        build
    }

    fn definition(&self, id: FunctionId, graph: &mut Graph) -> Result<(), Error> {
        let signature = graph.signature.clone();
        let (assignment, is_direct) = self.assign(&signature, graph.line(Graph::START))?;
        let is_variadic = signature.arity != Arity::Fixed;
        if is_direct && !is_variadic {
            return Ok(());
        }
        let addresses = self.result_addresses(&signature, &assignment);
        let variable =
            if is_variadic { A::VA_LIST.arguments.remaining(assignment.used) } else { Vec::new() };
        let params = (addresses.iter().map(|&(place, _)| AbiType::Placed(Kind::I64, place)))
            .chain(assignment.params.iter().flat_map(places))
            .chain(variable.iter().map(|&(kind, place)| AbiType::Placed(kind, place)));
        let results = assignment.results.iter().filter(|it| !matches!(it, Passing::Reference(_)));
        let returned_address = assignment.returned_address.map(|it| AbiType::Placed(Kind::I64, it));
        let results = results.flat_map(places).chain(returned_address).collect();
        let stack_align = assignment.used.stack_align;
        let lowered = Signature { params: params.collect(), results, stack_align, ..signature };

        let count = lowered.params.len();
        let mut build = Builder::new(&[], OptLevel::Full).with_signature(lowered);
        build.set_position(graph.position(Graph::START));
        let all: Vec<Node> = (0..count).map(|at| build.param(at)).collect();
        let mut incoming = all[addresses.len()..].iter().copied();
        let mut arguments = Vec::new();
        for (&passed, passing) in signature.params.iter().zip(&assignment.params) {
            arguments.extend(self.receive(&mut build, passed, passing, &mut incoming));
        }
        let rest = &all[count - variable.len()..];
        let list = is_variadic.then(|| A::VA_LIST.start(&mut build, assignment.used, rest));
        let results = build.call_with(Callee::Function(id), signature.clone(), &arguments);
        let mut outgoing = Placed::default();
        let mut rooms = all.iter().zip(addresses);
        for ((&passed, passing), value) in
            signature.results.iter().zip(&assignment.results).zip(results)
        {
            match matches!(passing, Passing::Reference(_)).then(|| rooms.next()).flatten() {
                Some((&room, (_, layout))) => build.copy(layout, room, value),
                None => self.send(&mut build, passed, passing, value, &mut outgoing),
            }
        }
        outgoing.values.extend(returned_address.map(|_| all[0]));
        build.ret(&outgoing.values);
        wrap(graph, build.finish(), list);
        Ok(())
    }

    fn layout(&self, passed: AbiType) -> Layout {
        let AbiType::Aggregate(id) = passed else { return Layout { size: 8, align: 8 } };
        self.aggregates[id].layout
    }

    /// The arguments that say where results are to be put.
    fn result_addresses(
        &self,
        signature: &Signature,
        assignment: &Assignment,
    ) -> Vec<(Place, Layout)> {
        let address = |(&passed, passing): (&AbiType, &Passing)| match *passing {
            Passing::Reference(place) => Some((place, self.layout(passed))),
            _ => None,
        };
        signature.results.iter().zip(&assignment.results).filter_map(address).collect()
    }

    /// Takes a value apart.
    fn send(
        &self,
        build: &mut Builder,
        passed: AbiType,
        passing: &Passing,
        value: Node,
        to: &mut Placed,
    ) {
        let layout = self.layout(passed);
        to.types.extend(places(passing));
        match passing {
            Passing::Value(places) => {
                let value = match passed {
                    AbiType::Narrow(scalar) => build.op(Op::Extend(scalar), &[value]),
                    _ => value,
                };
                to.values.extend(places.iter().map(|&(kind, _)| match (passed.kind(), kind) {
                    (Kind::I32, Kind::I64) => build.op(Op::SignExtend, &[value]),
                    _ => build.reinterpret(value, kind),
                }));
            }
            Passing::Parts(parts) => {
                let memory = Memory { address: value, align: layout.align, machine: self.machine };
                to.values.extend(parts.iter().map(|&part| memory.load(build, part)));
            }
            Passing::Reference(_) => {
                let copy = build.slot(layout);
                build.copy(layout, copy, value);
                to.values.push(copy);
            }
        }
    }

    /// Puts a value together.
    fn receive(
        &self,
        build: &mut Builder,
        passed: AbiType,
        passing: &Passing,
        from: &mut impl Iterator<Item = Node>,
    ) -> Option<Node> {
        match passing {
            Passing::Value(places) => {
                let value = from.take(places.len()).reduce(|first, _| first)?;
                Some(build.reinterpret(value, passed.kind()))
            }
            Passing::Parts(parts) => {
                let Layout { size, align } = self.layout(passed);
                let layout = Layout { size: size.next_multiple_of(8), align: align.max(8) };
                let memory = Memory {
                    address: build.slot(layout),
                    align: layout.align,
                    machine: self.machine,
                };
                for (&part, value) in parts.iter().zip(from) {
                    memory.store(build, part, value);
                }
                Some(memory.address)
            }
            Passing::Reference(_) => from.next(),
        }
    }
}

fn places(passing: &Passing) -> Vec<AbiType> {
    match passing {
        Passing::Value(places) => {
            places.iter().map(|&(kind, place)| AbiType::Placed(kind, place)).collect()
        }
        Passing::Parts(parts) => {
            parts.iter().map(|part| AbiType::Placed(part.kind, part.place)).collect()
        }
        Passing::Reference(place) => vec![AbiType::Placed(Kind::I64, *place)],
    }
}

/// Puts a graph in the place of its wrapper's one call. Each `va_list` starts as a copy of `list`.
fn wrap(graph: &mut Graph, wrapper: Graph, list: Option<(Node, Layout)>) {
    let mut body = std::mem::replace(graph, wrapper);
    prune(&mut body, OptLevel::None);
    let call =
        graph.controls().iter().copied().find(|&node| matches!(graph.op(node), Op::Call(..)));
    if let Some(call) = call {
        splice(&mut Rewriter::new(graph), call, &body);
    }
    let Some((list, layout)) = list else { return };
    for at in 0..graph.controls().len() {
        let node = graph.controls()[at];
        if graph.op(node) == Op::VaStart {
            graph.set_op(node, Op::Copy(layout));
            graph.set_inputs(node, &[graph.input(node, 0), graph.input(node, 1), list]);
        }
    }
}
