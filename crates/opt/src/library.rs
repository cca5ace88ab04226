//! What the C library's functions mean, and calls of them that become plain operations.

use seaway_ir::{
    Builder, Callee, Convention, Graph, Kind, Layout, Module, Node, Op, OptLevel, Rewriter,
    TrapCode, Type,
};

use crate::Machine;
use crate::calls::calls;
use crate::memory::{copy_body, fill_body};
use crate::substitute;

/// Up to so many bytes, loads and stores are quicker than a call, and not much longer.
const MAX_INLINE_BYTES: u32 = 64;
/// The same where each byte needs a load of its own.
const MAX_UNALIGNED_BYTES: u32 = 8;

/// Whether a function leaves all memory as it is, `errno` too.
pub(crate) fn writes_nothing(name: &str) -> bool {
    matches!(name, "strlen" | "strnlen" | "strcmp" | "strncmp" | "strchr" | "strrchr" | "strstr")
        || matches!(
            name,
            "strspn" | "strcspn" | "strpbrk" | "memcmp" | "memchr" | "tolower" | "toupper"
        )
        || matches!(
            name,
            "__errno_location" | "__ctype_b_loc" | "__ctype_tolower_loc" | "__ctype_toupper_loc"
        )
        || float_operation(name).is_some()
}

fn never_returns(name: &str) -> bool {
    matches!(
        name,
        "abort"
            | "exit"
            | "_exit"
            | "_Exit"
            | "__assert_fail"
            | "longjmp"
            | "_longjmp"
            | "siglongjmp"
    )
}

fn float_operation(name: &str) -> Option<(Op, Kind)> {
    let (stem, kind) = name.strip_suffix('f').map_or((name, Kind::F64), |stem| (stem, Kind::F32));
    let op = match stem {
        "fabs" => Op::FAbs,
        "floor" => Op::Floor,
        "ceil" => Op::Ceil,
        "trunc" => Op::FTrunc,
        "fmin" => Op::FMin,
        "fmax" => Op::FMax,
        _ => return None,
    };
    Some((op, kind))
}

/// Says whether it changed any call.
pub(crate) fn simplify_library_calls(
    graph: &mut Graph,
    module: &Module,
    machine: &Machine,
) -> bool {
    let mut rewriter = Rewriter::new(graph);
    let mut has_changed = false;
    for call in calls(rewriter.graph, |callee| matches!(callee, Callee::Import(_))) {
        let Op::Call(Callee::Import(id), _) = rewriter.graph.op(call) else { continue };
        if let Some(body) = meaning(rewriter.graph, call, &module.imports()[id], module, machine) {
            substitute(&mut rewriter, call, body);
            has_changed = true;
        }
    }
    has_changed
}

/// A function that does what a call does, if its arguments and its result are as they should be.
fn meaning(
    graph: &Graph,
    call: Node,
    name: &str,
    module: &Module,
    machine: &Machine,
) -> Option<Builder> {
    use Kind::{I32, I64};
    let arguments = &graph.inputs(call)[1..];
    let has_type = |params: &[Kind], result: Kind| {
        arguments.iter().map(|&argument| graph.kind(argument)).eq(params.iter().copied())
            && graph.results(call).all(|(number, value)| (number, graph.kind(value)) == (0, result))
    };
    let small_layout = || {
        // The bytes may have a class, as they may in any call without a prototype.
        let Op::Call(_, signature) = graph.op(call) else { return None };
        if module.passes_classes_to_c
            || graph.signatures[signature].arity == seaway_ir::Arity::Unprototyped
        {
            return None;
        }
        let most =
            if machine.has_unaligned_access { MAX_INLINE_BYTES } else { MAX_UNALIGNED_BYTES };
        let size = u32::try_from(graph.as_int(arguments[2])?).ok()?;
        (size <= most).then_some(Layout { size, align: 1 })
    };
    match name {
        "memcpy" | "memmove" if has_type(&[I64; 3], I64) => {
            Some(copy_body(small_layout()?, machine))
        }
        "memset" if has_type(&[I64, I32, I64], I64) => Some(fill_body(small_layout()?, machine)),
        "abs" if has_type(&[I32], I32) => Some(magnitude(I32)),
        "labs" | "llabs" if has_type(&[I64], I64) => Some(magnitude(I64)),
        _ => {
            let (op, kind) = float_operation(name)?;
            let params = &[kind; 2][..op.inputs().len()];
            has_type(params, kind).then(|| {
                let mut build = Builder::new(&[Type::any(kind); 2][..params.len()], OptLevel::Full);
                let operands: Vec<Node> = (0..params.len()).map(|at| build.param(at)).collect();
                let result = build.op(op, &operands);
                build.ret(&[result]);
                build
            })
        }
    }
}

fn magnitude(kind: Kind) -> Builder {
    let mut build = Builder::new(&[Type::any(kind)], OptLevel::Full);
    let value = build.param(0);
    let zero = build.constant(kind, 0);
    let is_negative = build.lt(value, zero);
    let negation = build.sub(zero, value);
    let result = build.select(is_negative, negation, value);
    build.ret(&[result]);
    build
}

/// Ends the flow after each call that does not return, which makes its block cold. Says whether it did.
pub(crate) fn end_at_dead_ends(graph: &mut Graph, module: &Module) -> bool {
    if graph.signature.convention == Convention::Context {
        return false;
    }
    let is_dead_end = |callee| match callee {
        Callee::Import(id) => never_returns(&module.imports()[id]),
        Callee::Function(id) => {
            let body = &module.functions[id].graph;
            !body.is_empty()
                && body
                    .controls()
                    .iter()
                    .rev()
                    .all(|&node| !matches!(body.op(node), Op::Return | Op::TailCall(..)))
        }
        _ => false,
    };
    let mut has_changed = false;
    for call in calls(graph, is_dead_end) {
        let Some(next) =
            graph.successor(call).filter(|it| !matches!(graph.op(it.user), Op::Trap(_)))
        else {
            continue;
        };
        graph.place_at(call);
        let unreachable = graph.add_control(Op::Region, &[]);
        graph.set_input(next.user, next.index, unreachable);
        graph.add_control(Op::Trap(TrapCode::UNREACHABLE), &[call]);
        has_changed = true;
    }
    has_changed
}
