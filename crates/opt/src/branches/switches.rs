//! Turns a chain of tests of one value against constants into a switch.

use rustc_hash::FxHashSet;
use seaway_ir::{Case, Graph, Hint, Node, Op};

/// A shorter chain is as quick as a jump through a table.
const MIN_CASES: usize = 5;

/// One link of a chain.
struct Test {
    branch: Node,
    value: Node,
    constant: i64,
    when_equal: Node,
    otherwise: Node,
}

/// Says whether it did, and the graph must be pruned.
pub(crate) fn chains_to_switches(graph: &mut Graph) -> bool {
    let mut has_changed = false;
    let is_test = |&node: &Node| matches!(graph.op(node), Op::If(_));
    for node in graph.controls().iter().copied().filter(is_test).collect::<Vec<_>>() {
        let Some(first) = test(graph, node).filter(|first| next(graph, first).is_some()) else {
            continue;
        };
        let control = graph.input(node, 0);
        let is_later_link = matches!(graph.op(control), Op::Arm(_))
            && test(graph, graph.input(control, 0))
                .and_then(|before| next(graph, &before))
                .is_some_and(|after| after.branch == node);
        if is_later_link {
            continue;
        }
        let mut seen = FxHashSet::default();
        let links = std::iter::successors(Some(first), |link| next(graph, link));
        let chain: Vec<Test> = links.take_while(|link| seen.insert(link.constant)).collect();
        if chain.len() >= MIN_CASES {
            replace(graph, &chain);
            has_changed = true;
        }
    }
    has_changed
}

fn test(graph: &Graph, branch: Node) -> Option<Test> {
    let condition =
        matches!(graph.op(branch), Op::If(Hint::Even)).then(|| graph.input(branch, 1))?;
    let (value, constant, equal_arm) = match (
        graph.as_binary_with_int(condition, Op::Eq),
        graph.as_binary_with_int(condition, Op::Ne),
    ) {
        (Some((value, constant)), _) => (value, constant, 0),
        (_, Some((value, constant))) => (value, constant, 1),
        _ if graph.op(condition).compares_ints() => return None,
        _ => (condition, 0, 1),
    };
    let arms = graph.arms(branch);
    Some(Test {
        branch,
        value,
        constant,
        when_equal: arms[equal_arm],
        otherwise: arms[1 - equal_arm],
    })
}

fn next(graph: &Graph, link: &Test) -> Option<Test> {
    let only_user =
        graph.users(link.otherwise).next().filter(|_| graph.use_count(link.otherwise) == 1)?;
    test(graph, only_user).filter(|next| next.value == link.value)
}

fn replace(graph: &mut Graph, chain: &[Test]) {
    let (first, last) = (&chain[0], &chain[chain.len() - 1]);
    let mut cases: Vec<Case> = (1..)
        .zip(chain)
        .map(|(arm, link)| Case { lo: link.constant, hi: link.constant, arm })
        .collect();
    cases.sort_unstable_by_key(|case| case.lo);
    let cases = graph.cases.push(cases);
    graph.current_line = graph.line(first.branch);
    let switch = graph.add_control(Op::Switch(cases), &[graph.input(first.branch, 0), first.value]);
    for (number, arm) in
        (0..).zip([last.otherwise].into_iter().chain(chain.iter().map(|link| link.when_equal)))
    {
        graph.set_op(arm, Op::Arm(number));
        graph.set_inputs(arm, &[switch]);
    }
    chain[..chain.len() - 1].iter().for_each(|link| graph.remove(link.otherwise));
    chain.iter().for_each(|link| graph.remove(link.branch));
}
