//! Holds a graph to the verifier after each pass, in builds with debug assertions. It adds the
//! rule that the verifier cannot check: every definition dominates its uses.

use seaway_ir::{Function, Graph, Module, Node, Op};

use crate::{Cfg, Values};

/// Holds the functions that a front end has built, and that are needed, to the verifier.
pub fn check_module(module: &Module) {
    if cfg!(debug_assertions) {
        for id in crate::reachable_functions(module) {
            let Function { name, graph, .. } = &module.functions[id];
            assert_eq!(seaway_ir::verify_graph(name, graph).map_err(|it| it.to_string()), Ok(()));
        }
    }
}

/// Notes the end of a pass, after which the graph can be scheduled.
pub fn end_pass(graph: &mut Graph, function: &str, pass: &'static str) {
    graph.end_pass(pass);
    if cfg!(debug_assertions) {
        let outcome = seaway_ir::verify_graph(function, graph).map_err(|error| error.to_string());
        let outcome = outcome.and_then(|()| match use_before_definition(graph) {
            Some(node) => Err(format!("in {function}, {node} uses a value that may not exist yet")),
            None => Ok(()),
        });
        assert_eq!(outcome, Ok(()), "after `{pass}`");
    }
}

fn use_before_definition(graph: &Graph) -> Option<Node> {
    let cfg = Cfg::new(graph);
    let values = Values::new(graph, &cfg);
    let is_ready = |value: Node, position: u32| {
        let place = values.place(value);
        place <= position && cfg.dominates(cfg.block_at(place), cfg.block_at(position))
    };
    graph.reading_order().into_iter().find(|&node| {
        let inputs = graph.inputs(node);
        match graph.op(node) {
            Op::Start | Op::Region => false,
            Op::Phi => {
                let mut edges = inputs[1..].iter().zip(graph.inputs(inputs[0]));
                edges.any(|(&value, &from)| !is_ready(value, cfg.position(from)))
            }
            op if op.is_floating() => {
                inputs.iter().any(|&input| !is_ready(input, values.place(node)))
            }
            _ => inputs[1..].iter().any(|&input| !is_ready(input, cfg.position(inputs[0]))),
        }
    })
}
