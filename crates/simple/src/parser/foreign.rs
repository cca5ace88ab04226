//! Functions whose bodies are not in the text: those of C and of the host, and adapters.

use rustc_hash::FxHashMap;
use seaway_ir::{self as ir, Access, AliasClass, Callee, Node, Op};

use super::calls::Arguments;
use super::{Body, Parser, Role};
use crate::callable::{CallableId, Capture, Origin};
use crate::interface::Passed;
use crate::problem::Problem;
use crate::runtime::TrapKind;
use crate::runtime::{request, state};
use crate::token::{Kind, Name};
use crate::types::{Shape, Signature, Type};
use crate::value::{Constant, Value};

/// The functions that the program has bound.
#[derive(Default)]
pub(super) struct Bindings {
    pub c: Vec<CallableId>,
    pub host: Vec<CallableId>,
    /// Each by the token of its name, which may be parsed many times.
    by_token: FxHashMap<usize, CallableId>,
}

/// How a value is held in a word of memory on its way to or from the host.
pub(super) fn word(class: AliasClass, ty: Type, index: usize) -> Access {
    ty.access(Access::raw(class, ty.widened().scalar(), 8 * index as i32))
}

/// What the graph knows of a value that C passes or returns.
pub(super) fn c_type(ty: Type) -> ir::Type {
    ir::Type::any(if ty.is_reference() { ir::Kind::Ref } else { ty.scalar().kind() })
}

