//! The builder, through which front ends make graphs: values and effects.
//!
//! It threads control, so that its caller writes code in order, as for an assembler. After a
//! jump, code is unreachable until the next label that something leads to, and is dropped.

mod blocks;
mod calls;
mod flow;
mod variables;

use cranelift_entity::PrimaryMap;

pub use blocks::{BasicBlock, BlockGraph, ReachingDefinition};
pub use calls::returns_twice;
pub use flow::{Label, reverse_postorder};
pub use variables::Variable;

use crate::{
    AbiType, Access, Atomic, ByteSet, Convention, Graph, Kind, Layout, Node, Op, OptLevel,
    Position, Signature, Symbol, TrapCode, Type,
};

/// How a front end's graphs are built.
#[derive(Clone, Copy, Debug)]
pub struct BuildOptions {
    /// Whether nodes are simplified as they are made.
    pub level: OptLevel,
    /// Whether each graph [keeps a journal](Graph::keep_journal) from its first node on.
    pub keeps_journal: bool,
}

impl From<OptLevel> for BuildOptions {
    fn from(level: OptLevel) -> Self {
        Self { level, keeps_journal: false }
    }
}

/// Builds one function.
pub struct Builder {
    graph: Graph,
    level: OptLevel,
    params: Vec<Node>,
    /// Where the next effect goes, unless that is unreachable.
    cursor: Option<Cursor>,
    blocks: BlockGraph,
    /// The control node that begins each block of the block graph.
    heads: Vec<Node>,
    labels: PrimaryMap<Label, flow::LabelState>,
    variables: variables::Variables,
}

#[derive(Clone, Copy)]
struct Cursor {
    block: BasicBlock,
    control: Node,
}

/// Declares a method for each common binary operation.
macro_rules! binary_methods {
    ($($method:ident $op:ident),*) => {$(
        #[doc = concat!("An [`Op::", stringify!($op), "`].")]
        pub fn $method(&mut self, a: Node, b: Node) -> Node {
            self.op(Op::$op, &[a, b])
        }
    )*};
}

impl Builder {
    /// Begins a C function with parameters of these types.
    pub fn new(params: &[Type], options: impl Into<BuildOptions>) -> Self {
        let mut builder = Self::with_capacity(options, 32);
        builder.add_params(params.iter().copied());
        builder
    }

    /// Begins a function that has no parameters yet, with room for about this many nodes.
    pub fn with_capacity(options: impl Into<BuildOptions>, count: usize) -> Self {
        let BuildOptions { level, keeps_journal } = options.into();
        let mut graph = Graph::with_capacity(count);
        let mut heads = Vec::with_capacity(1 + count / 8);
        heads.push(Graph::START);
        if keeps_journal {
            graph.keep_journal();
        }
        Self {
            params: Vec::new(),
            graph,
            level,
            cursor: Some(Cursor { block: BlockGraph::FIRST, control: Graph::START }),
            blocks: BlockGraph::with_capacity(count / 8),
            heads,
            labels: PrimaryMap::with_capacity(count / 8),
            variables: variables::Variables::with_capacity(count / 16),
        }
    }

    /// Makes it a function that [has a context](Convention::Context).
    pub fn with_context(mut self) -> Self {
        self.graph.signature.convention = Convention::Context;
        self
    }

    /// Gives a function that has no parameters yet all those of a signature.
    pub fn with_signature(mut self, signature: Signature) -> Self {
        self.add_params(signature.params.iter().map(|param| Type::any(param.kind())));
        self.graph.signature = signature;
        self
    }

    /// Gives the function more parameters.
    pub fn add_params(&mut self, types: impl IntoIterator<Item = Type>) {
        for ty in types {
            self.add_param(ty);
        }
    }

    /// Gives it one more, at any time.
    pub fn add_param(&mut self, ty: Type) -> Node {
        let param = self.graph.add_typed(Op::Param(self.params.len() as u32), &[Graph::START], ty);
        self.params.push(param);
        self.graph.signature.params.extend(ty.kind().map(AbiType::Value));
        param
    }

    /// Seals the labels that are still open, and gives the graph. If the end is reachable, the
    /// function returns there, with zeros for any results.
    pub fn finish(mut self) -> Graph {
        let results = self.graph.signature.results.clone();
        let zeros: Vec<Node> =
            results.iter().map(|result| self.constant(result.kind(), 0)).collect();
        self.ret(&zeros);
        for label in self.labels.keys().rev() {
            self.seal(label);
        }
        self.graph
    }

    /// The block that is being built, unless it is unreachable. It does not depend on the level.
    pub fn current_block(&self) -> Option<BasicBlock> {
        self.cursor.map(|cursor| cursor.block)
    }

    /// The blocks so far, for a front end with flow analyses of its own.
    pub fn blocks(&self) -> &BlockGraph {
        &self.blocks
    }

    /// Sets the position of the nodes that follow. The first one set is the function's own.
    pub fn set_position(&mut self, position: Position) {
        self.graph.current_position = position;
        if self.graph.line(Graph::START) == 0 {
            self.graph.set_position(Graph::START, position);
        }
    }

    /// The same for a line of the module's first file.
    pub fn set_line(&mut self, line: u32) {
        self.set_position(Position { line, ..Position::default() });
    }

    /// The kind of a value.
    pub fn kind(&self, value: Node) -> Kind {
        self.graph.kind(value)
    }

    /// What is known of an integer so far.
    pub fn range(&self, value: Node) -> crate::Range {
        self.graph.range(self.graph.resolve(value))
    }

    /// The scalar constant of a kind with these low bits.
    pub fn constant(&mut self, kind: Kind, bits: u64) -> Node {
        self.graph.constant(kind, bits)
    }

