//! One function as a graph.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use seaway_ir::{
    AbiType, Access, AliasClass, BuildOptions, Builder, Callee, Graph, Kind, Label, Layout, Module,
    Node, Op, OptLevel, Scalar, Signature, Symbol, TrapCode, Variable, reverse_postorder,
};
use smallvec::SmallVec;

use super::locals::plain_variables;
use crate::instructions::Operation;
use crate::syntax::{
    Action, BlockId, Function, GlobalId, Instruction, Jump, Operand, Place, TemporaryId, Value,
};

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub module: &'a Module,
    pub symbols: &'a PrimaryMap<GlobalId, Symbol>,
    pub options: BuildOptions,
    pub follows_dbgloc: bool,
}

pub(super) fn build(function: &Function<'_>, context: Context<'_>) -> Graph {
    let build = Builder::with_capacity(context.options, 32 + function.instructions.len() * 3 / 4);
    let mut build = build.with_signature(function.signature.clone());
    let holder = |temporary: &crate::syntax::Temporary<'_>| match (temporary.home, temporary.kind) {
        (None, Some(kind)) => Holder::Variable(build.variable(kind)),
        _ => Holder::Node(None),
    };
    let holders = function.temporaries.values().map(holder).collect();
    let labels = function.blocks.keys().map(|_| build.label()).collect();
    let mut writer = Writer {
        function,
        context,
        build,
        holders,
        labels,
        edges: SecondaryMap::new(),
        phis: FxHashMap::default(),
    };
    if function.instructions.iter().any(|instruction| writer.returns_twice(instruction)) {
        writer.build.allow_second_returns();
    } else if context.options.level != OptLevel::None {
        writer.prepare_locals();
    }
    writer.prepare_phis();
    writer.set_place(function.place);
    for (at, &param) in function.params.iter().enumerate() {
        writer.assign(param, writer.build.param(at));
    }
    writer.blocks();
    writer.build.finish()
}

/// What stands for a temporary.
#[derive(Clone, Copy)]
enum Holder {
    /// Its one value, once that is made.
    Node(Option<Node>),
    Variable(Variable),
    /// It is the address of a slot, for whose contents a variable stands.
    Local(Variable),
}

struct Writer<'a> {
    function: &'a Function<'a>,
    context: Context<'a>,
    build: Builder,
    holders: PrimaryMap<TemporaryId, Holder>,
    labels: PrimaryMap<BlockId, Label>,
    /// Each phi has a variable, which the blocks before it set as they end.
    phis: FxHashMap<(BlockId, usize), Variable>,
    edges: SecondaryMap<BlockId, Vec<(Variable, Operand)>>,
}

