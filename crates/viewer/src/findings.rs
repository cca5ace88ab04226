//! What a pass did, in words about the source. It is read off the graphs before and after, so no
//! pass has to keep an account that could be wrong.

use std::collections::BTreeMap;

use seaway_ir::{Graph, Module, Node, Op, Pass, Position, Symbol};
use seaway_opt::{Cfg, Loop};

/// A source line, and what happened there.
pub(crate) type Finding = (u32, String);

/// What a step of the journal is for.
pub(crate) fn purpose(name: &str) -> &'static str {
    match name {
        "build" => "The front end's graph, simplified by rules as it was made.",
        "reuse-objects" => "An object that only one field refers to is overwritten in place.",
        "record-roots" => "References that live across a call are shown to the collector.",
        "lower" => "Operations and addresses become those that the machine has.",
        _ => seaway_opt::Pass::NAMES
            .iter()
            .find(|row| row.1 == name)
            .map_or("", |row| row.0.purpose()),
    }
}

pub(crate) fn findings(module: &Module, before: &Graph, pass: &Pass) -> Vec<Finding> {
    let cfgs = [before, &pass.graph].map(Cfg::new);
    let mut found = vanished(module, before, pass);
    found.extend(hoisted(before, &pass.graph, &cfgs));
    if pass.name == "version-loops" {
        found.extend(copied_loops(before, &pass.graph, &cfgs));
    }
    found.sort();
    found.dedup();
    found
}

/// What there is less of at a position than before. A rule may have made the same thing anew.
fn vanished(module: &Module, before: &Graph, pass: &Pass) -> Vec<Finding> {
    let name = |symbol| match symbol {
        Symbol::Function(id) => &module.functions[id].name,
        Symbol::Import(id) => &module.imports()[id],
        Symbol::Data(id) => &module.data[id].name,
    };
    let words = |op: Op, position: Position| {
        Some(match (op, pass.name) {
            (Op::Check(_), _) => match module.conditions.get(&position) {
                Some(condition) => format!("check removed: `{condition}`"),
                None => "check removed".into(),
            },
            (Op::Call(..), "inline") => format!("`{}` inlined", name(op.symbol()?)),
            (Op::Call(..), "tail-calls") => "call became a loop".into(),
            (Op::Call(..), "library-calls" | "lower") => {
                format!("`{}` done in place", name(op.symbol()?))
            }
            (Op::Call(..), _) => format!("call of `{}` removed", name(op.symbol()?)),
            (Op::If(_), "selects") => "branch became a select".into(),
            (Op::If(_), "switches") => "branch became a case of a switch".into(),
            (Op::If(_), _) => "branch removed".into(),
            (Op::Load(_), _) => "load removed".into(),
            (Op::Store(_), _) => "store removed".into(),
            _ => return None,
        })
    };
    let mut counts = BTreeMap::<Finding, i64>::new();
    for (graph, step) in [(before, 1), (&pass.graph, -1)] {
        for node in graph.reading_order() {
            let position = graph.position(node);
            if let Some(words) = words(graph.op(node), position).filter(|_| position.line != 0) {
                *counts.entry((position.line, words)).or_default() += step;
            }
        }
    }
    let worded = |((line, words), count): (Finding, i64)| match count {
        ..1 => None,
        1 => Some((line, words)),
        _ => Some((line, format!("{words}, {count} times"))),
    };
    counts.into_iter().filter_map(worded).collect()
}

fn hoisted(before: &Graph, after: &Graph, [old, new]: &[Cfg; 2]) -> Vec<Finding> {
    let depth = |graph: &Graph, cfg: &Cfg, load| cfg.depth(cfg.block_of(graph.input(load, 0)));
    let mut was = vec![0; before.capacity()];
    let is_load = |graph: &Graph, node| matches!(graph.op(node), Op::Load(_));
    for load in before.reading_order().into_iter().filter(|&node| is_load(before, node)) {
        was[load.number()] = depth(before, old, load);
    }
    let has_left = |&node: &Node| {
        is_load(after, node)
            && was.get(node.number()).is_some_and(|&was| was > depth(after, new, node))
    };
    let loads = after.reading_order().into_iter().filter(has_left);
    loads.map(|load| (after.line(load), "load moved out of its loop".into())).collect()
}

fn copied_loops(before: &Graph, after: &Graph, [old, new]: &[Cfg; 2]) -> Vec<Finding> {
    let line = |graph: &Graph, cfg: &Cfg, id: Loop| graph.line(cfg.tail(cfg.loops[id].header));
    let controls =
        |id: Loop| new.loops[id].blocks().flat_map(|block| new.controls_of(block)).copied();
    let heads = Vec::from_iter(new.loops.values().map(|info| new.head(info.header)));
    let is_gone = |&id: &Loop| !heads.contains(&old.head(old.loops[id].header));
    let unrolled = old
        .loops
        .keys()
        .filter(is_gone)
        .map(|id| (line(before, old, id), "loop unrolled whole".into()));
    let copies =
        new.loops.keys().filter(|id| heads[id.as_u32() as usize].number() >= before.capacity());
    let copied = copies.map(|id| {
        let pinned = controls(id).flat_map(|control| after.users(control));
        let lanes = |node: Node| {
            if let Op::Lanes(lanes) = after.op(node) { Some(lanes.count()) } else { None }
        };
        let lanes = pinned.flat_map(|node| after.inputs(node)).find_map(|&input| lanes(input));
        let words = match lanes {
            Some(count) => format!("loop vectorized, {count} lanes"),
            None => "loop copied, with its checks done once before it".into(),
        };
        (line(after, new, id), words)
    });
    unrolled.chain(copied).collect()
}
