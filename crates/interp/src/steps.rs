//! A scheduled graph as a flat list of steps over the numbered slots of a frame.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use seaway_ir::{
    AbiType, Access, Arity, Atomic, ByteSet, Callee, Case, Convention, Graph, Kind, Lanes, Layout,
    Module, Node, Op, SignatureId, Symbol, TrapCode, VectorBits,
};
use seaway_opt::{Block, Schedule, is_literal};

use crate::foreign::Interface;

/// Where a value is: in the frame, or from [`CONSTANT`] on among the function's constants.
pub(crate) type Slot = u32;

pub(crate) const CONSTANT: Slot = 1 << 31;
/// The first slots of every frame.
pub(crate) const CONTEXT: Slot = 0;
pub(crate) const ENVIRONMENT: Slot = 1;
pub(crate) const VARIABLE_ARGUMENTS: Slot = 2;
/// Takes a result that nothing uses.
const DISCARDED: Slot = 3;
pub(crate) const FIRST_PARAM: Slot = 4;
/// A vector takes this many slots.
pub(crate) const VECTOR_SLOTS: u32 = (size_of::<VectorBits>() / 8) as u32;

/// One function.
#[derive(Clone, Default)]
pub(crate) struct Code {
    pub steps: Vec<Step>,
    /// The source line of each step.
    pub lines: Vec<u32>,
    pub constants: Vec<u64>,
    pub frame_size: usize,
    /// The kinds of the parameters, but for an environment.
    pub params: Vec<Kind>,
    pub is_variadic: bool,
    /// The first step of each block.
    pub starts: SecondaryMap<Block, u32>,
}

#[derive(Clone)]
pub(crate) enum Step {
    /// Gives memory that lasts until the function returns.
    Allocate {
        to: Slot,
        size: Slot,
        align: u32,
    },
    VaStart(Slot),
    VaArg {
        kind: Kind,
        to: Slot,
        list: Slot,
    },
    Compute {
        op: Op,
        kind: Kind,
        to: Slot,
        a: Slot,
        b: Slot,
    },
    Lanes {
        lanes: Lanes,
        to: Slot,
        inputs: [Slot; 2],
    },
    Select {
        to: Slot,
        condition: Slot,
        then: Slot,
        otherwise: Slot,
    },
    Load {
        access: Access,
        to: Slot,
        base: Slot,
        index: Slot,
    },
    Store {
        access: Access,
        value: Slot,
        base: Slot,
        index: Slot,
    },
    Atomic {
        atomic: Atomic,
        to: Slot,
        operands: [Slot; 3],
    },
    Check {
        code: TrapCode,
        value: Slot,
        limit: Slot,
    },
    Scan {
        set: Box<ByteSet>,
        to: Slot,
        from: Slot,
        end: Slot,
    },
    Call(Box<Call>),
    /// Copies each pair's second slot to its first, all at once, and goes on at a block.
    Jump {
        moves: Box<[(Slot, Slot)]>,
        target: Block,
    },
    Branch {
        condition: Slot,
        then: Block,
        otherwise: Block,
    },
    Switch {
        value: Slot,
        table: Box<(Vec<Case>, Vec<Block>)>,
    },
    Return(Box<[Slot]>),
    Trap(TrapCode),
}

#[derive(Clone)]
pub(crate) struct Call {
    pub target: Slot,
    pub role: Role,
    /// Whether the callee takes over the frame, unless it is C's. A return follows for that case.
    pub is_tail: bool,
    pub environment: Option<Slot>,
    pub arguments: Vec<Slot>,
    /// For each aggregate among them: its number, the address of room for a copy, and its size.
    pub copies: Vec<(usize, Slot, u32)>,
    /// The address of room for an aggregate result, and its size.
    pub result_room: Option<(Slot, u32)>,
    /// Those that are used, each with its number.
    pub results: Vec<(usize, Slot, Kind)>,
    /// How to make the call if C is called.
    pub interface: Option<Arc<Interface>>,
}

/// The functions of the C library that have to know the interpreter's frames.
#[derive(Clone, Copy)]
pub(crate) enum Role {
    Plain,
    SetJump,
    LongJump,
}

