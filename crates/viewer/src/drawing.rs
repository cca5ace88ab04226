//! One state of a graph as boxes, paths and loop frames.
//!
//! A value is drawn where the scheduler would put it, so the picture reads like the program.
//! Constants stand in the labels of their users.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use seaway_ir::{Graph, Names, Node, Op};
use seaway_opt::Schedule;
use serde_json::{Value, json};

use crate::label::Label;
use crate::layout::{Cache, Item, Layout, Point, Rectangle};

/// No larger graph is drawn.
const MAX_NODES: usize = 20_000;
/// No room is made for the edge of a value that is used more than this many nodes later.
const MAX_REACH: usize = 12;

struct Edge {
    from: Node,
    to: Node,
    kind: &'static str,
    /// The loop that a control edge goes back to the top of.
    closes: Option<Item>,
    /// Whether the layout makes room for it. Values from afar take the direct way.
    is_routed: bool,
}

/// The drawing, or null if the graph is too large.
pub(crate) fn draw(graph: &Graph, names: &Names<'_>, cache: &mut Cache) -> Value {
    let schedule = Schedule::new(graph);
    let cfg = &schedule.cfg;
    if cfg.order().map(|block| schedule.nodes(block).len()).sum::<usize>() > MAX_NODES {
        return Value::Null;
    }

    let mut layout = Layout::default();
    let mut frames: Vec<Item> = Vec::new();
    let mut boxes = Vec::new();
    let mut places = FxHashMap::default();
    for (block, info) in &cfg.blocks {
        let frame_of = |frames: &[Item], id: Option<seaway_opt::Loop>| {
            id.map_or(Layout::ROOT, |id| frames[id.as_u32() as usize])
        };
        if let Some(id) = cfg.loop_headed_by(block) {
            frames.push(layout.add_frame(frame_of(&frames, cfg.loops[id].parent)));
        }
        let group = layout.add_group(frame_of(&frames, info.in_loop));
        for &node in schedule.nodes(block) {
            let label = Label::new(graph, node, names);
            places.insert(node, (layout.add_box(group, label.size), block));
            boxes.push((node, label));
        }
    }

    let mut edges = Vec::new();
    for &(to, _) in &boxes {
        for (index, &from) in graph.inputs(to).iter().enumerate() {
            let Some(&(_, source)) = places.get(&from) else { continue };
            let op = graph.op(to);
            let target = places[&to].1;
            let is_back = op == Op::Region && source >= target;
            let closed =
                cfg.loop_headed_by(target).filter(|&id| is_back && cfg.loops[id].contains(source));
            let kind = edge_kind(graph.op(from), op);
            edges.push(Edge {
                from,
                to,
                kind,
                closes: closed.map(|id| frames[id.as_u32() as usize]),
                is_routed: match op {
                    Op::Region | Op::Arm(_) => !is_back,
                    Op::Phi => index == 0,
                    _ if op.is_control() && index == 0 => true,
                    _ => source == target && places[&to].0.abs_diff(places[&from].0) <= MAX_REACH,
                },
            });
        }
    }
    for edge in &edges {
        match edge.closes {
            Some(frame) => layout.lead_out(places[&edge.from].0, frame),
            None if edge.is_routed => layout.connect(
                places[&edge.from].0,
                places[&edge.to].0,
                graph.op(edge.from).is_control() && graph.op(edge.to).is_control(),
            ),
            None => {}
        }
    }
    layout.arrange(cache);

    let corners = |item| {
        let Rectangle { x, y, width, height } = layout.rectangle(item);
        [x, y, width, height]
    };
    let node = |(node, label): &(Node, Label)| {
        let kind = node_kind(graph.op(*node));
        let line = graph.line(*node);
        json!([
            node.as_u32(),
            kind,
            label.text,
            label.ty,
            line,
            label.shown,
            corners(places[node].0)
        ])
    };
    let edge = |edge: &Edge| {
        let path = path(&layout, edge, places[&edge.from].0, places[&edge.to].0);
        let is_far = !edge.is_routed && edge.kind != "control";
        json!([edge.from.as_u32(), edge.to.as_u32(), edge.kind, is_far, path])
    };
    json!({
        "size": corners(Layout::ROOT)[2..],
        "loops": frames.iter().copied().map(corners).collect::<Vec<_>>(),
        "nodes": boxes.iter().map(node).collect::<Vec<_>>(),
        "edges": edges.iter().map(edge).collect::<Vec<_>>(),
    })
}

fn node_kind(op: Op) -> &'static str {
    match op {
        Op::Load(_) | Op::Store(_) => "memory",
        Op::Phi => "phi",
        _ if op.is_control() => "control",
        _ => "data",
    }
}

/// Memory travels with control: its edges are those into a load, and from a store to the next writer.
fn edge_kind(from: Op, to: Op) -> &'static str {
    match (from, to) {
        _ if !from.is_control() => "data",
        (_, Op::Load(_)) => "memory",
        (_, Op::Phi) => "pin",
        _ if !to.is_control() => "data",
        (Op::Store(_), Op::Store(_) | Op::Call(..)) => "memory",
        _ => "control",
    }
}

/// An edge as the `d` of an SVG path.
fn path(layout: &Layout, edge: &Edge, from: Item, to: Item) -> String {
    let start = layout.rectangle(from).bottom();
    let end = layout.rectangle(to);
    let mut points = vec![start];
    let mut rest = String::new();
    if let Some(item) = edge.closes {
        // Down to the frame's floor, and up its left side.
        let frame = layout.rectangle(item);
        points.extend(layout.way(from, item));
        let left = frame.x + 7;
        let floor = frame.y + frame.height - 7;
        rest = format!("V{floor}H{left}V{}H{}", end.y + end.height / 2, end.x);
    } else {
        points.extend(edge.is_routed.then(|| layout.way(from, to)).into_iter().flatten());
        // Edges from different sides end at different places.
        let before = points[points.len() - 1];
        let top = end.top();
        let reach = end.width / 2 - 10;
        points.retain(|point| *point == start || point.y < top.y - 6);
        points.push(Point { x: top.x + ((before.x - top.x) / 2).clamp(-reach, reach), y: top.y });
    }
    let mut path = format!("M{} {}", start.x, start.y);
    for pair in points.windows(2) {
        let a = pair[0];
        let b = pair[1];
        let bend = if b.y > a.y { (b.y - a.y) / 2 } else { 50 };
        let _ = match a.x == b.x && b.y > a.y {
            true => write!(path, "V{}", b.y),
            false => write!(path, "C{} {} {} {} {} {}", a.x, a.y + bend, b.x, b.y - bend, b.x, b.y),
        };
    }
    path + &rest
}