impl Parser<'_> {
    /// Parses `"C"` or `"host"`, if that is the whole initializer of a function's variable.
    pub(super) fn foreign_binding(&mut self, name: Name, token: usize, ty: Type) -> Option<Value> {
        let (Shape::Function(signature), Kind::String(index), Kind::Comma | Kind::Semicolon) =
            (ty.shape, self.peek(), self.kind(self.at + 1))
        else {
            return None;
        };
        let origin = match &self.tokens.strings[index as usize][..] {
            b"C" => Origin::C,
            b"host" => Origin::Host(self.foreign.host.len()),
            _ => return None,
        };
        self.advance();
        let signature = self.types.signature(signature).clone();
        if let Some(reason) = self.cannot_cross(origin, &signature) {
            self.report(Problem::at(token, reason));
        }
        let id = self.foreign.by_token.get(&token).copied().unwrap_or_else(|| {
            let id = self.new_wrapper(self.spelling(name).to_owned(), token, origin, signature);
            self.foreign.by_token.insert(token, id);
            match origin {
                _ if self.is_in_runtime(token) => {}
                Origin::C => self.foreign.c.push(id),
                _ => self.foreign.host.push(id),
            }
            id
        });
        if !self.is_in_runtime(token) {
            self.body.uses.push(id);
        }
        Some(self.constant(Constant::Function(id), ty))
    }

    fn cannot_cross(
        &self,
        origin: Origin,
        Signature { params, result }: &Signature,
    ) -> Option<&'static str> {
        let mut types = params.iter().chain([result]);
        if let Origin::Host(_) = origin {
            let is_opaque =
                |&ty: &Type| matches!(Passed::of(ty, &self.types), Passed::Opaque { .. });
            return types
                .any(is_opaque)
                .then_some("A host function takes and gives only numbers and arrays of numbers");
        }
        if types.any(|ty| matches!(ty.shape, Shape::Function(_))) {
            return Some("A C function cannot take or give a function");
        }
        matches!(result.shape, Shape::Array(_)).then_some("A C function cannot give an array, since its length is unknown; declare the address as an int")
    }

    /// A constant function or a new closure as one of another type, if only conversions of numbers
    /// lie between.
    pub(super) fn adapt(&mut self, value: Value, to: Type, token: usize) -> Option<Value> {
        let Shape::Function(to_id) = to.shape else { return None };
        let (origin, from) = match (value.constant, value.ty.shape) {
            (Some(Constant::Function(target)), _) => {
                (Origin::Adapter(target), self.signature_of(target)?)
            }
            (_, Shape::Function(id)) if value.identity.is_some_and(|it| it.is_new) => {
                (Origin::ClosureAdapter(value.ty.nullable(false)), self.types.signature(id).clone())
            }
            _ => return None,
        };
        let wanted = self.types.signature(to_id).clone();
        let converts = |from: Type, to: Type| {
            from.is_int() && to.is_int()
                || from.is_number() && to.is_float()
                || self.types.is_subtype(from, to)
        };
        let suits = from.params.len() == wanted.params.len()
            && wanted
                .params
                .iter()
                .zip(&from.params)
                .all(|(&given, &taken)| converts(given, taken))
            && converts(from.result, wanted.result);
        suits.then(|| {
            let name = match origin {
                Origin::Adapter(target) => {
                    self.module.functions[self.callables[target].function].name.clone()
                }
                _ => format!("adapter.{}", self.tokens.list[token].line),
            };
            let id = self.new_wrapper(name, token, origin, wanted);
            match self.summary_of(id).captures.is_empty() {
                true => self.constant(Constant::Function(id), to),
                false => self.new_closure(id, &[value], to),
            }
        })
    }

    fn new_wrapper(
        &mut self,
        name: String,
        token: usize,
        origin: Origin,
        signature: Signature,
    ) -> CallableId {
        let id = self.new_callable(name, token, origin);
        self.callables[id].params = signature.params;
        self.callables[id].summary.result = signature.result;
        id
    }

    pub(super) fn compile_wrapper(&mut self, id: CallableId) -> (Type, Box<Body>) {
        let callable = &self.callables[id];
        let params = callable.params.clone();
        let result = callable.summary.result;
        let token = callable.token;
        let types: Vec<ir::Type> = params.iter().map(|ty| ty.in_graph()).collect();
        let build = ir::Builder::new(&types, self.options).with_context();
        let body = self.new_body(Role::Function(id), build, self.body.scope);
        self.within(body, token, |parser| {
            parser.mark(token);
            let param = |(index, &ty)| Value::new(parser.body.build.param(index), ty);
            let arguments: Arguments = params.iter().enumerate().map(param).collect();
            let value = match parser.callables[id].origin {
                Origin::Host(number) => parser.call_host(number, &arguments, result),
                Origin::Adapter(target) => parser.call_converting(target, &arguments),
                Origin::ClosureAdapter(ty) => parser.call_kept_closure(ty, &arguments),
                _ => parser.call_c(id, &arguments),
            };
            let value = parser.convert(value, result, token..token + 1);
            parser.body.build.ret(&[value.node]);
            result
        })
    }

    fn call_kept_closure(&mut self, ty: Type, arguments: &[Value]) -> Value {
        let Shape::Function(id) = ty.shape else { return self.unknown() };
        let Signature { params, result } = self.types.signature(id).clone();
        let closure = self.body.build.add_param(ty.in_graph());
        self.body.captures.push(Capture { name: self.words.this, token: self.at, ty });
        let convert = |(&value, ty)| self.convert(value, ty, self.at..self.at + 1);
        let arguments: Arguments = arguments.iter().zip(params).map(convert).collect();
        self.call_unknown(closure, &arguments, result)
    }

    /// Calls a function with arguments that may still need converting.
    pub(super) fn call_converting(&mut self, id: CallableId, arguments: &[Value]) -> Value {
        let Some(Signature { params, result }) = self.signature_of(id) else {
            return self.unknown();
        };
        let convert = |(&value, ty)| self.convert(value, ty, self.at..self.at + 1);
        let arguments: Arguments = arguments.iter().zip(params).map(convert).collect();
        self.call_known(id, &arguments, result)
    }

    pub(super) fn call_c(&mut self, id: CallableId, arguments: &[Value]) -> Value {
        let callable = &self.callables[id];
        let params = callable.params.clone();
        let result = callable.summary.result;
        let import = self.module.import(&self.module.functions[callable.function].name.clone());
        let nodes: Vec<Node> = arguments
            .iter()
            .zip(params)
            .map(|(value, ty)| self.pass_to_c(value.node, ty))
            .collect();
        let node = self.body.build.call(Callee::Import(import), &nodes, &[c_type(result)])[0];
        Value { may_be_truth: true, ..self.take_from_c(node, result) }
    }

    pub(super) fn pass_to_c(&mut self, node: Node, ty: Type) -> Node {
        if ty.shape == Shape::Single { self.body.build.op(Op::Narrow, &[node]) } else { node }
    }

    /// C leaves the high bits of a narrow integer unspecified.
    pub(super) fn take_from_c(&mut self, node: Node, ty: Type) -> Value {
        match ty.shape {
            Shape::Single => Value::new(self.body.build.op(Op::Widen, &[node]), ty),
            Shape::Int(_) => self.convert_number(Value::new(node, ty), ty),
            _ => Value::new(node, ty),
        }
    }

    /// The arguments go to the host in words of the context, and the result comes in the first.
    fn call_host(&mut self, number: usize, arguments: &[Value], result: Type) -> Value {
        let class = self.runtime.raw_class;
        let offset = self.reserve_words(arguments.len().max(1));
        let context = self.body.build.context();
        let words = self.body.build.op_int(Op::Add, context, offset.into());
        for (index, value) in arguments.iter().enumerate() {
            self.body.build.store(word(class, value.ty, index), words, value.node);
        }
        let number = self.body.build.int(number as i64);
        self.ask_host(request::CALL, number, words);
        let answered = if result.is_reference() { Type::INT } else { result };
        let answer = self.body.build.load(word(class, answered, 0), words);
        let Shape::Array(element) = result.shape else { return Value::new(answer, result) };

        // For an array the answer is its length, or -1 for null. The host then fills it in.
        let build = &mut self.body.build;
        let none = build.label();
        let minus_one = build.int(-1);
        if result.is_nullable {
            let is_null = build.eq(answer, minus_one);
            build.goto_if(is_null, ir::Hint::Even, none);
        }
        let array = self.new_array(result, self.types.element(element).0, answer, self.at);
        self.ask_host(request::FILL, number, array.node);
        self.body.build.ret(&[array.node]);
        self.body.build.bind(none);
        self.zero(result)
    }

    fn ask_host(&mut self, request: i64, number: Node, address: Node) {
        let [hook, host] = [state::HOOK, state::HOST].map(|offset| self.load_state(offset));
        let build = &mut self.body.build;
        let [request, zero, one] = [request, 0, 1].map(|value| build.int(value));
        let failure =
            build.call_c(&[hook, host, request, number, address, zero], &[ir::Type::INT])[0];
        build.check(TrapKind::Host, failure, one);
    }
}
