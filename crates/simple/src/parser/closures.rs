//! Functions as values, and the fixed variables that they keep.
//!
//! A function takes what it keeps as further parameters, so calling it by its name allocates
//! nothing. Its value is an object: the address of a *thunk*, and then what it keeps. A call of the
//! value passes the object last, and the thunk unpacks it. Where nothing is kept it is a constant.

use cranelift_entity::SecondaryMap;
use seaway_ir::{
    self as ir, Access, Builder, Callee, Data, FunctionId, Item, Node, Op, Scalar, Symbol,
};

use super::calls::Arguments;
use super::{Parser, Role};
use crate::callable::{CallableId, Capture, Origin};
use crate::problem::Problem;
use crate::scope::{BindingId, Meaning, Variable};
use crate::token::Bracket;
use crate::types::Type;
use crate::value::{Constant, Value};

/// Gives a body's graph, in which a function that is only called has no value.
pub(super) fn finish_graph(build: Builder) -> ir::Graph {
    let mut graph = build.finish();
    for node in graph.nodes() {
        if matches!(graph.op(node), Op::Bitcast(_)) && graph.use_count(node) == 0 {
            graph.remove(node);
        }
    }
    graph
}

/// Keeping variables.
impl Parser<'_> {
    /// Makes the parameter through which this function gets a fixed variable from outside.
    pub(super) fn capture(&mut self, binding: BindingId, outer: &Variable) -> BindingId {
        let ty = outer.known_type();
        let node = self.body.build.add_param(ty.in_graph());
        let value = Value { may_be_truth: outer.may_be_truth, ..Value::new(node, ty) };
        let mut variable = self.new_variable(ty, true, Some(value));
        variable.identity = ty.is_reference().then(|| (self.body.places.identity(false), None));
        let outer = &self.scopes.bindings[binding];
        self.body.captures.push(Capture { name: outer.name, token: outer.declared_at, ty });
        self.stand_in(binding, variable)
    }

    /// Begins with what the last round kept, in that order, so that the rounds come to an end.
    pub(super) fn capture_as_before(&mut self, id: CallableId) {
        for capture in self.callables[id].summary.captures.clone() {
            if let Some(binding) = self.binding_of(capture)
                && let Meaning::Variable(outer) = self.scopes.bindings[binding].meaning
            {
                self.capture(binding, &outer);
            }
        }
    }

    /// Whether a variable of another body is this one's own, seen ahead of its declaration.
    pub(super) fn is_declared_later(&self, binding: BindingId) -> bool {
        let Role::Function(id) = self.body.role else { return self.body.role == Role::TopLevel };
        let Origin::Literal(literal) = self.callables[id].origin else { return false };
        (literal.open..self.past(literal.open)).contains(&self.scopes.bindings[binding].declared_at)
    }

    /// The values that a function keeps, as they are here.
    pub(super) fn captured_values(&mut self, captures: &[Capture]) -> Arguments {
        let token = self.at.saturating_sub(1);
        let read = |&capture: &Capture| match self.binding_of(capture) {
            Some(binding) => self.read_binding(binding, token),
            None => self.unknown(),
        };
        captures.iter().map(read).collect()
    }

    fn binding_of(&mut self, Capture { name, token, .. }: Capture) -> Option<BindingId> {
        self.resolve(self.scopes.declared_at(self.body.scope, name, token)?)
    }

    pub(super) fn used_too_early(&self, binding: BindingId, token: usize) -> Problem {
        let binding = &self.scopes.bindings[binding];
        let name = self.spelling(binding.name);
        Problem::at(
            token,
            format!("Cannot read uninitialized field '{name}', which a function keeps"),
        )
        .note("it is declared here", binding.declared_at)
        .help("use the function after that declaration")
    }
}

