//! Gives the expressions of embedded code their types, and folds what is constant. What cannot be
//! evaluated as Raku would is refused.

use seaway_source::Span;

use super::Resolver;
use super::values::Variable;
use crate::program::{Conversion, Reading, Term};
use crate::syntax::{Binary, Constant, Parsed, Unary, Value};
use crate::unicode::clusters::clusters;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A string or a capture.
    Text,
    /// An integer that fits a word.
    Int,
    /// An integer or a decimal of any size.
    Number,
    Bool,
    /// A list of captures. Its term is their number.
    List,
    /// What `&&` or `||` makes of other values. Only its truth is known.
    Truth,
}

pub type Typed = (Term, Type);

const PICKED: &str = "this code uses what `&&`, `||` or `??` picks among values of several types";

impl Resolver<'_> {
    /// A value that a variable or a parameter can hold.
    pub fn stored(&self, value: &Value, span: Span) -> Parsed<Typed> {
        match self.typed(value, span)? {
            (_, Type::List) => Err(self.refusal(span, "this code keeps a list of captures")),
            typed => Ok(typed),
        }
    }

    pub fn text(&self, value: &Value, span: Span) -> Parsed<Term> {
        let spelled = |integer| convert(Conversion::Spell, integer);
        Ok(match self.typed(value, span)? {
            (string @ (Term::Text(_) | Term::Convert(..)), Type::Text) => string,
            (capture, Type::Text) => convert(Conversion::ToString, capture),
            (integer, Type::Int) => spelled(integer),
            (number, Type::Number) => spelled(convert(Conversion::Narrow, number)),
            (truth, Type::Bool) => choose(truth, ["True", "False"].map(|it| Term::Text(it.into()))),
            (Term::Count(key), Type::List) if !self.usage.is_backward => {
                convert(Conversion::ToString, Term::Joined(key))
            }
            (_, Type::List) => return Err(self.refusal(span, "this code uses a list as text")),
            (_, Type::Truth) => return Err(self.refusal(span, PICKED)),
        })
    }

    /// A value for a variable that holds texts.
    pub fn text_or_capture(&self, value: &Value, span: Span) -> Parsed<Term> {
        match self.typed(value, span)? {
            (term, Type::Text) => Ok(term),
            (Term::Int(_), Type::Int | Type::Bool) => self.text(value, span),
            (_, Type::List) => Err(self.refusal(span, "this code uses a list of captures as text")),
            _ => Err(self.refusal(span, "this code uses a computed number as text")),
        }
    }

    pub fn int(&self, value: &Value, span: Span) -> Parsed<Term> {
        Ok(match self.numeric(value, Reading::Exact, span)? {
            (term, Type::Number) => convert(Conversion::Narrow, term),
            (term, _) => term,
        })
    }

    pub fn number(&self, value: &Value, span: Span) -> Parsed<Term> {
        self.numeric(value, Reading::Exact, span).map(widened)
    }

    /// A value as a condition: 1 or 0.
    pub fn truth(&self, value: &Value, span: Span) -> Parsed<Term> {
        if let Value::Variable(name) = value
            && self.assignments_to(name).is_mixed()
        {
            return Err(self.refusal(span, &format!("`{name}` holds both texts and numbers")));
        }
        self.typed(value, span).map(truth_of)
    }

    /// A value as an `Int` or a `Number`.
    fn numeric(&self, value: &Value, reading: Reading, span: Span) -> Parsed<Typed> {
        let typed = match value {
            Value::Number(text) => (Term::Text(text.clone()), Type::Text),
            Value::Unary(Unary::ToNumber, operand) => return self.numeric(operand, reading, span),
            Value::Choose(parts) => {
                let [test, yes, no] = &**parts;
                let arms = [self.numeric(yes, reading, span)?, self.numeric(no, reading, span)?];
                let test = self.truth(test, span)?;
                return Ok(match arms {
                    [(yes, Type::Int), (no, Type::Int)] => (choose(test, [yes, no]), Type::Int),
                    _ => (choose(test, arms.map(widened)), Type::Number),
                });
            }
            _ => self.typed(value, span)?,
        };
        match typed {
            (term, Type::Text) => Ok((convert(Conversion::Read(reading), term), Type::Number)),
            (term, Type::Int | Type::Bool | Type::List) => Ok((term, Type::Int)),
            (term, Type::Number) if reading != Reading::Truncated => Ok((term, Type::Number)),
            (_, Type::Number) => Err(self.refusal(span, "this code rounds a computed number")),
            (_, Type::Truth) => Err(self.refusal(span, PICKED)),
        }
    }

    fn typed(&self, value: &Value, span: Span) -> Parsed<Typed> {
        Ok(match value {
            Value::Text(text) => (Term::Text(text.clone()), Type::Text),
            Value::Int(number) => (Term::Int(*number), Type::Int),
            Value::Bool(truth) => (Term::Int((*truth).into()), Type::Bool),
            Value::Number(_) => self.numeric(value, Reading::Exact, span)?,
            Value::Capture(key) if self.captures.shape.is_list(key) == Some(true) => {
                (Term::Count(key.clone()), Type::List)
            }
            Value::Capture(key) => (Term::Capture(key.clone()), Type::Text),
            Value::SoFar => (Term::SoFar, Type::Text),
            Value::Variable(name) => match self.variable(name).map(Variable::value) {
                Some(Some(known)) => known,
                Some(None) => {
                    return Err(self.refusal(span, &format!("`{name}` is computed by Raku code")));
                }
                None => match self.constant(name, span)? {
                    Constant::One(value) => self.typed(&value, span)?,
                    Constant::Words(_) => {
                        return Err(self.refusal(span, &format!("`{name}` is a list")));
                    }
                },
            },
            Value::Unary(operator, operand) => self.unary(*operator, operand, span)?,
            Value::Binary(operator, operands) => self.binary(*operator, operands, span)?,
            Value::Choose(parts) => self.conditional(parts, span)?,
            Value::Infinity | Value::Pair(..) | Value::Raku => {
                return Err(self.refusal(span, "this code decides the match"));
            }
        })
    }

    fn conditional(&self, [test, yes, no]: &[Value; 3], span: Span) -> Parsed<Typed> {
        let test = self.truth(test, span)?;
        let arms = [self.stored(yes, span)?, self.stored(no, span)?];
        Ok(match [arms[0].1, arms[1].1] {
            [first, second] if first == second => (choose(test, arms.map(|arm| arm.0)), first),
            [Type::Int | Type::Number, Type::Int | Type::Number] => {
                (choose(test, arms.map(widened)), Type::Number)
            }
            _ => (choose(test, arms.map(truth_of)), Type::Truth),
        })
    }

    fn unary(&self, operator: Unary, operand: &Value, span: Span) -> Parsed<Typed> {
        Ok(match operator {
            Unary::ToText => (self.text(operand, span)?, Type::Text),
            Unary::ToNumber => self.numeric(operand, Reading::Exact, span)?,
            Unary::Truncate => self.numeric(operand, Reading::Truncated, span)?,
            Unary::Chars => (convert(Conversion::Chars, self.text(operand, span)?), Type::Int),
            Unary::Not => (convert(Conversion::Not, self.truth(operand, span)?), Type::Bool),
            Unary::Recase(casing) => {
                (convert(Conversion::Recase(casing), self.text(operand, span)?), Type::Text)
            }
            Unary::IsNumber => match self.stored(operand, span)? {
                (text, Type::Text) => (convert(Conversion::IsNumber, text), Type::Bool),
                _ => (Term::Int(1), Type::Bool),
            },
            Unary::Defined => match self.typed(operand, span)? {
                capture @ (Term::Capture(_), _) => (truth_of(capture), Type::Bool),
                (_, Type::List) => (Term::Int(1), Type::Bool),
                _ => return Err(self.refusal(span, "this code tests if a variable is defined")),
            },
            Unary::Elems | Unary::List => match self.typed(operand, span)? {
                list @ (_, Type::List) if operator == Unary::List => list,
                (count, Type::List) => (count, Type::Int),
                _ => return Err(self.refusal(span, "this code counts what is no list of captures")),
            },
        })
    }

    fn binary(&self, operator: Binary, [left, right]: &[Value; 2], span: Span) -> Parsed<Typed> {
        let (reading, small, large) = match operator {
            Binary::Concatenate | Binary::SameText => {
                let ty = if operator == Binary::Concatenate { Type::Text } else { Type::Bool };
                return Ok((binary(operator, self.text(left, span)?, self.text(right, span)?), ty));
            }
            Binary::And | Binary::Or => {
                let term = binary(operator, self.truth(left, span)?, self.truth(right, span)?);
                let is_bool = self.is_bool(left) && self.is_bool(right);
                return Ok((term, if is_bool { Type::Bool } else { Type::Truth }));
            }
            Binary::Multiply | Binary::Modulo => {
                let term = binary(operator, self.int(left, span)?, self.int(right, span)?);
                return Ok((term, Type::Int));
            }
            Binary::Add | Binary::Subtract => (Reading::Exact, Type::Int, Type::Number),
            Binary::Equal | Binary::Less => (Reading::Compared, Type::Bool, Type::Bool),
        };
        Ok(match (self.numeric(left, reading, span)?, self.numeric(right, reading, span)?) {
            ((left, Type::Int), (right, Type::Int)) => (binary(operator, left, right), small),
            (left, right) => {
                (Term::Arithmetic(operator, Box::new([left, right].map(widened))), large)
            }
        })
    }

    fn is_bool(&self, value: &Value) -> bool {
        match value {
            Value::Binary(Binary::And | Binary::Or, sides) => sides.iter().all(|v| self.is_bool(v)),
            Value::Binary(operator, _) => {
                matches!(operator, Binary::Equal | Binary::Less | Binary::SameText)
            }
            _ => matches!(
                value,
                Value::Bool(_) | Value::Unary(Unary::Not | Unary::Defined | Unary::IsNumber, _)
            ),
        }
    }
}

