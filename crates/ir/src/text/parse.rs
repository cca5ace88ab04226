//! Reads the text form. Each line is words between spaces, and `#` starts a comment.

use std::str::SplitWhitespace;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::{self, Parsed, named, number};
use crate::{
    Aggregate, Atomic, AtomicOp, Callee, Data, DataId, FunctionId, Graph, Hint, Item, Kind, LaneOp,
    Lanes, Linkage, Module, Node, Op, Scalar, Section, Storage, Symbol, TrapCode, Type, Width,
    verify,
};

/// Why a text is not a module.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    line: usize,
    message: String,
}

/// Parses a module, and verifies it.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let code = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let lines: Vec<_> = (1..).zip(code).filter(|(_, line)| !line.trim().is_empty()).collect();
    let at = |line: usize| move |message| ParseError { line, message };

    // Symbols and nodes may be used above their definitions, so each takes two passes.
    let mut parser = Parser::default();
    let mut bodies = Vec::new();
    for item in lines.chunk_by(|_, (_, line)| line.trim_start().starts_with(['%', '}'])) {
        let (number, head) = item[0];
        if let Some(function) = parser.declaration(head).map_err(at(number))? {
            bodies.push((function, number, &item[1..]));
        }
    }
    for &(number, line) in &lines {
        if let Some(rest) = line.trim_start().strip_prefix("data ") {
            parser.define_data(Words(rest.split_whitespace())).map_err(at(number))?;
        }
    }
    for (function, head, body) in bodies {
        let mut graph = Graph::with_capacity(body.len());
        let declared = &parser.module.functions[function].graph;
        graph.signature = declared.signature.clone();
        graph.has_second_returns = declared.has_second_returns;
        let body = body.iter().filter(|(_, line)| line.trim() != "}");
        parser.nodes.clear();
        for &(number, line) in body.clone() {
            parser.declare_node(&mut graph, line).map_err(at(number))?;
        }
        for &(number, line) in body {
            parser.define_node(&mut graph, line).map_err(at(number))?;
        }
        check_reach(&graph).map_err(at(head))?;
        parser.module.functions[function].graph = graph;
    }
    let last_line = lines.last().map_or(1, |&(number, _)| number);
    verify(&parser.module).map_err(|error| at(last_line)(error.to_string()))?;
    Ok(parser.module)
}

/// The verifier and the printer see only what the start reaches, so that must be whole in itself.
fn check_reach(graph: &Graph) -> Parsed<()> {
    if graph.use_count(Graph::START) == 0 {
        return Err("nothing follows the function's start".into());
    }
    let reached: FxHashSet<Node> = graph.reading_order().into_iter().collect();
    let mut needed = reached.iter().flat_map(|&node| graph.inputs(node)).chain(graph.controls());
    match needed.all(|node| reached.contains(node)) {
        true => Ok(()),
        false => Err("the function needs a node that its start does not reach".into()),
    }
}

#[derive(Default)]
struct Parser<'a> {
    module: Module,
    symbols: FxHashMap<&'a str, Symbol>,
    nodes: FxHashMap<&'a str, Node>,
}

impl<'a> Parser<'a> {
    fn declaration(&mut self, line: &'a str) -> Parsed<Option<FunctionId>> {
        let mut words = Words(line.split_whitespace());
        let linkage = match words.next()? {
            "state" => {
                self.module.state_bytes = number(words.next()?)?;
                return Ok(None);
            }
            "file" => {
                self.module.files.push(words::text(words.next()?)?);
                self.module.lines_before.extend(words.0.next().map(number::<u32>).transpose()?);
                return Ok(None);
            }
            "type" => {
                let layout = words::layout(words.next()?)?;
                let fields = match words.next()? {
                    "opaque" => None,
                    list => Some(words::list(list)?.map(words::field).collect::<Parsed<_>>()?),
                };
                self.module.aggregates.push(Aggregate { layout, fields });
                return Ok(None);
            }
            "data" => {
                let id = self.module.data.push(Data::table(Vec::new(), Vec::new()));
                self.symbols.insert(words.next()?, Symbol::Data(id));
                return Ok(None);
            }
            "function" => Linkage::Local,
            "entry" => Linkage::Entry,
            "export" => Linkage::Export,
            other => return Err(format!("expected a declaration, found `{other}`")),
        };
        let name = words.next()?;
        let id = self.module.declare(words::text(name.trim_start_matches('@'))?);
        self.symbols.insert(name, Symbol::Function(id));
        let function = &mut self.module.functions[id];
        function.linkage = linkage;
        function.graph.signature = words::signature(words.next()?)?;
        for word in words.0.filter(|&word| word != "{") {
            match word.split_once('=').unwrap_or((word, "")) {
                ("cold", "") => function.is_cold = true,
                ("noinline", "") => function.is_never_inlined = true,
                ("setjmp", "") => function.graph.has_second_returns = true,
                ("roots", offset) => function.roots_at = Some(number(offset)?),
                ("tailcalls", most) => function.max_tail_calls = Some(number(most)?),
                (key, value) => section_attribute(&mut function.section, key, value)?,
            }
        }
        Ok(Some(id))
    }

