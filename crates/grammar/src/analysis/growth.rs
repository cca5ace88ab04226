//! Left recursion, as loops.
//!
//! A rule that can call itself before it takes any text becomes its *seed*, which is the rule
//! without those calls, and then a loop that *grows* the match. That is the rule with only those
//! calls, each of which takes nothing and leaves a hole. Other rules on the cycle are copied in. The
//! matches lie side by side as a chain, and [one pass](crate::lower) nests them when the parse is done.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Facts;
use super::recursion::cycles_of_leading_calls;
use crate::program::{Expr, Growth, Program, Repeat, Role, RuleId, Scope, Tag, TagId};
use crate::syntax::{Greed, Key};

/// How many expressions the copies of rules may have in all. Cycles that overlap multiply them.
const MAX_COPIED: usize = 200_000;

/// Rewrites the rules that are left-recursive. One that it must leave is an error afterwards.
pub fn grow_left_recursion(program: &mut Program, facts: &Facts) -> bool {
    let cycles = cycles_of_leading_calls(program, facts);
    let heads: Vec<RuleId> = program.rules.keys().filter(|&id| cycles[id].is_some()).collect();
    if heads.is_empty() {
        return false;
    }
    let mut grower = Grower {
        program,
        facts,
        cycles,
        cycle: None,
        open: Vec::new(),
        tags: program.tags.clone(),
        numbers: (0..)
            .zip(&program.tags)
            .map(|(number, tag)| (tag.clone(), TagId(number)))
            .collect(),
        room: MAX_COPIED,
    };
    let mut bodies = Vec::new();
    for id in heads {
        grower.cycle = grower.cycles[id];
        grower.open.clear();
        if let Ok(Some(body)) = grower.rule(id, Part::Seed) {
            bodies.push((id, body));
        }
    }
    program.tags = grower.tags;
    for (id, body) in bodies {
        program.rules[id].body = body;
    }
    true
}

/// Which of the matches of an expression are wanted.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// Those that begin with no call of an open rule.
    Seed,
    /// Those that begin with a call of the rule of this family.
    Growth(u32),
}

/// The cycle is not one that a loop can stand for.
struct Unfit;

/// An expression, or none if it has no such matches.
type Rewritten = Result<Option<Expr>, Unfit>;

struct Grower<'a> {
    program: &'a Program,
    facts: &'a Facts,
    cycles: SecondaryMap<RuleId, Option<u32>>,
    cycle: Option<u32>,
    /// The rules that are being copied, from the outermost.
    open: Vec<RuleId>,
    tags: Vec<Tag>,
    numbers: FxHashMap<Tag, TagId>,
    room: usize,
}

