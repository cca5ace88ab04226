//! Holds the pure rules against evaluation, on random expressions.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::{Subject, table};
use crate::{Graph, Input, Kind, Node, Op, Scalar, Type, evaluate};

const CONSTANTS: [i64; 16] =
    [0, 0, 1, 1, -1, 2, 8, 16, 32, 63, 64, 255, 0xffff_ffff, 1 << 31, i64::MIN, i64::MAX];

/// There is none if a division faults.
fn value(graph: &Graph, node: Node, params: [i64; 2]) -> Option<u64> {
    let input = |at| graph.inputs(node).get(at).map_or(Some(0), |&n| value(graph, n, params));
    match graph.op(node) {
        Op::Param(index) => Some(graph.kind(node).wrap(params[index as usize]) as u64),
        Op::Int(_, constant) => Some(constant as u64),
        Op::Float(_, bits) => Some(bits),
        Op::Select => Some([input(1)?, input(2)?][usize::from(input(0)? == 0)]),
        op => evaluate(op, graph.kind(graph.input(node, 0)), input(0)?, input(1)?),
    }
}

fn operands(graph: &Graph, op: Op, pool: &[Node], random: &mut Rng) -> Option<Vec<Node>> {
    let mut chosen: Vec<Node> = Vec::new();
    for &input in op.inputs() {
        let suits = |&node: &Node| match (op, input) {
            (Op::Bitcast(kind), _) => graph.kind(node).bits() == kind.bits(),
            (_, Input::Same) => graph.kind(node) == graph.kind(chosen[chosen.len() - 1]),
            _ => input.allows(graph.kind(node)),
        };
        chosen.push(random.choice(pool.iter().copied().filter(suits).collect::<Vec<_>>())?);
    }
    Some(chosen)
}

#[test]
fn every_integer_rule_keeps_the_value() {
    use Op::*;
    let mut random = Rng::with_seed(3);
    let on_ints =
        |op: &Op| op.is_floating() && op.inputs().first().is_some_and(|it| *it != Input::Float);
    let mut operations: Vec<Op> = Op::plain().filter(on_ints).collect();
    operations.retain(|op| !matches!(op, Narrow | Widen));
    operations.extend([
        Extend(Scalar::U8),
        Extend(Scalar::I16),
        Bitcast(Kind::F64),
        Bitcast(Kind::I64),
    ]);
    let tables = operations.iter().filter_map(|&op| table(op));
    let mut unused: FxHashSet<_> = tables.flat_map(|table| table.names).copied().collect();
    // Shapes that chance would hardly ever put together.
    let themes =
        [[Div, Mul, Sub], [Shl, Shr, Or], [And, Add, SignExtend], [ZeroExtend, Sub, Truncate]];
    for _ in 0..400_000 {
        let mut graph = Graph::with_capacity(0);
        let mut kind = random.choice([Kind::I32, Kind::I64]).unwrap();
        let mut pool = Vec::new();
        for index in 0..2 {
            pool.push(graph.add_typed(Param(index), &[], Type::any(kind)));
            pool.push(graph.constant(kind, random.choice(CONSTANTS).unwrap() as u64));
            if random.u8(..4) == 0 {
                kind = Kind::I64;
            }
        }
        let mut few = [(); 3].map(|()| *random.choice(&operations).unwrap());
        if random.u8(..4) == 0 {
            few = random.choice(themes).unwrap();
        }
        for _ in 0..7 {
            let op = random.choice(few).unwrap();
            let Some(inputs) = operands(&graph, op, &pool, &mut random) else { continue };
            let subject = Subject::new(&graph, op, &inputs);
            let rule = table(op).and_then(|table| Some((table.apply)(&mut graph, &subject)?.0));
            unused.remove(rule.unwrap_or_default());
            let plain = graph.add(op, &inputs);
            let simple = graph.make(op, &inputs);
            assert_eq!(graph.kind(plain), graph.kind(simple), "{rule:?}");
            let special = random.choice(CONSTANTS).unwrap();
            for params in [[random.i64(..), special], [special, random.i64(-9..9)]] {
                if let Some(expected) = value(&graph, plain, params) {
                    assert_eq!(
                        value(&graph, simple, params),
                        Some(expected),
                        "{rule:?} on {params:?}"
                    );
                }
            }
            pool.push(simple);
        }
    }
    assert!(unused.is_empty(), "never applied: {unused:?}");
}
