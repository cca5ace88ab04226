//! The verifier. A graph is well formed if, for all that the start can reach:
//!
//! - no node has a dead input, and each has the inputs and the kind that its row gives it;
//! - a pinned value follows the sort of control node that it must;
//! - a phi has one value for each input of its region;
//! - a branch has its arms, once each; an exit has no successor; any other control node has one;
//! - parameters, returns, arguments and results suit their signatures;
//! - only a function with a context uses it, checks, or calls another that has one;
//! - symbols and slots exist.
//!
//! That definitions dominate their uses is checked where dominators are known: in the optimizer.

use crate::{
    AbiType, Access, Arity, Callee, Convention, Function, Graph, Input, Kind, Module, Node, Op,
    Symbol, TrapCode,
};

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
        verify_graph(name, graph)?;
        if let Some(node) = graph.nodes().find(|&node| !symbol_exists(module, graph.op(node))) {
            return Err(fault(name, graph, node, "names a symbol that does not exist"));
        }
    }
    Ok(())
}

/// Checks all that does not depend on the module.
pub fn verify_graph(name: &str, graph: &Graph) -> Result<(), VerifyError> {
    type Rule = (fn(&Graph, Node) -> bool, &'static str);
    const RULES: [Rule; 6] = [
        (inputs_live, "has a dead input"),
        (inputs_suit, "has the wrong number or kinds of inputs"),
        (follows_suitable_control, "follows the wrong sort of control node"),
        (kind_suits, "is of the wrong kind"),
        (successors_suit, "has the wrong successors"),
        (function_allows, "is not allowed in this function"),
    ];
    if graph.is_empty() {
        return Ok(());
    }
    for node in graph.reading_order() {
        if let Some((_, problem)) = RULES.iter().find(|(holds, _)| !holds(graph, node)) {
            return Err(fault(name, graph, node, problem));
        }
    }
    Ok(())
}

fn fault(name: &str, graph: &Graph, node: Node, problem: &'static str) -> VerifyError {
    VerifyError { function: name.to_owned(), node, op: graph.op(node), problem }
}

fn symbol_exists(module: &Module, op: Op) -> bool {
    match op.symbol() {
        Some(Symbol::Function(id)) => module.functions.is_valid(id),
        Some(Symbol::Import(id)) => module.imports().is_valid(id),
        Some(Symbol::Data(id)) => module.data.is_valid(id),
        None => true,
    }
}

fn inputs_live(graph: &Graph, node: Node) -> bool {
    graph.inputs(node).iter().all(|&input| !graph.op(input).is_dead())
}

fn inputs_suit(graph: &Graph, node: Node) -> bool {
    let mut inputs = graph.inputs(node);
    let mut previous = None;
    for &wanted in graph.op(node).inputs() {
        if wanted == Input::Rest {
            return rest_suits(graph, node, inputs);
        }
        let Some(kind) = inputs.split_off_first().map(|&input| graph.ty(input).kind()) else {
            return false;
        };
        let suits = match wanted {
            Input::Control => kind.is_none(),
            Input::Same => kind == previous,
            _ => kind.is_some_and(|kind| wanted.allows(kind)),
        };
        if !suits {
            return false;
        }
        previous = kind;
    }
    inputs.is_empty()
}

fn rest_suits(graph: &Graph, node: Node, rest: &[Node]) -> bool {
    let mut kinds = rest.iter().map(|&input| graph.ty(input).kind());
    let passed = |passed: &AbiType| Some(passed.kind());
    match graph.op(node) {
        Op::Region => kinds.all(|kind| kind.is_none()),
        Op::Store(access) => kinds.eq([Some(access.kind)]),
        Op::Own(_) => kinds.all(|kind| kind.is_some()),
        Op::Return => kinds.eq(graph.signature.results.iter().map(passed)),
        Op::Atomic(atomic) => kinds.eq(atomic.inputs().map(Some)),
        Op::Call(callee, signature) | Op::TailCall(callee, signature) => {
            let address = (callee == Callee::Indirect).then_some(Some(Kind::I64));
            kinds.eq(address
                .into_iter()
                .chain(graph.signatures[signature].params.iter().map(passed)))
        }
        Op::Lanes(lanes) => kinds.eq(lanes.signature().0.iter().copied().map(Some)),
        _ => {
            rest.len() == graph.inputs(graph.input(node, 0)).len()
                && kinds.all(|kind| kind == graph.ty(node).kind())
        }
    }
}

fn kind_suits(graph: &Graph, node: Node) -> bool {
    let own = graph.ty(node).kind();
    let is_nth =
        |list: &[AbiType], number: u32| list.get(number as usize).map(|it| it.kind()) == own;
    let first = graph.inputs(node).first().copied().unwrap_or(node);
    match (graph.op(node), graph.op(first)) {
        (Op::Param(number), _) => is_nth(&graph.signature.params, number),
        (Op::Result(number), Op::Call(_, signature)) => {
            is_nth(&graph.signatures[signature].results, number)
        }
        (Op::Result(number), Op::VaArg(kind)) => number == 0 && own == Some(kind),
        (Op::Result(number), Op::Atomic(atomic)) => {
            number == 0 && atomic.op.reads() && own == Some(atomic.kind())
        }
        (Op::Result(number), _) => number == 0 && own == Some(Kind::I64),
        (Op::Phi, _) => own.is_some(),
        (Op::Load(access), _) => is_coherent(access) && own == Some(access.kind),
        (Op::Store(access), _) => is_coherent(access),
        (Op::Bitcast(kind), _) => kind.bits() == graph.kind(first).bits() && own == Some(kind),
        (op, _) => own == graph.infer(op, graph.inputs(node)).kind(),
    }
}

fn is_coherent(Access { scalar, kind, .. }: Access) -> bool {
    match kind {
        Kind::I32 => scalar.kind() == Kind::I64 && scalar.bytes() <= 4,
        Kind::Ref => scalar.kind() == Kind::I64 && scalar.bytes() == 8,
        _ => scalar.kind() == kind,
    }
}

fn follows_suitable_control(graph: &Graph, node: Node) -> bool {
    let mut controls = graph.inputs(node).iter().map(|&n| graph.op(n)).filter(|op| op.is_control());
    controls.all(|control| match graph.op(node) {
        Op::Param(_) => control == Op::Start,
        Op::Result(_) => matches!(
            control,
            Op::Call(..) | Op::Atomic(_) | Op::Scan(_) | Op::Alloca | Op::VaArg(_) | Op::Own(_)
        ),
        Op::Phi => control == Op::Region,
        Op::Arm(_) => control.is_branch(),
        _ => !control.is_branch() && !control.is_exit(),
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
        op => !op.is_control() || successors() == usize::from(!op.is_exit()),
    }
}

fn function_allows(graph: &Graph, node: Node) -> bool {
    let has_context = graph.signature.convention == Convention::Context;
    let is_code = |TrapCode(code)| (1..=TrapCode::MAX).contains(&code);
    match graph.op(node) {
        Op::Context => has_context,
        Op::Check(code) => has_context && is_code(code),
        Op::Trap(code) => is_code(code),
        Op::Call(_, id) => has_context || graph.signatures[id].convention == Convention::C,
        Op::TailCall(_, id) => !has_context && graph.signatures[id].convention == Convention::C,
        Op::VaStart => matches!(graph.signature.arity, Arity::Variadic(_)),
        Op::Slot(slot) => graph.slots.is_valid(slot),
        _ => true,
    }
}