    fn data_named(&mut self, name: &str) -> Parsed<DataId> {
        let Symbol::Data(id) = self.symbol(name)? else {
            return Err(format!("`{name}` is defined twice"));
        };
        Ok(id)
    }

    fn define_data(&mut self, mut words: Words<'a>) -> Parsed<()> {
        let name = words.next()?;
        let id = self.data_named(name)?;
        let mut data = self.module.data[id].clone();
        data.name = words::text(name.trim_start_matches('@'))?;
        data.storage = named(&Storage::NAMES, words.next()?)?;
        for word in words.0 {
            match word.split_once('=').unwrap_or((word, "")) {
                _ if word.starts_with('"') => data.items.push(Item::Bytes(words::unescape(word)?)),
                _ if word.starts_with(['@', '$']) => {
                    let (symbol, offset) = word.split_once('+').unwrap_or((word, "0"));
                    data.items.push(Item::Address(self.symbol(symbol)?, number(offset)?));
                }
                ("export", "") => data.is_exported = true,
                ("align", align) => data.align = words::alignment(align)?,
                ("zeros", count) => data.items.push(Item::Zeros(number::<u32>(count)?.into())),
                (scalar, list) if list.starts_with('[') => {
                    let numbers = words::list(list)?.map(number).collect::<Parsed<_>>()?;
                    data.items.push(Item::Numbers(named(&Scalar::NAMES[..9], scalar)?, numbers));
                }
                (key, value) => section_attribute(&mut data.section, key, value)?,
            }
        }
        self.module.data[id] = data;
        Ok(())
    }

    fn declare_node(&mut self, graph: &mut Graph, line: &'a str) -> Parsed<()> {
        let mut words = Words(line.split_whitespace());
        let (name, "=", operation) = (words.next()?, words.next()?, words.next()?) else {
            return Err("expected `=`".into());
        };
        let is_start = operation == "start";
        let node = if is_start { Graph::START } else { graph.add_control(Op::Removed, &[]) };
        match self.nodes.insert(name, node) {
            Some(_) => Err(format!("`{name}` is defined twice")),
            None => Ok(()),
        }
    }

    fn define_node(&mut self, graph: &mut Graph, line: &'a str) -> Parsed<()> {
        let mut words = Words(line.split_whitespace());
        let node = self.nodes[words.next()?];
        words.next()?;
        let op = self.operation(graph, &mut words)?;
        let mut inputs = Vec::new();
        let mut declared = None;
        while let Some(word) = words.0.next() {
            match word {
                ":" => declared = Some(words::ty(words.next()?)?),
                "line" => graph.set_position(node, words::position(words.next()?)?),
                _ => inputs.push(self.operand(graph, word)?),
            }
        }
        let mut values = inputs.iter().skip(usize::from(op == Op::Pin));
        if (op.is_floating() || op == Op::Pin)
            && values.any(|&input| graph.op(input) == Op::Removed)
        {
            return Err("a floating value must come after its inputs".into());
        }
        let inferred = match op {
            Op::Param(index) => Type::any(
                graph.signature.params.get(index as usize).ok_or("no such parameter")?.kind(),
            ),
            _ => crate::result_type(op, |i| inputs.get(i).map_or(Type::INT, |&n| graph.ty(n))),
        };
        graph.set_op(node, op);
        graph.set_type(node, declared.filter(|_| op.is_pinned()).unwrap_or(inferred));
        graph.set_inputs(node, &inputs);
        Ok(())
    }

