//! Writes a random program that ends, and does nothing that the language leaves open. What it
//! prints depends only on the byte order.
//!
//! Every pointer is aligned to 8 and has [`SPAN`] bytes after it, so any may alias any other. No
//! address, and no bits of a NaN, ever reach an integer.

mod calls;
mod expressions;
mod flow;
mod loops;
mod memory;

use std::fmt::Write;

use fastrand::Rng;

use calls::{Aggregate, Signature};

/// The arguments that `$main` gives to `$test`.
pub const INPUTS: [[i64; 2]; 4] = [[0, 1], [3, -7], [i64::MIN, -1], [0x1234_5678_9abc, 97]];

const SPAN: usize = 512;
/// The size of what pointers point into.
const OBJECT: usize = SPAN + 64;
/// About how many statements one call may run.
const MAX_COST: u32 = 4000;

/// Appends a line to the function that is being written.
macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.line(&line)
    }};
}

/// Appends an instruction, and gives the new temporary that has its result.
macro_rules! compute {
    ($writer:expr, $ty:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        $writer.compute($ty, &instruction)
    }};
}

use {compute, emit};

/// A base type, by its letter.
type Type = char;
/// An operand, as text.
type Value = String;

const TYPES: [Type; 8] = ['w', 'l', 's', 'd', 'w', 'l', 'w', 'l'];

fn is_int(ty: Type) -> bool {
    matches!(ty, 'w' | 'l')
}

/// The size of a base type, or of `b` or `h`.
fn size(ty: char) -> usize {
    match ty {
        'b' => 1,
        'h' => 2,
        'w' | 's' => 4,
        _ => 8,
    }
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let mut text = format!("# Seed {seed}\n");
    let aggregates = calls::aggregates(&mut random, &mut text);
    memory::data(&mut random, &mut text);
    let mut functions = Vec::new();
    let count = random.usize(..6);
    for number in 0..=count {
        let signature = match number == count {
            true => Signature::of_test(),
            false => Signature::random(&mut random, number, aggregates.len()),
        };
        let statements =
            if number == count { 24 } else { random.choice([0, 1, 3, 8, 16]).unwrap() };
        let mut writer = Writer::new(random.fork(), &aggregates, &functions, signature);
        text += &writer.function(statements);
        functions.push(Signature { cost: writer.cost, ..writer.signature });
    }
    text += include_str!("prelude.ssa");
    text += "export function w $main() {\n@start\n";
    for [a, b] in INPUTS {
        writeln!(text, "\t%sum =l call $test(l {a}, l {b})").unwrap();
        text += "\tcall $printf(l $format, ..., l %sum)\n";
    }
    text + "\tret 0\n}\n"
}

/// Something that can be assigned many times.
#[derive(Clone)]
struct Variable {
    ty: Type,
    /// A temporary, or the address of a slot or a global.
    name: String,
    is_in_memory: bool,
}

struct Writer<'a> {
    random: Rng,
    aggregates: &'a [Aggregate],
    callees: &'a [Signature],
    signature: Signature,
    /// The slots, which go in the first block, and the rest.
    slots: String,
    body: String,
    names: usize,
    block: String,
    variables: Vec<Variable>,
    /// Counters of the loops around, which only they assign.
    counters: Vec<Variable>,
    pointers: Vec<Variable>,
    /// The addresses of the objects that pointers can point into.
    objects: Vec<Value>,
    /// Small slots, each with its size.
    structs: Vec<(Value, usize)>,
    /// Values that were made in this block, for later expressions to use again.
    recent: Vec<(Type, Value)>,
    /// The targets of gotos, and how many of them have been placed.
    labels: Vec<String>,
    placed: usize,
    /// If the function changes `$cell`, what it must put back.
    saved_cell: Option<Value>,
    /// How many statements may still be written, how often this one may run, and the total.
    budget: u32,
    frequency: u32,
    cost: u32,
}

