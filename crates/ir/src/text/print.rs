//! Writes a module as text. Nodes are numbered in reading order, so the text does not depend on
//! how the graph came to be.

use std::fmt::{self, Write};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use crate::{
    Access, Callee, FunctionId, Graph, Hint, LaneOp, Lanes, Linkage, Module, Node, Op, Symbol, Type,
};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.state_bytes > 0 {
            writeln!(f, "state {}", self.state_bytes)?;
        }
        for (id, data) in &self.data {
            write!(f, "data @{id}")?;
            data.words.iter().try_for_each(|word| write!(f, " {word}"))?;
            f.write_str(" x")?;
            data.bytes.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            writeln!(f)?;
        }
        let mut names = Names::new(self);
        for (id, function) in &self.functions {
            let graph = &function.graph;
            if graph.is_empty() {
                continue;
            }
            let linkage = match function.linkage {
                Linkage::Local => "function",
                Linkage::Entry => "entry",
                Linkage::Export => "export",
            };
            write!(f, "{linkage} {}", names.symbol(Symbol::Function(id)))?;
            graph.params.iter().try_for_each(|ty| write!(f, " {ty}"))?;
            f.write_str(if function.stays_apart { " apart" } else { "" })?;
            writeln!(f, "{} {{", if function.is_cold { " cold" } else { "" })?;
            for node in names.number(graph) {
                write!(
                    f,
                    "    {} = {}",
                    names.operand(graph, node),
                    names.operation(graph, graph.op(node))
                )?;
                for &input in graph.inputs(node) {
                    write!(f, " {}", names.operand(graph, input))?;
                }
                if graph.op(node).is_pinned() && !matches!(graph.op(node), Op::Param(_)) {
                    write!(f, " : {}", graph.ty(node))?;
                }
                if graph.line(node) > 0 {
                    write!(f, " line {}", graph.line(node))?;
                }
                writeln!(f)?;
            }
            writeln!(f, "}}")?;
        }
        Ok(())
    }
}

/// The names that the text gives to a module's functions and to one graph's nodes.
pub struct Names<'a> {
    module: &'a Module,
    functions: SecondaryMap<FunctionId, String>,
    numbers: SecondaryMap<Node, u32>,
}

impl<'a> Names<'a> {
    /// Names the functions of a module.
    pub fn new(module: &'a Module) -> Self {
        let mut taken: FxHashSet<String> = module.data.keys().map(|id| id.to_string()).collect();
        let mut functions = SecondaryMap::new();
        for (id, function) in &module.functions {
            let mut name = function.name.replace(|c: char| c.is_whitespace() || c == '#', "_");
            while !taken.insert(name.clone()) {
                name = format!("{name}.{}", id.as_u32());
            }
            functions[id] = name;
        }
        Self { module, functions, numbers: SecondaryMap::new() }
    }

    /// Numbers the nodes that get a line of their own, and gives them in order.
    pub(crate) fn number(&mut self, graph: &Graph) -> Vec<Node> {
        let mut order = graph.reading_order();
        order.retain(|&node| !graph.op(node).is_constant());
        self.numbers.clear();
        for (number, &node) in (1..).zip(&order) {
            self.numbers[node] = number;
        }
        order
    }

    /// A symbol's name, with its sigil.
    pub fn symbol(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Function(id) => format!("@{}", self.functions[id]),
            Symbol::Import(id) => format!("${}", self.module.imports[id]),
            Symbol::Data(id) => format!("@{id}"),
        }
    }

    pub(crate) fn operand(&self, graph: &Graph, node: Node) -> String {
        match self.numbers[node] {
            _ if graph.op(node).is_constant() => self.operation(graph, graph.op(node)),
            0 => "%unreachable".to_owned(),
            number => format!("%{}", number - 1),
        }
    }

    /// An operation's name, with the operands that are not nodes. A constant's is its value.
    pub fn operation(&self, graph: &Graph, op: Op) -> String {
        let symbol = || op.symbol().map(|symbol| self.symbol(symbol)).unwrap_or_default();
        match op {
            Op::Int(value) => value.to_string(),
            Op::Float(bits) => format!("{:?}", f64::from_bits(bits)),
            Op::Address(_) => symbol(),
            Op::Context => "context".into(),
            Op::Start => "start".into(),
            Op::Region => "region".into(),
            Op::If(Hint::Even) => "if".into(),
            Op::If(Hint::Likely) => "if.likely".into(),
            Op::If(Hint::Unlikely) => "if.unlikely".into(),
            Op::Switch(cases) => {
                let cases = graph.cases[cases].iter();
                list("switch", cases.map(|case| format!("{}..{}:{}", case.lo, case.hi, case.arm)))
            }
            Op::Arm(number) => format!("arm {number}"),
            Op::Check(kind) => format!("check {}", kind.name()),
            Op::Store(access) => memory("store", access),
            Op::Load(access) => memory("load", access),
            Op::Call(Callee::Function(_) | Callee::Import(_)) => format!("call {}", symbol()),
            Op::Call(Callee::Allocator(_)) => format!("allocate {}", symbol()),
            Op::Call(Callee::Indirect) => "call.indirect".into(),
            Op::Call(Callee::Foreign) => "call.foreign".into(),
            Op::Call(Callee::Enter) => "enter".into(),
            Op::Scan(set) => {
                let runs = graph.byte_sets[set].runs();
                list("scan", runs.iter().map(|run| format!("{}..{}", run.start(), run.end())))
            }
            Op::Return => "return".into(),
            Op::Trap(kind) => format!("trap {}", kind.name()),
            Op::Param(number) => format!("param {number}"),
            Op::Result(number) => format!("result {number}"),
            Op::Phi => "phi".into(),
            Op::Extend(scalar) => format!("extend {}", scalar.name()),
            Op::Select => "select".into(),
            Op::Lanes(Lanes { op, scalar, width }) => {
                let operation = match op {
                    LaneOp::Widen(narrow) => format!("widen {}", narrow.name()),
                    LaneOp::Narrow(narrow) => format!("narrow {}", narrow.name()),
                    _ => {
                        LaneOp::NAMES.iter().find(|row| row.0 == op).map_or("", |row| row.1).into()
                    }
                };
                format!("{} {} {operation}", width.scalar().name(), scalar.name())
            }
            _ => Op::PLAIN.iter().find(|row| row.0 == op).map_or("dead", |row| row.1).into(),
        }
    }

    /// A node's type, if that says more than its operation does.
    pub(crate) fn notable_type(graph: &Graph, node: Node) -> Option<Type> {
        let ty = graph.ty(node);
        ty.kind().is_some_and(|kind| ty != Type::any(kind)).then_some(ty)
    }
}

fn list(name: &str, items: impl Iterator<Item = String>) -> String {
    format!("{name} [{}]", items.collect::<Vec<_>>().join(","))
}

fn memory(name: &str, access: Access) -> String {
    let Access { class, scalar, shift, offset, is_field } = access;
    let mut text = format!("{name} {} [class={}", scalar.name(), class.0);
    let parts = [("shift", i32::from(shift)), ("offset", offset)];
    for (part, value) in parts.into_iter().filter(|&(_, value)| value != 0) {
        let _ = write!(text, ",{part}={value}");
    }
    text + if is_field { ",field]" } else { "]" }
}
