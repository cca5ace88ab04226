//! Overwrites an object in place, where a fresh one would only take its place in a field.
//!
//! A field *owns* its objects if each is stored there fresh and nowhere else, and if no function
//! still uses one after that field of any object may have been stored to. Then nothing can tell
//! the object that a store drops from the one that it brings, so they may be the same. No other
//! field has those objects, so their parts also get alias classes of their own.
//!
//! The object is not laid out within its owner, which would save a load too. That would change
//! the layouts that the collector and a host know, and a field that may be null would need a flag.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use seaway_ir::{
    Access, AliasClass, Callee, Facts, FunctionId, Graph, Hint, Kind, Module, Node, Op, OptLevel,
    Type, Use,
};

use super::alias::{Location, bucket, class_of_part, set_class};
use super::sroa::{is_direct_access, is_null_test, is_small_allocation};
use crate::calls::Effects;
use crate::{Cfg, end_pass, fork, prune};

/// How many control nodes an object's uses may span, so that the search for stores is linear.
const MAX_SEARCHED: u32 = 2000;

/// What is known of a field that may own its objects.
#[derive(Default)]
struct Field {
    /// What its objects' allocator is given, which says what they are like.
    shape: Option<(FunctionId, Vec<i64>)>,
    /// Each part of those objects that is ever stored to, by its offset.
    parts: BTreeMap<i32, Access>,
    /// The stores that may reuse an object.
    replacements: Vec<(FunctionId, Node)>,
    /// The values that are its objects.
    objects: Vec<(FunctionId, Node)>,
    /// Whether some function reads them as its parameter.
    is_lent: bool,
    /// Whether a load of it is known not to give null.
    is_filled: bool,
}

/// Gives the functions in which it did. If there are any, all effects must be found again.
pub(crate) fn reuse_objects(
    module: &mut Module,
    functions: &[FunctionId],
    effects: &Effects,
) -> Vec<FunctionId> {
    let mut changed = Vec::new();
    if !module.has_private_objects {
        return changed;
    }
    let mut fields = owning_fields(module, functions, effects);
    fields.retain(|_, field| !field.replacements.is_empty());
    for field in fields.values() {
        for &(id, store) in &field.replacements {
            overwrite(&mut module.functions[id].graph, store, field);
            changed.push(id);
        }
    }
    classify_parts(module, &fields);
    changed.sort_unstable();
    changed.dedup();
    for &id in &changed {
        let function = &mut module.functions[id];
        prune(&mut function.graph, OptLevel::Full);
        end_pass(&mut function.graph, &function.name, "reuse-objects");
    }
    changed
}

fn owning_fields(
    module: &Module,
    functions: &[FunctionId],
    effects: &Effects,
) -> BTreeMap<AliasClass, Field> {
    let mut fields = BTreeMap::new();
    for graph in functions.iter().map(|&id| &module.functions[id].graph) {
        for &store in graph.controls() {
            if let Op::Store(access) = graph.op(store)
                && is_reference_field(access)
                && graph.allocation(graph.input(store, 3)).is_some()
            {
                fields.entry(access.class).or_default();
            }
        }
    }
    let mut borrowers = FxHashMap::default();
    for &id in functions {
        if fields.is_empty() {
            break;
        }
        let graph = &module.functions[id].graph;
        let mut cfg = None;
        for node in graph.nodes() {
            let (Op::Load(access) | Op::Store(access)) = graph.op(node) else { continue };
            let Some(field) = fields.get_mut(&access.class) else { continue };
            let is_kept =
                cfg.get_or_insert_with(|| regular_cfg(graph)).as_ref().is_some_and(|cfg| {
                    let borrowers = &mut borrowers;
                    Survey { module, effects, id, graph, cfg, borrowers }
                        .keeps_ownership(field, node, access)
                });
            if !is_kept {
                fields.remove(&access.class);
            }
        }
    }
    fields
}

/// The blocks, if each cycle among them is a natural loop. Positions then tell what may come between.
fn regular_cfg(graph: &Graph) -> Option<Cfg> {
    Some(Cfg::new(graph)).filter(|cfg| cfg.blocks.values().all(|block| !block.is_irregular))
}

/// An array's elements are not, since a runtime may copy those as plain bytes.
fn is_reference_field(access: Access) -> bool {
    access.kind == Kind::Ref
        && access.facts.has(Facts::SPECULATABLE.and(Facts::TYPED))
        && !access.class.is_invariant()
}

