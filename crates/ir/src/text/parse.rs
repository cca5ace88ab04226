//! Reads the text form. Each line is words between spaces, and `#` starts a comment.

use std::str::{FromStr, SplitWhitespace};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Access, AliasClass, Callee, Case, Data, FunctionId, Graph, Hint, Kind, LaneOp, Lanes, Linkage,
    Module, Node, Op, Range, Scalar, Symbol, TrapKind, Type, Width, verify,
};

/// Why a text is not a module.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    line: usize,
    message: String,
}

type Parsed<T> = Result<T, String>;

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
    for (function, head, body) in bodies {
        let mut graph = Graph::with_capacity(body.len());
        graph.params.clone_from(&parser.module.functions[function].graph.params);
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
            "data" => {
                let name = words.next()?;
                let id = self.module.data.push(data(words)?);
                self.symbols.insert(name, Symbol::Data(id));
                return Ok(None);
            }
            "function" => Linkage::Local,
            "entry" => Linkage::Entry,
            "export" => Linkage::Export,
            other => return Err(format!("expected a declaration, found `{other}`")),
        };
        let name = words.next()?;
        let id = self.module.declare(name.trim_start_matches('@'));
        self.symbols.insert(name, Symbol::Function(id));
        let function = &mut self.module.functions[id];
        function.linkage = linkage;
        for word in words.0.filter(|&word| word != "{") {
            match word {
                "cold" => function.is_cold = true,
                "apart" => function.stays_apart = true,
                _ => function.graph.params.push(ty(word)?),
            }
        }
        Ok(Some(id))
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
        let (mut inputs, mut declared) = (Vec::new(), None);
        while let Some(word) = words.0.next() {
            match word {
                ":" => declared = Some(ty(words.next()?)?),
                "line" => graph.set_line(node, number(words.next()?)?),
                _ => inputs.push(self.operand(graph, word)?),
            }
        }
        if op.is_floating() && inputs.iter().any(|&input| graph.op(input) == Op::Removed) {
            return Err("a floating value must come after its inputs".into());
        }
        let inferred = match op {
            Op::Param(index) => *graph.params.get(index as usize).ok_or("no such parameter")?,
            _ => crate::result_type(op, |i| inputs.get(i).map_or(Type::INT, |&n| graph.ty(n))),
        };
        graph.set_op(node, op);
        graph.set_type(node, declared.filter(|_| op.is_pinned()).unwrap_or(inferred));
        graph.set_inputs(node, &inputs);
        Ok(())
    }

    fn operation(&mut self, graph: &mut Graph, words: &mut Words<'a>) -> Parsed<Op> {
        Ok(match words.next()? {
            "start" => Op::Start,
            "region" => Op::Region,
            "if" => Op::If(Hint::Even),
            "if.likely" => Op::If(Hint::Likely),
            "if.unlikely" => Op::If(Hint::Unlikely),
            "switch" => {
                Op::Switch(graph.cases.push(words.list()?.map(case).collect::<Parsed<_>>()?))
            }
            "arm" => Op::Arm(number(words.next()?)?),
            "check" => Op::Check(named(&TrapKind::NAMES, words.next()?)?),
            "store" => Op::Store(access(words)?),
            "load" => Op::Load(access(words)?),
            call @ ("call" | "allocate") => Op::Call(match (call, self.symbol(words.next()?)?) {
                ("call", Symbol::Function(id)) => Callee::Function(id),
                ("call", Symbol::Import(id)) => Callee::Import(id),
                (_, Symbol::Function(id)) => Callee::Allocator(id),
                _ => return Err("expected a function".into()),
            }),
            "call.indirect" => Op::Call(Callee::Indirect),
            "call.foreign" => Op::Call(Callee::Foreign),
            "enter" => Op::Call(Callee::Enter),
            "scan" => {
                let runs: Vec<(u8, u8)> = words.list()?.map(bounds).collect::<Parsed<_>>()?;
                Op::Scan(graph.byte_sets.push(runs.into_iter().flat_map(|(a, b)| a..=b).collect()))
            }
            "return" => Op::Return,
            "trap" => Op::Trap(named(&TrapKind::NAMES, words.next()?)?),
            "param" => Op::Param(number(words.next()?)?),
            "result" => Op::Result(number(words.next()?)?),
            "phi" => Op::Phi,
            "extend" => Op::Extend(named(&Scalar::NAMES[..6], words.next()?)?),
            "select" => Op::Select,
            "v128" => Op::Lanes(lanes(Width::V128, words)?),
            "v256" => Op::Lanes(lanes(Width::V256, words)?),
            other => named(Op::PLAIN, other)?,
        })
    }

    fn operand(&mut self, graph: &mut Graph, word: &str) -> Parsed<Node> {
        if word.starts_with('%') {
            self.nodes.get(word).copied().ok_or_else(|| format!("`{word}` is not defined"))
        } else if word.starts_with(['@', '$']) {
            Ok(graph.make(Op::Address(self.symbol(word)?), &[]))
        } else if word == "context" {
            Ok(graph.make(Op::Context, &[]))
        } else if let Ok(value) = word.parse() {
            Ok(graph.int(value))
        } else {
            Ok(graph.constant(Kind::Float, number::<f64>(word)?.to_bits()))
        }
    }

    fn symbol(&mut self, word: &str) -> Parsed<Symbol> {
        match word.strip_prefix('$') {
            Some(name) => Ok(Symbol::Import(self.module.import(name))),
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
        let inside = self.next()?.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        Ok(inside.ok_or("expected a list in brackets")?.split_terminator(','))
    }
}

