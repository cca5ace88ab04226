//! The builder, through which front ends make graphs: values and effects.
//!
//! It threads control, so that its caller writes code in order, as for an assembler. After a
//! jump, code is unreachable until the next label that something leads to, and is dropped.

mod flow;
mod timeline;
mod variables;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;

pub use flow::Label;
pub use timeline::{Moment, Reach, Timeline};
pub use variables::Variable;

use crate::{Access, ByteSet, Callee, Graph, Kind, Node, Op, OptLevel, Symbol, TrapKind, Type};

/// Builds one function.
pub struct Builder {
    graph: Graph,
    level: OptLevel,
    params: Vec<Node>,
    /// Where the next effect goes, unless that is unreachable.
    cursor: Option<Cursor>,
    timeline: Timeline,
    /// The control node that begins each block of the timeline.
    heads: Vec<Node>,
    labels: PrimaryMap<Label, flow::LabelState>,
    variables: variables::Variables,
}

#[derive(Clone, Copy)]
struct Cursor {
    block: Moment,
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
    /// Begins a function with parameters of these types.
    pub fn new(params: &[Type], level: OptLevel) -> Self {
        let mut builder = Self::with_capacity(level, 32);
        builder.add_params(params.iter().copied());
        builder
    }

    /// Begins a function that has no parameters yet, with room for about this many nodes.
    pub fn with_capacity(level: OptLevel, count: usize) -> Self {
        let mut graph = Graph::with_capacity(count);
        let mut heads = Vec::with_capacity(1 + count / 8);
        heads.push(Graph::START);
        if level == OptLevel::Journaled {
            graph.keep_journal();
        }
        Self {
            params: Vec::new(),
            graph,
            level,
            cursor: Some(Cursor { block: Timeline::FIRST, control: Graph::START }),
            timeline: Timeline::with_capacity(count / 8),
            heads,
            labels: PrimaryMap::with_capacity(count / 8),
            variables: variables::Variables::with_capacity(count / 16),
        }
    }

    /// Gives the function more parameters.
    pub fn add_params(&mut self, types: impl IntoIterator<Item = Type>) {
        self.graph.params.extend(types);
        let new = self.params.len()..self.graph.params.len();
        self.params.extend(new.map(|index| {
            self.graph.add_typed(Op::Param(index as u32), &[Graph::START], self.graph.params[index])
        }));
    }

    /// Seals the labels that are still open, and gives the graph. If the end is reachable, the
    /// function returns nothing there.
    pub fn finish(mut self) -> Graph {
        self.ret(&[]);
        for label in self.labels.keys().rev() {
            self.seal(label);
        }
        self.graph
    }

    /// The block that is being built, unless it is unreachable. It does not depend on the level.
    pub fn moment(&self) -> Option<Moment> {
        self.cursor.map(|cursor| cursor.block)
    }

    /// The blocks so far, for a front end with flow analyses of its own.
    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Sets the source line of the nodes that follow. The first line set is the function's own.
    pub fn set_line(&mut self, line: u32) {
        self.graph.current_line = line;
        if self.graph.line(Graph::START) == 0 {
            self.graph.set_line(Graph::START, line);
        }
    }

    /// A parameter.
    pub fn param(&self, index: usize) -> Node {
        self.params[index]
    }

    /// An integer constant.
    pub fn int(&mut self, value: i64) -> Node {
        self.graph.int(value)
    }

    /// A double constant.
    pub fn float(&mut self, value: f64) -> Node {
        self.graph.constant(Kind::Float, value.to_bits())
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
            OptLevel::None => self.graph.add(op, inputs),
            OptLevel::Full | OptLevel::Journaled => self.graph.make(op, inputs),
        }
    }

    /// A binary operation with a constant on the right.
    pub fn op_int(&mut self, op: Op, left: Node, right: i64) -> Node {
        let right = self.int(right);
        self.op(op, &[left, right])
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
            None => self.graph.constant(access.scalar.kind(), 0),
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

    /// Traps unless `value` is below `limit`, both unsigned.
    pub fn check(&mut self, kind: TrapKind, value: Node, limit: Node) {
        self.effect(Op::Check(kind), &[value, limit]);
    }

    /// Calls a function that has results of these types, at most two.
    pub fn call(
        &mut self,
        callee: Callee,
        arguments: &[Node],
        results: &[Type],
    ) -> SmallVec<[Node; 2]> {
        let call = self.effect(Op::Call(callee), arguments);
        (0..).zip(results).map(|(number, &ty)| self.result(call, number, ty)).collect()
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
            None => self.graph.constant(ty.kind().unwrap_or(Kind::Int), 0),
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