/// A look at one function's accesses to fields.
struct Survey<'a> {
    module: &'a Module,
    effects: &'a Effects,
    id: FunctionId,
    graph: &'a Graph,
    cfg: &'a Cfg,
    /// For a function and the number of a parameter, whether it only reads the object there.
    borrowers: &'a mut FxHashMap<(FunctionId, usize), bool>,
}

impl Survey<'_> {
    /// Whether a field can own its objects despite this load or store of it.
    fn keeps_ownership(&mut self, field: &mut Field, node: Node, access: Access) -> bool {
        let graph = self.graph;
        if !is_reference_field(access) {
            return false;
        }
        if let Op::Load(_) = graph.op(node) {
            field.is_filled |= graph.range(node).nonzero;
            return self.stays_private(field, node, None, graph.input(node, 0), access.class);
        }
        let object = graph.input(node, 3);
        if graph.as_int(object) == Some(0) {
            return true;
        }
        let Some(call) = graph.allocation(object) else { return false };
        let Some(shape) = shape_of(graph, call) else { return false };
        let [made_in, stored_in] = [call, node].map(|it| self.cfg.block_of(it));
        // In a loop of its own, the store could put one object in many places.
        if self.cfg.blocks[made_in].in_loop != self.cfg.blocks[stored_in].in_loop
            || *field.shape.get_or_insert_with(|| shape.clone()) != shape
            || !self.stays_private(field, object, Some(node), call, access.class)
        {
            return false;
        }
        if made_in == stored_in && self.is_replacement(node) {
            field.replacements.push((self.id, node));
        }
        true
    }

    /// Whether a store's fresh object has only been filled so far, and may find an older one.
    fn is_replacement(&self, store: Node) -> bool {
        let Self { graph, cfg, .. } = *self;
        let is_filling_or_later = |user: Node| match graph.op(user) {
            Op::Store(_) => true,
            op if op.is_control() => cfg.position(user) > cfg.position(store),
            op => op.is_pinned() && cfg.position(graph.input(user, 0)) >= cfg.position(store),
        };
        let owner = graph.input(store, 1);
        graph.op(owner) != Op::Context
            && graph.allocation(owner).is_none_or(|call| cfg.block_of(call) != cfg.block_of(store))
            && graph.users(graph.input(store, 3)).all(is_filling_or_later)
    }

    /// Whether an object, which is known from some control node on, goes nowhere but to its one
    /// store, and is not used after another store to its field. Notes the parts that are stored to.
    fn stays_private(
        &mut self,
        field: &mut Field,
        object: Node,
        store: Option<Node>,
        since: Node,
        class: AliasClass,
    ) -> bool {
        let Self { graph, cfg, .. } = *self;
        field.objects.push((self.id, object));
        let mut last = cfg.position(since);
        for edge @ Use { user, index } in graph.uses(object) {
            let control = match graph.op(user) {
                Op::Store(_) if Some(user) == store && index == 3 => continue,
                _ if is_null_test(graph, edge) => continue,
                Op::Load(_) if is_direct_access(graph, edge) => graph.input(user, 0),
                Op::Store(part) if is_direct_access(graph, edge) => {
                    if *field.parts.entry(part.offset).or_insert(part) != part {
                        return false;
                    }
                    user
                }
                Op::Call(Callee::Function(callee), _) if self.borrows(callee, index - 1) => {
                    field.is_lent = true;
                    user
                }
                _ => return false,
            };
            last = last.max(self.last_before(control, since));
        }
        let first = cfg.position(store.unwrap_or(since));
        let may_store = |position: u32| match graph.op(cfg.controls[position as usize]) {
            Op::Store(access) => access.class == class,
            op => self.effects.of(op) >> bucket(class) & 1 == 1,
        };
        last.saturating_sub(first) <= MAX_SEARCHED && !(first + 1..=last).any(may_store)
    }

    /// The last position that may be passed on the way to a control node from one that dominates it.
    fn last_before(&self, control: Node, since: Node) -> u32 {
        let cfg = self.cfg;
        let around = cfg.blocks[cfg.block_of(control)].in_loop;
        let loops = std::iter::successors(around, |&id| cfg.loops[id].parent);
        let entered = loops.take_while(|&id| !cfg.loops[id].contains(cfg.block_of(since))).last();
        entered.map_or(cfg.position(control), |id| cfg.position(cfg.tail(cfg.loops[id].last)))
    }

    fn borrows(&mut self, callee: FunctionId, number: usize) -> bool {
        let graph = &self.module.functions[callee].graph;
        let is_read = |edge: Use| {
            matches!(graph.op(edge.user), Op::Load(_)) && edge.index == 1
                || is_null_test(graph, edge)
        };
        *self.borrowers.entry((callee, number)).or_insert_with(|| {
            let params = graph.users(Graph::START);
            let mut wanted = params.filter(|&it| graph.op(it) == Op::Param(number as _));
            wanted.all(|param| graph.uses(param).all(is_read))
        })
    }
}

