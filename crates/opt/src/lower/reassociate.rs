//! Reassociation: in a loop, a chain of one operation takes its operands in the order in which
//! they are ready.
//!
//! What the loop does not change is combined first, and can leave it. What each iteration must wait
//! for from the one before comes last, so that the wait is short.

use seaway_ir::{Graph, Kind, Node, Op};
use smallvec::SmallVec;

use crate::{Cfg, Values};

/// When a value is ready, in cycles.
type Time = u32;
/// All in a loop is later than all outside it, and a recurrence is later than the rest of its loop.
const LOOP: Time = 1 << 12;
const RECURRENCE: Time = LOOP / 2;
const LOAD: Time = 4;
const PRODUCT: Time = 3;
const MAX_TERMS: usize = 16;

/// An operand of a chain: `value << shift`, which may be subtracted.
#[derive(Clone, Copy)]
struct Term {
    time: Time,
    value: Node,
    shift: u32,
    is_negative: bool,
}

/// No rule may run afterwards, since rules have an order of their own.
pub(super) fn reassociate(graph: &mut Graph, cfg: &Cfg, values: &Values) -> bool {
    let mut times = vec![0; graph.capacity()];
    let mut has_changed = false;
    for &value in &values.list {
        let block = cfg.block_at(values.place(value));
        let depth = cfg.depth(block);
        let op = graph.op(value);
        let inputs = graph.inputs(value);
        let latest =
            inputs.iter().filter_map(|it| times.get(it.number())).max().copied().unwrap_or(0);
        let is_counter =
            || inputs.iter().any(|&next| next != value && graph.as_offset(next).0 == value);
        let time = match op {
            Op::Phi if cfg.loop_headed_by(block).is_none() => latest.max(depth * LOOP),
            Op::Phi if is_counter() => depth * LOOP,
            Op::Phi => depth * LOOP + RECURRENCE,
            _ if op.is_pinned() => latest.max(depth * LOOP) + LOAD,
            Op::Truncate | Op::ZeroExtend => latest,
            Op::Mul => latest + PRODUCT,
            _ => latest + 1,
        };
        times[value.number()] = time;
        let Some(chain) = family(op).filter(|_| depth > 0 && !is_link(graph, value)) else {
            continue;
        };
        let mut terms = SmallVec::new();
        gather(graph, &times, chain, value, false, &mut terms);
        if terms.len() > 2 && terms.iter().any(|term| !term.is_negative) {
            let soonest = combine(terms.clone(), |_, _| value).time;
            if soonest < time {
                rebuild(graph, chain, value, terms);
                times[value.number()] = soonest;
                has_changed = true;
            }
        }
    }
    has_changed
}

fn family(op: Op) -> Option<Op> {
    match op {
        Op::Add | Op::Sub => Some(Op::Add),
        Op::And | Op::Or | Op::Xor => Some(op),
        _ => None,
    }
}

/// Whether a value is used only by the next operation of its chain.
fn is_link(graph: &Graph, value: Node) -> bool {
    graph.use_count(value) == 1
        && graph.users(value).all(|user| family(graph.op(user)) == family(graph.op(value)))
}

fn gather(
    graph: &Graph,
    times: &[Time],
    chain: Op,
    link: Node,
    is_negative: bool,
    terms: &mut SmallVec<[Term; 8]>,
) {
    for (at, &value) in graph.inputs(link).iter().enumerate() {
        let is_negative = is_negative != (at == 1 && graph.op(link) == Op::Sub);
        let time = |value: Node| times.get(value.number()).copied().unwrap_or(0);
        let is_own = graph.use_count(value) == 1;
        if is_own && family(graph.op(value)) == Some(chain) && is_short(graph, value, chain) {
            gather(graph, times, chain, value, is_negative, terms);
        } else if let Some((value, shift, is_less)) =
            near_power(graph, value).filter(|_| is_own && chain == Op::Add)
        {
            terms.push(Term { time: time(value) + 1, value, shift, is_negative });
            terms.push(Term {
                time: time(value),
                value,
                shift: 0,
                is_negative: is_negative != is_less,
            });
        } else {
            terms.push(Term { time: time(value), value, shift: 0, is_negative });
        }
    }
}

/// Whether the chain that ends in a value is short enough to take apart.
fn is_short(graph: &Graph, value: Node, chain: Op) -> bool {
    let mut pending = SmallVec::<[Node; 8]>::from_slice(&[value]);
    for _ in 0..MAX_TERMS {
        let Some(link) = pending.pop() else { return true };
        let is_inner =
            |&&it: &&Node| graph.use_count(it) == 1 && family(graph.op(it)) == Some(chain);
        pending.extend(graph.inputs(link).iter().filter(is_inner).copied());
    }
    false
}

/// A product with one more or less than a power of two, as the other factor, the exponent, and
/// whether it is less.
fn near_power(graph: &Graph, value: Node) -> Option<(Node, u32, bool)> {
    let (other, factor) = graph.as_binary_with_int(value, Op::Mul)?;
    // An address sum does the smaller ones at once.
    let shift = (10..=i32::MAX.into()).contains(&factor).then(|| (factor + 1).ilog2())?;
    (factor.abs_diff(1 << shift) == 1 && graph.kind(value) == Kind::I64).then_some((
        other,
        shift,
        factor < 1 << shift,
    ))
}

/// Joins the two earliest terms until one is left.
fn combine(mut terms: SmallVec<[Term; 8]>, mut join: impl FnMut(Term, Term) -> Node) -> Term {
    loop {
        terms.sort_by_key(|term| std::cmp::Reverse(term.time));
        let [.., later, earlier] = terms[..] else { return terms[0] };
        terms.truncate(terms.len() - 2);
        let (first, second) = if later.is_negative { (earlier, later) } else { (later, earlier) };
        let value = join(first, second);
        terms.push(Term { time: later.time + 1, value, shift: 0, is_negative: first.is_negative });
    }
}

fn rebuild(graph: &mut Graph, chain: Op, root: Node, terms: SmallVec<[Term; 8]>) {
    graph.place_at(root);
    let whole = combine(terms, |first, second| {
        let mut operands = [first, second].map(|term| match term.shift {
            0 => term.value,
            shift => {
                let count = graph.int_like(term.value, shift.into());
                graph.add(Op::Shl, &[term.value, count])
            }
        });
        let op = if first.is_negative == second.is_negative { chain } else { Op::Sub };
        if op.commutes() && graph.as_int(operands[0]).is_some() {
            operands.reverse();
        }
        graph.add(op, &operands)
    });
    // The root keeps its number, and with that its place in the source's order.
    let mut unused = graph.inputs(root).to_vec();
    let inputs = graph.inputs(whole.value).to_vec();
    graph.set_op(root, graph.op(whole.value));
    graph.set_inputs(root, &inputs);
    graph.remove(whole.value);
    while let Some(node) = unused.pop() {
        if graph.use_count(node) == 0 && !graph.inputs(node).is_empty() {
            unused.extend_from_slice(graph.inputs(node));
            graph.remove(node);
        }
    }
}
