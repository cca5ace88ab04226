//! Orders in which to visit a graph, found without recursion.

use std::ops::Range;

use crate::{Graph, Node, Op};

/// The control nodes that the start reaches, as straight runs that each begin with the start, a
/// region or an arm.
pub struct Runs {
    /// The nodes of all runs.
    pub nodes: Vec<Node>,
    /// Where each run is among them, in reverse postorder: a run comes after all that lead to it
    /// but those that close a cycle, and a branch's first arm comes first.
    pub spans: Vec<Range<u32>>,
}

/// A control node's place in [`Graph::controls`]. A table by rank is small enough for the cache.
type Rank = u32;

/// What follows a control node.
#[derive(Clone, Copy)]
enum Next {
    Nothing,
    InRun(Rank),
    Region(Rank),
    /// The start stands for an arm that is missing.
    Arms([Rank; 2]),
    /// The arms of a switch, which are too many for the table.
    Cases,
    /// The node has been visited.
    Seen,
}

enum Step {
    Enter(Rank),
    Leave(Range<u32>),
}

impl Graph {
    /// Follows the flow of control.
    pub fn runs(&self) -> Runs {
        self.runs_by(|_| None)
    }

    /// The same, where some branches are known to take only the arm of one number.
    pub fn runs_by(&self, only_arm: impl Fn(Node) -> Option<u32>) -> Runs {
        let controls = self.controls();
        let mut ranks = vec![0; self.capacity()];
        (0..).zip(controls).for_each(|(rank, node)| ranks[node.number()] = rank);
        let count = controls.len();
        let mut successors = self.successors(&ranks, &only_arm);
        let mut runs = Runs { nodes: Vec::with_capacity(count), spans: Vec::with_capacity(count) };
        let mut stack = Vec::with_capacity(64);
        stack.push(Step::Enter(0));
        while let Some(step) = stack.pop() {
            let mut rank = match step {
                Step::Enter(head) if matches!(successors[head as usize], Next::Seen) => continue,
                Step::Enter(head) => head as usize,
                Step::Leave(span) => {
                    runs.spans.push(span);
                    continue;
                }
            };
            let first = runs.nodes.len() as u32;
            let after = loop {
                runs.nodes.push(controls[rank]);
                match std::mem::replace(&mut successors[rank], Next::Seen) {
                    Next::InRun(next) => rank = next as usize,
                    after => break after,
                }
            };
            stack.push(Step::Leave(first..runs.nodes.len() as u32));
            let mut enter = |head| stack.push(Step::Enter(head));
            match after {
                Next::Region(region) => enter(region),
                Next::Arms(arms) => arms.into_iter().for_each(enter),
                Next::Cases => {
                    let only = only_arm(controls[rank]).map(Op::Arm);
                    let arms = self.arms(controls[rank]).into_iter();
                    arms.filter(|&arm| only.is_none_or(|only| self.op(arm) == only))
                        .for_each(|arm| enter(ranks[arm.number()]));
                }
                _ => {}
            }
        }
        runs.spans.reverse();
        runs
    }

    /// One sweep misses the cache far less often than following the nodes' uses does.
    fn successors(&self, ranks: &[Rank], only_arm: impl Fn(Node) -> Option<u32>) -> Vec<Next> {
        let mut successors = vec![Next::Nothing; self.controls().len()];
        let at = |node: &Node| ranks[node.number()] as usize;
        for node in self.controls() {
            let rank = ranks[node.number()];
            match (self.op(*node), self.inputs(*node)) {
                (Op::Region, inputs) => {
                    inputs.iter().for_each(|from| successors[at(from)] = Next::Region(rank));
                }
                (Op::Arm(_), [branch]) if matches!(self.op(*branch), Op::Switch(_)) => {
                    successors[at(branch)] = Next::Cases;
                }
                (Op::Arm(number), &[branch])
                    if only_arm(branch).is_some_and(|only| only != number) => {}
                (Op::Arm(number), [branch]) => {
                    let next = &mut successors[at(branch)];
                    let mut arms = if let Next::Arms(arms) = *next { arms } else { [0; 2] };
                    arms[usize::from(number > 0)] = rank;
                    *next = Next::Arms(arms);
                }
                (_, [from, ..]) => successors[at(from)] = Next::InRun(rank),
                (_, []) => {}
            }
        }
        successors
    }

    /// The control nodes, [run](Self::runs) after run.
    pub fn control_order(&self) -> Vec<Node> {
        let Runs { nodes, spans } = self.runs();
        let run = |span: Range<u32>| &nodes[span.start as usize..span.end as usize];
        spans.into_iter().flat_map(run).copied().collect()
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