    fn operation(&mut self, graph: &mut Graph, words: &mut Words<'a>) -> Parsed<Op> {
        Ok(match words.next()? {
            "if" => Op::If(Hint::Even),
            "if.likely" => Op::If(Hint::Likely),
            "if.unlikely" => Op::If(Hint::Unlikely),
            "switch" => {
                Op::Switch(graph.cases.push(words.list()?.map(words::case).collect::<Parsed<_>>()?))
            }
            "arm" => Op::Arm(number(words.next()?)?),
            "own" => Op::Own(number(words.next()?)?),
            "check" => Op::Check(TrapCode(number(words.next()?)?)),
            "store" => Op::Store(words::access(words.next()?, words.next()?)?),
            "load" => Op::Load(words::access(words.next()?, words.next()?)?),
            "copy" => Op::Copy(words::layout(words.next()?)?),
            "slot" => Op::Slot(graph.slots.push(words::layout(words.next()?)?)),
            "thread" => Op::ThreadAddress(self.symbol(words.next()?)?),
            "atomic" => {
                let op = named(&AtomicOp::NAMES, words.next()?)?;
                Op::Atomic(Atomic {
                    op,
                    scalar: Scalar::unsigned(named(&Scalar::NAMES[..7], words.next()?)?.shift()),
                })
            }
            name @ ("call" | "tailcall") => {
                let callee = self.callee(words)?;
                let call = if name == "call" { Op::Call } else { Op::TailCall };
                call(callee, graph.add_signature(words::signature(words.next()?)?))
            }
            "scan" => {
                let runs: Vec<(u8, u8)> =
                    words.list()?.map(words::bounds).collect::<Parsed<_>>()?;
                Op::Scan(graph.byte_sets.push(runs.into_iter().flat_map(|(a, b)| a..=b).collect()))
            }
            "trap" => Op::Trap(TrapCode(number(words.next()?)?)),
            "param" => Op::Param(number(words.next()?)?),
            "result" => Op::Result(number(words.next()?)?),

            "extend" => Op::Extend(named(&Scalar::NAMES[..6], words.next()?)?),
            "vaarg" => Op::VaArg(named(&Kind::NAMES[..5], words.next()?)?),
            "bitcast" => Op::Bitcast(named(&Kind::NAMES[..5], words.next()?)?),
            "tofloat" => Op::ToFloat(named(&Kind::NAMES[3..5], words.next()?)?),
            "utofloat" => Op::UnsignedToFloat(named(&Kind::NAMES[3..5], words.next()?)?),
            "toint" => Op::ToInt(named(&Kind::NAMES[..2], words.next()?)?),
            "tounsigned" => Op::ToUnsigned(named(&Kind::NAMES[..2], words.next()?)?),
            "v128" => Op::Lanes(lanes(Width::V128, words)?),
            "v256" => Op::Lanes(lanes(Width::V256, words)?),
            other => Op::plain()
                .find(|op| op.name() == other && !op.is_dead())
                .ok_or_else(|| format!("unknown word `{other}`"))?,
        })
    }

    fn callee(&mut self, words: &mut Words<'a>) -> Parsed<Callee> {
        let (word, is_allocator) = match words.next()? {
            "indirect" => return Ok(Callee::Indirect),
            "enter" => return Ok(Callee::Enter),
            "allocator" => (words.next()?, true),
            word => (word, false),
        };
        match (self.symbol(word)?, is_allocator) {
            (Symbol::Function(id), false) => Ok(Callee::Function(id)),
            (Symbol::Function(id), true) => Ok(Callee::Allocator(id)),
            (Symbol::Import(id), false) => Ok(Callee::Import(id)),
            _ => Err("expected a function".into()),
        }
    }

    fn operand(&mut self, graph: &mut Graph, word: &str) -> Parsed<Node> {
        if word.starts_with('%') {
            self.nodes.get(word).copied().ok_or_else(|| format!("`{word}` is not defined"))
        } else if word.starts_with(['@', '$']) {
            Ok(graph.make(Op::Address(self.symbol(word)?), &[]))
        } else if word == "context" {
            Ok(graph.make(Op::Context, &[]))
        } else {
            let (kind, bits) = words::constant(word)?;
            Ok(graph.constant(kind, bits))
        }
    }

    fn symbol(&mut self, word: &str) -> Parsed<Symbol> {
        match word.strip_prefix('$') {
            Some(name) => Ok(Symbol::Import(self.module.import(&words::text(name)?))),
            None => {
                self.symbols.get(word).copied().ok_or_else(|| format!("`{word}` is not defined"))
            }
        }
    }
}

struct Words<'a>(SplitWhitespace<'a>);

impl<'a> Words<'a> {
    fn next(&mut self) -> Parsed<&'a str> {
        self.0.next().ok_or_else(|| "the line ends too soon".into())
    }

    /// The items of `[a,b,c]`.
    fn list(&mut self) -> Parsed<impl Iterator<Item = &'a str> + use<'a>> {
        words::list(self.next()?)
    }
}

fn section_attribute(section: &mut Option<Section>, key: &str, value: &str) -> Parsed<()> {
    match (key, section.as_mut()) {
        ("section", _) => *section = Some(Section { name: words::text(value)?, flags: None }),
        ("flags", Some(section)) => section.flags = Some(words::text(value)?),
        _ => return Err(format!("unknown word `{key}`")),
    }
    Ok(())
}

fn lanes(width: Width, words: &mut Words<'_>) -> Parsed<Lanes> {
    let scalar = named(&Scalar::NAMES[..9], words.next()?)?;
    let narrower = &Scalar::NAMES[..2 * usize::from(scalar.shift())];
    let op = match words.next()? {
        "widen" => LaneOp::Widen(named(narrower, words.next()?)?),
        "narrow" => LaneOp::Narrow(named(narrower, words.next()?)?),
        other => named(&LaneOp::NAMES, other)?,
    };
    Ok(Lanes { op, scalar, width })
}
