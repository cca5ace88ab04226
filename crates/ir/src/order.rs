//! Orders in which to visit a graph, found without recursion.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;

use crate::{Graph, Node, Op};

/// The control nodes that the start reaches, as straight runs that each begin with the start, a
/// region or an arm.
pub struct Runs {
    /// The nodes of all runs.
    pub nodes: Vec<Node>,
    /// Where each run is among them, in reverse postorder: a run comes after all that lead to it
    /// but those that close a cycle, and a branch's first arm comes first.
    pub spans: Vec<Range<usize>>,
}

enum Step {
    Enter(Node),
    Leave(Range<usize>),
}

impl Graph {
    /// Follows the flow of control.
    pub fn runs(&self) -> Runs {
        let (count, mut successors) = (self.controls().len(), self.successors());
        let mut runs = Runs { nodes: Vec::with_capacity(count), spans: Vec::with_capacity(count) };
        let mut stack = Vec::with_capacity(64);
        stack.push(Step::Enter(Self::START));
        while let Some(step) = stack.pop() {
            let mut node = match step {
                Step::Enter(head) => head,
                Step::Leave(span) => {
                    runs.spans.push(span);
                    continue;
                }
            };
            // Taking a node's successor out of the table marks the node as seen.
            let first = runs.nodes.len();
            while let Some(next) = successors[node.number()].take() {
                runs.nodes.push(node);
                if next != Self::START && !matches!(self.op(next), Op::Region) {
                    node = next;
                    continue;
                }
                stack.push(Step::Leave(first..runs.nodes.len()));
                if next != Self::START {
                    stack.push(Step::Enter(next));
                } else if self.op(node).is_branch() {
                    self.arms(node).iter().for_each(|&arm| stack.push(Step::Enter(arm)));
                }
            }
        }
        runs.spans.reverse();
        runs
    }

    /// What follows each control node, with the start for a branch or an end. One sweep misses the
    /// cache far less often than following the nodes' uses does.
    fn successors(&self) -> Vec<PackedOption<Node>> {
        let mut successors = vec![PackedOption::from(Self::START); self.capacity()];
        for &node in self.controls() {
            let mut follow = |from: &Node| successors[from.number()] = node.into();
            match (self.op(node), self.inputs(node)) {
                (Op::Region, inputs) => inputs.iter().for_each(follow),
                (Op::Arm(_), _) | (_, []) => {}
                (_, [from, ..]) => follow(from),
            }
        }
        successors
    }

    /// The control nodes, [run](Self::runs) after run.
    pub fn control_order(&self) -> Vec<Node> {
        let Runs { nodes, spans } = self.runs();
        spans.into_iter().flat_map(|span| &nodes[span]).copied().collect()
    }

    /// The nodes that matter: control in [order](Self::control_order), and each value just before
    /// its first user. Only a phi can come before one of its inputs.
    pub fn reading_order(&self) -> Vec<Node> {
        let controls = self.control_order();
        let mut seen = vec![false; self.capacity()];
        let mut order = Vec::new();
        let mut stack = Vec::new();
        let mut add_with_inputs = |root: Node, order: &mut Vec<Node>| {
            stack.push((root, false));
            while let Some((node, is_ready)) = stack.pop() {
                if is_ready {
                    order.push(node);
                } else if !std::mem::replace(&mut seen[node.number()], true) {
                    stack.push((node, true));
                    if self.op(node) != Op::Phi {
                        let values = self.inputs(node).iter().rev();
                        let values = values.filter(|&&input| !self.op(input).is_control());
                        stack.extend(values.map(|&input| (input, false)));
                    }
                }
            }
        };
        for control in controls {
            add_with_inputs(control, &mut order);
            let mut pinned: Vec<_> = self.users(control).collect();
            pinned.retain(|&user| matches!(self.op(user), Op::Phi | Op::Param(_) | Op::Result(_)));
            pinned.sort_unstable();
            for value in pinned {
                add_with_inputs(value, &mut order);
            }
            if let Some(edge) =
                self.successor(control).filter(|edge| self.op(edge.user) == Op::Region)
            {
                let mut phis: Vec<_> = self.phis(edge.user).collect();
                phis.sort_unstable();
                for &value in phis.iter().filter_map(|&phi| self.inputs(phi).get(edge.index + 1)) {
                    add_with_inputs(value, &mut order);
                }
            }
        }
        order
    }
}