impl Writer<'_> {
    fn returns_twice(&self, instruction: &Instruction) -> bool {
        let callee = self.function.operands[instruction.operands.start as usize].value;
        let (Action::Call(_), Value::Address(id)) = (instruction.action, callee) else {
            return false;
        };
        let Symbol::Import(import) = self.context.symbols[id] else { return false };
        // A language's own runtime has it in a namespace, as Hare's `rt.setjmp`.
        let name = self.context.module.imports()[import].rsplit('.').next();
        name.is_some_and(seaway_ir::returns_twice)
    }

    fn prepare_locals(&mut self) {
        let held = plain_variables(self.function);
        let locals = held.iter().filter_map(|(address, &scalar)| Some((address, scalar?)));
        for (address, scalar) in locals.take(Builder::MAX_LIVE_VARIABLES) {
            let is_narrow = scalar.kind() == Kind::I64 && scalar.bytes() <= 4;
            let kind = if is_narrow { Kind::I32 } else { scalar.kind() };
            self.holders[address] = Holder::Local(self.build.variable(kind));
        }
    }

    /// Does a load or a store of a slot that is a variable. Says whether the instruction was one.
    fn access_local(&mut self, instruction: &Instruction, operands: &[Operand]) -> bool {
        let address =
            match (instruction.action, instruction.result, operands[operands.len() - 1].value) {
                (Action::Compute(Operation::Alloc(_)), Some((address, _)), _)
                | (_, _, Value::Temporary(address)) => address,
                _ => return false,
            };
        let Holder::Local(variable) = self.holders[address] else { return false };
        match (instruction.action, instruction.result) {
            (Action::Compute(Operation::Store(_)), _) => {
                let value = self.value(operands[0]);
                self.build.set(variable, value);
            }
            (Action::Compute(Operation::Load(scalar)), Some((result, kind))) => {
                let mut value = self.build.get(variable);
                if let Some(scalar) = scalar {
                    value = compute(&mut self.build, Operation::Extend(scalar), kind, value, value)
                        .unwrap_or(value);
                }
                self.assign(result, value);
            }
            _ => {}
        }
        true
    }

    fn prepare_phis(&mut self) {
        for (id, block) in &self.function.blocks {
            for (number, phi) in block.phis.iter().enumerate() {
                let variable = self.build.variable(phi.kind);
                self.phis.insert((id, number), variable);
                for &(from, operand) in &phi.inputs {
                    self.edges[from].push((variable, operand));
                }
            }
        }
    }

    fn blocks(&mut self) {
        let function = self.function;
        let order = reverse_postorder(function.blocks.len(), |id| function.blocks[id].successors());
        // How many jumps are still to come to each block.
        let mut awaited = SecondaryMap::<BlockId, u32>::new();
        for next in order.iter().flat_map(|&block| function.blocks[block].successors()) {
            awaited[next] += 1;
        }
        for id in order {
            let block = &function.blocks[id];
            match awaited[id] {
                0 => self.build.bind(self.labels[id]),
                _ => self.build.bind_open(self.labels[id]),
            }
            for (number, phi) in block.phis.iter().enumerate() {
                let value = self.build.get(self.phis[&(id, number)]);
                self.assign(phi.result, value);
            }
            for instruction in &function.instructions[block.instructions.clone()] {
                self.instruction(instruction, id.index() == 0);
            }
            for (variable, operand) in std::mem::take(&mut self.edges[id]) {
                let value = self.value(operand);
                self.build.set(variable, value);
            }
            if let Some((jump, place)) = block.jump {
                self.set_place(place);
                self.jump(jump);
            }
            for next in block.successors() {
                awaited[next] -= 1;
                if awaited[next] == 0 {
                    self.build.seal(self.labels[next]);
                }
            }
        }
    }

    fn jump(&mut self, jump: Jump) {
        match jump {
            Jump::Goto(to) => self.build.goto(self.labels[to]),
            Jump::Branch(condition, then, otherwise) => {
                let condition = self.value(condition);
                self.build.branch(condition, self.labels[then], self.labels[otherwise]);
            }
            Jump::Return(Some(result)) => {
                let result = self.value(result);
                self.build.ret(&[result]);
            }
            Jump::Return(None) => {
                let unspecified = |&result: &AbiType| match result {
                    AbiType::Aggregate(id) => {
                        self.build.slot(self.context.module.aggregates[id].layout)
                    }
                    _ => self.build.constant(result.kind(), 0),
                };
                let results: Vec<Node> =
                    self.function.signature.results.iter().map(unspecified).collect();
                self.build.ret(&results);
            }
            Jump::Halt => self.build.trap(TrapCode::UNREACHABLE),
        }
    }

    fn set_place(&mut self, place: Place) {
        match self.context.follows_dbgloc {
            true => self.build.set_position(place.stated),
            false => self.build.set_line(place.line),
        }
    }

    fn assign(&mut self, temporary: TemporaryId, value: Node) {
        let kind = self.function.temporaries[temporary].kind.unwrap_or(Kind::I64);
        let value = self.build.reinterpret(value, kind);
        match &mut self.holders[temporary] {
            Holder::Node(node) => *node = Some(value),
            &mut (Holder::Variable(variable) | Holder::Local(variable)) => {
                self.build.set(variable, value)
            }
        }
    }

    fn value(&mut self, Operand { value, kind, .. }: Operand) -> Node {
        let node = match value {
            Value::Bits(bits) => self.build.constant(kind, bits),
            Value::Address(id) => self.build.address(self.context.symbols[id]),
            Value::ThreadAddress(id) => {
                self.build.op(Op::ThreadAddress(self.context.symbols[id]), &[])
            }
            Value::Temporary(id) => match self.holders[id] {
                Holder::Node(node) => node.unwrap_or_else(|| self.build.constant(kind, 0)),
                Holder::Variable(variable) | Holder::Local(variable) => self.build.get(variable),
            },
        };
        self.build.reinterpret(node, kind)
    }

    fn instruction(&mut self, instruction: &Instruction, is_in_first_block: bool) {
        self.set_place(instruction.place);
        let range = instruction.operands.start as usize..instruction.operands.end as usize;
        let operands = &self.function.operands[range];
        if self.access_local(instruction, operands) {
            return;
        }
        let kind = instruction.result.map_or(Kind::I64, |(_, kind)| kind);
        let result = match (instruction.action, operands[operands.len() - 1].value) {
            (Action::Call(number), _) => self.call(&self.function.calls[number as usize], operands),
            // Elsewhere it may run again, and must give new memory each time.
            (Action::Compute(Operation::Alloc(align)), Value::Bits(size)) if is_in_first_block => {
                Some(self.build.slot(Layout { size: size as u32, align }))
            }
            (Action::Compute(Operation::Blit), Value::Bits(size)) => {
                let [from, to] = [0, 1].map(|at| self.value(operands[at]));
                self.build.copy(Layout { size: size as u32, align: 1 }, to, from);
                None
            }
            (Action::Compute(operation), _) => {
                let a = self.value(operands[0]);
                let b = operands.get(1).map_or(a, |&second| self.value(second));
                compute(&mut self.build, operation, kind, a, b)
            }
        };
        if let (Some((temporary, _)), Some(value)) = (instruction.result, result) {
            self.assign(temporary, value);
        }
    }

    fn call(&mut self, signature: &Signature, mut operands: &[Operand]) -> Option<Node> {
        let named = if let Value::Address(id) = operands[0].value {
            Some(self.context.symbols[id])
        } else {
            None
        };
        let callee = match named {
            Some(Symbol::Function(id)) => Callee::Function(id),
            Some(Symbol::Import(id)) => Callee::Import(id),
            _ => Callee::Indirect,
        };

        if callee != Callee::Indirect {
            operands = &operands[1..];
        }
        let inputs: SmallVec<[Node; 8]> =
            operands.iter().map(|&operand| self.value(operand)).collect();
        self.build.call_with(callee, signature.clone(), &inputs).first().copied()
    }
}

