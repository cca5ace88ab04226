//! Finds a word among an alternation's branches that no other can match beside, and so needs no rank.

use cranelift_entity::EntitySet;

use super::{Facts, Next, words};
use crate::program::{Expr, Program};

/// In a larger alternation, one automaton costs less than holding each word against all the rest.
const MAX_BRANCHES: usize = 8;

/// The place of such a word, unless all are words.
pub fn lone_word(branches: &[Expr], program: &Program, facts: &Facts) -> Option<usize> {
    if branches.len() > MAX_BRANCHES || branches.iter().all(|it| words::literal(it).is_some()) {
        return None;
    }
    (0..branches.len()).find(|&at| match words::literal(&branches[at]) {
        Some(Expr::Text(word)) if !word.is_empty() => {
            let others = branches[..at].iter().chain(&branches[at + 1..]);
            !may_match_at(word, others.collect(), program, facts)
        }
        _ => false,
    })
}

/// Whether some expressions may match, or do anything, where the text goes on with a word.
fn may_match_at<'a>(
    word: &str,
    mut pending: Vec<&'a Expr>,
    program: &'a Program,
    facts: &Facts,
) -> bool {
    let start = Next::bytes(word.bytes().take(1));
    let mut seen = EntitySet::new();
    while let Some(expr) = pending.pop() {
        match expr {
            Expr::Text(text) if text.bytes().zip(word.bytes()).any(|(a, b)| a != b) => {}
            Expr::Call(rule, _) if facts.first(expr).viable().meets(start) => {
                pending.extend(seen.insert(*rule).then(|| &program.rules[*rule].body));
            }
            // An empty step, or one that may be, is viable anywhere.
            Expr::Sequence(steps) if !steps.is_empty() => pending.push(&steps[0]),
            Expr::Longest(branches) | Expr::Choice(branches) => pending.extend(branches),
            Expr::Literal(body)
            | Expr::Named(_, body)
            | Expr::Scope(_, body)
            | Expr::Span(_, body)
            | Expr::Atomic(body)
            | Expr::Commit(body)
            | Expr::Candidate(body) => pending.push(body),
            _ if facts.first(expr).viable().meets(start) => return true,
            _ => {}
        }
    }
    false
}