pub fn is_constant(term: &Term) -> bool {
    matches!(term, Term::Text(_) | Term::Int(_))
}

fn truth_of(typed: Typed) -> Term {
    let is_false = match typed {
        (term, Type::Number) => {
            let zero = convert(Conversion::Widen, Term::Int(0));
            Term::Arithmetic(Binary::Equal, Box::new([term, zero]))
        }
        (term, _) => convert(Conversion::Not, term),
    };
    convert(Conversion::Not, is_false)
}

fn choose(test: Term, [yes, no]: [Term; 2]) -> Term {
    match test {
        Term::Int(0) => no,
        Term::Int(_) => yes,
        test => Term::Choose(Box::new([test, yes, no])),
    }
}

fn widened((term, ty): Typed) -> Term {
    if ty == Type::Number { term } else { convert(Conversion::Widen, term) }
}

fn convert(conversion: Conversion, operand: Term) -> Term {
    match (conversion, &operand) {
        (Conversion::Chars, Term::Text(text)) => {
            Term::Int((clusters(text).count() - text.matches("\r\n").count()) as i64)
        }
        (Conversion::Recase(casing), Term::Text(text)) => Term::Text(casing.apply(text)),
        (Conversion::Spell, Term::Int(number)) => Term::Text(number.to_string()),
        (Conversion::Not, Term::Text(text)) => Term::Int(text.is_empty().into()),
        (Conversion::Not, Term::Int(number)) => Term::Int((*number == 0).into()),
        _ => Term::Convert(conversion, Box::new(operand)),
    }
}

fn binary(operator: Binary, left: Term, right: Term) -> Term {
    let folded = match (operator, &left, &right) {
        (Binary::Concatenate, Term::Text(a), Term::Text(b)) => {
            return Term::Text(format!("{a}{b}"));
        }
        (Binary::Concatenate, Term::Text(a), _) if a.is_empty() => return right,
        (Binary::Concatenate, _, Term::Text(b)) if b.is_empty() => return left,
        (Binary::SameText, Term::Text(a), Term::Text(b)) => Some((a == b).into()),
        (_, &Term::Int(a), &Term::Int(b)) => match operator {
            Binary::Add => a.checked_add(b),
            Binary::Subtract => a.checked_sub(b),
            // As far as a word in generated code may go.
            Binary::Multiply => a.checked_mul(b).filter(|product| product.unsigned_abs() < 1 << 61),
            Binary::Modulo => (b > 0).then(|| a.rem_euclid(b)),
            Binary::Less => Some((a < b).into()),
            Binary::And => Some(a & b),
            Binary::Or => Some(a | b),
            _ => Some((a == b).into()),
        },
        _ => None,
    };
    folded.map_or_else(|| Term::Binary(operator, Box::new([left, right])), Term::Int)
}
