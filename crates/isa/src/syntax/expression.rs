//! Expressions. Constants are folded as they are read; the rest is left to the [`Host`].

use std::num::NonZeroU32;

use super::{Cursor, Fault, Host, NOT_KNOWN, Problem, Result};

/// How deep brackets, calls and signs may nest. Operators add at most one call for each binding.
const MAX_DEPTH: u32 = 256;

/// A number, plus perhaps something that is not known yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Expr {
    /// The unknown part.
    pub term: Option<Term>,
    /// The known part.
    pub addend: i64,
    /// The architecture's number for a mark such as `@PLT` or `%hi`, or 0.
    pub modifier: u8,
    /// Whether the known part was worked out from the distance between two places.
    pub measured: bool,
}

/// A [`Host`]'s number for a symbol, or for a computation that it has put off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(pub NonZeroU32);

impl Expr {
    /// The value, if it is a plain number.
    #[inline]
    pub fn as_constant(self) -> Option<i64> {
        (self.term.is_none() && self.modifier == 0).then_some(self.addend)
    }

    /// The expression with a number added.
    #[inline]
    pub fn plus(self, number: i64) -> Self {
        Self { addend: self.addend.wrapping_add(number), ..self }
    }
}

impl From<i64> for Expr {
    fn from(addend: i64) -> Self {
        Self { addend, ..Self::default() }
    }
}

impl From<Term> for Expr {
    fn from(term: Term) -> Self {
        Self { term: Some(term), ..Self::default() }
    }
}

/// An operator with two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Operator {
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Or,
    And,
    Xor,
    OrNot,
    Add,
    Subtract,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Both,
    Either,
}

impl Operator {
    /// Whether it is a comparison.
    pub fn compares(self) -> bool {
        use Operator::*;
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    /// The result on two numbers. A true comparison is -1, and `>>` shifts zeros in.
    pub fn apply(self, a: i64, b: i64) -> std::result::Result<i64, Problem> {
        let count = u32::try_from(b).unwrap_or(u32::MAX);
        Ok(match self {
            Self::Divide | Self::Remainder if b == 0 => Err(Problem::Rule("division by zero"))?,
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.wrapping_div(b),
            Self::Remainder => a.wrapping_rem(b),
            Self::ShiftLeft => a.unbounded_shl(count),
            Self::ShiftRight => (a as u64).unbounded_shr(count) as i64,
            Self::Or => a | b,
            Self::And => a & b,
            Self::Xor => a ^ b,
            Self::OrNot => a | !b,
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Equal => -i64::from(a == b),
            Self::NotEqual => -i64::from(a != b),
            Self::Less => -i64::from(a < b),
            Self::LessOrEqual => -i64::from(a <= b),
            Self::Greater => -i64::from(a > b),
            Self::GreaterOrEqual => -i64::from(a >= b),
            Self::Both => (a != 0 && b != 0).into(),
            Self::Either => (a != 0 || b != 0).into(),
        })
    }

    /// The result on two expressions.
    pub fn combine(
        self,
        a: Expr,
        b: Expr,
        host: &mut dyn Host,
    ) -> std::result::Result<Expr, Problem> {
        match (self, a.as_constant(), b.as_constant()) {
            (_, Some(left), Some(right)) => {
                Ok(Expr { measured: a.measured || b.measured, ..self.apply(left, right)?.into() })
            }
            (Self::Add, Some(a), _) => Ok(b.plus(a)),
            (Self::Add, _, Some(b)) => Ok(a.plus(b)),
            (Self::Subtract, _, Some(b)) => Ok(a.plus(b.wrapping_neg())),
            (Self::Add | Self::Subtract, ..) if b.modifier == 0 => {
                let plain = Expr { modifier: 0, ..a };
                Ok(Expr { modifier: a.modifier, ..host.binary(self, plain, b) })
            }
            // In `x + 4@PLT` the modifier is meant for the sum.
            (Self::Add | Self::Subtract, ..) if a.modifier == 0 && b.term.is_none() => {
                Ok(Expr { modifier: b.modifier, ..a.plus(self.apply(0, b.addend)?) })
            }
            _ if a.modifier | b.modifier == 0 => Ok(host.binary(self, a, b)),
            _ => Err(Problem::Rule("a symbol with a modifier can only be added to")),
        }
    }
}

impl Cursor<'_> {
    /// Takes an expression.
    #[inline]
    pub fn expression(&mut self, host: &mut dyn Host) -> Result<Expr> {
        match self.plain_number() {
            Some(number) => Ok(number.into()),
            None => self.operations(host, 0, 0),
        }
    }

