//! What happened to a graph, for tools that show it: its state after each pass, and the rewrites
//! on the way. A graph keeps no journal unless it is asked to.

use crate::{Graph, Node, Op};

/// How far a [`Term`] goes into the graph, which is as far as most rules look.
const TERM_DEPTH: usize = 2;

/// The passes that a graph has been through.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    passes: Vec<Pass>,
    /// Those of the pass that is running.
    rewrites: Vec<Rewrite>,
}

/// One finished pass.
#[derive(Clone)]
pub struct Pass {
    /// What it does, in a few words.
    pub name: &'static str,
    /// The rules that applied, in order.
    pub rewrites: Vec<Rewrite>,
    /// The graph as the pass left it. A node has the same number in all passes.
    pub graph: Graph,
}

/// One use of a rule.
#[derive(Clone)]
pub struct Rewrite {
    /// The rule's name.
    pub rule: &'static str,
    /// The source line, or zero.
    pub line: u32,
    /// What the rule was asked about.
    pub before: Term,
    /// What it gave.
    pub after: Term,
}

/// A node and its nearest inputs, as they were at one moment.
#[derive(Clone)]
pub struct Term {
    /// None if a rule applied before the node was made.
    pub node: Option<Node>,
    /// What it does.
    pub op: Op,
    /// Its inputs, if the term goes that far.
    pub inputs: Vec<Term>,
}

impl Graph {
    /// Begins to keep a journal, unless there is one.
    pub fn keep_journal(&mut self) {
        self.journal.get_or_insert_default();
    }

    /// Notes the end of a pass, after which the graph can be scheduled.
    pub fn end_pass(&mut self, name: &'static str) {
        if let Some(mut journal) = self.journal.take() {
            let rewrites = std::mem::take(&mut journal.rewrites);
            journal.passes.push(Pass { name, rewrites, graph: self.clone() });
            self.journal = Some(journal);
        }
    }

    /// The passes so far, if a journal is kept.
    pub fn passes(&self) -> &[Pass] {
        self.journal.as_ref().map_or(&[], |journal| &journal.passes)
    }

    /// Empties the graph. Its journal stays.
    pub fn clear(&mut self) {
        let journal = std::mem::take(self).journal;
        self.journal = journal;
    }

    #[cold]
    pub(crate) fn note_rewrite(
        &mut self,
        rule: &'static str,
        node: Option<Node>,
        (op, inputs): (Op, &[Node]),
        result: Node,
    ) {
        let inputs = inputs.iter().map(|&input| self.term(input, TERM_DEPTH - 1)).collect();
        let before = Term { node, op, inputs };
        let after = self.term(result, TERM_DEPTH);
        if let Some(journal) = &mut self.journal {
            journal.rewrites.push(Rewrite {
                rule,
                line: self.current_position.line,
                before,
                after,
            });
        }
    }

    fn term(&self, node: Node, depth: usize) -> Term {
        let op = self.op(node);
        let is_opened = if op.is_floating() { depth > 0 } else { depth == TERM_DEPTH };
        let inputs = if is_opened && op != Op::Region { self.inputs(node) } else { &[] };
        let inputs = inputs.iter().map(|&input| self.term(input, depth - 1)).collect();
        Term { node: Some(node), op, inputs }
    }
}
