//! Captures: the records that make the tree, and the variables that backreferences read.

use seaway_ir::Label;
use seaway_tree::record::LENGTH;

use super::Mode;
use super::code::Var;
use super::records;
use super::rule::Lowering;
use super::runtime::events;
use super::strings;
use crate::analysis::max_length;
use crate::program::{Edge, Expr, Inspection, Scope, TagId, Term};
use crate::state::VALUES;
use crate::syntax::Key;

/// What the code in a scope can read of its match.
pub struct Readable<'c> {
    pub is_flat: bool,
    pub start: Var<'c>,
    /// The ends of the text of each capture that is read. They are zero until it matches.
    pub captures: Vec<(Key, [Var<'c>; 2])>,
    /// What is kept of each list of captures whose count or whose text is read: how often it has
    /// matched, or the last link of a [chain](strings::link) of its matches.
    pub tallies: Vec<(Term, Var<'c>)>,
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
        let is_careful = self.plan.mode == Mode::CAREFUL;
        if is_careful {
            self.top.set(events::open(self.top.get(), self.pos.get()));
        } else if has_children {
            // The start waits in the record, where it takes no register.
            records::claim(self.top).set_word(0, from);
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
            // A record that backtracking finishes again no longer holds its plain start.
            let is_waiting = resume == fail && !scope.has_markers;
            let from = if is_waiting { head.get().word(0) } else { from.get() };
            records::finish(head.get(), self.top, scope.tag, [from, end]);
        } else {
            records::leaf(self.top, scope.tag, [from.get(), end], is_small(body));
        }
        self.hold([from].into_iter().chain(has_children.then_some(head)), resume, fail)
    }

    pub fn span(&mut self, tag: TagId, body: &Expr, fail: Label) -> Label {
        let from = self.code.var(self.pos);
        if self.plan.mode == Mode::CAREFUL {
            self.top.set(events::open(self.top.get(), self.pos.get()));
        }
        let resume = self.lower(body, fail);
        match self.plan.mode {
            Mode::FAST => {
                records::leaf(self.top, tag, [from.get(), self.pos.get()], is_small(body))
            }
            Mode::CAREFUL => {
                let edges = [self.code.get(0), self.pos.get()];
                self.top.set(events::close(self.top.get(), tag, false, edges));
            }
            _ => {}
        }
        self.hold([from], resume, fail)
    }

    pub fn marker(&self, edge: Edge) {
        if let Some(edges) = self.edges {
            edges[edge as usize].set(self.pos);
        }
    }

    pub fn inspected(&mut self, read: &Inspection, body: &Expr, fail: Label) -> Label {
        let (code, height) = (self.code, self.restored.len());
        let Inspection { keys, is_flat, is_inherited } = read;
        let initial = |cell| match is_inherited {
            true => self.value(&Term::Cell(cell)),
            false => [code.get(0); 2],
        };
        let captures: Vec<_> = (0..)
            .zip(keys)
            .map(|(at, key)| (key.clone(), initial(at).map(|end| code.var(end))))
            .collect();
        self.restored.extend(captures.iter().flat_map(|capture| capture.1));
        let tallies =
            keys.iter().flat_map(|key| [Term::Count, Term::Joined].map(|of| of(key.clone())));
        let is_read = |tally: &Term| body.descendants().any(|part| part.reads(tally));
        let tallies: Vec<_> = tallies.filter(is_read).map(|tally| (tally, code.var(0))).collect();
        self.restored.extend(tallies.iter().map(|tally| tally.1));
        let start = code.var(self.pos);
        let ends: Vec<Var> = captures.iter().flat_map(|capture| capture.1).collect();
        let outer =
            self.inspection.replace(Readable { is_flat: *is_flat, start, captures, tallies });
        let resume = match self.has_points() {
            true => self.lower(body, fail),
            false => self.depending_on(ends, |this| this.lower(body, fail)),
        };
        self.inspection = outer;
        self.restored.truncate(height);
        self.hold([start], resume, fail)
    }

    pub fn noted(&mut self, keys: &[Key], body: &Expr, fail: Label) -> Label {
        let start = self.code.var(self.pos);
        let resume = self.depending_on([start], |this| this.lower(body, fail));
        let is_flat = self.inspection.as_ref().is_some_and(|scope| scope.is_flat);
        for [from, to] in keys.iter().filter_map(|key| self.capture(key)) {
            from.set(if is_flat { start.get() } else { to.get().is(start).select(from, start) });
            to.set(self.pos);
        }
        for count in keys.iter().filter_map(|key| self.tally(&Term::Count(key.clone()))) {
            count.set(count + 1);
        }
        for last in keys.iter().filter_map(|key| self.tally(&Term::Joined(key.clone()))) {
            self.plan.needs(&[VALUES]);
            last.set(strings::link(last.get(), [start.get(), self.pos.get()]));
        }
        self.hold([start], resume, fail)
    }

    pub fn tally(&self, term: &Term) -> Option<Var<'c>> {
        let tallies = &self.inspection.as_ref()?.tallies;
        tallies.iter().find(|(known, _)| known == term).map(|tally| tally.1)
    }

    pub fn capture(&self, key: &Key) -> Option<[Var<'c>; 2]> {
        let captures = &self.inspection.as_ref()?.captures;
        captures.iter().find(|(known, _)| known == key).map(|capture| capture.1)
    }
}

fn is_small(body: &Expr) -> bool {
    max_length(body).is_some_and(|length| length <= LENGTH.max)
}