    /// Takes an expression if it is one number with no suffix, as most are.
    #[inline(always)]
    pub fn plain_number(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (number, end) = self.peek_short_integer(negative.into())?;
        if matches!(self.peek_ahead(end), b',' | b'\n' | b'(' | b')' | b']') {
            self.at += end;
        } else {
            self.at = self.end_of_expression(end)?;
        }
        Some(if negative { number.wrapping_neg() } else { number } as i64)
    }

    /// The offset of what follows so many bytes, unless that is an operator or a suffix.
    fn end_of_expression(mut self, length: usize) -> Option<usize> {
        self.advance(length);
        (self.operator().is_none() && !matches!(self.peek(), b'@' | b':')).then_some(self.at)
    }

    /// Takes an expression whose value must be known here.
    #[inline]
    pub fn constant(&mut self, host: &mut dyn Host) -> Result<i64> {
        let start = self.at;
        let value = self.expression(host)?;
        value.as_constant().or_else(|| host.constant(value)).ok_or(NOT_KNOWN.at(start))
    }

    /// Takes a constant that must lie in `min..=max`.
    #[inline]
    pub fn constant_in(&mut self, host: &mut dyn Host, min: i64, max: i64) -> Result<i64> {
        let start = self.at;
        super::fit_range(self.constant(host)?, min, max).map_err(|problem| problem.at(start))
    }

    /// Takes one operand of an expression: a number, a name or a bracket, with its signs.
    pub fn primary(&mut self, host: &mut dyn Host) -> Result<Expr> {
        self.operand(host, 0)
    }

    /// Checks that no name from `start` up to here is a register, where registers look like symbols.
    pub fn refuse_registers(&self, start: usize, is_register: impl Fn(Self) -> bool) -> Result {
        let mut rest = Self { at: start, ..*self };
        while rest.at < self.at {
            if rest.at_name() && is_register(rest) {
                return Err(Problem::Rule("a register cannot be part of an expression").at(rest.at));
            }
            rest.advance(rest.peek_word().len().max(rest.lexeme_length()));
        }
        Ok(())
    }

    /// The next operator, how tightly it binds, and its length.
    #[inline]
    fn operator(&self) -> Option<(Operator, u8, usize)> {
        use Operator::*;
        if matches!(self.peek(), b',' | b'\n' | b'(' | b')' | b']') {
            return None;
        }
        Some(match (self.peek(), self.peek_ahead(1)) {
            (b'|', b'|') => (Either, 1, 2),
            (b'&', b'&') => (Both, 2, 2),
            (b'=', b'=') => (Equal, 3, 2),
            (b'!', b'=') | (b'<', b'>') => (NotEqual, 3, 2),
            (b'<', b'=') => (LessOrEqual, 3, 2),
            (b'>', b'=') => (GreaterOrEqual, 3, 2),
            (b'<', b'<') => (ShiftLeft, 6, 2),
            (b'>', b'>') => (ShiftRight, 6, 2),
            (b'<', _) => (Less, 3, 1),
            (b'>', _) => (Greater, 3, 1),
            // In `4 + %o0` the sign parts two operands.
            (b'+', _) if Self::new(self.text, self.at + 1, self.dialect).peek() == b'%' => None?,
            (b'+', _) => (Add, 4, 1),
            (b'-', _) => (Subtract, 4, 1),
            (b'|', _) => (Or, 5, 1),
            (b'&', _) => (And, 5, 1),
            (b'^', _) => (Xor, 5, 1),
            (b'!', _) => (OrNot, 5, 1),
            (b'*', _) => (Multiply, 6, 1),
            (b'/', _) => (Divide, 6, 1),
            // In `0x80 %asi` there is no remainder.
            (b'%', next) if !next.is_ascii_alphabetic() || self.follows_closely() => {
                (Remainder, 6, 1)
            }
            _ => return None,
        })
    }

