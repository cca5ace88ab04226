//! Writes a module as text. Nodes are numbered in reading order, so the text does not depend on
//! how the graph came to be.

use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{escape, name_of, show_constant, show_list};
use crate::{
    Atomic, AtomicOp, Callee, Data, Function, Graph, Hint, Item, LaneOp, Lanes, Linkage, Module,
    Node, Op, Section, Storage, Symbol, Type,
};

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut names = Names::new(self);
        for (number, file) in self.files.iter().enumerate() {
            let after = self.lines_before.get(number).map(|lines| format!(" {lines}"));
            writeln!(f, "file \"{}\"{}", escape(file.as_bytes()), after.unwrap_or_default())?;
        }
        if self.state_bytes > 0 {
            writeln!(f, "state {}", self.state_bytes)?;
        }
        for aggregate in self.aggregates.values() {
            let fields = aggregate.fields.as_ref().map(|fields| show_list(fields.iter()));
            writeln!(f, "type {} {}", aggregate.layout, fields.as_deref().unwrap_or("opaque"))?;
        }
        for (id, data) in &self.data {
            write!(f, "data {}", names.symbol(Symbol::Data(id)))?;
            write_data(f, data, &names)?;
        }
        for (id, function) in self.functions.iter().filter(|(_, it)| !it.graph.is_empty()) {
            let linkage = match function.linkage {
                Linkage::Local => "function",
                Linkage::Entry => "entry",
                Linkage::Export => "export",
            };
            write!(f, "{linkage} {}", names.symbol(Symbol::Function(id)))?;
            write_attributes(f, function)?;
            write_body(f, &function.graph, &mut names)?;
        }
        Ok(())
    }
}

fn write_section(f: &mut fmt::Formatter<'_>, section: Option<&Section>) -> fmt::Result {
    let Some(Section { name, flags }) = section else { return Ok(()) };
    write!(f, " section={}", escape(name.as_bytes()))?;
    flags.iter().try_for_each(|flags| write!(f, " flags={}", escape(flags.as_bytes())))
}

fn write_data(f: &mut fmt::Formatter<'_>, data: &Data, names: &Names<'_>) -> fmt::Result {
    write!(f, " {} align={}", name_of(&Storage::NAMES, data.storage), data.align)?;
    f.write_str(if data.is_exported { " export" } else { "" })?;
    write_section(f, data.section.as_ref())?;
    for item in &data.items {
        match item {
            Item::Bytes(bytes) => write!(f, " \"{}\"", escape(bytes))?,
            Item::Numbers(scalar, all) => {
                write!(f, " {}={}", scalar.name(), show_list(all.iter()))?
            }
            Item::Zeros(count) => write!(f, " zeros={count}")?,
            Item::Address(symbol, offset) => write!(f, " {}+{offset}", names.symbol(*symbol))?,
        }
    }
    writeln!(f)
}

fn write_attributes(f: &mut fmt::Formatter<'_>, function: &Function) -> fmt::Result {
    write!(f, " {}", function.graph.signature)?;
    f.write_str(if function.is_never_inlined { " noinline" } else { "" })?;
    f.write_str(if function.is_cold { " cold" } else { "" })?;
    f.write_str(if function.graph.has_second_returns { " setjmp" } else { "" })?;
    function.max_tail_calls.iter().try_for_each(|most| write!(f, " tailcalls={most}"))?;
    function.roots_at.iter().try_for_each(|offset| write!(f, " roots={offset}"))?;
    write_section(f, function.section.as_ref())
}

fn write_body(f: &mut fmt::Formatter<'_>, graph: &Graph, names: &mut Names<'_>) -> fmt::Result {
    writeln!(f, " {{")?;
    for node in names.number(graph) {
        let op = graph.op(node);
        write!(f, "    {} = {}", names.operand(graph, node), names.operation(graph, op))?;
        for &input in graph.inputs(node) {
            write!(f, " {}", names.operand(graph, input))?;
        }
        let is_implied = match op {
            Op::Param(_) => Names::notable_type(graph, node).is_none(),
            Op::Load(access) => graph.ty(node) == access.ty(),
            _ => !op.is_pinned() || op == Op::Pin,
        };
        if !is_implied {
            write!(f, " : {}", graph.ty(node))?;
        }
        if graph.line(node) > 0 && !op.is_constant() {
            write!(f, " line {}", graph.position(node))?;
        }
        writeln!(f)?;
    }
    writeln!(f, "}}")
}

/// The names that the text gives to a module's symbols and to one graph's nodes.
pub struct Names<'a> {
    module: &'a Module,
    defined: FxHashMap<Symbol, String>,
    numbers: SecondaryMap<Node, u32>,
}

