//! Captures: the records that make the tree, and the variables that backreferences read.

use seaway_ir::{Label, Scalar};

use super::Mode;
use super::code::{Operand, Value, Var};
use super::rule::Lowering;
use super::runtime::events;
use crate::program::{Edge, Expr, Scope, TagId};
use crate::state::{self, RECORDS, record};
use crate::syntax::Key;

/// What the code in a scope can read of its match.
pub struct Inspection<'c> {
    pub start: Var<'c>,
    /// The ends of the text of each capture that is read. They are zero until it matches.
    pub captures: Vec<(Key, [Var<'c>; 2])>,
}

impl<'c> Lowering<'c> {
    pub fn scope(&mut self, scope: Scope, body: &Expr, fail: Label) -> Label {
        if self.plan.explains() {
            let outer = self.edges.take();
            let resume = self.lower(body, fail);
            self.edges = outer;
            return resume;
        }
        let (code, has_children) = (self.code, self.plan.records(body));
        let (from, to, head) = (code.var(self.pos), code.var(0), code.var(self.top));
        let is_careful = self.plan.mode == Mode::Careful;
        if is_careful {
            self.top.set(events::open(self.top.get(), self.pos.get()));
        } else if has_children {
            // The start waits in the record, where it takes no register.
            self.claim_record(record::PARENT_WORDS).set_element(Scalar::U32, record::FROM, from);
        }

        let outer = (self.edges, self.restored.len());
        if scope.has_markers {
            self.edges = Some([from, to]);
            self.restored.extend([from, to]);
        }
        let resume = self.lower(body, fail);
        self.edges = outer.0;
        self.restored.truncate(outer.1);
        let end = match scope.has_markers {
            true => to.get().select(to, self.pos).max(from),
            false => self.pos.get(),
        };

        if is_careful {
            let moved = if scope.has_markers { from.get() } else { code.get(0) };
            self.top.set(events::close(self.top.get(), scope.tag, true, [moved, end]));
        } else if has_children {
            let set = |word, value: Value| head.get().set_element(Scalar::U32, word, value);
            set(record::TAG, code.get(2 * i64::from(scope.tag.0) + 1));
            set(record::TO, end);
            set(record::SIZE, (self.top - head) >> 2);
            if scope.has_markers {
                set(record::FROM, from.get());
            }
        } else {
            self.leaf(scope.tag, from, end);
        }
        self.hold([if has_children { head } else { from }], resume, fail)
    }

    pub fn span(&mut self, tag: TagId, body: &Expr, fail: Label) -> Label {
        let from = self.code.var(self.pos);
        if self.plan.mode == Mode::Careful {
            self.top.set(events::open(self.top.get(), self.pos.get()));
        }
        let resume = self.lower(body, fail);
        match self.plan.mode {
            Mode::Fast => self.leaf(tag, from, self.pos),
            Mode::Careful => {
                let edges = [self.code.get(0), self.pos.get()];
                self.top.set(events::close(self.top.get(), tag, false, edges));
            }
            Mode::Explain(_) => {}
        }
        self.hold([from], resume, fail)
    }

    fn leaf(&self, tag: TagId, from: impl Operand, to: impl Operand) {
        let at = self.claim_record(record::LEAF_WORDS);
        at.set_element(Scalar::U32, record::TAG, 2 * i64::from(tag.0));
        at.set_element(Scalar::U32, record::FROM, from);
        at.set_element(Scalar::U32, record::TO, to);
    }

    /// A buffer has room for one record beyond its limit.
    fn claim_record(&self, words: i64) -> Value<'c> {
        let at = self.top.get();
        self.code.check(state::FULL, at, RECORDS.limit());
        self.top.set(at + 4 * words);
        at
    }

    pub fn marker(&self, edge: Edge) {
        if let Some(edges) = self.edges {
            edges[edge as usize].set(self.pos);
        }
    }

    pub fn inspected(&mut self, keys: &[Key], body: &Expr, fail: Label) -> Label {
        let (code, height) = (self.code, self.restored.len());
        let captures: Vec<_> =
            keys.iter().map(|key| (key.clone(), [code.var(0), code.var(0)])).collect();
        self.restored.extend(captures.iter().flat_map(|capture| capture.1));
        let start = code.var(self.pos);
        let outer = self.inspection.replace(Inspection { start, captures });
        let resume = self.lower(body, fail);
        self.inspection = outer;
        self.restored.truncate(height);
        self.hold([start], resume, fail)
    }

    /// A list of captures reads as the last run of its matches that adjoin.
    pub fn noted(&mut self, keys: &[Key], body: &Expr, fail: Label) -> Label {
        let start = self.code.var(self.pos);
        let resume = self.lower(body, fail);
        for [from, to] in keys.iter().filter_map(|key| self.capture(key)) {
            from.set(to.get().is(start).select(from, start));
            to.set(self.pos);
        }
        self.hold([start], resume, fail)
    }

    pub fn capture(&self, key: &Key) -> Option<[Var<'c>; 2]> {
        let captures = &self.inspection.as_ref()?.captures;
        captures.iter().find(|(known, _)| known == key).map(|capture| capture.1)
    }
}
