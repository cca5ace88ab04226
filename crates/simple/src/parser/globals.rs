//! The variables of the top level that functions use, which live in the context.
//!
//! One pass cannot know at a declaration whether a later function will use it. So the top level
//! keeps each variable whose name some function mentions both as a value and in memory, and what
//! turns out not to be needed is taken out of its graph at the end.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use seaway_ir::{Access, AliasClass, Facts, Graph, Node, Op, OptLevel, Rewriter, Scalar};

use super::{Parser, Role};
use crate::Interface;
use crate::facts::Flag;
use crate::runtime::TrapKind;
use crate::scope::{BindingId, Extent, Storage, Variable};
use crate::token::{Mention, Name};
use crate::types::Type;
use crate::value::Value;

/// What the word after a variable says of it. It is zero before its declaration.
const DECLARED: i64 = 2;
const ASSIGNED: i64 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct GlobalId(u32);
entity_impl!(GlobalId);

#[derive(Default)]
pub(super) struct Globals {
    all: PrimaryMap<GlobalId, Global>,
    /// A declaration may be parsed many times.
    by_token: FxHashMap<usize, GlobalId>,
}

impl Globals {
    /// Those that some function uses.
    pub fn used(&self) -> impl Iterator<Item = (Declaration, i32)> {
        let used = self.all.values().filter(|global| global.is_used);
        used.map(|global| (global.declaration, global.offset))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Declaration {
    pub name: Name,
    pub token: usize,
    pub ty: Type,
}

struct Global {
    declaration: Declaration,
    offset: i32,
    class: AliasClass,
    /// Whether some function uses it.
    is_used: bool,
    /// Whether one assigns it, unless the text shows that none can.
    is_assigned: Option<Flag>,
    /// The top level's loads, each with the value that it gives if no function assigns.
    loads: Vec<(Node, Node)>,
}

impl Global {
    /// A whole word holds any number, so that a load is just the value.
    fn access(&self, variable: &Variable) -> Access {
        let access = Access::field(self.class, variable.ty.widened().scalar(), self.offset);
        let is_always_typed = variable.unset.is_none() && variable.storage != Storage::OuterChecked;
        variable.ty.access(if is_always_typed { access.with(Facts::TYPED) } else { access })
    }

    fn state(&self) -> Access {
        Access::field(self.class, Scalar::I64, self.offset + 8)
    }
}

/// The top level's side.
impl Parser<'_> {
    /// Gives a variable that is being declared its place in the context, if it may need one.
    pub(super) fn share(
        &mut self,
        variable: &mut Variable,
        name: Name,
        token: usize,
        is_constant: bool,
    ) {
        let mention = self.tokens.mentions[name];
        let is_visible = match self.scopes.scopes[self.body.scope].extent {
            Extent::Outermost => true,
            Extent::Once => variable.is_fixed,
            Extent::Repeated => false,
        };
        if mention == Mention::None || !is_visible || *self.interface == Interface::Bare {
            return;
        }
        let id = match self.globals.by_token.get(&token) {
            Some(&id) => id,
            None if is_constant => return,
            None => {
                let may_be_assigned = mention == Mention::Changed && !variable.is_fixed;
                let global = Global {
                    declaration: Declaration { name, token, ty: variable.ty },
                    offset: self.reserve_words(2),
                    class: self.types.new_class(),
                    is_used: false,
                    is_assigned: may_be_assigned.then(Flag::default),
                    loads: Vec::new(),
                };
                *self.globals.by_token.entry(token).or_insert(self.globals.all.push(global))
            }
        };
        variable.global = Some(id);
        if self.body.role != Role::TopLevel {
            return;
        }
        self.globals.all[id].declaration.ty = variable.ty;
        let Global { offset, class, ref is_assigned, .. } = self.globals.all[id];
        if variable.ty.is_reference() {
            self.runtime.layouts.in_context.push(offset);
        }
        if is_assigned.is_some() {
            self.body.places.share(variable.path, class, is_assigned.clone());
        }
        self.set_state(id, if variable.unset.is_some() { DECLARED } else { ASSIGNED });
    }

    /// What the top level reads, given what it has last assigned itself.
    pub(super) fn reload_global(&mut self, id: GlobalId, variable: &Variable, own: Node) -> Node {
        if self.globals.all[id].is_assigned.is_none()
            || self.body.role != Role::TopLevel
            || self.now().is_none()
        {
            return own;
        }
        let load = self.load_global(id, variable);
        self.globals.all[id].loads.push((load, own));
        load
    }

    /// Takes out the loads and stores of the variables that no function has turned out to need.
    pub(super) fn drop_unshared_globals(&self, graph: &mut Graph) {
        let mut rewriter = Rewriter::new(graph);
        let mut unused = FxHashSet::default();
        for global in self.globals.all.values() {
            if global.is_assigned.as_ref().is_some_and(|is_assigned| !is_assigned.get()) {
                for &(load, own) in &global.loads {
                    if matches!(rewriter.graph.op(load), Op::Load(_)) {
                        rewriter.replace(load, rewriter.graph.resolve(own));
                    }
                }
            }
            unused.extend((!global.is_used).then_some(global.class));
        }
        if !unused.is_empty() {
            for node in rewriter.graph.controls().to_vec() {
                if matches!(rewriter.graph.op(node), Op::Store(it) if unused.contains(&it.class)) {
                    rewriter.bypass(node);
                }
            }
        }
        if self.options.level == OptLevel::Full {
            rewriter.settle();
        }
    }
}

/// A function's side, and what the two have in common.
impl Parser<'_> {
    /// Makes the variable through which this function uses one of the top level.
    pub(super) fn open_global(
        &mut self,
        id: GlobalId,
        binding: BindingId,
        outer: &Variable,
    ) -> BindingId {
        // A function is compiled when it is first used. So if the parser has passed the declaration
        // by now, only a caller from outside can be too early.
        let is_sure = outer.owner == self.top_level_number
            && outer.unset.is_none()
            && matches!(
                self.interface,
                Interface::Executable | Interface::Hosted { has_functions: false }
            );
        let mut variable = self.new_variable(outer.known_type(), outer.is_fixed, None);
        variable.storage = if is_sure { Storage::Outer } else { Storage::OuterChecked };
        variable.global = Some(id);
        variable.may_be_truth = outer.may_be_truth;
        let global = &mut self.globals.all[id];
        global.is_used = true;
        if !outer.is_fixed {
            self.body.places.share(variable.path, global.class, None);
        }
        self.stand_in(binding, variable)
    }

