//! The parser's state, and the order in which a program is compiled.
//!
//! Each submodule adds the methods for one part of the language. A syntax error ends the body that
//! it is in; any other error is noted, and its expression gets a type that suits every use.

mod assumptions;
mod calls;
mod closures;
mod conditions;
mod convert;
mod cursor;
mod declarations;
mod division;
mod entries;
mod expressions;
mod files;
mod foreign;
mod functions;
mod globals;
mod habits;
mod image;
mod kernel;
mod literals;
mod lookahead;
mod members;
mod objects;
mod operators;
mod previews;
mod statements;
mod system;
mod type_syntax;
mod variables;
mod warnings;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{self as ir, BasicBlock, BuildOptions, Builder, DataId, Label, Linkage, Module};
use seaway_source::{Diagnostic, Severity};

use crate::callable::{Callable, CallableId, Capture, Method, Stores};
use crate::facts::Fact;
use crate::lexer::Vocabulary;
use crate::places::Places;
use crate::problem::{Problem, diagnostics};
use crate::runtime::{self, Runtime, entry};
use crate::scope::{BindingId, Extent, PreviewId, ScopeId, Scopes};
use crate::structs::StructId;
use crate::token::{Name, Tokens};
use crate::types::{Type, Types};
use crate::value::Value;
use crate::{Compiled, Interface, Sources};
pub(crate) use globals::GlobalId;
pub(crate) use previews::Block;

/// Says that a syntax error has been noted.
pub(crate) struct Stop;
type Parsed<T> = Result<T, Stop>;

pub(crate) struct Parser<'a> {
    files: Vec<files::File<'a>>,
    options: BuildOptions,
    interface: &'a Interface,
    collects_always: bool,
    tokens: Tokens<'a>,
    /// The next token.
    at: usize,
    words: Words,
    runtime: Runtime<'a>,
    types: Types,
    /// Each file has its own.
    struct_names: FxHashMap<(usize, Name), StructId>,
    scopes: Scopes,
    callables: PrimaryMap<CallableId, Callable>,
    methods: Vec<Method>,
    foreign: foreign::Bindings,
    assumptions: assumptions::Assumptions,
    previews: PrimaryMap<PreviewId, previews::Preview>,
    /// The tokens at which a struct's definition needs that very definition.
    circular_uses: FxHashSet<usize>,
    globals: globals::Globals,
    exported: Vec<ir::Described>,
    arg: Option<BindingId>,
    /// The number of the top level's body.
    top_level_number: u32,
    warnings: Vec<Problem>,
    module: Module,
    strings: FxHashMap<u32, DataId>,
    /// The body that is being compiled. Those that wait for it are on the call stack.
    body: Body,
    body_count: u32,
}

/// The names that mean something special in some places.
struct Words {
    arg: Name,
    this: Name,
    sys: Name,
    /// `var` and `val`, in the program and in the runtime.
    var: [Name; 2],
    val: [Name; 2],
}

/// One compilation of the top level or of a function.
struct Body {
    number: u32,
    role: Role,
    build: Builder,
    places: Places,
    scope: ScopeId,
    /// The struct and the variable `self`, in a method.
    receiver: Option<(StructId, BindingId)>,
    /// How deeply the text is nested here.
    depth: usize,
    /// How many branches, loops and structs are around this place.
    enclosures: usize,
    loops: Vec<LoopLabels>,
    exits: Vec<functions::Exit>,
    /// Whether some path has been ended by `sys.os.exit`.
    has_ended_run: bool,
    /// The type of the first exit that this has cut off.
    unreached_result: Option<Type>,
    stores: Stores,
    captures: Vec<Capture>,
    /// For the declaration of each outer variable that it uses, its own stand-in.
    outer: FxHashMap<usize, BindingId>,
    /// Facts that must hold, each with what to say if it does not.
    obligations: Vec<(Fact, Problem)>,
    problems: Vec<Problem>,
    uses: Vec<CallableId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    TopLevel,
    Function(CallableId),
    /// Parsed only for what it declares. Its graph and its errors are dropped.
    Preview,
}

#[derive(Clone, Copy)]
struct LoopLabels {
    next: Label,
    exit: Label,
}

