//! Variables: finding, declaring, reading and assigning them.

use seaway_source::nearest_name;

use super::{Parser, Role};
use crate::facts::Fact;
use crate::problem::{Problem, Sort};
use crate::scope::{Binding, BindingId, Extent, Meaning, Storage, Unset, Variable};
use crate::token::{Kind, Mention, Name};
use crate::types::Type;
use crate::value::{Constant, Value};

impl Parser<'_> {
    /// What a name means at a token.
    pub(super) fn find(&self, name: Name, token: usize) -> Option<BindingId> {
        self.scopes.find(self.body.scope, name, token, self.body.receiver.map(|(id, _)| id))
    }

    /// What a name means here, if that is a variable of this body that began with a value.
    #[inline]
    pub(super) fn own_variable(&self, name: Name) -> Option<BindingId> {
        self.find(name, self.at).filter(|&id| {
            matches!(self.scopes.bindings[id].meaning,
                Meaning::Variable(Variable { owner, unset: None, .. }) if owner == self.body.number)
        })
    }

    pub(super) fn undefined(&mut self, name: Name, token: usize) -> Value {
        let text = self.spelling(name);
        let mut problem = Problem {
            sort: Sort::Undefined,
            ..Problem::at(token, format!("Undefined name '{text}'"))
        };
        // Only the first few are ever read, and the search is not cheap.
        if self.body.problems.len() < 20 {
            let nearby = self.scopes.nearby(self.body.scope).map(|name| self.spelling(name));
            let nearest = nearest_name(text, nearby.filter(|&other| other != text));
            problem.help = nearest.map(|name| format!("did you mean '{name}'?"));
        }
        self.wrong(problem)
    }

    /// Declares a variable that holds a value of its type, or else is unset.
    pub(super) fn declare(
        &mut self,
        name: Name,
        token: usize,
        ty: Type,
        is_fixed: bool,
        value: Option<Value>,
    ) -> BindingId {
        // Only `=` changes a reference, so the text tells of most that they stay as they are.
        let own =
            u32::from(self.kind(token) == Kind::Name(name) && self.kind(token + 1) == Kind::Assign);
        let stays = is_fixed || ty.is_reference() && self.tokens.assignments[name] == own;
        let mut variable = self.new_variable(ty, is_fixed, value.filter(|_| stays));
        variable.may_be_truth = ty.is_bool()
            || value
                .is_some_and(|value| value.may_be_truth && (is_fixed || value.constant.is_none()));
        if value.is_none() {
            let now = self.now();
            let facts = &mut self.body.places.facts;
            let is_assigned = facts.track();
            let is_untouched = facts.track();
            facts.write(is_untouched, now, Fact::Proven);
            variable.unset =
                Some(Unset { is_assigned, is_untouched, loop_depth: self.body.loops.len() });
        }
        variable.initial = value.and_then(|value| value.constant);
        let is_constant = is_fixed && variable.initial.is_some();
        self.share(&mut variable, name, token, is_constant);
        if let Some(value) = value {
            self.store_variable(&mut variable, value);
            if is_fixed && ty.is_reference() {
                let identity = value.identity.unwrap_or_else(|| self.body.places.identity(false));
                variable.identity = Some((identity, None));
                variable.is_never_null = self.tokens.mentions[name] != Mention::None
                    && (value.is_present == Fact::Proven
                        || self.body.is_met_already(value.is_present));
            }
        }
        self.bind(name, token, self.at, Meaning::Variable(variable))
    }

    /// A variable of this body, with the one value that it will ever have if that is known.
    pub(super) fn new_variable(
        &mut self,
        ty: Type,
        is_fixed: bool,
        only: Option<Value>,
    ) -> Variable {
        let body = &mut self.body;
        Variable {
            ty,
            is_fixed,
            owner: body.number,
            storage: match only {
                Some(value) => Storage::Fixed(value.node),
                None => Storage::Changing(
                    body.build.variable_among(ty.kind(), body.places.variables_in_scope),
                ),
            },
            global: None,
            is_never_null: false,
            path: body.places.variable(),
            initial: None,
            unset: None,
            may_be_truth: only.is_some_and(|value| value.may_be_truth),
            is_read: false,
            identity: None,
        }
    }

    /// Makes a variable of this body stand for one of another. No name leads to it.
    pub(super) fn stand_in(&mut self, outer: BindingId, variable: Variable) -> BindingId {
        let binding =
            Binding { meaning: Meaning::Variable(variable), ..self.scopes.bindings[outer] };
        let token = binding.declared_at;
        let id = self.scopes.bindings.push(binding);
        self.body.outer.insert(token, id);
        id
    }

    /// The stand-in through which a function uses a variable of another body, if it may.
    pub(super) fn outer_variable(
        &mut self,
        id: BindingId,
        variable: &Variable,
    ) -> Option<BindingId> {
        let Binding { declared_at, scope, .. } = self.scopes.bindings[id];
        let is_field = self.scopes.scopes[scope].of_struct.is_some();
        if is_field || !matches!(self.body.role, Role::Function(_)) {
            return None;
        }
        let is_shared = self.scopes.scopes[scope].extent != Extent::Repeated;
        match (self.body.outer.get(&declared_at), variable.global) {
            (_, None) if is_shared || !variable.is_fixed => None,
            (Some(&known), _) => Some(known),
            (None, Some(global)) => Some(self.open_global(global, id, variable)),
            (None, None) => (!self.is_declared_later(id)).then(|| self.capture(id, variable)),
        }
    }

    /// That a variable has a value here.
    pub(super) fn is_assigned(&self, variable: &Variable) -> Fact {
        variable.unset.map_or(Fact::Proven, |unset| {
            self.body.places.facts.read(unset.is_assigned, self.now())
        })
    }

    pub(super) fn read_binding(&mut self, id: BindingId, token: usize) -> Value {
        let name = self.spelling(self.scopes.bindings[id].name);
        match self.scopes.bindings[id].meaning {
            Meaning::Variable(Variable { owner, unset: None, .. }) if owner == self.body.number => {
                self.load_variable(id)
            }
            Meaning::Variable(variable) if variable.owner == self.body.number => {
                if variable.ty.is_unknown() {
                    return self.wrong(typeless_field(name, token));
                }
                self.oblige(self.is_assigned(&variable), |parser| {
                    let ty = parser.types.show(variable.ty);
                    Problem::at(
                        token,
                        format!("Cannot read uninitialized field '{name}' of type {ty}"),
                    )
                    .help("assign it on every path that leads here")
                });
                self.load_variable(id)
            }
            Meaning::Variable(variable) => match self.outer_constant(id, &variable) {
                Some(constant) => {
                    if let Constant::Function(function) = constant {
                        self.body.uses.push(function);
                    }
                    self.constant(constant, variable.ty)
                }
                None => self.read_outer(id, &variable, token),
            },
            Meaning::Function(function) => self.function_value(function),
            _ => self.wrong(Problem::at(token, format!("The method '{name}' needs an object"))),
        }
    }

    fn read_outer(&mut self, id: BindingId, variable: &Variable, token: usize) -> Value {
        if let Some(own) = self.outer_variable(id, variable) {
            if let Meaning::Variable(outer) = &mut self.scopes.bindings[id].meaning {
                outer.is_read = true;
            }
            self.mark(token);
            return self.load_variable(own);
        }
        self.report(match self.is_declared_later(id) {
            true => self.used_too_early(id, token),
            false => out_of_scope(self.spelling(self.scopes.bindings[id].name), token),
        });
        // A preview drops the error, and needs the type.
        Value::new(self.zero(variable.ty).node, variable.known_type())
    }

    /// The value of one of this body's variables, whether or not it has been assigned.
    pub(super) fn load_variable(&mut self, id: BindingId) -> Value {
        let now = self.now();
        let Meaning::Variable(variable) = &self.scopes.bindings[id].meaning else {
            return self.unknown();
        };
        let own = match variable.storage {
            Storage::Fixed(node) => Some(node),
            Storage::Changing(storage) => Some(self.body.build.get(storage)),
            Storage::Outer | Storage::OuterChecked => None,
        };
        let node = match (own, variable.global) {
            (Some(own), None) => own,
            (Some(own), Some(global)) => self.reload_global(global, &{ *variable }, own),
            (None, Some(global)) => self.load_global(global, &{ *variable }),
            (None, None) => return self.unknown(),
        };
        let Meaning::Variable(variable) = &mut self.scopes.bindings[id].meaning else {
            return self.unknown();
        };
        let places = &mut self.body.places;
        let mut value = Value::new(node, variable.ty);
        variable.is_read = true;
        value.may_be_truth = variable.may_be_truth;
        value.constant = variable.initial.filter(|_| variable.is_fixed);
        value.path = Some(places.current(variable.path));
        if variable.ty.is_nullable {
            value.is_present = if variable.is_never_null {
                Fact::Proven
            } else {
                places.is_present(variable.path, now)
            };
        }
        if variable.ty.is_reference() {
            let here = now.zip(value.path);
            let known = variable.identity.filter(|&(_, since)| since.is_none() || since == here);
            let identity = known.unwrap_or_else(|| (places.identity(false), here));
            variable.identity = Some(identity).filter(|_| here.is_some() || known.is_some());
            value.identity = Some(identity.0);
        }
        value
    }

    /// The declared type of what a binding holds.
    pub(super) fn binding_type(&self, id: BindingId) -> Type {
        match self.scopes.bindings[id].meaning {
            Meaning::Variable(variable) => variable.ty,
            _ => Type::UNKNOWN,
        }
    }

    /// Assigns a value that has been converted to the binding's type.
    pub(super) fn write_binding(&mut self, id: BindingId, token: usize, value: Value) {
        let binding = &self.scopes.bindings[id];
        let name = self.spelling(binding.name);
        let declared_at = binding.declared_at;
        let is_final = |_: &Self| {
            Problem::at(token, format!("Cannot reassign final '{name}'"))
                .note("it is declared here", declared_at)
                .help(format!("declare it as `!{name}` to assign it again"))
        };
        let Meaning::Variable(mut variable) = binding.meaning else {
            return self.report(is_final(self));
        };
        if variable.owner != self.body.number {
            if variable.is_fixed {
                return self.report(is_final(self));
            }
            let Some(own) = self.outer_variable(id, &variable) else {
                return self.report(out_of_scope(name, token));
            };
            self.mark(token);
            return self.write_binding(own, token, value);
        }
        let now = self.now();
        if variable.is_fixed {
            match variable.unset.filter(|unset| unset.loop_depth == self.body.loops.len()) {
                Some(unset) => {
                    self.oblige(self.body.places.facts.read(unset.is_untouched, now), is_final)
                }
                None => return self.report(is_final(self)),
            }
        }
        if let Some(unset) = variable.unset {
            self.body.places.facts.write(unset.is_assigned, now, Fact::Proven);
            self.body.places.facts.write(unset.is_untouched, now, Fact::Unproven);
        }
        variable.initial = None;
        self.store_variable(&mut variable, value);
        self.scopes.bindings[id].meaning = Meaning::Variable(variable);
    }

    fn store_variable(&mut self, variable: &mut Variable, value: Value) {
        let now = self.now();
        if let Storage::Changing(storage) = variable.storage {
            self.body.build.set(storage, value.node);
        }
        if let Some(global) = variable.global {
            self.store_global(global, variable, value);
        }
        let is_present = if variable.ty.is_nullable { value.is_present } else { Fact::Unproven };
        self.body.places.assign(variable.path, now, is_present);
        let here = now.map(|block| (block, self.body.places.current(variable.path)));
        variable.identity =
            value.identity.filter(|_| here.is_some()).map(|identity| (identity, here));
    }

    /// What a function sees of a variable outside it. A constructor may change any field.
    fn outer_constant(&self, id: BindingId, variable: &Variable) -> Option<Constant> {
        let is_field = self.scopes.scopes[self.scopes.bindings[id].scope].of_struct.is_some();
        variable
            .initial
            .filter(|_| variable.is_fixed && (!is_field || self.body.role == Role::Preview))
    }
}

fn out_of_scope(name: &str, token: usize) -> Problem {
    Problem::at(token, format!("Variable '{name}' is out of function scope"))
        .help("a function sees the variables of its file's outermost block, and others only if they are fixed; mark this one as in `int ~n`, keep it in a struct, or pass it")
}

/// A `var` or `val` field without a default has no type, so nothing may be read from it.
pub(super) fn typeless_field(name: &str, token: usize) -> Problem {
    Problem::at(token, format!("Cannot read uninitialized field '{name}'"))
        .help("a `var` or `val` field needs a default to take its type from")
}