    /// A parameter.
    pub fn param(&self, index: usize) -> Node {
        self.params[index]
    }

    /// A 64-bit integer constant.
    pub fn int(&mut self, value: i64) -> Node {
        self.graph.int(value)
    }

    /// A double constant.
    pub fn float(&mut self, value: f64) -> Node {
        self.graph.constant(Kind::F64, value.to_bits())
    }

    /// The address of the run's context.
    pub fn context(&mut self) -> Node {
        self.op(Op::Context, &[])
    }

    /// The address of a symbol.
    pub fn address(&mut self, symbol: Symbol) -> Node {
        self.op(Op::Address(symbol), &[])
    }

    /// Any floating operation.
    pub fn op(&mut self, op: Op, inputs: &[Node]) -> Node {
        if inputs.iter().any(|&input| matches!(self.graph.op(input), Op::Replaced(_))) {
            let inputs: Vec<Node> = inputs.iter().map(|&input| self.graph.resolve(input)).collect();
            return self.op(op, &inputs);
        }
        match self.level {
            OptLevel::None if !op.is_constant() => self.graph.add(op, inputs),
            _ => self.graph.make(op, inputs),
        }
    }

    /// A binary operation with a constant on the right.
    pub fn op_int(&mut self, op: Op, left: Node, right: i64) -> Node {
        let right = self.graph.int_like(left, right);
        self.op(op, &[left, right])
    }

    /// A value as a scalar of another kind: its low bits, with zeros above them if need be.
    pub fn reinterpret(&mut self, value: Node, kind: Kind) -> Node {
        self.graph.reinterpret(self.graph.resolve(value), kind)
    }

    /// A division or a remainder that may fault, and so does not run before this point.
    pub fn divide(&mut self, op: Op, dividend: Node, divisor: Node) -> Node {
        let Some(cursor) = self.cursor else { return dividend };
        let pinned = self.op(Op::Pin, &[cursor.control, divisor]);
        self.op(op, &[dividend, pinned])
    }

    binary_methods!(add Add, sub Sub, mul Mul, and And, or Or, xor Xor, shl Shl, shr Shr);
    binary_methods!(eq Eq, ne Ne, lt Lt, le Le, below Below, below_eq BelowEq);

    /// `then` if the condition is not zero, else `otherwise`.
    pub fn select(&mut self, condition: Node, then: Node, otherwise: Node) -> Node {
        self.op(Op::Select, &[condition, then, otherwise])
    }

    /// Reads memory at `base` and the access's offset.
    pub fn load(&mut self, access: Access, base: Node) -> Node {
        let zero = self.int(0);
        self.load_indexed(access, base, zero)
    }

    /// Reads memory, with an index.
    pub fn load_indexed(&mut self, access: Access, base: Node, index: Node) -> Node {
        match self.cursor {
            Some(cursor) => self.op(Op::Load(access), &[cursor.control, base, index]),
            None => self.graph.constant(access.kind, 0),
        }
    }

    /// Promises that what a load has just given is of a narrower type, such as not null.
    pub fn assume_loaded(&mut self, value: Node, ty: Type) {
        if matches!(self.graph.op(value), Op::Load(_)) {
            self.graph.set_type(value, self.graph.ty(value).refine(ty));
        }
    }

    /// Writes memory at `base` and the access's offset.
    pub fn store(&mut self, access: Access, base: Node, value: Node) {
        let zero = self.int(0);
        self.store_indexed(access, base, zero, value);
    }

    /// Writes memory, with an index.
    pub fn store_indexed(&mut self, access: Access, base: Node, index: Node, value: Node) {
        self.effect(Op::Store(access), &[base, index, value]);
    }

    /// An atomic or a volatile access, with its result if it has one.
    pub fn atomic(&mut self, atomic: Atomic, operands: &[Node]) -> Option<Node> {
        let access = self.effect(Op::Atomic(atomic), operands);
        atomic.op.reads().then(|| self.result(access, 0, Type::any(atomic.kind())))
    }

    /// Copies bytes between places that are the same or do not overlap.
    pub fn copy(&mut self, layout: Layout, to: Node, from: Node) {
        self.effect(Op::Copy(layout), &[to, from]);
    }

    /// Traps unless `value` is below `limit`, both unsigned.
    pub fn check(&mut self, code: impl Into<TrapCode>, value: Node, limit: Node) {
        self.effect(Op::Check(code.into()), &[value, limit]);
    }

    /// The first address of `from..to` whose byte is not in `set`, or else `to`.
    pub fn scan(&mut self, set: ByteSet, from: Node, to: Node) -> Node {
        let set = self.graph.byte_sets.push(set);
        let scan = self.effect(Op::Scan(set), &[from, to]);
        self.result(scan, 0, Type::INT)
    }

    fn result(&mut self, of: Option<Node>, number: u32, ty: Type) -> Node {
        match of {
            Some(node) => self.graph.add_typed(Op::Result(number), &[node], ty),
            None => self.graph.constant(ty.kind().unwrap_or(Kind::I64), 0),
        }
    }

    /// Appends a node to the flow of control, if that is reachable.
    #[inline]
    fn effect(&mut self, op: Op, operands: &[Node]) -> Option<Node> {
        let cursor = self.cursor?;
        let control = match *operands {
            [a] => self.op(op, &[cursor.control, a]),
            [a, b] => self.op(op, &[cursor.control, a, b]),
            [a, b, c] => self.op(op, &[cursor.control, a, b, c]),
            _ => self.op(op, &[&[cursor.control], operands].concat()),
        };
        self.cursor = Some(Cursor { control, ..cursor });
        Some(control)
    }
}
