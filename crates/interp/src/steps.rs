//! A scheduled graph as a flat list of steps over the numbered slots of a frame.

use cranelift_entity::SecondaryMap;
use seaway_ir::{
    Access, ByteSet, Callee, Case, Graph, Kind, Lanes, Node, Op, Symbol, TrapKind, VectorBits,
};
use seaway_opt::{Block, Schedule, is_literal};

/// Where a value is: in the frame, or from [`CONSTANT`] on among the function's constants.
pub(crate) type Slot = u32;

pub(crate) const CONSTANT: Slot = 1 << 31;
/// The slot of every frame that holds the context. The parameters follow it.
pub(crate) const CONTEXT: Slot = 0;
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
    /// The first step of each block.
    pub starts: SecondaryMap<Block, u32>,
}

#[derive(Clone)]
pub(crate) enum Step {
    Compute {
        op: Op,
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
    Check {
        kind: TrapKind,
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
    Return([Slot; 2]),
    Trap(TrapKind),
}

#[derive(Clone)]
pub(crate) struct Call {
    pub is_foreign: bool,
    pub target: Slot,
    pub arguments: Vec<(Slot, Kind)>,
    pub results: [Option<(Slot, Kind)>; 2],
}

impl Code {
    pub(crate) fn new(graph: &Graph, address: &dyn Fn(Symbol) -> u64) -> Self {
        let schedule = Schedule::new(graph);
        let code = Self { frame_size: 1 + graph.params.len(), ..Self::default() };
        let mut writer = Writer { graph, address, code, slots: SecondaryMap::new() };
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
        writer.code
    }
}

struct Writer<'a> {
    graph: &'a Graph,
    address: &'a dyn Fn(Symbol) -> u64,
    code: Code,
    slots: SecondaryMap<Node, Option<Slot>>,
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
            Op::Start | Op::Region | Op::Arm(_) | Op::Phi | Op::Param(_) | Op::Result(_)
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
            Op::Check(kind) => Step::Check { kind, value: a, limit: b },
            Op::Store(access) => Step::Store { access, base: a, index: b, value: c },
            Op::Load(access) => Step::Load { access, to, base: a, index: b },
            Op::Scan(set) => {
                let to = self.results(node)[0]?.0;
                Step::Scan { set: Box::new(graph.byte_sets[set]), to, from: a, end: b }
            }
            Op::Call(callee) => {
                let kinds = operands.iter().map(|&operand| graph.kind(operand));
                let mut arguments: Vec<_> = slots.into_iter().zip(kinds).collect();
                let target = match op.symbol() {
                    Some(symbol) => self.constant(&[(self.address)(symbol)]),
                    None => arguments.remove(0).0,
                };
                let is_foreign = matches!(callee, Callee::Import(_) | Callee::Foreign);
                let results = self.results(node);
                Step::Call(Box::new(Call { is_foreign, target, arguments, results }))
            }
            Op::Return => Step::Return([a, b]),
            Op::Trap(kind) => Step::Trap(kind),
            Op::Select => Step::Select { to, condition: a, then: b, otherwise: c },
            Op::Lanes(lanes) => Step::Lanes { lanes, to, inputs: [a, b] },
            _ => Step::Compute { op, to, a, b },
        })
    }

    fn results(&mut self, call: Node) -> [Option<(Slot, Kind)>; 2] {
        let mut results = [None; 2];
        for (number, result) in self.graph.results(call) {
            results[number] = Some((self.slot(result), self.graph.kind(result)));
        }
        results
    }

    fn phi_moves(&mut self, region: Node, edge: usize) -> Box<[(Slot, Slot)]> {
        let mut moves = Vec::new();
        for phi in self.graph.phis(region) {
            let (to, from) = (self.slot(phi), self.slot(self.graph.input(phi, edge + 1)));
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
            Op::Param(number) => 1 + number,
            Op::Int(bits) => self.constant(&[bits as u64]),
            Op::Float(bits) => self.constant(&[bits]),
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