impl Body {
    fn new(number: u32, role: Role, build: Builder, scope: ScopeId) -> Self {
        Self {
            number,
            role,
            build,
            places: Places::default(),
            scope,
            receiver: None,
            depth: 0,
            enclosures: 0,
            loops: Vec::new(),
            exits: Vec::new(),
            has_ended_run: false,
            unreached_result: None,
            stores: Stores::default(),
            captures: Vec::new(),
            outer: FxHashMap::default(),
            obligations: Vec::new(),
            problems: Vec::new(),
            uses: Vec::new(),
        }
    }

    /// Whether a fact holds. No loop may be open.
    fn holds(&mut self, fact: Fact) -> bool {
        self.places.facts.holds(fact, self.build.blocks())
    }

    /// Whether a fact is sure to hold, which spares the wording of its problem. Outside loops that
    /// can be told, and what those loops have left is then forgotten too, as far as it is met.
    fn is_met_already(&mut self, fact: Fact) -> bool {
        if !self.build.blocks().is_settled() {
            return false;
        }
        while self.obligations.last().map(|last| last.0).is_some_and(|last| self.holds(last)) {
            self.obligations.pop();
        }
        self.holds(fact)
    }

    /// Turns the obligations that are not met into problems.
    fn discharge(&mut self) {
        for (fact, problem) in std::mem::take(&mut self.obligations) {
            if !self.holds(fact) {
                self.problems.push(problem);
            }
        }
    }
}

impl<'a> Parser<'a> {
    pub fn new(
        sources: &'a Sources<'a>,
        options: BuildOptions,
        interface: &'a Interface,
        collects_always: bool,
    ) -> Self {
        let mut vocabulary = Vocabulary::default();
        let mut tokens = Tokens::default();
        let mut scopes = Scopes::default();
        let around = scopes.open(None, None);
        scopes.scopes[around].extent = Extent::Outermost;
        let files = files::lex_files(sources, &mut vocabulary, &mut tokens, &mut scopes, around);
        tokens.find_mentions();
        let mut types = Types::default();
        let mut module = Module::default();
        module.files = sources.files().iter().map(|file| file.name().to_owned()).collect();
        if files.len() > 1 {
            module.lines_before = sources.lines_before();
        }
        let mut runtime = Runtime::new(&mut tokens, &mut scopes, &mut types, &mut module);
        let [arg, this, sys] =
            ["arg", "self", "sys"].map(|word| vocabulary.name(word, &mut tokens));
        let [var, val] = ["var", "val"].map(|word| {
            [&mut vocabulary, &mut runtime.vocabulary].map(|words| words.name(word, &mut tokens))
        });
        let build = Builder::new(&[], options).with_context();
        Self {
            files,
            options,
            interface,
            collects_always,
            tokens,
            at: 0,
            words: Words { arg, this, sys, var, val },
            body: Body::new(0, Role::Preview, build, around),
            runtime,
            types,
            struct_names: FxHashMap::default(),
            scopes,
            callables: PrimaryMap::new(),
            methods: Vec::new(),
            foreign: foreign::Bindings::default(),
            assumptions: assumptions::Assumptions::default(),
            previews: PrimaryMap::new(),
            circular_uses: FxHashSet::default(),
            globals: globals::Globals::default(),
            exported: Vec::new(),
            arg: None,
            top_level_number: 0,
            warnings: Vec::new(),
            module,
            strings: FxHashMap::default(),
            body_count: 0,
        }
    }

    pub fn compile(mut self) -> Result<Compiled, Vec<Diagnostic>> {
        self.declare_runtime(runtime::CORE);
        let program = self.module.declare(entry::PROGRAM);
        let build = self.builder_for(0..self.runtime.first_token);
        let body = self.new_body(Role::TopLevel, build, self.body.scope);
        let ((), body) = self.within(body, 0, Self::top_level);
        let Body { build, mut problems, uses, .. } = *body;
        self.body.scope = self.files[self.main_file()].scope;
        let callables = self.finish_functions(uses, &mut problems);
        if problems.is_empty() {
            let mut graph = closures::finish_graph(build);
            // A kernel's top level is evaluated, in the order in which its nodes were made.
            if !self.is_for_kernel() {
                self.drop_unshared_globals(&mut graph);
            }
            self.module.functions[program].graph = graph;
            self.finish_function_values(program, &callables);
            self.module.functions[program].linkage = Linkage::Entry;
            match self.add_interface(program) {
                Ok(functions) => return Ok(self.into_compiled(functions)),
                Err(refusals) => problems = refusals,
            }
        }
        problems.extend(self.unknown_types_behind(&problems));
        Err(self.diagnostics(problems, Severity::Error))
    }

