//! The parser's side of the runtime: declaring it, `sys`, intrinsics, and the program's result.

use seaway_ir::{self as ir, Access, Callee, FunctionId, Node, Op, Scalar, Symbol, context};
use seaway_source::nearest_name;

use super::expressions::Operand;
use super::members::Place;
use super::{Parsed, Parser, Role};
use crate::callable::CallableId;
use crate::lexer::lex;
use crate::problem::Problem;
use crate::runtime::TrapKind;
use crate::runtime::{Intrinsic, state};
use crate::scope::Meaning;
use crate::structs::{Field, FieldDefault};
use crate::token::Kind;
use crate::types::Type;
use crate::value::Value;

impl Parser<'_> {
    /// Binds what a part of the runtime declares. A function is compiled only if it is needed.
    pub(super) fn declare_runtime(&mut self, text: &'static str) {
        let first = self.tokens.list.len();
        lex(text, 0, &mut self.runtime.vocabulary, &mut self.tokens);
        let body = self.new_preview(self.runtime.scope);
        let (parsed, body) =
            self.within(body, first, |parser| parser.statements(usize::MAX, false));
        debug_assert!(parsed.is_ok() && body.problems.is_empty(), "the runtime is well formed");
    }

    fn runtime_callable(&mut self, name: &str) -> Option<CallableId> {
        let known = self.runtime.vocabulary.find(name);
        let Some(binding) = known.and_then(|name| self.scopes.local(self.runtime.scope, name))
        else {
            let rest = self.runtime.unread.take()?;
            self.declare_runtime(rest);
            return self.runtime_callable(name);
        };
        if let Meaning::Function(id) = self.scopes.bindings[binding].meaning {
            Some(id)
        } else {
            None
        }
    }

    /// Compiles one of the runtime's functions.
    pub(super) fn runtime_function(&mut self, name: &str) -> FunctionId {
        let id = self
            .runtime_callable(name)
            .unwrap_or_else(|| unreachable!("the runtime has no {name}"));
        self.require(id);
        debug_assert_eq!(
            self.callables[id].problems.first().map(|problem| &problem.message),
            None,
            "in {name}"
        );
        self.callables[id].function
    }

    /// `sys.a.b` is the runtime's `sys_a_b`. This parses from the first dot on.
    pub(super) fn system_function(&mut self) -> Parsed<Value> {
        let start = self.at - 1;
        let mut path = "sys".to_owned();
        for _ in 0..2 {
            self.expect(Kind::Dot, "'.' and the name of a function of `sys`")?;
            let name = self.name()?;
            path = format!("{path}.{}", self.spelling(name));
        }
        self.runtime.takes_arguments |= path == "sys.os.args";
        if let Some(id) = self.runtime_callable(&path.replace('.', "_")) {
            return Ok(self.function_value(id));
        }
        let names = self.scopes.nearby(self.runtime.scope).map(|name| self.spelling(name));
        let known: Vec<String> = names
            .filter(|name| name.starts_with("sys_"))
            .map(|name| name.replace('_', "."))
            .collect();
        let help = nearest_name(&path, known.iter().map(String::as_str))
            .map(|name| format!("did you mean '{name}'?"));
        let message = format!("Accessing unknown field '{}' of sys", self.text_of(self.at - 1));
        Ok(self.wrong(Problem { help, ..Problem::new(start..self.at, message) }))
    }

    /// The runtime has no lines, so a trap in it is blamed on the line of the call.
    pub(super) fn blame_line(&mut self, callee: CallableId, call: usize) {
        let callable = &self.callables[callee];
        let can_trap = !callable.summary.result.is_float()
            && !self.module.functions[callable.function].name.ends_with("_trunc");
        if can_trap && self.is_in_runtime(callable.token) && !self.is_in_runtime(call) {
            let line = self.body.build.int(self.tokens.list[call].line.into());
            self.store_state(context::TRAP_LINE, line);
        }
    }

    /// Leaves a value where the printer and the host look for it.
    pub(super) fn set_result(&mut self, value: Value) {
        let descriptor = self.runtime.descriptors.number(self.types.read_only(value.ty).shape);
        let context = self.body.build.context();
        let descriptor = self.body.build.int(descriptor);
        self.body.build.store(
            Access::field(self.runtime.state_class, value.ty.scalar(), state::RESULT),
            context,
            value.node,
        );
        self.store_state(state::RESULT_TYPE, descriptor);
    }

    pub(super) fn leave_program(&mut self, result: Value) {
        self.runtime.has_result = true;
        self.set_result(result);
        self.body.build.ret(&[]);
    }

    /// Ends the current path, after something that ends the run.
    pub(super) fn end_run(&mut self) {
        self.body.has_ended_run |= self.now().is_some();
        self.body.build.trap(TrapKind::Exit);
    }

    /// Whether this place is unreachable, perhaps because the run has been ended.
    pub(super) fn is_after_exit(&self) -> bool {
        self.body.has_ended_run && self.now().is_none()
    }

    pub(super) fn end_program(&mut self) {
        if self.runtime.has_result && self.now().is_some() {
            let zero = self.int(0);
            self.leave_program(zero);
        }
    }

    pub(super) fn state_access(&self, offset: i32) -> Access {
        Access::field(self.runtime.state_class, Scalar::I64, offset)
    }

    pub(super) fn load_state(&mut self, offset: i32) -> Node {
        let context = self.body.build.context();
        self.body.build.load(self.state_access(offset), context)
    }

    fn store_state(&mut self, offset: i32, value: Node) {
        let context = self.body.build.context();
        self.body.build.store(self.state_access(offset), context, value);
    }

    /// Makes room in the context, and gives its offset.
    pub(super) fn reserve_words(&mut self, count: usize) -> i32 {
        let offset = self.module.context_bytes() as i32;
        self.module.state_bytes += 8 * count as u32;
        offset
    }

    /// Makes room in the context for one value, in a class of its own.
    pub(super) fn reserve_state(&mut self, scalar: Scalar) -> Access {
        Access::field(self.types.new_class(), scalar, self.reserve_words(1))
    }

    /// What follows the name of an intrinsic. Only the runtime can name one.
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, token: usize) -> Parsed<Operand> {
        let value = match (intrinsic, self.kind(token)) {
            (Intrinsic::State(offset), Kind::Name(name)) => {
                let object = Value::new(
                    self.body.build.context(),
                    Type { is_writable: true, ..Type::UNKNOWN },
                );
                let access = self.state_access(offset);
                let field = Field {
                    name,
                    ty: Type::INT,
                    is_fixed: false,
                    access,
                    default: FieldDefault::Unset,
                };
                return Ok(Operand::Place(Place::Field { object: Box::new(object), field, token }));
            }
            (Intrinsic::Number(value), _) => self.int(value),
            (Intrinsic::ContextBytes, _) => {
                self.int(self.module.context_bytes().next_multiple_of(16) as i64)
            }
            (Intrinsic::TakesArguments, _) => self.int(self.runtime.takes_arguments.into()),
            (Intrinsic::TakesNumber, _) => self.int(self.runtime.takes_number().into()),
            (Intrinsic::Symbol(which), _) => {
                let symbol = self.runtime.symbols[which as usize]
                    .unwrap_or_else(|| unreachable!("{which:?} is not set"));
                Value::new(self.body.build.address(symbol), Type::INT)
            }
            _ => {
                let arguments = self.arguments(None)?;
                self.apply_intrinsic(intrinsic, &arguments)
            }
        };
        Ok(Operand::Value(value))
    }

    fn apply_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let nodes: Vec<Node> = arguments.iter().map(|value| value.node).collect();
        let class = self.runtime.raw_class;
        let build = &mut self.body.build;
        let zero = build.int(0);
        let node = match (intrinsic, arguments) {
            (Intrinsic::Peek(scalar), &[at]) => {
                let node = build.load(Access::raw(class, scalar, 0), at.node);
                if scalar == Scalar::F32 { build.op(Op::Widen, &[node]) } else { node }
            }
            (Intrinsic::Poke(scalar), &[at, value]) => {
                build.store(Access::raw(class, scalar, 0), at.node, value.node);
                zero
            }
            (Intrinsic::Address, &[reference]) => reference.node,
            (Intrinsic::Context, []) => build.context(),
            (Intrinsic::Operation(op), _) => build.op(op, &nodes),
            (Intrinsic::Check, &[kind, value, limit]) => {
                build.check(
                    kind.bits().and_then(TrapKind::from_number).unwrap_or(TrapKind::Host),
                    value.node,
                    limit.node,
                );
                zero
            }
            (Intrinsic::Call(Callee::Enter), _) => {
                build.call(Callee::Enter, &nodes, &[ir::Type::INT])[0]
            }
            (Intrinsic::Call(Callee::Indirect), _) => build.call_c(&nodes, &[ir::Type::INT])[0],
            (Intrinsic::CVariable(name), []) => {
                let address = build.address(Symbol::Import(self.module.import(name)));
                build.load(Access::raw(class, Scalar::I64, 0), address)
            }
            (Intrinsic::Unreachable, []) => {
                self.end_run();
                zero
            }
            (Intrinsic::Cold, []) => {
                if let Role::Function(id) = self.body.role {
                    self.module.functions[self.callables[id].function].is_cold = true;
                }
                zero
            }
            _ => unreachable!("the runtime misuses an intrinsic"),
        };
        let is_float = matches!(
            intrinsic,
            Intrinsic::Peek(Scalar::F32 | Scalar::F64) | Intrinsic::Operation(Op::FSqrt)
        );
        Value::new(node, if is_float { Type::FLT } else { Type::INT })
    }
}
