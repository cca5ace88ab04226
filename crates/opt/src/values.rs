//! The values that a function needs, in an order that passes can walk from top to bottom.

use seaway_ir::{Graph, Node, Op};

use crate::Cfg;

/// Every value that is used and is no constant, each listed at the first control node that needs
/// it and after its inputs. A phi is listed at its region, and its inputs at the ends of the
/// blocks that they come from.
pub struct Values {
    list: Vec<Node>,
    /// For each position, where its values begin.
    starts: Vec<u32>,
}

impl Values {
    /// Lists the values of a graph.
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut lister = Lister {
            graph,
            list: Vec::with_capacity(graph.capacity() / 2),
            seen: vec![false; graph.capacity()],
            stack: Vec::new(),
        };
        let mut starts = Vec::with_capacity(cfg.controls.len() + 1);
        for (block, info) in &cfg.blocks {
            for &control in cfg.controls_of(block) {
                starts.push(lister.list.len() as u32);
                match graph.op(control) {
                    Op::Region => graph.phis(control).for_each(|phi| lister.add(phi)),
                    Op::Start | Op::Arm(_) => {}
                    _ => graph.inputs(control)[1..].iter().for_each(|&input| lister.add(input)),
                }
            }
            if let [next] = info.successors[..] {
                for phi in graph.phis(cfg.head(next)) {
                    lister.add(graph.input(phi, info.edge + 1));
                }
            }
        }
        starts.push(lister.list.len() as u32);
        Self { list: lister.list, starts }
    }

    /// All the values.
    pub fn all(&self) -> &[Node] {
        &self.list
    }

    /// The values listed at one position. Those that go to phis may depend on its control node.
    pub fn at(&self, position: u32) -> &[Node] {
        let position = position as usize;
        &self.list[self.starts[position] as usize..self.starts[position + 1] as usize]
    }
}

struct Lister<'a> {
    graph: &'a Graph,
    list: Vec<Node>,
    seen: Vec<bool>,
    stack: Vec<Node>,
}

impl Lister<'_> {
    #[inline]
    fn add(&mut self, root: Node) {
        if self.claim(root) {
            self.list_with_inputs(root);
        }
    }

    fn list_with_inputs(&mut self, mut node: Node) {
        loop {
            let op = self.graph.op(node);
            let inputs = if matches!(op, Op::Phi) {
                &[]
            } else {
                &self.graph.inputs(node)[op.is_pinned().into()..]
            };
            if let Some(&input) = inputs.iter().find(|&&input| self.claim(input)) {
                self.stack.push(std::mem::replace(&mut node, input));
                continue;
            }
            self.list.push(node);
            let Some(user) = self.stack.pop() else { return };
            node = user;
        }
    }

    /// Whether a value is still to be listed.
    #[inline]
    fn claim(&mut self, node: Node) -> bool {
        !std::mem::replace(&mut self.seen[node.number()], true)
            && !self.graph.op(node).is_constant()
    }
}
