//! Scalar replacement of aggregates: a stack slot or a fresh object that is only read and written
//! at constant offsets becomes variables, and takes no memory at all.

use seaway_ir::{Access, Callee, Graph, Node, Op, Rewriter, Use};

use super::promote::{Cell, end};
use crate::ssa::Frontiers;
use crate::{Block, Cfg, Machine};

/// Larger requests of an allocator stay, since running out of memory is something that a program does.
const MAX_ALLOCATION: i64 = 512;
/// An object that lives across more blocks than this is not worth the registers.
const MAX_SPAN: u32 = 256;
/// If more objects than this live in the average block, those that live long stay in memory. As
/// values they would be spilled anyway, and their phis would cost objects times blocks.
const MAX_PRESSURE: u64 = 128;
const SHORT_SPAN: u32 = 32;
/// Nor is one with more cells than this.
const MAX_CELLS: usize = 64;

/// One load or store of an object.
#[derive(Clone, Copy)]
struct Touch {
    access: Access,
    node: Node,
    /// Twice its position, and one more for a load, which follows its control node.
    order: u32,
}

/// Splits those of the [`candidates`] that it can, and says whether it did.
pub(crate) fn split_objects(
    graph: &mut Graph,
    cfg: &Cfg,
    mut objects: Vec<Node>,
    machine: &Machine,
) -> bool {
    if objects.len() as u64 > MAX_PRESSURE {
        let total: u64 = objects.iter().map(|&object| u64::from(span(graph, cfg, object))).sum();
        if total > MAX_PRESSURE * cfg.blocks.len().max(SHORT_SPAN as usize) as u64 {
            objects.retain(|&object| span(graph, cfg, object) <= SHORT_SPAN);
        }
    }
    let frontiers = Frontiers::new(cfg);
    let mut rewriter = Rewriter::new(graph);
    let mut stores = Vec::new();
    let mut calls = Vec::new();
    let mut has_changed = false;
    for object in objects {
        let call = rewriter.graph.allocation(object);
        let home = call.map_or(Cfg::ENTRY, |call| cfg.block_of(call));
        if split(&mut rewriter, &frontiers, object, home, machine, &mut stores).is_some() {
            calls.extend(call.map(|call| (call, object)));
            has_changed = true;
        }
    }
    // Effects leave the flow only now, so that the loads of other objects have kept their places.
    stores.sort_unstable_by_key(|&store| cfg.position(store));
    for store in stores {
        rewriter.bypass(store);
    }
    for (call, object) in calls {
        rewriter.graph.remove(object);
        rewriter.bypass(call);
    }
    for call in unused_allocations(rewriter.graph) {
        rewriter.bypass(call);
        has_changed = true;
    }
    rewriter.settle();
    has_changed
}

/// How many blocks lie between the first access of an object and its last.
fn span(graph: &Graph, cfg: &Cfg, object: Node) -> u32 {
    let blocks = || graph.users(object).map(|access| cfg.block_of(graph.input(access, 0)).as_u32());
    blocks().max().unwrap_or(0) - blocks().min().unwrap_or(0)
}

pub(super) fn is_small_allocation(graph: &Graph, call: Node) -> bool {
    let is_small =
        |&size: &Node| graph.as_int(size).is_some_and(|it| (0..=MAX_ALLOCATION).contains(&it));
    matches!(graph.op(call), Op::Call(Callee::Allocator(_), _))
        && graph.inputs(call).get(1).is_some_and(is_small)
}

fn unused_allocations(graph: &Graph) -> Vec<Node> {
    let is_unused =
        |&call: &Node| is_small_allocation(graph, call) && graph.results(call).count() == 0;
    graph.controls().iter().copied().filter(is_unused).collect()
}

