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
use crate::runtime::{GENERIC, Intrinsic, KnownSymbol, powers_of_ten, state};
use crate::scope::{Meaning, ScopeId};
use crate::structs::{Field, FieldDefault};
use crate::token::{Bracket, Kind, PRIMITIVES};
use crate::types::{Shape, Type};
use crate::value::Value;

impl Parser<'_> {
    /// Binds what a part of the runtime declares. A function is compiled only if it is needed.
    pub(super) fn declare_runtime(&mut self, text: &'static str) {
        self.declare_in(self.runtime.scope, text);
    }

    fn declare_in(&mut self, scope: ScopeId, text: &'static str) {
        let first = self.tokens.list.len();
        lex(text, 0, &mut self.runtime.vocabulary, &mut self.tokens);
        let body = self.new_preview(scope);
        let (parsed, body) =
            self.within(body, first, |parser| parser.statements(usize::MAX, false));
        debug_assert!(parsed.is_ok() && body.problems.is_empty(), "the runtime is well formed");
    }

    fn runtime_callable(&mut self, name: &str) -> Option<CallableId> {
        self.callable_in(self.runtime.scope, name).or_else(|| {
            let rest = self.runtime.unread.take()?;
            self.declare_runtime(rest);
            self.callable_in(self.runtime.scope, name)
        })
    }

    fn callable_in(&self, scope: ScopeId, name: &str) -> Option<CallableId> {
        let binding = self.scopes.local(scope, self.runtime.vocabulary.find(name)?)?;
        if let Meaning::Function(id) = self.scopes.bindings[binding].meaning {
            Some(id)
        } else {
            None
        }
    }

    /// The scope of the generic functions for a type of number.
    fn instance(&mut self, number: Type) -> ScopeId {
        if let Some(&scope) = self.runtime.instances.get(&number.shape) {
            return scope;
        }
        let row = PRIMITIVES.iter().position(|row| row.1 == number.shape).unwrap_or(0);
        self.tokens.numbers.push(number.scalar().bytes().into());
        let words = &mut self.runtime.vocabulary;
        words.define("NUMBER", Kind::Primitive(row as u8));
        words.define("NUMBER_BYTES", Kind::Int(self.tokens.numbers.len() as u32 - 1));
        words.define("IS_FLOAT", Kind::Int(number.is_float().into()));
        let scope = self.scopes.open(Some(self.runtime.scope), None);
        self.declare_in(scope, GENERIC);
        self.runtime.instances.insert(number.shape, scope);
        scope
    }

    /// Calls a function of the runtime that takes and gives integers. References pass as addresses.
    pub(super) fn call_runtime(&mut self, name: &str, arguments: &[Node]) -> Node {
        let function = Callee::Function(self.runtime_function(name));
        let build = &mut self.body.build;
        let words: Vec<Node> =
            arguments.iter().map(|&it| build.reinterpret(it, ir::Kind::I64)).collect();
        build.call(function, &words, &[ir::Type::INT])[0]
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
        if path.starts_with("sys.bpf.") {
            self.map_type();
        }
        let name = path.replace('.', "_");
        if let Some(id) = self.runtime_callable(&name) {
            return Ok(self.function_value(id));
        }
        // As a value, a generic function is the one for bytes, or else for floats.
        let usual = self.instance(if path.starts_with("sys.ary") { Type::BYTE } else { Type::FLT });
        match self.callable_in(usual, &name) {
            Some(id) if self.opens(self.at, Bracket::Round) => return self.generic_call(&name, id),
            Some(id) => return Ok(self.function_value(id)),
            None => {}
        }
        let names = self.scopes.nearby(usual).map(|name| self.spelling(name));
        let known: Vec<String> = names
            .filter(|name| name.starts_with("sys_"))
            .map(|name| name.replace('_', "."))
            .collect();
        let help = nearest_name(&path, known.iter().map(String::as_str))
            .map(|name| format!("did you mean '{name}'?"));
        let message = format!("Accessing unknown field '{}' of sys", self.text_of(self.at - 1));
        Ok(self.wrong(Problem { help, ..Problem::new(start..self.at, message) }))
    }

    /// Calls the form of a generic function that suits its arguments.
    fn generic_call(&mut self, name: &str, usual: CallableId) -> Parsed<Value> {
        let open = self.at;
        let written = self.written_arguments()?;
        let number = match written.first().map(|(first, _)| first.ty.shape) {
            _ if !name.starts_with("sys_ary") => {
                written.iter().all(|(value, _)| !value.ty.is_float()).then_some(Type::INT)
            }
            // There is no guess at a recursive call's type yet, so there is none at this one's.
            Some(Shape::Unknown) => return Ok(self.unknown()),
            Some(Shape::Array(id)) => Some(self.types.element(id).0),
            _ => None,
        };
        let scope = number.filter(|ty| ty.is_number()).map(|ty| self.instance(ty));
        let id = scope.and_then(|scope| self.callable_in(scope, name)).unwrap_or(usual);
        let Some(signature) = self.signature_of(id) else { return Ok(self.unknown()) };
        let arguments = self.convert_arguments(written, Some(&signature.params), open);
        if arguments.len() != signature.params.len() {
            return Ok(self.unknown());
        }
        self.mark(open);
        self.blame_line(id, open);
        Ok(self.call_known(id, &arguments, signature.result))
    }

    /// The runtime has no lines, so a trap in it is blamed on the line of the call.
    pub(super) fn blame_line(&mut self, callee: CallableId, call: usize) {
        let callable = &self.callables[callee];
        let can_trap = !callable.summary.result.is_float()
            && (callable.summary.result.is_reference()
                || !self.module.functions[callable.function].name.contains("sys_num"));
        let enters_runtime = self.is_in_runtime(callable.token) && !self.is_in_runtime(call);
        if can_trap && enters_runtime && !self.is_for_kernel() {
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
            value.ty.access(Access::field(
                self.runtime.state_class,
                value.ty.scalar(),
                state::RESULT,
            )),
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

    pub(super) fn store_state(&mut self, offset: i32, value: Node) {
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
            (Intrinsic::CollectsAlways, _) => self.int(self.collects_always.into()),
            (Intrinsic::Symbol(which), _) => {
                let symbol = self.known_symbol(which);
                Value::new(self.body.build.address(symbol), Type::INT)
            }
            _ => {
                let arguments = self.arguments(None)?;
                self.apply_intrinsic(intrinsic, &arguments)
            }
        };
        Ok(Operand::Value(value))
    }

    fn known_symbol(&mut self, which: KnownSymbol) -> Symbol {
        let module = &mut self.module;
        *self.runtime.symbols[which as usize].get_or_insert_with(|| {
            Symbol::Data(match which {
                KnownSymbol::Layouts => self.runtime.layouts.data(module),
                KnownSymbol::PowersOfTen => module.data.push(powers_of_ten()),
                KnownSymbol::SourceFiles => module.data.push(table_of_files(module)),
                _ => unreachable!("{which:?} is not set"),
            })
        })
    }

    fn apply_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Value {
        let plain = |value: &Value| match value.ty.is_reference() {
            true => self.body.build.reinterpret(value.node, ir::Kind::I64),
            false => value.node,
        };
        let nodes: Vec<Node> = arguments.iter().map(plain).collect();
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
            (Intrinsic::Address, [_]) => nodes[0],
            (Intrinsic::Reference, [address]) => {
                let node = build.reinterpret(address.node, ir::Kind::Ref);
                return Value::new(node, self.types.array_of(Type::BYTE, true));
            }
            (Intrinsic::AsMap, [cells]) => {
                return Value::new(cells.node, Type::of(Shape::Struct(self.map_type())));
            }
            (Intrinsic::CellsOf, [map]) => {
                return Value::new(map.node, self.types.array_of(Type::INT, true));
            }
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
            (Intrinsic::Cold | Intrinsic::Collects, []) => {
                if let Role::Function(id) = self.body.role {
                    let function = &mut self.module.functions[self.callables[id].function];
                    function.is_cold = true;
                    function.roots_at =
                        matches!(intrinsic, Intrinsic::Collects).then_some(state::ROOTS);
                }
                zero
            }
            _ => unreachable!("the runtime misuses an intrinsic"),
        };
        let is_float = self.body.build.kind(node).is_float();
        Value::new(node, if is_float { Type::FLT } else { Type::INT })
    }
}