impl Grower<'_> {
    fn rule(&mut self, id: RuleId, part: Part) -> Rewritten {
        let rule = &self.program.rules[id];
        // A family of zero is a group of Perl's. Variables would be set again for each growth.
        if rule.family == 0 || rule.cells > 0 {
            return Err(Unfit);
        }
        self.open.push(id);
        let first = self.expr(&rule.body, part)?;
        let growth = self.expr(&rule.body, Part::Growth(rule.family))?;
        self.open.pop();
        let (Some(seed), Some(growth)) = (first.clone(), growth) else { return Ok(first) };
        if self.facts.first(&growth).is_nullable() {
            return Err(Unfit);
        }
        let greed =
            if self.facts.is_resumable(&rule.body) { Greed::Greedy } else { Greed::Possessive };
        let chain = Expr::Sequence(vec![seed, Expr::repeat(growth, 0, None, greed)]);
        if rule.keys.is_none() {
            return Ok(Some(chain));
        }
        let growth = if part == Part::Seed { Growth::Chain } else { Growth::LeadingChain };
        let tag = self.tag(Tag { role: Role::Growth(growth), ..Tag::default() });
        Ok(Some(Expr::Scope(Scope { tag, has_markers: false, line: rule.line }, Box::new(chain))))
    }

    fn expr(&mut self, expr: &Expr, part: Part) -> Rewritten {
        if !self.leads_to_cycle(expr) {
            self.room = self.room.checked_sub(expr.descendants().count()).ok_or(Unfit)?;
            return Ok((part == Part::Seed).then(|| expr.clone()));
        }
        self.room = self.room.checked_sub(1).ok_or(Unfit)?;
        crate::with_stack(|| match expr {
            Expr::Call(rule, _) => self.call(*rule, part),
            Expr::Sequence(steps) => {
                let at = steps.iter().position(|step| !is_void(step)).ok_or(Unfit)?;
                let mut steps = steps.clone();
                Ok(self.expr(&steps[at], part)?.map(|first| {
                    steps[at] = first;
                    Expr::Sequence(steps)
                }))
            }
            Expr::Choice(branches) => Ok(self.branches(branches, part)?.map(Expr::Choice)),
            Expr::Longest(branches) => Ok(self.branches(branches, part)?.map(Expr::Longest)),
            Expr::Repeat(repeat) => self.expr(&peeled(repeat).ok_or(Unfit)?, part),
            Expr::Scope(Scope { has_markers: true, .. }, _) | Expr::Inspected(..) => Err(Unfit),
            _ => {
                let inner = expr.children().next().ok_or(Unfit)?;
                Ok(self.expr(inner, part)?.map(|inner| self.around(expr, inner, part)))
            }
        })
    }

    /// A copy of a construct, with another body.
    fn around(&mut self, construct: &Expr, body: Expr, part: Part) -> Expr {
        let mut copy = construct.clone();
        if let (Expr::Scope(Scope { tag, .. }, _) | Expr::Span(tag, _), Part::Growth(_)) =
            (&mut copy, part)
        {
            *tag = self.tag(Tag { role: Role::Growth(Growth::Leading(tag.0)), ..Tag::default() });
        }
        if let Some(child) = copy.children_mut().next() {
            *child = body;
        }
        copy
    }

    fn branches(&mut self, branches: &[Expr], part: Part) -> Result<Option<Vec<Expr>>, Unfit> {
        let rewritten = branches.iter().filter_map(|branch| self.expr(branch, part).transpose());
        Ok(Some(rewritten.collect::<Result<Vec<_>, _>>()?).filter(|kept| !kept.is_empty()))
    }

    fn call(&mut self, id: RuleId, part: Part) -> Rewritten {
        let rules = &self.program.rules;
        let Some(&head) = self.open.iter().find(|&&open| rules[open].family == rules[id].family)
        else {
            return self.rule(id, part);
        };
        Ok((part == Part::Growth(rules[id].family)).then(|| {
            match (&rules[id].keys, &rules[head].keys) {
                (Some(keys), Some(own)) => self.hole(keys, own),
                _ => Expr::EMPTY,
            }
        }))
    }

    /// Stands for the match so far, which was made under the keys `own`.
    fn hole(&mut self, keys: &[Key], own: &[Key]) -> Expr {
        for tag in self.program.tags.iter().filter(|tag| tag.rule.is_some() && tag.keys == own) {
            self.tag(Tag { keys: keys.to_vec(), ..tag.clone() });
        }
        let tag = self.tag(Tag {
            keys: keys.to_vec(),
            role: Role::Growth(Growth::Hole),
            ..Tag::default()
        });
        Expr::Span(tag, Box::new(Expr::EMPTY))
    }

    /// Whether the very first thing that an expression does can be a call of a rule on the cycle.
    fn leads_to_cycle(&self, expr: &Expr) -> bool {
        let leads = |inner| crate::with_stack(|| self.leads_to_cycle(inner));
        match expr {
            Expr::Call(rule, _) => self.cycles[*rule] == self.cycle,
            Expr::Sequence(steps) => steps.iter().find(|step| !is_void(step)).is_some_and(leads),
            Expr::Choice(branches) | Expr::Longest(branches) => branches.iter().any(leads),
            Expr::Look(..) | Expr::Conjunction(_) | Expr::StandsFor(_) => false,
            _ => expr.children().next().is_some_and(leads),
        }
    }

    fn tag(&mut self, tag: Tag) -> TagId {
        *self.numbers.entry(tag).or_insert_with_key(|tag| {
            self.tags.push(tag.clone());
            TagId(self.tags.len() as u32 - 1)
        })
    }
}

/// Whether an expression does nothing when it runs.
fn is_void(expr: &Expr) -> bool {
    match expr {
        Expr::Sequence(_) | Expr::StandsFor(_) => expr.children().all(is_void),
        _ => matches!(expr, Expr::PrefixEnd),
    }
}

/// A loop as its first iteration and the others.
fn peeled(repeat: &Repeat) -> Option<Expr> {
    let max = repeat.max.map_or(Some(None), |max| max.checked_sub(1).map(Some))?;
    let later = Expr::Sequence(repeat.separator.iter().chain([&repeat.body]).cloned().collect());
    let rest = Expr::repeat(later, repeat.min.saturating_sub(1), max, repeat.greed);
    let steps = [repeat.body.clone()].into_iter().chain((max != Some(0)).then_some(rest));
    let some = Expr::Sequence(steps.collect());
    let all = match (repeat.min, repeat.greed) {
        (0, Greed::Frugal) => Expr::Choice(vec![Expr::EMPTY, some]),
        (0, _) => Expr::Choice(vec![some, Expr::EMPTY]),
        _ => some,
    };
    repeat
        .computed
        .is_none()
        .then(|| if repeat.greed == Greed::Possessive { all.atomic() } else { all })
}
