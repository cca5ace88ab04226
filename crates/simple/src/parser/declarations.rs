//! Declarations of variables, and of the functions that can be used before they stand.

use super::{Parsed, Parser};
use crate::callable::{Literal, Method, Origin};
use crate::problem::Problem;
use crate::scope::{Binding, BindingId, Meaning};
use crate::token::{Kind, Name};
use crate::types::{Shape, Type};
use crate::value::Value;

/// What a declaration says before its first name.
#[derive(Clone, Copy)]
enum Declared {
    Type(Type),
    Inferred { is_val: bool },
}

impl Parser<'_> {
    pub(super) fn declaration(&mut self) -> Parsed<()> {
        let declared = self.declared()?;
        loop {
            if !self.pass_hoisted_function() {
                self.binding(declared)?;
            }
            if !self.eat(Kind::Comma) {
                return Ok(());
            }
        }
    }

    /// Of the declaration here, just the binding that begins at a token.
    pub(super) fn one_binding(&mut self, at: usize) -> Parsed<()> {
        let declared = self.declared()?;
        self.at = at;
        self.binding(declared)
    }

    fn declared(&mut self) -> Parsed<Declared> {
        let Some(is_val) = self.inferring_word(self.at) else {
            return self.parse_type().map(Declared::Type);
        };
        self.advance();
        Ok(Declared::Inferred { is_val })
    }

    /// Reads a `!` or `~` before a name, and says whether the variable is fixed.
    pub(super) fn binding_mark(&mut self, is_fixed_unmarked: bool) -> bool {
        !self.eat(Kind::Bang) && (self.eat(Kind::Tilde) || is_fixed_unmarked)
    }

    fn binding(&mut self, declared: Declared) -> Parsed<()> {
        let is_fixed = self.binding_mark(match declared {
            Declared::Type(ty) => ty.is_reference(),
            Declared::Inferred { is_val } => is_val,
        });
        let token = self.at;
        let name = self.name()?;
        let (ty, value) = match (declared, self.eat(Kind::Assign)) {
            (Declared::Type(ty), true) => (ty, Some(self.initializer(name, token, ty)?)),
            (Declared::Type(ty), false) => {
                let starts_unset = if ty.is_number() { is_fixed } else { !ty.is_nullable };
                (ty, (!starts_unset).then(|| self.zero(ty)))
            }
            (Declared::Inferred { .. }, true) => {
                let value = self.value_expression()?;
                (value.ty.nullable(value.ty.is_reference()), Some(value))
            }
            // Such a field has no type, so its struct can never be made.
            (Declared::Inferred { .. }, false)
                if self.scopes.scopes[self.body.scope].of_struct.is_some() =>
            {
                (Type::UNKNOWN, None)
            }
            (Declared::Inferred { .. }, false) => {
                return self.unexpected("'=' and a value to take the type from");
            }
        };
        let value = value.map(|value| self.reconcile(name, token, ty, value));
        self.declare(name, token, ty, is_fixed, value);
        Ok(())
    }

    fn initializer(&mut self, name: Name, token: usize, ty: Type) -> Parsed<Value> {
        if let Some(function) = self.foreign_binding(name, token, ty) {
            return Ok(function);
        }
        let start = self.at;
        let value = self.value_expression()?;
        Ok(self.convert(value, ty, start..self.at))
    }

    /// Gives a name a meaning in the current scope.
    pub(super) fn bind(
        &mut self,
        name: Name,
        token: usize,
        visible_from: usize,
        meaning: Meaning,
    ) -> BindingId {
        let binding =
            Binding { name, declared_at: token, visible_from, scope: self.body.scope, meaning };
        let (id, previous) = self.scopes.bind(binding);
        let previous = previous.map(|id| &self.scopes.bindings[id]);
        let rival = previous.filter(|other| !matches!(other.meaning, Meaning::Ahead(_)));
        if let Some(other) = rival.map(|other| other.declared_at) {
            let message = format!("Redefining name '{}'", self.spelling(name));
            self.report(
                Problem::at(token.max(other), message)
                    .note("it is first declared here", token.min(other)),
            );
        }
        id
    }

    /// Binds each `val` of the block ahead that holds just a function literal.
    pub(super) fn hoist_functions(&mut self, end: usize) {
        let arrows = &self.tokens.arrows;
        let last_arrow = arrows[..arrows.partition_point(|arrow| arrow.at < end)]
            .last()
            .map_or(0, |last| last.at);
        let mut at = self.at;
        while at < last_arrow && !self.is_end(at) {
            if self.inferring_word(at) != Some(true) {
                at = self.past_statement(at);
                continue;
            }
            loop {
                let token = at + 1 + usize::from(self.kind(at + 1) == Kind::Tilde);
                if let (Kind::Name(name), Kind::Assign) = (self.kind(token), self.kind(token + 1))
                    && self.is_literal(token + 2)
                    && matches!(self.kind(self.past(token + 2)), Kind::Comma | Kind::Semicolon)
                {
                    self.hoist(name, token);
                }
                at = self.find_token(at + 1, |kind| matches!(kind, Kind::Comma | Kind::Semicolon));
                if self.kind(at) != Kind::Comma {
                    break;
                }
            }
        }
    }

    fn hoist(&mut self, name: Name, token: usize) {
        let literal = Literal { is_reached: false, ..self.literal_at(token + 2) };
        let text = self.spelling(name);
        let meaning = match self.scopes.scopes[self.body.scope].of_struct {
            Some(id) => {
                let [read_only, writable] = [false, true].map(|is_writable| {
                    let receiver = Some(Type { is_writable, ..Type::of(Shape::Struct(id)) });
                    let origin = Origin::Literal(Literal { receiver, is_reached: true, ..literal });
                    self.new_callable(
                        format!("{}.{text}", self.types.structs[id].name),
                        token,
                        origin,
                    )
                });
                Meaning::Method(Method { read_only, writable })
            }
            None => {
                let is_runtime = self.is_in_runtime(token);
                let name =
                    if is_runtime { format!("seaway.{text}") } else { self.full_name(name, token) };
                let id = self.new_callable(
                    name,
                    token,
                    Origin::Literal(Literal { is_reached: is_runtime, ..literal }),
                );
                self.body.uses.push(id);
                Meaning::Function(id)
            }
        };
        self.bind(name, token, 0, meaning);
    }

    /// Steps over a binding that [`hoist_functions`](Self::hoist_functions) has made.
    fn pass_hoisted_function(&mut self) -> bool {
        let token = self.past_mark(self.at);
        let (Kind::Name(name), Kind::Open(..)) = (self.kind(token), self.kind(token + 2)) else {
            return false;
        };
        let binding = self.find(name, token).map(|id| &self.scopes.bindings[id]);
        let Some(binding) = binding.filter(|binding| binding.declared_at == token) else {
            return false;
        };
        match binding.meaning {
            Meaning::Function(id) if binding.scope == self.body.scope => {
                if let Origin::Literal(literal) = &mut self.callables[id].origin {
                    literal.is_reached = true;
                }
            }
            Meaning::Function(_) | Meaning::Method(_) => {}
            _ => return false,
        }
        self.at = self.past(token + 2);
        true
    }
}
