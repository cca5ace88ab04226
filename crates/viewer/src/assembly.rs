//! Reads a listing back into functions, and gives each instruction the node that it is for.

use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Graph, Node};

/// A label, a directive or an instruction.
pub(crate) struct Line<'a> {
    pub text: &'a str,
    /// None for labels, directives and the register allocator's moves.
    pub node: Option<Node>,
}

/// The lines of each function, by the name of its id. Labels that nothing names are left out.
pub(crate) fn split(listing: &str) -> FxHashMap<&str, Vec<Line<'_>>> {
    let mut functions = FxHashMap::default();
    let mut lines = listing.lines();
    while let Some(id) = lines.find_map(|line| origin(line).filter(|id| id.starts_with("function")))
    {
        let mut node = Some(Graph::START);
        let mut body = Vec::new();
        for text in lines.by_ref().take_while(|line| !line.starts_with("\t.size")) {
            if let Some(origin) = origin(text) {
                node = origin.strip_prefix('%').and_then(|n| n.parse().ok()).map(Node::from_u32);
            } else {
                let is_instruction = text.starts_with('\t') && !text.starts_with("\t.");
                body.push(Line { text, node: node.filter(|_| is_instruction) });
            }
        }
        let statements = body.iter().map(|line| line.text).filter(|text| !text.ends_with(':'));
        let named: FxHashSet<&str> = statements.flat_map(|text| text.split(is_separator)).collect();
        body.retain(|line| line.text.strip_suffix(':').is_none_or(|label| named.contains(label)));
        functions.insert(id, body);
    }
    functions
}

fn is_separator(next: char) -> bool {
    !next.is_alphanumeric() && next != '.' && next != '_'
}

fn origin(line: &str) -> Option<&str> {
    line.strip_prefix("\t/* ")?.strip_suffix(" */")
}
