//! Draws a module in Graphviz's DOT language: control in red boxes, values in ellipses.

use std::fmt::Write;

use crate::text::{Names, is_inline};
use crate::{Module, Symbol};

/// One cluster for each function. Constants are written inside the nodes that use them.
pub fn dot(module: &Module) -> String {
    let mut text = String::from("digraph module {\n  node [fontname=monospace];\n");
    let mut names = Names::new(module);
    for (id, function) in &module.functions {
        let graph = &function.graph;
        if graph.is_empty() {
            continue;
        }
        let title = quoted(&names.symbol(Symbol::Function(id)));
        let _ = writeln!(text, "  subgraph cluster_{id} {{\n    label={title};");
        for node in names.number(graph) {
            let mut label = format!(
                "{} = {}",
                names.operand(graph, node),
                names.operation(graph, graph.op(node))
            );
            for &input in graph.inputs(node) {
                label = label + " " + &names.operand(graph, input);
            }
            if let Some(ty) = Names::notable_type(graph, node) {
                let _ = write!(label, " : {ty}");
            }
            let is_control = graph.op(node).is_control();
            let shape = if is_control { "shape=box, color=red" } else { "shape=ellipse" };
            let _ =
                writeln!(text, "    {id}_{} [label={}, {shape}];", node.number(), quoted(&label));
            for &input in graph.inputs(node).iter().filter(|&&input| !is_inline(graph.op(input))) {
                let style = match (graph.op(input).is_control(), is_control) {
                    (true, true) => " [color=red, weight=4]",
                    (true, false) => " [style=dashed]",
                    (false, _) => "",
                };
                let _ =
                    writeln!(text, "    {id}_{} -> {id}_{}{style};", input.number(), node.number());
            }
        }
        text += "  }\n";
    }
    text + "}\n"
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
