//! The expressions of embedded code that Seaway can evaluate.

use super::cursor::{Cursor, MAX_NESTING};
use super::{Binary, Unary, Value};
use crate::unicode::Casing;

/// The operators that chain: `a < b < c` is `a < b && b < c`.
const COMPARISONS: &[&str] = &["==", "!=", "<=", ">=", "<", ">", "eq", "ne", "≤", "≥", "≠"];

/// Integers below this are kept in a word.
const MAX_SMALL: i64 = 1 << 53;
/// How many parts a value may have. Each link of a chain copies an operand.
const MAX_PARTS: usize = 10_000;

/// The operators, from the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["or"],
    &["and"],
    &["??"],
    &["||", "//"],
    &["&&"],
    &["~~", "!~~"],
    COMPARISONS,
    &["~"],
    &["+", "-"],
    &["*", "%%", "%"],
];
/// The level of what `not` negates.
const CONDITIONAL: usize = 2;
/// The first level that has no operator with `>` in it.
const CONCATENATION: usize = 7;

impl Cursor<'_> {
    /// An argument of a call. Between angles it ends at the first `>`.
    pub fn argument(&mut self, is_in_angles: bool) -> Option<Value> {
        let level = if is_in_angles { CONCATENATION } else { 0 };
        let pair = |(name, value)| Value::Pair(name, Box::new(value));
        let named = self.attempt(|cursor| {
            cursor.skip_space().ok()?;
            if cursor.eat(":") {
                return cursor.colon_pair();
            }
            let name = cursor.identifier()?.to_owned();
            cursor.sign("=>").then_some(())?;
            Some((name, cursor.operation(level)?))
        });
        named.map(pair).or_else(|| self.operation(level))
    }

    /// The rest of `:name(1)`, `:name<a>`, `:name`, `:!name` or `:$name`.
    fn colon_pair(&mut self) -> Option<(String, Value)> {
        if let Some(Value::Variable(name)) = self.variable() {
            return Some((name.trim_start_matches(['$', '*']).to_owned(), Value::Variable(name)));
        }
        let is_true = !self.eat("!");
        let name = self.identifier()?.to_owned();
        let value = match self.peek() {
            Some('(') => self.term()?,
            Some('<') => Value::Text(self.words().filter(|words| words.len() == 1)?.pop()?),
            _ => Value::Bool(is_true),
        };
        Some((name, value))
    }

    /// The least and the greatest of a range of counts.
    pub fn range(&mut self) -> Option<(Value, Option<Value>)> {
        let shifted = |value, by| Value::binary(Binary::Add, value, Value::Int(by));
        if self.sign("^") {
            return Some((Value::Int(0), Some(shifted(self.prefixed()?, -1))));
        }
        let first = self.value()?;
        let min = if self.sign("^") { shifted(first, 1) } else { first };
        if !self.sign("..") {
            return Some((min.clone(), Some(min)));
        }
        let offset = -i64::from(self.sign("^"));
        let is_open = self.sign("*") || self.sign("Inf");
        Some((min, if is_open { None } else { Some(shifted(self.value()?, offset)) }))
    }

    pub fn value(&mut self) -> Option<Value> {
        self.operation(0)
    }

    /// As much as can stand before an operator.
    pub fn left_operand(&mut self, operator: &str) -> Option<Value> {
        self.operation(LEVELS.iter().position(|level| level.contains(&operator))?)
    }

    fn operation(&mut self, level: usize) -> Option<Value> {
        let Some(operators) = LEVELS.get(level) else { return self.prefixed() };
        let mut left = self.operation(level + 1)?;
        let mut compared: Option<Value> = None;
        while let Some(&operator) = operators.iter().find(|operator| self.sign(operator)) {
            left = match operator {
                "??" => self.conditional(left)?,
                "~~" => self.range_test(&left)?,
                "!~~" => Value::unary(Unary::Not, self.range_test(&left)?),
                _ => {
                    let right = self.operation(level + 1)?;
                    let link = (*operators == COMPARISONS).then(|| right.clone());
                    match std::mem::replace(&mut compared, link) {
                        Some(middle) => apply("&&", left, apply(operator, middle, right)),
                        None => apply(operator, left, right),
                    }
                }
            };
            if height(&left) > MAX_NESTING || left.parts().nth(MAX_PARTS).is_some() {
                return None;
            }
        }
        Some(left)
    }

    /// The rest of `test ?? yes !! no`.
    fn conditional(&mut self, test: Value) -> Option<Value> {
        self.descend().ok()?;
        let yes = self.operation(CONDITIONAL).filter(|_| self.sign("!!"))?;
        let no = self.operation(CONDITIONAL)?;
        self.ascend();
        Some(Value::choose(test, yes, no))
    }

    /// The rest of `topic ~~ 1..12`, which is false for a text that is no number.
    fn range_test(&mut self, topic: &Value) -> Option<Value> {
        let is_grouped = self.sign("(");
        let mut bounds = Vec::new();
        if self.sign("^") {
            bounds.extend([(">=", Value::Int(0)), ("<", self.prefixed()?)]);
        } else {
            let least = self.operation(CONCATENATION)?;
            bounds.push((if self.sign("^") { ">" } else { ">=" }, least));
            self.sign("..").then_some(())?;
            let operator = if self.sign("^") { "<" } else { "<=" };
            if !self.sign("*") {
                bounds.push((operator, self.operation(CONCATENATION)?));
            }
        }
        (!is_grouped || self.sign(")")).then_some(())?;
        let is_number = |value| Value::unary(Unary::IsNumber, value);
        bounds.into_iter().try_fold(is_number(topic.clone()), |test, (operator, bound)| {
            // A range of texts compares otherwise.
            bound.parts().all(is_arithmetic).then_some(())?;
            Some(apply("&&", test, apply(operator, topic.clone(), bound)))
        })
    }

    fn prefixed(&mut self) -> Option<Value> {
        self.descend().ok()?;
        let value = match ["!", "not", "~", "+", "-"].into_iter().find(|sign| self.sign(sign)) {
            Some("!") => Value::unary(Unary::Not, self.prefixed()?),
            Some("not") => Value::unary(Unary::Not, self.operation(CONDITIONAL)?),
            Some("~") => Value::unary(Unary::ToText, self.prefixed()?),
            Some("+") => Value::unary(Unary::ToNumber, self.prefixed()?),
            Some(_) => Value::binary(Binary::Subtract, Value::Int(0), self.prefixed()?),
            None => self.power()?,
        };
        self.ascend();
        Some(value)
    }

    /// A term, or a power of literals such as `2 ** 16`.
    fn power(&mut self) -> Option<Value> {
        let base = self.term_with_methods()?;
        if self.attempt(|cursor| cursor.sign("**").then_some(())).is_none() {
            return Some(base);
        }
        let (Value::Int(base), Value::Int(exponent)) = (base, self.prefixed()?) else {
            return None;
        };
        let power = i128::from(base).checked_pow(exponent.try_into().ok()?)?;
        let small = i64::try_from(power).ok().filter(|&power| power < MAX_SMALL);
        Some(small.map_or_else(|| Value::Number(power.to_string()), Value::Int))
    }

    fn term_with_methods(&mut self) -> Option<Value> {
        let mut value = self.term()?;

        while !self.sees("..") && self.eat(".") {
            let method = match self.identifier()? {
                "chars" => Unary::Chars,
                "Str" => Unary::ToText,
                "Int" => Unary::Truncate,
                "elems" => Unary::Elems,
                "defined" => Unary::Defined,
                "lc" => Unary::Recase(Casing::Lower),
                "uc" => Unary::Recase(Casing::Upper),
                "fc" => Unary::Recase(Casing::Folded),
                _ => return None,
            };
            self.eat("()");
            value = Value::unary(method, value);
            (height(&value) <= MAX_NESTING).then_some(())?;
        }
        Some(value)
    }

    fn term(&mut self) -> Option<Value> {
        if self.sees_quote() {
            self.string().ok()
        } else if self.sign("(") {
            self.value().filter(|_| self.sign(")"))
        } else if self.eat("@") {
            self.variable().map(|captures| Value::unary(Unary::List, captures))
        } else if let Some(name) = self.name() {
            Some(match name {
                "True" | "False" => Value::Bool(name == "True"),
                "Inf" => Value::Infinity,
                _ => Value::Variable(name.to_owned()),
            })
        } else {
            self.number().or_else(|| self.variable())
        }
    }

    fn number(&mut self) -> Option<Value> {
        let start = self.at;
        let whole = self.integer()?;
        let fraction = self.attempt(|cursor| cursor.eat(".").then(|| cursor.digits(10))?);
        let exponent = self.attempt(|cursor| {
            cursor.bump().filter(|letter| matches!(letter, 'e' | 'E'))?;
            _ = cursor.eat("-") || cursor.eat("+");
            cursor.digits(10)
        });
        Some(match fraction.or(exponent) {
            None if whole < MAX_SMALL => Value::Int(whole),
            _ => Value::Number(self.since(start).to_owned()),
        })
    }

    /// Takes an operator or a word, after any white space.
    pub fn sign(&mut self, sign: &str) -> bool {
        let is_doubled =
            |cursor: &Self| matches!(sign, "~" | "+" | "-" | "*") && cursor.sees(&sign.repeat(2));
        self.skip_space().is_ok()
            && !is_doubled(self)
            && if sign.starts_with(char::is_alphabetic) {
                self.eat_word(sign)
            } else {
                self.eat(sign)
            }
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    let not = |value| Value::unary(Unary::Not, value);
    match operator {
        "or" | "||" => Value::binary(Binary::Or, left, right),
        "and" | "&&" => Value::binary(Binary::And, left, right),
        "==" => Value::binary(Binary::Equal, left, right),
        "!=" | "≠" => not(Value::binary(Binary::Equal, left, right)),
        "<" => less(left, right),
        ">" => less(right, left),
        "<=" | "≤" => not(less(right, left)),
        ">=" | "≥" => not(less(left, right)),
        "eq" => Value::binary(Binary::SameText, left, right),
        "ne" => not(Value::binary(Binary::SameText, left, right)),
        "~" => Value::binary(Binary::Concatenate, left, right),
        "//" => Value::choose(Value::unary(Unary::Defined, left.clone()), left, right),
        "*" => Value::binary(Binary::Multiply, left, right),
        "%" => Value::binary(Binary::Modulo, left, right),
        "%%" => not(Value::binary(Binary::Modulo, left, right)),
        "+" => Value::binary(Binary::Add, left, right),
        _ => Value::binary(Binary::Subtract, left, right),
    }
}

