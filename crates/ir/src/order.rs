//! Orders in which to visit a graph, found without recursion.

use crate::{Graph, Node, Op};

impl Graph {
    /// The control nodes that the start reaches, in reverse postorder: each comes after all its
    /// predecessors but those that close a cycle, and a branch's first arm comes first.
    pub fn control_order(&self) -> Vec<Node> {
        let (mut order, mut stack) =
            (Vec::with_capacity(self.capacity() / 2), Vec::with_capacity(64));
        let (mut seen, successors) = (vec![false; self.capacity()], self.successors());
        stack.push((Self::START, false));
        while let Some((first, is_finished)) = stack.pop() {
            if is_finished {
                order.push(first);
                continue;
            }
            let mut next = Some(first);
            while let Some(node) =
                next.filter(|node| !std::mem::replace(&mut seen[node.number()], true))
            {
                stack.push((node, true));
                next = None;
                match successors[node.number()] {
                    [Self::START, Self::START] => {}
                    [only, Self::START] => next = Some(only),
                    [Self::START, _] => {
                        stack.extend(self.arms(node).iter().map(|&arm| (arm, false)))
                    }
                    arms => stack.extend(arms.map(|arm| (arm, false))),
                }
            }
        }
        order.reverse();
        order
    }

    /// What follows each control node, with the start for none; a switch has only some second arm.
    /// One sweep over the nodes misses the cache far less often than following their uses does.
    fn successors(&self) -> Vec<[Node; 2]> {
        let mut successors = vec![[Self::START; 2]; self.capacity()];
        for node in self.nodes().filter(|&node| self.op(node).is_control()) {
            match (self.op(node), self.inputs(node)) {
                (Op::Region, inputs) => {
                    inputs.iter().for_each(|from| successors[from.number()][0] = node)
                }
                (Op::Arm(arm), &[branch]) => {
                    let is_second = arm > 0 || matches!(self.op(branch), Op::Switch(_));
                    successors[branch.number()][usize::from(is_second)] = node;
                }
                (_, [from, ..]) => successors[from.number()][0] = node,
                (_, []) => {}
            }
        }
        successors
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