/// The value of an operation, if it has one. A unary one has its operand twice.
fn compute(
    build: &mut Builder,
    operation: Operation,
    kind: Kind,
    a: Node,
    b: Node,
) -> Option<Node> {
    let access = |scalar, kind| Access { kind, ..Access::raw(AliasClass::UNTYPED, scalar, 0) };
    let value = match operation {
        Operation::Arithmetic(_, Some(op)) if kind.is_float() => build.op(op, &[a, b]),
        Operation::Arithmetic(op, _) if op.divides() => build.divide(op, a, b),
        Operation::Arithmetic(op, _) => build.op(op, &[a, b]),
        Operation::Negate if kind.is_float() => build.op(Op::FNeg, &[a]),
        Operation::Negate => {
            let zero = build.constant(kind, 0);
            build.sub(zero, a)
        }
        Operation::Compare(op, _, is_swapped) => {
            build.op(op, &if is_swapped { [b, a] } else { [a, b] })
        }
        Operation::Ordered(_, is_ordered) => {
            let numbers = [a, b].map(|float| build.op(Op::FLe, &[float, float]));
            let both = build.op(Op::And, &numbers);
            build.op_int(Op::Xor, both, (!is_ordered).into())
        }
        Operation::Load(Some(scalar)) if 8 * scalar.bytes() < kind.bits() => {
            build.load(access(scalar, kind), a)
        }
        Operation::Load(_) => build.load(access(Scalar::of(kind), kind), a),
        Operation::Extend(scalar) => {
            let narrow = if scalar.bytes() < 4 { build.op(Op::Extend(scalar), &[a]) } else { a };
            match kind {
                Kind::I64 if scalar.is_signed() => build.op(Op::SignExtend, &[narrow]),
                _ => narrow,
            }
        }
        Operation::Convert(_, op) => build.op(op(kind), &[a]),
        Operation::Cast | Operation::Copy => a,
        Operation::Alloc(_) => build.alloca(a),
        Operation::VaArg => build.va_arg(kind, a),
        Operation::Store(scalar) => {
            build.store(access(scalar, build.kind(a)), b, a);
            return None;
        }
        // Its size is a constant, and no node.
        Operation::Blit => return None,
        Operation::VaStart => {
            build.va_start(a);
            return None;
        }
    };
    Some(build.reinterpret(value, kind))
}