    pub(super) fn load_global(&mut self, id: GlobalId, variable: &Variable) -> Node {
        self.check_state(id, variable, ASSIGNED);
        let build = &mut self.body.build;
        let context = build.context();
        let node = build.load(self.globals.all[id].access(variable), context);
        build.assume_loaded(node, variable.ty.in_graph());
        node
    }

    pub(super) fn store_global(&mut self, id: GlobalId, variable: &Variable, value: Value) {
        self.check_state(id, variable, DECLARED);
        let global = &self.globals.all[id];
        let context = self.body.build.context();
        self.body.build.store(global.access(variable), context, value.node);
        if let Role::Function(_) = self.body.role {
            self.body.stores.insert(global.class);
            global.is_assigned.iter().for_each(|is_assigned| is_assigned.set(true));
        }
        if variable.unset.is_some() || variable.storage == Storage::OuterChecked {
            self.set_state(id, ASSIGNED);
        }
    }

    fn set_state(&mut self, id: GlobalId, state: i64) {
        let build = &mut self.body.build;
        let context = build.context();
        let state = build.int(state);
        build.store(self.globals.all[id].state(), context, state);
    }

    fn check_state(&mut self, id: GlobalId, variable: &Variable, least: i64) {
        if variable.storage == Storage::OuterChecked {
            let build = &mut self.body.build;
            let context = build.context();
            let state = build.load(self.globals.all[id].state(), context);
            let below = build.int(least - 1);
            build.check(TrapKind::Unset, below, state);
        }
    }
}

impl Variable {
    /// Its type, for a function that sees it from outside.
    pub(super) fn known_type(&self) -> Type {
        self.ty.nullable(self.ty.is_nullable && !self.is_never_null)
    }
}