/// `left < right`. No run holds `Inf`, so what is compared with it is only read.
fn less(left: Value, right: Value) -> Value {
    match (left, right) {
        (finite, Value::Infinity) => apply("==", finite.clone(), finite),
        (Value::Infinity, finite) => apply("!=", finite.clone(), finite),
        (left, Value::Choose(parts)) if parts[2] == Value::Infinity => {
            let [test, yes, no] = *parts;
            Value::choose(test, Value::binary(Binary::Less, left.clone(), yes), less(left, no))
        }
        (Value::Choose(parts), right) if parts[2] == Value::Infinity => {
            let [test, yes, no] = *parts;
            Value::choose(test, Value::binary(Binary::Less, yes, right.clone()), less(no, right))
        }
        (left, right) => Value::binary(Binary::Less, left, right),
    }
}

fn is_arithmetic(part: &Value) -> bool {
    matches!(
        part,
        Value::Int(_)
            | Value::Number(_)
            | Value::Infinity
            | Value::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, _)
    )
}

/// How deeply a value nests. A chain of operators does so without any brackets.
fn height(value: &Value) -> usize {
    match value {
        Value::Unary(_, operand) => 1 + height(operand),
        Value::Choose(parts) => 1 + parts.iter().map(height).max().unwrap_or(0),
        Value::Binary(_, operands) => 1 + height(&operands[0]).max(height(&operands[1])),
        _ => 0,
    }
}