/// For each file, from the last to the first: how many lines come before it, and where its name is.
fn table_of_files(module: &ir::Module) -> ir::Data {
    let mut rows = Vec::new();
    let mut names = Vec::new();
    for (number, name) in module.files.iter().enumerate().rev() {
        let lines_before = module.lines_before.get(number).copied().unwrap_or(0);
        rows.extend([lines_before.into(), (16 * module.files.len() + names.len()) as i64]);
        names.extend(name.bytes().chain([0]));
    }
    ir::Data::table(rows, names)
}

#[test]
fn every_function_of_the_runtime_compiles() {
    let sources = crate::Sources::load(seaway_source::SourceFile::new("a.smp", ""), &[]).unwrap();
    let options = ir::OptLevel::None.into();
    let mut parser = Parser::new(&sources, options, &crate::Interface::Executable, false);
    parser.declare_runtime(crate::runtime::CORE);
    parser.runtime_callable("print_result");
    parser.map_type();
    for (_, shape) in PRIMITIVES {
        parser.instance(Type::of(shape));
    }
    for which in [KnownSymbol::Program, KnownSymbol::Printer, KnownSymbol::Descriptors] {
        parser.runtime.symbols[which as usize] = Some(Symbol::Data(parser.module.add_bytes([])));
    }
    let mut problems = Vec::new();
    for id in parser.callables.keys() {
        parser.require(id);
        let callable = &parser.callables[id];
        let name = &parser.module.functions[callable.function].name;
        problems.extend(callable.problems.iter().map(|it| format!("{name}: {}", it.message)));
    }
    assert_eq!(problems, [""; 0]);
    ir::verify(&parser.module).unwrap();
}
