//! Resolves the variables and the statements of embedded code. A variable that is not constant
//! becomes a cell, which a run allocates each time its rule is called.

use rustc_hash::FxHashMap;
use seaway_source::Span;

use super::Resolver;
use super::pattern::{assertion, declarative_until};
use super::terms::{Type, Typed, is_constant};
use crate::program::{Expr, Term};
use crate::syntax::{Binary, Declaration, Folding, Kind, Parsed, Statement, Unary, Value};
use crate::unicode::Case;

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

    /// A variable that is known only if it is constant.
    pub fn if_constant(value: Option<Typed>) -> Self {
        Self(value.filter(|(term, _)| is_constant(term)))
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

/// What the code of all the rules gives to the variables of one name.
#[derive(Clone, Copy, Default)]
pub struct Assignments {
    /// Whether a block assigns one.
    is_assigned: bool,
    /// Whether one gets a value of Raku's.
    is_unknowable: bool,
    gets_text: bool,
    gets_number: bool,
}

impl Assignments {
    pub fn of<'a>(rules: impl Iterator<Item = &'a Declaration>) -> FxHashMap<&'a str, Self> {
        let mut all: FxHashMap<&str, Self> = FxHashMap::default();
        for node in rules.flat_map(Declaration::nodes) {
            match &node.kind {
                Kind::Declare(name, Some(value)) => all.entry(name).or_default().note(value),
                Kind::Block(statements) => {
                    for (name, value) in statements.iter().filter_map(Statement::assignment) {
                        let known = all.entry(name).or_default();
                        known.note(value);
                        known.is_assigned = true;
                        known.is_unknowable |= value.parts().any(|part| *part == Value::Raku);
                    }
                }
                _ => {}
            }
        }
        all
    }

    /// Whether its cell holds some values as what they are not, and so cannot tell their truth.
    pub fn is_mixed(self) -> bool {
        self.is_assigned && self.gets_text && self.gets_number
    }

    fn note(&mut self, value: &Value) {
        match value {
            Value::Variable(_) | Value::Raku => {}
            Value::Choose(parts) => parts[1..].iter().for_each(|arm| self.note(arm)),
            Value::Text(_)
            | Value::Capture(_)
            | Value::SoFar
            | Value::Unary(Unary::ToText | Unary::Recase(_), _)
            | Value::Binary(Binary::Concatenate, _) => self.gets_text = true,
            _ => self.gets_number = true,
        }
    }
}

impl Resolver<'_> {
    pub fn assignments_to(&self, name: &str) -> Assignments {
        self.assignments.get(name).copied().unwrap_or_default()
    }

    /// Brings the current rule's parameters into scope, and gives the steps that set them.
    pub fn bind_parameters(&mut self) -> Parsed<Vec<Expr>> {
        let declaration = self.current.declaration;
        let mut steps = Vec::new();
        let given = self.usage.positionals();
        let mut positions = 0..given;
        for parameter in &declaration.parameters {
            let index = match &parameter.key {
                Some(key) => self.usage.names.iter().rposition(|it| it == key).map(|at| given + at),
                None => positions.next(),
            };
            let value = match (index.map(|at| &self.usage.arguments[at]), &parameter.default) {
                (Some(argument), _) => argument.value(),
                (None, default) => {
                    default.as_ref().and_then(|v| self.argument(v, declaration.span).ok())
                }
            };
            let is_assigned = self.assignments_to(&parameter.name).is_assigned;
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
        let is_computed =
            matches!(value, Some(Value::Unary(..) | Value::Binary(..) | Value::Choose(_)));
        let value = match (value, self.assignments_to(name)) {
            (Some(value), _) => self.stored(value, span).ok(),
            (None, Assignments { gets_text: false, gets_number: true, .. }) => {
                Some((Term::Int(0), Type::Int))
            }
            (None, _) => Some((Term::Text(String::new()), Type::Text)),
        };
        self.bind(name, value, is_computed)
    }

    /// A computed value gets a cell even if it is constant, since recursion may go on changing it.
    fn bind(&mut self, name: &str, value: Option<Typed>, is_computed: bool) -> Expr {
        let Assignments { is_assigned, is_unknowable, .. } = self.assignments_to(name);
        let (variable, step) = match value {
            _ if is_unknowable => (None, Expr::EMPTY),
            Some((term, ty)) if is_computed || !is_constant(&term) || is_assigned => {
                self.cells += 1;
                let ty = if is_assigned && ty == Type::Bool { Type::Int } else { ty };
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
        let (term, ty) = self.stored(value, span)?;
        let is_varying = !matches!(value, Value::Variable(_))
            && value.parts().any(|part| matches!(part, Value::Variable(_)));
        Ok(match ty {
            Type::Text if is_varying => {
                (binary_term(Binary::Concatenate, term, Term::Text(String::new())), ty)
            }
            Type::Int | Type::Bool if is_varying => {
                (binary_term(Binary::Add, term, Term::Int(0)), ty)
            }
            _ => (term, ty),
        })
    }

    /// Matches the text of a value.
    pub fn interpolation(&mut self, value: &Value, folding: Folding, span: Span) -> Parsed<Expr> {
        let text = match value {
            Value::Capture(key) => Term::Capture(key.clone()),
            _ => self.text(value, span)?,
        };
        let expr = match text {
            Term::Text(text) => {
                self.count_parts(text.chars().count(), span)?;
                self.literal(&text, folding, span)?
            }
            _ if folding.marks || self.usage.is_backward => {
                let message = "under `:m`, or in a lookbehind, a variable must be constant";
                return Err(self.error(span, message));
            }
            term => Expr::Interpolate(term, if folding.case { Case::Unicode } else { Case::Exact }),
        };
        Ok(match self.is_literal(value, span) {
            true => Expr::Literal(Box::new(expr)),
            false => declarative_until(expr),
        })
    }

    pub fn block(&mut self, statements: &[Statement], span: Span) -> Parsed<Expr> {
        let steps = statements.iter().map(|statement| self.statement(statement, span));
        steps.collect::<Parsed<_>>().map(Expr::Sequence)
    }

    fn statement(&mut self, statement: &Statement, span: Span) -> Parsed<Expr> {
        Ok(match statement {
            Statement::Die(message) => Expr::Die(message.clone()),
            Statement::Method(call) => self.call_from_code(call, span)?,
            // A variable that is not a cell is one that no rule may read.
            Statement::Assign(name, value) => match self.variable(name).and_then(Variable::value) {
                Some((Term::Cell(cell), Type::Text)) => {
                    Expr::Assign(cell, self.text_or_capture(value, span)?)
                }
                Some((Term::Cell(cell), Type::Number)) => {
                    Expr::Assign(cell, self.number(value, span)?)
                }
                Some((Term::Cell(cell), _)) => Expr::Assign(cell, self.int(value, span)?),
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

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rfind(|(known, _)| known == name).map(|(_, variable)| variable)
    }
}

fn binary_term(operator: Binary, left: Term, right: Term) -> Term {
    Term::Binary(operator, Box::new([left, right]))
}
