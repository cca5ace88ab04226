//! Shows the verifier that each access is in bounds.
//!
//! It knows a range for each register, and little of how registers relate. So an access goes through
//! the result of a [guard](Own::Guard), whose range stays with every copy and spill of it. A check
//! that the optimizer has left becomes that guard. Where it has proved one away, a guard that never
//! fails takes its place, unless the verifier is sure to see the same proof.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Access, Graph, Module, Node, Op, Scalar, Type};
use seaway_opt::{Block, Cfg, Schedule};

use super::budget::Paths;
use super::memory::{Memory, Pointer, access_of};
use super::packet::Packet;
use super::words::parts;
use super::{Helper, Hook, PACKET_LENGTH, insert_after, opaque};
use crate::backend::Frames;
use crate::bpf::Bpf;
use crate::bpf::own::Own;
use crate::plain::fits;

/// The verifier follows no address further into a packet.
const MAX_REACH: i64 = 0xffff;
/// How deep an index is searched for a bound that the verifier finds too. A miss costs one guard.
const MAX_DEPTH: u32 = 6;

/// Bytes of the packet that the verifier knows to be there, counted from some index.
#[derive(Clone, Copy)]
struct Window {
    block: Block,
    from: i64,
    to: i64,
    /// An address that it knows this of, and where that is.
    address: Node,
    at: i64,
}

/// A check of an index and `lead` against a constant, which may become a guard.
#[derive(Clone, Copy)]
struct Limit {
    block: Block,
    check: Node,
    lead: i64,
    most: i64,
}

/// Gives the addresses that the verifier must see tested: the packet's, and those that may be null.
pub(super) fn guard_accesses(
    graph: &mut Graph,
    module: &Module,
    hook: Hook,
    paths: Paths,
) -> FxHashSet<Node> {
    // The verifier allows no masking of an address.
    graph.slots.values_mut().for_each(|slot| slot.align = slot.align.min(Bpf::STACK_ALIGN));
    let packet = Packet::open(graph, module, hook);
    let schedule = Schedule::new(graph);
    let mut guards = Guards {
        graph,
        module,
        cfg: &schedule.cfg,
        packet,
        paths,
        block: Cfg::ENTRY,
        control: Graph::START,
        windows: FxHashMap::default(),
        limits: FxHashMap::default(),
        reach: 0,
        compared: FxHashSet::default(),
    };
    for block in schedule.cfg.order() {
        guards.block = block;
        schedule.nodes(block).iter().for_each(|&node| guards.visit(node));
    }
    let Guards { reach, compared, .. } = guards;
    packet.close(graph, reach);
    compared
}

struct Guards<'a> {
    graph: &'a mut Graph,
    module: &'a Module,
    cfg: &'a Cfg,
    packet: Packet,
    /// If they are many, none may teach the verifier how far the packet's own address reaches.
    paths: Paths,
    block: Block,
    /// The last control node so far.
    control: Node,
    /// By the index that they count from, if that is not zero.
    windows: FxHashMap<Option<Node>, Vec<Window>>,
    limits: FxHashMap<Node, Vec<Limit>>,
    /// How many of the packet's bytes matter.
    reach: i64,
    compared: FxHashSet<Node>,
}

