//! Shows a collector the references that a function needs after a call that may collect.
//!
//! Around each such *safepoint* the function links a record in its frame into a chain whose head is
//! in the context (Henderson, "Accurate Garbage Collection in an Uncooperative Environment", 2002).
//! So no back end knows of the collector. A record is the older one's address, a map, and slots.
//! The map has a bit for each slot that is live; a negative one is the negated count of slots.
//!
//! Objects do not move. So the optimizer may derive any address from a reference: here each use of
//! such an address counts as a use of its object. This runs last, and an allocator is inlined
//! before it, so that only its slow path pays.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{
    Access, AliasClass, Callee, Convention, FunctionId, Graph, Kind, Layout, Module, Node, Op,
    Scalar, Type, Use,
};

use crate::{Block, Cfg, Values, end_pass, reachable_functions};

/// The words of a record.
const OLDER: usize = 0;
const MAP: usize = 1;
const FIRST_SLOT: usize = 2;
/// A function that needs more slots than a map has bits keeps all its references until it returns.
const MAX_MAPPED: usize = 63;
/// So does one whose liveness would take more steps than this for each of its nodes.
const MAX_WORK: usize = 100;
/// From how many objects the inputs of one phi may be derived, along one edge.
const MAX_BASES: usize = 8;

/// Adds the records to an optimized module, if it has a [collector](seaway_ir::Function::roots_at).
pub fn record_roots(module: &mut Module) {
    let mut collectors = module.functions.iter().filter_map(|(id, it)| Some((id, it.roots_at?)));
    let Some((collector, head)) = collectors.find(|it| !module.functions[it.0].graph.is_empty())
    else {
        return;
    };
    let functions = reachable_functions(module);
    let may_collect = callers_of(collector, module, &functions);
    for id in functions.into_iter().filter(|&id| may_collect[id] && id != collector) {
        let function = &mut module.functions[id];
        record(&mut function.graph, head, &may_collect);
        end_pass(&mut function.graph, &function.name, "record-roots");
    }
}

/// The functions whose calls may lead to one.
fn callers_of(
    target: FunctionId,
    module: &Module,
    functions: &[FunctionId],
) -> SecondaryMap<FunctionId, bool> {
    let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
    for &id in functions {
        let graph = &module.functions[id].graph;
        for callee in graph.controls().iter().filter_map(|&node| callee(graph, node)) {
            callers[callee.unwrap_or(target)].push(id);
        }
    }
    let mut leads_there = SecondaryMap::<FunctionId, bool>::new();
    let mut pending = vec![target];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut leads_there[id], true) {
            pending.append(&mut callers[id]);
        }
    }
    leads_there
}

/// For a call of a function with a context: which, if that is known.
fn callee(graph: &Graph, node: Node) -> Option<Option<FunctionId>> {
    let Op::Call(callee, signature) = graph.op(node) else { return None };
    (graph.signatures[signature].convention == Convention::Context).then_some(match callee {
        Callee::Function(id) | Callee::Allocator(id) => Some(id),
        _ => None,
    })
}

/// A reference that is live across some safepoint.
struct Root {
    value: Node,
    /// The position of the control node that it follows.
    defined_at: u32,
    /// The position before which its last use is.
    end: u32,
    /// The positions of those safepoints.
    crossed: Vec<u32>,
}

fn record(graph: &mut Graph, head: i32, may_collect: &SecondaryMap<FunctionId, bool>) {
    let cfg = &Cfg::new(graph);
    let is_safepoint = |&position: &u32| {
        callee(graph, cfg.controls[position as usize])
            .is_some_and(|known| known.is_none_or(|id| may_collect[id]))
    };
    let safepoints: Vec<u32> = (0..cfg.controls.len() as u32).filter(is_safepoint).collect();
    let (roots, is_exact) = Liveness::new(graph, cfg, &safepoints).roots();
    if roots.is_empty() {
        return;
    }
    let mapped = assign_slots(&roots).filter(|_| is_exact);
    let slot_count = mapped.iter().flatten().max().map_or(roots.len(), |last| last + 1);
    let layout = Layout { size: 8 * (FIRST_SLOT + slot_count) as u32, align: 8 };
    let slot = graph.slots.push(layout);
    let address = graph.make(Op::Slot(slot), &[]);
    let mut record = Record { graph, cfg, address, head };
    match mapped {
        Some(slots) => record.map_live_roots(&roots, &slots),
        None => record.keep_all_roots(&roots, &safepoints),
    }
}