fn number<T: FromStr>(word: &str) -> Parsed<T> {
    word.parse().map_err(|_| format!("expected a number, found `{word}`"))
}

fn named<T: Copy>(table: &[(T, &str)], word: &str) -> Parsed<T> {
    let row = table.iter().find(|(_, name)| *name == word);
    row.map(|&(item, _)| item).ok_or_else(|| format!("unknown word `{word}`"))
}

fn bounds<T: FromStr>(word: &str) -> Parsed<(T, T)> {
    let (lo, hi) = word.split_once("..").unwrap_or((word, word));
    Ok((number(lo)?, number(hi)?))
}

fn case(word: &str) -> Parsed<Case> {
    let (values, arm) = word.split_once(':').ok_or("expected `VALUES:ARM`")?;
    let (lo, hi) = bounds(values)?;
    Ok(Case { lo, hi, arm: number::<u16>(arm)?.into() })
}

fn ty(word: &str) -> Parsed<Type> {
    let Some((lo, hi)) = word.trim_start_matches('!').split_once("..") else {
        let (int, float) = ((Type::INT, "int"), (Type::FLOAT, "float"));
        let others = [(Type::Single, "single"), (Type::Vector, "vector")];
        return named(&[int, float, (Type::NON_NULL, "nonnull"), others[0], others[1]], word);
    };
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { number(text) };
    let range = Range::new(bound(lo, i64::MIN)?, bound(hi, i64::MAX)?);
    let allowed = if word.starts_with('!') { Type::NON_NULL } else { Type::INT };
    range.intersect(allowed.range()).map(Type::Int).ok_or_else(|| format!("`{word}` is empty"))
}

fn access(words: &mut Words<'_>) -> Parsed<Access> {
    let mut access = Access::raw(AliasClass::FIRST_FREE, named(&Scalar::NAMES, words.next()?)?, 0);
    for item in words.list()? {
        match item.split_once('=').unwrap_or((item, "")) {
            ("class", value) => access.class = AliasClass(number(value)?),
            ("shift", value @ ("0" | "1" | "2" | "3")) => access.shift = number(value)?,
            ("offset", value) => access.offset = number(value)?,
            ("field", "") => access.is_field = true,
            _ => return Err(format!("unknown word `{item}`")),
        }
    }
    Ok(access)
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

fn data(words: Words<'_>) -> Parsed<Data> {
    let mut data = Data::default();
    for word in words.0 {
        let Some(digits) = word.strip_prefix('x') else {
            data.words.push(number(word)?);
            continue;
        };
        for at in (0..digits.len()).step_by(2) {
            let byte = digits.get(at..at + 2).and_then(|pair| u8::from_str_radix(pair, 16).ok());
            data.bytes.push(byte.ok_or("expected pairs of hexadecimal digits")?);
        }
    }
    Ok(data)
}