/// A small allocation's function and its arguments, but for the last, which only says where it is.
fn shape_of(graph: &Graph, call: Node) -> Option<(FunctionId, Vec<i64>)> {
    let (Op::Call(Callee::Allocator(id), _), [_, arguments @ .., _]) =
        (graph.op(call), graph.inputs(call))
    else {
        return None;
    };
    let arguments = arguments.iter().map(|&it| graph.as_int(it)).collect::<Option<Vec<_>>>()?;
    (!arguments.is_empty() && is_small_allocation(graph, call)).then_some((id, arguments))
}

fn classify_parts(module: &mut Module, fields: &BTreeMap<AliasClass, Field>) {
    let mut classes = FxHashMap::default();
    for (&owner, field) in fields.iter().filter(|(_, field)| !field.is_lent) {
        for &(id, object) in &field.objects {
            let graph = &mut module.functions[id].graph;
            let edges = graph.uses(graph.resolve(object)).filter(|edge| edge.index == 1);
            let accesses = edges.filter_map(|it| Some((it.user, Location::of(graph, it.user)?)));
            for (node, Location { access, .. }) in Vec::from_iter(accesses) {
                let next = class_of_part(classes.len());
                set_class(graph, node, *classes.entry((owner, access.class)).or_insert(next));
            }
        }
    }
}

/// Makes and stores a store's object only if the field is null, and then fills what the field has.
fn overwrite(graph: &mut Graph, store: Node, field: &Field) {
    let (Op::Store(access), &[_, owner, index, fresh]) = (graph.op(store), graph.inputs(store))
    else {
        unreachable!("a replacement is a store");
    };
    let call = graph.input(fresh, 0);
    let fillings = take_fillings(graph, call, store);
    let call_op = graph.op(call);
    let mut arguments = graph.inputs(call).to_vec();
    let ty = graph.ty(fresh);

    graph.place_at(store);
    let mut control = graph.input(store, 0);
    let old = graph.add_typed(Op::Load(access), &[control, owner, index], Type::any(Kind::Ref));
    let hint = if field.is_filled { Hint::Likely } else { Hint::Even };
    arguments[0] = fork(graph, &mut control, old, hint);
    graph.place_at(call);
    let made = graph.add_control(call_op, &arguments);
    let new = graph.add_typed(Op::Result(0), &[made], ty);
    graph.place_at(store);
    let stored = graph.add_control(Op::Store(access), &[made, owner, index, new]);
    control = graph.add_control(Op::Region, &[control, stored]);
    let object = graph.add_typed(Op::Phi, &[control, old, new], ty);

    let zero = graph.int(0);
    for (offset, &part) in &field.parts {
        let value = fillings.get(offset).copied().unwrap_or_else(|| graph.constant(part.kind, 0));
        control = graph.add_control(Op::Store(part), &[control, object, zero, value]);
    }
    graph.replace(store, control);
    graph.replace(fresh, object);
    graph.replace(call, graph.input(call, 0));
}

/// Takes out the stores to a fresh object that come before the store of it, and gives the last
/// value at each offset.
fn take_fillings(graph: &mut Graph, call: Node, store: Node) -> BTreeMap<i32, Node> {
    let fresh = graph.input(store, 3);
    let mut fillings = BTreeMap::new();
    let mut control = graph.input(store, 0);
    while control != call {
        let before = graph.input(control, 0);
        if let Op::Store(part) = graph.op(control)
            && graph.input(control, 1) == fresh
        {
            fillings.entry(part.offset).or_insert(graph.input(control, 3));
            graph.replace(control, before);
        }
        control = before;
    }
    fillings
}