impl Code {
    pub(crate) fn new(graph: &Graph, module: &Module, address: &dyn Fn(Symbol) -> u64) -> Self {
        let schedule = Schedule::new(graph);
        let visible = graph.signature.params.iter().filter(|&&param| param != AbiType::Environment);
        let params: Vec<Kind> = visible.map(|param| param.kind()).collect();
        let code = Self {
            frame_size: FIRST_PARAM as usize + params.len(),
            params,
            is_variadic: graph.signature.arity != Arity::Fixed,
            ..Self::default()
        };
        let mut writer = Writer {
            graph,
            module,
            address,
            code,
            slots: SecondaryMap::new(),
            interfaces: SecondaryMap::new(),
            prologue: Vec::new(),
        };
        for (block, info) in &schedule.cfg.blocks {
            writer.code.starts[block] = writer.code.steps.len() as u32;
            for &node in schedule.nodes(block) {
                if let Some(step) = writer.step(node, &info.successors) {
                    writer.push(step, node);
                }
            }
            if let [target] = info.successors[..] {
                let region = schedule.cfg.head(target);
                let moves = writer.phi_moves(region, info.edge);
                writer.push(Step::Jump { moves, target }, region);
            }
        }
        let Writer { mut code, prologue, .. } = writer;
        for start in code.starts.values_mut() {
            *start += prologue.len() as u32;
        }
        code.lines.splice(..0, prologue.iter().map(|_| graph.line(Graph::START)));
        code.steps.splice(..0, prologue);
        code
    }
}

struct Writer<'a> {
    graph: &'a Graph,
    address: &'a dyn Fn(Symbol) -> u64,
    code: Code,
    slots: SecondaryMap<Node, Option<Slot>>,
    module: &'a Module,
    interfaces: SecondaryMap<SignatureId, Option<Arc<Interface>>>,
    /// The steps that give the function its memory.
    prologue: Vec<Step>,
}

