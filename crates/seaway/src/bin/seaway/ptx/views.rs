//! Symbols and calls as tables, JSON and DOT.

use std::collections::HashSet;

use seaway::ptx::{Call, Kind, Module, Symbol};
use serde_json::{Value, json};

/// A longer cell pushes the rest of its own row aside, and does not widen every row.
const MAX_COLUMN_WIDTH: usize = 48;

pub fn symbol_table(module: &Module) -> String {
    let rows = module.symbols().map(|symbol| {
        [
            symbol.kind().to_string(),
            symbol.linkage().to_string(),
            symbol.space().unwrap_or("-").to_owned(),
            symbol.size().map_or("-".to_owned(), |size| size.to_string()),
            symbol.name().to_owned(),
            symbol.demangled().unwrap_or_default(),
        ]
    });
    table(["KIND", "LINKAGE", "SPACE", "SIZE", "NAME", "DEMANGLED"], 3, rows)
}

pub fn symbol_json(module: &Module) -> String {
    json_array(module.symbols().map(|symbol| {
        json!({
            "name": symbol.name(),
            "kind": symbol.kind().to_string(),
            "linkage": symbol.linkage().to_string(),
            "defined": symbol.is_defined(),
            "space": symbol.space(),
            "size": symbol.size(),
            "demangled": symbol.demangled(),
        })
    }))
}

pub fn call_table(calls: &[Call]) -> String {
    let rows = calls.iter().map(|call| {
        [
            call.line().to_string(),
            readable(call.caller()),
            call.callee().map_or_else(|| format!("indirect through {}", call.target()), readable),
            format!("({})", Vec::from_iter(call.arguments()).join(", ")),
            Vec::from_iter(call.returns()).join(", "),
        ]
    });
    table(["LINE", "CALLER", "CALLEE", "ARGUMENTS", "RETURNS"], 0, rows)
}

pub fn call_json(calls: &[Call]) -> String {
    json_array(calls.iter().map(|call| {
        json!({
            "caller": call.caller().name(),
            "callee": call.callee().map(Symbol::name),
            "arguments": Vec::from_iter(call.arguments()),
            "returns": Vec::from_iter(call.returns()),
            "target": call.target(),
            "candidates": Vec::from_iter(call.candidates().map(Symbol::name)),
            "line": call.line(),
        })
    }))
}

/// Kernels are boxes. What is defined elsewhere is dashed, as is an indirect call.
pub fn call_graph(module: &Module, calls: &[Call]) -> String {
    const UNKNOWN: &str = "(indirect)";
    let mut dot = "digraph calls {\n    rankdir=LR;\n".to_owned();
    for symbol in module.symbols().filter(|symbol| symbol.kind() != Kind::Variable) {
        let label =
            readable(symbol).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let shape = if symbol.kind() == Kind::Kernel { ", shape=box" } else { "" };
        let style = if symbol.is_defined() { "" } else { ", style=dashed" };
        dot += &format!("    \"{}\" [label=\"{label}\"{shape}{style}];\n", symbol.name());
    }
    let mut drawn = HashSet::new();
    for call in calls {
        let (callees, style) = match call.callee() {
            Some(callee) => (vec![callee.name()], ""),
            None if call.candidates().len() == 0 => (vec![UNKNOWN], " [style=dashed]"),
            None => (call.candidates().map(Symbol::name).collect(), " [style=dashed]"),
        };
        let caller = call.caller().name();
        for callee in callees.into_iter().filter(|&callee| drawn.insert((caller, callee, style))) {
            dot += &format!("    \"{caller}\" -> \"{callee}\"{style};\n");
        }
    }
    dot + "}\n"
}

fn readable(symbol: Symbol) -> String {
    symbol.demangled().unwrap_or_else(|| symbol.name().to_owned())
}

/// One element to a line, so that the output also suits `grep` and `diff`.
fn json_array(elements: impl Iterator<Item = Value>) -> String {
    let lines: Vec<_> = elements.map(|element| format!("\n  {element}")).collect();
    format!("[{}\n]\n", lines.join(","))
}

/// Aligns cells in columns, the column of `numbers` to the right.
fn table<const N: usize>(
    titles: [&str; N],
    numbers: usize,
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = std::iter::once(titles.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].len().min(MAX_COLUMN_WIDTH)).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &rows {
        for (column, (cell, width)) in row.iter().zip(widths).enumerate() {
            let padding = " ".repeat(width.saturating_sub(cell.len()));
            let [left, right] = if column == numbers { [&padding, cell] } else { [cell, &padding] };
            text.extend([left, right, "  "]);
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}