impl<'a> Writer<'a> {
    fn new(
        random: Rng,
        aggregates: &'a [Aggregate],
        callees: &'a [Signature],
        signature: Signature,
    ) -> Self {
        Self {
            random,
            aggregates,
            callees,
            signature,
            slots: String::new(),
            body: String::new(),
            names: 0,
            block: "@start".into(),
            variables: Vec::new(),
            counters: Vec::new(),
            pointers: Vec::new(),
            objects: ["$first", "$second"].map(Value::from).into(),
            structs: Vec::new(),
            recent: Vec::new(),
            labels: Vec::new(),
            placed: 0,
            saved_cell: None,
            budget: 0,
            frequency: 1,
            cost: 1,
        }
    }

    fn function(&mut self, statements: u32) -> String {
        self.budget = statements;
        emit!(self, "%sum =l copy 0");
        for ty in TYPES.into_iter().cycle().take(self.random.usize(4..=4 + statements as usize)) {
            let first = self.constant(ty);
            let variable = self.declare(ty, &first);
            self.variables.push(variable);
        }
        if self.random.bool() {
            let global = |ty| Variable { ty, name: format!("$global.{ty}"), is_in_memory: true };
            self.variables.extend(TYPES[..4].iter().copied().map(global));
        }
        self.declare_memory(statements);
        let head = self.receive();
        self.statements_with_gotos();
        self.leave();
        format!("{head} {{\n@start\n{}{}}}\n", self.slots, self.body)
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(..count) == 0
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: &str) {
        writeln!(self.body, "\t{line}").unwrap();
    }

    fn compute(&mut self, ty: impl std::fmt::Display, instruction: &str) -> Value {
        let result = self.name("%t");
        emit!(self, "{result} ={ty} {instruction}");
        result
    }

    fn label(&mut self) -> String {
        self.name("@b")
    }

    /// Begins a block. One that has not ended falls into it.
    fn place(&mut self, label: &str) {
        writeln!(self.body, "{label}").unwrap();
        self.block = label.into();
        self.recent.clear();
    }

    fn slot(&mut self, size: usize, align: usize) -> Value {
        let name = self.name("%slot");
        writeln!(self.slots, "\t{name} =l alloc{align} {size}").unwrap();
        name
    }

    fn declare(&mut self, ty: Type, first: &str) -> Variable {
        let is_in_memory = self.random.bool();
        let name = if is_in_memory { self.slot(size(ty), size(ty)) } else { self.name("%v") };
        let variable = Variable { ty, name, is_in_memory };
        self.set(&variable, first);
        variable
    }

    fn get(&mut self, Variable { ty, name, is_in_memory }: &Variable) -> Value {
        if *is_in_memory {
            compute!(self, ty, "load{ty} {name}")
        } else {
            compute!(self, ty, "copy {name}")
        }
    }

    fn set(&mut self, Variable { ty, name, is_in_memory }: &Variable, value: &str) {
        if *is_in_memory {
            emit!(self, "store{ty} {value}, {name}")
        } else {
            emit!(self, "{name} ={ty} copy {value}")
        }
    }

    fn variable(&mut self, ty: Type) -> Variable {
        let suitable: Vec<_> = self.variables.iter().filter(|it| it.ty == ty).cloned().collect();
        self.pick(&suitable)
    }

    fn assign(&mut self, ty: Type, value: &str) {
        let variable = self.variable(ty);
        self.set(&variable, value);
    }

    /// Makes the function's checksum depend on a value.
    fn observe(&mut self, ty: Type, value: &str) {
        let mut bits = if is_int(ty) { value.into() } else { self.bits(ty, value) };
        if size(ty) == 4 {
            bits = compute!(self, 'l', "{} {bits}", self.pick(&["extsw", "extuw"]));
        }
        emit!(self, "%sum =l mul %sum, 31");
        emit!(self, "%sum =l add %sum, {bits}");
    }
}