/// Values.
impl Parser<'_> {
    pub(super) fn function_value(&mut self, id: CallableId) -> Value {
        let ty =
            self.signature_of(id).map_or(Type::UNKNOWN, |signature| self.types.function(signature));
        if self.callables[id].summary.captures.is_empty() || self.opens(self.at, Bracket::Round) {
            return self.constant(Constant::Function(id), ty);
        }
        let captures = self.callables[id].summary.captures.clone();
        let values = self.captured_values(&captures);
        self.new_closure(id, &values, ty)
    }

    pub(super) fn new_closure(&mut self, id: CallableId, values: &[Value], ty: Type) -> Value {
        let accesses: Vec<Access> =
            self.capture_accesses(&self.callables[id].summary.captures).collect();
        let references = accesses.iter().filter(|it| it.kind == ir::Kind::Ref).map(|it| it.offset);
        let bytes = 8 * (1 + values.len() as i64);
        let closure = self.allocate_object(bytes, references, ty, self.at.saturating_sub(1));
        let thunk = self.thunk(id);
        let code = self.body.build.address(Symbol::Function(thunk));
        self.body.build.store(self.code_access(), closure.node, code);
        for (access, value) in accesses.into_iter().zip(values) {
            self.body.build.store(access, closure.node, value.node);
        }
        closure
    }

    /// The inputs of an indirect call.
    pub(super) fn closure_call_inputs(&mut self, function: Node, arguments: &[Value]) -> Vec<Node> {
        let code = self.body.build.load(self.code_access(), function);
        [code]
            .into_iter()
            .chain(arguments.iter().map(|value| value.node))
            .chain([function])
            .collect()
    }

    /// Until now the value of a function that keeps nothing has been its own address, since most
    /// are only ever called. Makes the constants that some graph needs, and all the thunks.
    pub(super) fn finish_function_values(&mut self, program: FunctionId, callables: &[CallableId]) {
        let mut by_function = SecondaryMap::<FunctionId, Option<CallableId>>::new();
        for &id in callables {
            by_function[self.callables[id].function] = Some(id);
        }
        let mut constants = SecondaryMap::<CallableId, Option<Symbol>>::new();
        let functions: Vec<_> = callables.iter().map(|&id| self.callables[id].function).collect();
        for function in functions.into_iter().chain([program]) {
            let mut graph = std::mem::take(&mut self.module.functions[function].graph);
            for node in graph.nodes() {
                let Op::Address(Symbol::Function(target)) = graph.op(node) else { continue };
                let Some(id) = by_function[target] else { continue };
                if graph.use_count(node) > 0 {
                    let symbol = *constants[id].get_or_insert_with(|| self.constant_closure(id));
                    let address = graph.share(Op::Address(symbol), &[]);
                    graph.move_uses(node, address);
                }
            }
            self.module.functions[function].graph = graph;
        }
        for &id in callables {
            if let Some(thunk) = self.callables[id].thunk {
                self.module.functions[thunk].graph = self.thunk_body(id);
            }
        }
    }

    fn constant_closure(&mut self, id: CallableId) -> Symbol {
        let items = vec![Item::Address(Symbol::Function(self.thunk(id)), 0)];
        Symbol::Data(self.module.data.push(Data {
            items,
            align: 8,
            ..Data::table(Vec::new(), Vec::new())
        }))
    }

    fn thunk(&mut self, id: CallableId) -> FunctionId {
        let callable = &mut self.callables[id];
        *callable.thunk.get_or_insert_with(|| {
            self.module.declare(format!("{}.value", self.module.functions[callable.function].name))
        })
    }

    fn thunk_body(&self, id: CallableId) -> ir::Graph {
        let callable = &self.callables[id];
        let params: Vec<ir::Type> = callable.params.iter().map(|ty| ty.in_graph()).collect();
        let mut build = Builder::new(&params, self.options).with_context();
        build.set_position(self.position_of(callable.token));
        let closure = build.add_param(Type::NULL.nullable(false).in_graph());
        let mut arguments: Vec<Node> = (0..params.len()).map(|index| build.param(index)).collect();
        let captures = &callable.summary.captures;
        for (access, capture) in self.capture_accesses(captures).zip(captures) {
            let value = build.load(access, closure);
            build.assume_loaded(value, capture.ty.in_graph());
            arguments.push(value);
        }
        let result = [callable.summary.result.in_graph()];
        let results = build.call(Callee::Function(callable.function), &arguments, &result);
        build.ret(&results);
        build.finish()
    }

    fn code_access(&self) -> Access {
        Access::field(self.runtime.closure_class, Scalar::I64, 0)
    }

    fn capture_accesses(&self, captures: &[Capture]) -> impl Iterator<Item = Access> {
        let class = self.runtime.closure_class;
        (1..).zip(captures).map(move |(word, it)| super::foreign::word(class, it.ty, word))
    }
}