    fn follows_closely(&self) -> bool {
        !self.text.as_bytes()[self.at - 1].is_ascii_whitespace()
    }

    /// Takes operands joined by operators that bind tighter than `floor`.
    fn operations(&mut self, host: &mut dyn Host, floor: u8, depth: u32) -> Result<Expr> {
        let mut left = self.operand(host, depth)?;
        while let Some((operator, binding, length)) = self.operator()
            && binding > floor
        {
            let at = self.at;
            self.advance(length);
            let mut right = self.operations(host, binding, depth)?;
            if matches!(operator, Operator::Divide | Operator::Remainder)
                && right.as_constant() == Some(0)
            {
                host.tolerate(Problem::Rule("division by zero").at(at))?;
                right = 1.into();
            }
            left = operator.combine(left, right, host).map_err(|problem| problem.at(at))?;
        }
        Ok(left)
    }

    fn operand(&mut self, host: &mut dyn Host, depth: u32) -> Result<Expr> {
        let start = self.at;
        if depth > MAX_DEPTH {
            return Err(Fault::new(start, format!("an expression nests at most {MAX_DEPTH} deep")));
        }
        let value = match self.peek() {
            b'0'..=b'9' => self.number_or_label(host)?,
            b'\'' => i64::from(self.character()?).into(),
            open @ (b'(' | b'[') if open == b'(' || self.dialect.square_brackets => {
                self.advance(1);
                let inner = self.operations(host, 0, depth + 1)?;
                self.expect(if open == b'(' { b')' } else { b']' })?;
                inner
            }
            sign @ (b'+' | b'-' | b'~' | b'!') => {
                self.advance(1);
                let inner = self.operand(host, depth + 1)?;
                let zero = Expr::default();
                let result = match sign {
                    b'+' => Ok(inner),
                    b'-' => Operator::Subtract.combine(zero, inner, host),
                    b'~' => Operator::Xor.combine(inner, Expr::from(-1), host),
                    _ => Operator::Equal
                        .combine(inner, zero, host)
                        .and_then(|truth| Operator::Subtract.combine(zero, truth, host)),
                };
                result.map_err(|problem| problem.at(start))?
            }
            _ => match self.name().map_err(|_| self.expected("an expression"))? {
                "." => host.here(),
                name => match self.dialect.functions.iter().find(|known| known.name == name) {
                    Some(function) if self.eat(b'(') => {
                        let mut arguments = vec![self.operations(host, 0, depth + 1)?];
                        while self.eat(b',') {
                            arguments.push(self.operations(host, 0, depth + 1)?);
                        }
                        self.expect(b')')?;
                        host.call(function, &arguments).map_err(|problem| problem.at(start))?
                    }
                    _ => host.symbol(name),
                },
            },
        };
        if self.peek() == b'@' { self.suffix(value) } else { Ok(value) }
    }

    fn number_or_label(&mut self, host: &mut dyn Host) -> Result<Expr> {
        let (start, word) = (self.at, self.peek_word());
        if let Some(Ok(number)) = word.strip_suffix(['b', 'f']).map(str::parse) {
            self.advance(word.len());
            let label = host.numbered_label(number, word.ends_with('f'));
            return label.ok_or_else(|| Fault::new(start, format!("no `{number}:` comes before")));
        }
        Ok((self.integer()? as i64).into())
    }

    fn suffix(&mut self, value: Expr) -> Result<Expr> {
        let start = self.at;
        while self.peek() == b'@' || self.name_continues(0) {
            self.at += 1;
        }
        let written = &self.text[start + 1..self.at];
        self.advance(0);
        let suffixes = self.dialect.suffixes;
        match suffixes.iter().find(|(name, _)| name.eq_ignore_ascii_case(written)) {
            Some(&(_, modifier)) if value.modifier == 0 => Ok(Expr { modifier, ..value }),
            _ => {
                let known: Vec<_> = suffixes.iter().map(|(name, _)| format!("@{name}")).collect();
                let help = (!known.is_empty()).then(|| format!("there are {}", known.join(" ")));
                Err(Problem::new(format!("unknown modifier `@{written}`"))
                    .with_help(help)
                    .at(start))
            }
        }
    }
}
