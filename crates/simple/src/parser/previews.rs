//! Declarations that are needed before the parser reaches them.
//!
//! A function that is called early still sees the constants and structs that stand before it. The
//! rest of its block is scanned for their names, and one that is used is *previewed*: parsed by
//! itself, into a graph that is dropped. The preview infers types just as the real parse will, so
//! it may rest on [assumptions](super::assumptions).

use std::ops::Range;

use super::{Body, Parser, Role};
use crate::callable::{CallableId, Literal, Origin, Progress};
use crate::problem::Problem;
use crate::scope::{BindingId, Meaning, PreviewId, ScopeId};
use crate::structs::{Struct, StructId};
use crate::token::{Bracket, Keyword, Kind, Name};
use crate::types::Type;
use crate::value::Value;

pub(super) struct Preview {
    subject: Subject,
    block: Block,
    /// The first token of its statement.
    start: usize,
    pub progress: Progress,
    /// What a variable's preview has declared.
    pub variable: Option<BindingId>,
    /// While it is under way, how many functions were being compiled when it began.
    begun_within: Option<usize>,
    /// The tokens whose calls have not been [seen to](Parser::compile_callees) since it began.
    unvisited: Range<usize>,
}

#[derive(Clone, Copy)]
enum Subject {
    /// The binding that begins at this token.
    Variable(usize),
    Struct(StructId),
}

/// A block, with what its statements get from the body around it.
#[derive(Clone, Copy)]
pub(crate) struct Block {
    pub scope: ScopeId,
    /// How deeply it is nested in the text.
    pub depth: usize,
    /// The struct and the variable `self`, in a method.
    pub receiver: Option<(StructId, BindingId)>,
    /// Whether that body is the top level, where nothing is provisional.
    pub is_top_level: bool,
}

impl Preview {
    pub fn defined_struct(&self) -> Option<StructId> {
        if let Subject::Struct(id) = self.subject { Some(id) } else { None }
    }
}

/// Finding the declarations.
impl Parser<'_> {
    /// Makes the declarations in the rest of a block known by name.
    pub(super) fn scan_ahead(&mut self, block: Block) {
        let scope = &mut self.scopes.scopes[block.scope];
        if std::mem::replace(&mut scope.is_scanned, true) {
            return;
        }
        let start = scope.progress;
        let body = self.body_in(block, block.scope);
        self.within(body, start, |parser| {
            while !parser.is_end(parser.at) {
                let start = parser.at;
                match (parser.peek(), parser.kind(start + 1)) {
                    (Kind::Keyword(Keyword::Struct), Kind::Name(name)) => {
                        parser.announce_struct(name, block)
                    }
                    _ if parser.is_declaration(start) => parser.announce_variables(block),
                    _ => {}
                }
                parser.at = parser.past_statement(start);
            }
        });
    }

    fn announce_struct(&mut self, name: Name, block: Block) {
        let id = self.struct_named(name, self.at + 1);
        let known = &self.types.structs[id];
        if block.is_top_level && known.defined_at.is_none() && known.preview.is_none() {
            self.types.structs[id].preview = Some(self.announce(Subject::Struct(id), block));
        }
    }

    fn announce_variables(&mut self, block: Block) {
        let Some(mut at) = self.past_type(self.at, 0) else { return };
        loop {
            let token = self.past_mark(at);
            let end = self.find_token(at, |kind| matches!(kind, Kind::Comma | Kind::Semicolon));
            if let Kind::Name(name) = self.kind(token)
                && self.scopes.local(block.scope, name).is_none()
            {
                let id = self.announce(Subject::Variable(at), block);
                self.bind(name, token, end, Meaning::Ahead(id));
            }
            if self.kind(end) != Kind::Comma {
                return;
            }
            at = end + 1;
        }
    }

    fn announce(&mut self, subject: Subject, block: Block) -> PreviewId {
        self.previews.push(Preview {
            subject,
            block,
            start: self.at,
            progress: Progress::Waiting,
            variable: None,
            begun_within: None,
            unvisited: 0..0,
        })
    }

    fn body_in(&mut self, block: Block, scope: ScopeId) -> Body {
        Body { depth: block.depth, receiver: block.receiver, ..self.new_preview(scope) }
    }
}