/// A slot for each root, shared by those that are never live at once, unless that takes too many.
fn assign_slots(roots: &[Root]) -> Option<Vec<usize>> {
    let mut free_from = [0; MAX_MAPPED];
    let assign = |root: &Root| {
        let slot = free_from.iter().position(|&from| from <= root.defined_at)?;
        free_from[slot] = root.end;
        Some(slot)
    };
    roots.iter().map(assign).collect()
}

/// Finds the roots. It holds wherever the scheduler puts floating values, since it looks through
/// them to the nodes that have a place.
struct Liveness<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    values: Values,
    safepoints: &'a [u32],
    /// The references still to look at, each with the first value that is derived from it.
    pending: Vec<(Node, Node)>,
    /// For a phi of derived addresses, phis of their objects.
    bases: FxHashMap<Node, Vec<Node>>,
    work_left: usize,
}

impl<'a> Liveness<'a> {
    fn new(graph: &'a mut Graph, cfg: &'a Cfg, safepoints: &'a [u32]) -> Self {
        let is_reference = |&node: &Node| {
            graph.op(node).is_pinned() && graph.kind(node) == Kind::Ref && graph.use_count(node) > 0
        };
        Self {
            cfg,
            values: Values::new(graph, cfg),
            safepoints,
            pending: graph.nodes().filter(is_reference).map(|node| (node, node)).collect(),
            bases: FxHashMap::default(),
            work_left: MAX_WORK * graph.capacity(),
            graph,
        }
    }

    /// The roots in the order of their definitions, and whether their safepoints are all known.
    fn roots(mut self) -> (Vec<Root>, bool) {
        let mut roots = Vec::new();
        while let Some((value, derived)) = self.pending.pop() {
            let uses = self.uses(value, derived);
            roots.extend(self.root(value, uses));
        }
        roots.sort_unstable_by_key(|root| (root.defined_at, root.value));
        (roots, self.work_left > 0)
    }

    /// Where an object must still exist: blocks, each with the position before which the use is.
    fn uses(&mut self, object: Node, first: Node) -> Vec<(Block, u32)> {
        let cfg = self.cfg;
        let after = |position: u32| (cfg.block_at(position), position + 1);
        let mut uses = Vec::new();
        let mut seen = FxHashSet::default();
        let mut derived = vec![first];
        while let Some(address) = derived.pop() {
            for Use { user, index } in self.graph.uses(address).collect::<Vec<_>>() {
                match self.graph.op(user) {
                    // A callee keeps a reference by itself, but not an address within its object.
                    Op::Call(..) if self.graph.kind(address) != Kind::Ref => {
                        uses.push(after(cfg.position(user)));
                    }
                    op if op.is_control() => uses.push((cfg.block_of(user), cfg.position(user))),
                    Op::Load(access) => {
                        // The scheduler would let an invariant load sink below a call.
                        if access.class.is_invariant() {
                            let access = Access { class: AliasClass::UNTYPED, ..access };
                            self.graph.set_op(user, Op::Load(access));
                        }
                        uses.push(after(self.values.place(user)));
                    }
                    Op::Phi => {
                        let block = cfg.block_of(self.graph.input(user, 0));
                        let from = cfg.blocks[block].predecessors[index - 1];
                        uses.push((from, cfg.blocks[from].positions.end));
                        let home = cfg.block_of(self.graph.input(object, 0));
                        if self.graph.kind(user) == Kind::Ref {
                            continue;
                        }
                        if home != block && cfg.dominates(home, block) {
                            derived.extend(seen.insert(user).then_some(user));
                        } else {
                            self.pass_base(object, user, index);
                        }
                    }
                    // Its address must not go to an object that it is compared with.
                    op if op.compares() => uses.push(after(self.values.place(user))),
                    Op::Select if index == 0 => {}
                    Op::Bitcast(_) | Op::Select | Op::Add | Op::Sub | Op::And | Op::Or => {
                        derived.extend(seen.insert(user).then_some(user));
                    }
                    _ => {}
                }
            }
        }
        uses
    }