impl Writer<'_> {
    fn push(&mut self, step: Step, node: Node) {
        self.code.steps.push(step);
        self.code.lines.push(self.graph.line(node));
    }

    fn step(&mut self, node: Node, successors: &[Block]) -> Option<Step> {
        let graph = self.graph;
        let op = graph.op(node);
        if matches!(
            op,
            Op::Start | Op::Region | Op::Arm(_) | Op::Phi | Op::Param(_) | Op::Result(_) | Op::Pin
        ) {
            return None;
        }
        let operands = &graph.inputs(node)[usize::from(!op.is_floating())..];
        let slots: Vec<Slot> = operands.iter().map(|&input| self.slot(input)).collect();
        let [a, b, c] = [0, 1, 2].map(|at| slots.get(at).copied().unwrap_or(CONTEXT));
        let to = if op.is_control() { CONTEXT } else { self.slot(node) };
        Some(match op {
            Op::If(_) => {
                Step::Branch { condition: a, then: successors[0], otherwise: successors[1] }
            }
            Op::Switch(cases) => {
                let table = Box::new((graph.cases[cases].clone(), successors.to_vec()));
                Step::Switch { value: a, table }
            }
            Op::Alloca => Step::Allocate { to: self.result(node), size: a, align: 16 },
            Op::VaStart => Step::VaStart(a),
            Op::VaArg(kind) => Step::VaArg { kind, to: self.result(node), list: a },
            Op::Check(code) => Step::Check { code, value: a, limit: b },
            Op::Store(access) => Step::Store { access, base: a, index: b, value: c },
            Op::Load(access) => Step::Load { access, to, base: a, index: b },
            Op::Scan(set) => {
                let to = self.result(node);
                Step::Scan { set: Box::new(graph.byte_sets[set]), to, from: a, end: b }
            }
            Op::Call(callee, signature) => {
                Step::Call(Box::new(self.call(node, callee, signature, slots)))
            }
            Op::TailCall(callee, signature) => {
                let mut call = self.call(node, callee, signature, slots);
                // A function with a tail call has no variable arguments.
                let kinds = graph.signature.results.iter().map(|result| result.kind());
                call.results = [DISCARDED, VARIABLE_ARGUMENTS]
                    .into_iter()
                    .zip(kinds)
                    .enumerate()
                    .map(|(number, (slot, kind))| (number, slot, kind))
                    .collect();
                let results = call.results.iter().map(|&(_, slot, _)| slot).collect();
                self.push(Step::Call(Box::new(call)), node);
                Step::Return(results)
            }
            Op::Atomic(atomic) => {
                Step::Atomic { atomic, to: self.result(node), operands: [a, b, c] }
            }
            Op::Return => Step::Return(slots.into()),
            Op::Trap(code) => Step::Trap(code),
            Op::Select => Step::Select { to, condition: a, then: b, otherwise: c },
            Op::Lanes(lanes) => Step::Lanes { lanes, to, inputs: [a, b] },
            _ => Step::Compute { op, kind: graph.kind(operands[0]), to, a, b },
        })
    }

    fn call(&mut self, node: Node, callee: Callee, id: SignatureId, mut slots: Vec<Slot>) -> Call {
        let graph = self.graph;
        let module = self.module;
        let signature = &graph.signatures[id];
        let target = match graph.op(node).symbol() {
            Some(symbol) => self.constant(&[(self.address)(symbol)]),
            None => slots.remove(0),
        };
        let name = if let Callee::Import(import) = callee { &module.imports()[import] } else { "" };
        let role = match name.trim_start_matches('_') {
            "setjmp" | "sigsetjmp" => Role::SetJump,
            "longjmp" | "siglongjmp" | "longjmp_chk" => Role::LongJump,
            _ => Role::Plain,
        };
        let mut room = |passed: AbiType| {
            let AbiType::Aggregate(id) = passed else { return None };
            let Layout { size, align } = module.aggregates[id].layout;
            Some((
                self.memory(Layout { size: size.next_multiple_of(8), align: align.max(8) }),
                size,
            ))
        };
        let mut environment = None;
        let mut arguments = Vec::new();
        let mut copies = Vec::new();
        for (&passed, slot) in signature.params.iter().zip(slots) {
            copies.extend(room(passed).map(|(copy, size)| (arguments.len(), copy, size)));
            match passed {
                AbiType::Environment => environment = Some(slot),
                _ => arguments.push(slot),
            }
        }
        let result_room = signature.results.first().copied().and_then(room);
        let results = graph
            .results(node)
            .map(|(number, it)| (number, self.slot(it), graph.kind(it)))
            .collect();
        let may_be_c =
            signature.convention == Convention::C && !matches!(callee, Callee::Function(_));
        let new = || Arc::new(Interface::new(signature, module));
        let interface = may_be_c.then(|| self.interfaces[id].get_or_insert_with(new).clone());
        let is_tail = graph.op(node).is_exit();
        Call {
            target,
            role,
            is_tail,
            environment,
            arguments,
            copies,
            result_room,
            results,
            interface,
        }
    }

    fn result(&mut self, of: Node) -> Slot {
        self.graph.results(of).next().map_or(DISCARDED, |(_, result)| self.slot(result))
    }

    /// A slot that holds the address of memory which each call of the function gets anew.
    fn memory(&mut self, Layout { size, align }: Layout) -> Slot {
        let to = self.code.frame_size as Slot;
        self.code.frame_size += 1;
        let size = self.constant(&[size.into()]);
        self.prologue.push(Step::Allocate { to, size, align });
        to
    }

    fn phi_moves(&mut self, region: Node, edge: usize) -> Box<[(Slot, Slot)]> {
        let mut moves = Vec::new();
        for phi in self.graph.phis(region) {
            let to = self.slot(phi);
            let from = self.slot(self.graph.input(phi, edge + 1));
            moves.extend((0..self.width(phi)).map(|part| (to + part, from + part)));
        }
        moves.into()
    }

    fn width(&self, value: Node) -> u32 {
        if self.graph.kind(value) == Kind::Vector { VECTOR_SLOTS } else { 1 }
    }

    fn slot(&mut self, value: Node) -> Slot {
        if let Some(slot) = self.slots[value] {
            return slot;
        }
        let graph = self.graph;
        let slot = match graph.op(value) {
            Op::Context => CONTEXT,
            Op::Param(number) => {
                let (earlier, rest) = graph.signature.params.split_at(number as usize);
                let is_after_environment = earlier.contains(&AbiType::Environment);
                if rest[0] == AbiType::Environment {
                    ENVIRONMENT
                } else {
                    FIRST_PARAM + number - Slot::from(is_after_environment)
                }
            }
            Op::Pin => self.slot(graph.input(value, 1)),
            Op::Slot(slot) => self.memory(graph.slots[slot]),
            Op::Int(_, bits) => self.constant(&[bits as u64]),
            Op::Float(_, bits) => self.constant(&[bits]),
            Op::Address(symbol) => self.constant(&[(self.address)(symbol)]),
            Op::Lanes(lanes) if is_literal(graph, value) => {
                let bits = graph.inputs(value).first().and_then(|&n| graph.ty(n).constant());
                let input = to_vector(&[bits.unwrap_or(0)]);
                self.constant(&from_vector(&lanes.evaluate(&input, &input)))
            }
            _ => {
                self.code.frame_size += self.width(value) as usize;
                self.code.frame_size as Slot - self.width(value)
            }
        };
        self.slots[value] = Some(slot);
        slot
    }

    fn constant(&mut self, words: &[u64]) -> Slot {
        self.code.constants.extend_from_slice(words);
        CONSTANT + (self.code.constants.len() - words.len()) as Slot
    }
}

pub(crate) fn to_vector(words: &[u64]) -> VectorBits {
    std::array::from_fn(|at| words.get(at / 8).map_or(0, |word| word.to_le_bytes()[at % 8]))
}

pub(crate) fn from_vector(bits: &VectorBits) -> [u64; VECTOR_SLOTS as usize] {
    std::array::from_fn(|at| u64::from_le_bytes(bits.as_chunks().0[at]))
}
