//! The alias oracle: whether two accesses can touch the same byte.
//!
//! It answers from their classes, their offsets, and the objects that their addresses are derived
//! from. An object whose address does not escape is given a class of its own, so that the passes
//! which look only at classes, and the effects of calls, profit from that too.

use seaway_ir::{Access, AliasClass, DataId, Graph, Node, Op, SlotId, Symbol, Use};

/// How many sums an address is followed through.
const MAX_DEPTH: u32 = 4;
/// The optimizer's classes are those of data, then of [owned objects](super::reuse), then of slots.
const FIRST_PART_CLASS: u32 = 3 << 29;
const FIRST_SLOT_CLASS: u32 = 1 << 31;
/// The buckets from this one on hold the classes of stack slots.
const FIRST_SLOT_BUCKET: u32 = 56;

/// A set of buckets of alias classes. Classes that share a bucket are not told apart.
pub(crate) type Classes = u64;

/// All that another function can write.
pub(crate) const SHARED_CLASSES: Classes = (1 << FIRST_SLOT_BUCKET) - 1;

/// The number of a class's bit in [`Classes`].
pub(crate) fn bucket(AliasClass(class): AliasClass) -> usize {
    let bucket = match class {
        0..2 => class,
        FIRST_SLOT_CLASS.. => FIRST_SLOT_BUCKET + class % (64 - FIRST_SLOT_BUCKET),
        _ => 2 + class % (FIRST_SLOT_BUCKET - 2),
    };
    bucket as usize
}

pub(crate) fn class_of_data(id: DataId) -> AliasClass {
    AliasClass(AliasClass::FIRST_RESERVED.0 + id.as_u32())
}

pub(crate) fn class_of_part(number: usize) -> AliasClass {
    AliasClass(FIRST_PART_CLASS + number as u32)
}

fn class_of_slot(id: SlotId) -> AliasClass {
    AliasClass(FIRST_SLOT_CLASS + id.as_u32())
}

/// What a load or a store touches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Location {
    pub access: Access,
    pub base: Node,
    pub index: Node,
}

impl Location {
    pub fn of(graph: &Graph, node: Node) -> Option<Self> {
        let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { return None };
        Some(Self { access, base: graph.input(node, 1), index: graph.input(node, 2) })
    }

    /// Whether the two are just the same bytes, whatever each takes them for.
    pub fn is_same(self, other: Self) -> bool {
        let extent =
            |access: Access| (access.class, access.shift, access.offset, access.scalar.shift());
        (self.base, self.index) == (other.base, other.index)
            && extent(self.access) == extent(other.access)
    }

    pub fn may_alias(self, other: Self, graph: &Graph) -> bool {
        match (self.base, self.index) == (other.base, other.index) {
            true => self.access.class == other.access.class && self.access.overlaps(other.access),
            false => self.may_share_object(other, graph),
        }
    }

    /// Whether they may touch one object, whatever their indexes are.
    pub fn may_share_object(self, other: Self, graph: &Graph) -> bool {
        use Object::*;
        self.access.class == other.access.class
            && match [self, other].map(|it| Object::of(graph, it.base)) {
                [Unknown, _] | [_, Unknown] => true,
                [Local(a), Local(b)] => a == b,
                [Local(_), _] | [_, Local(_)] => false,
                [Global(a), Global(b)] => a == b,
                _ => true,
            }
    }
}

/// What an address points into.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Object {
    /// Memory that this call of the function has got, by the node that gives it.
    Local(Node),
    Global(DataId),
    /// Memory that was there before the function was called.
    Older,
    Unknown,
}

impl Object {
    pub fn of(graph: &Graph, address: Node) -> Self {
        match graph.op(address) {
            Op::Param(_) => Self::Older,
            _ => Self::derived(graph, address, MAX_DEPTH).unwrap_or(Self::Unknown),
        }
    }

    /// As in C, a sum with an object's address stays within the object.
    fn derived(graph: &Graph, address: Node, depth: u32) -> Option<Self> {
        match graph.op(address) {
            Op::Slot(_) => Some(Self::Local(address)),
            Op::Result(0) => graph.allocation(address).map(|_| Self::Local(address)),
            Op::Address(Symbol::Data(id)) | Op::ThreadAddress(Symbol::Data(id)) => {
                Some(Self::Global(id))
            }
            Op::Address(_) | Op::ThreadAddress(_) => Some(Self::Older),
            Op::Add if depth > 0 => {
                graph.inputs(address).iter().find_map(|&part| Self::derived(graph, part, depth - 1))
            }
            _ => None,
        }
    }
}

/// The loads and stores through an object's address and sums with it, unless it has other uses.
pub(crate) fn accesses_if_private(graph: &Graph, object: Node) -> Option<Vec<Node>> {
    let mut accesses = Vec::new();
    let mut addresses = vec![(object, 0)];
    while let Some((address, depth)) = addresses.pop() {
        for Use { user, index } in graph.uses(address) {
            match graph.op(user) {
                Op::Load(_) | Op::Store(_) if index == 1 => accesses.push(user),
                Op::Add if depth < MAX_DEPTH => addresses.push((user, depth + 1)),
                _ => return None,
            }
        }
    }
    Some(accesses)
}

pub(crate) fn set_class(graph: &mut Graph, node: Node, class: AliasClass) {
    match graph.op(node) {
        Op::Load(access) => graph.set_op(node, Op::Load(Access { class, ..access })),
        Op::Store(access) => graph.set_op(node, Op::Store(Access { class, ..access })),
        _ => {}
    }
}

/// Gives each stack slot that does not escape a class, which no call writes.
pub(crate) fn classify_slots(graph: &mut Graph) {
    if graph.slots.is_empty() || graph.has_second_returns {
        return;
    }
    for node in graph.addresses().to_vec() {
        if let Op::Slot(slot) = graph.op(node) {
            for access in accesses_if_private(graph, node).unwrap_or_default() {
                set_class(graph, access, class_of_slot(slot));
            }
        }
    }
}

/// Whether the address of anything in a function's frame may be known elsewhere.
pub(crate) fn exposes_frame(graph: &Graph) -> bool {
    let is_exposed = |node: Node| match graph.op(node) {
        Op::Slot(_) => accesses_if_private(graph, node).is_none(),
        op => op == Op::Alloca,
    };
    graph.has_second_returns
        || graph.addresses().iter().chain(graph.controls()).copied().any(is_exposed)
}
