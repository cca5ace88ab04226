//! Random graphs with what Simple never makes: gotos, irreducible flow, switches, scans, indirect
//! calls, two results and raw memory. `SEAWAY_RANDOM_GRAPHS` says how many.

use fastrand::Rng;
use seaway_ir::context::HEADER_BYTES;
use seaway_ir::{
    Access, AliasClass, Builder, ByteSet, Callee, DataId, Function, FunctionId, Graph, Hint, Kind,
    Label, Linkage, Module, Node, Op, OptLevel, Scalar, Symbol, TrapKind, Type, Variable,
};

use crate::{MODES, run};

const TEXT_BYTES: usize = 64;
/// Each class of memory has eight words of the context.
const CLASSES: u32 = 3;
const PARAMS: usize = 8;

#[test]
fn every_mode_agrees() {
    let count = std::env::var("SEAWAY_RANDOM_GRAPHS").map_or(300, |count| count.parse().unwrap());
    let inputs = [[0, 0], [3, -7], [i64::MIN, -1], [0x1234_5678_9abc, 97]];
    for seed in 0..count {
        let reference = module(seed, OptLevel::None);
        let text = reference.to_string();
        let expected = run(reference, MODES[0], &inputs);
        for mode in &MODES[1..] {
            assert_eq!(
                run(module(seed, mode.1), *mode, &inputs),
                expected,
                "seed {seed} in {mode:?}"
            );
        }

        let mut module = module(seed, OptLevel::Full);
        seaway_opt::optimize(&mut module, OptLevel::Full, &seaway_opt::Machine::PLAIN);
        let optimized = module.to_string();
        let parsed = seaway_ir::parse(&optimized)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        assert_eq!(run(parsed, MODES[0], &inputs), expected, "seed {seed}, read back");
    }
}

fn module(seed: u64, level: OptLevel) -> Module {
    let mut random = Rng::with_seed(seed);
    let mut module = Module { state_bytes: 64 * CLASSES, ..Module::default() };
    let text = module.add_bytes(
        (0..TEXT_BYTES)
            .map(|_| if random.u8(..12) == 0 { random.u8(..) } else { b'a' })
            .collect::<Vec<_>>(),
    );
    let mut callees = Vec::new();
    for (name, params) in [("leaf", PARAMS), ("middle", PARAMS), ("main", 2)] {
        let build = Builder::new(&vec![Type::INT; params], level);
        let writer =
            Writer { build, random: random.fork(), variables: Vec::new(), callees: &callees, text };
        let id = module.functions.push(Function::new(name, writer.function(params)));
        module.functions[id].linkage = if name == "main" { Linkage::Entry } else { Linkage::Local };
        callees.push(id);
    }
    module
}

struct Writer<'a> {
    build: Builder,
    random: Rng,
    variables: Vec<Variable>,
    callees: &'a [FunctionId],
    text: DataId,
}

