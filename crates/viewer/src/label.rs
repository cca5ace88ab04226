//! What the box of a node says, and how large that makes it.

use std::fmt::Write;

use seaway_ir::{Graph, Names, Node};
use seaway_opt::is_literal;

/// The most characters in a line of a box.
const MAX_LENGTH: usize = 34;
/// The widths of a character in the first and the second line, in tenths of a pixel.
const CHARACTER_WIDTHS: [usize; 2] = [73, 61];

pub(crate) struct Label {
    /// The operation and its values, as in the text form.
    pub text: String,
    /// Empty for a control node.
    pub ty: String,
    /// The lines in the box: the text, and for a value its number and type. Both may be cut.
    pub shown: [String; 2],
    pub size: (i32, i32),
}

impl Label {
    pub fn new(graph: &Graph, node: Node, names: &Names<'_>) -> Self {
        let text = text(graph, node, names);
        let is_control = graph.op(node).is_control();
        let ty = if is_control { String::new() } else { graph.ty(node).to_string() };
        let shown =
            [cut(&text), if is_control { String::new() } else { cut(&format!("{node}: {ty}")) }];
        let [first, second] =
            [0, 1].map(|at| shown[at].chars().count() * CHARACTER_WIDTHS[at] / 10);
        // With few different widths, blocks can share their layouts.
        let width = (first.max(second) + 12).next_multiple_of(16);
        Self { text, ty, shown, size: (width as i32, if is_control { 22 } else { 34 }) }
    }
}

fn text(graph: &Graph, node: Node, names: &Names<'_>) -> String {
    let mut all = names.operation(graph, graph.op(node));
    for &input in graph.inputs(node) {
        let _ = match graph.op(input) {
            op if op.is_control() => continue,
            op if op.is_constant() => write!(all, " {}", names.operation(graph, op)),
            _ if is_literal(graph, input) => write!(all, " ({})", text(graph, input, names)),
            _ => write!(all, " {input}"),
        };
    }
    all
}

/// What stands in square brackets is the first to go, but for the offset of an access.
fn cut(text: &str) -> String {
    let is_long = |text: &str| text.chars().count() > MAX_LENGTH;
    let text = match text.find(" [").zip(text.rfind(']')) {
        Some((open, close)) if is_long(text) => {
            let offset = text[open..close].split(',').find_map(|part| part.strip_prefix("offset="));
            let kept = offset.map(|offset| format!(" [{offset}]")).unwrap_or_default();
            format!("{}{kept}{}", &text[..open], &text[close + 1..])
        }
        _ => text.to_owned(),
    };
    if is_long(&text) { text.chars().take(MAX_LENGTH - 1).chain(['…']).collect() } else { text }
}
