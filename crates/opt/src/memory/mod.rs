//! Passes that keep values out of memory.

pub(crate) mod alias;
mod copies;
mod forward;
mod frame;
mod globals;
mod joins;
mod promote;
mod reuse;
mod sroa;

pub(crate) use copies::{copy_body, expand_copies, fill_body};
pub(crate) use forward::forward_loads;
pub(crate) use frame::move_arrays_to_frame;
pub(crate) use globals::{classify_globals, fold_constant_loads, freeze_globals};
pub(crate) use joins::split_joins;
pub(crate) use reuse::reuse_objects;
pub(crate) use sroa::{candidates, split_objects};

use seaway_ir::{Access, Graph, Node, Op};

/// What an access would load from memory that holds the low bits of a value.
fn as_loaded(graph: &mut Graph, value: Node, access: Access) -> Node {
    let value = graph.reinterpret(value, access.kind);
    if access.kind.is_int() { graph.make(Op::Extend(access.scalar), &[value]) } else { value }
}
