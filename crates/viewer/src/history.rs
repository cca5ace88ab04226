//! One function as the page's script reads it: the passes that changed it, their rewrites, and
//! its instructions.

use rustc_hash::FxHashSet;
use seaway_ir::{Function, Graph, Module, Names, Node, Op, Pass, Rewrite, Term};
use serde_json::{Value, json};

use crate::assembly::Line;
use crate::drawing::draw;
use crate::findings::{findings, purpose};
use crate::layout::Cache;

/// Describes a function that has been through at least one pass.
pub(crate) fn describe(
    module: &Module,
    function: &Function,
    code: &[Line<'_>],
    names: &Names<'_>,
    layouts: &mut Cache,
) -> Value {
    let mut passes = function.graph.passes();
    let last = &passes[passes.len() - 1].graph;
    // An entry has no line of its own, but may have taken in a function that has.
    let first_line = last.nodes().map(|node| last.line(node)).find(|&line| line != 0);
    // The runtime has no source, and how it was optimized would only make the page larger.
    if first_line.is_none() {
        passes = &passes[passes.len() - 1..];
    }
    let changes = |&(at, pass): &(usize, &Pass)| {
        at == 0 || !pass.rewrites.is_empty() || !is_same(&passes[at - 1].graph, &pass.graph)
    };
    let passes = passes.iter().enumerate().filter(changes).map(|(at, pass)| {
        // The first only tidies what the front end has built.
        let name = if at == 0 && first_line.is_some() { "build" } else { pass.name };
        let before = at.checked_sub(1).map(|at| &passes[at].graph);
        let rewrites = pass.rewrites.iter().map(|step| rewrite(step, &pass.graph, names));
        json!({
            "name": name,
            "purpose": purpose(name),
            "findings": before.map(|before| findings(module, before, pass)).unwrap_or_default(),
            "rewrites": rewrites.collect::<Vec<_>>(),
            "drawing": draw(&pass.graph, names, layouts),
        })
    });
    let line = |line: &Line<'_>| {
        json!([line.text, line.node.map(Node::as_u32), line.node.map(|node| last.line(node))])
    };
    json!({
        "name": function.name,
        "line": first_line.unwrap_or(0),
        "passes": passes.collect::<Vec<_>>(),
        "code": code.iter().map(line).collect::<Vec<_>>(),
        "heirs": heirs(function.graph.passes(), code),
    })
}

fn is_same(a: &Graph, b: &Graph) -> bool {
    let is_alike = |&node: &Node| {
        (a.op(node), a.ty(node), a.inputs(node)) == (b.op(node), b.ty(node), b.inputs(node))
    };
    let order = a.reading_order();
    order == b.reading_order() && order.iter().all(is_alike)
}

fn rewrite(rewrite: &Rewrite, graph: &Graph, names: &Names<'_>) -> Value {
    json!({
        "rule": rewrite.rule,
        "line": rewrite.line,
        "before": equation(&rewrite.before, graph, names),
        "after": equation(&rewrite.after, graph, names),
        "node": rewrite.after.node.filter(|_| is_heir(rewrite.before.op, rewrite.after.op)).map(|node| graph.resolve(node).as_u32()),
    })
}

fn equation(term: &Term, graph: &Graph, names: &Names<'_>) -> String {
    match term.node.filter(|_| !term.inputs.is_empty()) {
        Some(node) => format!("{node} = {}", expression(term, graph, names)),
        None => expression(term, graph, names),
    }
}

fn expression(term: &Term, graph: &Graph, names: &Names<'_>) -> String {
    if let Some(node) = term.node.filter(|_| term.inputs.is_empty() && !term.op.is_constant()) {
        return node.to_string();
    }
    term.inputs.iter().fold(names.operation(graph, term.op), |text, input| {
        let (open, close) = if input.inputs.is_empty() { ("", "") } else { ("(", ")") };
        format!("{text} {open}{}{close}", expression(input, graph, names))
    })
}

/// Whether what has taken a node's place does its work. A link of control that is dropped gives way
/// to the one before it, which does not.
fn is_heir(old: Op, new: Op) -> bool {
    !old.is_control() || std::mem::discriminant(&old) == std::mem::discriminant(&new)
}

/// For each node without instructions of its own, the nodes whose instructions do its work: the
/// one that replaced it, or the users that it was folded into.
fn heirs(passes: &[Pass], code: &[Line<'_>]) -> Value {
    let graph = &passes[passes.len() - 1].graph;
    // A node that has gone is known by the last pass that had it.
    let living = |node: Node| {
        let graphs = passes.iter().rev().map(|pass| &pass.graph);
        let mut having =
            graphs.filter(|graph| node.number() < graph.capacity() && !graph.op(node).is_dead());
        having.next().map(|graph| (graph.op(node), graph.position(node)))
    };
    let inherits = |heir: Node, node: Node| {
        living(node).is_none_or(|(op, position)| {
            is_heir(op, graph.op(heir)) && (!op.is_control() || position == graph.position(heir))
        })
    };
    let listed: FxHashSet<Node> = code.iter().filter_map(|line| line.node).collect();
    let of = |node: Node| match graph.resolve(node) {
        heir if heir != node => Vec::from_iter(inherits(heir, node).then_some(heir)),
        _ if graph.op(node).is_constant() || listed.contains(&node) => Vec::new(),
        _ if graph.op(node).is_floating() || matches!(graph.op(node), Op::Load(_)) => {
            graph.users(node).collect()
        }
        _ => Vec::new(),
    };
    let entry = |node: Node| {
        let heirs: Value = of(node).into_iter().map(Node::as_u32).collect();
        heirs.get(0).is_some().then(|| (node.as_u32().to_string(), heirs))
    };
    Value::Object(graph.nodes().filter_map(entry).collect())
}