/// The objects to split, unless there is nothing to do: none, and no unused allocation either.
pub(crate) fn candidates(graph: &Graph) -> Option<Vec<Node>> {
    let mut objects = Vec::new();
    let mut has_unused = false;
    for &call in graph.controls().iter().filter(|&&call| is_small_allocation(graph, call)) {
        let before = objects.len();
        objects.extend(graph.results(call).map(|(_, object)| object));
        has_unused |= objects.len() == before;
    }
    if !graph.slots.is_empty() && !graph.has_second_returns {
        let is_slot =
            |&node: &Node| matches!(graph.op(node), Op::Slot(_)) && graph.use_count(node) > 0;
        objects.extend(graph.addresses().iter().copied().filter(is_slot));
    }
    objects.retain(|&object| graph.uses(object).all(|edge| is_direct_access(graph, edge)));
    (has_unused || !objects.is_empty()).then_some(objects)
}

pub(super) fn is_direct_access(graph: &Graph, Use { user, index }: Use) -> bool {
    let (Op::Load(access) | Op::Store(access)) = graph.op(user) else { return false };
    index == 1 && graph.as_int(graph.input(user, 2)) == Some(0) && !access.class.is_invariant()
}

pub(super) fn is_null_test(graph: &Graph, Use { user, index }: Use) -> bool {
    match graph.op(user) {
        Op::If(_) => true,
        Op::Eq | Op::Ne => index == 0 && graph.as_int(graph.input(user, 1)) == Some(0),
        _ => false,
    }
}

/// Replaces an object's loads, and adds its stores to a list.
fn split(
    rewriter: &mut Rewriter<'_>,
    frontiers: &Frontiers<'_>,
    object: Node,
    home: Block,
    machine: &Machine,
    stores: &mut Vec<Node>,
) -> Option<()> {
    let cfg = frontiers.cfg;
    let graph = &*rewriter.graph;
    let touch = |node: Node| match graph.op(node) {
        Op::Store(access) => Some(Touch { access, node, order: 2 * cfg.position(node) }),
        Op::Load(access) => {
            Some(Touch { access, node, order: 2 * cfg.position(graph.input(node, 0)) + 1 })
        }
        _ => None,
    };
    let mut touches: Vec<Touch> = graph.users(object).map(touch).collect::<Option<_>>()?;
    let block = |touch: &Touch| cfg.block_at(touch.order / 2);
    let is_far = |touch: &Touch| block(touch).as_u32() - home.as_u32() > MAX_SPAN;
    if graph.allocation(object).is_some() && touches.iter().any(is_far) {
        return None;
    }
    let cells = cells(&mut touches, machine).filter(|cells| cells.len() <= MAX_CELLS)?;
    for (cell, touches) in cells {
        let zero = rewriter.graph.constant(cell.whole.kind, 0);
        let accesses = touches.iter().map(|touch| (block(touch), touch.node));
        cell.promote(rewriter, frontiers, (home, zero), accesses);
        stores.extend(touches.iter().filter(|touch| touch.order % 2 == 0).map(|touch| touch.node));
    }
    Some(())
}

/// Groups the accesses that overlap, and puts those of each group in order.
fn cells<'a>(mut touches: &'a mut [Touch], machine: &Machine) -> Option<Vec<(Cell, &'a [Touch])>> {
    touches.sort_unstable_by_key(|touch| touch.access.offset);
    let mut cells = Vec::new();
    while let Some(first) = touches.first() {
        let mut reach = end(first.access);
        let overlaps = |touch: &&Touch| {
            let is_inside = i64::from(touch.access.offset) < reach;
            reach = reach.max(end(touch.access));
            is_inside
        };
        let (group, rest) = touches.split_at_mut(touches.iter().take_while(overlaps).count());
        group.sort_unstable_by_key(|touch| (touch.order, touch.node));
        let accesses = group.iter().map(|touch| (touch.access, touch.order % 2 == 0));
        cells.push((Cell::around(accesses, machine.is_big_endian)?, &*group));
        touches = rest;
    }
    Some(cells)
}
