//! Resolves calls: of rules, of protos and of the built-in rules.

use std::rc::Rc;

use seaway_source::{Diagnostic, Span, nearest_name};

use super::library::{Declared, Methods, PackageId};
use super::pattern::{declarative_until, not_leading};
use super::terms::Typed;
use super::values::Variable;
use super::{Resolver, Usage, built_in};
use crate::class::Class;
use crate::program::{Anchor, Expr, Goal, Rule, Term};
use crate::syntax::{Binding, Call, Definition, Parsed, Value};
use crate::unicode;

/// A grammar with more unknown rules than this is refused.
const MAX_UNKNOWN: usize = 1000;

impl<'a> Resolver<'a> {
    pub fn call(&mut self, binding: &Binding, call: &Call, span: Span) -> Parsed<Expr> {
        let (grammar, declared) = match &call.name {
            None => (self.usage.grammar, self.current),
            Some(name) => match self.look_up_call(name, call.is_lexical, span)? {
                Some(found) => found,
                None => {
                    let body = self.built_in(name, &call.arguments, span)?;
                    return Ok(not_leading(self.span(binding, Some(name), body)));
                }
            },
        };
        if let Definition::Method(_) = declared.declaration.definition {
            return self.death(declared, &call.arguments, span).map(declarative_until);
        }
        let (mut arguments, mut named, mut names) = (Vec::new(), Vec::new(), Vec::new());
        for argument in &call.arguments {
            if let Value::Pair(name, value) = argument {
                names.push(name.clone());
                named.push(self.argument(value, span)?);
            } else {
                arguments.push(self.argument(argument, span)?);
            }
        }
        arguments.append(&mut named);
        let keys = self.kept(binding);
        let is_capturing = keys.is_some();
        let usage = Usage { grammar, is_capturing, keys, names, ..Usage::default() };
        let expr = self.invoke(declared, usage, arguments, span)?;
        Ok(if declared.declaration.name == "ws" { declarative_until(expr) } else { expr })
    }

    /// The body of a proto.
    pub fn candidates(&mut self) -> Parsed<Expr> {
        let declaration = self.current.declaration;
        let methods = self.methods(self.usage.grammar)?;
        let mut branches = Vec::new();
        for &candidate in methods.candidates.get(declaration.name.as_str()).into_iter().flatten() {
            let arguments = self.usage.arguments.iter().filter_map(Variable::value).collect();
            let call = self.invoke(candidate, self.usage.clone(), arguments, declaration.span)?;
            branches.push(Expr::Candidate(Box::new(call)));
        }
        // A candidate can be entered again, but once one has matched the others are not tried.
        let choice = if self.usage.is_backward { Expr::Choice } else { Expr::Longest };
        Ok(Expr::Commit(Box::new(choice(branches))))
    }

    /// A rule in a class: the members of a built-in one, or else a call.
    pub fn rule_in_class(&mut self, name: &str, span: Span) -> Parsed<Result<Class, Expr>> {
        if self.look_up(name)?.is_none()
            && let Some(class) = unicode::built_in(name)
        {
            return Ok(Ok(self.reader().by_base(&class)));
        }
        let call = Call::method(name);
        Ok(Err(self.call(&Binding::default(), &call, span)?.atomic()))
    }

    fn invoke(
        &mut self,
        declared: Declared<'a>,
        mut usage: Usage,
        arguments: Vec<Typed>,
        span: Span,
    ) -> Parsed<Expr> {
        let mut cells = Vec::new();
        usage.is_backward = self.usage.is_backward;
        usage.arguments =
            arguments.into_iter().map(|value| Variable::passed(value, &mut cells)).collect();
        usage.dynamics = self.pass_dynamics(&mut cells);
        Ok(Expr::Call(self.instance(declared, usage, span)?, cells))
    }