impl Writer<'_> {
    fn function(mut self, params: usize) -> Graph {
        for index in 0..self.random.usize(2..16) {
            let variable = self.build.variable(Kind::Int);
            let first =
                if self.random.bool() { self.build.param(index % params) } else { self.constant() };
            self.build.set(variable, first);
            self.variables.push(variable);
        }
        let (fuel, done) = (self.build.variable(Kind::Int), self.build.label());
        let labels: Vec<Label> = (0..self.random.usize(1..9)).map(|_| self.build.label()).collect();
        for &label in &labels {
            self.build.bind_open(label);
            let used = self.build.get(fuel);
            let used = self.build.op_int(Op::Add, used, 1);
            self.build.set(fuel, used);
            let has_fuel = self.build.op_int(Op::Lt, used, 20);
            let is_spent = self.build.op_int(Op::Eq, has_fuel, 0);
            self.build.goto_if(is_spent, Hint::Even, done);
            (0..self.random.usize(..6)).for_each(|_| self.statement());
            self.leave_block(&labels);
        }
        self.build.bind(done);
        let mut sum = self.build.int(0);
        for variable in self.variables.clone() {
            let (scaled, value) = (self.build.op_int(Op::Mul, sum, 31), self.build.get(variable));
            sum = self.build.add(scaled, value);
        }
        let other = self.value(1);
        self.build.ret(&[sum, other]);
        self.build.finish()
    }

    fn leave_block(&mut self, labels: &[Label]) {
        let value = self.value(2);
        let target = |random: &mut Rng| labels[random.usize(..labels.len())];
        match self.random.u8(..4) {
            0 => {}
            1 => {
                let (mut cases, mut next, stride) =
                    (Vec::new(), self.random.i64(-3..3), self.random.i64(1..9));
                for _ in 0..self.random.usize(..14) {
                    let lo = next + self.random.i64(0..stride);
                    next = lo + self.random.i64(1..3);
                    cases.push((lo..=next - 1, target(&mut self.random)));
                }
                let value = self.build.op_int(Op::And, value, [-1, 15, 63][self.random.usize(..3)]);
                self.build.switch(value, &cases, target(&mut self.random));
            }
            _ => {
                let hint =
                    [Hint::Even, Hint::Even, Hint::Likely, Hint::Unlikely][self.random.usize(..4)];
                self.build.goto_if(value, hint, target(&mut self.random));
            }
        }
    }

    fn statement(&mut self) {
        let value = self.value(3);
        match self.random.u8(..24) {
            0..5 => {
                let (access, base, index) = self.place();
                self.build.store_indexed(access, base, index, value);
            }
            5 => {
                let (value, limit) = (self.build.op_int(Op::And, value, 255), self.build.int(254));
                self.build.check(TrapKind::Index, value, limit);
            }
            6..8 if !self.callees.is_empty() => {
                let callee = self.callees[self.random.usize(..self.callees.len())];
                let mut arguments = vec![self.build.address(Symbol::Function(callee))];
                arguments.extend((0..PARAMS).map(|_| self.value(1)));
                let (callee, skip) = if self.random.bool() {
                    (Callee::Indirect, 0)
                } else {
                    (Callee::Function(callee), 1)
                };
                for result in self.build.call(callee, &arguments[skip..], &[Type::INT; 2]) {
                    self.assign(result);
                }
            }
            8..12 => {
                let (condition, skip) = (self.value(2), self.build.label());
                self.build.goto_if(condition, Hint::Even, skip);
                self.assign(value);
                self.build.bind(skip);
            }
            _ => self.assign(value),
        }
    }

    fn assign(&mut self, value: Node) {
        self.build.set(self.variables[self.random.usize(..self.variables.len())], value);
    }

    fn place(&mut self) -> (Access, Node, Node) {
        let (class, scalar) = (self.random.u32(..CLASSES), Scalar::NAMES[self.random.usize(..7)].0);
        let element = Access::element(AliasClass(AliasClass::FIRST_FREE.0 + class), scalar);
        let index = self.value(0);
        let index = self.build.op_int(Op::And, index, [0, 1, 7][self.random.usize(..3)]);
        (
            Access { offset: HEADER_BYTES + 64 * class as i32, ..element },
            self.build.context(),
            index,
        )
    }

    fn constant(&mut self) -> Node {
        let near = [0, 0, 0, 0, 8, 64, 255, 65535, 1 << 31, 1 << 32, i64::MAX, self.random.i64(..)];
        let value = near[self.random.usize(..near.len())].wrapping_add(self.random.i64(-2..=2));
        self.build.int(if self.random.u8(..4) == 0 { value.wrapping_neg() } else { value })
    }

    fn value(&mut self, depth: u32) -> Node {
        match self.random.u8(..if depth == 0 { 3 } else { 16 }) {
            0 => self.constant(),
            1 | 2 => self.build.get(self.variables[self.random.usize(..self.variables.len())]),
            3 | 4 => {
                let (access, base, index) = self.place();
                self.build.load_indexed(access, base, index)
            }
            5 => {
                let inputs = [(); 3].map(|()| self.value(depth - 1));
                self.build.op(Op::Select, &inputs)
            }
            6 => {
                let value = self.value(depth - 1);
                self.build.op(Op::Extend(Scalar::NAMES[self.random.usize(..6)].0), &[value])
            }
            7 if self.random.u8(..4) == 0 => self.scan(),
            _ => self.operation(Kind::Int, depth),
        }
    }

    fn operation(&mut self, kind: Kind, depth: u32) -> Node {
        let suits = |op: Op| {
            let (inputs, result) = op.signature().unwrap();
            result == kind
                && op != Op::ToInt
                && (depth > 0 || inputs[0] != Kind::Single && inputs[0] != kind)
        };
        let candidates: Vec<Op> =
            Op::PLAIN.iter().map(|row| row.0).filter(|&op| suits(op)).collect();
        let op = candidates[self.random.usize(..candidates.len())];
        let depth = depth.saturating_sub(1);
        let inputs: Vec<Node> =
            (op.signature().unwrap().0.iter())
                .map(|&kind| {
                    if kind == Kind::Int { self.value(depth) } else { self.operation(kind, depth) }
                })
                .collect();
        self.build.op(op, &inputs)
    }

    fn scan(&mut self) -> Node {
        let runs: Vec<[u8; 2]> = (0..self.random.usize(..9))
            .map(|_| [self.random.u8(..), self.random.u8(..40)])
            .collect();
        let is_in =
            |byte: &u8| runs.iter().any(|&[start, length]| byte.wrapping_sub(start) <= length);
        let is_inverted = self.random.bool();
        let set: ByteSet = (0..=255).filter(|byte| is_in(byte) != is_inverted).collect();
        let (text, start) = (self.build.address(Symbol::Data(self.text)), self.value(0));
        let start = self.build.op_int(Op::And, start, TEXT_BYTES as i64 - 1);
        let (from, to) =
            (self.build.add(text, start), self.build.op_int(Op::Add, text, TEXT_BYTES as i64));
        let end = self.build.scan(set, from, to);
        self.build.sub(end, text)
    }
}
