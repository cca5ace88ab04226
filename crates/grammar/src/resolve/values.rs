//! Resolves embedded code. What is constant is folded here; the rest becomes a [`Term`], and the
//! variables that it needs become cells, which a run allocates each time their rule is called.

use seaway_source::Span;

use super::Resolver;
use super::pattern::assertion;
use crate::program::{Expr, Term};
use crate::syntax::{Binary, Binding, Parsed, Statement, Unary, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Text,
    Int,
}

pub type Typed = (Term, Type);

/// What a variable stands for: a constant, a cell, or a value that only Raku could know.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Variable(Option<Typed>);

impl Variable {
    /// The variable that a callee sees for a value. Unless it is constant, it joins the `cells`.
    pub fn passed((term, ty): Typed, cells: &mut Vec<Term>) -> Self {
        if is_constant(&term) {
            return Self(Some((term, ty)));
        }
        cells.push(term);
        Self(Some((Term::Cell(cells.len() as u32 - 1), ty)))
    }

    pub fn value(&self) -> Option<Typed> {
        self.0.clone()
    }

    pub fn cell(&self) -> Option<u32> {
        match self.0 {
            Some((Term::Cell(cell), _)) => Some(cell),
            _ => None,
        }
    }
}

impl Resolver<'_> {
    /// Brings the current rule's parameters into scope, and gives the steps that set them.
    pub fn bind_parameters(&mut self) -> Parsed<Vec<Expr>> {
        let declaration = self.current.declaration;
        let mut steps = Vec::new();
        for (index, parameter) in declaration.parameters.iter().enumerate() {
            let value = match (self.usage.arguments.get(index), &parameter.default) {
                (Some(argument), _) => argument.value(),
                (None, default) => {
                    default.as_ref().and_then(|v| self.argument(v, declaration.span).ok())
                }
            };
            let is_assigned = self.assigned.contains(parameter.name.as_str());
            match value {
                Some((Term::Cell(_), _)) if !is_assigned => {
                    self.variables.push((parameter.name.clone(), Variable(value)))
                }
                _ => steps.push(self.bind(&parameter.name, value, false)),
            }
        }
        Ok(steps)
    }

    /// `:my $name = value;`
    pub fn declare(&mut self, name: &str, value: Option<&Value>, span: Span) -> Expr {
        let is_computed = matches!(value, Some(Value::Unary(..) | Value::Binary(..)));
        let value = value
            .map_or(Some((Term::Text(String::new()), Type::Text)), |v| self.typed(v, span).ok());
        self.bind(name, value, is_computed)
    }

    /// A computed value gets a cell even if it is constant, since recursion may go on changing it.
    fn bind(&mut self, name: &str, value: Option<Typed>, is_computed: bool) -> Expr {
        let (variable, step) = match value {
            _ if self.unknowable.contains(name) => (None, Expr::EMPTY),
            Some((term, ty))
                if is_computed || !is_constant(&term) || self.assigned.contains(name) =>
            {
                self.cells += 1;
                (Some((Term::Cell(self.cells - 1), ty)), Expr::Assign(self.cells - 1, term))
            }
            constant => (constant, Expr::EMPTY),
        };
        self.variables.push((name.to_owned(), Variable(variable)));
        step
    }

    /// The dynamic variables in scope, as a callee sees them.
    pub fn pass_dynamics(&self, cells: &mut Vec<Term>) -> Vec<(String, Variable)> {
        let mut dynamics: Vec<_> =
            self.variables.iter().rev().filter(|v| v.0.starts_with("$*")).collect();
        dynamics.sort_by_key(|(name, _)| name);
        dynamics.dedup_by_key(|(name, _)| name);
        let mut pass = |variable: &Variable| {
            variable.value().map_or(Variable(None), |v| Variable::passed(v, cells))
        };
        dynamics.into_iter().map(|(name, variable)| (name.clone(), pass(variable))).collect()
    }

    /// An argument of a call. A computed one is not folded, as in [`bind`](Self::bind).
    pub fn argument(&self, value: &Value, span: Span) -> Parsed<Typed> {
        let (term, ty) = self.typed(value, span)?;
        let is_varying = !matches!(value, Value::Variable(_))
            && value.parts().any(|part| matches!(part, Value::Variable(_)));
        Ok(match ty {
            Type::Text if is_varying => {
                (binary_term(Binary::Concatenate, term, Term::Text(String::new())), ty)
            }
            Type::Int if is_varying => (binary_term(Binary::Add, term, Term::Int(0)), ty),
            _ => (term, ty),
        })
    }

    pub fn block(&mut self, statements: &[Statement], span: Span) -> Parsed<Expr> {
        let steps = statements.iter().map(|statement| self.statement(statement, span));
        steps.collect::<Parsed<_>>().map(Expr::Sequence)
    }

    fn statement(&mut self, statement: &Statement, span: Span) -> Parsed<Expr> {
        Ok(match statement {
            Statement::Die(message) => Expr::Die(message.clone()),
            Statement::Method(call) => match self.call(&Binding::default(), call, span)? {
                death if death.descendants().any(|expr| matches!(expr, Expr::Die(_))) => death,
                _ => return Err(self.refusal(span, "this code calls a rule")),
            },
            // A variable that is not a cell is one that no rule may read.
            Statement::Assign(name, value) => match self.variable(name).and_then(Variable::value) {
                Some((Term::Cell(cell), Type::Text)) => Expr::Assign(cell, self.text(value, span)?),
                Some((Term::Cell(cell), Type::Int)) => Expr::Assign(cell, self.int(value, span)?),
                _ => Expr::EMPTY,
            },
            Statement::If(condition, action) => match self.statement(action, span)? {
                Expr::Sequence(steps) if steps.is_empty() => Expr::EMPTY,
                action => {
                    let guarded =
                        Expr::Sequence(vec![assertion(self.truth(condition, span)?), action]);
                    Expr::Choice(vec![guarded, Expr::EMPTY]).atomic()
                }
            },
        })
    }

    pub fn text(&self, value: &Value, span: Span) -> Parsed<Term> {
        match self.typed(value, span)? {
            (Term::Int(number), _) => Ok(Term::Text(number.to_string())),
            (term, Type::Text) => Ok(term),
            _ => Err(self.refusal(span, "this code uses a computed number as text")),
        }
    }

    pub fn int(&self, value: &Value, span: Span) -> Parsed<Term> {
        Ok(match self.typed(value, span)? {
            (term, Type::Text) => unary(Unary::ToInt, term),
            (term, Type::Int) => term,
        })
    }

    /// A value as a condition: 1 or 0. A capture is true if it matched, and a text if not empty.
    pub fn truth(&self, value: &Value, span: Span) -> Parsed<Term> {
        let number = match self.typed(value, span)? {
            (term @ Term::Capture(_), _) if matches!(value, Value::Capture(_)) => term,
            (term, Type::Text) => unary(Unary::Chars, term),
            (term, Type::Int) => term,
        };
        Ok(unary(Unary::Not, unary(Unary::Not, number)))
    }

    fn typed(&self, value: &Value, span: Span) -> Parsed<Typed> {
        use {Binary::*, Unary::*};
        Ok(match value {
            Value::Text(text) => (Term::Text(text.clone()), Type::Text),
            Value::Int(number) => (Term::Int(*number), Type::Int),
            Value::Capture(key) => (Term::Capture(key.clone()), Type::Text),
            Value::SoFar => (Term::SoFar, Type::Text),
            Value::Variable(name) => match self.variable(name).map(Variable::value) {
                Some(Some(known)) => known,
                Some(None) => {
                    return Err(self.refusal(span, &format!("`{name}` is computed by Raku code")));
                }
                None => {
                    return Err(self.refusal(span, &format!("`{name}` is set outside the grammar")));
                }
            },
            Value::Unary(ToText, operand) => (self.text(operand, span)?, Type::Text),
            Value::Unary(ToInt, operand) => (self.int(operand, span)?, Type::Int),
            Value::Unary(Chars, operand) => (unary(Chars, self.text(operand, span)?), Type::Int),
            Value::Unary(Not, operand) => (unary(Not, self.truth(operand, span)?), Type::Int),
            Value::Binary(operator, operands) => {
                let convert = match operator {
                    Concatenate | SameText => Self::text,
                    And | Or => Self::truth,
                    Add | Subtract | Equal | Less => Self::int,
                };
                let [left, right] = [0, 1].map(|side| convert(self, &operands[side], span));
                let ty = if *operator == Concatenate { Type::Text } else { Type::Int };
                (binary(*operator, left?, right?), ty)
            }
            Value::Raku => return Err(self.refusal(span, "this code decides the match")),
        })
    }

    fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rfind(|(known, _)| known == name).map(|(_, variable)| variable)
    }
}

