//! Finds a word among an alternation's branches that no other can match beside, and so needs no rank.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};

use super::{Facts, Next, words};
use crate::program::{Expr, Program, RuleId};

/// In a larger alternation, one automaton costs less than holding each word against all the rest.
const MAX_BRANCHES: usize = 8;

/// Holds words against what the other branches begin with.
pub struct Apart<'a> {
    program: &'a Program,
    facts: &'a Facts,
    summary: OnceCell<Summary<'a>>,
}

/// What spares most words a walk through all the rules that the other branches lead to.
struct Summary<'a> {
    /// Every text of the program, sorted.
    texts: Vec<&'a str>,
    /// Where a rule can begin with something other than a text.
    others: SecondaryMap<RuleId, Next>,
}

/// What an expression begins with.
enum Opening<'a> {
    Text(&'a str),
    Call(RuleId),
    AnyOf(&'a [Expr]),
    Other,
}

impl<'a> Apart<'a> {
    pub fn new(program: &'a Program, facts: &'a Facts) -> Self {
        Self { program, facts, summary: OnceCell::new() }
    }

    /// The place of such a word, unless all are words.
    pub fn lone_word(&self, branches: &[Expr]) -> Option<usize> {
        if branches.len() > MAX_BRANCHES || branches.iter().all(|it| words::literal(it).is_some()) {
            return None;
        }
        (0..branches.len()).find(|&at| match words::literal(&branches[at]) {
            Some(Expr::Text(word)) if !word.is_empty() => {
                !self.may_match_at(word, branches[..at].iter().chain(&branches[at + 1..]).collect())
            }
            _ => false,
        })
    }

    /// Whether some expressions may match, or do anything, where the text goes on with a word.
    fn may_match_at<'e>(&'e self, word: &str, mut pending: Vec<&'e Expr>) -> bool {
        let start = Next::bytes(word.bytes().take(1));
        let mut seen = EntitySet::new();
        while let Some(expr) = pending.pop() {
            match opening(expr) {
                Opening::Text(text) if !text.starts_with(word) && !word.starts_with(text) => {}
                Opening::AnyOf(parts) => pending.extend(parts),
                _ if !self.facts.first(expr).viable().meets(start) => {}
                Opening::Call(rule) => {
                    let summary = self.summary.get_or_init(|| self.summarize());
                    if summary.others[rule].meets(start) {
                        return true;
                    } else if summary.has_rival(word) && seen.insert(rule) {
                        pending.push(&self.program.rules[rule].body);
                    }
                }
                Opening::Text(_) | Opening::Other => return true,
            }
        }
        false
    }

    fn summarize(&self) -> Summary<'a> {
        let rules = &self.program.rules;
        let mut texts = Vec::from_iter(self.program.parts().filter_map(|part| match part {
            Expr::Text(text) => Some(text.as_str()),
            _ => None,
        }));
        texts.sort_unstable();
        let mut summary = Summary { texts, others: SecondaryMap::new() };
        // Most callees come after their callers, so few sweeps are needed.
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (id, rule) in rules.iter().rev() {
                let others = self.others(&rule.body, &summary);
                has_grown |= std::mem::replace(&mut summary.others[id], others) != others;
            }
        }
        summary
    }

    fn others(&self, expr: &Expr, summary: &Summary) -> Next {
        match opening(expr) {
            Opening::Text(_) => Next::NONE,
            Opening::Call(rule) => summary.others[rule],
            Opening::AnyOf(parts) => crate::with_stack(|| {
                parts.iter().fold(Next::NONE, |all, part| all | self.others(part, summary))
            }),
            Opening::Other => self.facts.first(expr).viable(),
        }
    }
}

impl Summary<'_> {
    /// Whether any text but the word's own begins it, or begins with it.
    fn has_rival(&self, word: &str) -> bool {
        let own = self.texts.partition_point(|&text| text < word);
        self.texts.get(own + 1).is_some_and(|next| next.starts_with(word))
            || word.char_indices().any(|(end, _)| self.texts.binary_search(&&word[..end]).is_ok())
    }
}

fn opening(expr: &Expr) -> Opening<'_> {
    match expr {
        Expr::Text(text) => Opening::Text(text),
        Expr::Call(rule, _) => Opening::Call(*rule),
        // An empty step, or one that may be, is viable anywhere.
        Expr::Sequence(steps) if !steps.is_empty() => Opening::AnyOf(&steps[..1]),
        Expr::Longest(branches) | Expr::Choice(branches) => Opening::AnyOf(branches),
        Expr::Literal(body)
        | Expr::Named(_, body)
        | Expr::Scope(_, body)
        | Expr::Span(_, body)
        | Expr::Atomic(body)
        | Expr::Commit(body)
        | Expr::Candidate(body) => Opening::AnyOf(std::slice::from_ref(body)),
        _ => Opening::Other,
    }
}