impl Guards<'_> {
    fn visit(&mut self, node: Node) {
        self.graph.place_at(node);
        match self.graph.op(node) {
            Op::Check(_) => return self.check(node),
            Op::If(_) => self.branch(node),
            _ if Helper::called_by(self.graph, node, self.module) == Some(Helper::Lookup) => {
                self.compared.extend(self.graph.results(node).map(|(_, address)| address))
            }
            _ => self.access(node),
        }
        if self.graph.op(node).is_control() {
            self.control = node;
        }
    }

    fn check(&mut self, check: Node) {
        let [index, limit] = [1, 2].map(|at| self.graph.input(check, at));
        let (base, lead) = parts(self.graph, index);
        if let Some(ends) = self.packet.ends
            && self.graph.op(limit) == PACKET_LENGTH
            && fits(lead, 32)
        {
            self.window(ends, base, lead, lead + 1);
            return self.graph.replace(check, self.graph.input(check, 0));
        }
        if let Some(base) = base
            && let Some(length @ 1..0x8000_0000) = self.graph.as_int(limit)
        {
            let limit = Limit { block: self.block, check, lead, most: length - 1 };
            self.limits.entry(base).or_default().push(limit);
        }
        self.control = check;
    }

    /// A test of the packet's length against a constant becomes one of addresses.
    fn branch(&mut self, branch: Node) {
        let graph = &mut *self.graph;
        let Some([start, end]) = self.packet.ends.filter(|_| self.paths == Paths::Few) else {
            return;
        };
        let Some((needed, is_long_enough)) = length_test(graph, graph.input(branch, 1)) else {
            return;
        };
        let address = plus(graph, start, needed);
        let test = match is_long_enough {
            true => graph.add_typed(Op::BelowEq, &[address, end], Type::BOOL),
            false => graph.add_typed(Op::Below, &[end, address], Type::BOOL),
        };
        graph.set_input(branch, 1, test);
        self.compared.extend([address, end]);
        self.reach = self.reach.max(needed);
        let block = self.cfg.blocks[self.block].successors[usize::from(!is_long_enough)];
        let window = Window { block, from: 0, to: needed, address: start, at: 0 };
        self.windows.entry(None).or_default().push(window);
    }

    /// If a node is an access, gives it an address whose bounds the verifier knows.
    fn access(&mut self, node: Node) {
        let Some(access) = access_of(self.graph, node) else { return };
        let Some(pointer) = Pointer::of(self.graph, self.graph.input(node, 1)) else { return };
        let index = self.graph.input(node, 2);
        let index = Some(index).filter(|&index| self.graph.as_int(index) != Some(0));
        let offset = pointer.offset + i64::from(access.offset);
        let (base, offset) = match (pointer.memory, self.packet.ends) {
            (Memory::Answer(_), _) => return,
            (Memory::Packet, None) => return self.load_from_socket(node, access),
            (Memory::Packet, Some(ends)) => {
                let window =
                    self.window(ends, index, offset, offset + i64::from(access.scalar.bytes()));
                (window.address, offset - window.at)
            }
            (Memory::Data(id), _) => {
                let size = self.module.data[id].size() as i64;
                self.element(pointer.start, size, index, offset, access)
            }
            (Memory::Slot(id), _) => {
                self.element(pointer.start, self.graph.slots[id].size.into(), index, offset, access)
            }
        };

        let graph = &mut *self.graph;
        let (base, offset) =
            if fits(offset, 16) { (base, offset) } else { (plus(graph, base, offset), 0) };
        let access = Access { offset: offset as i32, shift: 0, ..access };
        let [zero, offset] = [0, offset].map(|value| graph.int(value));
        match graph.op(node) {
            Op::Load(_) => graph.set_op(node, Op::Load(access)),
            Op::Store(_) => graph.set_op(node, Op::Store(access)),
            _ => graph.set_input(node, 4, offset),
        }
        for (at, input) in [self.control, base, zero].into_iter().enumerate() {
            graph.set_input(node, at, input);
        }
    }

    /// The kernel checks such a load by itself.
    fn load_from_socket(&mut self, load: Node, access: Access) {
        let own =
            [Own::PacketByte, Own::PacketHalf, Own::PacketWord][usize::from(access.scalar.shift())];
        let (index, offset) = match self.graph.input(load, 2) {
            index if self.graph.as_int(index) == Some(0) => (index, access.offset.into()),
            index => (plus(self.graph, index, access.offset.into()), 0),
        };
        let operands = [self.packet.context, index, self.graph.int(offset)];
        let value = self.append(own, &operands, access.ty());
        self.graph.replace(load, value);
    }

    /// One that has these bytes from an index on. The program traps here if the packet has not.
    fn window(
        &mut self,
        [start, end]: [Node; 2],
        index: Option<Node>,
        from: i64,
        to: i64,
    ) -> Window {
        let covers = |it: &&Window| {
            it.from <= from && to <= it.to && self.cfg.dominates(it.block, self.block)
        };
        if let Some(&known) = self.windows.get(&index).and_then(|all| all.iter().rev().find(covers))
        {
            return known;
        }
        let base = index.unwrap_or_else(|| self.graph.int(0));
        let range = self.graph.range(base);
        let from = if range.lo >= 0 && from >= 0 && to <= MAX_REACH { 0 } else { from };
        let most = MAX_REACH - (to - from);
        let distance = match (index, from, self.paths) {
            (None, 0, Paths::Few) => None,
            (None, 0, Paths::Many) => Some(self.guarded(base, most)),
            _ => {
                let distance = plus(self.graph, base, from);
                Some(self.at_most(distance, most))
            }
        };
        let first =
            distance.map_or(start, |it| self.graph.add_typed(Op::Add, &[it, start], Type::INT));
        let after = plus(self.graph, first, to - from);
        let after = self.append(Own::Guard, &[after, end], Type::INT);
        self.reach = self.reach.max(range.hi.saturating_add(to).min(MAX_REACH));
        // What the verifier learns of an address, it does of all that are a constant away.
        let (address, at) = if first == start { (start, 0) } else { (after, to) };
        let window = Window { block: self.block, from, to, address, at };
        self.windows.entry(index).or_default().push(window);
        window
    }

    /// The base and the offset for an access to memory of a constant size.
    fn element(
        &mut self,
        start: Node,
        size: i64,
        index: Option<Node>,
        offset: i64,
        access: Access,
    ) -> (Node, i64) {
        let shift = access.shift;
        let last = size - i64::from(access.scalar.bytes());
        let is_inside = |offset: i64, most: i64| offset >= 0 && most <= (last - offset) >> shift;
        if index.is_none() && is_inside(offset, 0) {
            return (start, offset);
        }
        let index = index.unwrap_or_else(|| self.graph.int(0));
        let suits = |it: &&Limit| {
            fits(it.lead, 32)
                && is_inside(offset - (it.lead << shift), it.most)
                && self.cfg.dominates(it.block, self.block)
        };
        let limit = self.limits.get(&index).and_then(|all| all.iter().rev().find(suits)).copied();
        let is_evident =
            || self.evident_bound(index, MAX_DEPTH).is_some_and(|most| is_inside(offset, most));
        let (index, lead) = match limit {
            Some(limit) => (self.guard_of(limit), limit.lead),
            None if is_evident() => (index, 0),
            None => {
                let lead = offset >> shift;
                let whole = plus(self.graph, index, lead);
                let most = (last - (offset - (lead << shift))).max(0) >> shift;
                (self.at_most(whole, most), lead)
            }
        };
        let count = self.graph.int(shift.into());
        let bytes = if shift == 0 { index } else { self.graph.add(Op::Shl, &[index, count]) };
        (self.graph.add_typed(Op::Add, &[bytes, start], Type::INT), offset - (lead << shift))
    }

    /// Makes a guard of a check, and gives its result.
    fn guard_of(&mut self, Limit { check, most, .. }: Limit) -> Node {
        let graph = &mut *self.graph;
        if let Some((_, result)) = graph.results(check).next() {
            return result;
        }
        let inputs = [graph.input(check, 0), opaque(graph, graph.input(check, 1)), graph.int(most)];
        graph.set_op(check, Own::Guard.op());
        graph.set_inputs(check, &inputs);
        graph.add_typed(Op::Result(0), &[check], Type::INT)
    }

    /// A value, as one that the verifier knows to be from zero to a constant.
    fn at_most(&mut self, value: Node, most: i64) -> Node {
        let is_evident = self.evident_bound(value, MAX_DEPTH).is_some_and(|bound| bound <= most);
        if is_evident { value } else { self.guarded(value, most) }
    }

    /// The value is made opaque first. The verifier also follows paths that cannot be taken, and on
    /// those it may come to a range with nothing in it, which it then refuses to add to an address.
    fn guarded(&mut self, value: Node, most: i64) -> Node {
        let operands = [opaque(self.graph, value), self.graph.int(most)];
        self.append(Own::Guard, &operands, Type::INT)
    }

    /// A bound that the verifier finds on any path, for a value that no order is tested of.
    fn evident_bound(&self, value: Node, depth: u32) -> Option<i64> {
        let graph = &*self.graph;
        let is_test = |user: Node| match graph.op(user) {
            Op::Eq | Op::Ne => graph.as_int(graph.input(user, 1)).is_none(),
            op => op.compares() || matches!(op, Op::Check(_)),
        };
        if let Some(constant) = graph.as_int(value) {
            return (0..=MAX_REACH).contains(&constant).then_some(constant);
        }
        if graph.users(value).any(is_test) {
            return None;
        }
        let part = |at| self.evident_bound(graph.input(value, at), depth.checked_sub(1)?);
        let count = || graph.as_int(graph.input(value, 1)).filter(|count| (0..16).contains(count));
        let bound = match graph.op(value) {
            // What the stack holds may be known to be more, and may have been tested.
            Op::Load(Access { scalar: scalar @ (Scalar::U8 | Scalar::U16), .. })
                if !is_in_frame(graph, value) =>
            {
                scalar.ty().range().hi
            }
            Op::And => part(0)?.min(part(1)?),
            Op::Add => part(0)? + part(1)?,
            Op::Mul if graph.as_int(graph.input(value, 1)).is_some() => part(0)? * part(1)?,
            Op::Shl => part(0)? << count()?,
            Op::Shr => part(0)? >> count()?,
            _ => return None,
        };
        (bound <= MAX_REACH).then_some(bound)
    }

    /// Adds an instruction to the flow of control, and gives its result.
    fn append(&mut self, own: Own, operands: &[Node], ty: Type) -> Node {
        self.control = insert_after(self.graph, self.control, own.op(), operands);
        self.graph.add_typed(Op::Result(0), &[self.control], ty)
    }
}