    /// Makes an object flow beside an address that is derived from it, into a phi.
    fn pass_base(&mut self, object: Node, phi: Node, index: usize) {
        let graph = &mut *self.graph;
        let null = graph.constant(Kind::Ref, 0);
        let bases = self.bases.entry(phi).or_default();
        let is_free = |&&base: &&Node| [null, object].contains(&graph.input(base, index));
        if let Some(&base) = bases.iter().find(is_free) {
            return graph.set_input(base, index, object);
        }
        assert!(bases.len() < MAX_BASES, "{phi} is derived from ever more objects");
        let mut inputs = vec![null; graph.inputs(phi).len()];
        inputs[0] = graph.input(phi, 0);
        inputs[index] = object;
        let base = graph.add_typed(Op::Phi, &inputs, Type::any(Kind::Ref));
        bases.push(base);
        self.pending.push((base, phi));
    }

    /// Walks back from a reference's uses to its definition.
    fn root(&mut self, value: Node, mut uses: Vec<(Block, u32)>) -> Option<Root> {
        let cfg = self.cfg;
        let defined_at = cfg.position(self.graph.input(value, 0));
        let home = cfg.block_at(defined_at);
        let mut root = Root { value, defined_at, end: 0, crossed: Vec::new() };
        let mut ends = FxHashMap::<Block, u32>::default();
        while let Some((block, end)) = uses.pop() {
            if block != home && !ends.contains_key(&block) {
                self.work_left = self.work_left.saturating_sub(1);
                if self.work_left == 0 {
                    return Some(root);
                }
                let predecessors = cfg.blocks[block].predecessors.iter();
                uses.extend(predecessors.map(|&from| (from, cfg.blocks[from].positions.end)));
            }
            let known = ends.entry(block).or_default();
            *known = end.max(*known);
        }
        for (block, end) in ends {
            let start =
                if block == home { defined_at + 1 } else { cfg.blocks[block].positions.start };
            let [first, last] = [start, end.max(start)]
                .map(|bound| self.safepoints.partition_point(|&at| at < bound));
            self.work_left = self.work_left.saturating_sub(last - first);
            if self.work_left == 0 && first < last {
                return Some(root);
            }
            root.crossed.extend(&self.safepoints[first..last]);
            root.end = root.end.max(end);
        }
        root.crossed.sort_unstable();
        (!root.crossed.is_empty()).then_some(root)
    }
}

/// A function's record, and the code that keeps it.
struct Record<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    address: Node,
    /// The offset in the context of the chain's head.
    head: i32,
}