    fn diagnostics(&self, problems: Vec<Problem>, severity: Severity) -> Vec<Diagnostic> {
        diagnostics(problems, severity, |tokens| self.locate(tokens), self.runtime.first_token)
    }

    fn top_level(&mut self) {
        self.body.build.add_params([ir::Type::INT]);
        self.top_level_number = self.body.number;
        let first_token = self.files[self.main_file()].tokens.start;
        self.at = 0;
        self.mark(first_token);
        let arg = Value::new(self.body.build.param(0), Type::INT);
        let arg = self.declare(self.words.arg, first_token, Type::INT, false, Some(arg));
        self.hoist_files();
        if self.file_statements(self.main_file()).is_ok() {
            self.end_program();
            self.body.discharge();
        }
        self.arg = Some(arg);
    }

    /// Compiles the functions that nothing has called, adds the problems of all, and gives them all.
    fn finish_functions(
        &mut self,
        mut pending: Vec<CallableId>,
        problems: &mut Vec<Problem>,
    ) -> Vec<CallableId> {
        let mut seen = SecondaryMap::<CallableId, bool>::new();
        pending.reverse();
        while let Some(id) = pending.pop().or_else(|| self.next_unused_method(&seen)) {
            if !std::mem::replace(&mut seen[id], true) {
                self.require(id);
                problems.append(&mut self.callables[id].problems);
                pending.append(&mut self.callables[id].uses);
            }
        }
        // The others were made under a wrong guess, or for a preview.
        for (id, callable) in &self.callables {
            if !seen[id] && !self.is_in_runtime(callable.token) {
                self.module.functions[callable.function].graph.clear();
            }
        }
        self.callables.keys().filter(|&id| seen[id]).collect()
    }

    /// A method that nothing calls is right if it suits either access of `self`.
    fn next_unused_method(&mut self, seen: &SecondaryMap<CallableId, bool>) -> Option<CallableId> {
        let mut methods = std::iter::from_fn(|| self.methods.pop());
        let Method { read_only, writable } =
            methods.find(|m| !seen[m.read_only] && !seen[m.writable])?;
        let is_right = |&id: &CallableId| {
            self.require(id);
            self.callables[id].problems.is_empty()
        };
        [writable, read_only].into_iter().find(is_right).or(Some(writable))
    }

    fn new_body(&mut self, role: Role, build: Builder, scope: ScopeId) -> Body {
        self.body_count += 1;
        Body::new(self.body_count, role, build, scope)
    }

    fn new_preview(&mut self, scope: ScopeId) -> Body {
        self.new_body(Role::Preview, Builder::new(&[], self.options), scope)
    }

    /// Sets the current body aside while another is compiled, and gives that one back.
    fn within<T>(
        &mut self,
        body: Body,
        at: usize,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Box<Body>) {
        let mut other = Box::new(body);
        std::mem::swap(&mut self.body, &mut other);
        let resume = std::mem::replace(&mut self.at, at);
        let result = cursor::with_room(|| work(self));
        self.at = resume;
        std::mem::swap(&mut self.body, &mut other);
        (result, other)
    }

    /// The block that is being built, unless the code is unreachable.
    fn now(&self) -> Option<BasicBlock> {
        self.body.build.current_block()
    }

    fn report(&mut self, problem: Problem) {
        self.body.problems.push(problem);
    }

    /// Reports a problem, and gives a value to go on with.
    fn wrong(&mut self, problem: Problem) -> Value {
        self.report(problem);
        self.unknown()
    }

    fn unknown(&mut self) -> Value {
        Value::new(self.body.build.int(0), Type::UNKNOWN)
    }

    /// Makes it an error if a fact turns out not to hold.
    fn oblige(&mut self, fact: Fact, problem: impl FnOnce(&Self) -> Problem) {
        if fact != Fact::Proven && self.now().is_some() && !self.body.is_met_already(fact) {
            let problem = problem(self);
            self.body.obligations.push((fact, problem));
        }
    }
}
