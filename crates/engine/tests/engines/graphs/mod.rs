//! Random graphs with what no front end makes: every operation on every kind, scans, vectors, two
//! results, and any flow of control. `SEAWAY_RANDOM_GRAPHS` gives the seeds.

mod values;

use fastrand::Rng;
use seaway_engine::Engine;
use seaway_ir::{
    Builder, Callee, Convention, Data, DataId, Function, FunctionId, Graph, Hint, Kind, Label,
    Layout, Linkage, Module, Node, Op, OptLevel, Signature, Storage, Symbol, TrapCode, Variable,
};
use seaway_opt::Machine;

use crate::{MODES, REFERENCE, run, seeds};

const KINDS: [Kind; 7] =
    [Kind::I32, Kind::I64, Kind::Ref, Kind::F32, Kind::F64, Kind::I32, Kind::I64];
/// The size of the text, of the writable data, of a slot, and of each class's part of the context.
const REGION_BYTES: u32 = 64;
const CLASSES: u32 = 3;
const INPUTS: [[i64; 2]; 4] = [[0, 0], [3, -7], [i64::MIN, -1], [0x1234_5678_9abc, 97]];

#[test]
fn every_mode_agrees() {
    for seed in seeds("SEAWAY_RANDOM_GRAPHS", 150) {
        // A front end uses the vectors that its machine has.
        for machine in [Engine::Native, Engine::Baseline] {
            let vectors = machine.target().map_or(Machine::PLAIN, |target| target.machine());
            let module = |level| module(seed, level, vectors);
            let expected = run(module(OptLevel::None), REFERENCE, &INPUTS);
            for mode in MODES {
                if (mode.0 == Engine::Baseline) == (machine == Engine::Baseline) {
                    assert_eq!(
                        run(module(mode.1), mode, &INPUTS),
                        expected,
                        "seed {seed} in {mode:?}"
                    );
                }
            }
            let level = if machine == Engine::Native { OptLevel::Full } else { OptLevel::None };
            let mut optimized = module(level);
            seaway_opt::optimize(&mut optimized, level, &Machine::PLAIN);
            let text = optimized.to_string();
            let parsed = seaway_ir::parse(&text)
                .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
            assert_eq!(run(parsed, REFERENCE, &INPUTS), expected, "seed {seed}, read back");
        }
    }
}

fn module(seed: u64, level: OptLevel, machine: Machine) -> Module {
    let mut random = Rng::with_seed(seed);
    let mut module = Module::default();
    module.state_bytes = REGION_BYTES * CLASSES;
    let bytes = (0..REGION_BYTES).map(|_| if random.u8(..12) == 0 { random.u8(..) } else { b'a' });
    let text = module.add_bytes(bytes.collect::<Vec<_>>());
    let words = (0..REGION_BYTES / 8).map(|_| random.i64(..)).collect();
    let data =
        module.data.push(Data { storage: Storage::Writable, ..Data::table(words, Vec::new()) });
    let mut callees = Vec::new();
    for name in ["leaf", "middle", "test"] {
        let mut kinds =
            |count| (0..count).map(|_| KINDS[random.usize(..KINDS.len())]).collect::<Vec<_>>();
        let mut signature = match name {
            "test" => Signature::new([Kind::I64; 2], [Kind::I64]),
            _ => Signature::new(kinds(seed % 20 + 1), [Kind::I64, kinds(1)[0]]),
        };
        if name != "leaf" {
            signature.convention = Convention::Context;
        }
        let writer = Writer {
            build: Builder::with_capacity(level, 0).with_signature(signature.clone()),
            signature: &signature,
            random: random.fork(),
            machine,
            variables: Vec::new(),
            slots: Vec::new(),
            callees: &callees,
            text,
            data,
        };
        let id = module.functions.push(Function::new(name, writer.function()));
        module.functions[id].linkage = if name == "test" { Linkage::Entry } else { Linkage::Local };
        callees.push((id, signature));
    }
    module
}

struct Writer<'a> {
    build: Builder,
    signature: &'a Signature,
    random: Rng,
    machine: Machine,
    variables: Vec<(Kind, Variable)>,
    slots: Vec<Node>,
    callees: &'a [(FunctionId, Signature)],
    text: DataId,
    data: DataId,
}

