//! Holds the pure rules against evaluation, on random expressions.

use rustc_hash::FxHashSet;

use super::{Subject, table};
use crate::{Graph, Kind, Node, Op, Scalar, Type, evaluate};

const CONSTANTS: [i64; 12] = [0, 0, 1, 1, -1, 2, 8, 63, 64, 255, i64::MIN, i64::MAX];

fn value(graph: &Graph, node: Node, params: [i64; 2]) -> u64 {
    let input = |index| graph.inputs(node).get(index).map_or(0, |&n| value(graph, n, params));
    match graph.op(node) {
        Op::Param(index) => params[index as usize] as u64,
        Op::Int(constant) => constant as u64,
        Op::Select => input(if input(0) != 0 { 1 } else { 2 }),
        op => evaluate(op, input(0), input(1)).unwrap(),
    }
}

fn integer_operations() -> Vec<Op> {
    let on_ints = |op: &Op| matches!(op.signature(), Some(([Kind::Int, ..], Kind::Int)));
    let plain = Op::PLAIN.iter().map(|&(op, _)| op).filter(on_ints);
    plain.chain([Op::Select, Op::Extend(Scalar::U8), Op::Extend(Scalar::I16)]).collect()
}

#[test]
fn every_integer_rule_keeps_the_value() {
    let mut random = fastrand::Rng::with_seed(3);
    let operations = integer_operations();
    let mut unused: FxHashSet<_> = operations
        .iter()
        .filter_map(|&op| table(op))
        .flat_map(|table| table.names)
        .copied()
        .collect();
    for _ in 0..150_000 {
        let mut graph = Graph::with_capacity(0);
        let mut pool: Vec<Node> =
            (0..2).map(|index| graph.add_typed(Op::Param(index), &[], Type::INT)).collect();
        pool.push(graph.int(random.choice(CONSTANTS).unwrap()));
        pool.push(graph.int(random.choice(CONSTANTS).unwrap()));
        let mut few = [(); 3].map(|()| *random.choice(&operations).unwrap());
        if random.u8(..20) == 0 {
            few = [Op::Div, Op::Mul, Op::Sub];
        }
        for _ in 0..6 {
            let op = random.choice(few).unwrap();
            let count = op.signature().map_or(3, |(inputs, _)| inputs.len());
            let inputs: Vec<_> = (0..count).map(|_| *random.choice(&pool).unwrap()).collect();
            let (a, b) = (inputs[0], inputs[1.min(count - 1)]);
            let subject = Subject { op, inputs: &inputs, a, b, k: graph.as_int(b) };
            let rule = table(op).and_then(|table| Some((table.apply)(&mut graph, &subject)?.0));
            unused.remove(rule.unwrap_or_default());

            let (plain, simple) = (graph.add(op, &inputs), graph.make(op, &inputs));
            let special = random.choice(CONSTANTS).unwrap();
            for params in [[random.i64(..), special], [special, random.i64(-9..9)]] {
                let results = [plain, simple].map(|node| value(&graph, node, params));
                assert_eq!(results[0], results[1], "{rule:?} on {params:?}");
            }
            pool.push(simple);
        }
    }
    assert!(unused.is_empty(), "never applied: {unused:?}");
}