impl<'a> Names<'a> {
    /// Names the functions and the data of a module.
    pub fn new(module: &'a Module) -> Self {
        let functions = module.functions.iter().map(|(id, it)| (Symbol::Function(id), &it.name));
        let data = module.data.iter().map(|(id, it)| (Symbol::Data(id), &it.name));
        let mut taken = FxHashSet::default();
        let mut defined = FxHashMap::default();
        for (symbol, name) in functions.chain(data) {
            let mut name = match symbol {
                Symbol::Data(id) if name.is_empty() => id.to_string(),
                _ => escape(name.as_bytes()),
            };
            while !taken.insert(name.clone()) {
                name = format!("{name}.{}", defined.len());
            }
            defined.insert(symbol, name);
        }
        Self { module, defined, numbers: SecondaryMap::new() }
    }

    /// Numbers the nodes that get a line of their own, and gives them in order.
    pub(crate) fn number(&mut self, graph: &Graph) -> Vec<Node> {
        let mut order = graph.reading_order();
        order.retain(|&node| !is_inline(graph.op(node)));
        self.numbers.clear();
        for (number, &node) in (1..).zip(&order) {
            self.numbers[node] = number;
        }
        order
    }

    /// A symbol's name, with its sigil.
    pub fn symbol(&self, symbol: Symbol) -> String {
        match symbol {
            Symbol::Import(id) => format!("${}", escape(self.module.imports()[id].as_bytes())),
            _ => format!("@{}", self.defined[&symbol]),
        }
    }

    pub(crate) fn operand(&self, graph: &Graph, node: Node) -> String {
        match self.numbers[node] {
            _ if is_inline(graph.op(node)) => self.operation(graph, graph.op(node)),
            0 => "%unreachable".to_owned(),
            number => format!("%{}", number - 1),
        }
    }

    /// An operation's name, with the operands that are not nodes. A constant's is its value.
    pub fn operation(&self, graph: &Graph, op: Op) -> String {
        let symbol = op.symbol().map(|symbol| self.symbol(symbol)).unwrap_or_default();
        let fields = match op {
            Op::Int(kind, value) => return show_constant(kind, value as u64),
            Op::Float(kind, bits) => return show_constant(kind, bits),
            Op::Address(_) => return symbol,
            Op::If(Hint::Likely) => return "if.likely".into(),
            Op::If(Hint::Unlikely) => return "if.unlikely".into(),
            Op::Lanes(lanes) => return show_lanes(lanes),
            Op::ThreadAddress(_) => symbol,
            Op::Slot(slot) => graph.slots[slot].to_string(),
            Op::Copy(layout) => layout.to_string(),
            Op::Switch(cases) => show_list(
                graph.cases[cases].iter().map(|it| format!("{}..{}:{}", it.lo, it.hi, it.arm)),
            ),
            Op::Arm(number) | Op::Param(number) | Op::Result(number) => number.to_string(),
            Op::Check(code) | Op::Trap(code) => code.0.to_string(),
            Op::Own(number) => number.to_string(),
            Op::Store(access) | Op::Load(access) => access.to_string(),
            Op::Atomic(Atomic { op, scalar }) => {
                format!("{} {}", name_of(&AtomicOp::NAMES, op), scalar.name())
            }
            Op::Call(callee, signature) | Op::TailCall(callee, signature) => {
                let target = match callee {
                    Callee::Allocator(_) => format!("allocator {symbol}"),
                    Callee::Indirect => "indirect".into(),
                    Callee::Enter => "enter".into(),
                    _ => symbol,
                };
                format!("{target} {}", graph.signatures[signature])
            }
            Op::Scan(set) => {
                let runs = graph.byte_sets[set].runs();
                show_list(runs.iter().map(|run| format!("{}..{}", run.start(), run.end())))
            }
            Op::Extend(scalar) => scalar.name().into(),
            Op::VaArg(kind)
            | Op::ToFloat(kind)
            | Op::UnsignedToFloat(kind)
            | Op::ToInt(kind)
            | Op::ToUnsigned(kind)
            | Op::Bitcast(kind) => kind.name().into(),
            _ => return op.name().into(),
        };
        format!("{} {fields}", op.name())
    }

    /// A node's type, if that says more than its kind does.
    pub(crate) fn notable_type(graph: &Graph, node: Node) -> Option<Type> {
        let ty = graph.ty(node);
        ty.kind().is_some_and(|kind| ty != Type::any(kind)).then_some(ty)
    }
}

/// Whether a node is written where it is used, and has no line.
pub(crate) fn is_inline(op: Op) -> bool {
    op.is_constant() && !matches!(op, Op::Slot(_) | Op::ThreadAddress(_))
}

fn show_lanes(Lanes { op, scalar, width }: Lanes) -> String {
    let operation = match op {
        LaneOp::Widen(narrow) => format!("widen {}", narrow.name()),
        LaneOp::Narrow(narrow) => format!("narrow {}", narrow.name()),
        _ => name_of(&LaneOp::NAMES, op).into(),
    };
    format!("{} {} {operation}", width.scalar().name(), scalar.name())
}
