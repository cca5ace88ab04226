//! Symbols and calls as tables, JSON and DOT. Each is written a row at a time.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{Result, Write};

use seaway::ptx::{Call, Kind, Module, Symbol};
use serde_json::{Value, json};

/// A longer cell pushes the rest of its own row aside, and does not widen every row.
const MAX_COLUMN_WIDTH: usize = 48;
const GUTTER: usize = 2;

pub fn symbol_table(out: &mut impl Write, module: &Module) -> Result<()> {
    let sizes: Vec<_> = module.symbols().map(Symbol::size).collect();
    let digits = sizes.iter().flatten().max().map_or(0, |size| size.to_string().len());
    let longest_name = module.symbols().map(|symbol| symbol.name().len()).max().unwrap_or(0);
    let widths = ["variable".len(), "private".len(), ".shared".len(), digits, longest_name, 0];
    let titles = ["KIND", "LINKAGE", "SPACE", "SIZE", "NAME", "DEMANGLED"];
    let table = Table::start(out, titles, widths, 3)?;
    for (symbol, size) in module.symbols().zip(sizes) {
        let size = size.map(|size| size.to_string());
        let cells = [
            symbol.kind().as_str(),
            symbol.linkage().as_str(),
            symbol.space().unwrap_or("-"),
            size.as_deref().unwrap_or("-"),
            symbol.name(),
            &symbol.demangled().unwrap_or_default(),
        ];
        table.row(out, cells)?;
    }
    Ok(())
}

/// No PTX name or directive holds a character that JSON escapes.
pub fn symbol_json(out: &mut impl Write, module: &Module, demangle: bool) -> Result<()> {
    json_array(out, module.symbols(), |out, symbol| {
        let (name, kind, linkage) = (symbol.name(), symbol.kind(), symbol.linkage());
        let (space, size) = (Value::from(symbol.space()), Value::from(symbol.size()));
        write!(out, r#"{{"name":"{name}","kind":"{kind}","linkage":"{linkage}","#)?;
        write!(out, r#""defined":{},"space":{space},"size":{size}"#, symbol.is_defined())?;
        if demangle {
            write!(out, r#","demangled":{}"#, Value::from(symbol.demangled()))?;
        }
        out.write_all(b"}")
    })
}

pub fn call_table(out: &mut impl Write, calls: &[Call]) -> Result<()> {
    let cells = |call: &Call| {
        let indirect = || format!("indirect through {}", call.target());
        [
            call.line().to_string(),
            readable(call.caller()).into_owned(),
            call.callee().map_or_else(indirect, |callee| readable(callee).into_owned()),
            format!("({})", Vec::from_iter(call.arguments()).join(", ")),
            Vec::from_iter(call.returns()).join(", "),
        ]
    };
    let rows: Vec<_> = calls.iter().map(cells).collect();
    let widths = std::array::from_fn(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    let table = Table::start(out, ["LINE", "CALLER", "CALLEE", "ARGUMENTS", "RETURNS"], widths, 0)?;
    rows.iter().try_for_each(|row| table.row(out, row.each_ref().map(String::as_str)))
}

pub fn call_json(out: &mut impl Write, calls: &[Call]) -> Result<()> {
    json_array(out, calls.iter(), |out, call| {
        let object = json!({
            "caller": call.caller().name(),
            "callee": call.callee().map(Symbol::name),
            "arguments": Vec::from_iter(call.arguments()),
            "returns": Vec::from_iter(call.returns()),
            "target": call.target(),
            "candidates": Vec::from_iter(call.candidates().map(Symbol::name)),
            "line": call.line(),
        });
        write!(out, "{object}")
    })
}

/// Kernels are boxes. What is defined elsewhere is dashed, as is an indirect call.
pub fn call_graph(out: &mut impl Write, module: &Module, calls: &[Call]) -> Result<()> {
    const UNKNOWN: &str = "(indirect)";
    writeln!(out, "digraph calls {{\n    rankdir=LR;")?;
    for symbol in module.symbols().filter(|symbol| symbol.kind() != Kind::Variable) {
        let label =
            readable(symbol).replace('\\', r"\\").replace('"', r#"\""#).replace('&', "&amp;");
        let shape = if symbol.kind() == Kind::Kernel { ", shape=box" } else { "" };
        let style = if symbol.is_defined() { "" } else { ", style=dashed" };
        writeln!(out, r#"    "{}" [label="{label}"{shape}{style}];"#, symbol.name())?;
        if let Some(target) = symbol.alias_of() {
            writeln!(out, r#"    "{}" -> "{}" [style=dotted];"#, symbol.name(), target.name())?;
        }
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
            writeln!(out, r#"    "{caller}" -> "{callee}"{style};"#)?;
        }
    }
    writeln!(out, "}}")
}

fn readable(symbol: Symbol<'_>) -> Cow<'_, str> {
    symbol.demangled().map_or(symbol.name().into(), Cow::Owned)
}

/// One element to a line, so that the output also suits `grep` and `diff`.
fn json_array<W: Write, T>(
    out: &mut W,
    elements: impl Iterator<Item = T>,
    write_element: impl Fn(&mut W, T) -> Result<()>,
) -> Result<()> {
    out.write_all(b"[")?;
    for (index, element) in elements.enumerate() {
        out.write_all(if index == 0 { b"\n  " } else { b",\n  " })?;
        write_element(out, element)?;
    }
    out.write_all(b"\n]\n")
}

/// Columns aligned to the left, but for one of numbers.
struct Table<const N: usize> {
    widths: [usize; N],
    numbers: usize,
}

impl<const N: usize> Table<N> {
    fn start(
        out: &mut impl Write,
        titles: [&str; N],
        widths: [usize; N],
        numbers: usize,
    ) -> Result<Self> {
        let widths = std::array::from_fn(|at| widths[at].clamp(titles[at].len(), MAX_COLUMN_WIDTH));
        let table = Self { widths, numbers };
        table.row(out, titles)?;
        Ok(table)
    }

    fn row(&self, out: &mut impl Write, cells: [&str; N]) -> Result<()> {
        const SPACES: &[u8] = &[b' '; 2 * MAX_COLUMN_WIDTH + GUTTER];
        let filled = cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1);
        let mut gap = 0;
        for (column, cell) in cells[..filled].iter().enumerate() {
            let slack = self.widths[column].saturating_sub(cell.len());
            let before = if column == self.numbers { slack } else { 0 };
            out.write_all(&SPACES[..gap + before])?;
            out.write_all(cell.as_bytes())?;
            gap = slack - before + GUTTER;
        }
        out.write_all(b"\n")
    }
}