    fn built_in(&mut self, name: &str, arguments: &[Value], span: Span) -> Parsed<Expr> {
        if let ("at", [place]) = (name, arguments) {
            let Term::Int(place) = self.int(place, span)? else {
                return Err(self.error(span, "`at` takes a constant"));
            };
            let anchor = u32::try_from(place).map_or(Expr::FAIL, |at| Expr::Anchor(Anchor::At(at)));
            return Ok(declarative_until(built_in::label(built_in::SOMETHING_ELSE, anchor)));
        }
        match built_in::rule(name, self.reader()) {
            Some(expr) if arguments.is_empty() && name == "ws" => Ok(self.shared_space(expr)),
            Some(expr) if arguments.is_empty() => Ok(expr),
            _ if matches!(name, "commit" | "cut") => {
                Err(self.error(span, format!("`<{name}>` is not supported")))
            }
            _ if built_in::NAMES.contains(&name) => {
                Err(self.error(span, format!("`{name}` has the wrong number of arguments")))
            }
            _ => self.unknown_rule(name, span),
        }
    }

    /// A grammar may call a rule that only those derived from it have, so there the error waits
    /// until a match reaches it. Its message is that of the warning.
    fn unknown_rule(&mut self, name: &str, span: Span) -> Parsed<Expr> {
        let message = format!("{} `{name}`", crate::program::UNKNOWN_RULE);
        let methods = self.methods(self.usage.grammar)?;
        let known = methods.by_name.keys().copied().chain(built_in::NAMES);
        if self.program.goal != Goal::Parse || self.unknown.len() == MAX_UNKNOWN {
            return Err(suggest(self.error(span, message), name, known));
        } else if self.unknown.insert(name.to_owned()) {
            let place = self.library.locate(self.current.file, span);
            self.program.warnings.push(suggest(
                Diagnostic::warning(&message).at(place),
                name,
                known,
            ));
        }
        Ok(declarative_until(Expr::Die(message)))
    }

    /// A grammar calls the built-in `ws` after nearly every atom, so there it is a rule.
    fn shared_space(&mut self, body: Expr) -> Expr {
        if self.program.goal != Goal::Parse || self.usage.is_backward {
            return body;
        }
        let rule = || Rule { name: "ws".to_owned(), body, ..Rule::default() };
        let rule = *self.space.get_or_insert_with(|| self.program.rules.push(rule()));
        declarative_until(Expr::Call(rule, Vec::new()))
    }

    fn look_up_call(
        &mut self,
        name: &str,
        is_lexical: bool,
        span: Span,
    ) -> Parsed<Option<(Option<PackageId>, Declared<'a>)>> {
        match self.library.rule_in_scope(self.current.file, name, span.start) {
            Some(lexical) if is_lexical => Ok(Some((self.usage.grammar, lexical))),
            _ => self.look_up(name),
        }
    }

    /// The declaration that a name means here, and the grammar that it runs in.
    pub fn look_up(&mut self, name: &str) -> Parsed<Option<(Option<PackageId>, Declared<'a>)>> {
        let file = self.current.file;
        let (grammar, name) = match name.rsplit_once("::") {
            Some((package, name)) => (self.library.find(package, file, None), name),
            None => (self.usage.grammar, name),
        };
        let method = self.methods(grammar)?.by_name.get(name).copied();
        Ok(method.or_else(|| self.library.lexical_rule(file, name)).map(|found| (grammar, found)))
    }

    fn methods(&mut self, grammar: Option<PackageId>) -> Parsed<Rc<Methods<'a>>> {
        let Some(grammar) = grammar else { return Ok(Rc::default()) };
        if !self.methods.contains_key(&grammar) {
            self.methods.insert(grammar, Rc::new(self.library.methods(grammar)?));
        }
        Ok(self.methods[&grammar].clone())
    }
}

pub fn suggest<'a>(
    error: Diagnostic,
    name: &str,
    known: impl Iterator<Item = &'a str>,
) -> Diagnostic {
    match nearest_name(name, known) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error,
    }
}
