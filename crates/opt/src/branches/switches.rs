//! Turns a tree of comparisons of one value with constants into a switch.

use rustc_hash::FxHashMap;
use seaway_ir::{Case, Graph, Hint, Node, Op, Range};
use smallvec::{SmallVec, smallvec};

/// A tree with fewer tests is as quick as a jump through a table.
const MIN_TESTS: usize = 5;
/// How many empty joins are followed to see where an arm leads.
const MAX_HOPS: usize = 256;

/// Closed intervals of signed values, in order.
type Values = SmallVec<[(i64, i64); 2]>;

/// A branch that compares a value with a constant.
struct Test {
    value: Node,
    op: Op,
    constant: i64,
    /// Whether it takes its first arm if the comparison fails.
    is_negated: bool,
}

/// Says whether it did, and the graph must be pruned.
pub(crate) fn trees_to_switches(graph: &mut Graph) -> bool {
    let mut has_changed = false;
    for at in 0..graph.controls().len() {
        let root = graph.controls()[at];
        let Some(Test { value, .. }) = test(graph, root) else { continue };
        let tests_same = |branch| test(graph, branch).is_some_and(|it| it.value == value);
        let above = graph.input(root, 0);
        let is_inner = || {
            matches!(graph.op(above), Op::Arm(_))
                && graph.use_count(above) == 1
                && tests_same(graph.input(above, 0))
        };
        let has_inner =
            || graph.users(root).filter_map(|arm| sole_user(graph, arm)).any(tests_same);
        if graph.use_count(value) < MIN_TESTS || !has_inner() || is_inner() {
            continue;
        }
        let (inner, leaves) = walk(graph, root, value);
        if leaves.len() > MIN_TESTS {
            replace(graph, root, value, leaves);
            inner.into_iter().for_each(|node| graph.remove(node));
            has_changed = true;
        }
    }
    has_changed
}

fn test(graph: &Graph, branch: Node) -> Option<Test> {
    let (Op::If(Hint::Even), &[_, condition]) = (graph.op(branch), graph.inputs(branch)) else {
        return None;
    };
    let (op, value, constant, is_negated) = match (graph.op(condition), graph.inputs(condition)) {
        (op, &[a, b]) if op.compares_ints() => match graph.as_int(b) {
            Some(constant) => (op, a, constant, false),
            None => (op.opposite()?, b, graph.as_int(a)?, true),
        },
        _ => (Op::Ne, condition, 0, false),
    };
    graph.kind(value).is_int().then_some(Test { value, op, constant, is_negated })
}

impl Test {
    /// The values for which it takes its first arm.
    fn holds_for(&self, all: Range) -> Values {
        let Self { op, constant, is_negated, .. } = *self;
        let last = i128::from(constant) - i128::from(matches!(op, Op::Lt | Op::Below));
        let interval = |lo: i64, hi: i128| (i128::from(lo) <= hi).then_some((lo, hi as i64));
        let values: Values = match op {
            Op::Eq | Op::Ne => smallvec![(constant, constant)],
            Op::Lt | Op::Le => interval(all.lo, last).into_iter().collect(),
            _ if constant >= 0 => interval(0, last).into_iter().collect(),
            _ => interval(all.lo, last).into_iter().chain([(0, all.hi)]).collect(),
        };
        let is_inverse = (op == Op::Ne) != is_negated;
        if is_inverse { split(&[(all.lo, all.hi)], &values).1 } else { values }
    }
}

fn sole_user(graph: &Graph, node: Node) -> Option<Node> {
    graph.users(node).next().filter(|_| graph.use_count(node) == 1)
}

/// Those of some values that are in a set, and those that are not.
fn split(values: &[(i64, i64)], set: &[(i64, i64)]) -> (Values, Values) {
    let mut inside = Values::new();
    let mut outside = Values::new();
    for &(lo, hi) in values {
        let mut rest = Some(lo);
        for &(first, last) in set.iter().filter(|&&(first, last)| first <= hi && lo <= last) {
            outside.extend(rest.filter(|&next| next < first).map(|next| (next, first - 1)));
            inside.push((first.max(lo), last.min(hi)));
            rest = (last < hi).then(|| last + 1);
        }
        outside.extend(rest.map(|next| (next, hi)));
    }
    (inside, outside)
}

/// The branches and arms inside a tree, and the arms that leave it, each with its values.
fn walk(graph: &Graph, root: Node, value: Node) -> (Vec<Node>, Vec<(Node, Values)>) {
    let all = graph.kind(value).range();
    let mut pending: Vec<(Node, Values)> = vec![(root, smallvec![(all.lo, all.hi)])];
    let mut inner = Vec::new();
    let mut leaves = Vec::new();
    while let Some((node, values)) = pending.pop() {
        let branch = if node == root { Some(root) } else { sole_user(graph, node) };
        match branch.and_then(|it| Some((it, test(graph, it).filter(|test| test.value == value)?)))
        {
            Some((branch, test)) => {
                let (inside, outside) = split(&values, &test.holds_for(all));
                pending.extend(graph.arms(branch).into_iter().zip([inside, outside]).rev());
                inner.extend([node, branch]);
            }
            None => leaves.push((node, values)),
        }
    }
    (inner, leaves)
}

/// What tells apart the places that arms lead to: the first node that does something or has phis,
/// and what those get.
fn destination(graph: &Graph, mut control: Node) -> Vec<Node> {
    for _ in 0..MAX_HOPS {
        let edge = graph.uses(control).next().filter(|_| graph.use_count(control) == 1);
        let Some(edge) = edge.filter(|edge| graph.op(edge.user) == Op::Region) else { break };
        control = edge.user;
        if graph.use_count(control) > 1 {
            let inputs = graph.phis(control).map(|phi| graph.input(phi, edge.index + 1));
            return [control].into_iter().chain(inputs).collect();
        }
    }
    vec![control]
}

fn replace(graph: &mut Graph, root: Node, value: Node, leaves: Vec<(Node, Values)>) {
    let mut arms: Vec<(Node, Values)> = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut unreachable = Vec::new();
    for (arm, values) in leaves {
        let number = (!values.is_empty())
            .then(|| *numbers.entry(destination(graph, arm)).or_insert(arms.len()));
        match number {
            Some(number) if number == arms.len() => arms.push((arm, values)),
            _ => {
                number.inspect(|&number| arms[number].1.extend(values));
                unreachable.push(arm);
            }
        }
    }
    let count = |values: &Values| {
        values.iter().map(|&(lo, hi)| u128::from(hi.abs_diff(lo)) + 1).sum::<u128>()
    };
    let default = (0..arms.len()).max_by_key(|&at| count(&arms[at].1)).unwrap_or(0);
    arms[..=default].rotate_right(1);
    let mut cases: Vec<Case> = Vec::new();
    for (arm, (_, values)) in (0..).zip(&arms).skip(1) {
        cases.extend(values.iter().map(|&(lo, hi)| Case { lo, hi, arm }));
    }
    let cases = graph.cases.push(Case::sorted(cases));
    graph.place_at(root);
    let switch = graph.add_control(Op::Switch(cases), &[graph.input(root, 0), value]);
    for (number, (arm, _)) in (0..).zip(arms) {
        graph.set_op(arm, Op::Arm(number));
        graph.set_inputs(arm, &[switch]);
    }
    for arm in unreachable {
        graph.set_op(arm, Op::Region);
        graph.set_inputs(arm, &[]);
    }
}
