//! What a top level of constants leaves in memory, worked out without running it.
//!
//! Its graph is a straight line, so its nodes were made in the order in which they would run.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use seaway_ir::{Access, Callee, Facts, Graph, Module, Node, Op, Scalar, evaluate};

/// A number, or an offset in the memory that a node gives.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub memory: Option<Node>,
    pub bits: i64,
}

impl Known {
    const fn number(bits: i64) -> Self {
        Self { memory: None, bits }
    }
}

/// The cells of some memory that have been written, by their offsets.
pub(super) type Cells = BTreeMap<i64, (Scalar, Known)>;

#[derive(Default)]
pub(super) struct Image {
    values: SecondaryMap<Node, Option<Known>>,
    pub memories: FxHashMap<Node, Cells>,
    /// The length of each array, the size of each struct, and the capacity of each map.
    pub sizes: FxHashMap<Node, i64>,
    pub context: Option<Node>,
}

impl Image {
    /// Fails with the first control node that is not constant, or that traps.
    pub fn of(graph: &Graph, module: &Module) -> Result<Self, Node> {
        let mut image = Self::default();
        for node in graph.nodes().filter(|&node| !graph.op(node).is_dead()) {
            match graph.op(node) {
                op if op.is_control() => image.run(graph, module, node).ok_or(node)?,
                _ => image.values[node] = image.value(graph, node),
            }
        }
        Ok(image)
    }

    pub fn read(&self, memory: Option<Node>, offset: i64) -> Known {
        let cell = memory.and_then(|memory| self.memories.get(&memory)?.get(&offset));
        cell.map_or(Known::number(0), |&(_, known)| known)
    }

    fn run(&mut self, graph: &Graph, module: &Module, node: Node) -> Option<()> {
        match (graph.op(node), graph.inputs(node)) {
            (Op::Start | Op::Return, _) => {}
            (Op::Check(_), &[_, value, limit]) => {
                return ((self.number(value)? as u64) < self.number(limit)? as u64).then_some(());
            }
            (Op::Store(access), &[_, base, index, value]) => {
                let (memory, offset) = self.place(access, base, index)?;
                let cell = (access.scalar, self.values[value]?);
                self.memories.entry(memory).or_default().insert(offset, cell);
            }
            (Op::Call(callee @ (Callee::Function(id) | Callee::Allocator(id)), _), inputs) => {
                let is_new = matches!(callee, Callee::Allocator(_))
                    || module.functions[id].name == "seaway.sys_bpf_map";
                if !is_new {
                    return None;
                }
                self.sizes.insert(node, self.number(inputs[1])?);
            }
            _ => return None,
        }
        Some(())
    }

    fn value(&mut self, graph: &Graph, node: Node) -> Option<Known> {
        let start_of = |memory| Some(Known { memory: Some(memory), bits: 0 });
        match (graph.op(node), graph.inputs(node)) {
            (Op::Int(_, value), _) => Some(Known::number(value)),
            (Op::Float(_, bits), _) => Some(Known::number(bits as i64)),
            (Op::Context, _) => start_of(*self.context.insert(node)),
            (_, []) => start_of(node),
            (Op::Result(_), &[call]) => start_of(call),
            // That is `arg`.
            (Op::Param(_), _) => Some(Known::number(0)),
            (Op::Bitcast(_) | Op::Pin, &[.., value]) => self.values[value],
            (Op::Select, &[condition, then, otherwise]) => {
                self.values[if self.number(condition)? != 0 { then } else { otherwise }]
            }
            (Op::Load(access), &[_, base, index]) => {
                let (memory, offset) = self.place(access, base, index)?;
                if access.facts.has(Facts::SIZE) {
                    return self.sizes.get(&memory).copied().map(Known::number);
                }
                let known = self.read(Some(memory), offset);
                let is_ours = !matches!(graph.op(memory), Op::Address(_));
                is_ours.then_some(Known { bits: access.scalar.wrap(known.bits), ..known })
            }
            (Op::Add, &[a, b]) => {
                let a = self.values[a]?;
                Some(Known { bits: a.bits.wrapping_add(self.number(b)?), ..a })
            }
            (op, &([a, b] | [a @ b])) if op.is_floating() => {
                let [x, y] = [self.number(a)? as u64, self.number(b)? as u64];
                Some(Known::number(evaluate(op, graph.kind(a), x, y)? as i64))
            }
            _ => None,
        }
    }

    fn number(&self, node: Node) -> Option<i64> {
        self.values[node].filter(|known| known.memory.is_none()).map(|known| known.bits)
    }

    fn place(&self, access: Access, base: Node, index: Node) -> Option<(Node, i64)> {
        let base = self.values[base]?;
        let offset = (self.number(index)? << access.shift).checked_add(access.offset.into())?;
        Some((base.memory?, base.bits.checked_add(offset)?))
    }
}
