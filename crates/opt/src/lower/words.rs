//! Load combining: neighbouring bytes that are shifted and joined into a word are loaded as one.

use seaway_ir::{Access, Graph, Kind, Node, Op, Scalar};
use smallvec::SmallVec;

use crate::Machine;

/// A loaded byte, and how far up it is moved.
type Part = (Node, i64);

/// Loads of neighbouring bytes, which a tree of `|` or `+` joins into one number.
pub struct JoinedBytes {
    /// The load at the lowest address.
    pub first: Node,
    /// Its access.
    pub access: Access,
    /// Two, four or eight.
    pub count: i64,
    /// Whether the first is the highest.
    pub is_big_endian: bool,
}

impl JoinedBytes {
    /// The bytes of a value, if that is all that it is and nothing else uses them.
    pub fn of(graph: &Graph, root: Node) -> Option<Self> {
        let mut parts = SmallVec::<[Part; 8]>::new();
        gather(graph, root, 0, 0, &mut parts)?;
        let access =
            |load: Node| if let Op::Load(access) = graph.op(load) { Some(access) } else { None };
        parts.sort_unstable_by_key(|&(load, _)| access(load).map(|it| it.offset));
        let first = parts[0].0;
        let start = access(first)?;
        let count = parts.len() as i64;
        let is_next = |(nth, &(load, _)): (usize, &Part)| {
            let offset = start.offset.checked_add(nth as i32);
            graph.inputs(load) == graph.inputs(first)
                && access(load).is_some_and(|it| {
                    (it.class, it.shift, Some(it.offset)) == (start.class, start.shift, offset)
                })
        };
        if !matches!(count, 2 | 4 | 8) || !parts.iter().enumerate().all(is_next) {
            return None;
        }
        let shifts = parts.iter().map(|&(_, shift)| shift);
        let ascending = (0..count).map(|nth| 8 * nth);
        let is_big_endian = shifts.clone().eq(ascending.clone().rev());
        (is_big_endian || shifts.eq(ascending)).then_some(Self {
            first,
            access: start,
            count,
            is_big_endian,
        })
    }
}

/// One load, and perhaps a swap of its bytes, that gives the same as a tree of `|` or `+`.
pub(super) fn combine_loads(graph: &mut Graph, root: Node, machine: &Machine) -> Option<Node> {
    let JoinedBytes { first, access: start, count, is_big_endian } = JoinedBytes::of(graph, root)?;
    let kind = if count == 8 { Kind::I64 } else { Kind::I32 };
    let is_swapped = is_big_endian != machine.is_big_endian;
    if is_swapped && !machine.does(Op::ByteSwap, kind) {
        return None;
    }
    graph.place_at(root);
    let scalar = if count == 2 { Scalar::U16 } else { Scalar::of(kind) };
    let inputs = graph.inputs(first).to_vec();
    let mut word = graph.make(Op::Load(Access { scalar, kind, ..start }), &inputs);
    if is_swapped {
        word = graph.make(Op::ByteSwap, &[word]);
        word = graph.make_with_int(Op::Shr, word, i64::from(kind.bits()) - 8 * count);
    }
    Some(graph.reinterpret(word, graph.kind(root)))
}

fn gather(
    graph: &Graph,
    node: Node,
    shift: i64,
    depth: u32,
    parts: &mut SmallVec<[Part; 8]>,
) -> Option<()> {
    const MAX_DEPTH: u32 = 20;
    if depth == MAX_DEPTH || parts.len() == 8 || depth > 0 && graph.use_count(node) > 1 {
        return None;
    }
    let before = parts.len();
    match (graph.op(node), graph.inputs(node)) {
        (Op::Load(access), _) if access.scalar == Scalar::U8 => parts.push((node, shift)),
        (Op::Or | Op::Add, &[a, b]) => {
            gather(graph, a, shift, depth + 1, parts)?;
            gather(graph, b, shift, depth + 1, parts)?;
        }
        (Op::Shl, &[value, count]) => {
            gather(graph, value, shift + graph.as_int(count)?, depth + 1, parts)?;
        }
        (Op::ZeroExtend, &[value]) => gather(graph, value, shift, depth + 1, parts)?,
        _ => return None,
    }
    // No byte may be shifted out of this node.
    let bits = i64::from(graph.kind(node).bits());
    parts[before..].iter().all(|part| part.1 - shift + 8 <= bits).then_some(())
}