/// If a condition compares the packet's length with a constant: the least length that is enough, and
/// whether the condition holds of that.
fn length_test(graph: &Graph, condition: Node) -> Option<(i64, bool)> {
    let is_strict = match graph.op(condition) {
        Op::Lt | Op::Below => true,
        Op::Le | Op::BelowEq => false,
        _ => return None,
    };
    let (constant, is_long_enough) = match [0, 1].map(|at| graph.op(graph.input(condition, at))) {
        [PACKET_LENGTH, Op::Int(_, constant)] => (constant, false),
        [Op::Int(_, constant), PACKET_LENGTH] => (constant, true),
        _ => return None,
    };
    let needed = constant.checked_add((is_strict == is_long_enough).into())?;
    (1..=MAX_REACH).contains(&needed).then_some((needed, is_long_enough))
}

/// Whether an access that has been guarded is to the stack.
pub(super) fn is_in_frame(graph: &Graph, access: Node) -> bool {
    let base = graph.input(access, 1);
    let start = graph.as_binary(base, Op::Add).map_or(base, |(_, start)| start);
    matches!(graph.op(start), Op::Slot(_))
}

/// A sum that no rule changes, and that nothing else shares.
fn plus(graph: &mut Graph, value: Node, constant: i64) -> Node {
    let addend = graph.int(constant);
    if constant == 0 { value } else { graph.add_typed(Op::Add, &[value, addend], Type::INT) }
}
