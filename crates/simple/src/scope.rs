//! Names and what they stand for.
//!
//! Scopes form a tree that outlives the parse of their text, and a binding knows from which token
//! on it is visible. So a function's body can be compiled at any later time, and sees what it would
//! have seen where it stands.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use seaway_ir::{self as ir, BasicBlock};
use smallvec::SmallVec;

use crate::callable::{CallableId, Method};
use crate::facts::Track;
use crate::places::{Identity, Path, PathUse};
use crate::runtime::Intrinsic;
use crate::structs::StructId;
use crate::token::Name;
use crate::types::Type;
use crate::value::Constant;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct ScopeId(u32);
entity_impl!(ScopeId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct BindingId(u32);
entity_impl!(BindingId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct PreviewId(u32);
entity_impl!(PreviewId);

pub(crate) struct Scope {
    parent: Option<ScopeId>,
    /// The struct whose body it is.
    pub of_struct: Option<StructId>,
    pub extent: Extent,
    /// In the order in which they were made.
    pub bindings: SmallVec<[BindingId; 4]>,
    /// Where the statement that is being parsed in it begins.
    pub progress: usize,
    /// Whether the declarations from there on are known by name already.
    pub is_scanned: bool,
    /// A bit for each name, so that most scopes are passed without a lookup.
    filter: u64,
}

/// How long the variables of a scope matter.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    /// It is a file's outermost block.
    Outermost,
    /// It is another block that runs at most once.
    Once,
    Repeated,
}

pub(crate) struct Binding {
    pub name: Name,
    /// The token that names it in its declaration.
    pub declared_at: usize,
    pub visible_from: usize,
    pub scope: ScopeId,
    pub meaning: Meaning,
}

#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Variable(Variable),
    /// A `val` that holds a function literal.
    Function(CallableId),
    /// The same in a struct's body.
    Method(Method),
    Intrinsic(Intrinsic),
    /// An imported file.
    File(usize),
    /// A variable whose declaration the parser has not reached.
    Ahead(PreviewId),
}

#[derive(Clone, Copy)]
pub(crate) struct Variable {
    pub ty: Type,
    pub is_fixed: bool,
    /// The compilation of a body that it belongs to. The fields below mean nothing to another.
    pub owner: u32,
    pub storage: Storage,
    /// Its place in the context, if functions may use it.
    pub global: Option<crate::parser::GlobalId>,
    /// Whether it is fixed, and was declared with what is not null.
    pub is_never_null: bool,
    pub path: Path,
    /// What it was declared with, while it has not been assigned.
    pub initial: Option<Constant>,
    pub unset: Option<Unset>,
    /// What its first value had for [`may_be_truth`](crate::value::Value::may_be_truth).
    pub may_be_truth: bool,
    pub is_read: bool,
    /// The object that it holds: for good if it is fixed, else in that one block while it stays as it was.
    pub identity: Option<(Identity, Option<(BasicBlock, PathUse)>)>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Storage {
    /// The one value that it ever has.
    Fixed(ir::Node),
    Changing(ir::Variable),
    /// A function finds it in the context.
    Outer,
    /// The same, where it may have no value yet.
    OuterChecked,
}

/// The state of a variable that started without a value.
#[derive(Clone, Copy)]
pub(crate) struct Unset {
    pub is_assigned: Track,
    pub is_untouched: Track,
    /// How many loops were around the declaration.
    pub loop_depth: usize,
}

#[derive(Default)]
pub(crate) struct Scopes {
    pub scopes: PrimaryMap<ScopeId, Scope>,
    pub bindings: PrimaryMap<BindingId, Binding>,
    by_name: FxHashMap<(ScopeId, Name), BindingId>,
    /// The last binding made of each name, which is most often the one that is looked for.
    newest: SecondaryMap<Name, Option<(ScopeId, BindingId)>>,
}

impl Scopes {
    pub fn open(&mut self, parent: Option<ScopeId>, of_struct: Option<StructId>) -> ScopeId {
        self.scopes.push(Scope {
            parent,
            of_struct,
            extent: Extent::Repeated,
            bindings: SmallVec::new(),
            progress: 0,
            is_scanned: false,
            filter: 0,
        })
    }

    /// Adds a binding, and gives the one of that name that its scope had before.
    pub fn bind(&mut self, binding: Binding) -> (BindingId, Option<BindingId>) {
        let scope = binding.scope;
        let name = binding.name;
        let id = self.bindings.push(binding);
        self.scopes[scope].bindings.push(id);
        self.scopes[scope].filter |= bit(name);
        self.newest[name] = Some((scope, id));
        (id, self.by_name.insert((scope, name), id))
    }

    /// The binding of a name in just this scope.
    #[inline]
    pub fn local(&self, scope: ScopeId, name: Name) -> Option<BindingId> {
        match self.newest[name]? {
            (home, id) if home == scope => Some(id),
            _ => self.by_name.get(&(scope, name)).copied(),
        }
    }

    /// What a name means at a token. A method sees all the members of its struct.
    #[inline]
    pub fn find(
        &self,
        scope: ScopeId,
        name: Name,
        at: usize,
        receiver: Option<StructId>,
    ) -> Option<BindingId> {
        self.chain(scope).filter(|&id| self.scopes[id].filter & bit(name) != 0).find_map(|id| {
            let is_member = receiver.is_some() && self.scopes[id].of_struct == receiver;
            self.local(id, name)
                .filter(|&found| is_member || self.bindings[found].visible_from <= at)
        })
    }

    /// The binding that a token declares, even if another hides it.
    pub fn declared_at(&self, scope: ScopeId, name: Name, token: usize) -> Option<BindingId> {
        let mut named = self.chain(scope).filter_map(|id| self.local(id, name));
        named.find(|&id| self.bindings[id].declared_at == token)
    }

    /// The names that a misspelt one may have meant.
    pub fn nearby(&self, scope: ScopeId) -> impl Iterator<Item = Name> {
        let bindings = self.chain(scope).flat_map(|id| self.scopes[id].bindings.iter().rev());
        bindings.map(|&id| self.bindings[id].name).take(1000)
    }

    fn chain(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&id| self.scopes[id].parent)
    }
}

fn bit(name: Name) -> u64 {
    1 << (name.as_u32() % 64)
}
