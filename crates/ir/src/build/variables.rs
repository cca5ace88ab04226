//! Variables, turned into SSA form as they are read.
//!
//! A phi is made only when a read needs one (Braun et al., "Simple and Efficient Construction of
//! Static Single Assignment Form", 2013). At a loop's head it stays without inputs until the loop
//! is sealed, and goes away then if the loop left the variable alone.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{BasicBlock, Builder, ReachingDefinition};
use crate::{Access, AliasClass, Kind, Layout, Node, Op, Position, Scalar, Type};

/// A value that can be assigned many times. It is zero until it is first set.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(u32);
entity_impl!(Variable, "variable");

#[derive(Default)]
pub(super) struct Variables {
    all: PrimaryMap<Variable, History>,
    /// Values on entry to blocks, as far as they have been asked for.
    on_entry: FxHashMap<(Variable, BasicBlock), Node>,
    /// Phis that wait for their block to be sealed.
    lazy: FxHashMap<BasicBlock, Vec<EmptyPhi>>,
    /// Phis whose inputs can be looked up now.
    ready: Vec<EmptyPhi>,
}

impl Variables {
    pub(super) fn with_capacity(count: usize) -> Self {
        let on_entry = FxHashMap::with_capacity_and_hasher(2 * count, Default::default());
        Self { all: PrimaryMap::with_capacity(count), on_entry, ..Self::default() }
    }
}

struct History {
    kind: Kind,
    /// The stack slot that holds it instead, if it has one.
    slot: Option<Node>,
    /// The last value set in each block, in order.
    writes: SmallVec<[(BasicBlock, Node, Position); 2]>,
    /// Its value when it was last set or read, with the block in which that was.
    latest: Option<(BasicBlock, Node)>,
}

#[derive(Clone, Copy)]
struct EmptyPhi {
    phi: Node,
    variable: Variable,
    block: BasicBlock,
}

impl Builder {
    /// Declares a variable.
    pub fn variable(&mut self, kind: Kind) -> Variable {
        self.variables.all.push(History { kind, slot: None, writes: SmallVec::new(), latest: None })
    }

    /// Declares a variable that is set before it is read, while so many others are in scope.
    ///
    /// The phis of thousands of variables would cost variables times blocks, so past a limit it gets
    /// a stack slot. The optimizer still makes values of those that do not live long.
    pub fn variable_among(&mut self, kind: Kind, others: usize) -> Variable {
        let variable = self.variable(kind);
        if others >= Self::MAX_LIVE_VARIABLES && kind != Kind::Ref && kind != Kind::Vector {
            self.variables.all[variable].slot = Some(self.slot(Layout { size: 8, align: 8 }));
        }
        variable
    }

    /// How many variables in scope are worth keeping as values. It is several times any CPU's registers.
    pub const MAX_LIVE_VARIABLES: usize = 128;

    /// Assigns a variable.
    pub fn set(&mut self, variable: Variable, value: Node) {
        let Some(block) = self.current_block() else { return };
        let History { kind, slot, ref mut writes, ref mut latest } = self.variables.all[variable];
        if let Some(slot) = slot {
            return self.store(whole(kind), slot, value);
        }
        *latest = Some((block, value));
        let write = (block, value, self.graph.current_position);
        match writes.last_mut() {
            Some(last) if last.0 == block => *last = write,
            _ => writes.push(write),
        }
    }

    /// Reads a variable.
    #[inline]
    pub fn get(&mut self, variable: Variable) -> Node {
        let History { kind, slot, latest, .. } = self.variables.all[variable];
        if let Some(slot) = slot {
            return self.load(whole(kind), slot);
        }
        let value = match (self.current_block(), latest) {
            (Some(now), Some((block, value))) if block == now => value,
            (Some(now), _) => self.look_up(variable, now),
            (None, _) => self.graph.constant(kind, 0),
        };
        self.graph.resolve(value)
    }

    fn look_up(&mut self, variable: Variable, now: BasicBlock) -> Node {
        let value = self.value_at_end(variable, now);
        if !self.variables.ready.is_empty() {
            self.fill_phis();
        }
        self.variables.all[variable].latest = Some((now, value));
        value
    }

