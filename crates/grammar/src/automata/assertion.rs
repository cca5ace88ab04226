//! Anchors and lookaround that depend only on the character on either side of a position.

use crate::class::Class;
use crate::program::{Anchor, Expr};

/// What is on one side of a position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The text starts or ends there.
    Edge,
    Character(char),
    /// An LF that ends the text.
    LastNewline,
}

/// Indexes the two sides of a position.
pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Assertion {
    IsEdge(usize),
    IsIn(usize, Class),
    IsBeforeLastNewline,
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
}

impl Side {
    pub fn is_in(self, class: &Class) -> bool {
        match self {
            Self::Edge => false,
            Self::Character(character) => class.contains(character),
            Self::LastNewline => class.contains('\n'),
        }
    }
}

impl Assertion {
    /// What an expression that takes no text asks, if the two sides can tell.
    pub fn of(expr: &Expr, is_by_lines: bool) -> Option<Self> {
        Self::peeking(expr, None, is_by_lines)
    }

    /// Inside a lookaround, the last step may take the character on that side.
    fn peeking(expr: &Expr, side: Option<usize>, is_by_lines: bool) -> Option<Self> {
        let of = |expr, side| crate::with_stack(|| Self::peeking(expr, side, is_by_lines));
        let edge = |side| match is_by_lines {
            true => Self::Any(vec![Self::IsEdge(side), Self::IsIn(side, Class::only('\n'))]),
            false => Self::IsEdge(side),
        };
        Some(match (expr, side) {
            (Expr::Anchor(Anchor::Start), _) => edge(BEFORE),
            (Expr::Anchor(Anchor::End), _) => edge(AFTER),
            (Expr::Anchor(Anchor::LastLineEnd), _) => {
                Self::Any(vec![edge(AFTER), Self::IsBeforeLastNewline])
            }
            (Expr::Class(class), Some(AFTER)) => Self::IsIn(AFTER, class.clone()),
            (Expr::Text(text), Some(AFTER)) => Self::IsIn(AFTER, Class::only(text.parse().ok()?)),
            (Expr::ClassBehind(class), Some(BEFORE)) => Self::IsIn(BEFORE, class.clone()),
            (Expr::Look(look, body), _) => {
                let holds = of(body, Some(if look.is_behind { BEFORE } else { AFTER }))?;
                if look.is_negated { Self::Not(Box::new(holds)) } else { holds }
            }
            (Expr::Atomic(body), _) => of(body, side)?,
            (Expr::Choice(branches), _) => {
                Self::Any(branches.iter().map(|branch| of(branch, side)).collect::<Option<_>>()?)
            }
            (Expr::Sequence(steps), _) => {
                let each = |(at, step)| of(step, side.filter(|_| at + 1 == steps.len()));
                Self::All(steps.iter().enumerate().map(each).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    /// Holds unless the position is between CR and LF.
    pub fn outside_crlf() -> Self {
        let sides = [(BEFORE, '\r'), (AFTER, '\n')];
        let inside = sides.map(|(side, character)| Self::IsIn(side, Class::only(character)));
        Self::Not(Box::new(Self::All(inside.into())))
    }

    pub fn holds(&self, sides: [Side; 2]) -> bool {
        match self {
            Self::IsEdge(side) => sides[*side] == Side::Edge,
            Self::IsIn(side, class) => sides[*side].is_in(class),
            Self::IsBeforeLastNewline => sides[AFTER] == Side::LastNewline,
            Self::Not(inner) => !inner.holds(sides),
            Self::All(all) => all.iter().all(|inner| inner.holds(sides)),
            Self::Any(all) => all.iter().any(|inner| inner.holds(sides)),
        }
    }

    /// Adds the plain tests that it is made of, each with the side that it looks at.
    pub fn list_atoms<'a>(&'a self, atoms: &mut Vec<(usize, &'a Self)>) {
        match self {
            Self::IsEdge(side) | Self::IsIn(side, _) => atoms.push((*side, self)),
            Self::IsBeforeLastNewline => atoms.push((AFTER, self)),
            Self::Not(inner) => inner.list_atoms(atoms),
            Self::All(all) | Self::Any(all) => all.iter().for_each(|inner| inner.list_atoms(atoms)),
        }
    }
}