impl Record<'_> {
    fn map_live_roots(&mut self, roots: &[Root], slots: &[usize]) {
        let cfg = self.cfg;
        let mut maps = std::collections::BTreeMap::<u32, i64>::new();
        for (root, &slot) in roots.iter().zip(slots) {
            for &position in &root.crossed {
                *maps.entry(position).or_default() |= 1 << slot;
            }
            if self.is_best_stored_once(root) {
                self.store_after(cfg.controls[root.defined_at as usize], slot, root.value);
                continue;
            }
            let mut stored_in: Option<Block> = None;
            for &position in &root.crossed {
                let block = cfg.block_at(position);
                if stored_in.is_none_or(|earlier| !cfg.dominates(earlier, block)) {
                    let before = self.graph.input(cfg.controls[position as usize], 0);
                    self.store_after(before, slot, root.value);
                    stored_in = Some(block);
                }
            }
        }
        for (position, map) in maps {
            self.link_around(cfg.controls[position as usize], map);
        }
    }

    /// Whether a store at the definition costs less, in time or in code, than one at each safepoint.
    fn is_best_stored_once(&self, root: &Root) -> bool {
        let cfg = self.cfg;
        let depth = cfg.depth(cfg.block_at(root.defined_at));
        let blocks = || root.crossed.iter().map(|&position| cfg.block_at(position));
        blocks().filter(|&block| cfg.depth(block) >= depth).count()
            > if depth == 0 { 4 } else { 16 }
            || blocks().any(|block| !cfg.blocks[block].is_cold && cfg.depth(block) > depth)
    }

    /// What a slot holds stays valid, since every collection sees it.
    fn keep_all_roots(&mut self, roots: &[Root], safepoints: &[u32]) {
        let null = self.graph.constant(Kind::Ref, 0);
        for (slot, root) in roots.iter().enumerate() {
            self.store_after(self.cfg.controls[root.defined_at as usize], slot, root.value);
        }
        for slot in 0..roots.len() {
            self.store_after(Graph::START, slot, null);
        }
        for &position in safepoints {
            self.link_around(self.cfg.controls[position as usize], -(roots.len() as i64));
        }
    }

    fn link_around(&mut self, call: Node, map: i64) {
        let context = self.graph.make(Op::Context, &[]);
        let map = self.graph.int(map);
        self.graph.place_at(call);
        let mut control = self.graph.input(call, 0);
        let older = self.load(control, context, self.head);
        control = self.store(control, self.address, offset(OLDER), older);
        control = self.store(control, self.address, offset(MAP), map);
        self.store(control, context, self.head, self.address);
        let older = self.load(call, self.address, offset(OLDER));
        self.store(call, context, self.head, older);
    }

    fn store_after(&mut self, control: Node, slot: usize, value: Node) {
        self.graph.place_at(control);
        self.store(control, self.address, offset(FIRST_SLOT + slot), value);
    }

    fn load(&mut self, control: Node, base: Node, offset: i32) -> Node {
        let zero = self.graph.int(0);
        let access = Access::raw(AliasClass::UNTYPED, Scalar::I64, offset);
        self.graph.add(Op::Load(access), &[control, base, zero])
    }

    /// Puts a store into the flow of control, and gives it.
    fn store(&mut self, control: Node, base: Node, offset: i32, value: Node) -> Node {
        let graph = &mut *self.graph;
        let access = Access::raw(AliasClass::UNTYPED, Scalar::I64, offset);
        let access = Access { kind: graph.kind(value), ..access };
        let next = graph.successor(control);
        let zero = graph.int(0);
        let store = graph.add_control(Op::Store(access), &[control, base, zero, value]);
        if let Some(Use { user, index }) = next {
            graph.set_input(user, index, store);
        }
        store
    }
}

fn offset(word: usize) -> i32 {
    8 * word as i32
}

#[test]
fn an_address_within_an_object_keeps_it_through_a_phi() {
    let mut module = seaway_ir::parse(
        "state 8
         function @collect context()->() cold roots=56 {
             %0 = start
             %1 = return %0
         }
         entry @test context(ref,ref,ref)->(i64) {
             %0 = start
             %a = param 0 %0
             %b = param 1 %0
             %dead = param 2 %0
             %1 = if %0 %dead
             %2 = arm 0 %1
             %inner = load i64 [kind=ref] %2 %a 0
             %bits = bitcast i64 %inner
             %within = add %bits 24
             %3 = arm 1 %1
             %other = bitcast i64 %b
             %4 = region %2 %3
             %address = phi %4 %within %other : i64
             %5 = call @collect context()->() %4
             %value = load i64 [] %5 %address 0
             %6 = return %5 %value
         }",
    )
    .unwrap();
    record_roots(&mut module);
    let graph = &module.functions.values().next_back().unwrap().graph;
    let stores = graph.controls().iter().filter(|&&node| matches!(graph.op(node), Op::Store(_)));
    let values = stores.map(|&store| graph.input(store, 3));
    let kept: Vec<Op> =
        values.filter(|&it| graph.kind(it) == Kind::Ref).map(|it| graph.op(it)).collect();
    assert_eq!(kept, [Op::Param(1), Op::Phi]);
}
