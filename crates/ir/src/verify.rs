//! The verifier. A graph is well formed if, for all that the start can reach:
//!
//! - no node has a dead input, and each has the number and kinds of inputs that its operation needs;
//! - a pinned value follows the sort of control node that it must;
//! - a phi has one value for each input of its region;
//! - a branch has its arms, once each; an exit has no successor; any other control node has one;
//! - symbols exist, and a direct call's arguments suit the callee.
//!
//! That definitions dominate their uses is checked where dominators are known: by the scheduler.

use crate::{Callee, Function, Graph, Kind, Module, Node, Op, Symbol};

/// The first fault that the verifier found.
#[derive(Debug, thiserror::Error)]
#[error("in {function}, {node} ({op:?}) {problem}")]
pub struct VerifyError {
    function: String,
    node: Node,
    op: Op,
    problem: &'static str,
}

/// Checks that every function of a module is well formed.
pub fn verify(module: &Module) -> Result<(), VerifyError> {
    for Function { name, graph, .. } in module.functions.values() {
        if graph.is_empty() {
            continue;
        }
        for node in graph.reading_order() {
            check(module, graph, node).map_err(|problem| VerifyError {
                function: name.clone(),
                node,
                op: graph.op(node),
                problem,
            })?;
        }
    }
    Ok(())
}

fn check(module: &Module, graph: &Graph, node: Node) -> Result<(), &'static str> {
    let ensure = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
    let inputs = graph.inputs(node);
    ensure(!inputs.iter().any(|&input| graph.op(input).is_dead()), "has a dead input")?;
    ensure(symbol_exists(module, graph.op(node)), "names a symbol that does not exist")?;
    ensure(inputs_suit(module, graph, node), "has the wrong number or kinds of inputs")?;
    ensure(follows_suitable_control(graph, node), "follows the wrong sort of control node")?;
    ensure(successors_suit(graph, node), "has the wrong successors")
}

fn symbol_exists(module: &Module, op: Op) -> bool {
    match op.symbol() {
        Some(Symbol::Function(id)) => module.functions.is_valid(id),
        Some(Symbol::Import(id)) => module.imports.is_valid(id),
        Some(Symbol::Data(id)) => module.data.is_valid(id),
        None => true,
    }
}

fn inputs_suit(module: &Module, graph: &Graph, node: Node) -> bool {
    const INT: Option<Kind> = Some(Kind::Int);
    let (op, own) = (graph.op(node), graph.ty(node).kind());
    let kinds: Vec<_> = graph.inputs(node).iter().map(|&input| graph.ty(input).kind()).collect();
    if let Some((operands, _)) = op.signature() {
        return kinds.into_iter().eq(operands.iter().copied().map(Some));
    }
    match (op, &kinds[..]) {
        (Op::Start, []) | (Op::Arm(_) | Op::Trap(_) | Op::Result(_), [None]) => true,
        (Op::Param(index), [None]) => {
            graph.params.get(index as usize).map(|ty| ty.kind()) == Some(own)
        }
        (Op::Region, all) => all.iter().all(Option::is_none),
        (Op::If(_) | Op::Switch(_), [None, INT]) => true,
        (Op::Check(_) | Op::Scan(_) | Op::Load(_), [None, INT, INT]) => true,
        (Op::Store(access), [None, INT, INT, value]) => *value == Some(access.scalar.kind()),
        (Op::Call(Callee::Function(id) | Callee::Allocator(id)), [None, arguments @ ..]) => module
            .functions[id]
            .graph
            .params
            .iter()
            .map(|ty| ty.kind())
            .eq(arguments.iter().copied()),
        (Op::Call(Callee::Import(_)), [None, rest @ ..])
        | (Op::Call(_), [None, INT, rest @ ..]) => rest.iter().all(Option::is_some),
        (Op::Return, [None, results @ ..]) => results.len() <= 2 && !results.contains(&None),
        (Op::Phi, [None, values @ ..]) => {
            values.len() == graph.inputs(graph.input(node, 0)).len()
                && values.iter().all(|&kind| kind == own)
        }
        (Op::Select, [INT, INT, INT]) => true,
        (_, inputs) => op.is_constant() && inputs.is_empty(),
    }
}

fn follows_suitable_control(graph: &Graph, node: Node) -> bool {
    let mut controls = graph.inputs(node).iter().map(|&n| graph.op(n)).filter(|op| op.is_control());
    controls.all(|control| match graph.op(node) {
        Op::Param(_) => control == Op::Start,
        Op::Result(number) => number < 2 && matches!(control, Op::Call(_) | Op::Scan(_)),
        Op::Phi => control == Op::Region,
        Op::Arm(_) => control.is_branch(),
        _ => !control.is_branch() && !matches!(control, Op::Return | Op::Trap(_)),
    })
}

fn successors_suit(graph: &Graph, node: Node) -> bool {
    let has_arms =
        |count: u32| graph.arms(node).iter().map(|&arm| graph.op(arm)).eq((0..count).map(Op::Arm));
    let successors = || graph.users(node).filter(|&user| graph.op(user).is_control()).count();
    match graph.op(node) {
        Op::If(_) => has_arms(2),
        Op::Switch(cases) => {
            let cases = &graph.cases[cases];
            cases.iter().all(|case| case.lo <= case.hi)
                && cases.is_sorted_by(|a, b| a.hi < b.lo)
                && has_arms(cases.iter().map(|case| case.arm).max().unwrap_or(0) + 1)
        }
        Op::Return | Op::Trap(_) => successors() == 0,
        op => !op.is_control() || successors() == 1,
    }
}
