//! Resolves calls of the methods that need not be run: those that only die, or only compute.

use seaway_source::Span;

use super::Resolver;
use super::library::Declared;
use super::values::Variable;
use crate::program::{Expr, Term};
use crate::syntax::{Call, Definition, Method, Parsed, Value};

/// Through how many methods an error may be handed on.
const MAX_HANDINGS: usize = 16;

impl<'a> Resolver<'a> {
    /// A call of a method, which must be one that dies.
    pub fn death(&mut self, method: Declared<'a>, arguments: &[Value], span: Span) -> Parsed<Expr> {
        let message = self.last_words(method, arguments, span)?;
        let refusal = || self.refusal(span, &format!("`{}` is a method", method.declaration.name));
        message.map(Expr::Die).ok_or_else(refusal)
    }

    /// `self.name(...)` in a block.
    pub fn call_from_code(&mut self, call: &Call, span: Span) -> Parsed<Expr> {
        let Some(method) = self.method_of(call)? else {
            return Err(self.refusal(span, "this code calls a method"));
        };
        match method.declaration.definition {
            Definition::Method(Method::Computes) => Ok(Expr::EMPTY),
            Definition::Method(_) => self.death(method, &call.arguments, span),
            _ => Err(self.refusal(span, "this code calls a rule")),
        }
    }

    /// The closer of `~`. A grammar's own `FAILGOAL` says what happens when it is missing.
    pub fn or_fail_goal(&mut self, close: Expr) -> Parsed<Expr> {
        let Some((_, method)) = self.look_up("FAILGOAL")? else { return Ok(close) };
        Ok(match self.last_words(method, &[], self.current.declaration.span)? {
            Some(message) => Expr::Choice(vec![close, Expr::Die(message)]),
            None => close,
        })
    }

    fn method_of(&mut self, call: &Call) -> Parsed<Option<Declared<'a>>> {
        Ok(self.look_up(call.name.as_deref().unwrap_or_default())?.map(|(_, method)| method))
    }

    /// The message of a method that always dies: the first text that it is given, or else its own.
    fn last_words(
        &mut self,
        mut method: Declared<'a>,
        arguments: &[Value],
        span: Span,
    ) -> Parsed<Option<String>> {
        let mut given = self.constant_arguments(arguments, span);
        for _ in 0..MAX_HANDINGS {
            match &method.declaration.definition {
                Definition::Method(Method::Dies(own)) => {
                    let text = given.iter().find_map(|argument| match argument.value() {
                        Some((Term::Text(text), _)) => Some(text),
                        _ => None,
                    });
                    return Ok(Some(text.unwrap_or_else(|| own.clone())));
                }
                Definition::Method(Method::Calls(call)) => {
                    let names = method.declaration.parameters.iter().map(|it| it.name.clone());
                    let outer = std::mem::replace(&mut self.variables, names.zip(given).collect());
                    given = self.constant_arguments(&call.arguments, span);
                    self.variables = outer;
                    let Some(next) = self.method_of(call)? else { break };
                    method = next;
                }
                _ => break,
            }
        }
        Ok(None)
    }

    fn constant_arguments(&self, arguments: &[Value], span: Span) -> Vec<Variable> {
        arguments.iter().map(|value| Variable::if_constant(self.stored(value, span).ok())).collect()
    }
}