/// Using them.
impl Parser<'_> {
    /// The binding itself, or its preview if the parser has not reached it. A syntax error may
    /// leave it without one.
    pub(super) fn resolve(&mut self, id: BindingId) -> Option<BindingId> {
        let Meaning::Ahead(preview) = self.scopes.bindings[id].meaning else { return Some(id) };
        self.require_preview(preview);
        self.previews[preview].variable
    }

    /// Whether a struct's members are known, for a use of them at a token.
    pub(super) fn is_defined(&mut self, id: StructId, token: usize) -> bool {
        if self.types.structs[id].defined_at.is_none() {
            self.scan_ahead(self.outermost_block(self.types.structs[id].file));
        }
        if let Some(preview) = self.types.structs[id].preview {
            let Preview { progress, begun_within, .. } = self.previews[preview];
            if progress != Progress::Waiting || self.types.structs[id].defined_at.is_none() {
                // With no function in between, no guess can break the circle. The real parse comes
                // to the same token, and reports it.
                if progress == Progress::Waiting
                    && begun_within == Some(self.assumptions.compiling.len())
                {
                    self.circular_uses.insert(token);
                    return false;
                }
                self.require_preview(preview);
            }
        }
        self.types.structs[id].defined_at.is_some() && !self.circular_uses.contains(&token)
    }

    /// Whether the struct statement at a token defines its struct. A preview defines only its own,
    /// since no other would be retracted with it.
    pub(super) fn may_define(&self, id: StructId, keyword: usize) -> bool {
        let Struct { defined_at, preview, .. } = self.types.structs[id];
        let is_previewed = preview.is_some_and(|preview| self.previews[preview].start == keyword);
        let is_real = self.body.role == Role::TopLevel || self.is_in_runtime(keyword);
        defined_at.is_none() && (is_real || is_previewed)
    }

    /// If a function needs the very preview that it is compiled for, first compiles the others that
    /// the declaration calls. Each may need it too, and would have it parsed once more up to there.
    pub(super) fn compile_callees(&mut self, id: PreviewId) {
        let Preview { subject, block, start, begun_within, .. } = self.previews[id];
        if begun_within.is_none() {
            let (first, last) = match subject {
                Subject::Struct(_) => (start, Kind::Semicolon),
                Subject::Variable(at) => (at, Kind::Comma),
            };
            let end = self.find_token(first, |kind| kind == last || kind == Kind::Semicolon);
            self.previews[id].unvisited = first..end;
            return;
        }
        while self.previews[id].progress == Progress::Waiting
            && let Some(at) = self.previews[id].unvisited.next()
        {
            match self.kind(at) {
                Kind::Open(Bracket::Curly, _) if self.is_literal(at) => {
                    self.previews[id].unvisited.start = self.past(at);
                }
                Kind::Name(name)
                    if self.opens(at + 1, Bracket::Round) && self.kind(at - 1) != Kind::Dot =>
                {
                    let binding = self.scopes.find(block.scope, name, at, None);
                    if let Some(Meaning::Function(callee)) =
                        binding.map(|it| self.scopes.bindings[it].meaning)
                    {
                        self.require(callee);
                    }
                }
                _ => {}
            }
        }
    }

    /// Parses a declaration, and gives its variable. Errors are left for the real parse to report.
    pub(super) fn preview(&mut self, id: PreviewId) -> Option<BindingId> {
        let Preview { subject, block, start, .. } = self.previews[id];
        let outer = self.previews[id].begun_within.replace(self.assumptions.compiling.len());
        let scope = self.scopes.open(Some(block.scope), None);
        self.scopes.scopes[scope].extent = self.scopes.scopes[block.scope].extent;
        let body = self.body_in(block, scope);
        _ = self.within(body, start, |parser| match subject {
            Subject::Struct(_) => parser.statement(false),
            Subject::Variable(at) => parser.one_binding(at),
        });
        self.previews[id].begun_within = outer;
        self.scopes.scopes[scope].bindings.first().copied()
    }

    /// The function that is being compiled from the literal here, if it is what asked for this
    /// preview. A second one would ask again, without end.
    pub(super) fn literal_under_way(&mut self) -> Option<CallableId> {
        let is_here = |&id: &CallableId| matches!(self.callables[id].origin, Origin::Literal(Literal { open, .. }) if open == self.at);
        let id = self.assumptions.compiling.iter().copied().rfind(is_here)?;
        // It sees the variables of the parse that made it, which may rest on any guess.
        self.assumptions.rely_on(Progress::Active(0));
        Some(id)
    }

    /// The initial value of a variable that is reached now. Functions may have its preview's
    /// constant already, and a second function from the same literal would not be equal to that.
    pub(super) fn reconcile(&mut self, name: Name, token: usize, ty: Type, value: Value) -> Value {
        let Some(earlier) = self.previewed(name) else { return value };
        let Meaning::Variable(variable) = self.scopes.bindings[earlier].meaning else {
            return value;
        };
        if variable.ty != ty && !ty.is_unknown() {
            self.report(needed_too_early(token, "variable"));
            return value;
        }
        variable.initial.map_or(value, |constant| self.constant(constant, value.ty))
    }

    fn previewed(&self, name: Name) -> Option<BindingId> {
        let scope = Some(self.body.scope).filter(|&scope| self.scopes.scopes[scope].is_scanned)?;
        match self.scopes.bindings[self.scopes.local(scope, name)?].meaning {
            Meaning::Ahead(id) if self.previews[id].progress != Progress::Waiting => {
                self.previews[id].variable
            }
            _ => None,
        }
    }
}

/// The real parse has found another type than the preview, whose errors were dropped.
pub(super) fn needed_too_early(token: usize, what: &str) -> Problem {
    Problem::at(token, format!("The type of this {what} is needed before it is known")).help(
        format!("a function that is called earlier uses it; declare the {what} with its type"),
    )
}
