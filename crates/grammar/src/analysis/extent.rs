//! How long the matches of an expression can be, and which bytes they can hold.

use super::Next;
use crate::program::{Expr, Repeat};

/// A part of a pattern that a match goes through.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    One(&'a Expr),
    /// The rounds of a loop after this many.
    Rest(&'a Repeat, u32),
}

/// The most bytes that a match can take, if there is a bound.
pub fn max_length(expr: &Expr) -> Option<i64> {
    Extent::of(Step::One(expr)).max
}

/// How many bytes something can take, and which.
#[derive(Clone, Copy)]
pub struct Extent {
    pub min: i64,
    pub max: Option<i64>,
    pub bytes: Next,
}

impl Extent {
    pub const EMPTY: Self = Self { min: 0, max: Some(0), bytes: Next::NONE };
    /// Lengths beyond this count as unknown.
    const LONG: i64 = 1 << 30;

    pub fn of(step: Step) -> Self {
        let of = |expr| crate::with_stack(|| Self::of(Step::One(expr)));
        match step {
            Step::Rest(repeat, done) => {
                let body = of(&repeat.body);
                let round =
                    repeat.separator.as_ref().map_or(body, |separator| of(separator).then(body));
                let least = if done == 0 { body.min } else { round.min };
                let max = round
                    .max
                    .zip(repeat.max)
                    .map(|(each, max)| each * i64::from(max - done).min(Self::LONG));
                Self::EMPTY.then(Self {
                    min: least * i64::from(repeat.min - done).min(Self::LONG),
                    max,
                    ..round
                })
            }
            Step::One(Expr::Repeat(repeat)) => Self::of(Step::Rest(repeat, 0)),
            Step::One(Expr::Text(text)) => {
                let length = text.len() as i64;
                Self { min: length, max: Some(length), bytes: Next::bytes(text.bytes()) }
            }
            Step::One(Expr::Class(class)) => {
                let wide = if class.is_ascii() { Next::NONE } else { Next::BEYOND_ASCII };
                let max = if class.is_ascii() { 1 + i64::from(class.takes_crlf()) } else { 4 };
                Self { min: 1, max: Some(max), bytes: Next::of(class.ascii_bytes()) | wide }
            }
            Step::One(Expr::Look(..)) => Self::EMPTY,
            Step::One(Expr::Call(..) | Expr::Interpolate(..)) => {
                Self { min: 0, max: None, bytes: Next::ALL }
            }
            Step::One(expr @ (Expr::Choice(_) | Expr::Ranked(..) | Expr::Conjunction(_))) => {
                expr.children().map(of).reduce(Self::or).unwrap_or(Self::EMPTY)
            }
            Step::One(expr) => expr.children().map(of).fold(Self::EMPTY, Self::then),
        }
    }

    pub fn then(self, next: Self) -> Self {
        let max = self.max.zip(next.max).map(|(a, b)| a + b).filter(|&max| max < Self::LONG);
        Self { min: (self.min + next.min).min(Self::LONG), max, bytes: self.bytes | next.bytes }
    }

    fn or(self, other: Self) -> Self {
        let max = self.max.zip(other.max).map(|(a, b)| a.max(b));
        Self { min: self.min.min(other.min), max, bytes: self.bytes | other.bytes }
    }
}
