//! A notation for writing graph code, in which values have operators and flow has blocks.

use std::cell::{Cell, RefCell, RefMut};
use std::ops;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use seaway_ir::{
    Access, AliasClass, BuildOptions, Builder, ByteSet, Callee, Data, DataId, FunctionId, Hint,
    Kind, Label, Linkage, Module, Node, Op, Scalar, Symbol, Type, Variable,
};

use crate::class::Class;
use crate::state::{self, Buffer, Field};

const STATE: AliasClass = AliasClass::FIRST_FREE;
const HEAP: AliasClass = AliasClass(STATE.0 + 1);

/// The module that is being built. Each routine and each table is in it once.
pub struct Unit {
    module: RefCell<Module>,
    routines: RefCell<FxHashMap<&'static str, FunctionId>>,
    tables: RefCell<FxHashMap<Data, DataId>>,
    classes: RefCell<FxHashMap<Class, DataId>>,
    options: BuildOptions,
    /// Whether the functions that are being defined are [plain](Self::plainly).
    is_plain: Cell<bool>,
}

impl Unit {
    pub fn new(source_name: &str, options: impl Into<BuildOptions>) -> Rc<Self> {
        let mut module = Module::new(source_name);
        module.state_bytes = state::BYTES;
        let (routines, tables, classes) = Default::default();
        Rc::new(Self {
            module: module.into(),
            routines,
            tables,
            classes,
            options: options.into(),
            is_plain: false.into(),
        })
    }

    /// Defines plain C functions, which run on their caller's stack and so cost less to call. Each
    /// takes the context as a first parameter. Only one with a single result may check anything, and
    /// it returns [`TRAPPED`](state::TRAPPED) if that fails.
    pub fn plainly<T>(&self, is_plain: bool, define: impl FnOnce() -> T) -> T {
        let outer = self.is_plain.replace(is_plain);
        let defined = define();
        self.is_plain.set(outer);
        defined
    }

    pub fn finish(&self) -> Module {
        self.module.take()
    }

    pub fn declare(&self, name: &str, linkage: Linkage) -> FunctionId {
        let mut module = self.module.borrow_mut();
        let id = module.declare(name);
        module.functions[id].linkage = linkage;
        id
    }

    pub fn keep_apart(&self, id: FunctionId) {
        self.module.borrow_mut().functions[id].is_never_inlined = true;
    }

    /// Gives a declared function its body.
    pub fn define(self: &Rc<Self>, id: FunctionId, parameters: usize, body: impl FnOnce(&Code)) {
        let is_plain = self.is_plain.get();
        let build =
            Builder::new(&vec![Type::INT; usize::from(is_plain) + parameters], self.options);
        let is_for_c = self.module.borrow().functions[id].linkage == Linkage::Export;
        let build = if is_for_c || is_plain { build } else { build.with_context() }.into();
        let code = Code { unit: self.clone(), build, is_plain };
        body(&code);
        self.module.borrow_mut().functions[id].graph = code.build.into_inner().finish();
    }

    pub fn function<const N: usize>(
        self: &Rc<Self>,
        name: &str,
        linkage: Linkage,
        body: impl for<'c> FnOnce(&'c Code, [Value<'c>; N]),
    ) -> FunctionId {
        let id = self.declare(name, linkage);
        self.define(id, N, |code| body(code, std::array::from_fn(|at| code.parameter(at))));
        id
    }
}

/// The function that is being built.
pub struct Code {
    unit: Rc<Unit>,
    build: RefCell<Builder>,
    is_plain: bool,
}

/// A value of the function: an integer or an address, or now and then a vector.
#[derive(Clone, Copy)]
pub struct Value<'c>(&'c Code, Node);

/// A variable of the function.
#[derive(Clone, Copy)]
pub struct Var<'c>(&'c Code, Variable);

/// What can stand where a value is needed. Variables and fields are read on the spot.
pub trait Operand: Copy {
    fn node(self, code: &Code) -> Node;
}

impl Operand for Value<'_> {
    fn node(self, _: &Code) -> Node {
        self.1
    }
}

impl Operand for Var<'_> {
    fn node(self, code: &Code) -> Node {
        code.build().get(self.1)
    }
}

impl Operand for i64 {
    fn node(self, code: &Code) -> Node {
        code.build().int(self)
    }
}

