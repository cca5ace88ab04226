//! `.if` and its kin. A branch that is not taken is skipped without being assembled.

use seaway_isa::syntax::{Cursor, Fault, Host, NOT_KNOWN, Result};

use super::{Reader, next_directive};
use crate::unit::{Evaluator, Stage};

/// A condition, one of whose branches is being assembled.
pub struct Condition {
    /// Where its `.if` is.
    pub at: usize,
    in_else: bool,
}

/// A directive that ends a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    ElseIf,
    Else,
    End,
}

impl Turn {
    fn named(name: &str) -> Option<Self> {
        match name {
            ".elseif" => Some(Self::ElseIf),
            ".else" | ".elsec" => Some(Self::Else),
            ".endif" | ".endc" => Some(Self::End),
            _ => None,
        }
    }
}

impl Reader<'_> {
    /// Any of the `.if` directives.
    pub(super) fn open_condition(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        let mut holds = self.test(name, text);
        loop {
            // After a test that cannot be made, no branch is taken.
            let any_branch = match holds {
                Ok(true) => break self.conditions.push(Condition { at, in_else: false }),
                Ok(false) => true,
                Err(fault) => {
                    self.unit.sources.fault(fault);
                    false
                }
            };
            match skip_branch(any_branch, at, text)? {
                Turn::ElseIf => holds = self.test(".if", text),
                Turn::Else => break self.conditions.push(Condition { at, in_else: true }),
                Turn::End => break,
            }
        }
        Ok(())
    }

    /// `.else`, `.elseif` or `.endif`, at the end of a branch that was taken.
    pub(super) fn end_branch(&mut self, name: &str, at: usize, text: &mut Cursor) -> Result {
        let outer = self.conditions.len() == self.outer_conditions;
        let Some(condition) = self.conditions.pop_if(|_| !outer) else {
            return Err(Fault::new(at, format!("this `{name}` has no `.if`")));
        };
        if Turn::named(name) != Some(Turn::End) {
            skip_branch(false, condition.at, text)?;
            if condition.in_else {
                return Err(Fault::new(at, format!("this `{name}` comes after an `.else`")));
            }
        }
        Ok(())
    }

    fn test(&mut self, name: &str, text: &mut Cursor) -> Result<bool> {
        let holds = match name {
            ".ifdef" | ".ifndef" | ".ifnotdef" => {
                self.unit.is_defined(text.name()?) == (name == ".ifdef")
            }
            ".ifb" | ".ifnb" => text.skip_statement().is_empty() == (name == ".ifb"),
            ".ifc" | ".ifnc" => {
                let missing = text.expected("two texts, parted by a comma");
                let left = self.macros.rules.rest(true, text);
                if !text.eat(b',') {
                    return Err(missing);
                }
                (left == self.macros.rules.rest(false, text)) == (name == ".ifc")
            }
            ".ifeqs" | ".ifnes" => {
                let left = text.string()?;
                text.expect(b',')?;
                (left == text.string()?) == (name == ".ifeqs")
            }
            _ => match (name, self.tested_number(text)?) {
                (".ifeq", value) => value == 0,
                (".ifgt", value) => value > 0,
                (".ifge", value) => value >= 0,
                (".iflt", value) => value < 0,
                (".ifle", value) => value <= 0,
                (_, value) => value != 0,
            },
        };
        text.expect_end().map(|()| holds)
    }

    /// Takes a number that is known here. For GNU as `a0 == a1` is one, whatever the names stand for.
    fn tested_number(&mut self, text: &mut Cursor) -> Result<i64> {
        let at = text.offset();
        let value = text.expression(&mut self.unit)?;
        let known = value.as_constant().or_else(|| self.unit.constant(value));
        let compared = || {
            let mut evaluator = self.options.gnu.then(|| Evaluator::new(Stage::Comparing))?;
            evaluator.number(&self.unit, value).ok()
        };
        known.or_else(compared).ok_or(NOT_KNOWN.at(at))
    }
}

/// Goes past the `.endif` of the condition at `at`, or with `any_branch` past an `.else` or
/// `.elseif` before that. Gives the directive at which it stopped.
fn skip_branch(any_branch: bool, at: usize, text: &mut Cursor) -> Result<Turn> {
    let mut depth = 0usize;
    while let Some((_, name)) = next_directive(text) {
        match Turn::named(&name) {
            Some(Turn::End) if depth > 0 => depth -= 1,
            Some(turn) if depth == 0 && (any_branch || turn == Turn::End) => return Ok(turn),
            _ => depth += usize::from(name.starts_with(".if")),
        }
    }
    Err(Fault::new(at, "this condition has no `.endif`"))
}
