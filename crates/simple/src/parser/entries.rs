//! The ways into a finished program: entries for a host, `main`, and the functions of a library.

use seaway_ir::{self as ir, Callee, Function, FunctionId, Linkage, Node, Op, Symbol, context};
use seaway_source::Severity;

use super::calls::Arguments;
use super::foreign::{c_type, word};
use super::{Parser, Role};
use crate::callable::CallableId;
use crate::header::LIBRARY_FUNCTIONS;
use crate::problem::Problem;
use crate::runtime::{KnownSymbol, entry, state};
use crate::scope::Meaning;
use crate::types::{Shape, Signature, Type};
use crate::value::Value;
use crate::{Compiled, Interface, Passed, Prototype};

/// A top-level function with its name.
pub(super) type Named = (String, CallableId);

impl Parser<'_> {
    /// Adds what the interface calls for, and gives the top-level functions that it offers.
    pub(super) fn add_interface(
        &mut self,
        program: FunctionId,
    ) -> Result<Vec<Named>, Vec<Problem>> {
        let interface = self.interface;
        let arg = self.arg.map(|id| self.scopes.bindings[id].meaning);
        self.runtime.reads_arg = matches!(arg, Some(Meaning::Variable(arg)) if arg.is_read);
        let mut functions = self.top_level_functions();
        self.runtime.symbols[KnownSymbol::Program as usize] = Some(Symbol::Function(program));
        if let (Some(&host), false) =
            (self.foreign.host.first(), matches!(interface, Interface::Hosted { .. }))
        {
            return Err(vec![Problem::at(
                self.callables[host].token,
                "A built program has no host to supply this function",
            )]);
        }
        self.module.has_private_objects = !self.shares_structs_with_c();
        match interface {
            Interface::Hosted { has_functions } => {
                functions.retain(|_| *has_functions);
                functions.iter().for_each(|function| _ = self.add_entry(function));
                let printer = self.printer();
                self.expose(printer, entry::PRINT_RESULT, Linkage::Entry);
                for name in [entry::DESCRIBE_TRAP, entry::FLUSH, entry::RELEASE]
                    .into_iter()
                    .chain(has_functions.then_some(entry::NEW_ARRAY))
                {
                    let function = self.runtime_function(name.trim_start_matches("seaway."));
                    self.expose(function, name, Linkage::Entry);
                }
            }
            Interface::Executable => {
                functions.clear();
                // The linker must miss a C function even if the optimizer drops its calls.
                for &id in &self.foreign.c {
                    self.module.functions[self.callables[id].function].linkage = Linkage::Entry;
                }

                self.runtime.symbols[KnownSymbol::Printer as usize] =
                    Some(Symbol::Function(self.printer()));
                let main = self.runtime_function("main");
                self.expose(main, "main", Linkage::Export);
            }
            Interface::Library { prefix } => {
                let most_params =
                    functions.iter().map(|(_, id)| self.callables[*id].params.len()).max();
                let words = self.reserve_words(most_params.unwrap_or(0));
                functions.iter().for_each(|function| self.add_c_function(function, words));
                for name in LIBRARY_FUNCTIONS {
                    let function = self.runtime_function(&format!("library_{name}"));
                    self.expose(function, &format!("{prefix}_{name}"), Linkage::Export);
                }
            }
            Interface::Bare => {
                self.module.functions[program].linkage = Linkage::Local;
                functions.iter().for_each(|function| self.add_bare_function(function));
            }
            Interface::Kernel { entry } => {
                self.module.functions[program].linkage = Linkage::Local;
                let entry = self.kernel_entry(std::mem::take(&mut functions), entry.as_deref());
                let entry = entry.map_err(|problem| vec![problem])?;
                self.export_state(program, &entry.0).map_err(|problem| vec![problem])?;
                self.add_bare_function(&entry);
            }
        }
        Ok(functions)
    }

    /// Whether C may follow the references in a struct. A host in this process cannot.
    fn shares_structs_with_c(&self) -> bool {
        let is_opaque = |&ty: &Type| matches!(Passed::of(ty, &self.types), Passed::Opaque { .. });
        let passes_struct = |&id: &CallableId| {
            let callable = &self.callables[id];
            callable.params.iter().chain([&callable.summary.result]).any(is_opaque)
        };
        !matches!(self.interface, Interface::Hosted { .. } | Interface::Executable)
            || self.foreign.c.iter().any(passes_struct)
    }

    pub(super) fn into_compiled(mut self, functions: Vec<Named>) -> Compiled {
        let prototype = |parser: &mut Self, name: String, id: CallableId| {
            let callable = &parser.callables[id];
            let params = callable.params.clone();
            let result = callable.summary.result;
            let file = parser.files[parser.file_at(callable.token)].number;
            let place = (file, parser.tokens.list[callable.token].span);
            let passed = params.iter().map(|&ty| Passed::of(ty, &parser.types)).collect();
            let signature = Signature { params, result };
            let ty = parser.types.function(signature.clone());
            Prototype {
                name,
                place,
                signature,
                params: passed,
                result: Passed::of(result, &parser.types),
                text: parser.types.show(ty),
            }
        };
        let mut warnings = std::mem::take(&mut self.warnings);
        warnings.extend(self.unknown_types(|_| true));
        self.runtime.layouts.finish(&mut self.module);
        for function in self.module.functions.values_mut() {
            function.max_tail_calls = Some(crate::runtime::MAX_TAIL_CALLS);
        }
        let bound = std::mem::take(&mut self.foreign);
        let [c_functions, host_functions] = [bound.c, bound.host].map(|ids| {
            let named = |id: CallableId| {
                let name = self.module.functions[self.callables[id].function].name.clone();
                prototype(&mut self, name, id)
            };
            ids.into_iter().map(named).collect()
        });
        Compiled {
            functions: functions
                .into_iter()
                .map(|(name, id)| prototype(&mut self, name, id))
                .collect(),
            variables: std::mem::take(&mut self.exported),
            c_functions,
            host_functions,
            result_types: self
                .runtime
                .descriptors
                .shapes()
                .map(|shape| Passed::of(Type::of(shape).nullable(true), &self.types))
                .collect(),
            takes_arguments: self.runtime.takes_arguments,
            takes_number: self.runtime.takes_number(),
            warnings: self.diagnostics(warnings, Severity::Warning),
            types: self.types,
            module: self.module,
        }
    }

    fn top_level_functions(&self) -> Vec<Named> {
        let bindings = self.scopes.scopes[self.files[self.main_file()].scope]
            .bindings
            .iter()
            .map(|&id| &self.scopes.bindings[id]);
        let function = |binding: &crate::scope::Binding| match binding.meaning {
            Meaning::Function(id) => Some((self.spelling(binding.name).to_owned(), id)),
            _ => None,
        };
        bindings.filter_map(function).collect()
    }

    fn expose(&mut self, id: FunctionId, name: &str, linkage: Linkage) {
        let function = &mut self.module.functions[id];
        function.name = name.to_owned();
        function.linkage = linkage;
        if linkage == Linkage::Export {
            function.graph.signature.convention = ir::Convention::C;
        }
    }

    /// The function that prints the result. Most programs need only the one for integers.
    fn printer(&mut self) -> FunctionId {
        if self.runtime.descriptors.shapes().all(|shape| shape == Type::INT.shape) {
            return self.runtime_function("print_int_result");
        }
        let table = self.runtime.descriptors.table(&self.types, &self.tokens);
        self.runtime.symbols[KnownSymbol::Descriptors as usize] =
            Some(Symbol::Data(self.module.data.push(table)));
        self.runtime_function("print_result")
    }

    fn add_function(
        &mut self,
        name: String,
        linkage: Linkage,
        params: &[ir::Type],
        id: CallableId,
        fill: impl FnOnce(&mut Self),
    ) -> FunctionId {
        let build = ir::Builder::new(params, self.options).with_context();
        let body = self.new_body(Role::Function(id), build, self.body.scope);
        let ((), body) = self.within(body, self.callables[id].token, fill);
        self.module.functions.push(Function { linkage, ..Function::new(name, body.build.finish()) })
    }

    /// An entry that takes the address of a word for each argument, and sets the result.
    fn add_entry(&mut self, (name, id): &Named) -> FunctionId {
        self.add_function(
            entry::of_function(name),
            Linkage::Entry,
            &[ir::Type::INT],
            *id,
            |parser| {
                let class = parser.runtime.raw_class;
                let build = &mut parser.body.build;
                let load = |(index, &ty)| {
                    Value::new(build.load(word(class, ty, index), build.param(0)), ty)
                };
                let arguments: Arguments =
                    parser.callables[*id].params.iter().enumerate().map(load).collect();
                let is_library = matches!(parser.interface, Interface::Library { .. });
                if is_library {
                    let holds = parser.load_state(state::HOLDS);
                    parser.store_state(state::ROOTS, holds);
                }
                let result = parser.call_converting(*id, &arguments);
                if is_library && result.ty.is_reference() {
                    parser.call_runtime("hold", &[result.node]);
                }
                parser.set_result(result);
            },
        )
    }

    /// A function for C, which takes a context and passes its arguments on in words of that.
    fn add_c_function(&mut self, function @ (name, id): &Named, words: i32) {
        let entry = self.add_entry(function);
        let params = self.callables[*id].params.clone();
        let result = self.callables[*id].summary.result;
        let types: Vec<ir::Type> =
            [Type::INT].iter().chain(&params).map(|&ty| c_type(ty)).collect();
        let exported = self.add_function(name.clone(), Linkage::Local, &types, *id, |parser| {
            let context = parser.body.build.param(0);
            let words = parser.body.build.op_int(Op::Add, context, words.into());
            for (index, &ty) in params.iter().enumerate() {
                let value = parser.take_from_c(parser.body.build.param(index + 1), ty);
                parser.body.build.store(
                    word(parser.runtime.raw_class, ty, index),
                    words,
                    value.node,
                );
            }
            let [trap_kind, result_word] =
                [context::TRAP_KIND, state::RESULT].map(|offset| parser.state_access(offset));
            let build = &mut parser.body.build;
            let zero = build.int(0);
            let entry = build.address(Symbol::Function(entry));
            build.store(trap_kind, context, zero);
            build.store(result_word, context, zero);
            build.call(Callee::Enter, &[context, entry, words], &[]);
            let value =
                build.load(result.access(result_word.with_scalar(result.scalar())), context);
            build.ret(&[value]);
        });
        self.expose(exported, name, Linkage::Export);
    }

    /// A function whose array parameters each stand for two: the address and the length.
    fn add_bare_function(&mut self, (name, id): &Named) {
        let params = self.callables[*id].params.clone();
        let parts = |ty: &Type| {
            [c_type(*ty)]
                .into_iter()
                .chain(matches!(ty.shape, Shape::Array(_)).then_some(ir::Type::SIZE))
        };
        let types: Vec<ir::Type> = params.iter().flat_map(parts).collect();
        self.add_function(name.clone(), Linkage::Export, &types, *id, |parser| {
            parser.mark(parser.at);
            let mut nodes = (0..types.len())
                .map(|index| parser.body.build.param(index))
                .collect::<Vec<Node>>()
                .into_iter();
            let mut arguments = Arguments::new();
            for &ty in &params {
                let Some(node) = nodes.next() else { break };
                if let Shape::Array(_) = ty.shape {
                    nodes.next().into_iter().for_each(|length| {
                        parser.body.build.store(crate::runtime::LENGTH, node, length)
                    });
                }
                arguments.push(parser.take_from_c(node, ty));
            }
            let result = parser.call_converting(*id, &arguments);
            parser.body.build.ret(&[result.node]);
        });
    }
}