impl Operand for Field {
    fn node(self, code: &Code) -> Node {
        let context = code.context().1;
        code.build().load(Access::field(STATE, Scalar::I64, self.0), context)
    }
}

impl Code {
    pub fn build(&self) -> RefMut<'_, Builder> {
        self.build.borrow_mut()
    }

    pub fn unit(&self) -> &Rc<Unit> {
        &self.unit
    }

    pub fn parameter(&self, index: usize) -> Value<'_> {
        Value(self, self.build().param(usize::from(self.is_plain) + index))
    }

    pub fn context(&self) -> Value<'_> {
        Value(self, if self.is_plain { self.build().param(0) } else { self.build().context() })
    }

    pub fn get(&self, operand: impl Operand) -> Value<'_> {
        Value(self, operand.node(self))
    }

    pub fn set(&self, field: Field, value: impl Operand) {
        self.context().set_state(field.0, value);
    }

    pub fn var(&self, initial: impl Operand) -> Var<'_> {
        let variable = Var(self, self.build().variable(Kind::I64));
        variable.set(initial);
        variable
    }

    pub fn op<'c>(&'c self, op: Op, inputs: &[Value<'c>]) -> Value<'c> {
        let inputs: Vec<Node> = inputs.iter().map(|input| input.1).collect();
        Value(self, self.build().op(op, &inputs))
    }

    pub fn address(&self, symbol: Symbol) -> Value<'_> {
        Value(self, self.build().address(symbol))
    }

    /// The address of some bytes of the function's frame.
    pub fn slot(&self, size: u32) -> Value<'_> {
        Value(self, self.build().slot(seaway_ir::Layout { size, align: 8 }))
    }

    /// The address of read-only data.
    pub fn table(&self, words: Vec<i64>, bytes: Vec<u8>) -> Value<'_> {
        let add = |data: &Data| self.unit.module.borrow_mut().data.push(data.clone());
        let mut tables = self.unit.tables.borrow_mut();
        self.address(Symbol::Data(*tables.entry(mergeable(words, bytes)).or_insert_with_key(add)))
    }

    /// The address of a class's table, whose words are worked out only once.
    pub fn class_table(&self, class: &Class, words: impl FnOnce() -> Vec<i64>) -> Value<'_> {
        let add = || self.unit.module.borrow_mut().data.push(mergeable(words(), Vec::new()));
        self.address(Symbol::Data(
            *self.unit.classes.borrow_mut().entry(class.clone()).or_insert_with(add),
        ))
    }

    /// The first address of `from..to` whose byte is not in the set, or else `to`.
    pub fn scan(&self, set: ByteSet, from: impl Operand, to: impl Operand) -> Value<'_> {
        let (from, to) = (from.node(self), to.node(self));
        Value(self, self.build().scan(set, from, to))
    }

    /// Ends the run for this reason, unless the value is below the limit.
    pub fn check(&self, reason: seaway_ir::TrapCode, value: impl Operand, limit: impl Operand) {
        let (value, limit) = (self.get(value), self.get(limit));
        if !self.is_plain {
            self.build().check(reason, value.1, limit.1);
            return;
        }
        let [failed, passed] = self.labels();
        self.rarely_goto_if(value.at_least(limit), failed);
        self.goto(passed);
        self.bind(failed);
        self.set(state::TRAP, i64::from(reason.0));
        self.set(state::TRAP_LIMIT, limit);
        self.ret(&[self.get(state::TRAPPED)]);
        self.bind(passed);
    }

    /// Takes bytes from the top of a buffer, and gives their address.
    pub fn claim(&self, buffer: Buffer, bytes: impl Operand) -> Value<'_> {
        let at = self.get(buffer.top());
        self.check(state::FULL, at + bytes, buffer.limit());
        self.set(buffer.top(), at + bytes);
        at
    }

    /// Puts words on top of a buffer, and gives their address.
    pub fn push<'c>(&'c self, buffer: Buffer, words: &[Value<'c>]) -> Value<'c> {
        let at = self.claim(buffer, 8 * words.len() as i64);
        (0..).zip(words).for_each(|(index, &word)| at.set_word(index, word));
        at
    }

    /// Takes words off the top of a buffer, and gives their address.
    pub fn pop(&self, buffer: Buffer, words: usize) -> Value<'_> {
        let at = self.get(buffer.top()) - 8 * words as i64;
        self.set(buffer.top(), at);
        at
    }

    pub fn call<const R: usize>(&self, callee: Callee, arguments: &[Value<'_>]) -> [Value<'_>; R] {
        let context =
            (self.is_plain && matches!(callee, Callee::Function(_))).then(|| self.context());
        let arguments: Vec<Node> =
            context.iter().chain(arguments).map(|argument| argument.1).collect();
        let results = self.build().call(callee, &arguments, &[Type::INT; R]);
        std::array::from_fn(|at| Value(self, results[at]))
    }

    /// Calls a function of the C library.
    pub fn call_c<const R: usize>(&self, name: &str, arguments: &[Value<'_>]) -> [Value<'_>; R] {
        let import = self.unit.module.borrow_mut().import(name);
        self.call(Callee::Import(import), arguments)
    }

    /// Calls a routine of the runtime, which is built on first use and is never inlined.
    pub fn routine<const N: usize, const R: usize>(
        &self,
        name: &'static str,
        arguments: [Value<'_>; N],
        body: impl for<'c> FnOnce(&'c Code, [Value<'c>; N]),
    ) -> [Value<'_>; R] {
        let known = self.unit.routines.borrow().get(name).copied();
        let id = known.unwrap_or_else(|| self.unit.function(name, Linkage::Local, body));
        self.unit.routines.borrow_mut().insert(name, id);
        self.unit.module.borrow_mut().functions[id].is_cold = true;
        self.call(Callee::Function(id), &arguments)
    }

    pub fn ret(&self, results: &[Value<'_>]) {
        let results: Vec<Node> = results.iter().map(|result| result.1).collect();
        self.build().ret(&results);
    }

    pub fn label(&self) -> Label {
        self.build().label()
    }

    pub fn labels<const N: usize>(&self) -> [Label; N] {
        std::array::from_fn(|_| self.label())
    }

    pub fn bind(&self, label: Label) {
        self.build().bind(label);
    }

    pub fn bind_open(&self, label: Label) {
        self.build().bind_open(label);
    }

    pub fn seal(&self, label: Label) {
        self.build().seal(label);
    }

    pub fn goto(&self, label: Label) {
        self.build().goto(label);
    }

    pub fn goto_if(&self, condition: Value<'_>, label: Label) {
        self.build().goto_if(condition.1, Hint::Even, label);
    }

    pub fn rarely_goto_if(&self, condition: Value<'_>, label: Label) {
        self.build().goto_if(condition.1, Hint::Unlikely, label);
    }

    pub fn goto_unless(&self, condition: Value<'_>, label: Label) {
        let next = self.label();
        self.build().branch(condition.1, next, label);
        self.bind(next);
    }

    /// Jumps to the label at a place in a list, or to the last for any other number.
    pub fn switch(&self, place: Value<'_>, labels: &[Label]) {
        let cases: Vec<_> = (0..).zip(labels).map(|(at, &label)| (at..=at, label)).collect();
        if let Some(&last) = labels.last() {
            self.build().switch(place.1, &cases, last);
        }
    }

    pub fn when(&self, condition: Value<'_>, body: impl FnOnce()) {
        let after = self.label();
        self.goto_unless(condition, after);
        body();
        self.bind(after);
    }

    /// Repeats the body until it jumps to the label that it is given.
    pub fn repeat(&self, body: impl FnOnce(Label)) {
        let [head, done] = self.labels();
        self.bind_open(head);
        body(done);
        self.goto(head);
        self.seal(head);
        self.bind(done);
    }

    /// Runs the body for `from`, `from + step` and so on, while that is below `to`.
    pub fn each<'c>(
        &'c self,
        from: impl Operand,
        to: impl Operand,
        step: i64,
        body: impl FnOnce(Value<'c>),
    ) {
        let at = self.var(from);
        self.repeat(|done| {
            self.goto_unless(at.get().below(to), done);
            body(at.get());
            at.set(at + step);
        });
    }

    /// Code that the flow passes by, and that later code may jump to. It must end in a jump.
    pub fn aside(&self, body: impl FnOnce()) -> Label {
        let [entry, after] = self.labels();
        self.goto(after);
        self.bind_open(entry);
        body();
        self.bind(after);
        entry
    }
}

impl<'c> Var<'c> {
    pub fn get(self) -> Value<'c> {
        self.0.get(self)
    }

    pub fn set(self, value: impl Operand) {
        let value = value.node(self.0);
        self.0.build().set(self.1, value);
    }
}

/// Declares binary operators for values and variables.
macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'c, T: Operand> ops::$trait<T> for Value<'c> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Op::$op, other)
            }
        }

        impl<'c, T: Operand> ops::$trait<T> for Var<'c> {
            type Output = Value<'c>;

            fn $method(self, other: T) -> Value<'c> {
                self.get().binary(Op::$op, other)
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Shl shl Shl, Shr shr Shr);
operators!(BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);