fn is_constant(term: &Term) -> bool {
    matches!(term, Term::Text(_) | Term::Int(_))
}

fn unary(operator: Unary, operand: Term) -> Term {
    match (operator, &operand) {
        (Unary::Chars, Term::Text(text)) => Term::Int(text.chars().count() as i64),
        (Unary::Not, Term::Int(number)) => Term::Int((*number == 0).into()),
        _ => Term::Unary(operator, Box::new(operand)),
    }
}

fn binary(operator: Binary, left: Term, right: Term) -> Term {
    match (operator, &left, &right) {
        (Binary::Concatenate, Term::Text(a), Term::Text(b)) => Term::Text(format!("{a}{b}")),
        (Binary::Concatenate, Term::Text(a), _) if a.is_empty() => right,
        (Binary::Concatenate, _, Term::Text(b)) if b.is_empty() => left,
        (Binary::SameText, Term::Text(a), Term::Text(b)) => Term::Int((a == b).into()),
        (_, &Term::Int(a), &Term::Int(b)) => Term::Int(match operator {
            Binary::Add => a.wrapping_add(b),
            Binary::Subtract => a.wrapping_sub(b),
            Binary::Less => (a < b).into(),
            Binary::And => a & b,
            Binary::Or => a | b,
            _ => (a == b).into(),
        }),
        _ => binary_term(operator, left, right),
    }
}

fn binary_term(operator: Binary, left: Term, right: Term) -> Term {
    Term::Binary(operator, Box::new([left, right]))
}
