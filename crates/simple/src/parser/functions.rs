//! Function literals: their parameters, their exits, and the result type that those give.

use std::ops::Range;

use seaway_ir::{Builder, Label};

use super::type_syntax::MAX_TYPE_NESTING;
use super::{Block, Body, Parsed, Parser, Role};
use crate::callable::{Callable, CallableId, Literal, Origin, Progress};
use crate::problem::Problem;
use crate::token::{Bracket, Kind, Name};
use crate::types::{Shape, Signature, Type};
use crate::value::Value;

/// A graph that needs more nodes than this grows as it goes.
const MAX_RESERVED: usize = 1 << 22;

/// A way out of a function. It waits at its label until the result type is known.
pub(super) struct Exit {
    label: Label,
    /// Without one, it is the zero of the result type.
    value: Option<Value>,
    token: usize,
}

struct Param {
    name: Name,
    token: usize,
    ty: Type,
    is_fixed: bool,
}

impl Parser<'_> {
    pub(super) fn new_callable(
        &mut self,
        name: String,
        token: usize,
        origin: Origin,
    ) -> CallableId {
        self.callables.push(Callable {
            function: self.module.declare(name),
            thunk: None,
            origin,
            token,
            progress: Progress::Waiting,
            params: Vec::new(),
            summary: self.assumptions.guess(origin),
            ends_run: false,
            assumed: None,
            problems: Vec::new(),
            uses: Vec::new(),
        })
    }

    pub(super) fn literal_at(&self, open: usize) -> Literal {
        let Body { scope, depth, receiver, .. } = self.body;
        let block =
            Block { scope, depth, receiver, is_top_level: self.body.role == Role::TopLevel };
        Literal { open, block, receiver: None, is_reached: true, read_only_call: None }
    }

    pub(super) fn function_literal(&mut self) -> Value {
        let open = self.at;
        let name = match (self.kind(open.saturating_sub(2)), self.kind(open.saturating_sub(1))) {
            (Kind::Name(name), Kind::Assign) => self.spelling(name).to_owned(),
            _ => format!("function.{}", self.tokens.list[open].line),
        };
        let under_way =
            if self.body.role == Role::Preview { self.literal_under_way() } else { None };
        let id = under_way.unwrap_or_else(|| {
            self.new_callable(name, open, Origin::Literal(self.literal_at(open)))
        });
        self.at = self.past(open);
        self.function_value(id)
    }

    /// The type of a function, unless an error hides it or there is no guess yet. An unknown type
    /// suits every use, so it must not get into another, where nothing would notice it.
    pub(super) fn signature_of(&mut self, id: CallableId) -> Option<Signature> {
        let result = self.summary_of(id).result;
        (!result.is_unknown())
            .then(|| Signature { params: self.callables[id].params.clone(), result })
    }

    pub(super) fn leave_function(&mut self, value: Option<Value>, token: usize) {
        let Role::Function(id) = self.body.role else { return };
        if self.now().is_none() {
            if self.body.has_ended_run && self.body.unreached_result.is_none() {
                self.body.unreached_result = value.map(|value| value.ty);
            }
            return;
        }
        let label = self.body.build.label();
        self.body.build.goto(label);
        self.body.exits.push(Exit { label, value, token });

        // A good guess at the result often saves compiling a recursive function twice.
        let guess = &mut self.callables[id].summary.result;
        if let Some(value) = value.filter(|_| guess.is_unknown()) {
            *guess = value.ty.nullable(value.ty.shape == Shape::Null);
        }
    }

    /// Compiles a literal once, and gives its result type with the finished body.
    pub(super) fn compile_literal(
        &mut self,
        id: CallableId,
        literal: Literal,
    ) -> (Type, Box<Body>) {
        if !literal.is_reached {
            self.scan_ahead(literal.block);
        }
        let scope = self.scopes.open(Some(literal.block.scope), None);
        let arrow = self.find_token(literal.open + 1, |kind| matches!(kind, Kind::Arrow));
        let build = self.builder_for(arrow + 1..self.past(literal.open));
        let body =
            Body { depth: literal.block.depth, ..self.new_body(Role::Function(id), build, scope) };
        let (result, mut body) =
            self.within(body, literal.open, |parser| parser.function_body(id, literal));
        if let Some(call) = literal.read_only_call {
            let note = Some(("the method is called through a read-only reference here", call));
            body.problems.iter_mut().for_each(|problem| problem.note = note);
        }
        (result.unwrap_or(Type::UNKNOWN), body)
    }

    /// A builder with room for a node to every two tokens, so that its graph is seldom moved.
    pub(super) fn builder_for(&self, tokens: Range<usize>) -> Builder {
        let count = 16 + self.own_token_count(tokens.start, tokens.end) / 2;
        Builder::with_capacity(self.options, count.min(MAX_RESERVED)).with_context()
    }

    fn function_body(&mut self, id: CallableId, literal: Literal) -> Parsed<Type> {
        self.open(Bracket::Curly)?;
        let params = self.params()?;
        self.callables[id].params = params.iter().map(|param| param.ty).collect();
        let types = literal.receiver.iter().chain(params.iter().map(|param| &param.ty));
        self.body.build.add_params(types.map(|ty| ty.in_graph()));
        self.mark(literal.open);

        if let Some(ty @ Type { shape: Shape::Struct(of), .. }) = literal.receiver {
            let object = Value::new(self.body.build.param(0), ty);
            self.body.receiver =
                Some((of, self.declare(self.words.this, literal.open, ty, true, Some(object))));
            self.body.scope = self.scopes.open(Some(self.body.scope), None);
        }
        for (index, Param { name, token, ty, is_fixed }) in
            (literal.receiver.iter().len()..).zip(params)
        {
            let value = Value::new(self.body.build.param(index), ty);
            self.declare(name, token, ty, is_fixed, Some(value));
        }
        self.capture_as_before(id);
        self.statements(self.past(literal.open), true)?;
        let end = self.at;
        self.close(Bracket::Curly)?;
        self.mark(end);
        let zero = self.int(0);
        self.leave_function(Some(zero), end);

        self.body.discharge();
        Ok(self.join_exits(id))
    }

    fn params(&mut self) -> Parsed<Vec<Param>> {
        let mut params = Vec::new();
        while !self.eat(Kind::Arrow) {
            if !params.is_empty() {
                self.expect(Kind::Comma, "',' or '->'")?;
            }
            let ty = self.parse_type()?;
            let is_fixed = self.binding_mark(ty.is_reference());
            params.push(Param { token: self.at, name: self.name()?, ty, is_fixed });
        }
        Ok(params)
    }

    /// Finds the result type, and makes each exit return a value of it.
    fn join_exits(&mut self, id: CallableId) -> Type {
        let exits = std::mem::take(&mut self.body.exits);
        let mut result = Type::UNKNOWN;
        self.callables[id].ends_run = exits.is_empty() && self.body.has_ended_run;
        if self.callables[id].ends_run {
            // A stub that ends the run still has the type that its text shows.
            result = self.body.unreached_result.filter(|ty| !ty.is_unknown()).unwrap_or(Type::INT);
        }
        for exit in &exits {
            let Some(value) = exit.value else { continue };
            let ty = value.ty.nullable(value.ty.is_nullable && !self.body.holds(value.is_present));
            let Some(joined) = self.types.join(result, ty) else {
                let earlier = self.types.show(result);
                let this = self.types.show(ty);
                let problem = Problem::at(
                    exit.token,
                    format!("The function returns {this} here, but {earlier} before"),
                );
                return self
                    .wrong(
                        problem
                            .help("reaching the end returns the last statement's value, or else 0"),
                    )
                    .ty;
            };
            result = joined;
        }
        if exits.is_empty() && result.is_unknown() || exits.iter().any(|exit| exit.value.is_none())
        {
            result = if result.is_unknown() {
                Type::INT
            } else {
                result.nullable(result.is_reference())
            };
        }
        if self.types.depth(result) > MAX_TYPE_NESTING {
            return self
                .wrong(Problem::at(
                    self.callables[id].token,
                    "The function's result type is nested too deeply",
                ))
                .ty;
        }
        for Exit { label, value, token } in exits {
            self.body.build.bind(label);
            self.mark(token);
            let value = match value {
                Some(value) if result.is_float() && value.ty.is_int() => {
                    self.convert_number(value, result)
                }
                Some(value) => value,
                None => self.zero(result),
            };
            self.body.build.ret(&[value.node]);
        }
        result
    }
}