impl<'c> Value<'c> {
    pub fn code(self) -> &'c Code {
        self.0
    }

    fn binary(self, op: Op, other: impl Operand) -> Self {
        let other = other.node(self.0);
        Self(self.0, self.0.build().op(op, &[self.1, other]))
    }

    pub fn is(self, other: impl Operand) -> Self {
        self.binary(Op::Eq, other)
    }

    pub fn is_not(self, other: impl Operand) -> Self {
        self.binary(Op::Ne, other)
    }

    /// Less than, with signs. The other comparisons are unsigned.
    pub fn less(self, other: impl Operand) -> Self {
        self.binary(Op::Lt, other)
    }

    pub fn below(self, other: impl Operand) -> Self {
        self.binary(Op::Below, other)
    }

    pub fn above(self, other: impl Operand) -> Self {
        self.0.get(other).below(self)
    }

    pub fn at_least(self, other: impl Operand) -> Self {
        self.0.get(other).binary(Op::BelowEq, self)
    }

    pub fn within(self, range: ops::RangeInclusive<i64>) -> Self {
        match range.into_inner() {
            (lo, hi) if lo == hi => self.is(lo),
            (lo, hi) => (self - lo).below(hi - lo + 1),
        }
    }

    /// `then` if this is not zero, and else `otherwise`.
    pub fn select(self, then: impl Operand, otherwise: impl Operand) -> Self {
        self.0.op(Op::Select, &[self, self.0.get(then), self.0.get(otherwise)])
    }

    pub fn min(self, other: impl Operand) -> Self {
        self.below(other).select(self, other)
    }

    pub fn max(self, other: impl Operand) -> Self {
        self.below(other).select(other, self)
    }

    /// Reads the text or a table, at this address and an offset.
    pub fn read(self, scalar: Scalar, offset: impl Operand) -> Self {
        self.load(Access::raw(AliasClass::READ_ONLY, scalar, 0), offset)
    }

    /// A byte of the text or of a table.
    pub fn byte(self, offset: impl Operand) -> Self {
        self.read(Scalar::U8, offset)
    }

    /// A word of a table.
    pub fn entry(self, index: impl Operand) -> Self {
        self.load(Access::element(AliasClass::READ_ONLY, Scalar::I64), index)
    }

    /// An element of an array in a buffer.
    pub fn element(self, scalar: Scalar, index: impl Operand) -> Self {
        self.load(Access::element(HEAP, scalar), index)
    }

    pub fn set_element(self, scalar: Scalar, index: impl Operand, value: impl Operand) {
        self.store(Access::element(HEAP, scalar), index, value);
    }

    pub fn word(self, index: impl Operand) -> Self {
        self.element(Scalar::I64, index)
    }

    pub fn set_word(self, index: impl Operand, value: impl Operand) {
        self.set_element(Scalar::I64, index, value);
    }

    /// A field of a context, at this address and an offset.
    pub fn state(self, offset: i32) -> Self {
        self.load(Access::field(STATE, Scalar::I64, offset), 0)
    }

    pub fn set_state(self, offset: i32, value: impl Operand) {
        self.store(Access::field(STATE, Scalar::I64, offset), 0, value);
    }

    fn load(self, access: Access, index: impl Operand) -> Self {
        let index = index.node(self.0);
        Self(self.0, self.0.build().load_indexed(access, self.1, index))
    }

    fn store(self, access: Access, index: impl Operand, value: impl Operand) {
        let (index, value) = (index.node(self.0), value.node(self.0));
        self.0.build().store_indexed(access, self.1, index, value);
    }
}

/// The grammars of one program have the same large tables of Unicode.
fn mergeable(words: Vec<i64>, bytes: Vec<u8>) -> Data {
    const LARGE: u64 = 1024;
    let table = Data::table(words, bytes);
    Data { is_mergeable: table.size() >= LARGE, ..table }
}