impl Writer<'_> {
    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    fn has_context(&self) -> bool {
        self.signature.convention == Convention::Context
    }

    fn function(mut self) -> Graph {
        for &kind in KINDS.iter().cycle().take(self.random.usize(5..24)) {
            let variable = self.build.variable(kind);
            let first = self.constant(kind);
            self.build.set(variable, first);
            self.variables.push((kind, variable));
        }
        for index in 0..self.signature.params.len() {
            self.assign(self.build.param(index));
        }
        for _ in 0..self.random.usize(..3) {
            let layout = Layout { size: REGION_BYTES, align: self.pick(&[8, 16, 64]) };
            let slot = self.build.slot(layout);
            let data = self.build.address(Symbol::Data(self.data));
            self.build.copy(Layout { align: 8, ..layout }, slot, data);
            self.slots.push(slot);
        }
        let fuel = self.build.variable(Kind::I64);
        let done = self.build.label();
        let labels: Vec<Label> = (0..self.random.usize(1..9)).map(|_| self.build.label()).collect();
        for &label in &labels {
            self.build.bind_open(label);
            let used = self.build.get(fuel);
            let used = self.build.op_int(Op::Add, used, 1);
            self.build.set(fuel, used);
            let has_fuel = self.build.op_int(Op::Lt, used, 20);
            let is_spent = self.build.op_int(Op::Eq, has_fuel, 0);
            self.build.goto_if(is_spent, Hint::Even, done);
            for _ in 0..self.random.usize(..7) {
                self.statement();
            }
            self.leave_block(&labels);
        }
        self.build.bind(done);
        let mut results = vec![self.checksum()];
        results.extend(self.signature.results.get(1).map(|second| self.value(second.kind(), 1)));
        self.build.ret(&results);
        self.build.finish()
    }

    fn checksum(&mut self) -> Node {
        let mut sum = self.build.int(0);
        for (kind, variable) in self.variables.clone() {
            let value = self.build.get(variable);
            let value = self.without_nan(kind, value);
            let bits = self.build.reinterpret(value, Kind::I64);
            let scaled = self.build.op_int(Op::Mul, sum, 31);
            sum = self.build.add(scaled, bits);
        }
        sum
    }

    fn leave_block(&mut self, labels: &[Label]) {
        let kind = self.pick(&[Kind::I32, Kind::I64]);
        let value = self.value(kind, 2);
        let target = self.pick(labels);
        match self.random.u8(..4) {
            0 => {}
            1 => {
                let mut cases = Vec::new();
                let mut next = self.random.i64(-3..3);
                let stride = self.random.i64(1..9);
                for _ in 0..self.random.usize(..14) {
                    let lo = next + self.random.i64(0..stride);
                    next = lo + self.random.i64(1..3);
                    cases.push((lo..=next - 1, self.pick(labels)));
                }
                let mask = self.pick(&[-1, 15, 63]);
                let value = self.build.op_int(Op::And, value, mask);
                self.build.switch(value, &cases, target);
            }
            _ => {
                let hint = self.pick(&[Hint::Even, Hint::Even, Hint::Likely, Hint::Unlikely]);
                self.build.goto_if(value, hint, target);
            }
        }
    }

    fn statement(&mut self) {
        let kind = self.pick(&KINDS);
        let value = self.value(kind, 3);
        match self.random.u8(..28) {
            0..6 => {
                let (access, base, index) = self.place(kind);
                let value = self.without_nan(kind, value);
                self.build.store_indexed(access, base, index, value);
            }
            6 if self.has_context() => {
                let value = self.value(Kind::I64, 2);
                let value = self.build.op_int(Op::And, value, 255);
                let limit = self.build.int(254);
                self.build.check(TrapCode(1), value, limit);
            }
            7..9 if !self.callees.is_empty() => self.call(),
            9..13 => {
                let kind = self.pick(&[Kind::I32, Kind::I64, Kind::Ref]);
                let condition = self.value(kind, 2);
                let skip = self.build.label();
                self.build.goto_if(condition, Hint::Even, skip);
                self.assign(value);
                self.build.bind(skip);
            }
            13 => self.copy(),
            14 => self.vector_statement(),
            _ => self.assign(value),
        }
    }

    fn call(&mut self) {
        let (id, signature) = self.callees[self.random.usize(..self.callees.len())].clone();
        let callee = self.pick(&[Callee::Indirect, Callee::Function(id)]);
        let mut inputs = Vec::new();
        if callee == Callee::Indirect {
            inputs.push(self.build.address(Symbol::Function(id)));
        }
        inputs.extend(signature.params.iter().map(|param| self.value(param.kind(), 1)));
        for result in self.build.call_with(callee, signature, &inputs) {
            self.assign(result);
        }
    }

    /// From one half of a region to the other half of any.
    fn copy(&mut self) {
        let half = REGION_BYTES / 2;
        let align = self.pick(&[1, 2, 4, 8]);
        let size = self.random.u32(..=half / align) * align;
        let halves = self.pick(&[[0, half], [half, 0]]);
        let [to, from] = halves.map(|start| {
            let offset = start + self.random.u32(..=(half - size) / align) * align;
            let region = self.region();
            self.build.op_int(Op::Add, region, offset.into())
        });
        self.build.copy(Layout { size, align }, to, from);
    }

    fn assign(&mut self, value: Node) {
        let variable = self.variable(self.build.kind(value));
        self.build.set(variable, value);
    }

    fn variable(&mut self, kind: Kind) -> Variable {
        let suitable: Vec<_> = self.variables.iter().filter(|it| it.0 == kind).copied().collect();
        self.pick(&suitable).1
    }
}
