//! Longest-token matching, settled at compile time wherever it can be.
//!
//! Branches that cannot start with the same byte never compete. Among those that can, one fixed
//! order usually agrees with every ranking that the automaton could give, and the branches are
//! simply tried in that order. Only the rest run an automaton.

use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_entity::EntitySet;
use seaway_source::Diagnostic;

use super::apart::Apart;
use super::{Facts, Next, words};
use crate::automata::{MAX_STATES, Nfa, RankingDfa};
use crate::program::{Expr, Program, RuleId};

/// What ranks an alternation at run time.
#[derive(Debug)]
pub struct Ranker {
    pub nfa: Nfa,
    /// The same automaton made deterministic, unless that would be too large.
    pub dfa: Option<RankingDfa>,
}

struct Ranking<'a> {
    program: &'a Program,
    facts: &'a Facts,
    apart: Apart<'a>,
    /// The rules that lead to something which a prefix does not follow faithfully.
    doubtful: EntitySet<RuleId>,
}

pub fn rank(program: &Program, facts: &Facts) -> Result<Program, Diagnostic> {
    let apart = Apart::new(program, facts);
    let mut ranking = Ranking { program, facts, apart, doubtful: EntitySet::new() };
    while ranking.spread_doubt() {}
    let mut ranked = program.clone();
    for (id, rule) in ranked.rules.iter_mut() {
        ranking.rewrite(&mut rule.body, id).ok_or_else(|| {
            let message = format!("ranking an alternation here takes over {MAX_STATES} states");
            let help = "end the prefixes of its branches sooner with `{}`, or use `||`";
            Diagnostic::error(message).at(program.place(id)).with_help(help)
        })?;
    }
    Ok(ranked)
}

impl Ranking<'_> {
    /// Says whether it found more doubtful rules. Most callees come after their callers, so going
    /// backward finds nearly all at once.
    fn spread_doubt(&mut self) -> bool {
        let mut has_grown = false;
        for (id, rule) in self.program.rules.iter().rev() {
            if !self.doubtful.contains(id) && self.is_doubtful(&rule.body) {
                self.doubtful.insert(id);
                has_grown = true;
            }
        }
        has_grown
    }

    fn is_doubtful(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Choice(_) => true,
            Expr::StandsFor(pair) => {
                matches!(&pair[0], Expr::Sequence(steps) if !steps.is_empty())
                    || self.is_doubtful(&pair[0])
            }
            Expr::Call(rule, _) => self.doubtful.contains(*rule),
            Expr::Sequence(steps) => {
                for step in steps {
                    if self.is_doubtful(step) {
                        return true;
                    } else if ends_prefix(step) {
                        break;
                    }
                }
                false
            }
            _ => expr.children().any(|child| self.is_doubtful(child)),
        }
    }

    fn rewrite(&self, expr: &mut Expr, owner: RuleId) -> Option<()> {
        let Expr::Longest(branches) = expr else {
            let mut children = expr.children_mut();
            return children.try_for_each(|child| crate::with_stack(|| self.rewrite(child, owner)));
        };
        let groups = self.rivals(std::mem::take(branches));
        let mut ranked = Vec::new();
        for mut group in groups {
            // An automaton would hold all that the other branches lead to.
            while let Some(word) = self.apart.lone_word(&group) {
                ranked.push(group.remove(word));
            }
            ranked.push(self.rank_group(group, owner)?);
        }
        *expr = Expr::Choice(ranked);
        Some(())
    }

    /// Sorts the branches into groups, so that no two groups can start alike.
    fn rivals(&self, branches: Vec<Expr>) -> Vec<Vec<Expr>> {
        let mut groups: Vec<(Next, Vec<(usize, Expr)>)> = Vec::new();
        for (number, branch) in branches.into_iter().enumerate() {
            let viable = self.facts.first(&branch).viable();
            let mut joined = (viable, Vec::new());
            for (starts, mut members) in groups.extract_if(.., |group| group.0.meets(viable)) {
                joined.0 = joined.0 | starts;
                members.append(&mut joined.1);
                joined.1 = members;
            }
            joined.1.push((number, branch));
            groups.push(joined);
        }
        let in_order = |(_, mut members): (Next, Vec<(usize, Expr)>)| {
            members.sort_by_key(|member| member.0);
            members.into_iter().map(|member| member.1).collect()
        };
        groups.into_iter().map(in_order).collect()
    }

    fn rank_group(&self, mut branches: Vec<Expr>, owner: RuleId) -> Option<Expr> {
        if let Some(words) = words::longest_first(&branches, self.program.goal) {
            return Some(words);
        }
        let is_doubtful = branches.iter().any(|branch| self.is_doubtful(branch));
        let ranker = match &self.program.rules[owner] {
            _ if is_doubtful => Some(self.ranker(&branches, None)?),
            _ if branches.len() == 1 => None,
            rule => Some(self.ranker(&branches, rule.is_proto.then_some(&rule.name))?),
        };
        branches.iter_mut().try_for_each(|branch| self.rewrite(branch, owner))?;
        let Some(Ranker { nfa, dfa }) = ranker else { return branches.pop() };
        let is_exact = nfa.is_exact.iter().all(|&is_exact| is_exact);
        Some(
            match dfa.as_ref().filter(|_| is_exact).and_then(|dfa| fixed_order(dfa, branches.len()))
            {
                Some(order) => Expr::Choice(
                    order.iter().map(|&at| std::mem::take(&mut branches[at])).collect(),
                ),
                None => Expr::Ranked(Arc::new(Ranker { nfa, dfa }), branches),
            },
        )
    }

    /// A candidate that calls its own proto has all the others in its prefix. That squares the
    /// automaton's size and seldom decides a ranking, so the proto is first left out.
    fn ranker(&self, branches: &[Expr], proto: Option<&str>) -> Option<Ranker> {
        let nfa = Nfa::of_prefixes(self.program, branches, proto)?;
        match RankingDfa::build(&nfa) {
            None if !nfa.is_whole() => self.ranker(branches, None),
            dfa => Some(Ranker { nfa, dfa }),
        }
    }
}

fn ends_prefix(expr: &Expr) -> bool {
    match expr {
        Expr::Sequence(steps) => steps.iter().any(ends_prefix),
        Expr::Atomic(body) => ends_prefix(body),
        _ => matches!(expr, Expr::PrefixEnd),
    }
}

/// An order of the branches that no ranking contradicts.
fn fixed_order(dfa: &RankingDfa, count: usize) -> Option<Vec<usize>> {
    let pairs = dfa.rankings.iter().flat_map(|ranking| ranking.windows(2));
    let before: BTreeSet<_> = pairs.map(|pair| (pair[0] as usize, pair[1] as usize)).collect();
    let mut waiting_for = vec![0; count];
    before.iter().for_each(|&(_, later)| waiting_for[later] += 1);
    let mut ready: BTreeSet<_> = (0..count).filter(|&branch| waiting_for[branch] == 0).collect();
    let mut order = Vec::new();
    while let Some(branch) = ready.pop_first() {
        order.push(branch);
        for &(_, later) in before.range((branch, 0)..(branch + 1, 0)) {
            waiting_for[later] -= 1;
            ready.extend((waiting_for[later] == 0).then_some(later));
        }
    }
    (order.len() == count).then_some(order)
}
