//! How long the matches of an expression can be, and which bytes they can hold.

use super::Next;
use crate::program::{Anchor, Expr, Repeat};

/// How many steps of a pattern are told apart.
const MAX_STEPS: usize = 64;

/// A part of a pattern that a match goes through.
#[derive(Clone, Copy)]
pub enum Step<'a> {
    One(&'a Expr),
    /// The rounds of a loop after this many.
    Rest(&'a Repeat, u32),
}

impl<'a> Step<'a> {
    /// The steps that every match of an expression goes through.
    pub fn all_of(expr: &'a Expr) -> Vec<Self> {
        let mut steps = Vec::new();
        flatten(expr, &mut steps);
        steps
    }
}

fn flatten<'a>(expr: &'a Expr, steps: &mut Vec<Step<'a>>) {
    use Expr::*;
    crate::with_stack(|| match expr {
        _ if steps.len() >= MAX_STEPS => steps.push(Step::One(expr)),
        Sequence(_) | Atomic(_) | Scope(..) | Span(..) | Inspected(..) | Noted(..) => {
            expr.children().for_each(|child| flatten(child, steps));
        }
        Repeat(repeat) => {
            let rounds = repeat.min.min(2);
            for round in 0..rounds {
                repeat.separator.iter().filter(|_| round > 0).for_each(|s| flatten(s, steps));
                flatten(&repeat.body, steps);
            }
            steps.push(Step::Rest(repeat, rounds));
        }
        _ => steps.push(Step::One(expr)),
    });
}

/// Whether every match passes one of some anchors.
pub fn is_anchored(expr: &Expr, anchors: &[Anchor]) -> bool {
    let holds = |inner| crate::with_stack(|| is_anchored(inner, anchors));
    match expr {
        Expr::Anchor(anchor) => anchors.contains(anchor),
        Expr::Choice(branches) | Expr::Ranked(_, branches) => branches.iter().all(holds),
        Expr::Repeat(repeat) => repeat.min > 0 && holds(&repeat.body),
        Expr::Look(..) => false,
        _ => expr.children().any(holds),
    }
}

/// What can lie between the start of a match and one of its steps: runs of certain bytes, each with
/// a bound or none. Going back over as much as fits them never stops short of a match's start.
#[derive(Clone, Debug, Default)]
pub struct Lead(pub Vec<(Next, Option<i64>)>);

impl Lead {
    /// The runs before the last few are taken as one.
    const MAX_RUNS: usize = 5;

    pub fn of(steps: &[Step]) -> Self {
        let runs = steps.iter().map(|&step| Extent::of(step)).map(|run| (run.bytes, run.max));
        Self(runs.collect()).tidied()
    }

    pub fn then(mut self, later: Self) -> Self {
        self.0.extend(later.0);
        self.tidied()
    }

    /// A lead that allows whatever either does.
    pub fn or(self, other: Self) -> Self {
        let whole = |lead: Self| lead.0.into_iter().fold((Next::NONE, Some(0)), joined);
        let (first, second) = (whole(self), whole(other));
        Self(vec![(first.0 | second.0, first.1.zip(second.1).map(|(a, b)| a.max(b)))]).tidied()
    }

    /// The earliest offset, from `floor` on, at which a match can start whose step is at `place`.
    #[inline]
    pub fn back_up(&self, text: &[u8], floor: usize, place: usize) -> usize {
        self.0.iter().rfold(place, |at, (set, max)| {
            let least = max.map_or(floor, |max| at.saturating_sub(max as usize).max(floor));
            let stop = text[least..at].iter().rposition(|&byte| !set.bytes.contains(byte));
            stop.map_or(least, |stop| least + stop + 1)
        })
    }

    fn tidied(mut self) -> Self {
        self.0.retain(|run| run.1 != Some(0) && !run.0.is_empty());
        self.0.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            if is_same {
                *kept = joined(*kept, *later);
            }
            is_same
        });
        while self.0.len() > Self::MAX_RUNS {
            let first = self.0.remove(0);
            self.0[0] = joined(first, self.0[0]);
        }
        self
    }
}

fn joined(first: (Next, Option<i64>), second: (Next, Option<i64>)) -> (Next, Option<i64>) {
    (first.0 | second.0, first.1.zip(second.1).map(|(a, b)| a + b))
}

/// The fewest bytes that a match can take.
pub fn min_length(expr: &Expr) -> i64 {
    Extent::of(Step::One(expr)).min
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
            Step::One(Expr::Class(class)) if class.reads_clusters() => {
                // Any letter can follow a code point that is prepended.
                let letters = Next::bytes((0..0x80).filter(u8::is_ascii_alphanumeric));
                Self {
                    min: 1,
                    max: None,
                    bytes: Next::of(class.first_bytes()) | letters | Next::BEYOND_ASCII,
                }
            }
            Step::One(Expr::Class(class)) => {
                let wide = if class.is_ascii() { Next::NONE } else { Next::BEYOND_ASCII };
                let length = |member: Option<char>| member.map_or(1, |c| c.len_utf8() as i64);
                let has_malformed = class.contains(char::REPLACEMENT_CHARACTER);
                let min =
                    length(class.ranges().next().map(|range| range.0).filter(|_| !has_malformed));
                let max = length(class.ranges().next_back().map(|range| range.1));
                let max = max.max(1 + i64::from(class.takes_crlf()));
                Self { min, max: Some(max), bytes: Next::of(class.ascii_bytes()) | wide }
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
