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

use crate::{Graph, Node, Op, Type};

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
        Op::And => bitwise::AND,
        Op::Or | Op::Xor => bitwise::OR_XOR,
        Op::Shl | Op::Shr | Op::Sar => bitwise::SHIFT,
        Op::Extend(_) => bitwise::EXTEND,
        Op::Eq | Op::Ne => compare::EQUALITY,
        Op::Lt | Op::Le | Op::Below | Op::BelowEq => compare::ORDER,
        Op::Select => compare::SELECT,
        Op::FMul | Op::FDiv => float::SCALE,
        Op::FNeg | Op::Narrow | Op::Widen => float::UNARY,
        Op::Load(_) => effects::LOAD,
        Op::Store(_) => effects::STORE,
        Op::Check(_) => effects::CHECK,
        Op::Call(_) => effects::CALL,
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
    let a = *inputs.first()?;
    let b = inputs.get(1).copied().unwrap_or(a);
    // One order for operands that commute, so that equal values are numbered alike.
    let rank = |node: Node| (matches!(graph.op(node), Op::Int(_) | Op::Float(_)), node);
    if op.commutes() && rank(a) > rank(b) {
        return Some(("operands in one order", graph.make_typed(op, &[b, a], ty)));
    }
    (table(op)?.apply)(graph, &Subject { op, inputs, a, b, k: graph.as_int(b) })
}

/// `Some` if the condition holds, so that a rule can give up with `?`.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

/// The exponent of a power of two.
fn exact_log2(value: i64) -> Option<i64> {
    (value as u64).is_power_of_two().then(|| value.trailing_zeros().into())
}

/// `(x op j) op k` as `x op (j op k)`, for an associative operation.
#[inline]
fn merge_constants(graph: &mut Graph, subject: &Subject<'_>) -> Option<Node> {
    let (x, j) = graph.as_binary_with_int(subject.a, subject.op)?;
    let merged = crate::evaluate(subject.op, j as u64, subject.k? as u64)?;
    Some(graph.make_with_int(subject.op, x, merged as i64))
}

#[cfg(test)]
mod tests;
