//! The peephole rules, as tables of named rewrites.
//!
//! The laws for a rule:
//!
//! - It keeps the value exactly, for every input that the inputs' types allow.
//! - It moves toward simpler code: fewer or cheaper operations, or constants further out and to
//!   the right. No rule undoes another, which is why rewriting ends.
//! - It looks a fixed distance into the graph, and not at who uses a value.
//!
//! Constant folding is no rule: a node whose type has one value becomes that constant first.

mod arithmetic;
mod bitwise;
mod compare;
mod effects;
mod float;
mod widths;

use crate::{Graph, Kind, Node, Op, Type};

/// The rules of some operations.
struct Table {
    #[cfg(test)]
    names: &'static [&'static str],
    /// The name of the first rule that applies, and the node to use in place of the subject.
    apply: fn(&mut Graph, &Subject<'_>) -> Option<(&'static str, Node)>,
}

/// The node that rules are asked about, which need not exist yet.
struct Subject<'a> {
    op: Op,
    inputs: &'a [Node],
    /// The first input.
    a: Node,
    /// The second input, or the first again.
    b: Node,
    /// The value of `b`, if it is an integer constant.
    k: Option<i64>,
    /// The kind of `a`.
    kind: Kind,
}

impl<'a> Subject<'a> {
    #[inline]
    fn new(graph: &Graph, op: Op, inputs: &'a [Node]) -> Self {
        let a = inputs[0];
        let b = inputs.get(1).copied().unwrap_or(a);
        Self { op, inputs, a, b, k: graph.as_int(b), kind: graph.kind(a) }
    }

    fn width(&self) -> i64 {
        self.kind.bits().into()
    }
}

/// Declares the rules of some operations, each as `"name" => expression`. The expression sees
/// the graph and the subject under the two names given first, and may give up with `?`.
macro_rules! rules {
    (|$graph:ident, $subject:ident| $($table:ident { $($name:literal => $body:expr,)* })*) => {$(
        pub(super) const $table: super::Table = super::Table {
            #[cfg(test)]
            names: &[$($name),*],
            apply: |$graph, $subject| None$(.or_else(|| $body.map(|node| ($name, node))))*,
        };
    )*};
}
use rules;

#[inline]
fn table(op: Op) -> Option<Table> {
    Some(match op {
        Op::Add => arithmetic::ADD,
        Op::Sub => arithmetic::SUB,
        Op::Mul => arithmetic::MUL,
        Op::Div => arithmetic::DIV,
        Op::Rem => arithmetic::REM,
        Op::UDiv | Op::URem => arithmetic::UNSIGNED_DIVISION,
        Op::And => bitwise::AND,
        Op::Or | Op::Xor => bitwise::OR_XOR,
        Op::Shl | Op::Shr | Op::Sar | Op::Rotate => bitwise::SHIFT,
        Op::Extend(_) => widths::EXTEND,
        Op::SignExtend | Op::ZeroExtend => widths::WIDEN,
        Op::Truncate => widths::TRUNCATE,
        Op::Bitcast(_) => widths::BITCAST,
        Op::Eq | Op::Ne => compare::EQUALITY,
        Op::Lt | Op::Le | Op::Below | Op::BelowEq => compare::ORDER,
        Op::Select => compare::SELECT,
        Op::FMul | Op::FDiv => float::SCALE,
        Op::FNeg => float::NEGATE,
        Op::Narrow => float::NARROW,
        Op::FEq | Op::FNe | Op::FLt | Op::FLe => float::COMPARE,
        Op::Pin => effects::PIN,
        Op::Load(_) => effects::LOAD,
        Op::Store(_) => effects::STORE,
        Op::Check(_) => effects::CHECK,
        Op::Call(..) => effects::CALL,
        Op::If(_) => effects::IF,
        _ => return None,
    })
}

/// The name of the first rule that applies, and what it makes of a node.
#[inline]
pub(crate) fn apply(
    graph: &mut Graph,
    op: Op,
    inputs: &[Node],
    ty: Type,
) -> Option<(&'static str, Node)> {
    // One order for operands that commute, so that equal values are numbered alike.
    let rank = |node: Node| (matches!(graph.op(node), Op::Int(..) | Op::Float(..)), node);
    if op.commutes() && rank(inputs[0]) > rank(inputs[1]) {
        return Some(("operands in one order", graph.make_typed(op, &[inputs[1], inputs[0]], ty)));
    }
    (table(op)?.apply)(graph, &Subject::new(graph, op, inputs))
}

/// `Some` if the condition holds, so that a rule can give up with `?`.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// Tries a rule on two operands in both orders.
fn either_way(a: Node, b: Node, mut rule: impl FnMut(Node, Node) -> Option<Node>) -> Option<Node> {
    rule(a, b).or_else(|| rule(b, a))
}

/// The exponent of an unsigned power of two.
fn exact_log2(kind: Kind, value: i64) -> Option<i64> {
    kind.unsigned(value).is_power_of_two().then(|| value.trailing_zeros().into())
}

/// `(x op j) op k` as `x op (j op k)`, for an associative operation.
#[inline]
fn merge_constants(graph: &mut Graph, subject: &Subject<'_>) -> Option<Node> {
    let (x, j) = graph.as_binary_with_int(subject.a, subject.op)?;
    let merged = crate::evaluate(subject.op, subject.kind, j as u64, subject.k? as u64)?;
    Some(graph.make_with_int(subject.op, x, merged as i64))
}

#[cfg(test)]
mod tests;
