//! Calls of functions and methods.

use seaway_ir::{Callee, Node};
use smallvec::SmallVec;

use super::{Parsed, Parser};
use crate::callable::{CallableId, Method, Origin, Progress, Stores, Summary};
use crate::problem::Problem;
use crate::token::{Bracket, Kind};
use crate::types::{Shape, Type};
use crate::value::{Constant, Value};

pub(super) type Arguments = SmallVec<[Value; 4]>;

type Written = SmallVec<[(Value, std::ops::Range<usize>); 4]>;

impl Parser<'_> {
    /// A call, from the opening bracket on.
    pub(super) fn call(&mut self, function: Value) -> Parsed<Value> {
        let open = self.at;
        let Shape::Function(signature) = function.ty.shape else {
            if !function.ty.is_unknown() {
                self.report(Problem::at(
                    open,
                    format!("Expected a function, but found {}", self.types.show(function.ty)),
                ));
            }
            return self.arguments(None).map(|_| self.unknown());
        };
        self.oblige(function.is_present, |_| {
            Problem::at(open, "Might be null calling a function").help("test it for null first")
        });
        let signature = self.types.signature(signature).clone();
        let arguments = self.arguments(Some(&signature.params))?;
        if arguments.len() != signature.params.len() {
            return Ok(self.unknown());
        }
        self.mark(open);
        if let Some(Constant::Function(id)) = function.constant {
            self.blame_line(id, open);
            return Ok(self.call_known(id, &arguments, signature.result));
        }
        Ok(self.call_unknown(function.node, &arguments, signature.result))
    }

    pub(super) fn call_unknown(
        &mut self,
        function: Node,
        arguments: &[Value],
        result: Type,
    ) -> Value {
        let nodes = self.closure_call_inputs(function, arguments);
        self.note_stores(&Stores::ANY);
        self.emit_call(Callee::Indirect, &nodes, result)
    }

    pub(super) fn method_call(
        &mut self,
        object: Value,
        method: Method,
        token: usize,
    ) -> Parsed<Value> {
        if !self.opens(self.at, Bracket::Round) {
            return Ok(self.wrong(Problem::at(
                token,
                format!("The method '{}' can only be called", self.text_of(token)),
            )));
        }
        let id = if object.ty.is_writable { method.writable } else { method.read_only };
        let callable = &mut self.callables[id];
        if let (Origin::Literal(literal), Progress::Waiting) =
            (&mut callable.origin, callable.progress)
        {
            literal.read_only_call = (!object.ty.is_writable).then_some(token);
        }
        let signature = self.signature_of(id);
        let mut arguments =
            self.arguments(signature.as_ref().map(|signature| &signature.params[..]))?;
        let Some(signature) = signature else { return Ok(self.unknown()) };
        arguments.insert(0, object);
        self.mark(token);
        Ok(self.call_known(id, &arguments, signature.result))
    }

    /// Arguments in brackets, converted to the parameters' types if those are known.
    pub(super) fn arguments(&mut self, params: Option<&[Type]>) -> Parsed<Arguments> {
        let open = self.at;
        let written = self.written_arguments()?;
        Ok(self.convert_arguments(written, params, open))
    }

    /// Arguments in brackets, each with its tokens.
    pub(super) fn written_arguments(&mut self) -> Parsed<Written> {
        self.open(Bracket::Round)?;
        let mut written = Written::new();
        while !self.eat(Kind::Close(Bracket::Round)) {
            if !written.is_empty() {
                self.expect(Kind::Comma, "',' or ')'")?;
            }
            let start = self.at;
            written.push((self.value_expression()?, start..self.at));
        }
        Ok(written)
    }

    pub(super) fn convert_arguments(
        &mut self,
        written: Written,
        params: Option<&[Type]>,
        open: usize,
    ) -> Arguments {
        if let Some(params) = params.filter(|params| params.len() != written.len()) {
            let message =
                format!("Expecting {} arguments, but found {}", params.len(), written.len());
            self.report(Problem::new(open..self.at, message));
        }
        let convert = |(index, (value, tokens))| {
            let ty = params.and_then(|params| params.get(index)).copied();
            self.convert(value, ty.unwrap_or(Type::UNKNOWN), tokens)
        };
        written.into_iter().enumerate().map(convert).collect()
    }

    pub(super) fn call_known(
        &mut self,
        id: CallableId,
        arguments: &[Value],
        result: Type,
    ) -> Value {
        if let Origin::C = self.callables[id].origin {
            return self.call_c(id, arguments);
        }
        let Summary { stores, captures, .. } = self.summary_of(id).clone();
        let kept = self.captured_values(&captures);
        self.note_stores(&stores);
        let nodes: SmallVec<[Node; 8]> =
            arguments.iter().chain(&kept).map(|value| value.node).collect();
        let value = self.emit_call(Callee::Function(self.callables[id].function), &nodes, result);
        if self.callables[id].ends_run && self.callables[id].progress == Progress::Done {
            self.end_run();
        }
        value
    }

    fn emit_call(&mut self, callee: Callee, arguments: &[Node], result: Type) -> Value {
        let node = self.body.build.call(callee, arguments, &[result.in_graph()])[0];
        Value { may_be_truth: true, ..Value::new(node, result) }
    }

    fn note_stores(&mut self, stores: &Stores) {
        if !stores.is_empty() {
            self.body.stores.extend(stores);
            let is_in_loop = !self.body.build.blocks().is_settled();
            self.body.places.forget(self.now(), stores, is_in_loop);
        }
    }
}