    /// Completes the phis of a block that has just got its last predecessor.
    pub(super) fn fill_lazy_phis(&mut self, block: BasicBlock) {
        self.variables.ready.extend(self.variables.lazy.remove(&block).unwrap_or_default());
        self.fill_phis();
    }

    fn value_at_end(&mut self, variable: Variable, mut block: BasicBlock) -> Node {
        let mut passed: SmallVec<[BasicBlock; 8]> = SmallVec::new();
        let value = loop {
            let History { kind, ref writes, .. } = self.variables.all[variable];
            let written = match writes.last() {
                Some(&(last, value, _)) if last <= block => (last == block).then_some(value),
                _ => {
                    writes.binary_search_by_key(&block, |write| write.0).ok().map(|at| writes[at].1)
                }
            };
            if let Some(value) = written {
                break value;
            }
            if let Some(&known) = self.variables.on_entry.get(&(variable, block)) {
                break known;
            }
            match self.blocks.reaching_definition(block, writes, |write| write.0) {
                ReachingDefinition::EndOf(earlier) => {
                    passed.push(std::mem::replace(&mut block, earlier))
                }
                ReachingDefinition::Join => break self.empty_phi(variable, block),
                ReachingDefinition::Nothing => break self.graph.constant(kind, 0),
            }
        };
        // A short search is quicker to repeat than to record.
        if passed.len() > 3 {
            self.variables.on_entry.extend(passed.iter().map(|&block| ((variable, block), value)));
        }
        self.graph.resolve(value)
    }

    fn empty_phi(&mut self, variable: Variable, block: BasicBlock) -> Node {
        let ty = Type::any(self.variables.all[variable].kind);
        let phi = self.graph.add_typed(Op::Phi, &[self.heads[block.0 as usize]], ty);
        self.variables.on_entry.insert((variable, block), phi);
        let queue = match self.blocks.is_open(block) {
            true => self.variables.lazy.entry(block).or_default(),
            false => &mut self.variables.ready,
        };
        queue.push(EmptyPhi { phi, variable, block });
        phi
    }

    /// A constant is shared, and has no position. So a phi that starts as one takes that of the
    /// assignment, for the instruction that sets it.
    fn place_at_first_write(&mut self, phi: Node, variable: Variable, block: BasicBlock) {
        let Some(&first) =
            self.graph.inputs(phi).get(1).filter(|&&it| self.graph.op(it).is_constant())
        else {
            return;
        };
        let writes = &self.variables.all[variable].writes;
        let from = self.blocks.predecessors(block)[0];
        let earlier = &writes[..writes.partition_point(|write| write.0 <= from)];
        if let Some(&(.., position)) = earlier.last().filter(|write| write.1 == first) {
            self.graph.set_position(phi, position);
        }
    }

    /// Looking up a phi's inputs makes more phis, so this is a queue and not a recursion.
    fn fill_phis(&mut self) {
        let mut filled = 0;
        while let Some(&EmptyPhi { phi, variable, block }) = self.variables.ready.get(filled) {
            let mut inputs: SmallVec<[Node; 4]> = smallvec![self.graph.input(phi, 0)];
            for edge in 0..self.blocks.predecessors(block).len() {
                let from = self.blocks.predecessors(block)[edge];
                inputs.push(self.value_at_end(variable, from));
            }
            self.graph.set_inputs(phi, &inputs);
            self.place_at_first_write(phi, variable, block);
            filled += 1;
        }
        while let Some(EmptyPhi { phi, block, .. }) = self.variables.ready.pop() {
            // Code that is entered only from below may be a dead cycle, where a phi's one input
            // is computed from the phi.
            if !self.blocks.is_entered_from_above(block) {
                continue;
            }
            match self.graph.sole_input(phi) {
                Some(value) => {
                    let mut stale = std::mem::take(&mut self.graph.stale);
                    stale.extend(self.graph.users(phi));
                    self.graph.stale = stale;
                    self.graph.replace(phi, value);
                }
                None => self.graph.set_type(phi, self.graph.union_of_inputs(phi)),
            }
        }
    }
}

fn whole(kind: Kind) -> Access {
    Access { kind, ..Access::raw(AliasClass::UNTYPED, Scalar::of(kind), 0) }
}
